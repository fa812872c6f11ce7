/* Printed by asin.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real QUARTER_PI[] = {0x1.921fb6p-1F, -0x1.777a5cp-26F};
static const real ASIN_SWITCH = 0x1.14af5p-1F;
/* Weighted error: 2^-26. */
static const real ASIN_CURVE[] = {0x1.55567ap-3F, 0x1.32c92p-4F, 0x1.7a0c7p-5F, 0x1.55f118p-6F,
                                  0x1.869fbcp-5F};
/* Weighted error: 2^-24. */
static const real ASIN_HALF[] = {0x1p0F,         0x1.555256p-3F, 0x1.33cdd6p-4F,
                                 0x1.65c73ap-5F, 0x1.f68c64p-6F, 0x1.183e56p-5F};
#else
static const real QUARTER_PI[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
static const real ASIN_SWITCH = 0x1.14af4f0d844dp-1;
/* Weighted error: 2^-56. */
static const real ASIN_CURVE[] = {
    0x1.55555555556c9p-3, 0x1.33333333031c8p-4,  0x1.6db6db907d5fdp-5, 0x1.f1c70fcbfab18p-6,
    0x1.6e8cfd63cb455p-6, 0x1.1c3706acd9469p-6,  0x1.cbc98171bcbap-7,  0x1.68be5b8c080c1p-7,
    0x1.a470eb9ff58cp-7,  -0x1.d2f7ecb2a1c3ap-9, 0x1.39dd27983ac0dp-5, -0x1.60e75b1875ddap-5,
    0x1.75ab0a285ad21p-5};
#endif
