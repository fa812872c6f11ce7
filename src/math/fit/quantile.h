/* Printed by ratios.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-25.0. */
static const real ROUGH_LOG[] = {0x1.71548p+24F, 0x1.ec469ep+22F, 0x1.329cep+22F};
/* Relative error: 2^-24.1. */
static const real ERFINV[][16] = {
    {0x1.33bdb4p-1F, 0x1.34e81ap-1F, 0x1.2fa6e6p-1F, 0x1.2065e8p-1F, 0x1.f4452cp-2F, 0x1.7dd35p-2F,
     0x1.3298fp-2F, 0x1.22a96p-2F, 0x1.53a756p-2F, 0x1.c8a4bcp-2F, 0x1.21312cp-1F, 0x0p+0F,
     0x1.2f78ep-1F, 0x1.2fdbf8p-1F, 0x1.309938p-1F, 0x1.31bac8p-1F},
    {-0x1.ed1a0ap-27F, -0x1.e52d86p-27F, -0x1.0059b6p-26F, -0x1.2310a2p-26F, -0x1.6da262p-26F,
     -0x1.cd5912p-26F, -0x1.00297ep-25F, -0x1.04ea72p-25F, -0x1.f23fdcp-26F, -0x1.c340bp-26F,
     -0x1.9a6dcep-26F, 0x0p+0F, -0x1.09fff4p-26F, -0x1.07893p-26F, -0x1.039a1cp-26F,
     -0x1.fcdcd4p-27F},
    {0x1.c8a53p-53F, 0x1.dcd268p-53F, 0x1.a6b4bap-53F, 0x1.3014acp-53F, 0x1.57108p-55F,
     -0x1.257c6ap-54F, -0x1.f50318p-54F, -0x1.0b83f4p-53F, -0x1.d2d9a6p-54F, -0x1.6156cep-54F,
     -0x1.0f14f2p-54F, 0x0p+0F, 0x1.3fbfdep-53F, 0x1.5752bcp-53F, 0x1.76c4e8p-53F, 0x1.9a432ap-53F},
    {0x1.7fea0ep-79F, 0x1.96b97cp-79F, 0x1.676236p-79F, 0x1.0d35e4p-79F, 0x1.fbd2ep-81F,
     0x1.308e8ep-87F, -0x1.6e71aep-82F, -0x1.a4858cp-82F, -0x1.4ccf52p-82F, -0x1.a56b06p-83F,
     -0x1.11e0e4p-83F, 0x0p+0F, 0x1.45941p-80F, 0x1.aa06c2p-80F, 0x1.0cf3f8p-79F, 0x1.4326dep-79F},
    {0x1.8195bap-107F, 0x1.a83b1cp-107F, 0x1.6a0a82p-107F, 0x1.031ddep-107F, 0x1.df6a6p-109F,
     0x1.19cab8p-111F, -0x1.cb518ap-112F, -0x1.261bap-111F, -0x1.a2c05p-112F, -0x1.baae6cp-113F,
     -0x1.e7d9cap-114F, 0x0p+0F, -0x1.513508p-108F, -0x1.f1056ep-113F, 0x1.1b6fap-108F,
     0x1.09fe4ep-107F}};
/* Relative error: 2^-24.1. */
static const real NDTRI[][16] = {
    {0x1.b33626p-1F, 0x1.b4dc26p-1F, 0x1.ad6dcp-1F, 0x1.97db42p-1F, 0x1.61be94p-1F, 0x1.0dfdcap-1F,
     0x1.b1982p-2F, 0x1.9b0ecp-2F, 0x1.e057bep-2F, 0x1.42e54ep-1F, 0x1.98fabcp-1F, 0x1.e8d70cp-1F,
     0x1.ad2ca8p-1F, 0x1.adb8ccp-1F, 0x1.aec47p-1F, 0x1.b05df2p-1F},
    {-0x1.5cacf6p-26F, -0x1.571292p-26F, -0x1.6a88c4p-26F, -0x1.9ba0c6p-26F, -0x1.028ae2p-25F,
     -0x1.4638e6p-25F, -0x1.6a4494p-25F, -0x1.70fd9cp-25F, -0x1.6050cap-25F, -0x1.3f1576p-25F,
     -0x1.223792p-25F, -0x1.0b4a02p-25F, -0x1.782e4p-26F, -0x1.74b234p-26F, -0x1.6f21fap-26F,
     -0x1.67d1f6p-26F},
    {0x1.42e594p-52F, 0x1.512ap-52F, 0x1.2ae5f6p-52F, 0x1.ae08fcp-53F, 0x1.e52a8p-55F,
     -0x1.9f0d4ep-54F, -0x1.6244ep-53F, -0x1.7a52eep-53F, -0x1.4a1cecp-53F, -0x1.f3b26ap-54F,
     -0x1.7f5e1ap-54F, -0x1.304aa4p-54F, 0x1.c43162p-53F, 0x1.e5881ap-53F, 0x1.090064p-52F,
     0x1.221978p-52F},
    {0x1.0f77dap-78F, 0x1.1f990cp-78F, 0x1.fc3ecap-79F, 0x1.7cb89ap-79F, 0x1.6715ep-80F,
     0x1.aeb4fep-87F, -0x1.031d76p-81F, -0x1.295a8ap-81F, -0x1.d6aa0ep-82F, -0x1.29fcd4p-82F,
     -0x1.83529ap-83F, -0x1.09fbbap-83F, 0x1.cc6ea8p-80F, 0x1.2d3eb6p-79F, 0x1.7c5b1ap-79F,
     0x1.c901a6p-79F},
    {0x1.10a636p-106F, 0x1.2bfa18p-106F, 0x1.00007p-106F, 0x1.6e723cp-107F, 0x1.52ff7p-108F,
     0x1.8e83aap-111F, -0x1.44c984p-111F, -0x1.9fee62p-111F, -0x1.281a16p-111F, -0x1.3905eap-112F,
     -0x1.58f66cp-113F, -0x1.9a5898p-114F, -0x1.dce65ep-108F, -0x1.5f8cap-112F, 0x1.90d532p-108F,
     0x1.782c6ep-107F}};
