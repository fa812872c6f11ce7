#include "cpu/stepwise.h"

#include "cpu/scratch.h"

enum {
    LEAST_WORTH_ALIGNING = 2048,    /* elements in a row */
    PATTERN_BYTES = LW_PATTERN * 16 /* in the widest dtype */
};

size_t lw_register_pitch(const lw_plan *plan)
{
    int64_t size = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        size = lw_at_least(size, lw_size_of(s->result));
    return lw_whole_lines((size_t)(size * plan->dims[0]));
}

/* A kernel cannot align its stores if it works in place, so the elements before the output's first whole
 * line go first, on their own. */
static void run_long_row(const lw_plan *plan, const lw_kernels *kernels, char *out,
                         const void *const *in, size_t count, lw_mode mode)
{
    const lw_step *s = plan->steps;
    const size_t size = (size_t)lw_size_of(s->result);
    const size_t head = -(uintptr_t)out % LINE >> __builtin_ctzll(size);
    if (head)
        lw_run_step(kernels, s, out, in, head, mode);
    const void *rest[LW_MAX_ARITY];
    for (int a = 0; a < LW_MAX_ARITY; a++)
        rest[a] = (const char *)in[a] + head * (size_t)plan->operands[s->arguments[a]].strides[0];
    lw_run_step(kernels, s, out + head * size, rest, count - head, mode);
}

static int64_t pitch_of(const lw_plan *plan, int value)
{
    return value < lw_operands_in(plan) ? plan->operands[value].strides[1]
                                        : (int64_t)lw_register_pitch(plan);
}

/* An argument that is uniform along each row, and changes from one to the next. */
typedef struct {
    char *pattern;
    const char *item;
    int64_t pitch;
    int size;
} column;

static void run_step(const lw_plan *plan, const lw_kernels *kernels, const lw_step *s,
                     char *const *data, size_t count, int64_t rows, lw_mode mode)
{
    _Alignas(LINE) char patterns[LW_MAX_ARITY][PATTERN_BYTES];
    column columns[LW_MAX_ARITY], *end = columns;
    char *out = data[s->target];
    const void *in[LW_MAX_ARITY] = {out, out, out, out};
    int64_t advances[LW_MAX_ARITY] = {0};
    for (int a = 0; a < LW_OP_INFO[s->op].arity; a++) {
        const int value = s->arguments[a];
        const int64_t pitch = rows > 1 ? pitch_of(plan, value) : 0;
        if (value >= lw_operands_in(plan) || plan->operands[value].strides[0]) {
            in[a] = data[value];
            advances[a] = pitch;
            continue;
        }
        const int size = lw_size_of(plan->operands[value].type);
        kernels->spread(patterns[a], data[value], size);
        in[a] = patterns[a];
        mode |= 1U << a;
        if (pitch)
            *end++ = (column){patterns[a], data[value], pitch, size};
    }
    const bool is_long = count >= LEAST_WORTH_ALIGNING && plan->step_count == 1;
    const lw_kernel kernel = is_long || lw_rounds_once(s) ? NULL : lw_kernel_for(kernels, s);
    for (const int64_t pitch = rows > 1 ? pitch_of(plan, s->target) : 0;; out += pitch) {
        if (kernel)
            kernel(out, in, count, mode);
        else if (is_long)
            run_long_row(plan, kernels, out, in, count, mode);
        else
            lw_run_step(kernels, s, out, in, count, mode);
        if (--rows == 0)
            return;
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = (const char *)in[a] + advances[a];
        for (column *c = columns; c < end; c++)
            kernels->spread(c->pattern, c->item += c->pitch, c->size);
    }
}

void lw_run_stepwise(const lw_plan *plan, const lw_kernels *kernels, char *const *data,
                     size_t count, int64_t rows, lw_mode mode)
{
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        run_step(plan, kernels, s, data, count, rows, mode);
}
