/* The rules of virtual memory. The device's lw_paging does the work, or the checker's in its place. */
#include "runtime/virtual.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/lock.h"

/* What an aclrtDrvMemHandle points to. */
typedef struct {
    const lw_device *device;
    const lw_paging *paging;
    uint64_t native;
    size_t size;
    size_t users; /* its mappings, and one more until aclrtFreePhysical */
} physical;

typedef struct {
    physical *memory; /* NULL if the granule is not mapped */
    bool is_first;    /* of its mapping */
} granule;

typedef struct {
    lw_allocation range;
    const lw_paging *paging;
    size_t granularity, mappings;
    granule granules[];
} reservation;

static void *handles; /* a tsearch() tree of those not yet freed */

static int by_pointer(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* This may read the settings, so the caller must not hold the lock. */
static const lw_paging *paging_of(const lw_device *device)
{
    return lw_checking() ? lw_checker->paging : device->paging;
}

static lw_queue queue_on(const char *where, const lw_device *device)
{
    return (lw_queue){where, device, NULL, true};
}

static aclError unlock(aclError status)
{
    lw_unlock();
    return status;
}

static aclError need_zero(const char *where, const char *name, uint64_t value)
{
    return value ? LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is %" PRIu64 "; accepted: 0", name,
                           value)
                 : ACL_SUCCESS;
}

static aclError find_location(const char *where, const aclrtPhysicalMemProp *prop,
                              const lw_device **device)
{
    LW_NEED_IN(where, ACL_ERROR_INVALID_PARAM, prop);
    if (prop->location.type != ACL_MEM_LOCATION_TYPE_DEVICE)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where,
                       "prop->location.type is %d; accepted: ACL_MEM_LOCATION_TYPE_DEVICE",
                       (int)prop->location.type);
    LW_TRY(need_zero(where, "prop->handleType", prop->handleType));
    LW_TRY(need_zero(where, "prop->allocationType", prop->allocationType));
    LW_TRY(lw_check_memory_attribute(where, "prop->memAttr", prop->memAttr));
    return lw_find_device(where, (int32_t)prop->location.id, device);
}

/* Rounds the size up to whole granules. */
static aclError round_size(const lw_queue *q, size_t *size, size_t *granularity)
{
    LW_TRY(lw_check_size(q->where, *size));
    LW_TRY(q->device->paging->granularity(q, granularity));
    *size = (*size + *granularity - 1) / *granularity * *granularity;
    return ACL_SUCCESS;
}

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop,
                                          aclrtMemGranularityOptions option, size_t *granularity)
{
    LW_ACL_NEED(granularity);
    if ((unsigned)option > ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__, "option is %d; accepted: 0 or 1",
                       (int)option);
    const lw_device *device = NULL;
    LW_TRY(find_location(__func__, prop, &device));
    const lw_queue q = queue_on(__func__, device);
    return device->paging->granularity(&q, granularity);
}

static void drop_user(const char *where, physical *p)
{
    if (--p->users)
        return;
    const lw_queue q = queue_on(where, p->device);
    p->paging->destroy(&q, p->native, p->size);
    free(p);
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size,
                             const aclrtPhysicalMemProp *prop, uint64_t flags)
{
    LW_ACL_NEED(handle);
    LW_TRY(need_zero(__func__, "flags", flags));
    const lw_device *device = NULL;
    LW_TRY(find_location(__func__, prop, &device));
    const lw_queue q = queue_on(__func__, device);
    LW_TRY(round_size(&q, &size, &(size_t){0}));
    physical *p = malloc(sizeof *p);
    if (!p)
        return lw_lack_memory(__func__, sizeof *p);
    *p = (physical){.device = device, .paging = paging_of(device), .size = size, .users = 1};
    const aclError status = p->paging->create(&q, size, &p->native);
    if (status) {
        free(p);
        return status;
    }
    lw_lock();
    if (!tsearch(p, &handles, by_pointer)) {
        drop_user(__func__, p);
        return unlock(lw_lack_memory(__func__, size));
    }
    *handle = p;
    return unlock(ACL_SUCCESS);
}

static aclError check_handle(const char *where, aclrtDrvMemHandle handle)
{
    if (tfind(handle, &handles, by_pointer))
        return ACL_SUCCESS;
    return LW_MISUSE(ACL_ERROR_RT_INVALID_HANDLE, where,
                     "%p is not a live handle from aclrtMallocPhysical", handle);
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle)
{
    LW_ACL_NEED(handle);
    lw_lock();
    const aclError status = check_handle(__func__, handle);
    if (!status) {
        tdelete(handle, &handles, by_pointer);
        drop_user(__func__, handle);
    }
    return unlock(status);
}

aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                                uint64_t flags)
{
    LW_ACL_NEED(virPtr);
    if (expectPtr)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__, "expectPtr is %p; accepted: NULL",
                       expectPtr);
    if (flags > 1)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__, "flags is %" PRIu64 "; accepted: 0 or 1",
                       flags);
    lw_handle *context = NULL;
    LW_TRY(lw_context_for_memory(__func__, &context));
    const lw_queue q = queue_on(__func__, context->device);
    size_t granularity = 0;
    LW_TRY(round_size(&q, &size, &granularity));
    if (alignment && granularity % alignment)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__,
                       "alignment is %zu; accepted: 0, or a power of two up to %zu", alignment,
                       granularity);
    void *address = NULL;
    const lw_paging *paging = paging_of(q.device);
    LW_TRY(paging->reserve(&q, size, granularity, &address));
    reservation *r = calloc(1, sizeof *r + size / granularity * sizeof(granule));
    if (r) {
        r->range = (lw_allocation){address, size, q.device, LW_RESERVED};
        r->paging = paging;
        r->granularity = granularity;
    }
    if (!r || !lw_list_allocation(&r->range)) {
        paging->unreserve(&q, address, size);
        free(r);
        return lw_lack_memory(__func__, size);
    }
    *virPtr = address;
    return ACL_SUCCESS;
}

/* The reservation that the address is in, and the number of the granule that it starts. */
static aclError find_granule(const char *where, const char *address, reservation **r,
                             size_t *number)
{
    lw_allocation *range = lw_allocation_at(address);
    if (!range || range->kind != LW_RESERVED)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "virPtr is %p, which is not in a live range from aclrtReserveMemAddress",
                         (const void *)address);
    *r = (reservation *)range;
    const size_t place = (size_t)(address - range->address);
    if (place % (*r)->granularity)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "virPtr is at byte %zu of its reservation; accepted: a multiple of the "
                         "granularity, %zu",
                         place, (*r)->granularity);
    *number = place / (*r)->granularity;
    return ACL_SUCCESS;
}

static aclError release(const char *where, char *address)
{
    reservation *r = NULL;
    size_t number = 0;
    LW_TRY(find_granule(where, address, &r, &number));
    if (number)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "virPtr is %p; pass the start of its reservation, %p", (void *)address,
                         (void *)r->range.address);
    if (r->mappings)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "the reservation at %p still has mappings (%zu); call aclrtUnmapMem first",
                         (void *)address, r->mappings);
    lw_unlist_allocation(&r->range);
    const lw_queue q = queue_on(where, r->range.device);
    r->paging->unreserve(&q, address, r->range.size);
    free(r);
    return ACL_SUCCESS;
}

aclError aclrtReleaseMemAddress(void *virPtr)
{
    LW_ACL_NEED(virPtr);
    lw_lock();
    return unlock(release(__func__, virPtr));
}

static aclError map(const char *where, char *address, size_t size, physical *p)
{
    reservation *r = NULL;
    size_t first = 0;
    LW_TRY(check_handle(where, p));
    LW_TRY(find_granule(where, address, &r, &first));
    if (size != p->size)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "size is %zu; accepted: that of the whole handle, %zu", size, p->size);
    if (p->device != r->range.device)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "handle belongs to another device than the one that was current when "
                         "virPtr was reserved");
    const size_t room = r->range.size - first * r->granularity, end = first + size / r->granularity;
    if (size > room)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "size is %zu, but the reservation ends %zu bytes after virPtr", size,
                         room);
    for (size_t i = first; i < end; i++)
        if (r->granules[i].memory)
            return LW_MISUSE(
                ACL_ERROR_RT_PARAM_INVALID, where,
                "byte %zu of the reservation is mapped already; call aclrtUnmapMem first",
                i * r->granularity);
    const lw_queue q = queue_on(where, p->device);
    LW_TRY(p->paging->map(&q, address, size, p->native));
    for (size_t i = first; i < end; i++)
        r->granules[i] = (granule){p, i == first};
    r->mappings++;
    p->users++;
    return ACL_SUCCESS;
}

aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                     uint64_t flags)
{
    LW_ACL_NEED(virPtr);
    LW_ACL_NEED(handle);
    LW_TRY(need_zero(__func__, "offset", offset));
    LW_TRY(need_zero(__func__, "flags", flags));
    lw_lock();
    return unlock(map(__func__, virPtr, size, handle));
}

static aclError unmap(const char *where, char *address)
{
    reservation *r = NULL;
    size_t first = 0;
    LW_TRY(find_granule(where, address, &r, &first));
    if (!r->granules[first].is_first)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where,
                         "virPtr is %p, which is not the start of a mapping from aclrtMapMem",
                         (void *)address);
    physical *p = r->granules[first].memory;
    const lw_queue q = queue_on(where, p->device);
    LW_TRY(p->paging->unmap(&q, address, p->size));
    for (size_t i = 0; i < p->size / r->granularity; i++)
        r->granules[first + i] = (granule){NULL, false};
    r->mappings--;
    drop_user(where, p);
    return ACL_SUCCESS;
}

aclError aclrtUnmapMem(void *virPtr)
{
    LW_ACL_NEED(virPtr);
    lw_lock();
    return unlock(unmap(__func__, virPtr));
}

bool lw_is_mapped(const lw_allocation *range, size_t low, size_t high)
{
    const reservation *r = (const reservation *)range;
    for (size_t i = low / r->granularity; i * r->granularity < high; i++)
        if (!r->granules[i].memory)
            return false;
    return true;
}
