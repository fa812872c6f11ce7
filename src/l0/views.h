/* Views: the same elements under other indices. None copies anything if strides can express it. Like
 * all that records, these return a node, or LW_NONE once anything has failed. An axis is a number from
 * 0, which lw_axis_of makes of what the user gave. */
#ifndef LW_L0_VIEWS_H
#define LW_L0_VIEWS_H

#include "l0/executor.h"

/* An axis of the node, from -rank to rank - 1, where rank 0 counts as 1. `name` is for the refusal. */
int lw_axis_of(aclOpExecutor *e, int node, int64_t axis, const char *name);
/* The same for a list, in which none may come twice. 0 once anything has failed, and for rank 0. */
lw_axes lw_axes_of(aclOpExecutor *e, int node, const int64_t *axes, uint64_t count,
                   const char *name);
lw_axes lw_all_axes(const aclOpExecutor *e, int node);

/* Each refuses what does not fit the node's shape. */
int lw_reshape(aclOpExecutor *e, int node, int rank, const int64_t *dims);
int lw_drop_axes(aclOpExecutor *e, int node, lw_axes axes);               /* which have length 1 */
int lw_expand(aclOpExecutor *e, int node, int rank, const int64_t *dims); /* broadcasts */
int lw_permute(aclOpExecutor *e, int node, const int *axes); /* axis i is the node's axes[i] */
/* Indices start, start + step, ..., `count` of them. The step may be negative. */
int lw_slice(aclOpExecutor *e, int node, int axis, int64_t start, int64_t count, int64_t step);

/* An output that is written in parts, which the caller sees do not overlap. lw_open_output returns a
 * port. Each part is a slice of it, to whose shape the node broadcasts. */
int lw_open_output(aclOpExecutor *e, const aclTensor *tensor, const char *name);
void lw_write_slice(aclOpExecutor *e, int node, int port, int axis, int64_t start, int64_t count,
                    int64_t step);

#endif
