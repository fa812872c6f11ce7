"""What a function reads from outside itself, so that a trace can be dropped when that changes."""

import dis
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import _core
from ._libraries import is_foreign

_MOST_VISITS = 64
_MOST_ITEMS = 256
_HARMLESS = ("dtype", "shape", "ndim", "device")


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@lru_cache(256)
def _reads_of(code: CodeType) -> tuple[list[tuple[str, list[str]]], bool]:
    """Each name that it loads and never assigns, with the attributes that it then takes; and
    whether it assigns to any item. What it changes itself, such as a counter, is no input."""
    steps = [step for inner in _codes(code) for step in dis.get_instructions(inner)]
    stores = [step for step in steps if step.opname.startswith("STORE_")]
    attributes_set = {step.argval for step in stores if step.opname == "STORE_ATTR"}
    names_set = {step.argval for step in stores if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    paths: list[tuple[str, list[str]]] = []
    for i, step in enumerate(steps):
        if step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF")) or "LOAD_FAST" in step.opname:
            # Some instructions load two names; the attributes are those of the last.
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            paths += [(name, []) for name in names]
            for later in steps[i + 1 : i + 9]:
                if (
                    later.opname not in ("LOAD_ATTR", "LOAD_METHOD")
                    or later.argval in attributes_set
                ):
                    break
                paths[-1][1].append(later.argval)
    return [p for p in paths if p[0] not in names_set], any(
        s.opname == "STORE_SUBSCR" for s in stores
    )


class Surroundings:
    """The globals, enclosed variables and defaults of a function and of those that it calls, and
    the attributes and items of these and of its options."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._guards: dict[tuple[int, Any], tuple[Callable[[], Any], Any]] = {}
        self._visited: set[tuple[int, int]] = set()
        self.arrays: set[int] = set()
        self.scalars: set[int] = set()
        self.uses_elements = False  # of an array, through one of its methods
        self._visit(function, options)

    @property
    def guards(self) -> list[Any]:
        """Readers, each followed by the object that it gives now."""
        return [item for pair in self._guards.values() for item in pair]

    def _is_new(self, thing: Any, owner: Any = None) -> bool:
        new = (id(thing), id(owner)) not in self._visited and len(self._visited) < _MOST_VISITS
        self._visited.add((id(thing), id(owner)))
        return new

    def _watch(self, holder: Any, key: Any, read: Callable[[], Any]) -> Any:
        value = read()
        # A method is new each time, and so is what a property computes.
        if not isinstance(value, ModuleType) and read() is value:
            self._guards[id(holder), key] = read, value
        return value

    def _follow(self, value: Any, attributes: list[str], with_items: bool) -> None:
        while attributes and not (
            type(value) in (dict, list, tuple) or isinstance(value, np.ndarray) or is_foreign(value)
        ):
            name, *attributes = attributes
            if (
                isinstance(value, ModuleType)
                and value.__package__
                and callable(getattr(value, name))
            ):
                return  # a library's function, not a helper of the user's
            value = self._watch(value, name, partial(getattr, value, name))

        if isinstance(value, np.generic):
            self.scalars.add(id(value))
        elif isinstance(value, np.ndarray) or is_foreign(value):
            if not attributes:
                self.arrays.add(id(value))
            self.uses_elements |= bool(attributes) and attributes[0] not in _HARMLESS
        elif isinstance(value, dict | list | tuple):
            if with_items and len(value) <= _MOST_ITEMS and self._is_new(value):
                if attributes[:1] not in (["append"], ["extend"]):
                    self._watch(value, len, partial(len, value))
                for key in list(value) if isinstance(value, dict) else range(len(value)):
                    self._follow(self._watch(value, key, partial(value.__getitem__, key)), [], True)
        elif not isinstance(value, type):
            self._visit(value, {})

    def _visit(self, function: Any, options: dict[str, Any]) -> None:
        if isinstance(function, partial):
            self._follow((*function.args, *function.keywords.values()), [], True)
            function = function.func
        owner = None
        if isinstance(function, MethodType):
            function, owner = function.__func__, function.__self__
        elif callable(function) and isinstance(type(function).__call__, FunctionType):
            function, owner = getattr(type(function), "forward", type(function).__call__), function
        if isinstance(function, _core.Function):
            function = getattr(function, "__wrapped__", None)
        if not isinstance(function, FunctionType) or not self._is_new(function, owner):
            return
        code = function.__code__
        parameters = code.co_varnames[: code.co_argcount]
        known = dict(zip(parameters[::-1], (function.__defaults__ or ())[::-1], strict=False))
        known |= (function.__kwdefaults__ or {}) | options
        if owner is not None and parameters:
            known[parameters[0]] = owner
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        paths, sets_items = _reads_of(code)
        for name, attributes in paths:
            try:
                if name in code.co_varnames + code.co_cellvars:
                    value = known[name]
                elif name in cells:
                    value = self._watch(
                        cells[name], None, partial(getattr, cells[name], "cell_contents")
                    )
                else:
                    names = function.__globals__
                    value = self._watch(names, name, partial(names.__getitem__, name))
                self._follow(value, attributes, not sets_items)
            except (AttributeError, LookupError, ValueError):
                continue
