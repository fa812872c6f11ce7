/* erf x, erfc x, and the normal distribution function ndtr x.
 * Method  erfc is e^(-x^2) over a divisor that is nearly a line, with a ratio of polynomials for the
 *         rest. So is ndtr, on another scale. In f32, erf is a polynomial in pieces; in f64 it is
 *         1 - e^-u, with a ratio of polynomials in u. */
#ifndef LW_MATH_ERF_H
#define LW_MATH_ERF_H

#include "math/exp.h"
#include "math/fit/erf.h"
#include "math/fit/erfc.h"
#include "math/fit/hyperbolic.h"
#include "math/piecewise.h"
#include "math/ratio.h"

#if LANE_BITS == 32

INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(0x1.effffep1F), magnitude(x)), rounded = a + splat(ROUNDER / 4);
    vf t = a - (rounded - splat(ROUNDER / 4));
    NEXT_STAGE(x, t, rounded);
    return with_sign(IN_PIECE(t, bits_of(rounded), ERF), x);
}

#else

/* With u = k ln 2 + r, 1 - e^-u = (1 - 2^-k) + 2^-k (1 - e^-r), in which little cancels. */
INLINE vf erf_real(vf x, guard *g)
{
    vf a = lesser(splat(6), magnitude(x)), bend = ADAPTED_RATIO(a, a * a, ERF_BEND);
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

/* e^(-a^2 / width) / (width + a (limit - fall)). The fit of the fall makes up for what BELL_DOUBLING
 * lacks of ln 2. x only passes through the stages. */
INLINE vf bell_tail(vf *x, vf a, real width, real limit, vf fall, guard *g)
{
    NEXT_STAGE(*x, a, fall);
    vf square = tiny_product(a, a), lost = mad(a, a, -square);
    vf rounded = mad(square, splat(-DOUBLINGS_PER_NAT / width), splat(NOTCH_ROUNDER));
    doublings d = {bits_of(rounded), rounded - splat(NOTCH_ROUNDER), splat(0)};
    bool scaling = needs_scaling(d, EXPONENT_BIAS - 8, g);
    d.r = mad(d.k, splat(width * BELL_DOUBLING), square) + lost;
    vf divisor = mad(a, splat(limit), mad(-a, fall, splat(width)));
    NEXT_STAGE(*x, divisor, d.notch, d.k, d.r);
    real rise[COUNT_OF(EXP_RISE)], power = 1; /* d.r is -width times the rest of the exponent */
    UNROLLED
    for (int i = 0; i < COUNT_OF(rise); i++, power /= -width)
        rise[i] = EXP_RISE[i] * power;
    vf y = unscaled_power(d, POLYNOMIAL(d.r, rise), scaling) / divisor;
    return scaling ? scaled_by_floor(y, d.k) : y;
}

/* Beyond the limits the result is 2 or 0; stopping at the first spares it the far lanes' care. */
INLINE vf erfc_real(vf x, guard *g)
{
    vf a = magnitude(lesser(splat(BY_PRECISION(10.1F, 27.3)), greater(splat(-6), x)));
    vf y = bell_tail(&x, a, 1, ERFC_LIMIT, ADAPTED_RATIO(a, tiny_product(a, a), ERFC), g);
    return pick(lt(x, splat(0)), splat(2) - y, y);
}

INLINE vf ndtr_real(vf x, guard *g)
{
    vf a = magnitude(lesser(splat(9), greater(splat(BY_PRECISION(-14.3F, -38.6)), x)));
    vf y = bell_tail(&x, a, 2, NDTR_LIMIT, ADAPTED_RATIO(a, tiny_product(a, a), NDTR), g);
    return pick(lt(splat(0), x), splat(1) - y, y);
}

#endif
