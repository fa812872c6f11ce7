/* The steps that are not in the table: the direct conversions, and Where. The build preprocesses this
 * into casts.cuh. */
namespace casts
{
#include "math/cast.h"

/* The GPU's own conversions round as the portable ones do. They lose a NaN's sign and payload. */
INLINE F32 widened(F16 x) { return GPU_OR(gpu_f16_to_f32, lw_f16_to_f32)(x.bits); }
INLINE F32 widened(BF16 x) { return from_bits((word)x.bits << 16); }
INLINE uint16_t to_bf16(F32 x) { return (uint16_t)(rounded_to_bf16(with_short_nan(x)) >> 16); }

struct Cast {
    template <class To, class From> INLINE To of(as<To>, care &, From x)
    {
        return converted(as<To>(), x);
    }
    template <class Same> INLINE Same of(as<Same>, care &, Same x) { return x; }

    template <class To, class From> INLINE To converted(as<To>, From x) { return (To)x; }
#define FROM_FLOAT(To)                                                  \
    INLINE To converted(as<To>, F32 x) { return (To)FLOAT_TO_##To(x); } \
    INLINE To converted(as<To>, F64 x) { return (To)FLOAT_TO_##To(x); }
    /* clang-format off */
    FROM_FLOAT(U8) FROM_FLOAT(I8) FROM_FLOAT(U16) FROM_FLOAT(I16)
    FROM_FLOAT(U32) FROM_FLOAT(I32) FROM_FLOAT(U64) FROM_FLOAT(I64)
    INLINE F32 converted(as<F32>, F16 x) { return widened(x); }
    /* clang-format on */
    INLINE F32 converted(as<F32>, BF16 x) { return widened(x); }
    INLINE F16 converted(as<F16>, F32 x) { return {GPU_OR(gpu_f32_to_f16, lw_f32_to_f16)(x)}; }
    INLINE BF16 converted(as<BF16>, F32 x) { return {AMPERE_OR(gpu_f32_to_bf16, to_bf16)(x)}; }
    INLINE C64 converted(as<C64>, F32 x) { return {x, 0}; }
    INLINE C128 converted(as<C128>, F64 x) { return {x, 0}; }
    INLINE C64 converted(as<C64>, C128 z) { return {(F32)z.re, (F32)z.im}; }
    INLINE C128 converted(as<C128>, C64 z) { return {z.re, z.im}; }
    INLINE F32 converted(as<F32>, C64 z) { return z.re; }
    INLINE F64 converted(as<F64>, C128 z) { return z.re; }
    INLINE BOOL converted(as<BOOL>, C64 z) { return z.re != 0 || z.im != 0; }
    INLINE BOOL converted(as<BOOL>, C128 z) { return z.re != 0 || z.im != 0; }
};

struct CastToOdd {
    INLINE F32 of(as<F32>, care &, F64 x) { return f64_to_odd_f32(x); }
    INLINE F64 of(as<F64>, care &, U64 x) { return u64_to_odd_f64(x); }
    INLINE F64 of(as<F64>, care &, I64 x) { return i64_to_odd_f64(x); }
};

struct Where {
    template <class T> INLINE T of(as<T>, care &, BOOL condition, T a, T b)
    {
        const uint32_t chosen = -as_number(condition);
        uint32_t from_a[(sizeof a + 3) / 4] = {}, from_b[COUNT_OF(from_a)] = {};
        memcpy(from_a, &a, sizeof a);
        memcpy(from_b, &b, sizeof b);
        UNROLLED
        for (int i = 0; i < COUNT_OF(from_a); i++)
            from_a[i] = (from_a[i] & chosen) | (from_b[i] & ~chosen);
        memcpy(&a, from_a, sizeof a);
        return a;
    }
};

/* A function of f32 whose result is a 16-bit float, as in cpu/round_once.c. */
template <class Narrow, class Wide> struct rounding_once {
    INLINE int digits(as<F16>) { return 11; }
    INLINE int digits(as<BF16>) { return 8; }

    template <class Half> INLINE Half of(as<Half> half, care &c, F32 x)
    {
        F32 y = take<Narrow, F32>(c, x);
        const bool doubtful = might_round_wrongly(y, digits(half), LOOSEST);
        c.rare |= doubtful;
        if (c.careful && doubtful)
            y = f64_to_odd_f32(take<Wide, F64>(c, (F64)x));
        return Cast::converted(half, y);
    }
};
} // namespace casts

using casts::Cast;
using casts::CastToOdd;
using casts::rounding_once;
using casts::Where;
