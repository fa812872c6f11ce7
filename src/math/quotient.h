/* Complex division, over the whole range.
 * Method  n conj(d) / |d|^2. Operands that could overflow or underflow in that are first brought
 *         near 1 by powers of two. Zeros, infinities and NaN follow C17 G.5.1. */
#ifndef LW_MATH_QUOTIENT_H
#define LW_MATH_QUOTIENT_H

#include "math/basics.h"

#if LANE_BITS == 64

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
    return either(not_lt(size, splat(0x1p300)),
                  both(lt(size, splat(0x1p-300)), lt(splat(0), size)));
}

/* The k, from -1022 to 1022, that brings z 2^-k nearest to 1. */
INLINE vf octave_of(vcomplex z)
{
    vf size = greater(lesser(taxicab(z), splat(0x1p1022)), splat(0x1p-1022));
    return small_to_real(biased_exponent(size) - EXPONENT_BIAS);
}

/* z 2^k, for any whole k. */
INLINE vcomplex shifted(vcomplex z, vf k)
{
    UNROLLED
    for (int i = 3; i > 0; i--) {
        vf part = greater(lesser(nearest(k * splat(1.0 / i)), splat(1023)), splat(-1022));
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

INLINE vcomplex times_conjugate(vcomplex n, vcomplex d)
{
    return (vcomplex){mad(n.re, d.re, n.im * d.im), mad(n.im, d.re, -(n.re * d.im))};
}

INLINE vcomplex plain_quotient(vcomplex n, vcomplex d)
{
    vcomplex top = times_conjugate(n, d);
    vf bottom = mad(d.re, d.re, d.im * d.im);
    return (vcomplex){top.re / bottom, top.im / bottom};
}

/* 2^k n / d, where k is zero unless d is extreme or `scaled` says so. */
INLINE vcomplex scaled_quotient(vcomplex n, vcomplex d, vf k, vm scaled, guard *g)
{
    vcomplex q = plain_quotient(n, d);
    vm pole = is_zero(taxicab(d));
    vm rare = either(either(is_extreme(n), is_extreme(d)), either(pole, scaled));
    if (!meets(g, rare))
        return q;

    vf kn = octave_of(n), kd = octave_of(d);
    q = pick_complex(rare,
                     shifted(plain_quotient(normalised(n, kn), normalised(d, kd)), k + kn - kd), q);
    vm lost = both(is_nan(q.re), is_nan(q.im));
    if (!any(lost))
        return q;
    vm finite_n = both(is_finite(n.re), is_finite(n.im)),
       finite_d = both(is_finite(d.re), is_finite(d.im));
    vcomplex endless = scaled_by(times_conjugate(direction_of(n), d), splat(INFINITY));
    vcomplex vanishing = scaled_by(times_conjugate(normalised(n, kn), direction_of(d)), splat(0));
    q = pick_complex(both(lost, both(has_infinite_part(n), finite_d)), endless, q);
    q = pick_complex(both(lost, both(has_infinite_part(d), finite_n)), vanishing, q);
    return pick_complex(pole, scaled_by(n, times_sign(splat(INFINITY), d.re)), q);
}

#endif

#endif
