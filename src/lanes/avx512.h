/* The vocabulary of lanes.h in AVX-512 (F, DQ, BW, VL). */
#ifndef LW_LANES_AVX512_H
#define LW_LANES_AVX512_H

#include <immintrin.h>

#define OP(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#define COMPARE BY_PRECISION(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)

enum { LANES = 512 / LANE_BITS, INTERLEAVE = 4 };
typedef real vf __attribute__((vector_size(64)));
typedef word vu __attribute__((vector_size(64)));
typedef BY_PRECISION(__mmask16, __mmask8) vm;

INLINE vf splat(real x) { return OP(set1)(x); }
INLINE vu splat_word(word x) { return (vu){0} + x; }
INLINE vu bits_of(vf x) { return (vu)x; }
INLINE vf from_bits(vu x) { return (vf)x; }

INLINE vf mad(vf a, vf b, vf c) { return OP(fmadd)(a, b, c); }
INLINE vf root(vf x) { return OP(sqrt)(x); }
#define ESTIMATE_BITS 14
INLINE vf estimated_rsqrt(vf x) { return OP(rsqrt14)(x); }
INLINE vf nearest(vf x) { return OP(roundscale)(x, _MM_FROUND_NO_EXC); }
INLINE vf rounded_down(vf x)
{
    return OP(roundscale)(x, _MM_FROUND_NO_EXC | _MM_FROUND_TO_NEG_INF);
}
INLINE vf rounded_up(vf x) { return OP(roundscale)(x, _MM_FROUND_NO_EXC | _MM_FROUND_TO_POS_INF); }
INLINE vf rounded_in(vf x) { return OP(roundscale)(x, _MM_FROUND_NO_EXC | _MM_FROUND_TO_ZERO); }
INLINE vf lesser(vf a, vf b) { return OP(min)(a, b); }
INLINE vf greater(vf a, vf b) { return OP(max)(a, b); }
INLINE vf peak_of(vf a, vf b) { return OP(range)(a, b, 11); }
INLINE vf small_to_real(vu x)
{
    return BY_PRECISION(_mm512_cvtepi32_ps, _mm512_cvtepi64_pd)((__m512i)x);
}
INLINE vf field_to_real(vu x) { return small_to_real(x); }

#define HAS_SCALING
INLINE vf times_two_to_floor(vf x, vf k) { return OP(scalef)(x, k); }
INLINE vf floor_of_log2(vf x) { return OP(getexp)(x); }
INLINE vf mantissa_of_positive(vf x)
{
    return OP(getmant)(x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_nan);
}

INLINE vm lt(vf a, vf b) { return COMPARE(a, b, _CMP_LT_OQ); }
INLINE vm le(vf a, vf b) { return COMPARE(a, b, _CMP_LE_OQ); }
INLINE vm eq(vf a, vf b) { return COMPARE(a, b, _CMP_EQ_OQ); }
INLINE vm ne(vf a, vf b) { return COMPARE(a, b, _CMP_NEQ_UQ); }
INLINE vm not_lt(vf a, vf b) { return COMPARE(a, b, _CMP_NLT_UQ); }
INLINE vm word_ge(vu a, vu b)
{
    return BY_PRECISION(_mm512_cmpge_epu32_mask, _mm512_cmpge_epu64_mask)((__m512i)a, (__m512i)b);
}

INLINE vm no_lanes(void) { return 0; }
INLINE vm both(vm a, vm b) { return a & b; }
/* With a plain |, GCC takes masks through the integer registers. */
INLINE vm either(vm a, vm b)
{
    return __builtin_constant_p(a) && !a ? b : BY_PRECISION(_kor_mask16, _kor_mask8)(a, b);
}
INLINE bool any(vm m) { return m != 0; }
INLINE vf pick(vm m, vf a, vf b) { return OP(mask_mov)(b, m, a); }

INLINE vf lookup(const void *table, vu i)
{
#if LANE_BITS == 32
    return _mm512_permutexvar_ps((__m512i)i, _mm512_loadu_ps(table));
#else
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), (__m512i)i,
                                  _mm512_loadu_pd((const double *)table + 8));
#endif
}

/* In f64, a permute of one register and a sign cost less than a permute of two. */
INLINE vf lookup_odd(const real *table, vu i)
{
#if LANE_BITS == 32
    return lookup(table, i);
#else
    const vf entry = _mm512_permutexvar_pd((__m512i)i, _mm512_loadu_pd(table));
    return from_bits(bits_of(entry) ^ (i << 60 & SIGN_BIT));
#endif
}

INLINE vf lookup_in_4(const real *table, vu i)
{
    return OP(permutexvar)((__m512i)i,
                           BY_PRECISION(_mm512_broadcast_f32x4(_mm_loadu_ps(table)),
                                        _mm512_broadcast_f64x4(_mm256_loadu_pd(table))));
}

