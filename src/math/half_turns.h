/* sin(pi x), cos(pi x) and tan(pi x). Their zeros and poles have the signs of C23 F.10.1.
 * Method  x = k + t without error, and the sine is t times a polynomial in t^2. The tangent takes off
 *         half units, and is t / d or -d / t with the polynomial d = t cot(pi t). Both polynomials
 *         are a constant less t^2, as a pair, and a small rest. There is no table. */
#ifndef LW_MATH_HALF_TURNS_H
#define LW_MATH_HALF_TURNS_H

#include "math/fit/half_turns.h"
#include "math/pair.h"

/* lead - t^2 + t^2 curve, for a lead in two parts. lo may be a few hundredths of hi. */
INLINE pair bent_parabola(vf t, const real *lead, vf curve)
{
    vf hi = mad(-t, t, splat(lead[0])), lost = mad(-t, t, splat(lead[0]) - hi);
    return (pair){hi, mad(t * t, curve, lost + splat(lead[1]))};
}

/* sin(pi t) + extra, for |t| <= 1/2 and a tiny extra. The sign comes from the factor, 4t or -4t. */
INLINE vf small_sinpi(vf t, vf factor, vf extra)
{
    pair ratio = bent_parabola(t, SINPI_LEAD, POLYNOMIAL(t * t, SINPI_CURVE));
    return mad(factor, ratio.hi, mad(factor, ratio.lo, extra));
}

INLINE vf less_whole_turns(vf x) { return mad(nearest(x * splat(0.5F)), splat(-2), x); }

INLINE vf sinpi_real(vf x, guard *g)
{
    /* From here up every number is whole. Its parity is then wrong, but the sine is zero. */
    const real whole = BY_PRECISION(0x1p23F, 0x1p52);
    vf a = magnitude(x), t = a - nearest(a);
    vf four = from_bits(bits_of(a + splat(whole)) << (LANE_BITS - 1) | bits_of(splat(4)));
    NEXT_STAGE(x, t, four);
    return times_sign(small_sinpi(t, mad(t, four, splat(0)), NOTHING), x);
}

INLINE vf cospi_real(vf x, guard *g)
{
    vf a = magnitude(less_whole_turns(x)), t = splat(0.5F) - a;
    /* t may round if a is below 1/4, where the slope is about 9a. */
    vf extra = ((splat(0.5F) - t) - a) * (a * splat(9));
    NEXT_STAGE(t, extra);
    return small_sinpi(t, t * splat(4), extra);
}

/* x = count / 2 + t, where only the low bits of the count matter. */
typedef struct {
    vu count;
    vf t;
} half_units;

INLINE half_units reduce_half_units(vf x, guard *g)
{
    vf rounded = mad(x, splat(2), splat(ROUNDER));
    vm huge;
    if (meets_beyond(g, rounded - splat(ROUNDER), ROUNDER / 4, &huge)) {
        x = pick(huge, less_whole_turns(x), x);
        rounded = mad(x, splat(2), splat(ROUNDER));
    }
    return (half_units){bits_of(rounded), mad(rounded - splat(ROUNDER), splat(-0.5F), x)};
}

INLINE vf tanpi_real(vf x, guard *g)
{
    half_units h = reduce_half_units(x, g);
    /* Next to 0, or exactly at a zero or a pole. */
    vm tiny = lt(magnitude(h.t), splat(BY_PRECISION(0x1p-90F, 0x1p-900)));
    bool met = meets(g, tiny);
    vf t = met ? pick(tiny, splat(0.25F), h.t) : h.t; /* underflow would be slow */
    pair d = pair_tidied(bent_parabola(t, TANPI_LEAD, POLYNOMIAL(t * t, TANPI_CURVE)));
    NEXT_STAGE(h.count, t, d.hi, d.lo);
    vm odd = word_ge(h.count << (LANE_BITS - 1), splat_word(SIGN_BIT));
    vf top = pick(odd, -d.hi, t), bottom = pick(odd, t, d.hi), q = top / bottom;
    vf residual = mad(pick(odd, splat(1), q), -d.lo, mad(-q, bottom, top));
    vf y = mad(residual, rough_reciprocal(bottom, 0), q);
    if (!met)
        return y;
    /* Counting away from 0, the half units give +0, +infinity, -0 and -infinity. */
    vu outwards = pick_word(lt(x, splat(0)), splat_word(0) - h.count, h.count);
    vf exact =
        times_sign(flip_sign(pick(odd, splat(INFINITY), splat(0)), outwards << (LANE_BITS - 2)), x);
    vf linear = mad(h.t, splat(4 * SINPI_LEAD[0]), tiny_product(h.t, splat(4 * SINPI_LEAD[1])));
    return pick(is_zero(h.t), exact, pick(tiny, linear, y));
}

#endif
