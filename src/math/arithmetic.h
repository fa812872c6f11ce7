/* Real arithmetic, rounding to integers, and the parts of a number. */
#ifndef LW_MATH_ARITHMETIC_H
#define LW_MATH_ARITHMETIC_H

#include "math/pair.h"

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

#if LANE_BITS == 64
/* With the bits that folds.h gives a row of three, whose sum starts from +0. */
INLINE vf add3_real(vf a, vf b, vf c, const guard *g)
{
    const pair first = exact_sum(a, b), sum = exact_sum(first.hi, c);
    const vf errors = is_widened(g) ? splat(0) : first.lo + sum.lo + splat(0);
    return pick(is_finite(errors), sum.hi + errors, sum.hi);
}
#endif

/* In the next three functions each operation rounds, but with finite arguments none overflows
 * unless the result does. None can overflow on f16 data. */

INLINE vm are_finite(vf a, vf b, vf c, vf d)
{
    return both(both(is_finite(a), is_finite(b)), both(is_finite(c), is_finite(d)));
}

/* scale a = product shrink[0] shrink[1], where both of those are powers of two. */
typedef struct {
    vf product, shrink[2];
} shrunk_product;

/* A product that had to shrink stays above the root of the largest number. So if another factor
 * leaves the range by taking on those powers, the result would have too. */
INLINE shrunk_product shrunk(vf scale, vf a)
{
    vf power = splat(BY_PRECISION(0x1p64F, 0x1p512));
    vf first = pick(is_infinite(scale * a), power, splat(1));
    vf second = pick(is_infinite(scale / first * a), power, splat(1));
    return (shrunk_product){scale / first * (a / second), {first, second}};
}

INLINE vf addcmul_real(vf x, vf a, vf b, vf scale, guard *g)
{
    vf y = mad(scale * a, b, x);
    vm lost = not_lt(magnitude(y), splat(INFINITY));
    if (is_f16(g) || !meets(g, lost))
        return y;
    shrunk_product p = shrunk(scale, a);
    return pick(both(lost, are_finite(x, a, b, scale)),
                mad(p.product, b * p.shrink[0] * p.shrink[1], x), y);
}

INLINE vf addcdiv_real(vf x, vf a, vf b, vf scale, guard *g)
{
    vf y = x + scale * a / b;
    vm lost = not_lt(magnitude(y), splat(INFINITY));
    if (is_f16(g) || !meets(g, lost))
        return y;
    shrunk_product p = shrunk(scale, a);
    vf divisor = b / p.shrink[0] / p.shrink[1];
    vf half = mad(x, splat(0.5F), p.product / (divisor + divisor)); /* x may bring it back */
    return pick(both(lost, are_finite(x, a, b, scale)), half + half, y);
}

/* Starting from the nearer end makes weights 0 and 1 give the ends exactly. */
INLINE vf plain_lerp(vf start, vf end, vf weight)
{
    vm early = lt(magnitude(weight), splat(0.5F));
    return mad(pick(early, weight, weight - splat(1)), end - start, pick(early, start, end));
}

INLINE vf lerp_real(vf start, vf end, vf weight, guard *g)
{
    const real largest = BY_PRECISION(0x1.fffffep127F, 0x1.fffffffffffffp1023);
    vf y = plain_lerp(start, end, weight);
    vm apart;
    if (is_f16(g) || !meets_beyond(g, end - start, largest, &apart))
        return y;
    vf half = plain_lerp(start * splat(0.5F), end * splat(0.5F), weight);
    return pick(apart, half + half, y);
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
