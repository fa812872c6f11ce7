/* cos x and cosh x. The methods are in angle.h, exp.h and hyperbolic.h. */
#ifndef LW_MATH_COS_H
#define LW_MATH_COS_H

#include "math/angle.h"
#include "math/exp.h"
#include "math/hyperbolic.h"

INLINE vf cos_real(vf x, guard *g)
{
    angle a = reduce_angle(x, g);
    NEXT_STAGE(a.notch, a.r, a.excess);
    return cosine_of(a);
}

/* e^a / 2 + e^-a / 2, from one reduction and the even and odd terms of one polynomial. */
INLINE vf cosh_real(vf x, guard *g)
{
    doublings d = doublings_in_nats(magnitude(x), -1);
    vm far;
    bool scaling = meets_beyond(g, d.k, EXPONENT_BIAS - 4, &far);
    if (scaling)
        d = doublings_in_nats(lesser(splat(MOST_DOUBLINGS / DOUBLINGS_PER_NAT), magnitude(x)), -1);
    NEXT_STAGE(d.notch, d.r);
    vf even = every_other_term(d.r * d.r, EXP_RISE, COUNT_OF(EXP_RISE));
    vf odd = every_other_term(d.r * d.r, EXP_RISE + 1, COUNT_OF(EXP_RISE) - 1);
    vf rise = mad(d.r, odd, even), fall = mad(-d.r, odd, even);
    vf up = with_octaves(EXP_POWERS_BIASED, d.notch);
    vf down =
        from_bits(bits_of(lookup(EXP_FALLING_BIASED, d.notch)) - (d.notch << (FRACTION_BITS - 4)));
    if (scaling) { /* far lanes would get subnormals here, which are slow */
        up = pick(far, splat(1), up);
        down = pick(far, splat(1), down);
    }
    vf y = up + mad(up, rise, mad(down, fall, down));
    d.k -= splat(1);
    return scaling ? pick(far, power_of(d, rise, true), y) : y;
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
