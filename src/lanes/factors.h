/* What the matrix products add to the vocabulary of lanes.h.
 *
 *   interleave      the lanes of a and b in turn: those of their first halves, and of their second
 *   load_i8         LANES signed bytes as reals
 *   load_i4         part p of the 16 signed nibbles in 8 bytes, times a scale. The lanes are in *nibble
 *                   order*, which as_nibbles puts a vector into and from_nibbles takes it out of */
#ifndef LW_LANES_FACTORS_H
#define LW_LANES_FACTORS_H

#include "lanes/lanes.h"

#if LANES_ARE_VECTORS
INLINE void interleave(vf a, vf b, vf *first, vf *second)
{
#if defined(LANES_AVX512)
    const vu low = BY_PRECISION(((vu){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}),
                                ((vu){0, 8, 1, 9, 2, 10, 3, 11}));
    *first = BY_PRECISION(_mm512_permutex2var_ps, _mm512_permutex2var_pd)(a, (__m512i)low, b);
    *second = BY_PRECISION(_mm512_permutex2var_ps,
                           _mm512_permutex2var_pd)(a, (__m512i)(low + LANES / 2), b);
#else
    *first = in_pair_order(a);
    *second = in_pair_order(b);
    join_pairs(first, second);
#endif
}
#endif

#if LANE_BITS == 32

INLINE vf load_i8(const void *from)
{
#if defined(LANES_AVX512)
    return small_to_real((vu)_mm512_cvtepi8_epi32(_mm_loadu_si128(from)));
#elif defined(LANES_AVX2)
    return small_to_real((vu)_mm256_cvtepi8_epi32(_mm_loadl_epi64(from)));
#elif defined(LANES_NEON)
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return small_to_real(shifted_signed(splat_word(bytes) << (vu){24, 16, 8, 0}, 24));
#else
    return *(const int8_t *)from;
#endif
}

#if defined(LANES_AVX512)

/* Lane 2i has nibble i, and lane 2i + 1 nibble i + 8. Each picks its value from a table. */
INLINE vf load_i4(const void *from, int part, vf scale)
{
    (void)part;
    int64_t nibbles;
    memcpy(&nibbles, from, sizeof nibbles);
    const vu places = {0, 0, 4, 4, 8, 8, 12, 12, 16, 16, 20, 20, 24, 24, 28, 28};
    vf values = {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1};
    CONCEAL(values); /* so that it stays in a register */
    return _mm512_permutexvar_ps((__m512i)((vu)_mm512_set1_epi64(nibbles) >> places),
                                 values * scale);
}

INLINE vf as_nibbles(vf x)
{
    return _mm512_permutexvar_ps(
        (__m512i)(vu){0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15}, x);
}

INLINE vf from_nibbles(vf x)
{
    return _mm512_permutexvar_ps(
        (__m512i)(vu){0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15}, x);
}

#else

INLINE vf load_i4(const void *from, int part, vf scale)
{
    static const word TO_THE_TOP[8] = {28, 24, 20, 16, 12, 8, 4, 0};
    uint32_t nibbles;
    memcpy(&nibbles, (const char *)from + sizeof nibbles * (size_t)(part * LANES / 8),
           sizeof nibbles);
    const vu raised = splat_word(nibbles) << bits_of(load(&TO_THE_TOP[part * LANES % 8]));
    return small_to_real(shifted_signed(raised, 28)) * scale;
}

#endif
#endif

#if LANE_BITS == 64 || !defined(LANES_AVX512)
INLINE vf as_nibbles(vf x) { return x; }
INLINE vf from_nibbles(vf x) { return x; }
#endif

#endif
