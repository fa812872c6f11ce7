/* Range reduction for the circular functions, and the sine of a reduced angle.
 * Method  x = k pi/8 + r with |r| <= pi/16 and r kept as two reals. Then
 *         sin x = S + (C r + small), with S and C the sine and cosine of k pi/8 from a table.
 * Domain  Three pieces of pi/8 serve below ANGLE_LIMIT. Past it, the Payne-Hanek method. */
#ifndef LW_MATH_ANGLE_H
#define LW_MATH_ANGLE_H

#include "math/fit/angle.h"
#include "math/pair.h"

/* A *notch* is a point of the grid that an argument is reduced to. This is
 * notch pi/8 + r - excess, where only the low four bits of notch count. */
typedef struct {
    vu notch;
    vf r, excess;
} angle;

INLINE angle pick_angle(vm m, angle a, angle b)
{
    return (angle){pick_word(m, a.notch, b.notch), pick(m, a.r, b.r), pick(m, a.excess, b.excess)};
}

INLINE angle reduce_ordinary(vf x, vf rounded, vf k, const real *notch)
{
    vf exact = mad(k, splat(-notch[0]), x);
    vf r = exact - k * splat(notch[1]);
    /* r - exact has no error, so the next product recovers both roundings in r. */
    vf excess = mad(k, splat(notch[1]), r - exact);
    return (angle){bits_of(rounded), r, mad(k, splat(notch[2]), excess)};
}

/* For a real with this exponent field, m 2^e with a whole m: the bits after the point of 2^e times
 * the turns in a unit, such as TURN_BITS for a radian. Those before it would only add whole turns. */
INLINE void turn_bits(const word *turns, vu exponent, vu *words, int count)
{
    vu position = exponent - (EXPONENT_BIAS + FRACTION_BITS - TURN_BITS_PADDING);
    vu row = position / LANE_BITS, shift = position % LANE_BITS;
    vu current = bits_of(lookup(turns, row));
    UNROLLED
    for (int i = 0; i < count; i++) {
        vu next = bits_of(lookup(turns + i + 1, row));
        words[i] = current << shift | next >> 1 >> (shift ^ (LANE_BITS - 1));
        current = next;
    }
}

/* Pieces of a bit string have one bit fewer than a fraction field. */
enum { PIECE_SPARE_BITS = LANE_BITS - FRACTION_BITS + 1 };

INLINE vf turn_piece(vu leading_bits, int index)
{
    vf base = splat(TURN_PIECE_BASE[index]);
    return from_bits(leading_bits >> PIECE_SPARE_BITS | bits_of(base)) - base;
}

INLINE angle reduce_huge(vf x, const word *turns)
{
    vu w[3];
    turn_bits(turns, biased_exponent(x), w, 3);
    const int spare = PIECE_SPARE_BITS;
    vf c0 = turn_piece(w[0], 0);
    vf c1 = turn_piece(w[0] << (LANE_BITS - spare) | w[1] >> spare, 1);
    vf c2 = turn_piece(w[1] << (LANE_BITS - 2 * spare) | w[2] >> 2 * spare, 2);
    vf c3 = turn_piece(w[2] << (LANE_BITS - 3 * spare), 3);
    word exponent_field = (word)(2 * EXPONENT_BIAS + 1) << FRACTION_BITS;
    vf m = from_bits((bits_of(x) & ~exponent_field) | bits_of(splat(TURN_WHOLE_MANTISSA)));

    /* m (c0 + c1 + c2 + c3) turns, without error until the terms are far below the result. */
    vf first = mad(m, c0, -nearest(m * c0));
    vf second = mad(m, c1, splat(24)) - splat(24);
    vf second_rest = mad(m, c1, -second);
    vf rounded = mad(first + second, splat(16), splat(ROUNDER));
    vf coarse = mad(rounded - splat(ROUNDER), splat(-0.0625F), second) + first;
    vf sum = coarse + second_rest;
    vf third = m * c2;
    vf hi = sum + third;
    vf lo = ((coarse - sum) + second_rest) + mad(m, c3, mad(m, c2, sum - hi));

    vf r = hi * splat(16 * NOTCH[0]);
    vf excess = mad(hi, splat(-16 * NOTCH[1]), mad(hi, splat(-16 * NOTCH[0]), r));
    return (angle){bits_of(rounded), r, mad(lo, splat(-16 * NOTCH[0]), excess)};
}

