/* The exact functions that work on a float's fields: its sign, its exponent and its last place. */
#ifndef LW_MATH_FIELDS_H
#define LW_MATH_FIELDS_H

#include "math/scaling.h"

INLINE vf copysign_real(vf x, vf sign, NO_GUARD) { return with_sign(x, sign); }

INLINE vf in_exponent_range(vf k)
{
    return greater(splat(1 - EXPONENT_BIAS), lesser(splat(EXPONENT_BIAS), k));
}

/* x 2^k rounded once, for any whole k, which with HAS_SCALING must be finite. The greatest factor comes last, so that an earlier product
 * can round only if the result is 0 or infinite. */
INLINE vf times_power_once(vf x, vf k)
{
#ifdef HAS_SCALING
    return times_two_to_floor(x, k);
#else
    vf last = in_exponent_range(k), middle = in_exponent_range(k - last);
    return x * two_to(in_exponent_range(k - last - middle)) * two_to(middle) * two_to(last);
#endif
}

#ifdef HAS_SCALING
INLINE vf ldexp_real(vf x, vf n, NO_GUARD)
{
    return times_power_once(x, greater(splat(-0x1p20F), lesser(splat(0x1p20F), rounded_in(n))));
}
#else
INLINE vf ldexp_real(vf x, vf n, guard *g)
{
    vf k = rounded_in(n);
    if (!meets(g, not_lt(magnitude(k), splat(EXPONENT_BIAS))))
        return x * two_to(k);
    return pick(is_nan(k), k, times_power_once(x, k));
}
#endif

/* A zero must leave on the side of its goal. */
INLINE vf facing(vf x, vf goal) { return pick(is_zero(x), with_sign(x, goal), x); }

/* x with 2^place added to its bits or taken from them, whichever brings it nearer to the goal. */
INLINE vf stepped(vf x, vf goal, int place)
{
    vu inwards = shifted_signed(bits_of(goal - x) ^ bits_of(x), LANE_BITS - 1);
    return from_bits(bits_of(x) + ((inwards | 1) << place));
}

INLINE vf unless_at_goal(vf next, vf x, vf goal)
{
    return pick(eq(x, goal), goal, pick(is_nan(goal - x), goal - x, next));
}

INLINE vf nextafter_real(vf x, vf goal, NO_GUARD)
{
    return unless_at_goal(stepped(facing(x, goal), goal, 0), x, goal);
}

#if LANE_BITS == 32

/* A bf16 is the upper half of an f32. An f16 has its own ends: 2^16 stands for infinity, and the
 * least numbers are 2^-24 apart. */
INLINE vf nextafter_half(vf x, vf goal, NO_GUARD)
{
    vf start = facing(x, goal);
    if (!is_f16(g))
        return unless_at_goal(stepped(start, goal, 16), x, goal);
    start = with_sign(lesser(splat(0x1p16F), magnitude(start)), start);
    vf evenly = with_sign(start + with_sign(splat(0x1p-24F), goal - x), start);
    vf next = pick(lt(magnitude(x), splat(0x1p-13F)), evenly, stepped(start, goal, 13));
    return unless_at_goal(next, x, goal);
}

#endif

#endif
