/* atan x and atan2(y, x).
 * Method  For atan, a table turns x by one of sixteen angles, which leaves a small tangent. The
 *         method of atan2 is in argument.h. */
#ifndef LW_MATH_ATAN_H
#define LW_MATH_ATAN_H

#include "math/argument.h"
#include "math/fit/atan.h"
#include "math/piecewise.h"
#include "math/scaling.h"

INLINE vf atan_real(vf x, guard *g)
{
    vf a = lesser(splat(BY_PRECISION(0x1p30F, 0x1p60)), magnitude(x));
    vu piece = piece_by_bits(lesser(greater(a, splat(0.0625F)), splat(12)), 1);
    vf p = lookup(ATAN_P, piece), q = lookup(ATAN_Q, piece), t = mad(p, a, -q) / mad(q, a, p);
    NEXT_STAGE(x, piece, t);
    vf square = t * t, rest = mad(t * square, POLYNOMIAL(square, ATAN_CURVE), t);
    return with_sign(lookup(ATAN_BASE, piece) + rest, x);
}

/* Brings a point with a tiny, huge, zero or infinite coordinate into the domain of argument_of. */
INLINE vcomplex tamed(vf x, vf y, guard *g)
{
    const real top = BY_PRECISION(0x1p60F, 0x1p500);
    vf across = magnitude(x), up = magnitude(y), larger = greater(across, up);
    vm rare = either(not_lt(across + up, splat(top)), lt(lesser(across, up), splat(1 / top)));
    if (!meets(g, rare))
        return (vcomplex){x, up};
    vf k = pick(rare, splat(BY_PRECISION(50, 400)) - exponent_of(larger), splat(0)),
       half = nearest(k * splat(0.5F));
    vf first = pick(either(is_infinite(x), is_infinite(y)), splat(0), two_to(half)),
       second = two_to(k - half);
    across = pick(either(is_infinite(x), is_zero(across + up)), splat(1),
                  tiny_product(tiny_product(across, first), second));
    return (vcomplex){with_sign(across, x), pick(is_infinite(y), splat(1),
                                                 tiny_product(tiny_product(up, first), second))};
}

INLINE vf angle_of_point(vf x, vf y, guard *g)
{
    vcomplex z = tamed(x, y, g);
    return with_sign(argument_of(z.re, z.im), y);
}

/* Whether a / b would be subnormal, which is slow. Only rare lanes are so. */
INLINE vm is_slight(vf a, vf b)
{
    return both(ne(a, splat(0)), lt(magnitude(a), tiny_product(magnitude(b), splat(LEAST_NORMAL))));
}

INLINE vf atan2_real(vf y, vf x, guard *g)
{
    vcomplex z = tamed(x, y, g);
    vm flat = is_slight(z.im, z.re), upright = is_slight(z.re, z.im);
    /* To lift a slight coordinate shows only in an angle near 0, which is brought down again. */
    bool lifts = g->careful && any(either(flat, upright));
    if (lifts) {
        z.re = tiny_product(z.re, pick(upright, splat(0x1p64F), splat(1)));
        z.im = tiny_product(z.im, pick(flat, splat(0x1p64F), splat(1)));
    }
    tangent t = reduce_tangent(z.re, z.im);
    NEXT_STAGE(y, t.sector, t.t.hi, t.t.lo);
    vf size = arc_of(t);
    if (lifts)
        size = tiny_product(size, pick(both(flat, lt(splat(0), x)), splat(0x1p-64F), splat(1)));
    return with_sign(size, y);
}

#endif
