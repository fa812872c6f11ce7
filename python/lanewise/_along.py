"""What the reductions, scans, norms and sorts record."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from numbers import Integral
from typing import Any

from . import _core
from ._bodies import Body, body_of
from ._draft import Axes, Draft, Drafted, Step, sorting_constant
from ._libraries import ARRAY
from ._table import ALONGS, BOOL, F32, F64, I64, Along, DType


class AlongBody(Body):
    """Its function has keywords of its own."""

    @property
    def signature(self) -> inspect.Signature:
        _, *parameters = inspect.signature(self.function).parameters.values()
        return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])

    def bind(self, where: str, args: Any, kwargs: Any) -> inspect.BoundArguments:
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{where}: {error}") from None
        bound.apply_defaults()
        return bound

    def record(self, draft: Draft, /, *args: Any, **kwargs: Any) -> Drafted:
        bound = self.bind(draft.name, args, kwargs)
        return draft.lift(self.function(draft, *bound.args, **bound.kwargs))


def along_body(function: Callable[..., Any]) -> AlongBody:
    return AlongBody(*body_of(function))


def option(
    draft: Draft, name: str, given: Any, convert: Callable[[Any], Any], accepted: str
) -> Any:
    """The draft then holds only for this value of it."""
    value = given.pinned() if isinstance(given, Drafted) else given
    try:
        return convert(value)
    except (TypeError, ValueError):
        raise TypeError(f"{draft.name}: {name} is {value!r}; accepted: {accepted}") from None


def _axis(given: Any) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or abs(int(given)) >> 63:
        raise TypeError
    return int(given)


def _real(given: Any) -> float:
    if isinstance(given, str) or given != given:
        raise TypeError
    return float(given)


def _flag(given: Any) -> bool:
    return bool(given if given in (False, True) else operator.index(given))


def one_axis(draft: Draft, axis: Any) -> tuple[int, ...]:
    return (option(draft, "axis", axis, _axis, "an int"),)


def axes_of(draft: Draft, axis: Any) -> Axes:
    def convert(given: Any) -> Axes:
        if given is None:
            return None
        return tuple(map(_axis, given if isinstance(given, tuple) else [given]))

    axes: Axes = option(draft, "axis", axis, convert, "an int, a tuple of ints or None")
    return axes


def real_of(draft: Draft, name: str, given: Any) -> float:
    number: float = option(draft, name, given, _real, "a real number")
    return number


def count_of(draft: Draft, name: str, given: Any) -> int:
    count: int = option(draft, name, given, _axis, "an int")
    if not 0 <= count < 1 << 62:
        raise ValueError(f"{draft.name}: {name} is {count}; accepted: 0 to the length of the axis")
    return count


def flag_of(draft: Draft, name: str, given: Any) -> bool:
    flag: bool = option(draft, name, given, _flag, "a bool")
    return flag


def rearranged(op: int, x: Drafted, axes: Axes = None) -> Drafted:
    return x.draft.record(Step(op, x.type, x.type, (x.index,), None, axes), x.type, ARRAY)


def emit(name: str, x: Drafted, axes: Axes, dtype: DType, parameter: float = 0) -> Drafted:
    """A row of the table, with its axes kept and its result rounded once to this dtype."""
    step = Step(ALONGS[name].number, x.type, dtype, (x.index,), float(parameter), axes)
    return x.draft.record(step, dtype, ARRAY)


def _result_type(draft: Draft, along: Along, x: Drafted) -> DType:
    if not along.takes(x.type):
        raise TypeError(f"{draft.name}: x has dtype {x.dtype}; accepted: any but a complex one")
    return draft.ask(draft.library.along_type, [x], along.rule)


def apply(
    draft: Draft, name: str, x: Any, axes: Axes, parameter: float = 0, dtype: Any = None
) -> Drafted:
    """In the dtype that the library would choose. As in NumPy, a dtype that is given is that of
    the elements too."""
    along, x = ALONGS[name], draft.lift(x)
    if x.is_weak:
        x = draft.cast(x, draft.ask(draft.library.promote, [x]))
    if dtype is None:
        result = _result_type(draft, along, x)
    elif isinstance(dtype, Drafted):
        raise TypeError(f"{draft.name}: dtype is an array or a number; accepted: a dtype")
    else:
        was_complex, x = x.type.is_complex, draft.cast(x, draft.library.type_of(dtype))
        if was_complex and not x.type.is_complex:
            raise TypeError(f"{draft.name}: dtype is {x.dtype}, but x is complex")
        if along.rule != "SUMMED" and not x.type.is_float:
            raise TypeError(f"{draft.name}: dtype is {x.dtype}; accepted: a floating dtype")
        result = x.type if along.rule == "SUMMED" else _result_type(draft, along, x)
    if result.is_float and not x.type.is_float:
        x = draft.cast(x, F64)
    out = draft.wanted
    if out is not None and out.is_float and result.is_float and dtype is None:
        draft.check_cast(result, out)
        result = out if result.is_complex else out.part
    if along.rule == "TRUTH":
        return draft.cast(emit(name, x, axes, BOOL), result)
    return emit(name, x, axes, result, parameter)


def reduce(
    draft: Draft,
    name: str,
    x: Any,
    axis: Any,
    keepdims: Any,
    parameter: float = 0,
    dtype: Any = None,
) -> Drafted:
    axes = axes_of(draft, axis)
    y = apply(draft, name, x, axes, parameter, dtype)
    if not flag_of(draft, "keepdims", keepdims):
        y = rearranged(_core.DROP, y, axes)
    is_row_major = not draft.library.follows_numpy or ALONGS[name].rule == "INDEX"
    return rearranged(_core.ROW_MAJOR, y) if is_row_major else y


def scan(draft: Draft, name: str, x: Any, axis: Any, dtype: Any) -> Drafted:
    if axis is None:
        return rearranged(_core.FLATTEN, apply(draft, name, x, None, dtype=dtype))
    y = apply(draft, name, x, one_axis(draft, axis), dtype=dtype)
    gains_an_axis = draft.library.follows_numpy and draft.lift(x).level != ARRAY
    return rearranged(_core.FLATTEN, y) if gains_an_axis else y


def ordered(draft: Draft, op: int, x: Any, axis: Any, descending: bool, k: Any = None) -> Drafted:
    """The values or the indices of a sort, or its first k, in the memory order of x."""
    x = draft.lift(x)
    if x.is_weak:
        x = draft.cast(x, draft.ask(draft.library.promote, [x]))
    if x.type.is_complex:
        raise TypeError(f"{draft.name}: x has dtype {x.dtype}; accepted: any but a complex one")
    is_scalar = x.level != ARRAY
    axes = (0,) if axis is None else one_axis(draft, axis)
    if axis is None or is_scalar:
        x = rearranged(_core.FLATTEN, x)
    constant = sorting_constant(None if k is None else count_of(draft, "k", k), descending)
    dtype = x.type if op == _core.SORT else I64
    y = draft.record(Step(op, x.type, dtype, (x.index,), constant, axes), dtype, ARRAY)
    return rearranged(_core.DROP, y, axes) if is_scalar and not draft.library.follows_numpy else y


def normalise(draft: Draft, name: str, x: Any, axes: Axes, weight: Any, bias: Any, eps: Any) -> Any:
    """The weight and the bias go on before the one rounding to a 16-bit dtype."""
    x = draft.lift(x)
    given = [x, *(draft.lift(t) for t in (weight, bias) if t is not None)]
    joint = Drafted(draft, x.index, draft.ask(draft.library.promote, given), ARRAY)
    if joint.type.is_complex:
        raise TypeError(f"{draft.name}: an argument is complex; accepted: real ones")
    result = _result_type(draft, ALONGS[name], joint)
    if x.type.is_half and result == F32 and not draft.library.follows_numpy:
        result = x.type  # PyTorch's mixed precision, where only the parameters are f32
    wanted = draft.wanted if draft.wanted is not None and draft.wanted.is_real else result
    working = F64 if F64 in (result, wanted) else F32
    machine_eps = 2.0**-52 if result == F64 else 2.0**-23
    eps = machine_eps if eps is None else real_of(draft, "eps", eps)
    if eps < 0:
        raise ValueError(f"{draft.name}: eps is {eps}; accepted: 0 or more")
    y = emit(name, x if x.type.is_float else draft.cast(x, F64), axes, working, eps)
    if len(given) > 1:
        key = ("" if weight is None else "Mul") + ("" if bias is None else "Add")
        y = draft.emit(key, working, y, *given[1:])
    return draft.cast(y, wanted)


ALONG_BODIES: dict[str, AlongBody] = {}


def _define(function: Callable[..., Any], name: str | None = None, text: str = "") -> None:
    """With a name, for that row of the table, whose own text goes into this one."""
    body = along_body(function)
    if name is not None:
        body = body._replace(name=name, text=text.format(ALONGS[name].text))
    ALONG_BODIES[body.name] = body


def _define_total(name: str) -> None:
    def total(
        draft: Draft, x: Any, axis: Any = None, *, dtype: Any = None, keepdims: Any = False
    ) -> Any:
        return reduce(draft, name, x, axis, keepdims, dtype=dtype)

    _define(total, name, "Over the axes: {}.")


def _define_plain(name: str) -> None:
    def plain(draft: Draft, x: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
        return reduce(draft, name, x, axis, keepdims)

    _define(plain, name, "Over the axes: {}.")


def _define_spread(name: str) -> None:
    def spread(
        draft: Draft,
        x: Any,
        axis: Any = None,
        *,
        dtype: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        correction: Any = None,
    ) -> Any:
        lost = real_of(draft, "ddof", ddof)
        if correction is not None:
            if lost:
                raise ValueError(f"{draft.name}: ddof and correction are both given; give one")
            lost = real_of(draft, "correction", correction)
        return reduce(draft, name, x, axis, keepdims, lost, dtype)

    _define(spread, name, "Over the axes: {}. ddof is another name for correction.")


def _define_scan(name: str) -> None:
    def running(draft: Draft, x: Any, axis: Any = None, *, dtype: Any = None) -> Any:
        return scan(draft, name, x, axis, dtype)

    _define(running, name, "Along the axis, or with None along x flattened: {}.")


def _define_shares(name: str) -> None:
    def shares(draft: Draft, x: Any, axis: Any = -1, *, dtype: Any = None) -> Any:
        return apply(draft, name, x, axes_of(draft, axis), dtype=dtype)

    _define(shares, name, "Along the axes: {}.")


for _definer, _names in (
    (_define_total, "sum mean prod"),
    (_define_plain, "max min argmax argmin any all logsumexp"),
    (_define_spread, "var std"),
    (_define_scan, "cumsum cumprod"),
    (_define_shares, "softmax log_softmax"),
):
    for _name in _names.split():
        _definer(_name)


@_define
def _vector_norm(
    draft: Draft,
    x: Any,
    axis: Any = None,
    *,
    ord: Any = 2,
    dtype: Any = None,
    keepdims: Any = False,
) -> Any:
    """sum(abs(x)^ord)^(1/ord), over the axes. ord may be 0 or infinite."""
    return reduce(draft, "vector_norm", x, axis, keepdims, real_of(draft, "ord", ord), dtype)


@_define
def _layer_norm(draft: Draft, x: Any, weight: Any = None, bias: Any = None, eps: Any = 1e-5) -> Any:
    """(x - mean) / sqrt(var + eps) * weight + bias, along the last axis."""
    return normalise(draft, "standardize", x, (-1,), weight, bias, real_of(draft, "eps", eps))


@_define
def _rms_norm(draft: Draft, x: Any, weight: Any = None, eps: Any = None) -> Any:
    """x / sqrt(mean(x^2) + eps) * weight, along the last axis. None is float32's or 64's eps."""
    return normalise(draft, "rms_normalize", x, (-1,), weight, None, eps)


@_define
def _sort(draft: Draft, x: Any, axis: Any = -1, *, descending: Any = False) -> Any:
    """The elements in order along the axis, or with None those of x flattened.
    Equal elements keep their order, every NaN is largest, and the zeros are equal."""
    y = ordered(draft, _core.SORT, x, axis, flag_of(draft, "descending", descending))
    return rearranged(_core.ROW_MAJOR, y)


@_define
def _argsort(draft: Draft, x: Any, axis: Any = -1, *, descending: Any = False) -> Any:
    """The index along the axis that each element of `sort` had, as int64."""
    y = ordered(draft, _core.ARGSORT, x, axis, flag_of(draft, "descending", descending))
    return rearranged(_core.ROW_MAJOR, y)
