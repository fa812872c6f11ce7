/* The Fresnel integrals, of sin and cos of pi t^2 / 2.
 * Method  Below 1, polynomials in x^4. From there, 1/2 and an oscillation, whose two amplitudes are
 *         polynomials in pieces of 1/x, and whose phase comes from the exact square. */
#ifndef LW_MATH_FRESNEL_H
#define LW_MATH_FRESNEL_H

#include "math/angle.h"
#include "math/fit/fresnel.h"
#include "math/piecewise.h"

INLINE vf fresnel(vf x, bool of_sine, guard *g)
{
    vf a = lesser(splat(0x1p60F), magnitude(x)), v = splat(1) / a;
    pair square = exact_product(a, a);
    angle phase = angle_of_half_turns(square.hi * splat(0.5F), square.lo * splat(0.5F));
    NEXT_STAGE(x, v, phase.notch, phase.r, phase.excess);
    vu piece = piece_by_value(v * splat(16), 16);
    vf f = PIECEWISE(v, piece, FRESNEL_F), minor = PIECEWISE(v, piece, FRESNEL_G);
    vf sine = sine_of(phase), cosine = cosine_of(phase);
    vf wave = of_sine ? mad(f, cosine, minor * sine) : mad(-f, sine, minor * cosine);
    vf large = splat(0.5F) - pick(lt(v, splat(BY_PRECISION(0x1p-26F, 0x1p-55))), splat(0), wave);

    a = magnitude(x);
    square = exact_product(a, a);
    vf fourth = square.hi * square.hi,
       series = of_sine ? POLYNOMIAL(fourth, FRESNEL_SINE) : POLYNOMIAL(fourth, FRESNEL_COSINE);
    vf small = of_sine ? mad(square.hi, series, square.lo * series) * a : a * series;
    return with_sign(pick(lt(a, splat(1)), small, large), x);
}

INLINE vf fresnel_sin_real(vf x, guard *g) { return fresnel(x, true, g); }
INLINE vf fresnel_cos_real(vf x, guard *g) { return fresnel(x, false, g); }

#endif
