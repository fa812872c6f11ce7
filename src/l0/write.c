/* Giving nodes to outputs. One with seams is cut along them into *pieces*, each for a window of its own.
 * So a join, and the steps before and after it, need no temporary. */
#include "l0/views.h"

enum { MOST_PIECES = 64 }; /* of one output; the joins that are left are stored */

static int add_window(aclOpExecutor *e, int port, const lw_view *view)
{
    lw_view laid;
    if (!lw_lay_view_over_port(e, view, e->ports.at[port].shape, port, &laid))
        return LW_NONE;
    return lw_add_window(e, port, laid.shape, laid.offset, laid.strides);
}

/* LW_NONE for an empty slice. */
static int add_slice_window(aclOpExecutor *e, int port, int axis, int64_t start, int64_t count,
                            int64_t step)
{
    lw_view view;
    if (e->status || !lw_slice_view(e, e->ports.at[port].shape, axis, start, count, step, &view))
        return LW_NONE;
    return e->shapes.at[view.shape].count ? add_window(e, port, &view) : LW_NONE;
}

static const lw_node *join_under(const aclOpExecutor *e, const lw_node *node)
{
    while (node->seam == LW_NONE) {
        int a = 0;
        while (!e->nodes.at[node->arguments[a]].has_seams)
            a++;
        node = &e->nodes.at[node->arguments[a]];
    }
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion): each call takes one of the cuts
static void deliver_in_pieces(aclOpExecutor *e, int node, int port, int *cuts)
{
    if (e->status || port == LW_NONE)
        return;
    const lw_node *whole = &e->nodes.at[node];
    if (!whole->has_seams || whole->shape != e->ports.at[port].shape || !*cuts) {
        e->ports.at[port].node = node;
        return;
    }
    --*cuts;
    const lw_node *join = join_under(e, whole);
    const lw_shape *shape = lw_shape_of(e, node);
    const int axis = join->seam + shape->rank - e->shapes.at[join->shape].rank;
    const int64_t starts[] = {0, lw_seam_of(e, join), shape->dims[axis]};
    for (int side = 0; side < 2; side++) {
        const int64_t count = starts[side + 1] - starts[side];
        const int piece = lw_cut(e, node, axis, starts[side], count);
        deliver_in_pieces(e, piece, add_slice_window(e, port, axis, starts[side], count, 1), cuts);
    }
}

/* A reshape of a fold's result is written as its source, through a window of that shape. */
static void deliver(aclOpExecutor *e, int node, int port)
{
    const int source = e->views.count ? lw_source_of_reshape(e, node) : LW_NONE;
    int window = LW_NONE;
    if (source != LW_NONE && e->nodes.at[node].shape == e->ports.at[port].shape) {
        const lw_view view = lw_row_major_view(e, e->nodes.at[source].shape);
        window = add_window(e, port, &view);
    }
    deliver_in_pieces(e, window == LW_NONE ? node : source, window == LW_NONE ? port : window,
                      &(int){MOST_PIECES - 1});
}

static bool fits(aclOpExecutor *e, int node, int shape, const char *name, bool may_spread)
{
    const int given = e->nodes.at[node].shape;
    if (given != shape && (!may_spread || lw_broadcast(e, shape, given) != shape))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s has shape %s, but the result has shape %s", name,
                  lw_text_of_shape(e, shape).text, lw_text_of_shape(e, given).text);
    return !e->status;
}

int lw_write(aclOpExecutor *e, int node, const aclTensor *tensor, const char *name, bool may_spread)
{
    if (tensor->type != LW_NO_DTYPE)
        node = lw_cast(e, node, tensor->type);
    const int port = lw_open_output(e, tensor, name);
    if (port == LW_NONE)
        return LW_NONE;
    const int shape = e->ports.at[port].shape;
    if (fits(e, node, shape, name, may_spread))
        deliver(e, node, port);
    return shape;
}

void lw_write_slice(aclOpExecutor *e, int node, int port, int axis, int64_t start, int64_t count,
                    int64_t step)
{
    const int window = add_slice_window(e, port, axis, start, count, step);
    if (window == LW_NONE)
        return;
    node = lw_cast(e, node, e->ports.at[port].type);
    if (!e->status && fits(e, node, e->ports.at[window].shape, "the slice of the output", true))
        deliver(e, node, window);
}
