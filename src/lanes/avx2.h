/* The vocabulary of lanes.h in AVX2, with FMA and F16C. */
#ifndef LW_LANES_AVX2_H
#define LW_LANES_AVX2_H

#include <immintrin.h>

#define OP(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)

enum { LANES = 256 / LANE_BITS, INTERLEAVE = 2 };
typedef real vf __attribute__((vector_size(32)));
typedef word vu __attribute__((vector_size(32)));
typedef vu vm; /* only the top bit of a lane counts */

INLINE vf splat(real x) { return OP(set1)(x); }
INLINE vu splat_word(word x) { return (vu){0} + x; }
INLINE vu bits_of(vf x) { return (vu)x; }
INLINE vf from_bits(vu x) { return (vf)x; }

INLINE vf mad(vf a, vf b, vf c) { return OP(fmadd)(a, b, c); }
#if LANE_BITS == 32
#define ESTIMATE_BITS 11
INLINE vf estimated_rsqrt(vf x) { return _mm256_rsqrt_ps(x); }
#else
#define HAS_SLOW_ROOT
#endif
INLINE vf root(vf x) { return OP(sqrt)(x); }
INLINE vf nearest(vf x) { return OP(round)(x, _MM_FROUND_NO_EXC); }
INLINE vf rounded_down(vf x) { return OP(round)(x, _MM_FROUND_NO_EXC | _MM_FROUND_TO_NEG_INF); }
INLINE vf rounded_up(vf x) { return OP(round)(x, _MM_FROUND_NO_EXC | _MM_FROUND_TO_POS_INF); }
INLINE vf rounded_in(vf x) { return OP(round)(x, _MM_FROUND_NO_EXC | _MM_FROUND_TO_ZERO); }
INLINE vf lesser(vf a, vf b) { return OP(min)(a, b); }
INLINE vf greater(vf a, vf b) { return OP(max)(a, b); }
INLINE vf peak_of(vf a, vf b) { return greater(from_bits(bits_of(a) & ~SIGN_BIT), b); }
INLINE vf small_to_real(vu x)
{
#if LANE_BITS == 32
    return _mm256_cvtepi32_ps((__m256i)x);
#else
    return from_bits(x + bits_of(splat(0x1.8p52))) - splat(0x1.8p52);
#endif
}
INLINE vf field_to_real(vu x)
{
#if LANE_BITS == 32
    return small_to_real(x);
#else
    return from_bits(x >> 12 ^ bits_of(splat(0x1.8p64))) - splat(0x1.8p64);
#endif
}

INLINE vm lt(vf a, vf b) { return (vm)OP(cmp)(a, b, _CMP_LT_OQ); }
INLINE vm le(vf a, vf b) { return (vm)OP(cmp)(a, b, _CMP_LE_OQ); }
INLINE vm eq(vf a, vf b) { return (vm)OP(cmp)(a, b, _CMP_EQ_OQ); }
INLINE vm ne(vf a, vf b) { return (vm)OP(cmp)(a, b, _CMP_NEQ_UQ); }
INLINE vm not_lt(vf a, vf b) { return (vm)OP(cmp)(a, b, _CMP_NLT_UQ); }
INLINE vm word_ge(vu a, vu b) { return (vm)(a >= b); }

INLINE vm no_lanes(void) { return splat_word(0); }
INLINE vm both(vm a, vm b) { return a & b; }
INLINE vm either(vm a, vm b) { return a | b; }
INLINE bool any(vm m) { return OP(movemask)((vf)m) != 0; }
INLINE vf pick(vm m, vf a, vf b) { return OP(blendv)(b, a, (vf)m); }

#if LANE_BITS == 32

INLINE vf lookup_in_8(const real *table, vu i)
{
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)i);
}

INLINE vf lookup(const void *table, vu i)
{
    return pick(i << 28, lookup_in_8((const real *)table + 8, i), lookup_in_8(table, i));
}

INLINE vf lookup_odd(const real *table, vu i)
{
    return from_bits(bits_of(lookup_in_8(table, i)) ^ (i << 28 & SIGN_BIT));
}

INLINE vf lookup_in_4(const real *table, vu i)
{
    return _mm256_permutevar_ps(_mm256_loadu2_m128(table, table), (__m256i)i);
}

#else

/* Permutes the halves of the reals. */
INLINE vf lookup_in_4(const real *table, vu i)
{
    vu halves = (vu)_mm256_shuffle_epi32((__m256i)(i + i), 0xa0) | (word)1 << 32;
    return (vf)_mm256_permutevar8x32_ps((__m256)_mm256_loadu_pd(table), (__m256i)halves);
}

INLINE vf entry_of(const void *table, word i)
{
    real entry;
    memcpy(&entry, (const real *)table + i, sizeof entry);
    return splat(entry);
}

/* Four loads beat the four permutes that this would take. */
INLINE vf lookup(const void *table, vu i)
{
    i &= 15;
    return _mm256_blend_pd(_mm256_blend_pd(entry_of(table, i[0]), entry_of(table, i[1]), 2),
                           _mm256_blend_pd(entry_of(table, i[2]), entry_of(table, i[3]), 8), 12);
}

/* The low or the high halves of eight reals. Those of a constant table are sorted by the compiler. */
INLINE __m256 halves_of_8(const real *table, int which)
{
    uint32_t halves[8];
    UNROLLED
    for (int i = 0; i < 8; i++)
        halves[i] = (uint32_t)(bits_of(splat(table[i]))[0] >> 32 * which);
    return (__m256)_mm256_loadu_si256((const void *)halves);
}

