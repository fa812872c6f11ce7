/* Runs a plan of rows, tile by tile. */
#include <stdlib.h>
#include <string.h>

#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/stages.h"

/* One thread's work on one tile. */
typedef struct {
    const lw_job *job;
    const lw_banding *banding;
    char *scratch;
    char **data;      /* by value number; then room for another such table */
    int64_t *pitches; /* from line to line, likewise */
    int64_t band;
    lw_range rows, along;
    int64_t width, height;
    bool dense; /* each value's lines lie end to end */
} tile;

static int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

static bool start_thread(tile *t, const lw_job *job)
{
    *t = (tile){.job = job, .banding = &job->banding, .scratch = lw_scratch(job->scratch_size)};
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
static void exchange_row_values(const tile *t, int first, int end, bool inwards)
{
    const lw_operand *operands = t->banding->plan->operands;
    for (int i = first; i < end; i++)
        if (operands[i].per_row && t->job->values[i].buffered)
            lw_exchange_tile(t->banding, &operands[i], (lw_range){0, 1}, t->rows, t->data[i],
                             inwards);
}

static void start_band(tile *t, int64_t band)
{
    const lw_banding *b = t->banding;
    t->band = band;
    t->rows.first = band * b->band_rows;
    t->rows.count = at_most(b->band_rows, b->row_count - t->rows.first);
    exchange_row_values(t, 0, b->plan->input_count, true);
    for (int i = b->plan->input_count; i < lw_operands_in(b->plan); i++) {
        const lw_value *v = &t->job->values[i];
        if (v->per_row && !v->buffered)
            t->data[i] = b->plan->operands[i].data + t->rows.first * v->size;
    }
}

static void finish_band(const tile *t)
{
    exchange_row_values(t, t->banding->plan->input_count, lw_operands_in(t->banding->plan), false);
}

static void start_tile(tile *t)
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
            t->data[i] = o->data + t->along.first * o->strides[0];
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

static void deliver(const tile *t, int output)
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

static void finish_tile(const tile *t)
{
    const lw_plan *plan = t->banding->plan;
    for (int i = plan->input_count; i < lw_operands_in(plan); i++)
        if (!plan->operands[i].per_row && t->data[i] == t->scratch + t->job->values[i].place)
            deliver(t, i);
}

/* Repeats a narrow line, so that it serves for LW_STRANDS of them end to end. */
static void repeat_line(char *line, int64_t size)
{
    for (int64_t done = size; done < LW_STRANDS * size; done *= 2)
        memcpy(line + done, line, (size_t)done);
}

static void run_narrow_lines(const tile *t, const lw_stage *stage, lw_mode mode, char *scratch)
{
    const lw_job *job = t->job;
    const int64_t turns = t->height / LW_STRANDS, rest = t->height % LW_STRANDS;
    int64_t *pitches = t->pitches + job->value_count;
    for (int i = 0; i < job->value_count; i++) {
        if (job->values[i].per_row && job->values[i].buffered)
            repeat_line(t->data[i], t->width * job->values[i].size);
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

static void run_steps(const tile *t, const lw_stage *stage)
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

typedef struct {
    lw_partials total, block, strands;
} fold_state;

static lw_partials planes_at(char *first, size_t plane)
{
    return (lw_partials){first, first + plane};
}

static lw_partials moved(lw_partials p, int64_t bytes)
{
    return (lw_partials){p.a + bytes, p.b + bytes};
}

static void copy_partials(lw_partials to, lw_partials from, int64_t bytes)
{
    memcpy(to.a, from.a, (size_t)bytes);
    memcpy(to.b, from.b, (size_t)bytes);
}

static fold_state state_of(const tile *t, const lw_stage *stage)
{
    const lw_job *job = t->job;
    char *first = t->scratch + job->folds_place + (size_t)stage->fold_number * lw_fold_size(job);
    return (fold_state){planes_at(first, job->plane), planes_at(first + 2 * job->plane, job->plane),
                        planes_at(first + 4 * job->plane, job->strand_plane)};
}

static int64_t blocks_in(const lw_plan *plan) { return (plan->length + LW_BLOCK - 1) / LW_BLOCK; }

/* Where a block's partials go: to be joined now, or if the row has legs, after all of them. */
static lw_partials partials_of_block(const tile *t, const lw_stage *stage, int64_t block)
{
    const lw_job *job = t->job;
    if (t->banding->leg_count == 1)
        return block ? state_of(t, stage).block : state_of(t, stage).total;
    char *first = job->legs_partials +
                  (size_t)(t->band * job->fold_count + stage->fold_number) * 2 * job->legs_plane;
    const int64_t spacing =
        t->banding->across ? (int64_t)job->plane : t->banding->band_rows * stage->folder->size;
    return moved(planes_at(first, job->legs_plane), block * spacing);
}

static lw_lines lines_of(const tile *t, const lw_step *s)
{
    const int x = s->arguments[0];
    return (lw_lines){.data = t->data[x],
                      .pitch = t->pitches[x],
                      .width = t->width,
                      .height = t->height,
                      .first = t->along.first,
                      .stride = t->banding->across,
                      .far = !t->banding->near && !t->job->values[x].buffered};
}

/* A scale or a centre for each row, or for each column of LW_STRANDS narrow lines. */
static const char *parameter_of(const tile *t, const lw_step *s, int position)
{
    const int value = s->arguments[position];
    const bool constant = t->job->values[value].constant;
    char *each = constant ? t->scratch + t->job->spare_places[position - 1] : t->data[value];
    for (int64_t row = 0; constant && row < t->rows.count; row++)
        memcpy(each + row * (int64_t)sizeof(double), t->data[value], sizeof(double));
    if (t->banding->narrow)
        repeat_line(each, t->width * (int64_t)sizeof(double));
    return each;
}

/* LW_STRANDS narrow lines, end to end, have one element of each strand of each row. */
static void take_narrow_lines(const tile *t, const lw_stage *stage, lw_partials strands,
                              lw_lines in)
{
    const int64_t rest = in.height % LW_STRANDS;
    if (stage->steps->fold == LW_FOLD_ArgMax || stage->steps->fold == LW_FOLD_ArgMin) {
        double *offsets = (double *)(t->scratch + t->job->spare_places[0]);
        for (int strand = 0; strand < LW_STRANDS; strand++)
            for (int64_t row = 0; row < t->width; row++)
                offsets[strand * t->width + row] = strand;
        in.offsets = offsets;
    }
    in.pitch *= LW_STRANDS;
    in.width *= LW_STRANDS;
    in.height /= LW_STRANDS;
    in.stride = LW_STRANDS;
    in.ahead = LW_AHEAD;
    stage->folder->across(strands, &in);
    if (!rest)
        return;
    in.data += in.height * in.pitch;
    in.first += in.height * LW_STRANDS;
    in.width = rest * t->width;
    in.height = 1;
    in.fresh = false;
    stage->folder->across(strands, &in);
}

static void take_by_strands(const lw_folder *folder, lw_partials strands, int64_t spacing,
                            const lw_lines *all)
{
    for (int strand = 0; strand < LW_STRANDS; strand++) {
        lw_lines in = *all;
        in.height = (all->height + LW_STRANDS - 1 - strand) / LW_STRANDS;
        in.data += in.height ? strand * all->pitch : 0;
        in.pitch *= LW_STRANDS;
        in.ahead = all->pitch;
        in.first += strand;
        in.stride = LW_STRANDS;
        folder->across(moved(strands, strand * spacing * folder->size), &in);
    }
}

/* The next lines are further along the rows, or else those of the next band. A few lines run on into that. */
static int64_t distance_to_next(const tile *t, const lw_stage *stage, const lw_lines *in)
{
    if (in->height < t->banding->plan->length)
        return in->height * in->pitch;
    return in->height <= LW_STREAMS ? LW_AHEAD / 3 : in->width * lw_size_of(stage->steps->type);
}

/* Takes some lines of one block. If they end it, gives its partials. */
static void take_across(const tile *t, const lw_stage *stage, lw_partials block, lw_lines in,
                        bool ends_block)
{
    const lw_folder *folder = stage->folder;
    const bool narrow = t->banding->narrow;
    in.fresh = in.first % LW_BLOCK == 0;
    in.ahead = distance_to_next(t, stage, &in);
    if (t->banding->plan->length <= LW_SHORT_ROW || (!lw_is_ordered(stage->steps) && !narrow)) {
        folder->across(block, &in);
        return;
    }
    const lw_partials strands = state_of(t, stage).strands;
    const int64_t spacing = narrow ? t->width : (int64_t)(t->job->plane / sizeof(double));
    if (narrow)
        take_narrow_lines(t, stage, strands, in);
    else
        take_by_strands(folder, strands, spacing, &in);
    if (!ends_block)
        return;
    for (int64_t half = LW_STRANDS / 2 * spacing; half >= spacing; half /= 2)
        folder->join(strands, moved(strands, half * folder->size), half);
    copy_partials(block, strands, t->width * folder->size);
}

/* The whole blocks of a lone row are the lines of one call. Returns their elements. */
static int64_t take_blocks(const tile *t, const lw_stage *stage, lw_lines in)
{
    const lw_folder *folder = stage->folder;
    const fold_state state = state_of(t, stage);
    const int64_t first = in.first / LW_BLOCK;
    const bool has_legs = t->banding->leg_count > 1;
    in.height = at_most((t->along.first + t->along.count - in.first) / LW_BLOCK, LW_BLOCKS_AT_ONCE);
    in.width = in.stride = LW_BLOCK;
    in.pitch = (int64_t)LW_BLOCK * lw_size_of(stage->steps->type);
    const lw_partials partials = has_legs ? partials_of_block(t, stage, first) : state.block;
    folder->along(partials, &in);
    if (!has_legs && first == 0)
        copy_partials(state.total, partials, folder->size);
    for (int64_t k = first == 0; !has_legs && k < in.height; k++)
        folder->join(state.total, moved(partials, k * folder->size), 1);
    return in.height * LW_BLOCK;
}

/* Takes what the tile has of one block of each row. Returns the elements of each. */
static int64_t take_block(const tile *t, const lw_stage *stage, lw_lines in)
{
    const lw_banding *b = t->banding;
    const int64_t block = in.first / LW_BLOCK, end = t->along.first + t->along.count;
    const int64_t block_end = at_most((block + 1) * LW_BLOCK, b->plan->length),
                  count = at_most(block_end, end) - in.first;
    const lw_partials partials = partials_of_block(t, stage, block);
    if (b->across) {
        in.height = count;
        take_across(t, stage, partials, in, block_end <= end);
    } else {
        in.width = count;
        stage->folder->along(partials, &in);
    }
    if (block && block_end <= end && b->leg_count == 1)
        stage->folder->join(state_of(t, stage).total, partials, t->rows.count);
    return count;
}

static void reduce_tile(const tile *t, const lw_stage *stage)
{
    const lw_banding *b = t->banding;
    const lw_step *s = stage->steps;
    lw_lines in = lines_of(t, s);
    if (LW_FOLD_INFO[s->fold].deviates) {
        in.scales = s->type == LW_F64 ? parameter_of(t, s, 1) : NULL;
        in.centres = parameter_of(t, s, 2);
    }
    const char *const corner = in.data;
    const int64_t end = t->along.first + t->along.count,
                  step = b->across ? in.pitch : lw_size_of(s->type);
    while (in.first < end) {
        const bool has_blocks =
            !b->across && b->band_rows == 1 && end - in.first >= (int64_t)2 * LW_BLOCK;
        in.data = corner + (in.first - t->along.first) * step;
        in.first += has_blocks ? take_blocks(t, stage, in) : take_block(t, stage, in);
    }
}

static void scan_tile(const tile *t, const lw_stage *stage)
{
    const int target = stage->steps->target;
    const fold_state state = state_of(t, stage);
    const lw_lines in = lines_of(t, stage->steps);
    if (t->banding->across)
        stage->folder->scan_across(t->data[target], t->pitches[target], state.total, state.block,
                                   &in);
    else
        stage->folder->scan_along(t->data[target], t->pitches[target], state.total, &in);
}

static void finish_rows(const tile *t, const lw_stage *stage, lw_partials total)
{
    stage->folder->finish(t->data[stage->steps->target], total, t->rows.count,
                          t->banding->plan->length);
}

static void run_tile(tile *t)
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
            scan_tile(t, stage);
        } else {
            reduce_tile(t, stage);
            if (ends_rows)
                finish_rows(t, stage, state_of(t, stage).total);
        }
    }
    finish_tile(t);
}

