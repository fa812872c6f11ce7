/* Giving nodes to outputs. One with seams is cut along them into *pieces*, each for a window of its own.
 * So a join, and the steps before and after it, need no temporary. */
#include "l0/views.h"

/* How many more cuts one output may have; the joins that are left then are stored. A cut through steps
 * repeats them. One of a bare join costs little, but a value may be joined to itself again and again. */
typedef struct {
    int through_steps, bare;
} cuts;
enum { MOST_CUTS_THROUGH_STEPS = 63, DEEPEST_BARE_JOIN = 100 };

int lw_slice_output(aclOpExecutor *e, int port, int axis, int64_t start, int64_t count,
                    int64_t step)
{
    lw_view view;
    if (e->status || port == LW_NONE ||
        !lw_slice_view(e, e->ports.at[port].shape, axis, start, count, step, &view) ||
        !e->shapes.at[view.shape].count)
        return LW_NONE;
    lw_strides_of(e, &e->ports.at[port], view.strides);
    const int64_t offset = start * view.strides[axis];
    view.strides[axis] *= count > 1 ? step : 0;
    return lw_add_window(e, port, view.shape, offset, view.strides);
}

/* LW_NONE if strides cannot express the view. */
static int add_window(aclOpExecutor *e, int port, const lw_view *view)
{
    lw_view laid;
    if (!lw_lay_view_over_port(e, view, e->ports.at[port].shape, port, &laid))
        return LW_NONE;
    return lw_add_window(e, port, laid.shape, laid.offset, laid.strides);
}

static int reshape_output(aclOpExecutor *e, int port, int shape)
{
    const lw_view view = lw_row_major_view(e, shape);
    return add_window(e, port, &view);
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

/* A box within a port, which has that port's strides. Only a box that gets a piece needs a window. */
typedef struct {
    int port, shape;
    int64_t offset;
    const int64_t *strides;
} part;

static int port_for(aclOpExecutor *e, part p)
{
    if (p.shape == e->ports.at[p.port].shape)
        return p.port;
    return lw_add_window(e, p.port, p.shape, p.offset, p.strides);
}

/* Whether the node is to be cut, which then uses up one of the cuts. */
static bool takes_cut(const lw_node *node, bool is_bare, cuts *left)
{
    int *budget = is_bare ? &left->bare : &left->through_steps;
    const bool takes = node->has_seams && *budget;
    *budget -= takes;
    return takes;
}

// NOLINTBEGIN(misc-no-recursion): MOST_CUTS_THROUGH_STEPS and DEEPEST_BARE_JOIN bound it
static void deliver_to_port(aclOpExecutor *e, int node, int port, cuts *left);

/* A reshape of what is computed is written as its source, through a window of that shape. */
static void deliver_piece(aclOpExecutor *e, int node, int port, cuts *left)
{
    if (port == LW_NONE)
        return;
    const bool spreads = e->nodes.at[node].shape != e->ports.at[port].shape;
    const int source = e->views.count && !spreads ? lw_source_of_reshape(e, node) : LW_NONE;
    const int window =
        source == LW_NONE ? LW_NONE : reshape_output(e, port, e->nodes.at[source].shape);
    if (window == LW_NONE)
        e->ports.at[port].node = node;
    else
        deliver_to_port(e, source, window, left);
}

static void deliver_in_pieces(aclOpExecutor *e, int node, part p, cuts *left)
{
    if (e->status)
        return;
    const lw_node *whole = &e->nodes.at[node];
    const bool is_bare = whole->seam != LW_NONE && whole->depth <= DEEPEST_BARE_JOIN;
    if (whole->shape != p.shape || !takes_cut(whole, is_bare, left)) {
        deliver_piece(e, node, port_for(e, p), left);
        return;
    }
    const lw_node *join = join_under(e, whole);
    const lw_shape *shape = lw_shape_of(e, node);
    const int axis = join->seam + shape->rank - e->shapes.at[join->shape].rank;
    const int64_t starts[] = {0, lw_seam_of(e, join), shape->dims[axis]};
    for (int side = 0; side < 2; side++) {
        const int piece =
            is_bare ? e->nodes.at[node].arguments[side]
                    : lw_cut(e, node, axis, starts[side], starts[side + 1] - starts[side]);
        if (e->status)
            return;
        const int64_t offset = p.offset + starts[side] * p.strides[axis];
        deliver_in_pieces(e, piece, (part){p.port, e->nodes.at[piece].shape, offset, p.strides},
                          left);
    }
}

static void deliver_to_port(aclOpExecutor *e, int node, int port, cuts *left)
{
    if (!e->nodes.at[node].has_seams || !e->shapes.at[e->ports.at[port].shape].count) {
        deliver_piece(e, node, port, left);
        return;
    }
    int64_t strides[LW_MAX_RANK];
    lw_strides_of(e, &e->ports.at[port], strides);
    deliver_in_pieces(e, node, (part){port, e->ports.at[port].shape, 0, strides}, left);
}
// NOLINTEND(misc-no-recursion)

static void deliver(aclOpExecutor *e, int node, int port)
{
    deliver_to_port(e, node, port,
                    &(cuts){MOST_CUTS_THROUGH_STEPS, MOST_CUTS_THROUGH_STEPS + e->nodes.count});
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
    const int window = lw_slice_output(e, port, axis, start, count, step);
    if (window == LW_NONE)
        return;
    node = lw_cast(e, node, e->ports.at[port].type);
    if (!e->status && fits(e, node, e->ports.at[window].shape, "the slice of the output", true))
        deliver(e, node, window);
}

void lw_write_view(aclOpExecutor *e, int node, int port, const lw_view *view)
{
    if (e->status)
        return;
    const int window = add_window(e, port, view);
    node = lw_cast(e, node, e->ports.at[port].type);
    if (!e->status)
        deliver(e, node, window);
}
