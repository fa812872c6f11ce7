"""Reductions, scans and norms of Dask's arrays. Chunks are joined into whole rows where that makes
none too large. Otherwise each gives a partial result, and a tree merges those."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.reductions import cumreduction
from dask.graph_manipulation import bind
from dask.utils import parse_bytes
from numpy.lib.array_utils import normalize_axis_tuple

from ._arguments import is_data
from ._partials import Fold, Partial, apply, fold_for, lw, wide

Axes = tuple[int, ...]
SCANS = {"cumsum": (lw.add, 0), "cumprod": (lw.multiply, 1)}
SORTS = ("sort", "argsort")  # which need whole rows


def _as_rows(x: Any, axes: Axes) -> Any:
    moved = np.moveaxis(x, axes, range(-len(axes), 0))
    return moved.reshape(*moved.shape[: -len(axes)], math.prod(x.shape[axis] for axis in axes))


def _packed(fields: Partial, like: Any, axes: Axes) -> Any:
    """As one array of records, which Dask can join to others."""
    shape = [1 if axis in axes else length for axis, length in enumerate(like.shape)]
    records = np.empty(shape, [("", field.dtype) for field in fields])
    for name, field in zip(records.dtype.names or (), fields, strict=True):
        records[name] = field.reshape(shape)
    return records


def _fields(records: Any) -> Partial:
    return tuple(records[name] for name in records.dtype.names)


class Pieces:
    """One call's work on chunks that are parts of rows. Its methods are Dask's tasks."""

    def __init__(self, name: str, x: Any, axes: Axes, dtype: Any, options: dict[str, Any]) -> None:
        self.name, self.axes, self.dtype, self.options = name, axes, dtype, options
        self.lengths = [x.shape[axis] for axis in axes]

    @property
    def fold(self) -> Fold:
        return fold_for(self.name, self.dtype, math.prod(self.lengths), self.options)

    @np.errstate(all="ignore")
    def start(self, x: Any, block_info: Any = None) -> Any:
        fields = self.fold.start(_as_rows(x, self.axes))
        if self.name.startswith("arg") and block_info:
            within = np.unravel_index(fields[1].ravel(), [x.shape[axis] for axis in self.axes])
            firsts = [block_info[0]["array-location"][axis][0] for axis in self.axes]
            places = tuple(i + first for i, first in zip(within, firsts, strict=True))
            fields = fields[0], np.ravel_multi_index(places, self.lengths)
        return _packed(fields, x, self.axes)

    @np.errstate(all="ignore")
    def merge(self, records: Any, **_: Any) -> Any:
        return _packed(self.fold.merge(*_fields(_as_rows(records, self.axes))), records, self.axes)

    @np.errstate(all="ignore")
    def finish(self, records: Any) -> Any:
        return lw.astype(self.fold.finish(*_fields(records)), self.dtype)

    @np.errstate(all="ignore")
    def apply(self, x: Any, records: Any, weight: Any, bias: Any) -> Any:
        eps = self.options.get("eps")
        if eps is None:
            eps = np.finfo(self.dtype if self.dtype == np.float64 else np.float32).eps
        y = apply(self.name, x, _fields(records), math.prod(self.lengths), float(eps))
        y = y if weight is None else y * weight
        return lw.astype(y if bias is None else y + bias, self.dtype)


def _unchanged(records: Any, **_: Any) -> Any:
    return records


def _one_along(x: Any, axes: Axes) -> tuple[Any, ...]:
    return tuple((1,) * len(c) if axis in axes else c for axis, c in enumerate(x.chunks))


def _merged(pieces: Pieces, x: Any) -> Any:
    meta = pieces.start(np.ones([1] * x.ndim, x.dtype))[(slice(0),) * x.ndim]
    partials = x.map_blocks(pieces.start, chunks=_one_along(x, pieces.axes), meta=meta)
    return da.reduction(
        partials, _unchanged, pieces.merge, pieces.axes, True, meta.dtype, meta=meta
    )


def _in_pieces(name: str, x: Any, axes: Axes, meta: Any, options: Any, others: list[Any]) -> Any:
    x = x.rechunk(tuple(tuple(filter(None, chunks)) or (0,) for chunks in x.chunks))
    if options.get("dtype") is not None:
        x = lw.astype(x, options["dtype"])
    if name in SCANS:
        x = lw.astype(x, meta.dtype) if meta.dtype.kind in "biu" else wide(x)
        scanned = cumreduction(getattr(lw, name), *SCANS[name], x, axes[0], x.dtype)
        return lw.astype(scanned, meta.dtype)
    pieces = Pieces(name, x, axes, meta.dtype, options)
    known = _merged(pieces, x)
    if "keepdims" in options:
        return known.map_blocks(pieces.finish, meta=meta)
    # x is computed anew once its rows are known. Otherwise all of it would wait in memory.
    weight, bias = (*(_like(x, each) for each in others), None, None)[:2]
    return da.map_blocks(
        pieces.apply, bind(x, known), known, weight, bias, chunks=x.chunks, meta=meta
    )


def _like(x: Any, other: Any) -> Any:
    """A weight or a bias, with x's chunks unless it is a number."""
    if other is None or np.isscalar(other):
        return other
    return da.broadcast_to(da.asarray(other), x.shape).rechunk(x.chunks)


def _can_join(x: Any, axes: Axes) -> bool:
    if all(x.numblocks[axis] == 1 for axis in axes):
        return True
    lengths = (sum(c) if axis in axes else max(c) for axis, c in enumerate(x.chunks))
    return bool(math.prod(lengths) * x.itemsize <= parse_bytes(dask.config.get("array.chunk-size")))


def _example(x: Any) -> Any:
    if not is_data(x) or np.isscalar(x):
        return x
    return np.ones([min(length, 1) for length in x.shape], x.dtype)


def call_on_dask(function: Callable[..., Any], where: str, arguments: dict[str, Any]) -> Any:
    name, x = function.__name__, da.asarray(arguments["x"])
    if math.isnan(x.size):
        raise ValueError(f"{where}: x has chunks of unknown size; call its compute_chunk_sizes()")
    others = [arguments[key] for key in ("weight", "bias") if key in arguments]
    options = {key: y for key, y in arguments.items() if key not in ("x", "weight", "bias")}
    dtype = function(*map(_example, (x, *others)), **options).dtype  # and it checks them
    if name in (*SCANS, *SORTS) and (options["axis"] is None or not x.ndim):
        x, options["axis"] = x.ravel(), 0
    axis = options.get("axis", -1)
    axes = (
        tuple(sorted(normalize_axis_tuple(axis, x.ndim))) if x.ndim and axis is not None else None
    )
    axes = tuple(range(x.ndim)) if axes is None else axes
    reduces, drops = "keepdims" in options, not options.get("keepdims", True)
    meta = np.empty([0] * x.ndim, dtype)
    if name in SORTS or _can_join(x, axes):
        x = x.rechunk(dict.fromkeys(axes, -1))
        on_rows = partial(function, **{**options, **({"keepdims": True} if reduces else {})})
        chunks = _one_along(x, axes if reduces else ())
        y = da.map_blocks(on_rows, x, *(_like(x, t) for t in others), chunks=chunks, meta=meta)
    else:
        y = _in_pieces(name, x, axes, meta, options, others)
    y = y.squeeze(axes) if drops and axes else y
    return y if y.ndim else y.map_blocks(itemgetter(()), meta=y._meta)  # a scalar, as Dask's own
