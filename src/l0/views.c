/* View nodes, and the two rules that keep them from costing a pass.
 *
 * A view of an input is a window on its port. A view of steps is *pushed down*: it becomes the steps on
 * views of their arguments. So is a view of a join. A fold cannot be seen through, so a reshape of what
 * follows one is *pulled up*: steps on it become a reshape of steps, until an output takes it as a window.
 * Any view that is left reads its source from a temporary. */
#include "l0/views.h"

#include <string.h>

/* Views that overlap each compute the steps again, so one that *repeats* them passes through few. */
enum { MOST_REPEATED_STEPS = 64 };

static bool are_equal(const lw_view *a, const lw_view *b)
{
    return a->shape == b->shape && a->offset == b->offset &&
           !memcmp(a->strides, b->strides, sizeof a->strides);
}

static bool only_reshapes(const aclOpExecutor *e, const lw_view *view, int source)
{
    const lw_view whole = lw_row_major_view(e, view->shape);
    return e->shapes.at[view->shape].count == lw_shape_of(e, source)->count &&
           are_equal(view, &whole);
}

static bool changes_nothing(const aclOpExecutor *e, const lw_view *view, int source)
{
    return view->shape == e->nodes.at[source].shape && only_reshapes(e, view, source);
}

/* A temporary has its node's core shape, and any view can be laid over a whole one. */
static bool can_be_viewed(const aclOpExecutor *e, int source, const lw_view *view)
{
    const lw_node *node = &e->nodes.at[source];
    if (node->arity)
        return node->view == LW_NONE && node->core == node->shape;
    return lw_lay_view_over_port(e, view, node->shape, node->port, &(lw_view){0});
}

static int number_of(aclOpExecutor *e, const lw_view *view)
{
    if (e->status || !LW_RESERVE(e, views, 1))
        return LW_NONE;
    uint64_t way = lw_hash((uint64_t)view->offset << 20 ^ (uint64_t)view->shape, view->strides,
                           e->shapes.at[view->shape].rank);
    int root = e->views.count ? 0 : LW_NONE, *link = &root;
    for (; *link != LW_NONE; way <<= 1) {
        if (are_equal(&e->views.at[*link].view, view))
            return *link;
        link = &e->views.at[*link].branches[way >> 63];
    }
    e->views.at[e->views.count] = (lw_stored_view){*view, {LW_NONE, LW_NONE}, e->nodes.count};
    return *link = e->views.count++;
}

static int add_view_node(aclOpExecutor *e, int source, const lw_view *view, bool locates)
{
    const int number = number_of(e, view);
    if (number == LW_NONE)
        return LW_NONE;
    lw_axes repeating = 0;
    for (int axis = 0; axis < e->shapes.at[view->shape].rank; axis++)
        repeating |= (lw_axes)!view->strides[axis] << axis;
    const int core = lw_collapse(e, view->shape, repeating);
    lw_node *node = lw_start_node(e, LW_OP_Cast, locates ? LW_I64 : e->nodes.at[source].type,
                                  view->shape, core);
    if (node) {
        node->view = number;
        node->locates = locates;
    }
    return lw_add_node(e, node, 1, &source);
}

int lw_add_copy(aclOpExecutor *e, int source, int shape, int core)
{
    return lw_add_node(e, lw_start_node(e, LW_OP_Cast, e->nodes.at[source].type, shape, core), 1,
                       &source);
}

static lw_view broadcasting_view(const aclOpExecutor *e, int from, int to)
{
    const lw_view own = lw_row_major_view(e, from);
    const int rank = e->shapes.at[from].rank;
    lw_view view = {.shape = to};
    memcpy(view.strides + (e->shapes.at[to].rank - rank), own.strides,
           (size_t)rank * sizeof *own.strides);
    return view;
}

static bool lay_over_argument(const aclOpExecutor *e, const lw_node *node, int a,
                              const lw_view *view, lw_view *laid)
{
    const lw_view spread = broadcasting_view(e, e->nodes.at[node->arguments[a]].shape, node->shape);
    return lw_lay_view_over(e, view, node->shape, spread.strides, laid);
}

