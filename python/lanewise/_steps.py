"""What is pending for containers: steps over constants and arrays, and the pass that computes them.
fuse.h says what these words mean."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from . import _core, _journal
from ._arguments import Ufunc
from ._core import MOST_COPIED_BYTES, PROBES
from ._kinds import DATA_FRAME, Outline, Parts
from ._outlines import Function, name_of

DEEPEST_REPEATED = 8  # a deeper step is stored when a second pass needs it


def is_small(parts: Parts) -> bool:
    return bool(parts[0].nbytes <= MOST_COPIED_BYTES)


def identity(parts: Parts) -> Hashable:
    """Is the same only for the same arrays, with no change that a sample shows."""
    found: list[Hashable] = []
    for x in parts:
        if type(x) is not np.ndarray:
            found += x.name, x.chunks, x.dtype
        elif x.nbytes <= MOST_COPIED_BYTES:
            found += x.shape, x.dtype, x.tobytes()
        else:
            found += x.shape, x.dtype, x.strides, x.__array_interface__["data"][0]
            found.append(x.flat[:: x.size // PROBES].tobytes())
    return tuple(found)


class Arrays:
    """A container's arrays as a step saw them, with the names of their axes. Those that are
    borrowed have the identity that they had then."""

    __slots__ = ("parts", "names", "borrowed_as", "keeper", "__weakref__")

    def __init__(
        self, parts: Parts, names: tuple[Any, ...], borrowed_as: Hashable = None, keeper: Any = None
    ) -> None:
        self.parts, self.names, self.borrowed_as, self.keeper = parts, names, borrowed_as, keeper

    def along(self, names: tuple[Any, ...]) -> Parts:
        """As they broadcast to a result with these axes."""
        if self.names == names[len(names) - len(self.names) :]:
            return self.parts
        (x,) = self.parts
        x = x.transpose([self.names.index(name) for name in names if name in self.names])
        return (x[tuple(slice(None) if name in self.names else None for name in names)],)


class Step:
    """Its arguments are steps, arrays and constants. Once computed, it has a result instead."""

    __slots__ = ("outline", "function", "arguments", "arrays", "depth", "computed_before", "result")
    arrays: frozenset[Arrays]  # that it keeps alive
    depth: int

    def __init__(self, outline: Outline, function: Function, arguments: Sequence[Any]) -> None:
        self.outline, self.function, self.arguments = outline, function, arguments
        self.result: Arrays | None = None
        self.computed_before = False
        arrays: frozenset[Arrays] = frozenset()
        depth = 0
        for x in arguments:
            if type(x) is Step:
                arrays, depth = arrays | x.arrays, max(depth, x.depth)
            elif type(x) is Arrays:
                arrays |= {x}
        self.arrays, self.depth = arrays, depth + 1

    @property
    def parts(self) -> Parts:
        """Of its result."""
        return self.result.parts if self.result else ()


# A function, the places of its arguments, and the places whose values are not needed after it.
Instruction = tuple[Function, list[int], list[int]]


def _replay(
    instructions: Sequence[Instruction], values: Sequence[Any], results: Sequence[int], *arrays: Any
) -> Any:
    """The values are the constants, with room for the results. Array i has the place ~i. Several
    results are given as a tuple."""
    values = [*values, *reversed(arrays)]
    for i, (function, places, last_used) in enumerate(instructions):
        values[i] = function(*map(values.__getitem__, places))
        for place in last_used:  # or the pass might store it
            values[place] = None
    return tuple(values[place] for place in results) if len(results) > 1 else values[results[0]]


def _in_order(*wanted: Step) -> list[Step]:
    """The steps that these need and that have no result, each after its arguments."""
    order: dict[Step, None] = {}
    stack = list(reversed(wanted))
    while stack:
        for x in stack[-1].arguments:
            if type(x) is Step and x.result is None and x not in order:
                stack.append(x)
                break
        else:
            order[stack.pop()] = None
    return list(order)


def readers_of(array: Any, steps: Sequence[Step]) -> set[Step]:
    """Those of the steps, and of the steps before them, that may need this array's memory."""
    readers: set[Step] = set()
    for step in _in_order(*steps):
        for x in step.arguments:
            held = x.result if type(x) is Step else x
            if type(held) is Arrays:
                if any(type(p) is np.ndarray and np.may_share_memory(p, array) for p in held.parts):
                    readers.add(step)
            elif type(x) is Step and x in readers:
                readers.add(step)
    return readers


