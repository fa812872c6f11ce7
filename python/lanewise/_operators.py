"""What stand-ins do: each of an array's operators and functions either records a step, or falls
back on the array's own library."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from . import _core
from ._along import rearranged
from ._arguments import is_stand_in, library_of
from ._bodies import BODIES, Body, body_of
from ._core import ONLY_READS, Fallback
from ._draft import Draft, Drafted, Input
from ._functions import Call, Function
from ._libraries import NUMBERS, NUMPY, Foreign, Library, is_foreign


class Operator(Function, _core.Operator):
    """Stands for one of a library's own functions. It records only the kinds of call that the
    original accepts, and for which that gives the same dtype."""

    _ours: Function | None = None

    def __init__(
        self,
        original: Callable[..., Any],
        body: Body,
        in_place: bool = False,
        most_positional: int | None = None,
        home: Library | None = None,
    ) -> None:
        super().__init__(body, body.name)
        self._original, self._in_place = original, in_place
        self._most_positional = most_positional or len(body.parameters)
        self._home = home  # for a function of one library that takes the arrays of others too

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        libraries = {
            library_of(x)
            for x in args
            if is_stand_in(x) or is_foreign(x) or isinstance(x, np.ndarray)
        }
        if self._home and not (self._body.op and self._body.op.is_function):
            libraries.add(self._home)
        if len(libraries) > 1:
            return Fallback(self._call_mixed)(*args, **kwargs)
        return super()._call(*args, **kwargs)

    def _call_on_lists(self, /, *args: Any, **kwargs: Any) -> Any:
        """A ufunc takes a list among its inputs for an array."""
        if self._body.op is None or len(args) != len(self._body.parameters):
            return Fallback(self._original)(*args, **kwargs)
        return self(*(np.asarray(x) if type(x) in (list, tuple) else x for x in args), **kwargs)

    def _call_on_tensors(self, /, *args: Any, **kwargs: Any) -> Any:
        """Under a tracer or a transform, where they get no stand-ins."""
        from ._torch_operators import take_step

        return take_step(self, args, kwargs)

    def _call_mixed(self, /, *args: Any, **kwargs: Any) -> Any:
        """NumPy's arrays go with any other library's, as they do in lanewise's own functions."""
        try:
            return self._original(*args, **kwargs)
        except (TypeError, RuntimeError):
            if self._in_place:
                raise
        if self._ours is None:
            self._ours = Function(self._body, self._body.name)
        return self._ours(*args, **kwargs)

    def _examples(self, library: Library, values: Sequence[Drafted]) -> list[Any]:
        return [library.example(x) for x in values]

    def _record(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Drafted:
        if call.count > self._most_positional:
            raise TypeError("it has more arguments than the step takes")
        result = super()._record(draft, call, values, outs)
        refuse_what_may_differ(draft, self._body.name, values, result)
        library = draft.library
        if isinstance(library, Foreign):
            return result
        more = {}
        if outs and not self._in_place:
            more["out"] = library.example(Drafted(draft, 0, outs[0].type, result.level))
        examples = self._examples(library, values)
        try:
            dtype = library.try_out(call.invoke, self._original, examples, **more).dtype
        except Exception as error:
            raise TypeError("its library refuses these arguments") from error
        if dtype != library.dtype(outs[0].type if outs else result.type):
            raise TypeError("its library gives another dtype")
        return result


def refuse_what_may_differ(
    draft: Draft, name: str, values: Sequence[Drafted], result: Drafted
) -> None:
    """For some values a library raises an error or warns, or returns its argument itself."""
    second = values[0 if name.startswith("swapped") else -1]
    name = name.removeprefix("swapped ")
    if result.type.is_half and name in ("floor_divide", "remainder", "fmod"):
        differs = not second.is_weak and second.type != result.type  # PyTorch may not round it
    elif result.type.is_float or name == "astype":
        differs = name == "astype" and values[0].type.is_complex and not result.type.is_complex
    elif name == "power":
        differs = not second.is_weak
    elif name in ("floor_divide", "remainder", "fmod"):
        differs = not draft.library.follows_numpy and not (second.is_weak and second.pinned())
    else:
        differs = name in ("round", "nan_to_num", "reciprocal", "hardtanh", "threshold")
    if differs:
        raise TypeError("its library treats some values of this dtype in its own way")


def _swapped(body: Body) -> Body:
    return body._replace(
        name=f"swapped {body.name}", function=lambda draft, b, a: body.function(draft, a, b)
    )


def _apply_swapped(original: Callable[..., Any], b: Any, a: Any) -> Any:
    return original(a, b)


def power_operator(original: Callable[..., Any], in_place: bool) -> Callable[..., Any]:
    def to_the(exponent: float) -> Operator:
        body = BODIES["power"]._replace(
            function=lambda draft, x, y: x**exponent if x.type.is_float else x**y
        )
        return Operator(original, body, in_place)

    simple = {exponent: to_the(exponent) for exponent in (2, 0.5, -1)}
    general = Operator(original, BODIES["power"], in_place)

    def power(*args: Any, **kwargs: Any) -> Any:
        is_by_number = len(args) == 2 and type(args[1]) in (int, float)
        if is_by_number and type(args[0]) not in NUMBERS:
            return simple.get(args[1], general)(*args, **kwargs)
        return general(*args, **kwargs)

    return power


def _assign(value: Any, out: Any) -> Any:
    out[...] = value
    return out


def _copy(draft: Draft, x: Drafted) -> Drafted:
    return draft.cast(x, x.type)


COPY = body_of(_copy)
ASSIGN = Operator(_assign, COPY)
_RESHAPING = ("flatten", "ravel", "reshape", "view")


def _place_units(draft: Draft, x: Drafted, axes: tuple[int, ...]) -> Drafted:
    return rearranged(_core.PLACE_UNITS, x, axes)


class AxesFunction(Function):
    """A step of our own, whose one option is a tuple of ints."""

    def _is_operand(self, x: Any) -> bool:
        return type(x) is not tuple


_place = AxesFunction(body_of(_place_units), "view")


def _keeps_sequence(function: Callable[..., Any], args: Sequence[Any]) -> bool:
    """Whether the view has its elements in their old sequence."""
    if function is not operator.getitem:
        return function.__name__ in (*_RESHAPING, "expand_dims", "squeeze", "unsqueeze")
    keys = args[0] if type(args[0]) is tuple else args
    return all(key.step is None if type(key) is slice else type(key) is not tuple for key in keys)


def _with_other_units(x: Any, take: Callable[[Any], Any]) -> Any:
    """The view as a step, if it only adds or removes axes of length 1."""
    library, before = _core.library_behind(x), tuple(x.shape)
    later = library.for_later(take, x)
    if later is None:
        return NotImplemented
    after = take(library.hollow(before)).shape
    if not 0 < len(after) <= _core.MOST_AXES or _long(after) != _long(before):
        return NotImplemented
    view = _place(x, tuple(axis for axis, length in enumerate(after) if length == 1))
    return view if _core.mark_view(view, x, later) else NotImplemented


def _long(shape: Sequence[int]) -> list[int]:
    return [length for length in shape if length != 1]


def _view_later(function: Callable[..., Any], x: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A view of a pending value, as its steps on the same view of the arrays under it."""
    if not _core.is_basic_index((*args, *kwargs.values())):
        return NotImplemented

    def take(whole: Any) -> Any:
        return function(whole, *args, **kwargs)

    arrays = _core.arrays_under(x)
    if arrays is None:
        may_be_step = _core.follows_rows(x) and _keeps_sequence(function, args)
        return _with_other_units(x, take) if may_be_step else NotImplemented
    shape, library = x.shape, _core.library_behind(x)
    may_copy = function.__name__ in _RESHAPING
    if may_copy and not all(a.shape == shape and _is_row_major(a) for a in arrays):
        return NotImplemented
    views = tuple(take(a if a.shape == shape else library.broadcast(a, shape)) for a in arrays)
    view = _core.replay(x, views) if views[0].ndim else NotImplemented
    return view if _core.mark_view(view, x, take) else NotImplemented


def _is_row_major(x: Any) -> bool:
    return bool(x.is_contiguous() if hasattr(x, "is_contiguous") else x.flags.c_contiguous)


def viewing(function: Callable[..., Any], **more: Any) -> Fallback:
    """For a function that gives a view of its first argument."""
    return Fallback(function, ONLY_READS, if_pending=partial(_view_later, function), **more)


def _transposed(x: Any) -> Any:
    return x.T


_BINARY = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"},
    **{"floordiv": "floor_divide", "mod": "remainder"},
    **{"lshift": "left_shift", "rshift": "right_shift"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}
_OTHERS = {
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal", "neg": "negative", "abs": "absolute", "invert": "invert"},
}


@cache
def python_operators() -> dict[str, Any]:
    """By the names of their methods."""
    methods: dict[str, Any] = {}
    for symbol, name in {**_BINARY, **_OTHERS, "pow": "power"}.items():
        original, body = getattr(operator, f"__{symbol}__"), BODIES[name]
        methods[f"__{symbol}__"] = Operator(original, body)
        if symbol not in _OTHERS:
            methods[f"__r{symbol}__"] = Operator(partial(_apply_swapped, original), _swapped(body))
            methods[f"__i{symbol}__"] = Operator(getattr(operator, f"__i{symbol}__"), body, True)
    methods["__pow__"] = power_operator(operator.pow, False)
    methods["__ipow__"] = power_operator(operator.ipow, True)
    for name in ("matmul", "divmod"):
        function = getattr(operator, name, divmod)
        methods[f"__{name}__"] = Fallback(function, ONLY_READS)
        methods[f"__r{name}__"] = Fallback(partial(_apply_swapped, function), ONLY_READS)
    conversions: list[Any] = [bool, int, float, complex, operator.index, repr, str, format]
    for conversion in conversions:
        methods[f"__{conversion.__name__}__"] = Fallback(conversion, ONLY_READS)
    methods["__getitem__"] = viewing(operator.getitem)
    methods["__setitem__"] = Fallback(operator.setitem, assign=ASSIGN)
    methods["T"] = property(viewing(_transposed))
    return methods


def _rows(iterate: Fallback, x: Any) -> Any:
    """NumPy's own iterator would be a way to the real array, but is quicker."""
    is_short = x.ndim == 1 and type(x) is NUMPY.stand_in_type and len(x) <= 64
    return (x[i] for i in range(len(x))) if x.ndim > 1 or is_short else iterate(x)


# Methods and functions that change nothing, unless they are given a second array.
READERS = (
    "all amax amin any argmax argmin argsort clone contiguous copy count_nonzero cumprod cumsum "
    "empty_like full_like item max mean min nonzero norm ones_like prod std sum tolist "
    "var zeros_like"
).split()
VIEWS = (
    "expand_dims movedim moveaxis permute ravel reshape squeeze swapaxes transpose unsqueeze view"
).split()

_OWN = (
    "__array_finalize__ __array_struct__ __buffer__ __class__ __class_getitem__ __del__ __dict__ "
    "__getattribute__ __init__ __init_subclass__ __len__ __module__ __new__ __release_buffer__ "
    "__slots__ __subclasshook__ __weakref__ __array_ufunc__ __array_function__ dtype ndim shape"
).split()


def imitation_of(array_type: type, has_buffer: bool = False) -> type:
    """A type of stand-in with all the members of this type of array."""
    stand_in_type = _core.new_stand_in_type(has_buffer)
    members: dict[str, Any] = {}
    for name in set(dir(array_type)) - set(_OWN):
        member = getattr(array_type, name, None)
        if name == "__hash__" and member is None:
            members[name] = None
        elif name in python_operators():
            members[name] = python_operators()[name]
        elif not callable(member):
            members[name] = property(Fallback(operator.attrgetter(name), ONLY_READS))
        elif name in VIEWS and name != "view":  # whose argument is a dtype
            members[name] = viewing(member)
        else:
            members[name] = Fallback(member, 1 if name in READERS else _core.MAY_WRITE)
    for name in {"__array__", "__dlpack__"} & members.keys():
        members[name] = Fallback(getattr(array_type, name), _core.EXPOSES)
    if "__iter__" in members:
        iterate = members["__iter__"]
        members["__iter__"] = lambda x: _rows(iterate, x)
        members["__reversed__"] = lambda x: (x[i] for i in reversed(range(len(x))))
    members["__setattr__"] = Fallback(setattr)
    for name, member in members.items():
        setattr(stand_in_type, name, member)
    for name in ("__array_ufunc__", "__array_function__"):
        if not hasattr(array_type, name) and not issubclass(array_type, np.generic):
            delattr(stand_in_type, name)
    return stand_in_type


def imitate_foreign(library: Library, array_type: type) -> None:
    library.array_type, library.stand_in_type = array_type, imitation_of(array_type)
    library.stand_in_type.__getattr__ = Fallback(getattr, ONLY_READS)
    jax = sys.modules.get("jax")
    if jax is not None and issubclass(array_type, jax.Array):
        # JAX's functions take no stand-in, but they do take one for a container of its real array.
        real = Fallback(lambda x: [[x]], _core.EXPOSES)
        library.stand_in_type.__jax_array__ = lambda x: real(x)[0][0]
        jax.tree_util.register_pytree_node(
            library.stand_in_type, lambda x: (real(x)[0], None), lambda _, arrays: arrays[0]
        )
