/* What every function builds on: signs, polynomials, powers of two, and the guard for rare lanes.
 */
#ifndef LW_MATH_BASICS_H
#define LW_MATH_BASICS_H

#include "lanes/lanes.h"
#include "math/macros.h"

/* A function is written once and compiled twice. The hurried copy only notes which lanes are rare
 * (huge, infinite, and so on) and has no branch; if there were any, the loop discards its results
 * and calls the careful copy, which takes the branches. Both give ordinary lanes the same bits. */
typedef struct {
    bool careful;
    int digits; /* significant bits in the data: 8, 11, 24 or 53 */
    vm rare;
    vf peak;    /* of the magnitudes that meets_beyond() has seen, */
    real limit; /* and the least of their limits */
    vf *held;   /* for NEXT_STAGE; NULL in the careful copy */
    int held_count, lag;
    int place; /* of this vector among those that the loop takes together */
    bool has_slow_divider;
} guard;

INLINE guard new_guard(bool careful, int digits)
{
    return (guard){careful, digits, no_lanes(), splat(0), INFINITY, NULL, 0, 0, 0, false};
}

/* No f16 lies between 65504 and infinity. */
INLINE bool is_f16(const guard *g) { return g->digits == 11; }
INLINE bool is_widened(const guard *g) { return g->digits <= FRACTION_BITS; }

INLINE bool saw_rare(const guard *g)
{
    return any(g->limit < (real)INFINITY ? either(g->rare, lt(splat(g->limit), g->peak)) : g->rare);
}

/* The last parameter of a function that has no rare lanes and no stages. */
#define NO_GUARD const guard *g __attribute__((unused))

/* Whether to take the branch that serves these rare lanes. */
INLINE bool meets(guard *g, vm rare)
{
    g->rare = either(g->rare, rare);
    return g->careful && any(rare);
}

/* A long chain of dependent operations fills a processor's queues with work that cannot start.
 * NEXT_STAGE cuts the chain: in the hurried copy it swaps each value named for the one from the
 * loop's previous turn, so that the stages work on different vectors, and the loop stores results
 * that many turns late. Name every vf or vu that is used past the cut. The stages after the first
 * start on zeros, which should not be rare to them.
 * In the careful copy it does nothing. */
#define NEXT_STAGE(...) (g->held ? (void)(LW_EACH(HOLD, (__VA_ARGS__)), g->lag++) : (void)0)
#define HOLD(value) swap_with_held(g, &(value))
enum { MOST_HELD = 12 };

INLINE void swap_with_held(guard *g, void *value)
{
    vf previous = g->held[g->held_count];
    g->held[g->held_count++] = load(value);
    store(value, previous);
}

/* Turns NEXT_STAGE off, for a function that calls a staged one and has more to do afterwards. */
INLINE void without_stages(guard *g) { g->held = NULL; }

typedef struct {
    vf re, im;
} vcomplex;

/* What a function gives: a number, or for a bool result a truth value. */
typedef struct {
    vcomplex z;
    vm truth;
} outcome;

INLINE outcome as_complex(vcomplex z) { return (outcome){z, no_lanes()}; }
INLINE outcome as_real(vf y) { return as_complex((vcomplex){y, splat(0)}); }
INLINE outcome as_truth(vm truth) { return (outcome){{splat(0), splat(0)}, truth}; }

#ifdef LANES_GPU
/* A GPU takes a magnitude inside the instruction that uses it. It need not change a NaN's sign in
 * doing so, or in negating, so its compiler must not recognise a copy of a sign: it would turn
 * -copysign(x, y) into copysign(x, -y). */
INLINE vf magnitude(vf x) { return BY_PRECISION(fabsf, fabs)(x); }
INLINE vu sign_bit_of(vu bits) { return bits & concealed(SIGN_BIT); }
#else
INLINE vf magnitude(vf x) { return from_bits(bits_of(x) & ~SIGN_BIT); }
INLINE vu sign_bit_of(vu bits) { return bits & SIGN_BIT; }
#endif

