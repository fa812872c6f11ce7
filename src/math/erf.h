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
#include "math/fit/ndtri.h"
#include "math/fit/quantile.h"
#include "math/log_series.h"
#include "math/normal.h"
#include "math/piecewise.h"

#ifndef PP
#define PP
#endif
#ifndef CUTS
#define CUTS 0xb2a
#endif
#define CUT1(...) ((CUTS >> 1 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT2(...) ((CUTS >> 2 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT3(...) ((CUTS >> 3 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT4(...) ((CUTS >> 4 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT5(...) ((CUTS >> 5 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT6(...) ((CUTS >> 6 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT7(...) ((CUTS >> 7 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT8(...) ((CUTS >> 8 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT9(...) ((CUTS >> 9 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT10(...) ((CUTS >> 10 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#define CUT11(...) ((CUTS >> 11 & 1) ? NEXT_STAGE(__VA_ARGS__) : (void)0)
#if LANE_BITS == 32

INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(0x1.effffep1F), magnitude(x)), rounded = a + splat(ROUNDER / 4);
    vf t = a - (rounded - splat(ROUNDER / 4));
    CUT1(x, t, rounded);
    return with_sign(IN_PIECE(t, bits_of(rounded), ERF), x);
}

#else

/* With u = k + r, 1 - 2^-u = (1 - 2^-k) + 2^-k 2r / (r + r coth(r ln 2 / 2)), in which little cancels. */
INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(6), magnitude(x)), square = tiny_product(a, a);
    vf bend = ADAPTED_RATIO(a, square, ERF_BEND);
    CUT3(x, a, square, bend);
    vf u = mad(a, splat(ERF_SLOPE), tiny_product(square, splat(ERF_BEND_LIMIT) - bend));
    CUT4(x, u);
    vf rounder = splat(ROUNDER + EXPONENT_BIAS), rounded = rounder - u;
    vf r = u + (rounded - rounder), power = power_of_two(bits_of(rounded));
    CUT1(x, r, power);
    square = tiny_product(r, r);
    vf divisor = splat(ERF_COTH) + mad(square, POLYNOMIAL(square, ERF_COTH_CURVE), r);
    CUT2(x, r, power, divisor);
    vf q = (power + power) / divisor;
    CUT5(x, r, power, q);
    return with_sign(mad(r, q, splat(1) - power), x);
}

#endif

/* A tail of the bell e^(-a^2 / width), which is 1 / first at 0. The fit makes up for what
 * BELL_DOUBLING lacks of ln 2. x only passes through the stages. */
INLINE vf bell_tail(vf *x, vf a, real width, real first, real slope, vf top, vf bottom, guard *g)
{
    vf square = tiny_product(a, a);
    CUT2(*x, a, top, bottom);
    vf fall = top / bottom;
    CUT3(*x, a, fall);
    square = tiny_product(a, a);
    vf lost = mad(a, a, -square);
    vf rounded = mad(square, splat(-DOUBLINGS_PER_NAT / width), splat(NOTCH_ROUNDER));
    doublings d = {bits_of(rounded), rounded - splat(NOTCH_ROUNDER), splat(0)};
    bool scaling = needs_scaling(d, EXPONENT_BIAS - 8, g);
    d.r = mad(d.k, splat(width * BELL_DOUBLING), square) + lost;
    CUT4(*x, a, fall, d.notch, d.k, d.r);
    CUT7(*x, a, fall, rounded, d.r);
    if (CUTS >> 7 & 1) d.notch = bits_of(rounded), d.k = rounded - splat(NOTCH_ROUNDER);
#ifdef SUB
    vf divisor = mad(a, splat(slope) - fall, splat(first));
#else
    vf divisor = mad(a, splat(slope), mad(-a, fall, splat(first)));
#endif
    CUT5(*x, divisor, d.notch, d.k, d.r);
    real rise[COUNT_OF(EXP_RISE)], power = 1;
    UNROLLED
    for (int i = 0; i < COUNT_OF(rise); i++, power /= -width)
        rise[i] = EXP_RISE[i] * power;
    vf base = scaling ? lookup(EXP_POWERS, d.notch) : with_octaves(EXP_POWERS_BIASED, d.notch);
    vf y = mad(base, POLYNOMIAL(d.r, rise), base);
    CUT6(*x, y, divisor, d.k);
    CUT9(*x, y, a, fall, d.k);
    if (CUTS >> 9 & 1) 
#ifdef SUB
    divisor = mad(a, splat(slope) - fall, splat(first));
#else
    divisor = mad(a, splat(slope), mad(-a, fall, splat(first)));
#endif
    y = y / divisor;
    CUT8(*x, y, d.k);
    return scaling ? times_two_to_floor(y, d.k) : y;
}
#define TB(a, name) WITH_PAIRS(a, tiny_product(a,a), name##_TOP, name##_TOP_PAIRS PP), WITH_PAIRS(a, tiny_product(a,a), name##_BOTTOM, name##_BOTTOM_PAIRS PP)

