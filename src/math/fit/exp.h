/* Printed by exp.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Rounding errors: 23% of an ULP at most. */
static const real EXP_POWERS[] = {0x1.023748p0F, 0x1.0da5ecp0F, 0x1.199624p0F, 0x1.260daap0F,
                                  0x1.33127ep0F, 0x1.40aaep0F,  0x1.4edd5ap0F, 0x1.5db0bcp0F,
                                  0x1.6d2c28p0F, 0x1.7d570ep0F, 0x1.8e3932p0F, 0x1.9fdab2p0F,
                                  0x1.b24406p0F, 0x1.c57e08p0F, 0x1.d991f4p0F, 0x1.ee897p0F};
static const real EXP_POWERS_BIASED[] = {
    0x1.023748p0F,  0x1.fda5ecp-1F, 0x1.f99624p-1F, 0x1.f60daap-1F, 0x1.f3127ep-1F, 0x1.f0aaep-1F,
    0x1.eedd5ap-1F, 0x1.edb0bcp-1F, 0x1.ed2c28p-1F, 0x1.ed570ep-1F, 0x1.ee3932p-1F, 0x1.efdab2p-1F,
    0x1.f24406p-1F, 0x1.f57e08p-1F, 0x1.f991f4p-1F, 0x1.fe897p-1F};
static const real EXP_FALLING_BIASED[] = {
    0x1.023748p-2F, 0x1.fe897p-3F,  0x1.f991f4p-3F, 0x1.f57e08p-3F, 0x1.f24406p-3F, 0x1.efdab2p-3F,
    0x1.ee3932p-3F, 0x1.ed570ep-3F, 0x1.ed2c28p-3F, 0x1.edb0bcp-3F, 0x1.eedd5ap-3F, 0x1.f0aaep-3F,
    0x1.f3127ep-3F, 0x1.f60daap-3F, 0x1.f99624p-3F, 0x1.fda5ecp-3F};
/* Weighted error: 2^-29. */
static const real EXP_RISE[] = {-0x1.1934ep-7F, 0x1.fb9b2cp-1F, 0x1.fba0f6p-2F, 0x1.5288f4p-3F};
/* Weighted error: 2^-29. */
static const real EXP2_RISE[] = {-0x1.1934ep-7F, 0x1.5fd884p-1F, 0x1.e7c896p-3F, 0x1.c2fb26p-5F};
/* Weighted error: 2^-29. */
static const real EXP10_RISE[] = {-0x1.1934ep-7F, 0x1.24339cp1F, 0x1.506caap1F, 0x1.01fb32p1F};
#else
/* Rounding errors: 12% of an ULP at most. */
static const real EXP_POWERS[] = {
    0x1.000000c361e78p0, 0x1.0b55879ba0f3dp0, 0x1.172b849ce601p0,  0x1.2387a7c5d5f5bp0,
    0x1.306fe18b75172p0, 0x1.3dea65b3c6623p0, 0x1.4bfdae50c3d4dp0, 0x1.5ab07edd1e48dp0,
    0x1.6a09e77c43bc7p0, 0x1.7a11485f3bd82p0, 0x1.8ace554ffc35p0,  0x1.9c491964e862fp0,
    0x1.ae89fade44fb9p0, 0x1.c199bf2f79373p0, 0x1.d5818f360f862p0, 0x1.ea4afba07babfp0};
static const real EXP_POWERS_BIASED[] = {
    0x1.000000c361e78p0,  0x1.fb55879ba0f3dp-1, 0x1.f72b849ce601p-1,  0x1.f387a7c5d5f5bp-1,
    0x1.f06fe18b75172p-1, 0x1.edea65b3c6623p-1, 0x1.ebfdae50c3d4dp-1, 0x1.eab07edd1e48dp-1,
    0x1.ea09e77c43bc7p-1, 0x1.ea11485f3bd82p-1, 0x1.eace554ffc35p-1,  0x1.ec491964e862fp-1,
    0x1.ee89fade44fb9p-1, 0x1.f199bf2f79373p-1, 0x1.f5818f360f862p-1, 0x1.fa4afba07babfp-1};
static const real EXP_FALLING_BIASED[] = {
    0x1.000000c361e78p-2, 0x1.fa4afba07babfp-3, 0x1.f5818f360f862p-3, 0x1.f199bf2f79373p-3,
    0x1.ee89fade44fb9p-3, 0x1.ec491964e862fp-3, 0x1.eace554ffc35p-3,  0x1.ea11485f3bd82p-3,
    0x1.ea09e77c43bc7p-3, 0x1.eab07edd1e48dp-3, 0x1.ebfdae50c3d4dp-3, 0x1.edea65b3c6623p-3,
    0x1.f06fe18b75172p-3, 0x1.f387a7c5d5f5bp-3, 0x1.f72b849ce601p-3,  0x1.fb55879ba0f3dp-3};
/* Weighted error: 2^-57. */
static const real EXP_RISE[] = {-0x1.86c3cdd5c41b5p-25, 0x1.fffffe793c337p-1, 0x1.fffffe793c335p-2,
                                0x1.5555544f80bap-3,    0x1.5555544f95d4ep-5, 0x1.11126f17ba171p-7,
                                0x1.6c18861a93cdbp-10};
/* Weighted error: 2^-57. */
static const real EXP2_RISE[] = {-0x1.86c3cdd5c41ap-25, 0x1.62e42ee0c816cp-1, 0x1.ebfbde80af583p-3,
                                 0x1.c6b08c137d1c5p-5,  0x1.3b2ab609f927cp-7, 0x1.5d89c09cb49d6p-10,
                                 0x1.430aa21d2b487p-13};
/* Weighted error: 2^-57. */
static const real EXP10_RISE[] = {-0x1.86c3cdd5c41b5p-25, 0x1.26bb1ada64153p1, 0x1.53524b70d532dp1,
                                  0x1.047058561e01bp1,    0x1.2bd75fb9ea2dcp0, 0x1.142b60943d1b5p-1,
                                  0x1.a7ef7f4bc4d86p-3};
#endif
