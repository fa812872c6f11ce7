/* softplus x = log(1 + e^x), log sigmoid x = -softplus(-x), mish x = x tanh(softplus x), and their
 * gradients.
 * Method  softplus x = max(x, 0) + log(1 + e^-|x|), and one polynomial gives that logarithm.
 *         tanh(softplus x) = n / (n + 2), with n = e^x (e^x + 2). See also tails.h. */
#ifndef LW_MATH_SOFTPLUS_H
#define LW_MATH_SOFTPLUS_H

#include "math/fit/softplus.h"
#include "math/sigmoid.h"

/* For an e from 0 to 1. */
INLINE vf log_one_plus(vf e) { return mad(e, e * POLYNOMIAL(e, SOFTPLUS_CURVE), e); }

INLINE vf log_sigmoid_real(vf x, guard *g)
{
    exp_split s = split_for_tail(pair_of(-magnitude(x)), g);
    vf e = exp_of(s);
    NEXT_STAGE(x, e);
    return lesser(splat(-0.0F), x) - with_decay(log_one_plus(e), s);
}

INLINE vf log_sigmoid_grad_real(vf x, vf dy, guard *g) { return times_sigmoid(dy, pair_of(x), g); }

/* As in PyTorch, it is the rounded product that is compared with the threshold. */
INLINE vf softplus_real(vf x, vf beta, vf threshold, guard *g)
{
    pair u = exact_product(beta, x);
    exp_split s = split_for_tail(pair_times_sign(u, -u.hi), g);
    vm linear = lt(threshold, u.hi);
    vf lead = pick(either(linear, lt(splat(0), u.hi)), x, NOTHING), e = exp_of(s);
    vf divisor = pick(linear, with_sign(splat(INFINITY), x), beta);
    NEXT_STAGE(lead, divisor, e);
    return lead + with_decay(log_one_plus(e) / divisor, s);
}

INLINE vf softplus_grad_real(vf x, vf beta, vf threshold, vf dy, guard *g)
{
    const real saturating = -40; /* so that 1 + e^this rounds to 1 */
    pair minus_u = exact_product(-beta, x);
    vm linear = lt(threshold, -minus_u.hi);
    return times_sigmoid(dy, pick_pair(linear, pair_of(splat(saturating)), minus_u), g);
}

/* From here on, mish x rounds to x and its derivative to 1. */
#define MISH_TOP BY_PRECISION(11, 22)

INLINE vf mish_real(vf x, guard *g)
{
    exp_split s = split_for_tail(pair_of(lesser(splat(MISH_TOP), x)), g);
    vf e = exp_of(s), n = mad(e, e, e + e);
    NEXT_STAGE(x, n);
    vf ratio = pair_round(pair_div(pair_of(n), ordered_sum(splat(2), n)));
    return with_decay(beside_decay(x, x, g) * ratio, s);
}

/* (n + 4x e (e + 1) / d) / d, with e = e^x and d = n + 2. */
INLINE vf mish_grad_real(vf x, vf dy, guard *g)
{
    x = lesser(splat(MISH_TOP), x);
    exp_split s = split_for_tail(pair_of(x), g);
    if (s.scaled)
        x = within(x, TAIL_CEILING);
    vf e = exp_of(s);
    NEXT_STAGE(x, dy, e);
    pair n = pair_times(ordered_sum(splat(2), e), e), d = pair_add(n, pair_of(splat(2)));
    pair bend = pair_times(pair_div(pair_times(ordered_sum(splat(1), e), e), d), x * splat(4));
    return with_decay(dy * pair_round(pair_div(pair_add(n, bend), d)), s);
}

#endif
