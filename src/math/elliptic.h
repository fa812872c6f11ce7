/* Elliptic coordinates about the foci -1 and 1, from which the complex asin, acos and acosh follow:
 * z = cosh v sin t + i sinh v cos t, for z moved into the first quadrant.
 * Method  With T = |z|^2 - 1 and D = |z^2 - 1|, sinh^2 v = (D + T)/2 and cos^2 t = (D - T)/2.
 *         One of the two sums cannot cancel, and the product sinh v cos t = y gives the other.
 * Domain  Everything. Huge points are scaled down, which changes only v, by a multiple of ln 2. */
#ifndef LW_MATH_ELLIPTIC_H
#define LW_MATH_ELLIPTIC_H

#include "math/basics.h"
#include "math/logarithm.h"

#if LANE_BITS == 64

/* The angle t comes as two sides of a right triangle, at an arbitrary scale. */
typedef struct {
    vf v, sine, cosine;
} elliptic;

INLINE elliptic elliptic_of(vcomplex z, guard *g)
{
    vf x = magnitude(z.re), y = magnitude(z.im);
    vu doublings = splat_word(0);
    vm far = not_lt(x + y, splat(0x1p200)), infinite = no_lanes();
    bool scaled = meets(g, far);
    if (scaled) {
        doublings =
            pick_word(far, biased_exponent(greater(x, y)) - (EXPONENT_BIAS + 100), doublings);
        vf scale = power_of_two(EXPONENT_BIAS - doublings);
        vm endless_x = is_infinite(x), endless_y = is_infinite(y);
        infinite = either(endless_x, endless_y);
        scale = pick(both(far, either(infinite, is_nan(x + y))), splat(0), scale);
        x = pick(endless_x, splat(0x1p100), x * scale);
        y = pick(endless_y, splat(0x1p100), y * scale);
    }

    vf excess = mad(y, y, mad(x, x, splat(-1)));
    vf distance = root(mad(excess, excess, (y + y) * (y + y)));
    vf large = root((magnitude(excess) + distance) * splat(0.5)), other = y / large;
    vm at_focus = lt(distance, splat(0x1p-400)); /* x is 1, and y^2 may have underflowed */
    if (meets(g, at_focus)) {
        large = pick(at_focus, root(y), large);
        other = pick(at_focus, large, other);
    }
    vm inside = lt(excess, splat(0));
    vf sinh_v = pick(inside, other, large), cos_t = pick(inside, large, other);

    /* v = log(cosh v + sinh v), with the roundings of the root and of the sum put back. */
    vf cosh_v = root(mad(sinh_v, sinh_v, splat(1))), twice = cosh_v + cosh_v;
    vf u = cosh_v + sinh_v;
    vf residual = mad(sinh_v, sinh_v, mad(-cosh_v, cosh_v, splat(1)));
    vf extra = mad((cosh_v - u) + sinh_v, twice, residual) / (twice * u);
    elliptic e = {log_plus(times_two_to(split_for_log(u), doublings), extra), x, cos_t * cosh_v};
    if (scaled) {
        e.v = pick(infinite, splat(INFINITY), e.v);
        e.cosine = pick(both(far, is_zero(z.re)), splat(1), e.cosine); /* t = 0 even if y is NaN */
    }
    return e;
}

#endif

#endif
