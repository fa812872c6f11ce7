"""The ACLNN interface of liblanewise.so, on PyTorch's tensors, for test_entries.py."""

import ctypes
import os
from ctypes import byref, c_bool, c_char_p, c_double, c_int64, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

import torch

BUILD = Path(os.environ["LANEWISE_BUILD"])
lib = ctypes.CDLL(str(BUILD / "liblanewise.so"))
lib.aclGetRecentErrMsg.restype = c_char_p
for kind in "Tensor TensorList Scalar IntArray BoolArray".split():
    getattr(lib, "aclCreate" + kind).restype = c_void_p

NULLPTR, INVALID, RUNTIME, INNER_NULLPTR = 161001, 161002, 361001, 561103
NCHW, NHWC, ND, FRACTAL_NZ = 0, 1, 2, 29
TO_DEVICE, TO_HOST = 1, 2
DTYPES = {
    torch.float32: 0,
    torch.float16: 1,
    torch.int8: 2,
    torch.int32: 3,
    torch.uint8: 4,
    torch.int16: 6,
    torch.uint16: 7,
    torch.uint32: 8,
    torch.int64: 9,
    torch.uint64: 10,
    torch.float64: 11,
    torch.bool: 12,
    torch.complex64: 16,
    torch.complex128: 17,
    torch.bfloat16: 27,
}
UNWRITTEN = 0x5A


class Refused(Exception):
    def __init__(self, status):
        super().__init__(f"{status}: {(lib.aclGetRecentErrMsg() or b'').decode()}")
        self.status = status


def check(status):
    if status:
        raise Refused(status)


def integers(values):
    return (c_int64 * len(values))(*values)


def bytes_of(tensor):
    """A row for each element."""
    flat = torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor).reshape(-1, 1)
    return flat.view(torch.uint8).reshape(-1, tensor.element_size())


class Memory:
    """A block on the device."""

    def __init__(self, contents):
        self.shape, self.address = contents.shape, c_void_p()
        self.size = c_uint64(contents.numel())
        check(lib.aclrtMalloc(byref(self.address), self.size, 2))
        source = c_void_p(contents.data_ptr())
        check(lib.aclrtMemcpy(self.address, self.size, source, self.size, TO_DEVICE))

    def read(self):
        contents = torch.empty(self.shape, dtype=torch.uint8)
        target = c_void_p(contents.data_ptr())
        check(lib.aclrtMemcpy(target, self.size, self.address, self.size, TO_HOST))
        return contents

    def __del__(self):
        lib.aclrtFree(self.address)


def describe(shape, dtype, strides, offset, stored, address, format=ND):
    view = (integers(shape), c_uint64(len(shape)), DTYPES[dtype], integers(strides))
    storage = (integers([stored]), c_uint64(1))
    return c_void_p(lib.aclCreateTensor(*view, c_int64(offset), format, *storage, address))


