/* Divides the graph into passes, in an order that their dependencies allow.
 *
 * A fold runs once, in the first pass over its rows that comes late enough. An output joins a pass of
 * its shape in the same way. Other steps run in every pass that needs them, unless they are *stored*
 * in a temporary: the source of a view, a small value that is broadcast into a large one, what a
 * later pass needs of a fold, and the end of a chain that many passes need. A join is a temporary too,
 * which its arguments are written to as they would be to outputs. A solo is a pass of its own, whose
 * arguments and results are stored.
 *
 * A node's *home* is the last pass that it depends on, and for a fold or a stored node the pass that
 * computes it. It is *at home* if it can be computed in that pass itself, and there *late* if it
 * needs a finished Reduce. Its *demand* is the element count of the largest pass that needs it. */
#include <limits.h>
#include <string.h>

#include "l0/views.h"

enum {
    LEAST_DEMAND_WORTH_A_PASS = 256,
    SMALL_TEMPORARY_BYTES = 256 << 10,
    LARGE_TEMPORARY_RATIO = 16, /* a larger one must be this many times smaller than the output */
    MOST_COMPUTATIONS = 4, /* of one step; a layer norm of long f64 rows takes as many passes */
    /* A short chain gains little by company, and a plan with thousands of operands runs badly. So it
     * joins only a recent pass, and one that is not full. */
    RECENT_PASSES = 64,
    WRITES_OF_FULL_PASS = 32,
    MOST_FREE_STEPS = 4 /* a chain so short may be computed any number of times */
};

static int64_t count_of(const aclOpExecutor *e, int shape) { return e->shapes.at[shape].count; }

static bool is_delivered(const aclOpExecutor *e, const lw_port *port)
{
    return port->kind == LW_OUTPUT && port->node != LW_NONE && count_of(e, port->shape);
}

static void raise_demand(lw_node *node, int64_t demand)
{
    node->demand = demand > node->demand ? demand : node->demand;
    node->uses++;
}

static bool deserves_temporary(const lw_node *node, int64_t count)
{
    return node->demand >= LEAST_DEMAND_WORTH_A_PASS && node->demand / 2 >= count &&
           (count <= SMALL_TEMPORARY_BYTES / lw_size_of(node->type) ||
            node->demand / LARGE_TEMPORARY_RATIO >= count);
}

static void demand_wholes(aclOpExecutor *e, const lw_node *solo)
{
    for (int a = 0; a < solo->arity; a++) {
        lw_node *argument = &e->nodes.at[solo->arguments[a]];
        argument->needs_memory |= a || !e->solos.at[solo->solo].updates;
        raise_demand(argument, count_of(e, argument->shape));
    }
}

/* Afterwards a node that nothing needs has no demand. Returns whether any depends on a fold. */
static bool find_demands(aclOpExecutor *e)
{
    lw_node *const nodes = e->nodes.at;
    for (lw_node *node = nodes; node < nodes + e->nodes.count; node++) {
        node->needs_memory = node->stored = node->at_home = node->late = false;
        node->home = node->plan = LW_NONE;
        node->needed = (lw_pass_set){INT_MAX, LW_NONE, 0};
        node->port = node->arity ? LW_NONE : node->port;
        node->demand = node->uses = 0;
    }
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (is_delivered(e, port))
            raise_demand(&nodes[port->node], count_of(e, port->shape));
    bool has_folds = false;
    for (int n = e->nodes.count - 1; n >= 0; n--) {
        lw_node *node = &nodes[n], *first = &nodes[node->arguments[0]];
        if (!node->demand || !node->arity)
            continue;
        has_folds |= node->after_fold;
        if (node->solo != LW_NONE) {
            demand_wholes(e, node);
            continue;
        }
        if (node->along || node->view != LW_NONE) {
            node->demand = count_of(e, first->shape);
            first->needs_memory |= node->view != LW_NONE;
        } else if (node->needs_memory || deserves_temporary(node, count_of(e, node->core))) {
            node->demand = count_of(e, node->core);
            node->stored = true;
        }
        for (int a = 0; a < node->arity; a++) {
            lw_node *argument = &nodes[node->arguments[a]];
            raise_demand(argument,
                         node->seam == LW_NONE ? node->demand : count_of(e, argument->shape));
        }
    }
    return has_folds;
}

