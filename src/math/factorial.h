/* What gamma and lgamma share: Gamma(x) is a! / x for a positive x, and 1 / (a! sin(pi x) / pi) for a
 * negative one, with a = |x|.
 * Method  Stirling's formula gives log2 a!. With z = a + 1 and the terms of log2_core.h, 2 z s is
 *         (z - c)(1 + s), so that all but the pivot's terms are small, and need no pairs. */
#ifndef LW_MATH_FACTORIAL_H
#define LW_MATH_FACTORIAL_H

#include "math/fit/stirling.h"
#include "math/log2_core.h"
#include "math/ratio.h"

/* log2 a! = a slope + whole + small. Sixteenths add to whole without error, up to MOST_FACTORIAL. */
typedef struct {
    vf slope, whole, small;
} factorial_terms;

/* From here on Gamma is infinite or zero, even next to a pole. */
#define MOST_FACTORIAL BY_PRECISION(44, 200)

/* Below this a! is 1. */
#define LEAST_FACTORIAL BY_PRECISION(0x1p-30F, 0x1p-60)

INLINE factorial_terms log2_factorial(vf a)
{
    const vf per_nat = splat(PIVOT_SLOPE / 2);
    vf z = a + splat(1), weight = a + splat(0.5F);
    pivot p = pivot_near(z);
    pair base = log2_of_pivot(p.notch);
    vf gap = a - (p.c - splat(1)), s = gap / (z + p.c), square = s * s;
    vf whole =
        mad(p.c, splat(-STIRLING_SLOPE[0]), mad(base.hi, splat(0.5F), splat(STIRLING_CONSTANT[0])));
    vf lows =
        mad(weight, base.lo, mad(p.c, splat(-STIRLING_SLOPE[1]), splat(STIRLING_CONSTANT[1])));
    vf curve = horner(square, PIVOT_REST + 1, COUNT_OF(PIVOT_REST) - 1);
    vf rest = RATIO(a, STIRLING_REST);
    return (factorial_terms){
        base.hi, whole,
        mad(s, mad(weight * square, curve, mad(gap, per_nat, -per_nat)), lows) + rest};
}

/* Adding this to a negative number rounds it, and leaves its parity in the last bit. Every number
 * below it is whole. */
#define NEGATIVE_ROUNDER BY_PRECISION(-0x1p23F, -0x1p52)

/* Given minus t^2, this is sin(pi t) / pi times the factor over t. */
INLINE vf mirror_sine(vf factor, vf minus_square)
{
    return mad(tiny_product(factor, minus_square), POLYNOMIAL(minus_square, MIRROR_SINE), factor);
}

#endif
