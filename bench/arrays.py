"""Arrays that every contender can use without copying."""

from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Data = NDArray[Any]
rng = np.random.default_rng(1)


class Dtype(NamedTuple):
    acl: int
    storage: str


DTYPES = {
    "bool": Dtype(12, "bool"),
    "u8": Dtype(4, "uint8"),
    "i8": Dtype(2, "int8"),
    "i16": Dtype(6, "int16"),
    "i32": Dtype(3, "int32"),
    "i64": Dtype(9, "int64"),
    "f16": Dtype(1, "float16"),
    "bf16": Dtype(27, "int16"),  # NumPy has no bf16, so it only holds the bits
    "f32": Dtype(0, "float32"),
    "f64": Dtype(11, "float64"),
    "c64": Dtype(16, "complex64"),
    "c128": Dtype(17, "complex128"),
}


@dataclass
class Array:
    data: Data
    dtype: str

    @property
    def address(self) -> c_void_p:
        return c_void_p(self.data.ctypes.data)

    def view(self, data: Data) -> "Array":
        return Array(data, self.dtype)


def empty(shape: int | tuple[int, ...], dtype: str) -> Array:
    """Aligned to a cache line, with its pages in place."""
    storage = np.dtype(DTYPES[dtype].storage)
    size = int(np.prod(shape)) * storage.itemsize
    raw = np.ones(size + 4096, np.uint8)
    start = -raw.ctypes.data % 4096
    return Array(raw[start : start + size].view(storage).reshape(shape), dtype)


def filled(values: Data, dtype: str, shape: int | tuple[int, ...] | None = None) -> Array:
    """The values in that dtype, repeated to fill the shape."""
    array = empty(values.shape if shape is None else shape, dtype)
    with np.errstate(all="ignore"):
        if dtype == "bf16":
            values = (values.astype(np.float32).view(np.int32) >> 16).astype(np.int16)
        values = values.astype(array.data.dtype).ravel()
    flat = array.data.reshape(-1)
    for start in range(0, flat.size, values.size):
        flat[start : start + values.size] = values[: flat.size - start]
    return array
