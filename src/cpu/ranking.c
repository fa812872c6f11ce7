/* A row's keys become tags, those are sorted, and only their indices are kept, all in one array. Each phase
 * goes over the row's *parts*, of which there is one unless threads share the row. Rows that are short, in
 * order or of few keys take short cuts, and so does a ranking of few of many. */
#include "cpu/ranking.h"

#include "cpu/pool.h"
#include "runtime/spares.h"

enum {
    MOST_PARTS = 256,
    PARTS_FOR_A_THREAD = 8,
    LEAST_PART = 4096, /* elements */
    LEAST_RUN = 32,
    MOST_COUNTERS = 1024,
    KEYS_AT_A_TIME = 512
};

/* Roughly, in picoseconds for each element. */
enum { PASS_COST = 200, SORT_COST = 2000 };

typedef struct {
    const lw_sorter *sorter;
    const lw_ranking *r; /* of which this is the first row */
    bool shared;
    lw_tagging tagging;
    bool has_false_ties, is_reversed;
    int parts, span;                /* the second is for `divide` */
    int64_t bounds[MOST_PARTS + 1]; /* part p is from bounds[p] up to bounds[p + 1] */
    lw_key_facts facts[MOST_PARTS];
    /* For `rank_by_blocks`. */
    lw_ranking shorter;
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

/* Makes even parts of these items, which stand for so many elements. Their number is a power of two. */
static inline void cut(row *w, int64_t first, int64_t end, int64_t elements)
{
    w->parts = 1;
    while (w->shared && w->parts < lw_at_most(MOST_PARTS, elements / LEAST_PART) &&
           w->parts < PARTS_FOR_A_THREAD * lw_settings.threads)
        w->parts *= 2;
    w->bounds[0] = first;
    for (int part = 1; part < w->parts; part++)
        w->bounds[part] = first + (end - first) / w->parts * part;
    w->bounds[w->parts] = end;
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

/* Keys and tags */

static void find_keys(row *w, int part)
{
    w->facts[part] = w->sorter->keyer->find_keys(w->r, w->bounds[part], w->bounds[part + 1]);
}

static inline lw_key_facts all_facts(const row *w)
{
    lw_key_facts all = w->facts[0];
    for (const lw_key_facts *own = w->facts + 1; own < w->facts + w->parts; own++) {
        all.least = own->least < all.least ? own->least : all.least;
        all.most = own->most > all.most ? own->most : all.most;
        all.varying |= own->varying;
        all.falls += own->falls;
    }
    return all;
}

/* For a row that is in order already, or in the reverse of it. */
static void number(row *w, int part)
{
    const lw_ranking *r = w->r;
    const int64_t first = w->bounds[part];
    w->sorter->keyer->number(r->indices + first, wanted_of(w, part, r->wanted),
                             w->is_reversed ? r->count - 1 - first : first,
                             w->is_reversed ? -1 : 1);
}

static void tag(row *w, int part)
{
    w->sorter->keyer->tag(&w->tagging, w->r->indices, w->bounds[part], w->bounds[part + 1]);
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
        first + (pays ? w->sorter->divide(w->r->indices + first, count, wanted) : count);
}

static void sort(row *w, int part)
{
    const int64_t wanted = wanted_of(w, part, tags_to_sort(w));
    if (wanted)
        w->sorter->sort(w->r->indices + w->bounds[part], length_of(w, part), wanted);
}

static bool quicksort_from(row *w, int64_t first)
{
    cut(w, first, w->r->count, w->r->count - first);
    for (w->span = w->parts; w->span > 1; w->span /= 2)
        if (!run_phase(w, divide, PASS_COST))
            return false;
    return run_phase(w, sort, SORT_COST);
}

/* Of two parts that are each in order. False if there is no memory. Its buffer stays out of the
 * recursive caller's frame. */
__attribute__((noinline)) static bool merge(uint64_t *start, uint64_t *middle, uint64_t *end)
{
    enum { ON_THE_STACK = 512 };
    uint64_t few[ON_THE_STACK];
    int64_t count = end - middle;
    uint64_t *second = count > ON_THE_STACK ? lw_new_block((size_t)count * sizeof *few) : few;
    if (!second)
        return false;
    memcpy(second, middle, (size_t)count * sizeof *few);
    for (; count && middle > start; *--end = second[--count])
        while (middle > start && middle[-1] > second[count - 1])
            *--end = *--middle;
    memcpy(start, second, (size_t)count * sizeof *few);
    if (second != few)
        lw_free_block(second);
    return true;
}

/* A long run at the start is kept, and merged with the rest. That pays only if all are wanted. */
// NOLINTNEXTLINE(misc-no-recursion): each call has at most three quarters of the last one's tags
static bool sort_from(row *w, int64_t first)
{
    uint64_t *tags = w->r->indices + first;
    const int64_t count = w->r->count - first;
    const int64_t fewest = w->r->wanted < w->r->count ? count : lw_ceiling_of(count, 4);
    const int64_t run = w->sorter->order_run(tags, count, fewest, w->tagging.index_bits);
    if (run == count)
        return true;
    if (run >= LEAST_RUN && !sort_from(w, first + run))
        return false;
    return (run >= LEAST_RUN && merge(tags, tags + run, tags + count)) || quicksort_from(w, first);
}

/* Ties: tags that differ only in their indices */

static inline bool are_tied(const row *w, uint64_t a, uint64_t b)
{
    return !((a ^ b) >> w->tagging.index_bits);
}

static bool are_all_alike(const row *w, const uint64_t *tags, int64_t count)
{
    const uint64_t index_mask = ((uint64_t)1 << w->tagging.index_bits) - 1;
    const lw_ranking *r = w->r;
    const uint64_t model =
        lw_bits_at(element_at(r, (int64_t)(tags[0] & index_mask)), r->order.size);
    int64_t i = 1;
    while (i < count &&
           lw_bits_at(element_at(r, (int64_t)(tags[i] & index_mask)), r->order.size) == model)
        i++;
    return i == count;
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
    const lw_sorter *sorter = w->sorter;
    const int index_bits = w->tagging.index_bits;
    const int still_dropped = (int)lw_at_least(0, dropped_bits - (LW_TAG_BITS - index_bits));
    const int64_t sorted = lw_at_most(count, wanted + 1);
    for (int64_t end = 0; end < sorted;) {
        end = sorter->find_tie(tags, end + 1, sorted, index_bits);
        if (end == sorted)
            break;
        const int64_t first = end - 1;
        while (end < sorted && are_tied(w, tags[first], tags[end]))
            end++;
        if (end > wanted) {
            const uint64_t next_key = ((tags[first] >> index_bits) + 1) << index_bits;
            end += sorter->partition(tags + end, count - end, next_key);
        }
        if (end <= wanted && are_all_alike(w, tags + first, end - first))
            continue;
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
    w->sorter->keyer->untag(tags, wanted, w->tagging.index_bits);
}

/* A counting sort, for keys in a narrow range. It runs on one thread, and so is no match for many. */
static bool can_count(const row *w, lw_key_facts facts)
{
    const uint64_t most_keys = (uint64_t)lw_at_most(MOST_COUNTERS, w->r->count);
    return facts.most - facts.least < most_keys && w->r->wanted == w->r->count &&
           (!w->shared || lw_settings.threads <= 3);
}

/* The indices overwrite the keys, so those are found again, a few at a time. */
static void rank_by_counting(const row *w, lw_key_facts facts)
{
    const lw_ranking r = *w->r;
    const size_t counters = facts.most - facts.least + 1;
    size_t places[MOST_COUNTERS];
    memset(places, 0, counters * sizeof *places);
    for (int64_t i = 0; i < r.count; i++)
        places[r.indices[i] - facts.least]++;
    for (size_t key = 0, before = 0; key < counters; key++) {
        const size_t count = places[key];
        places[key] = before;
        before += count;
    }
    uint64_t keys[KEYS_AT_A_TIME];
    for (int64_t first = 0; first < r.count; first += KEYS_AT_A_TIME) {
        const lw_ranking some = {r.order, .elements = element_at(&r, first), .indices = keys};
        const int64_t count = lw_at_most(KEYS_AT_A_TIME, r.count - first);
        w->sorter->keyer->find_keys(&some, 0, count);
        for (int64_t i = 0; i < count; i++)
            r.indices[places[keys[i] - facts.least]++] = (uint64_t)(first + i);
    }
}

static bool rank_by_keys(row *w, const lw_ranking *r)
{
    if (r->count <= w->sorter->keyer->longest_short_row) {
        w->sorter->keyer->rank_short_rows(r);
        return true;
    }
    w->r = r;
    cut(w, 0, r->count, r->count);
    if (!run_phase(w, find_keys, PASS_COST))
        return false;
    const lw_key_facts facts = all_facts(w);
    w->is_reversed = facts.falls == r->count - 1;
    if (!facts.falls || w->is_reversed)
        return run_phase(w, number, PASS_COST);
    if (can_count(w, facts)) {
        rank_by_counting(w, facts);
        return true;
    }
    w->tagging = lw_tagging_for(r->count, facts.least, facts.most);
    w->has_false_ties = lw_has_false_ties(w->tagging, facts);
    if (!run_phase(w, tag, PASS_COST) || !sort_from(w, 0))
        return false;
    cut(w, 0, r->wanted, r->wanted);
    w->bounds[w->parts] = r->count;
    if (w->has_false_ties)
        keep_ties_together(w);
    return run_phase(w, finish, PASS_COST);
}

/* Few of many. The first k elements lie in the k blocks whose least keys come first, or after the last
 * whole block. So one quick pass and two short rankings find them, whatever the row's order. */

/* The length that makes those two about equal, or 0 if they would save too little. */
static int64_t block_for(const lw_ranking *r)
{
    if (r->count / (2 * (int64_t)LW_LEAST_BLOCK) < r->wanted)
        return 0;
    const int ratio_bits = lw_bits_in((uint64_t)r->count) - lw_bits_in((uint64_t)r->wanted);
    return lw_at_least(LW_LEAST_BLOCK, (int64_t)1 << (ratio_bits + 1) / 2);
}

/* The most elements that either ranking has. */
static int64_t longer_ranking(const lw_ranking *r, int64_t block)
{
    return lw_at_least(r->count / block, (r->wanted + 1) * block);
}

static void find_least_keys(row *w, int part)
{
    w->sorter->keyer->least_of_blocks(w->r, w->block, w->bounds[part], w->bounds[part + 1],
                                      w->least_keys);
}

/* The room holds either short ranking's indices, the numbers of the chosen blocks, and either's elements. */
static bool rank_by_blocks(row *w, const lw_ranking *r, int64_t block)
{
    const int64_t blocks = r->count / block, k = r->wanted;
    uint64_t *chosen = r->indices + longer_ranking(r, block);
    char *elements = (char *)(chosen + k + 1);
    w->r = r;
    w->block = block;
    w->least_keys = elements;
    cut(w, 0, blocks, r->count);

    lw_ranking *shorter = &w->shorter;
    *shorter = *r;
    shorter->order = (lw_order){.size = r->order.size};
    shorter->elements = elements;
    shorter->count = blocks;
    if (!run_phase(w, find_least_keys, PASS_COST) || !rank_by_keys(w, shorter))
        return false;
    memcpy(chosen, r->indices, (size_t)k * sizeof *chosen);
    w->sorter->sort(chosen, k, k);
    chosen[k] = (uint64_t)blocks;

    shorter->order = r->order;
    shorter->count = k * block + r->count % block;
    for (int64_t i = 0; i <= k; i++)
        memcpy(elements + i * block * r->order.size, element_at(r, (int64_t)chosen[i] * block),
               (size_t)(lw_at_most(block, shorter->count - i * block) * r->order.size));
    if (!rank_by_keys(w, shorter))
        return false;
    const int block_bits = __builtin_ctzll((uint64_t)block);
    for (uint64_t *index = r->indices; index < r->indices + k; index++)
        *index = chosen[*index >> block_bits] << block_bits | (*index & (uint64_t)(block - 1));
    return true;
}

int64_t lw_room_to_rank(const lw_sorter *sorter, const lw_ranking *r)
{
    if (r->count <= sorter->keyer->longest_short_row)
        return r->wanted;
    const int64_t block = block_for(r);
    return block ? 2 * longer_ranking(r, block) + r->wanted + 1 : r->count;
}

bool lw_rank(const lw_sorter *sorter, const lw_ranking *r, bool shared)
{
    row w;
    w.sorter = sorter;
    w.shared = shared;
    if (r->count <= sorter->keyer->longest_short_row)
        return rank_by_keys(&w, r);
    const int64_t block = block_for(r);
    lw_ranking one = *r;
    one.rows = 1;
    for (int64_t i = 0; i < r->rows; i++) {
        one.elements = r->elements + i * r->pitch;
        one.indices = r->indices + i * r->indices_pitch;
        if (!(block ? rank_by_blocks(&w, &one, block) : rank_by_keys(&w, &one)))
            return false;
    }
    return true;
}
