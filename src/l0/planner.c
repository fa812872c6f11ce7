/* Turns the recorded graph into plans: one for each shape that has to be written.
 *
 * Ordinarily that is one. A value much smaller than what it is broadcast into gets a temporary and
 * is computed first, so that it is not computed again for every element of the larger shape. */
#include "l0/reports.h"

enum {
    LEAST_DEMAND_WORTH_A_PLAN = 256,
    SMALL_TEMPORARY_BYTES = 256 << 10,
    LARGE_TEMPORARY_RATIO = 16 /* a larger one must be this many times smaller than the output */
};

static int64_t count_of(const aclOpExecutor *e, int shape) { return e->shapes.at[shape].count; }

static bool is_written(const lw_port *port) { return port->kind >= LW_TEMPORARY; }

static void raise_demand(lw_node *node, int64_t demand)
{
    node->demand = demand > node->demand ? demand : node->demand;
}

static bool deserves_temporary(const lw_node *node, int64_t count)
{
    return node->arity && node->demand >= LEAST_DEMAND_WORTH_A_PLAN && node->demand / 2 >= count &&
           (count <= SMALL_TEMPORARY_BYTES / lw_size_of(node->type) ||
            node->demand / LARGE_TEMPORARY_RATIO >= count);
}

/* A node's demand is the element count of the largest plan that needs it. */
static void add_temporaries(aclOpExecutor *e)
{
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (port->kind == LW_OUTPUT)
            raise_demand(&e->nodes.at[port->node], count_of(e, port->shape));
    int64_t bytes = 0;
    for (int n = e->nodes.count - 1; n >= 0; n--) {
        lw_node *node = &e->nodes.at[n];
        int64_t count = count_of(e, node->core);
        if (deserves_temporary(node, count) && bytes < INT64_MAX / 2 && LW_RESERVE(e, ports, 1)) {
            node->port = e->ports.count++;
            node->demand = count;
            e->ports.at[node->port] = (lw_port){.kind = LW_TEMPORARY,
                                                .type = node->type,
                                                .shape = node->core,
                                                .node = n,
                                                .dense = true,
                                                .first = bytes};
            bytes += (count * lw_size_of(node->type) + 63) / 64 * 64;
        }
        for (int a = 0; a < node->arity; a++)
            raise_demand(&e->nodes.at[node->arguments[a]], node->demand);
    }
    e->temporary_bytes = bytes;
}

/* Since all its operands share it, a blocked layout is one dense run, padding included. */
static void flatten_blocked_shapes(aclOpExecutor *e)
{
    for (lw_shape *s = e->shapes.at; s < e->shapes.at + e->shapes.count; s++) {
        s->rank = s->count != 1;
        s->dims[0] = s->count = s->count > 1 ? e->layout.padded_count : s->count;
    }
}

/* Smaller shapes first, since values only ever flow into shapes that they broadcast to. */
static int next_shape(const aclOpExecutor *e)
{
    const lw_shape *best = NULL;
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++) {
        const lw_shape *s = &e->shapes.at[port->shape];
        if (is_written(port) && !s->planned && s->count &&
            (!best || s->count < best->count || (s->count == best->count && s->rank < best->rank)))
            best = s;
    }
    return best ? (int)(best - e->shapes.at) : LW_NONE;
}

static inline void mark(lw_node *node, int plan, int user)
{
    if (node->plan == plan)
        return;
    node->plan = plan;
    node->value = LW_NONE;
    node->last_user = user;
}

static inline int add_operand(aclOpExecutor *e, lw_plan *plan, int port)
{
    int number = plan->input_count + plan->output_count;
    plan->operands[number].port = port;
    plan->operands[number].constant = e->ports.at[port].kind == LW_CONSTANT;
    plan->operands[number].reread = false;
    plan->operands[number].type = e->ports.at[port].type;
    e->ports.at[port].plan = e->plans.count;
    return number;
}

static inline bool is_computed(const lw_node *node, int shape)
{
    return node->arity && (node->port == LW_NONE || node->core == shape);
}

/* Walks back from the outputs. Nodes that it does not reach are never computed. */
static void find_operands(aclOpExecutor *e, lw_plan *plan, int shape)
{
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (is_written(port) && port->shape == shape)
            mark(&e->nodes.at[port->node], e->plans.count, LW_NONE);
    for (int n = e->nodes.count - 1; n >= 0; n--) {
        lw_node *node = &e->nodes.at[n];
        if (node->plan != e->plans.count)
            continue;
        if (is_computed(node, shape)) {
            for (int a = 0; a < node->arity; a++)
                mark(&e->nodes.at[node->arguments[a]], e->plans.count, n);
        } else {
            node->value = add_operand(e, plan, node->port);
            plan->input_count++;
        }
    }
    for (int p = 0; p < e->ports.count; p++) {
        const lw_port *port = &e->ports.at[p];
        if (is_written(port) && port->shape == shape) {
            int number = add_operand(e, plan, p);
            plan->output_count++;
            if (e->nodes.at[port->node].value == LW_NONE)
                e->nodes.at[port->node].value = number;
        }
    }
}

