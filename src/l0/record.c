/* Recording: ports and nodes. */
#include <inttypes.h>
#include <string.h>

#include "cpu/cpu.h"
#include "l0/reports.h"
#include "l0/views.h"

enum { MOST_PORTS_RECALLED = 32 }; /* a tensor that comes again later than that gets another port */

__attribute__((cold)) static int refuse_tensor(aclOpExecutor *e, const aclTensor *t,
                                               const char *name)
{
    if (t->flaw == LW_DESTROYED) {
        e->status = lw_need_tensor(e->where, t, name);
        return LW_NONE;
    }
    lw_text shape = lw_shape_text(t->dims, t->rank), strides = lw_shape_text(t->strides, t->rank);
    if (t->type == LW_NO_DTYPE)
        return LW_REFUSE(e, "%s has dtype %s; accepted: %s", name,
                         lw_acl_dtype_text(t->acl_type).text, lw_dtypes_text(LW_ALL).text);
    if (t->flaw == LW_TOO_MANY_AXES)
        return LW_REFUSE(e, "%s has rank %" PRIu64 "; accepted: 0 to %d", name, t->rank,
                         LW_MAX_RANK);
    if (t->flaw == LW_NEGATIVE_DIM)
        return LW_REFUSE(e, "%s has shape %s; accepted: dimensions of 0 or more", name, shape.text);
    const char *fault = t->flaw == LW_TOO_LARGE ? "overflows: it must span fewer than 2^59 bytes"
                        : t->flaw == LW_OUTSIDE_STORAGE
                            ? "reaches outside its storage"
                            : "overlaps itself: each element of an output needs a place of its own";
    return LW_REFUSE(e, "%s (shape %s, strides %s, offset %" PRId64 ", storage %s) %s", name,
                     shape.text, strides.text, t->offset,
                     lw_shape_text(t->storage_dims, t->storage_rank).text, fault);
}

/* A blocked format is a permutation that we need not know: as in CANN, its elements are taken in
 * the order that they lie in. So nothing can broadcast to it or from it. */
static inline bool agrees_in_layout(aclOpExecutor *e, const aclTensor *t, int shape)
{
    if (t->count <= 1)
        return true;
    if (!e->layout.seen) {
        e->layout.seen = e->layout.blocked = true;
        e->layout.shape = shape;
        e->layout.padded_count = 0;
    }
    if (shape != e->layout.shape)
        e->layout.shape = LW_NONE;
    e->layout.blocked &= t->blocked;
    if (t->blocked && !e->layout.padded_count) {
        e->layout.format = t->format;
        e->layout.padded_count = t->padded_count;
    }
    if (!e->layout.padded_count)
        return true;
    const bool like_the_first =
        t->format == e->layout.format && t->padded_count == e->layout.padded_count;
    return e->layout.shape != LW_NONE && (!t->blocked || like_the_first);
}

static inline lw_port *add_port(aclOpExecutor *e, lw_port_kind kind, lw_dtype type, int shape)
{
    if (shape == LW_NONE || !LW_RESERVE(e, ports, 1))
        return NULL;
    lw_port *port = &e->ports.at[e->ports.count];
    port->base = e->ports.count++;
    port->has_windows = port->locates = false;
    port->node = port->writer = LW_NONE;
    port->kind = kind;
    port->type = type;
    port->shape = shape;
    port->plan = LW_NONE;
    port->dense = true;
    port->handle = NULL;
    port->first = 0;
    return port;
}

static inline lw_port *add_tensor(aclOpExecutor *e, lw_port_kind kind, const aclTensor *t,
                                  const char *name)
{
    if (t->type == LW_NO_DTYPE || t->flaw > (kind == LW_INPUT ? LW_OVERLAPS_ITSELF : LW_SOUND)) {
        refuse_tensor(e, t, name);
        return NULL;
    }
    lw_port *port = add_port(e, kind, t->type, lw_shape_number(e, t->dims, (int)t->rank));
    if (!port)
        return NULL;
    if (!agrees_in_layout(e, t, port->shape)) {
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "%s has format %s and shape %s; beside an operand of format %s, all need one "
                  "shape, and the blocked ones one format and storage",
                  name, lw_acl_format_text(t->format).text, lw_text_of_shape(e, port->shape).text,
                  lw_acl_format_text(e->layout.format).text);
        return NULL;
    }
    lw_set_port(port, kind, t, name);
    for (uint64_t axis = 0; !t->dense && axis < t->rank; axis++)
        port->strides[axis] = t->dims[axis] == 1 ? 0 : t->strides[axis] * t->unit;
    e->tensor_count++;
    return port;
}

