#include "cpu/takes.h"

#include <string.h>

#include "cpu/indexer.h"
#include "cpu/pool.h"
#include "cpu/tiling.h"
#include "plan/elements.h"

enum {
    PORTION = 1 << 14,   /* elements; the unit in which threads share a long row */
    FEWEST_ELEMENTS = 8, /* in a row, unless it is copied whole */
    BUFFER_BYTES = 4 << 10
};

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    const lw_step *gather, *check; /* the second may be NULL */
    const lw_operand *source, *indices, *out;
    bool copies_rows;
    int64_t size, pitch, length, portions; /* the last in each row */
    int64_t usual, wrap;                   /* indices from -wrap up to `usual` need no Check */
    lw_mode mode;
} take;

/* The steps must be a Gather, after at most a Check of its indices, after at most their widening. A copy
 * of bools is more than a move: it turns each into 0 or 1. */
static bool find_take(const lw_plan *plan, take *t)
{
    const lw_step *s = plan->steps + plan->step_count - 1;
    if (plan->kind != LW_MAP || s->op != LW_OP_Gather || s->result == LW_BOOL ||
        plan->output_count > 1 || plan->in_place)
        return false;
    *t = (take){.plan = plan, .gather = s, .size = lw_size_of(s->result)};
    int index = s->arguments[1];
    if (s > plan->steps && s[-1].op == LW_OP_Check && s[-1].target == index) {
        t->check = --s;
        index = s->arguments[0];
    }
    if (s > plan->steps && s[-1].op == LW_OP_Cast && s[-1].type == LW_I32 && s[-1].target == index)
        index = (--s)->arguments[0];
    if (s > plan->steps)
        return false;
    t->source = &plan->operands[t->gather->arguments[0]];
    t->indices = &plan->operands[index];
    t->out = &plan->operands[plan->input_count];
    if (t->indices->counted || t->out->strides[0] != t->size)
        return false;
    t->copies_rows =
        plan->step_count == 1 && !t->indices->strides[0] && t->source->strides[0] == t->size;
    return t->copies_rows || (t->indices->strides[0] == lw_size_of(t->indices->type) &&
                              (plan->rank == 1 || plan->dims[0] >= FEWEST_ELEMENTS));
}

bool lw_is_take(const lw_plan *plan)
{
    take t;
    return find_take(plan, &t);
}

static int64_t constant_of(const take *t, const lw_step *s, int position)
{
    return LW_LOAD(int64_t, t->plan->operands[s->arguments[position]].data);
}

__attribute__((noinline)) static void take_rare_element(const take *t, char *to, const char *source,
                                                        int64_t index)
{
    if (t->check) {
        const void *in[LW_MAX_ARITY] = {&index};
        for (int a = 1; a < LW_MAX_ARITY; a++)
            in[a] = t->plan->operands[t->check->arguments[a]].data;
        t->kernels->check(&index, in, 1, LW_NEAR);
    }
    if ((uint64_t)index < (uint64_t)t->length)
        memcpy(to, source + index * t->pitch, (size_t)t->size);
    else
        memset(to, 0, (size_t)t->size);
}

#define INLINE __attribute__((always_inline)) static inline

INLINE int64_t index_at(const char *indices, int64_t i, int64_t size)
{
    return lw_index_at(indices + i * size, size == sizeof(int32_t) ? LW_I32 : LW_I64);
}

/* The inner loop calls nothing, so that all it needs stays in registers. */
INLINE void take_each(const take *t, char *to, const lw_slices *from, int64_t count, int64_t size,
                      int64_t index_size)
{
    const int64_t pitch = t->pitch, stride = t->source->strides[0], wrap = t->wrap;
    const uint64_t usual = (uint64_t)t->usual;
    const char *source = from->source, *indices = from->indices;
    for (int64_t i = 0; i < count; i++) {
        const char *first = source + i * stride;
        _Pragma("GCC unroll 8") for (; i < count; i++, first += stride)
        {
            uint64_t index = (uint64_t)index_at(indices, i, index_size);
            if (__builtin_expect(index >= usual, 0)) {
                index += (uint64_t)wrap;
                if (index >= (uint64_t)wrap)
                    break;
            }
            memcpy(to + i * size, first + (int64_t)index * pitch, (size_t)size);
        }
        if (i < count)
            take_rare_element(t, to + i * size, first, index_at(indices, i, index_size));
    }
}

static void take_elements(const take *t, char *to, const lw_slices *from, int64_t count)
{
#define TAKE(size)                                                \
    case size:                                                    \
        if (t->indices->type == LW_I32)                           \
            take_each(t, to, from, count, size, sizeof(int32_t)); \
        else                                                      \
            take_each(t, to, from, count, size, sizeof(int64_t)); \
        break;
    switch (t->size) {
        TAKE(1) TAKE(2) TAKE(4) TAKE(8) TAKE(16)
    }
}

