"""Our time on each kind of unusual input, over our time on ordinary ones."""

from collections import defaultdict
from statistics import median

import numpy as np
from arrays import Array, Data, empty, filled, rng
from catalogue import FUNCTIONS, RANGES, N, dtypes_of, ordinary_inputs
from library import l0
from report import Report, print_header, print_row, table
from stopwatch import chosen, race

KINDS = ("NaN", "infinite", "zero", "subnormal", "negative", "underflowing", "huge", "stray NaN")
OF_ANGLES = ("Sin", "Cos", "Tan")
GROUPS = {"f32": "f32 and f64", "f16": "f16 and bf16", "c64": "Complex"}
GROUPS |= {"f64": GROUPS["f32"], "bf16": GROUPS["f16"], "c128": GROUPS["c64"]}


def unusual_values(ordinary: Array) -> dict[str, Data]:
    least, greatest = RANGES[ordinary.dtype]
    spread = rng.uniform(0.5, 1, N)
    subnormal, huge = spread * least / 16, spread * greatest ** rng.uniform(0.6, 1, N)
    whole: list[Data] = [spread * np.nan, spread * np.inf, spread * 0, subnormal, -3 * spread - 1]
    whole += [np.log(subnormal), huge]
    if ordinary.dtype.startswith("c"):
        whole = [values * (1 + 1j) for values in whole]
    stray = np.where(rng.random(N) < 0.02, np.nan, ordinary.widened())
    return dict(zip(KINDS, [*whole, stray], strict=True))


def costs_of(name: str, dtype: str) -> dict[str, float]:
    """Each argument is made unusual in turn, and the slower counts."""
    inputs, out = ordinary_inputs(name, dtype)[0], empty(N, dtype)
    field = {"ordinary": l0(name, inputs, out)}
    for i, argument in enumerate(inputs):
        for kind, values in unusual_values(argument).items():
            changed = [*inputs[:i], filled(values, dtype), *inputs[i + 1 :]]
            field[f"{kind} {i}"] = l0(name, changed, out)
    times = race(field, N, rounds=7, turn=0.0003)
    return {
        kind: max(times[f"{kind} {i}"] for i in range(len(inputs))) / times["ordinary"]
        for kind in KINDS
    }


def measure() -> Report:
    print_header("", *KINDS)
    groups: dict[str, dict[str, float]] = defaultdict(dict)
    for name in chosen(FUNCTIONS):
        for dtype in dtypes_of(name):
            label, costs = f"{name.lower()} {dtype}", costs_of(name, dtype)
            print_row(label, *(f"{cost:.1f}" for cost in costs.values()))
            for kind, cost in costs.items():
                is_angle = kind == "huge" and name in OF_ANGLES
                groups["Huge angles" if is_angle else GROUPS[dtype]][f"{label}, {kind}"] = cost
    rows = []
    for group, costs in sorted(groups.items(), key=lambda pair: -len(pair[1])):
        worst = max(costs, key=costs.__getitem__)
        slow = f"{sum(cost > 3 for cost in costs.values())} of {len(costs)}"
        rows.append([group, f"{median(costs.values()):.1f}", f"{costs[worst]:.1f} ({worst})", slow])
    return Report(table(["", "Median", "Slowest", "Over 3"], rows))
