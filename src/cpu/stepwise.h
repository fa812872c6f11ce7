/* Runs a map without a routine: step by step and row by row, through the kernels. That suits a lone
 * step, and a map that takes less time than preparing a routine would. */
#ifndef LW_CPU_STEPWISE_H
#define LW_CPU_STEPWISE_H

#include "cpu/kernels.h"

/* The bytes that one of the plan's registers needs for a row. In whole lines. */
size_t lw_register_pitch(const lw_plan *plan);

/* On `rows` rows of `count` elements, which follow each other along axis 1. Each operand is contiguous
 * or uniform along a row. `data` has each value's first element, a register's too. */
void lw_run_stepwise(const lw_plan *plan, const lw_kernels *kernels, char *const *data,
                     size_t count, int64_t rows, lw_mode mode);

#endif
