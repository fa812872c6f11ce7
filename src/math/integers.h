/* The operations on one integer type, which INTEGER names. They are of single values: compilers
 * vectorise them well. Everything wraps and nothing traps. A bool is 0 or 1 on the way in, and any
 * other result counts as 1. */
#ifndef LW_MATH_INTEGERS_H
#define LW_MATH_INTEGERS_H

#include "lanes/lanes.h"
#include "math/macros.h"

/* The type, its unsigned twin, and an unsigned type that C does not promote to int. */
#define TYPES_BOOL uint8_t, uint8_t, uint32_t
#define TYPES_U8 uint8_t, uint8_t, uint32_t
#define TYPES_I8 int8_t, uint8_t, uint32_t
#define TYPES_U16 uint16_t, uint16_t, uint32_t
#define TYPES_I16 int16_t, uint16_t, uint32_t
#define TYPES_U32 uint32_t, uint32_t, uint32_t
#define TYPES_I32 int32_t, uint32_t, uint32_t
#define TYPES_U64 uint64_t, uint64_t, uint64_t
#define TYPES_I64 int64_t, uint64_t, uint64_t
#define NAME_TYPES(...) NAME_TYPES_(__VA_ARGS__)
#define NAME_TYPES_(a, b, c) \
    typedef a integer;       \
    typedef b natural;       \
    typedef c wrapping;
NAME_TYPES(LW_JOIN(TYPES_, INTEGER))

#define IS_BOOL_BOOL 1
#if LW_JOIN(IS_BOOL_, INTEGER)
#define IS_BOOL 1
#else
#define IS_BOOL 0
#endif
enum { IS_SIGNED = (integer)-1 < (integer)1, BITS = 8 * sizeof(integer) };

INLINE integer tidy(integer x) { return IS_BOOL ? (integer)(x != 0) : x; }

/* Not `x < 0`, which compilers warn of in the unsigned builds. */
INLINE bool is_negative(integer x) { return IS_SIGNED && x < 1 - IS_SIGNED; }

INLINE integer add_integer(integer a, integer b) { return (integer)((wrapping)a + (wrapping)b); }
INLINE integer sub_integer(integer a, integer b) { return (integer)((wrapping)a - (wrapping)b); }
INLINE integer mul_integer(integer a, integer b) { return (integer)((wrapping)a * (wrapping)b); }
INLINE integer mul_add_integer(integer a, integer b, integer c)
{
    return add_integer(mul_integer(a, b), c);
}
INLINE integer neg_integer(integer x) { return sub_integer(0, x); }
INLINE integer abs_integer(integer x) { return is_negative(x) ? neg_integer(x) : x; }
INLINE integer sign_integer(integer x)
{
    const integer capped = x < 1 ? x : 1;
    return IS_SIGNED && capped < (integer)-1 ? (integer)-1 : capped;
}
INLINE integer relu_integer(integer x) { return is_negative(x) ? 0 : x; }
INLINE integer square_integer(integer x) { return mul_integer(x, x); }

/* Vector units divide only floats. One with more bits than both integers holds them exactly, and
 * cannot round their quotient across a whole number, so truncating that is exact too. A DIVIDING
 * operation is told whether f64 is such a float for its operands, as it always is up to 32 bits. */
#define QUOTIENT(type, a, b, small)                        \
    (BITS <= 16 ? (type)(int32_t)((float)(a) / (float)(b)) \
     : (small)  ? (type)((double)(a) / (double)(b))        \
                : (type)((a) / (b)))

/* Zero if the operand is small enough. */
INLINE natural excess_of(integer x)
{
    return BITS < 64 ? 0 : (natural)(((uint64_t)x + ((uint64_t)IS_SIGNED << 51)) >> 52);
}

/* Division by zero gives 0, with remainder 0. The least integer over -1 is itself. */
INLINE integer div_trunc_integer(integer a, integer b, bool small)
{
    bool negating = IS_SIGNED && b == (integer)-1;
    integer q = QUOTIENT(integer, a, (integer)(b == 0 || negating ? 1 : b), small);
    return b == 0 ? 0 : negating ? neg_integer(q) : q;
}

INLINE integer fmod_integer(integer a, integer b, bool small)
{
    return b == 0 ? 0 : sub_integer(a, mul_integer(div_trunc_integer(a, b, small), b));
}

INLINE bool is_past(integer remainder, integer divisor)
{
    return (remainder != 0) & is_negative((integer)(remainder ^ divisor));
}

INLINE integer div_floor_integer(integer a, integer b, bool small)
{
    return sub_integer(div_trunc_integer(a, b, small), is_past(fmod_integer(a, b, small), b));
}

INLINE integer remainder_integer(integer a, integer b, bool small)
{
    integer r = fmod_integer(a, b, small);
    return add_integer(r, b & neg_integer(is_past(r, b)));
}

INLINE integer addcmul_integer(integer x, integer a, integer b, integer scale)
{
    return mul_add_integer(mul_integer(scale, a), b, x);
}
INLINE integer addcdiv_integer(integer x, integer a, integer b, integer scale)
{
    return add_integer(x, div_trunc_integer(mul_integer(scale, a), b, BITS < 64));
}

