/* Printed by piecewise.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Relative error: 2^-29.9. */
static const real SINC_SLOPE[] = {-0x1.a51a66p+1F, 0x1.9f9caep+1F, -0x1.24fd4ap+0F, 0x1.abec0ap-3F,
                                  -0x1.6e8b2cp-6F};
#else
/* Relative error: 2^-55.6. */
static const real SINC_SLOPE[] = {
    -0x1.a51a6625307d3p+1, 0x1.9f9cb402bc428p+1,  -0x1.24feab5587768p+0,  0x1.ac6805cc625bap-3,
    -0x1.8061c3ea47d99p-6, 0x1.d2e9e9448f1d2p-10, -0x1.9967d5de66596p-14, 0x1.07195ba656098p-18};
#endif
