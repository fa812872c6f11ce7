/* Printed by weighted.py, which explains the numbers. */
#pragma once

#include "math/basics.h"

#if LANE_BITS == 32
/* Weighted error: 2^-29.4. */
static const real CBRT_SLOPE[] = {0x1.555558p-1F, 0x1.1c71ccp-1F, 0x1.f9a022p-2F,
                                  0x1.cf784ap-2F, 0x1.b93dc8p-2F, 0x1.a1dcfep-2F};
#else
/* Weighted error: 2^-58.4. */
static const real CBRT_SLOPE[] = {0x1.5555555555555p-1, 0x1.1c71c71c71c13p-1, 0x1.f9add3c0ca6eap-2,
                                  0x1.cf8a021baaf92p-2, 0x1.b0a2f0e64a8b8p-2, 0x1.9899e2f666b2bp-2,
                                  0x1.8524d868a0cbp-2,  0x1.74ee7cf20913bp-2, 0x1.671e720b3c6ecp-2,
                                  0x1.5ae8cc3a126a9p-2, 0x1.506a719a42228p-2, 0x1.5524361a0082ap-2,
                                  0x1.4c09000819004p-2};
#endif
