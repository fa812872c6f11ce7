"""A program with its inputs, and the comparison of two runs of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

Program = Callable[..., Any]
Maker = Callable[[int, np.random.Generator], tuple[Any, ...]]

# Of a result's largest magnitude. Peers reorder sums and fuse multiplications with additions.
TOLERANCES = {"float32": 1e-4, "float64": 1e-9}
SAMPLE = 300_000  # elements of a large result that are compared, about


@dataclass(frozen=True)
class Workload:
    program: Program
    make: Maker
    is_held_out: bool = False

    def inputs(self, elements: int) -> tuple[Any, ...]:
        """New arguments for about that many elements, with the same values at every call."""
        return self.make(elements, np.random.default_rng(0))


def arrays_in(result: Any) -> list[Any]:
    if isinstance(result, pd.DataFrame | Mapping):
        return [np.asarray(result[name]) for name in sorted(result)]
    if isinstance(result, tuple | list):
        return [array for part in result for array in arrays_in(part)]
    return [np.asarray(result)]


def assert_close(result: Any, expected: Any) -> None:
    """Indices must be equal. A pixel may differ by one, where a rounding falls the other way."""
    for got, wanted in zip(arrays_in(result), arrays_in(expected), strict=True):
        np.testing.assert_equal((got.shape, got.dtype), (wanted.shape, wanted.dtype))
        step = wanted.size // SAMPLE | 1
        got, wanted = got.ravel()[::step], wanted.ravel()[::step]
        if wanted.dtype.kind == "f":
            scale = np.abs(wanted).max(where=np.isfinite(wanted), initial=0)
            allowed = TOLERANCES[wanted.dtype.name] * scale
        else:
            allowed = int(wanted.dtype == np.uint8)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=allowed)


def rebound(program: Program, **names: Any) -> Program:
    """The same text, with other meanings for some of its global names. Its code is a copy, so no
    compiler has seen it."""
    assert isinstance(program, FunctionType)
    return FunctionType(program.__code__.replace(), program.__globals__ | names, program.__name__)


def unlabelled(arguments: tuple[Any, ...], convert: Callable[[Any], Any]) -> tuple[Any, ...]:
    """With each array converted, for a library that knows no labels. A DataFrame becomes a dict of
    columns, and a DataArray gets the axes that it would be broadcast along."""
    dims = dict.fromkeys(dim for a in arguments if isinstance(a, xr.DataArray) for dim in a.dims)

    def converted(argument: Any) -> Any:
        if isinstance(argument, pd.DataFrame):
            return {name: convert(column.to_numpy(copy=True)) for name, column in argument.items()}
        if isinstance(argument, xr.DataArray):
            return convert(argument.variable.set_dims(list(dims)).values.copy())
        return convert(argument) if isinstance(argument, np.ndarray) else argument

    return tuple(map(converted, arguments))
