"""Single calls: on eight elements from C, and on every size from Python with default settings."""

from arrays import Array, empty, filled, rng
from catalogue import ordinary_inputs
from library import aclnn, l0
from python_peers import PEERS, lines_of, python_field
from report import Comparison, Leads, Report, figure, print_header, print_row, ratio, spread, table
from stopwatch import chosen, lead, race

SIZES = (8, 10**3, 10**4, 10**5, 10**6, 10**7)
REALS = ("f16", "f32", "f64")
CALLS = {
    **dict.fromkeys(("sin", "exp", "log", "tanh", "asin", "sqrt", "negative"), ("x", REALS)),
    **dict.fromkeys(("atan2", "pow", "divide"), ("x, y", REALS)),
    **dict.fromkeys(("add", "less", "maximum"), ("x, y", (*REALS, "i32"))),
    "multiply": ("x, y", (*REALS, "i32", "c64")),
}
# Whether we are given tensors, and whether all are given the array for the result.
WAYS = {
    "Arrays": (False, False),
    "Arrays, `out=`": (False, True),
    "Tensors": (True, False),
    "Tensors, `out=`": (True, True),
}


def eight_elements() -> str:
    x, out = filled(ordinary_inputs("Sin", "f32")[0][0].data[:8], "f32"), empty(8, "f32")
    times = race({"ACLNN": aclnn("Sin", x, out), "L0": l0("Sin", [x], out)}, 1, rounds=25)
    return (
        f"From C, the sine of eight f32 numbers takes {figure(times['ACLNN'])} ns through ACLNN "
        f"and {figure(times['L0'])} through L0.\n"
    )


def operand(size: int, dtype: str) -> Array:
    return filled(rng.uniform(0.05, 1, 100003) * (1000 if dtype == "i32" else 1), dtype, size)


def leads_of(name: str, x: Array, y: Array) -> dict[str, float]:
    """By way of calling. On arrays either library is a peer, and on tensors only PyTorch."""
    size, leads = x.data.size, {}
    out = empty(size, "bool" if name == "less" else x.dtype)
    for way, (on_tensors, with_out) in WAYS.items():
        call = f"{name}({CALLS[name][0]}{', out=out' * with_out})"
        lines = lines_of(f"lw.{call}", f"np.{call}", f"torch.{call}")
        field = python_field(lines, on_tensors, x=x, y=y, **({"out": out} if with_out else {}))
        if found := lead(race(field, size, 7 if size < 10**7 else 2), PEERS):
            leads[way] = found
    return leads


def measure() -> Report:
    print_header("", *WAYS)
    cases = [(name, dtype) for name, (_, dtypes) in CALLS.items() for dtype in dtypes]
    rows = []
    every: Leads = {}
    for size in chosen(SIZES):
        by_way: dict[str, Leads] = {way: {} for way in WAYS}
        for name, dtype in chosen(cases):
            label = f"{name} {dtype} of {size:,}"
            leads = leads_of(name, operand(size, dtype), operand(size, dtype))
            print_row(label, *(ratio(leads.get(way)) for way in WAYS))
            for way, found in leads.items():
                by_way[way][label] = every[f"{label}; {way.lower()}"] = found
        rows.append([f"{size:,}", *map(spread, by_way.values())])
    text = f"{table(['Elements', *WAYS], rows)}\n{eight_elements()}"
    return Report(text, [Comparison("Single calls from Python", "NumPy and PyTorch", every)])
