/* The argument of a point in the upper half plane, for the complex functions.
 * Method  With a and b the smaller and larger coordinate, and c one of 0, 1/2 and 1,
 *         atan(a/b) = atan c + atan((a - c b) / (b + c a)); that numerator is exact.
 * Domain  y >= 0; x and y finite, far from overflow, and not both zero. NaN passes through. */
#ifndef LW_MATH_ARGUMENT_H
#define LW_MATH_ARGUMENT_H

#include "math/basics.h"
#include "math/fit/argument.h"

INLINE vf argument_of(vf x, vf y)
{
    vf across = magnitude(x);
    vm steep = lt(across, y);
    vf a = pick(steep, across, y), b = pick(steep, y, across);
    vf c = pick(lt(b * splat(0.75F), a), splat(1),
                pick(lt(b * splat(0.375F), a), splat(0.5F), splat(0)));
    vf t = mad(-c, b, a) / mad(c, a, b);

    /* The table's index: 2c, then a bit for the steep octants, then one for the left half. */
    vu sector = bits_of(mad(c, splat(2), pick(steep, splat(ROUNDER + 4), splat(ROUNDER))));
    sector += bits_of(x) >> (LANE_BITS - 1) << 3;
    t = times_sign(pick(steep, -t, t), x);
    vf square = t * t;
    vf small = mad(t * square, POLYNOMIAL(square, ARGUMENT_CURVE), lookup(SECTOR_LO, sector));
    return lookup(SECTOR_HI, sector) + (t + small);
}

#endif
