/* The exponential as the activations use it.
 * Method  In a tail, an activation is e^x or e^-x times a factor that may be as large as the dtype
 *         allows. So an exponential that is far from 1 is held at about the square root of the
 *         range, where it still drowns a 1 or is drowned by it. The formula runs unchanged, and
 *         the doublings that were held back go on last. */
#ifndef LW_MATH_TAILS_H
#define LW_MATH_TAILS_H

#include "math/exp_core.h"

/* Up to the first, the low half of a pair is normal. Past the second, no three factors could bring
 * the exponential back into range. */
enum {
    MOST_TAIL_NOTCHES = 16 * (EXPONENT_BIAS - FRACTION_BITS - 4),
    TAIL_CEILING = BY_PRECISION(512, 4096)
};

INLINE exp_split split_for_tail(pair x, guard *g)
{
    exp_split s = split_within(x, MOST_TAIL_NOTCHES, TAIL_CEILING, g);
    if (!s.scaled)
        return s;
    const int held = (EXPONENT_BIAS - 1) / 2;
    vm small = lt(s.doublings, splat(0));
    s.notch = pick_word(small, s.notch - (word)(16 * held), s.notch);
    s.doublings = pick(small, s.doublings + splat((real)held), s.doublings);
    return s;
}

/* y 2^k, for a whole k up to 0. No product underflows on the way, which would be slow. */
INLINE vf brought_down(vf y, vf k)
{
    vf own = exponent_of(magnitude(y)), total = own + k;
    vm sinks = both(lt(total, splat(2 - EXPONENT_BIAS)), is_finite(y));
    total = pick(sinks, total + splat(EXPONENT_BIAS - 1), total);
    y = y * two_to(-own) *
        two_to(greater(total, pick(sinks, splat(-64), splat(1 - EXPONENT_BIAS))));
    return pick(sinks, times_least_normal(y), y);
}

/* Completes a y that is proportional to the exponential where that is small. */
INLINE vf with_decay(vf y, exp_split s)
{
    return s.scaled ? brought_down(y, lesser(s.doublings, splat(0))) : y;
}

/* Completes a y that is proportional to the exponential's reciprocal where that is small. */
INLINE vf over_growth(vf y, exp_split s)
{
    return s.scaled ? brought_down(y, lesser(-s.doublings, splat(0))) : y;
}

/* x, as a factor of something that vanishes like e^u. The product's limit is a zero, not NaN. */
INLINE vf beside_decay(vf x, vf u, const guard *g)
{
    return g->careful ? pick(eq(u, splat(-INFINITY)), within(x, 1), x) : x;
}

#endif
