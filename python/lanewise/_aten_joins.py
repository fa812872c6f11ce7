"""The rules of the ATen operators that put tensors together. _aten.py says what a rule is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from . import _core
from ._along import rearranged
from ._aten import Shaped, rule, spread_like
from ._aten_views import shaping, sliced
from ._draft import Draft, Drafted
from ._joins import joined, joint

_joined: Callable[..., Drafted] = partial(joined, join=partial(joint, _core.JOIN))


def _in_one_dtype(draft: Draft, tensors: Sequence[Shaped]) -> list[Shaped]:
    if len(tensors) > _core.MOST_ARRAYS:
        raise TypeError("there are too many tensors for a pass")
    dtype = draft.ask(draft.library.promote, tensors)
    return [Shaped(draft.cast(x, dtype), x.shape) for x in tensors]


@rule("cat.default")
def _cat(draft: Draft, tensors: Sequence[Shaped], dim: int = 0) -> Drafted:
    """An empty vector goes with any shape."""
    every = _in_one_dtype(draft, tensors)
    parts = [x for x in every if x.shape != (0,)] or every
    return _joined(parts, dim % parts[0].rank)


@rule("stack")
def _stack(draft: Draft, tensors: Sequence[Shaped], dim: int = 0) -> Drafted:
    axis = dim % (tensors[0].rank + 1)
    parts = [rearranged(_core.UNSQUEEZE, x, (axis,)) for x in _in_one_dtype(draft, tensors)]
    return _joined(parts, axis)


def _fixed(numbers: Sequence[Any]) -> list[int]:
    if any(isinstance(number, Drafted) for number in numbers):
        raise TypeError("a number may be another in the next call")
    return list(numbers)


@rule("roll")
def _roll(draft: Draft, x: Shaped, shifts: Sequence[Any], dims: Sequence[int] = ()) -> Drafted:
    if not x.rank or not (dims or x.rank == 1):
        raise TypeError("it rolls the elements in their row-major order")
    rolled: Drafted = x
    for dim, shift in zip(dims or [0], _fixed(shifts), strict=True):
        rolled = joint(_core.ROLL, (dim,), rolled, draft.lift(shift))
    return rolled


@rule("constant_pad_nd")
def _pad(draft: Draft, x: Shaped, pad: Sequence[Any], value: Any = 0) -> Drafted:
    if 0 in x.shape or min(_fixed(pad), default=0) < 0:
        raise TypeError("it is empty, or cut")
    padded: Drafted = x
    for back, widths in enumerate(zip(pad[::2], pad[1::2], strict=True)):
        axis = x.rank - 1 - back
        edge = spread_like(sliced(padded, axis, 0, 1), draft.cast(draft.lift(value), x.type))
        before, after = (
            shaping(_core.EXPAND, edge, [*[-1] * axis, n, *[-1] * back]) for n in widths
        )
        padded = _joined([before, padded, after], axis)
    return padded


@rule("slice_scatter")
def _slice_scatter(
    draft: Draft,
    x: Drafted,
    part: Shaped,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: Any = 1,
) -> Drafted:
    if _fixed([step]) != [1] or 0 in part.shape:
        raise TypeError("the part has gaps, or is empty")
    axis = dim % part.rank
    before = [] if start is None else [sliced(x, axis, 0, start)]
    after = [] if end is None else [sliced(x, axis, end)]
    return _joined([*before, draft.cast(part, x.type), *after], axis)


@rule("select_scatter")
def _select_scatter(draft: Draft, x: Drafted, part: Shaped, dim: int, index: Any) -> Drafted:
    axis = dim % (part.rank + 1)
    row = rearranged(_core.UNSQUEEZE, draft.cast(part, x.type), (axis,))
    return _joined([sliced(x, axis, 0, index), row, sliced(sliced(x, axis, index), axis, 1)], axis)


def _zeros(like: Shaped, size: Sequence[Any]) -> Drafted:
    zero = like.draft.cast(like.draft.lift(0), like.type)
    return shaping(_core.EXPAND, zero, size)


@rule("slice_backward")
def _slice_backward(draft: Draft, dy: Shaped, size: Sequence[Any], *where: Any) -> Any:
    return _slice_scatter(draft, _zeros(dy, size), dy, *where)


@rule("select_backward")
def _select_backward(draft: Draft, dy: Shaped, size: Sequence[Any], *where: Any) -> Any:
    return _select_scatter(draft, _zeros(dy, size), dy, *where)
