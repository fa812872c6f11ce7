/* Sorting tags: a quicksort in place, which partitions a vector at a time and ends in networks. */
#include "cpu/kernels/tags.h"

enum { HANDFUL_VECTORS = 8, HANDFUL = HANDFUL_VECTORS * LANES, SAMPLES = 16 };

/* The free places of a partition: those from `low` up, and those below `high`. */
typedef struct {
    uint64_t *low, *high;
} gap;

/* Writes all the lanes at both ends, and keeps at each end those that belong there. */
INLINE void place_vector(gap *g, vu tags, vu pivot)
{
    const int64_t below = split(&tags, pivot);
    store_tags(g->low, tags);
    store_tags(g->high - LANES, tags);
    g->low += below;
    g->high += below - LANES;
}

/* Fills the gap with just as many tags. Whole vectors come last, so that two stores never half overlap. */
INLINE void fill_gap(gap *g, const uint64_t *tags, uint64_t pivot)
{
    const int64_t count = g->high - g->low, odd = count % LANES;
    for (int64_t i = 0; i < odd; i++) {
        const bool below = tags[i] < pivot;
        g->low[0] = g->high[-1] = tags[i];
        g->low += below;
        g->high -= !below;
    }
    for (int64_t i = odd; i < count; i += LANES)
        place_vector(g, load_tags(tags + i), splat_word(pivot));
}

/* A handful from each end is held aside, which makes room to write there. Each further handful is read from
 * the end that has less room, after which both have enough for all of it. */
static int64_t partition(uint64_t *tags, int64_t count, uint64_t pivot)
{
    uint64_t held[3 * HANDFUL];
    gap g = {tags, tags + count};
    if (count < 2 * (int64_t)HANDFUL) {
        memcpy(held, tags, (size_t)count * sizeof *tags);
        fill_gap(&g, held, pivot);
        return g.low - tags;
    }
    const uint64_t *unread = tags + HANDFUL, *end = tags + count - HANDFUL;
    memcpy(held, tags, HANDFUL * sizeof *tags);
    memcpy(held + HANDFUL, end, HANDFUL * sizeof *tags);
    while (end - unread >= HANDFUL) {
        const bool from_low = unread - g.low <= HANDFUL;
        const uint64_t *from = from_low ? unread : end - HANDFUL;
        unread += from_low ? HANDFUL : 0;
        end -= from_low ? 0 : HANDFUL;
        vu handful[HANDFUL_VECTORS];
        UNROLLED
        for (int64_t i = 0; i < HANDFUL_VECTORS; i++)
            handful[i] = load_tags(from + i * LANES);
        UNROLLED
        for (int64_t i = 0; i < HANDFUL_VECTORS; i++)
            place_vector(&g, handful[i], splat_word(pivot));
    }
    memcpy(held + 2 * (ptrdiff_t)HANDFUL, unread, HANDFUL * sizeof *tags);
    fill_gap(&g, held, pivot);
    return g.low - tags;
}

/* The pivot is the median of a sample, or a little above the wanted tags if those are few. */
static int64_t divide(uint64_t *tags, int64_t count, int64_t wanted)
{
    uint64_t sample[SAMPLES];
    const int64_t spacing = count / SAMPLES;
    for (int64_t i = 0; i < SAMPLES; i++)
        sample[i] = tags[i * spacing + spacing / 2];
    run_network(sample, SAMPLES);
    const int64_t rank = 3 * wanted < count ? wanted / spacing + 2 : SAMPLES / 2;
    return partition(tags, count, sample[lw_at_most(rank, SAMPLES / 2)]);
}

/* The pivot halves the range of the tags, which can be done only LW_TAG_BITS times. */
static int64_t bisect(uint64_t *tags, int64_t count)
{
    uint64_t least = tags[0], most = tags[0];
    for (int64_t i = 0; i < count; i++) {
        least = tags[i] < least ? tags[i] : least;
        most = tags[i] > most ? tags[i] : most;
    }
    return partition(tags, count, most - (most - least) / 2);
}

typedef struct {
    uint64_t *tags;
    int64_t count, wanted;
} job;

/* The tags on the left are all lower and those on the right all higher, so it does no harm if the
 * network takes some of them too. */
