#include "cpu/stages.h"

#include <string.h>

#include "cpu/scratch.h"

static bool continues_stage(const lw_step *s)
{
    return !lw_is_fold(s) && !lw_is_fold(s - 1) && s->per_row == s[-1].per_row &&
           s->late == s[-1].late;
}

static int stage_length(const lw_plan *plan, int first)
{
    int end = first + 1;
    while (end < plan->step_count && continues_stage(&plan->steps[end]))
        end++;
    return end - first;
}

static int value_count_of(const lw_plan *plan)
{
    return lw_operands_in(plan) + plan->register_count;
}

static size_t tables_size(const lw_plan *plan)
{
    const size_t values = (size_t)value_count_of(plan);
    return lw_whole_lines((size_t)plan->step_count * sizeof(lw_stage) +
                          values * (sizeof(lw_value) + sizeof(lw_role) + sizeof(bool)));
}

size_t lw_stages_size(const lw_plan *plan)
{
    size_t size = tables_size(plan);
    for (int i = 0, count = 0; i < plan->step_count; i += count) {
        count = stage_length(plan, i);
        size += lw_is_fold(&plan->steps[i])
                    ? 0
                    : lw_whole_lines(lw_routine_size(count, value_count_of(plan)));
    }
    return size;
}

/* As a weight has along the rows. A fold needs whole lines. */
static bool is_per_line(const lw_banding *b, int operand)
{
    const lw_plan *plan = b->plan;
    const lw_operand *o = &plan->operands[operand];
    bool is = b->across && !b->narrow && operand < plan->input_count && !o->per_row && !o->counted;
    const int end = b->sheet_rows < b->row_count ? plan->row_rank + 1 : plan->rank;
    for (int axis = 1; is && axis < end; axis++)
        is = o->strides[axis] ==
             (axis < plan->row_rank ? o->strides[axis - 1] * plan->dims[axis - 1] : 0);
    for (const lw_step *s = plan->steps; is && s < plan->steps + plan->step_count; s++)
        is = !lw_is_fold(s) || s->arguments[0] != operand;
    return is;
}

/* Whether an output with a value for each row needs no buffer. */
static bool is_written_directly(const lw_banding *b, int operand)
{
    const lw_plan *plan = b->plan;
    const lw_operand *o = &plan->operands[operand];
    bool is = operand >= plan->input_count && !o->reread && !plan->in_place &&
              plan->rank > plan->row_rank;
    int64_t dense_stride = lw_size_of(o->type);
    for (int axis = plan->row_rank; is && axis < plan->rank; dense_stride *= plan->dims[axis++])
        is = o->strides[axis] == dense_stride;
    return is;
}

static void describe_values(lw_job *job)
{
    const lw_plan *plan = job->banding.plan;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        job->values[s->target] = (lw_value){.size = lw_size_of(s->result), .per_row = s->per_row};
    for (int i = 0; i < lw_operands_in(plan); i++) {
        const lw_operand *o = &plan->operands[i];
        lw_value *v = &job->values[i];
        *v = (lw_value){.size = lw_size_of(o->type),
                        .per_row = o->per_row,
                        .constant = o->constant,
                        .per_line = is_per_line(&job->banding, i)};
        if (o->per_row)
            v->buffered = !o->constant && !is_written_directly(&job->banding, i);
        else
            v->buffered = !v->per_line && !lw_is_always_direct(&job->banding, i);
    }
    for (const lw_step *s = plan->steps + plan->step_count - 1; s >= plan->steps; s--)
        for (int a = 0; a < LW_OP_INFO[s->op].arity; a++)
            job->values[s->arguments[a]].first_reader = s;
}

/* Whether the step at `first` would be the first to touch the operand's tile. */
static bool comes_from_afar(const lw_job *job, const lw_step *first, int operand)
{
    const lw_plan *plan = job->banding.plan;
    const lw_operand *o = &plan->operands[operand];
    if (o->constant || job->values[operand].buffered)
        return false;
    if (operand >= plan->input_count)
        return !o->reread;
    return job->values[operand].first_reader >= first && lw_varies_by_row(plan, operand);
}

static void find_roles(const lw_job *job, const lw_stage *stage, const bool *live, lw_role *roles)
{
    const lw_banding *b = &job->banding;
    const bool per_row = stage->steps->per_row;
    for (int i = 0; i < job->value_count; i++) {
        const lw_value *v = &job->values[i];
        const bool is_uniform =
            v->constant || v->per_line || (v->per_row && !per_row && !b->across);
        const bool is_far = i < lw_operands_in(b->plan) && comes_from_afar(job, stage->steps, i);
        roles[i] = (lw_role)((is_uniform ? LW_UNIFORM : 0) | (live[i] ? LW_KEPT : 0) |
                             (is_far ? LW_FAR : 0));
    }
}

