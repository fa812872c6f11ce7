/* asinh x and atanh x.
 * Method  log u, with u = x + sqrt(x^2 + 1) or the root of (1 + x) / (1 - x), and the roundings in
 *         u recovered from residuals. Near 0, two terms of the series. */
#ifndef LW_MATH_ASINH_H
#define LW_MATH_ASINH_H

#include "math/acosh.h"
#include "math/asin.h"
#include "math/log.h"

INLINE vf series_near_zero(vf x, real cubic, vf elsewhere)
{
    vf a = magnitude(x);
    return with_sign(pick(lt(a, splat(BY_PRECISION(0x1p-7F, 0x1p-14))),
                          mad(a * a, a * splat(cubic), a), elsewhere),
                     x);
}

INLINE vf asinh_real(vf x, guard *g)
{
    vm rare;
    vf a = magnitude(x), cosh_y = root(mad(a, a, splat(1)));
    bool met = meets_acosh_rare(g, a, &rare);
    NEXT_STAGE(x, cosh_y);
    vf extra, u = exponential_from(magnitude(x), cosh_y, &extra);
    NEXT_STAGE(x, u, extra);
    return series_near_zero(x, (real)-1 / 6,
                            met ? acosh_with_rare(a, u, extra, rare)
                                : log_plus(split_for_log(u), extra));
}

INLINE vf atanh_real(vf x, guard *g)
{
    vf a = magnitude(x), u = (splat(1) + a) / (splat(1) - a);
    bool met = meets(g, not_lt(a, splat(1)));
    NEXT_STAGE(x, u);
    a = magnitude(x);
    pair top = ordered_sum(splat(1), a), bottom = ordered_sum(splat(1), -a);
    vf residual = mad(-u, bottom.hi, top.hi) + mad(-u, bottom.lo, top.lo);
    vf extra = residual * mad(a, mad(a, splat(0.5F), splat(-1)), splat(1)); /* about 1 / (1 + a) */
    vf y = log_plus(split_for_log(u), extra) * splat(0.5F);
    if (met)
        y = pick(lt(a, splat(1)), y, pick(eq(a, splat(1)), splat(INFINITY), splat(NAN)));
    return series_near_zero(x, (real)1 / 3, y);
}

#if LANE_BITS == 64

INLINE vcomplex asinh_complex(vcomplex z, guard *g)
{
    vcomplex w = asin_complex((vcomplex){z.im, z.re}, g);
    return (vcomplex){w.im, w.re};
}

/* log1p(4x / |1 - z|^2) / 4 + i arg(1 - |z|^2 + 2iy) / 2, in the first quadrant. */
INLINE vcomplex atanh_complex(vcomplex z, guard *g)
{
    vf x = magnitude(z.re), y = magnitude(z.im), extra;
    pair gap = exact_sum(splat(1), -x),
         distance = pair_add(pair_mul(gap, gap), exact_product(y, y));
    pair t = pair_div(pair_of(x * splat(4)), distance), u = exact_sum(splat(1), t.hi);
    log_split split = near_one(split_for_log(u.hi), u.hi, u.lo + t.lo, t, &extra);
    vf re = log_plus(split, extra) * splat(0.25);
    vf im = argument_of(mad(-y, y, mad(-x, x, splat(1))), y + y) * splat(0.5);

    vm far = not_lt(x + y, splat(0x1p200)), at_pole = lt(distance.hi, splat(0x1p-800));
    if (meets(g, far)) { /* 1/z + i pi/2 */
        vf k = octave_of(z);
        vcomplex near = normalised((vcomplex){x, y}, k);
        vm infinite = has_infinite_part(z);
        vf reciprocal = near.re / mad(near.re, near.re, near.im * near.im) * two_to(-k);
        re = pick(far, pick(either(infinite, is_zero(x)), splat(0), reciprocal), re);
        im = pick(far,
                  pick(either(is_nan(y), both(is_nan(x), is_finite(y))), splat(NAN),
                       splat(2 * QUARTER_PI[0])),
                  im);
    }
    if (meets(g, at_pole)) { /* x is 1, and y^2 may have underflowed */
        re = pick(at_pole, (splat(LN_2[0]) - log_real(y, g)) * splat(0.5), re);
        im = pick(at_pole, pick(is_zero(y), y, splat(QUARTER_PI[0])), im);
    }
    return (vcomplex){with_sign(re, z.re), with_sign(im, z.im)};
}

INLINE vcomplex atan_complex(vcomplex z, guard *g)
{
    vcomplex w = atanh_complex((vcomplex){z.im, z.re}, g);
    return (vcomplex){w.im, w.re};
}

#endif

#endif
