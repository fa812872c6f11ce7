/* Comparisons and tests of floats. */
#ifndef LW_MATH_COMPARE_H
#define LW_MATH_COMPARE_H

#include "math/basics.h"

INLINE vm eq_real(vf a, vf b, NO_GUARD) { return eq(a, b); }
INLINE vm ne_real(vf a, vf b, NO_GUARD) { return ne(a, b); }
INLINE vm lt_real(vf a, vf b, NO_GUARD) { return lt(a, b); }
INLINE vm le_real(vf a, vf b, NO_GUARD) { return le(a, b); }
INLINE vm gt_real(vf a, vf b, NO_GUARD) { return lt(b, a); }
INLINE vm ge_real(vf a, vf b, NO_GUARD) { return le(b, a); }
INLINE vm is_finite_real(vf x, NO_GUARD) { return is_finite(x); }
INLINE vm is_nan_real(vf x, NO_GUARD) { return is_nan(x); }
INLINE vm is_inf_real(vf x, NO_GUARD) { return is_infinite(x); }
INLINE vm signbit_real(vf x, NO_GUARD) { return word_ge(bits_of(x), splat_word(SIGN_BIT)); }

INLINE vm is_close_real(vf a, vf b, vf rtol, vf atol, NO_GUARD)
{
    vm near = le(magnitude(a - b), atol + rtol * magnitude(b));
    return either(eq(a, b), both(near, both(is_finite(a), is_finite(b))));
}

INLINE vm eq_complex(vcomplex a, vcomplex b, NO_GUARD)
{
    return both(eq(a.re, b.re), eq(a.im, b.im));
}
INLINE vm ne_complex(vcomplex a, vcomplex b, NO_GUARD)
{
    return either(ne(a.re, b.re), ne(a.im, b.im));
}
INLINE vm is_finite_complex(vcomplex z, NO_GUARD) { return both(is_finite(z.re), is_finite(z.im)); }
INLINE vm is_nan_complex(vcomplex z, NO_GUARD) { return either(is_nan(z.re), is_nan(z.im)); }
INLINE vm is_inf_complex(vcomplex z, NO_GUARD)
{
    return either(is_infinite(z.re), is_infinite(z.im));
}

#endif
