/* Short forms of functions for f16 and bf16, with nothing compensated and no test for ties. A search
 * moves their coefficients until every input rounds correctly, so after any change run
 * `make fits ARGS=halves`. Where instruction sets differ here, finite results have the same bits. */
#ifndef LW_MATH_HALVES_H
#define LW_MATH_HALVES_H

#include "math/divider.h"
#include "math/exp_core.h"
#include "math/fit/halves.h"
#include "math/log_series.h"
#include "math/scaling.h"

#if LANE_BITS == 32

/* A polynomial whose leading coefficient is 1, and is left out. Its first step needs no multiplier. */
INLINE vf monic_horner(vf x, const real *coefficients, int degree)
{
    vf sum = x + splat(coefficients[degree - 1]);
    UNROLLED
    for (int i = degree - 2; i >= 0; i--)
        sum = mad(sum, x, splat(coefficients[i]));
    return sum;
}

/* The fit goes on with a factor for the result, and then a constant. */
INLINE vf monic_ratio(vf x, const real *fit)
{
    return monic_horner(x, fit, 2) / monic_horner(x, fit + 2, 3);
}

/* One in the exponent field, read as an integer. */
#define HALF_FIELD_UNIT 0x1p23F

/* x = 2^k m, with m from 1 to 2. This gives m. Where the logarithm is not finite, k or m makes it so. */
#ifdef HAS_SCALING
#define HALF_EXPONENT_UNIT 1
INLINE vf split_half(vf x, vf *k, NO_GUARD)
{
    *k = floor_of_log2(x);
    return mantissa_of_positive(x);
}
#else
#define HALF_EXPONENT_UNIT HALF_FIELD_UNIT
INLINE vf split_normal(vf x, vf *k)
{
    vu field = field_above(x, 1);
    *k = field_to_real(field);
    return from_bits(bits_of(x) - field);
}

INLINE vf split_half(vf x, vf *k, guard *g)
{
    vf m = split_normal(x, k);
    vm rare;
    if (!meets_beyond(g, *k, (EXPONENT_BIAS - 1) * HALF_FIELD_UNIT, &rare))
        return m;
    if (!is_f16(g)) {
        vm subnormal = lt(x, splat(LEAST_NORMAL));
        m = split_normal(pick(subnormal, lifted_subnormal(x), x), k);
        *k -= pick(subnormal, splat((EXPONENT_BIAS - 1) * HALF_FIELD_UNIT), splat(0));
    }
    *k = with_log_specials(*k, x, g);
    return m;
}
#endif

/* k log 2 + (m - 1) RATIO(m). A last factor costs an operation, but may give the search the room it needs. */
INLINE vf log_of_half(vf x, const real *fit, bool has_factor, guard *g)
{
    vf k, m = split_half(x, &k, g);
    NEXT_STAGE(k, m);
    vf top = monic_horner(m, fit, 2);
    vf bottom = has_factor ? monic_horner(m, fit + 2, 3) : horner(m, fit + 2, 4);
    vf rest = mad(m, top, -top) / bottom;
    NEXT_STAGE(k, rest);
    vf y = mad(k, splat(fit[6] / HALF_EXPONENT_UNIT), rest);
    return has_factor ? y * splat(fit[5]) : y;
}

INLINE vf log_half(vf x, guard *g) { return log_of_half(x, LOG_FORM, false, g); }
INLINE vf log2_half(vf x, guard *g) { return log_of_half(x, LOG2_FORM, false, g); }
INLINE vf log10_half(vf x, guard *g) { return log_of_half(x, LOG10_FORM, true, g); }

/* 1 + x = 2^k (1 + f / 1.5), with f from -1/2 to 1/2. Near 0 the sum rounds, so f comes straight from x. */
INLINE vf split_one_plus(vf x, vf *minus_k, guard *g)
{
    vf k_less_1, m = split_half(mad(x, splat(0.75F), splat(0.75F)), &k_less_1, g);
    *minus_k = splat(-HALF_EXPONENT_UNIT) - k_less_1; /* whose +0 keeps a zero's sign below */
    return pick(lt(magnitude(x), splat(0.25F)), tiny_product(x, splat(1.5F)), m - splat(1.5F));
}

/* k log 2 + f RATIO(f), which lacks the fit's factor. */
INLINE vf unscaled_log1p(vf minus_k, vf f, const real *fit)
{
    return mad(f, monic_ratio(f, fit), minus_k * splat(-fit[6] / HALF_EXPONENT_UNIT));
}

INLINE vf log1p_half(vf x, guard *g)
{
    vf minus_k, f = split_one_plus(x, &minus_k, g);
    NEXT_STAGE(minus_k, f);
    return tiny_product(unscaled_log1p(minus_k, f, LOG1P_FORM), splat(LOG1P_FORM[5]));
}

