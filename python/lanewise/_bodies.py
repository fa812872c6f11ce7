"""What each of the package's functions records: one step for a row of the table, and a few for the
others."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from inspect import Parameter, Signature
from types import SimpleNamespace
from typing import Any, NamedTuple

from . import _core
from ._draft import Draft, Drafted, Step
from ._table import BF16, BOOL, F16, F32, F64, I64, OPERATIONS, Operation


class Body(NamedTuple):
    """Its function gets the draft, and then the arguments."""

    name: str
    text: str
    function: Callable[..., Any]
    parameters: Sequence[str]
    defaults: Sequence[Any] = ()
    op: Operation | None = None

    @property
    def signature(self) -> Signature:
        defaults = *[Parameter.empty] * (len(self.parameters) - len(self.defaults)), *self.defaults
        return Signature(
            [
                Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=x)
                for name, x in zip(self.parameters, defaults, strict=True)
            ]
        )

    def record(self, draft: Draft, /, *args: Any, **kwargs: Any) -> Drafted:
        if kwargs or len(args) != len(self.parameters):
            try:
                bound = self.signature.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{draft.name}: {error}") from None
            bound.apply_defaults()
            args = bound.args
        return draft.lift(self.function(draft, *args))


def body_of(function: Callable[..., Any]) -> Body:
    code = function.__code__
    return Body(
        function.__name__.strip("_"),
        function.__doc__ or "",
        function,
        code.co_varnames[1 : code.co_argcount],
        function.__defaults__ or (),
    )


BODIES: dict[str, Body] = {}  # by every name


def _from_table(op: Operation) -> None:
    text = (
        f"{op.text[0].upper() if op.text.startswith(('the ', 'a, ')) else op.text[0]}{op.text[1:]}"
    )
    body = Body(
        op.names[0],
        f"{text}, for each element.",
        lambda draft, *operands: draft.apply(op, operands),
        op.parameters,
        op=op,
    )
    BODIES.update(dict.fromkeys(op.names, body))


for _op in OPERATIONS.values():
    _from_table(_op)


def _composite(*aliases: str) -> Callable[[Callable[..., Any]], None]:
    def define(function: Callable[..., Any]) -> None:
        body = body_of(function)
        BODIES.update(dict.fromkeys([body.name, *aliases], body))

    return define


@_composite("clamp")
def _clip(draft: Draft, x: Any, min: Any = None, max: Any = None) -> Any:
    """x, raised to min and then lowered to max. Either bound may be None."""
    x = draft.lift(x)

    def bound(given: Any) -> Any:
        """A Python int beyond the dtype stands for that end of it."""
        value = None if given is None else draft.lift(given)
        if value is None or type(value.number) is not int or not x.type.is_integer or x.is_weak:
            return value
        values = x.type.values
        return (
            value if value.number in values else draft.lift(values[0 if value.number < 0 else -1])
        )

    low, high = bound(min), bound(max)
    lone = high if low is None else low if high is None else None
    given = [x, *(b for b in (low, high) if b is not None)]
    # At a tie Clamp gives x no gradient, as PyTorch does if the bounds are numbers. If they are
    # tensors it gives half, as Maximum and Minimum do.
    shares = not draft.library.follows_numpy and not all(b.is_weak for b in given[1:])
    if shares and lone is None and (dtype := draft.ask(draft.library.promote, given)).is_float:
        return f.minimum(f.maximum(draft.cast(x, dtype), low), high)
    if not shares and lone is not None and (x.type.is_float or lone.type.is_float):
        low, high = (draft.lift(-math.inf), lone) if low is None else (lone, draft.lift(math.inf))
    if low is None:
        return x if high is None else draft.apply(OPERATIONS["Minimum"], (x, high))
    return (
        draft.apply(OPERATIONS["Maximum"], (x, low))
        if high is None
        else draft.apply(OPERATIONS["Clamp"], (x, low, high))
    )


@_composite("around")
def _round(draft: Draft, x: Any, decimals: Any = 0) -> Any:
    """x to this many decimal places, with ties going to the even neighbour."""
    x, decimals = draft.lift(x), operator.index(decimals)
    if x.type.is_complex:
        return f.complex(*(f.round(part, decimals) for part in (x.real, x.imag)))
    if x.type == BOOL or (x.type.is_float and not decimals):
        return draft.apply(OPERATIONS["Round"], (x,))
    if not x.type.is_float and decimals >= 0:
        return draft.cast(x, x.type)
    wide = draft.cast(x, x.type if x.type.is_float or x.type.size == 8 else I64)
    step = Step(
        _core.ROUND_DECIMALS, wide.type, wide.type, (wide.index,), max(-999, min(decimals, 999))
    )
    return draft.cast(draft.record(step, wide.type, wide.level), x.type)


@_composite()
def _isclose(
    draft: Draft, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> Any:
    """a == b, or both are finite and abs(a - b) <= atol + rtol * abs(b), for each element."""
    values = [draft.lift(x) for x in (a, b, rtol, atol)]
    dtype = draft.ask(draft.library.promote, values[:2])
    a, b, rtol, atol = values
    if dtype.is_complex:
        close = (a == b) | (f.isfinite(a) & f.isfinite(b) & (abs(a - b) <= atol + rtol * abs(b)))
    else:
        close = draft.emit("IsClose", dtype if dtype.is_float else F64, *values)
    return close | (f.isnan(a) & f.isnan(b)) if equal_nan else close


@_composite()
def _nan_to_num(
    draft: Draft, x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    """x with NaN and the infinities replaced; these by default become the largest finite values."""
    x = draft.lift(x)
    if x.type.is_complex:
        return f.complex(*(f.nan_to_num(part, nan, posinf, neginf) for part in (x.real, x.imag)))
    if not x.type.is_float:
        return draft.cast(x, x.type)
    digits, top = {F16: (11, 16), BF16: (8, 128), F32: (24, 128), F64: (53, 1024)}[x.type]
    largest = math.ldexp(1 - 2.0**-digits, top)
    others = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    return draft.emit("NanToNum", x.type, x, *map(draft.lift, others))


@_composite()
def _addcmul(draft: Draft, x: Any, a: Any, b: Any, value: Any = 1) -> Any:
    """x + (value*a) * b, with the last two steps fused, for each element."""
    return draft.apply(OPERATIONS["Addcmul"], (x, a, b, value))


@_composite()
def _addcdiv(draft: Draft, x: Any, a: Any, b: Any, value: Any = 1) -> Any:
    """x + (value*a) / b, for each element. Integers truncate."""
    return draft.apply(OPERATIONS["Addcdiv"], (x, a, b, value))


@_composite()
def _ldexp(draft: Draft, x: Any, n: Any) -> Any:
    """x * 2^n, rounded once, for each element. n is of an integer dtype."""
    x, n = draft.lift(x), draft.lift(n)
    if n.type.is_float:
        raise TypeError(f"{draft.name}: n has dtype {n.dtype}; accepted: an integer dtype")
    dtype = draft.ask(draft.library.working_type, (x, n), OPERATIONS["Ldexp"])
    return draft.emit("Ldexp", dtype, draft.cast(x, dtype), n)


@_composite()
def _real(draft: Draft, x: Any) -> Any:
    """The real part of x, as a new array."""
    x = draft.lift(x)
    return x.real


@_composite()
def _positive(draft: Draft, x: Any) -> Any:
    """A copy of x."""
    x = draft.lift(x)
    return draft.cast(x, x.type)


@_composite()
def _astype(draft: Draft, x: Any, dtype: Any) -> Any:
    """x in another dtype, rounded once."""
    return draft.cast(draft.lift(x), draft.library.type_of(dtype))


def _is_infinity(draft: Draft, x: Any, infinity: float) -> Any:
    x = draft.lift(x)
    if x.type.is_complex:
        raise TypeError(f"{draft.name}: x has dtype {x.dtype}; accepted: a real dtype")
    return (
        draft.emit("Eq", x.type, x, draft.lift(infinity))
        if x.type.is_float
        else draft.emit("IsInf", x.type, x)
    )


@_composite()
def _isposinf(draft: Draft, x: Any) -> Any:
    """x is positive infinity, for each element."""
    return _is_infinity(draft, x, math.inf)


@_composite()
def _isneginf(draft: Draft, x: Any) -> Any:
    """x is negative infinity, for each element."""
    return _is_infinity(draft, x, -math.inf)


def _on_drafted(body: Body, /, *args: Any, **kwargs: Any) -> Drafted:
    draft = next(x.draft for x in args if isinstance(x, Drafted))
    return body.record(draft, *args, **kwargs)


# The functions by name, for drafted values.
f: Any = SimpleNamespace(**{name: partial(_on_drafted, body) for name, body in BODIES.items()})
