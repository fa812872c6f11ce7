"""Changes to a part of an input, such as a row of a cache.

A graph from torch.compile makes a changed copy of the whole input, and copies that back at its end.
Where the old contents are not needed, the change is made in place instead."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

aten = torch.ops.aten

_WITH_UNDERSCORE = "index_add index_copy index_fill index_put scatter scatter_add".split()


def is_copy_back(node: Node) -> bool:
    return node.target is aten.copy_.default and node.args[0].op == "placeholder"


def _write_slice(x: Any, part: Any, *where: Any) -> Any:
    aten.slice.Tensor(x, *where).copy_(part)
    return x


def _write_row(x: Any, part: Any, *where: Any) -> Any:
    x.select(*where).copy_(part)
    return x


def in_place_form(node: Node) -> Callable[..., Any] | None:
    """For an update, what changes its first argument and returns that."""
    if not isinstance(node.target, torch._ops.OpOverload) or node.target.namespace != "aten":
        return None
    name, _, overload = node.target.__name__.partition(".")
    if name in _WITH_UNDERSCORE:
        return getattr(getattr(aten, f"{name}_"), overload, None)
    return {"slice_scatter": _write_slice, "select_scatter": _write_row}.get(name)


def updates_before(copy: Node) -> list[Node]:
    """The updates that lead from an input to what is copied back into it, if only updates do."""
    chain, node = [], copy.args[1]
    while in_place_form(node) is not None:
        chain.append(node)
        node = node.args[0]
    return chain if node is copy.args[0] else []
