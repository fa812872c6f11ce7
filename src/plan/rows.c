/* What both the planner and the back ends ask of a plan of rows. */
#include <stdlib.h>

#include "plan/plan.h"

bool lw_revisits_rows(const lw_plan *plan)
{
    bool revisits = false;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        revisits |= s->late && (!s->per_row || s->op == LW_OP_Reduce);
    return revisits;
}

/* Unless some operand has all the elements, the memory that counts is that of a Gather of whole slices. */
static const lw_operand *most_read(const lw_plan *plan)
{
    const lw_operand *leading = lw_leading_operand(plan);
    bool repeats = false;
    for (int axis = 0; axis < plan->rank; axis++)
        repeats |= !leading->strides[axis];
    for (const lw_step *s = plan->steps; repeats && s < plan->steps + plan->step_count; s++)
        if (s->op == LW_OP_Gather)
            return &plan->operands[s->arguments[0]];
    return leading;
}

bool lw_rows_lie_across(const lw_plan *plan)
{
    if (plan->rank == plan->row_rank)
        return false;
    const int64_t *strides = most_read(plan)->strides, across = llabs(strides[plan->row_rank]);
    bool is_densest = across;
    for (int axis = 0; axis < plan->row_rank; axis++)
        is_densest &= !strides[axis] || across < llabs(strides[axis]);
    return is_densest;
}

int64_t lw_bytes_in_registers(const lw_plan *plan)
{
    int64_t bytes = 0;
    int next = lw_operands_in(plan); /* registers are numbered in the order of their first use */
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        if (s->target == next) {
            bytes += s->per_row ? 0 : lw_size_of(s->result);
            next++;
        }
    }
    return bytes;
}

/* What is contiguous need not be copied, and only the leading operand is sure to be read again. */
int64_t lw_bytes_of_fewest_rows(const lw_plan *plan)
{
    const bool across = lw_rows_lie_across(plan),
               is_matrix = plan->row_rank == 1 && plan->rank <= 2;
    const lw_operand *leading = lw_leading_operand(plan);
    int64_t bytes = lw_bytes_in_registers(plan);
    for (int i = 0; i < lw_operands_in(plan); i++) {
        const lw_operand *o = &plan->operands[i];
        const bool may_be_staged = i >= plan->input_count && plan->output_count > 1;
        const bool is_contiguous =
            is_matrix && !across && !o->counted && o->strides[0] == lw_size_of(o->type);
        if (!o->per_row && (o == leading || may_be_staged || !is_contiguous))
            bytes += lw_size_of(o->type);
    }
    const int64_t rows = across ? plan->count / plan->length : 1;
    return bytes * plan->length * (rows < LW_FEWEST_ACROSS ? rows : LW_FEWEST_ACROSS);
}
