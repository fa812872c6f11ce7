"""A fused function on Dask's, pandas' and xarray's containers. It gets a stand-in for each: an
empty instance of a subclass, which records elementwise steps and leaves all else to the real one.
"""

from __future__ import annotations

import inspect
import math
import operator
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from types import MemberDescriptorType
from typing import Any

import numpy as np

from . import _journal
from ._core import MOST_NESTED
from ._kinds import DATA_ARRAY, DATA_FRAME, SERIES, Pandas, kind_of
from ._libraries import NUMBERS
from ._methods import Method, by_position, methods_of, xarrays_where
from ._one_by_one import call_in_place, call_rounded
from ._operators import READERS
from ._outlines import Function
from ._recipes import is_step
from ._sessions import STATES, Session, are_inert, real_of, with_reals

_BINARY = "add sub mul truediv floordiv mod pow lshift rshift and or xor".split()
_OTHERS = "lt le gt ge eq ne neg pos abs invert".split()
_FUNCTIONS = (np.clip, np.round, np.sinc, np.where)  # that are no ufuncs, and may be steps
# Methods that change nothing, unless they are given `out` or `inplace`.
_READERS = frozenset(
    READERS
    + "abs astype between clip count diff differentiate dropna fillna idxmax idxmin isel".split()
    + "isin isna isnull mask median notna notnull pct_change quantile rank reindex rename".split()
    + "roll round sel shift to_frame to_numpy where __array__".split()
    + "__bool__ __contains__ __float__ __getitem__ __int__ __repr__ __str__".split()
)
_OF_THE_CLASS = frozenset(["__array_priority__", "__pandas_priority__", "_typ"])
_OF_THE_OUTLINE: dict[str, Function] = {
    "dtype": lambda outline: outline.dtype,
    "ndim": lambda outline: len(outline.axes.shape),
    "shape": lambda outline: outline.axes.shape,
    "size": lambda outline: math.prod(outline.axes.shape),
}
_NOT_FORWARDED = frozenset(
    "__class__ __class_getitem__ __del__ __init__ __init_subclass__ __subclasshook__".split()
)


def _forward(x: Any, function: Function, only_reads: bool, /, *args: Any, **kwargs: Any) -> Any:
    """Calls the function on real containers. x is a stand-in, or was one."""
    state = STATES.get(id(x))
    if state is None:
        return function(*args, **kwargs)
    session, operands = state.session, (*args, *kwargs.values())
    if not only_reads or kwargs.get("out") is not None or kwargs.get("inplace"):
        session.prepare_to_write()
    session.expose(
        operands
    )  # which the result may share memory with, or the containers from now on
    result = session.present(function(*with_reals(args), **with_reals(kwargs)), operands)
    is_column = getattr(function, "args", None) == ("__getitem__",) and type(args[1]) is str
    _journal.write("fallback", function, None if is_column else "the container does this itself")
    return result


