/* Printed by log.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real LOG_LEAST_MANTISSA = 0x1.6a09e6p-1F;
/* Weighted error: 2^-30. */
static const real LOG_SERIES[] = {0x1.55557ap-1F, 0x1.995ed2p-2F, 0x1.31e132p-2F};
/* Weighted error: 2^-28. */
static const real LOG1P_SERIES[] = {0x1.5555b4p-1F, 0x1.992aa8p-2F, 0x1.36eccp-2F};
static const real LOG_OCTAVE[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
static const real LOG2_FACTOR = 0x1.715476p1F;
/* Weighted error: 2^-30. */
static const real LOG2_SERIES[] = {0x1.4ae0cp-25F, 0x1.ec70d2p-1F, 0x1.274c9ep-1F, 0x1.b93f5ap-2F};
static const real LOG10_FACTOR = 0x1.bcb7b2p-1F;
/* Weighted error: 2^-30. */
static const real LOG10_SERIES[] = {-0x1.5b235ep-26F, 0x1.287a96p-2F, 0x1.639326p-3F,
                                    0x1.09addcp-3F};
static const real LOG10_OCTAVE[] = {0x1.344p-2F, 0x1.3509f8p-18F};
/* Weighted error: 2^-28. */
static const real ATANH_SERIES[] = {0x1.5555b4p-2F, 0x1.992aa8p-3F, 0x1.36eccp-3F};
#else
static const real LOG_LEAST_MANTISSA = 0x1.6a09e667f3bcdp-1;
/* Weighted error: 2^-59. */
static const real LOG_SERIES[] = {0x1.5555555555592p-1, 0x1.999999997fed7p-2, 0x1.24924941e74e8p-2,
                                  0x1.c71c520e0ef54p-3, 0x1.74663e72210bep-3, 0x1.39a1bc69ac0a5p-3,
                                  0x1.2f05a7cf477e8p-3};
/* Weighted error: 2^-63. */
static const real LOG1P_SERIES[] = {
    0x1.555555555554fp-1, 0x1.999999999c175p-2, 0x1.24924921e4c28p-2, 0x1.c71c748f334ep-3,
    0x1.745c4b02bffaap-3, 0x1.3b35bb350789fp-3, 0x1.0dcbfb32666c6p-3, 0x1.1b7ebd99157b1p-3};
static const real LOG_OCTAVE[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
static const real LOG2_FACTOR = 0x1.71547652b82fep1;
/* Weighted error: 2^-59. */
static const real LOG2_SERIES[] = {
    0x1.777d0ffda0d24p-55, 0x1.ec709dc3a0456p-1, 0x1.2776c50ee7167p-1, 0x1.a61762d23a7p-2,
    0x1.484afcdeb7cb2p-2,  0x1.0ca1236c92f77p-2, 0x1.c478b0f0ce0f7p-3, 0x1.b5344b8909592p-3};
static const real LOG10_FACTOR = 0x1.bcb7b1526e50ep-1;
/* Weighted error: 2^-59. */
static const real LOG10_SERIES[] = {
    0x1.95355baaafad3p-56, 0x1.287a7636f4394p-2, 0x1.63c627750e9edp-3, 0x1.fc3fa64839573p-4,
    0x1.8b4dd752a931ep-4,  0x1.437649689dc69p-4, 0x1.106a6b0f218d5p-4, 0x1.073723dda3956p-4};
static const real LOG10_OCTAVE[] = {0x1.34413509f7p-2, 0x1.3fde623e2566bp-43};
/* Weighted error: 2^-63. */
static const real ATANH_SERIES[] = {
    0x1.555555555554fp-2, 0x1.999999999c175p-3, 0x1.24924921e4c28p-3, 0x1.c71c748f334ep-4,
    0x1.745c4b02bffaap-4, 0x1.3b35bb350789fp-4, 0x1.0dcbfb32666c6p-4, 0x1.1b7ebd99157b1p-4};
/* Weighted error: 2^-43. */
static const real LOG_OF_SUM_SERIES[] = {
    0x1.ffffffffffda4p0,  0x1.55555556a4755p-1, 0x1.999997b1ca76dp-2, 0x1.2492d0221ad45p-2,
    0x1.c6f7e58918963p-3, 0x1.7707d5679fc31p-3, 0x1.1fe5ad747e4a8p-3, 0x1.9bb4b8a59b47dp-3};
#endif
