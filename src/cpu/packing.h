/* An input that is strided along a plan's lines, and broadcast, would be gathered again for tile after
 * tile. It is *packed* instead: copied once, so that its lines are contiguous. */
#ifndef LW_CPU_PACKING_H
#define LW_CPU_PACKING_H

#include "cpu/kernels.h"

/* False, with nothing written, if there is no memory. */
typedef bool (*lw_runner)(const lw_plan *plan, const lw_kernels *kernels);

/* Packs the inputs for which it pays, if any. `run` runs those copies, and then the plan. */
bool lw_run_packed(const lw_plan *plan, const lw_kernels *kernels, lw_runner run);

#endif
