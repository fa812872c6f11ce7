"""lanewise.explain, which turns the journal of a call into a report."""

from __future__ import annotations

import linecache
import operator
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from . import _journal
from ._fuse import Fused

_LIBRARIES = "lanewise numpy scipy torch pandas xarray dask".split()


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.number}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()


class Array(NamedTuple):
    dtype: str
    shape: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"


class Step(NamedTuple):
    name: str
    result: Array
    line: Line | None


class Pass(NamedTuple):
    """The line is where it was computed, and the reason is why it was computed there."""

    function: str
    steps: tuple[Step, ...]
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    line: Line | None
    reason: str

    def __str__(self) -> str:
        rows = [f"pass of {self.function}: {_listed(self.inputs)} -> {_listed(self.outputs)}"]
        for line, steps in groupby(sorted(self.steps, key=_by_line), lambda step: step.line):
            rows += _quoted(line)
            for result, alike in groupby(steps, lambda step: step.result):
                rows.append(f"      {_listed(step.name for step in alike)}: {result}")
        place = f" at {self.line}" if self.line else ""
        return "\n".join([*rows, f"  ends{place}: {self.reason}"])


class Fallback(NamedTuple):
    """A call that ran in its own library."""

    name: str
    line: Line | None
    reason: str

    def __str__(self) -> str:
        return "\n".join([f"not fused: {self.name}, since {self.reason}", *_quoted(self.line)])


def _by_line(step: Step) -> tuple[str, int]:
    return step.line or ("", 0)


def _quoted(line: Line | None) -> list[str]:
    return [f"  {line}  {line.text}".rstrip()] if line else []


def _listed(items: Iterable[object]) -> str:
    counts = Counter(map(str, items))
    return ", ".join(item if n == 1 else f"{n} x {item}" for item, n in counts.items()) or "nothing"


class Report:
    """What lanewise.explain gives. `events` has the passes and the fallbacks, as they happened."""

    def __init__(self, result: Any, events: Sequence[Pass | Fallback]) -> None:
        self.result, self.events = result, events
        self.passes = [event for event in events if isinstance(event, Pass)]
        self.fallbacks = [event for event in events if isinstance(event, Fallback)]

    def __repr__(self) -> str:
        """What a loop does in each round is shown once."""
        passes, calls = len(self.passes), len(self.fallbacks)
        steps = sum(len(each.steps) for each in self.passes)
        summary = (
            f"{passes} pass{'es' * (passes != 1)}, {steps} step{'s' * (steps != 1)}, "
            f"{calls} call{'s' * (calls != 1)} not fused"
        )
        counts = Counter(map(str, self.events))
        blocks = (text if n == 1 else f"{n} x {text}" for text, n in counts.items())
        return "\n\n".join([summary, *blocks])


def _name_of(function: Any) -> str:
    if isinstance(function, str):
        return function
    if isinstance(function, partial):  # of ours, whose first argument is what it calls
        return _name_of(function.args[0] if function.args else function.func)
    owner: Any = getattr(function, "__self__", None)
    prefix = f"{owner.__name__}." if type(owner).__name__ == "ufunc" else ""
    return prefix + str(getattr(function, "__name__", function)).strip("_")


def _step_name(name: str) -> str:
    return name.removeprefix("swapped ").removeprefix("lanewise.")


class _Reader:
    """Has a method for each kind of entry."""

    def __init__(self) -> None:
        self.events: list[Pass | Fallback] = []
        self.lines: dict[int, Line | None] = {}  # of the steps, by their addresses
        self.earlier_line: Line | None = None  # that a container's step comes from
        self.causes: list[str | None] = []  # of the containers' passes that are under way
        self.refusal: str | None = None  # of the next fallback
        self.waiting: list[int] = []  # the passes whose cause is the next fallback

    def read_step(self, line: Line | None, address: int, model: int) -> None:
        self.lines[address] = line if model == address else self.lines.get(model)

    def read_pass(self, line: Line | None, function: str, cause: str | None, *lists: Any) -> None:
        inputs, steps, outputs = lists
        if cause == _journal.RETURNS and self.causes:
            cause = self.causes[-1]
        if cause is None:
            self.waiting.append(len(self.events))
        self.events.append(
            Pass(
                function,
                tuple(Step(_step_name(x[1]), Array(*x[2:]), self.lines.get(x[0])) for x in steps),
                tuple(Array(*x[2:]) for x in inputs),
                tuple(Array(*x[2:]) for x in outputs),
                None if cause == _journal.RETURNS else line,
                cause or "its values are needed",
            )
        )

    def read_fallback(
        self, line: Line | None, function: Any, reason: str | None, gave_scalar: bool = False
    ) -> None:
        """A view, which comes with no reason, takes no time. Nor do attributes and elements."""
        name = _name_of(function)
        for place in self.waiting:
            if self.events[place].line == line:
                self.events[place] = self.events[place]._replace(reason=f"{name} needs its values")
        is_element = gave_scalar and function is operator.getitem
        if reason and not is_element and not isinstance(function, operator.attrgetter):
            self.events.append(Fallback(name, line, self.refusal or reason))
        self.waiting, self.refusal = [], None

    def read_refusal(self, line: Line | None, reason: str) -> None:
        self.refusal = reason

    def read_as_if_on(self, line: Line | None, earlier: _journal.Line | None) -> None:
        self.earlier_line = Line(*earlier) if earlier else None

    def read_cause(self, line: Line | None, cause: str | None) -> None:
        self.causes.append(cause)

    def read_cause_over(self, line: Line | None) -> None:
        self.causes.pop()

    def read_lazy_pass(self, line: Line | None, function: str, inputs: Any, steps: Any) -> None:
        listed = tuple(Step(name, Array(*x), at and Line(*at)) for name, x, at in steps)
        arrays = tuple(Array(*x) for x in inputs)
        reason = "Dask will run it on each chunk"
        self.events.append(Pass(function, listed, arrays, (listed[-1].result,), None, reason))

    def read(self, entries: Iterable[_journal.Entry]) -> list[Pass | Fallback]:
        for what, line, details in entries:
            method = getattr(self, "read_" + what.replace(" ", "_"))
            method(self.earlier_line or (line and Line(*line)), *details)
        return self.events


def _folders() -> Iterator[str]:
    for name in _LIBRARIES:
        for folder in getattr(sys.modules.get(name), "__path__", ()):
            yield os.path.join(folder, "")


def explain(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Call a function as a fused one, and report what fused and what did not, by line.

        print(lanewise.explain(snake, x, 2.0))

    The report lists each pass, with its steps and why it ended, and each call that ran in its own
    library. It covers the fused functions that this one calls too, but not other threads' calls.
    Its attributes are `result`, `passes` and `fallbacks`.
    """
    if not callable(function):
        raise TypeError(f"lanewise.explain takes a function, not a {type(function).__name__}")
    is_fused = isinstance(getattr(function, "__func__", function), Fused)
    fused = function if is_fused else Fused(function)
    with _journal.keeping(tuple(_folders())) as entries:
        result = fused(*args, **kwargs)
    return Report(result, _Reader().read(entries))
