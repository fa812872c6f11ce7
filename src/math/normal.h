/* The logarithm of the normal distribution function ndtr x, erfcx x = e^(x^2) erfc x, and their
 * derivatives.
 * Method  For a >= 0, ndtr(-a) = e^(-a^2/2) / D, where D is sqrt(2 pi) a plus an excess that falls from 2
 *         to 0: a ratio of polynomials with positive terms, and no table. erfcx is 2 / D on another
 *         scale. The other sign follows by reflection. */
#ifndef LW_MATH_NORMAL_H
#define LW_MATH_NORMAL_H

#include "math/exp_core.h"
#include "math/fit/normal.h"
#include "math/log_core.h"
#include "math/ratio.h"

/* Past the first the excess is lost beside a, and past the second ndtr(-a) has underflowed. */
#define NORMAL_FLAT BY_PRECISION(0x1p24F, 0x1p60)
#define NORMAL_VANISHED BY_PRECISION(14.5F, 39)

INLINE vf normal_excess(vf a) { return mad(-a, RATIO(a, NORMAL_FALL), splat(2)); }
INLINE vf normal_divisor(vf a) { return mad(a, splat(ROOT_OF_2_PI), normal_excess(a)); }

/* e^(-a^2/2) */
INLINE exp_split split_for_bell(vf a, guard *g)
{
    return split_for_exp(exact_product(a, a * splat(-0.5F)), g);
}

INLINE vf short_of_flat(vf a) { return lesser(splat(NORMAL_FLAT), a); }

/* Below 0 the logarithm and its derivative need no exponential, and get that of 0. */
INLINE exp_split split_for_upper_tail(vf x, guard *g)
{
    return split_for_bell(lesser(splat(NORMAL_VANISHED), greater(splat(0), x)), g);
}

/* -x^2/2 - log D below 0, and log(1 - tail) above. */
INLINE vf log_ndtr_real(vf x, guard *g)
{
    exp_split s = split_for_upper_tail(x, g);
    vf divisor = normal_divisor(short_of_flat(magnitude(x)));
    NEXT_STAGE(x, divisor, s.notch, s.r);
    pair tail = pair_div(exp_pair_of(s), pair_of(divisor));
    NEXT_STAGE(x, divisor, tail.hi, tail.lo);
    vm negative = lt(x, splat(0));
    vf rest = splat(1) - tail.hi, lost = ((splat(1) - rest) - tail.hi) - tail.lo;
    vf extra = mad(lost, mad(tail.hi + tail.hi, tail.hi, tail.hi), lost); /* about lost / rest */
    vf logarithm =
        log_plus(split_for_log(pick(negative, divisor, rest)), pick(negative, splat(0), extra));
    vf y = pick(negative, mad(x * splat(-0.5F), x, -logarithm), logarithm);
    /* A huge x^2/2 may be a tie in bf16, and not even f64 sees log D break it. */
    if (g->digits == 8)
        y = pick(lt(x, splat(-0x1p20F)), y * splat(1 + 0x1p-19F), y);
    if (!s.scaled)
        return y;
    return pick(lt(s.doublings, splat(0)), -exp_unscale(pair_round(tail), s), y);
}

/* The density over ndtr: D / sqrt(2 pi) below 0, and the density over 1 - tail above. */
INLINE vf log_ndtr_slope_real(vf x, guard *g)
{
    exp_split s = split_for_upper_tail(x, g);
    vf a = short_of_flat(magnitude(x)), excess = normal_excess(a);
    vf divisor = mad(a, splat(ROOT_OF_2_PI), excess);
    pair bell = exp_pair_of(s);
    vf tail = exp_unscale(bell.hi / divisor, s);
    pair scaled_rest = pair_times(ordered_sum(splat(1), -tail), splat(ROOT_OF_2_PI));
    vf above = exp_unscale(pair_round(pair_div(bell, scaled_rest)), s);
    return pick(lt(x, splat(0)), excess / splat(ROOT_OF_2_PI) - x, above);
}

/* e^(x^2) below 0, and 1 above. */
INLINE exp_split split_for_reflection(vf x, guard *g)
{
    vf below = lesser(splat(0), x);
    return split_for_exp(exact_product(below, below), g);
}

INLINE vf erfcx_real(vf x, guard *g)
{
    exp_split growth = split_for_reflection(x, g);
    vf excess = normal_excess(short_of_flat(magnitude(x) * splat(ROOT_OF_2)));
    NEXT_STAGE(x, excess, growth.notch, growth.r);
    /* A quarter of D, which cannot overflow. */
    vf y = splat(0.5F) / mad(magnitude(x), splat(ROOT_OF_PI / 2), excess * splat(0.25F));
    return pick(lt(x, splat(0)), mad(exp_unscale(exp_of(growth), growth), splat(2), -y), y);
}

/* 2x erfcx x - 2 / sqrt(pi) would cancel above 0, so this has a fit of its own. */
INLINE vf erfcx_slope_real(vf x, guard *g)
{
    exp_split growth = split_for_reflection(x, g);
    vf a = short_of_flat(magnitude(x)), excess = mad(a, RATIO(a, ERFCX_RISE), splat(0.5F));
    vf y = -pair_round(pair_div(constant_pair(INVERSE_ROOT_OF_PI), pair_of(mad(a, a, excess))));
    vm far = lt(splat(NORMAL_FLAT), x);
    if (meets(g, far))
        y = pick(far, splat(-1) / (x * splat(ROOT_OF_PI)) / x, y);
    return pick(lt(x, splat(0)), mad(exp_unscale(exp_of(growth), growth), x * splat(4), y), y);
}

#endif
