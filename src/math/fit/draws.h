/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-25.1. */
static const real TURN_SINE[] = {0x1.921fb6p+2F, -0x1.4abbecp+5F, 0x1.466b22p+6F, -0x1.2f5a1ep+6F};
/* Weighted error: 2^-31.0. */
static const real TURN_COSINE[] = {-0x1.3bd3ccp+4F, 0x1.03c1b6p+6F, -0x1.55b684p+6F,
                                   0x1.d61e28p+5F};
#else
/* Weighted error: 2^-54.5. */
static const real TURN_SINE[] = {
    0x1.921fb54442d18p+2, -0x1.4abbce625be09p+5, 0x1.466bc67754ffbp+6, -0x1.32d2ccdfe8d0ap+6,
    0x1.50782d5e89456p+5, -0x1.e2fe766f665bap+3, 0x1.e357bb6294ae5p+1};
/* Weighted error: 2^-61.2. */
static const real TURN_COSINE[] = {
    -0x1.3bd3cc9be45dep+4, 0x1.03c1f081b5a65p+6, -0x1.55d3c7e3c2d7bp+6, 0x1.e1f5067b057f8p+5,
    -0x1.a6d1e6b52f412p+4, 0x1.f9c840cb5747p+2,  -0x1.b14b5b3de0d19p+0};
#endif
