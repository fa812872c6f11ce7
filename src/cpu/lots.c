#include "cpu/lots.h"

#include <stdlib.h>

#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/takes.h"
#include "cpu/tiling.h"

enum {
    LOT_BYTES = 128 << 10, /* of all its buffers */
    MOST_LOT_BYTES = 512 << 10,
    LEAST_COUNT = 2048, /* elements in the plan */
    MOST_TAKES = 8,
    MOST_VALUES = 48,
    MOST_STEPS = 96,
    UNNUMBERED = -1
};

/* The first inputs of `rest` are the takes' buffers, whose data is not set. */
typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    lw_runner run;
    int take_count;
    const lw_step *takes[MOST_TAKES];
    int64_t length;                /* of a lot */
    size_t places[MOST_TAKES + 1]; /* of the buffers, and of their end */
    lw_plan rest;
    lw_operand operands[MOST_VALUES + MOST_TAKES];
    lw_step steps[MOST_STEPS];
    atomic_bool *failed;
} job;

/* The axis along which the step's slices are contiguous; -1 unless it is a Gather that a take can serve. */
static int axis_of_slices(const lw_plan *plan, const lw_step *s)
{
    if (s->op != LW_OP_Gather || s->per_row || s->result == LW_BOOL ||
        s->arguments[1] >= plan->input_count)
        return -1;
    const lw_operand *source = &plan->operands[s->arguments[0]],
                     *indices = &plan->operands[s->arguments[1]];
    for (int axis = 0; axis < plan->rank - 1 && !indices->counted; axis++)
        if (source->strides[axis] == lw_size_of(s->result) && !indices->strides[axis])
            return axis;
    return -1;
}

/* Lists the takes, and returns their bytes for one index of the last axis. */
static int64_t find_takes(const lw_plan *plan, const lw_step **takes, int *count)
{
    int64_t bytes = 0;
    *count = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        if (*count < MOST_TAKES && axis_of_slices(plan, s) >= 0) {
            takes[(*count)++] = s;
            bytes += lw_at_most(plan->count / plan->dims[plan->rank - 1], MOST_LOT_BYTES + 1) *
                     lw_size_of(s->result);
        }
    }
    return bytes;
}

bool lw_goes_in_lots(const lw_plan *plan)
{
    if (plan->count < LEAST_COUNT || plan->rank == plan->row_rank || plan->step_count == 1 ||
        plan->step_count > MOST_STEPS || lw_operands_in(plan) + plan->register_count > MOST_VALUES)
        return false;
    const lw_step *takes[MOST_TAKES];
    int count = 0;
    return find_takes(plan, takes, &count) <= MOST_LOT_BYTES && count;
}

static int number_of_take(const job *j, const lw_step *s)
{
    for (int t = 0; t < j->take_count; t++)
        if (j->takes[t] == s)
            return t;
    return UNNUMBERED;
}

/* Each buffer is dense, with the slices' axis innermost. */
static void describe_buffers(job *j)
{
    const lw_plan *plan = j->plan;
    for (int t = 0; t < j->take_count; t++) {
        lw_operand *buffer = &j->operands[t];
        const int first = axis_of_slices(plan, j->takes[t]);
        *buffer = (lw_operand){.type = j->takes[t]->result};
        buffer->strides[first] = lw_size_of(buffer->type);
        int64_t stride = buffer->strides[first] * plan->dims[first];
        for (int axis = 0; axis < plan->rank; axis++) {
            if (axis != first) {
                buffer->strides[axis] = stride;
                stride *= axis < plan->rank - 1 ? plan->dims[axis] : j->length;
            }
        }
        j->places[t + 1] = j->places[t] + lw_whole_lines((size_t)stride);
    }
}

/* Numbers the buffers, the inputs that other steps read, and the outputs. Returns how many those are. */
static int keep_operands(job *j, int *numbers)
{
    const lw_plan *plan = j->plan;
    bool is_read[MOST_VALUES] = {false};
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        for (int a = 0; a < LW_MAX_ARITY; a++)
            is_read[s->arguments[a]] |= number_of_take(j, s) == UNNUMBERED;
    int count = j->take_count;
    for (int i = 0; i < lw_operands_in(plan); i++) {
        if (is_read[i] || i >= plan->input_count) {
            j->operands[count] = plan->operands[i];
            numbers[i] = count++;
        }
    }
    return count;
}

