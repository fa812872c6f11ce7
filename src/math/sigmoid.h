/* The sigmoid 1 / (1 + e^-x), its inverse, x sigmoid(beta x), and their gradients.
 * Method  The plain quotient, in which nothing cancels; see tails.h. Gradients also carry the
 *         quotient's rounding error, since they have more roundings to come. */
#ifndef LW_MATH_SIGMOID_H
#define LW_MATH_SIGMOID_H

#include "math/fit/sigmoid.h"
#include "math/log.h"
#include "math/tails.h"
#include "math/tan.h"

INLINE vf over_one_plus(vf factor, exp_split s)
{
    return over_growth(factor / (exp_of(s) + splat(1)), s);
}

/* factor sigmoid(u), given -u. */
INLINE vf times_sigmoid(vf factor, pair minus_u, guard *g)
{
    exp_split s = split_for_tail(minus_u, g);
    NEXT_STAGE(factor, s.notch, s.r);
    return over_one_plus(factor, s);
}

INLINE vf sigmoid_real(vf x, guard *g)
{
    exp_split s = split_for_tail(pair_of(-x), g);
    NEXT_STAGE(s.notch, s.r);
    return over_one_plus(splat(1), s);
}

/* x sigmoid(u), given -u. */
INLINE vf gated(vf x, pair minus_u, guard *g)
{
    return times_sigmoid(beside_decay(x, -minus_u.hi, g), minus_u, g);
}

INLINE vf silu_real(vf x, guard *g) { return gated(x, pair_of(-x), g); }
INLINE vf swish_real(vf x, vf beta, guard *g) { return gated(x, exact_product(-beta, x), g); }

/* 1 / (1 + e) = share (1 + excess). */
INLINE vf share_beside(vf e, vf *excess)
{
    vf share = splat(1) / (e + splat(1));
    *excess = mad(-share, e, splat(1)) - share;
    return share;
}

/* dy times the derivative of x sigmoid(u), given -u and v = x du/dx. That is s (1 + v (1 - s)) for
 * the sigmoid s. In the lower tail 1 + v is exact, and all the rest is a small correction to it.
 * Its zero, if given, comes from gated_root in fit/piecewise.py. Next to it a tangent serves, since
 * an f16 comes so near that the formula's absolute error would show in an f16 result. */
INLINE vf gated_grad(pair minus_u, pair v, const real *zero, vf dy, guard *g)
{
    exp_split s = split_for_tail(minus_u, g);
    if (s.scaled)
        v = pair_within(v, 4 * TAIL_CEILING);
    vf e = exp_of(s);
    NEXT_STAGE(v.hi, v.lo, dy, e);
    vf excess, share = share_beside(e, &excess);
    vf lead = lesser(splat(1), v.hi + splat(1)), whole = pair_round(v);
    vf rest = pick(lt(v.hi, splat(0)), mad(-whole, share, v.lo), whole * (share * e));
    rest = mad(excess, mad(rest, splat(2), lead), rest);
    vf slope = mad(share, lead, share * rest);
    if (LANE_BITS == 32 && zero) {
        vf distance = (v.hi - splat(zero[0])) + (v.lo - splat(zero[1]));
        slope = pick(lt(magnitude(distance), splat(0x1p-11F)), share * distance * splat(zero[2]),
                     slope);
    }
    return over_growth(dy * slope, s);
}

INLINE vf silu_grad_real(vf x, vf dy, guard *g)
{
    return gated_grad(pair_of(-x), pair_of(x), NULL, dy, g);
}

INLINE vf swish_grad_real(vf x, vf beta, vf dy, guard *g)
{
    pair u = exact_product(beta, x);
    return gated_grad(pair_negated(u), u, SWISH_ROOT, dy, g);
}

/* s (1 - s), for the sigmoid s of -|x|. */
INLINE vf sigmoid_input_grad_real(vf x, vf dy, guard *g)
{
    exp_split s = split_for_tail(pair_of(magnitude(x)), g);
    vf e = exp_of(s);
    NEXT_STAGE(dy, e);
    vf excess, share = share_beside(e, &excess);
    vf rest = mad(excess, mad(share, splat(-2), splat(1)), -share);
    return over_growth(dy * mad(share, rest, share), s);
}

INLINE vf sigmoid_grad_real(vf y, vf dy, guard *g)
{
    vf slope = mad(-y, y, y);
    vm huge = not_lt(-slope, splat(INFINITY));
    return meets(g, huge) ? pick(huge, -(dy * y) * y, dy * slope) : dy * slope;
}

/* In magnitude, log(1 + (1 - 2m) / m), where m is the lesser of x and 1 - x, and so exact. */
INLINE vf logit_real(vf x, guard *g)
{
    vf m = lesser(splat(1) - x, x), side = x - splat(0.5F);
    vm rare = is_abnormal(m);
    bool met = meets(g, rare);
    vf excess = mad(m, splat(-2), splat(1)) / m;
    NEXT_STAGE(side, excess);
    vf u = excess + splat(1), extra;
    log_split split =
        near_one(split_for_log(u), u, excess - (u - splat(1)), pair_of(excess), &extra, g);
    NEXT_STAGE(side, split.notch, split.r, extra);
    vf y = log_plus(split, extra);
    return with_sign(met ? pick(rare, log_real(m, g), y) : y, side);
}

INLINE vf logit_grad_real(vf x, vf dy, guard *g)
{
    vf divisor = mad(-x, x, x), plain = dy / divisor;
    vm huge = not_lt(-divisor, splat(INFINITY));
    return meets(g, huge) ? pick(huge, -(dy / x) / x, plain) : plain;
}

#if LANE_BITS == 64

/* (1 + tanh(z/2)) / 2. With z/2 = a + ib, its real part is (e^a sinh a + cos^2 b) / 2 over tanh's
 * divisor. Those two terms may cancel, so the error counts in the modulus. */
INLINE vcomplex sigmoid_complex(vcomplex z, guard *g)
{
    tanh_terms t = terms_of_tanh((vcomplex){z.re * splat(0.5), z.im * splat(0.5)}, g);
    pair growth = pair_add(t.sinh_a, t.cosh_a), cos_b = pair_scaled(t.cos_b, t.scale);
    vm left = lt(z.re, splat(0));
    pair on_left = pair_add(pair_mul(t.cos_b, t.cos_b), pair_negated(pair_div(t.sinh_a, growth)));
    pair on_right = pair_add(pair_mul(cos_b, cos_b), pair_mul(t.sinh_a, growth));
    vf re = pair_for(g, pair_div(pick_pair(left, on_left, on_right), t.divisor)) * splat(0.5);
    vf im = pair_for(g, pair_div(pair_mul(t.sin_b, t.cos_b), t.divisor)) * splat(0.5);
    vcomplex w = {pick(left, re * t.scale * t.scale, re),
                  pick(is_zero(z.im), z.im, im * t.scale * t.scale)};
    if (meets(g, is_nan(w.re))) {
        vm flat = both(is_nan(w.re), is_infinite(z.re));
        w.re = pick(flat, pick(left, splat(0), splat(1)), w.re);
        w.im = pick(flat, zero_like(z.im), w.im);
    }
    return w;
}

#endif

#endif
