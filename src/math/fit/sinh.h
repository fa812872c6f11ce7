/* Printed by sinh.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-23. */
static const real SINH_HALF_EVEN[] = {0x1p0F, 0x1.fffdb8p-2F, 0x1.573ed2p-5F};
/* Weighted error: 2^-26. */
static const real SINH_HALF_ODD[] = {0x1p0F, 0x1.5554aep-3F, 0x1.12291ep-7F};
#else
#endif