static char *find_element(const lw_plan *plan, const lw_operand *o, int64_t row, int64_t column)
{
    char *data = o->data + column * o->strides[0];
    for (int axis = 1; row; row /= plan->dims[axis++])
        data += row % plan->dims[axis] * o->strides[axis];
    return data;
}

static void skip_rows(lw_slices *from, int64_t count)
{
    from->source += count * from->source_pitch;
    from->indices += count * from->indices_pitch;
    from->readable -= count;
}

/* Only whole lines bypass the caches. So short rows that do not end on one are first put end to end. */
static void stream_slices(const take *t, char *to, int64_t to_pitch, lw_slices from, int64_t rows)
{
    const int64_t size = (int64_t)from.row_bytes, together = BUFFER_BYTES / size;
    const bool are_lines = ((uintptr_t)to | (uintptr_t)to_pitch | (uintptr_t)size) % LINE == 0;
    if (are_lines || together < 2 || to_pitch != size) {
        const lw_mode mode = are_lines || together < 2 ? LW_STREAMING : 0;
        t->kernels->indexer->copy_slices(to, to_pitch, &from, rows, mode);
        return;
    }
    _Alignas(LINE) char buffer[BUFFER_BYTES + LINE];
    int64_t held = 0; /* bytes of a line that is not yet whole */
    for (int64_t row = 0; row < rows; row += together) {
        const int64_t count = lw_at_most(together, rows - row);
        t->kernels->indexer->copy_slices(buffer + held, size, &from, count, 0);
        const int64_t filled = held + count * size;
        held = row + count < rows ? (int64_t)((uintptr_t)(to + filled) % LINE) : 0;
        t->kernels->stream(to, buffer, (size_t)(filled - held));
        to += filled - held;
        memmove(buffer, buffer + filled - held, (size_t)held);
        skip_rows(&from, count);
    }
}

static void take_rows(const take *t, char *to, lw_slices from, int64_t rows)
{
    const int64_t to_pitch = t->out->strides[t->plan->rank > 1];
    if (t->mode == LW_STREAMING)
        stream_slices(t, to, to_pitch, from, rows);
    else if (t->copies_rows)
        t->kernels->indexer->copy_slices(to, to_pitch, &from, rows, t->mode);
    else
        for (int64_t row = 0; row < rows; row++, skip_rows(&from, 1))
            take_elements(t, to + row * to_pitch, &from, (int64_t)from.row_bytes / t->size);
}

/* Each turn takes one portion of a long row, or short rows along axis 1. */
static void take_portions(const void *job, lw_seat *seat)
{
    const take *t = job;
    const lw_plan *plan = t->plan;
    const int across = plan->rank > 1;
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);) {
        for (int64_t rows = 0; next < end; next += rows) {
            const int64_t row = next / t->portions, column = next % t->portions * PORTION;
            const int64_t left =
                across && t->portions == 1 ? plan->dims[1] - row % plan->dims[1] : 1;
            const lw_slices from = {
                .source = find_element(plan, t->source, row, column),
                .indices = find_element(plan, t->indices, row, column),
                .source_pitch = t->source->strides[across],
                .indices_pitch = t->indices->strides[across],
                .pitch = t->pitch,
                .length = t->length,
                .row_bytes = (size_t)(lw_at_most(PORTION, plan->dims[0] - column) * t->size),
                .readable = left};
            rows = lw_at_most(left, end - next);
            take_rows(t, find_element(plan, t->out, row, column), from, rows);
        }
    }
    if (t->mode == LW_STREAMING)
        t->kernels->end_streaming();
}

/* Many short rows are under way at once, without being asked for. */
static lw_mode mode_for_rows(const take *t)
{
    if (lw_should_stream(t->plan))
        return LW_STREAMING;
    return t->plan->dims[0] * t->size < LINE || lw_is_near(t->plan) ? LW_NEAR : 0;
}

void lw_run_take(const lw_plan *plan, const lw_kernels *kernels, bool is_part)
{
    enum { BYTES_A_NANOSECOND = 32, ELEMENTS_A_NANOSECOND = 3 };
    take t;
    if (!find_take(plan, &t))
        return;
    t.kernels = kernels;
    t.pitch = constant_of(&t, t.gather, 2);
    t.length = constant_of(&t, t.gather, 3);
    t.usual = t.check && constant_of(&t, t.check, 1) != t.length ? 0 : t.length;
    t.wrap = t.check && constant_of(&t, t.check, 2) == LW_FROM_THE_END ? t.usual : 0;
    t.portions = lw_ceiling_of(plan->dims[0], PORTION);
    if (t.copies_rows && !is_part)
        t.mode = mode_for_rows(&t);
    const int64_t rows = plan->count / plan->dims[0];
    const int64_t nanoseconds = t.copies_rows ? rows + plan->count * t.size / BYTES_A_NANOSECOND
                                              : plan->count / ELEMENTS_A_NANOSECOND;
    lw_share(rows * t.portions, nanoseconds, take_portions, &t);
}
