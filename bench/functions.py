"""f32 and f64 functions of lanewise/math.h, beside vector math libraries: in cache, one thread."""

from arrays import assert_agree, empty
from catalogue import FUNCTIONS, N, ordinary_inputs
from library import plain, use_isa
from report import Comparison, Report, figure, mean, print_header, print_row, ratio, summary, table
from stopwatch import chosen, lead, race
from vector_peers import ACCURATE, ROUGH, has_accurate_peer, vector_peers

ISAS = {"avx512": "AVX-512", "avx2": "AVX2"}
DTYPES = ("f32", "f64")
FIRST_FOUR = "Sin Sinh Asin Acosh".split()
ELEMENTARY = (
    "Cos Tan Asin Acos Atan Cosh Tanh Asinh Atanh Exp Exp2 Expm1 Log Log2 Log10 Log1p".split()
)
SHOWN = "Sin Exp Log Tanh Erf Pow".split()  # on the page

Cells = dict[tuple[str, str], dict[str, float]]  # the contenders' times, by function and dtype


def times_of(name: str, dtype: str, isa: str) -> dict[str, float]:
    runs, out = [], empty(N, dtype)
    for inputs in ordinary_inputs(name, dtype):
        ours, peers = plain(name, inputs, out), vector_peers(name, isa, inputs, out)
        ours(1)
        expected = out.widened()
        for who, peer in peers.items():
            out.data[:] = 0
            peer(1)
            assert_agree(out.widened(), expected, [dtype], f"{who}'s {name}")
        runs.append(race({"Lanewise": ours, "Floor": plain("Neg", inputs[:1], out), **peers}, N))
    return {who: mean(run[who] for run in runs) for who in runs[0]}


def cells_on(isa: str) -> Cells:
    columns = ["Floor", "Lanewise", *ACCURATE, *ROUGH]
    print_header(ISAS[isa], *columns, "Lead", "Over the floor")
    cells = {}
    for name in chosen(filter(has_accurate_peer, FUNCTIONS), 6):
        for dtype in DTYPES:
            times = cells[name, dtype] = times_of(name, dtype, isa)
            figures = [figure(times.get(who)) for who in columns]
            ratios = [ratio(lead(times, ACCURATE)), f"{times['Lanewise'] / times['Floor']:.2f}"]
            print_row(f"{name.lower()} {dtype}", *figures, *ratios)
    return cells


def comparisons(isa: str, cells: Cells) -> list[Comparison]:
    def compared(work: str, names: list[str], beside: str, peers: tuple[str, ...]) -> Comparison:
        leads = {
            f"{name.lower()} {dtype}": found
            for (name, dtype), times in cells.items()
            if name in names and (found := lead(times, peers))
        }
        return Comparison(f"{work}, {ISAS[isa]}", beside, leads)

    accurate = "SVML and SLEEF at 1 ULP"
    return [
        compared("f32 and f64 functions from C", list(FUNCTIONS), accurate, ACCURATE),
        compared("The sixteen elementary ones", ELEMENTARY, accurate, ACCURATE),
        compared("sin, sinh, asin and acosh", FIRST_FOUR, "SVML at 4 ULP", ROUGH[:1]),
    ]


def some_times(isa: str, cells: Cells) -> str:
    names = [name for name in SHOWN if (name, "f32") in cells]
    rows = []
    for dtype in DTYPES:
        shown = [cells[name, dtype] for name in names]
        floor = mean(times["Floor"] for times in shown)
        texts = [f"{figure(times['Lanewise'])} ({ratio(lead(times, ACCURATE))})" for times in shown]
        rows.append([dtype, figure(floor), *texts])
    return table([f"{ISAS[isa]}: time (lead)", "Floor", *map(str.lower, names)], rows)


def measure() -> Report:
    by_isa = {isa: cells for isa in ISAS if use_isa(isa) and (cells := cells_on(isa))}
    if not by_isa:
        return Report("These peers need x86-64 with AVX2, and SVML or SLEEF.\n")
    groups = [comparisons(isa, cells) for isa, cells in by_isa.items()]
    widest = next(iter(by_isa))
    subsets = summary(comparison for group in groups for comparison in group[1:])
    return Report(f"{some_times(widest, by_isa[widest])}\n{subsets}", [g[0] for g in groups])
