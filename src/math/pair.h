/* Numbers as the sum of two reals, for the few terms that need more than the working precision.
 * lo is small beside hi, but may be several of its last places. */
#ifndef LW_MATH_PAIR_H
#define LW_MATH_PAIR_H

#include "math/basics.h"

typedef struct {
    vf hi, lo;
} pair;

/* Adding -0 changes no number, and so costs nothing. */
#define NOTHING splat(-0.0F)

INLINE pair pair_of(vf x) { return (pair){x, NOTHING}; }
INLINE pair constant_pair(const real *parts) { return (pair){splat(parts[0]), splat(parts[1])}; }
INLINE vf pair_round(pair a) { return a.hi + a.lo; }
INLINE pair pair_negated(pair a) { return (pair){-a.hi, -a.lo}; }
INLINE pair pair_times_sign(pair a, vf of)
{
    return (pair){times_sign(a.hi, of), times_sign(a.lo, of)};
}
INLINE pair pair_scaled(pair a, vf power) { return (pair){a.hi * power, a.lo * power}; }
INLINE pair pick_pair(vm m, pair a, pair b)
{
    return (pair){pick(m, a.hi, b.hi), pick(m, a.lo, b.lo)};
}

/* Data that was widened into these lanes has no use for lo, and the compiler then drops it. */
INLINE vf pair_for(const guard *g, pair a) { return is_widened(g) ? a.hi : pair_round(a); }

/* Exact if |a| >= |b|, or a is a multiple of b's last place. */
INLINE pair ordered_sum(vf a, vf b)
{
    vf sum = a + b;
    return (pair){sum, (a - sum) + b};
}

INLINE pair exact_sum(vf a, vf b)
{
    vf sum = a + b, from_b = sum - a;
    return (pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

INLINE pair exact_product(vf a, vf b) { return (pair){a * b, mad(a, b, -(a * b))}; }

INLINE pair pair_add(pair a, pair b)
{
    pair sum = exact_sum(a.hi, b.hi);
    return (pair){sum.hi, sum.lo + (a.lo + b.lo)};
}

/* After a cancellation, brings lo back below hi's last place. */
INLINE pair pair_tidied(pair a) { return ordered_sum(a.hi, a.lo); }

INLINE pair pair_times(pair a, vf b)
{
    pair p = exact_product(a.hi, b);
    return (pair){p.hi, mad(a.lo, b, p.lo)};
}

INLINE pair pair_mul(pair a, pair b)
{
    pair p = pair_times(a, b.hi);
    return (pair){p.hi, mad(a.hi, b.lo, p.lo)};
}

/* 2^k / x to within 6%, for an x well inside the exponent range: negating the bits negates
 * the logarithm. It is finite at 0. That is enough for a correction below the last place. */
INLINE vf rough_reciprocal(vf x, int k)
{
    const word unit = (word)1 << FRACTION_BITS;
    return from_bits(((word)(2 * EXPONENT_BIAS + k) * unit - unit / 10) - bits_of(x));
}

/* A rounding error over a divisor that is not subnormal. The error is often zero, which sends a GPU's
 * division down its slow path. */
INLINE vf error_over(vf error, vf divisor)
{
#ifdef LANES_GPU
    vf q = pick(is_zero(error), splat(1), error) / divisor;
    return pick(is_zero(error), error * q, q);
#else
    return error / divisor;
#endif
}

/* These two gain about four bits on the working precision. */
INLINE pair pair_div(pair a, pair b)
{
    vf q = a.hi / b.hi;
    return (pair){
        q, tiny_product(mad(-q, b.lo, mad(-q, b.hi, a.hi) + a.lo), rough_reciprocal(b.hi, 0))};
}

INLINE pair pair_root(pair a)
{
    vf r = root(a.hi);
    return (pair){r, (mad(-r, r, a.hi) + a.lo) * rough_reciprocal(r, -1)};
}

#endif
