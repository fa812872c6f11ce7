/* Printed by tan.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-28. */
static const real TAN_CURVE[] = {0x1.555532p-2F, 0x1.112148p-3F, 0x1.b582d6p-5F, 0x1.a6ea24p-6F};
#else
/* Weighted error: 2^-59. */
static const real TAN_CURVE[] = {
    0x1.5555555555575p-2,  0x1.111111110d135p-3,  0x1.ba1ba1bfa5d3ap-5,
    0x1.664f46a0c8331p-6,  0x1.226e91d89e684p-7,  0x1.d6be74154b738p-9,
    0x1.7f263cb9ff70fp-10, 0x1.250cd16157d9ep-11, 0x1.58f7ac4d3ca04p-12};
#endif
