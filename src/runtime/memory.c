/* Allocation, copies and fills. */
#include "runtime/memory.h"

#include <search.h>
#include <stdlib.h>

#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/lock.h"
#include "runtime/virtual.h"

static void *blocks; /* a tsearch() tree, so that a bad pointer is refused and not freed */
static atomic_bool any_off_the_host;

/* Blocks that meet are equal. */
static int by_address(const void *a, const void *b)
{
    const lw_allocation *left = a, *right = b;
    return ((uintptr_t)left->address >= (uintptr_t)right->address + right->size) -
           ((uintptr_t)right->address >= (uintptr_t)left->address + left->size);
}

bool lw_list_allocation(lw_allocation *allocation)
{
    if (allocation->device != lw_host)
        any_off_the_host = true;
    lw_lock();
    const bool listed = tsearch(allocation, &blocks, by_address);
    lw_unlock();
    return listed;
}

void lw_unlist_allocation(const lw_allocation *allocation)
{
    tdelete(allocation, &blocks, by_address);
}

lw_allocation *lw_allocation_at(const void *address)
{
    lw_allocation **found =
        tfind(&(lw_allocation){.address = (char *)address, .size = 1}, &blocks, by_address);
    return found ? *found : NULL;
}

aclError lw_check_size(const char *where, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return lw_lack_memory(where, size);
    return size ? ACL_SUCCESS
                : LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "size is 0; accepted: 1 or more");
}

aclError lw_check_memory_attribute(const char *where, const char *name, aclrtMemAttr attribute)
{
    if ((unsigned)attribute > ACL_MEM_P2P_HUGE1G)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is %d; accepted: 0 to %d", name,
                       (int)attribute, ACL_MEM_P2P_HUGE1G);
    return ACL_SUCCESS;
}

static aclError allocate(const lw_queue *q, size_t size, size_t slack, lw_memory kind,
                         void **address)
{
    if (lw_checking())
        return lw_checker->allocate(q, size, kind, address);
    void *memory = NULL;
    size_t padded = (size + 31) / 32 * 32 + slack;
    LW_TRY(q->device->allocate(q, padded, kind, &memory));
    lw_allocation *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (lw_allocation){memory, padded, q->device, kind};
        if (lw_list_allocation(entry)) {
            *address = memory;
            return ACL_SUCCESS;
        }
    }
    free(entry);
    q->device->release(q, memory, kind);
    return lw_lack_memory(q->where, size);
}

static aclError allocate_on_device(const char *where, void **devPtr, size_t size, size_t slack,
                                   aclrtMemMallocPolicy policy)
{
    LW_NEED_IN(where, ACL_ERROR_INVALID_PARAM, devPtr);
    lw_handle *context = NULL;
    LW_TRY(lw_check_size(where, size));
    LW_TRY(lw_context_for_memory(where, &context));
    unsigned pages = (unsigned)policy & 0xff;
    bool small = pages == ACL_MEM_MALLOC_NORMAL_ONLY || pages == ACL_MEM_MALLOC_NORMAL_ONLY_P2P;
    return allocate(&(lw_queue){where, context->device, NULL, true}, size, slack,
                    small ? LW_SMALL_PAGES : LW_HUGE_PAGES, devPtr);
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
    LW_TRY(lw_check_size(__func__, size));
    const lw_handle *context = lw_context_if_any();
    return allocate(&(lw_queue){__func__, context ? context->device : lw_host, NULL, true}, size, 0,
                    LW_PINNED, hostPtr);
}

static aclError release(const char *where, void *address, bool pinned)
{
    if (lw_checking())
        return lw_checker->release(where, address, pinned);
    lw_lock();
    lw_allocation *entry = lw_allocation_at(address);
    const bool is_live = entry && entry->address == address && entry->kind != LW_RESERVED &&
                         (entry->kind == LW_PINNED) == pinned;
    if (is_live)
        lw_unlist_allocation(entry);
    lw_unlock();
    if (!is_live)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where,
                       "%p is not the start of a live block from %s", address,
                       pinned ? "aclrtMallocHost" : "aclrtMalloc");
    entry->device->release(&(lw_queue){where, entry->device, NULL, true}, address, entry->kind);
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

