/* sinh x. The method is in hyperbolic.h; docs/accuracy.md has the errors. */
#ifndef LW_MATH_SINH_H
#define LW_MATH_SINH_H

#include "math/angle.h"
#include "math/fit/sinh.h"
#include "math/hyperbolic.h"

INLINE vf sinh_real(vf x, guard *g)
{
    octaves o = reduce_octaves(magnitude(x), g);
    NEXT_STAGE(x, o.exact, o.tail, o.up);
    return times_sign(unscale(pair_round(hyperbolic_of(o).sinh), o), x);
}

#if LANE_BITS == 32

/* For f16 and bf16: the same reduction with nothing compensated. The ceilings are the first
 * arguments that overflow. Just below bf16's, down has wrapped round to a negative number. */
typedef struct {
    vf x, r, up, down;
} half_octaves;

INLINE half_octaves reduce_half_to_octaves(vf x, guard *g)
{
    vf a = lesser(splat(is_f16(g) ? 12 : 89.5F), magnitude(x));
    vf rounded = rounded_octaves(a);
    vf r = mad(rounded - splat(OCTAVE_ROUNDER), splat(-OCTAVE[0]), a);
    NEXT_STAGE(x, r, rounded);
    vf up = power_of_two(bits_of(rounded));
    return (half_octaves){x, r, up, is_f16(g) ? down_from(up) : greater(down_from(up), splat(0))};
}

INLINE vf sinh_half(vf x, guard *g)
{
    half_octaves o = reduce_half_to_octaves(x, g);
    vf even = (o.up - o.down) * POLYNOMIAL(o.r * o.r, SINH_HALF_EVEN);
    return times_sign(mad((o.up + o.down) * o.r, POLYNOMIAL(o.r * o.r, SINH_HALF_ODD), even), o.x);
}

#else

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
