/* Printed by log_core.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real LOG_NOTCH[] = {0x1.62ep-5F, 0x1.0bfbe8p-19F};
static const word LOG_CENTRING = (word)31 << (FRACTION_BITS - 10);
static const real LOG_INVERSE[] = {
    0x1p0F,     0x1.ep-1F,  0x1.c8p-1F, 0x1.bp-1F, 0x1.98p-1F, 0x1.88p-1F, 0x1.7p-1F, 0x1.6p-1F,
    0x1.58p-1F, 0x1.48p-1F, 0x1.38p-1F, 0x1.3p-1F, 0x1.28p-1F, 0x1.18p-1F, 0x1.1p-1F, 0x1.08p-1F};
static const real LOG_HI[] = {0,           0x1.5b8p-6F, 0x1.de4p-6F, 0x1.472p-5F,
                              0x1.b88p-5F, 0x1.9d6p-5F, 0x1.2p-4F,   0x1.24ap-4F,
                              0x1.a2cp-5F, 0x1.c6p-5F,  0x1.fccp-5F, 0x1.6eap-5F,
                              0x1.cc8p-6F, 0x1.4aap-5F, 0x1.aa4p-6F, 0x1.9bp-7F};
static const real LOG_LO[] = {0,
                              0x1.dcd884p-18F,
                              -0x1.b9b76p-20F,
                              0x1.c58312p-20F,
                              -0x1.61929cp-20F,
                              -0x1.b5d348p-18F,
                              -0x1.0e00c2p-20F,
                              -0x1.8d0b76p-24F,
                              -0x1.fbbe6ep-18F,
                              -0x1.197942p-18F,
                              0x1.3c306p-20F,
                              0x1.1a708ap-18F,
                              -0x1.ff24b8p-20F,
                              -0x1.b831b8p-18F,
                              0x1.54f78cp-19F,
                              0x1.eaef7cp-18F};
/* Weighted error: 2^-31. */
static const real LOG_CURVE[] = {-0x1.fffffcp-2F, 0x1.555556p-2F, -0x1.003f0ap-2F, 0x1.99cd2ep-3F};
/* Weighted error: 2^-26. */
static const real LOG_ATANH[] = {0x1.555556p-1F, 0x1.998b5ep-2F};
static const real LN_2[] = {0x1.62e43p-1F, -0x1.05c61p-29F};
static const real LOG2_E[] = {0x1.715476p0F, 0x1.4ae0cp-26F};
static const real LOG10_E[] = {0x1.bcb7bp-2F, 0x1.526e5p-26F};
#else
static const real LOG_NOTCH[] = {0x1.62e42fefap-5, 0x1.cf79abc9e3b3ap-44};
static const word LOG_CENTRING = (word)31 << (FRACTION_BITS - 10);
static const real LOG_INVERSE[] = {0x1p0,     0x1.ep-1,  0x1.c8p-1, 0x1.bp-1,  0x1.98p-1, 0x1.88p-1,
                                   0x1.7p-1,  0x1.6p-1,  0x1.58p-1, 0x1.48p-1, 0x1.38p-1, 0x1.3p-1,
                                   0x1.28p-1, 0x1.18p-1, 0x1.1p-1,  0x1.08p-1};
static const real LOG_HI[] = {0,
                              0x1.5b9dcd884p-6,
                              0x1.de3919228p-6,
                              0x1.47238b0628p-5,
                              0x1.b87d3cdac8p-5,
                              0x1.9d525165cp-5,
                              0x1.1ffef1ff4p-4,
                              0x1.249fe72f48p-4,
                              0x1.a2b0220c9p-5,
                              0x1.c5f73435e8p-5,
                              0x1.fcc27860cp-5,
                              0x1.6ea8d3845p-5,
                              0x1.cc78036d2p-6,
                              0x1.4a923e724p-5,
                              0x1.aa4aa7bc6p-6,
                              0x1.9b3d5def8p-7};
static const real LOG_LO[] = {0,
                              0x1.d0eede75f60bcp-44,
                              0x1.966351d5a9eb3p-45,
                              -0x1.b82d930b4d7b3p-44,
                              0x1.2308a7da0687bp-45,
                              0x1.19731f15dfd25p-48,
                              -0x1.e6e682b02ffacp-44,
                              0x1.354f8e7466c71p-45,
                              -0x1.a0b359c65209p-45,
                              0x1.ce040fb8d8c47p-45,
                              0x1.92cfa551e39e4p-50,
                              -0x1.6d18b38acebefp-44,
                              0x1.32fa5cd8015c4p-45,
                              -0x1.464cbaebf0841p-44,
                              0x1.1380975af7b77p-45,
                              0x1.037877e5f3648p-44};
/* Weighted error: 2^-61. */
static const real LOG_CURVE[] = {-0x1p-1,
                                 0x1.55555555554cdp-2,
                                 -0x1.ffffffffffcd6p-3,
                                 0x1.9999999c33fe5p-3,
                                 -0x1.5555555a2ebd8p-3,
                                 0x1.24922bc2909c9p-3,
                                 -0x1.ffffaf60a36b2p-4,
                                 0x1.c81a538c5296cp-4,
                                 -0x1.9aaf8e901885cp-4};
/* Weighted error: 2^-55. */
static const real LOG_ATANH[] = {0x1.5555555555555p-1, 0x1.999999999999p-2, 0x1.249249265fabfp-2,
                                 0x1.c71b084fe3378p-3, 0x1.9a75f363089f5p-3};
static const real LN_2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const real LOG2_E[] = {0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56};
static const real LOG10_E[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
#endif
