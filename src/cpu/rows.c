/* Runs a plan of rows, tile by tile. */
#include <stdlib.h>

#include "cpu/pool.h"
#include "cpu/row_tile.h"
#include "cpu/scratch.h"

static bool start_thread(lw_tile *t, const lw_job *job)
{
    *t = (lw_tile){.job = job, .banding = &job->banding, .scratch = lw_scratch(job->scratch_size)};
    if (!t->scratch)
        return false;
    t->data = (char **)t->scratch;
    t->pitches = (int64_t *)(t->data + 2 * (ptrdiff_t)job->value_count);
    for (int i = 0; i < job->value_count; i++) {
        const lw_value *v = &job->values[i];
        t->data[i] = v->constant ? job->banding.plan->operands[i].data : t->scratch + v->place;
        t->pitches[i] = v->constant || job->banding.across ? 0 : v->size;
    }
    return true;
}

/* Copies the operands from `first` up to `end` that have one value for each row. */
static void exchange_row_values(const lw_tile *t, int first, int end, bool inwards)
{
    const lw_operand *operands = t->banding->plan->operands;
    for (int i = first; i < end; i++)
        if (operands[i].per_row && t->job->values[i].buffered)
            lw_exchange_tile(t->banding, &operands[i], (lw_range){0, 1}, t->rows, t->data[i],
                             inwards);
}

static void start_band(lw_tile *t, int64_t band)
{
    const lw_banding *b = t->banding;
    t->band = band;
    t->rows = lw_rows_of_band(b, band);
    exchange_row_values(t, 0, b->plan->input_count, true);
    for (int i = b->plan->input_count; i < lw_operands_in(b->plan); i++) {
        const lw_value *v = &t->job->values[i];
        if (v->per_row && !v->buffered)
            t->data[i] = b->plan->operands[i].data + t->rows.first * v->size;
    }
}

static void finish_band(const lw_tile *t)
{
    exchange_row_values(t, t->banding->plan->input_count, lw_operands_in(t->banding->plan), false);
}

static void start_tile(lw_tile *t)
{
    const lw_banding *b = t->banding;
    t->width = b->across ? t->rows.count : t->along.count;
    t->height = b->across ? t->along.count : t->rows.count;
    t->dense = true;
    for (int i = 0; i < t->job->value_count; i++) {
        const lw_value *v = &t->job->values[i];
        if (v->per_row)
            continue;
        const lw_operand *o = i < lw_operands_in(b->plan) ? &b->plan->operands[i] : NULL;
        if (o && v->per_line) {
            t->pitches[i] = o->strides[0];
            t->data[i] = lw_find_row(b->plan, o, t->rows.first) + t->along.first * o->strides[0];
            continue;
        }
        t->data[i] = o && !lw_is_held_back(b, i)
                         ? lw_find_tile(b, i, t->along, t->rows, &t->pitches[i])
                         : NULL;
        if (!t->data[i]) {
            t->data[i] = t->scratch + v->place;
            t->pitches[i] = t->width * v->size;
            if (i < b->plan->input_count)
                lw_exchange_tile(b, o, t->along, t->rows, t->data[i], true);
        }
        t->dense &= t->pitches[i] == t->width * v->size;
    }
}

static void deliver(const lw_tile *t, int output)
{
    const lw_banding *b = t->banding;
    const int64_t bytes = t->width * t->job->values[output].size;
    int64_t pitch = 0;
    char *there = b->streams_tiles ? lw_find_tile(b, output, t->along, t->rows, &pitch) : NULL;
    if (there && pitch == bytes)
        b->kernels->stream(there, t->data[output], (size_t)(bytes * t->height));
    else
        lw_exchange_tile(b, &b->plan->operands[output], t->along, t->rows, t->data[output], false);
}

static void finish_tile(const lw_tile *t)
{
    const lw_plan *plan = t->banding->plan;
    for (int i = plan->input_count; i < lw_operands_in(plan); i++)
        if (!plan->operands[i].per_row && t->data[i] == t->scratch + t->job->values[i].place)
            deliver(t, i);
}

static void run_narrow_lines(const lw_tile *t, const lw_stage *stage, lw_mode mode, char *scratch)
{
    const lw_job *job = t->job;
    const int64_t turns = t->height / LW_STRANDS, rest = t->height % LW_STRANDS;
    int64_t *pitches = t->pitches + job->value_count;
    for (int i = 0; i < job->value_count; i++) {
        if (job->values[i].per_row && job->values[i].buffered)
            lw_repeat_line(t->data[i], t->width * job->values[i].size);
        pitches[i] = LW_STRANDS * t->pitches[i];
    }
    if (turns)
        lw_run_routine(stage->routine, t->data, pitches, (size_t)(LW_STRANDS * t->width), turns,
                       mode, scratch);
    if (!rest)
        return;
    char **data = t->data + job->value_count;
    for (int i = 0; i < job->value_count; i++)
        data[i] = t->data[i] + turns * pitches[i];
    lw_run_routine(stage->routine, data, NULL, (size_t)(rest * t->width), 1, mode, scratch);
}

