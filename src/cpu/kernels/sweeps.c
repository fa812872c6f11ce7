/* Products of few rows with a b that is contiguous across k. Each lane is a column, and the strands come one
 * after another. */
#include "cpu/kernels/multiplying.h"

enum { MOST_TERMS = 8 };

/* Adds `count` terms of one strand, from term t on, to its sums: for each vector of columns, one a row. */
INLINE void sweep_terms(lw_dtype type, int count, vf *sums, const lw_slab *x, const lw_slab *w,
                        int64_t t)
{
    const int64_t pitch = STRANDS * w->pitch, length = w->length, rows = x->count;
    const int64_t next =
        t + (int64_t)count * STRANDS < w->count ? t + (int64_t)count * STRANDS : t % STRANDS + 1;
    const size_t ahead = (size_t)((next - t) * w->pitch);
    const char *first_line = w->data + t * w->pitch;
    const real *factors = (const real *)x->data + t;
    const int64_t x_pitch = x->pitch / (int64_t)sizeof(real);
    for (int64_t column = 0; column < length; column += LANES) {
        vf weights[MOST_TERMS];
        if (column + LANES <= length) {
            IN_REGISTERS
            for (int i = 0; i < count; i++) {
                const char *at = first_line + i * pitch + bytes_of(type, column);
                weights[i] = load_floats(type, at);
                read_ahead_by(at, ahead);
            }
        } else {
            IN_REGISTERS
            for (int i = 0; i < count; i++)
                weights[i] = load_within(type, first_line + i * pitch, column, length);
        }
        for (int64_t r = 0; r < rows; r++, sums++) {
            vf sum = t < STRANDS ? splat(0) : *sums;
            IN_REGISTERS
            for (int64_t i = 0; i < count; i++)
                sum = mad(splat(factors[r * x_pitch + i * STRANDS]), weights[i], sum);
            *sums = sum;
        }
    }
}

INLINE void sweep_strand(lw_dtype type, vf *sums, const lw_slab *x, const lw_slab *w, int64_t t)
{
    for (int64_t left = lw_ceiling_of(w->count - t, STRANDS), taken = 0; left;
         left -= taken, t += taken * STRANDS) {
        taken = left >= MOST_TERMS ? MOST_TERMS : left >= MOST_TERMS / 2 ? MOST_TERMS / 2 : 1;
        if (taken == MOST_TERMS)
            sweep_terms(type, MOST_TERMS, sums, x, w, t);
        else if (taken > 1)
            sweep_terms(type, MOST_TERMS / 2, sums, x, w, t);
        else
            sweep_terms(type, 1, sums, x, w, t);
    }
}

void IN_THIS_UNIT(lw_sweep)(lw_totals totals, const lw_slab *rows, const lw_slab *terms, char *room)
{
    vf *sums = (vf *)room;
    const int64_t each = rows->count * lw_ceiling_of(terms->length, LANES),
                  strands = lw_at_most(terms->count, STRANDS);
    for (int64_t s = 0; s < strands; s++)
        FOR_FLOATS(terms->type, sweep_strand, sums + s * each, rows, terms, s);
    for (int64_t column = 0; column < terms->length; column += LANES) {
        for (int64_t r = 0; r < rows->count; r++, sums++) {
            vf x[STRANDS];
            IN_REGISTERS
            for (int s = 0; s < STRANDS; s++)
                x[s] = s < strands ? sums[s * each] : splat(0);
            add_to_totals(totals, r, column, terms->length, add_halves(x, STRANDS));
        }
    }
}
