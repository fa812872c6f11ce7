"""lanewise.Generator. A draw is a step on a *model*: an array of the result's shape and dtype that
takes no memory, and whose elements are never read."""

from __future__ import annotations

import operator
import secrets
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar, SupportsIndex

import numpy as np

from . import _core
from ._bodies import body_of
from ._draft import Draft, Drafted, Step
from ._functions import Function
from ._libraries import ARRAY, NUMPY
from ._table import BF16, F16, F32, F64, DType

Size = SupportsIndex | Sequence[SupportsIndex] | None

_LARGEST = {
    F16: 65504.0,
    BF16: float.fromhex("0x1.fep127"),
    F32: float(np.finfo(np.float32).max),
    F64: float(np.finfo(np.float64).max),
}


def _step(op: int, name: str) -> Function:
    def record(
        draft: Draft, seed: Drafted, offset: Drafted, a: Drafted, b: Drafted, model: Drafted
    ) -> Drafted:
        if op == _core.NORMAL:  # an array of float64 then gives what a number would
            a, b = (draft.cast(x, F64 if model.type == F64 else F32) for x in (a, b))
        arguments = tuple(x.index for x in (seed, offset, a, b, model))
        return draft.record(Step(op, model.type, model.type, arguments), model.type, ARRAY)

    return Function(body_of(record)._replace(name=name), f"Generator.{name}")


_UNIFORM, _NORMAL = _step(_core.UNIFORM, "uniform"), _step(_core.NORMAL, "normal")


def _word(name: str, given: SupportsIndex) -> int:
    number = operator.index(given)
    if not 0 <= number < 1 << 64:
        raise ValueError(f"Generator: {name} is {number}; accepted: 0 to 2**64 - 1")
    return number


def _real_type(where: str, dtype: Any) -> DType:
    try:
        found = NUMPY.type_of(np.dtype(dtype))
    except TypeError:
        found = None
    if found is None or not found.is_real:
        raise TypeError(
            f"{where}: dtype is {dtype!r}; accepted: NumPy's float16, bfloat16, float32 or float64"
        )
    return found


def _parameter(where: str, name: str, x: Any) -> Any:
    """A float, or one of NumPy's arrays or its stand-in."""
    if issubclass(type(x), (int, float)):
        return float(x)
    array = x if _core.library_behind(x) is NUMPY else np.asarray(x)
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise TypeError(f"{where}: {name} has dtype {array.dtype}; accepted: real numbers")
    return array


def _any(truth: Any) -> bool:
    return truth if type(truth) is bool else bool(truth.any())


def _shape_of(where: str, size: Any, out: Any, parameters: tuple[Any, Any]) -> tuple[int, ...]:
    shape: tuple[int, ...]
    if size is None:
        shape = () if out is None else out.shape
    elif type(size) is int or not np.iterable(size):
        shape = (operator.index(size),)
    else:
        shape = tuple(map(operator.index, size))
    if out is not None and out.shape != shape:
        raise ValueError(f"{where}: size is {shape}, but out has shape {out.shape}")
    if type(parameters[0]) is type(parameters[1]) is float:
        return shape
    shapes = [np.shape(x) for x in parameters]
    joint = np.broadcast_shapes(shape, *shapes)
    if joint != shape and (size is not None or out is not None):
        raise ValueError(f"{where}: the parameters' shapes {shapes} do not broadcast to {shape}")
    return joint


@lru_cache(64)
def _model(where: str, shape: tuple[int, ...], real: DType) -> Any:
    if len(shape) > _core.MOST_AXES or min(shape, default=0) < 0:
        raise ValueError(
            f"{where}: size is {shape}; accepted: up to {_core.MOST_AXES} lengths of 0 or more"
        )
    return np.broadcast_to(np.zeros((), NUMPY.dtype(real)), shape)