/* Relative error: 2^-24.5. */
static const real NDTRI_FAR[][16] = {
    {0x1.0d4b84p+1F, 0x1.377dap+1F, 0x1.5d4e9ap+1F, 0x1.7fd9a6p+1F, 0x1.ad9b16p+1F, 0x0p+0F,
     0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x1.28dbb6p+0F, 0x1.691dbep+0F,
     0x1.a24992p+0F, 0x1.d635b2p+0F},
    {-0x1.497d8ap-26F, -0x1.2768fap-26F, -0x1.0e0886p-26F, -0x1.f46638p-27F, -0x1.c78346p-27F,
     0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, -0x1.e32006p-26F,
     -0x1.af37b2p-26F, -0x1.88d944p-26F, -0x1.6b08ccp-26F},
    {-0x1.3133acp-56F, -0x1.bce66ap-57F, -0x1.56935ap-57F, -0x1.122cdp-57F, -0x1.a00978p-58F,
     0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, -0x1.c8e1ap-55F,
     -0x1.4ad298p-55F, -0x1.faeb1p-56F, -0x1.94171p-56F},
    {-0x1.b98882p-87F, -0x1.068e1cp-87F, -0x1.55786ep-88F, -0x1.d908f2p-89F, -0x1.2b687ep-89F,
     0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, -0x1.4cdaeap-84F,
     -0x1.890618p-85F, -0x1.fc5574p-86F, -0x1.5e8b74p-86F},
    {-0x1.1ae062p-118F, -0x1.12d6fcp-119F, -0x1.2e25bap-120F, -0x1.6a7bd2p-121F, -0x1.7ea3a4p-122F,
     0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, 0x0p+0F, -0x1.ac0902p-115F,
     -0x1.9cc614p-116F, -0x1.c32c56p-117F, -0x1.0d635ep-117F}};
#else
static const real ERFINV_START = 0x1.aa44ap-1;
/* Weighted error: 2^-55.1. */
static const real ERFINV_TOP[] = {
    0x1.55695ae51a553p+15, 0x1.23b1c1f4b7fa6p+17, 0x1.878ac0c60d6f5p+17,
    0x1.0c36f54826d03p+17, 0x1.9bdbe9b14bf62p+15, -0x1.6082f18b86a34p+16,
    0x1.8f72f66433fa4p+10, 0x1.fdcba5ad518e5p+5,  0x1.a8f15006a2328p-1};
static const real ERFINV_BOTTOM[] = {0x1.66e0ce57d802ep+16,  0x1.7330b6932cd12p+18,
                                     0x1.393460404bc94p+19,  0x1.192a535823567p+19,
                                     0x1.2710814051ab7p+18,  0x1.767b20b25f86dp+16,
                                     -0x1.f81de478fba78p+16, 0x1.c8e6d594a2e2p+10,
                                     0x1.41fc6d2c38892p+6,   0x1p+0};
enum { ERFINV_PAIRS = 1 };
static const real NDTRI_START = 0x1.2d6acp+0;
/* Weighted error: 2^-56.3. */
static const real NDTRI_TOP[] = {
    0x1.6d398f9809533p+35,  0x1.f2617d35b26a8p+36, 0x1.166f5ee02a5a5p+37, 0x1.4eb764bc9ce23p+36,
    0x1.df9fa35e8d345p+34,  0x1.aa19b10ec3938p+32, 0x1.d1778e93c4b6fp+29, 0x1.2961a416f369cp+26,
    -0x1.b77feaf9d8a4ep+24, 0x1.c672079f26374p+15, 0x1.1456af8f2a15bp+9,  0x1.2d3358dea59b9p+0};
static const real NDTRI_BOTTOM[] = {0x1.7fe8f13d19f63p+36,
                                    0x1.36c8a46af7a01p+38,
                                    0x1.a6dc442910c01p+38,
                                    0x1.3de8b0de2145dp+38,
                                    0x1.24c08b8fe762dp+37,
                                    0x1.5982a019f9bedp+35,
                                    0x1.07fd97e1c0aafp+33,
                                    0x1.fef23c06503f7p+29,
                                    0x1.28b10aef344f2p+26,
                                    -0x1.897612ac98067p+24,
                                    0x1.da0b140f6eda8p+15,
                                    0x1.dc3ad984ca416p+8,
                                    0x1p+0};
enum { NDTRI_PAIRS = 1 };
#endif
