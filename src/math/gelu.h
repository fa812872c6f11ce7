/* gelu x = x Phi(x), its tanh form, and their gradients.
 * Method  Below 0, gelu and its derivative are each e^(-x^2/2) times a polynomial in pieces. Above,
 *         gelu x = x + gelu(-x). The tanh form is x sigmoid(u), with the cubic u as a pair. */
#ifndef LW_MATH_GELU_H
#define LW_MATH_GELU_H

#include "math/fit/gelu.h"
#include "math/piecewise.h"
#include "math/sigmoid.h"

/* From here on, both forms round to x and their derivatives to 1. Stopping there spares large
 * arguments the far lanes' care. */
INLINE vf below_gelu_top(vf x) { return lesser(splat(BY_PRECISION(6.5F, 9.5)), x); }

typedef struct {
    vf a; /* |x|, within the table */
    vu piece;
    exp_split bell; /* e^(-a^2/2) */
} gelu_split;

/* The range is what a table adds to a to find its piece, and where it ends. */
INLINE gelu_split split_for_gelu(vf x, const real *range, guard *g)
{
    vf a = magnitude(below_gelu_top(x));
    if (g->careful)
        a = lesser(splat(range[1]), a);
    exp_split bell = split_for_tail(exact_product(a, a * splat(-0.5F)), g);
    return (gelu_split){a, piece_by_bits(a + splat(range[0]), 2), bell};
}

INLINE vf gelu_real(vf x, guard *g)
{
    gelu_split s = split_for_gelu(x, GELU_RANGE, g);
    NEXT_STAGE(x, s.a, s.piece, s.bell.notch, s.bell.r);
    vf y = mad(-PIECEWISE(s.a, s.piece, GELU), exp_of(s.bell), greater(splat(-0.0F), x));
    return with_decay(y, s.bell);
}

INLINE vf gelu_grad_real(vf x, vf dy, guard *g)
{
    gelu_split s = split_for_gelu(x, GELU_SLOPE_RANGE, g);
    NEXT_STAGE(x, dy, s.a, s.piece, s.bell.notch, s.bell.r);
    vf factor = PIECEWISE(s.a, s.piece, GELU_SLOPE), base = exp_base(s.bell.notch);
    vf below = mad(factor, base, factor * (base * exp_rise(s.bell)));
    return with_decay(dy * pick(lt(x, splat(0)), below, splat(1) - below), s.bell);
}

/* c x (x^2 + d), from the parts of c and then of d. */
INLINE pair odd_cubic(vf x, const real *parts)
{
    vf hi = mad(x, x, splat(parts[2]));
    pair quadratic = {hi, mad(x, x, splat(parts[2]) - hi) + splat(parts[3])};
    return pair_mul(pair_times(constant_pair(parts), x), quadratic);
}

INLINE vf gelu_tanh_real(vf x, guard *g)
{
    return gated(x, odd_cubic(below_gelu_top(x), GELU_EXPONENT), g);
}

INLINE vf gelu_tanh_grad_real(vf x, vf dy, guard *g)
{
    x = below_gelu_top(x);
    return gated_grad(odd_cubic(x, GELU_EXPONENT), odd_cubic(x, GELU_STEEPNESS), GELU_TANH_ROOT, dy,
                      g);
}

#endif