/* Copies 1 to 64 bytes, touching no others on the side that is the caller's memory. */
// NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no caller has a size of 0
INLINE __mmask64 first_bytes(size_t size) { return ~(__mmask64)0 >> (64 - size); }
INLINE void copy_to_vector(vf *to, const void *from, size_t size)
{
    *to = (vf)_mm512_maskz_loadu_epi8(first_bytes(size), from);
}
INLINE void copy_from_vector(void *to, const vf *from, size_t size)
{
    _mm512_mask_storeu_epi8(to, first_bytes(size), (__m512i)*from);
}

/* The same, where only the vector's first bytes were written: to read more would wait for that store. */
INLINE void copy_from_part(void *to, const vf *from, size_t written, size_t size)
{
    const __mmask64 mask = first_bytes(size);
    if (written == 32)
        _mm256_mask_storeu_epi8(to, (__mmask32)mask, _mm256_loadu_si256((const void *)from));
    else
        _mm_mask_storeu_epi8(to, (__mmask16)mask,
                             written == 16 ? _mm_loadu_si128((const void *)from)
                                           : _mm_loadl_epi64((const void *)from));
}

/* A store that bypasses the caches, and the fence that must follow. The size is a power of two from
 * 16 bytes to a vector, and the address is a multiple of it. */
INLINE void stream(void *to, const void *from, size_t size)
{
    if (size == 64)
        OP(stream)(to, OP(loadu)(from));
    else if (size == 32)
        _mm256_stream_si256(to, _mm256_loadu_si256(from));
    else
        _mm_stream_si128(to, _mm_loadu_si128(from));
}
INLINE void end_streaming(void) { _mm_sfence(); }

/* A byte of 0 or 1 for each lane. */
INLINE void store_truth(void *to, vm m)
{
    __m128i bytes = _mm_maskz_mov_epi8(m, _mm_set1_epi8(1));
    memcpy(to, &bytes, LANES);
}

/* The same for as many vectors as fill one with bytes. */
#define PACKS_TRUTHS
INLINE vf packed_truths(const vm *m)
{
    __mmask16 words[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        words[i] = BY_PRECISION(m[i], _mm512_kunpackb(m[2 * i + 1], m[2 * i]));
    const __mmask64 all =
        _mm512_kunpackd(_mm512_kunpackw(words[3], words[2]), _mm512_kunpackw(words[1], words[0]));
    return (vf)_mm512_maskz_mov_epi8(all, _mm512_set1_epi8(1));
}

/* True where a lane's byte is not 0. */
INLINE vm load_truth(const void *from)
{
    __m128i bytes = BY_PRECISION(_mm_loadu_si128, _mm_loadl_epi64)(from);
    return (vm)_mm_test_epi8_mask(bytes, bytes);
}

/* Sorts two vectors of (re, im) pairs into all re and all im, and back. A number stays within its
 * 16 bytes, so the lanes are not in memory's order, which complex math cannot notice. */
INLINE void split_pairs(vf *a, vf *b)
{
    vf first = OP(shuffle)(*a, *b, BY_PRECISION(0x88, 0));
    *b = OP(shuffle)(*a, *b, BY_PRECISION(0xdd, 0xff));
    *a = first;
}
INLINE void join_pairs(vf *a, vf *b)
{
    vf first = OP(unpacklo)(*a, *b);
    *b = OP(unpackhi)(*a, *b);
    *a = first;
}

/* Puts lanes that split_pairs has shuffled into memory's order, and the reverse. */
INLINE vf in_memory_order(vf x)
{
    return (vf)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), (__m512i)x);
}
INLINE vf in_pair_order(vf x)
{
    return (vf)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), (__m512i)x);
}

#if LANE_BITS == 32

INLINE vf load_f16(const void *from) { return _mm512_cvtph_ps(_mm256_loadu_si256(from)); }
INLINE void store_f16(void *to, vf x)
{
    _mm256_storeu_si256(to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

/* LANES 16-bit items, in the upper half of each word. */
INLINE vu load_upper_halves(const void *from)
{
    return (vu)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)) << 16;
}
INLINE void store_upper_halves(void *to, vu x)
{
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)(x >> 16)));
}

/* Sixteen bytes from each of several rows, side by side. */
INLINE vu load_rows(const char *from, ptrdiff_t pitch)
{
    __m512i x = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    x = _mm512_inserti32x4(x, _mm_loadu_si128((const void *)(from + pitch)), 1);
    x = _mm512_inserti32x4(x, _mm_loadu_si128((const void *)(from + 2 * pitch)), 2);
    return (vu)_mm512_inserti32x4(x, _mm_loadu_si128((const void *)(from + 3 * pitch)), 3);
}

/* Within each 16 bytes, interleaves the items of a and b: first halves, then second halves. */
#define ZIP(half, bits) (vu) _mm512_unpack##half##_epi##bits((__m512i)a, (__m512i)b)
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
    return (vu)_mm512_mul_epu32((__m512i)x, (__m512i)splat_word(factor));
}

INLINE vf load_f32(const void *from) { return _mm512_cvtps_pd(_mm256_loadu_ps(from)); }
INLINE void store_f32(void *to, vf x) { _mm256_storeu_ps(to, _mm512_cvtpd_ps(x)); }

#endif

#undef OP
#undef COMPARE

#endif