/* log(1 + 2a / (1 - a)) / 2. The limit on a keeps the quotient normal. */
INLINE vf atanh_half(vf x, guard *g)
{
    vf a = is_f16(g) ? magnitude(x) : lesser(splat(2), magnitude(x));
    vf excess = tiny_product(a, splat(2) / (splat(1) - a));
    NEXT_STAGE(x, excess);
    vf minus_k, f = split_one_plus(excess, &minus_k, g);
    NEXT_STAGE(x, minus_k, f);
    return tiny_product(unscaled_log1p(minus_k, f, ATANH_FORM),
                        times_sign(splat(ATANH_FORM[5]), x));
}

/* x = k octave + r, and the low bits of rounded are the exponent field of 2^(k + offset). */
typedef struct {
    vf k, r, rounded;
} half_split;

INLINE half_split less_octaves(vf x, real octave, real offset)
{
    vf rounder = splat(ROUNDER + EXPONENT_BIAS + offset);
    vf rounded = octave == 1 ? x + rounder : mad(x, splat(1 / octave), rounder),
       k = rounded - rounder;
    return (half_split){k, octave == 1 ? x - k : mad(k, splat(-octave), x), rounded};
}

/* 2^k (1 + FIT(r)) */
INLINE vf exp_of_half(vf x, real octave, const real *fit, guard *g)
{
    vm far;
    const bool scaling =
        !is_f16(g) && meets_beyond(g, less_octaves(x, octave, 0).k, EXPONENT_BIAS - 2, &far);
    if (scaling || is_f16(g))
        x = within(x, is_f16(g) ? 32 : 150 * octave);
    half_split s = less_octaves(x, octave, 0);
    NEXT_STAGE(s.k, s.r, s.rounded);
    vf rise = horner(s.r, fit, 6), power = power_of_two(bits_of(s.rounded));
    return scaling ? scaled_by_floor(rise + splat(1), s.k) : mad(power, rise, power);
}

INLINE vf exp_half(vf x, guard *g) { return exp_of_half(x, FORM_LN_2, EXP_FORM, g); }
INLINE vf exp2_half(vf x, guard *g) { return exp_of_half(x, 1, EXP2_FORM, g); }

/* (2^k - 1) + 2^k (e^r - 1). For a bf16, 2^k may overflow where that does not, so both are halved. */
INLINE vf expm1_half(vf x, guard *g)
{
    x = lesser(splat(is_f16(g) ? 12 : 89), greater(splat(-32), x));
    half_split s = less_octaves(x, FORM_LN_2, is_f16(g) ? 0 : -1);
    vf power = power_of_two(bits_of(s.rounded));
    NEXT_STAGE(s.r, power);
    vf rise = tiny_product(s.r, POLYNOMIAL(s.r, EXPM1_FORM));
    vf y = mad(power, rise, -(splat(is_f16(g) ? 1 : 0.5F) - power));
    return is_f16(g) ? y : y + y;
}

/* 2^(k-1) e^r + sign 2^(-k-1) e^-r, from the even and odd terms of e^r. The limits on a are the first
 * arguments that overflow. Just below bf16's, down has wrapped round to a negative number. */
INLINE vf hyperbolic_of_half(vf *x, bool is_sinh, const real *fit, guard *g)
{
    vf a = lesser(splat(is_f16(g) ? 12 : 89.5F), magnitude(*x));
    half_split s = less_octaves(a, FORM_LN_2, -1);
    NEXT_STAGE(*x, s.r, s.rounded);
    vf up = power_of_two(bits_of(s.rounded));
    vf down = from_bits(2 * bits_of(splat(0.5F)) - bits_of(up));
    down = is_f16(g) ? down : greater(down, splat(0));
    vf square = tiny_product(s.r, s.r);
    vf lead = is_sinh ? up - down : up + down, slope = is_sinh ? up + down : up - down;
    return mad(tiny_product(slope, s.r), horner(square, fit + 3, 3), lead * horner(square, fit, 3));
}

INLINE vf sinh_half(vf x, guard *g)
{
    vf size = hyperbolic_of_half(&x, true, SINH_FORM, g);
    return times_sign(size, x);
}

INLINE vf cosh_half(vf x, guard *g) { return hyperbolic_of_half(&x, false, COSH_FORM, g); }

/* Past the limit every result rounds to 1. */
INLINE vf tanh_half(vf x, guard *g)
{
    x = within(x, 4.6F);
    vf square = tiny_product(x, x);
    NEXT_STAGE(x, square);
    return tiny_product(x, horner(square, TANH_FORM, 4) / horner(square, TANH_FORM + 4, 4));
}

/* For a bf16 with this exponent field, m 2^e with a whole m: word i of the bits after the point of 2^e
 * times the turns in a radian. Those before it would only add whole turns. */
INLINE vu turn_bits(vu exponent, int i)
{
    vu position = exponent - (EXPONENT_BIAS + 7 - TURN_BITS_PADDING);
    vu row = position / 32, shift = position % 32;
    return bits_of(lookup(TURN_BITS + i, row)) << shift |
           bits_of(lookup(TURN_BITS + i + 1, row)) >> 1 >> (shift ^ 31);
}

