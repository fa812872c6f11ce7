/* Gradients. x is the forward input and y the forward output. None overflows or vanishes while its
 * true value is in range. */
#ifndef LW_MATH_GRADIENTS_H
#define LW_MATH_GRADIENTS_H

#include "math/hyperbolic.h"
#include "math/scaling.h"

INLINE vf tanh_grad_real(vf y, vf dy, guard *g)
{
    vf slope = mad(-y, y, splat(1));
    vm huge = eq(slope, splat(-INFINITY));
    return !is_f16(g) && meets(g, huge) ? pick(huge, -(dy * y) * y, dy * slope) : dy * slope;
}

/* The 2 goes on whichever side it cannot push out of range. */
INLINE vf sqrt_grad_real(vf y, vf dy, NO_GUARD)
{
    vm large = lt(splat(1), magnitude(y));
    return pick(is_zero(dy), splat(0), pick(large, dy * splat(0.5F), dy) / pick(large, y, y + y));
}

INLINE vf asin_grad_real(vf x, vf dy, guard *g)
{
    vf cosine = root(mad(-x, x, splat(1)));
    NEXT_STAGE(dy, cosine);
    return dy / cosine;
}

INLINE vf acos_grad_real(vf x, vf dy, guard *g) { return asin_grad_real(x, -dy, g); }

INLINE vf over_hyperbolic(vf y, vf dy, bool of_sinh, guard *g)
{
    octaves o = reduce_octaves(magnitude(y), g);
    NEXT_STAGE(dy, o.exact, o.tail, o.up);
    hyperbolic h = hyperbolic_of(o);
    vf q = dy / pair_round(of_sinh ? h.sinh : h.cosh);
    if (g->careful)
        q = q * pick(is_infinite(y), splat(0), down_from(o.scale[0]) * splat(4)) *
            (down_from(o.scale[1]) * splat(4));
    return q;
}

INLINE vf asinh_grad_real(vf y, vf dy, guard *g) { return over_hyperbolic(y, dy, false, g); }
INLINE vf acosh_grad_real(vf y, vf dy, guard *g)
{
    return over_hyperbolic(y, times_sign(dy, y), true, g);
}

INLINE vf minus_half_cube(vf y)
{
    pair square = exact_product(y, y);
    vf half = y * splat(-0.5F);
    return mad(square.hi, half, square.lo * half);
}

INLINE vf rsqrt_grad_real(vf y, vf dy, guard *g)
{
    const real top = BY_PRECISION(0x1p30F, 0x1p300);
    vf size = magnitude(y), plain = dy * minus_half_cube(y);
    vm rare = either(lt(splat(top), size), lt(size, splat(1 / top)));
    if (!meets(g, rare))
        return plain;
    vf k = exponent_of(size), j = exponent_of(magnitude(dy));
    vf scaled = times_power(dy * two_to(-j) * minus_half_cube(y * two_to(-k)), mad(k, splat(3), j));
    return pick(either(is_zero(y), is_infinite(y)), dy * -y, pick(rare, scaled, plain));
}

/* The square goes first unless it leaves the normal range. */
INLINE vf inv_grad_real(vf y, vf dy, NO_GUARD)
{
    vf square = y * y;
    return -pick(is_abnormal(square), dy * y * y, dy * square);
}

/* Where the square would leave the normal range, a is divided twice. */
INLINE vf div_slope_real(vf a, vf b, guard *g)
{
    vf square = b * b, plain = -a / square;
    vm rare = is_abnormal(square);
    return meets(g, rare) ? pick(rare, -a / b / b, plain) : plain;
}

#endif
