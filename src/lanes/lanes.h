/* The lane vocabulary: all that the math may use.
 *
 * A translation unit picks an instruction set (LANES_AVX512, LANES_AVX2, LANES_NEON, or for one
 * lane LANES_GPU or none) and a precision (LANE_BITS, 32 or 64). Each set's header then gives
 *
 *   vf, vu, vm            LANES reals, as many unsigned words, as many truth values
 *   + - * / & | ^ << >>   C's operators, lane by lane
 *   splat, splat_word     one value in every lane
 *   bits_of, from_bits    the same bits as the other type
 *   mad, root, nearest    a*b + c rounded once; square root; nearest integer, ties to even
 *   rounded_down, rounded_up, rounded_in      floor, ceiling and truncation
 *   lesser, greater       a < b ? a : b and a > b ? a : b, so b if either is NaN
 *   peak_of               |a| if that is above b, else b. It differs on a signalling NaN, where
 *                         its result must not matter
 *   shifted_signed        a right shift that keeps the sign
 *   low_half_times        in 64-bit lanes, a word's low half times a 32-bit number
 *   small_to_real         a word read as a signed integer, which must fit 32 bits
 *   field_to_real         the same for a word whose fraction bits are 0, at any size
 *   lt, le, eq, ne, not_lt      comparisons; the last two are true of NaN
 *   word_ge               unsigned comparison
 *   both, either, any     logic on truth values; no_lanes() is all false
 *   pick                  m ? a : b
 *   lookup                entry i mod 16 of a table of reals or words
 *   lookup_odd            the same, for a table whose second half is minus its first
 *   lookup_in_4           entry i mod 4
 *
 * and the loads, stores and byte moves that the CPU loops are made of. Every operation is exactly
 * specified, which is why all instruction sets give the same bits.
 *
 * A set that defines HAS_SCALING also has times_two_to_floor, x 2^floor(k) rounded once; floor_of_log2,
 * of a magnitude; and mantissa_of_positive, which is from 1 to 2: NaN below 0, and 1 for infinity; a
 * zero gives +-1.
 * One that defines ESTIMATE_BITS has estimated_rsqrt, of which only so many bits are known to be right. It
 * serves only roots that math/divider.h then rounds correctly. HAS_SLOW_ROOT says that this pays even
 * without an estimate. */
#ifndef LW_LANES_H
#define LW_LANES_H

#ifndef LANES_GPU /* there, src/cuda/device/prelude.cuh stands in for these lines */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define INLINE static inline __attribute__((always_inline, unused))
#if defined(SANITIZED) /* unrolled loops would take minutes to compile */
#define UNROLLED
#elif defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#endif
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#if LANE_BITS == 32
typedef float real;
typedef uint32_t word;
#define BY_PRECISION(f32, f64) f32
#elif LANE_BITS == 64
typedef double real;
typedef uint64_t word;
#define BY_PRECISION(f32, f64) f64
#else
#error "LANE_BITS must be 32 or 64"
#endif

enum { FRACTION_BITS = BY_PRECISION(23, 52), EXPONENT_BIAS = BY_PRECISION(127, 1023) };
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define SIGN_BIT ((word)1 << (LANE_BITS - 1))

/* GCC rewrites -fma(a, b, c) as fma(-a, b, -c), which gives a zero the other sign. Where it can see
 * that an operation is a fused one, this hides the result from it, at no cost. */
#if defined(__aarch64__)
#define CONCEAL(x) __asm__("" : "+w"(x))
#elif defined(__FMA__)
#define CONCEAL(x) __asm__("" : "+v"(x))
#elif defined(__FP_FAST_FMA)
#define CONCEAL(x) __asm__("" : "+m"(x))
#else
#define CONCEAL(x) (void)0
#endif

#if defined(LANES_AVX512)
#include "lanes/avx512.h"
#elif defined(LANES_AVX2)
#include "lanes/avx2.h"
#elif defined(LANES_NEON)
#include "lanes/neon.h"
#else
#include "lanes/scalar.h"
#define LANES_ARE_VECTORS 0
#endif
#ifndef LANES_ARE_VECTORS
#define LANES_ARE_VECTORS 1
#endif

#if LANES_ARE_VECTORS
typedef BY_PRECISION(int32_t, int64_t) signed_lanes __attribute__((vector_size(sizeof(vu))));
#else
typedef BY_PRECISION(int32_t, int64_t) signed_lanes;
#endif

INLINE vu shifted_signed(vu x, int places) { return (vu)((signed_lanes)x >> places); }

INLINE vf load(const void *from)
{
    vf x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(void *to, vf x) { memcpy(to, &x, sizeof x); }

#endif
