"""topk, the one function with two results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from . import _core
from ._along import along_body, flag_of, ordered, rearranged
from ._along_functions import AlongFunction
from ._arguments import is_stand_in
from ._draft import Draft, Drafted, Input
from ._functions import Call


def _top(kind: type[AlongFunction], *ops: int) -> AlongFunction:
    def top(draft: Draft, x: Any, k: Any, axis: Any = -1, *, largest: Any = True) -> Any:
        if k is None:
            raise TypeError(f"{draft.name}: k is None; accepted: an int")
        descending = flag_of(draft, "largest", largest)
        results = (ordered(draft, op, x, axis, descending, k) for op in ops)
        listed = [rearranged(_core.ROW_MAJOR, y) for y in results]
        return listed if len(ops) > 1 else listed[0]

    return kind(along_body(top)._replace(name="topk"))


class _Half(AlongFunction):
    """One of the results of topk."""

    def _call_on_containers(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        raise TypeError(f"{self._where}: x must be an array in memory; Dask has a topk of its own")


_HALVES = _top(_Half, _core.SORT), _top(_Half, _core.ARGSORT)


class _Both(_Half):
    """A step has one result, so on a stand-in this is two. In one pass they share their work."""

    _returns_tuple = True

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        if any(map(is_stand_in, (*args, *kwargs.values()))):
            return tuple(half(*args, **kwargs) for half in _HALVES)
        return super()._call(*args, **kwargs)

    def _record_all(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Sequence[Drafted]:
        draft.returns_tuple = True
        results: list[Drafted] = call.invoke(partial(self._body.function, draft), values)
        return results


class TopK(NamedTuple):
    values: Any
    indices: Any


TOP_K = _top(_Both, _core.SORT, _core.ARGSORT)


def topk(x: Any, k: int, axis: int | None = -1, *, largest: bool = True) -> TopK:
    """The k largest elements along the axis, or the k smallest, in order; and their indices.

    They are the first k of `sort` and `argsort`, so of equal elements the earlier are taken."""
    values, indices = TOP_K(x, k=k, axis=axis, largest=largest)
    return TopK(values, indices)
