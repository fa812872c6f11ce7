"""One call of a fused function on containers: what its stand-ins stand for, and when what is
pending must be computed. fuse.h says what these words mean."""

from __future__ import annotations

import datetime
import math
import sys
import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from types import EllipsisType, NoneType, NotImplementedType
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from . import _core, _journal
from ._core import MOST_ARRAYS, MOST_EXPOSED, MOST_NESTED, WORTH_A_COPY
from ._kinds import Outline, Parts, kind_of
from ._libraries import NUMPY
from ._outlines import Function, foresee
from ._steps import Arrays, Step, compute, identity, is_small, readers_of

DEEPEST_STEP = 256  # that is left pending
MOST_HELD = 64  # arrays that are remembered, so that steps can share them

_INERT = (
    *(int, float, complex, str, bytes, np.generic, np.dtype, type, slice, range),
    *(NoneType, EllipsisType, NotImplementedType, datetime.date, datetime.timedelta),
)


class State(weakref.ref[Any]):
    """What a stand-in stands for: a step while it is pending, and then a real container. It has the
    layout of the container's class, and so no room for this."""

    __slots__ = ("key", "session", "step", "real")
    key: int
    session: Session
    step: Step | None
    real: Any


STATES: dict[int, State] = {}  # by the stand-in's id


def _forget(state: State) -> None:
    STATES.pop(state.key, None)
    state.session.states.pop(state.key, None)
    state.session.pending.pop(state.key, None)


def real_of(x: Any) -> Any:
    """For a stand-in of either sort, which is then stored. Anything else is given back."""
    state = STATES.get(id(x))
    if state is None:
        return np.asanyarray(x) if _core.library_behind(x) is NUMPY else x
    if state.step is not None:
        state.session.store([state])
    return state.real


def with_reals(x: Any, depth: int = 0) -> Any:
    """x itself, unless it is a stand-in or a list, tuple or dict that holds one."""
    if type(x) not in (list, tuple, dict) or depth == MOST_NESTED:
        return real_of(x)
    items = list(x.values() if type(x) is dict else x)
    if are_inert(items):
        return x
    reals = [with_reals(item, depth + 1) for item in items]
    if all(a is b for a, b in zip(items, reals, strict=True)):
        return x
    return dict(zip(x, reals, strict=True)) if type(x) is dict else type(x)(reals)


def _find_if_inert(cls: type) -> bool:
    pd = sys.modules.get("pandas")
    inert = (*_INERT, pd.Index, pd.api.extensions.ExtensionDtype, type(pd.NA)) if pd else _INERT
    return issubclass(cls, inert)


_is_inert: Callable[[type], bool] = lru_cache(256)(_find_if_inert)


def are_inert(items: Sequence[Any]) -> bool:
    """Whether none of them can be a way to change a container's values."""
    return all(map(_is_inert, map(type, items)))