/* Field by field, which is quicker than clearing it: the scheduler and the planner set their own notes. */
lw_node *lw_start_node(aclOpExecutor *e, lw_op op, lw_dtype type, int shape, int core)
{
    if (e->status || !LW_RESERVE(e, nodes, 1))
        return NULL;
    lw_node *node = &e->nodes.at[e->nodes.count];
    node->op = op;
    node->type = type;
    node->shape = shape;
    node->core = core;
    node->arity = node->arguments[0] = 0;
    node->view = node->seam = node->solo = node->port = node->first_user = node->last_view =
        LW_NONE;
    node->fold = 0;
    node->largest_input = 0;
    node->along = node->result = node->weight = node->depth = 0;
    node->weak = node->after_fold = node->has_seams = node->locates = false;
    return node;
}

static inline int node_for(aclOpExecutor *e, lw_port *port)
{
    lw_node *node =
        port ? lw_start_node(e, LW_OP_Cast, port->type, port->shape, port->shape) : NULL;
    if (!node)
        return LW_NONE;
    node->port = e->ports.count - 1;
    node->weak = port->kind == LW_CONSTANT || port->kind == LW_FAULT;
    node->largest_input = e->shapes.at[port->shape].count;
    return port->node = e->nodes.count++;
}

static bool same_view(const aclOpExecutor *e, const lw_port *a, const lw_port *b)
{
    return a->data == b->data && a->first == b->first && a->type == b->type &&
           a->shape == b->shape && a->dense == b->dense &&
           (a->dense || !memcmp(a->strides, b->strides,
                                (size_t)e->shapes.at[a->shape].rank * sizeof *a->strides));
}

static int core_shape_of(aclOpExecutor *e, const aclTensor *t)
{
    int64_t dims[LW_MAX_RANK];
    for (uint64_t axis = 0; axis < t->rank; axis++)
        dims[axis] = t->strides[axis] ? t->dims[axis] : 1;
    return lw_shape_number(e, dims, (int)t->rank);
}

static inline int read_tensor(aclOpExecutor *e, const aclTensor *tensor, const char *name)
{
    lw_port *port = e->status ? NULL : add_tensor(e, LW_INPUT, tensor, name);
    if (!port)
        return LW_NONE;
    int shape = port->shape;
    if (!port->dense && (port->shape = core_shape_of(e, tensor)) == LW_NONE)
        return LW_NONE;
    /* A handle that comes again is the same value, unless aclInitTensor has changed it. */
    const int first = port->base > MOST_PORTS_RECALLED ? port->base - MOST_PORTS_RECALLED : 0;
    for (const lw_port *earlier = e->ports.at + first; earlier < port; earlier++) {
        if (earlier->handle == tensor && earlier->kind == LW_INPUT && same_view(e, earlier, port) &&
            e->nodes.at[earlier->node].shape == shape) {
            e->ports.count--;
            return earlier->node;
        }
    }
    int node = node_for(e, port);
    if (node != LW_NONE)
        e->nodes.at[node].shape = shape;
    return node;
}

int lw_read(aclOpExecutor *e, const aclTensor *tensor, const char *name)
{
    int node = read_tensor(e, tensor, name);
    if (e->watched & LW_WATCH_REPORTS && !e->status)
        lw_mention_port(e, name, e->nodes.at[node].port, e->nodes.at[node].shape, tensor);
    return e->status ? LW_NONE : node;
}

int lw_read_by_strides(aclOpExecutor *e, const aclTensor *tensor, const char *name)
{
    aclTensor view;
    int64_t bytes[2];
    if (!lw_view_by_strides(tensor, &view, bytes))
        return lw_read(e, tensor, name);
    const int node = lw_read(e, &view, name);
    if (node != LW_NONE)
        e->ports.at[e->nodes.at[node].port].handle = (aclTensor *)tensor;
    return node;
}

