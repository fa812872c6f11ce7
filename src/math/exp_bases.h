/* 10^x, and the complex 2^z.
 * Method  The first is as e^x in exp.h. The second is e^(z ln 2), whose real part is a pair. The angle
 *         y ln 2 is reduced before it is formed, by notches of pi / (8 ln 2). */
#ifndef LW_MATH_EXP_BASES_H
#define LW_MATH_EXP_BASES_H

#include "math/exp.h"
#include "math/fit/exp_bases.h"
#include "math/log_core.h"

INLINE doublings doublings_in_decades(vf x)
{
    vf rounded = mad(x, splat(DOUBLINGS_PER_DECADE), splat(NOTCH_ROUNDER));
    vf k = rounded - splat(NOTCH_ROUNDER);
    vf r = mad(k, splat(-DECADES_PER_DOUBLING[1]), mad(k, splat(-DECADES_PER_DOUBLING[0]), x));
    return (doublings){bits_of(rounded), k, r};
}

INLINE vf exp10_real(vf x, guard *g)
{
    bool scaling = needs_scaling(doublings_in_decades(x), EXPONENT_BIAS - 2, g);
    doublings d =
        doublings_in_decades(scaling ? within(x, MOST_DOUBLINGS / DOUBLINGS_PER_DECADE) : x);
    NEXT_STAGE(d.notch, d.k, d.r);
    return power_of(d, POLYNOMIAL(d.r, EXP10_RISE), scaling);
}

#if LANE_BITS == 64

/* y ln 2, as reduce_angle() would give it. */
INLINE angle reduce_binary_angle(vf y, guard *g)
{
    vf rounded = mad(y, splat(EXP2_NOTCHES_PER_UNIT), splat(ROUNDER)), k = rounded - splat(ROUNDER);
    angle a = reduce_ordinary(y, rounded, k, EXP2_NOTCH);
    pair rest = pair_mul((pair){a.r, -a.excess}, constant_pair(LN_2));
    return unless_huge((angle){a.notch, rest.hi, -rest.lo}, y, k, TURNS_PER_DOUBLING, g);
}

INLINE vcomplex exp2_complex(vcomplex z, guard *g)
{
    exp_split x = split_for_exp(pair_times(constant_pair(LN_2), z.re), g);
    vcomplex w = exp_turned(x, reduce_binary_angle(z.im, g));
    /* A tiny angle would lose bits to underflow, which a large modulus would show. */
    vf linear = exp_unscale(exp_of(x) * splat(LN_2[0]) * z.im, x);
    w.im = pick(lt(magnitude(z.im), splat(0x1p-900)), linear, w.im);
    return with_exp_specials(w, z, g);
}

#endif

#endif
