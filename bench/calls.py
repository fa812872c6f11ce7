"""Single calls: on eight elements from C, and on every size from Python with default settings."""

from ctypes import c_int64, c_size_t
from statistics import median

from arrays import Array, empty, filled, rng
from catalogue import FUNCTIONS, ordinary_inputs
from library import aclnn, l0, loops, plain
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


def eight_of(name: str, dtype: str) -> tuple[list[Array], Array]:
    return [filled(x.data[:8], dtype) for x in ordinary_inputs(name, dtype)[0]], empty(8, dtype)


def eight_sines() -> str:
    [x], out = eight_of("Sin", "f32")
    addresses = c_size_t(8), x.address, out.address
    field = {
        "`lwSinF32`": plain("Sin", [x], out),
        "ACLNN, both phases": aclnn("Sin", x, out),
        "L0, recorded anew": l0("Sin", [x], out),
        "A loop over `sinf`": lambda times: loops.repeat_sinf(*addresses, c_int64(times)),
    }
    times = race(field, 1, rounds=25)
    return table(["Eight f32 sines from C", *times], [["ns", *map(figure, times.values())]])


def eight_of_each() -> str:
    print_header("Eight elements through lanewise/math.h", "ns")
    field = {
        f"lw{name}{dtype.upper()}": plain(name, *eight_of(name, dtype))
        for name in chosen(FUNCTIONS)
        for dtype in ("f32", "f64")
    }
    times = race(field, 1)
    for name, time in times.items():
        print_row(name, figure(time))
    slowest = max(times, key=times.__getitem__)
    return (
        f"The inexact functions of `lanewise/math.h` take a median of "
        f"{figure(median(times.values()))} ns for eight elements, and at most "
        f"{figure(times[slowest])} (`{slowest}`).\n"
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
    text = f"{table(['Elements', *WAYS], rows)}\n{eight_sines()}\n{eight_of_each()}"
    return Report(text, [Comparison("Single calls from Python", "NumPy and PyTorch", every)])
