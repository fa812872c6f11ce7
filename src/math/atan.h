/* atan x and atan2(y, x).
 * Method  A table turns the point by one of sixteen angles, which leaves a small tangent. The complex
 *         functions need their angles closer, and get them from argument.h. */
#ifndef LW_MATH_ATAN_H
#define LW_MATH_ATAN_H

#include "math/argument.h"
#include "math/fit/atan.h"
#include "math/piecewise.h"
#include "math/scaling.h"

/* NaN gets the first turn, which is none. */
INLINE vu turn_for(vf slope)
{
    return piece_by_bits(lesser(greater(slope, splat(0.0625F)), splat(12)), 1);
}

INLINE vf atan_real(vf x, guard *g)
{
    /* Subnormals are slow to divide, and bf16 has time to lead them round the division. */
    const bool spares = g->digits == 8;
    vf a = lesser(splat(BY_PRECISION(0x1p30F, 0x1p60)), magnitude(x));
    vf b = spares ? greater(a, splat(0.0625F)) : a;
    vu piece = turn_for(a);
    vf q = lookup(ATAN_TURN, piece), t = (b - q) / mad(q, b, splat(1));
    t = spares ? lesser(t, a) : t;
    NEXT_STAGE(x, piece, t);
    vf square = spares ? tiny_product(t, t) : t * t;
    vf rest = mad(tiny_product(t, square), POLYNOMIAL(square, ATAN_CURVE), t);
    return with_sign(lookup(ATAN_BASE, piece) + rest, x);
}

/* Brings a point with a tiny, huge, zero or infinite coordinate into the domain of argument_of. */
INLINE vcomplex tamed(vf x, vf y, guard *g)
{
    const real top = BY_PRECISION(0x1p60F, 0x1p500);
    vf across = magnitude(x), up = magnitude(y), larger = greater(across, up);
    vm rare = either(not_lt(across + up, splat(top)), lt(lesser(across, up), splat(1 / top)));
    if (!meets(g, rare))
        return (vcomplex){x, up};
    vf k = pick(rare, splat(BY_PRECISION(50, 400)) - exponent_of(larger), splat(0)),
       half = nearest(k * splat(0.5F));
    vf first = pick(either(is_infinite(x), is_infinite(y)), splat(0), two_to(half)),
       second = two_to(k - half);
    across = pick(either(is_infinite(x), is_zero(across + up)), splat(1),
                  tiny_product(tiny_product(across, first), second));
    return (vcomplex){with_sign(across, x), pick(is_infinite(y), splat(1),
                                                 tiny_product(tiny_product(up, first), second))};
}

INLINE vf angle_of_point(vf x, vf y, guard *g)
{
    vcomplex z = tamed(x, y, g);
    return with_sign(argument_of(z.re, z.im), y);
}

/* Past this, or short of its reciprocal, a coordinate is rare. */
#define MOST_COORDINATE BY_PRECISION(0x1p60F, 0x1p500)

/* For a point that is tiny or infinite in size, another in the same direction. */
INLINE void bring_into_view(vf *across, vf *up, vf size)
{
    vm wide = eq(*across, splat(INFINITY)), high = eq(*up, splat(INFINITY));
    vf scale = pick(lt(size, splat(1 / MOST_COORDINATE)), splat(BY_PRECISION(0x1p80F, 0x1p600)),
                    pick(either(wide, high), splat(0), splat(1)));
    *across = pick(wide, splat(1), tiny_product(*across, scale));
    *up = pick(high, splat(1), tiny_product(*up, scale));
}

INLINE vf atan2_real(vf y, vf x, guard *g)
{
    vf across = magnitude(x), up = magnitude(y), size = across + up;
    vm huge, tiny = lt(lesser(across, up), splat(1 / MOST_COORDINATE)), flat = no_lanes();
    bool lifts = meets_beyond(g, size, MOST_COORDINATE, &huge);
    lifts |= meets(g, tiny);
    if (lifts && any(is_outside(size, 1 / MOST_COORDINATE, INFINITY))) {
        lifts = any(both(either(huge, tiny), lt(greater(across, up), splat(INFINITY))));
        bring_into_view(&across, &up, size);
    }
    /* Subnormals are slow to divide, so slight coordinates are lifted. That shows only in an angle near
     * 0, which is brought down again. */
    const real slight = BY_PRECISION(0x1p-70F, 0x1p-200), least = BY_PRECISION(0x1p-110F, 0x1p-900);
    const real lift = BY_PRECISION(0x1p40F, 0x1p100);
    vu piece =
        turn_for(lifts ? mad(across, splat(slight), up) / (across + splat(least)) : up / across);
    if (lifts) {
        flat = both(either(huge, tiny), lt(up, tiny_product(across, splat(slight))));
        vf scale = pick(huge, splat(1 / lift), splat(1));
        across = mad(across, scale, splat(least));
        up = tiny_product(up, pick(flat, scale * splat(lift), scale));
    }
    NEXT_STAGE(x, y, across, up, piece);
    vf q = lookup(ATAN_TURN, piece), top = mad(-q, across, up), bottom = mad(q, up, across);
    vf t = top / bottom, lost = tiny_product(mad(-t, bottom, top), rough_reciprocal(bottom, 0));
    NEXT_STAGE(x, y, piece, t, lost);
    vf square = mad(t, t, splat(0x1p-80F)); /* never subnormal */
    vf rest = t + mad(t, square * POLYNOMIAL(square, ATAN_CURVE), lost);
    if (lifts)
        rest = tiny_product(rest, pick(flat, splat(1 / lift), splat(1)));
    /* Taking a base from pi's first part is exact. */
    vm left = word_ge(bits_of(x), splat_word(SIGN_BIT));
    vf base = lookup(ATAN_BASE, piece);
    return with_sign(
        pick(left, splat(ATAN_PI[0]) - base, base) + pick(left, splat(ATAN_PI[1]) - rest, rest), y);
}

#endif
