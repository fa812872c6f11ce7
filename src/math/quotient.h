/* Complex division, over the whole range.
 * Method  n conj(d) / |d|^2. Operands that could overflow or underflow in that are first brought
 *         near 1 by powers of two. Zeros, infinities and NaN follow C17 G.5.1. */
#ifndef LW_MATH_QUOTIENT_H
#define LW_MATH_QUOTIENT_H

#include "math/complex_scaling.h"

INLINE vcomplex times_conjugate(vcomplex n, vcomplex d)
{
    return (vcomplex){mad(n.re, d.re, n.im * d.im), mad(n.im, d.re, -(n.re * d.im))};
}

/* Unless the data is narrower than the lanes, the residual goes round once more. */
INLINE vcomplex plain_quotient(vcomplex n, vcomplex d, const guard *g)
{
    vf inverse = splat(1) / mad(d.re, d.re, d.im * d.im);
    vcomplex q = scaled_by(times_conjugate(n, d), inverse);
    if (is_widened(g))
        return q;
    vcomplex rest = {mad(q.im, d.im, mad(-q.re, d.re, n.re)),
                     mad(-q.re, d.im, mad(-q.im, d.re, n.im))};
    rest = times_conjugate(rest, d);
    return (vcomplex){pick(is_zero(rest.re), q.re, mad(rest.re, inverse, q.re)),
                      pick(is_zero(rest.im), q.im, mad(rest.im, inverse, q.im))};
}

/* 2^k n / d, where k is zero unless d is extreme or `scaled` says so. */
INLINE vcomplex scaled_quotient(vcomplex n, vcomplex d, vf k, vm scaled, guard *g)
{
    vcomplex q = plain_quotient(n, d, g);
    vm pole = is_zero(taxicab(d));
    vm rare = either(either(is_extreme(n), is_extreme(d)), either(pole, scaled));
    if (!meets(g, rare))
        return q;

    vf kn = octave_of(n), kd = octave_of(d);
    q = pick_complex(
        rare, shifted(plain_quotient(normalised(n, kn), normalised(d, kd), g), k + kn - kd), q);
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
