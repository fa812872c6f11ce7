/* Keeping complex products and quotients in range, by powers of two. */
#ifndef LW_MATH_COMPLEX_SCALING_H
#define LW_MATH_COMPLEX_SCALING_H

#include "math/basics.h"

INLINE vcomplex scaled_by(vcomplex z, vf scale) { return (vcomplex){z.re * scale, z.im * scale}; }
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

/* The normal exponent k that brings z 2^-k nearest to 1. */
INLINE vf octave_of(vcomplex z)
{
    vf size = greater(lesser(taxicab(z), splat(BY_PRECISION(0x1p126F, 0x1p1022))),
                      splat(BY_PRECISION(0x1p-126F, 0x1p-1022)));
    return small_to_real(biased_exponent(size) - EXPONENT_BIAS);
}

/* z 2^k, for any whole k. */
INLINE vcomplex shifted(vcomplex z, vf k)
{
    UNROLLED
    for (int i = 3; i > 0; i--) {
        vf part = greater(lesser(nearest(k * splat(1 / (real)i)), splat(EXPONENT_BIAS)),
                          splat(1 - EXPONENT_BIAS));
        z = scaled_by(z, power_of_two(bits_of(part + splat(ROUNDER + EXPONENT_BIAS))));
        k -= part;
    }
    return z;
}

INLINE vcomplex normalised(vcomplex z, vf k)
{
    return scaled_by(z, power_of_two(bits_of(splat(ROUNDER + EXPONENT_BIAS) - k)));
}

/* An infinite number's direction: its infinite parts become 1 and the others 0, signs kept. */
INLINE vcomplex direction_of(vcomplex z)
{
    return (vcomplex){times_sign(pick(is_infinite(z.re), splat(1), splat(0)), z.re),
                      times_sign(pick(is_infinite(z.im), splat(1), splat(0)), z.im)};
}

#endif
