"""All that NumPy's ufuncs accept besides plain arrays: lists, subclasses, and other libraries'
containers."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._draft import Input
from ._libraries import NUMBERS, NUMPY, Library, foreign_library, is_foreign
from ._table import DTYPES

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_ufunc__", "__dlpack__", "typecode")


def library_of(x: Any) -> Library:
    behind: Library | None = _core.library_behind(x)
    if behind is not None:
        return behind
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


def is_stand_in(x: Any) -> bool:
    return _core.library_behind(x) is not None


def is_read_by_dynamo(args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    """Whether torch.compile is tracing a call that can be part of its graph."""
    if "torch._dynamo" not in sys.modules:
        return False
    import torch

    if not torch.compiler.is_dynamo_compiling():
        return False
    return not any(isinstance(x, np.ndarray) for x in (*args, *kwargs.values()))


def has_tensors(args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    import torch

    return any(isinstance(x, torch.Tensor) for x in (*args, *kwargs.values()))


def describe(where: str, name: str, x: Any, library: Library) -> Input:
    reason = None if is_stand_in(x) else library.why_unreadable(x)
    if reason is None:
        try:
            kind, dtype = _core.kind_of(x) if is_stand_in(x) else library.kind_of(x)
            return Input(name, kind, DTYPES[dtype])
        except (TypeError, BufferError, RuntimeError) as error:
            reason = str(error).partition("\n")[0]
    what = f"{type(x).__name__} of dtype {getattr(x, 'dtype', None)}"
    raise TypeError(f"{where}: {name} is a {what}; {reason}")


def is_data(x: Any) -> bool:
    """Whether an argument is an operand. Any other, such as a string or None, is an option."""
    return isinstance(x, (*NUMBERS, list, tuple, range, memoryview, bytearray)) or any(
        hasattr(type(x), name) for name in _ARRAY_PROTOCOLS
    )


def takes_over(x: Any) -> bool:
    """Whether x would take over a ufunc, as the containers of Dask, xarray and pandas do."""
    handler = getattr(type(x), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return handler is not np.ndarray.__array_ufunc__ and not is_foreign(x)


def normalised(where: str, name: str, x: Any, library: Library) -> Any:
    """A Python number, a NumPy scalar, or an array of some library in this machine's byte order."""
    if type(x) in NUMBERS or is_foreign(x):
        return x
    if isinstance(x, np.number | np.bool_) and x.dtype.kind in "biufc":
        is_pythons = not library.rounds_scalars and x.dtype.kind != "f"  # as PyTorch takes it
        return x.item() if is_pythons else x
    if isinstance(x, NUMBERS):
        base: Any = next(base for base in NUMBERS if isinstance(x, base))
        return base(x)
    array = np.asanyarray(x)
    if library is not NUMPY and type(array) is not np.ndarray:
        raise TypeError(
            f"{where}: {name} is a {type(x).__name__}, which goes only with NumPy's arrays"
        )
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


class Bound:
    """A function with all of its arguments given, but for those at some places."""

    def __init__(
        self, function: Callable[..., Any], arguments: Sequence[Any], places: Sequence[int]
    ) -> None:
        self.function, self.places = function, places
        self.arguments = [None if i in places else x for i, x in enumerate(arguments)]

    def __call__(self, *operands: Any, **out: Any) -> Any:
        arguments = self.arguments.copy()
        for place, x in zip(self.places, operands, strict=True):
            arguments[place] = x
        return self.function(*arguments, **out)


class Ufunc:
    """Enough of a ufunc for __array_ufunc__ and __array_wrap__. Its name is not the function's own,
    because pandas would hand one named "add" to NumPy."""

    nout, signature, identity = 1, None, None

    def __init__(self, name: str, function: Callable[..., Any], nin: int) -> None:
        self.__name__, self.function, self.nin = f"lanewise_{name}", function, nin

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"


def hand_over(ufunc: Ufunc, operands: Sequence[Any], outs: Sequence[Any]) -> Any:
    """Asks each container in turn, as NumPy does: from the left, but subclasses first."""
    takers: list[Any] = []
    for x in filter(takes_over, (*operands, *outs)):
        if all(type(x) is not type(other) for other in takers):
            takers.insert(
                next(
                    (i for i, other in enumerate(takers) if isinstance(x, type(other))), len(takers)
                ),
                x,
            )
    for x in takers:
        if type(x).__array_ufunc__ is None:
            break
        result = x.__array_ufunc__(
            ufunc, "__call__", *operands, **({"out": tuple(outs)} if outs else {})
        )
        if result is not NotImplemented:
            return result
    raise TypeError(
        f"{ufunc.__name__} cannot be applied to {' and '.join(type(x).__name__ for x in takers)}"
    )


def call_as_ufunc(
    function: Callable[..., Any], arguments: Sequence[Any], outs: Sequence[Any] = ()
) -> Any:
    """Hands the function over with its options, such as None or a dtype, bound."""
    places = [i for i, x in enumerate(arguments) if is_data(x)]
    ufunc = Ufunc(function.__name__, Bound(function, arguments, places), len(places))
    return hand_over(ufunc, [arguments[i] for i in places], outs)


def masked_where(
    where: Callable[..., Any], operands: Sequence[Any], result: Any, out: Any
) -> tuple[Sequence[Any], Any]:
    """The operands and result of where() for wrapped(). A side masks only where chosen."""
    ma, (condition, x, y) = sys.modules.get("numpy.ma"), operands
    if ma is None or not (ma.isMaskedArray(x) or ma.isMaskedArray(y)):
        return operands, result
    chosen = ma.getdata(condition)
    if out is None and (x is ma.masked) != (y is ma.masked):  # which has no say in the dtype
        other = ma.getdata(y if x is ma.masked else x)
        result = where(chosen, other, other)
    mask = np.where(chosen, ma.getmaskarray(x), ma.getmaskarray(y))
    sides = ma.array(np.broadcast_to(0, mask.shape), mask=mask)
    return [condition, sides, sides], result


def wrapped(ufunc: Any, operands: Sequence[Any], result: Any, out: Any) -> Any:
    """The result as the subclass with the highest priority has it. This is how a mask passes on."""
    wrappers = [out] if out is not None else [x for x in operands if not isinstance(x, np.generic)]
    wrappers = [x for x in wrappers if hasattr(x, "__array_wrap__") and type(x) is not np.ndarray]
    if not wrappers:
        return result
    wrapper = max(wrappers, key=lambda x: getattr(x, "__array_priority__", 0.0))
    array = np.asanyarray(result)
    arguments = (*operands, out) if out is not None else tuple(operands)
    return wrapper.__array_wrap__(array, (ufunc, arguments, 0), out is None and array.ndim == 0)
