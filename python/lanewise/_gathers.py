"""Reads by arrays of indices, as steps.

A step may run much later, or never, but a library refuses an index at once. So indices are first
checked, by a reduction of their own. If one is out of range, the library takes the call and raises.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core, _journal
from ._along import emit, rearranged
from ._bodies import body_of
from ._core import ONLY_READS
from ._draft import Draft, Drafted
from ._functions import Function
from ._joins import joint_step
from ._recipes import rewrite
from ._table import BOOL, I64

LEAST_ELEMENTS = 512  # of a result; the library is quicker with fewer


def _lie_within(draft: Draft, indices: Drafted, least: Drafted, length: Drafted) -> Drafted:
    lowest, highest = (emit(name, indices, None, indices.type) for name in ("min", "max"))
    above, below = draft.emit("Ge", I64, lowest, least), draft.emit("Lt", I64, highest, length)
    return rearranged(_core.DROP, draft.emit("LogicalAnd", BOOL, above, below))


def _flatten(draft: Draft, outer: Drafted, inner: Drafted, length: Drafted) -> Drafted:
    """The index along two merged axes. It counts from the end if the outer one does."""
    is_negative = draft.emit("Lt", I64, inner, draft.lift(0))
    return draft.emit("MulAdd", I64, draft.emit("Add", I64, outer, is_negative), length, inner)


_are_within, _flattened = (Function(body_of(f), "indices") for f in (_lie_within, _flatten))
_take, _gather = joint_step("take", _core.TAKE), joint_step("take_along_axis", _core.GATHER)


def _check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) < LEAST_ELEMENTS or len(shape) > _core.MOST_AXES:
        raise TypeError("the result is small, or has too many axes")


def _check_range(indices: Any, length: int, from_the_end: bool) -> None:
    with _journal.paused():
        are_within = bool(_are_within(indices, -length if from_the_end else 0, length))
    if not are_within:
        raise TypeError("an index is out of range")


def take(x: Any, axis: int, indices: Any, from_the_end: bool) -> Any:
    axis = normalize_axis_index(axis, x.ndim)
    _check_size((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))
    _check_range(indices, x.shape[axis], from_the_end)
    return _take((axis,), x, indices)


def gather(x: Any, axis: int, indices: Any, from_the_end: bool) -> Any:
    """The indices broadcast with x along the other axes."""
    axis = normalize_axis_index(axis, x.ndim)
    if indices.ndim != x.ndim:
        raise TypeError("the indices have another rank")
    _check_size(np.broadcast_shapes((*x.shape[:axis], 1, *x.shape[axis + 1 :]), indices.shape))
    _check_range(indices, x.shape[axis], from_the_end)
    return _gather((axis,), x, indices)


def index(x: Any, keys: Sequence[Any]) -> Any:
    """x[keys], where each of the first axes has an array."""
    if len(keys) == 1:
        return take(x, 0, keys[0], True)
    lengths, rest = x.shape[: len(keys)], x.shape[len(keys) :]
    _check_size((*np.broadcast_shapes(*(key.shape for key in keys)), *rest))
    if not _core.is_contiguous(x):
        raise TypeError("it has several indices, and an array with gaps")
    for key, length in zip(keys, lengths, strict=True):
        _check_range(key, length, True)
    flat = keys[0]
    for key, length in zip(keys[1:], lengths[1:], strict=True):
        flat = _flattened(flat, key, length)
    return _take((0,), x.reshape(-1, *rest), flat)


def _check_arrays(x: Any, *indices: Any) -> None:
    """NumPy may give the result another memory order, unless all are row-major."""
    if not all(map(_core.lies_row_major, (x, *indices))):
        raise TypeError("an argument is no row-major array")
    if not all(i.dtype.kind in "iu" and np.can_cast(i.dtype, np.intp) for i in indices):
        raise TypeError("the indices are no integers that intp holds")


def get_by_indices(x: Any, key: Any) -> Any:
    """x[key] as a step, or NotImplemented."""
    keys = key if type(key) is tuple else (key,)
    try:
        _check_arrays(x, *keys)
        return index(x, keys)
    except (TypeError, ValueError) as error:
        _journal.write("refusal", str(error))
        return NotImplemented


@rewrite("np.take ndarray.take", most_arrays=2)
def _numpys_take(
    a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise"
) -> Any:
    _check_arrays(a, indices)
    if out is not None:
        raise TypeError("it is given an out")
    if axis is None:
        a, axis = a.reshape(-1) if a.ndim > 1 else a, 0
    if mode == "raise":
        return take(a, axis, indices, True)
    axis = normalize_axis_index(axis, a.ndim)
    length = a.shape[axis]
    if mode not in ("clip", "wrap") or not length:
        raise TypeError("the mode is unknown, or the axis is empty")
    _check_size((*a.shape[:axis], *indices.shape, *a.shape[axis + 1 :]))
    wide = indices.astype(np.intp, copy=False)
    return _take((axis,), a, np.clip(wide, 0, length - 1) if mode == "clip" else wide % length)


@rewrite("np.take_along_axis", most_arrays=ONLY_READS)
def _take_along_axis(arr: Any, indices: Any, axis: Any) -> Any:
    _check_arrays(arr, indices)
    return gather(arr, axis, indices, True)
