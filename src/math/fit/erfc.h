/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-25.6. */
static const real ERFC_FALL_TOP[] = {0x1.09917p+4F, 0x1.cdb9a8p+3F, 0x1.700c2ep+2F, 0x1.fff02cp-1F};
static const real ERFC_FALL_BOTTOM[] = {0x1.9c5364p+4F, 0x1.0aad18p+5F, 0x1.45c806p+4F,
                                        0x1.a883bep+2F};
#else
/* Weighted error: 2^-57.9. */
static const real ERFC_FALL_TOP[] = {
    0x1.382f1942ca1fcp+15, 0x1.2f4624500f729p+16, 0x1.24c914e340046p+16, 0x1.690816ddb41edp+15,
    0x1.36479523211a2p+14, 0x1.7fc88d24a831ap+12, 0x1.5561c757ba8c4p+10, 0x1.a656013ddbb39p+7,
    0x1.4bf2a6cfe31edp+4,  0x1.fffffffff3c48p-1};
static const real ERFC_FALL_BOTTOM[] = {
    0x1.e4b396e9b0f6cp+15, 0x1.1ed73f1354099p+17, 0x1.5038e750af081p+17, 0x1.f8ccdcd2cefa1p+16,
    0x1.0a5cff9b5ab97p+16, 0x1.9b24062eba41ep+14, 0x1.d57a73d17d937p+12, 0x1.88319664563fbp+10,
    0x1.ccadecc5058dap+7,  0x1.5a20a31884907p+4};
static const real ERF_SLOPE_LESS_1 = 0x1.06eba8214db69p-3;
/* Weighted error: 2^-54.5. */
static const real ERF_BEND_TOP[] = {
    0x1.0128a86158d95p+11, 0x1.f3a5bb7afcf04p+11, 0x1.74183ea8f96d7p+11, 0x1.3605be6d4cee2p+10,
    0x1.212a473f07c75p+8,  0x1.120bb65c4804ep+5,  0x1.1de61d8da6d94p+0};
static const real ERF_BEND_BOTTOM[] = {
    0x1.61d7b58deadefp+12, 0x1.89c98b27ba093p+13, 0x1.660dff67f1eap+13, 0x1.76295f6c8a73cp+12,
    0x1.dc3c9e99604eap+10, 0x1.68edbccdaab76p+8,  0x1.16cf8e91224eap+5};
#endif
