/* Padding, which is made of joins, and the sums that undo a padding or an unfolding. */
#ifndef LW_L0_PADS_H
#define LW_L0_PADS_H

#include "l0/joins.h"

/* How many elements an axis gains at each end. A negative number crops. */
typedef struct {
    int64_t before, after;
} lw_margins;

/* Pads one axis with a constant, which is converted to the node's dtype. */
int lw_pad(aclOpExecutor *e, int node, int axis, lw_margins margins, int constant);

/* Pads one axis with its own elements. The axis is not empty, and no crop exceeds it. For a reflection, a
 * margin is shorter than the axis; for a wrap, it is no longer than what the crops leave. */
typedef enum { LW_REFLECT, LW_REPLICATE, LW_WRAP } lw_edge;
int lw_extend(aclOpExecutor *e, int node, int axis, lw_margins margins, lw_edge edge);

/* The transpose of lw_extend along the last `count` axes: each element is one sum, over the places that
 * it went to. margins[0] is for the last axis. */
int lw_sum_extended(aclOpExecutor *e, int node, int count, const lw_margins *margins, lw_edge edge);

/* The transpose of lw_unfold along one axis, with no dilation. `length` is that of the axis before. */
int lw_sum_patches(aclOpExecutor *e, int node, int axis, int64_t step, int64_t length);

#endif
