/* Real arithmetic, rounding to integers, and the parts of a number. */
#ifndef LW_MATH_ARITHMETIC_H
#define LW_MATH_ARITHMETIC_H

#include "math/basics.h"

INLINE vf add_real(vf a, vf b, NO_GUARD) { return a + b; }
INLINE vf sub_real(vf a, vf b, NO_GUARD) { return a - b; }
INLINE vf mul_real(vf a, vf b, NO_GUARD) { return a * b; }
INLINE vf div_real(vf a, vf b, NO_GUARD) { return a / b; }
INLINE vf mul_add_real(vf a, vf b, vf c, NO_GUARD) { return mad(a, b, c); }
INLINE vf neg_real(vf x, NO_GUARD) { return -x; }
INLINE vf abs_real(vf x, NO_GUARD) { return magnitude(x); }
INLINE vf square_real(vf x, NO_GUARD) { return x * x; }
INLINE vf reciprocal_real(vf x, NO_GUARD) { return splat(1) / x; }
INLINE vf sign_real(vf x, NO_GUARD)
{
    return pick(lt(splat(0), magnitude(x)), with_sign(splat(1), x), splat(0));
}
INLINE vf mul_no_nan_real(vf a, vf b, NO_GUARD) { return pick(is_zero(b), splat(0), a * b); }
INLINE vf addcmul_real(vf x, vf a, vf b, vf scale, NO_GUARD) { return mad(scale * a, b, x); }
INLINE vf addcdiv_real(vf x, vf a, vf b, vf scale, NO_GUARD) { return x + scale * a / b; }

/* Starting from the nearer end makes weights 0 and 1 give the ends exactly. */
INLINE vf lerp_real(vf start, vf end, vf weight, NO_GUARD)
{
    vm early = lt(magnitude(weight), splat(0.5F));
    return mad(pick(early, weight, weight - splat(1)), end - start, pick(early, start, end));
}

INLINE vf ceil_real(vf x, NO_GUARD) { return rounded_up(x); }
INLINE vf floor_real(vf x, NO_GUARD) { return rounded_down(x); }
INLINE vf trunc_real(vf x, NO_GUARD) { return rounded_in(x); }
INLINE vf round_real(vf x, NO_GUARD) { return nearest(x); }
INLINE vf frac_real(vf x, NO_GUARD) { return x - rounded_in(x); }

INLINE vf conj_real(vf x, NO_GUARD) { return x; }
INLINE vf imag_real(vf x, NO_GUARD) { return (void)x, splat(0); }
INLINE vcomplex conj_complex(vcomplex z, NO_GUARD) { return (vcomplex){z.re, -z.im}; }
INLINE vf imag_complex(vcomplex z, NO_GUARD) { return z.im; }

#endif
