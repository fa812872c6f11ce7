"""The package's functions: one for each row of the table, and a few that are several steps."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arguments import is_data
from ._function import Function
from ._libraries import NUMPY
from ._table import (
    BF16,
    BOOL,
    C64,
    F16,
    F32,
    F64,
    I64,
    OPERATIONS,
    U64,
    Operation,
    is_integer,
    part_of,
    range_of,
)
from ._trace import Input, Step, Trace
from ._traced import FUNCTIONS, Traced

_ABOUT = """
The arguments broadcast. They may be arrays of NumPy, PyTorch or any DLPack producer, lists or
numbers. The result is `out`, or an array of the same library with the dtype and memory order that
it would give."""


class Builtin(Function):
    """One of lanewise's own functions. Its body gets the trace, and then the arguments."""

    def __init__(
        self, name: str, text: str, body: Callable[..., Any], op: Operation | None = None
    ) -> None:
        self.__name__ = self.__qualname__ = name
        self.__module__, self.__doc__, self._op = "lanewise", f"{text}\n{_ABOUT}", op
        super().__init__(
            body,
            f"lanewise.{name}",
            op.parameters if op else body.__code__.co_varnames[1 : body.__code__.co_argcount],
        )
        self._out_place = len(self._parameters)

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        defaults = () if self._op else self._body.__defaults__ or ()
        defaults = (*[inspect.Parameter.empty] * (len(self._parameters) - len(defaults)), *defaults)
        own = [
            inspect.Parameter(name, kind, default=x)
            for name, x in zip(self._parameters, defaults, strict=True)
        ]
        return inspect.Signature([*own, inspect.Parameter("out", kind, default=None)])

    def __repr__(self) -> str:
        return f"<lanewise function {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) == len(self._parameters) + 1 and "out" not in kwargs:
            return self(*args[:-1], out=args[-1], **kwargs)
        return super()._call(*args, **kwargs)

    def _is_operand(self, x: Any) -> bool:
        return is_data(x) if self.__name__ == "astype" else x is not None

    def _prepare(self, trace: Trace, outs: Sequence[Input]) -> None:
        trace.wanted = outs[0].type if outs and self._op else None

    def _inline(self, trace: Trace, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if kwargs or len(args) != len(self._parameters):
            try:
                bound = self.__signature__.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{self._where}: {error}") from None
            bound.apply_defaults()
            args = bound.args[:-1]
        if trace.library is not NUMPY and all(
            x.is_weak if isinstance(x, Traced) else np.isscalar(x) for x in args
        ):
            # Alone, numbers would get NumPy's precision, and not the library's default.
            return self(*(x.pinned() if isinstance(x, Traced) else x for x in args))
        return self._body(trace, *args)


def _define(
    names: Sequence[str], text: str, body: Callable[..., Any], op: Operation | None = None
) -> None:
    FUNCTIONS.update(dict.fromkeys(names, Builtin(names[0], text, body, op)))


def _from_table(op: Operation) -> None:
    text = (
        f"{op.text[0].upper() if op.text.startswith(('the ', 'a, ')) else op.text[0]}{op.text[1:]}"
    )
    _define(
        op.names,
        f"{text}, for each element.",
        lambda trace, *operands: trace.apply(op, operands),
        op,
    )


for _op in OPERATIONS.values():
    _from_table(_op)


def _composite(*aliases: str) -> Callable[[Callable[..., Any]], None]:
    return lambda body: _define([body.__name__.strip("_"), *aliases], body.__doc__ or "", body)


@_composite("clamp")
def _clip(trace: Trace, x: Any, min: Any = None, max: Any = None) -> Any:
    """x, raised to min and then lowered to max. Either bound may be None."""
    x = trace.lift(x)

    def bound(given: Any) -> Any:
        """A Python int beyond the dtype stands for that end of it."""
        value = None if given is None else trace.lift(given)
        if value is None or type(value.value) is not int or not is_integer(x.type) or x.is_weak:
            return value
        values = range_of(x.type)
        return value if value.value in values else values[0 if value.value < 0 else -1]

    low, high = bound(min), bound(max)
    if low is None:
        return x if high is None else trace.apply(OPERATIONS["Minimum"], (x, high))
    return (
        trace.apply(OPERATIONS["Maximum"], (x, low))
        if high is None
        else trace.apply(OPERATIONS["Clamp"], (x, low, high))
    )


@_composite("around")
def _round(trace: Trace, x: Any, decimals: Any = 0) -> Any:
    """x to this many decimal places, with ties going to the even neighbour."""
    x, decimals = trace.lift(x), operator.index(decimals)
    if x.type >= C64:
        return FUNCTIONS["complex"](
            *(FUNCTIONS["round"](part, decimals) for part in (x.real, x.imag))
        )
    if x.type == BOOL or (x.type >= F16 and not decimals):
        return trace.apply(OPERATIONS["Round"], (x,))
    if x.type < F16 and decimals >= 0:
        return trace.cast(x, x.type)
    wide = trace.cast(x, x.type if x.type >= U64 else I64)
    step = Step(
        _core.ROUND_DECIMALS, wide.type, wide.type, (wide.index,), max(-999, min(decimals, 999))
    )
    return trace.cast(trace.record(step, wide.type, wide.level), x.type)


@_composite()
def _isclose(
    trace: Trace, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> Any:
    """a == b, or both are finite and abs(a - b) <= atol + rtol * abs(b), for each element."""
    values = [trace.lift(x) for x in (a, b, rtol, atol)]
    dtype = trace.library.promote(values[:2])
    a, b, rtol, atol = values
    if dtype >= C64:
        close = (a == b) | (
            FUNCTIONS["isfinite"](a)
            & FUNCTIONS["isfinite"](b)
            & (abs(a - b) <= atol + rtol * abs(b))
        )
    else:
        close = trace.emit("IsClose", dtype if dtype >= F16 else F64, *values)
    return close | (FUNCTIONS["isnan"](a) & FUNCTIONS["isnan"](b)) if equal_nan else close


@_composite()
def _nan_to_num(
    trace: Trace, x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    """x with NaN and the infinities replaced; these by default become the largest finite values."""
    x = trace.lift(x)
    if x.type >= C64:
        return FUNCTIONS["complex"](
            *(FUNCTIONS["nan_to_num"](part, nan, posinf, neginf) for part in (x.real, x.imag))
        )
    if x.type < F16:
        return trace.cast(x, x.type)
    digits, top = {F16: (11, 16), BF16: (8, 128), F32: (24, 128), F64: (53, 1024)}[x.type]
    largest = math.ldexp(1 - 2.0**-digits, top)
    others = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    return trace.emit("NanToNum", x.type, x, *map(trace.lift, others))


@_composite()
def _addcmul(trace: Trace, x: Any, a: Any, b: Any, value: Any = 1) -> Any:
    """x + (value*a) * b, with the last two steps fused, for each element."""
    return trace.apply(OPERATIONS["Addcmul"], (x, a, b, value))


@_composite()
def _addcdiv(trace: Trace, x: Any, a: Any, b: Any, value: Any = 1) -> Any:
    """x + (value*a) / b, for each element. Integers truncate."""
    return trace.apply(OPERATIONS["Addcdiv"], (x, a, b, value))


@_composite()
def _real(trace: Trace, x: Any) -> Any:
    """The real part of x, as a new array."""
    x = trace.lift(x)
    return trace.cast(x, part_of(x.type))


@_composite()
def _positive(trace: Trace, x: Any) -> Any:
    """A copy of x."""
    x = trace.lift(x)
    return trace.cast(x, x.type)


@_composite()
def _astype(trace: Trace, x: Any, dtype: Any) -> Any:
    """x in another dtype, rounded once."""
    return trace.cast(trace.lift(x), trace.library.number(dtype))


def _is_infinity(trace: Trace, x: Any, infinity: float) -> Any:
    x = trace.lift(x)
    if x.type >= C64:
        raise TypeError(f"{trace.name}: x has dtype {x.dtype}; accepted: a real dtype")
    return (
        trace.emit("Eq", x.type, x, trace.lift(infinity))
        if x.type >= F16
        else trace.emit("IsInf", x.type, x)
    )


@_composite()
def _isposinf(trace: Trace, x: Any) -> Any:
    """x is positive infinity, for each element."""
    return _is_infinity(trace, x, math.inf)


@_composite()
def _isneginf(trace: Trace, x: Any) -> Any:
    """x is negative infinity, for each element."""
    return _is_infinity(trace, x, -math.inf)
