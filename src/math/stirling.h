/* Gamma(x) and its derivative.
 * Method  With a = |x|, Stirling's series gives the logarithm of Gamma(a + 2) as a pair. Its exponential
 *         is divided by a (a + 1), in pairs too, so that every factorial that the dtype holds is exact.
 *         A negative x reflects, and is rare to the loop. */
#ifndef LW_MATH_STIRLING_H
#define LW_MATH_STIRLING_H

#include "math/exp_core.h"
#include "math/fields.h"
#include "math/fit/stirling.h"
#include "math/gamma.h"
#include "math/half_turns.h"
#include "math/log_core.h"

/* log Gamma(a + 2), from the logarithm of that sum as it rounds, and its reciprocal v. */
INLINE pair stirling_sum(vf a, pair logarithm, vf v)
{
    vf z = a + splat(2), lost = a - (z - splat(2));
    vf series = POLYNOMIAL(v * v, STIRLING_SERIES), constant = splat(STIRLING_CONSTANT[0]);
    vf offset = mad(v, series, constant);
    vf small = mad(v, series, constant - offset) + splat(STIRLING_CONSTANT[1]);
    small = mad(lost, mad(v, splat(-0.55F), logarithm.hi), small); /* times the slope at z */
    pair product = pair_times((pair){logarithm.hi - splat(1), logarithm.lo}, z - splat(0.5F));
    return pair_add(product, (pair){offset, small});
}

/* Below this Gamma(x) is 1/x. */
#define GAMMA_TINY BY_PRECISION(0x1p-30F, 0x1p-60)

/* Gamma(x) is 2^doublings times the value, if x is neither tiny nor a pole. */
typedef struct {
    pair value;
    vf doublings;
} gamma_split;

INLINE gamma_split split_gamma(vf x, guard *g)
{
    const real out_of_range = BY_PRECISION(60, 200);
    bool met = meets(g, lt(x, splat(GAMMA_TINY)));
    vf a = lesser(splat(out_of_range), met ? magnitude(x) : x);
    log_split u = split_for_log(a + splat(2));
    vf inverse = splat(1) / (u.r + splat(2)), v = splat(1) / (a + splat(2));
    NEXT_STAGE(a, u.notch, u.r, inverse, v);
    pair exponent = stirling_sum(a, precise_log(u, inverse), v);
    NEXT_STAGE(a, exponent.hi, exponent.lo);
    exp_split s = split_for_exp(met ? pair_times_sign(exponent, x) : exponent, g);
    pair next = {a + splat(1), a - ((a + splat(1)) - splat(1))};
    pair top = exp_pair_of(s), bottom = pair_times(next, a);
    vm negative = lt(x, splat(0));
    if (met) { /* pi (a + 1) / (sin(pi x) Gamma(a + 2)) */
        pair pi = pair_scaled(constant_pair(SINPI_LEAD), splat(4));
        top = pick_pair(negative, pair_mul(top, pair_mul(pi, next)), top);
        bottom = pick_pair(negative, pair_of(sinpi_real(x, g)), bottom);
    }
    return (gamma_split){pair_div(top, bottom), s.doublings};
}

INLINE vf finish_gamma(vf y, gamma_split s, vf x, vf near_zero, const guard *g)
{
    if (!g->careful)
        return y;
    vm pole = both(lt(x, splat(0)), eq(nearest(x), x));
    y = pick(pole, splat(NAN), times_power_once(y, s.doublings));
    return pick(lt(magnitude(x), splat(GAMMA_TINY)), near_zero, y);
}

INLINE vf gamma_real(vf x, guard *g)
{
    gamma_split s = split_gamma(x, g);
    return finish_gamma(pair_round(s.value), s, x, reciprocal_of_any(x, g), g);
}

/* Gamma(x) digamma(x), which may be normal where Gamma(x) is not. */
INLINE vf gamma_slope_real(vf x, guard *g)
{
    without_stages(g);
    gamma_split s = split_gamma(x, g);
    vf factor = digamma_real(x, g);
    vf y = mad(s.value.hi, factor, pick(is_finite(factor), s.value.lo * factor, factor));
    return finish_gamma(y, s, x, splat(-1) / x / x, g);
}

#endif
