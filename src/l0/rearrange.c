/* Each sort of view, with the checks of its arguments. views.c makes the nodes. */
#include <inttypes.h>

#include "l0/views.h"

int lw_axis_of(aclOpExecutor *e, int node, int64_t axis, const char *name)
{
    if (e->status)
        return LW_NONE;
    const int rank = lw_shape_of(e, node)->rank ? lw_shape_of(e, node)->rank : 1;
    if (axis < -rank || axis >= rank)
        return LW_REFUSE(e, "%s names axis %" PRId64 " of shape %s; accepted: %d to %d", name, axis,
                         lw_text_of_shape(e, e->nodes.at[node].shape).text, -rank, rank - 1);
    return (int)(axis < 0 ? axis + rank : axis);
}

lw_axes lw_all_axes(const aclOpExecutor *e, int node)
{
    return e->status ? 0 : (1U << lw_shape_of(e, node)->rank) - 1;
}

lw_axes lw_axes_of(aclOpExecutor *e, int node, const int64_t *axes, uint64_t count,
                   const char *name)
{
    lw_axes set = 0;
    for (uint64_t i = 0; i < count; i++) {
        const int axis = lw_axis_of(e, node, axes[i], name);
        if (axis == LW_NONE)
            break;
        if (set >> axis & 1)
            lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s names axis %d twice", name, axis);
        set |= 1U << axis;
    }
    return set & lw_all_axes(e, node);
}

int lw_shape_from(aclOpExecutor *e, int rank, const int64_t *dims)
{
    if (e->status)
        return LW_NONE;
    if (rank < 0 || rank > LW_MAX_RANK)
        return LW_REFUSE(e, "the new shape has rank %d; accepted: 0 to %d", rank, LW_MAX_RANK);
    for (int axis = 0; axis < rank; axis++)
        if (dims[axis] < 0)
            return LW_REFUSE(e, "the new shape is %s; accepted: dimensions of 0 or more",
                             lw_shape_text(dims, (uint64_t)rank).text);
    return lw_shape_number(e, dims, rank);
}

/* Whether the views from node `first` on need copies of more than so many elements in all. */
static bool copies_more_than(const aclOpExecutor *e, int first, int64_t count)
{
    for (int n = first; n < e->nodes.count && count >= 0; n++) {
        const lw_node *node = &e->nodes.at[n];
        if (node->view != LW_NONE && node->arguments[0] >= first &&
            e->nodes.at[node->arguments[0]].arity)
            count -= lw_shape_of(e, node->arguments[0])->count;
    }
    return count < 0;
}

/* Pushed down, a reshape may find many operands that strides cannot express it for, as in the differences of all
 * pairs. To store the result once is then cheaper, and what was pushed down is never computed. */
int lw_reshape(aclOpExecutor *e, int node, int rank, const int64_t *dims)
{
    const int shape = lw_shape_from(e, rank, dims);
    if (!e->status && e->shapes.at[shape].count != lw_shape_of(e, node)->count)
        return LW_REFUSE(e, "shape %s cannot be reshaped to %s",
                         lw_text_of_shape(e, e->nodes.at[node].shape).text,
                         lw_text_of_shape(e, shape).text);
    const int first = e->nodes.count, reshaped = lw_with_shape(e, node, shape);
    if (e->status || !copies_more_than(e, first, e->shapes.at[shape].count))
        return reshaped;
    return lw_with_shape(e, lw_store(e, node), shape);
}

int lw_drop_axes(aclOpExecutor *e, int node, lw_axes axes)
{
    if (e->status)
        return LW_NONE;
    const lw_shape *shape = lw_shape_of(e, node);
    int64_t dims[LW_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!(axes >> axis & 1))
            dims[rank++] = shape->dims[axis];
    return lw_reshape(e, node, rank, dims);
}

int lw_add_axes(aclOpExecutor *e, int node, lw_axes axes)
{
    if (e->status)
        return LW_NONE;
    const lw_shape *shape = lw_shape_of(e, node);
    const int rank = shape->rank + __builtin_popcount(axes);
    int64_t dims[LW_MAX_RANK];
    for (int axis = 0, own = 0; axis < rank && rank <= LW_MAX_RANK; axis++)
        dims[axis] = axes >> axis & 1 ? 1 : shape->dims[own++];
    return lw_reshape(e, node, rank, dims);
}

int lw_expand(aclOpExecutor *e, int node, int rank, const int64_t *dims)
{
    const int shape = lw_shape_from(e, rank, dims);
    if (!e->status && lw_broadcast(e, shape, e->nodes.at[node].shape) != shape)
        return LW_REFUSE(e, "shape %s does not broadcast to %s",
                         lw_text_of_shape(e, e->nodes.at[node].shape).text,
                         lw_text_of_shape(e, shape).text);
    return e->status ? LW_NONE : lw_spread_to(e, node, shape);
}

int lw_zeros(aclOpExecutor *e, lw_dtype type, int rank, const int64_t *dims)
{
    return lw_expand(e, lw_constant(e, (char[16]){0}, type), rank, dims);
}

int lw_permute(aclOpExecutor *e, int node, const int *axes)
{
    if (e->status)
        return LW_NONE;
    const lw_shape *shape = lw_shape_of(e, node);
    const lw_view own = lw_row_major_view(e, e->nodes.at[node].shape);
    lw_view view = {0};
    int64_t dims[LW_MAX_RANK];
    lw_axes seen = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axes[axis] < 0 || axes[axis] >= shape->rank || seen >> axes[axis] & 1)
            return LW_REFUSE(e,
                             "the permutation has %d in place %d; accepted: each of 0 to %d once",
                             axes[axis], axis, shape->rank - 1);
        seen |= 1U << axes[axis];
        dims[axis] = shape->dims[axes[axis]];
        view.strides[axis] = own.strides[axes[axis]];
    }
    view.shape = lw_shape_number(e, dims, shape->rank);
    return lw_view_of(e, node, &view, true);
}

int lw_slice(aclOpExecutor *e, int node, int axis, int64_t start, int64_t count, int64_t step)
{
    lw_view view;
    if (e->status || !lw_slice_view(e, e->nodes.at[node].shape, axis, start, count, step, &view))
        return LW_NONE;
    return lw_view_of(e, node, &view, true);
}

int lw_cut(aclOpExecutor *e, int node, int axis, int64_t start, int64_t count)
{
    lw_view view;
    if (e->status || !lw_slice_view(e, e->nodes.at[node].shape, axis, start, count, 1, &view))
        return LW_NONE;
    return lw_view_of(e, node, &view, false);
}

int lw_diagonal(aclOpExecutor *e, int matrix)
{
    if (e->status)
        return LW_NONE;
    const int64_t *dims = lw_shape_of(e, matrix)->dims;
    const int64_t count = dims[0] < dims[1] ? dims[0] : dims[1];
    lw_view view = {.strides = {count > 1 ? dims[1] + 1 : 0}};
    view.shape = lw_shape_number(e, &count, 1);
    return lw_view_of(e, matrix, &view, true);
}

int lw_unfold(aclOpExecutor *e, int node, int first, int count, const lw_patch *patches)
{
    lw_view view;
    if (e->status || !lw_unfolding_view(e, e->nodes.at[node].shape, first, count, patches, &view))
        return LW_NONE;
    return lw_view_of(e, node, &view, true);
}
