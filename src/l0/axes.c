/* The strides of ports, and of the operands that a plan makes of them. */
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

/* Most calls have only dense tensors of the full size, and scalars, and need no more than one axis. */
static bool lies_flat(const aclOpExecutor *e, lw_plan *plan)
{
    bool flat = true, dense = true;
    for (lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        const lw_port *port = &e->ports.at[o->port];
        const int64_t count = e->shapes.at[port->shape].count;
        o->offset = port->first;
        o->strides[0] = count == plan->count ? lw_size_of(o->type) : 0;
        dense &= count == plan->count && !o->counted;
        flat &= count == 1 || (port->dense && count == plan->count);
    }
    flat &= plan->kind == LW_MAP;
    plan->dense = flat && dense;
    return flat;
}

/* Gives the plan these axes of the shape, of which the first `row_rank` are along a row or a solo's own. */
static void take_axes(const aclOpExecutor *e, const lw_shape *shape, const int *axes, int rank,
                      int row_rank, lw_plan *plan)
{
    int64_t dims[LW_MAX_RANK];
    for (int i = 0; i < rank; i++)
        dims[i] = shape->dims[axes[i]];
    for (lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        const lw_port *port = &e->ports.at[o->port];
        const int missing = shape->rank - e->shapes.at[port->shape].rank;
        int64_t own[LW_MAX_RANK];
        lw_strides_of(e, port, own);
        o->offset = port->first;
        for (int i = 0; i < rank; i++)
            o->strides[i] = axes[i] >= missing ? own[axes[i] - missing] : 0;
    }
    lw_set_axes(plan, rank, row_rank, dims);
}

/* Lists those of the set that are longer than 1, innermost first. Returns how many there are. */
static int list_long_axes(const lw_shape *shape, lw_axes set, int *axes)
{
    int count = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--)
        if (shape->dims[axis] > 1 && set >> axis & 1)
            axes[count++] = axis;
    return count;
}

void lw_arrange_axes(const aclOpExecutor *e, const lw_shape *shape, lw_axes along, lw_plan *plan)
{
    if (lies_flat(e, plan))
        return;
    int axes[LW_MAX_RANK];
    const int row_rank = list_long_axes(shape, along, axes);
    take_axes(e, shape, axes, row_rank + list_long_axes(shape, ~along, axes + row_rank), row_rank,
              plan);
}

void lw_arrange_solo(const aclOpExecutor *e, const lw_solo_call *solo, lw_plan *plan)
{
    const lw_shape *shape = &e->shapes.at[solo->shape];
    int axes[LW_MAX_RANK];
    lw_axes own = 0;
    for (int i = 0; i < solo->own_rank; i++) {
        axes[i] = solo->own_axes[i];
        own |= 1U << axes[i];
    }
    const int others = list_long_axes(shape, ~own, axes + solo->own_rank);
    take_axes(e, shape, axes, solo->own_rank + others, solo->own_rank, plan);
}
