/* dy / (1 + x^2), the gradient of atan. docs/accuracy.md has the errors.
 * Method  As written. Where x^2 overflows, x and dy are scaled down first. */
#ifndef LW_MATH_ATAN_GRAD_H
#define LW_MATH_ATAN_GRAD_H

#include "math/basics.h"
#include "math/quotient.h"

INLINE vf atan_grad_real(vf x, vf dy, guard *g)
{
    vf divisor = mad(x, x, splat(1));
    vm huge = eq(divisor, splat(INFINITY));
    if (!is_f16(g) && meets(g, huge)) {
        vf scale = pick(huge, splat(BY_PRECISION(0x1p-64F, 0x1p-512)), splat(1));
        divisor = pick(huge, (x * scale) * (x * scale), divisor);
        dy = dy * scale * scale;
    }
    return dy / divisor;
}

#if LANE_BITS == 64

INLINE vcomplex atan_grad_complex(vcomplex x, vcomplex dy, guard *g)
{
    vf k = splat(0), one = splat(1);
    vm huge = not_lt(taxicab(x), splat(0x1p100));
    if (meets(g, huge)) {
        k = pick(huge, octave_of(x), k);
        one = pick(huge, splat(0), one);
        x = normalised(x, k);
    }
    vcomplex divisor = {mad(x.re, x.re, mad(-x.im, x.im, one)), (x.re + x.re) * x.im};
    if (g->careful) /* infinity less infinity must not hide that the divisor is infinite */
        divisor.re =
            pick(both(has_infinite_part(x), is_nan(divisor.re)), splat(INFINITY), divisor.re);
    return scaled_quotient(dy, divisor, splat(-2) * k, huge, g);
}

#endif

#endif
