#include "cpu/strided.h"

#include <string.h>

#define STRIDED(name, type, operator)                               \
    static void name(const lw_area areas[3], int64_t count)         \
    {                                                               \
        const lw_area out = areas[0], a = areas[1], b = areas[2];   \
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) \
        {                                                           \
            type x, y;                                              \
            memcpy(&x, a.data + i * a.stride, sizeof x);            \
            memcpy(&y, b.data + i * b.stride, sizeof y);            \
            x = x operator y;                                       \
            memcpy(out.data + i * out.stride, &x, sizeof x);        \
        }                                                           \
    }

/* Integers wrap, so their sign makes no difference. */
/* clang-format off */
#define RING(type) STRIDED(add_##type, type, +) STRIDED(sub_##type, type, -) STRIDED(mul_##type, type, *)
#define RING_OF(type) [LW_OP_Add] = add_##type, [LW_OP_Sub] = sub_##type, [LW_OP_Mul] = mul_##type
RING(float) RING(double) RING(uint32_t) RING(uint64_t)
STRIDED(div_float, float, /) STRIDED(div_double, double, /)

static const lw_strided_kernel KERNELS[LW_DTYPES][LW_OPS] = {
    [LW_F32] = {RING_OF(float), [LW_OP_Div] = div_float},
    [LW_F64] = {RING_OF(double), [LW_OP_Div] = div_double},
    [LW_I32] = {RING_OF(uint32_t)}, [LW_U32] = {RING_OF(uint32_t)},
    [LW_I64] = {RING_OF(uint64_t)}, [LW_U64] = {RING_OF(uint64_t)}};
/* clang-format on */

lw_strided_kernel lw_strided_kernel_for(const lw_step *step)
{
    return KERNELS[step->type][step->op];
}
