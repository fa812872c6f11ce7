/* Runs a routine, strip by strip. */
#include "cpu/segments.h"

enum {
    WORTH_ALIGNING = 2048, /* elements in a row that is not streamed */
};

size_t lw_routine_scratch(const lw_routine *routine) { return routine->scratch; }

static void run_segments(const lw_routine *r, char *const *at, size_t count, lw_mode mode)
{
    for (const segment *s = r->segments; s < r->segments + r->segment_count; s++) {
        if (s->interpreter) {
            s->interpreter->run(&s->listing, at, count, mode);
            continue;
        }
        const void *in[LW_MAX_ARITY + 1];
        in[LW_MAX_ARITY] = at[s->ahead];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = at[s->step.arguments[a]];
        const lw_mode allowed = mode | ~(lw_mode)LW_STREAMING;
        lw_run_step(r->kernels, &s->step, at[s->step.target], in, count,
                    (s->mode & allowed) | (mode & LW_NEAR));
    }
}

/* The elements of a row before the leading value's first whole line, if it pays to take them apart. */
static size_t head_of(const lw_routine *r, char *const *at, size_t count, lw_mode mode)
{
    const size_t worth = mode & LW_STREAMING ? 4 * LEAST_STRIP : WORTH_ALIGNING;
    if (count < worth || r->leading == NONE)
        return 0;
    const size_t gap = -(uintptr_t)at[r->leading] % LINE;
    return gap >> __builtin_ctz((unsigned)r->places[r->leading].item_size);
}

void lw_run_routine(const lw_routine *routine, char *const *data, const int64_t *pitches,
                    size_t count, int64_t rows, lw_mode mode, char *scratch)
{
    const lw_routine *r = routine;
    char **at = (char **)scratch;
    for (int64_t row = 0; row < rows; row++) {
        for (int i = 0; i < r->place_count; i++) {
            const place *p = &r->places[i];
            at[i] = scratch + p->offset;
            if (p->value == NONE)
                continue;
            const int64_t pitch = row ? pitches[p->value] : 0;
            if (p->kind == GIVEN)
                at[i] = data[p->value] + row * pitch;
            else if (!row || pitch)
                r->kernels->spread(at[i], data[p->value] + row * pitch, p->item_size);
        }
        /* The row's last line may be partial. Its store would hold up those that stream. */
        if (mode & LW_STREAMING && r->leading != NONE)
            __builtin_prefetch(at[r->leading] + count * (size_t)r->places[r->leading].item_size, 1);
        const size_t head = head_of(r, at, count, mode);
        for (size_t left = count, length = head ? head : r->strip;; length = r->strip) {
            run_segments(r, at, lw_fewer(length, left), mode);
            if (left <= length)
                break;
            left -= length;
            for (int i = 0; i < r->place_count; i++)
                if (r->places[i].kind == GIVEN)
                    at[i] += length * (size_t)r->places[i].item_size;
        }
    }
}