/* `live` says which values are needed after the stage, and then before it. */
static void step_back_over(lw_job *job, lw_stage *stage, bool *live)
{
    const lw_step *const end = stage->steps + stage->step_count;
    const int operands = lw_operands_in(job->banding.plan);
    for (const lw_step *s = stage->steps; s < end; s++)
        job->values[s->target].buffered |= live[s->target] && s->target >= operands;
    for (const lw_step *s = end - 1; s >= stage->steps; s--) {
        live[s->target] = false;
        for (int a = 0; a < LW_OP_INFO[s->op].arity; a++)
            live[s->arguments[a]] = true;
    }
}

static bool goes_by_lines(const lw_job *job, const lw_stage *stage)
{
    bool goes = false;
    for (const lw_step *s = stage->steps; s < stage->steps + stage->step_count; s++) {
        for (int a = 0; a < LW_OP_INFO[s->op].arity; a++) {
            const lw_value *argument = &job->values[s->arguments[a]];
            goes |= argument->per_line || (argument->per_row && !argument->constant);
        }
    }
    return goes;
}

static void prepare_routine(const lw_job *job, lw_stage *stage, const lw_role *roles, char *memory)
{
    const lw_banding *b = &job->banding;
    const int64_t count = b->band_rows * (stage->steps->per_row ? 1 : b->tile_length);
    stage->goes_by_lines = !stage->steps->per_row && goes_by_lines(job, stage);
    int64_t width = count;
    if (stage->goes_by_lines)
        width = b->across ? b->band_rows * (b->narrow ? LW_STRANDS : 1) : b->tile_length;
    stage->routine =
        lw_prepare_routine(memory, b->kernels, stage->steps, stage->step_count, roles,
                           job->value_count, (size_t)width, lw_ceiling_of(count, width));
}

static size_t take(size_t *used, size_t size)
{
    const size_t place = *used;
    *used += lw_whole_lines(size);
    return place;
}

static void lay_out_scratch(lw_job *job, size_t routine_scratch)
{
    const lw_banding *b = &job->banding;
    const size_t rows = (size_t)b->band_rows, repeated_rows = b->narrow ? LW_STRANDS * rows : rows;
    const bool has_strands = b->across && b->plan->length > LW_SHORT_ROW;
    job->plane = lw_whole_lines((rows == 1 ? LW_BLOCKS_AT_ONCE : rows) * sizeof(double));
    job->strand_plane = has_strands ? LW_STRANDS * job->plane + LINE : 0;
    size_t used = 0;
    take(&used, (size_t)job->value_count * 2 * (sizeof(char *) + sizeof(int64_t)));
    for (lw_value *v = job->values; v < job->values + job->value_count; v++) {
        const size_t count = v->per_row ? repeated_rows + LINE / 4 : rows * (size_t)b->tile_length;
        v->place = take(&used, v->buffered ? count * (size_t)v->size : 0);
    }
    job->folds_place = take(&used, (size_t)job->fold_count * lw_fold_size(job) + LINE);
    for (int i = 0; i < 2; i++)
        job->spare_places[i] = take(&used, repeated_rows * sizeof(double) + LINE);
    job->routine_place = take(&used, routine_scratch);
    job->scratch_size = used;
}

void lw_prepare_stages(lw_job *job, char *memory)
{
    const lw_banding *b = &job->banding;
    const lw_plan *plan = b->plan;
    job->value_count = value_count_of(plan);
    job->stages = (lw_stage *)memory;
    job->values = (lw_value *)(job->stages + plan->step_count);
    lw_role *roles = (lw_role *)(job->values + job->value_count);
    bool *live = (bool *)(roles + job->value_count);
    memory += tables_size(plan);
    describe_values(job);

    job->stage_count = job->fold_count = 0;
    for (int i = 0; i < plan->step_count; i += job->stages[job->stage_count++].step_count)
        job->stages[job->stage_count] =
            (lw_stage){.steps = &plan->steps[i], .step_count = stage_length(plan, i)};
    for (int i = 0; i < job->value_count; i++)
        live[i] = i >= plan->input_count && i < lw_operands_in(plan);
    size_t routine_scratch = 0;
    for (lw_stage *stage = job->stages + job->stage_count; stage-- > job->stages;) {
        const lw_step *first = stage->steps;
        if (lw_is_fold(first)) {
            stage->folder = lw_folder_for(b->kernels, first);
            stage->fold_number = job->fold_count++;
        } else {
            find_roles(job, stage, live, roles);
            prepare_routine(job, stage, roles, memory);
            memory += lw_whole_lines(lw_routine_size(stage->step_count, job->value_count));
            const size_t own = lw_routine_scratch(stage->routine);
            routine_scratch = own > routine_scratch ? own : routine_scratch;
        }
        step_back_over(job, stage, live);
    }
    lay_out_scratch(job, routine_scratch);
}
