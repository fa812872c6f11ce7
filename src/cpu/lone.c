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
    int64_t advances[LW_MAX_ARITY] = {0};
    lw_mode mode = t->mode,
            changing = 0; /* the second has the patterns that differ from row to row */
    for (int a = 0; a < arity; a++) {
        const int value = s->arguments[a];
        const int64_t pitch = rows > 1 ? pitches[value] : 0;
        if (operands[value].strides[0]) {
            in[a] = data[value];
            advances[a] = pitch;
        } else {
            in[a] = scratch + (ptrdiff_t)a * LW_PATTERN_BYTES;
            t->kernels->spread((void *)in[a], data[value], lw_size_of(operands[value].type));
            mode |= 1U << a;
            changing |= pitch ? 1U << a : 0;
        }
    }
    char *out = data[s->target];
    for (int64_t row = 1;; row++) {
        if (count < LEAST_WORTH_ALIGNING)
            lw_run_step(t->kernels, s, out, in, count, mode);
        else
            run_long_row(t, out, in, count, mode);
        if (row == rows)
            return;
        out += pitches[s->target];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = (const char *)in[a] + advances[a];
        for (unsigned left = changing; left; left &= left - 1) {
            const int a = __builtin_ctz(left), value = s->arguments[a];
            t->kernels->spread((void *)in[a], data[value] + row * pitches[value],
                               lw_size_of(operands[value].type));
        }
    }
}
