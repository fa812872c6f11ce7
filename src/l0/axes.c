/* A plan's axes: broadcast, turned to run forwards, sorted by stride and merged. */
#include "l0/executor.h"

void lw_strides_of(const aclOpExecutor *e, const lw_port *port, int64_t *strides)
{
    const lw_shape *shape = &e->shapes.at[port->shape];
    int64_t dense = lw_size_of(port->type);
    for (int axis = shape->rank - 1; axis >= 0; dense *= shape->dims[axis--])
        strides[axis] = shape->dims[axis] == 1 ? 0 : port->dense ? dense : port->strides[axis];
}

lw_region lw_region_of(const aclOpExecutor *e, const lw_port *port, int64_t *strides)
{
    const lw_shape *shape = &e->shapes.at[port->shape];
    lw_strides_of(e, port, strides);
    return (lw_region){port->data + port->first, shape->rank, lw_size_of(port->type), shape->dims,
                       strides};
}

#define EACH_OPERAND(o, plan)              \
    for (lw_operand *o = (plan)->operands; \
         o < (plan)->operands + (plan)->input_count + (plan)->output_count; o++)

static void swap(int64_t *values, int a, int b)
{
    int64_t first = values[a];
    values[a] = values[b];
    values[b] = first;
}

static void move_inwards(lw_plan *plan, int axis)
{
    swap(plan->dims, axis, axis - 1);
    EACH_OPERAND (o, plan)
        swap(o->strides, axis, axis - 1);
}

/* Innermost first, and without the axes of length 1. */
static void broadcast_axes(const aclOpExecutor *e, const lw_shape *shape, lw_plan *plan)
{
    EACH_OPERAND (o, plan) {
        const lw_port *port = &e->ports.at[o->port];
        int64_t own[LW_MAX_RANK];
        int own_rank = e->shapes.at[port->shape].rank;
        lw_strides_of(e, port, own);
        plan->rank = 0;
        for (int back = 1; back <= shape->rank; back++) {
            if (shape->dims[shape->rank - back] > 1) {
                plan->dims[plan->rank] = shape->dims[shape->rank - back];
                o->strides[plan->rank++] = back <= own_rank ? own[own_rank - back] : 0;
            }
        }
    }
}

static void sort_axes(lw_plan *plan)
{
    const int64_t *leading = plan->operands[plan->input_count].strides;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (leading[axis] < 0) {
            EACH_OPERAND (o, plan) {
                o->offset += o->strides[axis] * (plan->dims[axis] - 1);
                o->strides[axis] = -o->strides[axis];
            }
        }
        for (int at = axis; at > 0 && leading[at] < leading[at - 1]; at--)
            move_inwards(plan, at);
    }
}

static void merge_axes(lw_plan *plan)
{
    int last = 0;
    for (int axis = 1; axis < plan->rank; axis++) {
        bool continues = true;
        EACH_OPERAND (o, plan)
            continues &= o->strides[axis] == o->strides[last] * plan->dims[last];
        if (continues) {
            plan->dims[last] *= plan->dims[axis];
            continue;
        }
        plan->dims[++last] = plan->dims[axis];
        EACH_OPERAND (o, plan)
            o->strides[last] = o->strides[axis];
    }
    plan->rank = last + 1;
}

static void bring_transposed_axis_second(lw_plan *plan)
{
    EACH_OPERAND (o, plan) {
        int densest = 0;
        for (int axis = 1; axis < plan->rank; axis++)
            if (o->strides[axis] && llabs(o->strides[axis]) < llabs(o->strides[densest]))
                densest = axis;
        for (int at = densest; at > 1; at--)
            move_inwards(plan, at);
        if (densest)
            return;
    }
}

void lw_arrange_axes(const aclOpExecutor *e, const lw_shape *shape, lw_plan *plan)
{
    /* Most calls have only dense tensors of the full size, and scalars. */
    bool flat = true;
    plan->rank = 1;
    plan->dims[0] = plan->count = shape->count;
    plan->dense = true;
    EACH_OPERAND (o, plan) {
        const lw_port *port = &e->ports.at[o->port];
        int64_t count = e->shapes.at[port->shape].count;
        o->offset = port->first;
        o->strides[0] = count == plan->count ? lw_size_of(o->type) : 0;
        plan->dense &= count == plan->count;
        flat &= port->dense && (count == plan->count || count == 1);
    }
    if (flat)
        return;

    broadcast_axes(e, shape, plan);
    sort_axes(plan);
    merge_axes(plan);
    bring_transposed_axis_second(plan);
    plan->dense = plan->rank == 1;
    EACH_OPERAND (o, plan)
        plan->dense &= o->strides[0] == lw_size_of(o->type);
}
