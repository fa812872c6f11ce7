"""The libraries whose arrays come in: how each promotes dtypes, and how to get at its memory."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._table import BF16, DTYPE_NAMES, F16, F32, Operation

if TYPE_CHECKING:
    from ._trace import Trace
    from ._traced import Traced

HOST = -1
LEGACY_STREAM = 1  # in DLPack and in the CUDA driver


class Library:
    """NumPy, and the base of the others."""

    style = 0  # as in core.h
    is_quick = True  # whether the extension can take its arrays with no help
    rounds_scalars = True  # to the dtype of the computation, even if that has 16 bits
    wraps_integers = False  # that are Python's, and too large for the dtype beside them

    def dtype(self, number: int) -> Any:
        if number == BF16:
            import ml_dtypes  # whoever has an array of that dtype has this

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(DTYPE_NAMES[number])

    def number(self, dtype: Any) -> int:
        name = str(dtype)[6:] if str(dtype).startswith("torch.") else np.dtype(dtype).name
        if name not in DTYPE_NAMES:
            raise TypeError(f"the dtype {name} is not one of {', '.join(DTYPE_NAMES)}")
        return DTYPE_NAMES.index(name)

    def example(self, x: Traced) -> Any:
        return x.value if x.is_weak else np.ones(1, self.dtype(x.type))

    def promote(self, values: Sequence[Traced]) -> int:
        return self.number(np.result_type(*map(self.example, values)))

    def floated(self, trace: Trace, dtype: int) -> int:
        return self.number(np.sin(np.ones(1, self.dtype(dtype))).dtype)

    def working_type(self, trace: Trace, op: Operation, values: Sequence[Traced]) -> int:
        """The dtype that the operation computes in. NumPy's own function says, if there is one."""
        model = getattr(np, op.names[0], None)
        if op.rule in ("COMPARE", "TO_REAL", "TO_COMPLEX") or op.key == "NanToNum" or model is None:
            return self.by_rule(trace, op, values)
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self.number(np.asarray(model(*map(self.example, values))).dtype)

    def by_rule(self, trace: Trace, op: Operation, values: Sequence[Traced]) -> int:
        dtype = self.promote(values[op.rule == "WHERE" :])
        if dtype < F16 and not op.computes_in(dtype) and op.computes_in(F32):
            return self.floated(trace, dtype)
        return dtype

    def can_cast(self, source: int, target: int) -> bool:
        return np.can_cast(self.dtype(source), self.dtype(target), "same_kind")

    def override(self, function: Any, args: Any, kwargs: dict[str, Any], out: Any) -> Any:
        """The call's result, if the library has a way for subclasses to take calls over."""
        return NotImplemented

    def stream(self, arrays: Sequence[Any]) -> int:
        return 0

    def export(self, x: Any, stream: int) -> Any:
        """What the extension can read in x's place."""
        return x

    def allocate(
        self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any, gpu: int
    ) -> tuple[Any, Any]:
        raise NotImplementedError  # the extension makes NumPy's arrays itself

    def differentiator(self, trace: Trace) -> Callable[..., Any] | None:
        """What to call with the inputs if one of them needs a gradient; None if none can get
        one."""
        return None

    def run(self, trace: Trace, inputs: Sequence[Any], outs: Sequence[Any]) -> Any:
        stream = self.stream([*inputs, *outs])
        operands = tuple(self.export(x, stream) for x in (*inputs, *outs))
        return trace.program.run(operands, stream)


NUMPY = Library()


def capsule_of(x: Any, stream: int) -> Any:
    on_gpu = x.__dlpack_device__()[0] in (2, 13)
    options = {"stream": stream or LEGACY_STREAM} if on_gpu else {}
    try:
        return x.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # DLPack's way to find that a producer is older than 1.0
        return x.__dlpack__(**options)


def is_foreign(x: Any) -> bool:
    return hasattr(type(x), "__dlpack__") and not isinstance(x, np.ndarray)


class Foreign(Library):
    """Any other producer of DLPack. Its namespace promotes dtypes and takes the results, where it
    can; for the rest it gets NumPy's ways."""

    style, is_quick = 2, False

    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace

    def ask(self, question: Any) -> int | None:
        try:
            answer = question(self.namespace)
            return next(
                n
                for n, name in enumerate(DTYPE_NAMES)
                if answer == getattr(self.namespace, name, ...)
            )
        except (AttributeError, TypeError, ValueError, StopIteration):
            return None

    def promote(self, values: Sequence[Traced]) -> int:
        found = self.ask(
            lambda xp: xp.result_type(
                *(x.value if x.is_weak else getattr(xp, DTYPE_NAMES[x.type]) for x in values)
            )
        )
        return super().promote(values) if found is None else found

    def floated(self, trace: Trace, dtype: int) -> int:
        found = self.ask(
            lambda xp: xp.sin(xp.zeros(0, dtype=getattr(xp, DTYPE_NAMES[dtype]))).dtype
        )
        return super().floated(trace, dtype) if found is None else found

    def working_type(self, trace: Trace, op: Operation, values: Sequence[Traced]) -> int:
        return self.by_rule(trace, op, values)

    def stream(self, arrays: Sequence[Any]) -> int:
        """CuPy and others name their current stream in this interface."""
        on_gpu = [x for x in arrays if is_foreign(x) and x.__dlpack_device__()[0] != 1]
        named = (getattr(x, "__cuda_array_interface__", {}).get("stream") for x in on_gpu)
        return next(filter(None, named), 0)

    def export(self, x: Any, stream: int) -> Any:
        return capsule_of(x, stream) if is_foreign(x) else x

    def allocate(
        self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any, gpu: int
    ) -> tuple[Any, Any]:
        if gpu == HOST:
            # At a multiple of 64, or some libraries would copy it.
            raw = np.empty(int(np.prod(shape)) * dtype.itemsize + 64, np.uint8)
            array = np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)
            return array, array
        array = self.namespace.empty(shape, dtype=getattr(self.namespace, dtype.name, dtype))
        return array, capsule_of(array, self.stream([array]))

    def adopt(self, result: Any) -> Any:
        if not isinstance(result, np.ndarray):
            return result
        # NumPy cannot export bfloat16.
        convert = "asarray" if self.number(result.dtype) == BF16 else "from_dlpack"
        return getattr(self.namespace, convert, np.asarray)(result)

    def run(self, trace: Trace, inputs: Sequence[Any], outs: Sequence[Any]) -> Any:
        results = super().run(trace, inputs, outs)
        arrays = [*inputs, *outs]
        devices = (x.__dlpack_device__() for x in arrays if is_foreign(x))
        gpu = next((index for kind, index in devices if kind in (2, 13)), HOST)
        if gpu != HOST and not self.stream(
            arrays
        ):  # nothing else would order the library's next work
            _core.await_stream(gpu, 0)
        if outs:
            return tuple(outs) if trace.returns_tuple else outs[0]
        return tuple(map(self.adopt, results)) if trace.returns_tuple else self.adopt(results)


@cache
def foreign_library(namespace: Any) -> Foreign:
    return Foreign(namespace)


def library_of(x: Any) -> Library:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(x, torch.Tensor):
        from ._torch import TORCH

        return TORCH
    if not is_foreign(x):
        return NUMPY
    if hasattr(x, "__array_namespace__"):
        return foreign_library(x.__array_namespace__())
    package = sys.modules.get(type(x).__module__.partition(".")[0])
    return foreign_library(package if hasattr(package, "from_dlpack") else np)