def _as_function(steps: Sequence[Step], wanted: Sequence[Step]) -> tuple[Function, list[Arrays]]:
    """A function that pickles, and the arrays to call it with."""
    places: dict[Step | Arrays, int] = {step: i for i, step in enumerate(steps)}
    values: list[Any] = [None] * len(steps)
    arrays: list[Arrays] = []
    instructions: list[Instruction] = []
    last_users: dict[int, list[int]] = {}
    for step in steps:
        used: list[int] = []
        last_used: list[int] = []
        for x in step.arguments:
            if type(x) is Step and x.result is not None:
                x = x.result
            if type(x) is Step:
                used.append(places[x])
                last_users[places[x]] = last_used
            elif type(x) is Arrays:
                if x not in places:
                    places[x] = ~len(arrays)
                    arrays.append(x)
                used.append(places[x])
            else:
                used.append(len(values))
                values.append(x)
        instructions.append((step.function, used, last_used))
    results = [places[step] for step in wanted]
    for place, last_used in last_users.items():
        if place not in results:
            last_used.append(place)
    return partial(_replay, instructions, values, results), arrays


def _journal_lazy_pass(name: str, arrays: Sequence[Arrays], steps: Sequence[Step]) -> None:
    def entry(step: Step) -> tuple[Any, ...]:
        result = str(step.outline.dtype), step.outline.axes.shape
        line = getattr(step.function, "line", None)
        return name_of(step.function) or step.function.__name__, result, line

    inputs = [(str(x.dtype), x.shape) for each in arrays for x in each.parts]
    _journal.write("lazy pass", name, inputs, list(map(entry, steps)))


def _run_pass(wanted: Sequence[Step], name: str, fused: Callable[..., Any]) -> None:
    last, steps = wanted[-1], _in_order(*wanted)
    function, arrays = _as_function(steps, wanted)
    if any(x.borrowed_as and x.borrowed_as != identity(x.parts) for x in arrays):
        raise RuntimeError(
            f"{name}: an argument was changed under another name while steps that read it were "
            "pending; change it through the argument, or pass a copy"
        )
    names = tuple(last.outline.axes.chunks)
    ufunc = Ufunc(name, partial(fused, function), len(arrays))
    is_lazy = last.outline.axes.is_lazy
    if is_lazy and _core.line_for_journal():
        _journal_lazy_pass(name, arrays, steps)
    # Dask tries the function on empty arrays. The errstate is as it was at each step, or that would
    # not be pending.
    with _journal.paused() if is_lazy else nullcontext(), np.errstate(all="ignore"):
        parts = last.outline.kind.compute(ufunc, last.outline, [x.along(names) for x in arrays])
    for step in steps:
        step.computed_before = True
    results = [parts] if len(wanted) == 1 else [(array,) for array in parts[0]]
    for step, result in zip(wanted, results, strict=True):
        step.result = Arrays(result, names)
        step.arguments, step.arrays, step.depth = (), frozenset(), 0


def _store_shared(wanted: Sequence[Step], name: str, fused: Callable[..., Any]) -> None:
    """Computes the long chains that these need, and that an earlier pass needed too."""
    shared = {
        x: None
        for step in _in_order(*wanted)
        for x in step.arguments
        if type(x) is Step and x.computed_before and not step.computed_before
    }
    for x in shared:
        if x.depth > DEEPEST_REPEATED:
            _run_pass([x], name, fused)


def compute(steps: Sequence[Step], name: str, fused: Callable[..., Any]) -> None:
    """Gives each its result. Those that are one array in memory, with the same axes, share a pass.
    `fused(function, *arrays)` must call the function as a fused one."""
    groups: dict[Hashable, list[Step]] = {}
    for step in steps:
        outline = step.outline
        is_alone = outline.axes.is_lazy or outline.kind is DATA_FRAME
        groups.setdefault(step if is_alone else tuple(outline.axes.chunks), []).append(step)
    for group in groups.values():
        if any(step.depth > DEEPEST_REPEATED for step in group):
            _store_shared(group, name, fused)
        if wanted := [step for step in group if step.result is None]:
            _run_pass(wanted, name, fused)
