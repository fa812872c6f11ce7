"""The inexact functions, in cache and on one thread."""

from collections.abc import Callable

import numpy as np
from arrays import Array, Data, empty, filled, rng
from library import WIDEST_ISA, aclnn, l0, use_isa
from peers import ACCURATE, ROUGH, array_peers, vector_peers
from report import figure, mean, ratio, table
from stopwatch import Contender, lead, race, verdict

N = 16387
ENTRIES = {"sin": "Sin", "sinh": "Sinh", "asin": "AsinWithAgent", "acosh": "Acosh"}


def distributions(function: str, dtype: str) -> list[Data]:
    """Normal, log-normal and wide uniform, each within the function's domain and finite range."""
    normal, uniform = rng.standard_normal(N), rng.uniform(-1, 1, N)
    if function == "sin":
        return [normal, np.sign(uniform) * np.exp(2.5 * normal), 1e4 * uniform]
    if function == "sinh":
        top = {"f16": 11, "f64": 700, "c128": 700}.get(dtype, 85)
        return [normal, np.sign(uniform) * np.minimum(np.exp(normal), top), top * uniform]
    if function == "asin":
        return [np.clip(normal / 3, -1, 1), np.sign(uniform) * np.exp(-2 * abs(normal)), uniform]
    return [1 + abs(normal), 1 + np.exp(2.5 * normal), 1 + 6e4 * abs(uniform)]


def ours(function: str, x: Array, y: Array, threads: int = 1) -> Contender:
    """Through ACLNN; through L0 for the dtypes that AsinWithAgent does not take."""
    if function == "asin" and x.dtype in ("bf16", "c64", "c128"):
        return l0("Asin", x, y, threads)
    return aclnn(ENTRIES[function], x, y, threads=threads)


def inputs(function: str, dtype: str) -> list[Array]:
    values = distributions(function, dtype)
    if dtype.startswith("c"):
        plane = zip(distributions("sinh", dtype), distributions("sin", dtype), strict=True)
        values = [b + 1j * a if function == "sin" else a + 1j * b for a, b in plane]
    return [filled(v, dtype) for v in values]


def compare(
    dtypes: tuple[str, ...],
    peers: Callable[[str, Array, Array], dict[str, Contender | None]],
    rivals: tuple[str, ...],
    others: tuple[str, ...],
    target: str,
) -> str:
    rows, leads = [], []
    names = ("Lanewise", *rivals, *others)
    for dtype in dtypes:
        for function in ENTRIES:
            y = empty(N, dtype)
            runs = [
                race({"Lanewise": ours(function, x, y), **peers(function, x, y)}, N, rounds=15)
                for x in inputs(function, dtype)
            ]
            each = [lead(run, rivals) for run in runs]
            leads.append(mean(each))
            times = [figure(mean(run[name] for run in runs if name in run)) for name in names]
            rows.append([f"{function} {dtype}", *times, ratio(leads[-1]), ratio(min(each))])
    return table(["", *names, "Lead", "Least lead"], rows) + verdict(leads, target)


def against_vector_peers(isa: str, target: str) -> str:
    try:
        if not use_isa(isa):
            return f"This machine has no {isa}.\n"
        return compare(
            ("f32", "f64"), lambda f, x, y: vector_peers(f, isa, x, y), ACCURATE, ROUGH, target
        )
    finally:
        use_isa(WIDEST_ISA)


def avx512() -> str:
    return against_vector_peers("avx512", "mean 2x, no cell behind")


def avx2() -> str:
    return against_vector_peers("avx2", "mean 1.5x, no cell behind")


def halves() -> str:
    return compare(
        ("f16", "bf16"), array_peers, ("NumPy", "PyTorch"), (), "mean 2x, no cell behind"
    )


def complexes() -> str:
    return "\n".join(
        compare((dtype,), array_peers, ("NumPy", "PyTorch"), (), target)
        for dtype, target in (("c64", "20x"), ("c128", "10x"))
    )


def cliffs() -> str:
    """Our time on unusual inputs, over our time on ordinary ones."""
    rows = []
    limits = {
        "f16": (1e-7, 6e4),
        "bf16": (1e-39, 1e38),
        "f32": (1e-40, 1e38),
        "f64": (1e-310, 1e308),
    }
    limits |= {"c64": limits["f32"], "c128": limits["f64"]}
    kinds = ("NaN", "Infinite", "Subnormal", "Out of domain", "Huge")
    for dtype, (tiny, huge) in limits.items():
        spread, y = rng.uniform(0.5, 1, N), empty(N, dtype)
        huge_values = spread * huge ** rng.uniform(0.6, 1, N)
        unusual = (spread * np.nan, spread * np.inf, spread * tiny, -3 * spread - 1, huge_values)
        for function in ENTRIES:
            contenders = {"ordinary": ours(function, inputs(function, dtype)[0], y)}
            for kind, values in zip(kinds, unusual, strict=True):
                x = filled(values * (1 + 1j) if dtype[0] == "c" else values, dtype)
                contenders[kind] = ours(function, x, y)
            times = race(contenders, N)
            rows.append(
                [f"{function} {dtype}", *(f"{times[k] / times['ordinary']:.1f}" for k in kinds)]
            )
    return table(["", *kinds], rows) + "\nTarget: at most 3, and 6 for the sine of huge numbers.\n"
