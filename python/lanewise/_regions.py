"""Divides a graph from torch.compile into regions, which run as programs, and PyTorch's own nodes.

PyTorch's nodes keep their order. Ours are put off until one of those needs a value. The region that
computes it also takes in what is ready, is bound for memory anyway, and goes over the same data.
L0 then divides the region into passes.

Each of our nodes is computed in one region, unless it is *free*: a view, a constant or a widening,
which is recorded anew wherever it is read. A view that PyTorch needs is taken by PyTorch, of the
stored value, so tensors share memory just as the graph says.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, takewhile
from typing import NamedTuple, TypeAlias

import torch
from torch.fx import Graph, Node
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves

from ._aten_views import CONSTANTS
from ._nodes import (
    can_record,
    count_of,
    example_of,
    has_several,
    is_dense,
    is_item,
    is_plain,
    is_view,
    name_of,
    streams_a_matrix,
)
from ._updates import in_place_form, is_copy_back, updates_before

MOST_NODES, MOST_ARRAYS = 256, 24  # in a region; a pass with more leaves the cache
MOST_COMPUTATIONS = 2  # of an element, for the sake of its views
BROADCASTS = ("expand", "unsqueeze", "squeeze", "alias", "detach")


class Region(NamedTuple):
    nodes: list[Node]  # in the graph's order
    copies: list[Node]  # of copy_, which it makes by writing straight into an input of the graph
    results: list[Node]


class InPlace(NamedTuple):
    """An update that PyTorch makes in its first argument."""

    node: Node


Task: TypeAlias = Node | Region | InPlace


def _reach(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found = set(starts)
    stack = list(found)
    while stack:
        new = set(neighbours(stack.pop())) - found
        found |= new
        stack += new
    return found


def _mutates(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def _only_widens(node: Node) -> bool:
    if name_of(node) not in ("_to_copy", "prims::convert_element_type", "clone"):
        return False
    return bool(example_of(node).itemsize >= example_of(node.args[0]).itemsize)


def _reduces(node: Node) -> bool:
    return any(count_of(source) > count_of(node) for source in node.all_input_nodes)


def _takes_as_part(user: Node, node: Node) -> bool:
    """Then the strides of the node do not matter."""
    return in_place_form(user) is not None and user.args[0] is not node


def _storage_of(node: Node) -> StorageWeakRef | None:
    x = example_of(node)
    is_strided = isinstance(x, torch.Tensor) and x.layout == torch.strided
    return StorageWeakRef(x.untyped_storage()) if is_strided else None


class _Division:
    def __init__(self, graph: Graph) -> None:
        self.nodes: list[Node] = list(graph.nodes)
        self.place = {node: i for i, node in enumerate(self.nodes)}
        self.tasks: list[Task] = []
        self.done: set[Node] = set()  # computed, though only those that are needed again are kept
        self.aliases: dict[StorageWeakRef | None, list[Node]] = defaultdict(list)
        for node in self.nodes:
            self.aliases[_storage_of(node)].append(node)

        # AOTAutograd leaves the changes to inputs for the end. Nothing is put off past the first.
        self.pure = list(takewhile(lambda node: not _mutates(node), self.nodes))
        copies = filter(is_copy_back, self.nodes)
        self.copy_after = {update: copy for copy in copies for update in updates_before(copy)}
        self.ours: set[Node] = set()
        for node in self.pure:
            is_known = node.args[0] in self.ours if is_item(node) else can_record(node)
            if is_known and node not in self.copy_after:
                self.ours.add(node)
        self.views = set(filter(is_view, self.ours))
        self.stored: set[Node] = set()  # whatever region computes them
        self._find_stored()
        self.free = set(filter(self._is_free, self.ours - self.stored))

        self.awaits: dict[Node, int] = {}  # the place of the last of PyTorch's nodes that it needs
        for node in self.pure:
            latest = max((self.awaits[source] for source in node.all_input_nodes), default=-1)
            self.awaits[node] = latest if node in self.ours else self.place[node]

    def _find_stored(self) -> None:
        for node in reversed(self.pure):
            if node not in self.ours or node in self.views or has_several(node):
                continue
            views = _reach([node], lambda viewed: self.views.intersection(viewed.users))
            if all(self.ours.issuperset(view.users) for view in views):
                read = [view for view in views if not self.views.issuperset(view.users)]
                computed = sum(count_of(v) for v in read if name_of(v) not in BROADCASTS)
                computed += sum(count_of(u) for v in read for u in v.users if name_of(u) == "roll")
                if computed > MOST_COMPUTATIONS * count_of(node) and not self._is_free(node):
                    self.stored.add(node)
            elif is_dense(node) or all(_takes_as_part(user, node) for user in node.users):
                self.stored.add(node)
            else:
                self.ours -= {node.args[0], *node.args[0].users} if is_item(node) else {node}

    def _is_free(self, node: Node) -> bool:
        return (
            node in self.views
            or has_several(node)
            or name_of(node) in CONSTANTS
            or _only_widens(node)
        )

    def _pending_sources(self, node: Node) -> list[Node]:
        """A program cannot read a tuple of views, so it splits anew what PyTorch has split."""
        if node in self.views and is_item(node):
            return [node.args[0]]
        return [source for source in node.all_input_nodes if source not in self.done]

    def _readers(self, node: Node) -> set[Node]:
        """Its users, with theirs in place of the free ones."""
        passing = _reach([node], lambda each: self.free.intersection(each.users))
        return {user for each in passing for user in each.users} - self.free

    def _readers_of_memory(self, node: Node) -> set[Node]:
        return {each for alias in self.aliases[_storage_of(node)] for each in self._readers(alias)}

    def _in_order(self, nodes: Iterable[Node]) -> list[Node]:
        return sorted(nodes, key=self.place.__getitem__)

    def divide(self) -> list[Task]:
        tail = self.nodes[len(self.pure) :]
        for node in self.pure:
            if node not in self.ours:
                self._run_alone(node)
        needed = {source for node in tail for source in node.all_input_nodes} & self.ours
        for node in self._in_order(needed):
            self._supply(node, len(self.pure))
        for node in tail:
            if node not in self.done:
                self._run_alone(node)
        return self.tasks

    def _run_alone(self, node: Node) -> None:
        for source in node.all_input_nodes:
            self._supply(source, self.place[node])
        if streams_a_matrix(node):
            self.tasks.append(Region([node], [], [node]))
        else:
            self.tasks.append(InPlace(node) if self._can_update_in_place(node) else node)
        self.done.add(node)

    def _can_update_in_place(self, node: Node) -> bool:
        if node not in self.copy_after:
            return False
        old, copy = node.args[0], self.copy_after[node]
        others = (source for source in tree_leaves(node.args[1:]) if isinstance(source, Node))
        if _storage_of(old) in map(_storage_of, others):
            return False
        later = self._readers_of_memory(node) - {copy}
        is_read_in_time = all(self.place[reader] < len(self.pure) for reader in later)
        return is_read_in_time and self._readers_of_memory(old) - {node, copy} <= self.done

    def _supply(self, needed: Node, now: int) -> None:
        """Brings it into memory. PyTorch has run its nodes before the place `now`."""
        for node in self._in_order(_reach([needed], self._viewed_by) - self.done):
            if node in self.views:
                self.tasks.append(node)
                self.done.add(node)
            else:
                for nodes in self._cut(self._gather(node, now)):
                    self._add_region(nodes)

    def _viewed_by(self, node: Node) -> list[Node]:
        return self._pending_sources(node) if node in self.views else []

    def _gather(self, needed: Node, now: int) -> list[Node]:
        def is_ready(node: Node) -> bool:
            return node in self.ours and node not in self.done and self.awaits[node] < now

        def share_data(source: Node, user: Node) -> bool:
            return has_several(user) or count_of(source) >= max(count_of(user), 1)

        def neighbours(node: Node) -> list[Node]:
            users = [user for user in node.users if is_ready(user) and share_data(node, user)]
            sources = [] if node in self.done else node.all_input_nodes
            return users + [source for source in sources if share_data(source, node)]

        near = _reach([needed], neighbours) - self.done - self.free
        goals = [node for node in near if node in self.stored or is_item(node) or _reduces(node)]
        return self._in_order(_reach(goals, self._pending_sources))

    def _cut(self, nodes: list[Node]) -> Iterator[list[Node]]:
        """L0 would compute a stored value again for a view of it, so that view waits for the next
        region. So does what exceeds the size of one."""
        depths: dict[Node, int] = {}
        for node in nodes:
            rearranges = node in self.views and name_of(node) not in BROADCASTS
            depths[node] = max(
                (
                    depths[source] + (rearranges and source in self.stored)
                    for source in self._pending_sources(node)
                ),
                default=0,
            )
        computed = sorted((node for node in nodes if node not in self.free), key=depths.__getitem__)
        for _, level in groupby(computed, depths.__getitem__):
            part: list[Node] = []
            arrays: set[Node] = set()
            for node in level:
                if len(part) == MOST_NODES or len(arrays) >= MOST_ARRAYS:
                    yield part
                    part, arrays = [], set()
                part.append(node)
                sources = _reach([node], self._free_sources)
                arrays |= {s for each in sources for s in each.all_input_nodes} & self.done
                arrays |= {node} & self.stored
            yield part

    def _free_sources(self, node: Node) -> set[Node]:
        return self.free.intersection(self._pending_sources(node))

    def _add_region(self, computed: list[Node]) -> None:
        nodes = self._in_order(_reach(computed, self._free_sources))
        self.done.update(computed)
        copies = [u for node in computed for u in node.users if self._can_write(u, node)]
        self.done.update(copies)
        results = [node for node in computed if not self._readers(node) <= self.done]
        if copies or results:
            self.tasks.append(Region(nodes, copies, results))

    def _can_write(self, copy: Node, source: Node) -> bool:
        """Whether this is a copy of the source into an input whose old contents are not needed."""
        if not (is_copy_back(copy) and copy.args[1] is source and is_plain(copy.args[0])):
            return False
        readers = self._readers_of_memory(copy.args[0])
        return all(r in self.done or self.place[r] >= self.place[copy] for r in readers)


def divide(graph: Graph) -> list[Task]:
    """In the order in which they are to run."""
    return _Division(graph).divide()