/* Beyond the limits the result is 2 or 0; stopping at the first spares it the far lanes' care. */
INLINE vf erfc_real(vf x, guard *g)
{
    vf a = magnitude(lesser(splat(BY_PRECISION(10.1F, 27.3)), greater(splat(-6), x)));
    CUT1(x, a);
    vf y = bell_tail(&x, a, 1, 1, ERFC_LIMIT, TB(a, ERFC), g);
    return pick(lt(x, splat(0)), splat(2) - y, y);
}

INLINE vf ndtr_real(vf x, guard *g)
{
    vf a = magnitude(lesser(splat(9), greater(splat(BY_PRECISION(-14.3F, -38.6)), x)));
    CUT1(x, a);
    vf y = bell_tail(&x, a, 2, 2, NDTR_LIMIT, TB(a, NDTR), g);
    return pick(lt(splat(0), x), splat(1) - y, y);
}

/* Infinite where p is 0 or 1, and NaN outside them. */
INLINE vf with_ndtri_specials(vf y, vf spread, const guard *g)
{
    if (!g->careful)
        return y;
    return pick(lt(splat(0), spread), y, pick(is_zero(spread), splat(INFINITY), splat(NAN)));
}

#if LANE_BITS == 32

/* The binary logarithm of spread / (4 middle), in units of DOUBLING, where middle is a power of two
 * and the spread is at most that. Only its absolute error matters. */
INLINE vf rough_log(vf spread, real middle, vf *passing, guard *g)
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
    CUT6(*passing, k, s);
    return mad(s, POLYNOMIAL(s * s, ROUGH_LOG), k);
}

INLINE vf erfinv_real(vf x, guard *g)
{
    vf spread = mad(-x, x, splat(1)), v = rough_log(spread, 1, &x, g);
    CUT7(x, v);
    return tiny_product(x, with_ndtri_specials(IN_PIECE(v, piece_by_bits(v, 2), ERFINV), spread, g));
}

INLINE vf ndtri_real(vf p, guard *g)
{
    vf distance = mad(p, splat(2), splat(-1)), spread = mad(-p, p, p), v = rough_log(spread, 0.25F, &distance, g);
    CUT7(distance, v);
    vf ratio = IN_PIECE(v, piece_by_bits(v, 2), NDTRI);
    vm far = le(v, splat(-32 * DOUBLING));
    if (g->careful && any(far))
        ratio = pick(far, IN_PIECE(v, piece_by_bits(v, 2), NDTRI_FAR), ratio);
    return distance * with_ndtri_specials(ratio, spread, g);
}

#else

/* d, where (start + d)^2 = start^2 + w. */
typedef struct {
    vf d, square; /* rounded, so that start + d is a real; nearly d^2 */
    vf whole;     /* d in full, with a sign */
} rise_of_root;

INLINE rise_of_root root_from(real start, vf logarithm, vf sign, guard *g)
{
    CUT8(sign, logarithm);
    vf t = root(splat(start * start) - logarithm);
    CUT9(sign, logarithm, t);
    vf d = t - splat(start), square = mad(d, splat(-2 * start), -logarithm);
    vf slope = from_bits(bits_of(splat(start)) + bits_of(splat(0.5 / start)) - bits_of(t));
    vf whole = mad(mad(-d, d, square), slope, d);
    if (g->careful)
        whole = pick(is_infinite(t), t, whole), d = lesser(splat(64), d), square = lesser(splat(4096), square);
    return (rise_of_root){d, square, with_sign(whole, sign)};
}

INLINE vf erfinv_real(vf x, guard *g)
{
    vf logarithm = log1p_real(-magnitude(x), g);
    NEXT_STAGE(x); g->lag -= !!g->held;
    rise_of_root r = root_from(ERFINV_START, logarithm, x, g);
    CUT10(r.d, r.square, r.whole);
    vf excess = ADAPTED_RATIO(r.d, r.square, ERFINV);
    CUT11(r.whole, excess);
    return mad(r.whole, excess, r.whole);
}

INLINE vf ndtri_real(vf p, guard *g)
{
    vf twice = p + p, sign = twice - splat(1);
    log_terms t = reduce_for_log(lesser(twice, splat(2) - twice), g);
    NEXT_STAGE(sign, t.k, t.f, t.s);
    vf logarithm = natural_log(t);
    rise_of_root r = root_from(NDTRI_START, logarithm + logarithm, sign, g);
    CUT10(r.d, r.square, r.whole);
    vf excess = ADAPTED_RATIO(r.d, r.square, NDTRI);
    CUT11(r.whole, excess);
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
