/* tan x, tanh x and sinc x, and the derivatives of the last two.
 * Method  tan is a polynomial within pi/8 of a multiple of pi/4, and the formula for a sum. The others
 *         are quotients of pairs: e^2x - 1 over e^2x + 1, and sin(pi x) over pi x. In f32, tanh is a
 *         polynomial in pieces. */
#ifndef LW_MATH_TAN_H
#define LW_MATH_TAN_H

#include "math/angle.h"
#include "math/exp_core.h"
#include "math/fit/sinc.h"
#include "math/fit/tan.h"
#include "math/fit/tanh.h"
#include "math/hyperbolic.h"
#include "math/piecewise.h"

/* For pairs whose lo may be a few hundredths of their hi. */
INLINE vf loose_quotient(pair n, pair d)
{
    vf divisor = pair_round(d), q = pair_round(n) / divisor;
    return mad(mad(-q, d.hi, n.hi) + mad(-q, d.lo, n.lo), rough_reciprocal(divisor, 0), q);
}

/* x = notch pi/4 + r - excess. */
INLINE angle reduce_to_eighths(vf x, guard *g)
{
    const real eighth[] = {2 * NOTCH[0], 2 * NOTCH[1], 2 * NOTCH[2]};
    vf rounded = mad(x, splat(NOTCHES_PER_RADIAN / 2), splat(ROUNDER)),
       k = rounded - splat(ROUNDER);
    angle a = reduce_ordinary(x, rounded, k, eighth);
    vm huge;
    if (!meets_huge(g, x, k, &huge))
        return a;
    angle half = reduce_huge(x * splat(0.5F), TURNS_PER_RADIAN);
    return pick_angle(huge, (angle){half.notch, half.r + half.r, half.excess + half.excess}, a);
}

/* (S + C t) / (C - S t), with t = tan r, and S / C the tangent of the notch. Where S and C are both
 * 1 in size, t is rounded so that both sums are exact. The zeros' signs keep that of tan(-0). */
INLINE vf tan_real(vf x, guard *g)
{
    static const real SINE[] = {-0.0F, 1, 1, -1}, COSINE[] = {1, 1, 0, 1};
    static const real ONTO_GRID[] = {-0.0F, 1.5F, 0, 1.5F}, BACK[] = {-0.0F, -1.5F, 0, -1.5F};
    angle a = reduce_to_eighths(x, g);
    NEXT_STAGE(a.notch, a.r, a.excess);
    vf square = tiny_product(a.r, a.r);
    vf curve = mad(square, mad(a.r, POLYNOMIAL(square, TAN_CURVE), -a.excess), -a.excess);
    vf t = ((a.r + lookup_in_4(ONTO_GRID, a.notch)) + curve) + lookup_in_4(BACK, a.notch);
    vf lost = (a.r - t) + curve;
    NEXT_STAGE(a.notch, t, lost);
    vf sine = lookup_in_4(SINE, a.notch), cosine = lookup_in_4(COSINE, a.notch);
    vf top = mad(cosine, t, sine), divisor = mad(-sine, t, cosine), q = top / divisor;
    vf excess = mad(-lost, mad(q, sine, cosine), mad(q, divisor, -top));
    return mad(-excess, rough_reciprocal(divisor, 0), q);
}

/* For an a above 0, and the angle pi a. */
INLINE vf sinc_of(vf a, angle turn)
{
    /* Far out the sine is zero, and the divisor has only to be finite. */
    pair divisor =
        pair_times((pair){splat(8 * NOTCH[0]), splat(8 * NOTCH[1])}, lesser(a, splat(0x1p60F)));
    return loose_quotient(sine_pair_of(turn), divisor);
}

INLINE vf sinc_real(vf x, guard *g)
{
    vf a = magnitude(x);
    angle turn = angle_of_half_turns(a, NOTHING);
    NEXT_STAGE(a, turn.notch, turn.r, turn.excess);
    return pick(lt(a, splat(0x1p-30F)), splat(1), sinc_of(a, turn) + splat(0)); /* no -0 */
}

/* (cos(pi x) - sinc x) / x. Those terms cancel towards 0, where a polynomial serves, and at each
 * other root, where the error is therefore absolute. */
INLINE vf sinc_slope_real(vf x, NO_GUARD)
{
    vf a = magnitude(x);
    angle turn = angle_of_half_turns(a, NOTHING);
    pair difference = pair_add(sine_pair_of(quarter_turn_on(turn)), pair_of(-sinc_of(a, turn)));
    return pick(lt(a, splat(0.5F)), x * POLYNOMIAL(x * x, SINC_SLOPE), pair_round(difference) / x);
}

