#include "check/allocations.h"

#include <stdlib.h>

#include "check/faults.h"
#include "check/findings.h"
#include "check/lock.h"
#include "check/order.h"
#include "check/pinned.h"
#include "check/shadow.h"

enum { FREED_BLOCKS_KEPT = 1024 };

static lw_block *oldest_freed, *newest_freed;
static uint64_t blocks_so_far;
static int freed_count;

static void empty(const char *where, lw_block *b)
{
    const lw_queue q = {where, b->device, NULL, true};
    if (b->kind == LW_PINNED)
        lw_drop_pinning(b);
    else if (b->kind == LW_PHYSICAL)
        b->device->paging->destroy(&q, b->physical, (size_t)b->size);
    else if (b->kind == LW_RESERVED)
        b->device->paging->unreserve(&q, b->real, (size_t)b->size);
    else
        b->device->release(&q, b->real, b->kind);
    free(b->granules);
    lw_drop_shadow(b);
    lw_forget_uses(b);
    b->freed = true;
}

/* What is kept beside the block. False if there is no memory. */
static bool add_records(lw_block *b)
{
    if (b->kind == LW_RESERVED)
        return b->granules;
    return b->kind == LW_PINNED ? lw_new_pinning(b) : lw_new_shadow(b);
}

aclError lw_adopt_block(const char *where, lw_block *draft, lw_block **block)
{
    lw_block *b = malloc(sizeof *b);
    lw_check_lock();
    lw_catch_faults();
    if (b) {
        *b = *draft;
        if (lw_claim_addresses(b) && add_records(b)) {
            b->number = ++blocks_so_far;
            *block = b;
            return lw_check_unlock(ACL_SUCCESS);
        }
    }
    empty(where, b ? b : draft);
    if (b)
        lw_discard_block(b);
    lw_check_unlock(ACL_SUCCESS);
    return lw_lack_memory(where, (size_t)draft->size);
}

aclError lw_check_allocate(const lw_queue *q, size_t size, lw_memory kind, void **address)
{
    void *real = NULL;
    if (kind != LW_PINNED)
        LW_TRY(q->device->allocate(q, size, kind, &real));
    lw_block draft = {.real = real, .size = (int64_t)size, .kind = kind, .device = q->device};
    lw_block *b = NULL;
    LW_TRY(lw_adopt_block(q->where, &draft, &b));
    *address = b->address;
    return ACL_SUCCESS;
}

aclError lw_check_idle(const char *where, const char *name, lw_block *b, const char *verb)
{
    lw_access whole;
    lw_begin_access(&whole, where, name, b, true);
    lw_set_run(&whole.extent, 0, b->size);
    return lw_check_order(&whole, NULL, verb);
}

/* The block is remembered for a while, so that a late use can be named. */
void lw_retire_block(const char *where, lw_block *b)
{
    empty(where, b);
    *(freed_count++ ? &newest_freed->next_freed : &oldest_freed) = b;
    newest_freed = b;
    if (freed_count > FREED_BLOCKS_KEPT) {
        lw_block *oldest = oldest_freed;
        oldest_freed = oldest->next_freed;
        freed_count--;
        lw_discard_block(oldest);
    }
}

static aclError release(const char *where, void *address, bool pinned)
{
    const char *name = pinned ? "hostPtr" : "devPtr";
    lw_block *b = lw_block_near(address);
    if (!b)
        return FINDING(where, "%s is %p, which is not the start of a live block from %s", name,
                       address, pinned ? "aclrtMallocHost" : "aclrtMalloc");
    if (b->freed)
        return FINDING(where,
                       "%s is in %s, which has already been freed: a double free; call %s once",
                       name, lw_block_text(b).text, where);
    if (b->address != address || (b->kind == LW_PINNED) != pinned || b->kind == LW_RESERVED)
        return FINDING(where, "%s is %p, in %s; pass the start of that to %s", name, address,
                       lw_block_text(b).text, lw_freer_of(b));
    LW_TRY(lw_check_idle(where, name, b, "frees"));
    lw_retire_block(where, b);
    return ACL_SUCCESS;
}

aclError lw_check_release(const char *where, void *address, bool pinned)
{
    lw_check_lock();
    return lw_check_unlock(release(where, address, pinned));
}
