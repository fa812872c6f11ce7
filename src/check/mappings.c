/* A reservation is a block with addresses and no contents. Physical memory is a block with contents,
 * so what has been written and what is pending go with it from one mapping to the next.
 * runtime/virtual.c has checked the arguments. */
#include "check/mappings.h"

#include <stdlib.h>

#include "check/allocations.h"
#include "check/lock.h"

typedef struct lw_granule {
    lw_block *memory; /* NULL if it is not mapped */
    int64_t start;    /* of the mapping, in the reservation */
} granule;

static lw_block *block_of(uint64_t physical)
{
    return (lw_block *)(uintptr_t)physical; // NOLINT(performance-no-int-to-ptr)
}

static aclError create(const lw_queue *q, size_t size, uint64_t *physical)
{
    lw_block draft = {.size = (int64_t)size, .kind = LW_PHYSICAL, .device = q->device}, *b = NULL;
    LW_TRY(q->device->paging->create(q, size, &draft.physical));
    LW_TRY(lw_adopt_block(q->where, &draft, &b));
    *physical = (uintptr_t)b;
    return ACL_SUCCESS;
}

static void destroy(const lw_queue *q, uint64_t physical, size_t size)
{
    (void)size;
    lw_check_lock();
    lw_retire_block(q->where, block_of(physical));
    lw_check_unlock(ACL_SUCCESS);
}

static aclError reserve(const lw_queue *q, size_t size, size_t granularity, void **address)
{
    void *real = NULL;
    LW_TRY(q->device->paging->reserve(q, size, granularity, &real));
    lw_block *b = NULL, draft = {.real = real,
                                 .size = (int64_t)size,
                                 .kind = LW_RESERVED,
                                 .device = q->device,
                                 .granularity = (int64_t)granularity,
                                 .granules = calloc(size / granularity, sizeof(granule))};
    LW_TRY(lw_adopt_block(q->where, &draft, &b));
    *address = b->address;
    return ACL_SUCCESS;
}

static void unreserve(const lw_queue *q, void *address, size_t size)
{
    (void)size;
    lw_check_lock();
    lw_retire_block(q->where, lw_block_near(address));
    lw_check_unlock(ACL_SUCCESS);
}

static void set_granules(lw_block *b, int64_t start, size_t size, lw_block *memory)
{
    for (int64_t place = start; place < start + (int64_t)size; place += b->granularity)
        b->granules[place / b->granularity] = (granule){memory, start};
}

static aclError map(const lw_queue *q, void *address, size_t size, uint64_t physical)
{
    lw_check_lock();
    lw_block *b = lw_block_near(address), *memory = block_of(physical);
    const int64_t start = (char *)address - b->address;
    const aclError status = q->device->paging->map(q, b->real + start, size, memory->physical);
    if (!status)
        set_granules(b, start, size, memory);
    return lw_check_unlock(status);
}

static aclError unmap(const lw_queue *q, void *address, size_t size)
{
    lw_check_lock();
    lw_block *b = lw_block_near(address);
    const int64_t start = (char *)address - b->address;
    aclError status =
        lw_check_idle(q->where, "virPtr", b->granules[start / b->granularity].memory, "unmaps");
    if (!status)
        status = q->device->paging->unmap(q, b->real + start, size);
    if (!status)
        set_granules(b, start, size, NULL);
    return lw_check_unlock(status);
}

const lw_paging LW_CHECKED_PAGING = {NULL, create, destroy, reserve, unreserve, map, unmap};

bool lw_next_mapped_part(const lw_access *whole, int64_t *place, lw_access *part)
{
    const granule *g = &whole->block->granules[*place / whole->block->granularity];
    if (!g->memory)
        return false;
    lw_begin_access(part, whole->where, whole->name, g->memory, whole->writes);
    lw_copy_extent(&part->extent, &whole->extent);
    part->extent.low -= g->start;
    part->extent.high -= g->start;
    *place = g->start + g->memory->size;
    return true;
}