static void add_steps(aclOpExecutor *e, lw_plan *plan, int shape)
{
    const int operand_count = plan->input_count + plan->output_count;
    lw_step *step = e->steps.at + e->steps.count;
    int *spare = e->free_registers.at, spare_count = 0;
    for (int n = 0; n < e->nodes.count; n++) {
        lw_node *node = &e->nodes.at[n];
        if (node->plan != e->plans.count || !is_computed(node, shape))
            continue;
        if (node->value == LW_NONE)
            node->value =
                spare_count ? spare[--spare_count] : operand_count + plan->register_count++;
        step->op = node->op;
        step->type = e->nodes.at[node->arguments[LW_MAX_ARITY - 1]].type;
        step->result = node->type;
        step->target = node->value;
        for (int a = 0; a < LW_MAX_ARITY; a++)
            step->arguments[a] = e->nodes.at[node->arguments[a]].value;
        for (int a = 0; a < node->arity; a++) {
            lw_node *argument = &e->nodes.at[node->arguments[a]];
            if (argument->value < operand_count)
                plan->operands[argument->value].reread = true;
            if (argument->last_user == n && argument->value >= operand_count) {
                spare[spare_count++] = argument->value;
                argument->last_user = LW_NONE;
            }
        }
        step++;
    }
    /* An output that repeats an input or another output. */
    for (int out = plan->input_count; out < operand_count; out++) {
        const lw_node *node = &e->nodes.at[e->ports.at[plan->operands[out].port].node];
        if (node->value != out) {
            *step++ = lw_copying_step(node->type, out, node->value);
            plan->operands[node->value].reread = true;
        }
    }
    plan->step_count = (int)(step - (e->steps.at + e->steps.count));
}

static void add_plan(aclOpExecutor *e, int shape)
{
    if (!LW_RESERVE(e, plans, 1) || !LW_RESERVE(e, operands, e->ports.count) ||
        !LW_RESERVE(e, steps, e->nodes.count + e->ports.count) ||
        !LW_RESERVE(e, free_registers, e->nodes.count))
        return;
    lw_plan *plan = &e->plans.at[e->plans.count];
    lw_make_plan(plan, LW_MAP, count_of(e, shape), e->operands.at + e->operands.count, 0, 0, NULL,
                 0, 0);
    find_operands(e, plan, shape);
    add_steps(e, plan, shape);
    lw_arrange_axes(e, &e->shapes.at[shape], 0, plan);
    e->operands.count += plan->input_count + plan->output_count;
    e->steps.count += plan->step_count;
    e->plans.count++;
    e->shapes.at[shape].planned = true;
}

aclnnStatus lw_finish(aclOpExecutor *e, uint64_t *workspace_size, aclOpExecutor **executor)
{
    if (!e->status && e->layout.blocked)
        flatten_blocked_shapes(e);
    if (!e->status && e->shapes.count > 1)
        add_temporaries(e);
    for (int shape;
         !e->status && e->plans.count < e->shapes.count && (shape = next_shape(e)) != LW_NONE;)
        add_plan(e, shape);
    aclnnStatus status = e->status;
    if (status) {
        e->repeatable = false; /* as a binding's is from the start, though it holds no references */
        lw_release(e);
        return status;
    }

    /* The lists have stopped moving. */
    lw_operand *operands = e->operands.at;
    const lw_step *steps = e->steps.at;
    for (int i = 0; i < e->plans.count; i++) {
        lw_plan *plan = &e->plans.at[i];
        plan->operands = operands;
        plan->steps = steps;
        operands += plan->input_count + plan->output_count;
        steps += plan->step_count;
    }
    if (e->watched & LW_WATCH_LOG)
        lw_log_plans(e);
    return lw_hand_over(e, workspace_size, executor);
}

bool lw_refit(aclOpExecutor *e)
{
    lw_plan *plan = e->plans.at;
    if (e->plans.count != 1 || plan->rank != 1 || plan->count < 2 || e->watched ||
        e->layout.blocked)
        return false;
    const lw_port *out = &e->ports.at[plan->operands[plan->input_count].port];
    const aclTensor *model = out->handle;
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (port->kind != LW_CONSTANT &&
            !(port->handle && port->dense && port->shape == out->shape && port->handle->plain &&
              lw_same_shape(port->handle, model)))
            return false;
    for (lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (port->handle)
            lw_set_port(port, port->kind, port->handle, port->name);
    lw_shape *shape = &e->shapes.at[out->shape];
    shape->rank = 1;
    plan->dims[0] = plan->count = shape->dims[0] = shape->count = model->count;
    return true;
}
