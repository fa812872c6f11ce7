/* The activations that are made of pieces: relu, leaky relu, softsign, elu and the hard ones. */
#ifndef LW_MATH_RECTIFIERS_H
#define LW_MATH_RECTIFIERS_H

#include "math/tails.h"

INLINE vf relu_real(vf x, NO_GUARD) { return pick(le(x, splat(0)), splat(0), x); }

INLINE vf leaky_relu_real(vf x, vf slope, NO_GUARD) { return pick(lt(splat(0), x), x, x * slope); }

/* The product with a rounded 1/6 is exact wherever the quotient is, so ties stay ties. */
INLINE vf hardsigmoid_real(vf x, NO_GUARD)
{
    return lesser(splat(1), (greater(splat(-3), x) + splat(3)) * splat((real)1 / 6));
}

INLINE vf hardswish_real(vf x, guard *g) { return greater(splat(-3), x) * hardsigmoid_real(x, g); }

INLINE vf softsign_real(vf x, NO_GUARD) { return x / (magnitude(x) + splat(1)); }

/* a b c d 2^k, whatever the range of the partial products. The first is between the square roots of
 * the least and the largest normal numbers. */
INLINE vf wide_product(vf a, vf b, vf c, vf d, vf k)
{
    const vf factors[] = {b, c, d};
    UNROLLED
    for (int i = 0; i < COUNT_OF(factors); i++) {
        vf exponent = exponent_of(magnitude(factors[i]));
        a *= factors[i] * two_to(-exponent);
        k += exponent;
    }
    return times_power(a, k);
}

/* The exponent's rounding matters only where it underflows, or where a negative input_scale makes
 * it large. */
INLINE vf elu_real(vf x, vf negative_scale, vf scale, vf input_scale, guard *g)
{
    vf below = lesser(splat(0), x), t = input_scale * below, base;
    vm tiny = both(lt(magnitude(t), splat(LEAST_NORMAL)), lt(x, splat(0)));
    vm growing = lt(splat(0.5F), t);
    bool met = meets(g, either(tiny, growing));
    vf factor = pick(lt(splat(0), x), scale, negative_scale);
    pair rise = exact_rise(greater(splat(-50), t), &base);
    NEXT_STAGE(x, t, factor, base, rise.hi, rise.lo);
    vf y = factor * pick(lt(splat(0), x), x, expm1_of(t, base, rise));
    if (!met)
        return y;
    exp_split s = split_for_tail(exact_product(input_scale, below), g);
    pair e = exp_pair_of(s);
    vf large = wide_product((e.hi - splat(1)) + e.lo, factor, splat(1), splat(1), s.doublings);
    vf small = wide_product(splat(1), factor, input_scale, x, splat(0));
    return pick(tiny, small, pick(growing, large, y));
}

INLINE vf elu_grad_real(vf x, vf negative_scale, vf input_scale, vf dy, guard *g)
{
    exp_split s = split_for_tail(exact_product(input_scale, x), g);
    vf factor = negative_scale * input_scale;
    vf e = exp_of(s), slope = factor * e;
    vm rare = either(is_abnormal(magnitude(factor)), is_abnormal(magnitude(slope)));
    if (s.scaled)
        rare = either(rare, ne(s.doublings, splat(0)));
    if (!meets(g, rare))
        return dy * slope;
    return pick(rare, wide_product(e, negative_scale, input_scale, dy, s.doublings), dy * slope);
}

#endif
