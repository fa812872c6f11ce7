/* Dividing many integers by one. A quotient of naturals is the high half of a product with the divisor's
 * reciprocal, as Granlund and Montgomery showed. The results are those of math/integers.h. */
#ifndef LW_CPU_KERNELS_DIVISORS_H
#define LW_CPU_KERNELS_DIVISORS_H

#include "math/integers.h"

/* Vector units do not multiply bytes. */
#define FACTOR_U8 ~, uint16_t
#define FACTOR_I8 ~, uint16_t
typedef LW_CHOOSE(LW_JOIN(FACTOR_, INTEGER), natural) factor;
enum { FACTOR_BITS = 8 * sizeof(factor) };

/* A factor has a bit to spare for a byte, or for the magnitude of a signed integer. Without it, the
 * reciprocal needs one bit more than a factor has, and its leading 1 is left out.
 * Signed 16-bit integers go without, since compilers would widen the shorter form. */
enum { HAS_SPARE_BIT = BITS == 8 || (IS_SIGNED && BITS > 16) };

typedef struct {
    integer value;
    natural sign;      /* all ones if it is negative */
    factor reciprocal; /* of its magnitude, scaled and rounded up */
    int shift;
    factor shifter, unshifted; /* see shifted_down */
} divisor;

INLINE natural sign_mask(integer x) { return (natural) - (wrapping)is_negative(x); }
INLINE natural negated_if(natural x, natural mask)
{
    return (natural)((wrapping)(x ^ mask) - mask);
}

INLINE bool has_reciprocal(integer b) { return !IS_BOOL && (natural)abs_integer(b) > 1; }

INLINE divisor divisor_of(integer b)
{
    const natural size = (natural)abs_integer(b);
    const int shift = BITS == 8 ? 0 : 63 - __builtin_clzll((uint64_t)size - 1);
    const unsigned __int128 scale = (unsigned __int128)1 << (FACTOR_BITS + shift);
    const unsigned __int128 top = HAS_SPARE_BIT ? scale - 1 : scale + (scale - 1);
    return (divisor){b,
                     sign_mask(b),
                     (factor)(top / size + 1),
                     shift,
                     (factor)(0x10000 >> shift % 16),
                     shift ? 0 : (factor)-1};
}

/* No vector unit has this for 64 bits, so there it is made of halves. */
INLINE factor high_half_of_product(factor a, factor b)
{
    if (FACTOR_BITS == 16)
        return (factor)((uint32_t)a * (uint32_t)b >> 16);
    if (FACTOR_BITS == 32)
        return (factor)((uint64_t)a * b >> 32);
    const uint64_t a_low = (uint32_t)a, a_high = (uint64_t)a >> 32;
    const uint64_t b_low = (uint32_t)b, b_high = (uint64_t)b >> 32;
    const uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    const uint64_t other = a_low * b_high + (uint32_t)middle;
    return (factor)(a_high * b_high + (middle >> 32) + (other >> 32));
}

/* Compilers would widen 16 bits to shift them by a variable. So those are multiplied, or for a shift of 0
 * pass through a mask. */
INLINE factor shifted_down(factor x, divisor d)
{
    return BITS == 16 ? high_half_of_product(x, d.shifter) | (x & d.unshifted) : x >> d.shift;
}

INLINE natural over_magnitude(natural a, divisor d)
{
    const factor high = high_half_of_product(a, d.reciprocal);
    if (BITS == 8)
        return (natural)high;
    const factor half_sum = (factor)(high + (factor)((factor)(a - high) >> 1));
    return (natural)shifted_down(HAS_SPARE_BIT ? high : half_sum, d);
}

INLINE integer div_trunc_by(integer a, divisor d)
{
    const natural size = over_magnitude((natural)abs_integer(a), d);
    return (integer)(IS_SIGNED ? negated_if(size, sign_mask(a) ^ d.sign) : size);
}

/* For a negative n and a positive b, n // b is ~(~n / b). */
INLINE integer div_floor_by(integer a, divisor d)
{
    if (!IS_SIGNED)
        return div_trunc_by(a, d);
    const natural n = negated_if((natural)a, d.sign);
    /* The sign of n, were it not wrapped: ~a < -1 just where a > 0. */
    const natural mask = (natural) - (wrapping)((integer)((natural)a ^ d.sign) < (integer)d.sign);
    return (integer)(over_magnitude(n ^ mask, d) ^ mask);
}

INLINE integer fmod_by(integer a, divisor d)
{
    return sub_integer(a, mul_integer(div_trunc_by(a, d), d.value));
}

INLINE integer remainder_by(integer a, divisor d)
{
    return sub_integer(a, mul_integer(div_floor_by(a, d), d.value));
}

#endif