class Generator:
    """Random numbers, with the methods and conventions of numpy.random.Generator.

        g = lanewise.Generator(42)
        x = g.normal(size=1000, dtype=np.float32)

    Each call takes the next `offset`, and an element depends only on the seed, that offset and its
    own index. So the numbers are the same on every machine, and in a fused function, where a draw
    is a step that needs no memory. Without a seed, the operating system gives one.
    """

    __slots__ = ("_lock", "_offset", "_seed")
    _plain_type: ClassVar[type]

    def __init__(self, seed: SupportsIndex | None = None, offset: SupportsIndex = 0) -> None:
        self._seed = secrets.randbits(64) if seed is None else _word("seed", seed)
        self._offset, self._lock = _word("offset", offset), threading.Lock()

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def offset(self) -> int:
        """That of the next call."""
        return self._offset

    def __repr__(self) -> str:
        return f"lanewise.Generator(seed={self.seed}, offset={self.offset})"

    def __reduce__(self) -> tuple[type, tuple[int, int]]:
        return type(self), (self.seed, self.offset)

    def random(self, size: Size = None, dtype: Any = None, out: Any = None) -> Any:
        """Uniform numbers in [0, 1)."""
        where = "Generator.random"
        return self._draw(where, _UNIFORM, (0.0, 1.0), size, self._type(where, dtype, out), out)

    def standard_normal(self, size: Size = None, dtype: Any = None, out: Any = None) -> Any:
        """Normal numbers of mean 0 and variance 1."""
        where = "Generator.standard_normal"
        return self._draw(where, _NORMAL, (0.0, 1.0), size, self._type(where, dtype, out), out)

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Size = None, dtype: Any = None, out: Any = None
    ) -> Any:
        """Uniform numbers in [low, high). Rounding never makes one reach `high`."""
        where = "Generator.uniform"
        real = self._type(where, dtype, out)
        bounds = low, high = _parameter(where, "low", low), _parameter(where, "high", high)
        largest = _LARGEST[real] if type(low) is type(high) is float else np.float64(_LARGEST[real])
        if _any((abs(low) > largest) | (abs(high) > largest) | (low != low) | (high != high)):
            raise OverflowError(f"{where}: a bound is not a finite number of {real.name}")
        if _any(high < low):
            raise ValueError(f"{where}: high is below low")
        return self._draw(where, _UNIFORM, bounds, size, real, out)

    def normal(
        self,
        loc: Any = 0.0,
        scale: Any = 1.0,
        size: Size = None,
        dtype: Any = None,
        out: Any = None,
    ) -> Any:
        """Normal numbers of mean `loc` and standard deviation `scale`."""
        where = "Generator.normal"
        loc, scale = _parameter(where, "loc", loc), _parameter(where, "scale", scale)
        if _any(scale < 0):
            raise ValueError(f"{where}: scale is below 0")
        return self._draw(where, _NORMAL, (loc, scale), size, self._type(where, dtype, out), out)

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators with seeds of their own, such as one for each process."""
        entropy = np.random.SeedSequence(self.seed, spawn_key=[self._take_offset()])
        return [Generator(seed) for seed in entropy.generate_state(n_children, np.uint64)]

    @staticmethod
    def _type(where: str, dtype: Any, out: Any) -> DType:
        if out is None:
            return F64 if dtype is None else _real_type(where, dtype)
        if not isinstance(out, np.ndarray):
            raise TypeError(f"{where}: out is a {type(out).__name__}; accepted: a NumPy array")
        real = _real_type(where, out.dtype)
        if dtype is not None and _real_type(where, dtype) != real:
            raise TypeError(f"{where}: dtype is {np.dtype(dtype)}, but out has dtype {out.dtype}")
        return real

    def _take_offset(self) -> int:
        with self._lock:
            offset = self._offset
            self._offset = (offset + 1) % (1 << 64)
        return offset

    def _draw(
        self,
        where: str,
        step: Function,
        parameters: tuple[Any, Any],
        size: Size,
        real: DType,
        out: Any,
    ) -> Any:
        shape = _shape_of(where, size, out, parameters)
        model = _model(where, shape, real)
        if shape:
            model = _core.stand_in_for_new(model)
        result = step(self._seed, self._take_offset(), *parameters, model, out=out)
        if shape or out is not None:
            return result
        return float(result) if size is None else np.asarray(result)


Generator._plain_type = Generator  # for _sealed.py and sealed.c: it leads to no array
