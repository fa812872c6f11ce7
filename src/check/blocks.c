/* Device memory is handed out as addresses in an arena that nothing may touch, and
 * with wide gaps, so that a stray pointer still says which block it strayed from.
 *
 * A pinned block is opened where it lies, which takes two of the 65,530 mappings that Linux allows a
 * process. So only some thousands are fenced in that way. The rest go to arenas that are all open. */
#include "check/blocks.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check/findings.h"
#include "runtime/log.h"

enum {
    MARGIN = 1 << 16, /* no smaller than a page */
    SLOTS = 1 << 12,
    ARENA_BYTES = SLOTS * MARGIN,
    MOST_FENCED = 1 << 13,
    RESERVATION = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

typedef struct lw_arena {
    char *start;
    size_t size, used;
    int users; /* its blocks, and one more while it is the current arena */
    bool is_open;
    /* One for each MARGIN bytes. An arena with more than that holds a single block. */
    lw_block *owners[];
} arena;

static void *arenas; /* a tsearch() tree */
static arena *current, *current_open;
static uint64_t leaks;
static int fenced_count;

static int by_place(const void *a, const void *b)
{
    const arena *left = a, *right = b;
    return ((uintptr_t)left->start >= (uintptr_t)right->start + right->size) -
           ((uintptr_t)right->start >= (uintptr_t)left->start + left->size);
}

static lw_block **slot(arena *a, const void *address)
{
    const size_t number = ((uintptr_t)address - (uintptr_t)a->start) / MARGIN;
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

static const struct {
    const char *noun, *maker, *freer;
} KINDS[] = {
    [LW_SMALL_PAGES] = {"allocation", "aclrtMalloc", "aclrtFree"},
    [LW_HUGE_PAGES] = {"allocation", "aclrtMalloc", "aclrtFree"},
    [LW_PINNED] = {"host allocation", "aclrtMallocHost", "aclrtFreeHost"},
    [LW_PHYSICAL] = {"physical allocation", "aclrtMallocPhysical", "aclrtFreePhysical"},
    [LW_RESERVED] = {"reservation", "aclrtReserveMemAddress", "aclrtReleaseMemAddress"},
};

const char *lw_maker_of(const lw_block *b) { return KINDS[b->kind].maker; }

const char *lw_freer_of(const lw_block *b) { return KINDS[b->kind].freer; }

lw_text lw_block_text(const lw_block *b)
{
    const lw_text at =
        b->kind == LW_PHYSICAL ? (lw_text){""} : lw_format(" at %p", (void *)b->address);
    return lw_format("%s %" PRIu64 " (%" PRId64 " bytes%s)", KINDS[b->kind].noun, b->number,
                     b->size, at.text);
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

bool lw_claim_addresses(lw_block *b)
{
    const bool pinned = b->kind == LW_PINNED, is_open = pinned && fenced_count == MOST_FENCED;
    arena **home = is_open ? &current_open : &current;
    const size_t alignment = b->granularity > MARGIN ? (size_t)b->granularity : MARGIN;
    b->claim_size = ((size_t)b->size + MARGIN - 1) / MARGIN * MARGIN + alignment + MARGIN;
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
    b->address = b->claim + MARGIN;
    if (b->kind == LW_RESERVED)
        b->address += -(uintptr_t)b->address % alignment;
    b->arena->used += b->claim_size;
    b->arena->users++;
    fenced_count += pinned && !is_open;
    set_owner(b, b);
    return true;
}

void lw_drop_pages(lw_block *b)
{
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

void lw_discard_block(lw_block *b)
{
    if (b->arena)
        set_owner(b, NULL);
    leave(b->arena);
    free(b);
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
                        lw_block_text(b).text, lw_freer_of(b));
    }
}

void lw_report_blocks(const char *where)
{
    leaks = 0;
    twalk_r(arenas, report_arena, (void *)where);
    lw_report_more_leaks(where, leaks, "allocations");
}
