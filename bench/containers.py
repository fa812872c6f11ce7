"""Fused formulas on the containers of pandas, xarray and Dask, beside the plain functions."""

from collections.abc import Callable
from typing import Any

import lanewise
import numpy as np
from arrays import Data, rng
from peers import module
from report import figure, ratio, table
from stopwatch import race, repeated

pandas, xarray, dask_array = map(module, ("pandas", "xarray", "dask.array"))

SIZES = (10**5, 10**6, 10**7)
COLUMNS, CHUNKS = 10, 4


def snake(x: Any, _: Any) -> Any:
    return x + np.sin(2.0 * x) ** 2 / 2.0


def blend(x: Any, y: Any) -> Any:
    return np.sqrt(x * x + y * y) * np.exp(-0.5 * y) + 1


def labelled(x: Any) -> Any:
    coords = {"time": range(x.shape[0]), "place": range(x.shape[1])}
    return xarray.DataArray(x, coords, name="x", attrs={"units": "m"})


def chunked(x: Data) -> Any:
    return dask_array.from_array(x, chunks=(len(x) // CHUNKS, -1))


def makers() -> dict[str, Callable[[Data], Any]]:
    found: dict[str, Any] = {
        "Series": pandas and (lambda x: pandas.Series(x.ravel(), name="x")),
        "DataFrame": pandas and pandas.DataFrame,
        "DataArray": xarray and labelled,
        "Dask array": dask_array and chunked,
        "DataArray on Dask": xarray and dask_array and (lambda x: labelled(chunked(x))),
    }
    return {name: make for name, make in found.items() if make}


def cell(function: Callable[[Any, Any], Any], x: Any, y: Any, is_lazy: bool) -> str:
    def contender(f: Callable[[Any, Any], Any]) -> Any:
        return repeated(lambda: f(x, y).compute() if is_lazy else f(x, y))

    field = {"fused": contender(lanewise.fuse(function)), "plain": contender(function)}
    times = race(field, x.size, rounds=40 if x.size < 10**7 else 6)
    return f"{figure(times['fused'])} ({ratio(times['plain'] / times['fused'])})"


def python_containers() -> str:
    rows = []
    for name, make in makers().items():
        operands = [
            [make(rng.uniform(0.05, 1, (size // COLUMNS, COLUMNS))) for _ in "xy"] for size in SIZES
        ]
        for function in (snake, blend):
            cells = [cell(function, x, y, "Dask" in name) for x, y in operands]
            rows.append([name, function.__name__, *cells])
    text = table(["Container of f64", "Formula", *(f"{size:,}" for size in SIZES)], rows)
    return (
        f"{text}\nIn brackets, the lead over the plain function. Dask's times include computing.\n"
    )
