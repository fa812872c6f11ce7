/* Printed by hyperbolic.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real HYPERBOLIC_CEILING = 0x1.84p7F;
static const real OCTAVES_PER_UNIT = 0x1.715476p0F;
static const real OCTAVE[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
/* Weighted error: 2^-33. */
static const real HYPERBOLIC_EVEN[] = {0x1p-1F, 0x1.5554e6p-5F, 0x1.6d4f1p-10F};
/* Weighted error: 2^-26. */
static const real HYPERBOLIC_ODD[] = {0x1.5554bp-3F, 0x1.1227a4p-7F};
#else
static const real HYPERBOLIC_CEILING = 0x1.6cp10;
static const real OCTAVES_PER_UNIT = 0x1.71547652b82fep0;
static const real OCTAVE[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
/* Weighted error: 2^-58. */
static const real HYPERBOLIC_EVEN[] = {0x1.000000000000cp-1, 0x1.555555554fd67p-5,
                                       0x1.6c16c1863e169p-10, 0x1.a01994ffd8849p-16,
                                       0x1.28b1bd9aac591p-22};
/* Weighted error: 2^-62. */
static const real HYPERBOLIC_ODD[] = {0x1.5555555555559p-3, 0x1.111111110f62ap-7,
                                      0x1.a01a01b02050fp-13, 0x1.71ddf7afd4765p-19,
                                      0x1.af5ff385cb14ep-26};
#endif
