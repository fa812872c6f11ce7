/* Runs a routine, strip by strip. */
#include "cpu/segments.h"

/* Elements in a row. */
static size_t least_worth_aligning(lw_mode mode)
{
    return mode & LW_STREAMING ? 4 * LEAST_STRIP : 2048;
}

size_t lw_routine_scratch(const lw_routine *routine) { return routine->scratch; }

static void run_segment(const lw_routine *r, const segment *s, char *const *at, size_t count,
                        lw_mode mode)
{
    const lw_mode allowed = mode | ~(lw_mode)LW_STREAMING;
    const lw_mode own = (s->mode & allowed) | (mode & LW_NEAR);
    if (s->interpreter) {
        s->interpreter->run(&s->listing, at, count, own);
        return;
    }
    const void *in[LW_MAX_ARITY + 1];
    in[LW_MAX_ARITY] = at[s->ahead];
    for (int a = 0; a < LW_MAX_ARITY; a++)
        in[a] = at[s->step.arguments[a]];
    char *out = at[s->step.target];
    if (s->cosines != NONE && s->step.type == LW_F32)
        r->kernels->sin_and_cos_32(out, at[s->cosines], in[0], count, own);
    else if (s->cosines != NONE)
        r->kernels->sin_and_cos_64(out, at[s->cosines], in[0], count, own);
    else
        lw_run_step(r->kernels, &s->step, out, in, count, own);
}

/* The elements of a row before the leading value's first whole line, if it pays to take them apart. */
static size_t head_of(const lw_routine *r, char *const *at, size_t count, lw_mode mode)
{
    if (count < least_worth_aligning(mode) || r->leading == NONE)
        return 0;
    const size_t gap = -(uintptr_t)at[r->leading] % LINE;
    return gap >> __builtin_ctz((unsigned)r->places[r->leading].item_size);
}

static void run_row(const lw_routine *r, char **at, size_t count, lw_mode mode)
{
    /* The row's last line may be partial. Its store would hold up those that stream. */
    if (mode & LW_STREAMING && r->leading != NONE)
        __builtin_prefetch(at[r->leading] + count * (size_t)r->places[r->leading].item_size, 1);
    const size_t head = head_of(r, at, count, mode);
    for (size_t left = count, length = head ? head : r->strip;; length = r->strip) {
        for (const segment *s = r->segments; s < r->segments + r->segment_count; s++)
            run_segment(r, s, at, lw_fewer(length, left), mode);
        if (left <= length)
            break;
        left -= length;
        for (int i = 0; i < r->place_count; i++)
            if (r->places[i].kind == GIVEN)
                at[i] += length * (size_t)r->places[i].item_size;
    }
}

/* Points the places at a row. A pattern that is the same for all rows is spread for row 0. */
static void open_row(const lw_routine *r, char *const *data, const int64_t *pitches, int64_t row,
                     char *scratch)
{
    char **at = (char **)scratch;
    for (int i = 0; i < r->place_count; i++) {
        const place *p = &r->places[i];
        const int64_t pitch = row && p->value != NONE ? pitches[p->value] : 0;
        at[i] = p->kind == GIVEN ? data[p->value] + row * pitch : scratch + p->offset;
        if (p->kind == PATTERN && (!row || pitch))
            r->kernels->spread(at[i], data[p->value] + row * pitch, p->item_size);
    }
}

/* Points these places at a row of the strip that starts with row `top`. */
static void follow_tracks(const lw_routine *r, place_set places, char **at, const track *tracks,
                          int64_t top, int64_t row)
{
    for (; places; places &= places - 1) {
        const int i = __builtin_ctzll(places);
        const place *p = &r->places[i];
        char *there = tracks[i].first + (p->kind == BUFFER ? row - top : row) * tracks[i].pitch;
        if (p->kind == PATTERN)
            r->kernels->spread(at[i], there, p->item_size);
        else
            at[i] = there;
    }
}

/* A strip takes as many whole rows as fit. They lie end to end in the buffers, and a segment whose
 * other places do so too takes them as one. That spares a kernel its start and its tail in each row. */
static void run_short_rows(const lw_routine *r, char *const *data, const int64_t *pitches,
                           size_t count, int64_t rows, lw_mode mode, char *scratch)
{
    char **at = (char **)scratch;
    track *tracks = (track *)(at + r->place_count);
    place_set moving = 0, apart = 0;
    open_row(r, data, pitches, 0, scratch);
    for (int i = 0; i < r->place_count; i++) {
        const place *p = &r->places[i];
        const int64_t end_to_end = p->kind == PATTERN ? 0 : (int64_t)count * p->item_size;
        tracks[i] = p->value == NONE ? (track){at[i], end_to_end}
                                     : (track){data[p->value], pitches[p->value]};
        moving |= tracks[i].pitch ? only_place(i) : 0;
        apart |= tracks[i].pitch != end_to_end ? only_place(i) : 0;
    }
    const int64_t height = (int64_t)(r->strip / count);
    for (int64_t top = 0; top < rows; top += height) {
        const int64_t end = lw_at_most(top + height, rows);
        for (const segment *s = r->segments; s < r->segments + r->segment_count; s++) {
            const int64_t together = s->places & apart ? 1 : end - top;
            for (int64_t row = top; row < end; row += together) {
                follow_tracks(r, (s->places | only_place(s->ahead)) & moving, at, tracks, top, row);
                run_segment(r, s, at, count * (size_t)together, mode);
            }
        }
    }
}

void lw_run_routine(const lw_routine *routine, char *const *data, const int64_t *pitches,
                    size_t count, int64_t rows, lw_mode mode, char *scratch)
{
    if (!routine->may_stream)
        mode &= ~(lw_mode)LW_STREAMING;
    const bool are_short = count <= routine->strip && count < least_worth_aligning(mode);
    if (rows > 1 && are_short && routine->place_count <= MOST_IN_SET) {
        run_short_rows(routine, data, pitches, count, rows, mode, scratch);
        return;
    }
    for (int64_t row = 0; row < rows; row++) {
        open_row(routine, data, pitches, row, scratch);
        run_row(routine, (char **)scratch, count, mode);
    }
}
