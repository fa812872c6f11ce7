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

/* A factor has a bit to spare for a byte, or for the magnitude of a signed integer, and then a reciprocal
 * that is rounded up is close enough. Where it is not, one that is rounded down is, for a dividend that
 * is greater by one. The greatest dividend can do without that, since no such divisor divides it. */
enum { HAS_SPARE_BIT = BITS == 8 || IS_SIGNED };

typedef struct {
    integer value;
    natural sign;      /* all ones if it is negative */
    factor reciprocal; /* of its magnitude, scaled and rounded */
    factor increment;  /* 1 if that was down, else 0 */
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
    const factor above = (factor)((scale - 1) / size + 1);
    const bool is_far = !HAS_SPARE_BIT && (unsigned __int128)above * size - scale > (uint64_t)1
                                                                                        << shift;
    return (divisor){b,
                     sign_mask(b),
                     (factor)(above - is_far),
                     is_far,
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
    const natural limit = (natural)~d.increment;
    if (!HAS_SPARE_BIT)
        a = (natural)((a < limit ? a : limit) + d.increment);
    const factor high = high_half_of_product(a, d.reciprocal);
    return (natural)(BITS == 8 ? high : shifted_down(high, d));
}

/* The same for two naturals of 32 bits in one word, which vectors need not widen and narrow. */
INLINE uint64_t both_over_magnitude(uint64_t pair, divisor d)
{
    const uint64_t low = UINT32_MAX, addend = (uint64_t)d.increment * d.reciprocal;
    const uint64_t first = (pair & low) * d.reciprocal + addend,
                   second = (pair >> 32) * d.reciprocal + addend;
    return first >> (32 + d.shift) | (second >> d.shift & ~low);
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
