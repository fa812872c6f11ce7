/* sin x. The method is in angle.h; docs/accuracy.md has the errors. */
#ifndef LW_MATH_SIN_H
#define LW_MATH_SIN_H

#include "math/angle.h"
#include "math/fit/sin.h"
#include "math/sinh.h"

INLINE vf sin_real(vf x, guard *g)
{
    angle a = reduce_angle(x, g);
    NEXT_STAGE(a.notch, a.r, a.excess);
    return sine_of(a);
}

#if LANE_BITS == 32

/* For a real with this exponent field, m 2^e with a whole m: the bits after the point of 2^e times
 * the turns in a radian. Those before it would only add whole turns. */
INLINE void turn_bits(vu exponent, vu *words, int count)
{
    vu position = exponent - (EXPONENT_BIAS + FRACTION_BITS - TURN_BITS_PADDING);
    vu row = position / LANE_BITS, shift = position % LANE_BITS;
    vu current = bits_of(lookup(TURN_BITS, row));
    UNROLLED
    for (int i = 0; i < count; i++) {
        vu next = bits_of(lookup(TURN_BITS + i + 1, row));
        words[i] = current << shift | next >> 1 >> (shift ^ (LANE_BITS - 1));
        current = next;
    }
}

/* For f16 and bf16: x = k pi + r, and one polynomial. Only bf16 can be huge, and then its 8-bit
 * mantissa makes the Payne-Hanek product a matter of two integer multiplications. */
INLINE vf sin_half(vf x, guard *g)
{
    vf rounded = mad(x, splat(NOTCHES_PER_RADIAN / 8), splat(ROUNDER)),
       k = rounded - splat(ROUNDER);
    vf r = mad(k, splat(-8 * NOTCH[1]), mad(k, splat(-8 * NOTCH[0]), x));
    vu odd = bits_of(rounded) << 31;
    vm huge;
    if (!is_f16(g) && meets_beyond(g, k, 0x1p16F * NOTCHES_PER_RADIAN / 8, &huge) &&
        any(huge = both(huge, is_finite(x)))) {
        vu w[2], m = (bits_of(x) >> 16 & 0x7f) | 0x80;
        turn_bits(biased_exponent(x) + 16, w, 2);
        vu turns = m * w[0] + (m * (w[1] >> 8) >> 24);
        r = pick(huge, small_to_real(turns << 1) * splat(SIN_HALF_RADIANS_PER_UNIT), r);
        odd = pick_word(huge, ((turns + 0x40000000) ^ bits_of(x)) & SIGN_BIT, odd);
    }
    NEXT_STAGE(r, odd);
    return from_bits(bits_of(mad(r, POLYNOMIAL(r * r, SIN_HALF), r)) ^ odd);
}

#else

/* -i sinh(iz) */
INLINE vcomplex sin_complex(vcomplex z, guard *g)
{
    vcomplex w = sinh_complex((vcomplex){-z.im, z.re}, g);
    return (vcomplex){w.im, -w.re};
}

#endif

#endif
