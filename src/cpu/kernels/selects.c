/* Kernels for Where, which only moves bits and so needs one for each size. */
#include "cpu/kernels/unit.h"

#define SELECT(type)                                                                           \
    LOOP_KERNEL(select_##type, 3, item_##type, item_BOOL, item_##type, item_##type yes = b[i], \
                no = c[i];                                                                     \
                to[i] = a[i] ? yes : no)
SELECT(U8)
SELECT(U16)
SELECT(U32)
SELECT(U64)

LOOP_KERNEL(select_bool, 3, item_BOOL, item_BOOL, item_BOOL, item_BOOL yes = b[i], no = c[i];
            to[i] = (a[i] ? yes : no) != 0)
LOOP_KERNEL(select_pair, 3, item_C128, item_BOOL, item_C128, item_C128 yes = b[i], no = c[i];
            to[i].re = a[i] ? yes.re : no.re, to[i].im = a[i] ? yes.im : no.im)

const lw_kernel IN_THIS_ISA(lw_selects)[LW_DTYPES] = {
    [LW_BOOL] = select_bool, [LW_U8] = select_U8,   [LW_I8] = select_U8,     [LW_U16] = select_U16,
    [LW_I16] = select_U16,   [LW_U32] = select_U32, [LW_I32] = select_U32,   [LW_U64] = select_U64,
    [LW_I64] = select_U64,   [LW_F16] = select_U16, [LW_BF16] = select_U16,  [LW_F32] = select_U32,
    [LW_F64] = select_U64,   [LW_C64] = select_U64, [LW_C128] = select_pair,
};