/* x = k pi + r, or for a cosine (k - 1/2) pi + r, and the result is sin r or minus that. Only a bf16 can
 * be huge, and its 8-bit mantissa makes the Payne-Hanek product a matter of two integer multiplications. */
INLINE vf sine_of_half(vf x, bool is_cosine, const real *fit, guard *g)
{
    const vu quarter_turn = splat_word(1U << 30);
    vf per_radian = splat(1 / FORM_PI[0]), rounder = splat(ROUNDER);
    vf rounded =
        is_cosine ? mad(x, per_radian, splat(0.5F)) + rounder : mad(x, per_radian, rounder);
    vf k = is_cosine ? (rounded - rounder) - splat(0.5F) : rounded - rounder;
    vf r = mad(k, splat(-FORM_PI[1]), mad(k, splat(-FORM_PI[0]), x));
    vu odd = bits_of(rounded) << 31;
    vm huge;
    if (!is_f16(g) && meets_beyond(g, k, 0x1p16F / FORM_PI[0], &huge) &&
        any(huge = both(huge, is_finite(x)))) {
        vu m = (bits_of(x) >> 16 & 0x7f) | 0x80, exponent = biased_exponent(x);
        vu turns = m * turn_bits(exponent, 0) + (m * (turn_bits(exponent, 1) >> 8) >> 24);
        turns = is_cosine ? turns + quarter_turn : turns ^ sign_bit_of(bits_of(x));
        r = pick(huge, small_to_real(turns << 1) * splat(FORM_PI[0] * 0x1p-32F), r);
        odd = pick_word(huge, sign_bit_of(turns + quarter_turn), odd);
    }
    NEXT_STAGE(r, odd);
    return from_bits(bits_of(mad(r, horner(tiny_product(r, r), fit, 5), r)) ^ odd);
}

INLINE vf sin_half(vf x, guard *g) { return sine_of_half(x, false, SIN_FORM, g); }
INLINE vf cos_half(vf x, guard *g) { return sine_of_half(x, true, COS_FORM, g); }

INLINE vf acos_half(vf x, guard *g)
{
    vf chord = root(splat(1) - magnitude(x));
    NEXT_STAGE(x, chord);
    vf base = pick(lt(x, splat(0)), splat(ACOS_FORM[8]), splat(0));
    return mad(pick(lt(x, splat(0)), -chord, chord), horner(magnitude(x), ACOS_FORM, 8), base);
}

/* Above 1 it is pi/2 + atan(-1/a). The limits keep a bf16's subnormals from the divider. */
INLINE vf atan_half(vf x, guard *g)
{
    vf a = magnitude(x), divisor = is_f16(g) ? a : lesser(greater(a, splat(1)), splat(0x1p30F));
    vm steep = lt(splat(1), a);
    vf t = pick(steep, splat(-1) / divisor, a), base = pick(steep, splat(ATAN_FORM[6]), splat(0));
    vf factor = times_sign(splat(ATAN_FORM[5]), x);
    NEXT_STAGE(t, base, factor);
    return tiny_product(mad(t, monic_ratio(tiny_product(t, t), ATAN_FORM), base), factor);
}

/* Processors are slow to take the root of a subnormal. */
INLINE vf sqrt_half(vf x, guard *g)
{
    if (is_f16(g))
        return relieved_root(x, (relief){2, 2}, g);
    vm subnormal = word_ge(splat_word(FRACTION_MASK - 1), bits_of(x) - 1);
    if (meets(g, subnormal))
        return root(pick(subnormal, lifted_subnormal(x), x)) *
               pick(subnormal, splat(0x1p-63F), splat(1));
    return staged_root(x, (relief){INTERLEAVE / 4, INTERLEAVE / 4}, g);
}

/* Two thirds of the bits, negated, are a guess y at |x|^(-2/3). Then cbrt x = x y (1 - e)^(-1/3), with
 * e = 1 - x^2 y^3. The polynomial's degree is even, so infinities pass. */
INLINE vf cbrt_half(vf x, guard *g)
{
    const int dropped = 10, at_zero = (5 * EXPONENT_BIAS << (FRACTION_BITS - dropped)) / 3;
    vm small = lt(magnitude(x), splat(LEAST_NORMAL));
    const bool lifts = !is_f16(g) && meets(g, small);
    if (lifts)
        x = tiny_product(x, pick(small, splat(0x1p24F), splat(1)));
    vf rounded = mad(small_to_real(bits_of(magnitude(x))), splat(-2.0F / 3 / (real)(1 << dropped)),
                     splat(ROUNDER + (real)(at_zero - 640))); /* the 640 centres the error */
    vf y = from_bits(bits_of(rounded) << dropped), near = x * y;
    NEXT_STAGE(near, y);
    y = near * POLYNOMIAL(mad(-(near * near), y, splat(1)), CBRT_FORM);
    return lifts ? y * pick(small, splat(0x1p-8F), splat(1)) : y;
}

#endif

#endif
