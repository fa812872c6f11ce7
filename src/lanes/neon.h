/* The vocabulary of lanes.h in AArch64 NEON. */
#ifndef LW_LANES_NEON_H
#define LW_LANES_NEON_H

#include <arm_neon.h>

#define OP(name) BY_PRECISION(name##_f32, name##_f64)

enum { LANES = 128 / LANE_BITS, INTERLEAVE = 2 };
typedef BY_PRECISION(float32x4_t, float64x2_t) vf;
typedef BY_PRECISION(uint32x4_t, uint64x2_t) vu;
typedef vu vm;

INLINE vf splat(real x) { return OP(vdupq_n)(x); }
INLINE vu splat_word(word x) { return BY_PRECISION(vdupq_n_u32, vdupq_n_u64)(x); }
INLINE vu bits_of(vf x) { return (vu)x; }
INLINE vf from_bits(vu x) { return (vf)x; }

INLINE vm lt(vf a, vf b) { return OP(vcltq)(a, b); }
INLINE vm le(vf a, vf b) { return OP(vcleq)(a, b); }
INLINE vm eq(vf a, vf b) { return OP(vceqq)(a, b); }
INLINE vm ne(vf a, vf b) { return ~eq(a, b); }
INLINE vm not_lt(vf a, vf b) { return ~lt(a, b); }
INLINE vm word_ge(vu a, vu b) { return (vm)(a >= b); }

INLINE vm no_lanes(void) { return splat_word(0); }
INLINE vm both(vm a, vm b) { return a & b; }
INLINE vm either(vm a, vm b) { return a | b; }
INLINE bool any(vm m) { return vmaxvq_u32((uint32x4_t)m) != 0; }
INLINE vf pick(vm m, vf a, vf b) { return OP(vbslq)(m, a, b); }

INLINE vf mad(vf a, vf b, vf c)
{
    vf sum = OP(vfmaq)(c, a, b);
    CONCEAL(sum);
    return sum;
}
INLINE vf root(vf x) { return OP(vsqrtq)(x); }
INLINE vf nearest(vf x) { return OP(vrndnq)(x); }
INLINE vf rounded_down(vf x) { return OP(vrndmq)(x); }
INLINE vf rounded_up(vf x) { return OP(vrndpq)(x); }
INLINE vf rounded_in(vf x) { return OP(vrndq)(x); }
/* fmin and fmax treat NaN and zeros otherwise. */
INLINE vf lesser(vf a, vf b) { return pick(lt(a, b), a, b); }
INLINE vf greater(vf a, vf b) { return pick(lt(b, a), a, b); }
INLINE vf peak_of(vf a, vf b) { return greater(OP(vabsq)(a), b); }
INLINE vf small_to_real(vu x)
{
    return BY_PRECISION(vcvtq_f32_s32((int32x4_t)x), vcvtq_f64_s64((int64x2_t)x));
}
INLINE vf field_to_real(vu x) { return small_to_real(x); }

INLINE vf lookup(const void *table, vu i)
{
    i &= splat_word(15);
#if LANE_BITS == 32
    uint8x16_t bytes = (uint8x16_t)vmlaq_n_u32(splat_word(0x03020100), i, 0x04040404);
    return (vf)vqtbl4q_u8(vld1q_u8_x4(table), bytes);
#else
    const word *words = table;
    return (vf)vcombine_u64(vld1_u64(words + i[0]), vld1_u64(words + i[1]));
#endif
}

INLINE vf lookup_odd(const real *table, vu i) { return lookup(table, i); }

INLINE vf lookup_in_4(const real *table, vu i)
{
    i &= splat_word(3);
#if LANE_BITS == 32
    uint8x16_t bytes = (uint8x16_t)vmlaq_n_u32(splat_word(0x03020100), i, 0x04040404);
    return (vf)vqtbl1q_u8((uint8x16_t)vld1q_f32(table), bytes);
#else
    return lookup(table, i);
#endif
}

#include "lanes/no_byte_masks.h"

/* Arm cores detect whole-line writes by themselves; stnp would only be a hint. */
INLINE void stream(void *to, const void *from, size_t size) { memcpy(to, from, size); }
INLINE void end_streaming(void) {}

INLINE vm load_truth(const void *from)
{
    uint64_t bytes = 0;
    memcpy(&bytes, from, LANES);
    const uint32x4_t words = vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
    return (vm)(BY_PRECISION(words, vmovl_u32(vget_low_u32(words))) != 0);
}

INLINE void store_truth(void *to, vm m)
{
    uint8x8_t bytes =
        vqtbl1_u8((uint8x16_t)m, vcreate_u8(BY_PRECISION(0x0c080400, 0x0800))) & vdup_n_u8(1);
    memcpy(to, &bytes, LANES);
}

INLINE void split_pairs(vf *a, vf *b)
{
    vf first = OP(vuzp1q)(*a, *b);
    *b = OP(vuzp2q)(*a, *b);
    *a = first;
}
INLINE void join_pairs(vf *a, vf *b)
{
    vf first = OP(vzip1q)(*a, *b);
    *b = OP(vzip2q)(*a, *b);
    *a = first;
}
INLINE vf in_memory_order(vf x) { return x; }
INLINE vf in_pair_order(vf x) { return x; }

#if LANE_BITS == 32

INLINE vf load_f16(const void *from) { return vcvt_f32_f16((float16x4_t)vld1_u8(from)); }
INLINE void store_f16(void *to, vf x) { vst1_u8(to, (uint8x8_t)vcvt_f16_f32(x)); }
INLINE vu load_upper_halves(const void *from) { return vshll_n_u16((uint16x4_t)vld1_u8(from), 16); }
INLINE void store_upper_halves(void *to, vu x) { vst1_u8(to, (uint8x8_t)vshrn_n_u32(x, 16)); }

INLINE vu load_rows(const char *from, ptrdiff_t pitch)
{
    (void)pitch;
    return (vu)vld1q_u8((const uint8_t *)from);
}

#define ZIP(half, bits, n) \
    (vu) vzip##half##q_u##bits((uint##bits##x##n##_t)a, (uint##bits##x##n##_t)b)
INLINE void zip(vu a, vu b, int size, vu *first, vu *second)
{
    *first = size == 1   ? ZIP(1, 8, 16)
             : size == 2 ? ZIP(1, 16, 8)
             : size == 4 ? ZIP(1, 32, 4)
                         : ZIP(1, 64, 2);
    *second = size == 1   ? ZIP(2, 8, 16)
              : size == 2 ? ZIP(2, 16, 8)
              : size == 4 ? ZIP(2, 32, 4)
                          : ZIP(2, 64, 2);
}
#undef ZIP

#else

INLINE vu low_half_times(vu x, uint32_t factor) { return vmull_n_u32(vmovn_u64(x), factor); }

INLINE vf load_f32(const void *from) { return vcvt_f64_f32((float32x2_t)vld1_u8(from)); }
INLINE void store_f32(void *to, vf x) { vst1_u8(to, (uint8x8_t)vcvt_f32_f64(x)); }

#endif

#undef OP

#endif
