/* Printed by piecewise.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Relative error: 2^-26.7. */
static const real SOFTPLUS_CURVE[] = {
    -0x1p-1F,       0x1.555514p-2F,  -0x1.ffef04p-3F, 0x1.98b6ap-3F,   -0x1.4f2888p-3F,
    0x1.0aec5ep-3F, -0x1.7659b4p-4F, 0x1.93f282p-5F,  -0x1.198c0ap-6F, 0x1.6f3782p-9F};
#else
/* Relative error: 2^-55.5. */
static const real SOFTPLUS_CURVE[] = {-0x1p-1,
                                      0x1.55555555554b9p-2,
                                      -0x1.fffffffff4bedp-3,
                                      0x1.999999970365cp-3,
                                      -0x1.5555550459f81p-3,
                                      0x1.2492430c8c061p-3,
                                      -0x1.ffff6260f597p-4,
                                      0x1.c716c84fc063fp-4,
                                      -0x1.99730ed878462p-4,
                                      0x1.7395166f619e2p-4,
                                      -0x1.522c60f86b9c8p-4,
                                      0x1.30f090840e956p-4,
                                      -0x1.0a677de2654e4p-4,
                                      0x1.b401d10b0a3fbp-5,
                                      -0x1.40832de4ea7fp-5,
                                      0x1.9467cbf5e4b32p-6,
                                      -0x1.a1350510338a4p-7,
                                      0x1.4cfe8d6ef2506p-8,
                                      -0x1.7dec9249c0d6p-10,
                                      0x1.162ed8469e3cap-12,
                                      -0x1.80d9a3ccbf91fp-16};
#endif
