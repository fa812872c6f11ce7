/* Indices, and the elements that they name. All of these fuse with the steps around them. Like all that
 * records, they return a node, or LW_NONE once anything has failed. */
#ifndef LW_L0_INDICES_H
#define LW_L0_INDICES_H

#include "l0/views.h"
#include "plan/indices.h"

/* The i64 values 0, 1, 2... in row-major order, which take no memory. */
int lw_index(aclOpExecutor *e, int rank, const int64_t *dims);
/* 0 to length - 1 along one axis. The others have length 1. */
int lw_index_along(aclOpExecutor *e, int rank, int axis, int64_t length);

/* Indices of any integer dtype, as i64 that count from the start. Phase two fails if the rule does not
 * accept one that it needs. */
int lw_check_indices(aclOpExecutor *e, int indices, int64_t length, lw_index_rule rule);

/* These two check nothing: an index outside 0 to length - 1 gives zeros. The indices have an integer dtype.
 *
 * Element by element, as NumPy's take_along_axis. The indices have the source's rank, and broadcast with it
 * along the other axes. */
int lw_gather(aclOpExecutor *e, int source, int axis, int indices);
/* Slice by slice, as NumPy's take. The indices' axes take the place of the axis. */
int lw_take(aclOpExecutor *e, int source, int axis, int indices);

#endif