INLINE vf lookup_odd(const real *table, vu i)
{
    const __m256i twice = _mm256_shuffle_epi32((__m256i)i, 0xa0);
    const __m256 entry =
        _mm256_blend_ps(_mm256_permutevar8x32_ps(halves_of_8(table, 0), twice),
                        _mm256_permutevar8x32_ps(halves_of_8(table, 1), twice), 0xaa);
    return from_bits((vu)entry ^ (i << 60 & SIGN_BIT));
}

#endif

#include "lanes/no_byte_masks.h"

INLINE void stream(void *to, const void *from, size_t size)
{
    if (size == 32)
        _mm256_stream_si256(to, _mm256_loadu_si256(from));
    else
        _mm_stream_si128(to, _mm_loadu_si128(from));
}
INLINE void end_streaming(void) { _mm_sfence(); }

INLINE vm load_truth(const void *from)
{
    int64_t bytes = 0;
    memcpy(&bytes, from, LANES);
    return -(vu)BY_PRECISION(_mm256_cvtepu8_epi32, _mm256_cvtepu8_epi64)(_mm_cvtsi64_si128(bytes));
}

INLINE void store_truth(void *to, vm m)
{
    __m256i ones = (__m256i)(m >> (LANE_BITS - 1));
    __m128i bytes =
        _mm_packs_epi32(_mm256_castsi256_si128(ones), _mm256_extracti128_si256(ones, 1));
    bytes = BY_PRECISION(bytes, _mm_packs_epi32(bytes, bytes));
    bytes = _mm_packs_epi16(bytes, bytes);
    memcpy(to, &bytes, LANES);
}

/* The same for as many vectors as fill one with bytes, in a third of the operations. */
#define PACKS_TRUTHS
INLINE vf packed_truths(const vm *m)
{
    __m256i words[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        words[i] = (__m256i)BY_PRECISION(
            m[i], _mm256_shuffle_ps((__m256)m[2 * i], (__m256)m[2 * i + 1], 0xdd));
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(words[0], words[1]),
                                       _mm256_packs_epi32(words[2], words[3]));
    /* Each half of that holds one half of every vector. */
#if LANE_BITS == 32
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#else
    bytes = _mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xd8),
                                _mm256_broadcastsi128_si256(_mm_setr_epi8(
                                    0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15)));
#endif
    return (vf)(_mm256_srli_epi16(bytes, 7) & _mm256_set1_epi8(1));
}

INLINE void split_pairs(vf *a, vf *b)
{
    vf first = OP(shuffle)(*a, *b, BY_PRECISION(0x88, 0));
    *b = OP(shuffle)(*a, *b, BY_PRECISION(0xdd, 0xf));
    *a = first;
}
INLINE void join_pairs(vf *a, vf *b)
{
    vf first = OP(unpacklo)(*a, *b);
    *b = OP(unpackhi)(*a, *b);
    *a = first;
}
INLINE vf in_memory_order(vf x) { return (vf)_mm256_permute4x64_pd((__m256d)x, 0xd8); }
INLINE vf in_pair_order(vf x) { return in_memory_order(x); }

#if LANE_BITS == 32

INLINE vf load_f16(const void *from) { return _mm256_cvtph_ps(_mm_loadu_si128(from)); }
INLINE void store_f16(void *to, vf x)
{
    _mm_storeu_si128(to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

INLINE vu load_upper_halves(const void *from)
{
    return (vu)_mm256_cvtepu16_epi32(_mm_loadu_si128(from)) << 16;
}
INLINE void store_upper_halves(void *to, vu x)
{
    __m256i low = (__m256i)(x >> 16);
    _mm_storeu_si128(
        to, _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

INLINE vu load_rows(const char *from, ptrdiff_t pitch)
{
    return (vu)_mm256_loadu2_m128i((const void *)(from + pitch), (const void *)from);
}

#define ZIP(half, bits) (vu) _mm256_unpack##half##_epi##bits((__m256i)a, (__m256i)b)
INLINE void zip(vu a, vu b, int size, vu *first, vu *second)
{
    *first = size == 1   ? ZIP(lo, 8)
             : size == 2 ? ZIP(lo, 16)
             : size == 4 ? ZIP(lo, 32)
                         : ZIP(lo, 64);
    *second = size == 1   ? ZIP(hi, 8)
              : size == 2 ? ZIP(hi, 16)
              : size == 4 ? ZIP(hi, 32)
                          : ZIP(hi, 64);
}
#undef ZIP

#else

INLINE vu low_half_times(vu x, uint32_t factor)
{
    return (vu)_mm256_mul_epu32((__m256i)x, (__m256i)splat_word(factor));
}

/* The first two reals of row i mod 16. For many columns, this is faster than a lookup for each. */
#define LOADS_ROWS
INLINE void lookup_two(const real *rows, int pitch, vu i, vf *first, vf *second)
{
    i = (vu)_mm256_mul_epu32((__m256i)(i & 15), _mm256_set1_epi64x(pitch));
    __m256d even = _mm256_loadu2_m128d(rows + i[2], rows + i[0]),
            odd = _mm256_loadu2_m128d(rows + i[3], rows + i[1]);
    *first = _mm256_unpacklo_pd(even, odd);
    *second = _mm256_unpackhi_pd(even, odd);
}

INLINE vf load_f32(const void *from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
INLINE void store_f32(void *to, vf x) { _mm_storeu_ps(to, _mm256_cvtpd_ps(x)); }

#endif

#undef OP

#endif
