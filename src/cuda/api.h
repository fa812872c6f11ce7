/* The part of the CUDA driver's and NVRTC's interfaces that Lanewise uses, so that it builds without
 * their headers. tests/cuda/abi.c checks every line of this against them. */
#ifndef LW_CUDA_API_H
#define LW_CUDA_API_H

#include <stddef.h>

#define LW_CUDA_CONSTANTS(X)                            \
    X(CUDA_SUCCESS, 0)                                  \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                      \
    X(CUDA_ERROR_NOT_READY, 600)                        \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                  \
    X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704)      \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                    \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_EVENT_DISABLE_TIMING, 2)                       \
    X(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3)            \
    X(CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, 1)          \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                 \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                   \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)             \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                      \
    X(CU_MEMORYTYPE_UNIFIED, 4)                         \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)              \
    X(CU_STREAM_NON_BLOCKING, 1)                        \
    X(NVRTC_SUCCESS, 0)
enum { LW_STREAM_PER_THREAD = 2 };

typedef struct {
    size_t x, y;
    unsigned memory_type;
    const void *host;
    unsigned long long device;
    void *array;
    size_t pitch;
} lw_cuda_plane;

typedef struct {
    lw_cuda_plane src, dst;
    size_t width, height;
} lw_cuda_copy;

typedef struct {
    int allocation_type, handle_types, location_type, device;
    void *unused[9];
} lw_cuda_pool;

typedef struct {
    int allocation_type, handle_types, location_type, device;
    void *unused[2];
} lw_cuda_memory;

typedef struct {
    int location_type, device, flags;
} lw_cuda_permission;

#ifndef CUDA_VERSION
#define LW_CUDA_ENUMERATOR(name, value) name = (value),
enum { LW_CUDA_CONSTANTS(LW_CUDA_ENUMERATOR) };
typedef int CUresult, CUdevice, CUdevice_attribute, CUpointer_attribute, CUmemPool_attribute,
    CUmemAllocationGranularity_flags, nvrtcResult;
typedef unsigned long long CUdeviceptr, CUmemGenericAllocationHandle;
typedef void *CUcontext, *CUstream, *CUevent, *CUmodule, *CUfunction, *CUmemoryPool, *nvrtcProgram;
typedef lw_cuda_pool CUmemPoolProps;
typedef lw_cuda_memory CUmemAllocationProp;
typedef lw_cuda_permission CUmemAccessDesc;
typedef lw_cuda_copy CUDA_MEMCPY2D;
#endif

/* The symbol, and its parameters. Each returns its library's status. */
#define LW_DRIVER_CALLS(X)                                                                     \
    X(cuInit, unsigned)                                                                        \
    X(cuDriverGetVersion, int *)                                                               \
    X(cuGetErrorName, CUresult, const char **)                                                 \
    X(cuGetErrorString, CUresult, const char **)                                               \
    X(cuDeviceGetCount, int *)                                                                 \
    X(cuDeviceGet, CUdevice *, int)                                                            \
    X(cuDeviceGetName, char *, int, CUdevice)                                                  \
    X(cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                               \
    X(cuDeviceCanAccessPeer, int *, CUdevice, CUdevice)                                        \
    X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                         \
    X(cuCtxGetCurrent, CUcontext *)                                                            \
    X(cuCtxPushCurrent_v2, CUcontext)                                                          \
    X(cuCtxPopCurrent_v2, CUcontext *)                                                         \
    X(cuCtxSynchronize, void)                                                                  \
    X(cuCtxEnablePeerAccess, CUcontext, unsigned)                                              \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                     \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                    \
    X(cuMemFree_v2, CUdeviceptr)                                                               \
    X(cuMemPoolCreate, CUmemoryPool *, const CUmemPoolProps *)                                 \
    X(cuMemPoolSetAttribute, CUmemoryPool, CUmemPool_attribute, void *)                        \
    X(cuMemPoolDestroy, CUmemoryPool)                                                          \
    X(cuMemAllocFromPoolAsync, CUdeviceptr *, size_t, CUmemoryPool, CUstream)                  \
    X(cuMemFreeAsync, CUdeviceptr, CUstream)                                                   \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                               \
    X(cuMemFreeHost, void *)                                                                   \
    X(cuMemGetAllocationGranularity, size_t *, const CUmemAllocationProp *,                    \
      CUmemAllocationGranularity_flags)                                                        \
    X(cuMemCreate, CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *,        \
      unsigned long long)                                                                      \
    X(cuMemRelease, CUmemGenericAllocationHandle)                                              \
    X(cuMemAddressReserve, CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)     \
    X(cuMemAddressFree, CUdeviceptr, size_t)                                                   \
    X(cuMemMap, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long) \
    X(cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)                    \
    X(cuMemUnmap, CUdeviceptr, size_t)                                                         \
    X(cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr)           \
    X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                               \
    X(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)                                     \
    X(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                           \
    X(cuStreamCreate, CUstream *, unsigned)                                                    \
    X(cuStreamDestroy_v2, CUstream)                                                            \
    X(cuStreamQuery, CUstream)                                                                 \
    X(cuStreamSynchronize, CUstream)                                                           \
    X(cuStreamWaitEvent, CUstream, CUevent, unsigned)                                          \
    X(cuEventCreate, CUevent *, unsigned)                                                      \
    X(cuEventDestroy_v2, CUevent)                                                              \
    X(cuEventRecord, CUevent, CUstream)                                                        \
    X(cuEventQuery, CUevent)                                                                   \
    X(cuEventSynchronize, CUevent)                                                             \
    X(cuEventElapsedTime, float *, CUevent, CUevent)                                           \
    X(cuModuleLoadData, CUmodule *, const void *)                                              \
    X(cuModuleUnload, CUmodule)                                                                \
    X(cuModuleGetFunction, CUfunction *, CUmodule, const char *)                               \
    X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
      unsigned, CUstream, void **, void **)

#define LW_NVRTC_CALLS(X)                                                                       \
    X(nvrtcVersion, int *, int *)                                                               \
    X(nvrtcGetNumSupportedArchs, int *)                                                         \
    X(nvrtcGetSupportedArchs, int *)                                                            \
    X(nvrtcCreateProgram, nvrtcProgram *, const char *, const char *, int, const char *const *, \
      const char *const *)                                                                      \
    X(nvrtcDestroyProgram, nvrtcProgram *)                                                      \
    X(nvrtcCompileProgram, nvrtcProgram, int, const char *const *)                              \
    X(nvrtcGetProgramLogSize, nvrtcProgram, size_t *)                                           \
    X(nvrtcGetProgramLog, nvrtcProgram, char *)                                                 \
    X(nvrtcGetCUBINSize, nvrtcProgram, size_t *)                                                \
    X(nvrtcGetCUBIN, nvrtcProgram, char *)                                                      \
    X(nvrtcGetPTXSize, nvrtcProgram, size_t *)                                                  \
    X(nvrtcGetPTX, nvrtcProgram, char *)

#define LW_DRIVER_MEMBER(name, ...) CUresult (*name)(__VA_ARGS__);
#define LW_NVRTC_MEMBER(name, ...) nvrtcResult (*name)(__VA_ARGS__);
extern struct lw_cuda {
    LW_DRIVER_CALLS(LW_DRIVER_MEMBER)
    LW_NVRTC_CALLS(LW_NVRTC_MEMBER)
    const char *(*nvrtcGetErrorString)(nvrtcResult);
} lw_cuda;

/* Each loads its library the first time, and returns NULL or the reason why it could not. */
const char *lw_load_driver(void);
const char *lw_load_nvrtc(void);

#endif
