/* Printed by sin.sollya, which explains the numbers. */
#pragma once

#if LANE_BITS == 32
static const real SIN_HALF_RADIANS_PER_UNIT = 0x1.921fb6p-31F;
/* Weighted error: 2^-27. */
static const real SIN_HALF[] = {0x1p0F, -0x1.55554cp-3F, 0x1.110ed4p-7F, -0x1.9f6ed2p-13F,
                                0x1.5d9ebep-19F};
#else
#endif
