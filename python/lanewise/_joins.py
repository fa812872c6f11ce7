"""NumPy's ways to put arrays together, as steps: concatenating, stacking, rolling, and assigning to
a part of a pending result."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core
from ._bodies import body_of
from ._core import ONLY_READS
from ._draft import Draft, Drafted, Step
from ._libraries import ARRAY, NUMPY
from ._operators import AxesFunction
from ._recipes import broadcasts_to, rewrite

# Each place of a part has a program of its own, so a loop over a small array's rows would be slow.
LEAST_REPLACED = 16384


def joint(op: int, axes: tuple[int, ...], *values: Drafted) -> Drafted:
    """core.h says what each operation does, and what its axes hold."""
    x = values[0]
    step = Step(op, x.type, x.type, tuple(value.index for value in values), None, axes)
    return x.draft.record(step, x.type, ARRAY)


def joint_step(name: str, op: int) -> AxesFunction:
    def record(draft: Draft, axes: tuple[int, ...], x: Drafted, y: Any = None) -> Drafted:
        return joint(op, axes, x) if y is None else joint(op, axes, x, y)

    return AxesFunction(body_of(record), name)


_with_new_axis, _join = joint_step("view", _core.UNSQUEEZE), joint_step("concatenate", _core.JOIN)
_roll_along, _replace = joint_step("roll", _core.ROLL), joint_step("setitem", _core.REPLACE)


def _checked(arrays: Any) -> Sequence[Any]:
    if type(arrays) not in (list, tuple) or not 1 < len(arrays) <= _core.MOST_ARRAYS:
        raise TypeError(f"it is not given a list of 2 to {_core.MOST_ARRAYS} arrays")
    if not all(map(_core.lies_row_major, arrays)):
        raise TypeError("an argument is no row-major array")
    return list(arrays)


def joined(arrays: Sequence[Any], axis: int, join: Callable[..., Any] = _join) -> Any:
    """By halves, so that a join that has to be stored copies each element only a few times."""
    half = len(arrays) // 2
    if not half:
        return arrays[0]
    return join((axis,), joined(arrays[:half], axis, join), joined(arrays[half:], axis, join))


@rewrite("np.concatenate")
def _concatenate(arrays: Any, /, axis: Any = 0) -> Any:
    shapes = [x.shape for x in _checked(arrays)]
    axis = normalize_axis_index(axis, len(shapes[0]))
    if len({(len(shape), shape[:axis], shape[axis + 1 :]) for shape in shapes}) > 1:
        raise TypeError("the shapes do not fit")
    if len(dtypes := {x.dtype for x in arrays}) > 1:
        dtype = np.result_type(*dtypes)
        arrays = [x if x.dtype == dtype else x.astype(dtype) for x in arrays]
    return joined(arrays, axis)


@rewrite("np.stack")
def _stack(arrays: Any, axis: Any = 0) -> Any:
    if len({x.shape for x in _checked(arrays)}) > 1 or arrays[0].ndim == _core.MOST_AXES:
        raise TypeError("the shapes do not fit")
    axis = normalize_axis_index(axis, arrays[0].ndim + 1)
    return _concatenate([_with_new_axis((axis,), x) for x in arrays], axis)


def _stack_by_rank(axis: int, new_axes: dict[int, tuple[int, ...]], /, tup: Any) -> Any:
    """The dict has the axes that are added in turn to an array of each low rank."""
    arrays = []
    for x in _checked(tup):
        for new in new_axes.get(x.ndim, ()):
            x = _with_new_axis((new,), x)
        arrays.append(x)
    return _concatenate(arrays, min(axis, arrays[0].ndim - 1))


rewrite("np.hstack")(partial(_stack_by_rank, 1, {}))
rewrite("np.vstack")(partial(_stack_by_rank, 0, {1: (0,)}))
rewrite("np.column_stack")(partial(_stack_by_rank, 1, {1: (1,)}))
rewrite("np.dstack")(partial(_stack_by_rank, 2, {1: (0, 2), 2: (2,)}))


@rewrite("np.roll", most_arrays=ONLY_READS)
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    if not _core.lies_row_major(a):
        raise TypeError("its argument is no row-major array")
    if type(shift) is int and type(axis) is not tuple and not abs(shift) >> 62:
        rank = a.ndim
        axis = 0 if axis is None and rank == 1 else axis
        return _roll_along((normalize_axis_index(axis, rank),), a, shift)
    if type(axis) is not tuple or not axis:
        raise TypeError("it is not given a shift for each of some axes")
    for move in zip((shift,) * len(axis) if type(shift) is int else shift, axis, strict=True):
        a = _roll(a, *move)
    return a


def _box(key: Any, shape: tuple[int, ...]) -> list[int] | None:
    """For each axis the start and the count of a slice, or an index and 0."""
    keys = list(key) if type(key) is tuple else [key]
    if ... not in keys:
        keys.append(...)
    at, missing = keys.index(...), len(shape) + 1 - len(keys)
    keys[at : at + 1] = [slice(None)] * missing
    box: list[int] = []
    for index, length in zip(keys, shape, strict=False):
        if type(index) is int and -length <= index < length:
            box += index % length, 0
        elif type(index) is slice and index.step in (None, 1) and (run := range(length)[index]):
            box += run.start, len(run)
        else:
            return None
    return box if missing >= 0 else None


def replace_part(x: Any, key: Any, part: Any) -> Any:
    """x[key] = part, for a pending x; or NotImplemented."""
    if not (_core.is_basic_index(key) and _core.can_be_replaced(x)):
        return NotImplemented
    shape, dtype = x.shape, x.dtype
    box = _box(key, shape) if math.prod(shape) >= LEAST_REPLACED else None
    if box is None:
        return NotImplemented
    if isinstance(part, int | float | np.floating) and dtype.kind == "f":
        part = dtype.type(part)
    elif (
        _core.lies_row_major(part)
        and part.dtype.kind != "c"
        and broadcasts_to(part, NUMPY.hollow([count for count in box[1::2] if count]))
    ):
        part = part if part.dtype == dtype else part.astype(dtype)
    else:
        return NotImplemented
    _replace(tuple(box), x, part, out=x)
    return None
