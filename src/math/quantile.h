/* erfinv x, the normal distribution's quantile ndtri p, and their derivatives.
 * Method  ndtri p / (2p - 1) is smooth in log(p (1 - p)), from the middle to the last subnormal, and in
 *         f32 it is a polynomial in pieces of that. So is the derivative of ndtri, times 4p(1 - p). In
 *         f64, with q for twice the tail, the quantile is nearly sqrt(c - 2 log q) - sqrt c, and one
 *         ratio of polynomials corrects that. erfinv is the same on another scale. */
#ifndef LW_MATH_QUANTILE_H
#define LW_MATH_QUANTILE_H

#include "math/fit/ndtri.h"
#include "math/fit/quantile.h"
#include "math/log_series.h"
#include "math/piecewise.h"
#include "math/ratio.h"

/* Infinite where p is 0 or 1, and NaN outside them. */
INLINE vf with_ndtri_specials(vf y, vf spread, const guard *g)
{
    if (!g->careful)
        return y;
    return pick(lt(splat(0), spread), y, pick(is_zero(spread), splat(INFINITY), splat(NAN)));
}

#if LANE_BITS == 32

/* The binary logarithm of spread / (4 middle), in units of DOUBLING, where middle is a power of two
 * and the spread is at most that. Only its absolute error matters. The factor only passes through
 * the stages. */
INLINE vf rough_log(vf spread, real middle, vf *factor, guard *g)
{
    if (g->careful) {
        spread = tiny_product(spread, splat(0x1p32F));
        middle *= 0x1p32F;
    }
    vu field = field_above(spread, 4 * middle * LOG_LEAST_MANTISSA);
    vf k = field_to_real(field), m = from_bits(bits_of(spread) - field);
    vf s = (m - splat(4 * middle)) / (m + splat(4 * middle));
    vm rare;
    meets_beyond(g, k, 31 * DOUBLING, &rare);
    NEXT_STAGE(*factor, k, s);
    vf v = mad(s, POLYNOMIAL(s * s, ROUGH_LOG), k);
    NEXT_STAGE(*factor, v);
    return v;
}

INLINE vf erfinv_real(vf x, guard *g)
{
    vf spread = mad(-x, x, splat(1)), v = rough_log(spread, 1, &x, g);
    return tiny_product(x,
                        with_ndtri_specials(IN_PIECE(v, piece_by_bits(v, 2), ERFINV), spread, g));
}

INLINE vf ndtri_real(vf p, guard *g)
{
    vf distance = mad(p, splat(2), splat(-1)), spread = mad(-p, p, p);
    vf v = rough_log(spread, 0.25F, &distance, g), ratio = IN_PIECE(v, piece_by_bits(v, 2), NDTRI);
    vm far = le(v, splat(-32 * DOUBLING));
    if (g->careful && any(far))
        ratio = pick(far, IN_PIECE(v, piece_by_bits(v, 2), NDTRI_FAR), ratio);
    return distance * with_ndtri_specials(ratio, spread, g);
}

#else

/* d, where (start + d)^2 = start^2 - logarithm. */
typedef struct {
    vf d, square; /* rounded, so that start + d is a real; nearly d^2 */
    vf whole;     /* d in full, with a sign */
} rise_of_root;

INLINE rise_of_root root_from(real start, vf logarithm, vf sign, guard *g)
{
    NEXT_STAGE(sign, logarithm);
    /* The sum is made to round down. Else a tiny d could be thrice the true one, and cancel below. */
    vf t = relieved_root(splat(start * start) - (logarithm + splat(0x1.fp-55)), (relief){0, 4}, g);
    NEXT_STAGE(sign, logarithm, t);
    vf d = t - splat(start), square = mad(d, splat(-2 * start), -logarithm);
    /* About 1 / 2t, and exactly that where d is tiny. */
    vf slope = from_bits(bits_of(splat(start)) + bits_of(splat(0.5 / start)) - bits_of(t));
    vf whole = mad(mad(-d, d, square), slope, d);
    vm infinite = is_infinite(t);
    if (g->careful && any(infinite)) /* the ratio is positive at 0 */
        return (rise_of_root){pick(infinite, splat(0), d), pick(infinite, splat(0), square),
                              with_sign(pick(infinite, t, whole), sign)};
    return (rise_of_root){d, square, with_sign(whole, sign)};
}

INLINE vf erfinv_real(vf x, guard *g)
{
    log1p_terms t = reduce_for_log1p(-magnitude(x), g);
    NEXT_STAGE(x, t.minus_k, t.f, t.s);
    rise_of_root r = root_from(ERFINV_START, natural_log1p(t), x, g);
    vf excess = ADAPTED_RATIO(r.d, r.square, ERFINV);
    return mad(r.whole, excess, r.whole);
}

INLINE vf ndtri_real(vf p, guard *g)
{
    vf twice = p + p, sign = twice - splat(1);
    log_terms t = reduce_for_log(lesser(twice, splat(2) - twice), g);
    NEXT_STAGE(sign, t.k, t.f, t.s);
    vf logarithm = natural_log(t);
    rise_of_root r = root_from(NDTRI_START, logarithm + logarithm, sign, g);
    vf excess = ADAPTED_RATIO(r.d, r.square, NDTRI);
    return mad(r.whole, excess, r.whole);
}

#endif

INLINE vf spread_of(vf p) { return tiny_product(mad(-p, p, p), splat(4)); }
INLINE vu ndtri_piece(vf w) { return piece_by_bits(w + splat(4), 1); }

/* Both parts are positive, so that infinity passes. */
static const real ROOT_OF_HALF[] = {BY_PRECISION(0x1.6a09e6p-1F, 0x1.6a09e667f3bccp-1),
                                    BY_PRECISION(0x1.9fcef4p-27F, 0x1.21165f626cdd5p-54)};

/* ndtri's derivative times spread / divisor. */
INLINE vf quantile_slope(vf spread, vf divisor, guard *g)
{
    vf w = -log_plus(split_any(spread, g), NOTHING);
    return with_ndtri_specials(PIECEWISE(w, ndtri_piece(w), NDTRI_SLOPE) / divisor, spread, g);
}

INLINE vf ndtri_slope_real(vf p, guard *g) { return quantile_slope(spread_of(p), spread_of(p), g); }

INLINE vf erfinv_slope_real(vf x, guard *g)
{
    vf spread = mad(-x, x, splat(1));
    pair exact = pair_add(pair_of(splat(1)), exact_product(-x, x));
    vf divisor = pair_round(pair_mul(pair_tidied(exact), constant_pair(ROOT_OF_HALF))) * splat(4);
    return quantile_slope(spread, divisor, g);
}

#endif
