"""Recipes for those of NumPy's functions that depend on shapes, take lists of arrays or write in
place; and what the others cost when they fall back."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core
from ._bodies import BODIES
from ._core import ONLY_READS, Fallback
from ._libraries import NUMBERS, NUMPY
from ._operators import VIEWS, Operator, viewing
from ._recipes import Function, as_array, check_row_major, define, rewrite

MOST_KNOTS = 12


def _reading(most_arrays: int, original: Function) -> Function:
    return Fallback(original, most_arrays)


# A function that may write first has all that is pending computed. These need only their arguments,
# unless they are given more than so many arrays.
for _most_arrays, _names in {
    1: ["nonzero"],
    ONLY_READS: (
        "argwhere array_equal bincount convolve corrcoef correlate cov flatnonzero "
        "histogram inner isin kron repeat tensordot tile tril "
        "triu unique vdot"
    ).split(),
}.items():
    for _name in _names:
        define(f"np.{_name}", partial(_reading, _most_arrays))
for _name in (*VIEWS, "broadcast_to", "flip", "fliplr", "flipud", "matrix_transpose"):
    define(f"np.{_name}", viewing)

# These read no element.
define("np.shape", lambda _: lambda a: a.shape)
define("np.ndim", lambda _: lambda a: a.ndim)
rewrite("np.size", most_arrays=1)(lambda a, axis=None: a.size if axis is None else a.shape[axis])
rewrite("np.iscomplexobj", most_arrays=1)(lambda x: as_array(x).dtype.kind == "c")
rewrite("np.isrealobj", most_arrays=1)(lambda x: as_array(x).dtype.kind != "c")


@rewrite("np.result_type", most_arrays=ONLY_READS)
def _result_type(*given: Any) -> Any:
    return np.result_type(*(as_array(x).dtype if _core.library_behind(x) else x for x in given))


def _real_of(x: Any) -> Any:
    """Only to be read, and at once."""
    if type(x) is not NUMPY.stand_in_type:
        return x
    return x[...]._real if x._real is None else x._real


def part_of(name: str) -> Fallback:
    """For "real" or "imag". Of a complex array each is a view."""
    take = operator.attrgetter(name)
    step = Operator(take, BODIES[name], home=NUMPY)

    def later(x: Any) -> Any:
        if x.dtype.kind != "c":
            return x if name == "real" else NotImplemented
        view = step(x)
        return view if _core.mark_view(view, x, take) else NotImplemented

    return Fallback(take, ONLY_READS, if_pending=later)


rewrite("np.real", most_arrays=1)(lambda val: as_array(val).real)
rewrite("np.imag", most_arrays=1)(lambda val: as_array(val).imag)


@rewrite("ndarray.conj ndarray.conjugate", most_arrays=1)
def _conjugate(x: Any) -> Any:
    if not x.ndim or x.dtype.kind not in "iufc":
        raise TypeError("its argument is no array of numbers")
    return np.conjugate(x) if x.dtype.kind == "c" else x


@rewrite("ndarray.copy", most_arrays=1)
def _copy(x: Any, order: Any = "C") -> Any:
    if order == "C":
        check_row_major(x)
    elif order != "K":
        raise TypeError(f"order is {order!r}")
    return np.copy(x)


@rewrite("ndarray.flatten", most_arrays=1)
def _flatten(x: Any) -> Any:
    return np.copy(x.ravel())


@rewrite("np.atleast_1d", most_arrays=ONLY_READS)
def _atleast_1d(x: Any) -> Any:
    return x if as_array(x).ndim else as_array(x)[None]


@rewrite("np.divmod ndarray.__divmod__", most_arrays=ONLY_READS)
def _divmod(a: Any, b: Any) -> Any:
    a, b = (x if type(x) in NUMBERS else as_array(x) for x in (a, b))
    return np.floor_divide(a, b), np.remainder(a, b)


@rewrite("np.allclose", most_arrays=ONLY_READS)
def _allclose(*args: Any, **kwargs: Any) -> bool:
    return bool(np.all(np.isclose(*args, **kwargs)))


@rewrite("np.select", most_arrays=ONLY_READS)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if not (isinstance(condlist, list | tuple) and isinstance(choicelist, list | tuple)):
        raise TypeError("the conditions and the choices are not both lists")
    conditions = [as_array(x) for x in condlist]
    given = [x if type(x) in NUMBERS else as_array(x) for x in (*choicelist, default)]
    dtype = np.result_type(*(getattr(x, "dtype", x) for x in given))
    if dtype.kind not in "biufc" or any(x.dtype != bool for x in conditions):
        raise TypeError("a choice is no number, or a condition no bool")
    if not all(np.can_cast(as_array(x).dtype, dtype, "same_kind") for x in choicelist):
        raise TypeError("a number is of another kind than the arrays")
    *choices, result = (dtype.type(x) if type(x) in NUMBERS else x for x in given)
    check_row_major(*conditions, *choices, result)
    if not any(x.ndim for x in conditions):
        raise TypeError("no condition has axes")
    result = result if result.dtype == dtype else result.astype(dtype)
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        result = np.where(condition, choice, result)
    return result


@rewrite("np.polyval", most_arrays=ONLY_READS)
def _polyval(p: Any, x: Any) -> Any:
    coefficients, x = _real_of(as_array(p)), as_array(x)
    if coefficients.ndim != 1:
        raise TypeError("the coefficients are not a vector")
    return reduce(lambda y, coefficient: y * x + coefficient, list(coefficients), np.zeros_like(x))


def _knots(given: Any, x: Any) -> Any:
    """A short table that x is looked up in, by comparing it with each entry."""
    table = _real_of(as_array(given))
    if table.ndim != 1 or not 0 < len(table) <= MOST_KNOTS or not x.ndim:
        raise TypeError(f"its table is no vector of up to {MOST_KNOTS} numbers")
    if any(y.dtype.kind not in "fiu" or y.dtype == np.uint64 for y in (table, x)):
        raise TypeError("a dtype is neither real nor an integer that fits int64")
    if not np.isfinite(table).all():
        raise TypeError("its table is not finite")
    check_row_major(x)
    return table


def _rising(knots: Any) -> Any:
    if not (knots[1:] > knots[:-1]).all():
        raise TypeError("its table does not rise")
    return knots


@rewrite("np.searchsorted", most_arrays=ONLY_READS)
def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    x, is_before = as_array(v), {"left": np.less_equal, "right": np.less}.get(side)
    knots = list(_rising(_knots(a, x)))
    if is_before is None:
        raise TypeError(f"side is {side!r}")
    place: Any = len(knots)  # where a NaN goes
    for i, knot in reversed(list(enumerate(knots))):
        place = np.where(is_before(x, knot), i, place)
    return place


@rewrite("np.digitize", most_arrays=ONLY_READS)
def _digitize(x: Any, bins: Any, right: Any = False) -> Any:
    return _searchsorted(bins, x, "left" if right else "right")


@rewrite("np.interp", most_arrays=ONLY_READS)
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x = as_array(x)
    starts, values = _rising(_knots(xp, x).astype(float)), _knots(fp, x).astype(float)
    with np.errstate(all="ignore"):
        slopes = np.diff(values) / np.diff(starts)
    if len(starts) != len(values) or len(starts) < 2 or not np.isfinite(slopes).all():
        raise TypeError("its tables differ in length, or a slope is not finite")
    if not all(end is None or isinstance(end, int | float) for end in (left, right)):
        raise TypeError("left or right is no number")
    x = x.astype(float, copy=False)
    line: Sequence[Any] = starts[0], values[0], slopes[0]
    for later in zip(starts[1:], values[1:], slopes[1:], strict=False):
        is_later = x >= later[0]
        line = [np.where(is_later, new, old) for new, old in zip(later, line, strict=True)]
    y = np.where(x >= starts[-1], values[-1], line[2] * (x - line[0]) + line[1])
    y = y if right is None else np.where(x > starts[-1], right, y)
    return np.where(x < starts[0], values[0] if left is None else left, y)


def _neighbours(x: Any, axis: Any) -> tuple[Any, Any]:
    """x less its first along the axis, and less its last."""
    before = (slice(None),) * normalize_axis_index(axis, x.ndim)
    return x[(*before, slice(1, None))], x[(*before, slice(-1))]


@rewrite("np.diff", most_arrays=ONLY_READS)
def _diff(a: Any, n: Any = 1, axis: Any = -1) -> Any:
    a = as_array(a)
    if n < 1:
        raise TypeError(f"n is {n}")
    for _ in range(n):
        a = (np.not_equal if a.dtype == bool else np.subtract)(*_neighbours(a, axis))
    return a


@rewrite("np.trapezoid", most_arrays=ONLY_READS)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    y = as_array(y)
    if x is None:
        widths = dx if type(dx) in NUMBERS else as_array(dx)
    elif as_array(x).ndim == 1:
        widths = _along_axis(np.diff(x), axis, y.ndim)
    else:
        widths = np.diff(x, axis=axis)
    return (widths * operator.add(*_neighbours(y, axis)) / 2.0).sum(axis)


def _along_axis(vector: Any, axis: Any, rank: int) -> Any:
    later_axes = rank - 1 - normalize_axis_index(axis, rank)
    return vector[(..., *[None] * later_axes)] if later_axes else vector


@rewrite("np.outer", most_arrays=2)
def _outer(a: Any, b: Any) -> Any:
    return np.multiply(as_array(a).ravel()[:, None], as_array(b).ravel())


@rewrite("np.meshgrid", most_arrays=ONLY_READS)
def _meshgrid(*vectors: Any, indexing: Any = "xy") -> Any:
    if indexing not in ("xy", "ij") or len(vectors) < 2:
        raise TypeError("it has one vector, or an unknown indexing")
    axes = [*((1, 0) if indexing == "xy" else (0, 1)), *range(2, len(vectors))]
    flat = [as_array(x).ravel() for x in vectors]
    shape = tuple(len(flat[axis]) for axis in axes)  # since the swap is its own inverse
    lines = (_along_axis(x, axis, len(axes)) for x, axis in zip(flat, axes, strict=True))
    grids = (np.broadcast_to(line, shape) for line in lines)  # which give a step no order
    return tuple(x.copy() if type(x) is np.ndarray else np.copy(x) for x in grids)


@rewrite("np.average", most_arrays=ONLY_READS)
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: Any = False) -> Any:
    a = as_array(a)
    if not math.prod(a.shape):
        raise TypeError("its argument is empty")
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    weights, total_axis, total_keeps = as_array(weights), axis, keepdims
    if weights.shape != a.shape:
        if weights.shape != (a.shape[axis],):
            raise TypeError("the weights are neither a vector along the axis nor of the same shape")
        weights, total_axis, total_keeps = _along_axis(weights, axis, a.ndim), None, False
    dtype = np.result_type(a.dtype, weights.dtype, *[float] * (a.dtype.kind in "biu"))
    total = weights.sum(total_axis, dtype=dtype, keepdims=total_keeps)
    if np.any(total == 0):
        raise TypeError("the weights' sum is 0")
    return np.multiply(a, weights, dtype=dtype).sum(axis, keepdims=keepdims) / total


def _sum_of_products(factors: Sequence[Any], axis: Any) -> Any:
    if not all(x.dtype in (np.float32, np.float64) for x in factors):
        raise TypeError("an argument is neither float32 nor float64")
    check_row_major(*factors)
    dtype = np.result_type(*(x.dtype for x in factors))
    first = factors[0] if factors[0].dtype == dtype else factors[0].astype(dtype)
    return reduce(operator.mul, factors[1:], first).sum(axis)


@rewrite("np.vecdot linalg.vecdot", most_arrays=2)
def _vecdot(a: Any, b: Any, /, *, axis: Any = -1) -> Any:
    a, b = as_array(a), as_array(b)
    if a.shape[axis] != b.shape[axis] or (axis >= 0 and a.ndim != b.ndim):
        raise TypeError("the vectors do not line up")
    return _sum_of_products((a, b), axis)


def _labels(term: str, rank: int) -> list[Any]:
    """The axes of an ellipsis are numbered from its last."""
    before, ellipsis, after = term.partition("...")
    unnamed = rank - len(before + after) if ellipsis else 0
    labels = [*before, *range(-unnamed, 0), *after]
    is_letters = all(letter.isascii() and letter.isalpha() for letter in before + after)
    if not is_letters or len(labels) != rank or len(set(labels)) != rank:
        raise TypeError(f"the subscripts {term!r} do not name each axis once")
    return labels


@rewrite("np.einsum", most_arrays=ONLY_READS)
def _einsum(subscripts: Any, /, *operands: Any) -> Any:
    """Where one operand has all the axes, and all keep their order: not a product of matrices."""
    if not isinstance(subscripts, str) or "->" not in subscripts or len(operands) < 2:
        raise TypeError("it has one operand, or does not name the result's axes")
    given, wanted = subscripts.replace(" ", "").split("->")
    arrays = [as_array(x) for x in operands]
    terms = [_labels(term, x.ndim) for term, x in zip(given.split(","), arrays, strict=True)]
    everything = max(terms, key=len)
    unnamed = sum(type(label) is int for label in everything)
    kept = _labels(wanted, len(wanted.replace("...", "")) + unnamed)
    if any(term != [label for label in everything if label in term] for term in (*terms, kept)):
        raise TypeError("it is a product of matrices, or it transposes")
    if kept == everything:
        raise TypeError("it sums over no axis")
    factors = [
        x[tuple(slice(None) if label in term else None for label in everything)]
        if term != everything
        else x
        for term, x in zip(terms, arrays, strict=True)
    ]
    return _sum_of_products(factors, tuple(i for i, x in enumerate(everything) if x not in kept))
