/* Moving reals by powers of two, for the rare lanes whose arithmetic would leave the range. */
#ifndef LW_MATH_SCALING_H
#define LW_MATH_SCALING_H

#include "math/basics.h"

#define LEAST_NORMAL BY_PRECISION(0x1p-126F, 0x1p-1022)

/* 2^k, for a whole k in the normal range. */
INLINE vf two_to(vf k) { return power_of_two(bits_of(k + splat(ROUNDER + EXPONENT_BIAS))); }

/* The k that brings a magnitude times 2^-k nearest to 1, while both 2^k and 2^-k are normal. */
INLINE vf exponent_of(vf size)
{
    size = greater(lesser(size, splat(1 / LEAST_NORMAL)), splat(LEAST_NORMAL));
    return small_to_real(biased_exponent(size) - EXPONENT_BIAS);
}

/* NaN counts as the largest number. */
INLINE vf unit_scale_real(vf x, NO_GUARD) { return two_to(-exponent_of(magnitude(x))); }

/* x 2^k, for any whole k. */
INLINE vf times_power(vf x, vf k)
{
    UNROLLED
    for (int i = 3; i > 0; i--) {
        vf part = greater(lesser(nearest(k * splat(1 / (real)i)), splat(EXPONENT_BIAS)),
                          splat(1 - EXPONENT_BIAS));
        x *= two_to(part);
        k -= part;
    }
    return x;
}

/* Processors are slow to multiply into or out of the subnormals. These two scale by the least normal
 * number with an addition instead: a subnormal's bits are the fraction bits of 1 plus its scaled value. */
INLINE vf lifted_subnormal(vf x) { return from_bits(bits_of(x) | bits_of(splat(1))) - splat(1); }

/* For an x that is not infinite. */
INLINE vf times_least_normal(vf x)
{
    vf size = magnitude(x), sunk = from_bits(bits_of(size + splat(1)) - bits_of(splat(1)));
    vf lowered = from_bits(bits_of(size) - (bits_of(splat(1)) - bits_of(splat(LEAST_NORMAL))));
    return pick(is_nan(x), x, with_sign(pick(lt(size, splat(1)), sunk, lowered), x));
}

/* x 2^-lift in the same way, for an x from 0 to half the largest number. */
INLINE vf without_lift(vf x, real lift)
{
    vf least = two_to(splat(lift + 1 - EXPONENT_BIAS));
    return from_bits(bits_of(x + greater(x, least)) - bits_of(least));
}

/* a / b. Dividing by or into a subnormal is slow, so in the lanes given both are lifted clear first. */
INLINE vf lifted_quotient(vf a, vf b, vm tiny)
{
    vf lift = pick(tiny, splat(0x1p60F), splat(1));
    return tiny_product(a, lift) / tiny_product(b, lift);
}

/* 1 / x, for a function whose careful copy gets the subnormals. */
INLINE vf reciprocal_of_any(vf x, const guard *g)
{
    return g->careful ? lifted_quotient(splat(1), x, lt(magnitude(x), splat(LEAST_NORMAL)))
                      : splat(1) / x;
}

/* x 2^floor(k) rounded once, for an x near 1 and a k that goes at most 60 past the normal exponents.
 * The instruction that scales would take Intel's processors 200 cycles over each underflow. */
INLINE vf scaled_by_floor(vf x, vf k)
{
    vm small = lt(k, splat(0));
#ifdef HAS_SCALING
    vf y = times_two_to_floor(x, pick(small, k + splat(64), k));
    return pick(small, without_lift(y, 64), y);
#else
    vf y = x * two_to(rounded_down(k) + pick(small, splat(64), splat(-64)));
    return pick(small, without_lift(y, 64), y * splat(0x1p64F));
#endif
}

/* Whether x is not in [low, high), for positive ends. True of NaN. */
INLINE vm is_outside(vf x, real low, real high)
{
    return word_ge(bits_of(x) - bits_of(splat(low)), bits_of(splat(high)) - bits_of(splat(low)));
}

/* Zero, subnormal, negative, infinite or NaN. */
INLINE vm is_abnormal(vf x) { return is_outside(x, LEAST_NORMAL, INFINITY); }

#endif
