/* Printed by sin.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real SIN_HALF_RADIANS_PER_UNIT = 0x1.921fb6p-31F;
/* Weighted error: 2^-24. */
static const real SIN_HALF[] = {0x1.c8p-25F, -0x1.5555a6p-3F, 0x1.1119b8p-7F, -0x1.a12002p-13F,
                                0x1.72b652p-19F};
#else
#endif
