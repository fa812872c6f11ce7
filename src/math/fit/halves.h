/* Printed by halves.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-29. */
static const real LOG_HALF[] = {0x1.000014p0F, 0x1.62e414p-1F, 0x1.ffffd8p0F,
                                0x1.55554p-1F, 0x1.9963eap-2F, 0x1.31daa8p-2F};
/* Weighted error: 2^-25. */
static const real LOG2_HALF[] = {0x1p0F,         0x1p0F,         0x1.715476p1F,
                                 0x1.ec73e8p-1F, 0x1.2632d4p-1F, 0x1.eb63c8p-2F};
/* Weighted error: 2^-28. */
static const real EXPM1_HALF[] = {0x1p-1F, 0x1.55549ap-3F, 0x1.5554cp-5F, 0x1.123512p-7F,
                                  0x1.6d7a76p-10F};
/* Weighted error: 2^-23. */
static const real COSH_HALF_EVEN[] = {0x1.000002p0F, 0x1.fffd9ep-2F, 0x1.573ed2p-5F};
/* Weighted error: 2^-26. */
static const real COSH_HALF_ODD[] = {0x1.fffff8p-1F, 0x1.5554aep-3F, 0x1.12291ep-7F};
/* Weighted error: 2^-27. */
static const real COS_HALF[] = {0x1p0F, -0x1.55554ep-3F, 0x1.110ef8p-7F, -0x1.9f6ed2p-13F,
                                0x1.5d9ebep-19F};
/* Weighted error: 2^-24. */
static const real ACOS_HALF[] = {0x1.921fb6p0F,  -0x1.b77c96p-3F, 0x1.6c0fc6p-4F, -0x1.960f98p-5F,
                                 0x1.dca9d2p-6F, -0x1.d6d3bep-7F, 0x1.302e74p-8F, -0x1.5f6822p-11F};
#else
#endif
