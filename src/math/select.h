/* Choices among reals. As in IEEE 754's maximum and minimum, NaN wins and -0 is below +0. */
#ifndef LW_MATH_SELECT_H
#define LW_MATH_SELECT_H

#include "math/basics.h"

/* Taken both ways round, the two differ only between zeros or beside a NaN. */
INLINE vf minimum_real(vf a, vf b, NO_GUARD)
{
    return from_bits(bits_of(lesser(a, b)) | bits_of(lesser(b, a)));
}

INLINE vf maximum_real(vf a, vf b, NO_GUARD)
{
    const vu one = bits_of(greater(a, b)), other = bits_of(greater(b, a));
    return from_bits((one & other) | ((one | other) & ~SIGN_BIT));
}

INLINE vf clamp_real(vf x, vf low, vf high, const guard *g)
{
    return minimum_real(maximum_real(x, low, g), high, g);
}

INLINE vf nan_to_num_real(vf x, vf nan, vf posinf, vf neginf, NO_GUARD)
{
    return pick(is_nan(x), nan,
                pick(eq(x, splat(INFINITY)), posinf, pick(eq(x, splat(-INFINITY)), neginf, x)));
}

#endif
