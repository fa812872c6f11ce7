/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real STIRLING_SLOPE[] = {0x1.715p+0F, 0x1.1d94aep-14F};
static const real STIRLING_CONSTANT[] = {0x1.536p+0F, 0x1.0e6932p-14F};
/* Weighted error: 2^-28.2. */
static const real STIRLING_REST_TOP[] = {0x1.123ccap-2F, 0x1.5bfee4p-2F, 0x1.ec70ccp-4F};
static const real STIRLING_REST_BOTTOM[] = {0x1.251f2p+1F, 0x1.459644p+2F, 0x1.e9d2bep+1F, 0x1p+0F};
/* Weighted error: 2^-27.3. */
static const real MIRROR_SINE[] = {0x1.a51a5ap+0F, 0x1.9f993cp-1F, 0x1.8607dp-3F, 0x1.950198p-6F};
#else
static const real STIRLING_SLOPE[] = {0x1.71547652b8p+0, 0x1.7f0bbbe87fedp-43};
static const real STIRLING_CONSTANT[] = {0x1.536439a4c8p+0, -0x1.1045279268d88p-40};
/* Weighted error: 2^-56.9. */
static const real STIRLING_REST_TOP[] = {
    0x1.6a4b27102c3dcp+3, 0x1.415f41eda2f16p+5, 0x1.e5855d0252316p+5, 0x1.98d856e7c589dp+5,
    0x1.a22e9205f4e95p+4, 0x1.064e12f47b6f1p+3, 0x1.7a31ce8de5576p+0, 0x1.ec709dc3a03ccp-4};
static const real STIRLING_REST_BOTTOM[] = {
    0x1.833dc3e39b156p+6, 0x1.b3b8227d6ab34p+8, 0x1.a7ba4c324e7fcp+9,
    0x1.d394da1923021p+9, 0x1.422f39b6c21f2p+9, 0x1.1df4161d08423p+8,
    0x1.4202654b02797p+6, 0x1.a9377c1a025e7p+3, 0x1p+0};
/* Weighted error: 2^-61.3. */
static const real MIRROR_SINE[] = {
    0x1.a51a6625307d3p+0, 0x1.9f9cb402bc429p-1,  0x1.86a8e4720a1dcp-3,  0x1.ac6805cc89aa3p-6,
    0x1.33816997c039p-9,  0x1.3746a186a9e13p-13, 0x1.d3e6a46a53be3p-18, 0x1.07438071b74cap-22};
#endif
