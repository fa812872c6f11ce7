/* Whole quotients and remainders of reals. The remainder is exact, however large the quotient. */
#ifndef LW_MATH_DIVISION_H
#define LW_MATH_DIVISION_H

#include "math/basics.h"

/* For magnitudes whose quotient fits the mantissa. The rounded quotient may be one too many. */
INLINE vf short_remainder(vf a, vf b)
{
    vf r = mad(-rounded_in(a / b), b, a);
    return pick(lt(r, splat(0)), r + b, r);
}

INLINE vf fmod_real(vf x, vf y, guard *g)
{
    const real digit = BY_PRECISION(0x1p-22F, 0x1p-51), lift = BY_PRECISION(0x1p24F, 0x1p53);
    vf a = magnitude(x), b = magnitude(y);
    /* Long division: take off multiples of b 2^k, with k falling by nearly a mantissa each turn. */
    for (vm far; meets(g, far = lt(b, a * splat(digit))) &&
                 any(far = both(far, both(is_finite(a), lt(splat(0), b))));) {
        vf normal = pick(lt(b, splat(1)), b * splat(lift), b);
        vf mantissa =
            from_bits((bits_of(normal) & (((word)1 << FRACTION_BITS) - 1)) | bits_of(splat(1)));
        vf multiple = greater(power_of_two(biased_exponent(a)) * mantissa * splat(digit), b);
        a = pick(far, short_remainder(a, multiple), a);
    }
    return with_sign(pick(lt(a, b), a, short_remainder(a, b)), x);
}

/* Whether the remainder is not zero and differs in sign from the divisor. */
INLINE vm is_past(vf remainder, vf divisor) { return lt(times_sign(remainder, divisor), splat(0)); }

INLINE vf remainder_real(vf a, vf b, guard *g)
{
    vf r = fmod_real(a, b, g);
    return pick(is_past(r, b), r + b, r);
}

INLINE vf div_trunc_real(vf a, vf b, NO_GUARD) { return rounded_in(a / b); }

/* The quotient that goes with remainder_real, so 1 // 0.1 is 9. a - r is a multiple of b but for
 * its rounding, so their quotient is next to the whole number wanted. */
INLINE vf div_floor_real(vf a, vf b, guard *g)
{
    vf r = fmod_real(a, b, g), plain = a / b, q = (a - r) / b;
    q = pick(is_past(r, b), q - splat(1), q);
    vf whole = rounded_down(q);
    whole = pick(lt(splat(0.5F), q - whole), whole + splat(1), whole);
    return pick(is_zero(b), plain, with_sign(whole, plain));
}

#endif