def _call_method(name: str, x: Any, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(x, name)(*args, **kwargs)


@cache
def _method(name: str, step: Method | None = None) -> Function:
    call, only_reads = partial(_call_method, name), step is not None or name in _READERS

    def method(x: Any, /, *args: Any, **kwargs: Any) -> Any:
        if step is not None and id(x) in STATES:
            operands = step.in_order(args, kwargs)
            result = (
                None if operands is None else STATES[id(x)].session.record(step, (x, *operands))
            )
            if result is not None:
                return result
        return _forward(x, call, only_reads, x, *args, **kwargs)

    method.__name__ = name
    return method


def _get_attribute(x: Any, name: str) -> Any:
    cls: Any = type(x).__base__
    if name == "__class__":
        return cls
    if name in _OF_THE_CLASS:
        return getattr(cls, name)
    step = methods_of(kind_of(cls)).get(name)
    if step is not None and hasattr(cls, name):
        return _method(name, step).__get__(x)
    pending = STATES[id(x)].step if name in _OF_THE_OUTLINE and id(x) in STATES else None
    if pending is not None and pending.outline.kind is not DATA_FRAME:
        return _OF_THE_OUTLINE[name](pending.outline)
    real = real_of(x)
    found = getattr(real, name)
    if name == "_references":  # which pandas' constructors take, to know when to copy
        return found
    if inspect.ismethod(found) and found.__self__ is real:
        return _method(name).__get__(x)
    return STATES[id(x)].session.present(found, [x])


def _length(x: Any) -> int:
    state = STATES.get(id(x))
    return state.step.outline.axes.shape[0] if state and state.step else len(real_of(x))


def _elementwise(
    x: Any, function: Function, call: Function, operands: Sequence[Any], outs: Sequence[Any]
) -> Any:
    """The function, as call(operands, outs) on real containers. Unlike other calls it keeps none of
    its operands."""
    session, everything = STATES[id(x)].session, (*operands, *outs)
    if outs:
        session.prepare_to_write()
        session.expose(outs)
    reals = [real_of(each) for each in everything]
    session.expose([y for y in reals if type(y) is not np.ndarray and not kind_of(type(y))])
    _journal.write("fallback", function, "the containers' own rules may apply to these operands")
    return session.present(call(reals[: len(operands)], reals[len(operands) :]), everything)


def _step(x: Any, function: Function, operands: Sequence[Any], outs: Sequence[Any] = ()) -> Any:
    """For an operator, or a function of NumPy's that Lanewise has too."""
    session = STATES[id(x)].session
    result = None if outs else session.record(function, operands)
    if result is not None:
        return result
    call = partial(call_rounded, function, fused=session.fused)
    return _elementwise(x, function, call, operands, outs)


def _lanewise_call(x: Any, function: Function, operands: Sequence[Any], outs: Sequence[Any]) -> Any:
    result = None if outs else STATES[id(x)].session.record(function, operands)
    if result is not None:
        return result
    return _elementwise(
        x, function, lambda a, out: function(*a, out=out[0] if out else None), operands, outs
    )


def _array_ufunc(x: Any, ufunc: Any, method: str, /, *operands: Any, **kwargs: Any) -> Any:
    if (
        isinstance(ufunc, np.ufunc)
        and is_step(ufunc)
        and method == "__call__"
        and kwargs.keys() <= {"out"}
    ):
        return _step(x, ufunc, operands, kwargs.get("out", ()))
    outs = kwargs.pop("out", ())
    if method == "__call__" and isinstance(ufunc, np.ufunc) and not kwargs and not outs:
        return _elementwise(x, ufunc, lambda reals, _: ufunc(*reals), operands, ())

    def call(_: Any, real: Any, *reals: Any, **keywords: Any) -> Any:
        more = {"out": reals[len(operands) :]} if outs else {}
        return real.__array_ufunc__(ufunc, method, *reals[: len(operands)], **keywords, **more)

    named = partial(call, getattr(ufunc, method) if method != "__call__" else ufunc)
    return _forward(x, named, method != "at" and not outs, x, *operands, *outs, **kwargs)


def _array_function(x: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if function in _FUNCTIONS and not kwargs and len(args) <= 3 - (function is np.round):
        return _step(x, function, args)
    types = tuple(cls.__base__ if hasattr(cls, "_lanewise_call") else cls for cls in types)

    def call(function: Any, real: Any, /, *args: Any, **kwargs: Any) -> Any:
        return real.__array_function__(function, types, args, kwargs)

    return _forward(x, partial(call, function), function.__name__ in _READERS, x, *args, **kwargs)


def _as_if_no_override(x: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """__array_function__ for a container that has none."""
    takes_numbers = not kwargs and all(y is None or type(y) in NUMBERS for y in args[1:])
    if function in (np.clip, np.round) and takes_numbers and id(x) in STATES:
        return _step(x, function, args)
    state, step = STATES.get(id(x)), by_position(function, args, kwargs)
    result = state.session.record(*step) if state and step else None
    if state and result is not None and (pending := STATES[id(result)].step):
        state.session.compute([pending], "NumPy's function gives a real array, not a container")
        return pending.parts[0]
    if all(cls is np.ndarray or cls.__array_function__ is _as_if_no_override for cls in types):
        return np.empty(0).__array_function__(function, (), args, kwargs)
    return _forward(x, function, False, *args, **kwargs)  # another type may refuse what this adds


def where_by_name(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    """In the place of xarray.where, which takes its arguments apart by itself."""
    state = next(filter(None, map(STATES.get, map(id, args))), None)
    is_plain = len(args) == 3 and not kwargs
    result = state.session.record(xarrays_where, args) if state and is_plain else None
    return original(*args, **kwargs) if result is None else result


def _operators(name: str) -> dict[str, Function]:
    function = getattr(operator, f"__{name}__")

    def in_place(x: Any, other: Any) -> Any:
        fused = STATES[id(x)].session.fused
        return _elementwise(
            x, function, lambda a, out: call_in_place(name, out[0], a[0], fused), [other], [x]
        )

    methods: dict[str, Function] = {f"__{name}__": lambda *xs: _step(xs[0], function, xs)}
    if name in _BINARY:
        methods[f"__r{name}__"] = lambda x, other: _step(x, function, (other, x))
        methods[f"__i{name}__"] = in_place
    return methods


@cache
def _stand_in_class(cls: type) -> type:
    members: dict[str, Any] = {}
    inherited = {name: x for base in reversed(cls.__mro__) for name, x in vars(base).items()}
    for name, member in inherited.items():
        if name in _NOT_FORWARDED:
            continue
        if isinstance(member, classmethod):  # these make real containers
            members[name] = getattr(cls, name)
        elif name.startswith("__") and callable(member):
            members[name] = _method(name)
    own: dict[str, Function] = {
        "__array_ufunc__": _array_ufunc,
        "__array_function__": _array_function,
    }
    own["__len__"] = _length
    for name in _BINARY + _OTHERS:
        own |= _operators(name)
    members |= {name: method for name, method in own.items() if name in members}
    if kind_of(cls) in (SERIES, DATA_FRAME, DATA_ARRAY):
        members.setdefault("__array_function__", _as_if_no_override)
    members |= {
        "__new__": staticmethod(lambda _, *args, **kwargs: cls(*args, **kwargs)),
        "__getattribute__": _get_attribute,
        "__getattr__": _get_attribute,
        "_lanewise_call": _lanewise_call,
        "_lanewise_forward": _forward,
    }
    subclass = type(cls.__name__, (cls,), {"__slots__": (), "__module__": cls.__module__})
    for name, member in members.items():  # only now, since xarray inspects each new subclass
        setattr(subclass, name, member)
    return subclass


@cache
def _slots(cls: type) -> list[Any]:
    members = (member for base in cls.__mro__ for member in vars(base).values())
    return [member for member in members if isinstance(member, MemberDescriptorType)]


def _become_real(x: Any, real: Any) -> None:
    cls: Any = type(real)
    object.__setattr__(x, "__class__", cls)
    for slot in _slots(cls):
        with suppress(AttributeError):  # it is empty
            slot.__set__(x, slot.__get__(real))
    if cls.__dictoffset__:
        vars(x).update(vars(real))
    if isinstance(kind_of(cls), Pandas):  # whose flags refer to their owner, weakly
        allows = real.flags.allows_duplicate_labels
        vars(x)["_flags"] = sys.modules["pandas"].Flags(x, allows_duplicate_labels=allows)


def _unwrapped(x: Any, depth: int = 0) -> Any:
    """With the real containers in their stand-ins' places, so that an argument is itself again."""
    if type(x) not in (tuple, list, dict) or depth == MOST_NESTED:
        return real_of(x) if id(x) in STATES else x
    items = list(x.values() if type(x) is dict else x)
    reals = items if are_inert(items) else [_unwrapped(item, depth + 1) for item in items]
    if all(map(operator.is_, items, reals)):
        return x
    if type(x) is tuple:
        return tuple(reals)
    for key, real in zip(list(x) if type(x) is dict else range(len(x)), reals, strict=True):
        x[key] = real  # in place, since the caller may have it already
    return x


def _close(session: Session) -> None:
    """What is still pending, after an interrupt, is computed if it is ever used."""
    session.is_open, session.array_stand_in = False, None
    for key, state in list(session.states.items()):
        x = state()
        if x is not None and state.step is None:
            _become_real(x, state.real)
            del STATES[key], session.states[key]


class _Caller:
    """Fusing this gives a way to call any function as a fused one with this name."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, function: Function, /, *arrays: Any) -> Any:
        return function(*arrays)


@lru_cache(256)
def _fused_caller(fuse: Callable[[Function], Function], name: str) -> Function:
    return fuse(_Caller(name))


def _call_on_stand_ins(session: Session, body: Function, given: list[Any], names: list[str]) -> Any:
    """The last of those given are keywords, with these names."""
    faces = {id(x): session.stand_in(type(x), x) for x in given if kind_of(type(x))}
    session.arguments.update(faces)
    arrays = [x for x in given if type(x) is np.ndarray]

    def call(*stand_ins: Any) -> Any:
        faces.update(zip(map(id, arrays), stand_ins, strict=True))
        session.array_stand_in = stand_ins[0] if stand_ins else None
        all_faces, count = [faces.get(id(x), x) for x in given], len(given) - len(names)
        faces.clear()
        try:
            return body(*all_faces[:count], **dict(zip(names, all_faces[count:], strict=True)))
        finally:
            session.array_stand_in = None

    if not arrays:
        return call()
    session.expose(arrays)
    return session.fused(call, *arrays)


def call_on_containers(
    fuse: Callable[[Function], Function], name: str, body: Function, args: Any, kwargs: Any
) -> Any:
    """Within another fused function's call on containers, the steps join that one's."""
    given = [*args, *kwargs.values()]
    if any(id(x) in STATES for x in given):
        return body(*args, **kwargs)
    session = Session(name, _fused_caller(fuse, name), _stand_in_class)
    try:
        result = _call_on_stand_ins(session, body, given, list(kwargs))
        session.store_all(_journal.RETURNS)
        result = _unwrapped(result)  # which ends its stand-ins before _close would change them
        return result
    except Exception:
        with suppress(Exception):  # the function may have left results outside itself
            session.store_all()
        raise
    finally:
        _close(session)
