/* asin x and acos x. docs/accuracy.md has the errors.
 * Method  Below ASIN_SWITCH, x + x^3 P(x^2). Above, pi/2 - 2 asin s with s = sqrt((1 - x)/2)
 *         and the same P. Past 1 the root is NaN, so no lane is rare. */
#ifndef LW_MATH_ASIN_H
#define LW_MATH_ASIN_H

#include "math/argument.h"
#include "math/divider.h"
#include "math/elliptic.h"
#include "math/fit/asin.h"

/* asin |x| is asin s, or in the upper lanes pi/2 - 2 asin s; z is s^2. */
typedef struct {
    vf x, s, z;
} arc;

INLINE vm is_upper(vf x) { return not_lt(magnitude(x), splat(ASIN_SWITCH)); }

INLINE arc reduce_arc(vf x, const guard *g)
{
    vf a = magnitude(x), versine = mad(a, splat(-0.5F), splat(0.5F));
    return (arc){x, pick(is_upper(x), relieved_root(versine, (relief){0, IF_F64(1)}, g), a),
                 pick(is_upper(x), versine, a * a)};
}

INLINE vf unfold_arc(arc c, vf asin_s)
{
    return with_sign(pick(is_upper(c.x), mad(asin_s, splat(-2), splat(2 * QUARTER_PI[0])), asin_s),
                     c.x);
}

INLINE vf asin_curve(vf z)
{
    return BY_PRECISION(POLYNOMIAL(z, ASIN_CURVE), SPLIT_POLYNOMIAL(z, z * z, ASIN_CURVE));
}

INLINE vf asin_real(vf x, guard *g)
{
    arc c = reduce_arc(x, g);
    NEXT_STAGE(c.x, c.s, c.z);
    /* The root's rounding error is its residual over 2s. That shows only where 2s is near 1. */
    vf missing = pick(is_upper(c.x), mad(-c.s, c.s, c.z) - splat(QUARTER_PI[1]), splat(0));

    return unfold_arc(c, c.s + mad(c.s * c.z, asin_curve(c.z), missing));
}

/* pi/2 - asin x; in the upper lanes that is 2 asin s, or pi less that. Here the root's rounding
 * shows at any s. */
INLINE vf acos_real(vf x, guard *g)
{
    arc c = reduce_arc(x, g);
    NEXT_STAGE(c.x, c.s, c.z);
    vm upper = is_upper(c.x);
    vm left = lt(c.x, splat(0));
    vf base = pick(upper, pick(left, splat(4 * QUARTER_PI[0]), splat(0)), splat(2 * QUARTER_PI[0]));
    vf s = times_sign(c.s, c.x), factor = pick(upper, splat(2), splat(-1));
    vf missing = pick(upper,
                      mad(mad(-s, s, c.z), rough_reciprocal(s, -1),
                          pick(left, splat(2 * QUARTER_PI[1]), splat(0))),
                      splat(-2 * QUARTER_PI[1]));
    return mad(s + mad(s * c.z, asin_curve(c.z), missing), factor, base);
}

#if LANE_BITS == 32

/* For f16 and bf16: the same, with nothing compensated. */
INLINE vf asin_half(vf x, guard *g)
{
    arc c = reduce_arc(x, g);
    NEXT_STAGE(c.x, c.s, c.z);
    return unfold_arc(c, c.s * POLYNOMIAL(c.z, ASIN_HALF));
}

#else

INLINE vcomplex asin_complex(vcomplex z, guard *g)
{
    elliptic e = elliptic_of(z, g);
    return (vcomplex){times_sign(argument_of(e.cosine, e.sine), z.re), times_sign(e.v, z.im)};
}

#endif

#endif
