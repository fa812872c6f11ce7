/* Printed by halves.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real FORM_LN_2 = 0x1.62e43p-1F;
static const real FORM_PI[] = {0x1.921fb4p+1F, 0x1.4442d2p-23F};
enum { TURN_BITS_PADDING = 16 };
static const word TURN_BITS[] = {10430U,      1625002897U, 88768265U,   3589569869U, 930100952U,
                                 2774945552U, 3826286484U, 1491793838U, 4049104329U, 462327955U,
                                 1958216082U, 1270514292U, 1686585223U, 2059873354U, 1775221280U,
                                 2373798830U, 3508615783U, 470396183U};
static const real LOG_FORM[] = {0x1.0ccddap+1F, 0x1.42a75ap+2F, 0x1.3df794p-1F, 0x1.0b7d1ep+2F,
                                0x1.8b895ap+1F, 0x1.00d552p-2F, 0x1.62e43p-1F};
static const real LOG2_FORM[] = {0x1.0b5dd4p+1F, 0x1.41a636p+2F, 0x1.b63d84p-2F, 0x1.714a42p+1F,
                                 0x1.119abep+1F, 0x1.645efcp-3F, 0x1p+0F};
static const real LOG10_FORM[] = {0x1.0c2c1p+1F, 0x1.422c62p+2F, 0x1.3c0ad4p+1F, 0x1.0a033ep+4F,
                                  0x1.89bb6p+3F, 0x1.bb1d86p+0F, 0x1.642cbp-3F};
static const real LOG1P_FORM[] = {0x1.759b48p+3F, 0x1.fbe1e4p+2F, 0x1.fd1468p+5F, 0x1.01dbb6p+6F,
                                  0x1.182e08p+4F, 0x1.d11a9ap+1F, 0x1.86accp-3F};
static const real ATANH_FORM[] = {0x1.73ebeep+3F, 0x1.faa158p+2F, 0x1.fa73e4p+5F, 0x1.00e17ep+6F,
                                  0x1.17994p+4F,  0x1.d0ccd2p+0F, 0x1.86ee2p-3F};
static const real EXP_FORM[] = {-0x1.e3ca0ep-25F, 0x1.fffffp-1F,  0x1.00006ap-1F,
                                0x1.554c2ap-3F,   0x1.567472p-5F, 0x1.1ae8bap-7F};
static const real EXP2_FORM[] = {0x1.801ce8p-25F, 0x1.62e478p-1F, 0x1.ebff2ep-3F,
                                 0x1.c66bfep-5F,  0x1.3a83ap-7F,  0x1.83defep-10F};
static const real EXPM1_FORM[] = {0x1p+0F,        0x1.fffff6p-2F, 0x1.55543ep-3F,
                                  0x1.555dc6p-5F, 0x1.1257ccp-7F, 0x1.66e6a4p-10F};
static const real SINH_FORM[] = {0x1.000008p+0F, 0x1.fff872p-2F, 0x1.5867dep-5F,
                                 0x1p+0F,        0x1.556296p-3F, 0x1.06bcb4p-7F};
static const real COSH_FORM[] = {0x1.000002p+0F, 0x1.fffd2cp-2F, 0x1.575b26p-5F,
                                 0x1p+0F,        0x1.5554c4p-3F, 0x1.121f4ep-7F};
static const real TANH_FORM[] = {0x1p+0F, 0x1.01b8p-3F,   0x1.4d987cp-9F, 0x1.6b71d8p-18F,
                                 0x1p+0F, 0x1.d63142p-2F, 0x1.6cde3ep-6F, 0x1.6be592p-13F};
static const real SIN_FORM[] = {0x1.7f2806p-24F, -0x1.55558ap-3F, 0x1.11136cp-7F, -0x1.9fbefep-13F,
                                0x1.5baac8p-19F};
static const real COS_FORM[] = {-0x1.020158p-23F, -0x1.5554e6p-3F, 0x1.1104f4p-7F, -0x1.9df984p-13F,
                                0x1.4b847cp-19F};
static const real ACOS_FORM[] = {0x1.921fb6p+0F,  -0x1.b78272p-3F, 0x1.6d665ap-4F,
                                 -0x1.ac6052p-5F, 0x1.3f53a2p-5F,  -0x1.088ef6p-5F,
                                 0x1.51e5a8p-6F,  -0x1.98b692p-8F, 0x1.921fb6p+1F};
static const real ATAN_FORM[] = {0x1.d29414p+2F, 0x1.a29648p+2F, 0x1.44680ep+6F, 0x1.8f2c72p+6F,
                                 0x1.c2be36p+4F, 0x1.63fcd2p+3F, 0x1.212d86p-3F};
static const real CBRT_FORM[] = {0x1.000004p+0F, 0x1.5552d8p-2F, 0x1.c75c0ap-3F, 0x1.66e77p-3F,
                                 0x1.14f116p-3F};
#else
#endif
