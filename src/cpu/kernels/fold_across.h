/* Reducing lines that run across the rows. The lanes are rows. */
#ifndef LW_CPU_KERNELS_FOLD_ACROSS_H
#define LW_CPU_KERNELS_FOLD_ACROSS_H

#include "cpu/kernels/folding.h"

/* Goes down the lines in so many vectors of columns, or in `some` columns of one. */
INLINE void take_down(folding f, partial *p, const lw_lines *in, int64_t column, int vectors,
                      int64_t some)
{
    const int size = lw_size_of(f.type);
    term t[COLUMNS];
    UNROLLED
    for (int64_t v = 0; v < vectors; v++) {
        const int64_t i = column + v * LANES;
        const size_t at = (size_t)i * sizeof(double);
        t[v].scale = deviates(f) && is_paired(f) ? load(in->scales + at) : splat(1);
        t[v].centre = deviates(f) ? load(in->centres + at) : splat(0);
        t[v].index = splat((real)in->first) +
                     (is_index(f) && in->offsets ? load(in->offsets + i) : splat(0));
    }
    for (int64_t k = 0; k < in->height; k++) {
        const char *line = in->data + k * in->pitch;
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            if (in->far && v * LANES * size % LINE == 0)
                read_ahead_by(line + (column + v * LANES) * size, (size_t)in->ahead);
            t[v].x = load_elements(f, line, column + v * LANES, some);
            p[v] = some == LANES ? take_one(f, p[v], t[v], vectors > 1)
                                 : take_some(f, p[v], t[v], some);
            t[v].index += splat((real)in->stride);
        }
    }
}

#if LANE_BITS == 64
/* False, with the partials as they were, if the lines must be taken carefully. */
INLINE bool multiply_down(folding f, partial *p, const lw_lines *in, int64_t column, int vectors,
                          int64_t some)
{
    partial quick[COLUMNS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        quick[v] = (partial){p[v].a, splat(1)};
    take_down(hurried(f), quick, in, column, vectors, some);
    bool is_sound = true;
    UNROLLED
    for (int v = 0; v < vectors; v++)
        is_sound &= !left_the_range(quick[v]);
    UNROLLED
    for (int v = 0; v < vectors; v++)
        p[v] = is_sound ? rescaled(quick[v].a, p[v].b) : p[v];
    return is_sound;
}
#else
#define multiply_down(...) false
#endif

INLINE void take_columns(folding f, lw_partials into, const lw_lines *in, int64_t column,
                         int vectors, int64_t some)
{
    partial p[COLUMNS];
    UNROLLED
    for (int64_t v = 0; v < vectors; v++)
        p[v] = in->fresh ? f.start() : load_partial(f, into, column + v * LANES);
    if (!is_real_product(f) || !multiply_down(f, p, in, column, vectors, some))
        take_down(f, p, in, column, vectors, some);
    UNROLLED
    for (int64_t v = 0; v < vectors; v++)
        store_partial(f, into, column + v * LANES, p[v]);
}

INLINE void take_all_columns(folding f, lw_partials into, const lw_lines *in)
{
    int64_t column = 0;
    for (; column + (int64_t)COLUMNS * LANES <= in->width; column += (int64_t)COLUMNS * LANES)
        take_columns(f, into, in, column, COLUMNS, LANES);
    for (; column < in->width; column += LANES)
        take_columns(f, into, in, column, 1, lw_at_most(in->width - column, LANES));
}

/* Long lines are streams, and a cache keeps up with only a few at once. While
 * it takes some, it asks for the next. Partials of two parts cost too much to reload for lines in the cache. */
INLINE void across(folding f, lw_partials into, const lw_lines *given)
{
    enum { LEAST_STREAM = 1024 /* bytes */ };
    lw_lines in = *given;
    const bool streams =
        (in.far || !has_two_parts(f)) && in.width * lw_size_of(f.type) >= LEAST_STREAM;
    int64_t done = 0;
    do {
        in.data = given->data + done * in.pitch;
        in.first = given->first + done * in.stride;
        in.fresh = given->fresh && !done;
        in.height = streams ? lw_at_most(given->height - done, LW_STREAMS) : given->height;
        in.ahead = done + in.height < given->height ? in.height * in.pitch
                                                    : given->ahead - done * in.pitch;
        in.ahead = streams ? in.ahead : given->ahead;
        take_all_columns(f, into, &in);
        done += in.height;
    } while (done < given->height);
}

#endif
