/* The core of the logarithms.
 * Method  u = 2^k m. A table gives an inverse of m so short that r = m inverse - 1 is exact, and
 *         the logarithm of that inverse as two reals. A polynomial gives log(1 + r). */
#ifndef LW_MATH_LOGARITHM_H
#define LW_MATH_LOGARITHM_H

#include "math/basics.h"
#include "math/fit/logarithm.h"

/* u = 2^k (1 + r) / LOG_INVERSE[j], with step = 16 k + j. */
typedef struct {
    vu step;
    vf r;
} log_split;

/* For a finite u >= 1. */
INLINE log_split split_for_log(vf u)
{
    const int step_bit = FRACTION_BITS - 4;
    vu centred = bits_of(u) + (LOG_CENTRING - bits_of(splat(1)));
    vu step = centred >> step_bit;
    vf m = from_bits(bits_of(u) - (centred & ~(((word)1 << FRACTION_BITS) - 1)));
    return (log_split){step, mad(m, lookup(LOG_INVERSE, step), splat(-1))};
}

INLINE log_split times_two_to(log_split u, vu k) { return (log_split){u.step + (k << 4), u.r}; }

/* log u + extra, for an extra no larger than the rounding error of u would make it. */
INLINE vf log_plus(log_split u, vf extra)
{
    vf steps = small_to_real(u.step);
    vf exact = mad(steps, splat(LOG_STEP[0]), lookup(LOG_HI, u.step));
    vf tail = mad(steps, splat(LOG_STEP[1]), lookup(LOG_LO, u.step)) + extra;
    vf square = u.r * u.r;
    return exact + (u.r + mad(square, SPLIT_POLYNOMIAL(u.r, square, LOG_CURVE), tail));
}

#endif
