/* Turns each of the scheduler's passes into a plan. */
#include <string.h>

#include "l0/reports.h"

/* What one thread may hold of the rows that a plan revisits, so that they stay in its cache. */
enum { MOST_REVISITED_BYTES = 768 << 10, LONGEST_REVISITED_ROW = MOST_REVISITED_BYTES / 8 };

/* Since all its operands share it, a blocked layout is one dense run, padding included. */
static void flatten_blocked_tensors(aclOpExecutor *e)
{
    const int flat = lw_shape_number(e, &e->layout.padded_count, 1);
    for (lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        port->shape = e->shapes.at[port->shape].count > 1 ? flat : port->shape;
    for (lw_mention *m = e->mentions.at; m < e->mentions.at + e->mentions.count; m++)
        m->shape = e->shapes.at[m->shape].count > 1 ? flat : m->shape;
    for (lw_node *node = e->nodes.at; node < e->nodes.at + e->nodes.count; node++) {
        node->shape = e->shapes.at[node->shape].count > 1 ? flat : node->shape;
        node->core = e->shapes.at[node->core].count > 1 ? flat : node->core;
    }
}

/* Whether a value of this shape, broadcast to the pass's, is the same all along each row. */
static inline bool is_per_row(const aclOpExecutor *e, const lw_pass *pass, int shape)
{
    if (!pass->along)
        return false;
    const lw_shape *s = &e->shapes.at[shape];
    return !(lw_long_axes(s) << (e->shapes.at[pass->shape].rank - s->rank) & pass->along);
}

/* Puts a node in a plan's list, which runs from the last node to the first. Its place is after `link`. */
static inline void mark(aclOpExecutor *e, int n, int user, int *link)
{
    lw_node *node = &e->nodes.at[n];
    if (node->plan == e->plans.count)
        return;
    node->plan = e->plans.count;
    node->value = LW_NONE;
    node->last_user = user;
    while (*link > n)
        link = &e->nodes.at[*link].next_in_plan;
    node->next_in_plan = *link;
    *link = n;
}

static inline int add_operand(aclOpExecutor *e, const lw_pass *pass, lw_plan *plan, int port)
{
    const int number = lw_operands_in(plan);
    const lw_port *p = &e->ports.at[port];
    lw_operand *o = &plan->operands[number];
    o->port = port;
    o->counted = p->kind == LW_COUNTER || p->locates;
    o->constant = p->kind == LW_CONSTANT || p->kind == LW_FAULT ||
                  (p->kind == LW_OUTPUT && !e->ports.at[p->base].handle);
    o->reread = false;
    o->per_row = is_per_row(e, pass, p->shape);
    o->type = p->type;
    lw_port *base = &e->ports.at[p->base];
    if (base->kind != LW_OUTPUT || base->plan == LW_NONE)
        base->plan = e->plans.count;
    return number;
}

static inline bool is_computed(const lw_node *node, int plan)
{
    return node->port == LW_NONE || (node->stored && node->home == plan);
}

/* Walks back from the outputs. Nodes that it does not reach are never computed. Returns the first of those
 * that are, which then form a list in their order. */
static int find_operands(aclOpExecutor *e, const lw_pass *pass, lw_plan *plan)
{
    const int current = e->plans.count;
    int last = LW_NONE, first = LW_NONE;
    for (int p = pass->first_written; p != LW_NONE; p = e->ports.at[p].next)
        mark(e, e->ports.at[p].node, LW_NONE, &last);
    for (int n = last, lowest = last; n != LW_NONE; n = last) {
        lw_node *node = &e->nodes.at[n];
        lowest = n < lowest ? n : lowest; /* a short cut to the end of the list */
        if (!is_computed(node, current)) {
            node->value = add_operand(e, pass, plan, node->port);
            plan->input_count++;
            last = node->next_in_plan;
            continue;
        }
        for (const int *a = node->arguments; a < node->arguments + node->arity; a++) {
            mark(e, *a, n, &e->nodes.at[*a < lowest ? lowest : n].next_in_plan);
            lowest = *a < lowest ? *a : lowest;
        }
        last = node->next_in_plan;
        node->next_in_plan = first;
        first = n;
    }
    for (int p = pass->first_written; p != LW_NONE; p = e->ports.at[p].next) {
        lw_node *node = &e->nodes.at[e->ports.at[p].node];
        const int number = add_operand(e, pass, plan, p);
        plan->output_count++;
        if (node->value == LW_NONE &&
            plan->operands[number].per_row == is_per_row(e, pass, node->core))
            node->value = number;
    }
    return first;
}

/* The registers that are free, as a list for each sort. In a plan of rows, a register keeps one size of
 * element, and is for each row or for each element. */
enum { REGISTER_SORTS = 10 };
typedef struct {
    int firsts[REGISTER_SORTS];
    int *next; /* by register */
} free_registers;

static inline int sort_of(const aclOpExecutor *e, const lw_pass *pass, const lw_node *node)
{
    if (!pass->along)
        return 0;
    return 2 * __builtin_ctz((unsigned)lw_size_of(node->type)) + is_per_row(e, pass, node->core);
}

static inline int take_register(free_registers *spare, int sort, lw_plan *plan)
{
    const int taken = spare->firsts[sort];
    if (taken == LW_NONE)
        return plan->register_count++;
    spare->firsts[sort] = spare->next[taken];
    return taken;
}

static inline void free_register(free_registers *spare, int sort, int number)
{
    spare->next[number] = spare->firsts[sort];
    spare->firsts[sort] = number;
}

static void add_steps(aclOpExecutor *e, const lw_pass *pass, lw_plan *plan, int first)
{
    const int operand_count = lw_operands_in(plan), current = e->plans.count;
    lw_node *const nodes = e->nodes.at;
    lw_step *step = e->steps.at + e->steps.count;
    free_registers spare = {.next = e->free_registers.at};
    for (int sort = 0; sort < REGISTER_SORTS; sort++)
        spare.firsts[sort] = LW_NONE;
    for (int n = first; n != LW_NONE; n = nodes[n].next_in_plan) {
        lw_node *node = &nodes[n];
        step->op = node->op;
        plan->checks |= node->op == LW_OP_Check;
        step->fold = node->fold;
        step->type = nodes[node->arguments[node->along ? 0 : LW_MAX_ARITY - 1]].type;
        step->result = node->type;
        step->per_row = is_per_row(e, pass, node->core);
        step->late = false;
        if (node->value == LW_NONE)
            node->value = operand_count + take_register(&spare, sort_of(e, pass, node), plan);
        step->target = node->value;
        for (int a = 0; a < LW_MAX_ARITY; a++)
            step->arguments[a] = nodes[node->arguments[a]].value;
        for (int a = 0; a < node->arity; a++) {
            lw_node *argument = &nodes[node->arguments[a]];
            step->late |= argument->late && argument->home == current;
            if (argument->value < operand_count)
                plan->operands[argument->value].reread = true;
            if (argument->last_user == n && argument->value >= operand_count) {
                free_register(&spare, sort_of(e, pass, argument), argument->value - operand_count);
                argument->last_user = LW_NONE;
            }
        }
        step++;
    }
    /* An output that repeats an input or another output, or a value along its row. */
    for (int out = plan->input_count; out < operand_count; out++) {
        const lw_node *node = &nodes[e->ports.at[plan->operands[out].port].node];
        if (node->value == out)
            continue;
        *step = lw_copying_step(node->type, out, node->value);
        step->per_row = plan->operands[out].per_row;
        step->late = node->late && node->home == current;
        step++;
        if (node->value < operand_count)
            plan->operands[node->value].reread = true;
    }
    plan->step_count = (int)(step - (e->steps.at + e->steps.count));
}

static void add_solo(aclOpExecutor *e, const lw_pass *pass, lw_plan *plan)
{
    const lw_node *first = &e->nodes.at[pass->solo];
    const lw_solo_call *call = &e->solos.at[first->solo];
    lw_make_plan(plan, LW_SOLO, 1, e->operands.at + e->operands.count, 0, 0, NULL, 0, 0);
    plan->solo = (lw_solo){.kind = call->kind};
    memcpy(plan->solo.settings, call->settings, sizeof call->settings);
    for (int a = call->updates; a < first->arity; a++, plan->input_count++)
        add_operand(e, pass, plan, e->nodes.at[first->arguments[a]].port);
    for (int r = 0; r < call->result_count; r++) {
        if (!first[r].demand)
            continue;
        add_operand(e, pass, plan, first[r].port);
        plan->output_count++;
        plan->solo.results |= 1U << r;
    }
    lw_arrange_solo(e, call, plan);
}

static void add_map_or_rows(aclOpExecutor *e, const lw_pass *pass, lw_plan *plan)
{
    const lw_shape *shape = &e->shapes.at[pass->shape];
    lw_make_plan(plan, pass->along ? LW_ROWS : LW_MAP, shape->count,
                 e->operands.at + e->operands.count, 0, 0, e->steps.at + e->steps.count, 0, 0);
    add_steps(e, pass, plan, find_operands(e, pass, plan));
    lw_arrange_axes(e, shape, pass->along, plan);
}

/* Its operands and steps are where it points only until the lists next grow. */
static const lw_plan *add_plan(aclOpExecutor *e, const lw_pass *pass)
{
    if (!LW_RESERVE(e, plans, 1) ||
        !LW_RESERVE(e, operands, e->ports.count + e->nodes.count + LW_MAX_ARITY) ||
        !LW_RESERVE(e, steps, e->nodes.count + e->ports.count) ||
        !LW_RESERVE(e, free_registers, e->nodes.count))
        return NULL;
    lw_plan *plan = &e->plans.at[e->plans.count];
    if (pass->solo == LW_NONE)
        add_map_or_rows(e, pass, plan);
    else
        add_solo(e, pass, plan);
    for (lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++)
        o->port = e->ports.at[o->port].base;
    e->operands.count += lw_operands_in(plan);
    e->steps.count += plan->step_count;
    e->plans.count++;
    return plan;
}

static void list_written_ports(aclOpExecutor *e)
{
    for (lw_pass *pass = e->passes.at; pass < e->passes.at + e->passes.count; pass++)
        pass->first_written = LW_NONE;
    for (int p = e->ports.count - 1; p >= 0; p--) {
        lw_port *port = &e->ports.at[p];
        if (port->writer == LW_NONE)
            continue;
        port->next = e->passes.at[port->writer].first_written;
        e->passes.at[port->writer].first_written = p;
    }
}

/* Returns the length of the rows of a plan that would revisit too much, or 0 if there is none. */
static int64_t add_plans(aclOpExecutor *e)
{
    if (!e->status)
        list_written_ports(e);
    for (int p = 0; p < e->passes.count && !e->status; p++) {
        const lw_plan *plan = add_plan(e, &e->passes.at[p]);
        if (plan && plan->kind == LW_ROWS && lw_revisits_rows(plan) &&
            lw_bytes_of_fewest_rows(plan) > MOST_REVISITED_BYTES)
            return plan->length;
    }
    return 0;
}

/* How much a plan holds shows only once it is made, so some graphs are scheduled again. */
static void plan_graph(aclOpExecutor *e)
{
    const int given_ports = e->ports.count;
    for (int64_t longest_row = LONGEST_REVISITED_ROW;;) {
        lw_schedule(e, longest_row);
        const int64_t too_long = add_plans(e);
        if (!too_long)
            return;
        longest_row = too_long - 1;
        e->plans.count = e->operands.count = e->steps.count = 0;
        e->ports.count = given_ports;
        for (int p = 0; p < given_ports; p++)
            e->ports.at[p].plan = e->ports.at[p].writer = LW_NONE;
    }
}

aclnnStatus lw_finish(aclOpExecutor *e, uint64_t *workspace_size, aclOpExecutor **executor)
{
    if (e->layout.seen && e->layout.padded_count && e->uses_axes)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "an operand has the blocked format %s; accepted beside a view or a reduction: ND "
                  "and the other plain formats",
                  lw_acl_format_text(e->layout.format).text);
    if (!e->status && e->layout.blocked)
        flatten_blocked_tensors(e);
    if (!e->status)
        plan_graph(e);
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
    if (e->temporary_bytes)
        lw_place_temporaries(e);
    if (e->watched & LW_WATCH_LOG)
        lw_log_plans(e);
    return lw_hand_over(e, workspace_size, executor);
}

bool lw_refit(aclOpExecutor *e)
{
    lw_plan *plan = e->plans.at;
    if (e->plans.count != 1 || e->uses_axes || plan->rank != 1 || plan->count < 2 || e->watched ||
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
