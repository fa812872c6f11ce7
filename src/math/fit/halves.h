/* Printed by halves.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-22. */
static const real LOG_HALF[] = {0x1p0F, 0x1.62e43p-1F, 0x1.000016p1F, 0x1.553b6p-1F, 0x1.a5f8p-2F};
/* Weighted error: 2^-21. */
static const real LOG2_HALF[] = {0x1p0F, 0x1p0F, 0x1.71547ap1F, 0x1.ec507p-1F, 0x1.31dcbp-1F};
/* Weighted error: 2^-25. */
static const real LOG10_HALF[] = {0x1.02p0F,      0x1.31dd7ap-2F, 0x1.b94524p-1F,
                                  0x1.26300cp-2F, 0x1.60b69ep-3F, 0x1.06cb1p-3F};
/* Weighted error: 2^-24. */
static const real EXP_HALF[] = {-0x1.ep-25F,    0x1.000004p0F, 0x1.fffe6cp-2F,
                                0x1.55547cp-3F, 0x1.573a6p-5F, 0x1.125ea6p-7F};
/* Weighted error: 2^-24. */
static const real EXP2_HALF[] = {0x1.ap-25F,     0x1.62e43p-1F,  0x1.ebf9b4p-3F,
                                 0x1.c6af12p-5F, 0x1.3ceb9ap-7F, 0x1.5f457p-10F};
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