INLINE vf flip_sign(vf x, vu top_bit) { return from_bits(bits_of(x) ^ sign_bit_of(top_bit)); }
INLINE vf times_sign(vf x, vf of) { return flip_sign(x, bits_of(of)); }
INLINE vf with_sign(vf x, vf of) { return flip_sign(x, bits_of(x) ^ bits_of(of)); }
INLINE vm is_nan(vf x) { return ne(x, x); }
/* A zero with the sign of x. That of a NaN depends on the processor, and must not reach a number. */
INLINE vf zero_like(vf x) { return pick(is_nan(x), splat(0), with_sign(splat(0), x)); }
INLINE vm is_infinite(vf x) { return eq(magnitude(x), splat(INFINITY)); }
INLINE vm is_finite(vf x) { return lt(magnitude(x), splat(INFINITY)); }
INLINE vm is_zero(vf x) { return eq(x, splat(0)); }
INLINE vu pick_word(vm m, vu a, vu b) { return bits_of(pick(m, from_bits(a), from_bits(b))); }

/* The same for the lanes whose magnitude is past a limit, which cost the hurried copy one
 * operation. NaN is not among them. x must be a result of arithmetic, and so no signalling NaN. */
INLINE bool meets_beyond(guard *g, vf x, real limit, vm *beyond)
{
    *beyond = lt(splat(limit), magnitude(x));
    if (g->careful)
        return meets(g, *beyond);
    g->peak = peak_of(x, g->peak);
    g->limit = limit < g->limit ? limit : g->limit;
    return false;
}

/* a b, where a factor or the product may be subnormal. Zen takes dozens of cycles over that in a
 * multiplication, and none in a fused one. */
INLINE vf tiny_product(vf a, vf b)
{
#if LANES_ARE_VECTORS && defined(__x86_64__)
    return mad(a, b, splat(-0.0F));
#else
    return a * b;
#endif
}

/* Adding this to a small real rounds it to an integer, and leaves that in the low bits. */
#define ROUNDER BY_PRECISION(0x1.8p23F, 0x1.8p52)
/* The same for sixteenths. */
#define NOTCH_ROUNDER (ROUNDER / 16)

/* 2^k, from the low bits of a word that holds k + EXPONENT_BIAS. */
INLINE vf power_of_two(vu biased) { return from_bits(biased << FRACTION_BITS); }
INLINE vu biased_exponent(vf x) { return bits_of(magnitude(x)) >> FRACTION_BITS; }

INLINE vf horner(vf x, const real *coefficients, int count)
{
    vf sum = splat(coefficients[count - 1]);
    UNROLLED
    for (int i = count - 2; i >= 0; i--)
        sum = mad(sum, x, splat(coefficients[i]));
    return sum;
}

/* The polynomial of coefficients 0, 2, 4 and so on, out of count. */
INLINE vf every_other_term(vf square, const real *coefficients, int count)
{
    const int last = (count - 1) / 2 * 2;
    vf sum = splat(coefficients[last]);
    UNROLLED
    for (int i = last - 2; i >= 0; i -= 2)
        sum = mad(sum, square, splat(coefficients[i]));
    return sum;
}

/* Even and odd terms apart: two chains of half the length, which keeps more of a processor busy. */
INLINE vf split_horner(vf x, vf square, const real *coefficients, int count)
{
    return mad(every_other_term(square, coefficients + 1, count - 1), x,
               every_other_term(square, coefficients, count));
}

#define SPLIT_POLYNOMIAL(x, square, coefficients) \
    split_horner(x, square, coefficients, COUNT_OF(coefficients))

/* The polynomial with this array of coefficients, the constant one first. */
#define POLYNOMIAL(x, coefficients) horner(x, coefficients, COUNT_OF(coefficients))

#endif