static void run_legs(const void *shared, lw_seat *seat)
{
    tile t;
    if (!start_thread(&t, shared))
        return;
    const lw_banding *b = t.banding;
    for (int64_t next = 0, last = 0; lw_claim(seat, &next, &last);) {
        for (; next < last; next++) {
            const int64_t first = next % b->leg_count * b->leg_length,
                          end = at_most(first + b->leg_length, b->plan->length);
            start_band(&t, next / b->leg_count);
            for (t.along.first = first; t.along.first < end; t.along.first += t.along.count) {
                t.along.count = at_most(b->tile_length, end - t.along.first);
                run_tile(&t);
            }
            if (b->leg_count == 1)
                finish_band(&t);
        }
    }
    if (b->streaming)
        b->kernels->end_streaming();
}

/* Joins what the legs left, in the order of the blocks, and runs the steps for each row. */
static void join_legs(tile *t, int64_t band)
{
    const lw_job *job = t->job;
    start_band(t, band);
    for (const lw_stage *stage = job->stages; stage < job->stages + job->stage_count; stage++) {
        if (!stage->steps->per_row)
            continue;
        if (stage->routine) {
            run_steps(t, stage);
            continue;
        }
        const lw_partials total = state_of(t, stage).total;
        copy_partials(total, partials_of_block(t, stage, 0), t->rows.count * stage->folder->size);
        for (int64_t block = 1; block < blocks_in(t->banding->plan); block++)
            stage->folder->join(total, partials_of_block(t, stage, block), t->rows.count);
        finish_rows(t, stage, total);
    }
    finish_band(t);
}

static bool run_job(lw_job *job)
{
    const lw_banding *b = &job->banding;
    tile t;
    if (!start_thread(&t, job)) /* a worker may do without, but the caller must be able to finish */
        return false;
    job->legs_partials = NULL;
    if (b->leg_count > 1) {
        const size_t spacing = b->across ? job->plane : (size_t)b->band_rows * sizeof(double);
        job->legs_plane = lw_whole_lines((size_t)blocks_in(b->plan) * spacing) + LINE;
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
