/* Printed by sin.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
enum { TURN_BITS_PADDING = 16 };
static const word TURN_BITS[] = {
    10430U,      1625002897U, 88768265U,   3589569869U, 930100952U,  2774945552U,
    3826286484U, 1491793838U, 4049104329U, 462327955U,  1958216082U, 1270514292U,
    1686585223U, 2059873354U, 1775221280U, 2373798830U, 3508615783U, 470396183U,
};
static const real SIN_HALF_RADIANS_PER_UNIT = 0x1.921fb6p-31F;
/* Weighted error: 2^-24. */
static const real SIN_HALF[] = {0x1.c8p-25F, -0x1.5555a6p-3F, 0x1.1119b8p-7F, -0x1.a12002p-13F,
                                0x1.72b652p-19F};
#else
#endif
