/* Ratios of polynomials, from fit/weighted.py and fit/ratios.py. */
#ifndef LW_MATH_RATIO_H
#define LW_MATH_RATIO_H

#include "math/basics.h"

/* Horner's rule, but after the first step come so many pairs of steps in Eve's adapted form: each is
 * one addition and one product, by x^2 plus a constant, and processors have separate pipes for the
 * two. They round more, so the steps that weigh most come singly. */
INLINE vf horner_with_pairs(vf x, vf square, const real *c, int count, int pairs)
{
    vf sum = c[count - 1] == 1 ? x + splat(c[count - 2])
                               : mad(x, splat(c[count - 1]), splat(c[count - 2]));
    UNROLLED
    for (int i = count - 3; i > count - 3 - 2 * pairs; i -= 2)
        sum = mad(sum, square + splat(c[i]), splat(c[i - 1]));
    UNROLLED
    for (int i = count - 3 - 2 * pairs; i >= 0; i--)
        sum = mad(sum, x, splat(c[i]));
    return sum;
}

#define WITH_PAIRS(x, square, c, pairs) horner_with_pairs(x, square, c, COUNT_OF(c), pairs)
#define RATIO(x, name) (WITH_PAIRS(x, x, name##_TOP, 0) / WITH_PAIRS(x, x, name##_BOTTOM, 0))
#define ADAPTED_RATIO(x, square, name)                 \
    (WITH_PAIRS(x, square, name##_TOP, name##_PAIRS) / \
     WITH_PAIRS(x, square, name##_BOTTOM, name##_PAIRS))

#endif
