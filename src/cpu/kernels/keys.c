/* From elements to keys, tags and indices; and all of that at once for rows that fit a network. */
#include "cpu/kernels/tags.h"

LW_DEFINE_KEY(keys_of, 64, vu, signed_lanes)

/* Calls the function with the size of r's elements as a last, constant argument. */
#define BY_SIZE(function, ...)                       \
    (r->order.size == 8   ? function(__VA_ARGS__, 8) \
     : r->order.size == 4 ? function(__VA_ARGS__, 4) \
     : r->order.size == 2 ? function(__VA_ARGS__, 2) \
                          : function(__VA_ARGS__, 1))

INLINE vu load_keys(lw_order order, const char *elements, int size)
{
    return keys_of(order, size == 8 ? bits_of(load(elements)) : widened(elements, size), size);
}

INLINE void store_some(uint64_t *to, vu words, int64_t count)
{
    const vf some = from_bits(words);
    if (count >= LANES)
        store(to, some);
    else
        copy_from_vector(to, &some, (size_t)count * sizeof *to);
}

INLINE vm lanes_from(int64_t lane) { return word_ge(lane_numbers(), splat_word((word)lane)); }

/* Facts so far, lane by lane. */
typedef struct {
    vu model, last, least, most, varying;
    int64_t falls;
} notes;

/* Narrow keys are as easy to compare as tags. */
INLINE void widen_bounds(notes *n, vu least, vu most, int size)
{
    n->least =
        size < 8 ? lower(least, n->least) : chosen(word_ge(least, n->least), n->least, least);
    n->most = size < 8 ? higher(most, n->most) : chosen(word_ge(most, n->most), most, n->most);
}

INLINE void note(notes *n, vu keys, int size)
{
    n->falls += count_below(keys, predecessors(n->last, keys));
    n->last = keys;
    n->varying |= keys ^ n->model;
    widen_bounds(n, keys, keys, size);
}

/* Brings all the lanes' bounds into each. */
INLINE void join_lanes(notes *n, int size)
{
    UNROLLED
    for (int level = 0; level < __builtin_ctz(LANES); level++) {
        const vu partners = lane_numbers() ^ (word)1 << level;
        widen_bounds(n, shuffled(n->least, n->least, partners),
                     shuffled(n->most, n->most, partners), size);
        n->varying |= shuffled(n->varying, n->varying, partners);
    }
}

INLINE uint64_t first_lane(vu words)
{
    uint64_t lanes[LANES];
    store_tags(lanes, words);
    return lanes[0];
}

/* A short row has room for its last vector to be stored whole, and its narrow keys need no bounds. */
INLINE lw_key_facts find_keys_in(lw_order order, const char *elements, int64_t first, int64_t end,
                                 uint64_t *keys, bool is_short, int size)
{
    notes n = {.model = splat_word(lw_key_at(order, elements, size))};
    n.least = n.most = n.model;
    n.last =
        first ? splat_word(lw_key_at(order, elements + (first - 1) * size, size)) : splat_word(0);
    int64_t i = first;
    for (; i + LANES <= end; i += LANES) {
        const vu some = load_keys(order, elements + i * size, size);
        store_tags(keys + i, some);
        note(&n, some, size);
    }
    if (i < end) {
        vf rest;
        copy_to_vector(&rest, elements + i * size, (size_t)((end - i) * size));
        const vu last = splat_word(lw_key_at(order, elements + (end - 1) * size, size));
        const vu some = chosen(lanes_from(end - i), last, load_keys(order, (char *)&rest, size));
        store_some(keys + i, some, is_short ? LANES : end - i);
        note(&n, some, size);
    }
    if (is_short && size < 8)
        return (lw_key_facts){.falls = n.falls};
    join_lanes(&n, size);
    const uint64_t varying = size < 8 ? UINT32_MAX : first_lane(n.varying);
    return (lw_key_facts){first_lane(n.least), first_lane(n.most), varying, n.falls};
}

static lw_key_facts find_keys(const lw_ranking *r, int64_t first, int64_t end)
{
    return BY_SIZE(find_keys_in, r->order, r->elements, first, end, r->indices, false);
}

INLINE vu tags_of(lw_tagging t, vu keys, int64_t first)
{
    return (keys - t.least) >> t.dropped_bits << t.index_bits | (lane_numbers() + (word)first);
}

static void tag(const lw_tagging *tagging, uint64_t *keys, int64_t first, int64_t end)
{
    const lw_tagging t = *tagging;
    int64_t i = first;
    for (; i + LANES <= end; i += LANES)
        store_tags(keys + i, tags_of(t, load_tags(keys + i), i));
    for (; i < end; i++)
        keys[i] = first_lane(tags_of(t, splat_word(keys[i]), i));
}

static void untag(uint64_t *tags, int64_t count, int index_bits)
{
    for (int64_t i = 0; i < count; i++)
        tags[i] &= ((uint64_t)1 << index_bits) - 1;
}

static inline void number(uint64_t *indices, int64_t count, int64_t first, int64_t step)
{
    vu some = (word)first + (step > 0 ? lane_numbers() : -lane_numbers());
    for (int64_t i = 0; i < count; i += LANES, some += (word)(step * LANES))
        store_some(indices + i, some, count - i);
}

/* Short rows */

INLINE bool has_tie(const uint64_t *tags, int64_t count, int index_bits)
{
    int ties = 0;
    vu before = splat_word(~(word)0);
    for (int64_t i = 0; i < count; i += LANES) {
        const vu now = load_tags(tags + i);
        const vu differences =
            chosen(word_ge(now, splat_word(PADDING)), now, now ^ predecessors(before, now));
        ties += count_below(differences >> index_bits, splat_word(1));
        before = now;
    }
    return ties;
}

