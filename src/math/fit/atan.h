/* Printed by piecewise.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real ATAN_P[] = {0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F, -0x1.777a5cp-25F,
                              0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F,
                              0x1p+0F, 0x1p+0F, 0x1p+0F, 0x1p+0F};
static const real ATAN_Q[] = {0x1.31ecccp+1F, 0x1.b307p+1F,   0x1.338d34p+2F, 0x1.b6bd4cp+2F,
                              0x1.3596p+3F,   0x1p+0F,        0x0p+0F,        0x1.afa4p-4F,
                              0x1.3512p-3F,   0x1.b4e81ap-3F, 0x1.3344p-2F,   0x1.b466e6p-2F,
                              0x1.3492ccp-1F, 0x1.b6618p-1F,  0x1.328b34p+0F, 0x1.b279e6p+0F};
static const real ATAN_BASE[] = {0x1.2cadc4p+0F, 0x1.48dep+0F,   0x1.5d99ep+0F,  0x1.6d0ac4p+0F,
                                 0x1.77c1ap+0F,  0x1.921fb6p+0F, 0x0p+0F,        0x1.ae0daap-4F,
                                 0x1.32c16ap-3F, 0x1.ae7434p-3F, 0x1.2a831p-2F,  0x1.9c887ep-2F,
                                 0x1.15b416p-1F, 0x1.6a8abep-1F, 0x1.c000cep-1F, 0x1.09d0f2p+0F};
#else
static const real ATAN_P[] = {0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1.1a62633145c07p-54,
                              0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0,
                              0x1p+0, 0x1p+0, 0x1p+0, 0x1p+0};
static const real ATAN_Q[] = {0x1.32b5333333333p+1,
                              0x1.af6d99999999ap+1,
                              0x1.34e3333333333p+2,
                              0x1.b641333333333p+2,
                              0x1.3471333333333p+3,
                              0x1p+0,
                              0x0p+0,
                              0x1.af6be66666666p-4,
                              0x1.32d4666666666p-3,
                              0x1.b29f4cccccccdp-3,
                              0x1.33c599999999ap-2,
                              0x1.af49e66666666p-2,
                              0x1.3280666666666p-1,
                              0x1.b31b666666666p-1,
                              0x1.332999999999ap+0,
                              0x1.b1668p+0};
static const real ATAN_BASE[] = {0x1.2ce95922f067ep+0,
                                 0x1.484a0bf6c7262p+0,
                                 0x1.5dd26b694460ap+0,
                                 0x1.6d0069775cc2p+0,
                                 0x1.77a8c5b5af904p+0,
                                 0x1.921fb54442d18p+0,
                                 0x0p+0,
                                 0x1.add62e0ea2bdfp-4,
                                 0x1.30907f17d6099p-3,
                                 0x1.ac44bb18b3f8cp-3,
                                 0x1.2af9f0f2ccffep-2,
                                 0x1.9832b44086a4fp-2,
                                 0x1.142e50a583378p-1,
                                 0x1.68a5a0abf6b77p-1,
                                 0x1.c082cfb72a574p-1,
                                 0x1.0989d7c815ffbp+0};
#endif
