"""Whether a function is *sealed*: whether it has no way to any array but its arguments, nor to any
code but NumPy's and the like. Such a function cannot tell if more is put off than usual."""

from __future__ import annotations

import builtins
import dis
from collections.abc import Iterator
from functools import lru_cache
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from . import _core

_PACKAGES = frozenset(["cmath", "lanewise", "math", "numpy", "scipy"])
_PLAIN = frozenset([type(None), bool, int, float, complex, str, slice, range, np.ufunc])
_BUILTINS = frozenset(
    id(getattr(builtins, name))
    for name in (
        "abs all any bool complex dict divmod enumerate float int isinstance len list map max min "
        "pow range reversed round slice sorted sum tuple zip AssertionError TypeError ValueError"
    ).split()
)
_COMPILED = frozenset("ctypeslib ma nditer nested_iters random".split())  # in NumPy
MOST_FOLLOWED = 32  # functions


def with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner(constant)


@lru_cache(1024)
def _globals_named(code: CodeType) -> tuple[str, ...] | None:
    """By it and the functions in it. None if it has other ways out."""
    names: set[str] = set()
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("IMPORT_NAME", "LOAD_NAME", "STORE_GLOBAL"):
            return None
        if instruction.opname == "LOAD_GLOBAL":
            names.add(instruction.argval)
    for constant in code.co_consts:
        inner = _globals_named(constant) if isinstance(constant, CodeType) else ()
        if inner is None:
            return None
        names.update(inner)
    return None if any(name.startswith("_") for name in set(code.co_names) - names) else (*names,)


def _is_harmless(x: Any, followed: set[FunctionType]) -> bool:
    kind = type(x)
    if kind is ModuleType:
        return x.__name__.partition(".")[0] in _PACKAGES
    if kind in _PLAIN or id(x) in _BUILTINS or isinstance(x, np.number | np.dtype):
        return True
    if getattr(kind, "_plain_type", None) is kind:
        return True
    if kind is tuple:
        return all(_is_harmless(item, followed) for item in x)
    if isinstance(x, _core.Fused):
        return _is_harmless(x.__wrapped__, followed)  # type: ignore[attr-defined]
    if kind in (FunctionType, BuiltinFunctionType, type, type(np.sum)):
        home = x.__globals__.get("__name__") if kind is FunctionType else x.__module__
        if str(home).partition(".")[0] in _PACKAGES:
            return not getattr(x, "__closure__", None)
    return kind is FunctionType and is_sealed(x, followed)


def _reached_by(function: FunctionType) -> list[Any] | None:
    """Its globals, closure and defaults. None if it has other ways out."""
    names, own = _globals_named(function.__code__), function.__globals__
    if names is None or function.__dict__:
        return None
    try:
        reached = [own[name] if name in own else vars(builtins)[name] for name in names]
        reached += [cell.cell_contents for cell in function.__closure__ or ()]
    except (KeyError, ValueError):  # one has no value yet
        return None
    return [*reached, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


def is_sealed(function: Any, followed: set[FunctionType]) -> bool:
    """As its globals and its closure now stand. Those in the set are being looked into already."""
    if type(function) is not FunctionType or len(followed) == MOST_FOLLOWED:
        return False
    if function in followed:
        return True
    followed.add(function)
    reached = _reached_by(function)
    return reached is not None and all(_is_harmless(x, followed) for x in reached)


def _wants_real_arrays(x: Any) -> bool:
    """For a name in code, or something harmless."""
    if type(x) is tuple:
        return any(map(_wants_real_arrays, x))
    path = x.__name__ if type(x) is ModuleType else f"{getattr(x, '__module__', '')}"
    parts = {x} if type(x) is str else {*path.split("."), getattr(x, "__name__", "")}
    return ("scipy" in parts and "special" not in parts) or not parts.isdisjoint(_COMPILED)


def keeps_to_numpy(function: Any) -> bool:
    """Whether it is sealed, and names no code that might refuse a stand-in."""
    followed: set[FunctionType] = set()
    return is_sealed(function, followed) and not any(
        _wants_real_arrays((*(_reached_by(each) or ()), *code.co_names))
        for each in followed
        for code in with_inner(each.__code__)
    )
