/* x^y for a small exponent: a whole or half number of magnitude below 16.
 * Method  Repeated squaring in pairs gives the whole part's power. A half multiplies that by the square
 *         root, and a negative exponent takes the reciprocal.
 * Domain  Products that overflow, or are so small that their low part would underflow, are not served. */
#ifndef LW_MATH_SMALL_POWERS_H
#define LW_MATH_SMALL_POWERS_H

#include "math/pair.h"

enum { SMALL_EXPONENT_BITS = 4 }; /* before the point */

/* The magnitude of the small exponent that is nearest to y. */
INLINE vf nearest_small_exponent(vf y)
{
    vf size = lesser(magnitude(y), splat((1 << SMALL_EXPONENT_BITS) - 0.5F));
    return (size + splat(ROUNDER / 2)) - splat(ROUNDER / 2);
}

INLINE vm is_small_exponent(vf y) { return eq(nearest_small_exponent(y), magnitude(y)); }

INLINE pair pair_squared(pair a)
{
    pair square = exact_product(a.hi, a.hi);
    return (pair){square.hi, mad(a.hi + a.hi, a.lo, square.lo)};
}

/* No power of -0 to a half is negative. */
INLINE pair times_root(pair product, vf x)
{
    pair p = pair_mul(product, pair_root(pair_of(x)));
    return (pair){magnitude(p.hi), p.lo};
}

#define LEAST_SERVED BY_PRECISION(0x1p-100F, 0x1p-960)

/* Whether x or a power of it is out of range. */
INLINE vm is_unserved(vf power, vf x)
{
    vm tiny = lt(magnitude(power), splat(LEAST_SERVED));
    return either(is_infinite(power), both(tiny, ne(x, splat(0))));
}

/* The sum of -0 and its low part would be +0. */
INLINE vf rounded_product(pair product) { return with_sign(pair_round(product), product.hi); }

INLINE vf reciprocal_of_product(pair product)
{
    vf q = splat(1) / product.hi;
    return pick(is_zero(product.hi), q,
                mad(q, mad(-q, product.lo, mad(-q, product.hi, splat(1))), q));
}

/* Each lane has its own exponent. `others` are those that it does not serve, or whose exponent is not
 * small. Squaring 1 and multiplying by it are exact, so a loop that starts at an exponent's highest bit
 * gets the same bits. */
INLINE vf small_power(vf x, vf y, vm *others)
{
    vf size = nearest_small_exponent(y), whole = rounded_down(size);
    vu count = bits_of(whole + splat(ROUNDER));
    pair product = pair_of(splat(1));
    UNROLLED
    for (int bit = SMALL_EXPONENT_BITS - 1; bit >= 0; bit--) {
        vm is_set = word_ge(count << (LANE_BITS - 1 - bit), splat_word(SIGN_BIT));
        if (bit == SMALL_EXPONENT_BITS - 1) {
            product.hi = pick(is_set, x, product.hi);
        } else {
            product = pair_squared(product);
            product = pick_pair(is_set, pair_times(product, x), product);
        }
    }
    *others = ne(size, magnitude(y));
    vm half = both(ne(whole, size), is_small_exponent(y)), negative = lt(y, splat(0));
    if (any(half)) {
        product = pick_pair(half, times_root(product, x), product);
        *others = either(*others, both(half, is_unserved(x, x)));
    }
    *others = either(*others, is_unserved(product.hi, x));
    vf power = rounded_product(product);
    return any(negative) ? pick(negative, reciprocal_of_product(product), power) : power;
}

#endif