static int add_pass(aclOpExecutor *e, lw_pass pass)
{
    if (e->status || !LW_RESERVE(e, passes, 1))
        return LW_NONE;
    e->passes.at[e->passes.count] = pass;
    return e->passes.count++;
}

/* Whether a node that is at home can give a value of this shape there. */
static bool suits(const lw_pass *pass, const lw_node *node, int shape)
{
    if (shape == pass->shape)
        return !node->late || pass->may_revisit;
    return shape == pass->row_shape;
}

/* The pass that writes a node to memory of this shape. */
static int pass_to_write(aclOpExecutor *e, const lw_node *node, int shape)
{
    if (node->at_home && suits(&e->passes.at[node->home], node, shape))
        return node->home;
    const bool is_short = node->weight <= MOST_FREE_STEPS;
    int first = node->home + 1;
    if (is_short && first < e->passes.count - RECENT_PASSES)
        first = e->passes.count - RECENT_PASSES;
    for (int p = first; p < e->passes.count; p++) {
        lw_pass *pass = &e->passes.at[p];
        if (pass->shape == shape && (!is_short || pass->writes < WRITES_OF_FULL_PASS)) {
            pass->writes++;
            return p;
        }
    }
    return add_pass(e, (lw_pass){.shape = shape, .row_shape = shape, .solo = LW_NONE, .writes = 1});
}

static int pass_to_fold(aclOpExecutor *e, const lw_node *fold, int64_t longest_row)
{
    const int shape = e->nodes.at[fold->arguments[0]].shape;
    const bool may_stay = fold->at_home && suits(&e->passes.at[fold->home], fold, shape);
    for (int p = fold->home + !may_stay; p < e->passes.count; p++)
        if (e->passes.at[p].shape == shape && e->passes.at[p].along == fold->along)
            return p;
    const bool may_revisit = lw_length_along(&e->shapes.at[shape], fold->along) <= longest_row;
    return add_pass(e, (lw_pass){shape, lw_collapse(e, shape, fold->along), fold->along,
                                 may_revisit, .solo = LW_NONE});
}

static void add_temporary(aclOpExecutor *e, lw_node *node)
{
    const int64_t most_bytes = INT64_MAX / 4, count = count_of(e, node->core);
    if (count > (most_bytes - e->temporary_bytes) / lw_size_of(node->type))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "a temporary of shape %s is too large",
                  lw_text_of_shape(e, node->core).text);
    if (e->status || !LW_RESERVE(e, ports, 1))
        return;
    node->stored = true;
    node->port = e->ports.count++;
    e->ports.at[node->port] = (lw_port){.kind = LW_TEMPORARY,
                                        .type = node->type,
                                        .shape = node->core,
                                        .node = (int)(node - e->nodes.at),
                                        .base = node->port,
                                        .writer = node->home,
                                        .dense = true};
    e->temporary_bytes += lw_room_for(e, &e->ports.at[node->port]);
}

static void add_window(aclOpExecutor *e, lw_node *node)
{
    const lw_node *source = &e->nodes.at[node->arguments[0]];
    lw_view laid;
    lw_lay_view_over_port(e, &e->views.at[node->view].view, source->shape, source->port, &laid);
    node->port = source->weak
                     ? source->port
                     : lw_add_window(e, source->port, node->core, laid.offset, laid.strides);
    if (node->locates && !e->status) {
        e->ports.at[node->port].locates = true;
        e->ports.at[node->port].type = node->type;
    }
}

/* Its ports are the temporary, and then a window for each argument. */
static void add_joined_temporary(aclOpExecutor *e, lw_node *join)
{
    add_temporary(e, join);
    if (e->status)
        return;
    lw_port *whole = &e->ports.at[join->port];
    int64_t strides[LW_MAX_RANK];
    lw_strides_of(e, whole, strides);
    whole->writer = LW_NONE;
    join->stored = join->at_home = false;
    for (int side = 0; side < 2; side++) {
        const lw_node *argument = &e->nodes.at[join->arguments[side]];
        const int writer = pass_to_write(e, argument, argument->shape);
        const int window = lw_add_window(e, join->port, argument->shape,
                                         side * lw_seam_of(e, join) * strides[join->seam], strides);
        if (e->status)
            return;
        e->ports.at[window].node = join->arguments[side];
        e->ports.at[window].writer = writer;
        join->home = writer > join->home ? writer : join->home;
    }
}

