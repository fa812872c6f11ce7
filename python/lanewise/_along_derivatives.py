"""The derivatives of what is done along axes.

A rule is `rule(rows, g, y, x)`, and gives the gradient of x, in a shape that broadcasts to x's.
g has y's shape, with the reduced axes kept. Otherwise these are like the rules of _derivatives.py.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from . import _core
from ._along import emit, rearranged
from ._bodies import f
from ._draft import Drafted, Step
from ._libraries import ARRAY
from ._table import DTYPE_NAMED, F64, I64

Rule = Callable[..., Any]

# A maximum takes no parameter, so its step has room to say where the gradient goes. As in
# torch.amax, by default the elements that equal it share alike.
FIRST_TAKES_ALL, NAN_SHARES = 1, 2


class Rows:
    """Those of one step. Each row of the library's table is a method."""

    def __init__(self, step: Step) -> None:
        self.axes = step.axes
        self.parameter: Any = step.constant

    def __getattr__(self, name: str) -> Callable[..., Drafted]:
        return lambda x, parameter=0: emit(name, x, self.axes, x.type, parameter)

    def length(self, x: Drafted, less: float = 0) -> Drafted:
        step = Step(_core.COUNT, F64, F64, (x.index,), None, self.axes)
        count = x.draft.record(step, F64, ARRAY)
        return x.draft.cast(f.maximum(count - less, 0), x.type.part)

    def count(self, mask: Drafted, like: Drafted) -> Drafted:
        return mask.draft.cast(emit("sum", mask, self.axes, I64), like.type.part)

    def nth(self, mask: Drafted, n: int) -> Any:
        """Where a row is true for the nth time."""
        return mask & (emit("cumsum", mask, self.axes, I64) == n)

    def sum_from_here(self, x: Drafted) -> Drafted:
        flipped = rearranged(_core.FLIP, x, self.axes)
        return rearranged(_core.FLIP, self.cumsum(flipped), self.axes)

    def centred(self, x: Drafted) -> Drafted:
        """The second mean is what the first lost to rounding."""
        near = x - self.mean(x)
        return near - self.mean(near)


def _product(rows: Rows, g: Any, x: Any, fold: Rule, gather: Rule) -> Any:
    """An element that is not 0 divides the products that it is in. A row's first two zeros are left
    out of them instead. A later one has neither a slope nor a curvature."""
    draft, wide = x.draft, DTYPE_NAMED["complex128"] if x.type.is_complex else F64
    g, x = draft.cast(g, wide), draft.cast(x, wide)

    def pulled(factors: Any) -> Any:
        return gather(g * f.conj(fold(factors)))

    zero = x == 0
    total = f.where(zero, 0, pulled(x) / f.conj(f.where(zero, 1, x)))
    for n in (1, 2):
        chosen = rows.nth(zero, n)
        total = f.where(chosen, pulled(f.where(chosen, 1, x)), total)
    return total


def _extreme(rows: Rows, g: Any, y: Any, x: Any) -> Any:
    if rows.parameter == FIRST_TAKES_ALL:
        return f.where(rows.nth((x == y) | f.isnan(x), 1), g, 0)
    chosen = (x == y) | f.isnan(x) if rows.parameter == NAN_SHARES else x == y
    return g / rows.count(chosen, x) * chosen


def _std(rows: Rows, g: Any, y: Any, x: Any) -> Any:
    flat = y == 0
    share = f.where(flat, 0, g / rows.length(x, rows.parameter))
    return rows.centred(x) / f.where(flat, 1, y) * share


def _vector_norm(rows: Rows, g: Any, y: Any, x: Any) -> Any:
    order = rows.parameter
    if order == 0:
        return None
    if order == 1:
        return g * f.sign(x)
    if math.isinf(order):
        chosen = (abs(x) == y) | f.isnan(x)
        return f.sign(x) * chosen * (g / rows.count(chosen, x))
    if order == 2:
        return x / f.where(y == 0, 1, y) * f.where(y == 0, 0, g)
    flat = (x == 0) | (y == 0)
    ratio = f.where(flat, 1, abs(x)) / f.where(y == 0, 1, y)
    return f.where(flat, 0, g * f.sign(x) * f.power(ratio, order - 1))


def _standardize(rows: Rows, g: Any, y: Any, x: Any) -> Any:
    tangent = f.mul_add(y, -rows.mean(g * y), g - rows.mean(g))
    return tangent * rows.inverse_std(x, rows.parameter)


def _rms_normalize(rows: Rows, g: Any, y: Any, x: Any) -> Any:
    return f.mul_add(y, -rows.mean(g * y), g) * rows.inverse_rms(x, rows.parameter)


def _inverse(name: str) -> Rule:
    def rule(rows: Rows, g: Any, y: Any, x: Any) -> Any:
        return getattr(rows, name)(x, rows.parameter) * (-g * y * y / rows.length(x))

    return rule


ALONG_RULES: dict[str, Rule] = {
    "sum": lambda rows, g, y, x: g,
    "mean": lambda rows, g, y, x: g / rows.length(x),
    "prod": lambda rows, g, y, x: _product(rows, g, x, rows.prod, lambda t: t),
    "max": _extreme,
    "min": _extreme,
    "var": lambda rows, g, y, x: rows.centred(x) * (2 * g / rows.length(x, rows.parameter)),
    "std": _std,
    "logsumexp": lambda rows, g, y, x: g * rows.softmax(x),
    "vector_norm": _vector_norm,
    "inverse_std": _inverse("standardize"),
    "inverse_rms": _inverse("rms_normalize"),
    "cumsum": lambda rows, g, y, x: rows.sum_from_here(g),
    "cumprod": lambda rows, g, y, x: _product(rows, g, x, rows.cumprod, rows.sum_from_here),
    "softmax": lambda rows, g, y, x: y * (g - rows.sum(g * y)),
    "log_softmax": lambda rows, g, y, x: f.mul_add(rows.softmax(x), -rows.sum(g), g),
    "standardize": _standardize,
    "rms_normalize": _rms_normalize,
}
