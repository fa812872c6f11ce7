/* Printed by sqrt.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const word RSQRT_GUESS = (word)(768 * EXPONENT_BIAS - 211) << (FRACTION_BITS - 9);
/* Weighted error: 2^-10. */
static const real RSQRT_FIRST[] = {0x1.e44096p0F};
/* Weighted error: 2^-29. */
static const real RSQRT_SECOND[] = {0x1.000042p-1F, 0x1.80009p-2F};
#else
static const word RSQRT_GUESS = (word)(768 * EXPONENT_BIAS - 211) << (FRACTION_BITS - 9);
/* Weighted error: 2^-10. */
static const real RSQRT_FIRST[] = {0x1.e418f6f06758ap0};
/* Weighted error: 2^-62. */
static const real RSQRT_SECOND[] = {0x1p-1, 0x1.7ffffffffaff6p-2, 0x1.3ffffffff8acdp-2,
                                    0x1.1800471fc597ap-2, 0x1.f800a01620aa9p-3};
#endif
