/* A row is tagged, its tags are sorted, and they are stripped to indices. Each phase goes over the row's
 * *parts*, of which there is one unless threads share the row. */
#include "cpu/ranking.h"

#include "cpu/kernels.h"
#include "cpu/pool.h"

enum {
    MOST_PARTS = 256,
    PARTS_FOR_A_THREAD = 8,
    LEAST_PART = 4096 /* elements */
};

/* Roughly, in picoseconds for each element. */
enum { PASS_COST = 200, SORT_COST = 2000 };

typedef struct {
    const lw_ranking *r;
    const lw_keyer *keyer;
    lw_tagging tagging;
    bool has_false_ties; /* keys that differ may have the same bits in their tags */
    bool is_reversed;
    int parts, span;                /* the second is for `divide` */
    int64_t bounds[MOST_PARTS + 1]; /* part p is from bounds[p] up to bounds[p + 1] */
    union {
        uint64_t bits;
        lw_range range;
    } found[MOST_PARTS];
    /* For `find_least_keys`. */
    int64_t block;
    char *least_keys;
} row;

typedef void phase(row *w, int part);

typedef struct {
    row *w;
    phase *run;
    atomic_int *done;
} shared_phase;

static void take_parts(const void *context, lw_seat *seat)
{
    const shared_phase *job = context;
    for (int64_t part = 0, end = 0; lw_claim(seat, &part, &end);)
        for (; part < end; part++, ++*job->done)
            job->run(job->w, (int)part);
}

/* False if the job was called off. */
static inline bool run_phase(row *w, phase *run, int cost)
{
    if (w->parts == 1) {
        run(w, 0);
        return true;
    }
    atomic_int done = 0;
    lw_share(w->parts, w->r->count / 1000 * cost, take_parts, &(shared_phase){w, run, &done});
    return done == w->parts;
}

/* Makes even parts of this many items. Their number is a power of two. */
static inline void start_row(row *w, const lw_ranking *r, int64_t items)
{
    w->r = r;
    w->keyer = lw_keyer_for(r);
    w->parts = 1;
    while (r->shared && w->parts < lw_at_most(MOST_PARTS, r->count / LEAST_PART) &&
           w->parts < PARTS_FOR_A_THREAD * lw_settings.threads)
        w->parts *= 2;
    w->bounds[0] = 0;
    for (int part = 1; part < w->parts; part++)
        w->bounds[part] = items / w->parts * part;
    w->bounds[w->parts] = items;
}

static inline const char *element_at(const lw_ranking *r, int64_t index)
{
    return r->elements + index * r->order.size;
}

static inline int64_t length_of(const row *w, int part)
{
    return w->bounds[part + 1] - w->bounds[part];
}

/* How many of the part's places are among the row's first `wanted`. */
static inline int64_t wanted_of(const row *w, int part, int64_t wanted)
{
    return lw_at_least(0, lw_at_most(wanted - w->bounds[part], length_of(w, part)));
}