/* Whether any x has too many notches, k, for the ordinary reduction. Infinity and NaN need no care:
 * their r is NaN. */
INLINE bool meets_huge(guard *g, vf x, vf k, vm *huge)
{
    if (!meets_beyond(g, k, ANGLE_LIMIT * NOTCHES_PER_RADIAN, huge))
        return false;
    *huge = both(*huge, is_finite(x));
    return any(*huge);
}

/* The ordinary reduction of x by k notches, or where those are too many, the Payne-Hanek one. */
INLINE angle unless_huge(angle a, vf x, vf k, const word *turns, guard *g)
{
    vm huge;
    return meets_huge(g, x, k, &huge) ? pick_angle(huge, reduce_huge(x, turns), a) : a;
}

INLINE angle reduce_angle(vf x, guard *g)
{
    vf rounded = mad(x, splat(NOTCHES_PER_RADIAN), splat(ROUNDER)), k = rounded - splat(ROUNDER);
    return unless_huge(reduce_ordinary(x, rounded, k, NOTCH), x, k, TURN_BITS, g);
}

/* pi (x + extra), where extra is 0 or what rounding took from x. */
INLINE angle angle_of_half_turns(vf x, vf extra)
{
    x = mad(nearest(x * splat(0.5F)), splat(-2), x);
    extra = mad(nearest(extra * splat(0.5F)), splat(-2), extra);
    vf rounded = mad(x + extra, splat(8), splat(ROUNDER));
    vf rest = mad(rounded - splat(ROUNDER), splat(-0.125F), x) + extra,
       r = rest * splat(8 * NOTCH[0]);
    return (angle){bits_of(rounded), r,
                   mad(rest, splat(-8 * NOTCH[1]), mad(rest, splat(-8 * NOTCH[0]), r))};
}

/* The small terms are gathered with their sign reversed, which lets sin(-0) come out as -0. */
INLINE vf small_terms(angle a, vf sine, vf cosine, vf table_excess)
{
    vf square = a.r * a.r;
    vf curve =
        mad(cosine * a.r, POLYNOMIAL(square, ANGLE_ODD), sine * POLYNOMIAL(square, ANGLE_EVEN));
    return mad(square, curve, mad(cosine, a.excess, table_excess));
}

INLINE vf sine_of(angle a)
{
    vf sine = lookup_odd(NOTCH_SINE, a.notch), cosine = lookup_odd(NOTCH_COSINE, a.notch);
    return sine +
           mad(cosine, a.r, -small_terms(a, sine, cosine, lookup_odd(NOTCH_SINE_EXCESS, a.notch)));
}

INLINE angle quarter_turn_on(angle a) { return (angle){a.notch + 4, a.r, a.excess}; }

INLINE vf cosine_of(angle a) { return sine_of(quarter_turn_on(a)); }

/* Good to about a fifth of an ULP. lo may be a few hundredths of hi. */
INLINE pair sine_pair_of(angle a)
{
    vu next = a.notch + 4;
    vf sine = lookup_odd(NOTCH_SINE, a.notch), cosine = lookup_odd(NOTCH_SINE, next);
    vf excess = mad(lookup_odd(NOTCH_SINE_ERROR, next), a.r, lookup_odd(NOTCH_SINE_ERROR, a.notch));
    vf head = mad(cosine, a.r, sine);
    return (pair){head, mad(cosine, a.r, sine - head) - small_terms(a, sine, cosine, excess)};
}

#endif
