/* acosh x. docs/accuracy.md has the errors.
 * Method  log u with u = x + sqrt(x^2 - 1). The true u has u (2x - u) = 1, and 2x - u is exact, so
 *         one residual recovers every rounding in u and nothing is lost near 1.
 * Domain  Fast below ACOSH_LIMIT. From there up, log x + ln 2. Below 1, NaN. */
#ifndef LW_MATH_ACOSH_H
#define LW_MATH_ACOSH_H

#include "math/argument.h"
#include "math/divider.h"
#include "math/elliptic.h"
#include "math/log_core.h"

#define ACOSH_LIMIT BY_PRECISION(0x1p62F, 0x1p510)

/* Negative and NaN lanes are rare too. */
INLINE bool meets_acosh_rare(guard *g, vf x, vm *rare)
{
    return meets(g, *rare = word_ge(bits_of(x), bits_of(splat(ACOSH_LIMIT))));
}

INLINE vf acosh_with_rare(vf x, vf u, vf extra, vm rare)
{
    vu doubled = pick_word(rare, splat_word(1), splat_word(0));
    vf nan_if_negative = pick(lt(splat(0), x), splat(0), splat(NAN));
    vf y = log_plus(times_two_to(split_for_log(pick(rare, x, u)), doubled),
                    pick(rare, nan_if_negative, extra));
    return pick(eq(x, splat(INFINITY)), x, y);
}

INLINE vf acosh_real(vf x, guard *g)
{
    vm rare;
    bool met = meets_acosh_rare(g, x, &rare);
    vf sinh_y = relieved_root(mad(x, x, splat(-1)), (relief){0, IF_F64(3)}, g);
    NEXT_STAGE(x, sinh_y);
    vf u = x + sinh_y;
    vf slope = mad(u, u, splat(BY_PRECISION(0x1p-24F, 0x1p-53) - 1)); /* not zero, even at x = 1 */
    vf extra = mad(mad(x, splat(2), -u), u, splat(-1)) / slope;
    NEXT_STAGE(u, extra);
    return met ? acosh_with_rare(x, u, extra, rare) : log_plus(split_for_log(u), extra);
}

#if LANE_BITS == 32

/* For f16 and bf16, which come no closer to 1 than 2^-10: u as it is. The logarithm's split hides
 * a NaN, so the root's is handed on beside it. That also adds a nudge, found by trial, with which
 * every input rounds correctly; the tests check that. */
INLINE vf acosh_half(vf x, guard *g)
{
    vm rare;
    bool met = meets_acosh_rare(g, x, &rare);
    vf sinh_y = root(mad(x, x, splat(-1)));
    NEXT_STAGE(x, sinh_y);
    vf u = x + sinh_y, extra = lesser(splat(0x1p-25F), sinh_y);
    return met ? acosh_with_rare(x, u, extra, rare) : log_plus(split_for_log(u), extra);
}

#else

INLINE vcomplex acosh_complex(vcomplex z, guard *g)
{
    elliptic e = elliptic_of(z, g);
    return (vcomplex){e.v, times_sign(argument_of(times_sign(e.sine, z.re), e.cosine), z.im)};
}

/* -i acosh z above the real axis, and i acosh z below it. */
INLINE vcomplex acos_complex(vcomplex z, guard *g)
{
    vcomplex w = acosh_complex(z, g);
    return (vcomplex){magnitude(w.im), -times_sign(w.re, z.im)};
}

#endif

#endif
