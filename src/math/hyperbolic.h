/* sinh and cosh of a magnitude, without overflow on the way.
 * Method  x = k ln 2 + r. With up = 2^(k-1) and down = 2^(-k-1), both are up e^r -+ down e^-r,
 *         and share the even and odd halves of one polynomial. No table, no division.
 * Domain  Where up or down would leave the exponent range, results are scaled. */
#ifndef LW_MATH_HYPERBOLIC_H
#define LW_MATH_HYPERBOLIC_H

#include "math/fit/hyperbolic.h"
#include "math/pair.h"

/* x = k ln 2 + exact + tail, and 2^(k-1) = up scale[0] scale[1]. */
typedef struct {
    vf exact, tail, up, scale[2];
} octaves;

/* Rounds like ROUNDER, and leaves the exponent field of up in the low bits. */
#define OCTAVE_ROUNDER (ROUNDER + (real)(EXPONENT_BIAS - 1))

INLINE vf rounded_octaves(vf x) { return mad(x, splat(OCTAVES_PER_UNIT), splat(OCTAVE_ROUNDER)); }

INLINE octaves reduce_octaves(vf x, guard *g)
{
    vf rounded = rounded_octaves(x);
    vm far;
    bool scaled = meets_beyond(g, rounded - splat(OCTAVE_ROUNDER), EXPONENT_BIAS - 3, &far);
    if (scaled)
        rounded = rounded_octaves(x = lesser(splat(HYPERBOLIC_CEILING), x));
    vf k = rounded - splat(OCTAVE_ROUNDER);
    octaves o = {mad(k, splat(-OCTAVE[0]), x),
                 k * splat(-OCTAVE[1]),
                 power_of_two(bits_of(rounded)),
                 {splat(1), splat(1)}};
    if (scaled) {
        const word kept = EXPONENT_BIAS / 2; /* enough to lift a subnormal factor clear */
        vu rest = bits_of(rounded) - bits_of(splat(OCTAVE_ROUNDER)) - (kept + 1), half = rest >> 1;
        o.up = pick(far, power_of_two(splat_word(EXPONENT_BIAS + kept)), o.up);
        o.scale[0] = pick(far, power_of_two(half + EXPONENT_BIAS), splat(1));
        o.scale[1] = pick(far, power_of_two(rest - half + EXPONENT_BIAS), splat(1));
    }
    return o;
}

INLINE vf down_from(vf up) { return from_bits(2 * bits_of(splat(0.5F)) - bits_of(up)); }

/* Each is still to be rounded, and given to unscale(), after any other factor has been applied. */
typedef struct {
    pair sinh, cosh;
} hyperbolic;

INLINE vf unscale(vf value, octaves o) { return value * o.scale[0] * o.scale[1]; }

/* lead cosh r + slope sinh r + extra. Rounding the linear term apart costs a quarter of an ULP. In f32
 * the sweep of all inputs shows there is room for that; in f64 the other errors could fill it. */
INLINE pair hyperbolic_sum(vf lead, vf slope, vf extra, octaves o, vf r, vf even, vf odd)
{
    vf curve = mad(lead, even, slope * r * odd), small = mad(slope, o.tail, extra);
    if (LANE_BITS == 32)
        return (pair){lead, mad(slope, o.exact, mad(r * r, curve, small))};
    vf head = mad(slope, o.exact, lead);
    return (pair){head, mad(r * r, curve, mad(slope, o.exact, lead - head) + small)};
}

INLINE hyperbolic hyperbolic_of(octaves o)
{
    vf r = o.exact + o.tail, square = r * r;
    vf even = POLYNOMIAL(square, HYPERBOLIC_EVEN), odd = POLYNOMIAL(square, HYPERBOLIC_ODD);

    /* The sum and difference are exact in the part of down that the sum has room for. The rest of
     * down is below the last place, and e^-r = 1 - r is enough for it. */
    vf down = down_from(o.up), sum = o.up + down, held = sum - o.up, difference = o.up - held;
    vf lost = down - held;
    vf minus_lost = mad(lost, r, -lost);

    return (hyperbolic){hyperbolic_sum(difference, sum, minus_lost, o, r, even, odd),
                        hyperbolic_sum(sum, difference, -minus_lost, o, r, even, odd)};
}

#endif
