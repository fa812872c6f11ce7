/* Short forms of functions for f16 and bf16, with nothing compensated and no test for ties. Their
 * coefficients were moved until every input rounds correctly, so any change needs a new search. */
#ifndef LW_MATH_HALVES_H
#define LW_MATH_HALVES_H

#include "math/asin.h"
#include "math/cos.h"
#include "math/exp.h"
#include "math/fit/halves.h"
#include "math/log_series.h"
#include "math/sinh.h"

#if LANE_BITS == 32

/* The fit is a factor near 1, which gives the search room, the logarithm of 2, and the series. */
INLINE vf log_of_half(vf x, const real *fit, int count, guard *g)
{
    log_terms t = reduce_for_log(x, g);
    NEXT_STAGE(t.k, t.m);
    t = terms_of_log(t.k, t.m);
    NEXT_STAGE(t.k, t.s);
    vf rest = t.s * horner(t.s * t.s, fit + 2, count - 2);
    return mad(t.k, splat(fit[1] / DOUBLING), rest) * splat(fit[0]);
}

INLINE vf log_half(vf x, guard *g) { return log_of_half(x, LOG_HALF, COUNT_OF(LOG_HALF), g); }
INLINE vf log2_half(vf x, guard *g) { return log_of_half(x, LOG2_HALF, COUNT_OF(LOG2_HALF), g); }
INLINE vf log10_half(vf x, guard *g) { return log_of_half(x, LOG10_HALF, COUNT_OF(LOG10_HALF), g); }

/* For an f16, x = k octave + r. This gives r, and 2^k as the power. For a bf16 that could overflow. */
INLINE vf less_octaves(vf x, real octave, vf *power, guard *g)
{
    x = within(x, 32);
    vf rounder = splat(ROUNDER + EXPONENT_BIAS);
    vf rounded = octave == 1 ? x + rounder : mad(x, splat(1 / octave), rounder);
    vf r = octave == 1 ? x - (rounded - rounder) : mad(rounded - rounder, splat(-octave), x);
    *power = power_of_two(bits_of(rounded));
    NEXT_STAGE(r, *power);
    return r;
}

INLINE vf exp_half(vf x, guard *g)
{
    if (!is_f16(g))
        return exp_real(x, g);
    vf power, r = less_octaves(x, OCTAVE[0], &power, g);
    return mad(power, POLYNOMIAL(r, EXP_HALF), power);
}

INLINE vf exp2_half(vf x, guard *g)
{
    if (!is_f16(g))
        return exp2_real(x, g);
    vf power, r = less_octaves(x, 1, &power, g);
    return mad(power, POLYNOMIAL(r, EXP2_HALF), power);
}

/* (2^k - 1) + 2^k (e^r - 1) */
INLINE vf expm1_half(vf x, guard *g)
{
    if (!is_f16(g))
        return expm1_real(x, g);
    vf power, r = less_octaves(x, OCTAVE[0], &power, g);
    return mad(power, r * mad(r, POLYNOMIAL(r, EXPM1_HALF), splat(1)), -(splat(1) - power));
}

INLINE vf cosh_half(vf x, guard *g)
{
    half_octaves o = reduce_half_to_octaves(x, g);
    vf even = (o.up + o.down) * POLYNOMIAL(o.r * o.r, COSH_HALF_EVEN);
    return mad((o.up - o.down) * o.r, POLYNOMIAL(o.r * o.r, COSH_HALF_ODD), even);
}

/* x = (k - 1/2) pi + r, and then cos x is sin r or minus that. A bf16 may be too large for this. */
INLINE vf cos_half(vf x, guard *g)
{
    if (!is_f16(g))
        return cos_real(x, g);
    vf rounded = mad(x, splat(NOTCHES_PER_RADIAN / 8), splat(0.5F)) + splat(ROUNDER);
    vf k = (rounded - splat(ROUNDER)) - splat(0.5F);
    vf r = mad(k, splat(-8 * NOTCH[1]), mad(k, splat(-8 * NOTCH[0]), x));
    vu odd = bits_of(rounded) << 31;
    NEXT_STAGE(r, odd);
    return from_bits(bits_of(r * POLYNOMIAL(r * r, COS_HALF)) ^ odd);
}

INLINE vf acos_half(vf x, guard *g)
{
    vf chord = root(splat(1) - magnitude(x));
    NEXT_STAGE(x, chord);
    vf base = pick(lt(x, splat(0)), splat(4 * QUARTER_PI[0]), splat(0));
    return mad(pick(lt(x, splat(0)), -chord, chord), POLYNOMIAL(magnitude(x), ACOS_HALF), base);
}

#endif

#endif
