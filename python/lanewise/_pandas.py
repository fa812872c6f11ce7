"""Lanewise's functions on pandas' objects. NumPy's function of the same name says what the labels,
dtypes and missing values are, except that a column of integers never passes through a float."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arguments import Bound, Ufunc, call_as_ufunc, takes_over
from ._kinds import Outline, kind_of
from ._outlines import ARITHMETIC, Function, foresee, is_inexact, name_of

# NumPy leaves these to pandas' operators and methods, which have rules of their own.
OWN_RULES = ARITHMETIC | {
    *"equal not_equal less less_equal greater greater_equal bitwise_and bitwise_or".split(),
    *"bitwise_xor negative positive absolute clip round".split(),
}


def are_pandas(operands: Sequence[Any]) -> bool:
    """Whether there are containers among them, and all of those are pandas'."""
    pd, takers = sys.modules.get("pandas"), list(filter(takes_over, operands))
    if pd is None or not takers:
        return False
    classes = pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray, type(pd.NA)
    return all(isinstance(x, classes) for x in takers)


def _aligned(operands: Sequence[Any]) -> list[Any]:
    """With the labels of all. A Series lies along a DataFrame's columns."""
    pd, aligned = sys.modules["pandas"], list(operands)
    labelled = [i for i, x in enumerate(aligned) if isinstance(x, pd.Series | pd.DataFrame)]
    others = labelled[1:]
    for i in others + others[:-1]:  # the second time round, the first has every label
        a, b = aligned[labelled[0]], aligned[i]
        if a.ndim == b.ndim:
            a, b = a.align(b)
        else:
            a, b = a.align(b, axis=1) if a.ndim == 2 else b.align(a, axis=1)[::-1]
        aligned[labelled[0]], aligned[i] = a, b
    return aligned


def _by_column(function: Function, operands: Sequence[Any]) -> Any:
    """For aligned operands, of which one or more are DataFrames."""
    pd = sys.modules["pandas"]
    frames = [x for x in operands if isinstance(x, pd.DataFrame)]

    def column(x: Any, i: int) -> Any:
        if isinstance(x, pd.DataFrame):
            return x.iloc[:, i]
        if isinstance(x, pd.Series):
            return x.iloc[i]
        return np.broadcast_to(x, frames[0].shape)[:, i] if np.ndim(x) else x

    columns = (function(*(column(x, i) for x in operands)) for i in range(frames[0].shape[1]))
    result = pd.DataFrame({i: x.array for i, x in enumerate(columns)}, frames[0].index, copy=False)
    result.columns = frames[0].columns
    return result.__finalize__(frames[0]) if len(frames) == 1 else result


def _with_values(model: Any, array: Any) -> Any:
    """A container of one axis like the model."""
    pd = sys.modules["pandas"]
    if isinstance(model, pd.Series):
        return pd.Series(array, model.index, name=model.name, copy=False).__finalize__(model)
    return pd.Index(array, name=model.name) if isinstance(model, pd.Index) else array


def _is_nullable(x: Any) -> bool:
    na = sys.modules["pandas"].NA
    return x is na or getattr(getattr(x, "dtype", None), "na_value", None) is na


