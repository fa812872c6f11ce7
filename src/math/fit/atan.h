/* Printed by piecewise.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real ATAN_P[] = {0x1p+0F, 0x1p+0F, 0x1p+0F, 0x0p+0F, 0x1p+0F, 0x1p+0F,
                              0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F,
                              0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F};
static const real ATAN_Q[] = {0x1.2p+1F, 0x1.6p+1F, 0x1.ap+1F, 0x1p+0F,   0x0p+0F,   0x1.6p-2F,
                              0x1.ap-2F, 0x1.ep-2F, 0x1.2p-1F, 0x1.6p-1F, 0x1.ap-1F, 0x1.ep-1F,
                              0x1.2p+0F, 0x1.6p+0F, 0x1.ap+0F, 0x1.ep+0F};
static const real ATAN_HI[] = {0x1.270ef6p+0F, 0x1.38d6a6p+0F, 0x1.45b548p+0F, 0x1.921fb6p+0F,
                               0x0p+0F,        0x1.530adap-2F, 0x1.8b24d4p-2F, 0x1.c0db4cp-2F,
                               0x1.0657eap-1F, 0x1.345f02p-1F, 0x1.5d5898p-1F, 0x1.819d0cp-1F,
                               0x1.b034f4p-1F, 0x1.e24dd4p-1F, 0x1.04e672p+0F, 0x1.14b1dep+0F};
static const real ATAN_LO[] = {
    -0x1.4b58bcp-25F, 0x1.9c266ap-25F,  0x1.b9a8dp-27F,   -0x1.777a5cp-25F,
    0x0p+0F,          -0x1.ab8caep-28F, -0x1.ad7936p-28F, 0x1.29d93ep-27F,
    -0x1.6499e6p-26F, -0x1.98e422p-28F, 0x1.c5a6c6p-27F,  -0x1.1d4eb6p-26F,
    -0x1.e6d8dep-27F, 0x1.321574p-27F,  0x1.de8076p-26F,  -0x1.40de64p-25F};
#else
static const real ATAN_P[] = {0x1p+0, 0x1p+0, 0x1p+0, 0x0p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0,
                              0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0};
static const real ATAN_Q[] = {0x1.2p+1, 0x1.6p+1, 0x1.ap+1, 0x1p+0,   0x0p+0,   0x1.6p-2,
                              0x1.ap-2, 0x1.ep-2, 0x1.2p-1, 0x1.6p-1, 0x1.ap-1, 0x1.ep-1,
                              0x1.2p+0, 0x1.6p+0, 0x1.ap+0, 0x1.ep+0};
static const real ATAN_HI[] = {0x1.270ef55a53a25p+0,
                               0x1.38d6a6ce13353p+0,
                               0x1.45b54837351ap+0,
                               0x1.921fb54442d18p+0,
                               0x0p+0,
                               0x1.530ad9951cd4ap-2,
                               0x1.8b24d394a1b25p-2,
                               0x1.c0db4c94ec9fp-2,
                               0x1.0657e94db30dp-1,
                               0x1.345f01cce37bbp-1,
                               0x1.5d58987169b18p-1,
                               0x1.819d0b7158a4dp-1,
                               0x1.b034f38649c88p-1,
                               0x1.e24dd44c855d1p-1,
                               0x1.04e67277a01d7p+0,
                               0x1.14b1dd5f90ce1p+0};
static const real ATAN_LO[] = {-0x1.a66b1af5f84fbp-54,
                               -0x1.12c77e8a80f5cp-55,
                               0x1.9e4a72eedacc4p-56,
                               0x1.1a62633145c07p-54,
                               0x0p+0,
                               -0x1.2566480884082p-57,
                               0x1.b6d0ba3748fa8p-56,
                               -0x1.cc1ce70934c34p-56,
                               -0x1.d5b495f6349e6p-56,
                               0x1.1021137c71102p-55,
                               0x1.0028e4bc5e7cap-57,
                               -0x1.bf76229d3b917p-56,
                               -0x1.be88d6936f833p-55,
                               0x1.f7ac612ab33d8p-55,
                               0x1.7115496c13eb6p-57,
                               -0x1.212d570a63fa2p-56};
#endif
