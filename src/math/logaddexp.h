/* log(e^a + e^b) and its base-2 form, in f64 lanes.
 * Method  The larger, plus log(1 + e^-d) with d their distance, all in pairs. The two terms cancel
 *         where e^a + e^b is near 1, and the error is then some 2^-57 of the terms. f32 data needs pairs
 *         only there, and more precision still where the terms cancel almost wholly. */
#ifndef LW_MATH_LOGADDEXP_H
#define LW_MATH_LOGADDEXP_H

#include "math/exp.h"
#include "math/log_series.h"

#if LANE_BITS == 64

/* e^x - less, for a less of 0 or 1, to some 80 bits. It is multiplied by 18!, which makes whole
 * numbers of the Taylor coefficients. */
#define FACTORIAL_18 6402373705728000.0
INLINE pair long_exp(pair x, real less)
{
    vf k = nearest(within(x.hi * splat(LOG2_E[0]), 1000));
    pair r = pair_add(x, pair_negated(exact_product(k, splat(LN_2[0]))));
    r = pair_tidied((pair){r.hi, mad(k, splat(-LN_2[1]), r.lo)});
    pair sum = r;
    real coefficient = 1;
    for (int n = 18; n > 1; n--) {
        coefficient *= n;
        sum = pair_mul(pair_add(sum, pair_of(splat(coefficient))), r);
    }
    vf power = two_to(k);
    return pair_add(pair_scaled(sum, power),
                    pair_times(exact_sum(power, splat(-less)), splat(FACTORIAL_18)));
}

/* For a sum so near 1 that its logarithm is its excess. */
INLINE vf log_of_sum_near_1(vf larger, vf smaller, bool base_2)
{
    pair unit = base_2 ? constant_pair(LN_2) : pair_of(splat(1));
    pair excess =
        pair_add(long_exp(pair_times(unit, larger), 1), long_exp(pair_times(unit, smaller), 0));
    return pair_round(excess) / (unit.hi * splat(FACTORIAL_18));
}

INLINE vf log_of_sum(vf a, vf b, bool base_2, guard *g)
{
    vf larger = greater(a, b);
    pair gap = exact_sum(lesser(b, a), -larger);
    vm rare = not_lt(-gap.hi, splat(1100));
    if (meets(g, rare)) /* equal infinities have no gap, and NaN must stay */
        gap =
            pick_pair(rare, pair_of(pick(eq(a, b), splat(0), greater(splat(-1100), gap.hi))), gap);
    exp_split s = split_for_exp(base_2 ? pair_mul(gap, constant_pair(LN_2)) : gap, g);
    NEXT_STAGE(larger, s.notch, s.r);
    pair lifted = exp_pair_of(s), small = {exp_unscale(lifted.hi, s), exp_unscale(lifted.lo, s)};

    pair u = ordered_sum(splat(1), small.hi);
    vf extra;
    log_split split = near_one(split_for_log(u.hi), u.hi, u.lo + small.lo, small, &extra, g);
    NEXT_STAGE(larger, u.hi, split.notch, split.r, extra);
    pair rise = pair_tidied(log_pair(split, extra));
    if (base_2) /* equal terms give exactly 1 more, even where that is 0 */
        rise = pick_pair(both(eq(u.hi, splat(2)), is_zero(extra)), pair_of(splat(1)),
                         pair_mul(rise, constant_pair(LOG2_E)));
    if (base_2 && s.scaled) { /* the factor goes on before the underflow */
        vf tiny = exp_unscale(pair_round(pair_mul(lifted, constant_pair(LOG2_E))), s);
        rise = pick_pair(lt(s.doublings, splat(0)), pair_of(tiny), rise);
    }
    vf y = pair_round(pair_add(pair_of(larger), rise));
    vm cancelled = lt(magnitude(y), larger * splat(-0x1p-28));
    if (is_widened(g) && meets(g, cancelled))
        y = pick(cancelled, log_of_sum_near_1(larger, lesser(b, a), base_2), y);
    return g->careful ? pick(both(is_infinite(larger), eq(gap.hi, gap.hi)), larger, y) : y;
}

/* For f32 data, plain f64 is enough unless the terms cancel. log(1 + e) = 2 atanh(e / (2 + e)). */
INLINE vf widened_log_of_sum(vf a, vf b, bool base_2, guard *g)
{
    const real vanishing = -200, unit = base_2 ? LN_2[0] : 1;
    vf larger = greater(a, b), gap = pick(eq(a, b), splat(0), lesser(b, a) - larger);
    doublings d = doublings_in_nats(greater(splat(vanishing), gap) * splat(unit), 0);
    NEXT_STAGE(larger, d.notch, d.r);
    vf e = power_of(d, POLYNOMIAL(d.r, EXP_RISE), false);
    vf s = e / (e + splat(2));
    NEXT_STAGE(larger, s);
    vf y = mad(s * splat(1 / unit), POLYNOMIAL(s * s, LOG_OF_SUM_SERIES), larger);
    vm cancelled = lt(magnitude(y), larger * splat(-0x1p-14));
    return meets(g, cancelled) ? pick(cancelled, log_of_sum(a, b, base_2, g), y) : y;
}

INLINE vf logaddexp_real(vf a, vf b, guard *g)
{
    return is_widened(g) ? widened_log_of_sum(a, b, false, g) : log_of_sum(a, b, false, g);
}

INLINE vf logaddexp2_real(vf a, vf b, guard *g)
{
    return is_widened(g) ? widened_log_of_sum(a, b, true, g) : log_of_sum(a, b, true, g);
}

#endif

#endif
