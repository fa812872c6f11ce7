/* Folding tiles: which partials each line goes to, and when they are joined. */
#include "cpu/row_tile.h"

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

static fold_state state_of(const lw_tile *t, const lw_stage *stage)
{
    const lw_job *job = t->job;
    char *first = t->scratch + job->folds_place + (size_t)stage->fold_number * lw_fold_size(job);
    return (fold_state){planes_at(first, job->plane), planes_at(first + 2 * job->plane, job->plane),
                        planes_at(first + 4 * job->plane, job->strand_plane)};
}

/* Where a block's partials go: to be joined now, or if the row has legs, after all of them. */
static lw_partials partials_of_block(const lw_tile *t, const lw_stage *stage, int64_t block)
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

static lw_lines lines_of(const lw_tile *t, const lw_step *s)
{
    const int x = s->arguments[0];
    return (lw_lines){.data = t->data[x],
                      .pitch = t->pitches[x],
                      .width = t->width,
                      .height = t->height,
                      .first = t->along.first,
                      .stride = t->banding->across,
                      .far = !t->banding->near && !t->job->values[x].buffered &&
                             t->job->values[x].first_reader == s};
}

/* A scale or a centre for each row, or for each column of LW_STRANDS narrow lines. */
static const char *parameter_of(const lw_tile *t, const lw_step *s, int position)
{
    const int value = s->arguments[position];
    const bool constant = t->job->values[value].constant;
    char *each = constant ? t->scratch + t->job->spare_places[position - 1] : t->data[value];
    for (int64_t row = 0; constant && row < t->rows.count; row++)
        memcpy(each + row * (int64_t)sizeof(double), t->data[value], sizeof(double));
    if (t->banding->narrow)
        lw_repeat_line(each, t->width * (int64_t)sizeof(double));
    return each;
}

/* LW_STRANDS narrow lines, end to end, have one element of each strand of each row. */
static void take_narrow_lines(const lw_tile *t, const lw_stage *stage, lw_partials strands,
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
static int64_t distance_to_next(const lw_tile *t, const lw_stage *stage, const lw_lines *in)
{
    if (in->height < t->banding->plan->length)
        return in->height * in->pitch;
    return in->height <= LW_STREAMS ? LW_AHEAD / 3 : in->width * lw_size_of(stage->steps->type);
}

/* Takes some lines of one block. If they end it, gives its partials. */
static void take_across(const lw_tile *t, const lw_stage *stage, lw_partials block, lw_lines in,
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
static int64_t take_blocks(const lw_tile *t, const lw_stage *stage, lw_lines in)
{
    const lw_folder *folder = stage->folder;
    const fold_state state = state_of(t, stage);
    const int64_t first = in.first / LW_BLOCK;
    const bool has_legs = t->banding->leg_count > 1;
    in.height =
        lw_at_most((t->along.first + t->along.count - in.first) / LW_BLOCK, LW_BLOCKS_AT_ONCE);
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
static int64_t take_block(const lw_tile *t, const lw_stage *stage, lw_lines in)
{
    const lw_banding *b = t->banding;
    const int64_t block = in.first / LW_BLOCK, end = t->along.first + t->along.count;
    const int64_t block_end = lw_at_most((block + 1) * LW_BLOCK, b->plan->length),
                  count = lw_at_most(block_end, end) - in.first;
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

void lw_reduce_tile(const lw_tile *t, const lw_stage *stage)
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
                  stride = b->across ? in.pitch : lw_size_of(s->type);
    while (in.first < end) {
        const bool has_blocks =
            !b->across && b->band_rows == 1 && end - in.first >= (int64_t)2 * LW_BLOCK;
        in.data = corner + (in.first - t->along.first) * stride;
        in.first += has_blocks ? take_blocks(t, stage, in) : take_block(t, stage, in);
    }
}

void lw_scan_tile(const lw_tile *t, const lw_stage *stage)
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

void lw_join_legs(const lw_tile *t, const lw_stage *stage)
{
    const lw_partials total = state_of(t, stage).total;
    copy_partials(total, partials_of_block(t, stage, 0), t->rows.count * stage->folder->size);
    for (int64_t block = 1; block < lw_blocks_in(t->banding->plan); block++)
        stage->folder->join(total, partials_of_block(t, stage, block), t->rows.count);
}

void lw_finish_rows(const lw_tile *t, const lw_stage *stage)
{
    stage->folder->finish(t->data[stage->steps->target], state_of(t, stage).total, t->rows.count,
                          t->banding->plan->length);
}
