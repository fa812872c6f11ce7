"""The shapes of a draft's values, whose lengths may be symbols, and the draft for a batch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from . import _core
from ._draft import MEASURING, REDUCING, SORTING, Draft, Drafted, Input, Step, ranks_in
from ._libraries import ARRAY
from ._table import ALONGS, BOOL

Shape = tuple[Any, ...]

# By name, what is known here besides the rows of the tables.
INSTRUCTIONS = {
    name: getattr(_core, name)
    for name in """CAST CONSTANT ROUND_DECIMALS DETACH ROW_MAJOR DROP FLATTEN FLIP COUNT RESHAPE_AS
    EXPAND_AS SUM_AS TAKE_ALONG PUT_ALONG SORT ARGSORT""".split()
}
_ALONG = frozenset(along.number for along in ALONGS.values())
_WITH_AXES = (
    _ALONG | SORTING | {_core.DROP, _core.FLIP, _core.COUNT, _core.TAKE_ALONG, _core.PUT_ALONG}
)
_NEED_AN_ELEMENT = frozenset(ALONGS[name].number for name in ("max", "min", "argmax", "argmin"))


def live_steps(draft: Draft) -> dict[int, Step]:
    live = draft.needed_by((y.index for y in draft.outputs), for_shape=True)
    return {index: step for index, step in enumerate(draft.steps) if index in live}


def has_known_shapes(draft: Draft) -> bool:
    """The views in a fused function's pass, and so in its backward, are not known."""
    known = _ALONG.union(INSTRUCTIONS.values())
    return all(step.op < _core.CONSTANT or step.op in known for step in live_steps(draft).values())


def _broadcast(where: str, shapes: Sequence[Shape]) -> Shape:
    # PyTorch's function begins by importing SymPy.
    is_symbolic = any(type(length) is not int for shape in shapes for length in shape)
    try:
        return tuple((torch if is_symbolic else np).broadcast_shapes(*shapes))
    except (RuntimeError, ValueError):
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise ValueError(f"{where}: shapes {listed} do not broadcast") from None


def _axes(where: str, step: Step, rank: int) -> tuple[int, ...]:
    """Counted from the first. As in PyTorch, rank 0 has an axis to name."""
    if step.axes is None:
        return tuple(range(rank))
    limit = max(rank, 1)
    for axis in step.axes:
        if not -limit <= axis < limit:
            raise np.exceptions.AxisError(axis, rank, where)
    axes = tuple(axis % limit for axis in step.axes)
    if len(set(axes)) < len(axes):
        raise ValueError(f"{where}: axis is {step.axes}, which names an axis twice")
    return axes if rank else ()


def _shape_after(where: str, step: Step, shapes: Sequence[Shape]) -> Shape:
    if step.is_elementwise:
        return _broadcast(where, shapes)
    if step.op == _core.FLATTEN:
        return (math.prod(shapes[0]),)
    if step.op in MEASURING or step.op == _core.TAKE_ALONG:
        return () if step.op == _core.COUNT else shapes[-1]
    shape, axes = shapes[0], _axes(where, step, len(shapes[0]))
    if step.op == _core.DROP:
        return tuple(length for axis, length in enumerate(shape) if axis not in axes)
    if step.op in SORTING and (k := ranks_in(step.constant)) is not None:
        (axis,) = axes
        if type(shape[axis]) is int and k > shape[axis]:
            raise ValueError(f"{where}: k is {k}; accepted: 0 to {shape[axis]}")
        return (*shape[:axis], k, *shape[axis + 1 :])
    if step.op in _NEED_AN_ELEMENT and any(type(shape[a]) is int and not shape[a] for a in axes):
        raise ValueError(f"{where}: a row is empty, and has no largest or smallest element")
    reduced = axes if step.op in REDUCING else ()
    return tuple(1 if axis in reduced else length for axis, length in enumerate(shape))


def shapes_of(draft: Draft, given: Sequence[Shape]) -> dict[int, Shape]:
    """By the indices of the inputs, and of the steps that the results need."""
    shapes = {~i: shape for i, shape in enumerate(given)}
    for index, step in live_steps(draft).items():
        shapes[index] = _shape_after(draft.name, step, [shapes[a] for a in step.arguments])
    return shapes


def _batched(draft: Draft, shapes: dict[int, Shape], is_array: Sequence[bool]) -> Draft:
    batched = Draft(draft.name, draft.library)
    batched.returns_tuple = draft.returns_tuple
    values: dict[int, Drafted] = {
        ~i: batched.argument(x._replace(kind=0) if is_array[i] else x)
        for i, x in enumerate(draft.inputs)
    }
    for index, step in live_steps(draft).items():
        arguments = [values[a] for a in step.arguments]
        if step.op == _core.ROW_MAJOR:  # which would put the batch inmost
            values[index] = arguments[0]
            continue
        if step.op == _core.FLATTEN:
            arguments.append(batched.argument(Input("shape", 0, BOOL)))
            step = step._replace(op=_core.RESHAPE_AS)
        elif step.op in _WITH_AXES:
            step = step._replace(axes=_axes(draft.name, step, len(shapes[step.arguments[0]])))
        step = step._replace(arguments=tuple(x.index for x in arguments))
        values[index] = batched.record(step, draft.types[index], ARRAY)
    batched.finish([values[y.index] for y in draft.outputs])
    return batched


def batched_draft(draft: Draft, given: Sequence[Shape | None]) -> tuple[Draft, list[Shape]]:
    """For inputs of these shapes, with None for a number, when each array has one more axis. That
    is the last, so that arrays of different ranks broadcast as they did. The new draft measures a
    further input for each of the shapes that come with it."""
    shapes = shapes_of(draft, [shape or () for shape in given])
    key = "batched", tuple(None if shape is None else len(shape) for shape in given)
    if key not in draft.derived:
        draft.derived[key] = _batched(draft, shapes, [shape is not None for shape in given])
    flattened = [shapes[i] for i, step in live_steps(draft).items() if step.op == _core.FLATTEN]
    return draft.derived[key], flattened