static lw_pass_set only(int pass) { return (lw_pass_set){pass, pass, (uint64_t)1 << (pass & 63)}; }

static void need_in(lw_node *node, lw_pass_set passes)
{
    lw_pass_set *needed = &node->needed;
    needed->first = passes.first < needed->first ? passes.first : needed->first;
    needed->last = passes.last > needed->last ? passes.last : needed->last;
    needed->residues |= passes.residues;
}

/* The output that is all that uses a node, if there is one of its shape. */
static int sole_output(const aclOpExecutor *e, const lw_node *node)
{
    for (int p = 0; node->uses == 1 && p < e->ports.count; p++) {
        const lw_port *port = &e->ports.at[p];
        if (port->kind == LW_OUTPUT && port->node == node - e->nodes.at &&
            port->shape == node->shape)
            return p;
    }
    return LW_NONE;
}

/* Whether the node is what a port holds before the call, because its tensor is an input too. */
static bool is_there_already(const aclOpExecutor *e, const lw_node *node, const lw_port *port)
{
    if (node->port == LW_NONE || port->kind != LW_OUTPUT)
        return false;
    const lw_port *own = &e->ports.at[node->port];
    int64_t strides[2][LW_MAX_RANK] = {{0}};
    lw_strides_of(e, own, strides[0]);
    lw_strides_of(e, port, strides[1]);
    return own->kind == LW_INPUT &&
           e->ports.at[own->base].handle == e->ports.at[port->base].handle &&
           own->shape == port->shape && own->first == port->first &&
           !memcmp(strides[0], strides[1], sizeof *strides);
}

/* For a solo that updates its result: an earlier pass writes what that starts as, through a window. */
static void write_start(aclOpExecutor *e, const lw_node *solo)
{
    lw_node *start = &e->nodes.at[solo->arguments[0]];
    if (e->status || is_there_already(e, start, &e->ports.at[solo->port]))
        return;
    int64_t strides[LW_MAX_RANK];
    lw_strides_of(e, &e->ports.at[solo->port], strides);
    const int writer = pass_to_write(e, start, solo->shape);
    const int window = lw_add_window(e, solo->port, solo->shape, 0, strides);
    if (e->status)
        return;
    e->ports.at[window].node = solo->arguments[0];
    e->ports.at[window].writer = writer;
    need_in(start, only(writer));
}

static void add_solo(aclOpExecutor *e, lw_node *node)
{
    node->stored = true;
    node->port = sole_output(e, node);
    if (node->port == LW_NONE)
        add_temporary(e, node);
    if (e->solos.at[node->solo].updates)
        write_start(e, node);
    const lw_node *first = node - node->result;
    for (const lw_node *sibling = first; sibling < node; sibling++)
        node->home = sibling->demand ? sibling->home : node->home;
    if (node->home == LW_NONE)
        node->home = add_pass(
            e,
            (lw_pass){.shape = LW_NONE, .row_shape = LW_NONE, .solo = (int)(first - e->nodes.at)});
    if (!e->status)
        e->ports.at[node->port].writer = node->home;
}

static void inherit_home(const aclOpExecutor *e, lw_node *node)
{
    for (int a = 0; a < node->arity; a++) {
        const lw_node *argument = &e->nodes.at[node->arguments[a]];
        if (argument->home > node->home) {
            node->home = argument->home;
            node->at_home = argument->at_home;
            node->late = argument->late;
        } else if (argument->home == node->home) {
            node->at_home &= argument->at_home;
            node->late |= argument->late;
        }
    }
}

static void move_home(lw_node *node, int pass)
{
    node->late &= pass == node->home;
    node->home = pass;
    node->at_home = true;
}

