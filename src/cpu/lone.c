#include "cpu/lone.h"

enum { LEAST_WORTH_ALIGNING = 2048 }; /* elements in a row */

/* The elements before the output's first whole line go first, on their own. */
static void run_long_row(const lw_tiling *t, char *out, const void *const *in, size_t count,
                         lw_mode mode)
{
    const lw_step *s = t->plan->steps;
    const lw_operand *operands = t->plan->operands;
    const size_t size = (size_t)lw_size_of(s->result);
    const size_t head = -(uintptr_t)out % LINE >> __builtin_ctzll(size);
    if (head)
        lw_run_step(t->kernels, s, out, in, head, mode);
    const void *rest[LW_MAX_ARITY];
    for (int a = 0; a < LW_MAX_ARITY; a++)
        rest[a] = (const char *)in[a] + head * (size_t)operands[s->arguments[a]].strides[0];
    lw_run_step(t->kernels, s, out + head * size, rest, count - head, mode);
}

void lw_run_lone(const lw_tiling *t, char *const *data, const int64_t *pitches, size_t count,
                 int64_t rows, char *scratch)
{
    const lw_step *s = t->plan->steps;
    const lw_operand *operands = t->plan->operands;
    const int arity = LW_OP_INFO[s->op].arity;
    const void *in[LW_MAX_ARITY] = {scratch, scratch, scratch, scratch};
    lw_mode mode = t->mode;
    for (int a = 0; a < arity; a++) {
        in[a] = scratch + (ptrdiff_t)a * LW_PATTERN_BYTES;
        mode |= operands[s->arguments[a]].strides[0] ? 0 : 1U << a;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int a = 0; a < arity; a++) {
            const int value = s->arguments[a];
            const int64_t pitch = row ? pitches[value] : 0;
            if (!lw_is_one_value(mode, a))
                in[a] = data[value] + row * pitch;
            else if (!row || pitch)
                t->kernels->spread((void *)in[a], data[value] + row * pitch,
                                   lw_size_of(operands[value].type));
        }
        char *out = data[s->target] + (row ? row * pitches[s->target] : 0);
        if (count < LEAST_WORTH_ALIGNING)
            lw_run_step(t->kernels, s, out, in, count, mode);
        else
            run_long_row(t, out, in, count, mode);
    }
}
