/* Keeping complex products and quotients in range, by powers of two. */
#ifndef LW_MATH_COMPLEX_SCALING_H
#define LW_MATH_COMPLEX_SCALING_H

#include "math/scaling.h"

INLINE vcomplex scaled_by(vcomplex z, vf scale)
{
    return (vcomplex){tiny_product(z.re, scale), tiny_product(z.im, scale)};
}
INLINE vf taxicab(vcomplex z) { return magnitude(z.re) + magnitude(z.im); }
INLINE vm has_infinite_part(vcomplex z) { return either(is_infinite(z.re), is_infinite(z.im)); }

INLINE vcomplex pick_complex(vm m, vcomplex a, vcomplex b)
{
    return (vcomplex){pick(m, a.re, b.re), pick(m, a.im, b.im)};
}

/* Whether products and squares of such numbers could leave the normal range. True of NaN. */
INLINE vm is_extreme(vcomplex z)
{
    vf size = taxicab(z);
    return either(not_lt(size, splat(BY_PRECISION(0x1p40F, 0x1p300))),
                  both(lt(size, splat(BY_PRECISION(0x1p-40F, 0x1p-300))), lt(splat(0), size)));
}

INLINE vf octave_of(vcomplex z) { return exponent_of(taxicab(z)); }
INLINE vcomplex normalised(vcomplex z, vf k) { return scaled_by(z, two_to(-k)); }
INLINE vcomplex shifted(vcomplex z, vf k)
{
    return (vcomplex){times_power(z.re, k), times_power(z.im, k)};
}

/* An infinite number's direction: its infinite parts become 1 and the others 0, signs kept. */
INLINE vcomplex direction_of(vcomplex z)
{
    return (vcomplex){pick(is_infinite(z.re), with_sign(splat(1), z.re), zero_like(z.re)),
                      pick(is_infinite(z.im), with_sign(splat(1), z.im), zero_like(z.im))};
}

#endif
