"""NumPy's ufuncs under lanewise.accelerate(), beside the same calls on NumPy's own loops."""

import contextlib
import math
from collections import defaultdict

import lanewise
import numpy as np
from arrays import Data, rng
from lanewise._accelerate import replaced_loops
from report import Comparison, Leads, Report, print_header, print_row, ratio, spread, table
from stopwatch import Contender, chosen, race, statement

DOMAINS = {"arccosh": (1.1, 9.0)} | dict.fromkeys(("arcsin", "arccos", "arctanh"), (-0.95, 0.95))
LONGEST = 10**6


def values(ufunc: np.ufunc, dtype: str) -> Data:
    parts = rng.uniform(*DOMAINS.get(ufunc.__name__, (0.1, 3.0)), (2, 30011))
    return np.resize(
        (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype), LONGEST
    )


def with_gaps(x: Data) -> Data:
    return np.where(rng.random(x.size) < 0.02, np.nan, x)


def calls_of(ufunc: np.ufunc, x: list[Data]) -> dict[str, Contender]:
    def call(given: list[Data]) -> Contender:
        names = dict(zip("xy", given, strict=False))
        return statement(f"f({', '.join(names)})", f=ufunc, **names)

    some = [a[: 10**4] for a in x]
    return {
        "1, a scalar": call([a[0] for a in x]),
        "1": call([a[:1] for a in x]),
        "100": call([a[:100] for a in x]),
        "10,000": call(some),
        "10,000, strided": call([a[: 3 * 10**4 : 3] for a in x]),
        "10,000, 2% NaN": call([with_gaps(some[0]), *some[1:]]),
        f"{LONGEST:,}": call(x),
    }


def leads_of(ufunc: np.ufunc, dtype: str) -> Leads:
    """By case. Switching takes as long as a turn does, so each turn takes in all the cases."""
    x = [values(ufunc, dtype) for _ in range(ufunc.nin)]
    some = [a[: 10**4] for a in x]
    expected = ufunc(*some)
    with lanewise.accelerate():
        error = np.abs(ufunc(*some) - expected) / np.maximum(np.abs(expected), 1)
    assert error.max() < 64 * np.finfo(dtype).eps, (ufunc, dtype)

    calls = calls_of(ufunc, x)
    best: dict[tuple[str, bool], float] = defaultdict(lambda: math.inf)
    for is_on in (False, True) * 2:
        with lanewise.accelerate() if is_on else contextlib.nullcontext():
            for case, time in race(calls, 1, rounds=1).items():
                best[case, is_on] = min(best[case, is_on], time)
    return {case: best[case, False] / best[case, True] for case in calls}


def measure() -> Report:
    cells: dict[str, dict[str, Leads]] = defaultdict(lambda: defaultdict(dict))  # by case and dtype
    every: Leads = {}
    for ufunc, _, dtype in chosen(replaced_loops()):
        leads = leads_of(ufunc, dtype.name)
        if not every:
            print_header("", *leads)
        print_row(f"{ufunc.__name__} {dtype.name}", *map(ratio, leads.values()))
        for case, found in leads.items():
            label = f"{ufunc.__name__} {dtype.name} of {case}"
            cells[case][dtype.name][label] = every[label] = found
    dtypes = ("float16", "float32", "float64", "complex64", "complex128")
    rows = [[case, *(spread(row[d]) for d in dtypes)] for case, row in cells.items()]
    text = table(["Elements", *dtypes], rows)
    return Report(text, [Comparison("NumPy's ufuncs, accelerated", "NumPy's own loops", every)])
