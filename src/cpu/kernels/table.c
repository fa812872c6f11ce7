/* Gathers one instruction set's kernels. */
#include "cpu/kernels/indices.h"
#include "cpu/kernels/unit.h"

#define NUMBER_scalar LW_SCALAR
#define NUMBER_neon LW_NEON
#define NUMBER_avx2 LW_AVX2
#define NUMBER_avx512 LW_AVX512

extern const struct lw_sorter IN_THIS_ISA(lw_sorter);
extern const struct lw_attender IN_THIS_ISA(lw_attender);

extern const struct lw_multiplier IN_THIS_ISA(lw_multiplier_32), IN_THIS_ISA(lw_multiplier_64);

static void fence(void) { end_streaming(); }

#define INTEGER(type) [LW_##type] = IN_THIS_ISA(lw_functions_##type),
#define NARROW(type) [LW_##type] = IN_THIS_ISA(lw_functions_32)[LW_##type],
#define WIDE(type) [LW_##type] = IN_THIS_ISA(lw_functions_64)[LW_##type],
#define INTEGER_FOLDERS(type) [LW_##type] = IN_THIS_ISA(lw_folders_##type),
#define FOLDERS(bits, type) [LW_##type] = IN_THIS_ISA(lw_folders_##bits)[LW_##type],
#define SURVEYS(bits, type) [LW_##type] = IN_THIS_ISA(lw_surveys_##bits)[LW_##type],

const lw_kernels IN_THIS_ISA(lw_kernels) = {
    .isa = IN_THIS_ISA(NUMBER),
    .slowdown = 16 / LANES,
    .functions = {EACH_INTEGER(INTEGER) NARROW(F16) NARROW(BF16) NARROW(F32) NARROW(C64) WIDE(F64)
                      WIDE(C128)},
    .widened = IN_THIS_ISA(lw_functions_64),
    .selects = IN_THIS_ISA(lw_selects),
    .casts = IN_THIS_ISA(lw_casts),
    .casts_to_odd = IN_THIS_ISA(lw_casts_to_odd),
    .draws_32 = IN_THIS_ISA(lw_draws_32),
    .draws_64 = IN_THIS_ISA(lw_draws_64),
    .gathers = IN_THIS_ISA(lw_gathers),
    .check = IN_THIS_ISA(lw_check_indices),
    .indexer = &IN_THIS_ISA(lw_indexer),
    .interpreter_32 = &IN_THIS_ISA(lw_interpreter_32),
    .interpreter_64 = &IN_THIS_ISA(lw_interpreter_64),
    .sin_and_cos_32 = IN_THIS_ISA(lw_sin_and_cos_32),
    .sin_and_cos_64 = IN_THIS_ISA(lw_sin_and_cos_64),
    .folders = {EACH_INTEGER(INTEGER_FOLDERS) FOLDERS(32, F32) FOLDERS(64, F64) FOLDERS(64, C128)},
    .widened_folders = IN_THIS_ISA(lw_folders_64)[LW_F32],
    .surveys = {SURVEYS(32, F16) SURVEYS(32, F32) SURVEYS(32, C64) SURVEYS(64, F64)
                    SURVEYS(64, C128)},
    .sorter = &IN_THIS_ISA(lw_sorter),
    .attender = &IN_THIS_ISA(lw_attender),
    .multiplier_32 = &IN_THIS_ISA(lw_multiplier_32),
    .multiplier_64 = &IN_THIS_ISA(lw_multiplier_64),
    .find_tie = IN_THIS_ISA(lw_find_tie),
    .spread = IN_THIS_ISA(lw_spread),
    .move = IN_THIS_ISA(lw_move),
    .stream = IN_THIS_ISA(lw_stream),
    .end_streaming = fence,
};