/* The view's elements as indices along the join's seam. False unless they rise by one along at most one of
 * its axes, which is then *axis. */
static bool lay_over_seam(const aclOpExecutor *e, const lw_node *join, const lw_view *view,
                          int64_t *first, int *axis)
{
    int64_t unit[LW_MAX_RANK] = {0};
    unit[join->seam] = 1;
    lw_view indices;
    bool is_plain = lw_lay_view_over(e, view, join->shape, unit, &indices);
    *first = indices.offset;
    *axis = LW_NONE;
    for (int i = 0; i < e->shapes.at[view->shape].rank; i++) {
        is_plain &= !indices.strides[i] || (indices.strides[i] == 1 && *axis == LW_NONE);
        *axis = indices.strides[i] ? i : *axis;
    }
    return is_plain;
}

/* A view of a view node, as one of that node's source. */
static bool compose(const aclOpExecutor *e, const lw_node *node, const lw_view *view, lw_view *laid)
{
    const lw_view *inner = &e->views.at[node->view].view;
    const bool can = lw_lay_view_over(e, view, node->shape, inner->strides, laid);
    laid->offset += inner->offset;
    return can;
}

/* Addresses cannot be stored, since their source would not be kept for them. */
static bool keeps_addresses(const aclOpExecutor *e, const lw_node *addresses, const lw_view *view)
{
    lw_view laid;
    return compose(e, addresses, view, &laid) && can_be_viewed(e, addresses->arguments[0], &laid);
}

static bool can_push_down(const aclOpExecutor *e, const lw_node *node, const lw_view *view,
                          bool repeats)
{
    bool can =
        node->arity && node->view == LW_NONE && (!node->after_fold || node->has_seams) &&
        (repeats ? node->weight <= MOST_REPEATED_STEPS : node->depth <= LW_LONGEST_PUSHED_CHAIN);
    if (can && node->seam != LW_NONE)
        return lay_over_seam(e, node, view, &(int64_t){0}, &(int){0});
    for (int a = 0; can && a < node->arity; a++) {
        const lw_node *argument = &e->nodes.at[node->arguments[a]];
        lw_view laid;
        can = lay_over_argument(e, node, a, view, &laid) &&
              (!argument->locates || keeps_addresses(e, argument, &laid));
    }
    return can;
}

/* The view's indices from `start` on, along one of its axes. */
static lw_view narrowed(aclOpExecutor *e, lw_view view, int axis, int64_t start, int64_t count)
{
    lw_shape shape = e->shapes.at[view.shape];
    shape.dims[axis] = count;
    view.shape = lw_shape_number(e, shape.dims, shape.rank);
    view.offset += start * view.strides[axis];
    view.strides[axis] *= count > 1;
    return view;
}

// NOLINTBEGIN(misc-no-recursion): LW_LONGEST_PUSHED_CHAIN bounds it
/* For a view of a join that lies within one of its arguments. */
static int view_of_side(aclOpExecutor *e, const lw_node *join, int side, const lw_view *view,
                        bool repeats)
{
    if (e->status)
        return LW_NONE;
    const lw_view own = lw_row_major_view(e, e->nodes.at[join->arguments[side]].shape);
    lw_view laid;
    lw_lay_view_over(e, view, join->shape, own.strides, &laid);
    laid.offset -= side * lw_seam_of(e, join) * own.strides[join->seam];
    return lw_view_of(e, join->arguments[side], &laid, repeats);
}

