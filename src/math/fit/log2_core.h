/* Printed by log2_core.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real PIVOT_LOG_HI[] = {-0x1.fcp6F,     -0x1.fbe67p6F,  -0x1.fbd2p6F,   -0x1.fbc22p6F,
                                    -0x1.fbb658p6F, -0x1.fbae48p6F, -0x1.fba988p6F, -0x1.fba7ep6F,
                                    -0x1.fba9p6F,   -0x1.fbacbp6F,  -0x1.fbb2cp6F,  -0x1.fbbbp6F,
                                    -0x1.fbc548p6F, -0x1.fbd17p6F,  -0x1.fbdf58p6F, -0x1.fbeee8p6F};
static const real PIVOT_LOG_LO[] = {0,
                                    -0x1.20a6dep-21F,
                                    0x1.a39fbep-19F,
                                    0x1.6b9026p-19F,
                                    -0x1.ed0cbap-20F,
                                    0x1.d448f8p-17F,
                                    -0x1.60fe68p-17F,
                                    0x1.40358ep-19F,
                                    0x1.a39fbep-20F,
                                    -0x1.ed0cbap-19F,
                                    0x1.1c8f12p-22F,
                                    0x1.3ab7cep-18F,
                                    0x1.9fd502p-17F,
                                    0x1.48f554p-17F,
                                    -0x1.25b3eep-22F,
                                    0x1.acd89ap-19F};
static const real PIVOT_SLOPE = 0x1.715476p1F;
/* Weighted error: 2^-40. */
static const real PIVOT_REST[] = {0x1.4ae0cp-25F, 0x1.ec709ep-1F, 0x1.277e24p-1F};
#else
static const real PIVOT_LOG_HI[] = {
    -0x1.ff8p9,           -0x1.ff7cce04829b8p9, -0x1.ff7a3fe5c6044p9, -0x1.ff7843e946fd8p9,
    -0x1.ff76cb0f6865cp9, -0x1.ff75c88aedc1cp9, -0x1.ff7531583f9a4p9, -0x1.ff74fbebfca7p9,
    -0x1.ff751ff2e302p9,  -0x1.ff75961ed0cb8p9, -0x1.ff7657fdc6e1cp9, -0x1.ff775fd8a9064p9,
    -0x1.ff78a8980abfcp9, -0x1.ff7a2dadc2ab4p9, -0x1.ff7beb024b67cp9, -0x1.ff7ddce532764p9};
static const real PIVOT_LOG_LO[] = {0,
                                    0x1.3167ccc538261p-44,
                                    0x1.6879fa00b120ap-43,
                                    -0x1.7f5dc57266758p-43,
                                    -0x1.1d406db502403p-44,
                                    -0x1.1ee969a95f529p-43,
                                    0x1.41dfc7d7c3321p-43,
                                    -0x1.5669df6a2b592p-43,
                                    -0x1.4bc302ffa76fbp-43,
                                    -0x1.1d406db502403p-43,
                                    -0x1.cd0cb4492f1bcp-43,
                                    0x1.cb6f70109b0f1p-47,
                                    0x1.66cccab240e9p-46,
                                    0x1.6d25a5b8a19b2p-44,
                                    -0x1.da6339da288fcp-43,
                                    -0x1.635577970e04p-43};
static const real PIVOT_SLOPE = 0x1.71547652b82fep1;
/* Weighted error: 2^-71. */
static const real PIVOT_REST[] = {0x1.777d0ffda0d24p-55, 0x1.ec709dc3a03fdp-1, 0x1.2776c50efece2p-1,
                                  0x1.a617609fd9b37p-2, 0x1.48731f04e9862p-2};
#endif
