/* Printed by sqrt.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const word RSQRT_GUESS = (word)(6 * EXPONENT_BIAS - 1) << (FRACTION_BITS - 2);
/* Weighted error: 2^-11. */
static const real RSQRT_FIRST[] = {0x1.aec7bcp0F, -0x1.689976p-1F};
/* Weighted error: 2^-30. */
static const real RSQRT_SECOND[] = {0x1.00003p-1F, 0x1.80006ap-2F};
#else
static const word RSQRT_GUESS = (word)(6 * EXPONENT_BIAS - 1) << (FRACTION_BITS - 2);
/* Weighted error: 2^-11. */
static const real RSQRT_FIRST[] = {0x1.ae91e8f07fcabp0, -0x1.686c65d21dcf3p-1};
/* Weighted error: 2^-64. */
static const real RSQRT_SECOND[] = {0x1p-1, 0x1.7ffffffffe2b5p-2, 0x1.3ffffffffd4cap-2,
                                    0x1.18002b06f1633p-2, 0x1.f8006127d2276p-3};
#endif
