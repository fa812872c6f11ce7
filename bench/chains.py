"""Fused chains, against libraries that run a step at a time and those that compile."""

import ctypes
import re
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from arrays import Array, empty, filled, rng
from layouts import REST, THREAD_COUNTS
from library import Value, check, lib, record, stream, tensor
from peers import numexpr, torch, with_numpy, with_torch
from report import figure, ratio, table
from stopwatch import Contender, lead, race, repeated, verdict

# x, y and z are whole tensors; a and b are rows.
CHAINS = {
    "Snake": "x + sin(a * x) * sin(a * x) / a",
    "cubic": "((0.3 * x + 0.2) * x + 0.7) * x + 1.5",
    "normalise": "(x - a) / b * y + z * 0.5",
    "leaky gate": "where(x > 0.0, x, x * 0.01) * y + z",
    "mixed": "sinh(x * 0.5) * y + sin(z) / (y * y + 1.0)",
}
SHAPE = (8191, 4099)


class Drafted:
    """Records Python's operators as L0 calls."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def apply(self, name: str, *operands: "Drafted | float") -> "Drafted":
        chain = ctypes.c_void_p(self.value.executor)
        values = [
            o.value if isinstance(o, Drafted) else record("Float", chain, ctypes.c_double(o))
            for o in operands
        ]
        return Drafted(record(name, *values))


for method, l0_name in {
    "add": "Add",
    "sub": "Sub",
    "mul": "Mul",
    "truediv": "Div",
    "gt": "Gt",
}.items():
    setattr(Drafted, f"__{method}__", lambda a, b, name=l0_name: a.apply(name, a, b))
    setattr(Drafted, f"__r{method}__", lambda a, b, name=l0_name: a.apply(name, b, a))
DRAFTED = SimpleNamespace(
    **{
        name: lambda *x, name=name: x[0].apply(name.capitalize(), *x)
        for name in ("sin", "sinh", "sqrt", "where", "maximum", "minimum")
    }
)


def function_of(text: str, library: Any) -> Callable[..., Any]:
    """An eager library is spared the repeated sine, as a careful user would spare it."""
    text = text.replace("sin(a * x) * sin(a * x)", "(s := sin(a * x)) * s")
    names = {name: getattr(library, name) for name in ("sin", "sinh", "where")}
    function: Callable[..., Any] = eval(f"lambda x, y, z, a, b: {text}", names)
    return function


def ours(text: str, inputs: list[Array], out: Array, threads: int) -> Contender:
    function, handles, result = function_of(text, DRAFTED), [tensor(x) for x in inputs], tensor(out)

    def call() -> None:
        lib.lwSetThreads(threads)
        chain, size = ctypes.c_void_p(lib.lwBegin()), ctypes.c_uint64()
        lib.lwViewCopy(
            function(*(Drafted(record("Contiguous", chain, h)) for h in handles)).value, result
        )
        check(
            lib.lwFinish(chain, ctypes.byref(size), ctypes.byref(chain))
            or lib.lwRun(None, size, chain, stream)
        )

    return repeated(call)


def numexpr_formula(text: str) -> tuple[str, dict[str, Any]]:
    """Its literals are f64, and would drag the whole chain there, so they become names."""
    constants = {}
    for i, word in enumerate(dict.fromkeys(re.findall(r"\d\.\d+", text))):
        text = re.sub(rf"{re.escape(word)}\b", f"k{i}", text)
        constants[f"k{i}"] = np.array(word, np.float32)
    return text.replace("sin(a * x) * sin(a * x)", "sin(a * x) ** 2"), constants


def with_numexpr(text: str, inputs: list[Array], out: Array, threads: int) -> Contender | None:
    if numexpr is None:
        return None
    text, names = numexpr_formula(text)
    names |= {name: x.data for name, x in zip("xyzab", inputs, strict=True)}
    numexpr.set_num_threads(threads)
    return repeated(lambda: numexpr.evaluate(text, names, out=out.data))


def compiled(text: str, inputs: list[Array], out: Array, threads: int) -> Contender | None:
    if torch is None:
        return None
    function = function_of(text, torch)
    torch.compiler.reset()
    fused = torch.compile(lambda out, *x: out.copy_(function(*x)), dynamic=False)
    contender = with_torch(fused, out, *inputs, threads=threads)
    try:
        assert contender
        contender(1)
    except Exception as error:  # it needs a C++ compiler, and fails in many ways without one
        print(f"torch.compile cannot be had: {error}", file=sys.stderr)
        return None
    return contender


def chains() -> str:
    inputs = [filled(rng.standard_normal(100003), "f32", SHAPE) for _ in range(3)]
    inputs += [filled(rng.uniform(0.5, 2, SHAPE[1]), "f32") for _ in range(2)]
    out, rows, leads = empty(SHAPE, "f32"), [], []
    rivals = ("NumPy", "PyTorch", "numexpr")
    for name, text in CHAINS.items():
        expected = function_of(text, np)(*(x.data for x in inputs))
        for threads in THREAD_COUNTS:
            ours(text, inputs, out, threads)(1)
            np.testing.assert_allclose(out.data[-9:], expected[-9:], rtol=1e-4, atol=1e-5)
            field = {
                "Lanewise": ours(text, inputs, out, threads),
                "NumPy": with_numpy(function_of(text, np), *inputs),
                "PyTorch": torch and with_torch(function_of(text, torch), *inputs, threads=threads),
                "numexpr": with_numexpr(text, inputs, out, threads),
                "torch.compile": compiled(text, inputs, out, threads),
            }
            times = race(field, out.data.size, 5, REST)
            leads.append(lead(times, rivals))
            cells = [figure(times.get(contender)) for contender in field]
            rows.append(
                [
                    name,
                    str(threads),
                    *cells,
                    ratio(leads[-1]),
                    ratio(lead(times, ["torch.compile"])),
                ]
            )
    header = [
        "",
        "Threads",
        "Lanewise",
        *rivals,
        "torch.compile",
        "Lead",
        "Lead over torch.compile",
    ]
    formulas = "".join(f"- {name}: `{text}`\n" for name, text in CHAINS.items())
    return f"{formulas}\n{table(header, rows)}{verdict(leads, '3x')}"
