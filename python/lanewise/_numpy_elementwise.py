"""Recipes for NumPy's elementwise functions. A ufunc with the name of one of Lanewise's functions
needs none."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from ._along import along_body, flag_of
from ._bodies import BODIES, f
from ._draft import Draft, Drafted
from ._libraries import NUMPY
from ._operators import Operator
from ._recipes import define, elementwise, formula

for _name in "around isclose isneginf isposinf round sinc where".split():
    define(f"np.{_name} ndarray.{_name}", partial(Operator, body=BODIES[_name], home=NUMPY))
define("np.nan_to_num", partial(Operator, body=BODIES["nan_to_num"], most_positional=1, home=NUMPY))
define("ndarray.clip", partial(Operator, body=BODIES["clip"], home=NUMPY))

formula("np.fabs")(f.absolute)
formula("np.float_power")(f.power)


@formula("np.radians np.deg2rad")
def _radians(x: Drafted) -> Any:
    """The factor is rounded as NumPy's is."""
    return x * float(np.radians(x.dtype.type(1)))


@formula("np.degrees np.rad2deg")
def _degrees(x: Drafted) -> Any:
    return x * float(np.degrees(x.dtype.type(1)))


@formula("np.fmax")
def _fmax(a: Drafted, b: Drafted) -> Any:
    return f.where((a >= b) | f.isnan(b), a, b)


@formula("np.fmin")
def _fmin(a: Drafted, b: Drafted) -> Any:
    return f.where((a <= b) | f.isnan(b), a, b)


@formula("np.heaviside")
def _heaviside(x: Drafted, at_zero: Drafted) -> Any:
    return f.where(x > 0, 1, f.where(x < 0, 0, f.where(x == 0, at_zero, x)))


@formula("np.lcm")
def _lcm(a: Drafted, b: Drafted) -> Any:
    return f.floor_divide(abs(a), f.gcd(a, b)) * abs(b)


@elementwise("np.clip")
def _clip(
    draft: Draft, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Any:
    return f.clip(a, min if a_min is None else a_min, max if a_max is None else a_max)


def _astype(draft: Draft, x: Any, dtype: Any, *, copy: Any = True, casting: Any = None) -> Any:
    """The library checks the casting."""
    result = f.astype(x, dtype)
    if not flag_of(draft, "copy", copy) and result.type == x.type:
        raise TypeError("it gives its argument itself")
    return result


class _AsType(Operator):
    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        may_be_itself = len(args) == 2 and len(kwargs) == 1 and kwargs.get("copy") is False
        if may_be_itself and args[0].dtype is np.dtype(args[1]):
            return args[0]
        return super()._call(*args, **kwargs)


define("np.astype ndarray.astype", partial(_AsType, body=along_body(_astype), home=NUMPY))


@elementwise("np.copy")
def _copy(draft: Draft, a: Any) -> Any:
    return f.positive(a)


@elementwise("np.fix")
def _fix(draft: Draft, x: Any) -> Any:
    return f.trunc(x)


@elementwise("np.angle")
def _angle(draft: Draft, z: Any, deg: Any = False) -> Any:
    angle = f.atan2(z.imag, z.real) if z.type.is_complex else f.atan2(0, z)
    return angle * (180 / math.pi) if flag_of(draft, "deg", deg) else angle


@elementwise("np.isreal")
def _isreal(draft: Draft, x: Any) -> Any:
    return x.imag == 0


@elementwise("np.iscomplex")
def _iscomplex(draft: Draft, x: Any) -> Any:
    if not x.type.is_complex:
        raise TypeError("its library reads no element")
    return x.imag != 0


def filled(model: Drafted, value: Drafted) -> Drafted:
    """The value, in the model's shape and order."""
    return model.draft.emit("Where", value.type, model, value, value)


@elementwise("np.full_like")
def _full_like(draft: Draft, a: Any, fill_value: Any, dtype: Any = None) -> Any:
    value, to = draft.lift(fill_value), a.type if dtype is None else NUMPY.type_of(dtype)
    if value.number is None:
        raise TypeError("fill_value is an array")
    if value.type.is_complex > to.is_complex or value.type.is_float > to.is_float:
        raise TypeError("fill_value is of a wider kind than the result")
    return filled(a, draft.cast(value, to))


@elementwise("np.zeros_like np.empty_like")
def _zeros_like(draft: Draft, a: Any, dtype: Any = None) -> Any:
    return _full_like(draft, a, 0, dtype)


@elementwise("np.ones_like")
def _ones_like(draft: Draft, a: Any, dtype: Any = None) -> Any:
    return _full_like(draft, a, 1, dtype)
