#include "cpu/packing.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/bands.h"
#include "cpu/scratch.h"

enum {
    LEAST_COUNT = 4096, /* elements in the plan */
    SHORTEST_LINE = 32,
    LONG_LINE = 256,
    FEWEST_REPEATS = 4
};

/* Whether short rows are all the pairs of a few and of many, as in the distances of points from the centres
 * of clusters. The lines should then run through the many. */
static bool pairs_few_with_many(const lw_plan *plan)
{
    const int few = plan->row_rank, many = few + 1;
    bool pairs = plan->rank == many + 1 && plan->length <= LW_SHORT_ROW &&
                 plan->dims[few] >= FEWEST_REPEATS && plan->dims[few] < LONG_LINE / 2 &&
                 plan->dims[many] >= LONG_LINE;
    for (const lw_operand *o = plan->operands; pairs && o < plan->operands + lw_operands_in(plan);
         o++)
        pairs = o->per_row || !o->strides[few] || !o->strides[many];
    return pairs;
}

/* 0 if the input is best left where it is. */
static size_t packed_size(const lw_plan *plan, const lw_operand *o, int line_axis)
{
    const int64_t size = lw_size_of(o->type), stride = o->strides[line_axis];
    if (o->per_row || o->counted || stride == 0 || stride == size ||
        plan->dims[line_axis] < SHORTEST_LINE)
        return 0;
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++)
        count *= o->strides[axis] ? plan->dims[axis] : 1;
    return count <= plan->count / FEWEST_REPEATS ? lw_whole_lines((size_t)(count * size)) : 0;
}

/* Copies the input's own elements to `memory`, and points it there. */
static bool pack(const lw_plan *plan, lw_operand *o, int line_axis, char *memory,
                 const lw_kernels *kernels, lw_runner run)
{
    lw_operand operands[] = {{.data = o->data, .type = o->type}, {.data = memory, .type = o->type}};
    int64_t dims[LW_MAX_RANK], stride = lw_size_of(o->type);
    int rank = 0;
    for (int i = 0; i < plan->rank; i++) {
        const int axis = (line_axis + i) % plan->rank;
        if (!o->strides[axis])
            continue;
        operands[0].strides[rank] = o->strides[axis];
        operands[1].strides[rank] = o->strides[axis] = stride;
        dims[rank++] = plan->dims[axis];
        stride *= plan->dims[axis];
    }
    o->data = memory;
    const lw_step step = lw_copying_step(o->type, 1, 0);
    lw_plan copy;
    lw_make_plan(&copy, LW_MAP, 1, operands, 1, 1, &step, 1, 0);
    lw_set_axes(&copy, rank, 0, dims);
    return run(&copy, kernels);
}

bool lw_run_packed(const lw_plan *plan, const lw_kernels *kernels, lw_runner run)
{
    if (plan->rank == 1 || plan->count < LEAST_COUNT)
        return run(plan, kernels);
    const bool across =
        plan->kind == LW_ROWS && plan->rank > plan->row_rank && lw_goes_across(plan);
    const bool swaps = across && pairs_few_with_many(plan);
    const int line_axis = across ? plan->row_rank : 0;
    size_t size = 0;
    for (int i = 0; i < plan->input_count; i++)
        size += packed_size(plan, &plan->operands[i], line_axis + swaps);
    const size_t table = (size_t)lw_operands_in(plan) * sizeof(lw_operand);
    char *memory = size || swaps ? aligned_alloc(LINE, size + lw_whole_lines(table)) : NULL;
    if (!memory)
        return run(plan, kernels);

    lw_plan packed = *plan;
    packed.operands = memcpy(memory + size, plan->operands, table);
    if (swaps)
        lw_move_axis_inwards(&packed, line_axis + 1);
    bool is_sound = true;
    char *next = memory;
    for (lw_operand *o = packed.operands; is_sound && o < packed.operands + plan->input_count;
         o++) {
        const size_t own = packed_size(&packed, o, line_axis);
        is_sound = !own || pack(&packed, o, line_axis, next, kernels, run);
        next += own;
    }
    is_sound = is_sound && run(&packed, kernels);
    free(memory);
    return is_sound;
}
