/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real ROOT_OF_2 = 0x1.6a09e6p+0F;
static const real ROOT_OF_PI = 0x1.c5bf8ap+0F;
static const real ROOT_OF_2_PI = 0x1.40d932p+1F;
static const real INVERSE_ROOT_OF_PI[] = {0x1.20dd76p-1F, -0x1.f7ac92p-26F};
/* Weighted error: 2^-24.2. */
static const real NORMAL_FALL_TOP[] = {0x1.41a16ap+6F, 0x1.a21712p+5F, 0x1.ea93b4p+3F,
                                       0x1.fffd96p+0F};
static const real NORMAL_FALL_BOTTOM[] = {0x1.611bb2p+6F, 0x1.4f69aap+6F, 0x1.2ad1dp+5F,
                                          0x1.1d57fap+3F, 0x1p+0F};
/* Weighted error: 2^-26.9. */
static const real ERFCX_RISE_TOP[] = {0x1.b1baeep+6F, 0x1.592838p+6F, 0x1.242616p+5F,
                                      0x1.152ed4p+3F, 0x1.00019ep+0F};
static const real ERFCX_RISE_BOTTOM[] = {0x1.e9697cp+6F, 0x1.393f2cp+7F, 0x1.8eefcp+6F,
                                         0x1.2fddb4p+5F, 0x1.153b14p+3F, 0x1p+0F};
#else
static const real ROOT_OF_2 = 0x1.6a09e667f3bcdp+0;
static const real ROOT_OF_PI = 0x1.c5bf891b4ef6bp+0;
static const real ROOT_OF_2_PI = 0x1.40d931ff62706p+1;
static const real INVERSE_ROOT_OF_PI[] = {0x1.20dd750429b6dp-1, 0x1.1ae3a914fed8p-57};
/* Weighted error: 2^-56.2. */
static const real NORMAL_FALL_TOP[] = {
    0x1.51ec21da19238p+20, 0x1.de033567e4931p+20, 0x1.4ec38bbced8bap+20, 0x1.2b34eae59174ap+19,
    0x1.74e79bff48699p+17, 0x1.4ed408e063b27p+15, 0x1.b13cfe249fd16p+12, 0x1.86eb97e9ac531p+9,
    0x1.c2149174394cp+5,   0x1.ffffffffffefcp+0};
static const real NORMAL_FALL_BOTTOM[] = {0x1.72fe36d0ae9b6p+20,
                                          0x1.3e0ab0de03867p+21,
                                          0x1.0d677e06241a2p+21,
                                          0x1.24341f9d2be6p+20,
                                          0x1.bdc4cf18bdd2dp+18,
                                          0x1.f1db4f14a6b7cp+16,
                                          0x1.9bfff1d90f139p+14,
                                          0x1.f3f004864f544p+11,
                                          0x1.abbf30b179284p+8,
                                          0x1.d62224942e378p+4,
                                          0x1p+0};
/* Weighted error: 2^-56.2. */
static const real ERFCX_RISE_TOP[] = {
    0x1.dd3e0a36a610cp+18, 0x1.984c57eb1328p+19,  0x1.67ee18477823ep+19, 0x1.a2b6f5c4e8e61p+18,
    0x1.5f27fd3edb091p+17, 0x1.b8677167eb6f7p+15, 0x1.a0d2c41e97f54p+13, 0x1.25eb10aca5cc2p+11,
    0x1.2876bdb324fabp+8,  0x1.8515925156a08p+4,  0x1.000000000038dp+0};
static const real ERFCX_RISE_BOTTOM[] = {
    0x1.0d415218b4b39p+19, 0x1.278eef7084b2ap+20, 0x1.472590f1ed142p+20, 0x1.d9fc850c02a57p+19,
    0x1.eeb900b5e47c4p+18, 0x1.8485cb07a6d13p+17, 0x1.d36393515275cp+15, 0x1.aea054f49b5f4p+13,
    0x1.2a7a5164dfe8ep+11, 0x1.29f6bdb30059p+8,   0x1.851592515b25ep+4,  0x1p+0};
#endif
