/* cos x and cosh x. The methods are in angle.h and hyperbolic.h. */
#ifndef LW_MATH_COS_H
#define LW_MATH_COS_H

#include "math/angle.h"
#include "math/hyperbolic.h"

INLINE vf cos_real(vf x, guard *g)
{
    angle a = reduce_angle(x, g);
    NEXT_STAGE(a.notch, a.r, a.excess);
    return cosine_of(a);
}

INLINE vf cosh_real(vf x, guard *g)
{
    octaves o = reduce_octaves(magnitude(x), g);
    NEXT_STAGE(o.exact, o.tail, o.up);
    return unscale(pair_round(hyperbolic_of(o).cosh), o);
}

#if LANE_BITS == 64

/* cosh a cos b + i sinh a sin b */
INLINE vcomplex cosh_complex(vcomplex z, guard *g)
{
    octaves a = reduce_octaves(magnitude(z.re), g);
    hyperbolic h = hyperbolic_of(a);
    angle b = reduce_angle(z.im, g);
    vcomplex w = {unscale(pair_round(h.cosh) * cosine_of(b), a),
                  times_sign(unscale(pair_round(h.sinh) * sine_of(b), a), z.re)};
    if (meets(g, is_nan(w.re))) {
        w.im = pick(both(is_nan(w.re), either(is_zero(z.re), is_zero(z.im))), splat(0), w.im);
        w.re = pick(both(is_nan(w.re), is_infinite(z.re)), splat(INFINITY), w.re);
    }
    return w;
}

/* cosh(iz) */
INLINE vcomplex cos_complex(vcomplex z, guard *g)
{
    return cosh_complex((vcomplex){-z.im, z.re}, g);
}

#endif

#endif