INLINE void sort_leaf(const job *j, int64_t first, int64_t count)
{
    const int64_t size = network_for(count);
    run_network(j->tags + lw_at_most(first, j->count - size), size);
}

/* A bisection follows each lopsided division, so no input takes quadratic time or much stack. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_part(const job *j, int64_t first, int64_t count, bool must_bisect)
{
    while (count > LARGEST_NETWORK) {
        const int64_t low = must_bisect ? bisect(j->tags + first, count)
                                        : divide(j->tags + first, count, j->wanted - first);
        const int64_t high = first + low < j->wanted ? count - low : 0;
        must_bisect = !must_bisect && lw_at_least(low, high) > count - count / 8;
        sort_part(j, first, low, must_bisect);
        first += low;
        count = high;
    }
    if (count > 1)
        sort_leaf(j, first, count);
}

/* For fewer tags than their network takes. */
static void sort_padded(uint64_t *tags, int64_t count)
{
    _Alignas(LINE) uint64_t padded[LARGEST_NETWORK];
    const int64_t size = network_for(count);
    for (int64_t i = 0; i < size; i += LANES)
        store_tags(padded + i, splat_word(PADDING));
    memcpy(padded, tags, (size_t)count * sizeof *tags);
    run_network(padded, size);
    memcpy(tags, padded, (size_t)count * sizeof *tags);
}

static void sort(uint64_t *tags, int64_t count, int64_t wanted)
{
    if (count > LARGEST_NETWORK)
        sort_part(&(job){tags, count, wanted}, 0, count, false);
    else if (count == network_for(count))
        run_network(tags, count);
    else
        sort_padded(tags, count);
}

typedef enum { RISE, FALL, TIE } turn;

/* Of the keys, from the tag before. */
INLINE int count_turns(vu before, vu now, turn t, int index_bits)
{
    const vu a = before >> index_bits, b = now >> index_bits;
    return t == TIE    ? count_below(a ^ b, splat_word(1))
           : t == RISE ? count_below(a, b)
                       : count_below(b, a);
}

/* The first place from `from` on that has this turn, or count. */
INLINE int64_t find_turn(const uint64_t *tags, int64_t from, int64_t count, turn t, int index_bits)
{
    int64_t i = from;
    while (i + LANES <= count &&
           !count_turns(load_tags(tags + i - 1), load_tags(tags + i), t, index_bits))
        i += LANES;
    while (i < count && !count_turns(splat_word(tags[i - 1]), splat_word(tags[i]), t, index_bits))
        i++;
    return i;
}

static int64_t find_tie(const uint64_t *tags, int64_t from, int64_t count, int index_bits)
{
    return find_turn(tags, from, count, TIE, index_bits);
}

INLINE void reverse(uint64_t *low, uint64_t *high)
{
    const vu backwards = LANES - 1 - lane_numbers();
    for (; high - low >= 2 * (ptrdiff_t)LANES; low += LANES, high -= LANES) {
        const vu a = load_tags(low), b = load_tags(high - LANES);
        store_tags(low, shuffled(b, b, backwards));
        store_tags(high - LANES, shuffled(a, a, backwards));
    }
    for (; high - low >= 2; low++, high--) {
        const uint64_t a = *low;
        *low = high[-1];
        high[-1] = a;
    }
}

/* Reversing each tie first, and then the whole, leaves the ties in their order. */
static int64_t order_run(uint64_t *tags, int64_t count, int64_t fewest, int index_bits)
{
    const int64_t rising = find_turn(tags, 1, count, FALL, index_bits);
    if (rising >= fewest)
        return rising;
    const int64_t falling = find_turn(tags, 1, count, RISE, index_bits);
    if (falling < fewest)
        return 0;
    for (int64_t tie = find_tie(tags, 1, falling, index_bits); tie < falling;) {
        const int64_t end = find_turn(tags, tie + 1, falling, FALL, index_bits);
        reverse(tags + tie - 1, tags + end);
        tie = find_tie(tags, end + 1, falling, index_bits);
    }
    reverse(tags, tags + falling);
    return falling;
}

const lw_sorter IN_THIS_ISA(lw_sorter) = {
    &IN_THIS_ISA(lw_keyer), sort, partition, divide, order_run, find_tie};