/* An insertion sort by the whole keys. Tags move only within their ties, and seldom do. */
static void break_ties(uint64_t *tags, const uint64_t *keys, int64_t count, uint64_t index_mask)
{
    for (int64_t i = 1; i < count; i++) {
        const uint64_t moving = tags[i], key = keys[moving & index_mask];
        for (int64_t at = i; at && keys[tags[at - 1] & index_mask] > key; at--) {
            tags[at] = tags[at - 1];
            tags[at - 1] = moving;
        }
    }
}

INLINE void rank_keys(const uint64_t *keys, lw_key_facts facts, int64_t count, int64_t wanted,
                      uint64_t *indices)
{
    _Alignas(LINE) uint64_t tags[LARGEST_NETWORK];
    const lw_tagging t = lw_tagging_for(count, facts.least, facts.most);
    const uint64_t index_mask = ((uint64_t)1 << t.index_bits) - 1;
    const int64_t size = network_for(count);
    int64_t i = 0;
    for (; i < count; i += LANES)
        store_tags(tags + i, chosen(lanes_from(count - i), splat_word(PADDING),
                                    tags_of(t, load_tags(keys + i), i)));
    for (; i < size; i += LANES)
        store_tags(tags + i, splat_word(PADDING));
    run_network(tags, size);
    if (lw_has_false_ties(t, facts) && has_tie(tags, count, t.index_bits))
        break_ties(tags, keys, count, index_mask);
    for (i = 0; i < wanted; i += LANES)
        store_some(indices + i, load_tags(tags + i) & index_mask, wanted - i);
}

/* A few rows' keys are found before any is sorted, so that neither waits for the other. */
INLINE void rank_each(lw_ranking r, int size)
{
    enum { TOGETHER = 4 };
    _Alignas(LINE) uint64_t keys[TOGETHER][LARGEST_NETWORK];
    lw_key_facts facts[TOGETHER];
    for (int64_t first = 0; first < r.rows; first += TOGETHER) {
        const int64_t rows = lw_at_most(TOGETHER, r.rows - first);
        for (int64_t i = 0; i < rows; i++)
            facts[i] = find_keys_in(r.order, r.elements + (first + i) * r.pitch, 0, r.count,
                                    keys[i], true, size);
        for (int64_t i = 0; i < rows; i++) {
            uint64_t *indices = r.indices + (first + i) * r.indices_pitch;
            const int64_t falls = facts[i].falls;
            const lw_key_facts narrow = {0, UINT32_MAX, 0, 0};
            if (falls == 0 || falls == r.count - 1)
                number(indices, r.wanted, falls, falls ? -1 : 1);
            else
                rank_keys(keys[i], size == 8 ? facts[i] : narrow, r.count, r.wanted, indices);
        }
    }
}

static void rank_short_rows(const lw_ranking *r) { BY_SIZE(rank_each, *r); }

/* Loops that are left to the compiler */

INLINE uint64_t get(const char *elements, int64_t i, int size)
{
    switch (size) {
    case 1: return ((const item_U8 *)elements)[i];
    case 2: return ((const item_U16 *)elements)[i];
    case 4: return ((const item_U32 *)elements)[i];
    default: return ((const item_U64 *)elements)[i];
    }
}

INLINE void put(char *element, uint64_t bits, int size)
{
    switch (size) {
    case 1: *(item_U8 *)element = (uint8_t)bits; break;
    case 2: *(item_U16 *)element = (uint16_t)bits; break;
    case 4: *(item_U32 *)element = (uint32_t)bits; break;
    default: *(item_U64 *)element = bits; break;
    }
}

/* Narrow keys are found in narrow lanes, twice as many at a time. */
INLINE uint64_t least_key(lw_order order, const char *elements, int64_t count, int size)
{
    uint32_t narrow = UINT32_MAX;
    uint64_t wide = UINT64_MAX;
    for (int64_t i = 0; size < 8 && i < count; i++) {
        const uint32_t key = lw_key_32(order, (uint32_t)get(elements, i, size), size);
        narrow = key < narrow ? key : narrow;
    }
    for (int64_t i = 0; size == 8 && i < count; i++) {
        const uint64_t key = lw_key_64(order, get(elements, i, size), size);
        wide = key < wide ? key : wide;
    }
    return size < 8 ? narrow : wide;
}

INLINE void least_of_each(lw_ranking r, int64_t length, int64_t first, int64_t end, char *keys,
                          int size)
{
    length &= -LW_LEAST_BLOCK; /* tells the compiler that no lanes are left over */
    for (int64_t block = first; block < end; block++)
        put(keys + block * size,
            least_key(r.order, r.elements + block * length * size, length, size), size);
}

static void least_of_blocks(const lw_ranking *r, int64_t length, int64_t first, int64_t end,
                            char *keys)
{
    BY_SIZE(least_of_each, *r, length, first, end, keys);
}

INLINE void pick_each(lw_ranking r, int64_t first, int64_t end, lw_area to, int size)
{
    for (int64_t row = 0; row < r.rows; row++) {
        const uint64_t *indices = r.indices + row * r.indices_pitch;
        for (int64_t i = first; i < end; i++)
            put(to.data + row * to.pitch + i * to.stride,
                get(r.elements + row * r.pitch, (int64_t)indices[i], size), size);
    }
}

static void pick_elements(const lw_ranking *r, int64_t first, int64_t end, lw_area to)
{
    BY_SIZE(pick_each, *r, first, end, to);
}

const lw_keyer IN_THIS_ISA(lw_keyer) = {LARGEST_NETWORK, rank_short_rows, find_keys,    tag, untag,
                                        number,          least_of_blocks, pick_elements};
