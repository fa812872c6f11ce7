/* The cube root.
 * Method  A third of the bits, negated, is a guess y at |x|^(-1/3), kept so short that its cube is
 *         exact. Then cbrt x = x y^2 (1 - e)^(-2/3) with e = 1 - |x| y^3, and one polynomial does it.
 * Domain  Numbers at either end of the exponent range are scaled by a cube first. */
#ifndef LW_MATH_CBRT_H
#define LW_MATH_CBRT_H

#include "math/fit/cbrt.h"
#include "math/scaling.h"

enum { CBRT_GUESS_BITS = 7 }; /* after the leading one */

INLINE vf guess_inverse_cbrt(vf a)
{
    const int dropped = LANE_BITS - 32, unit = 1 << CBRT_GUESS_BITS;
    const real per_bit = (real)unit / (real)(1 << (FRACTION_BITS - dropped)) / -3;
    const int at_zero = (4 * EXPONENT_BIAS * unit - 25) / 3; /* the 25 centres the error */
    vf rounded =
        mad(small_to_real(bits_of(a) >> dropped), splat(per_bit), splat(ROUNDER + (real)at_zero));
    return from_bits(bits_of(rounded) << (FRACTION_BITS - CBRT_GUESS_BITS));
}

INLINE vf plain_cbrt(vf x, guard *g)
{
    vf y = guess_inverse_cbrt(magnitude(x)), square = y * y;
    vf e = mad(-magnitude(x), square * y, splat(1));
    NEXT_STAGE(x, square, e);
    vf slope = BY_PRECISION(POLYNOMIAL(e, CBRT_SLOPE), SPLIT_POLYNOMIAL(e, e * e, CBRT_SLOPE));
    return mad(x, square, x * square * e * slope);
}

INLINE vf cbrt_real(vf x, guard *g)
{
    vf a = magnitude(x);
    vm rare = is_outside(a, LEAST_NORMAL, BY_PRECISION(0x1p120F, 0x1p1020));
    if (!meets(g, rare))
        return plain_cbrt(x, g);
    /* Lifting multiplies by 2^126 in f32 and by 2^1022 in f64, where twice that is a cube. */
    vm subnormal = lt(a, splat(LEAST_NORMAL));
    vf lowered = from_bits(bits_of(a) - ((word)30 << FRACTION_BITS));
    vf scaled = pick(subnormal, lifted_subnormal(a) * splat(BY_PRECISION(1, 2)), lowered);
    vf undo = pick(subnormal, splat(BY_PRECISION(0x1p-42F, 0x1p-341)), splat(0x1p10F));
    vf y = plain_cbrt(pick(rare, scaled, a), g) * pick(rare, undo, splat(1));
    return pick(both(lt(splat(0), a), lt(a, splat(INFINITY))), with_sign(y, x), x);
}

#endif
