"""The Python side of the journal that lanewise.explain keeps. journal.c says what that is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from . import _core

Line = tuple[str, int]  # a file, and a number in it
Entry = tuple[str, Line | None, Any]

RETURNS = "the function returns"  # as fused.c words this cause

_journal: ContextVar[tuple[list[Entry], tuple[str, ...]]] = ContextVar("lanewise.journal")


@contextmanager
def keeping(folders: tuple[str, ...]) -> Iterator[list[Entry]]:
    """Code in these folders is not the user's. An outer journal gets the entries too."""
    entries: list[Entry] = []
    _core.use_journals(_journal)
    token = _journal.set((entries, folders))
    try:
        yield entries
    finally:
        _journal.reset(token)
        if outer := _journal.get(None):
            outer[0].extend(entries)


@contextmanager
def paused() -> Iterator[None]:
    entries = _journal.get(([], ()))[0]
    length = len(entries)
    yield
    del entries[length:]


def write(what: str, *details: Any) -> None:
    if journal := _journal.get(None):
        journal[0].append((what, _core.line_for_journal(), details))


class FromLine:
    """The function of a container's step. It is called later than the user's line that named it."""

    def __init__(self, function: Callable[..., Any], line: Line) -> None:
        self.function, self.line = function, line
        self.__name__ = getattr(function, "__name__", "step")

    def __call__(self, *operands: Any) -> Any:
        write("as if on", self.line)
        try:
            return self.function(*operands)
        finally:
            write("as if on", None)
