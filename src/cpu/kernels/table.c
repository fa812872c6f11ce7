/* Gathers one instruction set's kernels. */
#include "cpu/kernels/unit.h"

#define NUMBER_scalar LW_SCALAR
#define NUMBER_neon LW_NEON
#define NUMBER_avx2 LW_AVX2
#define NUMBER_avx512 LW_AVX512

static void fence(void) { end_streaming(); }

#define NARROW &IN_THIS_ISA(lw_functions_32)
#define WIDE &IN_THIS_ISA(lw_functions_64)

const lw_kernels IN_THIS_ISA(lw_kernels) = {
    .isa = IN_THIS_ISA(NUMBER),
    .slowdown = 16 / LANES,
    .functions = {[LW_F16] = NARROW,
                  [LW_BF16] = NARROW,
                  [LW_F32] = NARROW,
                  [LW_F64] = WIDE,
                  [LW_C64] = WIDE,
                  [LW_C128] = WIDE},
    .casts = IN_THIS_ISA(lw_casts),
    .casts_to_odd = IN_THIS_ISA(lw_casts_to_odd),
    .find_tie = IN_THIS_ISA(lw_find_tie),
    .move = IN_THIS_ISA(lw_move),
    .stream = IN_THIS_ISA(lw_stream),
    .end_streaming = fence,
};
