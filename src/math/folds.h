/* The folds of folds.def, over lanes. A fold keeps a *partial* result. It starts one, takes elements
 * into it, joins it with a later one, and finishes it.
 *
 * Floats round, so the order of those calls is fixed. It depends on a row's length alone:
 *
 *   Reduce   A row of up to LW_SHORT_ROW elements is taken in turn into one partial. A longer one is
 *            cut into *blocks* of LW_BLOCK. In a block, element i is taken into partial i mod
 *            LW_STRANDS, its *strand*. Strand j is then joined with strand j + 8, then with j + 4,
 *            j + 2 and j + 1. The first block's result is joined with each of the others in turn.
 *   Scan     A row is cut into *groups* of LW_GROUP. Each group's elements are taken in turn into a
 *            fresh partial. An element's result is the finished join of the carry with that partial
 *            as it then stands. The carry starts fresh, and is joined with each whole group in turn.
 *
 * Max, Min and Peak are exact in any order, and are the only folds that 32-bit lanes have. The others see
 * f32 widened to f64, or if `paired` see f64, whose sums they keep in two parts. */
#ifndef LW_MATH_FOLDS_H
#define LW_MATH_FOLDS_H

#include "math/pair.h"
#include "math/scaling.h"
#include "math/select.h"

typedef struct {
    vf a, b;
} partial;

/* An element, and what a fold may need to know of it. */
typedef struct {
    vcomplex x;
    vf index, scale, centre;
} term;

#define EITHER_WAY bool paired __attribute__((unused))
#define NO_LENGTH vf length __attribute__((unused))

INLINE vcomplex only_real(vf x) { return (vcomplex){x, splat(0)}; }

INLINE partial min_start(void) { return (partial){splat(INFINITY), splat(0)}; }
INLINE partial min_take(partial p, term t, EITHER_WAY)
{
    return (partial){minimum_real(p.a, t.x.re, NULL), p.b};
}
INLINE partial min_join(partial p, partial q, EITHER_WAY)
{
    return (partial){minimum_real(p.a, q.a, NULL), p.b};
}
INLINE vcomplex min_finish(partial p, NO_LENGTH, EITHER_WAY) { return only_real(p.a); }

/* The minimum of the negatives, which keeps the negations out of the chain of dependencies. */
INLINE partial max_start(void) { return min_start(); }
INLINE partial max_take(partial p, term t, EITHER_WAY)
{
    return (partial){minimum_real(p.a, -t.x.re, NULL), p.b};
}
INLINE partial max_join(partial p, partial q, bool paired) { return min_join(p, q, paired); }
INLINE vcomplex max_finish(partial p, NO_LENGTH, EITHER_WAY) { return only_real(-p.a); }

INLINE partial peak_start(void) { return min_start(); }
INLINE partial peak_join(partial p, partial q, bool paired) { return min_join(p, q, paired); }
INLINE vcomplex peak_finish(partial p, vf length, bool paired)
{
    return max_finish(p, length, paired);
}

INLINE partial peak_take(partial p, term t, EITHER_WAY)
{
    return (partial){minimum_real(p.a, from_bits(bits_of(t.x.re) | SIGN_BIT), NULL), p.b};
}

#if LANE_BITS == 64

/* If paired, b gathers the rounding errors of a. */
INLINE partial sum_start(void) { return (partial){splat(0), splat(0)}; }

/* a - b, on the multipliers. Some processors have those apart from their adders, and the bits are the same. */
INLINE vf less_aside(vf a, vf b) { return LANES_ARE_VECTORS ? mad(b, splat(-1), a) : a - b; }

INLINE partial plus(partial p, vf x, bool paired)
{
    if (!paired)
        return (partial){p.a + x, p.b};
    const vf sum = p.a + x, from_x = less_aside(sum, p.a), from_a = less_aside(sum, from_x);
    return (partial){sum, p.b + (less_aside(p.a, from_a) + less_aside(x, from_x))};
}

INLINE partial sum_take(partial p, term t, bool paired) { return plus(p, t.x.re, paired); }

INLINE partial sum_join(partial p, partial q, bool paired)
{
    return plus((partial){p.a, paired ? p.b + q.b : p.b}, q.a, paired);
}

/* Beside an infinity the errors are NaN. */
INLINE vcomplex sum_finish(partial p, NO_LENGTH, bool paired)
{
    return only_real(paired ? pick(is_finite(p.b), p.a + p.b, p.a) : p.a);
}

INLINE partial mean_start(void) { return sum_start(); }
INLINE partial mean_take(partial p, term t, bool paired) { return sum_take(p, t, paired); }
INLINE partial mean_join(partial p, partial q, bool paired) { return sum_join(p, q, paired); }

INLINE vcomplex mean_finish(partial p, vf length, bool paired)
{
    if (!paired)
        return only_real(p.a / length);
    const pair sum = exact_sum(p.a, p.b);
    const vf share = splat(1) / length, rough = sum.hi * share,
             rest = mad(-rough, length, sum.hi) + sum.lo;
    return only_real(pick(is_finite(rest), rough + rest / length, p.a * share));
}