INLINE vf tanh_real(vf x, guard *g)
{
#if LANE_BITS == 32
    vf a = lesser(splat(10), magnitude(x));
    vu piece = piece_by_bits(greater(a, splat(0.125F)), 1);
    vf t = a - lookup(TANH_CENTRES, piece);
    NEXT_STAGE(x, piece, t);
    vf curve = horner_in_piece(t, piece, TANH + 2, COUNT_OF(TANH) - 2);
    return with_sign(lookup(TANH[0], piece) + mad(t, lookup(TANH[1], piece), t * t * curve), x);
#else
    vf base, a = lesser(splat(20), magnitude(x));
    pair rise = exact_rise(a + a, &base);
    NEXT_STAGE(x, base, rise.hi, rise.lo);
    /* Past 2^53 the ones are lost, and so is their effect on the quotient. */
    vf lead = base - splat(1), hi = mad(base, rise.hi, lead);
    pair less_one = {hi, mad(base, rise.lo, mad(base, rise.hi, lead - hi))};
    vf sum = hi + splat(2);
    pair plus_one = {sum, (lesser(hi, splat(2)) - (sum - greater(hi, splat(2)))) + less_one.lo};
    NEXT_STAGE(x, less_one.hi, less_one.lo, plus_one.hi, plus_one.lo);
    return with_sign(loose_quotient(less_one, plus_one), x);
#endif
}

/* 4e / (1 + e)^2, with e = exp(-2|x|). */
INLINE vf tanh_slope_real(vf x, guard *g)
{
    exp_split s = split_for_exp(pair_of(magnitude(x) * splat(-2)), g);
    NEXT_STAGE(s.notch, s.r);
    vf lifted = exp_of(s), e = exp_unscale(lifted, s);
    return exp_unscale(lifted / mad(e, mad(e, splat(0.25F), splat(0.5F)), splat(0.25F)), s);
}

#if LANE_BITS == 64

/* tanh(a + ib) = (sinh a cosh a + i sin b cos b) / (sinh^2 a + cos^2 b), in which nothing cancels. */
typedef struct {
    pair sinh_a, cosh_a; /* of |a|, times the scale */
    pair sin_b, cos_b;
    pair divisor; /* times the scale's square */
    vf scale;
} tanh_terms;

INLINE tanh_terms terms_of_tanh(vcomplex z, guard *g)
{
    vf a = lesser(splat(400), magnitude(z.re)); /* from there on, the imaginary part underflows */
    vf scale = pick(lt(splat(100), a), splat(0x1p-300), splat(1));
    hyperbolic h = hyperbolic_of(reduce_octaves(a, g));
    angle b = reduce_angle(z.im, g);
    pair sinh_a = pair_scaled(pair_tidied(h.sinh), scale),
         cosh_a = pair_scaled(pair_tidied(h.cosh), scale);
    pair sin_b = pair_tidied(sine_pair_of(b)),
         cos_b = pair_tidied(sine_pair_of(quarter_turn_on(b)));
    pair small = pair_scaled(cos_b, scale);
    pair divisor = pair_add(pair_mul(sinh_a, sinh_a), pair_mul(small, small));
    return (tanh_terms){sinh_a, cosh_a, sin_b, cos_b, divisor, scale};
}

INLINE vcomplex tanh_complex(vcomplex z, guard *g)
{
    tanh_terms t = terms_of_tanh(z, g);
    vf im = pair_for(g, pair_div(pair_mul(t.sin_b, t.cos_b), t.divisor)) * t.scale * t.scale;
    vcomplex w = {with_sign(pair_for(g, pair_div(pair_mul(t.sinh_a, t.cosh_a), t.divisor)), z.re),
                  pick(is_zero(z.im), z.im, with_sign(im, t.sin_b.hi * t.cos_b.hi))};
    if (meets(g, is_nan(w.re))) {
        vm flat = both(is_nan(w.re), is_infinite(z.re));
        w.re = pick(flat, with_sign(splat(1), z.re), pick(is_zero(z.re), z.re, w.re));
        w.im = pick(flat, zero_like(z.im), w.im);
    }
    return w;
}

/* -i tanh(iz) */
INLINE vcomplex tan_complex(vcomplex z, guard *g)
{
    vcomplex w = tanh_complex((vcomplex){-z.im, z.re}, g);
    return (vcomplex){w.im, -w.re};
}

#endif

#endif
