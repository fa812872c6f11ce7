/* Gamma(x) and its derivative.
 * Method  The exponential of log2 |x|!, or of minus that, over x or a sine, as factorial.h explains.
 *         It is so nearly exact that every factorial that the dtype holds comes out exactly. */
#ifndef LW_MATH_STIRLING_H
#define LW_MATH_STIRLING_H

#include "math/exp.h"
#include "math/factorial.h"
#include "math/gamma.h"
#include "math/half_turns.h"

INLINE vf factorial_argument(vf x)
{
    return greater(splat(LEAST_FACTORIAL), lesser(splat(MOST_FACTORIAL), magnitude(x)));
}

/* log2 a!, with the sign of x. */
INLINE doublings signed_doublings(factorial_terms f, vf x)
{
    vf whole = times_sign(f.whole, x), small = times_sign(f.small, x);
    vf rounded = (mad(x, f.slope, whole) + small) + splat(NOTCH_ROUNDER);
    vf k = rounded - splat(NOTCH_ROUNDER);
    return (doublings){bits_of(rounded), k, mad(x, f.slope, whole - k) + small};
}

/* x 2^floor(k) rounded once, where x 2^(k/2) does not underflow. */
INLINE vf times_far_power(vf x, vf k)
{
#ifdef HAS_SCALING
    return times_two_to_floor(x, k);
#else
    vf half = nearest(k * splat(0.5F));
    return tiny_product(x * two_to(half), two_to(rounded_down(k) - half));
#endif
}

INLINE vf gamma_real(vf x, guard *g)
{
    const real lift = 32; /* in doublings, to keep the divisor clear of the subnormals */
    /* f64 holds 22! but not 23!, so Gamma(23) is exact only as 22! / 1. */
    vm last = LANE_BITS == 64 ? eq(x, splat(23)) : no_lanes();
    vf near =
        pick(last, splat(1), lesser(splat(MOST_FACTORIAL), greater(splat(NEGATIVE_ROUNDER), x)));
    vf rounded = lesser(near, splat(0)) + splat(NEGATIVE_ROUNDER);
    vf t = near - (rounded - splat(NEGATIVE_ROUNDER));
    vm negative = lt(x, splat(0));
    vf factor = tiny_product(
        t, from_bits(bits_of(rounded) << (LANE_BITS - 1) | bits_of(two_to(splat(lift)))));
    factor = pick(both(negative, is_zero(t)), splat(NAN), factor);
    vf divisor = mirror_sine(factor, pick(negative, tiny_product(-t, t), splat(0)));

    vf a = pick(last, splat(22), factorial_argument(x));
    factorial_terms f = log2_factorial(a);
    a = with_sign(a, x);
    NEXT_STAGE(a, divisor, f.slope, f.whole, f.small);
    doublings d = signed_doublings(f, a);
    NEXT_STAGE(divisor, d.notch, d.k, d.r);
    vf power = unscaled_power(d, POLYNOMIAL(d.r, EXP2_RISE), true);
    return times_far_power(power / divisor, d.k + splat(lift));
}

#if LANE_BITS == 64

/* Gamma(x) digamma(x), which may be normal where Gamma(x) is not. Digamma leaves little of the bound,
 * so Gamma is a pair here. */
INLINE vf gamma_slope_real(vf x, guard *g)
{
    without_stages(g);
    vf a = factorial_argument(x);
    doublings d = signed_doublings(log2_factorial(a), with_sign(a, x));
    vf base = lookup(EXP_POWERS, d.notch), rise = POLYNOMIAL(d.r, EXP2_RISE);
    pair top = {mad(base, rise, base), mad(base, rise, base - mad(base, rise, base))};
    vf bottom = a;
    vm negative = lt(x, splat(0));
    if (meets(g, negative)) {
        top = pick_pair(negative, pair_mul(top, pair_scaled(constant_pair(SINPI_LEAD), splat(4))),
                        top);
        bottom = pick(negative, sinpi_real(x, g), bottom);
    }
    pair gamma = pair_div(top, pair_of(bottom));
    vf factor = digamma_real(x, g);
    vf y = mad(gamma.hi, factor, pick(is_finite(factor), gamma.lo * factor, factor));
    y = times_far_power(y, d.k);
    vm tiny = lt(magnitude(x), splat(LEAST_FACTORIAL));
    meets(g, tiny);
    if (!g->careful)
        return y;
    return pick(tiny, splat(-1) / x / x, pick(both(negative, eq(nearest(x), x)), splat(NAN), y));
}

#endif

#endif