class View:
    """A copy of a tensor on the device. Given a source of random numbers, it may have its axes
    in any order and direction, with gaps. Strides of 0 are kept."""

    def __init__(self, values, random=None, format=ND):
        self.shape, self.dtype = values.shape, values.dtype
        order, strides = list(reversed(range(values.dim()))), [0] * values.dim()
        tangled = random and random.random() < 0.6
        if tangled:
            random.shuffle(order)
        stored = 1
        offset = random.randrange(3) if tangled else 0
        margin = offset
        for axis in order:
            if values.stride(axis) or not values.numel():
                strides[axis] = stored * (random.choice([1, 1, 1, 2, -1]) if tangled else 1)
                span = strides[axis] * max(self.shape[axis] - 1, 0)
                stored += abs(span)
                offset -= min(span, 0)
        self.places = torch.tensor(offset)
        for length, stride in zip(self.shape, strides, strict=True):
            self.places = self.places[..., None] + torch.arange(length) * stride
        self.places = self.places.reshape(-1)
        size = (stored + 2 * margin, values.element_size())
        self.initial = torch.full(size, UNWRITTEN, dtype=torch.uint8)
        self.initial[self.places] = bytes_of(values)
        self.memory = Memory(self.initial)
        self.handle = describe(
            self.shape, self.dtype, strides, offset, size[0], self.memory.address, format
        )

    def read(self):
        """The elements. Nothing between them may have changed."""
        now = self.memory.read()
        elements = now[self.places]
        now[self.places] = self.initial[self.places]
        assert torch.equal(now, self.initial)
        return elements.reshape(-1).view(self.dtype).reshape(self.shape)

    def is_untouched(self):
        return torch.equal(self.memory.read(), self.initial)

    def move(self, executor, index):
        """To a new block, which has the first contents."""
        self.memory = Memory(self.initial)
        check(lib.aclSetTensorAddr(executor, c_uint64(index), self.handle, self.memory.address))

    def __del__(self):
        lib.aclDestroyTensor(self.handle)


class Tensors(list):
    """The members of an aclTensorList, before they go to the device."""


class Views(list):
    """An aclTensorList, which takes over the handles of its members."""

    def __init__(self, views):
        super().__init__(views)
        handles = (c_void_p * len(self))(*[view and view.handle for view in self])
        self.handle = c_void_p(lib.aclCreateTensorList(handles, c_uint64(len(self))))
        for view in filter(None, self):
            view.handle = None

    def is_untouched(self):
        return all(view.is_untouched() for view in filter(None, self))

    def move(self, executor, index):
        for member, view in enumerate(self):
            view.memory = Memory(view.initial)
            place = c_uint64(index), c_uint64(member)
            check(lib.aclSetDynamicTensorAddr(executor, *place, self.handle, view.memory.address))

    def __del__(self):
        lib.aclDestroyTensorList(self.handle)


def blank(shape, dtype=torch.float32):
    size = (torch.Size(shape).numel() * dtype.itemsize,)
    return torch.full(size, UNWRITTEN, dtype=torch.uint8).view(dtype).reshape(shape)


@dataclass
class Scalar:
    value: complex
    dtype: torch.dtype = torch.float32


class Mask(list):
    """An aclBoolArray. A plain list is an aclIntArray."""


def passed(value, ends):
    """The C argument. What destroys it goes into `ends`."""
    if isinstance(value, View | Views):
        return value.handle
    if isinstance(value, Scalar):
        box = torch.tensor(value.value, dtype=value.dtype)
        kind, contents = "Scalar", (c_void_p(box.data_ptr()), DTYPES[box.dtype])
    elif isinstance(value, Mask):
        kind, contents = "BoolArray", ((c_bool * len(value))(*value), c_uint64(len(value)))
    elif isinstance(value, list):
        kind, contents = "IntArray", (integers(value), c_uint64(len(value)))
    elif isinstance(value, torch.dtype):
        return DTYPES[value]
    elif isinstance(value, int):
        return c_int64(value)
    else:
        return c_double(value) if isinstance(value, float) else value
    handle = c_void_p(getattr(lib, "aclCreate" + kind)(*contents))
    ends.append(lambda: getattr(lib, "aclDestroy" + kind)(handle))
    return handle


def prepare(name, *arguments):
    ends, size, executor = [], c_uint64(1), c_void_p()
    lib.aclGetRecentErrMsg()
    status = getattr(lib, f"aclnn{name}GetWorkspaceSize")(
        *[passed(a, ends) for a in arguments], byref(size), byref(executor)
    )
    for end in ends:
        end()
    check(status)
    assert size.value == 0
    return executor


def launch(name, executor):
    check(getattr(lib, "aclnn" + name)(None, c_uint64(0), executor, None))
    check(lib.aclrtSynchronizeStream(None))


def call(name, *arguments):
    launch(name, prepare(name, *arguments))
