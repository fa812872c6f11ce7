/* Blocks of memory, the addresses that a program has for them, and accesses to them. */
#ifndef LW_CHECK_BLOCKS_H
#define LW_CHECK_BLOCKS_H

#include "check/extents.h"
#include "runtime/backend.h"
#include "runtime/error.h"

typedef struct lw_block {
    char *address, *real; /* as the program has it, and as the device does */
    int64_t size;
    uint64_t number;
    lw_memory kind;
    const lw_device *device;
    bool freed, reported;
    char *claim; /* the addresses that count as this block's, margins included */
    size_t claim_size;
    struct lw_arena *arena;
    struct lw_block *next_freed;
    struct lw_lane *lanes;    /* order.c */
    struct lw_shadow *shadow; /* shadow.c; NULL once all is written */
    struct lw_page *pages;    /* pinned.c */
    /* mappings.c: the device's name for physical memory, and a reservation's map */
    uint64_t physical;
    int64_t granularity;
    struct lw_granule *granules;
} lw_block;

typedef struct {
    const char *where, *name; /* the call, and its argument */
    lw_block *block;
    bool writes;
    lw_extent extent;
} lw_access;

/* Leaves the extent unset: it is large, and an initialiser would zero all of it. */
static inline void lw_begin_access(lw_access *a, const char *where, const char *name,
                                   lw_block *block, bool writes)
{
    a->where = where;
    a->name = name;
    a->block = block;
    a->writes = writes;
}

/* Gives a block of known size and kind its addresses. False if there is no memory. */
bool lw_claim_addresses(lw_block *block);
/* Gives a pinned block's pages back to the system. Its addresses stay its own. */
void lw_drop_pages(lw_block *block);
/* Gives up any addresses that the block has, and frees it. */
void lw_discard_block(lw_block *block);

lw_block *lw_block_near(const void *address);
lw_text lw_block_text(const lw_block *block);
/* The calls that make and free such a block. */
const char *lw_maker_of(const lw_block *block);
const char *lw_freer_of(const lw_block *block);
void lw_report_blocks(const char *where);

#endif
