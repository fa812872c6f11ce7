/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real DOUBLINGS_PER_DECADE = 0x1.a934fp+1F;
static const real DECADES_PER_DOUBLING[] = {0x1.344136p-2F, -0x1.ec10cp-27F};
#else
static const real DOUBLINGS_PER_DECADE = 0x1.a934f0979a371p+1;
static const real DECADES_PER_DOUBLING[] = {0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
static const real EXP2_NOTCHES_PER_UNIT = 0x1.c3dc98f7e969cp+0;
static const real EXP2_NOTCH[] = {0x1.22123045b5decp-1, -0x1.8eb19cc5f4fe4p-55,
                                  -0x1.b47f24b46851dp-109};
#endif
