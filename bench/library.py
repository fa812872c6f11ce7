"""Lanewise's public C interface, as contenders for the stopwatch."""

import ctypes
import os
from ctypes import c_char_p, c_double, c_int, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from arrays import DTYPES, Array, filled
from stopwatch import Contender

BUILD = Path(os.environ.get("LANEWISE_BUILD", Path(__file__).parent.parent / "build")).resolve()
lib = ctypes.CDLL(str(BUILD / "liblanewise.so"))
loops = ctypes.CDLL(str(BUILD / "bench" / "libtimed_loops.so"))
lib.aclGetRecentErrMsg.restype = lib.lwGetIsa.restype = c_char_p
lib.aclCreateTensor.restype = lib.aclCreateScalar.restype = lib.lwBegin.restype = c_void_p
loops.entry_named.restype = c_void_p
ACL_FORMAT_ND = 2


def check(status: int) -> None:
    if status:
        raise RuntimeError(lib.aclGetRecentErrMsg())


stream = c_void_p()
check(lib.aclInit(None) or lib.aclrtSetDevice(0) or lib.aclrtCreateStream(ctypes.byref(stream)))
ALL_THREADS: int = lib.lwGetThreads()
WIDEST_ISA: str = lib.lwGetIsa().decode()


def use_isa(name: str) -> bool:
    """Caps the instruction set, and says whether the machine has the one named."""
    check(lib.lwSetIsa(name.encode()))
    return bool(lib.lwGetIsa().decode() == name)


def tensor(array: Array) -> c_void_p:
    data = array.data
    vector = c_int64 * data.ndim
    strides = [stride // data.itemsize for stride in data.strides]
    storage = c_int64(1 + sum((n - 1) * s for n, s in zip(data.shape, strides, strict=True)))
    shape = (vector(*data.shape), c_uint64(data.ndim))
    layout = (vector(*strides), c_int64(0), ACL_FORMAT_ND, ctypes.byref(storage), c_uint64(1))
    return c_void_p(lib.aclCreateTensor(*shape, DTYPES[array.dtype].acl, *layout, array.address))


class Scalar:
    def __init__(self, value: float, dtype: str | None = None) -> None:
        box = filled(np.array([value]), dtype or ("f64" if isinstance(value, float) else "i64"))
        self.handle = c_void_p(lib.aclCreateScalar(box.address, DTYPES[box.dtype].acl))


class Argument(ctypes.Union):
    _fields_ = (("pointer", c_void_p), ("number", c_double), ("integer", c_int64))


def argument(value: Array | Scalar | float) -> Argument:
    if isinstance(value, Array | Scalar):
        return Argument(pointer=tensor(value) if isinstance(value, Array) else value.handle)
    return Argument(number=value) if isinstance(value, float) else Argument(integer=value)


def aclnn(name: str, *values: Array | Scalar | float, threads: int = 1) -> Contender:
    """Both phases of an entry point, and the synchronise."""
    entry = c_void_p(loops.entry_named(name.encode()))
    arguments = (Argument * len(values))(*map(argument, values))

    def run(times: int, _alive: object = values) -> None:
        lib.lwSetThreads(threads)
        check(loops.repeat_entry(entry, arguments, stream, c_int64(times)))

    return run


def l0(name: str, x: Array, y: Array, threads: int = 1, x2: Array | None = None) -> Contender:
    """The same for a chain of one operation."""
    arguments = (getattr(lib, "lw" + name), tensor(x), x2 and tensor(x2), tensor(y), stream)

    def run(times: int, _alive: object = (x, x2, y)) -> None:
        lib.lwSetThreads(threads)
        check(loops.repeat_l0(*arguments, c_int64(times)))

    return run


def repeatable(chain: c_void_p, threads: int) -> Contender:
    """Finishes a chain, which is then run without being recorded again."""
    size, executor = c_uint64(), c_void_p()
    check(
        lib.lwFinish(chain, ctypes.byref(size), ctypes.byref(executor))
        or lib.aclSetAclOpExecutorRepeatable(executor)
    )

    def run(times: int) -> None:
        lib.lwSetThreads(threads)
        check(loops.repeat_run(executor, stream, c_int64(times)))

    return run


def streaming_copy(x: Array, y: Array, threads: int) -> Contender:
    size = c_int64(x.data.nbytes)
    return lambda times: check(
        loops.repeat_copy(y.address, x.address, size, c_int(threads), c_int64(times))
    )


def streaming_read(x: Array, threads: int) -> Contender:
    size = c_int64(x.data.nbytes)
    return lambda times: check(
        loops.repeat_copy(None, x.address, size, c_int(threads), c_int64(times))
    )


class Value(ctypes.Structure):
    """An lwValue."""

    _fields_ = (("executor", c_void_p), ("id", c_int32))


def record(name: str, *arguments: Any) -> Value:
    function = getattr(lib, "lw" + name)
    function.restype = Value
    value: Value = function(*arguments)
    return value
