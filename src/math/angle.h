/* Range reduction for the circular functions, and the sine of a reduced angle.
 * Method  x = k pi/8 + r with |r| <= pi/16 and r kept as two reals. Then
 *         sin x = S + (C r + small), with S and C the sine and cosine of k pi/8 from a table.
 *         S comes times a factor that makes every entry nearly exact, and a polynomial divides by it.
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

/* The turns in a unit of angle. A column serves a span of exponents, and its rows are four pieces. */
typedef const real turn_table[][TURN_COLUMNS];

INLINE vf turn_piece(const real *row, vu column)
{
    if (TURN_COLUMNS == 16)
        return lookup(row, column);
    return pick(word_ge(column << (LANE_BITS - 5), splat_word(SIGN_BIT)),
                lookup(row + TURN_COLUMNS - 16, column), lookup(row, column));
}

/* The high bits of the exponent choose a column, and m is x without them. For |x| >= 2. */
INLINE angle reduce_huge(vf x, turn_table turns)
{
    const int place = BY_PRECISION(26, 57);
    vu column = bits_of(x) >> place;
    vf m = from_bits(bits_of(x) & ~((word)(TURN_COLUMNS - 1) << place));
    vf c0 = turn_piece(turns[0], column), c1 = turn_piece(turns[1], column);
    vf c2 = turn_piece(turns[2], column), c3 = turn_piece(turns[3], column);

    /* m (c0 + c1 + c2 + c3) turns, without error until the terms are far below the result. The first
     * product's rounded part is whole turns. */
    vf first = exact_product(m, c0).lo;
    pair second = exact_product(m, c1);
    vf rounded = (first + second.hi) + splat(NOTCH_ROUNDER);
    vf coarse = (first - (rounded - splat(NOTCH_ROUNDER))) + second.hi;
    pair sum = ordered_sum(coarse, second.lo);
    vf hi = sum.hi + m * c2;
    vf lo = sum.lo + mad(m, c3, mad(m, c2, sum.hi - hi));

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
INLINE angle unless_huge(angle a, vf x, vf k, turn_table turns, guard *g)
{
    vm huge;
    return meets_huge(g, x, k, &huge) ? pick_angle(huge, reduce_huge(x, turns), a) : a;
}

INLINE angle reduce_angle(vf x, guard *g)
{
    vf rounded = mad(x, splat(NOTCHES_PER_RADIAN), splat(ROUNDER)), k = rounded - splat(ROUNDER);
    return unless_huge(reduce_ordinary(x, rounded, k, NOTCH), x, k, TURNS_PER_RADIAN, g);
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

/* Of r - excess = t: 1 - cos t over the table's factor, and r - sin t. */
typedef struct {
    vf even, odd;
} shortfalls;

INLINE shortfalls shortfalls_of(angle a)
{
    vf z = a.r * a.r;
#if LANE_BITS == 32
    vf even = POLYNOMIAL(z, ANGLE_EVEN), odd = POLYNOMIAL(z, ANGLE_ODD);
#else
    /* Two cubics that share a quadratic factor, which turns some multiplications into additions. */
    vf factor = mad(z, z, splat(ANGLE_ODD[1]));
    vf odd = mad(horner(z, ANGLE_ODD + 2, 2), factor, splat(ANGLE_ODD[0]));
    vf even =
        mad(horner(z, ANGLE_EVEN + 4, 2), factor + splat(ANGLE_EVEN[3]), splat(ANGLE_EVEN[2]));
    even = mad(mad(even, z, splat(ANGLE_EVEN[1])), z, splat(ANGLE_EVEN[0]));
#endif
    return (shortfalls){even, mad(a.r * z, odd, a.excess)};
}

/* The small terms are gathered with their sign reversed, which lets sin(-0) come out as -0. */
INLINE vf sine_further_on(angle a, int notches)
{
    shortfalls s = shortfalls_of(a);
    vf sine = lookup_odd(NOTCH_SINE + notches, a.notch);
    vf cosine = lookup_odd(NOTCH_COSINE + notches, a.notch);
    return sine + mad(cosine, a.r, -mad(sine, s.even, cosine * s.odd));
}

INLINE vf sine_of(angle a) { return sine_further_on(a, 0); }
INLINE vf cosine_of(angle a) { return sine_further_on(a, 4); }
INLINE angle quarter_turn_on(angle a) { return (angle){a.notch + 4, a.r, a.excess}; }

/* Good to about a fifth of an ULP. lo may be a few hundredths of hi. */
INLINE pair sine_pair_of(angle a)
{
    shortfalls s = shortfalls_of(a);
    vf sine = lookup_odd(NOTCH_SINE, a.notch), cosine = lookup_odd(NOTCH_COSINE, a.notch);
    vf excess =
        mad(lookup_odd(NOTCH_COSINE_ERROR, a.notch), a.r, lookup_odd(NOTCH_SINE_ERROR, a.notch));
    vf head = mad(cosine, a.r, sine), small = mad(sine, s.even, mad(cosine, s.odd, excess));
    return (pair){head, mad(cosine, a.r, sine - head) - small};
}

#endif
