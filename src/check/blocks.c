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
    SLOTS = 1 << 12,
    ARENA_BYTES = SLOTS * GUARD,
    FREED_BLOCKS_KEPT = 1024
};

typedef struct lw_arena {
    char *start;
    size_t size, used;
    int users; /* its blocks, and one more while it is the current arena */
    /* One for each GUARD bytes. An arena with more than that holds a single block. */
    lw_block *owners[];
} arena;

static void *arenas; /* a tsearch() tree */
static lw_block *oldest_freed, *newest_freed;
static arena *current;
static uint64_t blocks_so_far, leaks;
static int freed_count;

static int by_place(const void *a, const void *b)
{
    const arena *left = a, *right = b;
    return ((uintptr_t)left->start >= (uintptr_t)right->start + right->size) -
           ((uintptr_t)right->start >= (uintptr_t)left->start + left->size);
}

static lw_block **slot(arena *a, const void *address)
{
    const size_t number = ((uintptr_t)address - (uintptr_t)a->start) / GUARD;
    return &a->owners[number < SLOTS ? number : SLOTS - 1];
}

static void set_owner(const lw_block *b, lw_block *owner)
{
    lw_block **last = slot(b->arena, b->claim + b->claim_size - 1);
    for (lw_block **s = slot(b->arena, b->claim); s <= last; s++)
        *s = owner;
}

lw_block *lw_block_near(const void *address)
{
    if (current && (uintptr_t)address - (uintptr_t)current->start < current->size)
        return *slot(current, address);
    arena **found = tfind(&(arena){.start = (char *)address, .size = 1}, &arenas, by_place);
    return found ? *slot(*found, address) : NULL;
}

lw_text lw_block_text(const lw_block *b)
{
    return lw_format("%sallocation %" PRIu64 " (%" PRId64 " bytes at %p)",
                     b->kind == LW_PINNED ? "host " : "", b->number, b->size, (void *)b->address);
}

static void leave(arena *a)
{
    if (a && --a->users == 0) {
        tdelete(a, &arenas, by_place);
        munmap(a->start, a->size);
        free(a);
    }
}

static bool open_arena(size_t size)
{
    arena *fresh = calloc(1, sizeof *fresh + SLOTS * sizeof(lw_block *));
    char *start =
        fresh ? mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
              : MAP_FAILED;
    if (start == MAP_FAILED) {
        free(fresh);
        return false;
    }
    *fresh = (arena){start, size, 0, 1};
    if (!tsearch(fresh, &arenas, by_place)) {
        leave(fresh);
        return false;
    }
    leave(current);
    current = fresh;
    return true;
}

static bool claim_addresses(lw_block *b)
{
    b->claim_size = ((size_t)b->size + GUARD - 1) / GUARD * GUARD + (size_t)2 * GUARD;
    if ((!current || current->size - current->used < b->claim_size) &&
        !open_arena(b->claim_size > ARENA_BYTES ? b->claim_size : ARENA_BYTES))
        return false;
    b->arena = current;
    b->claim = current->start + current->used;
    b->address = b->claim + GUARD;
    current->used += b->claim_size;
    current->users++;
    set_owner(b, b);
    return true;
}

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

static void discard(lw_block *b)
{
    if (b->arena)
        set_owner(b, NULL);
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
        if (claim_addresses(b) && (kind == LW_PINNED ? lw_new_pinning(b) : lw_new_shadow(b))) {
            b->number = ++blocks_so_far;
            *address = b->address;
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

static void report_arena(const void *node, VISIT visit, void *where)
{
    const arena *a = *(arena *const *)node;
    for (int i = 0; (visit == postorder || visit == leaf) && i < SLOTS; i++) {
        lw_block *b = a->owners[i];
        if (!b || b->freed || b->reported)
            continue;
        b->reported = true;
        if (++leaks <= MOST_LEAKS_NAMED)
            lw_complain("%s: leak: %s is still alive; call %s first", (const char *)where,
                        lw_block_text(b).text,
                        b->kind == LW_PINNED ? "aclrtFreeHost" : "aclrtFree");
    }
}

void lw_report_blocks(const char *where)
{
    leaks = 0;
    twalk_r(arenas, report_arena, (void *)where);
    lw_report_more_leaks(where, leaks, "allocations");
}
