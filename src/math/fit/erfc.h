/* Printed by ratios.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real BELL_DOUBLING = 0x1.62e43p-1F;
/* Weighted error: 2^-27.1. */
static const real ERFC_LIMIT = 0x1.c5be74p+0F;
static const real ERFC_TOP[] = {0x1.3962ep+4F, 0x1.ff4bfap+3F, 0x1.874fp+2F, 0x1.ff927cp-1F};
static const real ERFC_BOTTOM[] = {0x1.e694b8p+4F, 0x1.2dade2p+5F, 0x1.64ab7p+4F, 0x1.bf420ep+2F,
                                   0x1p+0F};
enum { ERFC_TOP_PAIRS = 0, ERFC_BOTTOM_PAIRS = 0 };
/* Weighted error: 2^-27.1. */
static const real NDTR_LIMIT = 0x1.40d87p+1F;
static const real NDTR_TOP[] = {0x1.ba9226p+6F, 0x1.fed9ap+5F, 0x1.148d7ep+4F, 0x1.ff935ep+0F};
static const real NDTR_BOTTOM[] = {0x1.e5e542p+6F, 0x1.aa301ep+6F, 0x1.64645cp+5F, 0x1.3c1e4cp+3F,
                                   0x1p+0F};
enum { NDTR_TOP_PAIRS = 0, NDTR_BOTTOM_PAIRS = 0 };
#else
static const real BELL_DOUBLING = 0x1.62e42fefa39efp-1;
/* Weighted error: 2^-54.0. */
static const real ERFC_LIMIT = 0x1.c5bf891b5418ap+0;
static const real ERFC_TOP[] = {
    0x1.4295856767632p+13, 0x1.1ceef6881f822p+14, 0x1.f412fe6904688p+13,
    0x1.154c6605724c6p+13, 0x1.a490a91e2427cp+11, -0x1.f93180ef74819p+10,
    0x1.40d323c6aeba9p+7,  0x1.224c99c633765p+4,  0x1.000000038a66ep+0};
static const real ERFC_BOTTOM[] = {0x1.f4d94e73464bp+13,   0x1.1250c2f79aa8p+15,
                                   0x1.294c3609bd2bep+15,  0x1.99659a6f3eefbp+14,
                                   0x1.86d75d826228cp+13,  0x1.0b294570b0bacp+12,
                                   -0x1.22f4ce2e20363p+11, 0x1.628def2a09e17p+7,
                                   0x1.307a961c3bdeap+4,   0x1p+0};
enum { ERFC_TOP_PAIRS = 1, ERFC_BOTTOM_PAIRS = 1 };
/* Weighted error: 2^-54.1. */
static const real NDTR_LIMIT = 0x1.40d931ff66106p+1;
static const real NDTR_TOP[] = {
    0x1.42acb43bbe27fp+18, 0x1.930eec81aba2fp+18, 0x1.f42fe9b1218a5p+17,
    0x1.883cc1969d541p+16, 0x1.a4a3062c34698p+14, -0x1.6549237827fbdp+13,
    0x1.40db7e6223db1p+8,  0x1.9a919223543cap+5,  0x1.0000000389d65p+1};
static const real NDTR_BOTTOM[] = {0x1.6240c75047a46p+18,  0x1.1262d96b182f8p+19,
                                   0x1.a48aa6ab0e445p+18,  0x1.997bfa84ca322p+17,
                                   0x1.146b3aa3de30ep+16,  0x1.0b34674757c89p+14,
                                   -0x1.9b8a57b154c0ep+12, 0x1.6296c29dbc7b3p+8,
                                   0x1.ae9f2555ed49fp+4,   0x1p+0};
enum { NDTR_TOP_PAIRS = 1, NDTR_BOTTOM_PAIRS = 1 };
static const real ERF_COTH = 0x1.71547652b82fep+1;
/* Weighted error: 2^-59.5. */
static const real ERF_COTH_CURVE[] = {0x1.d9303fea2f7c8p-4, -0x1.e50096ddf252ap-11,
                                      0x1.63144eac9d926p-17, -0x1.10f33e1878b2dp-23,
                                      0x1.a41be0f1352f7p-30};
static const real ERF_SLOPE = 0x1.a0be83d8d032dp+0;
// 0.3475602647933377 -0.12708438115680326
/* Weighted error: 2^-58.9. */
static const real ERF_BEND_LIMIT = 0x1.7143935b5a5edp+0;
static const real ERF_BEND_TOP[] = {
    0x1.15e98dd6dc29cp+12, 0x1.813b2955d25f9p+12, 0x1.f906000fa43f1p+11, -0x1.aa49cf86db84bp+12,
    0x1.a7f3d3eae7b8ep+7,  0x1.3af6db45eb7c5p+5,  0x1.973bfc1eb9fefp+0};
static const real ERF_BEND_BOTTOM[] = {
    0x1.09306163d2417p+13,  0x1.baa2179bb7841p+13, 0x1.603bcae45635fp+13, 0x1.4e4eaf554c24ep+12,
    -0x1.a06ebdaf674d6p+12, 0x1.229a3932891ebp+8,  0x1.c6a925c5cbae6p+4,  0x1p+0};
enum { ERF_BEND_TOP_PAIRS = 1, ERF_BEND_BOTTOM_PAIRS = 1 };
#endif
