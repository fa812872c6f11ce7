/* IEEE conversions between f32 and f16, in integer work alone: they neither read nor change the
 * floating-point environment. */
#ifndef LW_LANES_FLOAT16_H
#define LW_LANES_FLOAT16_H

#ifndef LANES_GPU
#include <stdint.h>
#include <string.h>
#endif

static inline float lw_f16_to_f32(uint16_t half)
{
    uint32_t bits = half & 0x7fffU;
    if (bits >= 0x7c00) {
        bits = bits << 13 | 0x7f800000;
    } else if (bits != 0) {
        uint32_t rebias = 127 - 15;
        for (; bits < 0x400; bits <<= 1)
            rebias--;
        bits = (bits << 13) + (rebias << 23);
    }
    bits |= (uint32_t)(half & 0x8000) << 16;
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline uint16_t lw_f32_to_f16(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint32_t sign = bits >> 16 & 0x8000;
    bits &= 0x7fffffff;
    uint32_t exponent = bits >> 23;
    if (bits > 0x7f800000)
        return (uint16_t)(sign | 0x7e00 | (bits >> 13 & 0x3ff));
    if (exponent > 127 + 15)
        return (uint16_t)(sign | 0x7c00);
    if (exponent < 127 - 25)
        return (uint16_t)sign;

    uint32_t dropped = 13;
    if (exponent >= 127 - 14) {
        bits -= (127 - 15) << 23;
    } else {
        bits = (bits & 0x7fffff) | 0x800000;
        dropped += 127 - 14 - exponent;
    }
    uint32_t below_half = (1U << (dropped - 1)) - 1;
    return (uint16_t)(sign | (bits + below_half + (bits >> dropped & 1)) >> dropped);
}

#endif