static inline int bits_in(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

/* Rows that are in order already, or in the reverse of it */

static void find_trend(row *w, int part)
{
    const int64_t count = length_of(w, part) + (part + 1 < w->parts);
    w->found[part].bits = w->keyer->trend(&w->r->order, element_at(w->r, w->bounds[part]), count);
}

static void number(row *w, int part)
{
    const lw_ranking *r = w->r;
    const int64_t first = w->bounds[part];
    r->sorter->number(r->indices + first, wanted_of(w, part, r->wanted),
                      w->is_reversed ? r->count - 1 - first : first, w->is_reversed ? -1 : 1);
}

static inline uint64_t all_bits_found(const row *w)
{
    uint64_t bits = 0;
    for (int part = 0; part < w->parts; part++)
        bits |= w->found[part].bits;
    return bits;
}

/* Tagging */

static void find_range(row *w, int part)
{
    w->found[part].range =
        w->keyer->range(&w->r->order, element_at(w->r, w->bounds[part]), length_of(w, part));
}

static void tag(row *w, int part)
{
    const lw_ranking *r = w->r;
    w->found[part].bits = w->keyer->tag(&r->order, &w->tagging, r->elements, w->bounds[part],
                                        w->bounds[part + 1], r->indices);
}

/* Keys that are too wide for a tag first lose what they all have in common. */
static inline bool tag_row(row *w)
{
    const int index_bits = bits_in((uint64_t)w->r->count - 1), room = LW_TAG_BITS - index_bits;
    w->tagging = (lw_tagging){.index_bits = index_bits};
    if (8 * w->r->order.size > room) {
        if (!run_phase(w, find_range, PASS_COST))
            return false;
        lw_range all = w->found[0].range;
        for (int part = 1; part < w->parts; part++) {
            const lw_range own = w->found[part].range;
            all.least = own.least < all.least ? own.least : all.least;
            all.most = own.most > all.most ? own.most : all.most;
        }
        w->tagging.least = all.least;
        w->tagging.dropped_bits = (int)lw_at_least(0, bits_in(all.most - all.least) - room);
    }
    if (!run_phase(w, tag, PASS_COST))
        return false;
    w->has_false_ties = all_bits_found(w) & (((uint64_t)1 << w->tagging.dropped_bits) - 1);
    return true;
}

/* Sorting tags */

/* One more than is wanted shows whether the last that is wanted has a tie. */
static inline int64_t tags_to_sort(const row *w) { return w->r->wanted + w->has_false_ties; }

/* Sets the bound in the middle of each `span` parts. */
static void divide(row *w, int part)
{
    if (part % w->span)
        return;
    const int64_t first = w->bounds[part], count = w->bounds[part + w->span] - first,
                  wanted = tags_to_sort(w) - first;
    const bool pays = wanted > 0 && count >= LEAST_PART;
    w->bounds[part + w->span / 2] =
        first + (pays ? w->r->sorter->divide(w->r->indices + first, count, wanted) : count);
}

static void sort(row *w, int part)
{
    const int64_t wanted = wanted_of(w, part, tags_to_sort(w));
    if (wanted)
        w->r->sorter->sort(w->r->indices + w->bounds[part], length_of(w, part), wanted);
}

static inline bool sort_row(row *w)
{
    for (w->span = w->parts; w->span > 1; w->span /= 2)
        if (!run_phase(w, divide, PASS_COST))
            return false;
    return run_phase(w, sort, SORT_COST);
}

/* Ties: tags that differ only in their indices */

static inline bool are_tied(const row *w, uint64_t a, uint64_t b)
{
    return !((a ^ b) >> w->tagging.index_bits);
}

/* Gives tied tags lower bits of their keys. Returns whether they are still in order. */
static bool tag_again(const row *w, uint64_t *tags, int64_t count, int dropped_bits)
{
    const lw_order order = w->r->order;
    const lw_tagging t = w->tagging;
    bool in_order = true;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t index = tags[i] & (((uint64_t)1 << t.index_bits) - 1);
        const uint64_t key = lw_key_at(order, element_at(w->r, (int64_t)index), order.size);
        const uint64_t kept = (key - t.least) >> dropped_bits << t.index_bits;
        tags[i] = (kept | index) & (((uint64_t)1 << LW_TAG_BITS) - 1);
        in_order &= !i || tags[i - 1] < tags[i];
    }
    return in_order;
}

/* The wanted tags and one more are in order, but lack this many bits of their keys. */
// NOLINTNEXTLINE(misc-no-recursion): only for rows of more than 2^30, and each call drops fewer bits
static void break_ties(const row *w, uint64_t *tags, int64_t count, int64_t wanted,
                       int dropped_bits)
{
    const lw_sorter *sorter = w->r->sorter;
    const int index_bits = w->tagging.index_bits;
    const int still_dropped = (int)lw_at_least(0, dropped_bits - (LW_TAG_BITS - index_bits));
    const int64_t sorted = lw_at_most(count, wanted + 1);
    for (int64_t first = 0, end = 1; end < sorted; first = end++) {
        if (!are_tied(w, tags[first], tags[end]))
            continue;
        while (end < sorted && are_tied(w, tags[first], tags[end]))
            end++;
        if (end > wanted) {
            const uint64_t next_key = ((tags[first] >> index_bits) + 1) << index_bits;
            end += sorter->partition(tags + end, count - end, next_key);
        }
        if (!tag_again(w, tags + first, end - first, still_dropped))
            sorter->sort(tags + first, end - first, wanted - first + 1);
        if (still_dropped)
            break_ties(w, tags + first, end - first, wanted - first, still_dropped);
    }
}

