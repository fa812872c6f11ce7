"""The kinds of container that can be taken apart into plain arrays and an *outline*, which is all
else about them, and put together again. Whoever has a library's objects has imported it already."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ._arguments import Ufunc, hand_over
from ._table import BF16, DTYPES

PLAIN_DTYPES = frozenset(np.dtype(dtype.name) for dtype in DTYPES if dtype != BF16)
_SIMPLE = (str, int, float, type(None), np.number, np.bool_, bytes, complex)


class Axes:
    """`chunks` has the lengths of the chunks along each axis, in order and by the axis's name. An
    array in memory is one chunk."""

    __slots__ = ("chunks", "labels", "is_lazy")

    def __init__(
        self, chunks: dict[Any, tuple[int, ...]], labels: dict[Any, Any], is_lazy: bool
    ) -> None:
        self.chunks, self.labels, self.is_lazy = chunks, labels, is_lazy

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(sum, self.chunks.values()))


class Outline:
    """The dtype is a tuple for columns of several. The tag is the name and the attrs, pickled, so
    that it can be a key and never changes."""

    __slots__ = ("kind", "dtype", "tag", "axes")

    def __init__(self, kind: Kind, dtype: Any, tag: bytes, axes: Axes) -> None:
        self.kind, self.dtype, self.tag, self.axes = kind, dtype, tag, axes


Parts = tuple[Any, ...]  # a container's one array, or its columns
Apart = tuple[Outline, Parts]


def _is_simple(x: Any) -> bool:
    """Whether a pickled copy is as good."""
    if isinstance(x, _SIMPLE):
        return True
    if type(x) is np.ndarray:
        return not x.dtype.hasobject
    if type(x) is dict:
        return all(map(_is_simple, (*x, *x.values())))
    return type(x) in (tuple, list) and all(map(_is_simple, x))


def _tag(name: Any, attrs: dict[Any, Any]) -> bytes | None:
    is_simple = _is_simple(name) and (not attrs or _is_simple(attrs))
    return pickle.dumps((name, attrs)) if is_simple else None


def _chunks(array: Any) -> Sequence[tuple[int, ...]] | None:
    """Of NumPy's array, or of Dask's if it is made of those and knows their lengths."""
    chunks: Sequence[tuple[int, ...]] | None
    if type(array) is np.ndarray:
        chunks = [(length,) for length in array.shape]
    elif kind_of(type(array)) is DASK_ARRAY and type(array._meta) is np.ndarray:
        chunks = None if np.isnan(array.size) else array.chunks
    else:
        return None
    return chunks if array.dtype in PLAIN_DTYPES else None


class Kind:
    """As it is, this is for a container whose steps all go one by one."""

    def take_apart(self, x: Any) -> Apart | None:
        """None unless x is just its outline and plain arrays."""
        return None

    def put_together(self, outline: Outline, parts: Parts) -> Any:
        raise NotImplementedError

    def example(self, dtype: Any, tag: bytes, width: int) -> Any:
        """A container of ones. The width is for a kind that has columns."""
        raise NotImplementedError

    def are_same_labels(self, a: Any, b: Any) -> bool:
        raise NotImplementedError

    def options(self) -> Hashable:
        """The library's settings that a step's result depends on."""
        return None

    def broadcasts(self) -> bool:
        """Whether containers with different axes go together."""
        return False

    def keep(self, x: Any) -> Any:
        """Something that makes the library copy x's arrays before it changes them, if it can."""
        return None

    def compute(self, ufunc: Ufunc, outline: Outline, operands: Sequence[Parts]) -> Parts:
        """The parts of the result. The operands' axes are in the order of the outline's."""
        arrays = [parts[0] for parts in operands]
        return (hand_over(ufunc, arrays, ()) if outline.axes.is_lazy else ufunc.function(*arrays),)


class DaskArray(Kind):
    def take_apart(self, x: Any) -> Apart | None:
        chunks = _chunks(x)
        if chunks is None:
            return None
        return Outline(self, x.dtype, b"", Axes(dict(enumerate(chunks, -x.ndim)), {}, True)), (x,)

    def put_together(self, outline: Outline, parts: Parts) -> Any:
        return parts[0]

    def example(self, dtype: Any, tag: bytes, width: int) -> Any:
        return sys.modules["dask.array"].ones(1, dtype=dtype)

    def broadcasts(self) -> bool:
        return True


class DataArray(Kind):
    def take_apart(self, x: Any) -> Apart | None:
        variable = x.variable
        array = variable.data
        chunks, tag = _chunks(array), _tag(x.name, variable.attrs)
        if chunks is None or tag is None or len(set(variable.dims)) < len(chunks):
            return None
        indexes = dict(x.xindexes)
        labels = {name: (v, indexes.get(name)) for name, v in x.coords.variables.items()}
        is_lazy = type(array) is not np.ndarray
        axes = Axes(dict(zip(variable.dims, chunks, strict=True)), labels, is_lazy)
        return Outline(self, array.dtype, tag, axes), (array,)

    def put_together(self, outline: Outline, parts: Parts) -> Any:
        """As xarray's own operators do. The checks of the usual way take longer than a pass."""
        xarray, labels = sys.modules["xarray"], outline.axes.labels
        name, attrs = pickle.loads(outline.tag)
        return xarray.DataArray(
            xarray.Variable(tuple(outline.axes.chunks), parts[0], attrs),
            coords={key: variable for key, (variable, _) in labels.items()},
            indexes={key: index for key, (_, index) in labels.items() if index is not None},
            name=name,
            fastpath=True,
        )

    def example(self, dtype: Any, tag: bytes, width: int) -> Any:
        name, attrs = pickle.loads(tag)
        coords = {"x": ("x", [0], {"is": "kept"})}
        return sys.modules["xarray"].DataArray(np.ones(1, dtype), coords, "x", name, attrs)

    def are_same_labels(self, a: Any, b: Any) -> bool:
        (variable, index), (other, other_index) = a, b
        if variable is other and index is other_index:
            return True
        if type(index) is not type(other_index) or variable.dtype != other.dtype:
            return False
        if index is None:  # and what is not in memory is left for xarray to compare
            return variable.chunks is None and other.chunks is None and variable.identical(other)
        return bool(
            type(index) is sys.modules["xarray"].indexes.PandasIndex
            and variable.dims == other.dims
            and (index.index.is_(other_index.index) or index.equals(other_index))
            and _tag(None, variable.attrs) == (_tag(None, other.attrs) or b"")
        )

    def options(self) -> Hashable:
        return str(sys.modules["xarray"].get_options()["keep_attrs"])

    def broadcasts(self) -> bool:
        return bool(sys.modules["xarray"].get_options().get("arithmetic_broadcast", True))


