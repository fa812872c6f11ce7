"""The rules of the ATen operators that give views or constants. _aten.py says what a rule is."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from . import _core
from ._along import rearranged
from ._aten import RULES, Rule, Shaped, rule, spread_like
from ._draft import Axes, Draft, Drafted, Step
from ._libraries import ARRAY

VIEWS: set[str] = set()  # the names of the operators whose results share their argument's memory
CONSTANTS = """full zeros ones scalar_tensor full_like zeros_like ones_like fill new_full new_zeros
    new_ones""".split()
END = sys.maxsize  # of a slice


def _view(names: str) -> Callable[[Rule], Rule]:
    VIEWS.update(names.split())
    return rule(names)


def shaping(op: int, x: Drafted, numbers: Sequence[Any], axes: Axes = None) -> Drafted:
    arguments = x.index, *(x.draft.lift(number).index for number in numbers)
    return x.draft.record(Step(op, x.type, x.type, arguments, None, axes), x.type, ARRAY)


def sliced(x: Drafted, axis: int, start: Any = None, end: Any = None, step: Any = 1) -> Drafted:
    bounds = 0 if start is None else start, END if end is None else end, step
    return shaping(_core.SLICE, x, bounds, (axis,))


@_view("alias detach")
def _alias(draft: Draft, x: Shaped) -> Drafted:
    return x


@_view("view.default _unsafe_view")
def _reshape(draft: Draft, x: Shaped, size: Sequence[Any]) -> Drafted:
    return shaping(_core.RESHAPE, x, size)


@_view("expand")
def _expand(draft: Draft, x: Drafted, size: Sequence[Any], *, implicit: bool = False) -> Drafted:
    return shaping(_core.EXPAND, x, size)


@_view("permute")
def _permute(draft: Draft, x: Shaped, dims: Sequence[int]) -> Drafted:
    return rearranged(_core.PERMUTE, x, tuple(dim % x.rank for dim in dims))


@_view("transpose t")
def _transpose(draft: Draft, x: Shaped, first: int = 0, second: int = -1) -> Drafted:
    dims = list(range(x.rank))
    if dims:
        dims[first], dims[second] = dims[second], dims[first]
    return rearranged(_core.PERMUTE, x, tuple(dims))


@_view("unsqueeze")
def _unsqueeze(draft: Draft, x: Shaped, dim: int) -> Drafted:
    return rearranged(_core.UNSQUEEZE, x, (dim % (x.rank + 1),))


@_view("squeeze")
def _squeeze(draft: Draft, x: Shaped, dim: Any = None) -> Drafted:
    named = range(x.rank) if dim is None or not x.rank else [dim] if type(dim) is int else dim
    return rearranged(_core.DROP, x, tuple(axis for axis in named if x.shape[axis] == 1))


@_view("slice")
def _slice(draft: Draft, x: Shaped, dim: int = 0, *bounds: Any) -> Drafted:
    return sliced(x, dim % x.rank, *bounds)


@_view("select")
def _select(draft: Draft, x: Shaped, dim: int, index: Any) -> Drafted:
    axis = dim % x.rank
    return rearranged(_core.DROP, sliced(sliced(x, axis, index), axis, 0, 1), (axis,))


@_view("unbind")
def _unbind(draft: Draft, x: Shaped, dim: int = 0) -> Rule:
    return partial(_select, draft, x, dim)


@_view("split.Tensor")
def _split(draft: Draft, x: Shaped, size: Any, dim: int = 0) -> Rule:
    return lambda place: sliced(x, dim % x.rank, size * place, size * (place + 1))


@_view("split_with_sizes")
def _split_with_sizes(draft: Draft, x: Shaped, sizes: Sequence[Any], dim: int = 0) -> Rule:
    return lambda place: sliced(x, dim % x.rank, sum(sizes[:place]), sum(sizes[: place + 1]))


@rule("flip")
def _flip(draft: Draft, x: Shaped, dims: Sequence[int]) -> Drafted:
    return rearranged(_core.FLIP, x, tuple(dims))


def _constant(draft: Draft, value: Any, *, pin_memory: Any = None, **options: Any) -> Drafted:
    """The other options are those of the result, which the graph knows."""
    if pin_memory:
        raise TypeError("the result is to be pinned")
    return draft.lift(value)


@rule("full")
def _full(draft: Draft, size: Sequence[Any], value: Any, **options: Any) -> Drafted:
    return shaping(_core.EXPAND, _constant(draft, value, **options), size)


@rule("full_like fill")
def _full_like(draft: Draft, x: Shaped, value: Any, **options: Any) -> Drafted:
    return spread_like(x, _constant(draft, value, **options))


@rule("new_full")
def _new_full(draft: Draft, x: Shaped, size: Sequence[Any], value: Any, **options: Any) -> Any:
    return _full(draft, size, value, **options)


RULES["scalar_tensor"] = _constant
for _name, _value in (("zeros", 0), ("ones", 1)):
    RULES[_name] = partial(_full, value=_value)
    RULES[f"{_name}_like"] = partial(_full_like, value=_value)
    RULES[f"new_{_name}"] = partial(_new_full, value=_value)
