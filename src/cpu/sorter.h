/* One instruction set's loops for the solo Sort.
 *
 * A row is sorted as *tags*. An element's tag is an integer with the element's index in its low bits,
 * and above them as many of its key's leading bits as fit. No two tags of a row are equal, and so any
 * way of sorting them gives the one stable order. */
#ifndef LW_CPU_SORTER_H
#define LW_CPU_SORTER_H

#include "cpu/keys.h"

/* So few that a tag is also a positive, finite f64, which more instruction sets can compare. */
enum { LW_TAG_BITS = 62 };

/* A tag is (key - least) >> dropped_bits << index_bits | index. */
typedef struct {
    uint64_t least;
    int dropped_bits, index_bits;
} lw_tagging;

typedef struct {
    uint64_t least, most;
} lw_range;

/* What is found from each key to the next. */
enum { LW_FALLS = 1, LW_RISES_OR_STAYS = 2, LW_MIXED = LW_FALLS | LW_RISES_OR_STAYS };

/* The loops over dense elements, at any alignment. */
typedef struct {
    unsigned (*trend)(const lw_order *order, const char *elements, int64_t count);
    lw_range (*range)(const lw_order *order, const char *elements, int64_t count);
    /* Sets tags `first` up to `end`. Returns the bits in which some key differs from element 0's. */
    uint64_t (*tag)(const lw_order *order, const lw_tagging *tagging, const char *elements,
                    int64_t first, int64_t end, uint64_t *tags);
    /* The least key in each block, as an unsigned element. The length is a multiple of LW_LEAST_BLOCK. */
    void (*least_of_blocks)(const lw_order *order, const char *elements, int64_t blocks,
                            int64_t length, char *keys);
    /* Copies the elements at these indices to places `stride` bytes apart. */
    void (*pick)(const lw_order *order, const char *elements, const uint64_t *indices,
                 int64_t count, char *to, int64_t stride);
} lw_keyer;
enum { LW_LEAST_BLOCK = 16 };

typedef struct lw_sorter {
    const lw_keyer *narrow, *wide; /* for elements of up to 4 bytes, and of 8 */
    /* Puts the `wanted` least tags first, in order. */
    void (*sort)(uint64_t *tags, int64_t count, int64_t wanted);
    /* Puts the tags below the pivot first, and counts them. */
    int64_t (*partition)(uint64_t *tags, int64_t count, uint64_t pivot);
    /* The same for the pivot that `sort` would try first. */
    int64_t (*divide)(uint64_t *tags, int64_t count, int64_t wanted);
    void (*strip)(uint64_t *tags, int64_t count, int index_bits); /* leaves their indices */
    void (*number)(uint64_t *indices, int64_t count, int64_t first, int64_t step);
} lw_sorter;

#endif
