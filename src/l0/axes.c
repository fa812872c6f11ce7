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
        dense &= count == plan->count;
        flat &= count == 1 || (port->dense && count == plan->count);
    }
    flat &= plan->kind == LW_MAP;
    plan->dense = flat && dense;
    return flat;
}

void lw_arrange_axes(const aclOpExecutor *e, const lw_shape *shape, lw_axes along, lw_plan *plan)
{
    if (lies_flat(e, plan))
        return;

    /* Innermost first, those along a row before the others, and none of length 1. */
    int backs[LW_MAX_RANK], rank = 0, row_rank = 0;
    int64_t dims[LW_MAX_RANK];
    for (int in_row = 1; in_row >= 0; in_row--) {
        for (int axis = shape->rank - 1; axis >= 0; axis--) {
            if (shape->dims[axis] > 1 && (int)(along >> axis & 1) == in_row) {
                backs[rank] = shape->rank - axis;
                dims[rank++] = shape->dims[axis];
                row_rank += in_row;
            }
        }
    }
    for (lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        const lw_port *port = &e->ports.at[o->port];
        const int own_rank = e->shapes.at[port->shape].rank;
        int64_t own[LW_MAX_RANK];
        lw_strides_of(e, port, own);
        for (int axis = 0; axis < rank; axis++)
            o->strides[axis] = backs[axis] <= own_rank ? own[own_rank - backs[axis]] : 0;
    }
    lw_set_axes(plan, rank, row_rank, dims);
}