def _with_attrs(x: Any, attrs: dict[Any, Any]) -> Any:
    x.attrs.update(attrs)
    return x


class Pandas(Kind):
    def are_same_labels(self, a: Any, b: Any) -> bool:
        return a is b or bool(a.identical(b))

    def keep(self, x: Any) -> Any:
        return x.copy(deep=False)


class Series(Pandas):
    def take_apart(self, x: Any) -> Apart | None:
        dtype, tag = x.dtype, _tag(x.name, x.attrs)
        if dtype not in PLAIN_DTYPES or tag is None or not x.flags.allows_duplicate_labels:
            return None
        array = x.values
        return Outline(self, dtype, tag, Axes({0: array.shape}, {0: x.index}, False)), (array,)

    def put_together(self, outline: Outline, parts: Parts) -> Any:
        name, attrs = pickle.loads(outline.tag)
        x = sys.modules["pandas"].Series(parts[0], outline.axes.labels[0], name=name, copy=False)
        return _with_attrs(x, attrs)

    def example(self, dtype: Any, tag: bytes, width: int) -> Any:
        outline = Outline(self, dtype, tag, Axes({}, {0: None}, False))
        return self.put_together(outline, (np.ones(1, dtype),))


class DataFrame(Pandas):
    FEW_COLUMNS, ROWS_PER_COLUMN = 16, 100  # past both, pandas is quicker than a pass per column

    def take_apart(self, x: Any) -> Apart | None:
        tag, (rows, width) = _tag(None, x.attrs), x.shape
        if tag is None or not rows * width or not x.flags.allows_duplicate_labels:
            return None
        # The values of one block come with no copy. pandas has no public way to ask that is quick.
        if width > 1 and getattr(x._mgr, "is_single_block", False):
            parts = [x.values]
            dtypes = [parts[0].dtype]
        elif width <= max(self.FEW_COLUMNS, rows // self.ROWS_PER_COLUMN):
            columns = [column for _, column in x.items()]
            parts, dtypes = [c.values for c in columns], [c.dtype for c in columns]
        else:
            return None
        if not PLAIN_DTYPES.issuperset(dtypes):
            return None
        axes = Axes({0: (rows,), 1: (width,)}, {0: x.index, 1: x.columns}, False)
        return Outline(self, dtype_of_columns(dtypes), tag, axes), tuple(parts)

    def put_together(self, outline: Outline, parts: Parts) -> Any:
        frame, labels = sys.modules["pandas"].DataFrame, outline.axes.labels
        if parts[0].ndim == 2:
            x = frame(parts[0], labels[0], labels[1], copy=False)
        else:
            x = frame(dict(enumerate(parts)), labels[0], copy=False)
            x.columns = labels[1]
        return _with_attrs(x, pickle.loads(outline.tag)[1])

    def example(self, dtype: Any, tag: bytes, width: int) -> Any:
        dtypes = dtype if isinstance(dtype, tuple) else [dtype] * width
        outline = Outline(self, dtype, tag, Axes({}, {0: None, 1: range(width)}, False))
        return self.put_together(outline, tuple(np.ones(1, each) for each in dtypes))

    def compute(self, ufunc: Ufunc, outline: Outline, operands: Sequence[Parts]) -> Parts:
        if all(parts[0].ndim == 2 for parts in operands):
            return super().compute(ufunc, outline, operands)
        columns = [parts[0].T if parts[0].ndim == 2 else parts for parts in operands]
        return tuple(map(ufunc.function, *columns))


def dtype_of_columns(dtypes: Sequence[Any]) -> Any:
    return dtypes[0] if len(set(dtypes)) == 1 else tuple(dtypes)


DASK_ARRAY, DATA_ARRAY, DATASET = DaskArray(), DataArray(), Kind()
SERIES, DATA_FRAME = Series(), DataFrame()
_KINDS = {
    ("dask.array.core", "Array"): DASK_ARRAY,
    ("xarray", "DataArray"): DATA_ARRAY,
    ("xarray", "Dataset"): DATASET,
    ("pandas", "Series"): SERIES,
    ("pandas", "DataFrame"): DATA_FRAME,
}


def _find_kind(cls: type) -> Kind | None:
    """None for a subclass, which may have rules of its own."""
    for (module, name), kind in _KINDS.items():
        if getattr(sys.modules.get(module), name, None) is cls:
            return kind
    return None


kind_of: Callable[[type], Kind | None] = lru_cache(256)(_find_kind)
