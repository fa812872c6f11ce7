"""How the functions that ask a stand-in nothing become steps, such as SciPy's logsumexp and NumPy's
asarray. Their libraries must stay as they are for other callers. So a function that names one of
them runs as a copy of itself, with the same code, whose globals are a live view of its own. In that
view they have replacements, which give anything but a stand-in to the original.
"""

from __future__ import annotations

import dis
import pkgutil
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any

from . import _making
from ._containers import where_by_name
from ._libraries import NUMPY
from ._recipes import HANDLERS, Function
from ._scipy import NORMAL_METHODS
from ._sealed import with_inner


def _by_recipe(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    takes_over = args and type(args[0]) is NUMPY.stand_in_type
    return (HANDLERS[original] if takes_over else original)(*args, **kwargs)


# By module and name. A function gets the original first. A dict has such for an object's methods.
_REPLACEMENTS: dict[str, dict[str, Any]] = {
    "numpy": _making.REPLACEMENTS,
    "scipy": {},
    "scipy.special": dict.fromkeys(["log_softmax", "logsumexp", "softmax"], _by_recipe),
    "scipy.stats": {"norm": NORMAL_METHODS},
    "xarray": {"where": where_by_name},
}
_SEEN: dict[int, Any] = {}  # what the view has in an object's place, which keeps that alive

# Code with these could tell the view from the globals themselves.
_REVEALING_NAMES = frozenset("eval exec f_globals globals query".split())
_REVEALING_OPERATIONS = {opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME")}


@lru_cache(1024)
def _names_in(code: CodeType) -> frozenset[str]:
    """Of globals and attributes. There are none for code that must have its own globals."""
    codes = list(with_inner(code))
    names = frozenset(name for each in codes for name in each.co_names)
    operations = {operation for each in codes for operation in each.co_code[::2]}
    return frozenset() if names & _REVEALING_NAMES or operations & _REVEALING_OPERATIONS else names


def _view_of(original: Any, name: str, methods: dict[str, Function]) -> Any:
    """For a module, or an object in one, by which name it pickles."""
    own: dict[str, Any] = {key: partial(f, getattr(original, key)) for key, f in methods.items()}
    own["__reduce_ex__"] = lambda _: (pkgutil.resolve_name, (name,))

    class View:
        def __getattribute__(self, name: str) -> Any:
            x = own[name] if name in own else getattr(original, name)
            return _SEEN.get(id(x), x)

        def __setattr__(self, name: str, x: Any) -> None:
            setattr(original, name, x)

        def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
            return original(*args, **kwargs)

    return View()


def _note_imports() -> None:
    for home, replacements in _REPLACEMENTS.items():
        module = sys.modules.get(home)
        if module is None or id(module) in _SEEN or not vars(module).keys() >= replacements.keys():
            continue
        for name, new in replacements.items():
            x = vars(module)[name]
            _SEEN[id(x)] = partial(new, x) if callable(new) else _view_of(x, f"{home}:{name}", new)
        _SEEN[id(module)] = _view_of(module, home, {})


def _is_replaced(x: Any, attributes: frozenset[str], in_numpy: bool) -> bool:
    """Whether x has a replacement, or is a module in which one of the attributes has. NumPy's own
    count only with `in_numpy`."""
    if id(x) not in _SEEN:
        return False
    if type(x) is not ModuleType:
        return in_numpy or x.__module__ != "numpy"
    own = vars(x)
    return any(_is_replaced(own.get(name), attributes - {name}, in_numpy) for name in attributes)


def _start_of(instruction: dis.Instruction) -> tuple[int, int] | None:
    """In the source. Python 3.10 does not say."""
    place = getattr(instruction, "positions", None)
    return None if place is None or place.col_offset is None else (place.lineno, place.col_offset)


def _dotted_names(code: CodeType) -> Iterator[tuple[list[str], bool]]:
    """Each use of a global with the attributes after it, and whether the last is called."""
    instructions = [x for x in dis.get_instructions(code) if x.opname != "EXTENDED_ARG"]
    calls = {_start_of(x) for x in instructions if x.opname.startswith("CALL")} - {None}
    for i, first in enumerate(instructions):
        if first.opname == "LOAD_GLOBAL":
            end = i + 1
            while instructions[end].opname in ("LOAD_ATTR", "LOAD_METHOD"):
                end += 1
            yield [x.argval for x in instructions[i:end]], _start_of(first) in calls


def _would_notice(function: FunctionType) -> bool:
    """Whether it does anything with a replacement but call it, such as compare or keep it."""
    own = function.__globals__
    for code in with_inner(function.__code__):
        for (name, *attributes), is_called in _dotted_names(code):
            x = own.get(name)
            while attributes and type(x) is ModuleType:
                x = vars(x).get(attributes.pop(0))
            is_helper = type(x) is FunctionType and x.__globals__ is own
            methods = attributes if len(attributes) == 1 and attributes[0] in NORMAL_METHODS else []
            if (is_helper or id(x) in _SEEN) and (attributes != methods or not is_called):
                return True
    return False


def _needs_view(function: FunctionType, in_numpy: bool) -> bool:
    return _leads_to_replacement(function, in_numpy) and not _would_notice(function)


def _leads_to_replacement(function: FunctionType, in_numpy: bool) -> bool:
    """Whether it names something replaced, or a function of its own module that does."""
    found, waiting = {function}, [function]
    while waiting:
        names = _names_in(waiting.pop().__code__)
        for x in map(function.__globals__.get, names):
            if _is_replaced(x, names, in_numpy):
                return True
            if type(x) is FunctionType and x.__globals__ is function.__globals__ and x not in found:
                found.add(x)
                waiting.append(x)
    return False


class _GlobalsView(dict[str, Any]):
    """It holds only such names as __name__, which the interpreter reads without asking."""

    def __init__(self, real: dict[str, Any]) -> None:
        super().__init__({name: x for name, x in real.copy().items() if name.startswith("__")})
        self.real = real
        self.functions: dict[str, tuple[FunctionType, Function]] = {}  # as they are, and as seen

    def __contains__(self, name: object) -> bool:
        return name in self.real

    def __missing__(self, name: str) -> Any:
        x = self.real[name]
        if type(x) is not FunctionType or x.__globals__ is not self.real:
            return _SEEN.get(id(x), x)
        known = self.functions.get(name)
        if known is None or known[0] is not x:
            known = self.functions[name] = x, self.copy_of(x) if _needs_view(x, True) else x
        return known[1]

    def copy_of(self, function: FunctionType) -> FunctionType:
        copy = FunctionType(
            function.__code__, self, function.__name__, function.__defaults__, function.__closure__
        )
        copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
        return copy


def redirected(body: Function, keeps_to_numpy: Callable[[], bool]) -> Function:
    """What to run for the body of a fused function: often that itself."""
    _note_imports()
    if type(body) is not FunctionType or not _needs_view(body, True):
        return body
    is_useful = _leads_to_replacement(body, False) or keeps_to_numpy()
    return _GlobalsView(body.__globals__).copy_of(body) if is_useful else body
