/* sin x. The method is in angle.h; docs/accuracy.md has the errors. */
#ifndef LW_MATH_SIN_H
#define LW_MATH_SIN_H

#include "math/angle.h"
#include "math/sinh.h"

INLINE vf sin_real(vf x, guard *g)
{
    angle a = reduce_angle(x, g);
    NEXT_STAGE(a.notch, a.r, a.excess);
    return sine_of(a);
}

#if LANE_BITS == 64

/* -i sinh(iz) */
INLINE vcomplex sin_complex(vcomplex z, guard *g)
{
    vcomplex w = sinh_complex((vcomplex){-z.im, z.re}, g);
    return (vcomplex){w.im, -w.re};
}

#endif

#endif