static void find_home(aclOpExecutor *e, lw_node *node, int64_t longest_row)
{
    if (node->seam != LW_NONE) {
        add_joined_temporary(e, node);
        return;
    }
    if (node->solo != LW_NONE) {
        add_solo(e, node);
        return;
    }
    inherit_home(e, node);
    if (node->view != LW_NONE) {
        node->at_home = false;
        add_window(e, node);
        return;
    }
    if (node->along) {
        move_home(node, pass_to_fold(e, node, longest_row));
        node->late |= node->op == LW_OP_Reduce;
    } else {
        node->at_home = node->at_home && suits(&e->passes.at[node->home], node, node->shape);
    }
    /* A small value beside its fold is computed once a row, and stored later if need be. */
    node->stored = node->needs_memory || (node->stored && !(node->at_home && node->after_fold));
    if (node->stored && !e->status) {
        move_home(node, pass_to_write(e, node, node->core));
        add_temporary(e, node);
    }
}

/* A later pass gets a fold's result from memory, with the steps on it that have one value a row. */
static bool outlives_its_fold(const aclOpExecutor *e, const lw_node *node)
{
    if (!node->after_fold || node->needed.last <= node->home)
        return false;
    const lw_pass *home = &e->passes.at[node->home];
    return node->along || (node->at_home && home->along && node->core == home->row_shape);
}

/* Otherwise each pass of an iteration would start from the inputs, in quadratic time. */
static bool is_computed_too_often(const aclOpExecutor *e, const lw_node *node)
{
    return __builtin_popcountll(node->needed.residues) > MOST_COMPUTATIONS &&
           node->weight > MOST_FREE_STEPS && e->passes.at[node->needed.first].shape == node->core;
}

/* All the pairs of two tensors' elements may not fit in memory, so such a value is computed again. */
static int64_t most_elements_to_store(const aclOpExecutor *e, int given_ports)
{
    int64_t most = SMALL_TEMPORARY_BYTES / sizeof(double);
    for (const lw_port *port = e->ports.at; port < e->ports.at + given_ports; port++)
        if (port->kind != LW_COUNTER && count_of(e, port->shape) > most)
            most = count_of(e, port->shape);
    return most;
}

static void store_for_later_passes(aclOpExecutor *e, int64_t most_elements)
{
    for (int n = e->nodes.count - 1; n >= 0; n--) {
        lw_node *node = &e->nodes.at[n];
        if (!node->demand || !node->arity || node->view != LW_NONE || node->solo != LW_NONE)
            continue;
        if (node->seam != LW_NONE) {
            for (int side = 0; side < 2; side++)
                need_in(&e->nodes.at[node->arguments[side]],
                        only(e->ports.at[node->port + 1 + side].writer));
            continue;
        }
        if (!node->stored && outlives_its_fold(e, node)) {
            add_temporary(e, node);
        } else if (!node->stored && is_computed_too_often(e, node) &&
                   count_of(e, node->core) <= most_elements) {
            move_home(node, node->needed.first);
            add_temporary(e, node);
        }
        const lw_pass_set computing = node->stored || node->along ? only(node->home) : node->needed;
        for (int a = 0; a < node->arity; a++)
            need_in(&e->nodes.at[node->arguments[a]], computing);
    }
}

void lw_schedule(aclOpExecutor *e, int64_t longest_row)
{
    e->passes.count = 0;
    e->temporary_bytes = lw_room_for_literals(e);
    const int given_ports = e->ports.count;
    const bool has_folds = find_demands(e);
    /* What needs no fold comes first, so that it never comes between a fold and the steps after it. */
    for (int after_fold = 0; after_fold <= has_folds; after_fold++)
        for (lw_node *node = e->nodes.at; node < e->nodes.at + e->nodes.count && !e->status; node++)
            if (node->demand && node->arity && node->after_fold == after_fold)
                find_home(e, node, longest_row);
    for (lw_port *port = e->ports.at; port < e->ports.at + given_ports && !e->status; port++) {
        if (is_delivered(e, port) && e->nodes.at[port->node].port != port - e->ports.at) {
            port->writer = pass_to_write(e, &e->nodes.at[port->node], port->shape);
            if (!e->status)
                need_in(&e->nodes.at[port->node], only(port->writer));
        }
    }
    if (has_folds && !e->status)
        store_for_later_passes(e, most_elements_to_store(e, given_ports));
}