void lw_skip_tensor(aclOpExecutor *e, const aclTensor *tensor, const char *name)
{
    e->tensor_count++;
    if (e->status || !tensor)
        return;
    if (tensor->flaw == LW_DESTROYED) {
        refuse_tensor(e, tensor, name);
        return;
    }
    lw_port *port = add_port(e, LW_INPUT, LW_BOOL, lw_shape_number(e, NULL, 0));
    if (port) {
        port->handle = (aclTensor *)tensor;
        port->name = name;
        port->data = NULL;
        port->low = port->high = 0;
    }
}

int lw_constant(aclOpExecutor *e, const void *value, lw_dtype type)
{
    if (e->status)
        return LW_NONE;
    char padded[16] = {0};
    memcpy(padded, value, (size_t)lw_size_of(type));
    for (int p = e->last_constant; p != LW_NONE; p = e->ports.at[p].next)
        if (e->ports.at[p].type == type && !memcmp(e->ports.at[p].constant, padded, sizeof padded))
            return e->ports.at[p].node;
    lw_port *port = add_port(e, LW_CONSTANT, type, lw_shape_number(e, NULL, 0));
    if (port) {
        memcpy(port->constant, padded, sizeof padded);
        port->next = e->last_constant;
        e->last_constant = port->base;
    }
    return node_for(e, port);
}

int lw_add_literal(aclOpExecutor *e, uint64_t count, int64_t **items)
{
    const int most = 1 << 28;
    if (count > (uint64_t)(most - e->literals.count))
        return LW_REFUSE(e, "an array has %" PRIu64 " values; accepted: at most %d", count, most);
    if (e->status || !LW_RESERVE(e, literals, (int)count))
        return LW_NONE;
    lw_port *port =
        add_port(e, LW_TEMPORARY, LW_I64, lw_shape_number(e, &(int64_t){(int64_t)count}, 1));
    if (!port)
        return LW_NONE;
    port->low = port->high = 0;
    port->first = e->literals.count * (int64_t)sizeof **items;
    *items = e->literals.at + e->literals.count;
    e->literals.count += (int)count;
    return node_for(e, port);
}

void lw_report_length(aclOpExecutor *e, int node, const aclTensor *out)
{
    lw_port *port =
        e->status ? NULL : add_port(e, LW_OUTPUT, LW_I64, lw_shape_number(e, &(int64_t){1}, 1));
    if (!port)
        return;
    memset(port->constant, 0, sizeof port->constant);
    port->low = port->high = 0;
    port->node = node;
    e->shortened.port = port->base;
    e->shortened.tensor = (aclTensor *)out;
    e->shortened.tensor->references++;
}

void lw_note_picks(aclOpExecutor *e, const aclTensor *tensor, int axis, int indices)
{
    if (e->status || e->nodes.at[indices].arity ||
        e->ports.at[e->nodes.at[indices].port].handle == tensor)
        return;
    e->picks.tensor = tensor;
    e->picks.axis = axis;
    e->picks.port = e->nodes.at[indices].port;
}

int lw_read_special(aclOpExecutor *e, lw_port_kind kind, int shape)
{
    if (e->status)
        return LW_NONE;
    for (const lw_port *p = e->ports.at; p < e->ports.at + e->ports.count; p++)
        if (p->kind == kind && p->shape == shape)
            return p->node;
    lw_port *port = add_port(e, kind, LW_I64, shape);
    if (port) {
        port->dense = false;
        memcpy(port->strides, lw_row_major_view(e, shape).strides, sizeof port->strides);
    }
    return node_for(e, port);
}

int lw_read_scalar(aclOpExecutor *e, const aclScalar *scalar, const char *name)
{
    if (scalar->type == LW_NO_DTYPE)
        return LW_REFUSE(e, "%s has dtype %s; accepted: %s", name,
                         lw_acl_dtype_text(scalar->acl_type).text, lw_dtypes_text(LW_ALL).text);
    return lw_read_value(e, scalar->value, scalar->type, name);
}

int lw_read_value(aclOpExecutor *e, const void *value, lw_dtype type, const char *name)
{
    int node = lw_constant(e, value, type);
    if (e->watched & LW_WATCH_REPORTS && !e->status)
        lw_mention_port(e, name, e->nodes.at[node].port, e->nodes.at[node].shape, NULL);
    return e->status ? LW_NONE : node;
}

static int evaluate(aclOpExecutor *e, lw_op op, lw_dtype result, int arity, const int *arguments)
{
    const void *in[LW_MAX_ARITY] = {NULL};
    for (int a = 0; a < arity; a++)
        in[a] = e->ports.at[e->nodes.at[arguments[a]].port].constant;
    char value[16];
    lw_cpu_evaluate(
        &(lw_step){.op = op, .type = e->nodes.at[arguments[arity - 1]].type, .result = result},
        value, in);
    return lw_constant(e, value, result);
}

