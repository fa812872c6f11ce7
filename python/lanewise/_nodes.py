"""The nodes of a graph from torch.compile: what each holds, and recording them in a draft."""

from __future__ import annotations

import math
import operator
from typing import Any

import torch
from torch._subclasses import FakeTensor
from torch.fx import Node
from torch.fx.node import map_arg

from . import _aten_along, _aten_joins, _core  # noqa: F401 - the first two add to RULES
from ._along import rearranged
from ._aten import RULES, Shaped
from ._aten_views import VIEWS
from ._draft import Draft, Drafted, Input
from ._table import DTYPES
from ._torch import TORCH
from ._torch_operators import SYMBOLS, draft_of

PRODUCTS = ("mm", "addmm")
LEAST_STREAMED, LEAST_STREAMED_ROW = 1 << 22, 256  # elements
_DTYPES = {TORCH.dtype(dtype): dtype for dtype in DTYPES}


def example_of(node: Node) -> Any:
    """What the node gave when the graph was traced: a tensor with no data, a number, or several."""
    return node.meta.get("val")


def _hints(numbers: Any) -> tuple[Any, ...]:
    """As they were in the traced call, which adds no guard. None for one that depends on data."""
    return tuple(n.node.hint if isinstance(n, torch.SymInt) else n for n in numbers)


def has_several(node: Node) -> bool:
    return isinstance(example_of(node), tuple | list)


def is_plain(node: Node) -> bool:
    """Whether it is a tensor that a program can read and write."""
    x = example_of(node)
    return (
        type(x) in (FakeTensor, torch.Tensor)
        and x.layout == torch.strided
        and x.device.type == "cpu"
        and x.dtype in _DTYPES
        and x.ndim <= _core.MOST_AXES
        and not (x.is_nested or x.is_conj() or x.is_neg())
        and None not in _hints((*x.shape, *x.stride(), x.storage_offset()))
    )


def count_of(node: Node) -> int:
    """The elements of a plain node, or of all its results, in the traced call. 0 for a number."""
    results = example_of(node) if has_several(node) else [example_of(node)]
    return sum(math.prod(_hints(x.shape)) for x in results if isinstance(x, torch.Tensor))


def order_of(node: Node) -> tuple[int, ...]:
    """The axes in memory, outermost first."""
    shape, strides = _hints(example_of(node).shape), _hints(example_of(node).stride())
    return tuple(sorted(range(len(shape)), key=lambda axis: (-strides[axis], shape[axis] <= 1)))


def is_dense(node: Node) -> bool:
    """Whether a new tensor with its axes in that order has the strides that the graph expects."""
    x, dense = example_of(node), 1
    shape, strides = _hints(x.shape), _hints(x.stride())
    for axis in reversed(order_of(node)):
        if shape[axis] > 1 and strides[axis] != dense:
            return False
        dense *= max(shape[axis], 1)
    return _hints([x.storage_offset()]) == (0,)


def name_of(node: Node) -> str | None:
    """That of its rule, if it has one."""
    target = node.target
    if not isinstance(target, torch._ops.OpOverload) or target._schema.is_mutable:
        return None
    overload = f"{target.namespace}::{target.__name__}".removeprefix("aten::")
    return next((name for name in (overload, overload.partition(".")[0]) if name in RULES), None)


def is_item(node: Node) -> bool:
    """Whether it picks one of an operator's several results."""
    return node.target is operator.getitem


def is_view(node: Node) -> bool:
    return name_of(node.args[0] if is_item(node) else node) in VIEWS


def streams_a_matrix(node: Node) -> bool:
    """Whether it is the product of one vector and the rows of a matrix that no cache holds, as when
    a model generates text. Memory then sets the pace, and PyTorch may use only one thread."""
    if name_of(node) not in PRODUCTS or node.kwargs or not all(map(is_plain, node.args)):
        return False
    vector, matrix = (example_of(factor) for factor in node.args[-2:])
    (rows, length), (stride, _) = _hints(vector.shape), _hints(matrix.stride())
    return (
        (rows, stride) == (1, 1)
        and matrix.dtype in (torch.float32, torch.float64)
        and length >= LEAST_STREAMED_ROW
        and count_of(node.args[-1]) >= LEAST_STREAMED
        and torch.get_num_threads() > 1
    )


class Recording:
    """Some nodes as a draft. What they read besides each other becomes its inputs."""

    def __init__(self, name: str) -> None:
        self.draft = Draft(name, TORCH)
        self.inputs: list[Node] = []
        self._values: dict[Node, Any] = {}

    def _read(self, node: Node) -> Any:
        if node not in self._values:
            self._values[node] = self._argument(node)
            self.inputs.append(node)
        return self._values[node]

    def _argument(self, node: Node) -> Drafted:
        x = example_of(node)
        if is_plain(node):
            return Shaped(self.draft.argument(_described(node)), _hints(x.shape))
        number = SYMBOLS.get(type(x), x)
        if type(number) not in (bool, int, float):
            raise TypeError(f"{node.name} is neither a plain tensor nor a number")
        kind, dtype = _core.kind_of(number)
        return self.draft.argument(Input(node.name, kind, DTYPES[dtype]), number)

    def record(self, node: Node) -> None:
        args, kwargs = map_arg((node.args, node.kwargs), self._read)
        if is_item(node):
            value = args[0](args[1])
        elif name := name_of(node):
            value = RULES[name](self.draft, *args, **kwargs)
        else:
            value = self._inline(node)
        if not has_several(node):
            x = example_of(node)
            value = Shaped(self.draft.cast(value, _DTYPES[x.dtype]), _hints(x.shape))
        self._values[node] = value

    def _inline(self, node: Node) -> Any:
        """One of torch.ops.lanewise, which is a draft already."""
        other, operands = draft_of(node.target, *map_arg((node.args, node.kwargs), example_of))
        known = {id(example_of(source)): self._values[source] for source in node.all_input_nodes}
        arguments = [self.draft.lift(known.get(id(x), x)) for x in operands]
        results = self.draft.inline(other, arguments)
        return results.__getitem__ if other.returns_tuple else results[0]

    def finish(self, copies: list[Node], results: list[Node]) -> Draft:
        """The copies are nodes of copy_, whose targets become the program's outs."""
        targets, sources = ([node.args[i] for node in copies] for i in range(2))
        outs = [_described(node) for node in targets]
        outputs = [
            self.draft.cast(self._values[s], out.type) for s, out in zip(sources, outs, strict=True)
        ]
        outputs += [rearranged(_core.LAY_OUT, self._values[n], order_of(n)) for n in results]
        self.draft.returns_tuple = True
        self.draft.finish(outputs, outs)
        return self.draft


def _described(node: Node) -> Input:
    x = example_of(node)
    return Input(node.name, 0 if x.ndim else _core.RANK_0, _DTYPES[x.dtype])


def can_record(node: Node) -> bool:
    """For an operator with several results, those that the graph picks count too."""
    if name_of(node) in PRODUCTS:  # each has a region of its own, if any
        return False
    if name_of(node) is None and getattr(node.target, "namespace", None) != "lanewise":
        return False
    items = list(node.users) if has_several(node) else []
    if not all(map(is_item, items)) or not all(map(is_plain, items or [node])):
        return False
    trial = Recording(node.name)
    try:
        for each in (node, *items):
            trial.record(each)
    except (TypeError, ValueError, OverflowError):
        return False
    return not trial.draft.pins  # a pinned number may be another in the next call
