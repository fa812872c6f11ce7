/* sqrt(a^2 + b^2).
 * Method  The root of the sum, with the larger square exact. If the two are within a factor of 2, the
 *         sum is 2ab + (a - b)^2 instead. Either way the term that is rounded is a fifth of it at most.
 * Domain  Where the sum would leave the normal range, both are scaled by a power of two. */
#ifndef LW_MATH_HYPOT_H
#define LW_MATH_HYPOT_H

#include "math/scaling.h"

/* NaN if either is. */
INLINE vf sum_of_squares(vf larger, vf smaller)
{
    vf gap = larger - smaller, rest = lesser(smaller, gap);
    return mad(larger, pick(lt(gap, smaller), smaller + smaller, larger), rest * rest);
}

INLINE vf hypot_real(vf a, vf b, guard *g)
{
    const real top = BY_PRECISION(0x1p50F, 0x1p480);
    vf larger = greater(magnitude(a), magnitude(b)), smaller = lesser(magnitude(b), magnitude(a));
    vm rare = both(is_outside(larger, 1 / top, top), ne(larger, splat(0)));
    if (!meets(g, rare))
        return root(sum_of_squares(larger, smaller));
    vm subnormal = lt(larger, splat(LEAST_NORMAL));
    larger = pick(subnormal, lifted_subnormal(larger), larger);
    smaller = pick(subnormal, lifted_subnormal(smaller), smaller);
    vf k = pick(rare, exponent_of(larger), splat(0));
    vf y = root(sum_of_squares(larger * two_to(-k), smaller * two_to(-k))) * two_to(k);
    y = pick(subnormal, without_lift(y, EXPONENT_BIAS - 1), y);
    y = pick(is_nan(magnitude(a) + magnitude(b)), splat(NAN), y);
    return pick(either(is_infinite(a), is_infinite(b)), splat(INFINITY), y);
}

#endif