static inline bool is_twin(const lw_node *a, const lw_node *b)
{
    return a->op == b->op && a->type == b->type &&
           !memcmp(a->arguments, b->arguments, sizeof a->arguments) && a->shape == b->shape &&
           a->core == b->core && a->view == b->view && a->seam == b->seam && a->along == b->along &&
           a->fold == b->fold && a->solo == b->solo && a->result == b->result &&
           a->locates == b->locates;
}

int lw_add_node(aclOpExecutor *e, lw_node *node, int arity, const int *arguments)
{
    if (!node)
        return LW_NONE;
    lw_node *const nodes = e->nodes.at;
    int latest = 0, weight = 1, depth = 0;
    const bool takes_wholes = node->along || node->solo != LW_NONE;
    bool after_fold = takes_wholes, has_seams = node->seam != LW_NONE;
    for (int a = 0; a < arity; a++) {
        latest = arguments[a] > latest ? arguments[a] : latest;
        const lw_node *argument = &nodes[arguments[a]];
        weight += argument->weight;
        depth = argument->depth > depth ? argument->depth : depth;
        if (argument->largest_input > node->largest_input)
            node->largest_input = argument->largest_input;
        after_fold |= argument->after_fold;
        has_seams |= argument->has_seams;
    }
    for (int a = 0; a < LW_MAX_ARITY; a++)
        node->arguments[a] = arguments[a < arity ? a : arity - 1];
    node->arity = arity;
    node->after_fold = after_fold;
    node->has_seams = has_seams && !takes_wholes && node->view == LW_NONE;
    node->depth = (uint8_t)(depth + (depth < UINT8_MAX));
    node->weight = (uint8_t)(weight < UINT8_MAX ? weight : UINT8_MAX);
    const int oldest = node->view == LW_NONE ? 0 : e->views.at[node->view].first_node;
    for (int twin = nodes[latest].first_user; twin >= oldest; twin = nodes[twin].next_user)
        if (is_twin(&nodes[twin], node))
            return twin;
    node->next_user = nodes[latest].first_user;
    return nodes[latest].first_user = e->nodes.count++;
}

int lw_record_as_given(aclOpExecutor *e, lw_op op, lw_dtype result, int arity, const int *arguments)
{
    if (e->status)
        return LW_NONE;
    const lw_node *first = &e->nodes.at[arguments[0]];
    int shape = first->shape, core = first->core;
    bool constant = first->weak;
    for (int a = 1; a < arity; a++) {
        const lw_node *argument = &e->nodes.at[arguments[a]];
        const int joint = lw_broadcast(e, shape, argument->shape);
        if (joint == LW_NONE)
            return LW_REFUSE(e, "shapes %s and %s do not broadcast",
                             lw_text_of_shape(e, shape).text,
                             lw_text_of_shape(e, argument->shape).text);
        shape = joint;
        core = e->status ? core : lw_broadcast(e, core, argument->core);
        constant &= argument->weak;
    }
    if (constant)
        return evaluate(e, op, result, arity, arguments);
    return lw_add_node(e, lw_start_node(e, op, result, shape, core), arity, arguments);
}

int lw_open_output(aclOpExecutor *e, const aclTensor *tensor, const char *name)
{
    const lw_port *port = e->status ? NULL : add_tensor(e, LW_OUTPUT, tensor, name);
    if (!port)
        return LW_NONE;
    e->output_count++;
    if (e->watched & LW_WATCH_REPORTS)
        lw_mention_port(e, name, port->base, port->shape, tensor);
    return e->status ? LW_NONE : port->base;
}

int lw_add_window(aclOpExecutor *e, int port, int shape, int64_t offset, const int64_t *strides)
{
    lw_port *window = add_port(e, e->ports.at[port].kind, e->ports.at[port].type, shape);
    if (!window)
        return LW_NONE;
    window->base = e->ports.at[port].base;
    e->ports.at[window->base].has_windows = true;
    window->dense = false;
    window->first = e->ports.at[port].first + offset;
    memcpy(window->strides, strides, (size_t)e->shapes.at[shape].rank * sizeof *strides);
    return e->ports.count - 1;
}
