/* The core of the logarithms.
 * Method  u = 2^k m. A table gives an inverse of m so short that r = m inverse - 1 is exact, and
 *         the logarithm of that inverse as two reals. A polynomial gives log(1 + r). */
#ifndef LW_MATH_LOG_CORE_H
#define LW_MATH_LOG_CORE_H

#include "math/fit/log_core.h"
#include "math/pair.h"
#include "math/scaling.h"

/* u = 2^k (1 + r) / LOG_INVERSE[j], with notch = 16 k + j. */
typedef struct {
    vu notch;
    vf r;
} log_split;

/* For a positive normal u. */
INLINE log_split split_for_log(vf u)
{
    const int notch_bit = FRACTION_BITS - 4;
    vu centred = bits_of(u) + (LOG_CENTRING - bits_of(splat(1)));
    vu notch = shifted_signed(centred, notch_bit);
    vf m = from_bits(bits_of(u) - (centred & ~FRACTION_MASK));
    return (log_split){notch, mad(m, lookup(LOG_INVERSE, notch), splat(-1))};
}

INLINE log_split times_two_to(log_split u, vu k) { return (log_split){u.notch + (k << 4), u.r}; }

/* For any u, if with_log_specials() follows. */
INLINE log_split split_any(vf u, guard *g)
{
    if (!meets(g, is_abnormal(u)))
        return split_for_log(u);
    vm subnormal = lt(u, splat(LEAST_NORMAL));
    return times_two_to(split_for_log(pick(subnormal, lifted_subnormal(u), u)),
                        pick_word(subnormal, splat_word((word)1 - EXPONENT_BIAS), splat_word(0)));
}

INLINE vf with_log_specials(vf y, vf u, const guard *g)
{
    if (!g->careful)
        return y;
    return pick(lt(splat(0), u), pick(eq(u, splat(INFINITY)), u, y),
                pick(is_zero(u), splat(-INFINITY), splat(NAN)));
}

/* Amends the split of u for a number that is u + lost, and also 1 + excess. Near 1 the second is the
 * better, and the split there has the notch 0. */
INLINE log_split near_one(log_split split, vf u, vf lost, pair excess, vf *extra, const guard *g)
{
    vm near = lt(magnitude(excess.hi), splat(0x1p-7F));
    if (g->careful) /* very near, what was lost may be subnormal, and slow to divide */
        lost = pick(lt(magnitude(excess.hi), splat(0x1p-8F)), splat(0), lost);
    *extra = pick(near, excess.lo, error_over(lost, u));
    return (log_split){split.notch, pick(near, excess.hi, split.r)};
}

/* The logarithm of all but 1 + r. hi is exact. */
INLINE pair log_of_notches(vu notch)
{
    vf notches = small_to_real(notch);
    return (pair){mad(notches, splat(LOG_NOTCH[0]), lookup(LOG_HI, notch)),
                  mad(notches, splat(LOG_NOTCH[1]), lookup(LOG_LO, notch))};
}

INLINE vf log_curve(vf r, vf square, vf tail)
{
    return mad(square, SPLIT_POLYNOMIAL(r, square, LOG_CURVE), tail);
}

/* log u + extra, for an extra no larger than the rounding error of u would make it. */
INLINE vf log_plus(log_split u, vf extra)
{
    pair notches = log_of_notches(u.notch);
    return notches.hi + (u.r + log_curve(u.r, u.r * u.r, notches.lo + extra));
}

/* The same, good to about a fifth of an ULP. lo may be a few hundredths of hi. */
INLINE pair log_pair(log_split u, vf extra)
{
    pair notches = log_of_notches(u.notch), head = ordered_sum(notches.hi, u.r);
    return (pair){head.hi, log_curve(u.r, tiny_product(u.r, u.r), notches.lo + extra) + head.lo};
}

/* Good to some ten bits past the working precision, from the series of atanh. inverse is 1 / (2 + r). */
INLINE pair precise_log(log_split u, vf inverse)
{
    vf s = u.r * inverse, square = s * s, twice = s + s;
    vf missing = mad(-s, u.r, u.r - twice) * (inverse + inverse); /* from 2s */
    pair notches = log_of_notches(u.notch), head = ordered_sum(notches.hi, twice);
    vf small = (notches.lo + head.lo) + missing;
    return ordered_sum(head.hi, mad(square, mad(s, POLYNOMIAL(square, LOG_ATANH), missing), small));
}

/* e^y = cosh y + sinh y, and in extra what its logarithm lacks, where cosh_y is the rounded root. */
INLINE vf exponential_from(vf sinh_y, vf cosh_y, vf *extra)
{
    pair u = ordered_sum(cosh_y, sinh_y);
    vf twice = cosh_y + cosh_y;
    vf residual = mad(u.lo, twice, mad(sinh_y, sinh_y, mad(-cosh_y, cosh_y, splat(1))));
    *extra = error_over(residual, twice * u.hi);
    return u.hi;
}

#endif
