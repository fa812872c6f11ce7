"""Arrays too large for the cache, and awkward layouts: from Python, into a given array."""

from collections.abc import Callable, Mapping
from typing import Any

from arrays import Array, empty, filled, rng
from library import streaming
from python_peers import ALL_THREADS, PEERS, Lines, lines_of, python_field, use_threads
from report import Comparison, Leads, Report, print_header, print_row, ratio, summary
from stopwatch import REST, chosen, is_quick, lead, race

THREAD_COUNTS = sorted({1, ALL_THREADS})
SIDES = (509, 4096, 5003)
STREAMED = ("sin", "exp", "log", "tanh", "negative", "sum", "max")


def operand(dtype: str, *shape: int) -> Array:
    return filled(rng.uniform(0.1, 50, 100003), dtype, shape)


def everywhere(call: str) -> Lines:
    return lines_of(f"lw.{call}", f"np.{call}", f"torch.{call}")


def square(dtype: str, result: str) -> Callable[[int], dict[str, Any]]:
    return lambda side: {"x": operand(dtype, side, side), "out": empty((side, side), result)}


TRANSPOSE = lines_of("lw.positive(x.T, out=out)", "np.copyto(out, x.T)", "out.copy_(x.T)")
# The calls, and their arrays for a result of side x side elements.
TRANSPOSES = {dtype: (TRANSPOSE, square(dtype, dtype)) for dtype in ("u8", "f16", "f32", "f64")}
LAYOUTS: dict[str, tuple[Lines, Callable[[int], dict[str, Any]]]] = {
    "sin, transposed": (everywhere("sin(x.T, out=out)"), square("f32", "f32")),
    "sin of i8": (
        {**everywhere("sin(x, out=out)"), "NumPy": "np.sin(x, out=out, dtype='f')"},
        square("i8", "f32"),
    ),
    "sin of every second element": (
        everywhere("sin(x[::2], out=out)"),
        lambda side: {"x": operand("f32", 2 * side**2), "out": empty(side**2, "f32")},
    ),
    "sum of two columns of three": (
        everywhere("add(x[:, 0], x[:, 1], out=out)"),
        lambda side: {"x": operand("f32", side**2, 3), "out": empty(side**2, "f32")},
    ),
    "2 x 2 blocks plus their transposes": (
        everywhere("add(x, x.mT, out=out)"),
        lambda side: {name: operand("f32", side**2 // 4, 2, 2) for name in ("x", "out")},
    ),
}


def streamed() -> Leads:
    """256 MiB of f32. The peer of a reduction only reads."""
    x, out = operand("f32", 1 << 26), empty(1 << 26, "f32")
    leads = {}
    for name in chosen(STREAMED, 2):
        reduces = name in ("sum", "max")
        for threads in THREAD_COUNTS:
            use_threads(threads)
            call = f"lw.{name}(x)" if reduces else f"lw.{name}(x, out=y)"
            field = python_field({"Lanewise": call}, x=x, y=out)
            field["Memory"] = streaming(x, None if reduces else out, threads)
            times = race(field, x.data.size, 5, REST)
            label = f"{name}, threads: {threads}"
            leads[label] = times["Memory"] / times["Lanewise"]
            print_row(label, ratio(leads[label]))
    return leads


def laid_out(cases: Mapping[str, tuple[Lines, Callable[[int], dict[str, Any]]]]) -> Leads:
    leads = {}
    for name, (lines, make) in cases.items():
        for side in SIDES[:1] if is_quick() else SIDES:
            field = python_field(lines, **make(side))
            for threads in THREAD_COUNTS:
                use_threads(threads)
                label = f"{name}, {side}², threads: {threads}"
                if found := lead(race(field, side**2, 3), PEERS):
                    leads[label] = found
                print_row(label, ratio(found))
    return leads


def measure() -> Report:
    print_header("", "Lead")
    comparisons = [
        Comparison("Functions, sum and max of 256 MiB", "A bare copy or read", streamed()),
        Comparison("Transposing copies", "NumPy and PyTorch", laid_out(TRANSPOSES)),
        Comparison(
            "Strided, transposed or converted inputs", "NumPy and PyTorch", laid_out(LAYOUTS)
        ),
    ]
    return Report(summary(comparisons))
