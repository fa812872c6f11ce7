/* erf x, erfc x, erfinv x, and ndtri p, the normal distribution's quantile.
 * Method  erfc is e^(-x^2) over a divisor that is nearly a line, as in normal.h. In f32, erf is a
 *         polynomial in pieces; in f64 it is 1 - e^-u, with a ratio of polynomials in u. ndtri p / (2p - 1)
 *         is a polynomial in pieces of -log(4p(1 - p)), in which it is smooth from the middle to the last
 *         subnormal. So is the derivative of ndtri, times 4p(1 - p). */
#ifndef LW_MATH_ERF_H
#define LW_MATH_ERF_H

#include "math/exp.h"
#include "math/fit/erf.h"
#include "math/fit/erfc.h"
#include "math/fit/hyperbolic.h"
#include "math/fit/ndtri.h"
#include "math/log_series.h"
#include "math/normal.h"
#include "math/piecewise.h"

#if LANE_BITS == 32

INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(3.9975F), magnitude(x)), j = rounded_down(a * splat(4));
    vf t = mad(j, splat(-0.25F), a);
    vu piece = bits_of(j + splat(ROUNDER));
    NEXT_STAGE(x, t, piece);
    return with_sign(lesser(splat(1), IN_PIECE(t, piece, ERF)), x);
}

#else

/* With u = k ln 2 + r, 1 - e^-u = (1 - 2^-k) + 2^-k (1 - e^-r), in which little cancels. */
INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(6), magnitude(x)), bend = RATIO(a, ERF_BEND);
    NEXT_STAGE(x, a, bend);
    vf u = mad(a, mad(a, splat(1) - bend, splat(ERF_SLOPE_LESS_1)), a);
    vf rounder = splat(ROUNDER + EXPONENT_BIAS),
       rounded = mad(u, splat(-OCTAVES_PER_UNIT), rounder);
    vf r = mad(rounded - rounder, splat(OCTAVE[0]), u), power = power_of_two(bits_of(rounded));
    NEXT_STAGE(x, r, power);
    vf square = r * r;
    vf curve = mad(r, POLYNOMIAL(square, HYPERBOLIC_ODD), -POLYNOMIAL(square, HYPERBOLIC_EVEN));
    return with_sign(mad(power, mad(square, curve, r), splat(1) - power), x);
}

#endif

INLINE vf erfc_real(vf x, guard *g)
{
    /* Beyond these the result is 2 or 0; stopping at the first spares it the far lanes' care. */
    vf a = magnitude(lesser(splat(BY_PRECISION(10.1F, 27.3)), greater(splat(-6), x)));
    vf fall = RATIO(a, ERFC_FALL);
    NEXT_STAGE(x, a, fall);
    pair exponent = exact_product(a, -a);
    doublings d = doublings_in_nats(exponent.hi, 0);
    bool scaling = needs_scaling(d, EXPONENT_BIAS - 8, g);
    vf r = d.r + exponent.lo, divisor = mad(a, splat(ROOT_OF_PI), mad(-a, fall, splat(1)));
    NEXT_STAGE(x, divisor, d.notch, d.k, r);
    vf y = power_over(d, POLYNOMIAL(r, EXP_RISE), divisor, scaling);
    return pick(lt(x, splat(0)), splat(2) - y, y);
}

INLINE vf spread_of(vf p) { return tiny_product(mad(-p, p, p), splat(4)); }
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
    log_terms t = reduce_for_log(spread, g);
    NEXT_STAGE(*distance, t.k, t.f, t.s);
    vf w = -natural_log(t);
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
