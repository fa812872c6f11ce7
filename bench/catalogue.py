"""The inexact functions, under their L0 names, and their ordinary inputs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from arrays import Array, Data, empty, filled, rng
from library import l0

N = 16384  # elements, which stay in the cache
Draw = Callable[[], list[Data]]  # a bunched distribution and a wide one

# The least and the greatest normal number.
RANGES = {"f16": (6.2e-5, 6.5e4), "bf16": (1.2e-38, 3e38), "f32": (1.2e-38, 3e38)}
RANGES |= {"f64": (2.3e-308, 1e308), "c64": RANGES["f32"], "c128": (2.3e-308, 1e308)}


def signed(top: float) -> Draw:
    return lambda: [np.clip(rng.standard_normal(N), -top, top), rng.uniform(-top, top, N)]


def positive() -> list[Data]:
    return [np.exp(2.5 * rng.standard_normal(N)), rng.uniform(0.01, 1e4, N)]


def above_one() -> list[Data]:
    return [1 + values for values in positive()]


def unit() -> list[Data]:
    return [np.tanh(rng.standard_normal(N) / 2), rng.uniform(-0.99, 0.99, N)]


def probability() -> list[Data]:
    return [np.exp(-0.01 - abs(rng.standard_normal(N)) * 2), rng.uniform(0.001, 0.99, N)]


def each(names: str, *arguments: Draw) -> dict[str, tuple[Draw, ...]]:
    return dict.fromkeys(names.split(), arguments)


FUNCTIONS = {
    **each("Sin Cos Tan Atan Asinh Cbrt", signed(1e4)),
    **each("Asin Acos Atanh Erfinv", unit),
    **each("Acosh", above_one),
    **each("Sinh Cosh Exp Exp2 Expm1", signed(80)),
    **each("Sinpi Cospi Tanpi Exp10 Gamma", signed(30)),
    **each("Tanh Erf Erfc Erfcx Ndtr LogNdtr FresnelSin FresnelCos Sinc", signed(8)),
    **each("Log Log2 Log10 Log1p Sqrt Rsqrt Lgamma Digamma", positive),
    **each("Ndtri", probability),
    **each("Atan2 Hypot", signed(1e4), signed(1e4)),
    **each("Pow", positive, signed(4)),
    **each("LogAddExp LogAddExp2", signed(30), signed(30)),
    **each("XLogY XLog1pY", signed(10), positive),
}
WITH_COMPLEX = (
    "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Expm1 Log Log2 Log10 "
    "Log1p Sqrt Rsqrt Pow"
).split()


def dtypes_of(name: str) -> list[str]:
    return ["f32", "f64", "f16", "bf16", *["c64", "c128"] * (name in WITH_COMPLEX)]


def ordinary_inputs(name: str, dtype: str) -> list[list[Array]]:
    """The arguments, for each distribution. Those whose result is no normal number are replaced."""
    draws = FUNCTIONS[name]
    if dtype.startswith("c"):
        draws = (lambda: [x + 1j * np.roll(x, 1) for x in signed(8)()],) * len(draws)
    least, greatest = RANGES[dtype]
    cases = []
    for values in zip(*(draw() for draw in draws), strict=True):
        out = empty(N, dtype)
        l0(name, [filled(x, dtype) for x in values], out)(1)
        size = abs(out.widened())
        cases.append([filled(x[(least < size) & (size < greatest)], dtype, N) for x in values])
    return cases


def name_in(module: Any, name: str) -> str | None:
    """A Python module's spelling of an L0 name, if it has the function."""
    return next((n for n in dir(module) if n.replace("_", "") == name.lower()), None)
