/* The direct conversions, from which l0/cast.c builds all the others. These are of single values:
 * compilers vectorise them well. Those between f32 and the 16-bit floats are over lanes. */
#ifndef LW_MATH_CAST_H
#define LW_MATH_CAST_H

#include "math/basics.h"

/* A float becomes an integer by truncation, NaN as 0. The 32- and 64-bit signed types saturate.
 * Narrower types wrap from int32, and unsigned ones from int64, as they do in NumPy and PyTorch. */
#define SATURATED(x, type, limit, max) \
    ((x) >= (limit) ? (max) : (type)((x) > -(limit) ? (x) : (x) < 0 ? -(limit) : 0))
#define FLOAT_TO_I32(x) SATURATED(x, int32_t, 0x1p31F, INT32_MAX)
#define FLOAT_TO_I64(x) SATURATED(x, int64_t, 0x1p63F, INT64_MAX)
#define FLOAT_TO_U8 FLOAT_TO_I32
#define FLOAT_TO_I8 FLOAT_TO_I32
#define FLOAT_TO_U16 FLOAT_TO_I32
#define FLOAT_TO_I16 FLOAT_TO_I32
#define FLOAT_TO_U32 FLOAT_TO_I64
#define FLOAT_TO_U64(x) \
    ((x) >= 0x1p64F ? UINT64_MAX : (x) >= 0x1p63F ? (uint64_t)(x) : (uint64_t)FLOAT_TO_I64(x))

/* Rounding to odd: truncate, and set the last bit if anything was lost. Rounding that again, to a
 * format two or more bits shorter, gives what rounding once would have. */
INLINE float f64_to_odd_f32(double x)
{
    float rounded = (float)x;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits -= fabs((double)rounded) > fabs(x);
    bits |= (double)rounded != x;
    memcpy(&rounded, &bits, sizeof bits);
    return rounded;
}

/* Leaves 53 bits or fewer, so that f64 holds the value. */
INLINE uint64_t shortened_to_odd(uint64_t bits, bool large)
{
    return large ? (bits | ((bits & 0x7ff) + 0x7ff)) & ~(uint64_t)0x7ff : bits;
}

INLINE double u64_to_odd_f64(uint64_t x) { return (double)shortened_to_odd(x, x >> 53); }

INLINE double i64_to_odd_f64(int64_t x)
{
    return (double)(int64_t)shortened_to_odd((uint64_t)x, ((uint64_t)x + (1ULL << 53)) >> 54);
}

#if LANE_BITS == 32

/* Rounds to bf16, in the upper half of the word. A NaN must have nothing in its lower half, as is
 * true of any that came from bf16 or that arithmetic made. */
INLINE vu rounded_to_bf16(vf x) { return bits_of(x) + 0x7fff + (bits_of(x) >> 16 & 1); }

INLINE vf with_short_nan(vf x)
{
    return pick(is_nan(x), from_bits((bits_of(x) | 0x400000) & 0xffff0000), x);
}

enum { LOOSEST = 4 /* ULP, the widest bound of any f32 function */ };

/* Whether an f32 that errs by less than `ulps` might round otherwise than the true value, to a normal
 * number of this many digits. */
INLINE vm is_near_tie(vf y, int digits, word ulps)
{
    const int kept = 8 + digits;
    return word_ge(splat_word(2 * (ulps - 1) << kept),
                   (bits_of(y) + ((1U << (31 - kept)) + ulps - 1)) << kept);
}

/* The same for subnormal f16s too: adding the least normal one lines their ties up. */
INLINE vm might_round_wrongly(vf y, int digits, word ulps)
{
    y = magnitude(y);
    return is_near_tie(digits == 11 ? pick(lt(y, splat(0x1p-14F)), y + splat(0x1p-14F), y) : y,
                       digits, ulps);
}

#endif

#endif
