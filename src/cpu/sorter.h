/* One instruction set's loops for the solo Sort.
 *
 * A row is sorted as *tags*. An element's tag is an integer with the element's index in its low bits,
 * and above them as many of its key's leading bits as fit. No two tags of a row are equal, and so any
 * way of sorting them gives the one stable order. */
#ifndef LW_CPU_SORTER_H
#define LW_CPU_SORTER_H

#include "cpu/kernels.h"
#include "cpu/keys.h"

/* So few that a tag is also a positive, finite f64, which more instruction sets can compare. */
enum { LW_TAG_BITS = 62 };

/* A tag is (key - least) >> dropped_bits << index_bits | index. */
typedef struct {
    uint64_t least;
    int dropped_bits, index_bits;
} lw_tagging;

static inline int lw_bits_in(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

/* Keys that are too wide for a tag first lose what they all have in common. */
static inline lw_tagging lw_tagging_for(int64_t count, uint64_t least, uint64_t most)
{
    const int index_bits = lw_bits_in((uint64_t)count - 1);
    const int excess = lw_bits_in(most - least) + index_bits - LW_TAG_BITS;
    return (lw_tagging){least, excess > 0 ? excess : 0, index_bits};
}

/* What is known of some keys. */
typedef struct {
    uint64_t least, most; /* bounds */
    uint64_t varying;     /* at least the bits in which some differ from the row's first */
    int64_t falls;        /* how many are below the key before them */
} lw_key_facts;

/* Whether keys that differ may have the same bits in their tags. */
static inline bool lw_has_false_ties(lw_tagging tagging, lw_key_facts facts)
{
    return facts.varying & (((uint64_t)1 << tagging.dropped_bits) - 1);
}

/* Rows of dense elements, at any alignment, and the indices of each one's first `wanted` in a stable order. */
typedef struct {
    lw_order order;
    int64_t rows, count, wanted; /* each at least 1 */
    const char *elements;
    uint64_t *indices;
    int64_t pitch, indices_pitch; /* from row to row: in bytes, and in indices */
} lw_ranking;

enum { LW_LEAST_BLOCK = 16 };

/* The loops that make and undo tags. Those with `first` and `end` take that part of the first row. */
typedef struct {
    int64_t longest_short_row;
    void (*rank_short_rows)(const lw_ranking *r);
    /* Puts the keys in the places of the indices. */
    lw_key_facts (*find_keys)(const lw_ranking *r, int64_t first, int64_t end);
    void (*tag)(const lw_tagging *tagging, uint64_t *keys, int64_t first, int64_t end);
    void (*untag)(uint64_t *tags, int64_t count, int index_bits); /* leaves their indices */
    void (*number)(uint64_t *indices, int64_t count, int64_t first, int64_t step); /* 1 or -1 */
    /* The least key in each of these blocks, as an unsigned element. A block's length is a multiple of
     * LW_LEAST_BLOCK. */
    void (*least_of_blocks)(const lw_ranking *r, int64_t length, int64_t first, int64_t end,
                            char *keys);
    /* Copies the elements that these of each row's indices name. */
    void (*pick)(const lw_ranking *r, int64_t first, int64_t end, lw_area to);
} lw_keyer;

typedef struct lw_sorter {
    const lw_keyer *keyer;
    /* Puts the `wanted` least tags first, in order. */
    void (*sort)(uint64_t *tags, int64_t count, int64_t wanted);
    /* Puts the tags below the pivot first, and counts them. */
    int64_t (*partition)(uint64_t *tags, int64_t count, uint64_t pivot);
    /* The same for the pivot that `sort` would try first. */
    int64_t (*divide)(uint64_t *tags, int64_t count, int64_t wanted);
    /* If the keys of at least `fewest` tags at the start never fall, or never rise, puts those in order
     * and counts them. Else 0. The indices must ascend. */
    int64_t (*order_run)(uint64_t *tags, int64_t count, int64_t fewest, int index_bits);
    /* The first place from `from` on whose tag has the key of the one before it, or count. */
    int64_t (*find_tie)(const uint64_t *tags, int64_t from, int64_t count, int index_bits);
} lw_sorter;

#endif
