/* A plan's axes: turned to run forwards, sorted by stride and merged. */
#include <stdlib.h>

#include "plan/plan.h"

#define EACH_OPERAND(o, plan) \
    for (lw_operand *o = (plan)->operands; o < (plan)->operands + lw_operands_in(plan); o++)

static void swap(int64_t *values, int a, int b)
{
    int64_t first = values[a];
    values[a] = values[b];
    values[b] = first;
}

void lw_move_axis_inwards(lw_plan *plan, int axis)
{
    swap(plan->dims, axis, axis - 1);
    EACH_OPERAND (o, plan)
        swap(o->strides, axis, axis - 1);
}

/* Axes `first` up to `end`, by the strides of the leading operand. */
static void sort_axes(lw_plan *plan, int first, int end, const int64_t *leading)
{
    for (int axis = first; axis < end; axis++) {
        if (leading[axis] < 0) {
            EACH_OPERAND (o, plan) {
                o->offset += o->strides[axis] * (plan->dims[axis] - 1);
                o->strides[axis] = -o->strides[axis];
            }
        }
        for (int at = axis; at > first && leading[at] < leading[at - 1]; at--)
            lw_move_axis_inwards(plan, at);
    }
}

/* An axis along a row never merges with one from row to row, nor a solo's own with any. */
static void merge_axes(lw_plan *plan)
{
    const int row_rank = plan->row_rank;
    int last = 0;
    plan->row_rank = row_rank > 0;
    for (int axis = 1; axis < plan->rank; axis++) {
        bool continues = plan->kind == LW_SOLO ? axis > row_rank : axis != row_rank;
        EACH_OPERAND (o, plan)
            continues &= o->strides[axis] == o->strides[last] * plan->dims[last];
        if (continues) {
            plan->dims[last] *= plan->dims[axis];
            continue;
        }
        plan->dims[++last] = plan->dims[axis];
        plan->row_rank += axis < row_rank;
        EACH_OPERAND (o, plan)
            o->strides[last] = o->strides[axis];
    }
    plan->rank = last + 1;
}

static void bring_transposed_axis_second(lw_plan *plan)
{
    EACH_OPERAND (o, plan) {
        int densest = 0;
        for (int axis = 1; axis < plan->rank && !o->counted; axis++)
            if (o->strides[axis] && llabs(o->strides[axis]) < llabs(o->strides[densest]))
                densest = axis;
        for (int at = densest; at > 1; at--)
            lw_move_axis_inwards(plan, at);
        if (densest)
            return;
    }
}

const lw_operand *lw_leading_operand(const lw_plan *plan)
{
    const lw_operand *leading = plan->operands;
    int64_t most = 0;
    EACH_OPERAND (o, plan) {
        int64_t count = 1;
        for (int axis = 0; axis < plan->rank; axis++)
            count *= o->strides[axis] ? plan->dims[axis] : 1;
        leading = count > most || (count == most && leading->counted) ? o : leading;
        most = count > most ? count : most;
    }
    return leading;
}

/* Extremes and the folds of integers are exact, so their rows may be taken in any order. */
static bool needs_order(const lw_plan *plan)
{
    bool needs = false;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const bool gives_index = s->fold == LW_FOLD_ArgMax || s->fold == LW_FOLD_ArgMin;
        needs |=
            s->op == LW_OP_Scan || (s->op == LW_OP_Reduce && (gives_index || lw_is_ordered(s)));
    }
    return needs;
}

void lw_set_axes(lw_plan *plan, int rank, int row_rank, const int64_t *dims)
{
    plan->rank = rank;
    plan->row_rank = row_rank;
    plan->count = plan->length = 1;
    for (int axis = 0; axis < rank; axis++) {
        plan->dims[axis] = dims[axis];
        /* A solo's own axes need not all meet in one operand, so they may count past any memory. */
        if (__builtin_mul_overflow(plan->count, dims[axis], &plan->count))
            plan->count = INT64_MAX;
        plan->length = axis < row_rank ? plan->count : plan->length;
    }
    if (plan->kind == LW_SOLO) {
        merge_axes(plan);
        return;
    }
    if (plan->kind == LW_ROWS) {
        const int64_t *leading = lw_leading_operand(plan)->strides;
        if (!needs_order(plan))
            sort_axes(plan, 0, row_rank, leading);
        sort_axes(plan, row_rank, rank, leading);
        merge_axes(plan);
        return;
    }
    sort_axes(plan, 0, rank, plan->operands[plan->input_count].strides);
    merge_axes(plan);
    bring_transposed_axis_second(plan);
    plan->dense = plan->rank == 1;
    EACH_OPERAND (o, plan)
        plan->dense &= o->strides[0] == lw_size_of(o->type) && !o->counted;
}
