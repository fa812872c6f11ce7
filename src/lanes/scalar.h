/* The vocabulary of lanes.h in portable C, one lane wide. fma, sqrt and the roundings are
 * operations that IEEE 754 specifies exactly; they become calls only where the processor lacks them. */
#ifndef LW_LANES_SCALAR_H
#define LW_LANES_SCALAR_H

#include "lanes/float16.h"

enum { LANES = 1, INTERLEAVE = 1 };
typedef real vf;
typedef word vu;
typedef bool vm;

INLINE vf splat(real x) { return x; }
INLINE vu splat_word(word x) { return x; }
INLINE vu bits_of(vf x)
{
    vu bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
INLINE vf from_bits(vu bits)
{
    vf x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

INLINE vf mad(vf a, vf b, vf c)
{
    vf sum = BY_PRECISION(fmaf, fma)(a, b, c);
    CONCEAL(sum);
    return sum;
}
INLINE vf root(vf x) { return BY_PRECISION(sqrtf, sqrt)(x); }
INLINE vf nearest(vf x) { return BY_PRECISION(rintf, rint)(x); }
INLINE vf rounded_down(vf x) { return BY_PRECISION(floorf, floor)(x); }
INLINE vf rounded_up(vf x) { return BY_PRECISION(ceilf, ceil)(x); }
INLINE vf rounded_in(vf x) { return BY_PRECISION(truncf, trunc)(x); }
INLINE vf lesser(vf a, vf b) { return a < b ? a : b; }
INLINE vf greater(vf a, vf b) { return a > b ? a : b; }
INLINE vf peak_of(vf a, vf b) { return greater(BY_PRECISION(fabsf, fabs)(a), b); }
INLINE vf small_to_real(vu x) { return (vf)(int32_t)x; }
INLINE vf field_to_real(vu x) { return (vf)(BY_PRECISION(int32_t, int64_t))x; }

INLINE vm lt(vf a, vf b) { return a < b; }
INLINE vm le(vf a, vf b) { return a <= b; }
INLINE vm eq(vf a, vf b) { return a == b; }
INLINE vm ne(vf a, vf b) { return a != b; }
INLINE vm not_lt(vf a, vf b) { return !(a < b); }
INLINE vm word_ge(vu a, vu b) { return a >= b; }

INLINE vm no_lanes(void) { return false; }
INLINE vm both(vm a, vm b) { return a && b; }
INLINE vm either(vm a, vm b) { return a || b; }
INLINE bool any(vm m) { return m; }
INLINE vf pick(vm m, vf a, vf b) { return m ? a : b; }

INLINE vf lookup(const void *table, vu i)
{
    vf x;
    memcpy(&x, __builtin_assume_aligned((const real *)table + (i & 15), sizeof x), sizeof x);
    return x;
}

INLINE vf lookup_odd(const real *table, vu i) { return table[i & 15]; }
INLINE vf lookup_in_4(const real *table, vu i) { return table[i & 3]; }

#include "lanes/no_byte_masks.h"

INLINE void stream(void *to, const void *from, size_t size) { memcpy(to, from, size); }
INLINE void end_streaming(void) {}

INLINE vm load_truth(const void *from) { return *(const uint8_t *)from; }
INLINE void store_truth(void *to, vm m) { *(uint8_t *)to = m; }

INLINE void split_pairs(const vf *a, const vf *b) { (void)a, (void)b; }
INLINE void join_pairs(const vf *a, const vf *b) { (void)a, (void)b; }
INLINE vf in_memory_order(vf x) { return x; }
INLINE vf in_pair_order(vf x) { return x; }

#if LANE_BITS == 32

INLINE vu load_upper_halves(const void *from)
{
    uint16_t half;
    memcpy(&half, from, sizeof half);
    return (vu)half << 16;
}
INLINE void store_upper_halves(void *to, vu x)
{
    uint16_t half = (uint16_t)(x >> 16);
    memcpy(to, &half, sizeof half);
}

INLINE vf load_f16(const void *from)
{
    return lw_f16_to_f32((uint16_t)(load_upper_halves(from) >> 16));
}
INLINE void store_f16(void *to, vf x) { store_upper_halves(to, (vu)lw_f32_to_f16(x) << 16); }

#else

INLINE vu low_half_times(vu x, uint32_t factor) { return (vu)(uint32_t)x * factor; }

INLINE vf load_f32(const void *from)
{
    float x;
    memcpy(&x, from, sizeof x);
    return (vf)x;
}
INLINE void store_f32(void *to, vf x)
{
    float narrow = (float)x;
    memcpy(to, &narrow, sizeof narrow);
}

#endif

#endif
