/* Batcher's bitonic sorting network, on tags in vector registers.
 *
 * While they are sorted, place p is lane p / vectors of vector p % vectors. Most of the network compares
 * places that are near each other, and so needs no shuffle. */
#include "cpu/kernels/tags.h"

#ifdef SANITIZED /* checks in thousands of unrolled statements would take minutes to compile */
#define WHOLLY_UNROLLED
#else
#define WHOLLY_UNROLLED UNROLLED
#endif

/* Compares each place p with p ^ across. Of the two, the one with `bit` set gets the higher tag. */
INLINE void exchange(vu *v, int vectors, int across, int bit)
{
    const vu lanes = lane_numbers(), partners = lanes ^ (word)(across / vectors);
    WHOLLY_UNROLLED
    for (int i = 0; i < vectors; i++) {
        const int j = i ^ across % vectors;
        if (j < i)
            continue;
        const vu other = shuffled(v[j], v[j], partners);
        const vu low = lower(v[i], other), high = higher(v[i], other);
        const vu gets_high = ((lanes * (word)vectors + (word)i) & (word)bit) / (word)bit;
        const vu rest = shuffled(high, low, lanes + gets_high * LANES);
        v[j] = shuffled(rest, rest, partners);
        v[i] = shuffled(low, high, lanes + gets_high * LANES);
    }
}

/* Interleaves the first half of all the lanes with the second. */
INLINE void riffle(vu *v, int vectors)
{
    vu before[MOST_VECTORS];
    WHOLLY_UNROLLED
    for (int i = 0; i < vectors; i++)
        before[i] = v[i];
    WHOLLY_UNROLLED
    for (int i = 0; i < vectors; i++) {
        const vu places = lane_numbers() + (word)(i % 2 * LANES);
        v[i] = shuffled(before[i / 2], before[(vectors + i) / 2], places / 2 + places % 2 * LANES);
    }
}

/* `vectors` is a constant power of two. */
INLINE void sort_vectors(uint64_t *tags, int vectors)
{
    vu v[MOST_VECTORS];
    WHOLLY_UNROLLED
    for (int i = 0; i < vectors; i++)
        v[i] = load_tags(tags + (ptrdiff_t)i * LANES);
    /* Each level merges sorted runs in pairs. */
    const int levels = __builtin_ctz((unsigned)vectors * LANES);
    WHOLLY_UNROLLED
    for (int level = 0; level < levels; level++) {
        WHOLLY_UNROLLED
        for (int stage = 0; stage < levels; stage++) {
            const int bit = 1 << level >> stage;
            if (bit)
                exchange(v, vectors, stage ? bit : 2 * bit - 1, bit);
        }
    }
    WHOLLY_UNROLLED
    for (int turn = 0; turn < __builtin_ctz((unsigned)vectors); turn++)
        riffle(v, vectors);
    WHOLLY_UNROLLED
    for (int i = 0; i < vectors; i++)
        store_tags(tags + (ptrdiff_t)i * LANES, v[i]);
}

void run_network(uint64_t *tags, int64_t size)
{
    switch (size / LANES) {
    case 2: sort_vectors(tags, 2); break;
    case 4: sort_vectors(tags, 4); break;
    case 8: sort_vectors(tags, 8); break;
    default: sort_vectors(tags, MOST_VECTORS); break;
    }
}
