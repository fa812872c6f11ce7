/* Virtual memory on a GPU. */
#include "cuda/gpu.h"

static lw_cuda_memory memory_on(const lw_queue *q)
{
    return (lw_cuda_memory){.allocation_type = CU_MEM_ALLOCATION_TYPE_PINNED,
                            .location_type = CU_MEM_LOCATION_TYPE_DEVICE,
                            .device = lw_gpu_of(q)->index};
}

static aclError granularity(const lw_queue *q, size_t *bytes)
{
    const lw_cuda_memory memory = memory_on(q);
    return LW_IN_CONTEXT(q, LW_CU(q->where, cuMemGetAllocationGranularity, bytes, &memory,
                                  CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
}

static aclError create(const lw_queue *q, size_t size, uint64_t *physical)
{
    const lw_cuda_memory memory = memory_on(q);
    CUmemGenericAllocationHandle handle = 0;
    LW_TRY(LW_IN_CONTEXT(q, LW_CU(q->where, cuMemCreate, &handle, size, &memory, 0)));
    *physical = handle;
    return ACL_SUCCESS;
}

static void destroy(const lw_queue *q, uint64_t physical, size_t size)
{
    (void)size;
    (void)LW_IN_CONTEXT(q, lw_cuda.cuMemRelease(physical));
}

static aclError reserve(const lw_queue *q, size_t size, size_t alignment, void **address)
{
    CUdeviceptr start = 0;
    LW_TRY(LW_IN_CONTEXT(q, LW_CU(q->where, cuMemAddressReserve, &start, size, alignment, 0, 0)));
    *address = lw_pointer_to(start);
    return ACL_SUCCESS;
}

static void unreserve(const lw_queue *q, void *address, size_t size)
{
    (void)LW_IN_CONTEXT(q, lw_cuda.cuMemAddressFree((uintptr_t)address, size));
}

static aclError map_here(const lw_queue *q, CUdeviceptr address, size_t size, uint64_t physical)
{
    const lw_cuda_permission access = {CU_MEM_LOCATION_TYPE_DEVICE, lw_gpu_of(q)->index,
                                       CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    LW_TRY(LW_CU(q->where, cuMemMap, address, size, 0, physical, 0));
    const aclError status = LW_CU(q->where, cuMemSetAccess, address, size, &access, 1);
    if (status)
        lw_cuda.cuMemUnmap(address, size);
    return status;
}

static aclError map(const lw_queue *q, void *address, size_t size, uint64_t physical)
{
    return LW_IN_CONTEXT(q, map_here(q, (uintptr_t)address, size, physical));
}

/* Unlike cuMemFree, cuMemUnmap need not wait for the work that uses the memory. */
static aclError unmap_here(const lw_queue *q, CUdeviceptr address, size_t size)
{
    LW_TRY(lw_cuda_status(q->where, "cuCtxSynchronize", lw_cuda.cuCtxSynchronize()));
    return LW_CU(q->where, cuMemUnmap, address, size);
}

static aclError unmap(const lw_queue *q, void *address, size_t size)
{
    return LW_IN_CONTEXT(q, unmap_here(q, (uintptr_t)address, size));
}

const lw_paging LW_CUDA_PAGING = {granularity, create, destroy, reserve, unreserve, map, unmap};
