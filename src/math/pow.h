/* x^y, and its derivative in x.
 * Method  2^(y log2 x), with the logarithm as a pair: the exponential magnifies its error by up to
 *         the exponent range. Special values follow C17 F.10.4.4.
 *         Small whole and half exponents have a method of their own, in small_powers.h. */
#ifndef LW_MATH_POW_H
#define LW_MATH_POW_H

#include "math/exp.h"
#include "math/log.h"
#include "math/log2_core.h"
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

/* The plain method serves while neither x nor the power is more doublings than this from 1. */
enum { MOST_PLAIN_DOUBLINGS = EXPONENT_BIAS - 7 };
#define MOST_PLAIN_BASE BY_PRECISION(0x1p120F, 0x1p1016)

/* This exponent takes every base but 1 out of range. */
#define VAST_EXPONENT BY_PRECISION(0x1p40F, 0x1p70)

/* The power is (2^doublings x)^y with the sign of `marks`, which is a zero; or else both are NaN. */
typedef struct {
    vf x, y, doublings, marks;
} power_terms;

/* Gives any power a plain x and a finite y. */
INLINE power_terms plain_terms(vf x, vf y)
{
    vf size = magnitude(x), half = tiny_product(y, splat(0.5F));
    vm broken = ne(nearest(y), y), matters = ne(y, splat(0));
    vf marks = pick(ne(nearest(half), half), with_sign(splat(0), x), splat(0));
    vm lost = either(both(is_nan(x), matters), both(is_nan(y), ne(x, splat(1))));
    vm undefined = either(lost, both(broken, both(lt(x, splat(0)), lt(splat(-INFINITY), x))));
    marks = pick(undefined, splat(NAN), pick(broken, splat(0), marks));

    vm extreme = both(matters, eq(size + size, size));
    y = pick(extreme, with_sign(splat(VAST_EXPONENT), y),
             lesser(greater(y, splat(-VAST_EXPONENT)), splat(VAST_EXPONENT)));
    const vf least = splat(1 / (2 * MOST_PLAIN_BASE)), most = splat(2 * MOST_PLAIN_BASE);
    vm tiny = lt(size, least), huge = lt(most, size);
    size = tiny_product(size, pick(tiny, splat(0x1p60F), pick(huge, splat(0x1p-60F), splat(1))));
    return (power_terms){lesser(greater(size, least), most), y,
                         pick(tiny, splat(-60), pick(huge, splat(60), splat(0))), marks};
}

INLINE vm is_unplain_power(vf x, vf y)
{
    return either(is_outside(x, 1 / MOST_PLAIN_BASE, MOST_PLAIN_BASE),
                  not_lt(magnitude(y), splat(VAST_EXPONENT)));
}

/* With `thorough`, every lane is served without a branch, and none is rare. */
INLINE vf power_by_logarithm(vf x, vf y, bool thorough, guard *g)
{
    bool special = thorough || (g->careful && meets(g, is_unplain_power(x, y)));
    power_terms t = special ? plain_terms(x, y) : (power_terms){x, y, NOTHING, splat(0)};
    pivot p = pivot_near(t.x);
    vf gap = t.x - p.c, twice = p.c + p.c, inverse = splat(1) / (t.x + p.c);
    pair base = log2_of_pivot(p.notch);
    base.hi += t.doublings;
    vm far;
    if (!thorough && !g->careful) /* the hurried copy has a cheaper test of x */
        meets_beyond(g, base.hi, MOST_PLAIN_DOUBLINGS, &far);
    NEXT_STAGE(t.y, t.marks, gap, twice, inverse, base.hi, base.lo);

    /* The division's error moves the cubic term too, which only f64's range of exponents shows. */
    vf s = gap * inverse, square = s * s, slope = splat(PIVOT_SLOPE);
    vf excess = mad(s, gap, mad(s, twice, -gap)), hi = mad(s, slope, base.hi);
    vf lo = mad(s, POLYNOMIAL(square, PIVOT_REST), mad(s, slope, base.hi - hi) + base.lo);
    lo = mad(-excess, inverse * BY_PRECISION(slope, mad(square, slope, slope)), lo);
    NEXT_STAGE(t.y, t.marks, hi, lo);

    /* If x is 1 and y is not finite, the product is NaN. lesser() makes that lane far. */
    const vf rounder = splat(NOTCH_ROUNDER), most = splat(MOST_DOUBLINGS);
    vf rounded = lesser(mad(t.y, hi + lo, rounder), rounder + most);
    bool scaling = thorough || meets_beyond(g, rounded - rounder, MOST_PLAIN_DOUBLINGS, &far);
    if (scaling)
        rounded = greater(rounded, rounder - most);
    vf k = rounded - rounder, r = mad(t.y, lo, mad(t.y, hi, -k));
    doublings d = {bits_of(rounded), k, scaling ? within(r, 0.0625F) : r};
    vf power = power_of(d, POLYNOMIAL(d.r, EXP2_RISE), scaling);
    if (!special)
        return power;
    return pick(is_nan(t.marks), t.marks, from_bits(bits_of(power) | bits_of(t.marks)));
}

/* The CPU's kernels put the same parts together in loops of their own. */
INLINE vf pow_real(vf x, vf y, guard *g)
{
    without_stages(g);
    vm others = no_lanes();
    vf small = y;
    const bool has_small = any(is_small_exponent(y));
    if (has_small) {
        small = small_power(x, y, &others);
        if (!any(others))
            return small;
    }
    vf power = power_by_logarithm(x, y, false, g);
    return has_small ? pick(others, power, small) : power;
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