INLINE vf deviation(term t, bool paired)
{
    return paired ? mad(t.x.re, t.scale, -t.centre) : less_aside(t.x.re, t.centre);
}

INLINE partial offset_start(void) { return sum_start(); }
INLINE partial offset_take(partial p, term t, bool paired)
{
    return plus(p, deviation(t, paired), paired);
}
INLINE partial offset_join(partial p, partial q, bool paired) { return sum_join(p, q, paired); }
INLINE vcomplex offset_finish(partial p, vf length, bool paired)
{
    return mean_finish(p, length, paired);
}

INLINE partial squares_start(void) { return sum_start(); }
INLINE partial squares_join(partial p, partial q, bool paired) { return sum_join(p, q, paired); }
INLINE vcomplex squares_finish(partial p, vf length, bool paired)
{
    return sum_finish(p, length, paired);
}

INLINE partial squares_take(partial p, term t, bool paired)
{
    const vf distance = deviation(t, paired);
    return plus(p, distance * distance, paired);
}

/* The product is a 2^b, with a from 1/2 to 1 unless it is 0, infinite or NaN. So no strand overflows
 * or underflows where the whole product does not. */
INLINE partial prod_start(void) { return (partial){splat(0.5), splat(1)}; }

INLINE partial rescaled(vf x, vf exponent)
{
    const vu shift = biased_exponent(x) - (EXPONENT_BIAS - 1);
    const vf scaled = from_bits(bits_of(x) - (shift << FRACTION_BITS));
    return (partial){pick(is_abnormal(magnitude(x)), x, scaled), exponent + small_to_real(shift)};
}

INLINE partial prod_take(partial p, term t, bool paired)
{
    if (!paired)
        return rescaled(p.a * t.x.re, p.b);
    const vm tiny = lt(magnitude(t.x.re), splat(0x1p-900));
    return rescaled(p.a * (t.x.re * pick(tiny, splat(0x1p200), splat(1))),
                    p.b - pick(tiny, splat(200), splat(0)));
}

/* The hurried copy of a run of prod_take, which rescales only at the end. Meanwhile b is the least magnitude.
 * The bits are the same unless some product was not a normal number. */
INLINE partial hurried_prod_take(partial p, term t, EITHER_WAY)
{
    const vf product = p.a * t.x.re;
    return (partial){product, lesser(magnitude(product), p.b)};
}

INLINE bool left_the_range(partial p)
{
    return any(either(is_abnormal(magnitude(p.a)), le(p.b, splat(LEAST_NORMAL))));
}

INLINE partial prod_join(partial p, partial q, EITHER_WAY)
{
    return rescaled(p.a * q.a, p.b + q.b);
}

/* The first of the two factors is exact, unless the result is 0. */
INLINE vcomplex prod_finish(partial p, NO_LENGTH, EITHER_WAY)
{
    const vf exponent = greater(lesser(p.b, splat(2000)), splat(-2000));
    const vf half = nearest(exponent * splat(0.5));
    return only_real(p.a * two_to(half) * two_to(exponent - half));
}

/* Prod of c128: a + ib. */
INLINE partial complex_prod_start(void) { return (partial){splat(1), splat(0)}; }

INLINE partial complex_prod_join(partial p, partial q, EITHER_WAY)
{
    return (partial){mad(p.a, q.a, -(p.b * q.b)), mad(p.a, q.b, p.b * q.a)};
}

INLINE partial complex_prod_take(partial p, term t, bool paired)
{
    return complex_prod_join(p, (partial){t.x.re, t.x.im}, paired);
}

INLINE vcomplex complex_prod_finish(partial p, NO_LENGTH, EITHER_WAY)
{
    return (vcomplex){p.a, p.b};
}

/* The extreme so far, and its index. If none beats the start, the answer is 0. */
INLINE partial argmax_start(void) { return (partial){splat(-INFINITY), splat(0)}; }

INLINE vm stands(vf held, vf rival) { return either(le(rival, held), is_nan(held)); }

INLINE partial argmax_take(partial p, term t, EITHER_WAY)
{
    const vm kept = stands(p.a, t.x.re);
    return (partial){pick(kept, p.a, t.x.re), pick(kept, p.b, t.index)};
}

INLINE partial argmax_join(partial p, partial q, EITHER_WAY)
{
    const vm kept = stands(p.a, q.a), tied = both(kept, stands(q.a, p.a));
    return (partial){pick(kept, p.a, q.a), pick(tied, lesser(p.b, q.b), pick(kept, p.b, q.b))};
}

INLINE vcomplex argmax_finish(partial p, NO_LENGTH, EITHER_WAY) { return only_real(p.b); }

INLINE partial argmin_start(void) { return argmax_start(); }
INLINE partial argmin_join(partial p, partial q, bool paired) { return argmax_join(p, q, paired); }
INLINE vcomplex argmin_finish(partial p, NO_LENGTH, EITHER_WAY) { return only_real(p.b); }

INLINE partial argmin_take(partial p, term t, bool paired)
{
    t.x.re = -t.x.re;
    return argmax_take(p, t, paired);
}

#endif

#endif
