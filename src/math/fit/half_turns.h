/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-32.5. */
static const real SINPI_CURVE[] = {-0x1.2aef3ap-2F, 0x1.466bccp-1F, -0x1.32d322p-3F, 0x1.5058a6p-6F,
                                   -0x1.d33ecep-10F};
static const real SINPI_LEAD[] = {0x1.921fb6p-1F, -0x1.777a5cp-26F};
/* Weighted error: 2^-27.2. */
static const real TANPI_CURVE[] = {-0x1.82a2b6p-5F, -0x1.60d8bcp-1F, -0x1.489446p-1F,
                                   -0x1.7eaa0ap-1F};
static const real TANPI_LEAD[] = {0x1.45f306p-2F, 0x1.b9391p-27F};
#else
/* Weighted error: 2^-61.2. */
static const real SINPI_CURVE[] = {
    -0x1.2aef39896f94ap-2,  0x1.466bc6775aa9bp-1,  -0x1.32d2cce628992p-3,  0x1.50783485ad4e6p-6,
    -0x1.e3074e27fa633p-10, 0x1.e8f373d086262p-14, -0x1.6f7c9e1a9f10dp-18, 0x1.9d7da23fa92cap-23};
static const real SINPI_LEAD[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
/* Weighted error: 2^-57.1. */
static const real TANPI_CURVE[] = {
    -0x1.82a4705ae6ea1p-5, -0x1.60c8539c18f95p-1, -0x1.4b9a2f383f431p-1,
    -0x1.47473f4087c19p-1, -0x1.46466bc994c9bp-1, -0x1.45f8d349c8262p-1,
    -0x1.474186efe8298p-1, -0x1.34d2e9582e8cp-1,  -0x1.c047a2e0f46e8p-1};
static const real TANPI_LEAD[] = {0x1.45f306dc9c883p-2, -0x1.6b01ec5417056p-56};
#endif
