/* Allocations. Device memory is handed out as addresses in an arena that nothing may touch, and
 * with wide gaps, so that a stray pointer still says which block it strayed from.
 *
 * A pinned block is opened where it lies, which takes two of the 65,530 mappings that Linux allows a
 * process. So only some thousands are fenced in that way. The rest go to arenas that are all open. */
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
    FREED_BLOCKS_KEPT = 1024,
    MOST_FENCED = 1 << 13,
    RESERVATION = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

typedef struct lw_arena {
    char *start;
    size_t size, used;
    int users; /* its blocks, and one more while it is the current arena */
    bool is_open;
    /* One for each GUARD bytes. An arena with more than that holds a single block. */
    lw_block *owners[];
} arena;

static void *arenas; /* a tsearch() tree */
static lw_block *oldest_freed, *newest_freed;
static arena *current, *current_open;
static uint64_t blocks_so_far, leaks;
static int freed_count, fenced_count;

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

static arena *new_arena(size_t size, bool is_open)
{
    arena *fresh = calloc(1, sizeof *fresh + SLOTS * sizeof(lw_block *));
    const int protection = is_open ? PROT_READ | PROT_WRITE : PROT_NONE;
    char *start = fresh ? mmap(NULL, size, protection, RESERVATION, -1, 0) : MAP_FAILED;
    if (start == MAP_FAILED) {
        free(fresh);
        return NULL;
    }
    if (is_open) /* a huge page would be mostly gaps */
        madvise(start, size, MADV_NOHUGEPAGE);
    *fresh = (arena){start, size, 0, 1, is_open};
    if (!tsearch(fresh, &arenas, by_place)) {
        leave(fresh);
        return NULL;
    }
    return fresh;
}

static bool claim_addresses(lw_block *b)
{
    const bool pinned = b->kind == LW_PINNED, is_open = pinned && fenced_count == MOST_FENCED;
    arena **home = is_open ? &current_open : &current;
    b->claim_size = ((size_t)b->size + GUARD - 1) / GUARD * GUARD + (size_t)2 * GUARD;
    if (!*home || (*home)->size - (*home)->used < b->claim_size) {
        arena *fresh =
            new_arena(b->claim_size > ARENA_BYTES ? b->claim_size : ARENA_BYTES, is_open);
        if (!fresh)
            return false;
        leave(*home);
        *home = fresh;
    }
    b->arena = *home;
    b->claim = b->arena->start + b->arena->used;
    b->address = b->claim + GUARD;
    b->arena->used += b->claim_size;
    b->arena->users++;
    fenced_count += pinned && !is_open;
    set_owner(b, b);
    return true;
}

static void empty_pinned(lw_block *b)
{
    free(b->pages);
    b->pages = NULL;
    if (!b->arena)
        return;
    if (b->arena->is_open) {
        madvise(b->claim, b->claim_size, MADV_DONTNEED);
        return;
    }
    /* Unlike pages that are only closed again, a new mapping merges with its neighbours. */
    (void)mmap(b->claim, b->claim_size, PROT_NONE, RESERVATION | MAP_FIXED, -1, 0);
    fenced_count--;
}

static void empty(const char *where, lw_block *b)
{
    if (b->kind == LW_PINNED)
        empty_pinned(b);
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