/* Moves the bounds so that none parts a tie, and the last wanted tag's part has all that follow. */
static inline void keep_ties_together(row *w)
{
    const uint64_t *tags = w->r->indices;
    for (int part = 1; part < w->parts; part++) {
        int64_t bound = lw_at_least(w->bounds[part], w->bounds[part - 1]);
        while (bound && bound < w->r->wanted && are_tied(w, tags[bound - 1], tags[bound]))
            bound++;
        w->bounds[part] = bound < w->r->wanted ? bound : w->r->count;
    }
}

static void finish(row *w, int part)
{
    uint64_t *tags = w->r->indices + w->bounds[part];
    const int64_t wanted = wanted_of(w, part, w->r->wanted);
    if (w->has_false_ties)
        break_ties(w, tags, length_of(w, part), wanted, w->tagging.dropped_bits);
    w->r->sorter->strip(tags, wanted, w->tagging.index_bits);
}

static bool rank_by_tags(const lw_ranking *r)
{
    row w;
    start_row(&w, r, r->count);
    if (!run_phase(&w, find_trend, PASS_COST))
        return false;
    const uint64_t trend = all_bits_found(&w);
    w.is_reversed = trend == LW_FALLS;
    if (trend != LW_MIXED)
        return run_phase(&w, number, PASS_COST);
    if (!tag_row(&w) || !sort_row(&w))
        return false;
    if (w.has_false_ties)
        keep_ties_together(&w);
    return run_phase(&w, finish, PASS_COST);
}

/* Few of many. The first k elements lie in the k blocks whose least keys come first, or after the last
 * whole block. So one quick pass and two short rankings find them, whatever the row's order. */

/* The length that makes those two about equal, or 0 if they would save too little. */
static int64_t block_for(const lw_ranking *r)
{
    if (r->count < 128 || r->count / (2 * (int64_t)LW_LEAST_BLOCK) < r->wanted)
        return 0;
    const int ratio_bits = bits_in((uint64_t)r->count) - bits_in((uint64_t)r->wanted);
    return lw_at_least(LW_LEAST_BLOCK, (int64_t)1 << (ratio_bits + 1) / 2);
}

/* The most elements that either ranking has. */
static int64_t longer_ranking(const lw_ranking *r, int64_t block)
{
    return lw_at_least(r->count / block, (r->wanted + 1) * block);
}

static void find_least_keys(row *w, int part)
{
    const int64_t first = w->bounds[part];
    w->keyer->least_of_blocks(&w->r->order, element_at(w->r, first * w->block), length_of(w, part),
                              w->block, w->least_keys + first * w->r->order.size);
}

/* The room holds either short ranking's indices, the numbers of the chosen blocks, and either's elements. */
static bool rank_by_blocks(const lw_ranking *r, int64_t block)
{
    const int64_t blocks = r->count / block, k = r->wanted;
    uint64_t *chosen = r->indices + longer_ranking(r, block);
    char *elements = (char *)(chosen + k + 1);
    row w;
    start_row(&w, r, blocks);
    w.block = block;
    w.least_keys = elements;

    lw_ranking shorter = *r;
    shorter.order = (lw_order){.size = r->order.size};
    shorter.elements = elements;
    shorter.count = blocks;
    if (!run_phase(&w, find_least_keys, PASS_COST) || !rank_by_tags(&shorter))
        return false;
    memcpy(chosen, r->indices, (size_t)k * sizeof *chosen);
    r->sorter->sort(chosen, k, k);
    chosen[k] = (uint64_t)blocks;

    shorter.order = r->order;
    shorter.count = k * block + r->count % block;
    for (int64_t i = 0; i <= k; i++)
        memcpy(elements + i * block * r->order.size, element_at(r, (int64_t)chosen[i] * block),
               (size_t)(lw_at_most(block, shorter.count - i * block) * r->order.size));
    if (!rank_by_tags(&shorter))
        return false;
    const int block_bits = __builtin_ctzll((uint64_t)block);
    for (uint64_t *index = r->indices; index < r->indices + k; index++)
        *index = chosen[*index >> block_bits] << block_bits | (*index & (uint64_t)(block - 1));
    return true;
}

size_t lw_room_to_rank(const lw_ranking *r)
{
    const int64_t block = block_for(r);
    if (!block)
        return (size_t)r->count * sizeof *r->indices;
    const size_t longer = (size_t)longer_ranking(r, block);
    return (longer + (size_t)r->wanted + 1) * sizeof *r->indices + longer * (size_t)r->order.size;
}

bool lw_rank(const lw_ranking *r)
{
    const int64_t block = block_for(r);
    return block ? rank_by_blocks(r, block) : rank_by_tags(r);
}
