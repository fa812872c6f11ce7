"""The table of PyTorch's functions and methods that are steps of a fused function. Their recipes
are of the sorts that _recipes.py describes: elementwise, along and rewrite.

A rewrite also serves under a transform, where tensors have no stand-ins. So it takes its inexact
steps through this table, and leaves only exact ones to the tensors.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from . import _core
from ._along import along_body
from ._along_operators import AlongOperator
from ._aten import wide
from ._draft import Draft, Drafted, Step
from ._operators import Operator
from ._recipes import Function, rewriting
from ._table import DType
from ._torch import TORCH

STEPS: dict[Any, Function] = {}  # the handlers, by their originals
HOMES = torch, torch.special, torch.Tensor


def originals(names: str, homes: Sequence[Any] = HOMES) -> Iterator[Any]:
    found = (getattr(home, name, None) for name in names.split() for home in homes)
    return filter(callable, found)


def define(names: str, make: Callable[[Any], Function], homes: Sequence[Any] = HOMES) -> None:
    STEPS.update((original, make(original)) for original in originals(names, homes))


def as_one_step(original: Function, recipe: Function, in_place: bool = False) -> Operator:
    step = Operator(original, along_body(recipe)._replace(name=original.__name__), in_place)
    step._takes_options = True
    return step


def as_step_along_axes(original: Function, recipe: Function) -> AlongOperator:
    return AlongOperator(original, along_body(recipe)._replace(name=original.__name__), TORCH)


def _sort(make: Callable[..., Function]) -> Callable[..., Callable[[Function], Function]]:
    def for_names(names: str, *homes: Any) -> Callable[[Function], Function]:
        def decorate(recipe: Function) -> Function:
            define(names, partial(make, recipe=recipe), homes or (*HOMES, functional))
            if make is as_one_step:
                in_place = " ".join(f"{name}_" for name in names.split())
                define(in_place, partial(make, recipe=recipe, in_place=True), homes or HOMES)
            return recipe

        return decorate

    return for_names


elementwise, along = _sort(as_one_step), _sort(as_step_along_axes)
rewrite = _sort(partial(rewriting, most_arrays=_core.ONLY_READS))


def detached(x: Drafted) -> Drafted:
    return x.draft.record(Step(_core.DETACH, x.type, x.type, (x.index,)), x.type, x.level)


def in_one_float(draft: Draft, *given: Any) -> tuple[DType, list[Any]]:
    """The real dtype of their result, and the tensors in that which it is computed in. A recipe
    rounds to the first only at its end. A tensor that is None stays so."""
    values = [draft.lift(x) for x in given if x is not None]
    dtype = draft.ask(TORCH.promote, values)
    if dtype.is_complex:
        raise TypeError("Lanewise has it only for real numbers")
    if not dtype.is_float:
        dtype = draft.ask(lambda _: TORCH.floated(dtype), values)
    return dtype, [x if x is None else wide(draft.cast(draft.lift(x), dtype)) for x in given]
