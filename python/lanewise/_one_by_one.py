"""A step on containers that cannot be part of a pass. Their library does it, with Lanewise's
rounding."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arguments import Ufunc, hand_over
from ._kinds import DASK_ARRAY, DATA_ARRAY, DATASET, kind_of
from ._outlines import Function, for_pandas, is_inexact, name_of
from ._pandas import OWN_RULES, are_pandas, rounded
from ._recipes import is_step


def _has_own_rounding(function: Function, operands: Sequence[Any]) -> bool:
    is_scipys = is_step(function) and vars(np).get(function.__name__) is not function
    return is_scipys or function is np.float_power or is_inexact(function, operands)


class Rounded(Ufunc):
    """One of NumPy's functions or an operator. On plain arrays it is a fused function of one step,
    and so has the bits that a pass would give."""

    def __init__(self, function: Function, fused: Function, nin: int) -> None:
        super().__init__(function.__name__, function, nin)
        self.fused = fused

    def __call__(self, *operands: Any, **out: Any) -> Any:
        if not are_pandas(operands):
            arrays = (np.asarray(x) if isinstance(x, np.generic) else x for x in operands)
            return self.fused(self.function, *arrays, **out)
        if name_of(self.function) not in OWN_RULES:
            return hand_over(self, operands, ())
        on_arrays = Rounded(for_pandas(self.function, ())[0], self.fused, self.nin)
        return rounded(self.function(*operands), on_arrays, operands)


def call_rounded(
    function: Function, operands: Sequence[Any], outs: Sequence[Any], fused: Function
) -> Any:
    """For an operator, or one of NumPy's or SciPy's functions."""
    if not _has_own_rounding(function, operands):
        return function(*operands, **({"out": tuple(outs)} if outs else {}))
    ufunc = Rounded(function, fused, len(operands))
    if are_pandas(operands) and not outs:
        return ufunc(*operands)
    if isinstance(function, np.ufunc) and all(map(_is_known, operands)):
        return hand_over(ufunc, operands, outs)
    theirs = function(*operands, **({"out": tuple(outs)} if outs else {}))
    kind = kind_of(type(theirs))
    if kind not in (DASK_ARRAY, DATA_ARRAY, DATASET) or not all(map(_is_known, operands)):
        return theirs
    ours = hand_over(ufunc, operands, ())
    # xarray's operators have other rules for names and attrs than its ufuncs.
    if kind is DATASET:
        data = {name: ours[name].transpose(*x.dims).data for name, x in theirs.items()}
        return theirs.copy(deep=False, data=data)
    return theirs.copy(deep=False, data=ours.data) if kind is DATA_ARRAY else ours


def _is_known(x: Any) -> bool:
    """Any other library may know a ufunc by its name alone."""
    handler = getattr(type(x), "__array_ufunc__", None)
    if handler is None:
        return isinstance(x, int | float | complex | np.generic | list)
    return handler is np.ndarray.__array_ufunc__ or bool(kind_of(type(x))) or are_pandas([x])


def call_in_place(name: str, x: Any, other: Any, fused: Function) -> Any:
    """x changed by the in-place form of the operator with this name."""
    function, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    if not is_inexact(function, (x, other)):
        return in_place(x, other)
    ours = call_rounded(function, (x, other), (), fused)
    x = in_place(x, other)  # for its checks, and for what it does to labels and dtypes
    if kind_of(type(x)) is DATASET:
        for key, variable in x.items():
            variable[...] = ours[key].variable
    elif kind_of(type(x)) is DATA_ARRAY:
        x[...] = ours.variable
    elif kind_of(type(x)):
        x.iloc[:] = ours.reindex_like(x)
    return x
