"""NumPy's functions that make or convert arrays. They ask a stand-in nothing, so _redirect.py puts
these in their places. Each gets the original first. They give stand-ins only in a sealed call that
keeps to NumPy: anywhere else np.asarray(x) is how compiled code gets the real array."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from . import _core
from ._kinds import PLAIN_DTYPES
from ._libraries import NUMBERS, NUMPY
from ._recipes import Function

# A smaller array is quicker to fill. Of a larger one the system gives only the pages that are used.
BYTES_OF_A_PENDING_FILL = range(1 << 14, 1 << 25)


def _may_stand_in() -> bool:
    fused = _core.sealed_function()
    return fused is not None and fused._keeps_to_numpy


def _is_plain(x: Any) -> bool:
    return type(x) is NUMPY.stand_in_type and x.__class__ is np.ndarray and bool(x.ndim)


def _made(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    """A small array stays real: steps copy it, and a loop over its elements is quicker."""
    result = original(*args, **kwargs)
    is_large = getattr(result, "nbytes", 0) > _core.MOST_COPIED_BYTES
    return _core.stand_in_for_new(result) if is_large and _may_stand_in() else result


def _pending_fill(shape: Any, value: Any, dtype: Any) -> Any:
    """None if the array is better made at once, or the arguments may be wrong."""
    try:
        dims = tuple(map(operator.index, shape if type(shape) in (tuple, list) else [shape]))
        cell = np.full(1, value, dtype)
    except (TypeError, ValueError, OverflowError):
        return None
    is_sound = cell.dtype in PLAIN_DTYPES and 0 < len(dims) <= _core.MOST_AXES and min(dims) > 0
    if not is_sound or math.prod(dims) * cell.itemsize not in BYTES_OF_A_PENDING_FILL:
        return None
    return np.copy(_core.stand_in_for_new(np.ndarray(dims, cell.dtype, cell, 0, [0] * len(dims))))


def _filled(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    is_full = original is np.full
    names = ("shape", "fill_value", "dtype") if is_full else ("shape", "dtype")
    given = dict(zip(names, args, strict=False), **kwargs)
    value = given.get("fill_value") if is_full else float(original is np.ones)
    is_simple = len(given) == len(args) + len(kwargs) and given.keys() <= set(names)
    if is_simple and type(value) in NUMBERS and _may_stand_in():
        pending = _pending_fill(given.get("shape"), value, given.get("dtype"))
        if pending is not None:
            return pending
    return _made(original, *args, **kwargs)


def _stacked(rows: Any) -> Any:
    """None unless they are stand-ins of one shape and dtype."""
    if type(rows) not in (list, tuple) or not rows or not all(map(_is_plain, rows)):
        return None
    is_even = len({(x.shape, x.dtype) for x in rows}) == 1 and all(map(_core.lies_row_major, rows))
    return np.stack(rows) if is_even and _may_stand_in() else None


def _converted(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if not args or len(args) + len(kwargs) > 2 or kwargs.keys() - {"dtype"}:
        return original(*args, **kwargs)
    x, dtype = args[0], args[1] if len(args) > 1 else kwargs.get("dtype")
    must_copy = original is np.array
    if not _is_plain(x):
        x, must_copy = _stacked(x), False
        if x is None:
            return original(*args, **kwargs)
    elif not _may_stand_in() or (original is np.ascontiguousarray and not _is_contiguous(x)):
        return original(*args, **kwargs)
    if dtype is not None and np.dtype(dtype) != x.dtype:
        return x.astype(dtype)
    return np.copy(x) if must_copy else x


def _is_contiguous(x: Any) -> bool:
    """A pending one may be a view."""
    return x._real is not None and x._real.flags.c_contiguous


REPLACEMENTS: dict[str, Function] = {
    **dict.fromkeys("array asanyarray asarray ascontiguousarray".split(), _converted),
    **dict.fromkeys("empty full ones zeros".split(), _filled),
    **dict.fromkeys("arange eye geomspace indices linspace logspace".split(), _made),
}
