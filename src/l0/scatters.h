/* Writing to places that depend on data. */
#ifndef LW_L0_SCATTERS_H
#define LW_L0_SCATTERS_H

#include "l0/views.h"

/* The target, after its slice index[i] of the axis has taken the source's slice i, for each i in turn. The
 * index has rank 0 or 1, and a signed dtype or u8. The source has the target's dtype, and a shape that
 * broadcasts to the target's but for the axis. An index out of range fails phase two. An
 * index of a higher rank has the source's shape, and gives each element a place of its own. */
int lw_scatter(aclOpExecutor *e, int target, int axis, int index, int source);

/* For each bin, the sum of the weights whose index names it, added in order. The weights are i64 or f64,
 * and broadcast to the index. If it `skips`, an index of -1 counts for none. */
int lw_tally(aclOpExecutor *e, int64_t bins, int index, int weights, bool skips);

/* The elements of x where the mask, of bool or u8, is not 0; x and the mask have one shape. They go to the
 * start of `out`, whose shape phase two then sets to their count. */
void lw_write_selected(aclOpExecutor *e, int x, int mask, const aclTensor *out, const char *name);

#endif
