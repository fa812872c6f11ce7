/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real STIRLING_CONSTANT[] = {0x1.acfe3ap-2F, -0x1.e6d052p-27F};
/* Weighted error: 2^-28.7. */
static const real STIRLING_SERIES[] = {0x1.55554ap-4F, -0x1.6bc3ep-9F, 0x1.8b388cp-11F,
                                       -0x1.5c5592p-12F};
#else
static const real STIRLING_CONSTANT[] = {0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56};
/* Weighted error: 2^-57.2. */
static const real STIRLING_SERIES[] = {
    0x1.555555555553ap-4,  -0x1.6c16c16b85bcdp-9,  0x1.a019ffd2a74a7p-11, -0x1.3812d2f9b1788p-11,
    0x1.b92bbd4432ce3p-11, -0x1.f3f457fecb95ap-10, 0x1.92c08425f871fp-8,  -0x1.91447e1f936dep-6,
    0x1.a52bcfc323aebp-4,  -0x1.948ecee8c48cp-2,   0x1.409c9824937dbp+0,  -0x1.82b57c090884ep+1,
    0x1.4680f1d94ef94p+2,  -0x1.545f1b23ef69p+2,   0x1.47dda3459ff38p+1};
#endif
