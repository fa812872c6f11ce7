"""Lanewise's public C interface, as contenders whose loops are in C. It runs on one thread."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p

import numpy as np
from arrays import DTYPES, Array, filled
from isolation import BUILD
from stopwatch import Contender

lib = ctypes.CDLL(str(BUILD / "liblanewise.so"))
loops = ctypes.CDLL(str(BUILD / "bench" / "libtimed_loops.so"))
lib.aclGetRecentErrMsg.restype = lib.lwGetIsa.restype = c_char_p
lib.aclCreateTensor.restype = lib.aclCreateScalar.restype = c_void_p
lib.aclCreateTensorList.restype = lib.aclCreateIntArray.restype = c_void_p
loops.entry_named.restype = c_void_p
ACL_FORMAT_ND = 2


def check(status: int) -> None:
    if status:
        raise RuntimeError(lib.aclGetRecentErrMsg())


stream = c_void_p()
check(lib.aclInit(None) or lib.aclrtSetDevice(0) or lib.aclrtCreateStream(ctypes.byref(stream)))
lib.lwSetThreads(1)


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


Value = Array | Scalar | float | list[Array] | list[int]


def sequence(values: list[Array] | list[int]) -> c_void_p:
    """An aclTensorList, or an aclIntArray."""
    items = [tensor(v).value or 0 if isinstance(v, Array) else v for v in values]
    holds_tensors = any(isinstance(v, Array) for v in values)
    create = lib.aclCreateTensorList if holds_tensors else lib.aclCreateIntArray
    return c_void_p(create((c_int64 * len(items))(*items), c_uint64(len(items))))


def argument(value: Value) -> Argument:
    if isinstance(value, list):
        return Argument(pointer=sequence(value))
    if isinstance(value, Array | Scalar):
        return Argument(pointer=tensor(value) if isinstance(value, Array) else value.handle)
    return Argument(number=value) if isinstance(value, float) else Argument(integer=value)


def aclnn(name: str, *values: Value) -> Contender:
    """Both phases of an entry point, and the synchronise."""
    entry = c_void_p(loops.entry_named(name.encode()))
    arguments = (Argument * len(values))(*map(argument, values))

    def run(times: int, _alive: object = values) -> None:
        check(loops.repeat_entry(entry, arguments, stream, c_int64(times)))

    return run


def l0(name: str, inputs: list[Array], out: Array) -> Contender:
    """The same for a chain of one operation, of one input or two."""
    first, second = [*map(tensor, inputs), None][:2]
    arguments = (getattr(lib, "lw" + name), first, second, tensor(out), stream)

    def run(times: int, _alive: object = (inputs, out)) -> None:
        check(loops.repeat_l0(*arguments, c_int64(times)))

    return run


def plain(name: str, inputs: list[Array], out: Array) -> Contender:
    """A function of lanewise/math.h."""
    function, count = getattr(lib, f"lw{name}{out.dtype.upper()}"), c_size_t(out.data.size)
    first, second = [*(x.address for x in inputs), None][:2]
    arguments = (function, count, first, second, out.address)

    def run(times: int, _alive: object = (inputs, out)) -> None:
        loops.repeat_plain(*arguments, c_int64(times))

    return run


def streaming(x: Array, out: Array | None, threads: int) -> Contender:
    """The speed of memory: a copy with streaming stores, or with no `out` only a read."""
    size = c_int64(x.data.nbytes)
    return lambda times: check(
        loops.repeat_copy(out and out.address, x.address, size, c_int(threads), c_int64(times))
    )
