/* Printed by exp_core.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real EXP_NOTCHES_PER_UNIT = 0x1.715476p4F;
static const real EXP_NOTCH[] = {0x1.62e43p-5F, -0x1.05c61p-33F};
static const real EXP_CEILING = 0x1.84p7F;
static const real EXP_BASE[] = {0x1p0F,         0x1.fb5586p-1F, 0x1.f72b84p-1F, 0x1.f387a6p-1F,
                                0x1.f06fep-1F,  0x1.edea64p-1F, 0x1.ebfdaep-1F, 0x1.eab07ep-1F,
                                0x1.ea09e6p-1F, 0x1.ea1148p-1F, 0x1.eace54p-1F, 0x1.ec4918p-1F,
                                0x1.ee89fap-1F, 0x1.f199bep-1F, 0x1.f5818ep-1F, 0x1.fa4afap-1F};
static const real EXP_BASE_ERROR[] = {0,
                                      0x1.8d96d4p-25F,
                                      -0x1.9c0c22p-27F,
                                      0x1.964904p-25F,
                                      0x1.125002p-25F,
                                      0x1.370be4p-25F,
                                      -0x1.0a355p-25F,
                                      -0x1.00d8acp-27F,
                                      0x1.26055cp-26F,
                                      -0x1.05cb44p-25F,
                                      0x1.67a1cap-28F,
                                      0x1.a3b5e4p-28F,
                                      -0x1.f9c304p-27F,
                                      -0x1.6961b4p-28F,
                                      -0x1.a5217cp-28F,
                                      0x1.61428ep-28F};
/* Weighted error: 2^-23. */
static const real EXP_SLOPE[] = {0x1p0F, 0x1.0001ecp-1F, 0x1.555764p-3F};
/* Weighted error: 2^-25. */
static const real EXP_CURVE[] = {0x1p-1F, 0x1.5556ep-3F, 0x1.555632p-5F};
#else
static const real EXP_NOTCHES_PER_UNIT = 0x1.71547652b82fep4;
static const real EXP_NOTCH[] = {0x1.62e42fefa39efp-5, 0x1.abc9e3b39803fp-60};
static const real EXP_CEILING = 0x1.6cp10;
static const real EXP_BASE[] = {0x1p0,
                                0x1.fb5586cf9890fp-1,
                                0x1.f72b83c7d517bp-1,
                                0x1.f387a6e756238p-1,
                                0x1.f06fe0a31b715p-1,
                                0x1.edea64c123422p-1,
                                0x1.ebfdad5362a27p-1,
                                0x1.eab07dd485429p-1,
                                0x1.ea09e667f3bcdp-1,
                                0x1.ea11473eb0187p-1,
                                0x1.eace5422aa0dbp-1,
                                0x1.ec49182a3f09p-1,
                                0x1.ee89f995ad3adp-1,
                                0x1.f199bdd85529cp-1,
                                0x1.f5818dcfba487p-1,
                                0x1.fa4afa2a490dap-1};
static const real EXP_BASE_ERROR[] = {0,
                                      0x1.79aa65d837b6dp-54,
                                      -0x1.01b15eaa59348p-55,
                                      0x1.68efde3a8a894p-54,
                                      0x1.34d754db0abb6p-55,
                                      0x1.59f48a72a4c6dp-55,
                                      0x1.690cebb7aafbp-56,
                                      0x1.063e1e21c5409p-54,
                                      -0x1.3b3efbf5e2228p-54,
                                      -0x1.b32dcb94da51dp-56,
                                      0x1.db72fc1f0eab4p-55,
                                      0x1.1affc2b91ce27p-56,
                                      0x1.c1a7792cb3387p-55,
                                      0x1.36eae30af0cb3p-56,
                                      0x1.4a385a63d07a7p-56,
                                      -0x1.ff7128fd391fp-55};
/* Weighted error: 2^-60. */
static const real EXP_SLOPE[] = {0x1p0,
                                 0x1.0000000000003p-1,
                                 0x1.5555555555556p-3,
                                 0x1.5555555498b49p-5,
                                 0x1.11111110deeb8p-7,
                                 0x1.6c18340a09f78p-10,
                                 0x1.a01b0430f07fp-13};
/* Weighted error: 2^-53. */
static const real EXP_CURVE[] = {0x1.0000000000001p-1,  0x1.555555555554fp-3,
                                 0x1.55555554cef3fp-5,  0x1.11111111f944fp-7,
                                 0x1.6c180fd5ad00ap-10, 0x1.a018f15c138a2p-13};
#endif
