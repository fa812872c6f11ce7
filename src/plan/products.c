#include "plan/products.h"

#include <string.h>

static lw_matrix matrix_of(const lw_plan *plan, int operand, int along, int across)
{
    const lw_operand *o = &plan->operands[operand];
    return (lw_matrix){o->data, o->type, 0, o->strides[along], o->strides[across]};
}

lw_product lw_product_of(const lw_plan *plan)
{
    const lw_setting *settings = plan->solo.settings;
    lw_product p = {.depth = plan->dims[LW_DEPTH_AXIS],
                    .rows = {.count = plan->dims[LW_ROW_AXIS],
                             .items = matrix_of(plan, 0, LW_DEPTH_AXIS, LW_ROW_AXIS)},
                    .columns = {plan->dims[LW_COLUMN_AXIS],
                                matrix_of(plan, 1, LW_DEPTH_AXIS, LW_COLUMN_AXIS),
                                .group = settings[LW_GROUP_SIZE].whole},
                    .out = matrix_of(plan, plan->input_count, LW_COLUMN_AXIS, LW_ROW_AXIS)};
    if (plan->input_count > 2)
        p.columns.scales = matrix_of(plan, 2, LW_GROUP_AXIS, LW_COLUMN_AXIS);
    if (plan->input_count > 3)
        p.columns.offsets = matrix_of(plan, 3, LW_GROUP_AXIS, LW_COLUMN_AXIS);
    if (p.columns.items.type == LW_INT4) {
        p.columns.items.first = settings[LW_FIRST_NIBBLE].whole;
        p.columns.items.stride = settings[LW_DEPTH_NIBBLES].whole;
        p.columns.items.pitch = settings[LW_COLUMN_NIBBLES].whole;
    }
    return p;
}

void lw_transpose_product(lw_product *p)
{
    const lw_factor rows = p->rows;
    p->rows = p->columns;
    p->columns = rows;
    const int64_t stride = p->out.stride;
    p->out.stride = p->out.pitch;
    p->out.pitch = stride;
}

static void exchange_with_rows(int64_t *values, int axis)
{
    const int64_t own = values[axis];
    values[axis] = values[LW_ROW_AXIS];
    values[LW_ROW_AXIS] = own;
}

lw_plan lw_fold_into_rows(const lw_plan *plan, lw_operand *folded)
{
    lw_plan p = *plan;
    p.operands = memcpy(folded, plan->operands, (size_t)lw_operands_in(plan) * sizeof *folded);
    lw_operand *a = folded, *out = folded + p.input_count;
    for (int axis = p.row_rank; axis < p.rank; axis++) {
        if (folded[1].strides[axis])
            continue;
        const bool continues =
            a->strides[axis] == a->strides[LW_ROW_AXIS] * p.dims[LW_ROW_AXIS] &&
            out->strides[axis] == out->strides[LW_ROW_AXIS] * p.dims[LW_ROW_AXIS];
        if (continues) {
            p.dims[LW_ROW_AXIS] *= p.dims[axis];
            p.dims[axis] = 1;
        } else if (p.dims[axis] > p.dims[LW_ROW_AXIS]) {
            exchange_with_rows(p.dims, axis);
            exchange_with_rows(a->strides, axis);
            exchange_with_rows(out->strides, axis);
        }
    }
    return p;
}
