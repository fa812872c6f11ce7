/* Allocations. Device memory is handed out as addresses in an arena that nothing may touch, and
 * with wide gaps, so that a stray pointer still says which block it strayed from. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check/check.h"
#include "runtime/log.h"

enum {
    GUARD = 1 << 16, /* no smaller than a page */
    ARENA_BYTES = 1 << 28,
    FREED_BLOCKS_KEPT = 1024,
    RECENT = 64
};

typedef struct lw_arena {
    char *start;
    size_t size, used;
    int users; /* its blocks, and one more while it is the current arena */
} arena;

static void *blocks; /* a tsearch() tree */
static lw_block *recent[RECENT], *oldest_freed, *newest_freed;
static arena *current;
static uint64_t blocks_so_far, leaks;
static int freed_count;

static int by_claim(const void *a, const void *b)
{
    const lw_block *left = a, *right = b;
    return ((uintptr_t)left->claim >= (uintptr_t)right->claim + right->claim_size) -
           ((uintptr_t)right->claim >= (uintptr_t)left->claim + left->claim_size);
}

lw_block *lw_block_near(const void *address)
{
    lw_block **hint = &recent[(uintptr_t)address / GUARD % RECENT];
    if (*hint && (uintptr_t)address - (uintptr_t)(*hint)->claim < (*hint)->claim_size)
        return *hint;
    lw_block **found =
        tfind(&(lw_block){.claim = (char *)address, .claim_size = 1}, &blocks, by_claim);
    return found ? *hint = *found : NULL;
}

lw_text lw_block_text(const lw_block *b)
{
    return lw_format("%sallocation %" PRIu64 " (%" PRId64 " bytes at %p)",
                     b->kind == LW_PINNED ? "host " : "", b->number, b->size, (void *)b->address);
}

static void leave(arena *a)
{
    if (a && --a->users == 0) {
        munmap(a->start, a->size);
        free(a);
    }
}

static bool claim_addresses(lw_block *b)
{
    b->claim_size = ((size_t)b->size + GUARD - 1) / GUARD * GUARD + (size_t)2 * GUARD;
    if (!current || current->size - current->used < b->claim_size) {
        size_t size = b->claim_size > ARENA_BYTES ? b->claim_size : ARENA_BYTES;
        arena *fresh = malloc(sizeof *fresh);
        char *start =
            fresh ? mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                  : MAP_FAILED;
        if (start == MAP_FAILED) {
            free(fresh);
            return false;
        }
        leave(current);
        *(current = fresh) = (arena){start, size, 0, 1};
    }
    b->arena = current;
    b->claim = current->start + current->used;
    b->address = b->claim + GUARD;
    current->used += b->claim_size;
    current->users++;
    return true;
}

static void empty(const char *where, lw_block *b)
{
    if (b->kind == LW_PINNED)
        lw_drop_pinning(b);
    else if (b->real)
        b->device->release(&(lw_queue){where, b->device, NULL, true}, b->real, b->kind);
    free(b->shadow);
    b->shadow = NULL;
    lw_forget_uses(b);
    b->freed = true;
}

static void discard(lw_block *b)
{
    for (size_t i = 0; i < RECENT && i < b->claim_size / GUARD + 1; i++) {
        lw_block **hint = &recent[((uintptr_t)b->claim / GUARD + i) % RECENT];
        *hint = *hint == b ? NULL : *hint;
    }
    leave(b->arena);
    free(b);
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
        if (claim_addresses(b) && (kind == LW_PINNED ? lw_new_pinning(b) : lw_new_shadow(b)) &&
            tsearch(b, &blocks, by_claim)) {
            b->number = ++blocks_so_far;
            *address = b->address;
            recent[(uintptr_t)b->address / GUARD % RECENT] = b;
            return lw_check_unlock(ACL_SUCCESS);
        }
    }
    empty(q->where, b ? b : &draft);
    if (b)
        discard(b);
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
        tdelete(oldest, &blocks, by_claim);
        discard(oldest);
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
    LW_TRY(lw_check_order(&(lw_access){where, name, b, true, {.high = b->size, .run = b->size}},
                          NULL, "frees"));
    empty(where, b);
    keep_for_a_while(b);
    return ACL_SUCCESS;
}

aclError lw_check_release(const char *where, void *address, bool pinned)
{
    lw_check_lock();
    return lw_check_unlock(release(where, address, pinned));
}

static void report_block(const void *node, VISIT visit, void *where)
{
    lw_block *b = *(lw_block *const *)node;
    if ((visit != postorder && visit != leaf) || b->freed || b->reported)
        return;
    b->reported = true;
    if (++leaks <= MOST_LEAKS_NAMED)
        lw_complain("%s: leak: %s is still alive; call %s first", (const char *)where,
                    lw_block_text(b).text, b->kind == LW_PINNED ? "aclrtFreeHost" : "aclrtFree");
}

void lw_report_blocks(const char *where)
{
    leaks = 0;
    twalk_r(blocks, report_block, (void *)where);
    lw_report_more_leaks(where, leaks, "allocations");
}
