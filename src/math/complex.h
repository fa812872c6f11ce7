/* Complex arithmetic. Zeros, infinities and NaN follow C17 G.5.1. */
#ifndef LW_MATH_COMPLEX_H
#define LW_MATH_COMPLEX_H

#include "math/angle.h"
#include "math/quotient.h"

INLINE vcomplex plain_product(vcomplex a, vcomplex b)
{
    return (vcomplex){mad(a.re, b.re, -(a.im * b.im)), mad(a.re, b.im, a.im * b.re)};
}

/* A factor of an infinite product, reduced to what decides the product's direction. */
INLINE vcomplex bearing_of(vcomplex z)
{
    vcomplex known = {pick(is_nan(z.re), splat(0), z.re), pick(is_nan(z.im), splat(0), z.im)};
    return pick_complex(has_infinite_part(z), direction_of(z), known);
}

INLINE vcomplex mul_complex(vcomplex a, vcomplex b, guard *g)
{
    vcomplex p = plain_product(a, b);
    vm rare = not_lt(taxicab(p), splat(INFINITY));
    if (!meets(g, rare))
        return p;
    /* One term may have overflowed although its sum does not. */
    vf ka = octave_of(a), kb = octave_of(b);
    vm finite = both(is_finite(taxicab(normalised(a, ka))), is_finite(taxicab(normalised(b, kb))));
    p = pick_complex(both(rare, finite),
                     shifted(plain_product(normalised(a, ka), normalised(b, kb)), ka + kb), p);
    vm lost =
        both(both(is_nan(p.re), is_nan(p.im)), either(has_infinite_part(a), has_infinite_part(b)));
    return pick_complex(lost,
                        scaled_by(plain_product(bearing_of(a), bearing_of(b)), splat(INFINITY)), p);
}

INLINE vcomplex square_complex(vcomplex z, guard *g) { return mul_complex(z, z, g); }

INLINE vcomplex mul_add_complex(vcomplex a, vcomplex b, vcomplex c, guard *g)
{
    vcomplex p = mul_complex(a, b, g);
    return (vcomplex){p.re + c.re, p.im + c.im};
}

INLINE vcomplex complex_real(vf re, vf im, NO_GUARD) { return (vcomplex){re, im}; }

INLINE vf plain_modulus(vcomplex z)
{
    vf x = magnitude(z.re), y = magnitude(z.im), larger = greater(x, y), smaller = lesser(y, x);
    return root(mad(larger, larger, smaller * smaller));
}

INLINE vf abs_complex(vcomplex z, guard *g)
{
    vm rare = is_extreme(z);
    if (!meets(g, rare))
        return plain_modulus(z);
    vf k = pick(rare, octave_of(z), splat(0));
    vf size = normalised((vcomplex){plain_modulus(normalised(z, k)), splat(0)}, -k).re;
    return pick(has_infinite_part(z), splat(INFINITY), pick(is_nan(taxicab(z)), splat(NAN), size));
}

#if LANE_BITS == 64

INLINE vcomplex div_complex(vcomplex a, vcomplex b, guard *g)
{
    return scaled_quotient(a, b, splat(0), no_lanes(), g);
}

INLINE vcomplex reciprocal_complex(vcomplex z, guard *g)
{
    return div_complex((vcomplex){splat(1), splat(0)}, z, g);
}

INLINE vcomplex sign_complex(vcomplex z, guard *g)
{
    vm zero = is_zero(taxicab(z)), rare = is_extreme(z);
    if (meets(g, rare)) {
        z = normalised(z, pick(rare, octave_of(z), splat(0)));
        z = pick_complex(is_nan(taxicab(z)), (vcomplex){splat(NAN), splat(NAN)}, z);
    }
    vf size = plain_modulus(z);
    return (vcomplex){pick(zero, splat(0), z.re / size), pick(zero, splat(0), z.im / size)};
}

INLINE vcomplex polar_real(vf radius, vf radians, guard *g)
{
    angle a = reduce_angle(radians, g);
    return (vcomplex){radius * cosine_of(a), radius * sine_of(a)};
}

#endif

#endif
