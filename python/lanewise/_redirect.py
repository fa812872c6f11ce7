"""How SciPy's plain Python functions become steps. They turn their argument into a real array
before they ask it anything, so a stand-in cannot take the call over. And SciPy must stay as it is
for other callers. So a function that names one of them runs as a copy of itself, with the same
code, whose globals are a live view of its own. In that view they give stand-ins to their handlers.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from importlib import import_module
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ._libraries import NUMPY
from ._recipes import HANDLERS, Function

_NAMES = frozenset(["log_softmax", "logsumexp", "softmax"])  # in scipy.special
_MODULES = ("scipy", "scipy.special")
# Code with these could tell the view from the globals themselves.
_REVEALING_NAMES = frozenset("eval exec f_globals globals query".split())
_REVEALING_OPERATIONS = {opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME")}


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


@lru_cache(1024)
def _names_in(code: CodeType) -> frozenset[str]:
    """Of globals and attributes. There are none for code that must have its own globals."""
    codes = list(_with_inner(code))
    names = frozenset(name for each in codes for name in each.co_names)
    operations = {operation for each in codes for operation in each.co_code[::2]}
    return frozenset() if names & _REVEALING_NAMES or operations & _REVEALING_OPERATIONS else names


def _is_scipys(x: Any) -> bool:
    if type(x) is not FunctionType or x.__name__ not in _NAMES:
        return False
    return getattr(sys.modules["scipy.special"], x.__name__) is x


def _leads_to_scipy(function: FunctionType) -> bool:
    """Whether it names one of those, or a function of its own module that leads to one."""
    found, waiting = {function}, [function]
    while waiting:
        for name in _names_in(waiting.pop().__code__):
            x = function.__globals__.get(name)
            if _is_scipys(x) or (x is None and name in _NAMES):  # which is then an attribute
                return True
            if type(x) is FunctionType and x.__globals__ is function.__globals__ and x not in found:
                found.add(x)
                waiting.append(x)
    return False


def _call(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    takes_over = args and type(args[0]) is NUMPY.stand_in_type
    return (HANDLERS[original] if takes_over else original)(*args, **kwargs)


class _ModuleView:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _seen(getattr(self._module, name))

    def __reduce__(self) -> Any:
        return import_module, (self._module.__name__,)


def _seen(x: Any) -> Any:
    if type(x) is ModuleType and x.__name__ in _MODULES:
        return _ModuleView(x)
    return partial(_call, x) if _is_scipys(x) else x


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
        if type(x) is not FunctionType:
            return _seen(x) if type(x) is ModuleType else x
        known = self.functions.get(name)
        if known is None or known[0] is not x:
            is_followed = x.__globals__ is self.real and _leads_to_scipy(x)
            known = self.functions[name] = x, self.copy_of(x) if is_followed else _seen(x)
        return known[1]

    def copy_of(self, function: FunctionType) -> FunctionType:
        copy = FunctionType(
            function.__code__, self, function.__name__, function.__defaults__, function.__closure__
        )
        copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
        return copy


def redirected(body: Function) -> Function:
    """What to run for the body of a fused function: nearly always that itself."""
    if "scipy.special" in sys.modules and type(body) is FunctionType and _leads_to_scipy(body):
        return _GlobalsView(body.__globals__).copy_of(body)
    return body
