/* Printed by piecewise.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real ATAN_PI[] = {0x1.921fb6p+1F, -0x1.777a5cp-24F};
static const real ATAN_TURN[] = {0x1.3325ep+1F,  0x1.b307p+1F,     0x1.333f2ap+2F, 0x1.b394cep+2F,
                                 0x1.331ce2p+3F, -0x1.5d1494p+24F, 0x0p+0F,        0x1.b3291p-4F,
                                 0x1.2a5924p-3F, 0x1.b36f6ep-3F,   0x1.2a62fp-2F,  0x1.b34e9ap-2F,
                                 0x1.332d7ap-1F, 0x1.b339eap-1F,   0x1.333c04p+0F, 0x1.b32fecp+0F};
static const real ATAN_BASE[] = {0x1.2d0abcp+0F, 0x1.48dep+0F,   0x1.5d8ce8p+0F, 0x1.6cc6e8p+0F,
                                 0x1.778ba8p+0F, 0x1.921fb6p+0F, 0x0p+0F,        0x1.b188cp-4F,
                                 0x1.2843ap-3F,  0x1.ad0bep-3F,  0x1.2258dp-2F,  0x1.9b9b3p-2F,
                                 0x1.14ada8p-1F, 0x1.68b758p-1F, 0x1.c091e8p-1F, 0x1.09ffccp+0F};
#else
static const real ATAN_PI[] = {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
static const real ATAN_TURN[] = {0x1.33333333332e4p+1,
                                 0x1.b3333333332e3p+1,
                                 0x1.33333333332ecp+2,
                                 0x1.b3333333331a7p+2,
                                 0x1.3333333332ecfp+3,
                                 0x1.d02967c31cdb5p+53,
                                 0x0p+0,
                                 0x1.b3333333327b4p-4,
                                 0x1.2a3d70a3d6109p-3,
                                 0x1.b333333333d17p-3,
                                 0x1.2a3d70a3d6efdp-2,
                                 0x1.b333333333251p-2,
                                 0x1.3333333333358p-1,
                                 0x1.b33333333320bp-1,
                                 0x1.33333333332fbp+0,
                                 0x1.b333333332159p+0};
static const real ATAN_BASE[] = {0x1.2d0ead606637ep+0,
                                 0x1.48e50a711c89p+0,
                                 0x1.5d8aea74f116ep+0,
                                 0x1.6cbea614936fep+0,
                                 0x1.778d92c06c30ep+0,
                                 0x1.921fb54442d18p+0,
                                 0x0p+0,
                                 0x1.b192c63bae14p-4,
                                 0x1.28287ff413fep-3,
                                 0x1.acd23fb7f71dp-3,
                                 0x1.22363f96fddc8p-2,
                                 0x1.9b83fa9fea8fp-2,
                                 0x1.14b1dd5f90cfcp-1,
                                 0x1.68b3722c4af08p-1,
                                 0x1.c08aae496ef78p-1,
                                 0x1.0a00a3bce3208p+0};
#endif
