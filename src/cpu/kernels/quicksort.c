/* Sorting tags: a quicksort in place, which partitions a vector at a time and ends in networks. */
#include "cpu/kernels/network.h"
#include "cpu/sorter.h"

enum { BATCH_VECTORS = 8, BATCH = BATCH_VECTORS * LANES, SAMPLES = 16 };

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

/* A batch from each end is held aside, which makes room to write there. Each further batch is read from
 * the end that has less room, after which both have enough for all of it. */
static int64_t partition(uint64_t *tags, int64_t count, uint64_t pivot)
{
    uint64_t held[3 * BATCH];
    gap g = {tags, tags + count};
    if (count < 2 * (int64_t)BATCH) {
        memcpy(held, tags, (size_t)count * sizeof *tags);
        fill_gap(&g, held, pivot);
        return g.low - tags;
    }
    const uint64_t *unread = tags + BATCH, *end = tags + count - BATCH;
    memcpy(held, tags, BATCH * sizeof *tags);
    memcpy(held + BATCH, end, BATCH * sizeof *tags);
    while (end - unread >= BATCH) {
        const bool from_low = unread - g.low <= BATCH;
        const uint64_t *from = from_low ? unread : end - BATCH;
        unread += from_low ? BATCH : 0;
        end -= from_low ? 0 : BATCH;
        vu batch[BATCH_VECTORS];
        UNROLLED
        for (int64_t i = 0; i < BATCH_VECTORS; i++)
            batch[i] = load_tags(from + i * LANES);
        UNROLLED
        for (int64_t i = 0; i < BATCH_VECTORS; i++)
            place_vector(&g, batch[i], splat_word(pivot));
    }
    memcpy(held + 2 * (ptrdiff_t)BATCH, unread, BATCH * sizeof *tags);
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
    const int64_t size = network_for(count), whole = count - count % LANES;
    const size_t odd_bytes = (size_t)(count - whole) * sizeof *tags;
    const uint64_t padding = (uint64_t)1 << LW_TAG_BITS;
    for (int64_t i = 0; i < size; i += LANES) {
        vf some = splat(0);
        if (i < whole)
            some = load(tags + i);
        else if (i < count)
            copy_to_vector(&some, tags + i, odd_bytes);
        const vm is_padding = word_ge(lane_numbers() + (word)i, splat_word((word)count));
        store(padded + i, pick(is_padding, from_bits(splat_word(padding)), some));
    }
    run_network(padded, size);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf some = load(padded + i);
        if (i < whole)
            store(tags + i, some);
        else
            copy_from_vector(tags + i, &some, odd_bytes);
    }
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

static void strip(uint64_t *tags, int64_t count, int index_bits)
{
    for (int64_t i = 0; i < count; i++)
        tags[i] &= ((uint64_t)1 << index_bits) - 1;
}

static void number(uint64_t *indices, int64_t count, int64_t first, int64_t step)
{
    for (int64_t i = 0; i < count; i++)
        indices[i] = (uint64_t)(first + i * step);
}

extern const lw_keyer IN_THIS_ISA(lw_keyer_32), IN_THIS_ISA(lw_keyer_64);

const lw_sorter IN_THIS_ISA(lw_sorter) = {
    &IN_THIS_ISA(lw_keyer_32), &IN_THIS_ISA(lw_keyer_64), sort, partition, divide, strip, number};
