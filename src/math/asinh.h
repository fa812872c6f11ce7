/* asinh x and atanh x.
 * Method  asinh is log u with u = x + sqrt(x^2 + 1). The true u has u (2x - u) = -1, so one residual
 *         recovers every rounding in u. atanh is reduced to the series of log_series.h. */
#ifndef LW_MATH_ASINH_H
#define LW_MATH_ASINH_H

#include "math/acosh.h"
#include "math/asin.h"
#include "math/log.h"

INLINE vf asinh_real(vf x, guard *g)
{
    vf a = peak_of(x, splat(BY_PRECISION(0x1p-13F, 0x1p-28))); /* below which the result is x */
    vf u = a + relieved_root(mad(a, a, splat(1)), (relief){0, IF_F64(1)}, g);
    vm rare;
    bool met = meets_beyond(g, u, ACOSH_LIMIT, &rare);
    NEXT_STAGE(x, a, u);
    vf less_one = u - splat(1), residual = mad(u, mad(a, splat(2), -less_one), -less_one);
    /* The reciprocal starts from the negated bits, which are exact at 2, where it matters most. */
    vf slope = mad(u, u, splat(1)), rough = from_bits(2 * bits_of(splat(1)) - bits_of(slope));
    vf extra = residual * rough * mad(-slope, rough, splat(2));
    if (LANE_BITS == 64)
        NEXT_STAGE(x, u, extra);
    vf y = met ? acosh_with_rare(a, u, extra, rare) : log_plus(split_for_log(u), extra);
    return with_sign(lesser(y, magnitude(x)), x);
}

/* With 2^k near (1 + a) / (1 - a), this is k ln 2 / 2 + atanh s, where s = (a - h) / (1 + h) and
 * h = (2^k - 1)(1 - a) / 2. a is |x| rounded so that 1 - a is exact; the rest adds a slope. */
INLINE vf atanh_real(vf x, guard *g)
{
    vf whole = magnitude(x), gap = splat(1) - whole, a = splat(1) - gap, lost = whole - a;
    vu field = (bits_of(splat(1) + a) - bits_of(gap) + FRACTION_MASK / 2) & ~FRACTION_MASK;
    vf k = field_to_real(field), weight = from_bits(field + bits_of(splat(0.5F))) - splat(0.5F);
    vm outside;
    bool met = meets_beyond(g, k, LANE_BITS * DOUBLING, &outside);
    vf top = mad(-weight, gap, a), h = a - top, s = top / (splat(1) + h);
    lost = mad(lost, a * a, lost);
    NEXT_STAGE(x, k, top, h, s, lost);
    /* Unless the residual is 0, 1 / (1 + h) is about 0.7. */
    vf small = mad(mad(-s, h, top - s), splat(0.7F), lost), square = s * s;
    if (LANE_BITS == 64)
        small = mad(k, splat(LOG_OCTAVE[1] / 2 / DOUBLING), small);
    small = mad(s * square, POLYNOMIAL(square, ATANH_SERIES), small);
    vf y = mad(k, splat(BY_PRECISION(LN_2, LOG_OCTAVE)[0] / 2 / DOUBLING), s + small);
    return times_sign(met ? pick(outside, pick(is_zero(gap), splat(INFINITY), splat(NAN)), y) : y,
                      x);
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
    log_split split = near_one(split_for_log(u.hi), u.hi, u.lo + t.lo, t, &extra, g);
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
