/* The core of the exponentials.
 * Method  x = (16 k + j) ln 2 / 16 + r, and e^x = 2^k 2^(j/16) (1 + p): a table, its rounding
 *         errors, and a short polynomial.
 * Domain  Where 2^k would leave the exponent range, results are scaled. */
#ifndef LW_MATH_EXP_CORE_H
#define LW_MATH_EXP_CORE_H

#include "math/fit/exp_core.h"
#include "math/pair.h"
#include "math/scaling.h"

/* The argument is notches ln 2 / 16 + r + doublings ln 2, with the notches in the low bits of
 * `notch`. */
typedef struct {
    vu notch;
    vf r, doublings;
    bool scaled; /* or doublings is zero */
} exp_split;

enum { MOST_EXP_NOTCHES = 16 * (EXPONENT_BIAS - 2) };

/* Far lanes keep enough of their exponent to lift a subnormal factor clear. */
INLINE exp_split split_far(vf rounded, vf r, vm far)
{
    vf k = rounded - splat(ROUNDER);
    vf doublings = pick(far,
                        nearest(k * splat(0.0625F)) -
                            pick(lt(k, splat(0)), splat(0), splat((real)(EXPONENT_BIAS - 1) / 2)),
                        splat(0));
    return (exp_split){bits_of(mad(doublings, splat(-16), rounded)), r, doublings, true};
}

INLINE vf rounded_notches(vf x, real notches_per_unit)
{
    return mad(x, splat(notches_per_unit), splat(ROUNDER));
}

INLINE vf within(vf x, real limit) { return lesser(splat(limit), greater(splat(-limit), x)); }

INLINE pair pair_within(pair x, real limit)
{
    return (pair){within(x.hi, limit), pick(lt(magnitude(x.hi), splat(limit)), x.lo, splat(0))};
}

/* x - k ln 2 / 16 */
INLINE vf less_notches(pair x, vf k)
{
    return mad(k, splat(-EXP_NOTCH[1]), mad(k, splat(-EXP_NOTCH[0]), x.hi)) + x.lo;
}

/* Lanes past this many notches are far, and x stops at the ceiling. */
INLINE exp_split split_within(pair x, real most_notches, real ceiling, guard *g)
{
    vf rounded = rounded_notches(x.hi, EXP_NOTCHES_PER_UNIT);
    vm far;
    bool scaled = meets_beyond(g, rounded - splat(ROUNDER), most_notches, &far);
    if (scaled) {
        x = pair_within(x, ceiling);
        rounded = rounded_notches(x.hi, EXP_NOTCHES_PER_UNIT);
    }
    vf r = less_notches(x, rounded - splat(ROUNDER));
    return scaled ? split_far(rounded, r, far) : (exp_split){bits_of(rounded), r, splat(0), false};
}

/* x.lo must be within a few last places of x.hi. */
INLINE exp_split split_for_exp(pair x, guard *g)
{
    return split_within(x, MOST_EXP_NOTCHES, EXP_CEILING, g);
}

/* An entry of a biased table, times 2 to the notch's whole octaves. */
INLINE vf with_octaves(const real *biased, vu notch)
{
    return from_bits(bits_of(lookup(biased, notch)) + (notch << (FRACTION_BITS - 4)));
}

INLINE vf exp_base(vu notch) { return with_octaves(EXP_BASE, notch); }

/* The value is base (1 + this). */
INLINE vf exp_rise(exp_split s)
{
    return mad(s.r, POLYNOMIAL(s.r, EXP_SLOPE), lookup(EXP_BASE_ERROR, s.notch));
}

/* These are still to be given to exp_unscale(), after any other factor has been applied. */
INLINE vf exp_of(exp_split s) { return mad(exp_base(s.notch), exp_rise(s), exp_base(s.notch)); }

INLINE pair exp_pair_of(exp_split s)
{
    vf base = exp_base(s.notch), y = exp_of(s);
    return (pair){y, mad(base, exp_rise(s), base - y)};
}

INLINE vf exp_unscale(vf value, exp_split s)
{
    if (!s.scaled)
        return value;
    vm under = lt(s.doublings, splat(0));
    vf half = nearest(greater(s.doublings, splat(0)) * splat(0.5F));
    vf rest = pick(under, greater(s.doublings + splat(EXPONENT_BIAS - 1), splat(-64)),
                   s.doublings - half);
    value = value * two_to(half) * two_to(rest);
    return pick(under, times_least_normal(value), value);
}

/* e^x = base (1 + hi + lo), with hi exact and so good near 0. Not for the far lanes. */
INLINE pair exact_rise(vf x, vf *base)
{
    vf rounded = rounded_notches(x, EXP_NOTCHES_PER_UNIT), k = rounded - splat(ROUNDER);
    vf exact = mad(k, splat(-EXP_NOTCH[0]), x), r = mad(k, splat(-EXP_NOTCH[1]), exact);
    vf error = mad(k, splat(-EXP_NOTCH[1]), lookup(EXP_BASE_ERROR, bits_of(rounded)));
    *base = exp_base(bits_of(rounded));
    return (pair){
        exact,
        mad(r, mad(r, POLYNOMIAL(r, EXP_CURVE), lookup(EXP_BASE_ERROR, bits_of(rounded))), error)};
}

/* e^x - 1, from exact_rise(). */
INLINE vf expm1_of(vf x, vf base, pair rise)
{
    pair lead = exact_sum(base, splat(-1));
    return with_sign(lead.hi + mad(base, rise.hi, mad(base, rise.lo, lead.lo)), x);
}

#endif
