/* sqrt(a^2 + b^2).
 * Method  The root of the sum, with the larger square exact. If the two are within a factor of 2, the
 *         sum is 2ab + (a - b)^2 instead. Either way the term that is rounded is a fifth of it at most.
 * Domain  Where the sum would leave the normal range, both are scaled by a fixed power of two. */
#ifndef LW_MATH_HYPOT_H
#define LW_MATH_HYPOT_H

#include "math/sqrt.h"

/* NaN if either is. */
INLINE vf sum_of_squares(vf larger, vf smaller)
{
    vf gap = larger - smaller, rest = lesser(smaller, gap);
    return mad(larger, greater(smaller + smaller, larger), tiny_product(rest, rest));
}

INLINE vf hypot_real(vf a, vf b, guard *g)
{
    const real top = BY_PRECISION(0x1p50F, 0x1p480);
    const real down = BY_PRECISION(0x1p-70F, 0x1p-600), up = BY_PRECISION(0x1p100F, 0x1p600);
    vf larger = greater(magnitude(a), magnitude(b)), smaller = lesser(magnitude(b), magnitude(a));
    if (!meets(g, both(is_outside(larger, 1 / top, top), ne(larger, splat(0)))))
        return staged_root(sum_of_squares(larger, smaller),
                           (relief){IF_F64(INTERLEAVE / 4), IF_F64(2)}, g);
    vm huge = le(splat(top), larger), tiny = lt(larger, splat(1 / top));
    /* Beside a huge one, this much is lost, and its square would be slow to underflow. */
    smaller = pick(both(huge, lt(smaller, splat(top * BY_PRECISION(0x1p-30F, 0x1p-60)))), splat(0),
                   smaller);
    vf scale = pick(huge, splat(down), pick(tiny, splat(up), splat(1)));
    vf y = root(sum_of_squares(tiny_product(larger, scale), tiny_product(smaller, scale)));
    y = tiny_product(y, pick(huge, splat(1 / down), pick(tiny, splat(1 / up), splat(1))));
    return pick(either(is_infinite(a), is_infinite(b)), splat(INFINITY), y);
}

#endif
