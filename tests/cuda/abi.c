/* Holds src/cuda/api.h against the toolkit's own headers. It passes if it compiles. */
#include <cuda.h>
#include <nvrtc.h>

#include "cuda/api.h"

#define SAME_VALUE(name, value) _Static_assert(name == (value), #name);
LW_CUDA_CONSTANTS(SAME_VALUE)

#define SAME_TYPE(name, Status, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), Status(__VA_ARGS__)), #name);
#define SAME_DRIVER_CALL(name, ...) SAME_TYPE(name, CUresult, __VA_ARGS__)
#define SAME_NVRTC_CALL(name, ...) SAME_TYPE(name, nvrtcResult, __VA_ARGS__)
LW_DRIVER_CALLS(SAME_DRIVER_CALL)
LW_NVRTC_CALLS(SAME_NVRTC_CALL)
SAME_TYPE(nvrtcGetErrorString, const char *, nvrtcResult)

/* A symbol that the header renames is an old version, with other parameters. The one exception has
 * the same, and drivers before 12.8 lack its second version. */
#undef cuEventElapsedTime
#define TEXT_OF(name) #name
#define NOT_RENAMED(name, ...) _Static_assert(sizeof #name == sizeof TEXT_OF(name), #name);
LW_DRIVER_CALLS(NOT_RENAMED)

#define SAME_PLACE(ours, theirs) \
    _Static_assert(offsetof(lw_cuda_copy, ours) == offsetof(CUDA_MEMCPY2D, theirs), #theirs);
#define SAME_PLANE(side)                           \
    SAME_PLACE(side.x, side##XInBytes)             \
    SAME_PLACE(side.y, side##Y)                    \
    SAME_PLACE(side.memory_type, side##MemoryType) \
    SAME_PLACE(side.host, side##Host)              \
    SAME_PLACE(side.device, side##Device)          \
    SAME_PLACE(side.array, side##Array) SAME_PLACE(side.pitch, side##Pitch)
SAME_PLANE(src)
SAME_PLANE(dst)
SAME_PLACE(width, WidthInBytes)
SAME_PLACE(height, Height)
_Static_assert(sizeof(lw_cuda_copy) == sizeof(CUDA_MEMCPY2D), "CUDA_MEMCPY2D");

#define SAME_IN(Ours, Theirs, ours, theirs) \
    _Static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs), #theirs);
#define SAME_LOCATION(Ours, Theirs)                     \
    SAME_IN(Ours, Theirs, location_type, location.type) \
    SAME_IN(Ours, Theirs, device, location.id)          \
    _Static_assert(sizeof(Ours) == sizeof(Theirs), #Theirs);
#define SAME_PROPERTIES(Ours, Theirs, type, handles) \
    SAME_IN(Ours, Theirs, allocation_type, type)     \
    SAME_IN(Ours, Theirs, handle_types, handles) SAME_LOCATION(Ours, Theirs)
SAME_PROPERTIES(lw_cuda_pool, CUmemPoolProps, allocType, handleTypes)
SAME_PROPERTIES(lw_cuda_memory, CUmemAllocationProp, type, requestedHandleTypes)
SAME_LOCATION(lw_cuda_permission, CUmemAccessDesc)
SAME_IN(lw_cuda_permission, CUmemAccessDesc, flags, flags)
_Static_assert(sizeof(CUresult) == sizeof(int) && sizeof(CUdevice) == sizeof(int) &&
                   sizeof(CUdeviceptr) == sizeof(long long) &&
                   sizeof(CUmemGenericAllocationHandle) == sizeof(long long),
               "sizes");
