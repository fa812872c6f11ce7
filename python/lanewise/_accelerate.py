"""lanewise.accelerate: the library's kernels under NumPy's own ufuncs."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator

import numpy as np

from . import _core
from ._table import DTYPE_NAMED, DTYPES, F16, F32, OPERATIONS, DType, Operation

_DTYPES = [d for d in DTYPES if d.is_float and d is not DTYPE_NAMED["bfloat16"]]

_lock = threading.RLock()
_in_force: set[Acceleration] = set()
_replacements: list[_core.Replacement] = []


def _is_inexact(operation: Operation, dtype: DType) -> bool:
    """Whether NumPy's result depends on its method. The real square root is counted for speed.

    NumPy forms a complex product as the library does, wherever the processor has FMA."""
    if operation.key in ("Abs", "Sign", "Div", "Reciprocal"):
        return dtype.is_complex
    return operation.is_function or operation.key == "Pow"


def replaced_loops() -> Iterator[tuple[np.ufunc, Operation, DType]]:
    """Each inexact loop of NumPy's for which the table has a kernel."""
    for operation in OPERATIONS.values():
        names = [*operation.names, *(["float_power"] if operation.key == "Pow" else [])]
        found = (vars(np).get(name) for name in names)
        for ufunc in dict.fromkeys(f for f in found if isinstance(f, np.ufunc)):
            inputs = {types.partition("->")[0] for types in ufunc.types}
            for dtype in _DTYPES:
                if (
                    _is_inexact(operation, dtype)
                    and operation.computes_in(F32 if dtype is F16 else dtype)
                    and np.dtype(dtype.name).char * ufunc.nin in inputs
                ):
                    yield ufunc, operation, dtype


def _replace(ufunc: np.ufunc, operation: Operation, dtype: DType) -> bool:
    """False if NumPy goes on using a loop of its own, which nothing but a call can tell."""
    try:
        replacement = _core.Replacement(ufunc, operation.number, dtype)
    except LookupError:
        return False
    _replacements.append(replacement)
    ufunc(*[np.array([0.5], dtype.name)] * ufunc.nin)
    if not replacement.was_reached():
        return False
    replacement.take_short_calls()
    return True


def _replace_all() -> None:
    with np.errstate(all="ignore"):
        missed = [
            f"{f.__name__} of {d.name}" for f, op, d in replaced_loops() if not _replace(f, op, d)
        ]
    if missed:
        message = f"NumPy {np.__version__} does not let Lanewise replace {', '.join(missed)}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)


class Acceleration:
    """What `accelerate` returns. It is in force until `undo`, or the end of its `with` block."""

    def _begin(self) -> None:
        with _lock:
            _in_force.add(self)
            try:
                if not _replacements:
                    _replace_all()
            except BaseException:
                self.undo()
                raise

    def undo(self) -> None:
        """Give NumPy its own loops back, unless another acceleration is still in force."""
        with _lock:
            _in_force.discard(self)
            while _replacements and not _in_force:
                _replacements.pop().undo()

    def __enter__(self) -> Acceleration:
        self._begin()
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def accelerate() -> Acceleration:
    """Run NumPy's own inexact ufuncs on Lanewise's kernels, in every thread, from now on.

    np.sin(x) then has the bits of lanewise.sin(x), whoever calls it. Warnings and np.errstate work
    as before. Use the result in a `with` statement, or call its `undo`, to end that.
    """
    acceleration = Acceleration()
    acceleration._begin()
    return acceleration
