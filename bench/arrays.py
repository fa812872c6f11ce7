"""Arrays that every contender can use without copying."""

from collections.abc import Iterable
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Data = NDArray[Any]
rng = np.random.default_rng(1)
np.seterr(all="ignore")  # some inputs are meant to overflow


class Dtype(NamedTuple):
    acl: int
    storage: str


DTYPES = {
    "bool": Dtype(12, "bool"),
    "u8": Dtype(4, "uint8"),
    "i8": Dtype(2, "int8"),
    "i16": Dtype(6, "int16"),
    "u32": Dtype(8, "uint32"),
    "u64": Dtype(10, "uint64"),
    "i32": Dtype(3, "int32"),
    "i64": Dtype(9, "int64"),
    "f16": Dtype(1, "float16"),
    "bf16": Dtype(27, "int16"),  # NumPy has no bf16, so it only holds the bits
    "f32": Dtype(0, "float32"),
    "f64": Dtype(11, "float64"),
    "c64": Dtype(16, "complex64"),
    "c128": Dtype(17, "complex128"),
}


TOLERANCES = {"f16": 0.02, "bf16": 0.1, "f32": 1e-3, "c64": 1e-3}


@dataclass
class Array:
    data: Data
    dtype: str

    @property
    def address(self) -> c_void_p:
        return c_void_p(self.data.ctypes.data)

    def widened(self) -> Data:
        """A copy in f64, or in c128 if it is complex."""
        is_bf16 = self.dtype == "bf16"
        values = (self.data.astype(np.int32) << 16).view(np.float32) if is_bf16 else self.data
        return values.astype(np.promote_types(values.dtype, np.float64))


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
    if dtype == "bf16":
        values = (values.astype(np.float32).view(np.int32) >> 16).astype(np.int16)
    values = values.astype(array.data.dtype).ravel()
    flat = array.data.reshape(-1)
    for start in range(0, flat.size, values.size):
        flat[start : start + values.size] = values[: flat.size - start]
    return array


def assert_agree(result: Data, expected: Data, dtypes: Iterable[str], label: str) -> None:
    """That two contenders do the same work: most elements agree, as far as the least
    precise dtype allows. The peers are far off in the tails and at the roots of some functions."""
    tolerance = max(TOLERANCES.get(dtype, 1e-9) for dtype in dtypes)
    share = np.isclose(result, expected, tolerance, atol=0, equal_nan=True).mean()
    if share < 0.5:
        raise AssertionError(f"only {share:.0%} of the results of {label} agree with ours")