static bool holds(const lw_allocation *a, int64_t low, int64_t high)
{
    if (low < 0 || high > (int64_t)a->size)
        return false;
    return a->kind != LW_RESERVED || lw_is_mapped(a, (size_t)low, (size_t)high);
}

bool lw_leaves_allocation(const char *address, int64_t low, int64_t high)
{
    if (lw_checking())
        return false;
    lw_lock();
    const lw_allocation *a = lw_allocation_at(address);
    const bool leaves = a && !holds(a, address - a->address + low, address - a->address + high);
    lw_unlock();
    return leaves;
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total)
{
    LW_ACL_NEED(free);
    LW_ACL_NEED(total);
    LW_TRY(lw_check_memory_attribute(__func__, "attr", attr));
    lw_handle *context = NULL;
    LW_TRY(lw_context_for_memory(__func__, &context));
    lw_queue q = lw_queue_of(__func__, context);
    return q.device->memory_info(&q, free, total);
}

/* The addresses decide the direction, so a GPU's memory may be named from the host's context. Then
 * that GPU does the work, at once as the host would. */
static void hand_to_owner(lw_queue *q, const void *address)
{
    if (q->device != lw_host || !any_off_the_host)
        return;
    lw_lock();
    const lw_allocation *found = lw_allocation_at(address);
    if (found && found->kind != LW_PINNED)
        *q = (lw_queue){q->where, found->device, NULL, true};
    lw_unlock();
}

enum { AT_ONCE = 0, ASYNC = 1 << 0, IN_2D = 1 << 1 };

static aclError copy_rows(const char *where, lw_copy r, aclrtMemcpyKind kind, unsigned mode,
                          aclrtStream stream)
{
    const bool async = mode & ASYNC;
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
    lw_handle *on = NULL;
    if (async || kind == ACL_MEMCPY_HOST_TO_HOST)
        LW_TRY(lw_find_stream(where, stream, &on));
    else
        LW_TRY(lw_context_for_memory(where, &on));
    lw_queue q = {where, on->device, on->native, !async};
    if (lw_checking())
        return lw_checker->copy(&q, async ? on : NULL, &r, kind, mode & IN_2D);
    hand_to_owner(&q, r.dst);
    hand_to_owner(&q, r.src);
    return q.device->copy(&q, &r);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind)
{
    return copy_rows(__func__, (lw_copy){dst, destMax, src, count, count, 1}, kind, AT_ONCE, NULL);
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream)
{
    return copy_rows(__func__, (lw_copy){dst, destMax, src, count, count, 1}, kind, ASYNC, stream);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind)
{
    return copy_rows(__func__, (lw_copy){dst, dpitch, src, spitch, width, height}, kind, IN_2D,
                     NULL);
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream)
{
    return copy_rows(__func__, (lw_copy){dst, dpitch, src, spitch, width, height}, kind,
                     ASYNC | IN_2D, stream);
}

static aclError fill(const char *where, void *devPtr, size_t maxCount, int32_t value, size_t count,
                     bool async, aclrtStream stream)
{
    if (count == 0)
        return ACL_SUCCESS;
    LW_NEED_IN(where, ACL_ERROR_INVALID_PARAM, devPtr);
    if (count > maxCount)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where, "count is %zu, more than maxCount, %zu",
                       count, maxCount);
    lw_handle *on = NULL;
    LW_TRY(async ? lw_find_stream(where, stream, &on) : lw_context_for_memory(where, &on));
    lw_queue q = {where, on->device, on->native, !async};
    if (lw_checking())
        return lw_checker->fill(&q, async ? on : NULL, devPtr, value, count);
    hand_to_owner(&q, devPtr);
    return q.device->fill(&q, devPtr, value, count);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    return fill(__func__, devPtr, maxCount, value, count, false, NULL);
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream)
{
    return fill(__func__, devPtr, maxCount, value, count, true, stream);
}
