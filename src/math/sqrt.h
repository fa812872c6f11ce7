/* sqrt x and 1 / sqrt x.
 * Method  The reciprocal root starts from the negated half of the bits, which a line improves. Then
 *         comes the series for (1 - e)^-1/2, with an exact residual e. */
#ifndef LW_MATH_SQRT_H
#define LW_MATH_SQRT_H

#include "math/complex_scaling.h"
#include "math/divider.h"
#include "math/pair.h"

INLINE vf sqrt_real(vf x, const guard *g)
{
    return relieved_root(x, (relief){2, BY_PRECISION(2, 3)}, g);
}

INLINE vf rsqrt_real(vf x, guard *g)
{
    const word short_enough = ~(word)0 << BY_PRECISION(13, 28); /* for an exact square */
    /* Past this the guess's square is subnormal, which is slow. */
    const real top = 1 / LEAST_NORMAL / 4;
    vm rare = is_outside(x, LEAST_NORMAL, top), huge = le(splat(top), x);
    vm subnormal = lt(x, splat(LEAST_NORMAL));
    bool met = meets(g, rare);
    vf a = met ? pick(subnormal, lifted_subnormal(x), x) * pick(huge, splat(0.0625F), splat(1)) : x;
    vf y = from_bits(bits_of(rough_rsqrt(a)) & short_enough);
    NEXT_STAGE(a, y);
    vf e = mad(-a, y * y, splat(1));
    y = mad(y * e, POLYNOMIAL(e, RSQRT_SECOND), y);
    if (!met)
        return y;
    y *= pick(subnormal, splat(BY_PRECISION(0x1p63F, 0x1p511)), pick(huge, splat(0.25F), splat(1)));
    return pick(lt(splat(0), x), pick(eq(x, splat(INFINITY)), splat(0), y),
                pick(is_zero(x), with_sign(splat(INFINITY), x), splat(NAN)));
}

#if LANE_BITS == 64

/* Of z 4^-k: its modulus, that plus |x|, and the larger part of its root. */
typedef struct {
    vf k, y;
    pair modulus, sum, major;
} complex_root;

INLINE complex_root root_of(vcomplex z, guard *g)
{
    vf k = splat(0);
    vm rare = either(is_extreme(z), is_zero(taxicab(z)));
    if (meets(g, rare)) {
        k = pick(rare, nearest(octave_of(z) * splat(0.5)), k);
        z = normalised(z, k + k);
    }
    pair modulus = pair_root(pair_add(exact_product(z.re, z.re), exact_product(z.im, z.im)));
    pair sum = pair_add(modulus, pair_of(magnitude(z.re)));
    return (complex_root){k, magnitude(z.im), modulus, sum,
                          pair_root(pair_scaled(sum, splat(0.5)))};
}

INLINE vcomplex arrange_root(vf major, vf minor, vcomplex z)
{
    vm left = lt(z.re, splat(0));
    return (vcomplex){pick(left, minor, major), with_sign(pick(left, major, minor), z.im)};
}

INLINE vcomplex sqrt_complex(vcomplex z, guard *g)
{
    complex_root r = root_of(z, g);
    vf major = pair_for(g, r.major);
    if (!g->careful)
        return arrange_root(major, r.y / (major + major), z);
    major = pick(has_infinite_part(z), splat(INFINITY), major * two_to(r.k));
    vf minor = lifted_quotient(magnitude(z.im), major + major, lt(r.k, splat(0)));
    minor = pick(either(is_zero(major), is_infinite(z.im)), major, minor);
    return arrange_root(major, minor, z);
}

/* The conjugate of the root, over the modulus. */
INLINE vcomplex rsqrt_complex(vcomplex z, guard *g)
{
    complex_root r = root_of(z, g);
    pair quotient = pair_div(r.major, r.modulus);
    vf major = pair_for(g, quotient), minor = pair_for(g, pair_div(quotient, r.sum)) * r.y;
    if (g->careful) {
        vm zero = is_zero(taxicab(z)), infinite = has_infinite_part(z);
        major = pick(zero, splat(INFINITY), pick(infinite, splat(0), major * two_to(-r.k)));
        minor = pick(either(zero, infinite), splat(0), minor * two_to(-r.k));
    }
    vcomplex w = arrange_root(major, minor, z);
    return (vcomplex){w.re, -w.im};
}

#endif

#endif
