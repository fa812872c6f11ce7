/* Printed by piecewise.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real SWISH_ROOT[] = {-0x1.474974p+0F, 0x1.bdf6fap-27F, 0x1p+0F};
#else
static const real SWISH_ROOT[] = {-0x1.474973c84120bp+0, -0x1.f8d74bc9ac154p-54, 0x1p+0};
#endif