static void run_steps(const lw_tile *t, const lw_stage *stage)
{
    const lw_banding *b = t->banding;
    const lw_mode far = b->streaming ? LW_STREAMING : 0, mode = b->near ? LW_NEAR : far;
    char *scratch = t->scratch + t->job->routine_place;
    if (stage->steps->per_row)
        lw_run_routine(stage->routine, t->data, NULL, (size_t)t->rows.count, 1,
                       b->near ? LW_NEAR : 0, scratch);
    else if (t->dense && !stage->goes_by_lines)
        lw_run_routine(stage->routine, t->data, NULL, (size_t)(t->width * t->height), 1, mode,
                       scratch);
    else if (b->narrow)
        run_narrow_lines(t, stage, mode, scratch);
    else
        lw_run_routine(stage->routine, t->data, t->pitches, (size_t)t->width, t->height, mode,
                       scratch);
}

static void run_tile(lw_tile *t)
{
    const lw_job *job = t->job;
    const bool ends_rows =
        t->banding->leg_count == 1 && t->along.first + t->along.count == t->banding->plan->length;
    start_tile(t);
    for (const lw_stage *stage = job->stages; stage < job->stages + job->stage_count; stage++) {
        if (stage->steps->late && !ends_rows)
            continue;
        if (stage->routine) {
            run_steps(t, stage);
        } else if (stage->steps->op == LW_OP_Scan) {
            lw_scan_tile(t, stage);
        } else {
            lw_reduce_tile(t, stage);
            if (ends_rows)
                lw_finish_rows(t, stage);
        }
    }
    finish_tile(t);
}

static void run_legs(const void *shared, lw_seat *seat)
{
    lw_tile t;
    if (!start_thread(&t, shared))
        return;
    const lw_banding *b = t.banding;
    for (int64_t next = 0, last = 0; lw_claim(seat, &next, &last);) {
        for (; next < last; next++) {
            const int64_t first = next % b->leg_count * b->leg_length,
                          end = lw_at_most(first + b->leg_length, b->plan->length);
            start_band(&t, next / b->leg_count);
            for (t.along.first = first; t.along.first < end; t.along.first += t.along.count) {
                t.along.count = lw_at_most(b->tile_length, end - t.along.first);
                run_tile(&t);
            }
            if (b->leg_count == 1)
                finish_band(&t);
        }
    }
    if (b->streaming)
        b->kernels->end_streaming();
}

/* Joins what the legs left, and runs the steps for each row. */
static void join_legs(lw_tile *t, int64_t band)
{
    const lw_job *job = t->job;
    start_band(t, band);
    for (const lw_stage *stage = job->stages; stage < job->stages + job->stage_count; stage++) {
        if (!stage->steps->per_row)
            continue;
        if (stage->routine) {
            run_steps(t, stage);
        } else {
            lw_join_legs(t, stage);
            lw_finish_rows(t, stage);
        }
    }
    finish_band(t);
}

static bool run_job(lw_job *job)
{
    const lw_banding *b = &job->banding;
    lw_tile t;
    if (!start_thread(&t, job)) /* a worker may do without, but the caller must be able to finish */
        return false;
    job->legs_partials = NULL;
    if (b->leg_count > 1) {
        const size_t spacing = b->across ? job->plane : (size_t)b->band_rows * sizeof(double);
        job->legs_plane = lw_whole_lines((size_t)lw_blocks_in(b->plan) * spacing) + LINE;
        job->legs_partials =
            aligned_alloc(LINE, (size_t)(b->band_count * job->fold_count) * 2 * job->legs_plane);
        if (!job->legs_partials)
            return false;
    }
    lw_share(b->band_count * b->leg_count, b->nanoseconds, run_legs, job);
    if (b->leg_count > 1 && start_thread(&t, job)) /* afresh, since the job used the same scratch */
        for (int64_t band = 0; band < b->band_count; band++)
            join_legs(&t, band);
    free(job->legs_partials);
    return true;
}

bool lw_run_rows(const lw_plan *plan, const lw_kernels *kernels)
{
    _Alignas(LINE) char few[16 << 10];
    const size_t size = lw_stages_size(plan);
    char *memory = size <= sizeof few ? few : aligned_alloc(LINE, size);
    if (!memory)
        return false;
    lw_job job;
    lw_choose_banding(&job.banding, plan, kernels);
    lw_prepare_stages(&job, memory);
    const bool done = run_job(&job);
    if (memory != few)
        free(memory);
    return done;
}

lw_text lw_describe_rows(const lw_plan *plan, const lw_kernels *kernels)
{
    lw_banding b;
    lw_choose_banding(&b, plan, kernels);
    return lw_format("%s kernels, %s rows, in tiles of %lld rows by %lld elements%s",
                     LW_ISA_NAMES[kernels->isa], b.across ? "across" : "along",
                     (long long)b.band_rows, (long long)b.tile_length,
                     b.leg_count > 1 ? ", with long rows shared out" : "");
}
