/* Polynomials in up to sixteen pieces, from fit/piecewise.py. */
#ifndef LW_MATH_PIECEWISE_H
#define LW_MATH_PIECEWISE_H

#include "math/basics.h"

/* The piece of a positive x, by its exponent and this many bits after it. */
INLINE vu piece_by_bits(vf x, int bits) { return bits_of(x) >> (FRACTION_BITS - bits); }

/* Piece floor(x), for 0 <= x <= count; the upper end belongs to the last. */
INLINE vu piece_by_value(vf x, int count)
{
    return bits_of(rounded_down(lesser(x, splat((real)count - (real)0.5))) + splat(ROUNDER));
}

INLINE vf horner_in_piece(vf t, vu piece, const real (*rows)[16], int count)
{
    vf sum = lookup(rows[count - 1], piece);
    UNROLLED
    for (int i = count - 2; i >= 0; i--)
        sum = mad(sum, t, lookup(rows[i], piece));
    return sum;
}

#ifdef LOADS_ROWS

INLINE vf horner_in_row(vf t, vu piece, const real *rows, int count)
{
    vf even, odd;
    lookup_two(rows + count - 2, count, piece, &even, &odd);
    vf sum = mad(odd, t, even);
    UNROLLED
    for (int i = count - 3; i >= 0; i -= 2) {
        lookup_two(rows + (i ? i - 1 : 0), count, piece, &even, &odd);
        sum = mad(i ? mad(sum, t, odd) : sum, t, even);
    }
    return sum;
}

#define IN_PIECE(t, piece, table) \
    horner_in_row(t, piece, (const real *)table##_BY_PIECE, COUNT_OF(table))
#else
#define IN_PIECE(t, piece, table) horner_in_piece(t, piece, table, COUNT_OF(table))
#endif

#define PIECEWISE(x, piece, table) IN_PIECE((x)-lookup(table##_CENTRES, piece), piece, table)

#endif
