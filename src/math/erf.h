/* erf x, erfc x, erfinv x, and ndtri p, the normal distribution's quantile.
 * Method  Polynomials in pieces: for erf itself; for e^(x^2) erfc x; and for ndtri p / (2p - 1) as a
 *         function of -log(4p(1 - p)), in which it is smooth from the middle to the last subnormal.
 *         So is the derivative of ndtri, times 4p(1 - p). */
#ifndef LW_MATH_ERF_H
#define LW_MATH_ERF_H

#include "math/exp_core.h"
#include "math/fit/erf.h"
#include "math/fit/ndtri.h"
#include "math/log_core.h"
#include "math/piecewise.h"

INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(ERF_WIDTH[0] * (real)15.99), magnitude(x)),
       j = rounded_down(a * splat(ERF_WIDTH[1]));
    vf t = mad(j, splat(-ERF_WIDTH[0]), a);
    vu piece = bits_of(j + splat(ROUNDER));
    NEXT_STAGE(x, t, piece);
    return with_sign(lesser(splat(1), IN_PIECE(t, piece, ERF)), x);
}

INLINE vf erfc_real(vf x, guard *g)
{
    /* Beyond these the result is 2 or 0; stopping at the first spares it the far lanes' care. */
    vf a = magnitude(lesser(splat(BY_PRECISION(10.5F, 27.5)), greater(splat(-6), x)));
    exp_split s = split_for_exp(exact_product(a, -a), g);
    vu piece = piece_by_bits(a + splat(2), 2);
    NEXT_STAGE(x, a, piece, s.notch, s.r);
    vf base = exp_base(s.notch) * PIECEWISE(a, piece, ERFC_SCALED),
       y = exp_unscale(mad(base, exp_rise(s), base), s);
    return pick(lt(x, splat(0)), splat(2) - y, y);
}

INLINE vf spread_of(vf p) { return mad(-p, p, p) * splat(4); }
INLINE vu ndtri_piece(vf w) { return piece_by_bits(w + splat(4), 1); }

/* Infinite where p is 0 or 1, and NaN outside them. */
INLINE vf with_ndtri_specials(vf y, vf spread, const guard *g)
{
    if (!g->careful)
        return y;
    return pick(lt(splat(0), spread), y, pick(is_zero(spread), splat(INFINITY), splat(NAN)));
}

/* ndtri p / (2p - 1). The distance 2p - 1 only passes through the stages. */
INLINE vf quantile_ratio(vf spread, vf *distance, guard *g)
{
    log_split u = split_any(spread, g);
    NEXT_STAGE(*distance, u.notch, u.r);
    vf w = -log_plus(u, NOTHING);
    NEXT_STAGE(*distance, w);
    return with_ndtri_specials(PIECEWISE(w, ndtri_piece(w), NDTRI), spread, g);
}

INLINE vf ndtri_real(vf p, guard *g)
{
    vf distance = mad(p, splat(2), splat(-1)), ratio = quantile_ratio(spread_of(p), &distance, g);
    return distance * ratio;
}

/* Both parts are positive, so that infinity passes. */
static const real ROOT_OF_HALF[] = {BY_PRECISION(0x1.6a09e6p-1F, 0x1.6a09e667f3bccp-1),
                                    BY_PRECISION(0x1.9fcef4p-27F, 0x1.21165f626cdd5p-54)};

/* ndtri((1 + x) / 2) / sqrt 2 */
INLINE vf erfinv_real(vf x, guard *g)
{
    vf ratio = quantile_ratio(mad(-x, x, splat(1)), &x, g);
    return x * mad(ratio, splat(ROOT_OF_HALF[0]), ratio * splat(ROOT_OF_HALF[1]));
}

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
