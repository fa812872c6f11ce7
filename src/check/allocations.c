#include "check/allocations.h"

#include <stdlib.h>

#include "check/blocks.h"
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
    if (b->kind == LW_PINNED)
        lw_drop_pinning(b);
    else if (b->real)
        b->device->release(&(lw_queue){where, b->device, NULL, true}, b->real, b->kind);
    lw_drop_shadow(b);
    lw_forget_uses(b);
    b->freed = true;
}

aclError lw_check_allocate(const lw_queue *q, size_t size, lw_memory kind, void **address)
{
    void *real = NULL;
    if (kind != LW_PINNED)
        LW_TRY(q->device->allocate(q, size, kind, &real));
    lw_block draft = {.real = real, .size = (int64_t)size, .kind = kind, .device = q->device};
    lw_block *b = malloc(sizeof *b);
    lw_check_lock();
    lw_catch_faults();
    if (b) {
        *b = draft;
        if (lw_claim_addresses(b) && (kind == LW_PINNED ? lw_new_pinning(b) : lw_new_shadow(b))) {
            b->number = ++blocks_so_far;
            *address = b->address;
            return lw_check_unlock(ACL_SUCCESS);
        }
    }
    empty(q->where, b ? b : &draft);
    if (b)
        lw_discard_block(b);
    return lw_check_unlock(lw_lack_memory(q->where, size));
}

static void keep_for_a_while(lw_block *b)
{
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
    if (b->address != address || (b->kind == LW_PINNED) != pinned)
        return FINDING(where, "%s is %p, in %s; pass the start of that to %s", name, address,
                       lw_block_text(b).text, b->kind == LW_PINNED ? "aclrtFreeHost" : "aclrtFree");
    lw_access whole;
    lw_begin_access(&whole, where, name, b, true);
    lw_set_run(&whole.extent, 0, b->size);
    LW_TRY(lw_check_order(&whole, NULL, "frees"));
    empty(where, b);
    keep_for_a_while(b);
    return ACL_SUCCESS;
}

aclError lw_check_release(const char *where, void *address, bool pinned)
{
    lw_check_lock();
    return lw_check_unlock(release(where, address, pinned));
}
