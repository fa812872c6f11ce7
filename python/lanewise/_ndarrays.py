"""Stand-ins for NumPy's arrays, and which of NumPy's functions record steps."""

from __future__ import annotations

import math
import operator
import warnings
from typing import Any

import numpy as np

from . import _core
from ._along_operators import numpy_handlers, numpy_operators
from ._bodies import BODIES
from ._core import Fallback
from ._libraries import NUMPY
from ._operators import READERS, VIEWS, Operator, imitation_of, viewing

_FUNCTIONS = "around astype clip isclose isneginf isposinf round sinc where".split()


def _handlers() -> dict[Any, Any]:
    handlers: dict[Any, Any] = {}
    for name, body in BODIES.items():
        original = getattr(np, name, None)
        if isinstance(original, np.ufunc) or (original and name in _FUNCTIONS):
            handlers[original] = Operator(original, body, home=NUMPY)
    handlers[np.nan_to_num] = Operator(
        np.nan_to_num, BODIES["nan_to_num"], most_positional=1, home=NUMPY
    )
    for name in filter(vars(np).__contains__, (*READERS, "sort", *VIEWS)):
        original = getattr(np, name)
        handlers[original] = viewing(original) if name in VIEWS else Fallback(original, 1)
    handlers.update(numpy_handlers())
    handlers[np.dot] = Fallback(np.dot, 2)
    handlers[np.shape] = lambda a: a.shape
    handlers[np.ndim] = lambda a: a.ndim
    return handlers


def _interface(x: Any) -> Any:
    if x.dtype.kind == "V":  # bfloat16, which would lose its dtype; NumPy then asks __array__
        raise AttributeError("__array_interface__")
    return x.__array_interface__


def _for_pytorch(_: type, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """For an index of a tensor's."""
    return Fallback(function)(*args, **kwargs or {})


def imitate_ndarray() -> None:
    stand_in_type = imitation_of(np.ndarray, has_buffer=True)
    members = {
        name: Operator(getattr(np.ndarray, name), BODIES[name])
        for name in ("astype", "clip", "round")
    }
    for name, member in {
        **members,
        **numpy_operators(np.ndarray),
        "__pos__": Operator(operator.pos, BODIES["positive"]),
        "__array_interface__": property(Fallback(_interface, _core.EXPOSES)),
        "__array_priority__": np.empty(0).__array_priority__,
        "__torch_function__": classmethod(_for_pytorch),
        "size": property(lambda x: math.prod(x.shape)),
    }.items():
        setattr(stand_in_type, name, member)
    # For any other type than ndarray, shuffle only warns, and then duplicates rows.
    warnings.filterwarnings("error", "you are shuffling a 'StandIn' object")
    NUMPY.stand_in_type = stand_in_type
    _core.use_stand_ins(NUMPY, np.memmap, _handlers())
