"""The functions beyond the first four, and the gradients: in cache and on one thread."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from arrays import Array, Data, empty, filled, rng
from functions import N
from library import WIDEST_ISA, l0, use_isa
from peers import ACCURATE, special, torch, vector_peers, with_numpy, with_torch
from report import figure, mean, ratio, table
from stopwatch import Field, lead, race, verdict

Draw = Callable[[], list[Data]]


def signed(top: float) -> Draw:
    return lambda: [np.clip(rng.standard_normal(N), -top, top), rng.uniform(-top, top, N)]


def positive() -> list[Data]:
    return [np.exp(2.5 * rng.standard_normal(N)), rng.uniform(0.01, 1e4, N)]


def unit() -> list[Data]:
    return [np.tanh(rng.standard_normal(N) / 2), rng.uniform(-0.99, 0.99, N)]


def probability() -> list[Data]:
    return [np.exp(-0.01 - abs(rng.standard_normal(N)) * 2), rng.uniform(0.001, 0.99, N)]


# The L0 name, and where each argument lies.
FUNCTIONS: dict[str, tuple[Draw, ...]] = {
    **dict.fromkeys(("Cos", "Tan", "Atan", "Asinh", "Sinc"), (signed(1e4),)),
    **dict.fromkeys(("Acos", "Atanh"), (unit,)),
    **dict.fromkeys(("Cosh", "Exp", "Exp2", "Expm1"), (signed(80),)),
    **dict.fromkeys(("Tanh", "Erf", "Erfc", "FresnelSin", "FresnelCos"), (signed(8),)),
    **dict.fromkeys(
        ("Log", "Log2", "Log10", "Log1p", "Sqrt", "Rsqrt", "Lgamma", "Digamma"), (positive,)
    ),
    "Ndtri": (probability,),
    "Atan2": (signed(1e4), signed(1e4)),
    "Pow": (positive, signed(4)),
    **dict.fromkeys(("LogAddExp", "LogAddExp2"), (signed(30), signed(30))),
    **dict.fromkeys(("XLogY", "XLog1pY"), (signed(10), positive)),
}
WITH_COMPLEX = "Cos Tan Cosh Tanh Asinh Atanh Exp Log Log2 Log10 Sqrt Rsqrt Pow"
GRADIENTS: dict[str, tuple[Draw, Callable[[Any, Any], Any]]] = {
    "AtanGrad": (signed(100), lambda x, dy: dy / (x * x + 1)),
    "AsinGrad": (unit, lambda x, dy: dy * (1 - x * x).rsqrt()),
    "AcosGrad": (unit, lambda x, dy: dy * -(1 - x * x).rsqrt()),
    "TanhGrad": (unit, lambda y, dy: dy * (1 - y * y)),
    "AsinhGrad": (signed(10), lambda y, dy: dy / y.cosh()),
    "AcoshGrad": (signed(10), lambda y, dy: dy / y.sinh()),
    "SqrtGrad": (positive, lambda y, dy: dy / (2 * y)),
    "RsqrtGrad": (positive, lambda y, dy: -0.5 * dy * y.pow(3)),
    "InvGrad": (positive, lambda y, dy: -dy * (y * y)),
}


def in_arrays(name: str, x: list[Array], y: Array, libraries: dict[str, Any]) -> Field:
    """Those of the libraries that have the function in this dtype."""
    field: Field = {}
    for label, library in libraries.items():
        function = getattr(library, "fresnel" if "Fresnel" in name else name.lower(), None)
        if function is None:
            continue
        wrap = with_torch if label.startswith("PyTorch") else with_numpy
        takes_out = "Fresnel" not in name and (label, name) != ("NumPy", "Sinc")
        contender = wrap(
            lambda *a, f=function, out=takes_out: f(*a[:-1], out=a[-1]) if out else f(*a[:-1]),
            *x,
            y,
        )
        try:
            if contender:
                contender(1)
                field[label] = contender
        except (TypeError, RuntimeError):
            continue
    return field


TORCH = {"PyTorch": torch, "PyTorch special": torch and torch.special}


def cell(
    name: str, draws: tuple[Draw, ...], dtype: str, peers: Callable[[list[Array], Array], Field]
) -> tuple[float, float]:
    """Our time and our lead, over the distributions."""
    runs, y = [], empty(N, dtype)
    for values in zip(*(draw() for draw in draws), strict=True):
        x = [filled(v + 1j * np.roll(v, 1) if dtype[0] == "c" else v, dtype) for v in values]
        field = peers(x, y)
        ours = l0(name, x[0], y, x2=x[1] if len(x) > 1 else None)
        times = race({"Lanewise": ours, **field}, N, rounds=5)
        runs.append((times["Lanewise"], lead(times, field)))
    return mean(run[0] for run in runs), mean(run[1] for run in runs)


def show(time: float, gain: float) -> str:
    return f"{figure(time)} ({ratio(gain)})"


def against_vectors(isa: str) -> str:
    if not use_isa(isa):
        use_isa(WIDEST_ISA)
        return f"This machine has no {isa}.\n"
    rows = []
    leads: list[float] = []
    other_leads: list[float] = []
    for name, draws in FUNCTIONS.items():

        def vectors(x: list[Array], y: Array, name: str = name) -> Field:
            field = vector_peers(name.lower(), isa, x[0], y, x[1] if len(x) > 1 else None)
            return {peer: field[peer] for peer in ACCURATE if field[peer]}

        def arrays(x: list[Array], y: Array, name: str = name) -> Field:
            return in_arrays(name, x, y, {**TORCH, "SciPy": special})

        has_vector_peer = bool(vectors([empty(N, "f32")], empty(N, "f32")))
        if not has_vector_peer and isa != WIDEST_ISA:  # these peers cannot be held to one set
            continue
        cells = [
            cell(name, draws, t, vectors if has_vector_peer else arrays) for t in ("f32", "f64")
        ]
        (leads if has_vector_peer else other_leads).extend(
            c[1] for c in cells if not math.isnan(c[1])
        )
        rows.append([name + ("" if has_vector_peer else " †"), *(show(*c) for c in cells)])
    use_isa(WIDEST_ISA)
    text = table(["", "f32", "f64"], rows) + (
        verdict(leads, "mean 1.5x, no cell behind") if leads else ""
    )
    return text + (verdict(other_leads, "2x for those with a dagger") if other_leads else "")


def family_avx512() -> str:
    return against_vectors("avx512")


def family_avx2() -> str:
    return against_vectors("avx2")


def family_narrow_and_complex() -> str:
    rows: list[list[str]] = []
    leads: dict[bool, list[float]] = {False: [], True: []}
    for name, draws in FUNCTIONS.items():
        rows.append([name])

        def peers(x: list[Array], y: Array, name: str = name) -> Field:
            return in_arrays(name, x, y, {"NumPy": np, **TORCH})

        for dtype in ("f16", "bf16", "c64", "c128"):
            is_complex = dtype[0] == "c"
            if is_complex and name not in WITH_COMPLEX.split():
                rows[-1].append("")
                continue
            time, gain = cell(
                name, (signed(8),) * len(draws) if is_complex else draws, dtype, peers
            )
            leads[is_complex] += [] if math.isnan(gain) else [gain]
            rows[-1].append(show(time, gain))
    text = table(["", "f16", "bf16", "c64", "c128"], rows)
    return (
        text
        + verdict(leads[False], "2x for f16 and bf16")
        + verdict(leads[True], "10x for complex")
    )


def family_cliffs() -> str:
    """Our time on the slowest kind of unusual first argument, over our time on ordinary ones."""
    rows = []
    for name, draws in FUNCTIONS.items():
        rows.append([name])
        for dtype, tiny, huge in (("f32", 1e-40, 1e38), ("f64", 1e-310, 1e308)):
            spread, y = rng.uniform(0.5, 1, N), empty(N, dtype)
            x = [filled(draw()[0], dtype) for draw in draws]
            kinds = {
                "NaN": spread * np.nan,
                "infinite": spread * np.inf,
                "subnormal": spread * tiny,
                "negative": -3 * spread - 1,
                "underflowing": np.log(spread * tiny),
                "huge": spread * huge ** rng.uniform(0.6, 1, N),
            }
            firsts = {"ordinary": x[0]} | {kind: filled(v, dtype) for kind, v in kinds.items()}
            second = x[1] if len(x) > 1 else None
            times = race({k: l0(name, a, y, x2=second) for k, a in firsts.items()}, N, rounds=5)
            worst = max(kinds, key=times.__getitem__)
            rows[-1].append(f"{times[worst] / times['ordinary']:.1f} ({worst})")
    return table(["", "f32", "f64"], rows)


def gradients() -> str:
    rows, leads = [], []
    for name, (draw, expression) in GRADIENTS.items():

        def peers(x: list[Array], _: Array, f: Callable[..., Any] = expression) -> Field:
            return {"PyTorch": with_torch(f, *x)}

        cells = [
            cell(name, (draw, signed(3)), dtype, peers) for dtype in ("f16", "bf16", "f32", "f64")
        ]
        leads += [c[1] for c in cells]
        rows.append([name, *(show(*c) for c in cells)])
    return table(["", "f16", "bf16", "f32", "f64"], rows) + verdict(leads, "3x")