static int push_through_join(aclOpExecutor *e, const lw_node *join, const lw_view *view,
                             bool repeats)
{
    int64_t first = 0;
    int axis = LW_NONE;
    lay_over_seam(e, join, view, &first, &axis);
    const int64_t count = axis == LW_NONE ? 1 : e->shapes.at[view->shape].dims[axis],
                  before = lw_seam_of(e, join) - first;
    if (before <= 0 || before >= count)
        return view_of_side(e, join, before <= 0, view, repeats);
    const lw_view sides[] = {narrowed(e, *view, axis, 0, before),
                             narrowed(e, *view, axis, before, count - before)};
    const int left = view_of_side(e, join, 0, &sides[0], repeats);
    return lw_join(e, left, view_of_side(e, join, 1, &sides[1], repeats), axis);
}

static int push_through_step(aclOpExecutor *e, const lw_node *node, const lw_view *view,
                             bool repeats)
{
    int arguments[LW_MAX_ARITY] = {0};
    for (int a = 0; a < node->arity && !e->status; a++) {
        lw_view laid;
        lay_over_argument(e, node, a, view, &laid);
        const int argument = node->arguments[a];
        arguments[a] =
            e->nodes.at[argument].weak ? argument : lw_view_of(e, argument, &laid, repeats);
    }
    return lw_record_as_given(e, node->op, node->type, node->arity, arguments);
}

/* A node that several steps use gets the same view from each, so it remembers the last. */
static int push_down(aclOpExecutor *e, int source, const lw_view *view, bool repeats)
{
    const lw_node node = e->nodes.at[source];
    const int number = number_of(e, view);
    if (number == LW_NONE || number == node.last_view)
        return e->status ? LW_NONE : node.as_viewed;
    const int result = node.seam == LW_NONE ? push_through_step(e, &node, view, repeats)
                                            : push_through_join(e, &node, view, repeats);
    e->nodes.at[source].last_view = number;
    return e->nodes.at[source].as_viewed = result;
}

int lw_view_of(aclOpExecutor *e, int source, const lw_view *view, bool repeats)
{
    if (e->status)
        return LW_NONE;
    const lw_node node = e->nodes.at[source];
    e->uses_axes = true;
    if (changes_nothing(e, view, source))
        return source;
    if (!e->shapes.at[view->shape].count) /* never computed */
        return add_view_node(e, lw_constant(e, (char[16]){0}, node.type),
                             &(lw_view){.shape = view->shape}, false);
    if (lw_shape_of(e, source)->count == INT64_MAX || e->shapes.at[view->shape].count == INT64_MAX)
        return LW_REFUSE(e, "a view between shapes %s and %s has too many elements",
                         lw_text_of_shape(e, node.shape).text,
                         lw_text_of_shape(e, view->shape).text);

    lw_view laid;
    if (node.view != LW_NONE && compose(e, &node, view, &laid)) {
        if (changes_nothing(e, &laid, node.arguments[0]) && !node.locates &&
            !e->nodes.at[node.arguments[0]].weak)
            return node.arguments[0];
        if (can_be_viewed(e, node.arguments[0], &laid))
            return add_view_node(e, node.arguments[0], &laid, node.locates);
    }
    if (can_push_down(e, &node, view, repeats))
        return push_down(e, source, view, repeats);
    if (!can_be_viewed(e, source, view))
        source = lw_add_copy(e, source, node.shape, node.shape);
    return add_view_node(e, source, view, false);
}
// NOLINTEND(misc-no-recursion)

int lw_with_shape(aclOpExecutor *e, int node, int shape)
{
    if (e->status)
        return LW_NONE;
    const lw_view view = lw_row_major_view(e, shape);
    return lw_view_of(e, node, &view, false);
}

int lw_spread_to(aclOpExecutor *e, int node, int shape)
{
    e->uses_axes = true;
    if (e->nodes.at[node].shape == shape)
        return node;
    if (e->nodes.at[node].after_fold)
        return lw_add_copy(e, node, shape, e->nodes.at[node].core);
    const lw_view view = broadcasting_view(e, e->nodes.at[node].shape, shape);
    return lw_view_of(e, node, &view, true);
}

