/* log(e^a + e^b) and its base-2 form, in f64 lanes.
 * Method  The larger, plus log(1 + e^-d) with d their distance, all in pairs. The two terms cancel
 *         where e^a + e^b is near 1, and the error is then some 2^-57 of the terms. */
#ifndef LW_MATH_LOGADDEXP_H
#define LW_MATH_LOGADDEXP_H

#include "math/exponential.h"
#include "math/logarithm.h"

#if LANE_BITS == 64

INLINE vf log_of_sum(vf a, vf b, bool base_2, guard *g)
{
    vf larger = greater(a, b);
    pair gap = exact_sum(lesser(b, a), -larger);
    vm rare = not_lt(-gap.hi, splat(1100));
    if (meets(g, rare)) /* equal infinities have no gap, and NaN must stay */
        gap =
            pick_pair(rare, pair_of(pick(eq(a, b), splat(0), greater(splat(-1100), gap.hi))), gap);
    exp_split s = split_for_exp(base_2 ? pair_mul(gap, constant_pair(LN_2)) : gap, g);
    NEXT_STAGE(larger, s.step, s.r);
    pair lifted = exp_pair_of(s), small = {exp_unscale(lifted.hi, s), exp_unscale(lifted.lo, s)};

    pair u = ordered_sum(splat(1), small.hi);
    vf extra;
    log_split split = near_one(split_for_log(u.hi), u.hi, u.lo + small.lo, small, &extra);
    NEXT_STAGE(larger, u.hi, split.step, split.r, extra);
    pair rise = pair_tidied(log_pair(split, extra));
    if (base_2) /* equal terms give exactly 1 more, even where that is 0 */
        rise = pick_pair(both(eq(u.hi, splat(2)), is_zero(extra)), pair_of(splat(1)),
                         pair_mul(rise, constant_pair(LOG2_E)));
    if (base_2 && s.scaled) { /* the factor goes on before the underflow */
        vf tiny = exp_unscale(pair_round(pair_mul(lifted, constant_pair(LOG2_E))), s);
        rise = pick_pair(lt(s.doublings, splat(0)), pair_of(tiny), rise);
    }
    vf y = pair_round(pair_add(pair_of(larger), rise));
    return g->careful ? pick(both(is_infinite(larger), eq(gap.hi, gap.hi)), larger, y) : y;
}

INLINE vf logaddexp_real(vf a, vf b, guard *g) { return log_of_sum(a, b, false, g); }
INLINE vf logaddexp2_real(vf a, vf b, guard *g) { return log_of_sum(a, b, true, g); }

#endif

#endif
