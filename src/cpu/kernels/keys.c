/* The loops of a sort that read elements, which the compiler vectorises. Those of up to 4 bytes are
 * served in lanes of 32 bits. */
#include "cpu/kernels/unit.h"
#include "cpu/sorter.h"

/* Calls the function with the size of an element as a last, constant argument. */
#if LANE_BITS == 32
#define BY_SIZE(function, ...)                     \
    (order->size == 4   ? function(__VA_ARGS__, 4) \
     : order->size == 2 ? function(__VA_ARGS__, 2) \
                        : function(__VA_ARGS__, 1))
#else
#define BY_SIZE(function, ...) function(__VA_ARGS__, 8)
#endif

INLINE word get(const char *elements, int64_t i, int size)
{
    switch (size) {
    case 1: return ((const item_U8 *)elements)[i];
    case 2: return ((const item_U16 *)elements)[i];
    case 4: return ((const item_U32 *)elements)[i];
    default: return (word)((const item_U64 *)elements)[i];
    }
}

INLINE void put(char *element, word bits, int size)
{
    switch (size) {
    case 1: *(item_U8 *)element = (uint8_t)bits; break;
    case 2: *(item_U16 *)element = (uint16_t)bits; break;
    case 4: *(item_U32 *)element = (uint32_t)bits; break;
    default: *(item_U64 *)element = bits; break;
    }
}

INLINE word key_of(lw_order order, const char *elements, int64_t i, int size)
{
    return LW_JOIN(lw_key_, LANE_BITS)(order, get(elements, i, size), size);
}

/* It looks at ever longer stretches, since most rows show both trends at once. */
INLINE unsigned trend_of(lw_order order, const char *elements, int64_t count, int size)
{
    unsigned found = 0;
    for (int64_t first = 0, end = 0; end < count - 1 && found != LW_MIXED; first = end) {
        end = lw_at_most(count - 1, first + lw_at_most(8 * first + 16, 4096));
        word falls = 0;
        for (int64_t i = first; i < end; i++)
            falls += key_of(order, elements, i + 1, size) < key_of(order, elements, i, size);
        found |= (falls ? LW_FALLS : 0) | (falls < (word)(end - first) ? LW_RISES_OR_STAYS : 0);
    }
    return found;
}

static unsigned trend(const lw_order *order, const char *elements, int64_t count)
{
    return BY_SIZE(trend_of, *order, elements, count);
}

INLINE lw_range range_of(lw_order order, const char *elements, int64_t count, int size)
{
    word least = ~(word)0, most = 0;
    for (int64_t i = 0; i < count; i++) {
        const word key = key_of(order, elements, i, size);
        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    return (lw_range){least, most};
}

static lw_range range(const lw_order *order, const char *elements, int64_t count)
{
    return BY_SIZE(range_of, *order, elements, count);
}

INLINE word tag_each(lw_order order, lw_tagging tagging, const char *elements, int64_t first,
                     int64_t end, uint64_t *restrict tags, int size)
{
    const word model = key_of(order, elements, 0, size);
    word varying = 0;
    for (int64_t i = first; i < end; i++) {
        const word key = key_of(order, elements, i, size);
        const uint64_t kept = (word)(key - (word)tagging.least) >> tagging.dropped_bits;
        tags[i] = kept << tagging.index_bits | (uint64_t)i;
        varying |= key ^ model;
    }
    return varying;
}

static uint64_t tag(const lw_order *order, const lw_tagging *tagging, const char *elements,
                    int64_t first, int64_t end, uint64_t *tags)
{
    return BY_SIZE(tag_each, *order, *tagging, elements, first, end, tags);
}

INLINE void least_of_each(lw_order order, const char *elements, int64_t blocks, int64_t length,
                          char *keys, int size)
{
    length &= -LW_LEAST_BLOCK; /* tells the compiler that no lanes are left over */
    for (int64_t block = 0; block < blocks; block++)
        put(keys + block * size,
            (word)range_of(order, elements + block * length * size, length, size).least, size);
}

static void least_of_blocks(const lw_order *order, const char *elements, int64_t blocks,
                            int64_t length, char *keys)
{
    BY_SIZE(least_of_each, *order, elements, blocks, length, keys);
}

INLINE void pick_each(const char *elements, const uint64_t *indices, int64_t count, char *to,
                      int64_t stride, int size)
{
    for (int64_t i = 0; i < count; i++)
        put(to + i * stride, get(elements, (int64_t)indices[i], size), size);
}

static void pick_elements(const lw_order *order, const char *elements, const uint64_t *indices,
                          int64_t count, char *to, int64_t stride)
{
    (void)order; /* in lanes of 64 bits */
    BY_SIZE(pick_each, elements, indices, count, to, stride);
}

const lw_keyer BY_PRECISION(IN_THIS_ISA(lw_keyer_32), IN_THIS_ISA(lw_keyer_64)) = {
    trend, range, tag, least_of_blocks, pick_elements};