static void make_rest(job *j)
{
    const lw_plan *plan = j->plan;
    int own[MOST_VALUES],
        latest[MOST_VALUES]; /* each value's new number, and what holds it by now */
    for (int i = 0; i < MOST_VALUES; i++)
        own[i] = UNNUMBERED;
    const int operand_count = keep_operands(j, own);
    for (int i = 0; i < MOST_VALUES; i++)
        latest[i] = own[i];
    int step_count = 0, value_count = operand_count;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const int take = number_of_take(j, s);
        if (take != UNNUMBERED) {
            if (s->target < lw_operands_in(plan))
                j->steps[step_count++] = lw_copying_step(s->result, own[s->target], take);
            latest[s->target] = take;
            continue;
        }
        lw_step *step = &j->steps[step_count++];
        *step = *s;
        for (int a = 0; a < LW_MAX_ARITY; a++)
            step->arguments[a] = latest[s->arguments[a]];
        if (own[s->target] == UNNUMBERED)
            own[s->target] = value_count++;
        step->target = latest[s->target] = own[s->target];
    }
    lw_make_plan(&j->rest, plan->kind, 1, j->operands, operand_count - plan->output_count,
                 plan->output_count, j->steps, step_count, value_count - operand_count);
    j->rest.in_place = plan->in_place;
}

/* The part's operands have the whole plan's strides. Gives it the axes of `length` indices of the last. */
static void arrange(lw_plan *part, const lw_plan *whole, int64_t length)
{
    int64_t dims[LW_MAX_RANK];
    for (int axis = 0; axis < whole->rank; axis++)
        dims[axis] = axis < whole->rank - 1 ? whole->dims[axis] : length;
    for (int i = 0; i < lw_operands_in(part); i++)
        part->operands[i].offset = 0;
    lw_set_axes(part, whole->rank - (length == 1), part->kind == LW_ROWS ? whole->row_rank : 0,
                dims);
    for (int i = 0; i < lw_operands_in(part); i++)
        part->operands[i].data += part->operands[i].offset;
}

static lw_operand moved(const lw_plan *plan, lw_operand o, int64_t first)
{
    o.data += first * o.strides[plan->rank - 1];
    return o;
}

static void fill_buffer(const job *j, const lw_step *gather, lw_operand buffer, int64_t first,
                        int64_t length)
{
    lw_operand operands[LW_MAX_ARITY + 1] = {[LW_MAX_ARITY] = buffer};
    for (int a = 0; a < LW_MAX_ARITY; a++)
        operands[a] = moved(j->plan, j->plan->operands[gather->arguments[a]], first);
    const lw_step step = {.op = LW_OP_Gather,
                          .type = LW_I64,
                          .result = buffer.type,
                          .target = LW_MAX_ARITY,
                          .arguments = {0, 1, 2, 3}};
    lw_plan take;
    lw_make_plan(&take, LW_MAP, 1, operands, LW_MAX_ARITY, 1, &step, 1, 0);
    arrange(&take, j->plan, length);
    lw_run_take(&take, j->kernels, true);
}

static bool run_lot(const job *j, char *buffers, int64_t lot)
{
    const int64_t first = lot * j->length,
                  length = lw_at_most(j->length, j->plan->dims[j->plan->rank - 1] - first);
    lw_operand operands[MOST_VALUES + MOST_TAKES];
    for (int i = 0; i < j->take_count; i++) {
        operands[i] = j->operands[i];
        operands[i].data = buffers + j->places[i];
        fill_buffer(j, j->takes[i], operands[i], first, length);
    }
    for (int i = j->take_count; i < lw_operands_in(&j->rest); i++)
        operands[i] = moved(j->plan, j->operands[i], first);
    lw_plan rest = j->rest;
    rest.operands = operands;
    arrange(&rest, j->plan, length);
    return j->run(&rest, j->kernels);
}

/* The thread's scratch is for the plans that it runs here, so the buffers are allocated. */
static void run_lots(const void *shared, lw_seat *seat)
{
    const job *j = shared;
    char *buffers = aligned_alloc(LINE, j->places[j->take_count]);
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);)
        for (; next < end; next++)
            if (!buffers || !run_lot(j, buffers, next))
                *j->failed = true;
    free(buffers);
}

bool lw_run_in_lots(const lw_plan *plan, const lw_kernels *kernels, lw_runner run)
{
    atomic_bool failed = false;
    job j = {.plan = plan, .kernels = kernels, .run = run, .failed = &failed};
    const int64_t bytes = find_takes(plan, j.takes, &j.take_count),
                  whole = plan->dims[plan->rank - 1];
    j.length = lw_at_most(lw_at_least(LOT_BYTES / lw_at_least(bytes, 1), 1), whole);
    describe_buffers(&j);
    make_rest(&j);
    lw_share(lw_ceiling_of(whole, j.length), lw_estimate_nanoseconds(plan, kernels), run_lots, &j);
    return !failed;
}
