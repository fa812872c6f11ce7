/* Kernels for the direct conversions. */
#include "cpu/kernels/map.h"

#define LOOP(name, FROM, TO, ...) \
    LOOP_KERNEL(name, 1, item_##TO, item_##FROM, item_##FROM, __VA_ARGS__)
#define CAST(FROM, TO, value) LOOP(FROM##_to_##TO, FROM, TO, to[i] = (item_##TO)(value))
#define WIDEN(FROM, TO, real_part, imaginary_part) \
    LOOP(FROM##_to_##TO, FROM, TO, to[i].re = real_part, to[i].im = imaginary_part)

/* Whether all magnitudes are below 2^31. False also where they are not whole vectors. */
INLINE bool F32_fit_int32(const void *x, size_t count)
{
    vm beyond = no_lanes();
    UNROLLED
    for (size_t i = 0; i < count / LANES * LANES; i += LANES)
        beyond = either(beyond, not_lt(magnitude(load((const item_F32 *)x + i)), splat(0x1p31F)));
    return count % LANES == 0 && !any(beyond);
}

/* This file has no f64 lanes. It adds what carries the limit's bits into the sign. */
INLINE bool F64_fit_int32(const void *x, size_t count)
{
    const uint64_t sign = (uint64_t)1 << 63, limit = 0x41e0000000000000;
    uint64_t excess = 0;
    for (size_t i = 0; i < count; i++)
        excess |= (((const item_U64 *)x)[i] & ~sign) + (sign - limit);
    return !(excess & sign);
}

/* Saturating takes several times as long as converting, so a block that has no need of it does without. */
#define EACH_BY_RANGE(count, FROM, TO)                         \
    if (FROM##_fit_int32(a, count)) {                          \
        EACH_OF(count, to[i] = (item_##TO)(int32_t)a[i])       \
    } else {                                                   \
        EACH_OF(count, to[i] = (item_##TO)FLOAT_TO_##TO(a[i])) \
    }
#define TRUNCATE(FROM, TO)                                                                         \
    LOOP_KERNEL_WITH(EACH_BY_RANGE, BLOCK, FROM##_to_##TO, 1, item_##TO, item_##FROM, item_##FROM, \
                     FROM, TO)

/* clang-format off */
/* An integer target's sign makes no difference to the bits. */
#define FROM_INTEGER(FROM, x) \
    CAST(FROM, BOOL, a[i] != 0) \
    CAST(FROM, U8, x) CAST(FROM, U16, x) CAST(FROM, U32, x) CAST(FROM, U64, x) \
    CAST(FROM, F32, x) CAST(FROM, F64, x)
#define INTEGER_ROW(FROM) [LW_##FROM] = { \
    FROM##_to_BOOL, FROM##_to_U8, FROM##_to_U8, FROM##_to_U16, FROM##_to_U16, FROM##_to_U32, \
    FROM##_to_U32, FROM##_to_U64, FROM##_to_U64, [LW_F32] = FROM##_to_F32, FROM##_to_F64}

#define FROM_FLOAT(FROM) \
    CAST(FROM, BOOL, a[i] != 0) \
    TRUNCATE(FROM, U8) TRUNCATE(FROM, U16) TRUNCATE(FROM, U32) TRUNCATE(FROM, I32) \
    CAST(FROM, U64, FLOAT_TO_U64(a[i])) CAST(FROM, I64, FLOAT_TO_I64(a[i])) \
    CAST(FROM, F32, a[i]) CAST(FROM, F64, a[i])
#define FLOAT_ROW(FROM) \
    FROM##_to_BOOL, FROM##_to_U8, FROM##_to_U8, FROM##_to_U16, FROM##_to_U16, FROM##_to_U32, \
    FROM##_to_I32, FROM##_to_U64, FROM##_to_I64, [LW_F32] = FROM##_to_F32, FROM##_to_F64

// NOLINTBEGIN(bugprone-signed-char-misuse): int8 is a number here
FROM_INTEGER(BOOL, a[i] != 0)
FROM_INTEGER(U8, a[i])
FROM_INTEGER(I8, a[i])
FROM_INTEGER(U16, a[i])
FROM_INTEGER(I16, a[i])
FROM_INTEGER(U32, a[i])
FROM_INTEGER(I32, a[i])
FROM_INTEGER(U64, a[i])
FROM_INTEGER(I64, a[i])
// NOLINTEND(bugprone-signed-char-misuse)
FROM_FLOAT(F32)
FROM_FLOAT(F64)
WIDEN(F32, C64, a[i], 0)
WIDEN(F64, C128, a[i], 0)
CAST(C64, BOOL, (a[i].re != 0) | (a[i].im != 0))
CAST(C64, F32, a[i].re)
WIDEN(C64, C64, a[i].re, a[i].im)
WIDEN(C64, C128, (double)a[i].re, (double)a[i].im)
CAST(C128, BOOL, (a[i].re != 0) | (a[i].im != 0))
CAST(C128, F64, a[i].re)
WIDEN(C128, C64, (float)a[i].re, (float)a[i].im)
WIDEN(C128, C128, a[i].re, a[i].im)
LOOP(F64_to_odd, F64, F32, to[i] = f64_to_odd_f32(a[i]))
LOOP(U64_to_odd, U64, F64, to[i] = u64_to_odd_f64(a[i]))
LOOP(I64_to_odd, I64, F64, to[i] = i64_to_odd_f64(a[i]))

INLINE outcome unchanged(const vcomplex *x, guard *g) { return (void)g, as_real(x->re); }
INLINE outcome ready_for_bf16(const vcomplex *x, guard *g) { return (void)g, as_real(with_short_nan(x->re)); }
MAP_KERNEL(F16_to_F32, unchanged, 1, LW_F16, LW_F32, 1)
MAP_KERNEL(BF16_to_F32, unchanged, 1, LW_BF16, LW_F32, 1)
MAP_KERNEL(F32_to_F16, unchanged, 1, LW_F32, LW_F16, 1)
MAP_KERNEL(F32_to_BF16, ready_for_bf16, 1, LW_F32, LW_BF16, 1)

const lw_kernel IN_THIS_ISA(lw_casts)[LW_DTYPES][LW_DTYPES] = {
    INTEGER_ROW(BOOL), INTEGER_ROW(U8), INTEGER_ROW(I8), INTEGER_ROW(U16), INTEGER_ROW(I16),
    INTEGER_ROW(U32), INTEGER_ROW(I32), INTEGER_ROW(U64), INTEGER_ROW(I64),
    [LW_F16] = {[LW_F16] = U16_to_U16, [LW_F32] = F16_to_F32},
    [LW_BF16] = {[LW_BF16] = U16_to_U16, [LW_F32] = BF16_to_F32},
    [LW_F32] = {FLOAT_ROW(F32), [LW_F16] = F32_to_F16, [LW_BF16] = F32_to_BF16, [LW_C64] = F32_to_C64},
    [LW_F64] = {FLOAT_ROW(F64), [LW_C128] = F64_to_C128},
    [LW_C64] = {C64_to_BOOL, [LW_F32] = C64_to_F32, [LW_C64] = C64_to_C64, C64_to_C128},
    [LW_C128] = {C128_to_BOOL, [LW_F64] = C128_to_F64, [LW_C64] = C128_to_C64, C128_to_C128},
};
/* clang-format on */

const lw_kernel IN_THIS_ISA(lw_casts_to_odd)[LW_DTYPES] = {
    [LW_F64] = F64_to_odd, [LW_U64] = U64_to_odd, [LW_I64] = I64_to_odd};

size_t IN_THIS_ISA(lw_find_tie)(const float *values, size_t count, lw_dtype half)
{
    for (size_t i = 0; i < count; i += LANES) {
        vf x =
            load_some(LW_F32, (const char *)(values + i), count - i < LANES ? count - i : LANES).re;
        if (any(half == LW_F16 ? might_round_wrongly(x, 11, LOOSEST)
                               : might_round_wrongly(x, 8, LOOSEST)))
            return i;
    }
    return count;
}