def _numpy_dtype(x: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(getattr(x.dtype, "numpy_dtype", x.dtype.type))
    return dtype


def _filled(x: Any, filler: Any, dtype: Any = None) -> Any:
    """A number or NumPy's array, with the filler for what is missing."""
    if x is sys.modules["pandas"].NA:
        return filler
    if _is_nullable(x):
        return x.to_numpy(dtype or _numpy_dtype(x), na_value=filler)
    return np.asarray(x, dtype) if np.ndim(x) else x


def rounded(theirs: Any, function: Function, operands: Sequence[Any]) -> Any:
    """The result of one of pandas' own rules, with the function's values if they are floats."""
    pd = sys.modules["pandas"]
    if isinstance(theirs, pd.DataFrame):
        ours = _by_column(
            lambda column, *x: rounded(column, function, x),
            [theirs, *_aligned([theirs, *_aligned(operands)])[1:]],
        )
        return ours.__finalize__(theirs)
    if np.ndim(theirs) != 1 or theirs.dtype.kind not in "fc":
        return theirs
    has_complex = any(getattr(getattr(x, "dtype", None), "kind", "") == "c" for x in operands)
    dtype = np.result_type(_numpy_dtype(theirs), 1j if has_complex else 1.0)
    operands = [x.item() if isinstance(x, np.generic) else x for x in _aligned(operands)]
    with np.errstate(all="ignore"):
        values = function(*(_filled(x, np.nan, dtype) for x in operands))
    values = values.astype(_numpy_dtype(theirs), copy=False)
    if isinstance(theirs.dtype, np.dtype):
        return _with_values(theirs, values)
    if isinstance(theirs.dtype, pd.Float32Dtype | pd.Float64Dtype):  # where NaN may not be missing
        return _with_values(theirs, pd.arrays.FloatingArray(values, np.array(pd.isna(theirs))))
    return _with_values(theirs, pd.array(values, theirs.dtype))


def _in_one_pass(function: Function, model: Function, operands: Sequence[Any]) -> Any:
    """The function on the containers' arrays, if that is sure to give what the model would."""
    taken = [kind.take_apart(x) if (kind := kind_of(type(x))) else None for x in operands]
    step = foresee(
        model, [apart[0] if apart else x for apart, x in zip(taken, operands, strict=True)]
    )
    if step is None:
        return None
    outline, on_arrays, operands = step
    arrays = {
        i: apart[1] if apart else (x,)
        for i, (apart, x) in enumerate(zip(taken, operands, strict=True))
        if type(x) in (Outline, np.ndarray)
    }
    bound = Bound(on_arrays if model is np.clip else function, operands, list(arrays))
    ufunc = Ufunc(function.__name__, bound, len(arrays))
    return outline.kind.put_together(
        outline, outline.kind.compute(ufunc, outline, list(arrays.values()))
    )


def _where(function: Function, operands: Sequence[Any]) -> Any:
    """A value is missing if the condition is, or the side that it chooses."""
    pd, operands = sys.modules["pandas"], _aligned(operands)
    condition, x, y = (_filled(x, False) for x in operands)
    undecided, *sides = (_is_nullable(x) and np.asarray(pd.isna(x)) for x in operands)
    values = function(condition, x, y)
    missing = np.broadcast_to(undecided | np.where(condition, *sides), np.shape(values))
    if not np.ndim(values):
        return pd.NA if missing else values
    array = pd.array(values)
    array[missing] = pd.NA
    containers = [x for x in operands if takes_over(x) and x is not pd.NA]
    model = max(containers, key=lambda x: x.__pandas_priority__, default=None)
    result = _with_values(model, array)
    if len({x.name for x in containers if hasattr(x, "name")}) > 1:
        result.name = None
    return result


def _as_nan(name: str, result: Any, operands: Sequence[Any]) -> Any:
    """NumPy's functions that are no ufuncs take a missing value for NaN. These give none back."""
    pd = sys.modules["pandas"]
    if not _is_nullable(result) or result is pd.NA:
        return result
    filled = result.fillna(operands[1] if name == "nan_to_num" else _numpy_dtype(result).type(0))
    if name == "isclose" and operands[4]:
        a, b = _aligned(operands[:2])
        return filled | (np.asarray(pd.isna(a)) & np.asarray(pd.isna(b)))
    return filled


def _has_one_plain_dtype(frame: Any) -> bool:
    dtypes = set(frame.dtypes.values)
    return len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)


def call_on_pandas(function: Function, operands: Sequence[Any]) -> Any:
    """One of lanewise's functions, with all of its arguments in order."""
    pd, name = sys.modules["pandas"], name_of(function) or ""
    if name in OWN_RULES:
        model = getattr(np, name)
        result = _in_one_pass(function, model, operands)
        if result is not None:
            return result
        result = model(*operands)
        return rounded(result, function, operands) if is_inexact(function, operands) else result
    frames = [x for x in operands if isinstance(x, pd.DataFrame)]
    if frames and not any(isinstance(x, pd.Series) for x in operands):
        # For several operands pandas makes one array of each frame.
        if (len(operands) > 1 or name == "imag") and not all(map(_has_one_plain_dtype, frames)):
            return _by_column(function, _aligned(operands))
    elif name == "where" and not frames and any(map(_is_nullable, operands)):
        return _where(function, operands)
    result = call_as_ufunc(function, operands)
    return _as_nan(name, result, operands) if name in ("nan_to_num", "imag", "isclose") else result
