/* Elliptic coordinates about the foci -1 and 1, from which the complex asin, acos and acosh follow:
 * z = cosh v sin t + i sinh v cos t, for z moved into the first quadrant.
 * Method  With T = |z|^2 - 1 and D = |z^2 - 1|, sinh^2 v = (D + T)/2 and cos^2 t = (D - T)/2.
 *         One of the two sums cannot cancel, and the product sinh v cos t = y gives the other.
 * Domain  Everything. Huge points are scaled down, which changes only v, by a multiple of ln 2. */
#ifndef LW_MATH_ELLIPTIC_H
#define LW_MATH_ELLIPTIC_H

#include "math/log_core.h"
#include "math/pair.h"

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

    pair y_squared = exact_product(y, y);
    pair excess =
        pair_add(pair_tidied(pair_add(exact_product(x, x), pair_of(splat(-1)))), y_squared);
    if (is_widened(g))
        excess.hi = mad(y, y, mad(x, x, splat(-1)));
    pair distance = pair_root(pair_add(pair_mul(excess, excess), pair_scaled(y_squared, splat(4))));
    pair large =
        pair_root(pair_scaled(pair_add(pair_times_sign(excess, excess.hi), distance), splat(0.5)));
    pair other = pair_div(pair_of(y), large);
    vm at_focus = lt(distance.hi, splat(0x1p-400)); /* x is 1, and y^2 may have underflowed */
    if (meets(g, at_focus)) {
        large = pick_pair(at_focus, pair_of(root(y)), large);
        other = pick_pair(at_focus, large, other);
    }
    vm inside = lt(excess.hi, splat(0));
    pair sinh_v = pick_pair(inside, other, large), cos_t = pick_pair(inside, large, other);

    /* v = log(cosh v + sinh v). Where v is tiny, all of it lies in the correction. */
    pair cosh_v = pair_root(pair_add(pair_mul(sinh_v, sinh_v), pair_of(splat(1))));
    vf extra, u = exponential_from(pair_for(g, sinh_v), cosh_v.hi, &extra);
    elliptic e = {log_plus(times_two_to(split_for_log(u), doublings), extra), x,
                  pair_for(g, pair_mul(cos_t, cosh_v))};
    if (scaled) {
        e.v = pick(infinite, splat(INFINITY), e.v);
        e.cosine = pick(both(far, is_zero(z.re)), splat(1), e.cosine); /* t = 0 even if y is NaN */
    }
    return e;
}

#endif

#endif
