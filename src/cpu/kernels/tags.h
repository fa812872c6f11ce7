/* What sorting needs of vectors of tags, beyond the vocabulary. */
#ifndef LW_CPU_KERNELS_TAGS_H
#define LW_CPU_KERNELS_TAGS_H

#include "cpu/kernels/unit.h"
#include "cpu/sorter.h"

INLINE vu load_tags(const uint64_t *from) { return bits_of(load(from)); }
INLINE void store_tags(uint64_t *to, vu tags) { store(to, from_bits(tags)); }

INLINE vu lane_numbers(void)
{
#if defined(LANES_AVX512)
    return (vu){0, 1, 2, 3, 4, 5, 6, 7};
#elif defined(LANES_AVX2)
    return (vu){0, 1, 2, 3};
#elif defined(LANES_NEON)
    return (vu){0, 1};
#else
    return 0;
#endif
}

INLINE vu chosen(vm m, vu a, vu b) { return bits_of(pick(m, from_bits(a), from_bits(b))); }

/* Lane i is lane from[i] of a and b side by side. `from` is a constant. */
INLINE vu shuffled(vu a, vu b, vu from)
{
#if !LANES_ARE_VECTORS
    return from ? b : a;
#elif defined(__clang__)
    vu result = a;
    UNROLLED
    for (int i = 0; i < LANES; i++)
        result[i] = from[i] < LANES ? a[from[i] % LANES] : b[from[i] % LANES];
    return result;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

/* `lower` and `higher` go lane by lane. `split` moves the lanes that are below the pivot to the front,
 * and counts them. `widened` loads a vector's worth of elements of 1, 2 or 4 bytes. `count_below` compares
 * any words. */
#if defined(LANES_AVX512)

INLINE vu lower(vu a, vu b) { return (vu)_mm512_min_epu64((__m512i)a, (__m512i)b); }
INLINE vu higher(vu a, vu b) { return (vu)_mm512_max_epu64((__m512i)a, (__m512i)b); }

INLINE int split(vu *tags, vu pivot)
{
    const __m512i all = (__m512i)*tags;
    const vm below = _mm512_cmplt_epu64_mask(all, (__m512i)pivot);
    const vu others = (vu)_mm512_mask_compress_epi64(all, _knot_mask8(below), all);
    const vu reversed = shuffled(others, others, LANES - 1 - lane_numbers());
    *tags = (vu)_mm512_mask_compress_epi64((__m512i)reversed, below, all);
    return __builtin_popcount(below);
}

INLINE vu widened(const void *from, int size)
{
    if (size == 4)
        return (vu)_mm512_cvtepu32_epi64(_mm256_loadu_si256(from));
    return (vu)(size == 2 ? _mm512_cvtepu16_epi64(_mm_loadu_si128(from))
                          : _mm512_cvtepu8_epi64(_mm_loadl_epi64(from)));
}

INLINE int count_below(vu a, vu b)
{
    return __builtin_popcount(_mm512_cmplt_epu64_mask((__m512i)a, (__m512i)b));
}

#elif defined(LANES_AVX2)

INLINE vu widened(const void *from, int size)
{
    if (size == 4)
        return (vu)_mm256_cvtepu32_epi64(_mm_loadu_si128(from));
    return (vu)(size == 2 ? _mm256_cvtepu16_epi64(_mm_loadl_epi64(from))
                          : _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(*(const item_I32 *)from)));
}

INLINE int count_below(vu a, vu b)
{
    return __builtin_popcount((unsigned)_mm256_movemask_pd((vf)(a < b)));
}

INLINE vu lower(vu a, vu b) { return bits_of(lesser(from_bits(a), from_bits(b))); }
INLINE vu higher(vu a, vu b) { return bits_of(greater(from_bits(a), from_bits(b))); }

INLINE int split(vu *tags, vu pivot)
{
#define LANE(i) (2ULL * (i) | (2ULL * (i) + 1) << 32) /* as its two halves */
#define ORDER(a, b, c, d)                  \
    {                                      \
        LANE(a), LANE(b), LANE(c), LANE(d) \
    }
    /* By the set of lanes that go first. */
    static const vu ORDERS[16] = {
        ORDER(0, 1, 2, 3), ORDER(0, 1, 2, 3), ORDER(1, 0, 2, 3), ORDER(0, 1, 2, 3),
        ORDER(2, 0, 1, 3), ORDER(0, 2, 1, 3), ORDER(1, 2, 0, 3), ORDER(0, 1, 2, 3),
        ORDER(3, 0, 1, 2), ORDER(0, 3, 1, 2), ORDER(1, 3, 0, 2), ORDER(0, 1, 3, 2),
        ORDER(2, 3, 0, 1), ORDER(0, 2, 3, 1), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3)};
#undef ORDER
#undef LANE
    const unsigned below = (unsigned)_mm256_movemask_pd(from_bits(*tags - pivot));
    *tags = (vu)_mm256_permutevar8x32_epi32((__m256i)*tags, (__m256i)ORDERS[below]);
    return __builtin_popcount(below);
}

#elif defined(LANES_NEON)

INLINE vu lower(vu a, vu b) { return bits_of(vminq_f64(from_bits(a), from_bits(b))); }
INLINE vu higher(vu a, vu b) { return bits_of(vmaxq_f64(from_bits(a), from_bits(b))); }

INLINE vu widened(const char *from, int size)
{
    return (vu){lw_bits_at(from, size), lw_bits_at(from + size, size)};
}

INLINE int count_below(vu a, vu b) { return (int)vaddvq_u64(vcltq_u64(a, b) >> 63); }

/* Sorting two lanes splits them for any pivot. */
INLINE int split(vu *tags, vu pivot)
{
    const vu below = (*tags - pivot) >> 63, swapped = vextq_u64(*tags, *tags, 1);
    *tags = vzip1q_u64(lower(*tags, swapped), higher(*tags, swapped));
    return (int)vaddvq_u64(below);
}

#else

INLINE vu lower(vu a, vu b) { return a < b ? a : b; }
INLINE vu higher(vu a, vu b) { return a < b ? b : a; }
INLINE int split(const vu *tags, vu pivot) { return *tags < pivot; }
INLINE vu widened(const char *from, int size) { return lw_bits_at(from, size); }
INLINE int count_below(vu a, vu b) { return a < b; }

#endif

/* What comes before each lane of `now`, if `before` is the previous vector. */
INLINE vu predecessors(vu before, vu now)
{
    return shuffled(before, now, lane_numbers() + (LANES - 1));
}

/* network.c. A network takes a power of two of tags, and PADDING is above them all. */
enum { MOST_VECTORS = 16, LARGEST_NETWORK = MOST_VECTORS * LANES };
#define PADDING ((uint64_t)1 << LW_TAG_BITS)
#define run_network IN_THIS_ISA(lw_run_network)
void run_network(uint64_t *tags, int64_t size);

/* The size of the least network that takes this many tags. */
INLINE int64_t network_for(int64_t count)
{
    return (int64_t)1 << lw_bits_in((uint64_t)(count - 1) | (2 * LANES - 1));
}

extern const lw_keyer IN_THIS_ISA(lw_keyer);

#endif
