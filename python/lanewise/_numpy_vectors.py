"""Recipes for NumPy's functions of vectors and grids that are a few steps on slices."""

from __future__ import annotations

import math
import operator
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _core
from ._core import ONLY_READS
from ._recipes import as_array, rewrite

LONGEST_UNROLLED = 4  # of a small matrix's axes
LEAST_ELEMENTS = 16384  # on fewer, NumPy's one call is quicker than several steps


def _check_large_reals(result: np.dtype[Any], *arrays: Any) -> None:
    if result not in (np.float32, np.float64):
        raise TypeError("its result is neither float32 nor float64")
    if not all(map(_core.lies_row_major, arrays)) or math.prod(arrays[0].shape) < LEAST_ELEMENTS:
        raise TypeError("an argument is small, or not row-major")


def _is_pending(x: Any) -> bool:
    return getattr(x, "_real", x) is None


@rewrite("np.matmul np.dot ndarray.dot ndarray.__matmul__", most_arrays=2)
def _product(a: Any, b: Any, /) -> Any:
    """Pixels or points times a small matrix; or a result that is put off times a vector."""
    a, b = as_array(a), as_array(b)
    dtype = np.promote_types(a.dtype, b.dtype)
    if not a.ndim or b.ndim not in (1, 2) or a.shape[-1] != len(b):
        raise TypeError("its second argument is no vector or matrix that fits the first")
    if max(b.shape) <= LONGEST_UNROLLED and not _is_pending(b):
        _check_large_reals(dtype, a)
        weights = getattr(b, "_real", b).astype(dtype)
        terms = [a[..., i] for i in range(len(b))]
        sums = [
            reduce(operator.add, map(operator.mul, terms, column))
            for column in weights.reshape(len(b), -1).T
        ]
        return sums[0] if b.ndim == 1 else np.stack(sums, -1)
    if b.ndim > 1 or not (_is_pending(a) or (a.ndim == 1 and _is_pending(b))):
        raise TypeError("BLAS is as quick on arrays in memory, and quicker on matrices")
    _check_large_reals(dtype, a, b)
    return (a * b).sum(-1)


@rewrite("np.cross", most_arrays=2)
def _cross(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    if not a.shape[-1] == b.shape[-1] == 3:
        raise TypeError("its vectors do not have three elements")
    dtype = np.promote_types(a.dtype, b.dtype)
    _check_large_reals(dtype, *sorted((a, b), key=lambda x: -x.size))
    (a0, a1, a2), (b0, b1, b2) = ([x[..., i] for i in range(3)] for x in (a, b))
    return np.stack([a1 * b2 - a2 * b1, a2 * b0 - a0 * b2, a0 * b1 - a1 * b0], -1)


def _slope(f: Any, axis: int, spacing: float) -> Any:
    def part(start: int | None, stop: int | None) -> Any:
        return f[(*[slice(None)] * axis, slice(start, stop))]

    inside = (part(2, None) - part(None, -2)) / (2.0 * spacing)
    first, last = part(1, 2) - part(0, 1), part(-1, None) - part(-2, -1)
    return np.concatenate([first / spacing, inside, last / spacing], axis)


@rewrite("np.gradient", most_arrays=ONLY_READS)
def _gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    f = as_array(f)
    _check_large_reals(f.dtype, f)
    axes = normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)
    if any(type(x) not in (int, float) for x in spacings) or min(f.shape[i] for i in axes) < 2:
        raise TypeError("a spacing is no number, or an axis is too short")
    spacings = (spacings or (1.0,)) * (len(axes) if len(spacings) < 2 else 1)
    slopes = tuple(_slope(f, *pair) for pair in list(zip(axes, spacings, strict=True)))
    return slopes if len(slopes) > 1 else slopes[0]
