/* The GPUs, and their memory. */
#include <pthread.h>
#include <stdlib.h>

#include "cuda/gpu.h"
#include "cuda/product.h"
#include "runtime/detour.h"
#include "runtime/settings.h"

/* The default pool hands its memory back to the system at every wait, and its settings are not ours to
 * change. So scratch memory has a pool of its own, from its first use. */
static aclError find_pool(const lw_queue *q, CUmemoryPool *pool)
{
    lw_gpu *gpu = lw_gpu_of(q);
    *pool = gpu->scratch;
    if (*pool)
        return ACL_SUCCESS;
    uint64_t bytes_kept = 256 << 20;
    const lw_cuda_pool wanted = {.allocation_type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location_type = CU_MEM_LOCATION_TYPE_DEVICE,
                                 .device = gpu->index};
    CUmemoryPool fresh = NULL;
    LW_TRY(LW_CU(q->where, cuMemPoolCreate, &fresh, &wanted));
    const aclError status = LW_CU(q->where, cuMemPoolSetAttribute, fresh,
                                  CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes_kept);
    if (status || !atomic_compare_exchange_strong(&gpu->scratch, pool, fresh))
        lw_cuda.cuMemPoolDestroy(fresh);
    *pool = gpu->scratch;
    return status;
}

static aclError allocate_here(const lw_queue *q, size_t size, lw_memory kind, void **memory)
{
    if (kind == LW_PINNED)
        return LW_CU(q->where, cuMemHostAlloc, memory, size, CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr address = 0;
    if (kind == LW_SCRATCH) {
        CUmemoryPool pool = NULL;
        LW_TRY(find_pool(q, &pool));
        LW_TRY(LW_CU(q->where, cuMemAllocFromPoolAsync, &address, size, pool, lw_stream_of(q)));
    } else {
        LW_TRY(LW_CU(q->where, cuMemAlloc_v2, &address, size));
    }
    *memory = lw_pointer_to(address);
    return ACL_SUCCESS;
}

static aclError allocate(const lw_queue *q, size_t size, lw_memory kind, void **memory)
{
    return LW_IN_CONTEXT(q, allocate_here(q, size, kind, memory));
}

/* This fails only once the context is broken, which the next wait reports. */
static void release(const lw_queue *q, void *memory, lw_memory kind)
{
    (void)LW_IN_CONTEXT(q, kind == LW_PINNED ? lw_cuda.cuMemFreeHost(memory)
                           : kind == LW_SCRATCH
                               ? lw_cuda.cuMemFreeAsync((uintptr_t)memory, lw_stream_of(q))
                               : lw_cuda.cuMemFree_v2((uintptr_t)memory));
}

static aclError memory_info(const lw_queue *q, size_t *available, size_t *total)
{
    return LW_IN_CONTEXT(q, LW_CU(q->where, cuMemGetInfo_v2, available, total));
}

static bool is_pageable(const void *address)
{
    unsigned type = 0;
    lw_cuda.cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
                                   &(void *){&type}, (uintptr_t)address);
    return !type;
}

/* ACL, unlike CUDA, promises that a copy of pageable memory is done when the call returns. */
static aclError copy_here(const lw_queue *q, const lw_copy *c)
{
    const lw_cuda_copy rows = {
        {0, 0, CU_MEMORYTYPE_UNIFIED, NULL, (uintptr_t)c->src, NULL, c->src_pitch},
        {0, 0, CU_MEMORYTYPE_UNIFIED, NULL, (uintptr_t)c->dst, NULL, c->dst_pitch},
        c->width,
        c->height};
    if (c->height > 1)
        LW_TRY(LW_CU(q->where, cuMemcpy2DAsync_v2, &rows, lw_stream_of(q)));
    else if (c->dst != c->src)
        LW_TRY(LW_CU(q->where, cuMemcpyAsync, rows.dst.device, rows.src.device, c->width,
                     lw_stream_of(q)));
    bool waits = q->at_once || is_pageable(c->src) || is_pageable(c->dst);
    return waits ? LW_CU(q->where, cuStreamSynchronize, lw_stream_of(q)) : ACL_SUCCESS;
}

static aclError copy(const lw_queue *q, const lw_copy *c)
{
    return LW_IN_CONTEXT(q, copy_here(q, c));
}

static aclError fill_here(const lw_queue *q, void *to, int byte, size_t size)
{
    if (is_pageable(to)) { /* which the driver does not fill */
        LW_TRY(LW_CU(q->where, cuStreamSynchronize, lw_stream_of(q)));
        return lw_host->fill(q, to, byte, size);
    }
    LW_TRY(LW_CU(q->where, cuMemsetD8Async, (uintptr_t)to, (unsigned char)byte, size,
                 lw_stream_of(q)));
    return q->at_once ? LW_CU(q->where, cuStreamSynchronize, lw_stream_of(q)) : ACL_SUCCESS;
}

static aclError fill(const lw_queue *q, void *to, int byte, size_t size)
{
    return LW_IN_CONTEXT(q, fill_here(q, to, byte, size));
}

