"""What a function reads from outside itself, so that a trace can be dropped when that changes."""

import dis
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from . import _core

_MOST_FUNCTIONS = 64


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _paths(function: FunctionType) -> Iterator[tuple[str, list[str]]]:
    """Each name that it loads and never assigns, with the attributes that it then takes."""
    steps = [step for code in _codes(function.__code__) for step in dis.get_instructions(code)]
    assigned = {step.argval for step in steps if step.opname.startswith("STORE_")}
    for i, step in enumerate(steps):
        if step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")):
            # Some instructions load two names; attributes are those of the last.
            *others, name = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            attributes: list[str] = []
            for later in steps[i + 1 : i + 9]:
                if later.opname not in ("LOAD_ATTR", "LOAD_METHOD") or later.argval in assigned:
                    break
                attributes.append(later.argval)
            yield from ((other, []) for other in others if other not in assigned)
            if name not in assigned:
                yield name, attributes


class _Collector:
    def __init__(self) -> None:
        self.guards: dict[tuple[int, str], tuple[Callable[[], Any], Any]] = {}
        self.visited: set[tuple[int, int]] = set()

    def watch(self, holder: Any, name: str) -> Any:
        read: Callable[[], Any]
        read = (
            partial(holder.__getitem__, name)
            if type(holder) is dict
            else partial(getattr, holder, name)
        )
        value = read()
        settled = isinstance(value, ModuleType) or (
            isinstance(holder, ModuleType) and callable(value)
        )
        if not settled and read() is value:  # a method or a property is new each time
            self.guards[id(holder), name] = read, value
        return value

    def visit(self, function: Any, options: dict[str, Any]) -> None:
        if isinstance(function, _core.Function):
            function = getattr(function, "__wrapped__", None)
        if isinstance(function, partial):
            function = function.func
        owner = None
        if isinstance(function, MethodType):
            function, owner = function.__func__, function.__self__
        elif isinstance(call := getattr(type(function), "__call__", None), FunctionType):  # noqa: B004
            function, owner = getattr(type(function), "forward", call), function
        key = id(function), id(owner)
        if (
            not isinstance(function, FunctionType)
            or key in self.visited
            or len(self.visited) >= _MOST_FUNCTIONS
        ):
            return
        self.visited.add(key)
        code = function.__code__
        if owner is not None and code.co_argcount:
            options = {**options, code.co_varnames[0]: owner}
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for name, attributes in _paths(function):
            try:
                if name in code.co_varnames + code.co_cellvars:
                    value = options[name]
                elif name in cells:
                    value = self.watch(cells[name], "cell_contents")
                else:
                    value = self.watch(function.__globals__, name)
                for attribute in attributes:
                    if type(value) is dict:
                        break
                    holder, value = value, self.watch(value, attribute)
                    if isinstance(holder, ModuleType) and callable(value) and holder.__package__:
                        value = None  # a library's function, not a helper of the user's
                        break
            except (AttributeError, LookupError, ValueError):
                continue
            if not isinstance(value, type):
                self.visit(value, {})


def guards_of(function: Callable[..., Any], options: dict[str, Any]) -> list[Any]:
    """Readers, each followed by the object that it gives now: for the globals and enclosed variables
    of the function and of those that it calls, and for attributes of these and of its options."""
    collector = _Collector()
    collector.visit(function, options)
    return [item for pair in collector.guards.values() for item in pair]
