"""Reads and writes through a mask.

    out[x > 0] = np.log(x[x > 0])

Here x[mask] is a *selection*: its elements are not gathered yet, and elementwise calls on it only
add to its *plan*. If it is written through the same mask, the plan runs on the whole arrays, as
steps, and the mask chooses among their results. Any other use *settles* it: the plan runs on the
gathered elements, and the selection becomes the result's stand-in. Both ways give the same bits.
"""

from __future__ import annotations

import operator
import weakref
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from . import _core
from ._bodies import body_of
from ._core import ONLY_READS, Fallback
from ._draft import Draft
from ._libraries import NUMBERS, NUMPY
from ._operators import Operator
from ._recipes import Function, as_array, chosen, is_step, rewrite

LEAST_ELEMENTS = 2048  # fewer are quicker to gather
DEEPEST_PLAN = 64
_OPERATORS = (
    "add sub mul truediv floordiv mod pow and or xor lt le gt ge eq ne neg abs invert".split()
)

_gather = Fallback(operator.getitem, ONLY_READS)


class _Snapshot:
    """A stand-in as it is now. The copy is a step, which is computed only if it must be."""

    def __init__(self, x: Any) -> None:
        self.copy = np.copy(x)
        # A pending one that was kept alive would be computed, whether it is needed or not.
        self.source = weakref.ref(x) if x._real is None else lambda: x

    def to_read(self) -> Any:
        x = self.source()
        return x if x is not None and _core.are_same_steps(self.copy, np.copy(x)) else self.copy

    def is_same(self, other: _Snapshot) -> bool:
        return self is other or _core.are_same_steps(self.copy, other.copy)


class _Plan:
    """The function of these operands, which are plans and numbers; or with no function, the
    elements of the one operand, which is a snapshot."""

    def __init__(
        self, function: Function | None, operands: Sequence[Any], mask: _Snapshot, dtype: Any
    ) -> None:
        self.function, self.operands, self.mask, self.dtype = function, operands, mask, dtype
        self.depth: int = 1 + max(getattr(x, "depth", 0) for x in operands)
        self.gathered: Any = None
        self.is_operand = False  # of another plan

    def run(self, is_whole: bool, done: dict[_Plan, Any]) -> Any:
        if self in done:
            return done[self]
        if self.function is not None:
            given = [x.run(is_whole, done) if type(x) is _Plan else x for x in self.operands]
            done[self] = self.function(*given)
            return done[self]
        if is_whole:
            return self.operands[0].copy
        if self.gathered is None:
            self.gathered = _gather(self.operands[0].to_read(), self.mask.to_read())
        return self.gathered

    def result(self, is_whole: bool) -> Any:
        with np.errstate(all="ignore"):  # as it was at each call, or that would be in no plan
            return self.run(is_whole, {})

    def gather(self) -> Any:
        """selection.c calls this. The function may write the result, so no plan can keep that."""
        result = self.result(False)
        if self.function is None and self.is_operand:
            return np.copy(result)
        self.gathered = None
        return result


def _is_number(x: Any) -> bool:
    return type(x) in NUMBERS or isinstance(x, np.number | np.bool_)


def _is_mask_of(x: Any, key: Any) -> bool:
    is_array = type(key) is NUMPY.stand_in_type or type(key) is np.ndarray
    return is_array and key.dtype == bool and key.shape == x.shape


def _plan_for(function: Function, operands: Sequence[Any]) -> _Plan | None:
    """None unless the call is sure to do nothing but give each element's result."""
    given = [_core.plan_of(x) or x for x in operands]
    plans = [x for x in given if type(x) is _Plan]
    if not plans or _core.numpy_raises():
        return None
    mask = plans[0].mask
    if not all(x.mask.is_same(mask) if type(x) is _Plan else _is_number(x) for x in given):
        return None
    try:
        with np.errstate(all="ignore"):
            dtype = function(*(np.ones(1, x.dtype) if type(x) is _Plan else x for x in given)).dtype
    except Exception:  # which the call then raises in its own words
        return None
    may_raise = function in (operator.pow, np.power) and dtype.kind != "f"
    plan = _Plan(function, given, mask, dtype)
    if dtype.kind not in "biuf" or may_raise or plan.depth > DEEPEST_PLAN:
        return None
    for x in plans:
        x.is_operand = True
    return plan


def _apply(function: Function, *operands: Any) -> Any:
    plan = _plan_for(function, operands)
    result = NotImplemented if plan is None else _core.new_selection(plan, plan.mask.copy)
    return _settled(function, *operands) if result is NotImplemented else result


