/* Products with logarithms, and the complex logarithms. The method is in log_core.h. */
#ifndef LW_MATH_LOG_H
#define LW_MATH_LOG_H

#include "math/atan.h"
#include "math/complex_scaling.h"
#include "math/log_core.h"
#include "math/log_series.h"

/* a times the logarithm of u, which is given; 0 where a is. */
INLINE vf times_log(vf a, pair logarithm, vf u, guard *g)
{
    vf y = mad(a, logarithm.hi, tiny_product(a, logarithm.lo));
    const real tiny = BY_PRECISION(0x1p-100F, 0x1p-960), lift = BY_PRECISION(0x1p30F, 0x1p60);
    vm small = lt(magnitude(y), splat(tiny)); /* where a lo might underflow */
    meets(g, either(small, is_nan(y)));
    if (!g->careful)
        return y;
    vm lifts = lt(magnitude(a), splat(1));
    vf lifted = tiny_product(a, pick(lifts, splat(lift), splat(1)));
    vf product = mad(lifted, logarithm.hi, tiny_product(lifted, logarithm.lo));
    y = pick(small, tiny_product(product, pick(lifts, splat(1 / lift), splat(1))), y);
    vf plain = tiny_product(a, with_log_specials(pair_round(logarithm), u, g));
    return pick(either(either(is_nan(y), is_zero(y)),
                       either(is_zero(u), not_lt(magnitude(u), splat(INFINITY)))),
                plain, pick(lt(u, splat(0)), plain, y));
}

INLINE vf xlogy_real(vf a, vf b, guard *g)
{
    vf y = times_log(a, log_pair(split_any(b, g), NOTHING), b, g);
    return g->careful ? pick(both(is_zero(a), eq(b, b)), splat(0), y) : y;
}

INLINE vf xlog1py_real(vf a, vf b, guard *g)
{
    vf u = b + splat(1), extra;
    log_split split = near_one(split_any(u, g), u, b - (u - splat(1)), pair_of(b), &extra, g);
    vf y = times_log(a, log_pair(split, extra), u, g);
    return g->careful ? pick(is_zero(a), splat(0), pick(is_zero(b), tiny_product(a, b), y)) : y;
}

#if LANE_BITS == 64

/* |z|^2 = 2^doublings (u + lost), and where that is near 1, its excess over 1. */
typedef struct {
    vf u, lost;
    pair excess;
    vu doublings;
} squared_modulus;

/* Completes xx + yy + term, however much they cancel, from lead = (xx.hi + yy.hi rounded) + term. */
INLINE pair with_low_parts(pair lead, pair xx, pair yy)
{
    pair highs = exact_sum(xx.hi, yy.hi), lows = exact_sum(xx.lo, yy.lo);
    pair first = exact_sum(lead.hi, highs.lo), sum = exact_sum(first.hi, lows.hi);
    return pair_tidied((pair){sum.hi, sum.lo + (first.lo + lows.lo) + lead.lo});
}

INLINE squared_modulus square_modulus(vcomplex z, guard *g)
{
    vf k = splat(0);
    vm rare = either(is_extreme(z), is_zero(taxicab(z)));
    if (meets(g, rare))
        z = normalised(z, k = pick(rare, octave_of(z), k));
    pair xx = exact_product(z.re, z.re), yy = exact_product(z.im, z.im);
    pair highs = exact_sum(xx.hi, yy.hi), lows = exact_sum(xx.lo, yy.lo);
    pair excess = with_low_parts(pair_of(highs.hi - splat(1)), xx, yy);
    return (squared_modulus){highs.hi, highs.lo + lows.hi, excess,
                             bits_of(k + k + splat(ROUNDER)) - bits_of(splat(ROUNDER))};
}

INLINE vcomplex log_from_modulus(vcomplex z, squared_modulus m, guard *g)
{
    vf extra;
    log_split split = near_one(split_for_log(m.u), m.u, m.lost, m.excess, &extra, g);
    vf re =
        with_log_specials(log_plus(times_two_to(split, m.doublings), extra), m.u, g) * splat(0.5);
    return (vcomplex){g->careful ? pick(has_infinite_part(z), splat(INFINITY), re) : re,
                      angle_of_point(z.re, z.im, g)};
}

INLINE vcomplex log_complex(vcomplex z, guard *g)
{
    return log_from_modulus(z, square_modulus(z, g), g);
}

/* log w for the rounded w = 1 + z. Its squared modulus gets back what the sum lost, and the excess
 * over 1 comes from z itself, as |z|^2 + 2x. */
INLINE vcomplex log1p_complex(vcomplex z, guard *g)
{
    pair shifted_re = exact_sum(splat(1), z.re);
    vcomplex w = {shifted_re.hi, z.im};
    squared_modulus m = square_modulus(w, g);
    vm modest = lt(taxicab(z), splat(0x1p60));
    m.lost = pick(modest, mad(w.re + w.re, shifted_re.lo, m.lost), m.lost);
    pair xx = exact_product(z.re, z.re), yy = exact_product(z.im, z.im);
    m.excess = with_low_parts(exact_sum(xx.hi + yy.hi, z.re + z.re), xx, yy);
    vcomplex result = log_from_modulus(w, m, g);
    vm tiny = lt(taxicab(z), splat(0x1p-450)); /* where the squares' low parts would underflow */
    return (vcomplex){pick(tiny, mad(z.im * splat(0.5), z.im, z.re), result.re), result.im};
}

/* Both parts of each factor are positive, so infinities and zeros pass. */
INLINE vcomplex times_constant(vcomplex z, const real *factor)
{
    return (vcomplex){mad(z.re, splat(factor[0]), z.re * splat(factor[1])),
                      mad(z.im, splat(factor[0]), z.im * splat(factor[1]))};
}

INLINE vcomplex log2_complex(vcomplex z, guard *g)
{
    return times_constant(log_complex(z, g), LOG2_E);
}
INLINE vcomplex log10_complex(vcomplex z, guard *g)
{
    return times_constant(log_complex(z, g), LOG10_E);
}

#endif

#endif
