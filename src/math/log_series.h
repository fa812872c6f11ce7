/* The logarithms of one real, which need no more than the working precision. log_core.h serves the
 * functions that do.
 * Method  x = 2^k (1 + f), with 1 + f near 1, and log(1 + f) = 2 atanh s with s = f / (2 + f). There is
 *         no table, and the division runs beside the other work. Since 2s = f - s f, the rounding
 *         of s touches only a small term. */
#ifndef LW_MATH_LOG_SERIES_H
#define LW_MATH_LOG_SERIES_H

#include "math/fit/log.h"
#include "math/log_core.h"

/* Exponents count in this unit, as they do in a real's bits. */
#define DOUBLING BY_PRECISION(0x1p23F, 0x1p52)

typedef struct {
    vf k, f, s;
} log_terms;

/* The exponent field that a positive normal x must lose to lie from least to twice that. */
INLINE vu field_above(vf x, real least)
{
    return (bits_of(x) - bits_of(splat(least))) & ~FRACTION_MASK;
}

/* Up to this exponent x is positive and normal. The bits of any other x give a larger one. */
#define MOST_LOG_EXPONENT ((EXPONENT_BIAS - 2) * DOUBLING)

/* For any x. Where the logarithm is not finite, k is that value. */
INLINE log_terms reduce_for_log(vf x, guard *g)
{
    vu field = field_above(x, LOG_LEAST_MANTISSA);
    vf k = field_to_real(field);
    vm rare;
    if (meets_beyond(g, k, MOST_LOG_EXPONENT, &rare)) {
        vm subnormal = lt(x, splat(LEAST_NORMAL));
        vf normal = pick(subnormal, lifted_subnormal(x), x);
        field = field_above(normal, LOG_LEAST_MANTISSA);
        k = field_to_real(field) - pick(subnormal, splat((EXPONENT_BIAS - 1) * DOUBLING), splat(0));
        k = with_log_specials(k, x, g);
        x = normal;
    }
    vf m = from_bits(bits_of(x) - field), f = m - splat(1);
    return (log_terms){k, f, f / (m + splat(1))};
}

/* In f32, ln 2 happens to be so near a real that it needs no second part. */
INLINE vf natural_log(log_terms t)
{
    vf square = t.s * t.s, rest = mad(-square, POLYNOMIAL(square, LOG_SERIES), t.f);
    if (LANE_BITS == 32)
        return mad(t.k, splat(LN_2[0] / DOUBLING), mad(-t.s, rest, t.f));
    return mad(t.k, splat(LOG_OCTAVE[0] / DOUBLING),
               t.f + mad(-t.s, rest, t.k * splat(LOG_OCTAVE[1] / DOUBLING)));
}

INLINE vf log_real(vf x, guard *g)
{
    log_terms t = reduce_for_log(x, g);
    NEXT_STAGE(t.k, t.f, t.s);
    return natural_log(t);
}

typedef struct {
    vf minus_k, f, s;
} log1p_terms;

/* f comes straight from x. It is exact if 1 + f lies from 3/4 to 3/2. A k of -0 keeps a zero's sign. */
INLINE log1p_terms reduce_for_log1p(vf x, guard *g)
{
    vf u = x + splat(1);
    vu field = (bits_of(splat(1.5F)) - 1 - bits_of(u)) & ~FRACTION_MASK;
    vf power = from_bits(field + bits_of(splat(1))), minus_k = field_to_real(field);
    vf f = mad(x, power, -(splat(1) - power));
    vm rare;
    if (meets_beyond(g, minus_k, MOST_LOG_EXPONENT, &rare)) {
        minus_k = -with_log_specials(-minus_k, u, g);
        f = pick(rare, from_bits(bits_of(u) + field) - splat(1), f);
    }
    return (log1p_terms){minus_k, f, f / (f + splat(2))};
}

INLINE vf natural_log1p(log1p_terms t)
{
    vf square = tiny_product(t.s, t.s), curve = POLYNOMIAL(square, LOG1P_SERIES);
    if (LANE_BITS == 32)
        return mad(t.minus_k, splat(-LN_2[0] / DOUBLING), mad(-t.s, mad(-square, curve, t.f), t.f));
    vf small =
        mad(-t.s, t.f,
            mad(tiny_product(t.s, square), curve, t.minus_k * splat(-LOG_OCTAVE[1] / DOUBLING)));
    return mad(t.minus_k, splat(-LOG_OCTAVE[0] / DOUBLING), t.f + small);
}

INLINE vf log1p_real(vf x, guard *g)
{
    log1p_terms t = reduce_for_log1p(x, g);
    NEXT_STAGE(t.minus_k, t.f, t.s);
    return natural_log1p(t);
}

/* factor atanh s + tail, where the series starts with what the factor lacks. The short form has two
 * more roundings, for which the sweep of all f32 inputs shows that there is room. */
INLINE vf times_atanh(log_terms t, real factor, vf series, vf tail)
{
    if (LANE_BITS == 32)
        return mad(t.f, splat(factor / 2), mad(t.s, mad(t.f, splat(-factor / 2), series), tail));
    vf residual = mad(-t.s, t.f, t.f - (t.s + t.s)); /* about twice what s lacks */
    return mad(t.s, splat(factor), mad(residual, splat(factor / 2), mad(t.s, series, tail)));
}

INLINE vf log2_real(vf x, guard *g)
{
    log_terms t = reduce_for_log(x, g);
    NEXT_STAGE(t.k, t.f, t.s);
    return mad(t.k, splat(1 / DOUBLING),
               times_atanh(t, LOG2_FACTOR, POLYNOMIAL(t.s * t.s, LOG2_SERIES), NOTHING));
}

INLINE vf log10_real(vf x, guard *g)
{
    log_terms t = reduce_for_log(x, g);
    NEXT_STAGE(t.k, t.f, t.s);
    vf tail = t.k * splat(LOG10_OCTAVE[1] / DOUBLING);
    return mad(t.k, splat(LOG10_OCTAVE[0] / DOUBLING),
               times_atanh(t, LOG10_FACTOR, POLYNOMIAL(t.s * t.s, LOG10_SERIES), tail));
}

#endif
