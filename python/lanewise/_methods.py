"""Those methods of pandas' and xarray's containers that are steps, and NumPy's functions that take
their values by position."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._kinds import DATA_ARRAY, Kind, Outline, Pandas, kind_of

Function = Callable[..., Any]


class Method:
    """A step's function: the method on a container, and its recipe on plain arrays. A step is
    recorded only if the two give the same dtype on examples. Where a dtype or an error could depend
    on the values, `is_sure` says whether these operands are safe. It gets containers' outlines."""

    def __init__(
        self, name: str, recipe: Function, parameters: str = "", is_sure: Function | None = None
    ) -> None:
        self.__name__, self.recipe, self.is_sure = name, recipe, is_sure
        self.parameters = parameters.split()

    def __call__(self, x: Any, *args: Any) -> Any:
        return getattr(x, self.__name__)(*args) if kind_of(type(x)) else self.recipe(x, *args)

    def in_order(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Sequence[Any] | None:
        """The arguments after the container, by position. None if the recipe lacks one."""
        later = self.parameters[len(args) :]
        if len(args) > len(self.parameters) or not kwargs.keys() <= set(later):
            return None
        if self.__name__ != "clip":  # whose bounds are None if they are not given
            later = later[: len(kwargs)]
            if kwargs.keys() != set(later):
                return None
        return *args, *map(kwargs.get, later)


def _is_number(x: Any) -> Any:
    return x == x


def _fill(x: Any, value: Any) -> Any:
    return np.where(np.isnan(x), value, x)


def _where(x: Any, condition: Any, other: Any = math.nan) -> Any:
    return np.where(condition, x, other)


def _mask(x: Any, condition: Any, other: Any = math.nan) -> Any:
    return np.where(condition, other, x)


def _between(x: Any, left: Any, right: Any) -> Any:
    return (x >= left) & (x <= right)


def _astype(x: Any, dtype: Any) -> Any:
    return x.astype(dtype)


def holds(x: Outline, other: Any) -> bool:
    """Whether pandas would put the other into x as it is. If not, it may widen the dtype."""
    if not isinstance(x.dtype, np.dtype) or x.dtype.kind not in "if":
        return False
    if type(other) is Outline:
        return bool(other.dtype == x.dtype)
    if x.dtype.kind == "i":
        return type(other) is int and np.iinfo(x.dtype).min <= other <= np.iinfo(x.dtype).max
    if not isinstance(other, int | float) or type(other) is bool:
        return False
    if abs(other) <= float(np.finfo(x.dtype).max):
        return float(x.dtype.type(other)) == other
    return isinstance(other, float) and not math.isfinite(other)


def _can_choose(x: Outline, condition: Any, other: Any = math.nan) -> bool:
    is_mask = type(condition) in (Outline, np.ndarray) and condition.dtype == np.dtype(bool)
    return is_mask and holds(x, other)


def _can_cast(x: Outline, dtype: Any) -> bool:
    """pandas refuses to make an integer of a NaN, or an unsigned one of a negative number."""
    return np.dtype(dtype).kind in "fb"


def _by_name(*methods: Method) -> dict[str, Method]:
    return {method.__name__: method for method in methods}


_OPERATORS = "add sub mul truediv lt le gt ge eq ne".split()
_OF_BOTH = (
    Method("round", np.round, "decimals"),
    Method("isnull", np.isnan),
    Method("notnull", _is_number),
)
_OF_PANDAS = _by_name(
    *_OF_BOTH,
    *(Method(name, getattr(operator, name), "other") for name in _OPERATORS),
    Method("div", operator.truediv, "other"),
    Method("abs", operator.abs),
    Method("isna", np.isnan),
    Method("notna", _is_number),
    Method("between", _between, "left right"),
    Method("clip", np.clip, "lower upper"),  # _outlines.py has its own rule
    Method("fillna", _fill, "value", holds),
    Method("where", _where, "cond other", _can_choose),
    Method("mask", _mask, "cond other", _can_choose),
    Method("astype", _astype, "dtype", _can_cast),
)
_OF_XARRAY = _by_name(
    *_OF_BOTH,
    Method("clip", np.clip, "min max"),
    Method("fillna", _fill, "value"),
    Method("where", _where, "cond other"),
    Method("astype", _astype, "dtype"),
)


def methods_of(kind: Kind | None) -> dict[str, Method]:
    return _OF_PANDAS if isinstance(kind, Pandas) else _OF_XARRAY if kind is DATA_ARRAY else {}


def xarrays_where(*operands: Any) -> Any:
    has_container = any(kind_of(type(x)) for x in operands)
    return (sys.modules["xarray"] if has_container else np).where(*operands)


class ByPosition:
    """A step's function for one of NumPy's that ignores labels, and gives a plain array. So that it
    can be a step like any other, on containers this gives a container."""

    def __init__(self, name: str, function: Function) -> None:
        self.__name__, self.function = name, function

    def __call__(self, *operands: Any) -> Any:
        result = self.function(*operands)
        model = next((x for x in operands if kind_of(type(x))), None)
        if model is None:
            return result
        is_xarrays = kind_of(type(model)) is DATA_ARRAY
        return model.copy(data=result) if is_xarrays else type(model)(result)


def _select(*operands: Any) -> Any:
    """The conditions, the choices and the default."""
    count = len(operands) // 2
    return np.select(operands[:count], operands[count:-1], operands[-1])


def _flattened(condlist: Any, choicelist: Any, default: Any = 0) -> Sequence[Any] | None:
    are_lists = isinstance(condlist, list | tuple) and isinstance(choicelist, list | tuple)
    if not are_lists or len(condlist) != len(choicelist):
        return None
    return *condlist, *choicelist, default


_WHERE, _SELECT = ByPosition("where", np.where), ByPosition("select", _select)


def by_position(function: Function, args: Any, kwargs: Any) -> tuple[Function, Any] | None:
    """The step's function and operands, for a call of one of NumPy's functions."""
    if function is np.where and len(args) == 3:
        return _WHERE, args
    operands = _flattened(*args, **kwargs) if function is np.select else None
    return (_SELECT, operands) if operands else None
