/* Giving nodes to outputs. */
#include "l0/views.h"

static int add_window(aclOpExecutor *e, int port, const lw_view *view)
{
    lw_view laid;
    if (!lw_lay_view_over_port(e, view, e->ports.at[port].shape, port, &laid))
        return LW_NONE;
    return lw_add_window(e, port, laid.shape, laid.offset, laid.strides);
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
    if (window == LW_NONE)
        e->ports.at[port].node = node;
    else
        e->ports.at[window].node = source;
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
    lw_view view;
    if (e->status || !lw_slice_view(e, e->ports.at[port].shape, axis, start, count, step, &view))
        return;
    node = lw_cast(e, node, e->ports.at[port].type);
    if (e->status || !fits(e, node, view.shape, "the slice of the output", true) ||
        !e->shapes.at[view.shape].count)
        return;
    const int window = add_window(e, port, &view);
    if (window != LW_NONE)
        deliver(e, node, window);
}
