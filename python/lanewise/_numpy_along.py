"""Recipes for NumPy's reductions and scans."""

from __future__ import annotations

import math
from typing import Any

from . import _core
from ._along import ALONG_BODIES, apply, axes_of, emit, flag_of, ordered, real_of, rearranged, scan
from ._bodies import f
from ._draft import Axes, Draft, Drafted
from ._libraries import NUMPY
from ._numpy_elementwise import filled
from ._recipes import Function, along
from ._table import BOOL, F32, F64

# For each reduction, an element that changes nothing, and what joins a result to `initial`.
_FOLDS = {
    "sum": (0, f.add),
    "prod": (1, f.multiply),
    "max": (-math.inf, f.maximum),
    "min": (math.inf, f.minimum),
    "any": (False, f.logical_or),
    "all": (True, f.logical_and),
}


def _dropped(y: Drafted, axes: Axes, keepdims: Any) -> Drafted:
    """Ends a recipe that works on its reductions' results. As the last step, even with no axes to
    drop, this gives the result the memory order of what was reduced."""
    return rearranged(_core.DROP, y, () if flag_of(y.draft, "keepdims", keepdims) else axes)


def _taken(x: Drafted, where: Any, skips_nan: bool) -> Drafted | None:
    """Which elements count; None if all do."""
    mask = None if where is True else x.draft.lift(where)
    if not skips_nan or not x.type.is_float:
        return mask
    numbers: Drafted = x == x
    return numbers if mask is None else numbers & mask


def _or_else(mask: Drafted | None, x: Drafted, other: Any) -> Drafted:
    draft = x.draft
    if mask is None:
        return x
    return draft.emit("Where", x.type, mask, x, draft.cast(draft.lift(other), x.type))


def _as_initial(initial: Any, x: Drafted) -> Drafted:
    value = x.draft.lift(initial)
    if value.number is None or value.type.is_float > x.type.is_float or value.type.is_complex:
        raise TypeError("initial is no number of the elements' kind")
    return x.draft.cast(value, x.type)


