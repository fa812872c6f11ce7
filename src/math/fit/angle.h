/* Printed by angle.sollya, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
static const real ANGLE_LIMIT = 0x1p18F;
static const real NOTCHES_PER_RADIAN = 0x1.45f306p1F;
static const real NOTCH[] = {0x1.921fb4p-2F, 0x1.4442d2p-26F, -0x1.ee59dap-52F};
static const real NOTCH_SINE[] = {-(real)0,    0x1.87de2ap-2F,  0x1.6a09e6p-1F,  0x1.d906bcp-1F,
                                  0x1p0F,      0x1.d906bcp-1F,  0x1.6a09e6p-1F,  0x1.87de2ap-2F,
                                  -(-(real)0), -0x1.87de2ap-2F, -0x1.6a09e6p-1F, -0x1.d906bcp-1F,
                                  -0x1p0F,     -0x1.d906bcp-1F, -0x1.6a09e6p-1F, -0x1.87de2ap-2F};
static const real NOTCH_COSINE[] = {1,        0x1.d906bcp-1F,  0x1.6a09e6p-1F,  0x1.87de2ap-2F,
                                    0,        -0x1.87de2ap-2F, -0x1.6a09e6p-1F, -0x1.d906bcp-1F,
                                    -(1),     -0x1.d906bcp-1F, -0x1.6a09e6p-1F, -0x1.87de2ap-2F,
                                    -(real)0, 0x1.87de2ap-2F,  0x1.6a09e6p-1F,  0x1.d906bcp-1F};
static const real NOTCH_SINE_ERROR[] = {
    (real)0,    -0x1.abaa58p-28F, -0x1.9fcef4p-27F, -0x1.e651a8p-26F,
    0,          -0x1.e651a8p-26F, -0x1.9fcef4p-27F, -0x1.abaa58p-28F,
    -((real)0), 0x1.abaa58p-28F,  0x1.9fcef4p-27F,  0x1.e651a8p-26F,
    -(real)0,   0x1.e651a8p-26F,  0x1.9fcef4p-27F,  0x1.abaa58p-28F};
static const real NOTCH_SINE_EXCESS[] = {
    (real)0,    -0x1.710308p-29F, -0x1.9fcef4p-27F, -0x1.e651a8p-26F,
    0,          -0x1.e651a8p-26F, -0x1.9fcef4p-27F, -0x1.710308p-29F,
    -((real)0), 0x1.710308p-29F,  0x1.9fcef4p-27F,  0x1.e651a8p-26F,
    -(real)0,   0x1.e651a8p-26F,  0x1.9fcef4p-27F,  0x1.710308p-29F};
/* Weighted error: 2^-28. */
static const real ANGLE_EVEN[] = {0x1.ffffb6p-2F, -0x1.54a73cp-5F};
/* Weighted error: 2^-31. */
static const real ANGLE_ODD[] = {0x1.55554p-3F, -0x1.10ad28p-7F};
enum { TURN_BITS_PADDING = 16 };
static const word TURN_BITS[] = {10430U,      1625002897U, 88768265U,   3589569869U, 930100952U,
                                 2774945552U, 3826286484U, 1491793838U, 4049104329U, 462327955U,
                                 1958216082U, 1270514292U, 1686585223U, 2059873354U, 1775221280U,
                                 2373798830U, 3508615783U, 470396183U,  3750776420U};