static aclError prepare_for_faults(const lw_queue *q, const lw_plan *plan)
{
    lw_gpu *gpu = lw_gpu_of(q);
    if (!gpu->fault) {
        void *memory = NULL;
        LW_TRY(allocate(q, sizeof(lw_fault), LW_PINNED, &memory));
        lw_fault *fresh = memory, *none = NULL;
        fresh->seen = 0;
        if (!atomic_compare_exchange_strong(&gpu->fault, &none, fresh))
            release(q, fresh, LW_PINNED);
    }
    lw_send_faults_to(plan, gpu->fault);
    return ACL_SUCCESS;
}

static aclError run(const lw_queue *q, const lw_plan *plan)
{
    if (plan->checks)
        LW_TRY(prepare_for_faults(q, plan));
    if (lw_has_product_kernel(plan))
        return lw_launch_product(q, plan);
    if (plan->kind == LW_SOLO)
        return lw_run_on_host(q, plan);
    if (lw_is_tabulated(plan))
        return lw_run_tabulated(q, plan);
    const lw_form form = lw_form_of(plan);
    return lw_launch_form(q, plan, &form);
}

static lw_text describe(const lw_plan *plan)
{
    if (lw_has_product_kernel(plan))
        return (lw_text){"a CUDA kernel of a matrix product, with a thread for each strand"};
    if (plan->kind == LW_SOLO)
        return lw_format("the host's %s, through copies", lw_host->describe(plan).text);
    if (lw_is_tabulated(plan))
        return (lw_text){"a CUDA kernel that fills a table, and one that looks the results up"};
    const lw_form form = lw_form_of(plan);
    return lw_describe_form(&form);
}

static int count_gpus(const char **why_none)
{
    int count = 0;
    *why_none = lw_load_driver();
    if (!*why_none && (lw_cuda.cuDeviceGetCount(&count) || !count))
        *why_none = "the NVIDIA driver finds none";
    return *why_none ? 0 : count < LW_MAX_DEVICES ? count : LW_MAX_DEVICES - 1;
}

static aclError introduce(const char *where, int index, lw_gpu *gpu)
{
    CUdevice device = 0;
    int major = 0, minor = 0;
    LW_TRY(LW_CU(where, cuDeviceGet, &device, index));
    LW_TRY(LW_CU(where, cuDeviceGetName, gpu->name, (int)sizeof gpu->name - 1, device));
    LW_TRY(LW_CU(where, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                 device));
    LW_TRY(LW_CU(where, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                 device));
    gpu->index = index;
    gpu->handle = device;
    gpu->architecture = 10 * major + minor;
    gpu->device =
        (lw_device){gpu->name, &LW_CUDA_ASYNC, allocate, release,         memory_info, copy, fill,
                    run,       describe,       NULL,     &LW_CUDA_PAGING, NULL};
    return LW_CU(where, cuDevicePrimaryCtxRetain, &gpu->context, device);
}

/* A GPU stays open for good: its kernels are cached, and programs free memory after a reset. */
static aclError open_gpu(const char *where, int index, const lw_device **device)
{
    static lw_gpu *_Atomic gpus[LW_MAX_DEVICES];
    lw_gpu *gpu = index >= 0 && index < LW_MAX_DEVICES ? gpus[index] : NULL;
    if (!gpu) {
        const char *why = NULL;
        if (index < 0 || index >= count_gpus(&why))
            return LW_FAIL(ACL_ERROR_RT_NO_DEVICE, where, "there is no GPU %d%s%s", index,
                           why ? ", because " : "", why ? why : "");
        lw_gpu *fresh = calloc(1, sizeof *fresh);
        aclError status =
            fresh ? introduce(where, index, fresh) : lw_lack_memory(where, sizeof *fresh);
        if (status || !atomic_compare_exchange_strong(&gpus[index], &gpu, fresh))
            free(fresh);
        LW_TRY(status);
        gpu = gpus[index];
    }
    *device = &gpu->device;
    return ACL_SUCCESS;
}

static aclError connect_here(const lw_queue *q, const lw_gpu *peer)
{
    int is_direct = 0;
    LW_TRY(LW_CU(q->where, cuDeviceCanAccessPeer, &is_direct, lw_gpu_of(q)->handle, peer->handle));
    if (!is_direct) /* the driver then copies through the host */
        return ACL_SUCCESS;
    const CUresult result = lw_cuda.cuCtxEnablePeerAccess(peer->context, 0);
    if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
        return ACL_SUCCESS;
    return lw_cuda_status(q->where, "cuCtxEnablePeerAccess", result);
}

static aclError connect_gpus(const lw_queue *q, const lw_device *peer)
{
    return LW_IN_CONTEXT(q, connect_here(q, (const lw_gpu *)peer));
}

__attribute__((constructor)) static void register_gpus(void)
{
    static const lw_accelerators GPUS = {count_gpus, open_gpu, connect_gpus};
    lw_gpus = &GPUS;
}