def _fold(name: str, skips_nan: bool = False, usual_axis: int | None = None) -> Function:
    neutral, join = _FOLDS[name]
    is_extreme = name in ("max", "min")

    def fold(
        draft: Draft,
        a: Any,
        axis: Any = usual_axis,
        *,
        dtype: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        mask = _taken(a, where, skips_nan)
        if mask is None and initial is None:
            options = {} if dtype is None else {"dtype": dtype}
            return ALONG_BODIES[name].function(draft, a, axis, keepdims=keepdims, **options)
        if dtype is not None and name not in ("sum", "prod"):
            raise TypeError("dtype is given")
        axes = axes_of(draft, axis)
        filler = _as_initial(initial, a) if is_extreme and initial is not None else neutral
        y = apply(draft, name, _or_else(mask, a, filler), axes, dtype=dtype)
        if initial is not None and is_extreme and skips_nan:
            raise TypeError("initial may be NaN")
        if initial is not None:
            y = join(y, _as_initial(initial, y))
        elif is_extreme and mask is not None:
            y = _or_else(emit("any", mask, axes, BOOL), y, math.nan)
        return _dropped(y, axes, keepdims)

    return fold


def _mean_of(x: Drafted, mask: Drafted, count: Drafted, axes: Axes) -> Any:
    """In float64."""
    return emit("sum", _or_else(mask, x, 0), axes, F64) / count


def _moment(name: str, skips_nan: bool = False) -> Function:
    def moment(draft: Draft, a: Any, axis: Any = None, *, where: Any = True, **options: Any) -> Any:
        mask = _taken(a, where, skips_nan)
        if mask is None:
            return ALONG_BODIES[name].function(draft, a, axis, **options)
        dtype, keepdims = options.pop("dtype", None), options.pop("keepdims", False)
        lost = real_of(draft, "ddof", options.pop("ddof", 0))
        if options or a.type.is_complex:
            raise TypeError(f"it has {', '.join(options) or 'complex elements'}")
        usual = a.type if a.type.is_float else F64
        result = usual if dtype is None else NUMPY.type_of(dtype)
        if result not in (usual, F64) or result not in (F32, F64):
            raise TypeError("its dtype is a narrow one")
        x, axes = draft.cast(a, result), axes_of(draft, axis)
        one = draft.cast(draft.lift(1), result)
        ones = one if skips_nan and a.type.is_float else filled(x, one)  # mask may be smaller
        count = emit("sum", _or_else(mask, ones, 0), axes, F64)
        y = _mean_of(x, mask, count, axes)
        if name != "mean":
            freedom = f.maximum(count - lost, 0)
            y = _mean_of(f.square(x - y), mask, freedom, axes)
            if skips_nan and a.type.is_float:
                y = f.where(freedom > 0, y, math.nan)
        return _dropped(draft.cast(f.sqrt(y) if name == "std" else y, result), axes, keepdims)

    return moment


def _running(name: str, skips_nan: bool = False, usual_axis: int | None = None) -> Function:
    def running(draft: Draft, a: Any, axis: Any = usual_axis, *, dtype: Any = None) -> Any:
        if axis is None and usual_axis is not None:
            raise TypeError("its library takes None only for one axis")
        x = _or_else(_taken(a, True, skips_nan), a, int(name == "cumprod"))
        return scan(draft, name, x, axis, dtype)

    return running


for _name, _ufunc in {
    **{"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"},
    **{"any": "logical_or", "all": "logical_and"},
}.items():
    along(f"np.{_name} ndarray.{_name}")(_fold(_name))
    along(f"np.{_ufunc}.reduce")(_fold(_name, usual_axis=0))
    if _name not in ("any", "all"):
        along(f"np.nan{_name}")(_fold(_name, skips_nan=True))
        along(f"np.{_ufunc}.accumulate")(_running(f"cum{_name}", usual_axis=0))
for _name in ("max", "min"):
    along(f"np.a{_name}")(_fold(_name))
    along(f"np.f{_name}.reduce")(_fold(_name, skips_nan=True, usual_axis=0))
    along(f"np.arg{_name} ndarray.arg{_name}")(ALONG_BODIES[f"arg{_name}"].function)
for _name in ("mean", "var", "std"):
    along(f"np.{_name} ndarray.{_name}")(_moment(_name))
    along(f"np.nan{_name}")(_moment(_name, skips_nan=True))
for _name in ("cumsum", "cumprod"):
    along(f"np.{_name} ndarray.{_name}")(_running(_name))
    along(f"np.nan{_name}")(_running(_name, skips_nan=True))
along("linalg.vector_norm")(ALONG_BODIES["vector_norm"].function)


@along("np.cumulative_sum")
def _cumulative_sum(draft: Draft, x: Any, *, axis: Any = None, dtype: Any = None) -> Any:
    return _running("cumsum", usual_axis=0)(draft, x, axis, dtype=dtype)


@along("np.cumulative_prod")
def _cumulative_prod(draft: Draft, x: Any, *, axis: Any = None, dtype: Any = None) -> Any:
    return _running("cumprod", usual_axis=0)(draft, x, axis, dtype=dtype)


@along("np.logaddexp.reduce")
def _logaddexp_reduce(draft: Draft, a: Any, axis: Any = 0, *, keepdims: Any = False) -> Any:
    return ALONG_BODIES["logsumexp"].function(draft, a, axis, keepdims=keepdims)


@along("np.ptp")
def _ptp(draft: Draft, a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    axes = axes_of(draft, axis)
    return _dropped(apply(draft, "max", a, axes) - apply(draft, "min", a, axes), axes, keepdims)


@along("np.count_nonzero")
def _count_nonzero(draft: Draft, a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return ALONG_BODIES["sum"].function(draft, draft.cast(a, BOOL), axis, keepdims=keepdims)


@along("linalg.norm")
def _norm(draft: Draft, x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    if isinstance(ord, str) and ord == "fro" and isinstance(axis, tuple):
        ord = None
    if ord is not None and (axis is None or isinstance(axis, tuple)):
        raise TypeError("it may be a matrix's norm")
    if isinstance(axis, tuple) and len(axis) > 2:
        raise TypeError("its library refuses these arguments")
    order = 2 if ord is None else ord
    return ALONG_BODIES["vector_norm"].function(draft, x, axis, ord=order, keepdims=keepdims)


def _sorting(op: int) -> Function:
    def sorting(
        draft: Draft, a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None
    ) -> Any:
        is_stable = stable is not None and flag_of(draft, "stable", stable)
        if not is_stable and not (isinstance(kind, str) and kind in ("stable", "mergesort")):
            raise TypeError("it is not stable, so its library puts ties in an order of its own")
        y = ordered(draft, op, a, axis, False)
        return y if op == _core.SORT else rearranged(_core.ROW_MAJOR, y)

    return sorting


along("np.sort")(_sorting(_core.SORT))
along("np.argsort ndarray.argsort")(_sorting(_core.ARGSORT))
