"""Stand-ins for NumPy's arrays."""

from __future__ import annotations

import math
import operator
import warnings
from typing import Any

import numpy as np

from . import _core, _numpy_along, _numpy_elementwise, _numpy_vectors, _scipy  # noqa: F401 - they hold recipes
from ._bodies import BODIES
from ._core import Fallback
from ._gathers import get_by_indices
from ._joins import replace_part
from ._libraries import NUMPY
from ._numpy_rewrites import part_of
from ._operators import ASSIGN, Operator, imitation_of, viewing
from ._recipes import HANDLERS, MAKERS
from ._selections import get_by_mask, imitate_selections, set_by_mask


def _interface(x: Any) -> Any:
    if x.dtype.kind == "V":  # bfloat16, which would lose its dtype; NumPy then asks __array__
        raise AttributeError("__array_interface__")
    return x.__array_interface__


def _for_pytorch(_: type, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """For an index of a tensor's."""
    return Fallback(function)(*args, **kwargs or {})


def _get_by_array(x: Any, key: Any) -> Any:
    is_mask = type(key) is not tuple and key.dtype == bool
    return (get_by_mask if is_mask else get_by_indices)(x, key)


def imitate_ndarray() -> None:
    stand_in_type = imitation_of(np.ndarray, has_buffer=True)
    methods = {
        name: make(getattr(np.ndarray, name))
        for name in dir(np.ndarray)
        if (make := MAKERS.get(f"ndarray.{name}"))
    }
    for name, member in {
        **methods,
        "__getitem__": viewing(operator.getitem, by_array=_get_by_array),
        "__setitem__": Fallback(
            operator.setitem, if_pending=replace_part, assign=ASSIGN, by_array=set_by_mask
        ),
        "__pos__": Operator(operator.pos, BODIES["positive"]),
        "__array_interface__": property(Fallback(_interface, _core.EXPOSES)),
        "__array_priority__": np.empty(0).__array_priority__,
        "__torch_function__": classmethod(_for_pytorch),
        "size": property(lambda x: math.prod(x.shape)),
        "itemsize": property(lambda x: x.dtype.itemsize),
        "nbytes": property(lambda x: x.size * x.itemsize),
        "real": property(part_of("real")),
        "imag": property(part_of("imag")),
    }.items():
        setattr(stand_in_type, name, member)
    # For any other type than ndarray, shuffle only warns, and then duplicates rows.
    warnings.filterwarnings("error", "you are shuffling a 'StandIn' object")
    NUMPY.stand_in_type = stand_in_type
    _core.use_stand_ins(NUMPY, np.memmap, HANDLERS)
    imitate_selections()


def _on_scalars(x: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """The recipes are for arrays. Beside no stand-in for one, NumPy does as it does for scalars."""
    if NUMPY.stand_in_type in types:
        return NotImplemented
    return Fallback(function)(*args, **kwargs)


def imitation_of_scalar(dtype: int) -> type:
    scalar_type = NUMPY.dtype_at(dtype).type
    stand_in_type, computed = imitation_of(scalar_type), Fallback(scalar_type)
    for name, member in {
        "_scalar_type": scalar_type,
        "__array__": lambda x, dtype=None, copy=None: np.array(computed(x), dtype, copy=copy),
        "__array_function__": _on_scalars,
        "__iter__": None,
        "__pow__": Operator(operator.pow, BODIES["power"]),  # which is never a square root
    }.items():
        setattr(stand_in_type, name, member)
    # A scalar's points into a copy, which nothing would keep alive. NumPy then asks __array__.
    delattr(stand_in_type, "__array_interface__")
    return stand_in_type
