/* e^x, 2^x, e^(x - m) and e^x - 1.
 * Method  As in exp_core.h. The first two need no table of rounding errors: their table holds
 *         2^(j/16) times a factor that makes every entry nearly exact, and the polynomial divides by it. */
#ifndef LW_MATH_EXP_H
#define LW_MATH_EXP_H

#include "math/angle.h"
#include "math/exp_core.h"
#include "math/fit/exp.h"

#define DOUBLINGS_PER_NAT (EXP_NOTCHES_PER_UNIT / 16)

/* The argument is k doublings + r, and k is a multiple of 1/16 that the low bits of notch count too. */
typedef struct {
    vu notch;
    vf k, r;
} doublings;

/* The notch gets an offset, in doublings. */
INLINE doublings doublings_in_nats(vf x, real offset)
{
    vf rounder = splat(NOTCH_ROUNDER + offset);
    vf rounded = mad(x, splat(DOUBLINGS_PER_NAT), rounder), k = rounded - rounder;
    vf r = mad(k, splat(-16 * EXP_NOTCH[1]), mad(k, splat(-16 * EXP_NOTCH[0]), x));
    return (doublings){bits_of(rounded), k, r};
}

INLINE doublings doublings_in_bits(vf x)
{
    vf rounded = x + splat(NOTCH_ROUNDER), k = rounded - splat(NOTCH_ROUNDER);
    return (doublings){bits_of(rounded), k, x - k};
}

/* Past so many doublings, results are zero or infinite. */
enum { MOST_DOUBLINGS = EXPONENT_BIAS + FRACTION_BITS + 4 };

/* Whether a result may leave the normal range, which it cannot within so many doublings. */
INLINE bool needs_scaling(doublings d, real most, guard *g)
{
    vm far;
    return meets_beyond(g, d.k, most, &far);
}

/* 2^k (1 + rise). With scaling, 2^floor(k) is left out. */
INLINE vf unscaled_power(doublings d, vf rise, bool scaling)
{
    vf base = scaling ? lookup(EXP_POWERS, d.notch) : with_octaves(EXP_POWERS_BIASED, d.notch);
    return mad(base, rise, base);
}

INLINE vf power_of(doublings d, vf rise, bool scaling)
{
    vf y = unscaled_power(d, rise, scaling);
    return scaling ? scaled_by_floor(y, d.k) : y;
}

INLINE vf exp_real(vf x, guard *g)
{
    bool scaling = needs_scaling(doublings_in_nats(x, 0), EXPONENT_BIAS - 2, g);
    doublings d = doublings_in_nats(scaling ? within(x, MOST_DOUBLINGS / DOUBLINGS_PER_NAT) : x, 0);
    NEXT_STAGE(d.notch, d.k, d.r);
    return power_of(d, POLYNOMIAL(d.r, EXP_RISE), scaling);
}

INLINE vf exp2_real(vf x, guard *g)
{
    bool scaling = needs_scaling(doublings_in_bits(x), EXPONENT_BIAS - 2, g);
    doublings d = doublings_in_bits(scaling ? within(x, MOST_DOUBLINGS) : x);
    NEXT_STAGE(d.notch, d.k, d.r);
    return power_of(d, POLYNOMIAL(d.r, EXP2_RISE), scaling);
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

INLINE vf expm1_real(vf x, guard *g)
{
    vf base, clamped = greater(splat(-50), x);
    vf notches = rounded_notches(clamped, EXP_NOTCHES_PER_UNIT) - splat(ROUNDER);
    vm far;
    bool met = meets_beyond(g, notches, BY_PRECISION(80, 700) * EXP_NOTCHES_PER_UNIT, &far);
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
