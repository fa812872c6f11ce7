"""Reductions of rows that come in pieces. A *partial* is a few arrays, with one element for each
row, that stand for a piece. Everything here works along the last axis, and keeps it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

lw: Any = sys.modules[__package__]
LARGEST = sys.float_info.max
Partial = tuple[Any, ...]


class Fold(NamedTuple):
    start: Callable[[Any], Partial]  # from a piece
    merge: Callable[..., Partial]  # from partials that lie side by side
    finish: Callable[..., Any] = lambda first, *_: first


def wide(x: Any) -> Any:
    return lw.astype(x, np.complex128 if x.dtype.kind == "c" else np.float64)


def _along(function: Any, x: Any, **options: Any) -> Any:
    return function(x, -1, keepdims=True, **options)


def _joined(*arrays: Any) -> Any:
    return np.concatenate(arrays, -1)


def _repeating(function: Any, prepare: Any = np.asarray, **options: Any) -> Fold:
    """For what gives the same on the pieces' results as on the whole."""

    def merge(x: Any) -> Partial:
        return (_along(function, x, **options),)

    return Fold(lambda x: merge(prepare(x)), merge)


def _sum(*terms: Any) -> Partial:
    """The sum, and what its rounding lost."""
    high = _along(lw.sum, _joined(*terms))
    low = _along(lw.sum, _joined(*terms, -high))
    return high, np.where(np.isfinite(high), low, 0)


def _start_moments(x: Any) -> Partial:
    """The count, the mean and what its rounding lost, and the root of the sum of squares."""
    x = wide(x)
    mean, count = _along(lw.mean, x), x.shape[-1]
    root = _along(lw.std, x, correction=count - 1)
    return np.full(mean.shape, count), mean, _along(lw.mean, x - mean), root


def _merge_moments(counts: Any, means: Any, lows: Any, roots: Any) -> Partial:
    count = _along(lw.sum, counts)
    mean = _along(lw.sum, means * (counts / count))
    offsets = (means - mean) + lows
    low = _along(lw.sum, offsets * (counts / count))
    between = lw.abs(offsets - low) * np.sqrt(counts)
    return count, mean, low, _along(lw.vector_norm, _joined(roots, between))


def _merge_exponentials(tops: Any, sums: Any) -> Partial:
    """A finite number near the largest element, and the sum of e^(x - that)."""
    top = lw.clip(_along(lw.max, tops), -LARGEST, LARGEST)
    return top, _along(lw.sum, sums * lw.exp_diff(tops, top))


def _extreme_and_index(extreme: Any, index_of: Any) -> Fold:
    """The caller turns the index within a piece into that within the row."""

    def merge(values: Any, indices: Any) -> Partial:
        best = _along(extreme, values)
        wins = lw.equal(values, best) | lw.isnan(values)
        return best, _along(lw.min, np.where(wins, indices, sys.maxsize))

    return Fold(lambda x: (_along(extreme, x), _along(index_of, x)), merge, lambda _, index: index)


def fold_for(name: str, dtype: Any, length: int, options: dict[str, Any]) -> Fold:
    """The dtype is the result's, to which the caller rounds. For a function of whole rows, this is
    what `apply` needs to know of each."""
    is_exact = dtype.kind in "biu"
    if name in ("max", "min", "any", "all"):
        return _repeating(getattr(lw, name))
    if name in ("argmax", "argmin"):
        return _extreme_and_index(getattr(lw, name[3:]), getattr(lw, name))
    if name in ("sum", "prod") and is_exact:
        return _repeating(getattr(lw, name), dtype=dtype)
    if name == "prod":
        return _repeating(lw.prod, wide)
    if name in ("sum", "mean"):
        divisor = length if name == "mean" else 1
        return Fold(lambda x: _sum(wide(x)), _sum, lambda high, _: lw.divide(high, divisor))
    if name in ("vector_norm", "rms_norm"):
        order = options.get("ord", 2)
        norms = _repeating(lw.vector_norm, wide, ord=order)
        return norms if order else norms._replace(merge=_repeating(lw.sum).merge)
    if name in ("logsumexp", "softmax", "log_softmax"):
        return Fold(
            lambda x: _merge_exponentials(wide(x), 1.0),
            _merge_exponentials,
            lambda top, total: top + lw.log(total),
        )
    lost = options.get("ddof") or options.get("correction") or 0
    scale = np.sqrt(np.float64(max(length - lost, 0)))
    power = lw.square if name == "var" else lw.positive
    return Fold(_start_moments, _merge_moments, lambda *moments: power(moments[3] / scale))


def apply(name: str, x: Any, known: Partial, length: int, eps: float) -> Any:
    """A function of whole rows on one piece, in f64, and with no weight or bias."""
    if name in ("softmax", "log_softmax"):
        top, total = known[0], np.where(np.isinf(known[1]), np.nan, known[1])
        if name == "softmax":
            return lw.exp_diff(wide(x), top) / total
        return (wide(x) - top) - lw.log(total)
    centred = wide(x) if name == "rms_norm" else (wide(x) - known[1]) - known[2]
    return centred / lw.abs(lw.complex(known[-1] / np.sqrt(length), np.sqrt(eps)))
