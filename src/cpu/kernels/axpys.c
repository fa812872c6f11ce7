/* Products of few rows with a b that is contiguous across k. Each lane is a column, and the strands come one
 * after another, with their sums in memory. */
#include "cpu/kernels/multiplying.h"

enum {
    MOST_TERMS = REGISTERS / 4,
    PAIR = 2 * LANES,  /* columns that are taken together */
    BYTES_AHEAD = 1024 /* in each term's line */
};

typedef vf pair_of_sums[2];

/* Adds `count` terms of one strand, from term t on, to its sums: for each pair of vectors, one a row. */
INLINE void axpy_terms(lw_dtype type, int count, pair_of_sums *sums, const lw_slab *x,
                       const lw_slab *w, int64_t t)
{
    const int64_t pitch = STRANDS * w->pitch, length = w->length, rows = x->count,
                  x_pitch = x->pitch / (int64_t)sizeof(real), size = bytes_of(type, length);
    const int64_t further = t + (int64_t)count * STRANDS,
                  next = further < w->count ? further : t % STRANDS + 1;
    const int64_t within = lw_at_most(BYTES_AHEAD, size),
                  beyond = within + (next - t) * w->pitch - size;
    const char *first_line = w->data + t * w->pitch;
    const real *factors = (const real *)x->data + t;
    for (int64_t column = 0; column < length; column += PAIR) {
        vf weights[MOST_TERMS][2];
        if (column + PAIR <= length) {
            const size_t ahead = (size_t)(bytes_of(type, column) + within < size ? within : beyond);
            IN_REGISTERS
            for (int i = 0; i < 2 * count; i++) {
                const char *at =
                    first_line + i / 2 * pitch + bytes_of(type, column + (int64_t)(i % 2) * LANES);
                weights[i / 2][i % 2] = load_floats(type, at);
                if (i % 2 == 0 || bytes_of(type, LANES) == LINE)
                    read_ahead_by(at, ahead);
            }
        } else {
            IN_REGISTERS
            for (int i = 0; i < 2 * count; i++)
                weights[i / 2][i % 2] = load_at_edge(w, t + (int64_t)(i / 2) * STRANDS,
                                                     column + (int64_t)(i % 2) * LANES);
        }
        for (int64_t r = 0; r < rows; r++, sums++) {
            vf first = t < STRANDS ? splat(0) : (*sums)[0],
               second = t < STRANDS ? splat(0) : (*sums)[1];
            IN_REGISTERS
            for (int64_t i = 0; i < count; i++) {
                const vf factor = splat(factors[r * x_pitch + i * STRANDS]);
                first = mad(factor, weights[i][0], first);
                second = mad(factor, weights[i][1], second);
            }
            (*sums)[0] = first;
            (*sums)[1] = second;
        }
    }
}

INLINE void axpy_strand(lw_dtype type, pair_of_sums *sums, const lw_slab *x, const lw_slab *w,
                        int64_t t)
{
    for (int64_t left = lw_ceiling_of(w->count - t, STRANDS), taken = 0; left;
         left -= taken, t += taken * STRANDS) {
        taken = !LANES_ARE_VECTORS ? 1 : left >= MOST_TERMS ? MOST_TERMS : left >= 2 ? 2 : 1;
        if (taken == MOST_TERMS)
            axpy_terms(type, MOST_TERMS, sums, x, w, t);
        else if (taken == 2)
            axpy_terms(type, 2, sums, x, w, t);
        else
            axpy_terms(type, 1, sums, x, w, t);
    }
}

void IN_THIS_UNIT(lw_axpy)(lw_totals totals, const lw_slab *rows, const lw_slab *terms, char *room)
{
    pair_of_sums *sums = (pair_of_sums *)room;
    const int64_t each = rows->count * lw_ceiling_of(terms->length, PAIR) +
                         1, /* spreads the cache's sets */

        strands = lw_at_most(terms->count, STRANDS);
    for (int64_t s = 0; s < strands; s++)
        FOR_FLOATS(terms->type, axpy_strand, sums + s * each, rows, terms, s);
    for (int64_t column = 0; column < terms->length; column += LANES) {
        for (int64_t r = 0; r < rows->count; r++) {
            pair_of_sums *own = sums + column / PAIR * rows->count + r;
            vf x[STRANDS];
            IN_REGISTERS
            for (int s = 0; s < STRANDS; s++)
                x[s] = s < strands ? own[s * each][column / LANES % 2] : splat(0);
            add_to_totals(totals, r, column, terms->length, add_halves(x, STRANDS));
        }
    }
}