int lw_locate(aclOpExecutor *e, int source, int axis, int width, int64_t *pitch)
{
    if (e->status)
        return LW_NONE;
    const lw_node node = e->nodes.at[source];
    const lw_port_kind kind = lw_port_under(e, &node);
    lw_view whole = lw_row_major_view(e, node.shape);
    if ((kind != LW_INPUT && kind != LW_TEMPORARY) ||
        (node.view == LW_NONE && !can_be_viewed(e, source, &whole))) {
        source = lw_add_copy(e, source, node.shape, node.shape);
    } else if (node.view != LW_NONE) {
        source = node.arguments[0];
        whole = e->views.at[node.view].view;
    }
    *pitch = whole.strides[axis] * lw_size_of(node.type);
    if (kind == LW_INPUT) {
        const lw_node *input = &e->nodes.at[source];
        lw_view in_bytes;
        lw_lay_view_over_port(e, &whole, input->shape, input->port, &in_bytes);
        *pitch = in_bytes.strides[axis];
    }

    const lw_shape shape = e->shapes.at[node.shape];
    lw_view firsts = {.offset = whole.offset};
    int64_t dims[LW_MAX_RANK];
    for (int i = 0; i < shape.rank - 1 + width; i++) {
        const int own = i < axis ? i : i + 1 - width;
        const bool is_new = i >= axis && i < axis + width;
        dims[i] = is_new ? 1 : shape.dims[own];
        firsts.strides[i] = is_new ? 0 : whole.strides[own];
    }
    firsts.shape = lw_shape_number(e, dims, shape.rank - 1 + width);
    e->uses_axes = true;
    return e->status ? LW_NONE : add_view_node(e, source, &firsts, true);
}

int lw_source_of_reshape(const aclOpExecutor *e, int node)
{
    const lw_node *n = &e->nodes.at[node];
    const bool is_one = n->view != LW_NONE && e->nodes.at[n->arguments[0]].arity &&
                        only_reshapes(e, &e->views.at[n->view].view, n->arguments[0]);
    return is_one ? n->arguments[0] : LW_NONE;
}

/* The argument that is a reshape to be pulled up, and to whose shape the others broadcast. */
static int find_reshape(aclOpExecutor *e, int arity, const int *arguments)
{
    int shape = e->nodes.at[arguments[0]].shape;
    for (int a = 1; a < arity && shape != LW_NONE; a++)
        shape = lw_broadcast(e, shape, e->nodes.at[arguments[a]].shape);
    for (int a = 0; a < arity; a++)
        if (e->nodes.at[arguments[a]].shape == shape && e->nodes.at[arguments[a]].after_fold &&
            lw_source_of_reshape(e, arguments[a]) != LW_NONE)
            return arguments[a];
    return LW_NONE;
}

int lw_record(aclOpExecutor *e, lw_op op, lw_dtype result, int arity, const int *arguments)
{
    const int reshape = e->views.count && !e->status ? find_reshape(e, arity, arguments) : LW_NONE;
    if (reshape == LW_NONE)
        return lw_record_as_given(e, op, result, arity, arguments);
    const int outer = e->nodes.at[reshape].shape,
              inner = e->nodes.at[e->nodes.at[reshape].arguments[0]].shape;
    int under[LW_MAX_ARITY] = {0};
    for (int a = 0; a < arity && !e->status; a++) {
        const bool is_scalar =
            !lw_shape_of(e, arguments[a])->rank && !e->nodes.at[arguments[a]].after_fold;
        under[a] = is_scalar ? arguments[a]
                             : lw_with_shape(e, lw_spread_to(e, arguments[a], outer), inner);
    }
    return lw_with_shape(e, lw_record_as_given(e, op, result, arity, under), outer);
}

int lw_store(aclOpExecutor *e, int node)
{
    if (e->status || !lw_shape_of(e, node)->count)
        return node;
    e->uses_axes = true;
    const int shape = e->nodes.at[node].shape;
    const lw_view view = lw_row_major_view(e, shape);
    return add_view_node(e, lw_add_copy(e, node, shape, shape), &view, false);
}
