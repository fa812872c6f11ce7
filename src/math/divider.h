/* Roots for functions that would wait on the divider. The multipliers take some of a
 * block's vectors instead, and work beside it.
 * Method  An estimate gives a result that is a few last places off, and its residual then gives two sums,
 *         one on each side of the true value. If they round alike, so does it. If not, the divider
 *         decides. So the bits never depend on the estimate. */
#ifndef LW_MATH_DIVIDER_H
#define LW_MATH_DIVIDER_H

#include "math/fit/sqrt.h"

/* 1 / sqrt x to about ten bits, for a positive normal x. */
INLINE vf rough_rsqrt(vf x)
{
    vf y = from_bits(RSQRT_GUESS - (bits_of(x) >> 1));
    return y * mad(-(x * y), y, splat(RSQRT_FIRST[0]));
}

/* Of four vectors, how many the multipliers take: as a rule, and where the divider is slow. */
typedef struct {
    int usual, if_slow;
} relief;

#define IF_F64(count) BY_PRECISION(0, count)

/* The careful copy has only the place 0, and never a slow divider. */
INLINE bool is_multiplied(relief s, const guard *g)
{
    const int turn = g->place % 2 ? g->place / 2 : 3 - g->place / 2;
    return turn < s.usual || (turn < s.if_slow && g->has_slow_divider);
}

/* More than the relative error of the close estimate below. */
#define CLOSE_MARGIN BY_PRECISION(0x1p-21F, 0x1p-37)

/* Below this a residual might underflow. */
#define LEAST_MULTIPLIED BY_PRECISION(0x1p-70F, 0x1p-900)

#if defined(ESTIMATE_BITS) || defined(HAS_SLOW_ROOT)

INLINE vf close_rsqrt(vf x)
{
#ifdef ESTIMATE_BITS
    static const real SERIES[] = {0.5F, 0.375F};
    vf y = estimated_rsqrt(x), e = mad(-(x * y), y, splat(1));
    return mad(y * e, horner(e, SERIES, 2 * ESTIMATE_BITS > FRACTION_BITS ? 1 : 2), y);
#else
    vf y = rough_rsqrt(x), e = mad(-(x * y), y, splat(1));
    return mad(y * e, horner(e, RSQRT_SECOND, 3), y);
#endif
}

/* root(x), given close_rsqrt(x). */
INLINE vf multiplied_root(vf x, vf y)
{
    vf near = x * y, residual = mad(-near, near, x);
    vf one_side = mad(residual, y * splat((real)0.5 - CLOSE_MARGIN), near);
    vf other_side = mad(residual, y * splat((real)0.5 + CLOSE_MARGIN), near);
    vm doubtful = either(ne(one_side, other_side), lt(x, splat(LEAST_MULTIPLIED)));
    return __builtin_expect(any(doubtful), 0) ? root(x) : one_side;
}

INLINE vf relieved_root(vf x, relief s, const guard *g)
{
    return is_multiplied(s, g) ? multiplied_root(x, close_rsqrt(x)) : root(x);
}

/* The same as a function's last step, in two stages. */
INLINE vf staged_root(vf x, relief s, guard *g)
{
    vf y = is_multiplied(s, g) ? close_rsqrt(x) : root(x);
    NEXT_STAGE(x, y);
    return is_multiplied(s, g) ? multiplied_root(x, y) : y;
}

#else

INLINE vf relieved_root(vf x, relief s __attribute__((unused)), NO_GUARD) { return root(x); }
INLINE vf staged_root(vf x, relief s, guard *g) { return relieved_root(x, s, g); }

#endif

#endif
