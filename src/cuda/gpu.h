/* An NVIDIA GPU as a device. */
#ifndef LW_CUDA_GPU_H
#define LW_CUDA_GPU_H

#include <stdatomic.h>
#include <stdint.h>

#include "cuda/api.h"
#include "cuda/form.h"
#include "plan/indices.h"
#include "runtime/backend.h"
#include "runtime/error.h"

enum { LW_KERNEL_BUCKETS = 1024 };

typedef struct {
    lw_device device;
    CUcontext context; /* the primary one, which other libraries share */
    CUdevice handle;
    int index;
    int architecture; /* 90 for sm_90 */
    char name[128];
    _Atomic CUmemoryPool scratch;
    lw_fault *_Atomic fault; /* in pinned memory, from the first plan that checks indices */
    struct lw_compiled *_Atomic kernels[LW_KERNEL_BUCKETS];
} lw_gpu;

static inline lw_gpu *lw_gpu_of(const lw_queue *q) { return (lw_gpu *)q->device; }

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static inline CUstream lw_stream_of(const lw_queue *q)
{
    return q->at_once ? (CUstream)LW_STREAM_PER_THREAD : q->stream;
}
static inline void *lw_pointer_to(CUdeviceptr address) { return (void *)(uintptr_t)address; }
/* NOLINTEND(performance-no-int-to-ptr) */

lw_text lw_cuda_error_text(const char *call, CUresult result);
aclError lw_cuda_failure(const char *where, const char *call, CUresult result)
    __attribute__((cold));

static inline aclError lw_cuda_status(const char *where, const char *call, CUresult result)
{
    return result ? lw_cuda_failure(where, call, result) : ACL_SUCCESS;
}
#define LW_CU(where, call, ...) lw_cuda_status(where, #call, lw_cuda.call(__VA_ARGS__))

/* The value of `work`, which runs in the GPU's context. The thread's own comes back afterwards. */
#define LW_IN_CONTEXT(q, work)                              \
    (lw_cuda_is_inside(q) ? (aclError)(work)                \
     : lw_cuda_enter(q)   ? ACL_ERROR_RT_DRV_INTERNAL_ERROR \
                          : lw_cuda_leave(work))

static inline bool lw_cuda_is_inside(const lw_queue *q)
{
    CUcontext current = NULL;
    return !lw_cuda.cuCtxGetCurrent(&current) && current == lw_gpu_of(q)->context;
}

static inline aclError lw_cuda_enter(const lw_queue *q)
{
    return LW_CU(q->where, cuCtxPushCurrent_v2, lw_gpu_of(q)->context);
}

static inline aclError lw_cuda_leave(aclError status)
{
    lw_cuda.cuCtxPopCurrent_v2(&(CUcontext){NULL});
    return status;
}

/* streams.c */
extern const lw_async LW_CUDA_ASYNC;

/* paging.c */
extern const lw_paging LW_CUDA_PAGING;

/* launch.c */
aclError lw_launch_form(const lw_queue *q, const lw_plan *plan, const lw_form *form);
/* In the GPU's context: a kernel whose whole source is so short. */
aclError lw_launch_source(const lw_queue *q, const lw_text *source, int64_t blocks, void *argument);
lw_text lw_describe_form(const lw_form *form);

/* table.c */
bool lw_is_tabulated(const lw_plan *plan);
aclError lw_run_tabulated(const lw_queue *q, const lw_plan *plan);

#endif
