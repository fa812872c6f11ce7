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

lw_view lw_row_major_view(const aclOpExecutor *e, int shape);

/* Each refuses what does not fit the node's shape. */
int lw_reshape(aclOpExecutor *e, int node, int rank, const int64_t *dims);
int lw_drop_axes(aclOpExecutor *e, int node, lw_axes axes); /* which have length 1 */
int lw_add_axes(aclOpExecutor *e, int node,
                lw_axes axes); /* of length 1, as the result numbers them */
int lw_expand(aclOpExecutor *e, int node, int rank, const int64_t *dims);     /* broadcasts */
int lw_zeros(aclOpExecutor *e, lw_dtype type, int rank, const int64_t *dims); /* one, broadcast */
int lw_permute(aclOpExecutor *e, int node, const int *axes); /* axis i is the node's axes[i] */
/* Indices start, start + step, ..., `count` of them. The step may be negative. */
int lw_slice(aclOpExecutor *e, int node, int axis, int64_t start, int64_t count, int64_t step);
int lw_diagonal(aclOpExecutor *e, int matrix); /* its main one */

/* Patches that slide along `count` axes from `first` on. Each of those axes then counts the patches that
 * fit, and a new one, after all the old, counts the elements of a patch along it. */
typedef struct {
    int64_t size, step, dilation; /* the last is the distance between a patch's elements */
} lw_patch;
int lw_unfold(aclOpExecutor *e, int node, int first, int count, const lw_patch *patches);

/* The same value, which later steps read from a temporary, in a later pass. */
int lw_store(aclOpExecutor *e, int node);

/* lw_slice with a step of 1, for one of several slices that do not overlap. */
int lw_cut(aclOpExecutor *e, int node, int axis, int64_t start, int64_t count);
/* The one after the other. They have one dtype, and shapes that differ only along the axis. */
int lw_join(aclOpExecutor *e, int first, int second, int axis);

/* write.c. For an output that is written in parts, which the caller sees do not overlap. Each part is a
 * slice of the port that lw_open_output gave, and the node broadcasts to its shape. */
void lw_write_slice(aclOpExecutor *e, int node, int port, int axis, int64_t start, int64_t count,
                    int64_t step);
/* A slice of that port, to be sliced again; LW_NONE if it is empty, as is any slice of LW_NONE. */
int lw_slice_output(aclOpExecutor *e, int port, int axis, int64_t start, int64_t count,
                    int64_t step);

/* The same for any view of the port that is not empty, and whose indices carry into no others. */
void lw_write_view(aclOpExecutor *e, int node, int port, const lw_view *view);

/* For the rest of this folder. */

enum { LW_LONGEST_PUSHED_CHAIN = 250 }; /* of steps that a view passes through, by recursion */

/* The index along its seam at which a join's second argument starts. */
static inline int64_t lw_seam_of(const aclOpExecutor *e, const lw_node *join)
{
    return lw_shape_of(e, join->arguments[0])->dims[join->seam];
}

/* The kind of port that the node is, or is a view of. One that is computed counts as a temporary. */
static inline lw_port_kind lw_port_under(const aclOpExecutor *e, const lw_node *node)
{
    const lw_node *source = node->view == LW_NONE ? node : &e->nodes.at[node->arguments[0]];
    return source->arity ? LW_TEMPORARY : e->ports.at[source->port].kind;
}

/* Any view of the source. One that `repeats` may overlap another, and so is pushed through few steps. */
int lw_view_of(aclOpExecutor *e, int source, const lw_view *view, bool repeats);
/* A reshape and a broadcast, to a shape that is known to suit. */
int lw_with_shape(aclOpExecutor *e, int node, int shape);
int lw_spread_to(aclOpExecutor *e, int node, int shape);

/* LW_NONE, and a refusal, unless the dims are those of some shape. */
int lw_shape_from(aclOpExecutor *e, int rank, const int64_t *dims);
/* The addresses of the source's elements that have index 0 along the axis, in whose place come `width` axes
 * of length 1. Sets the bytes from one index to the next. Only a Gather may take the node. */
int lw_locate(aclOpExecutor *e, int source, int axis, int width, int64_t *pitch);

/* Finds the strides and offset that the view has over memory in which its source, of this shape, has
 * the strides `given`. False if no strides can express it. */
bool lw_lay_view_over(const aclOpExecutor *e, const lw_view *view, int shape, const int64_t *given,
                      lw_view *laid);
/* The same over the port of a node of this shape, in bytes. */
bool lw_lay_view_over_port(const aclOpExecutor *e, const lw_view *view, int shape, int port,
                           lw_view *laid);
/* A step that copies the node into these shapes, to which its own broadcast. */
int lw_add_copy(aclOpExecutor *e, int source, int shape, int core);
/* Refuses a slice that reaches outside the shape. */
bool lw_slice_view(aclOpExecutor *e, int shape, int axis, int64_t start, int64_t count,
                   int64_t step, lw_view *view);
/* Refuses patches that do not fit it. */
bool lw_unfolding_view(aclOpExecutor *e, int shape, int first, int count, const lw_patch *patches,
                       lw_view *view);
/* If the node is a reshape of one that is computed, that one; else LW_NONE. */
int lw_source_of_reshape(const aclOpExecutor *e, int node);

#endif
