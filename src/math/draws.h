/* What the rows of draws.def make of random bits. Each turns two words, as wide as a lane, into the bits
 * of two results. */
#ifndef LW_MATH_DRAWS_H
#define LW_MATH_DRAWS_H

#include "math/fit/draws.h"
#include "math/log_series.h"

typedef struct {
    vu first, second;
} two_words;

/* Of the two 32-bit words in a 64-bit one, the first counts as the high half. */
INLINE vu in_drawing_order(vu bits) { return BY_PRECISION(bits, bits << 32 | bits >> 32); }

/* In [0, 1), from as many of the top bits as a real has digits. */
INLINE vf unit_from(vu bits)
{
#if LANE_BITS == 32
    return small_to_real(bits >> 8) * splat(0x1p-24F);
#else
    const vf rest = small_to_real(bits >> 11 & 0x3fffff) * splat(0x1p-53);
    return mad(small_to_real(bits >> 33), splat(0x1p-31), rest);
#endif
}

/* In (0, 1]: the middle of one of 2^32 intervals as f32 rounds it, or of one of 2^52. */
INLINE vf positive_unit_from(vu bits)
{
#if LANE_BITS == 32
    const vf whole = mad(small_to_real(bits >> 16), splat(0x1p16F), small_to_real(bits & 0xffff));
    return mad(whole, splat(0x1p-32F), splat(0x1p-33F));
#else
    return from_bits(bits >> 12 | bits_of(splat(1))) - splat(1 - 0x1p-53);
#endif
}

/* In [0, 1), from as many of the low bits as a real's fraction has. */
INLINE vf coarse_unit_from(vu bits)
{
    return from_bits((bits & FRACTION_MASK) | bits_of(splat(1))) - splat(1);
}

/* The Box-Muller transform, for a positive normal u and from 0 to 1 turns. None of its lanes is rare.
 * Whole quarters come off the angle without error, so a result is accurate next to 0 too. */
INLINE two_words box_muller(vf u, vf turns)
{
    guard g = new_guard(false, FRACTION_BITS + 1);
    const vf radius = root(log_real(u, &g) * splat(-2));
    const vf rounded = mad(turns, splat(4), splat(ROUNDER));
    const vf t = mad(rounded - splat(ROUNDER), splat(-0.25F), turns), square = t * t;
    const vf sine = t * POLYNOMIAL(square, TURN_SINE);
    const vf cosine = mad(square, POLYNOMIAL(square, TURN_COSINE), splat(1));
    const vu odd = bits_of(rounded) << (LANE_BITS - 1), beyond_half = bits_of(rounded)
                                                                      << (LANE_BITS - 2);
    const vm swaps = word_ge(odd, splat_word(SIGN_BIT));
    const vf y = flip_sign(pick(swaps, cosine, sine), beyond_half);
    const vf x = flip_sign(pick(swaps, sine, cosine), beyond_half ^ odd);
    /* A zero is positive, as it is after a mean of 0 has been added. */
    return (two_words){bits_of(mad(radius, y, splat(0))), bits_of(mad(radius, x, splat(0)))};
}

INLINE two_words random_bits_draw(two_words w) { return w; }

INLINE two_words uniform_draw(two_words w)
{
    return (two_words){bits_of(unit_from(w.first)), bits_of(unit_from(w.second))};
}

INLINE two_words normal_draw(two_words w)
{
    return box_muller(positive_unit_from(w.first), positive_unit_from(w.second));
}

INLINE two_words coarse_uniform_draw(two_words w)
{
    return (two_words){bits_of(coarse_unit_from(w.first)), bits_of(coarse_unit_from(w.second))};
}

INLINE two_words coarse_normal_draw(two_words w)
{
    return box_muller(greater(coarse_unit_from(w.first), splat((real)1e-7)),
                      coarse_unit_from(w.second));
}

#endif
