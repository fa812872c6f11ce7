"""The outline of a step's result, where running the step on the containers' arrays is sure to give
what their library would. The library itself says, on examples, what dtype, name and attrs it gives.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ._bodies import BODIES
from ._kinds import (
    DASK_ARRAY,
    DATA_ARRAY,
    DATA_FRAME,
    PLAIN_DTYPES,
    Axes,
    Kind,
    Outline,
    Pandas,
    dtype_of_columns,
)
from ._libraries import NUMPY
from ._methods import ByPosition, Method, holds

Function = Callable[..., Any]

ARITHMETIC = frozenset("add subtract multiply divide floor_divide remainder power".split())
_OPERATOR_NAMES = {
    **{"truediv": "divide", "floordiv": "floor_divide", "lshift": "left_shift"},
    **{"rshift": "right_shift", "and_": "bitwise_and", "or_": "bitwise_or", "xor": "bitwise_xor"},
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal"},
    **{"ne": "not_equal", "pos": "positive"},
}
_INEXACT_IF_COMPLEX = frozenset("multiply divide absolute square reciprocal sign".split())
_REALS = (np.integer, np.floating)
_OPTIONS = (type(None), str, type, np.dtype)


@lru_cache(512)
def name_of(function: Function) -> str | None:
    """Lanewise's main name for an operator, or for one of NumPy's functions or its own."""
    body = BODIES.get(_OPERATOR_NAMES.get(function.__name__, function.__name__))
    return body and body.name


def _dtypes(x: Any) -> Iterable[Any]:
    if hasattr(type(x), "dtypes") and not hasattr(type(x), "dtype"):  # a DataFrame or a Dataset
        return dict(x.dtypes.items()).values() if hasattr(x, "data_vars") else x.dtypes
    return [np.dtype(complex) if isinstance(x, complex) else getattr(x, "dtype", None)]


def is_inexact(function: Function, operands: Sequence[Any]) -> bool:
    """Whether Lanewise's function may give other bits than NumPy's."""
    name = name_of(function)
    if name in _INEXACT_IF_COMPLEX:
        return any(getattr(dtype, "kind", "") == "c" for x in operands for dtype in _dtypes(x))
    op = BODIES[name].op if name else None
    return name == "power" or (op is not None and op.is_function)


def _joined(kind: Kind, a: Axes, b: Axes) -> Axes | None:
    """None if the library would have to align or rechunk the operands, or refuse them."""
    if a is b:
        return a
    for name, labels in b.labels.items():
        if name in a.labels and not kind.are_same_labels(a.labels[name], labels):
            return None
    if a.chunks == b.chunks and a.labels.keys() >= b.labels.keys() and a.is_lazy >= b.is_lazy:
        return a
    if not kind.broadcasts():
        return None
    chunks = a.chunks | b.chunks
    for name in a.chunks.keys() & b.chunks.keys():
        few, many = sorted((a.chunks[name], b.chunks[name]), key=lambda c: (c != (1,), len(c)))
        if few not in (many, (sum(many),)) and not (kind is DASK_ARRAY and few == (1,)):
            return None
        chunks[name] = many
    if kind is DASK_ARRAY:  # whose axes are numbered from the last
        return Axes(dict(sorted(chunks.items())), {}, True)
    labels = a.labels | {name: x for name, x in b.labels.items() if name not in a.labels}
    return Axes(chunks, labels, a.is_lazy or b.is_lazy)


def _fits(kind: Kind, axes: Axes, array: Any) -> bool:
    """Whether a plain array goes with containers, along their last axes."""
    shape = axes.shape
    if isinstance(kind, Pandas):
        return bool(array.shape == shape)
    pairs = zip(array.shape[::-1], shape[::-1], strict=False)
    return array.ndim <= len(shape) and all(length in (1, whole) for length, whole in pairs)


def _like(number: int) -> int:
    """An integer that fits the same dtypes, and is the same if a library may treat it specially."""
    if -2 <= number <= 2:
        return number
    return (1 << number.bit_length()) - 1 if number > 0 else -1 << (~number).bit_length()


def _description(x: Any) -> tuple[Any, ...] | None:
    """All that the outline of a result depends on, other than axes."""
    cls = type(x)
    if cls is Outline:
        return Outline, x.dtype, x.tag
    if cls is float or cls is complex:
        return cls, cls(1)
    if cls is int:
        return cls, _like(x)
    if cls is np.ndarray:
        return (cls, x.dtype) if x.dtype in PLAIN_DTYPES else None
    if isinstance(x, np.generic):
        is_integer = x.dtype.kind in "iu"
        return (cls, cls(_like(int(x)) if is_integer else 1)) if x.dtype in PLAIN_DTYPES else None
    return (cls, x) if cls is bool or isinstance(x, _OPTIONS) else None


def _on_pandas_clip(low: Any, high: Any, x: Any, *_: Any) -> Any:
    """Unlike NumPy's, this keeps the sign of a zero that equals a bound."""
    x = x if low is None else np.where(x < low, low, x)
    return x if high is None else np.where(x > high, high, x)


