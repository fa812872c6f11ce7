"""The libraries whose arrays come in: how each promotes dtypes, and how to get at its memory."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any

import numpy as np

from . import _core
from ._table import BF16, BOOL, DTYPE_NAMED, DTYPES, F32, F64, I64, U64, DType, Operation

NUMBERS = (bool, int, float, complex)
WEAK, RANK_0, ARRAY = range(3)  # how much say a value has in promotion
LEGACY_STREAM = 1  # in DLPack and in the CUDA driver
_NUMPYS_TYPES = {np.dtype(dtype.name): dtype for dtype in DTYPES if dtype != BF16}


class Typed:
    """What promotion goes by. A weak value is a Python number, and has that too."""

    def __init__(self, dtype: DType, level: int, number: Any = None) -> None:
        self.type, self.level, self.number = dtype, level, number

    @property
    def is_weak(self) -> bool:
        return self.level == WEAK


class Library(_core.Library):
    """NumPy, and the base of the others."""

    rounds_scalars = True  # to the dtype of the computation, even if that has 16 bits
    wraps_integers = False  # that are Python's, and too large for the dtype beside them
    follows_numpy = True  # where that and the library's own operations differ in a corner

    def __init__(self, style: int, is_quick: bool, array_type: type) -> None:
        self.style, self.is_quick, self.array_type = style, is_quick, array_type

    def dtype(self, dtype: DType) -> Any:
        if dtype == BF16:
            import ml_dtypes  # whoever has an array of that dtype has this

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(dtype.name)

    @cache  # noqa: B019 - a library is never freed
    def dtype_at(self, number: int) -> Any:
        return self.dtype(DTYPES[number])

    def type_of(self, dtype: Any) -> DType:
        if isinstance(dtype, np.dtype) and dtype in _NUMPYS_TYPES:  # a dtype is slow to name
            return _NUMPYS_TYPES[dtype]
        name = str(dtype)[6:] if str(dtype).startswith("torch.") else np.dtype(dtype).name
        if name not in DTYPE_NAMED:
            raise TypeError(f"the dtype {name} is not one of {', '.join(DTYPE_NAMED)}")
        return DTYPE_NAMED[name]

    def default_dtype(self) -> Any:
        """That of the floats that integers become, if a program can change it."""
        return None

    def example(self, x: Typed) -> Any:
        return x.number if x.is_weak else np.ones([1] * (x.level == ARRAY), self.dtype(x.type))

    def promote(self, values: Sequence[Typed]) -> DType:
        return self.type_of(np.result_type(*map(self.example, values)))

    def floated(self, dtype: DType) -> DType:
        return self.type_of(np.sin(np.ones(1, self.dtype(dtype))).dtype)

    def try_out(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(*args, **kwargs)

    def working_type(self, op: Operation, values: Sequence[Typed]) -> DType:
        """The dtype that the operation computes in. NumPy's own function says, if there is one."""
        model = getattr(np, op.names[0], None)
        if op.rule in ("COMPARE", "TO_REAL", "TO_COMPLEX") or op.key == "NanToNum" or model is None:
            return self.by_rule(op, values)
        return self.type_of(np.asarray(self.try_out(model, *map(self.example, values))).dtype)

    def by_rule(self, op: Operation, values: Sequence[Typed]) -> DType:
        dtype = self.promote(values[op.rule == "WHERE" :])
        if not dtype.is_float and not op.computes_in(dtype) and op.computes_in(F32):
            return self.floated(dtype)
        return dtype

    def along_type(self, rule: str, values: Sequence[Typed]) -> DType:
        """The dtype of a reduction or a scan, by a rule of along.def's."""
        dtype = values[0].type
        if rule in ("INDEX", "TRUTH"):
            return I64 if rule == "INDEX" else BOOL
        if dtype.is_float or rule == "SAME":
            return dtype.part if rule == "REAL" else dtype
        if rule == "SUMMED":
            return U64 if dtype.is_integer and not dtype.is_signed else I64
        return F64

    def can_cast(self, source: DType, target: DType) -> bool:
        return np.can_cast(self.dtype(source), self.dtype(target), "same_kind")

    def override(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """The call's result, if the library lets a subclass or a tracer take it over."""
        return NotImplemented

    def stream(self, arrays: Sequence[Any]) -> int:
        return 0

    def export(self, x: Any, stream: int) -> Any:
        """What the extension can read in x's place."""
        return x

    def readable(self, x: Any) -> Any:
        return self.export(x, self.stream([x]))

    def kind_of(self, x: Any) -> tuple[int, int]:
        """With the number of its dtype."""
        return _core.kind_of(self.readable(x))

    def untraced(self) -> AbstractContextManager[Any]:
        """Within this, no tracer sees the examples that a draft is tried on."""
        return nullcontext()

    def why_unreadable(self, x: Any) -> str | None:
        """If the library knows better than the error of trying says."""
        return None

    def is_plain(self, x: Any) -> bool:
        """Whether a fused function gets a stand-in for it."""
        try:
            _core.kind_of(self.readable(x))
            return len(x.shape) <= _core.MOST_AXES
        except Exception:  # each library has its own
            return False

    def copy(self, x: Any) -> Any:
        return x.copy("K")

    def broadcast(self, x: Any, shape: Sequence[int]) -> Any:
        return np.broadcast_to(x, shape)

    def hollow(self, shape: Sequence[int]) -> Any:
        """An array of this shape that takes no memory."""
        return np.ndarray(shape, bool, b"\0", 0, [0] * len(shape))

    def for_later(self, take: Callable[[Any], Any], x: Any) -> Callable[[Any], Any] | None:
        """What will take the view of pending x that `take` would now; None if nothing can."""
        return take if self.is_quick else None

    def differentiator(self, draft: Any) -> Callable[..., Any] | None:
        """What to call with the inputs if one of them needs a gradient; None if none can get
        one."""
        return None

    def run(self, draft: Any, inputs: Sequence[Any], outs: Sequence[Any]) -> Any:
        return draft.program.run((*inputs, *outs), 0, None)

    def run_pass(self, draft: Any, inputs: Any, outs: Any, *modes: Any) -> Any:
        """For a fused function. The modes are PyTorch's, as they were at the steps."""
        return self.run(draft, inputs, outs)


class NumPy(Library):
    def errstate_variable(self) -> ContextVar[Any]:
        """NumPy keeps its errstate in a context variable, which is quicker to watch than to ask."""
        before = copy_context()
        with np.errstate(all="ignore"):
            return next(v for v, x in copy_context().items() if before.get(v) is not x)

    def raises_on_errors(self) -> bool:
        return not set(np.geterr().values()) <= {"ignore", "warn"}


NUMPY = NumPy(_core.AS_NUMPY, True, np.ndarray)


def gpu_of(x: Any) -> int:
    kind, index = x.__dlpack_device__()
    return int(index) if kind in (_core.DL_CUDA, _core.DL_CUDA_MANAGED) else _core.HOST


def capsule_of(x: Any, stream: int) -> Any:
    options = {} if gpu_of(x) == _core.HOST else {"stream": stream or LEGACY_STREAM}
    try:
        return x.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # DLPack's way to find that a producer is older than 1.0
        return x.__dlpack__(**options)


def is_foreign(x: Any) -> bool:
    return hasattr(type(x), "__dlpack__") and not isinstance(x, np.ndarray)


class Foreign(Library):
    """Any other producer of DLPack. Its namespace promotes dtypes and takes the results, where it
    can; for the rest it gets NumPy's ways."""

    def __init__(self, namespace: Any) -> None:
        super().__init__(_core.AS_ROW_MAJOR, False, object)
        self.namespace = namespace

    def ask(self, question: Any) -> DType | None:
        try:
            answer = question(self.namespace)
            return next(d for d in DTYPES if answer == getattr(self.namespace, d.name, ...))
        except (AttributeError, TypeError, ValueError, StopIteration):
            return None

    @cache  # noqa: B019
    def dtype_at(self, number: int) -> Any:
        name = DTYPES[number].name
        own = getattr(self.namespace, name, None)
        return self.dtype(DTYPES[number]) if own is None or isinstance(own, type) else own

    def promote(self, values: Sequence[Typed]) -> DType:
        found = self.ask(
            lambda xp: xp.result_type(
                *(x.number if x.is_weak else getattr(xp, x.type.name) for x in values)
            )
        )
        return super().promote(values) if found is None else found

    def floated(self, dtype: DType) -> DType:
        found = self.ask(lambda xp: xp.sin(xp.zeros(0, dtype=getattr(xp, dtype.name))).dtype)
        return super().floated(dtype) if found is None else found

    def working_type(self, op: Operation, values: Sequence[Typed]) -> DType:
        return self.by_rule(op, values)

    def along_type(self, rule: str, values: Sequence[Typed]) -> DType:
        dtype, usual = values[0].type, super().along_type(rule, values)
        if usual in (dtype, dtype.part, BOOL):
            return usual
        model = {"SUMMED": "sum", "INDEX": "argmax"}.get(rule, "mean")
        found = self.ask(
            lambda xp: getattr(xp, model)(xp.ones(1, dtype=getattr(xp, dtype.name))).dtype
        )
        return usual if found is None else found

    def stream(self, arrays: Sequence[Any]) -> int:
        """CuPy and others name their current stream in this interface."""
        on_gpu = [x for x in arrays if is_foreign(x) and gpu_of(x) != _core.HOST]
        named = (getattr(x, "__cuda_array_interface__", {}).get("stream") for x in on_gpu)
        return next(filter(None, named), 0)

    def export(self, x: Any, stream: int) -> Any:
        return capsule_of(x, stream) if is_foreign(x) else x

    def why_unreadable(self, x: Any) -> str | None:
        if any(base.__name__ == "Tracer" for base in type(x).__mro__):
            return "under jax.jit, jax.vmap and jax.grad it has no data; use jax.pure_callback"
        return None

    def is_plain(self, x: Any) -> bool:
        return self.namespace is not np and super().is_plain(x)

    def copy(self, x: Any) -> Any:
        return self.namespace.asarray(x, copy=True)

    def allocate(
        self, beside: Any, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any, gpu: int
    ) -> tuple[Any, Any]:
        if gpu == _core.HOST:
            # At a multiple of 64, or some libraries would copy it.
            raw = np.empty(int(np.prod(shape)) * dtype.itemsize + 64, np.uint8)
            array = np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)
            return array, array
        device = getattr(beside, "device", None)
        is_current = device is None or isinstance(device, AbstractContextManager)
        array = self.namespace.empty(
            shape,
            dtype=getattr(self.namespace, dtype.name, dtype),
            **({} if is_current else {"device": device}),
        )
        return array, self.readable(array)

    def adopt(self, result: Any) -> Any:
        if not isinstance(result, np.ndarray):
            return result
        # NumPy cannot export bfloat16.
        convert = "asarray" if self.type_of(result.dtype) == BF16 else "from_dlpack"
        return getattr(self.namespace, convert, np.asarray)(result)

    def writable(self, where: str, out: Any, stream: int) -> Any:
        capsule = capsule_of(out, stream)
        _, read_only = getattr(out, "__cuda_array_interface__", {}).get("data", (0, True))
        if read_only and not _core.promises_writing(capsule):
            raise ValueError(
                f"{where}: out is read-only: a {type(out).__name__} does not promise, through "
                "DLPack 1.0 or later, that it may be written"
            )
        return capsule

    def run(self, draft: Any, inputs: Sequence[Any], outs: Sequence[Any]) -> Any:
        arrays = [*inputs, *outs]
        on_gpu = next((x for x in arrays if is_foreign(x) and gpu_of(x) != _core.HOST), None)
        # CuPy allocates on its current GPU, and names that one's stream.
        device = getattr(on_gpu, "device", None)
        with device if isinstance(device, AbstractContextManager) else nullcontext():
            stream = self.stream(arrays)
            operands = (
                *(self.export(x, stream) for x in inputs),
                *(self.writable(draft.name, x, stream) for x in outs),
            )
            results = draft.program.run(operands, stream, partial(self.allocate, on_gpu))
        if on_gpu is not None and not stream:  # nothing else would order the library's next work
            _core.await_stream(gpu_of(on_gpu), 0)
        if outs:
            return tuple(outs) if draft.returns_tuple else outs[0]
        return tuple(map(self.adopt, results)) if draft.returns_tuple else self.adopt(results)


@cache
def foreign_library(namespace: Any) -> Foreign:
    return Foreign(namespace)
