/* e^x, e^(x - m), 2^x and e^x - 1. The method is in exp_core.h. */
#ifndef LW_MATH_EXP_H
#define LW_MATH_EXP_H

#include "math/angle.h"
#include "math/exp_core.h"

INLINE vf exp_real(vf x, guard *g)
{
    exp_split s = split_for_exp(pair_of(x), g);
    NEXT_STAGE(s.notch, s.r);
    return exp_unscale(exp_of(s), s);
}

/* e^(x - m), from the exact difference. Softmax meets results that underflow all the time, so they
 * are not rare here: every result is computed 2^lift too large, and brought down at the end. */
INLINE vf exp_diff_real(vf x, vf m, guard *g)
{
    const real lift = BY_PRECISION(32, 64), rounder = ROUNDER + 16 * lift;
    const real vanishing = BY_PRECISION(-104, -746), highest = BY_PRECISION(64, 660);
    vf gap = x - m, from_m = gap - x;
    pair exact = {gap, (x - (gap - from_m)) - (m + from_m)};
    vm rare = not_lt(gap, splat(highest));
    bool met = meets(g, rare);
    vf rounded = mad(gap, splat(EXP_NOTCHES_PER_UNIT), splat(rounder));
    exp_split s = {bits_of(rounded), less_notches(exact, rounded - splat(rounder)), splat(0),
                   false};
    NEXT_STAGE(gap, s.notch, s.r);
    vf y = without_lift(pick(lt(splat(vanishing), gap), exp_of(s), splat(0)), lift);
    if (!met)
        return y;
    s = split_for_exp(exact, g);
    return pick(rare, exp_unscale(exp_of(s), s), y);
}

INLINE vf exp2_real(vf x, guard *g)
{
    vf rounded = rounded_notches(x, 16);
    vm far;
    bool scaled = meets_beyond(g, rounded - splat(ROUNDER), MOST_EXP_NOTCHES, &far);
    if (scaled)
        rounded = rounded_notches(x = within(x, EXP_CEILING), 16);
    vf r = mad(rounded - splat(ROUNDER), splat(-0.0625F), x);
    exp_split s =
        scaled ? split_far(rounded, r, far) : (exp_split){bits_of(rounded), r, splat(0), false};
    NEXT_STAGE(s.notch, s.r);
    vf base = exp_base(s.notch);
    return exp_unscale(
        mad(base, mad(s.r, POLYNOMIAL(s.r, EXP2_SLOPE), lookup(EXP_BASE_ERROR, s.notch)), base), s);
}

INLINE vf expm1_real(vf x, guard *g)
{
    vf base, clamped = greater(splat(-50), x);
    vm far = lt(splat(BY_PRECISION(80, 700)), x);
    bool met = meets(g, far);
    pair rise = exact_rise(clamped, &base);
    NEXT_STAGE(x, base, rise.hi, rise.lo);
    vf y = expm1_of(x, base, rise);
    return met ? pick(far, exp_real(x, g), y) : y;
}

#if LANE_BITS == 64

/* e^x (cos b + i sin b), for the given reductions of x and b. */
INLINE vcomplex exp_turned(exp_split x, angle b)
{
    vf size = exp_of(x);
    return (vcomplex){exp_unscale(size * cosine_of(b), x), exp_unscale(size * sine_of(b), x)};
}

/* Amends w, an exponential of z, where z is not finite. */
INLINE vcomplex with_exp_specials(vcomplex w, vcomplex z, guard *g)
{
    if (meets(g, is_nan(w.re))) {
        vm lost = both(is_nan(w.re), is_infinite(z.re)), vanishing = both(lost, lt(z.re, splat(0)));
        w.re = pick(vanishing, splat(0), pick(lost, z.re, w.re));
        w.im = pick(either(vanishing, is_zero(z.im)), zero_like(z.im), w.im);
    }
    return w;
}

INLINE vcomplex exp_complex(vcomplex z, guard *g)
{
    vcomplex w = exp_turned(split_for_exp(pair_of(z.re), g), reduce_angle(z.im, g));
    return with_exp_specials(w, z, g);
}

#endif

#endif
