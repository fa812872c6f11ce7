/* Printed by argument.sollya, which explains the numbers. */
#pragma once

#if LANE_BITS == 32
static const real SECTOR_HI[] = {0,
                                 0x1.dac67p-2F,
                                 0x1.921fb6p-1F,
                                 0x1.921fb6p-1F,
                                 0x1.921fb6p0F,
                                 0x1.1b6e1ap0F,
                                 0x1.921fb6p-1F,
                                 0x1.921fb6p-1F,
                                 0x1.921fb6p1F,
                                 0x1.56c6e8p1F,
                                 0x1.2d97c8p1F,
                                 0x1.2d97c8p1F,
                                 0x1.921fb6p0F,
                                 0x1.0468a8p1F,
                                 0x1.2d97c8p1F,
                                 0x1.2d97c8p1F};
static const real SECTOR_LO[] = {0,
                                 0x1.586ed4p-28F,
                                 -0x1.777a5cp-26F,
                                 -0x1.777a5cp-26F,
                                 -0x1.777a5cp-25F,
                                 -0x1.a28838p-25F,
                                 -0x1.777a5cp-26F,
                                 -0x1.777a5cp-26F,
                                 -0x1.777a5cp-24F,
                                 -0x1.8d014ap-24F,
                                 -0x1.99bc5cp-28F,
                                 -0x1.99bc5cp-28F,
                                 -0x1.777a5cp-25F,
                                 0x1.59c9bep-24F,
                                 -0x1.99bc5cp-28F,
                                 -0x1.99bc5cp-28F};
/* Weighted error: 2^-27. */
static const real ARGUMENT_CURVE[] = {-0x1.5554d8p-2F, 0x1.9954b2p-3F, -0x1.1e9ecp-3F,
                                      0x1.5c30d8p-4F};
#else
static const real SECTOR_HI[] = {0,
                                 0x1.dac670561bb4fp-2,
                                 0x1.921fb54442d18p-1,
                                 0x1.921fb54442d18p-1,
                                 0x1.921fb54442d18p0,
                                 0x1.1b6e192ebbe44p0,
                                 0x1.921fb54442d18p-1,
                                 0x1.921fb54442d18p-1,
                                 0x1.921fb54442d18p1,
                                 0x1.56c6e7397f5aep1,
                                 0x1.2d97c7f3321d2p1,
                                 0x1.2d97c7f3321d2p1,
                                 0x1.921fb54442d18p0,
                                 0x1.0468a8ace4df6p1,
                                 0x1.2d97c7f3321d2p1,
                                 0x1.2d97c7f3321d2p1};
static const real SECTOR_LO[] = {0,
                                 0x1.a2b7f222f65e2p-56,
                                 0x1.1a62633145c07p-55,
                                 0x1.1a62633145c07p-55,
                                 0x1.1a62633145c07p-54,
                                 0x1.b1b466a88828ep-54,
                                 0x1.1a62633145c07p-55,
                                 0x1.1a62633145c07p-55,
                                 0x1.1a62633145c07p-53,
                                 0x1.660b64ece6f4bp-53,
                                 0x1.a79394c9e8a0ap-54,
                                 0x1.a79394c9e8a0ap-54,
                                 0x1.1a62633145c07p-54,
                                 0x1.0620bf7406affp-55,
                                 0x1.a79394c9e8a0ap-54,
                                 0x1.a79394c9e8a0ap-54};
/* Weighted error: 2^-63. */
static const real ARGUMENT_CURVE[] = {
    -0x1.5555555555552p-2, 0x1.9999999998ec3p-3, -0x1.24924924306d5p-3, 0x1.c71c719003335p-4,
    -0x1.745d0e3eff367p-4, 0x1.3b12c279b5cap-4,  -0x1.1100d3730b95ep-4, 0x1.e06692e192162p-5,
    -0x1.a394b8914f57cp-5, 0x1.4b0f5cf0a04f6p-5, -0x1.54a2d1c8acbf1p-6};
#endif
