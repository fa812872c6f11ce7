"""The exact operators, under each kind of broadcast."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from arrays import Array, empty, filled, rng
from layouts import REST, THREAD_COUNTS
from library import BUILD, Scalar, aclnn, streaming_copy
from peers import torch, with_numpy, with_torch
from report import figure, mean, ratio, table
from stopwatch import Contender, lead, race, verdict

REALS = ("f32", "f64", "f16", "bf16")
INTEGERS = ("i32", "i64", "i8")
BOTH = REALS + INTEGERS
Call = Callable[..., object]


@dataclass
class Operator:
    entry: str
    in_numpy: str | Call | None
    in_torch: str | Call | None
    dtypes: tuple[str, ...]
    inputs: int = 2
    result: str | None = None  # the inputs' dtype, unless given
    extra: tuple[float | Scalar, ...] = ()
    with_scalar: str | None = None  # the entry point whose last input is a scalar


def compare(name: str, in_numpy: str) -> Operator:
    entry, scalar = name + "Tensor", name + "Scalar"
    return Operator(entry, in_numpy, name.lower(), BOTH, result="bool", with_scalar=scalar)


def bitwise(name: str) -> Operator:
    peer, entry = "bitwise_" + name.lower(), "Bitwise" + name
    return Operator(entry + "Tensor", peer, peer, INTEGERS, with_scalar=entry + "Scalar")


def cast(source: str, target: str) -> Operator:
    def in_numpy(x: Any, out: Any) -> None:
        np.copyto(out, x, casting="unsafe")

    return Operator("InplaceCopy", in_numpy, lambda x, out: out.copy_(x), (source,), 1, target)


def floored(a: Any, b: Any, out: Any) -> None:
    torch.div(a, b, rounding_mode="floor", out=out)


def truncated(a: Any, b: Any, out: Any) -> None:
    torch.div(a, b, rounding_mode="trunc", out=out)


ONE = Scalar(1)
WIDE = ("f32", "f64", "f16", "bf16", "i32", "i64")
SHORT = ("f32", "f16", "bf16")
OPERATORS = [
    Operator("Add", "add", "add", (*BOTH, "c64"), extra=(ONE,), with_scalar="Adds"),
    Operator("Sub", "subtract", "sub", BOTH, extra=(ONE,), with_scalar="Subs"),
    Operator("Mul", "multiply", "mul", (*BOTH, "c64", "c128"), with_scalar="Muls"),
    Operator("Div", "divide", "div", (*REALS, "c64", "c128"), with_scalar="Divs"),
    Operator("DivMod", None, truncated, BOTH, extra=(1,), with_scalar="DivMods"),
    Operator("FloorDivide", "floor_divide", floored, BOTH, with_scalar="FloorDivides"),
    Operator(
        "RemainderTensorTensor", "mod", "remainder", WIDE, with_scalar="RemainderTensorScalar"
    ),
    Operator("FmodTensor", "fmod", "fmod", BOTH, with_scalar="FmodScalar"),
    Operator("Gcd", "gcd", "gcd", INTEGERS),
    Operator("Maximum", "maximum", "maximum", BOTH, with_scalar="ClampMin"),
    Operator("Minimum", "minimum", "minimum", BOTH, with_scalar="ClampMax"),
    Operator("Addcmul", None, "addcmul", REALS, 3, extra=(ONE,)),
    Operator("Addcdiv", None, "addcdiv", REALS, 3, extra=(ONE,)),
    Operator("Lerp", None, "lerp", SHORT, 3, with_scalar="Lerps"),
    Operator("ClampTensor", "clip", "clamp", BOTH, 3),
    Operator("SWhere", None, "where", BOTH, 3),
    *map(compare, ("Eq", "Ne", "Lt", "Le"), ("equal", "not_equal", "less", "less_equal")),
    *map(compare, ("Gt", "Ge"), ("greater", "greater_equal")),
    *map(bitwise, ("And", "Or", "Xor")),
    Operator("LeftShift", "left_shift", "bitwise_left_shift", INTEGERS, with_scalar="LeftShifts"),
    Operator("RightShift", "right_shift", "bitwise_right_shift", INTEGERS),
    *(
        Operator(
            "Logical" + name,
            f"logical_{name.lower()}",
            f"logical_{name.lower()}",
            ("bool", "f32"),
            result="bool",
        )
        for name in ("And", "Or", "Xor")
    ),
    Operator("Complex", None, "complex", ("f32",), result="c64"),
    Operator("Polar", None, "polar", ("f32",), result="c64"),
    Operator("Abs", "abs", "abs", BOTH, 1),
    Operator("Abs", "abs", "abs", ("c64",), 1, "f32"),
    Operator("Neg", "negative", "neg", BOTH, 1),
    Operator("Sign", "sign", "sign", WIDE, 1),
    Operator("Square", "square", "square", (*SHORT, "i32"), 1),
    Operator("Reciprocal", "reciprocal", "reciprocal", REALS, 1),
    Operator("Ceil", "ceil", "ceil", REALS, 1),
    Operator("Floor", "floor", "floor", REALS, 1),
    Operator("Round", "rint", "round", REALS, 1),
    Operator("Trunc", "trunc", "trunc", SHORT, 1),
    Operator("Frac", None, "frac", SHORT, 1),
    Operator("NanToNum", None, "nan_to_num", SHORT, 1, extra=(0.0, 1e4, -1e4)),
    Operator("IsFinite", "isfinite", None, ("f32", "f64", "f16"), 1, "bool"),
    Operator("Signbit", "signbit", "signbit", REALS, 1, "bool"),
    Operator("LogicalNot", "logical_not", "logical_not", ("bool", "f32"), 1, "bool"),
    Operator("BitwiseNot", "invert", "bitwise_not", INTEGERS, 1),
    *(cast("f32", target) for target in ("f16", "bf16", "f64", "i32", "i8", "bool")),
    *(cast(source, "f32") for source in ("f16", "bf16", "f64", "i32", "u8", "i64")),
]
LAYOUTS = ("dense", "by row", "by column", "by scalar", "row of 3", "column by 3")


def operand(dtype: str, shape: tuple[int, ...]) -> Array:
    values = rng.uniform(1, 100, 10007) * rng.choice([-1, 1], 10007)
    return filled(values > 0 if dtype == "bool" else values, dtype, shape)


def peer(library: Any, call: str | Call) -> Call:
    function = getattr(library, call) if isinstance(call, str) else call
    return lambda *arrays: function(*arrays[:-1], out=arrays[-1])


def contenders(
    op: Operator, dtype: str, layout: str, rows: int, columns: int, threads: int
) -> tuple[dict[str, Contender | None], int]:
    """And the bytes that the call must move."""
    shape = (rows * columns // 3, 3) if "3" in layout else (rows, columns)
    last = (shape[1],) if "row" in layout else (shape[0], 1) if "column" in layout else shape
    arrays = [operand(dtype, shape) for _ in range(op.inputs - 1)]
    arrays += [] if layout == "by scalar" else [operand(dtype, last)]
    if op.entry == "SWhere":
        arrays[0] = operand("bool", shape)
    out = empty(shape, op.result or dtype)
    number = (7 if dtype in INTEGERS else 0.7,) if layout == "by scalar" else ()
    entry = op.with_scalar if number and op.with_scalar else op.entry
    values = (
        (out, *arrays)
        if entry == "InplaceCopy"
        else (
            *arrays,
            *(Scalar(n, dtype if dtype in INTEGERS else None) for n in number),
            *op.extra,
            out,
        )
    )
    result: dict[str, Contender | None] = {"Lanewise": aclnn(entry, *values, threads=threads)}

    def bound(library: Any, call: str | Call) -> Call:
        function = peer(library, call)
        return (lambda *a: function(*a[:-1], *number, a[-1])) if number else function

    if op.in_numpy:
        result["NumPy"] = with_numpy(bound(np, op.in_numpy), *arrays, out)
    if op.in_torch and torch:
        name = {"ClampMin": "clamp_min", "ClampMax": "clamp_max"}.get(entry, op.in_torch)
        result["PyTorch"] = with_torch(bound(torch, name), *arrays, out, threads=threads)
    return result, sum(array.data.nbytes for array in (*arrays, out))


def cases(dtypes: int) -> Iterator[tuple[Operator, str, str]]:
    for op in OPERATORS:
        for dtype in op.dtypes[:dtypes]:
            for layout in LAYOUTS if op.inputs > 1 else LAYOUTS[:1]:
                if layout != "by scalar" or op.with_scalar:
                    yield op, dtype, layout


def name_of(op: Operator, dtype: str) -> str:
    return f"{op.entry} {dtype}" + (
        f" to {op.result}" if op.result not in (None, "bool") or op.entry == "InplaceCopy" else ""
    )


def summary(cells: dict[tuple[str, str], float], show: Callable[[float], str], floor: float) -> str:
    """By layout, and then every cell below the floor. All the cells go to a file."""
    by_layout = defaultdict(list)
    for (_, layout), value in cells.items():
        by_layout[layout].append(value)
    rows = [
        [k, str(len(v)), show(mean(v)), show(min(v)), str(sum(x < floor for x in v))]
        for k, v in by_layout.items()
    ]
    short = [
        f"{name}, {layout}: {show(value)}"
        for (name, layout), value in sorted(cells.items(), key=lambda c: c[1])
        if value < floor
    ]
    with open(BUILD / "bench" / "cells.txt", "a") as file:
        file.writelines(
            f"{name}\t{layout}\t{value:.3f}\n" for (name, layout), value in cells.items()
        )
    return (
        table(["", "Cells", "Mean", "Least", "Short of target"], rows)
        + f"\nShort: {'; '.join(short) or 'none'}.\n"
    )


def exact() -> str:
    cells = {}
    for op, dtype, layout in cases(len(BOTH) + 2):
        times = race(contenders(op, dtype, layout, 61, 509, 1)[0], 61 * 509, rounds=5)
        if len(times) > 1:
            cells[name_of(op, dtype), layout] = lead(times, ("NumPy", "PyTorch"))
    return summary(cells, ratio, 0.995) + verdict(list(cells.values()), "never behind")


def exact_memory() -> str:
    """Bytes moved per second, as a share of a streaming copy's, in each operator's first dtype."""
    rows, columns, threads = 4099, 4093, THREAD_COUNTS[-1]
    x, y = empty(1 << 25, "f32"), empty(1 << 25, "f32")
    shares, leads = {}, {}
    for op, dtype, layout in cases(1):
        field, size = contenders(
            op, dtype, layout, rows * (4 if dtype == "bool" else 1), columns, threads
        )
        times = race({"Lanewise": field["Lanewise"], "copy": streaming_copy(x, y, threads)}, 1, 5)
        shares[name_of(op, dtype), layout] = lead(times, ["copy"]) * size / (2 * x.data.nbytes)
        times |= race({k: v for k, v in field.items() if k != "Lanewise"}, 1, rounds=1)
        leads[name_of(op, dtype), layout] = lead(times, ("NumPy", "PyTorch"))
    return (
        summary(shares, lambda v: f"{v:.0%}", 0.845)
        + "\nTarget: 85%. Against the faster of NumPy and PyTorch:\n"
        + verdict(list(leads.values()), "never behind")
    )


def transposes() -> str:
    rows = []
    for dtype in ("u8", "f16", "f32", "f64"):
        for side in (509, 4096, 5003):
            x, y = operand(dtype, (side, side)), empty((side, side), dtype)
            x, row = x.view(x.data.T), [dtype, f"{side}²"]
            for threads in THREAD_COUNTS:
                theirs = with_torch(lambda a, b: b.copy_(a), x, y, threads=threads)
                ours = aclnn("InplaceCopy", y, x, threads=threads)
                times = race({"Lanewise": ours, "PyTorch": theirs}, side * side, 5, REST)
                row += [
                    figure(times["Lanewise"]),
                    figure(times.get("PyTorch")),
                    ratio(lead(times, ["PyTorch"])),
                ]
            rows.append(row)
    header = [cell for t in THREAD_COUNTS for cell in (f"Lanewise, {t}", f"PyTorch, {t}", "Lead")]
    return table(["", "Elements", *header], rows) + "\nTarget: 3x.\n"
