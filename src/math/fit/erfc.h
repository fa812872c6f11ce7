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
enum { ERFC_PAIRS = 0 };
/* Weighted error: 2^-27.1. */
static const real NDTR_LIMIT = 0x1.40d87p+1F;
static const real NDTR_TOP[] = {0x1.ba9226p+6F, 0x1.fed9ap+5F, 0x1.148d7ep+4F, 0x1.ff935ep+0F};
static const real NDTR_BOTTOM[] = {0x1.e5e542p+6F, 0x1.aa301ep+6F, 0x1.64645cp+5F, 0x1.3c1e4cp+3F,
                                   0x1p+0F};
enum { NDTR_PAIRS = 0 };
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
enum { ERFC_PAIRS = 1 };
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
enum { NDTR_PAIRS = 1 };
static const real ERF_SLOPE_LESS_1 = 0x1.06eba8214db69p-3;
/* Weighted error: 2^-54.9. */
static const real ERF_BEND_TOP[] = {
    0x1.d9f825e92148ap+10, 0x1.e1354308124c4p+11, 0x1.6b95f32e75dcep+11, 0x1.321c3b305faa4p+10,
    0x1.1f8e31d2ba113p+8,  0x1.12160db859953p+5,  0x1.1de947745458ep+0};
static const real ERF_BEND_BOTTOM[] = {
    0x1.461566affa5eap+12, 0x1.792d040a8236fp+13, 0x1.5c3bafe7529cdp+13, 0x1.6fadeee2e0a7ap+12,
    0x1.d77d875f6a2f3p+10, 0x1.677415233168ap+8,  0x1.16dd22ebaf318p+5,  0x1p+0};
enum { ERF_BEND_PAIRS = 0 };
#endif
