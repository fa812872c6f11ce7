/* A freed block is kept as a *spare* only if its size *recurs*: if a block of that size was asked for soon
 * after another was freed. So a single large job leaves nothing behind. */
#include "runtime/spares.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LINE = 64,
    HUGE_PAGE = 2 << 20,
    MOST_SPARES = 16,
    MOST_SPARE_BYTES = 256 << 20, /* in all */
    /* The system may take back the pages of such a spare if it runs short. For a smaller one, allowing
     * that takes most of the time that filling it does. */
    LEAST_LENT = 32 << 20,
    SIZES_IN_AN_OCTAVE = 16
};

/* It lies just before the memory that is given out. */
typedef struct {
    void *allocation;
    size_t size;
    bool recurs;
} header;

static struct {
    atomic_bool busy; /* a try-lock: a thread that finds it set does without the spares */
    int count;
    size_t bytes;
    header *blocks[MOST_SPARES];     /* the oldest first */
    size_t freed_sizes[MOST_SPARES]; /* of the last few that were not kept */
    unsigned freed_count;
} spares;

static bool may_be_spare(size_t size) { return size >= LW_LEAST_SPARE && size <= MOST_SPARE_BYTES; }

/* So that a block also serves a slightly larger array. */
static size_t rounded_up(size_t size)
{
    const size_t unit = ((size_t)1 << (63 - __builtin_clzll(size))) / SIZES_IN_AN_OCTAVE;
    return (size + unit - 1) / unit * unit;
}

/* On the whole huge pages in a block. It is only a wish. */
static void advise(header *block, int advice)
{
    char *memory = (char *)(block + 1);
    const size_t gap = -(uintptr_t)memory % HUGE_PAGE;
    if (block->size >= gap + HUGE_PAGE)
        madvise(memory + gap, (block->size - gap) / HUGE_PAGE * HUGE_PAGE, advice);
}

static header *allocate(size_t size, bool recurs)
{
    const size_t room = sizeof(header) + LINE;
    char *allocation = size <= SIZE_MAX - room ? malloc(room + size) : NULL;
    if (!allocation)
        return NULL;
    header *block = (header *)(allocation + room - (uintptr_t)(allocation + room) % LINE) - 1;
    *block = (header){allocation, size, recurs};
    advise(block, MADV_HUGEPAGE);
    return block;
}

static header *take_spare(int place)
{
    header *block = spares.blocks[place];
    spares.bytes -= block->size;
    spares.count--;
    memmove(&spares.blocks[place], &spares.blocks[place + 1],
            (size_t)(spares.count - place) * sizeof(header *));
    return block;
}

static void free_spares_beyond(int count, size_t bytes)
{
    while (spares.count > count || spares.bytes > bytes)
        free(take_spare(0)->allocation);
}

static bool was_freed_lately(size_t size)
{
    for (int i = 0; i < MOST_SPARES; i++)
        if (spares.freed_sizes[i] == size)
            return true;
    return false;
}

/* A size that has not been seen means that the program has moved on, so the spares make room for it. */
static header *take_or_allocate(size_t size)
{
    for (int place = spares.count - 1; place >= 0; place--)
        if (spares.blocks[place]->size == size)
            return take_spare(place);
    const bool recurs = was_freed_lately(size);
    if (!recurs)
        free_spares_beyond(MOST_SPARES, spares.bytes > size ? spares.bytes - size : 0);
    header *block = allocate(size, recurs);
    if (block || !spares.count)
        return block;
    free_spares_beyond(0, 0);
    return allocate(size, false);
}

void *lw_new_block(size_t size)
{
    header *block = NULL;
    if (size < LW_LEAST_SPARE || atomic_exchange(&spares.busy, true)) {
        block = allocate(size, false);
    } else {
        block = take_or_allocate(may_be_spare(size) ? rounded_up(size) : size);
        spares.busy = false;
    }
    return block ? block + 1 : NULL;
}

static void keep_or_free(header *block)
{
    if (!block->recurs) {
        spares.freed_sizes[spares.freed_count++ % MOST_SPARES] = block->size;
        free(block->allocation);
        return;
    }
    if (block->size >= LEAST_LENT)
        advise(block, MADV_FREE);
    free_spares_beyond(MOST_SPARES - 1, MOST_SPARE_BYTES - block->size);
    spares.blocks[spares.count++] = block;
    spares.bytes += block->size;
}

void lw_free_block(void *memory)
{
    if (!memory)
        return;
    header *block = (header *)memory - 1;
    if (!may_be_spare(block->size) || atomic_exchange(&spares.busy, true)) {
        free(block->allocation);
        return;
    }
    keep_or_free(block);
    spares.busy = false;
}

size_t lw_size_of_block(const void *memory) { return ((const header *)memory - 1)->size; }
