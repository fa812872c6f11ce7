/* sinh x. The method is in hyperbolic.h; docs/accuracy.md has the errors. */
#ifndef LW_MATH_SINH_H
#define LW_MATH_SINH_H

#include "math/angle.h"
#include "math/hyperbolic.h"

INLINE vf sinh_real(vf x, guard *g)
{
    octaves o = reduce_octaves(magnitude(x), g);
    NEXT_STAGE(x, o.exact, o.tail, o.up);
    return times_sign(unscale(pair_round(hyperbolic_of(o).sinh), o), x);
}

#if LANE_BITS == 64

/* sinh a cos b + i cosh a sin b. The scale goes on last, so that neither part overflows early. */
INLINE vcomplex sinh_complex(vcomplex z, guard *g)
{
    octaves a = reduce_octaves(magnitude(z.re), g);
    hyperbolic h = hyperbolic_of(a);
    angle b = reduce_angle(z.im, g);
    vcomplex w = {times_sign(unscale(pair_round(h.sinh) * cosine_of(b), a), z.re),
                  unscale(pair_round(h.cosh) * sine_of(b), a)};
    if (meets(g, is_nan(w.re))) {
        w.re = pick(both(is_nan(w.re), either(is_zero(z.re), is_infinite(z.re))), z.re, w.re);
        w.im = pick(is_zero(z.im), z.im, w.im);
    }
    return w;
}

#endif

#endif
