/* x^y, and its derivative in x.
 * Method  exp(y log x), with the logarithm and the product as pairs: the exponential magnifies
 *         their error by up to the exponent range. Special values follow C17 F.10.4.4.
 *         Small whole and half exponents have a method of their own, in small_powers.h. */
#ifndef LW_MATH_POW_H
#define LW_MATH_POW_H

#include "math/exp.h"
#include "math/log.h"
#include "math/small_powers.h"

INLINE vm is_complex_power(vf x, vf y)
{
    return both(both(lt(x, splat(0)), is_finite(x)), ne(nearest(y), y));
}

INLINE vf with_pow_specials(vf power, vf x, vf y)
{
    vf size = magnitude(x);
    vm whole = eq(nearest(y), y), odd = both(whole, ne(nearest(y * splat(0.5F)), y * splat(0.5F)));
    vm extreme = either(is_infinite(y), either(is_zero(x), is_infinite(x)));
    vf growth = (size - splat(1)) * y; /* for its sign, which says infinity or zero */
    power = pick(extreme, pick(lt(splat(0), growth), splat(INFINITY), splat(0)), power);
    power = pick(eq(size, splat(1)), splat(1), power);
    power = pick(odd, times_sign(power, x), power);
    power = pick(either(is_complex_power(x, y), either(is_nan(x), is_nan(y))), splat(NAN), power);
    return pick(either(is_zero(y), eq(x, splat(1))), splat(1), power);
}

INLINE vm is_special_power(vf x, vf y)
{
    return either(is_abnormal(x), not_lt(magnitude(y), splat(INFINITY)));
}

INLINE vf power_by_logarithm(vf x, vf y, guard *g)
{
    bool special = meets(g, is_special_power(x, y));
    log_split u = special ? split_any(magnitude(x), g) : split_for_log(x);
    vf inverse = splat(1) / (u.r + splat(2));
    NEXT_STAGE(y, u.notch, u.r, inverse);
    pair product = pair_times(precise_log(u, inverse), y);
    NEXT_STAGE(product.hi, product.lo);
    exp_split s = split_for_exp(product, g);
    vf power = exp_unscale(exp_of(s), s);
    return special ? with_pow_specials(power, x, y) : power;
}

/* For one lane. The CPU's kernels put the same parts together in loops of their own. */
INLINE vf pow_real(vf x, vf y, guard *g)
{
    if (any(is_small_exponent(y))) {
        vm others;
        vf power = small_power(x, y, &others);
        if (!any(others))
            return power;
    }
    return power_by_logarithm(x, y, g);
}

/* y - 1 may be rounded, so whether it is whole or odd is read from y. */
INLINE vf with_pow_slope_specials(vf slope, vf x, vf y)
{
    vm regular = both(both(is_finite(x), is_finite(y)), ne(x, splat(0)));
    slope = pick(regular, slope, y * with_pow_specials(splat(1), magnitude(x), y - splat(1)));
    vm even = both(is_finite(y), is_zero(mad(nearest(y * splat(0.5F)), splat(-2), y)));
    slope = pick(even, times_sign(slope, x), slope);
    return pick(is_zero(y), y, pick(is_complex_power(x, y), splat(NAN), slope));
}

/* y e^s. Where e^s underflows, the exponent of a large y is taken into its scaling. */
INLINE vf times_exp(vf y, exp_split s)
{
    if (s.scaled) {
        vm under = lt(s.doublings, splat(0));
        y = pick(under, within(y, BY_PRECISION(0x1p40F, 0x1p64)), y); /* past this, 0 either way */
        vf k = pick(under, exponent_of(greater(magnitude(y), splat(1))), splat(0));
        y *= two_to(-k);
        s.doublings += k;
    }
    return exp_unscale(y * exp_of(s), s);
}

INLINE vf pow_slope_real(vf x, vf y, guard *g)
{
    bool special = meets(g, is_special_power(x, y));
    log_split u = special ? split_any(magnitude(x), g) : split_for_log(x);
    vf inverse = splat(1) / (u.r + splat(2));
    NEXT_STAGE(y, u.notch, u.r, inverse);
    pair product = pair_mul(precise_log(u, inverse), exact_sum(y, splat(-1)));
    NEXT_STAGE(y, product.hi, product.lo);
    vf slope = times_exp(y, split_for_exp(product, g));
    return special ? with_pow_slope_specials(slope, x, y) : slope;
}

#if LANE_BITS == 64

INLINE vcomplex pow_complex(vcomplex z, vcomplex w, guard *g)
{
    squared_modulus m = square_modulus(z, g);
    log_split u = times_two_to(split_for_log(m.u), m.doublings);
    pair log_size = precise_log(u, splat(1) / (u.r + splat(2)));
    log_size = pair_scaled(exact_sum(log_size.hi, log_size.lo + m.lost / m.u), splat(0.5));
    pair turn = precise_argument(
        g->careful ? normalised(z, pick(is_extreme(z), octave_of(z), splat(0))) : z);

    pair growth = pair_add(pair_times(log_size, w.re), pair_times(turn, -w.im));
    pair phase = pair_add(pair_times(turn, w.re), pair_times(log_size, w.im));
    growth = exact_sum(growth.hi, growth.lo);
    phase = exact_sum(phase.hi, phase.lo);
    angle b = reduce_angle(phase.hi, g);
    pair r = exact_sum(b.r, within(phase.lo, 0x1p-7));
    b = (angle){b.notch, r.hi, b.excess - r.lo};
    vcomplex power = exp_turned(split_for_exp(growth, g), b);

    vm rare = either(is_nan(taxicab(power)), either(is_zero(m.u), is_zero(taxicab(w))));
    if (!meets(g, rare))
        return power;
    /* Zero, infinity and overflow, as exp(w log z) has them; a real exponent turns a zero nowhere. */
    vcomplex logarithm = log_complex(z, g);
    vcomplex plain = {mad(w.re, logarithm.re, -(w.im * logarithm.im)),
                      mad(w.re, logarithm.im, pick(is_zero(w.im), w.im, w.im * logarithm.re))};
    power = pick_complex(rare, exp_complex(plain, g), power);
    return pick_complex(is_zero(taxicab(w)), (vcomplex){splat(1), splat(0)}, power);
}

#endif

#endif