/* A LOOPED operation starts a state, and repeats its turn until the counter is zero. Further turns
 * change nothing, so many elements can take them together. */
typedef struct {
    natural result, counter, base;
} looping;

INLINE looping gcd_start(integer a, integer b)
{
    return (looping){(natural)abs_integer(a), (natural)abs_integer(b), 0};
}

INLINE looping gcd_turn(looping s, bool small)
{
    natural divisor = s.counter ? s.counter : 1;
    natural rest =
        (natural)(s.result - (wrapping)QUOTIENT(natural, s.result, divisor, small) * divisor);
    return (looping){s.counter ? s.counter : s.result, rest, 0};
}

/* A negative power truncates to 0, unless it is of 1 or -1. */
INLINE looping pow_start(integer base, integer exponent)
{
    bool negative = is_negative(exponent);
    return (looping){!negative || abs_integer(base) == 1,
                     (natural)(negative ? exponent & 1 : exponent), (natural)base};
}

INLINE looping pow_turn(looping s, bool small)
{
    (void)small;
    return (looping){(natural)((wrapping)s.result * (s.counter & 1 ? s.base : 1)), s.counter >> 1,
                     (natural)((wrapping)s.base * s.base)};
}

/* Halved before it wraps. */
INLINE integer rsqrt_grad_integer(integer y, integer dy)
{
    wrapping narrow = (wrapping)y * (wrapping)y * (wrapping)y * (wrapping)dy;
    uint64_t wide = (uint64_t)y * (uint64_t)y * (uint64_t)y * (uint64_t)dy;
    return (integer)(BITS == 8 ? (int32_t)narrow / -2 : (int64_t)wide / -2);
}

INLINE integer ceil_integer(integer x) { return x; }
INLINE integer floor_integer(integer x) { return x; }
INLINE integer trunc_integer(integer x) { return x; }
INLINE integer round_integer(integer x) { return x; }
INLINE integer frac_integer(integer x) { return (void)x, 0; }

INLINE integer conj_integer(integer x) { return x; }
INLINE integer imag_integer(integer x) { return (void)x, 0; }

INLINE bool eq_integer(integer a, integer b) { return a == b; }
INLINE bool ne_integer(integer a, integer b) { return a != b; }
INLINE bool lt_integer(integer a, integer b) { return a < b; }
INLINE bool le_integer(integer a, integer b) { return a <= b; }
INLINE bool gt_integer(integer a, integer b) { return a > b; }
INLINE bool ge_integer(integer a, integer b) { return a >= b; }
INLINE bool is_finite_integer(integer x) { return (void)x, true; }
INLINE bool is_nan_integer(integer x) { return (void)x, false; }
INLINE bool is_inf_integer(integer x) { return (void)x, false; }
INLINE bool signbit_integer(integer x) { return is_negative(x); }

INLINE integer bit_and_integer(integer a, integer b) { return a & b; }
INLINE integer bit_or_integer(integer a, integer b) { return a | b; }
INLINE integer bit_xor_integer(integer a, integer b) { return a ^ b; }
INLINE integer bit_not_integer(integer x) { return (integer)(IS_BOOL ? x ^ 1 : ~x); }

/* Compilers would widen bytes to shift them by a variable, so those take a fixed shift for each bit of
 * the count. */
INLINE uint8_t shifted_byte(uint8_t x, uint8_t places, bool leftwards)
{
    const uint8_t by_1 = (uint8_t)(leftwards ? x << 1 : x >> 1);
    x = places & 1 ? by_1 : x;
    const uint8_t by_2 = (uint8_t)(leftwards ? x << 2 : x >> 2);
    x = places & 2 ? by_2 : x;
    const uint8_t by_4 = (uint8_t)(leftwards ? x << 4 : x >> 4);
    x = places & 4 ? by_4 : x;
    return x & (uint8_t) - (places < 8);
}

/* A negative or oversized count shifts every bit out. */
INLINE integer shift_left_integer(integer x, integer places)
{
    if (BITS == 8)
        return (integer)shifted_byte((uint8_t)x, (uint8_t)places, true);
    return (natural)places < BITS ? (integer)((wrapping)x << (places & (BITS - 1))) : 0;
}

INLINE integer shift_right_integer(integer x, integer places)
{
    const integer sign = (integer)-is_negative(x);
    if (BITS == 8)
        return (integer)(shifted_byte((uint8_t)(x ^ sign), (uint8_t)places, false) ^ (uint8_t)sign);
    return (natural)places < BITS ? (integer)(x >> (places & (BITS - 1))) : sign;
}

INLINE integer maximum_integer(integer a, integer b) { return a > b ? a : b; }
INLINE integer minimum_integer(integer a, integer b) { return a < b ? a : b; }
INLINE integer clamp_integer(integer x, integer low, integer high)
{
    return minimum_integer(maximum_integer(x, low), high);
}

INLINE integer nan_to_num_integer(integer x, integer nan, integer posinf, integer neginf)
{
    return (void)nan, (void)posinf, (void)neginf, x;
}

#endif