def for_pandas(function: Function, operands: Sequence[Any]) -> tuple[Function, Sequence[Any]]:
    """pandas gives NumPy's arithmetic to Python's operators, and NumPy's scalars as Python's."""
    if name_of(function) in ARITHMETIC:
        operands = [x.item() if isinstance(x, _REALS) else x for x in operands]
    return operator.pow if function is np.power else function, operands


def _without_own_rule(function: Function, operands: Sequence[Any]) -> Function | None:
    """What to run on the arrays of pandas' objects. None if their values decide on more."""
    name = name_of(function)
    if name in ("floor_divide", "remainder"):  # of which a zero divisor gives floats
        return function if type(operands[1]) in (int, float) and operands[1] else None
    if name == "clip":
        x, *bounds = operands
        given = [bound for bound in bounds if bound is not None]
        if type(x) is not Outline or len(bounds) != 2:
            return None
        # pandas puts the bounds in order, and ignores one that is NaN.
        is_plain = given and all(type(b) is not Outline and holds(x, b) and b == b for b in given)
        return partial(_on_pandas_clip, *bounds) if is_plain and given == sorted(given) else None
    return function


@lru_cache(64)
def _example(kind: Kind, dtype: Any, tag: bytes, width: int) -> Any:
    return kind.example(dtype, tag, width)


@lru_cache(1024)
def _try_out(
    kind: Kind, options: Hashable, function: Function, *operands: tuple[Any, ...]
) -> tuple[Any, bytes] | None:
    """The result's dtype and tag. None if the step raises an error, or may, or if it gives another
    dtype on plain arrays."""
    dtypes = [x[1] if x[0] in (Outline, np.ndarray) else None for x in operands]
    width = max(len(dtype) if isinstance(dtype, tuple) else 1 for dtype in dtypes)
    shape = (1, width) if kind is DATA_FRAME else (1,)

    def example(cls: type, what: Any, tag: bytes = b"") -> Any:
        if cls is Outline:
            return _example(kind, what, tag, width)
        return np.ones(shape, what) if cls is np.ndarray else what

    def column(i: int) -> list[Any]:
        return [
            x[1] if dtype is None else np.ones(1, dtype[i] if isinstance(dtype, tuple) else dtype)
            for x, dtype in zip(operands, dtypes, strict=True)
        ]

    try:
        examples = [example(*x) for x in operands]
        result = NUMPY.try_out(function, *examples)
        on_arrays, columns = function, [column(i) for i in range(width)]
        if isinstance(kind, Pandas):
            on_arrays = for_pandas(function, ())[0]
            columns = [list(for_pandas(function, x)[1]) for x in columns]
        plain = [NUMPY.try_out(on_arrays, *x).dtype for x in columns]
    except Exception:
        return None
    model = next(x for x, what in zip(examples, operands, strict=True) if what[0] is Outline)
    apart = kind.take_apart(result) if type(result) is type(model) else None
    if apart is None or apart[0].dtype != dtype_of_columns(plain):
        return None
    if name_of(function) == "power" and dtypes[1] is not None and any(d.kind == "i" for d in plain):
        return None  # a negative exponent is an error
    keeps_labels = kind is not DATA_ARRAY or result.x.attrs == model.x.attrs
    return (apart[0].dtype, apart[0].tag) if keeps_labels else None


def _line_up(axes: Axes, operands: Sequence[Any]) -> bool:
    """Whether the containers are in memory, and broadcast by position as they do by name."""
    names = list(axes.chunks)
    given = (list(x.axes.chunks) for x in operands if type(x) is Outline)
    return not axes.is_lazy and all(own == names[len(names) - len(own) :] for own in given)


def foresee(
    function: Function, operands: Sequence[Any]
) -> tuple[Outline, Function, Sequence[Any]] | None:
    """For operands in which the containers are given by their outlines: that of the result, and
    what to run on the arrays, with which operands. None if that is not sure to be right."""
    first, axes, has_arrays, descriptions = None, None, False, []
    for x in operands:
        description = _description(x)
        if description is None:
            return None
        descriptions.append(description)
        if type(x) is not Outline:
            has_arrays |= type(x) is np.ndarray
        elif first is None or axes is None:
            first, axes = x, x.axes
        elif x.kind is not first.kind or (axes := _joined(x.kind, axes, x.axes)) is None:
            return None
    if first is None or axes is None or not axes.chunks:
        return None
    kind = first.kind
    if has_arrays and not all(_fits(kind, axes, x) for x in operands if type(x) is np.ndarray):
        return None
    found = _try_out(kind, kind.options(), function, *descriptions)
    if found is None:
        return None
    if type(function) is Method and function.is_sure and not function.is_sure(*operands):
        return None
    if type(function) is ByPosition and (kind is DATA_FRAME or not _line_up(axes, operands)):
        return None
    outline = Outline(kind, *found, axes)
    if not isinstance(kind, Pandas):
        return outline, function, operands
    function, operands = for_pandas(function, operands)
    on_arrays = _without_own_rule(function, operands)
    return on_arrays and (outline, on_arrays, operands)
