"""The exact operators under each kind of broadcast: in cache, on one thread, into an array."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from arrays import Array, empty, filled, rng
from library import Scalar, aclnn
from python_peers import PEERS, python_field, use_threads
from report import TIE, Comparison, Leads, Report, print_header, print_row, ratio, summary
from stopwatch import Contender, Field, chosen, lead, race

SHORT = ("f32", "f16", "bf16")
REALS = ("f32", "f64", "f16", "bf16")
INTEGERS = ("i32", "i64", "i8")
WIDE = (*REALS, "i32", "i64")
BOTH = REALS + INTEGERS
LAYOUTS = ("dense", "by row", "by column", "by scalar", "row of 3", "column by 3")
SHAPE = (61, 509)
FOOTPRINTS = (128 << 10, 512 << 10)  # bytes; both are past the first-level cache, and in the second
NEAR_FLOOR = 1.25  # times a negation's time; a case within that waits on the cache
VALUES = rng.uniform(1, 100, 10007) * rng.choice([-1, 1], 10007)


@dataclass
class Operator:
    entry: str | None  # ACLNN's, if it has one
    name: str  # ours in Python, and the peers' if they have it
    dtypes: tuple[str, ...]
    inputs: int = 2
    result: str | None = None  # the inputs' dtype, unless given
    extra: tuple[float | Scalar, ...] = ()  # the entry point's further arguments
    with_scalar: str | None = None  # the entry point whose last input is a scalar


# Calls that are not `module.name(inputs, out=out)`. None where a library has none that takes `out`.
OURS = {"astype": "lw.astype({}, out.dtype, out=out)"}
IN_NUMPY: dict[str, str | None] = {
    **dict.fromkeys("div_trunc addcmul addcdiv lerp where complex polar frac nan_to_num".split()),
    "astype": "np.copyto(out, {}, 'unsafe')",
}
IN_TORCH: dict[str, str | None] = {
    "astype": "out.copy_({})",
    "div_trunc": "torch.div({}, rounding_mode='trunc', out=out)",
    "equal": "torch.eq({}, out=out)",
    "isfinite": None,
    "maximum by scalar": "torch.clamp_min({}, out=out)",
    "minimum by scalar": "torch.clamp_max({}, out=out)",
    "rint": "torch.round({}, out=out)",
}


def comparison(entry: str, name: str) -> Operator:
    return Operator(f"{entry}Tensor", name, BOTH, result="bool", with_scalar=f"{entry}Scalar")


def bitwise(kind: str) -> Operator:
    entry, name = f"Bitwise{kind}", f"bitwise_{kind.lower()}"
    return Operator(f"{entry}Tensor", name, INTEGERS, with_scalar=f"{entry}Scalar")


def logical(kind: str, inputs: int = 2) -> Operator:
    return Operator(f"Logical{kind}", f"logical_{kind.lower()}", ("bool", "f32"), inputs, "bool")


def cast(source: str, target: str) -> Operator:
    return Operator("InplaceCopy", "astype", (source,), 1, target)


ONE = Scalar(1)
OPERATORS = [
    Operator("Add", "add", (*BOTH, "c64"), extra=(ONE,), with_scalar="Adds"),
    Operator("Sub", "subtract", BOTH, extra=(ONE,), with_scalar="Subs"),
    Operator("Mul", "multiply", (*BOTH, "c64", "c128"), with_scalar="Muls"),
    Operator("Div", "divide", (*REALS, "c64", "c128"), with_scalar="Divs"),
    Operator("DivMod", "div_trunc", BOTH, extra=(1,), with_scalar="DivMods"),
    Operator("FloorDivide", "floor_divide", BOTH, with_scalar="FloorDivides"),
    Operator("RemainderTensorTensor", "remainder", WIDE, with_scalar="RemainderTensorScalar"),
    Operator("FmodTensor", "fmod", BOTH, with_scalar="FmodScalar"),
    Operator("Gcd", "gcd", INTEGERS),
    Operator("Maximum", "maximum", BOTH, with_scalar="ClampMin"),
    Operator("Minimum", "minimum", BOTH, with_scalar="ClampMax"),
    Operator("Addcmul", "addcmul", REALS, 3, extra=(ONE,)),
    Operator("Addcdiv", "addcdiv", REALS, 3, extra=(ONE,)),
    Operator("Lerp", "lerp", SHORT, 3, with_scalar="Lerps"),
    Operator("ClampTensor", "clip", BOTH, 3),
    Operator("SWhere", "where", BOTH, 3),
    *map(comparison, ("Eq", "Ne", "Lt", "Le"), ("equal", "not_equal", "less", "less_equal")),
    *map(comparison, ("Gt", "Ge"), ("greater", "greater_equal")),
    *map(bitwise, ("And", "Or", "Xor")),
    Operator("LeftShift", "bitwise_left_shift", INTEGERS, with_scalar="LeftShifts"),
    Operator("RightShift", "bitwise_right_shift", INTEGERS),
    *map(logical, ("And", "Or", "Xor")),
    Operator(None, "copysign", REALS),
    Operator(None, "nextafter", REALS),
    Operator(None, "ldexp", REALS),
    Operator("Complex", "complex", ("f32",), result="c64"),
    Operator("Polar", "polar", ("f32",), result="c64"),
    Operator("Abs", "abs", BOTH, 1),
    Operator("Abs", "abs", ("c64",), 1, "f32"),
    Operator("Neg", "negative", BOTH, 1),
    Operator("Sign", "sign", WIDE, 1),
    Operator("Square", "square", (*SHORT, "i32"), 1),
    Operator("Reciprocal", "reciprocal", REALS, 1),
    Operator("Ceil", "ceil", REALS, 1),
    Operator("Floor", "floor", REALS, 1),
    Operator("Round", "rint", REALS, 1),
    Operator("Trunc", "trunc", SHORT, 1),
    Operator("Frac", "frac", SHORT, 1),
    Operator("NanToNum", "nan_to_num", SHORT, 1, extra=(0.0, 1e4, -1e4)),
    Operator("IsFinite", "isfinite", ("f32", "f64", "f16"), 1, "bool"),
    Operator("Signbit", "signbit", REALS, 1, "bool"),
    logical("Not", 1),
    Operator("BitwiseNot", "bitwise_not", INTEGERS, 1),
    *(cast("f32", target) for target in ("f16", "bf16", "f64", "i32", "i8", "bool")),
    *(cast(source, "f32") for source in ("f16", "bf16", "f64", "i32", "u8", "i64")),
]


def operands(op: Operator, dtype: str, layout: str, shape: tuple[int, int]) -> dict[str, Any]:
    """x, y and z, as far as the operator has inputs, and out. The last input is broadcast."""
    rows, columns = (shape[0] * shape[1] // 3, 3) if "3" in layout else shape
    last = (columns,) if "row" in layout else (rows, 1) if "column" in layout else (rows, columns)
    shapes = [(rows, columns)] * (op.inputs - 1) + [last]
    dtypes = [
        "bool" if op.name == "where" else dtype,
        "i32" if op.name == "ldexp" else dtype,
        dtype,
    ]
    inputs: list[Any] = []
    for i, (its_shape, its_dtype) in enumerate(zip(shapes, dtypes, strict=False)):
        values = VALUES[1000 * i :]
        inputs.append(filled(values > 0 if its_dtype == "bool" else values, its_dtype, its_shape))
    if layout == "by scalar":
        inputs[-1] = 7 if dtype in INTEGERS else 0.75
    out = empty((rows, columns), op.result or dtype)
    return dict(zip("xyz", inputs, strict=False)) | {"out": out}


def in_c(op: Operator, dtype: str, values: dict[str, Any]) -> Contender | None:
    *inputs, out = values.values()
    entry = op.entry
    if not isinstance(inputs[-1], Array):
        entry, inputs[-1] = op.with_scalar, Scalar(inputs[-1], dtype if dtype in INTEGERS else None)
    arguments = (out, *inputs) if entry == "InplaceCopy" else (*inputs, *op.extra, out)
    return aclnn(entry, *arguments) if entry else None


def in_python(op: Operator, layout: str, values: dict[str, Any]) -> Field:
    def call(module: str, unusual: Mapping[str, str | None]) -> str | None:
        usual = f"{module}.{op.name}({{}}, out=out)"
        text = unusual.get(f"{op.name} {layout}", unusual.get(op.name, usual))
        return text and text.format(", ".join("xyz"[: op.inputs]))

    lines = {"Lanewise": call("lw", OURS), "NumPy": call("np", IN_NUMPY)}
    return python_field(lines | {"PyTorch": call("torch", IN_TORCH)}, **values)


def times_of(field: Field) -> dict[str, float]:
    return race(field, 1, rounds=21, turn=0.0002)


def loop_times(
    op: Operator, dtype: str, layout: str, field_on: Callable[[tuple[int, int]], Field]
) -> dict[str, float]:
    """What each contender takes for further rows, which leaves out the cost of a call. The time for
    a tiny call would not do for that cost: it may go another way, and has no loop to overlap."""
    arrays = (x for x in operands(op, dtype, layout, SHAPE).values() if isinstance(x, Array))
    row_bytes = sum(x.data.nbytes for x in arrays) / SHAPE[0]
    small, large = (field_on((round(size / row_bytes), SHAPE[1])) for size in FOOTPRINTS)
    times = times_of(large | {f"{who}, small": contender for who, contender in small.items()})
    return {who: times[who] - times[f"{who}, small"] for who in large if who in times}


def leads_of(op: Operator, dtype: str, layout: str) -> tuple[float | None, float | None]:
    """From Python, and from C. The peers can only be called from Python, so the second compares
    loops."""

    def field_on(shape: tuple[int, int]) -> Field:
        values = operands(op, dtype, layout, shape)
        return in_python(op, layout, values) | {"Lanewise": in_c(op, dtype, values)}

    from_python = lead(times_of(in_python(op, layout, operands(op, dtype, layout, SHAPE))), PEERS)
    loops = loop_times(op, dtype, layout, field_on) if op.entry else {}
    return from_python, lead(loops, PEERS) if min(loops.values(), default=0) > 0 else None


def is_near_floor(op: Operator, dtype: str, layout: str, is_from_c: bool) -> bool:
    """Whether the call takes little longer than a negation of its first input, timed alike."""
    is_bool = dtype == "bool"
    negation = logical("Not", 1) if is_bool else Operator("Neg", "negative", (dtype,), 1)

    def call(its_op: Operator, its_layout: str, shape: tuple[int, int]) -> Contender | None:
        values = operands(its_op, dtype, its_layout, shape)
        if is_from_c:
            return in_c(its_op, dtype, values)
        return in_python(its_op, its_layout, values)["Lanewise"]

    def field_on(shape: tuple[int, int]) -> Field:
        return {"own": call(op, layout, shape), "floor": call(negation, "dense", shape)}

    times = loop_times(op, dtype, layout, field_on) if is_from_c else times_of(field_on(SHAPE))
    return times["own"] <= NEAR_FLOOR * times["floor"]


def layouts_of(op: Operator) -> list[str]:
    broadcasts = LAYOUTS if op.inputs > 1 else LAYOUTS[:1]
    return [layout for layout in broadcasts if layout != "by scalar" or op.with_scalar]


def cases() -> Iterator[tuple[Operator, str]]:
    return ((op, dtype) for op in OPERATORS for dtype in op.dtypes)


def measure() -> Report:
    use_threads(1)
    print_header("Lead from Python, and from C", *LAYOUTS)
    from_python: Leads = {}
    from_c: Leads = {}
    near_floor = [0, 0]  # of the cases that are behind
    for op, dtype in chosen(cases(), 12):
        label = f"{op.name} {dtype}" + (f" to {op.result}" if op.name == "astype" else "")
        found = {layout: leads_of(op, dtype, layout) for layout in layouts_of(op)}
        print_row(label, *(", ".join(map(ratio, found.get(layout, ()))) for layout in LAYOUTS))
        for i, leads in enumerate((from_python, from_c)):
            leads |= {f"{label}, {key}": value for key, pair in found.items() if (value := pair[i])}
            behind = [key for key, pair in found.items() if (pair[i] or 1) < TIE]
            near_floor[i] += sum(is_near_floor(op, dtype, layout, i == 1) for layout in behind)
    both = [
        Comparison("Exact operators from Python", "NumPy and PyTorch", from_python),
        Comparison("Exact operators from C", "Their loops", from_c),
    ]
    note = (
        f"Of the cases behind, {near_floor[0]} from Python and {near_floor[1]} from C take at most "
        "a quarter longer than a negation of their first input."
    )
    return Report(f"{summary(both)}\n{note}\n", both[:1])
