/* e^z - 1.
 * Method  The real part is (e^x - 1) cos y - (1 - cos y). Near the curve e^x cos y = 1 those terms
 *         cancel. There it is e^x (cos y - e^-x), with that difference in twice the precision. */
#ifndef LW_MATH_COMPLEX_EXPM1_H
#define LW_MATH_COMPLEX_EXPM1_H

#include "math/exp.h"
#include "math/fit/complex_expm1.h"

#if LANE_BITS == 64

/* The sum of x^i / (first + step i)! for i below the count. Only the leading terms need pairs. */
INLINE pair factorial_series(pair x, int first, int step, int leading, int count)
{
    vf rest = splat(INVERSE_FACTORIALS[first + step * (count - 1)]);
    UNROLLED
    for (int i = count - 2; i >= leading; i--)
        rest = mad(rest, x.hi, splat(INVERSE_FACTORIALS[first + step * i]));
    pair sum = pair_of(rest);
    UNROLLED
    for (int i = leading - 1; i >= 0; i--) {
        const int n = first + step * i;
        pair product = pair_mul(sum, x);
        sum = ordered_sum(splat(INVERSE_FACTORIALS[n]), product.hi);
        sum.lo += product.lo + splat(INVERSE_FACTORIALS_LO[n]);
    }
    return sum;
}

/* A value at the nearest notch, and what it lacks. At the notch 0 both of the next two start from 1,
 * so their difference keeps its digits however small it is. */
typedef struct {
    pair start, change;
} from_notch;

INLINE pair cosine_at(vu notch)
{
    return (pair){lookup_odd(NOTCH_COSINE, notch), -lookup_odd(NOTCH_COSINE_ERROR, notch)};
}

INLINE from_notch precise_cosine(angle a)
{
    pair r = exact_sum(a.r, -a.excess), w = pair_negated(pair_mul(r, r));
    pair even = pair_mul(w, factorial_series(w, 2, 2, 5, 10)); /* cos r - 1 */
    pair odd = pair_mul(r, factorial_series(w, 1, 2, 6, 10));  /* sin r */
    pair cosine = cosine_at(a.notch), minus_sine = cosine_at(a.notch + 4);
    return (from_notch){cosine, pair_add(pair_mul(cosine, even), pair_mul(minus_sine, odd))};
}

/* For an x that is not far. */
INLINE from_notch precise_exp(vf x)
{
    vf rounded = rounded_notches(x, EXP_NOTCHES_PER_UNIT), k = rounded - splat(ROUNDER);
    pair r =
        pair_add(pair_of(mad(k, splat(-EXP_NOTCH[0]), x)), exact_product(k, splat(-EXP_NOTCH[1])));
    vf base = exp_base(bits_of(rounded));
    pair start = {base, base * lookup(EXP_BASE_ERROR, bits_of(rounded))};
    return (from_notch){start, pair_mul(start, pair_mul(r, factorial_series(r, 1, 1, 7, 13)))};
}

INLINE vf difference_of(from_notch a, from_notch b)
{
    return pair_round(pair_add(pair_add(a.start, pair_negated(b.start)),
                               pair_add(a.change, pair_negated(b.change))));
}

/* 1 - cos y, or where that would cancel, sin^2 y / (1 + cos y). */
INLINE pair versine_of(pair sine, pair cosine)
{
    pair sum = pair_add(pair_of(splat(1)), pair_times_sign(cosine, cosine.hi));
    return pick_pair(lt(splat(0), cosine.hi), pair_div(pair_mul(sine, sine), sum), sum);
}

INLINE vcomplex expm1_complex(vcomplex z, guard *g)
{
    const real large = 64; /* from there on, e^x - 1 is e^x, and no cosine is as small as e^-x */
    without_stages(g);
    angle b = reduce_angle(z.im, g);
    exp_split a = split_for_exp(pair_of(z.re), g);
    vcomplex power = with_exp_specials(exp_turned(a, b), z, g);

    pair cosine = pair_tidied(sine_pair_of(quarter_turn_on(b)));
    pair versine = versine_of(pair_tidied(sine_pair_of(b)), cosine);
    vf x = within(z.re, large), growth = expm1_real(x, g);
    vf loss = mad(-growth, cosine.hi, versine.hi) + mad(-growth, cosine.lo, versine.lo);
    vf re = pick(is_zero(z.im), growth, -loss); /* -0 where only the versine's underflow is left */

    /* Widened data has digits to spare. */
    vm cancels = both(both(lt(splat(0), x), lt(splat(0), cosine.hi)),
                      lt(magnitude(re), versine.hi * splat(is_widened(g) ? 0x1p-16 : 2)));
    if (meets(g, cancels))
        re = pick(cancels, exp_of(a) * difference_of(precise_cosine(b), precise_exp(-x)), re);
    return (vcomplex){pick(lt(magnitude(x), splat(large)), re, power.re - splat(1)), power.im};
}

#endif

#endif