class Session:
    """A step must see an array as it was when the step was recorded. So what is pending is
    stored before anything may write it. An array that the function could write with no stand-in,
    because it is from outside or *exposed*, is copied, or else its step is stored at once."""

    def __init__(self, name: str, fused: Function, stand_in_class: Callable[[type], type]) -> None:
        self.name, self.fused, self.stand_in_class = name, fused, stand_in_class
        self.is_open = True
        self.arguments: set[int] = set()  # the ids of containers that have other names too
        self.states: dict[int, State] = {}
        self.pending: dict[int, State] = {}
        self.held: dict[Hashable, weakref.ref[Arrays]] = {}
        self.exposed: set[tuple[int, int]] = set()
        self.is_all_exposed = False
        self.array_stand_in: Any = None  # any one of NumPy's, which have a session of their own

    def stand_in(self, cls: type, real: Any, step: Step | None = None) -> Any:
        x: Any = object.__new__(self.stand_in_class(cls))
        state = State(x, _forget)
        state.key, state.session, state.real, state.step = id(x), self, real, step
        STATES[state.key] = self.states[state.key] = state
        if step is not None:
            self.pending[state.key] = state
        return x

    def compute(self, steps: Sequence[Step], cause: str | None = None) -> None:
        """The cause is for the journal, as in fuse.h."""
        _journal.write("cause", cause)
        try:
            compute(steps, self.name, self.fused)
        finally:
            _journal.write("cause over")

    def store(self, states: Sequence[State], cause: str | None = None) -> None:
        pending = [(state, state.step) for state in states if state.step is not None]
        if pending:
            self.compute([step for _, step in pending], cause)
        for state, step in pending:
            state.real, state.step = step.outline.kind.put_together(step.outline, step.parts), None
            self.pending.pop(state.key, None)

    def store_all(self, cause: str | None = None) -> None:
        self.store(list(self.pending.values()), cause)

    def prepare_to_write(self) -> None:
        self.store_all()
        if self.array_stand_in is not None:  # its array may be a container's too
            _core.Fallback(np.ndim, _core.MAY_WRITE)(self.array_stand_in)

    def expose(self, x: Any, depth: int = 0) -> None:
        """The function has x, and whatever x is a way to."""
        state = STATES.get(id(x))
        if state.session is self if state else _is_inert(type(x)):
            return
        if state:  # of the call that this one is within, or the other way round
            state.session.expose(real_of(x))
        if type(x) in (list, tuple, dict) and depth < MOST_NESTED:
            items = list(x.values() if type(x) is dict else x)
            for item in [] if are_inert(items) else items:
                self.expose(item, depth + 1)
            return
        x = real_of(x)
        if type(x) is not np.ndarray or x.dtype.hasobject or len(self.exposed) == MOST_EXPOSED:
            self.store_all()
            self.is_all_exposed = True
            return
        states = list(self.pending.values())
        readers = readers_of(x, [state.step for state in states if state.step])
        self.store([state for state in states if state.step in readers])
        self.exposed.add(byte_bounds(x))

    def _is_exposed(self, parts: Parts) -> bool:
        spans = map(byte_bounds, parts if self.exposed else ())
        return self.is_all_exposed or any(
            low < end and start < high for low, high in spans for start, end in self.exposed
        )

    def present(self, result: Any, operands: Sequence[Any]) -> Any:
        """What the function gets for the result of a call on real containers."""
        if not self.is_open:
            return result
        if type(result) is tuple and not are_inert(result):
            return tuple(self.present(x, operands) for x in result)
        if kind_of(type(result)) is None:
            self.expose(result)
            return result
        for x in operands:
            state = STATES.get(id(x))
            if result is (state.real if state else x):
                return x
        return self.stand_in(type(result), result)

    def _hold(
        self, parts: Parts, names: tuple[Any, ...], outline: Outline, own: Any
    ) -> tuple[Arrays, bool]:
        """For a step of this outline, and whether that must be stored at once. `own` is the
        container, unless it is from outside."""
        may_borrow = type(parts[0]) is np.ndarray and not is_small(parts)
        if may_borrow and (own is None or self._is_exposed(parts)):
            size = math.prod(outline.axes.shape)
            if outline.axes.is_lazy or len(parts) * parts[0].size * WORTH_A_COPY <= size:
                return Arrays(tuple(x.copy("K") for x in parts), names), False
            return Arrays(parts, names), True
        found = identity(parts)
        known = self.held.get((found, names))
        arrays = known() if known else None
        if arrays is None:
            if len(self.held) > MOST_HELD:
                self.held.clear()
            if may_borrow:
                keeper = outline.kind.keep(own) if id(own) in self.arguments else own
                arrays = Arrays(parts, names, found, keeper)
            else:
                arrays = Arrays(tuple(map(_copy, parts)), names)
            self.held[found, names] = weakref.ref(arrays)
        return arrays, False

    def record(self, function: Function, operands: Sequence[Any]) -> Any:
        """A stand-in for the result, or None if the step cannot be part of a pass."""
        if not self.is_open or _core.numpy_raises():
            return None
        arguments, outlines, cls = list(operands), list(operands), None
        arrays: list[tuple[int, Parts, Any]] = []
        for i, x in enumerate(operands):
            if type(x) is float or type(x) is int:
                continue
            state = STATES.get(id(x))
            is_own = state is not None and state.session is self
            if state is not None:
                cls = type(x).__base__
                if is_own and state.step is not None:
                    arguments[i], outlines[i] = state.step, state.step.outline
                    continue
            x = real_of(x)
            kind = kind_of(type(x))
            if kind is not None:
                apart = kind.take_apart(x)
                if apart is None:
                    return None
                outlines[i] = apart[0]
                arrays.append((i, apart[1], x if is_own else None))
            elif type(x) is np.ndarray:
                outlines[i] = x if x.ndim else x[()]
                arrays += [(i, (x,), None)] if x.ndim else []
        foreseen = foresee(function, outlines)
        if foreseen is None or cls is None:
            return None
        outline, function, foreseen_operands = foreseen
        at_once = False
        for i, x in enumerate(foreseen_operands):
            if type(arguments[i]) is not Step:
                arguments[i] = x
        for i, parts, own in arrays:
            x = outlines[i]
            names = (
                tuple(x.axes.chunks)
                if type(x) is Outline
                else tuple(outline.axes.chunks)[-x.ndim :]
            )
            arguments[i], must_store = self._hold(parts, names, outline, own)
            at_once |= must_store
        if line := _core.line_for_journal():
            function = _journal.FromLine(function, line)
        step = Step(outline, function, arguments)
        result = self.stand_in(cls, None, step)
        if at_once:
            self.store([STATES[id(result)]], "it reads a large array that could change unseen")
        elif len(step.arrays) > MOST_ARRAYS or step.depth >= DEEPEST_STEP:
            self.store([STATES[id(result)]], "it has as many steps or arrays as a pass may have")
        return result


def _copy(x: Any) -> Any:
    return x.copy("K") if type(x) is np.ndarray else x.copy()
