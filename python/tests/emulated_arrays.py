"""The least of a library like CuPy, on the stand-in for the CUDA driver."""

import ctypes
import sys
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np

float32 = np.dtype("f4")
driver, context, current = ctypes.CDLL("libcuda.so.1"), c_void_p(), c_void_p()
assert not (driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(byref(context), 0))
assert not (driver.cuCtxPushCurrent_v2(context) or driver.cuStreamCreate(byref(current), 1))
ctypes.pythonapi.PyCapsule_GetPointer.restype = c_void_p
ctypes.pythonapi.PyCapsule_GetPointer.argtypes = ctypes.py_object, ctypes.c_char_p


class Array:
    def __init__(self, shape, dtype):
        self.model, self.address, self.asked_for = np.empty(shape, dtype), c_uint64(), set()
        assert not driver.cuMemAlloc_v2(byref(self.address), c_size_t(self.model.nbytes))

    def copy(self, to, source):
        assert not driver.cuMemcpyAsync(to, source, c_size_t(self.model.nbytes), current)
        assert not driver.cuStreamSynchronize(current)

    def get(self):
        self.copy(c_uint64(self.model.ctypes.data), self.address)
        return self.model

    @property
    def __cuda_array_interface__(self):
        return {"stream": current.value, "data": (self.address.value, False)}

    shape = property(lambda self: self.model.shape)
    device = "the first"

    def __array_namespace__(self):
        return sys.modules[__name__]

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        """NumPy's capsule, with its first two fields changed: the address and the kind of
        device."""
        self.asked_for.add(stream)
        capsule = self.model.__dlpack__()
        fields = (c_uint64 * 2).from_address(
            ctypes.pythonapi.PyCapsule_GetPointer(capsule, b"dltensor")
        )
        fields[:] = self.address.value, 2
        return capsule


def empty(shape, dtype, device):
    assert device == Array.device
    return Array(shape, dtype)


def asarray(host):
    array = Array(host.shape, host.dtype)
    array.copy(array.address, c_uint64(host.ctypes.data))
    return array