static const real TURN_PIECE_BASE[] = {0x1p1F, 0x1p-21F, 0x1p-43F, 0x1p-65F};
static const real TURN_WHOLE_MANTISSA = 0x1p23F;
#else
static const real ANGLE_LIMIT = 0x1p40;
static const real NOTCHES_PER_RADIAN = 0x1.45f306dc9c883p1;
static const real NOTCH[] = {0x1.921fb54442d18p-2, 0x1.1a62633145c07p-56, -0x1.f1976b7ed8fbcp-112};
static const real NOTCH_SINE[] = {
    -(real)0,    0x1.87de2a6aea963p-2,  0x1.6a09e667f3bcdp-1,  0x1.d906bcf328d46p-1,
    0x1p0,       0x1.d906bcf328d46p-1,  0x1.6a09e667f3bcdp-1,  0x1.87de2a6aea963p-2,
    -(-(real)0), -0x1.87de2a6aea963p-2, -0x1.6a09e667f3bcdp-1, -0x1.d906bcf328d46p-1,
    -0x1p0,      -0x1.d906bcf328d46p-1, -0x1.6a09e667f3bcdp-1, -0x1.87de2a6aea963p-2};
static const real NOTCH_COSINE[] = {
    1,        0x1.d906bcf328d46p-1,  0x1.6a09e667f3bcdp-1,  0x1.87de2a6aea963p-2,
    0,        -0x1.87de2a6aea963p-2, -0x1.6a09e667f3bcdp-1, -0x1.d906bcf328d46p-1,
    -(1),     -0x1.d906bcf328d46p-1, -0x1.6a09e667f3bcdp-1, -0x1.87de2a6aea963p-2,
    -(real)0, 0x1.87de2a6aea963p-2,  0x1.6a09e667f3bcdp-1,  0x1.d906bcf328d46p-1};
static const real NOTCH_SINE_ERROR[] = {
    (real)0,    0x1.72cedd3d5a61p-57,   0x1.bdd3413b26456p-55,  -0x1.457e610231ac2p-56,
    0,          -0x1.457e610231ac2p-56, 0x1.bdd3413b26456p-55,  0x1.72cedd3d5a61p-57,
    -((real)0), -0x1.72cedd3d5a61p-57,  -0x1.bdd3413b26456p-55, 0x1.457e610231ac2p-56,
    -(real)0,   0x1.457e610231ac2p-56,  -0x1.bdd3413b26456p-55, -0x1.72cedd3d5a61p-57};
static const real NOTCH_SINE_EXCESS[] = {
    (real)0,    0x1.c42e757de6cc1p-57,  0x1.bdd3413b26456p-55,  -0x1.457e610231ac2p-56,
    0,          -0x1.457e610231ac2p-56, 0x1.bdd3413b26456p-55,  0x1.c42e757de6cc1p-57,
    -((real)0), -0x1.c42e757de6cc1p-57, -0x1.bdd3413b26456p-55, 0x1.457e610231ac2p-56,
    -(real)0,   0x1.457e610231ac2p-56,  -0x1.bdd3413b26456p-55, -0x1.c42e757de6cc1p-57};
/* Weighted error: 2^-67. */
static const real ANGLE_EVEN[] = {0x1p-1, -0x1.55555555554f4p-5, 0x1.6c16c16b883ffp-10,
                                  -0x1.a019f8abdbb85p-16, 0x1.27a8fc50e6af2p-22};
/* Weighted error: 2^-58. */
static const real ANGLE_ODD[] = {0x1.55555555554cap-3, -0x1.1111111087e41p-7, 0x1.a019f722c377ep-13,
                                 -0x1.718d501b99477p-19};
enum { TURN_BITS_PADDING = 16 };
static const word TURN_BITS[] = {
    44798133900177U,       381256798687231309U,   3994753173593411344U,  16433775315398621102U,
    17390770671609352339U, 8410474031961768564U,  7243828376761740362U,  7624517343137057710U,
    15069390042684828951U, 16109462060480225492U, 14879091766990139262U, 5336422502853769089U,
    7350995869390526082U,  11189152925663611378U, 14010086912834512791U, 18053626103363402489U,
    8961828190058046100U,  11869970187223320547U, 6287611672686346014U};
static const real TURN_PIECE_BASE[] = {0x1p1, 0x1p-50, 0x1p-101, 0x1p-152};
static const real TURN_WHOLE_MANTISSA = 0x1p52;
#endif
