"""The functions that no vector math library has, from Python: in cache, on one thread."""

from collections import defaultdict
from collections.abc import Iterator

import lanewise
import numpy as np
import torch
from arrays import Array, filled
from catalogue import FUNCTIONS, N, dtypes_of, name_in, ordinary_inputs, positive, signed, unit
from python_peers import PEERS, Lines, lines_of, python_field, use_threads
from report import Comparison, Leads, Report, figure, mean, print_header, print_row, ratio, summary
from scipy import special
from stopwatch import chosen, lead, race
from vector_peers import has_accurate_peer

HOMES = (
    ("Lanewise", "lw", lanewise),
    ("NumPy", "np", np),
    ("PyTorch", "torch.special", torch.special),
    ("PyTorch", "torch", torch),
    ("SciPy", "special", special),
)
IN_SCIPY = {
    "Lgamma": "special.gammaln(x)",
    "FresnelSin": "special.fresnel(x)[0]",
    "FresnelCos": "special.fresnel(x)[1]",
}
# Where x lies, and PyTorch's expression. y is the incoming gradient.
GRADIENTS = {
    "atan_grad": (signed(100), "y / (x * x + 1)"),
    "asin_grad": (lambda: [x / 2 for x in unit()], "y * (1 - x * x).rsqrt()"),
    "acos_grad": (lambda: [x / 2 for x in unit()], "y * -(1 - x * x).rsqrt()"),
    "tanh_grad": (unit, "y * (1 - x * x)"),
    "asinh_grad": (signed(10), "y / x.cosh()"),
    "acosh_grad": (signed(10), "y / x.sinh()"),
    "sqrt_grad": (positive, "y / (2 * x)"),
    "rsqrt_grad": (signed(10), "-0.5 * y * x.pow(3)"),
    "inv_grad": (signed(10), "-y * (x * x)"),
}
NARROW, SPECIAL = "f16 and bf16 functions", "f32 and f64 functions with no vector peer"
COMPLEX, GRADIENT = "Complex functions", "Gradient functions"

Case = tuple[str, str, Lines, list[list[Array]]]  # group, label, calls, and inputs


def calls_of(name: str) -> Lines:
    arguments = ", ".join("xy"[: len(FUNCTIONS[name])])
    lines = {
        who: f"{prefix}.{found}({arguments})"
        for who, prefix, module in HOMES
        if (found := name_in(module, name))
    }
    return lines | ({"SciPy": IN_SCIPY[name]} if name in IN_SCIPY else {})


def cases() -> Iterator[Case]:
    for name in chosen(FUNCTIONS, 4):
        for dtype in dtypes_of(name):
            group = COMPLEX if dtype[0] == "c" else NARROW if "16" in dtype else SPECIAL
            if group != SPECIAL or not has_accurate_peer(name):
                yield group, f"{name.lower()} {dtype}", calls_of(name), ordinary_inputs(name, dtype)
    for name, (draw, expression) in chosen(GRADIENTS.items()):
        for dtype in ("f32", "f64", "f16", "bf16"):
            pairs = zip(draw(), signed(3)(), strict=True)
            inputs = [[filled(values, dtype) for values in pair] for pair in pairs]
            yield (
                GRADIENT,
                f"{name} {dtype}",
                lines_of(f"lw.{name}(x, y)", None, expression),
                inputs,
            )


def times_of(lines: Lines, distributions: list[list[Array]]) -> dict[str, float]:
    runs = []
    for inputs in distributions:
        field = python_field(lines, **dict(zip("xy", inputs, strict=False)))
        field |= python_field({"Floor": "lw.negative(x)"}, x=inputs[0])
        runs.append(race(field, N, rounds=5))
    return {who: mean(run[who] for run in runs) for who in runs[0]}


def measure() -> Report:
    use_threads(1)
    columns = ["Floor", "Lanewise", *PEERS]
    print_header("", *columns, "Lead", "Over the floor")
    leads: dict[str, Leads] = defaultdict(dict)
    for group, label, lines, inputs in cases():
        times = times_of(lines, inputs)
        if found := lead(times, PEERS):
            leads[group][label] = found
        figures = [figure(times.get(who)) for who in columns]
        print_row(label, *figures, ratio(found), f"{times['Lanewise'] / times['Floor']:.2f}")
    beside = "NumPy, PyTorch and SciPy"
    narrow, *rest = (
        Comparison(group, beside, leads[group]) for group in (NARROW, SPECIAL, COMPLEX)
    )
    rest.append(Comparison(GRADIENT, "PyTorch's expressions", leads[GRADIENT]))
    return Report(summary([narrow, *rest]), [narrow])
