/* log |Gamma(x)| and its derivatives, digamma and trigamma.
 * Method  Large x: Stirling's formula, with a correction in 1/x. Small x: a polynomial with the roots
 *         divided out, at x or x + 1. Both polynomials are pieces of one table. Negative x is reflected,
 *         and is rare to the loop. Its terms cancel at the negative roots, where the error is
 *         therefore absolute. */
#ifndef LW_MATH_GAMMA_H
#define LW_MATH_GAMMA_H

#include "math/factorial.h"
#include "math/fit/gamma.h"
#include "math/log_series.h"
#include "math/piecewise.h"

/* x, or 1 - x where x is negative. */
INLINE pair reflected(vf x, vm negative)
{
    return pick_pair(negative, exact_sum(splat(1), -x), pair_of(x));
}

INLINE vf lgamma_real(vf x, guard *g)
{
    /* Negative lanes are rare to the logarithm, which tells the hurried copy. */
    vm negative = lt(x, splat(0));
    const bool reflecting = g->careful && meets(g, negative);
    vf near = greater(splat(NEGATIVE_ROUNDER), x), d = magnitude(near - nearest(near));
    log_terms t =
        reduce_for_log(reflecting ? pick(negative, mirror_sine(d, tiny_product(-d, d)), x) : x, g);
    if (reflecting) { /* -log(a! sin(pi a) / pi), where the terms that cancel are exact */
        vf a = greater(splat(LEAST_FACTORIAL), -near);
        factorial_terms f = log2_factorial(a);
        vf k = mad(a, f.slope, mad(t.k, splat(1 / DOUBLING), f.whole)) + f.small;
        t.k = pick(negative, k * splat(DOUBLING), t.k);
        if (!any(not_lt(x, splat(0))))
            return -natural_log(t);
    }

    vf at = pick(lt(x, splat(0.5F)), x, x - splat(1));
    vu piece = piece_by_bits(lesser(at + splat(1), splat(7)), 2);
    vm small = lt(x, splat(4));
    vf roots = pick(small, mad(at, at, -at), splat(1));
    vf weight = pick(small, pick(lt(x, splat(0.5F)), splat(-1), splat(0)), x - splat(0.5F));
    at =
        pick(small, at, splat(1) / (g->careful ? lesser(greater(x, splat(1)), splat(0x1p70F)) : x));
    NEXT_STAGE(t.k, t.f, t.s, at, piece, roots, weight);
    vf logarithm = natural_log(t), fitted = tiny_product(roots, PIECEWISE(at, piece, LGAMMA));
    vf y = mad(weight, pick(lt(splat(0), weight), logarithm - splat(1), logarithm), fitted);
    return reflecting ? pick(negative, -logarithm, y) : y;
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