def _settled(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    _core.settle((args, kwargs))
    return function(*args, **kwargs)


def _operators(name: str) -> dict[str, Function]:
    function = getattr(operator, f"__{name}__")

    def in_place(x: Any, other: Any) -> Any:
        plan = _plan_for(function, (x, other))
        if plan is None or plan.dtype != x.dtype:
            return _settled(getattr(operator, f"__i{name}__"), x, other)
        _core.plan_of(x, plan)
        return x

    return {
        f"__{name}__": lambda *operands: _apply(function, *operands),
        f"__r{name}__": lambda x, other: _apply(function, other, x),
        f"__i{name}__": in_place,
    }


def _array_ufunc(x: Any, ufunc: Any, method: str, /, *operands: Any, **kwargs: Any) -> Any:
    if method == "__call__" and not kwargs and isinstance(ufunc, np.ufunc) and is_step(ufunc):
        return _apply(ufunc, *operands)
    return _settled(getattr(ufunc, method), *operands, **kwargs)


def _array_function(x: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if function in (np.where, np.clip) and len(args) == 3 and not kwargs:
        return _apply(function, *args)
    _core.settle((x, args, kwargs))
    return x.__array_function__(function, types, args, kwargs)


def _after_settling(name: str) -> Function:
    def method(x: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _settled(getattr, x, name)(*args, **kwargs)

    return method


def imitate_selections() -> None:
    """A selection does by itself only what a plan can hold."""
    own = vars(NUMPY.stand_in_type)
    members: dict[str, Any] = {
        name: _after_settling(name)
        for name, member in own.items()
        if name.startswith("__") and callable(member) and name != "__buffer__"
    }
    for name in _OPERATORS:
        members |= {key: method for key, method in _operators(name).items() if key in own}
    members |= {
        "__array_function__": _array_function,
        "__array_priority__": own["__array_priority__"],
        "__array_ufunc__": _array_ufunc,
        "__getattr__": lambda x, name: _settled(getattr, x, name),
        "__hash__": None,
        "__torch_function__": own["__torch_function__"],
        "dtype": property(lambda x: _core.plan_of(x).dtype),
        "ndim": 1,
    }
    selection_type = _core.new_selection_type()
    for name, member in members.items():
        setattr(selection_type, name, member)


def get_by_mask(x: Any, key: Any) -> Any:
    """x[mask], as a selection; or NotImplemented."""
    if type(key) is not type(x) or not _is_mask_of(x, key) or x.size < LEAST_ELEMENTS:
        return NotImplemented
    if x.dtype.kind not in "biuf" or _core.numpy_raises():
        return NotImplemented
    return _core.new_selection(_Plan(None, [_Snapshot(x)], _Snapshot(key), x.dtype), x)


def _copyto(target: Any, where: Any, source: Any) -> Any:
    np.copyto(target, source, where=where)
    return target


def _put(draft: Draft, target: Any, where: Any, source: Any) -> Any:
    return chosen(draft, target, where, draft.lift(source))


_put_where = Operator(_copyto, body_of(_put), in_place=True, home=NUMPY)


def _whole_of(value: Any, x: Any, mask: Any) -> Any:
    """What to put through the mask for x[mask] = value; None if that is no step."""
    if _is_number(value):
        cell = np.empty(1, x.dtype)
        cell[[True]] = value  # which converts it, or refuses to, as for the whole array
        return cell[0]
    plan = _core.plan_of(value)
    if plan is None or type(mask) is not type(x) or not plan.mask.is_same(_Snapshot(mask)):
        return None
    can_cast = np.can_cast(plan.dtype, x.dtype, "same_kind")
    return plan.result(True) if can_cast and not _core.numpy_raises() else None


def set_by_mask(x: Any, key: Any, value: Any) -> Any:
    """x[mask] = a number or a selection, as a step; or NotImplemented."""
    whole = _whole_of(value, x, key) if _is_mask_of(x, key) else None
    if whole is None:
        return NotImplemented
    _put_where(x, key, whole)
    return None


@rewrite("np.copyto")
def _copy_to(dst: Any, src: Any, *, where: Any = True) -> None:
    _put_where(dst, where, src)


@rewrite("np.putmask")
def _putmask(a: Any, mask: Any, values: Any) -> None:
    if not _is_mask_of(as_array(a), mask) or not _is_number(values):
        raise TypeError("it does not put one number through a mask of the array's shape")
    _put_where(a, mask, values)


@rewrite("np.piecewise")
def _piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kwargs: Any) -> Any:
    """As in NumPy, a function is called only if its piece has elements."""
    x = as_array(x)
    if not isinstance(condlist, list | tuple) or not all(_is_mask_of(x, m) for m in condlist):
        raise TypeError("the conditions are no list of masks of the array's shape")
    if not x.ndim or not condlist or len(funclist) - len(condlist) not in (0, 1):
        raise TypeError("it has no axes, no conditions, or the wrong number of functions")
    masks = list(condlist)
    if len(funclist) > len(masks):
        masks.append(~reduce(operator.or_, masks))
    result = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif mask.any():
            result[mask] = piece(x[mask], *args, **kwargs)
    return result
