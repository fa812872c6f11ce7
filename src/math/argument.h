/* The argument of a point in the upper half plane.
 * Method  With a and b the smaller and larger coordinate, and c one of 0, 1/2 and 1,
 *         atan(a/b) = atan c + atan((a - c b) / (b + c a)); that numerator is exact.
 * Domain  y >= 0; x and y finite, far from overflow, and not both zero. NaN passes through. */
#ifndef LW_MATH_ARGUMENT_H
#define LW_MATH_ARGUMENT_H

#include "math/fit/argument.h"
#include "math/pair.h"

/* The argument is that of the sector's table entry, plus atan t. */
typedef struct {
    vu sector;
    pair t;
} tangent;

INLINE tangent reduce_tangent(vf x, vf y)
{
    vf across = magnitude(x);
    vm steep = lt(across, y);
    vf a = pick(steep, across, y), b = pick(steep, y, across);
    vf c = pick(lt(b * splat(0.75F), a), splat(1),
                pick(lt(b * splat(0.375F), a), splat(0.5F), splat(0)));
    vf divisor = mad(c, a, b), top = mad(-c, b, a);
    pair t = pair_div(pair_of(times_sign(pick(steep, -top, top), x)),
                      (pair){divisor, mad(c, a, b - divisor)});

    /* The table's index: 2c, then a bit for the steep octants, then one for the left half. */
    vu sector = bits_of(mad(c, splat(2), pick(steep, splat(ROUNDER + 4), splat(ROUNDER))));
    return (tangent){sector + (bits_of(x) >> (LANE_BITS - 1) << 3), t};
}

INLINE vf arc_of(tangent a)
{
    vf t = a.t.hi, square = tiny_product(t, t);
    vf small = mad(tiny_product(t, square), POLYNOMIAL(square, ARGUMENT_CURVE),
                   lookup(SECTOR_LO, a.sector) + a.t.lo);
    return lookup(SECTOR_HI, a.sector) + (t + small);
}

INLINE vf argument_of(vf x, vf y) { return arc_of(reduce_tangent(x, y)); }

/* Good to some twelve bits past the working precision, and for either sign of y: c is a sixteenth. */
INLINE pair precise_argument(vcomplex z)
{
    vf across = magnitude(z.re), up = magnitude(z.im);
    vm steep = lt(across, up), left = word_ge(bits_of(z.re), splat_word(SIGN_BIT));
    vf a = pick(steep, across, up), b = pick(steep, up, across);
    vf rounded = mad(lesser(a / b, splat(0.9375F)), splat(16), splat(ROUNDER));
    vf c = (rounded - splat(ROUNDER)) * splat(0.0625F), top = mad(-c, b, a), divisor = mad(c, a, b);
    vf inverse = splat(1) / divisor, t = top * inverse, square = t * t;
    vf missing = mad(-t, mad(c, a, b - divisor), mad(-t, divisor, top)) * inverse;
    pair arc = ordered_sum(lookup(SIXTEENTHS_HI, bits_of(rounded)), t);
    arc.lo += mad(square, mad(t, POLYNOMIAL(square, SIXTEENTHS_CURVE), -missing),
                  lookup(SIXTEENTHS_LO, bits_of(rounded)) + missing);

    pair right_angle = {splat(SECTOR_HI[4]), splat(SECTOR_LO[4])};
    arc = pick_pair(steep, pair_add(right_angle, pair_negated(arc)), arc);
    arc = pick_pair(left, pair_add(pair_scaled(right_angle, splat(2)), pair_negated(arc)), arc);
    return pair_times_sign(pair_tidied(arc), z.im);
}

#endif
