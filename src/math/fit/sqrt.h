/* Printed by sqrt.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-16. */
static const real RSQRT_FIRST[] = {0x1.00a504p-1F, 0x1.816086p-2F};
#else
/* Weighted error: 2^-20. */
static const real RSQRT_FIRST[] = {0x1.ffff317f6bb81p-2, 0x1.8131f66cd8732p-2,
                                   0x1.41e20e2998346p-2};
#endif
