/* A Gather among other steps handles an address and an index for each element, although whole slices need only
 * a copy. So a plan that gathers slices runs in *lots*, which are ranges of its last axis that fit the cache.
 * For each lot, takes copy the slices to buffers, and the other steps then read those as inputs. */
#ifndef LW_CPU_LOTS_H
#define LW_CPU_LOTS_H

#include "cpu/packing.h"

bool lw_goes_in_lots(const lw_plan *plan);
/* `run` runs what is left of each lot. False if there is no memory; some lots may have been written. */
bool lw_run_in_lots(const lw_plan *plan, const lw_kernels *kernels, lw_runner run);

#endif
