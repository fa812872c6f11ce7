/* Allocation, copies and fills. */
#include <search.h>
#include <stdlib.h>

#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/lock.h"

typedef struct {
    void *address;
    const lw_device *device;
    bool host;
} block;

static void *blocks; /* a tsearch() tree, so that a bad pointer is refused and not freed */

static int by_address(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const block *)a)->address,
              right = (uintptr_t)((const block *)b)->address;
    return (left > right) - (left < right);
}

static aclError check_size(const char *where, size_t size)
{
    return size ? ACL_SUCCESS
                : LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "size is 0; accepted: 1 or more");
}

static aclError allocate(const char *where, block wanted, size_t size, size_t slack,
                         bool huge_pages, void **address)
{

    block *entry = size <= PTRDIFF_MAX / 2 ? malloc(sizeof *entry) : NULL;
    wanted.address =
        entry ? wanted.device->allocate((size + 31) / 32 * 32 + slack, huge_pages) : NULL;
    if (wanted.address) {
        *entry = wanted;
        lw_lock();
        bool listed = tsearch(entry, &blocks, by_address);
        lw_unlock();
        if (listed) {
            *address = wanted.address;
            return ACL_SUCCESS;
        }
        wanted.device->release(wanted.address);
    }
    free(entry);
    return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, where, "out of memory for %zu bytes", size);
}

static aclError allocate_on_device(const char *where, void **devPtr, size_t size, size_t slack,
                                   aclrtMemMallocPolicy policy)
{
    LW_NEED_IN(where, ACL_ERROR_INVALID_PARAM, devPtr);
    lw_handle *context = NULL;
    LW_TRY(check_size(where, size));
    LW_TRY(lw_current_context(where, &context));
    unsigned pages = (unsigned)policy & 0xff;
    bool huge_pages =
        pages != ACL_MEM_MALLOC_NORMAL_ONLY && pages != ACL_MEM_MALLOC_NORMAL_ONLY_P2P;
    return allocate(where, (block){.device = context->device}, size, slack, huge_pages, devPtr);
}

/* CANN documents 32 spare bytes after these two, so a program may use them. */
aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return allocate_on_device(__func__, devPtr, size, 32, policy);
}

aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return allocate_on_device(__func__, devPtr, size, 32, policy);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return allocate_on_device(__func__, devPtr, size, 0, policy);
}

aclError aclrtMallocHost(void **hostPtr, size_t size)
{
    LW_ACL_NEED(hostPtr);
    LW_TRY(check_size(__func__, size));
    return allocate(__func__, (block){.device = lw_host_device(), .host = true}, size, 0, true,
                    hostPtr);
}

static aclError release(const char *where, void *address, bool host)
{
    block key = {.address = address};
    lw_lock();
    block **found = tfind(&key, &blocks, by_address);
    block *entry = found && (*found)->host == host ? *found : NULL;
    if (entry)
        tdelete(&key, &blocks, by_address);
    lw_unlock();
    if (!entry)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where,
                       "%p is not the start of a live block from %s", address,
                       host ? "aclrtMallocHost" : "aclrtMalloc");
    entry->device->release(address);
    free(entry);
    return ACL_SUCCESS;
}

aclError aclrtFree(void *devPtr)
{
    LW_ACL_NEED(devPtr);
    return release(__func__, devPtr, false);
}

aclError aclrtFreeHost(void *hostPtr)
{
    LW_ACL_NEED(hostPtr);
    return release(__func__, hostPtr, true);
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total)
{
    LW_ACL_NEED(free);
    LW_ACL_NEED(total);
    if ((unsigned)attr > ACL_MEM_P2P_HUGE1G)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__, "attr is %d; accepted: 0 to %d",
                       (int)attr, ACL_MEM_P2P_HUGE1G);
    lw_handle *context = NULL;
    LW_TRY(lw_current_context(__func__, &context));
    context->device->memory_info(free, total);
    return ACL_SUCCESS;
}

static aclError device_for(const char *where, aclrtStream stream, const lw_device **device)
{
    LW_TRY(lw_check_stream(where, stream));
    return lw_device_of_stream(where, stream, device);
}

typedef struct {
    void *dst;
    size_t dst_pitch;
    const void *src;
    size_t src_pitch, width, height;
} rows;

static aclError copy_rows(const char *where, rows r, aclrtMemcpyKind kind, bool async,
                          aclrtStream stream)
{
    if (r.width == 0 || r.height == 0)
        return ACL_SUCCESS;
    if (!r.dst || !r.src)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is NULL", r.dst ? "src" : "dst");
    if ((unsigned)kind > ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "kind is %d; accepted: 0 to %d", (int)kind,
                       ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE);
    if (r.width > r.dst_pitch || r.width > r.src_pitch)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where,
                       "a run of %zu bytes exceeds the %zu of %s", r.width,
                       r.width > r.dst_pitch ? r.dst_pitch : r.src_pitch,
                       r.width > r.dst_pitch ? "the destination (destMax or dpitch)" : "spitch");
    if (async && kind == ACL_MEMCPY_HOST_TO_HOST)
        return LW_FAIL(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, where,
                       "kind is ACL_MEMCPY_HOST_TO_HOST, which only the synchronous form accepts");
    const lw_device *device = NULL;
    LW_TRY(device_for(where, stream, &device));
    for (size_t row = 0; row < r.height; row++)
        device->copy((char *)r.dst + row * r.dst_pitch, (const char *)r.src + row * r.src_pitch,
                     r.width);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind)
{
    return copy_rows(__func__, (rows){dst, destMax, src, count, count, 1}, kind, false, NULL);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream)
{
    return copy_rows(__func__, (rows){dst, destMax, src, count, count, 1}, kind, true, stream);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind)
{
    return copy_rows(__func__, (rows){dst, dpitch, src, spitch, width, height}, kind, false, NULL);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream)
{
    return copy_rows(__func__, (rows){dst, dpitch, src, spitch, width, height}, kind, true, stream);
}

static aclError fill(const char *where, void *devPtr, size_t maxCount, int32_t value, size_t count,
                     aclrtStream stream)
{
    if (count == 0)
        return ACL_SUCCESS;
    LW_NEED_IN(where, ACL_ERROR_INVALID_PARAM, devPtr);
    if (count > maxCount)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where, "count is %zu, more than maxCount, %zu",
                       count, maxCount);
    const lw_device *device = NULL;
    LW_TRY(device_for(where, stream, &device));
    device->fill(devPtr, value, count);
    return ACL_SUCCESS;
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    return fill(__func__, devPtr, maxCount, value, count, NULL);
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream)
{
    return fill(__func__, devPtr, maxCount, value, count, stream);
}
