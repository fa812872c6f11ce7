/* log |Gamma(x)| and its derivatives, digamma and trigamma.
 * Method  Large x: Stirling's formula in pairs, with a correction in 1/x. Small x: a polynomial with
 *         the roots divided out, at x or x + 1. Both polynomials are pieces of one table. Negative x
 *         reflects to 1 - x, and is rare to the loop. Its terms cancel at the negative roots, where
 *         the error is therefore absolute. */
#ifndef LW_MATH_GAMMA_H
#define LW_MATH_GAMMA_H

#include "math/angle.h"
#include "math/fit/gamma.h"
#include "math/log_core.h"
#include "math/piecewise.h"

/* x, or 1 - x where x is negative. */
INLINE pair reflected(vf x, vm negative)
{
    return pick_pair(negative, exact_sum(splat(1), -x), pair_of(x));
}

INLINE vf lgamma_real(vf x, guard *g)
{
    vm negative = lt(x, splat(0));
    bool reflecting = meets(g, negative);
    pair z = reflecting ? reflected(x, negative) : pair_of(x);
    vm small = lt(magnitude(x), splat(2.5F)), lifted = lt(x, splat(0.5F));
    if (reflecting)
        small = both(small, le(splat(0), x));
    vf v = reciprocal_of_any(z.hi, g), q = pick(lifted, x, x - splat(1));
    vf at = pick(small, q, v);
    vu piece = pick_word(small, piece_by_value(mad(q, splat(4), splat(2)), 8) + 8,
                         piece_by_value(v * splat(8), 8));
    vf fitted = PIECEWISE(at, piece, LGAMMA);

    /* (z - 1/2)(log z - 1) + the fit, which holds the constants */
    pair logarithm = pair_tidied(log_pair(split_any(z.hi, g), NOTHING)),
         less_one = exact_sum(logarithm.hi, splat(-1));
    less_one.lo += logarithm.lo;
    pair shifted_z = ordered_sum(z.hi, splat(-0.5F)), product = pair_mul(less_one, shifted_z);
    pair large = exact_sum(product.hi, fitted);
    large.lo += product.lo;
    vf y = pick(small, mad(mad(q, q, -q), fitted, pick(lifted, -logarithm.hi, splat(0))),
                pair_round(large));

    if (reflecting) {
        vf sine = magnitude(sine_of(angle_of_half_turns(x, NOTHING)));
        vm tiny = lt(-x, splat(0x1p-60F)); /* where pi x might be subnormal */
        pair log_sine = pair_tidied(log_pair(split_any(pick(tiny, -x, sine), g), NOTHING));
        large.lo += z.lo * mad(v, splat(-0.55F), logarithm.hi); /* times the slope at z */
        pair sum = pair_add(pick_pair(tiny, pair_of(splat(0)),
                                      pair_add(constant_pair(LOG_PI), pair_negated(large))),
                            pair_negated(log_sine));
        y = pick(negative, pick(eq(nearest(x), x), splat(INFINITY), pair_round(sum)), y);
    }
    vm lost = is_nan(y);
    if (meets(g, lost) || g->careful) /* overflow, and the pole at 0 */
        y = pick(is_nan(x), x,
                 pick(either(lost, either(is_zero(x), is_infinite(x))), splat(INFINITY), y));
    return y;
}

INLINE vf digamma_real(vf x, guard *g)
{
    vm negative = lt(x, splat(0));
    bool reflecting = meets(g, negative);
    pair z = reflecting ? reflected(x, negative) : pair_of(x);
    vm small = lt(magnitude(x), splat(2)), lifted = lt(x, splat(1));
    if (reflecting)
        small = both(small, le(splat(0), x));
    vf v = reciprocal_of_any(z.hi, g), q = pick(lifted, x, x - splat(1));
    vf at = pick(small, q, v), eighths = g->careful ? tiny_product(at, splat(8)) : at * splat(8);
    vu piece = piece_by_value(eighths, 8) + pick_word(small, splat_word(8), splat_word(0));
    vf fitted = PIECEWISE(at, piece, DIGAMMA);

    pair large = log_pair(split_any(z.hi, g), z.lo * v);
    vf from_root = (q - splat(DIGAMMA_ROOT_LESS_1[0])) - splat(DIGAMMA_ROOT_LESS_1[1]);
    large.lo = mad(-v, fitted, large.lo);
    vf y = pick(small, mad(from_root, fitted, pick(lifted, -v, splat(0))), pair_round(large));

    if (reflecting) { /* less pi cot(pi d) */
        vf d = x - nearest(x), pole = splat(1) / d;
        pair sum = exact_sum(large.hi, -pole);
        pair rest = exact_sum(large.lo, d * POLYNOMIAL(d * d, COTANGENT));
        vf reflection = (sum.hi + rest.hi) + mad(mad(pole, d, splat(-1)), pole, sum.lo + rest.lo);
        y = pick(negative, pick(both(is_infinite(pole), ne(d, splat(0))), -pole, reflection), y);
    }
    return g->careful ? pick(either(eq(x, splat(INFINITY)), is_nan(x)), x, y) : y;
}

/* Trigamma has no roots, so its error is relative for a negative x too. */
INLINE vf trigamma_real(vf x, guard *g)
{
    vm negative = lt(x, splat(0));
    bool reflecting = meets(g, negative);
    vf z = reflecting ? pick(negative, splat(1) - x, x) : x, v = splat(1) / z;
    vm small = lt(z, splat(1));
    vf at = pick(small, z, v);
    vu piece = piece_by_value(at * splat(8), 8) + pick_word(small, splat_word(8), splat_word(0));
    vf fitted = PIECEWISE(at, piece, TRIGAMMA);
    vf y = mad(v, pick(small, v, v * fitted), pick(small, fitted, v));

    if (reflecting) { /* (pi / sin(pi d))^2, less that */
        vf d = x - nearest(x), pole = splat(1) / d;
        y = pick(negative, mad(pole, pole, POLYNOMIAL(d * d, COSECANT) - y), y);
    }
    return y;
}

#endif
