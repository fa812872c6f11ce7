/* A *take* is a map that only gathers, by indices that are in memory. It needs no tiles: it copies whole rows,
 * or checks and copies element after element. */
#ifndef LW_CPU_TAKES_H
#define LW_CPU_TAKES_H

#include "cpu/kernels.h"

bool lw_is_take(const lw_plan *plan);
/* A part of a larger job reads ahead however small it is. */
void lw_run_take(const lw_plan *plan, const lw_kernels *kernels, bool is_part);

#endif
