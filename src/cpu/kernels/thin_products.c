/* Products of few rows, which read b once, where it lies. */
#include "cpu/kernels/multiplying.h"

INLINE bool is_quantised(lw_dtype type) { return type == LW_I8 || type == LW_INT4; }

/* One part of the STRANDS items at an address. Int4 ones come in nibble order. */
INLINE vf load_part(lw_dtype type, const char *from, int part, vf scale)
{
#if LANE_BITS == 32
    if (is_quantised(type))
        return type == LW_I8 ? load_i8(from + bytes_of(type, (int64_t)part * LANES)) * scale
                             : load_i4(from, part, scale);
#endif
    (void)scale;
    return load_floats(type, from + bytes_of(type, (int64_t)part * LANES));
}

#if LANE_BITS == 64
INLINE vf as_nibbles(vf x) { return x; }
INLINE vf from_nibbles(vf x) { return x; }
#endif

/* Widening */

INLINE void widen_floats(lw_dtype type, real *to, const char *line, int64_t length)
{
    int64_t t = 0;
    for (; t + LANES <= length; t += LANES)
        store(to + t, load_floats(type, line + bytes_of(type, t)));
    for (; t % STRANDS || t < length; t += LANES)
        store(to + t, load_within(type, line, t, length));
}

#if LANE_BITS == 32
INLINE void widen_weights(lw_dtype type, real *to, const lw_slab *from, int64_t line)
{
    const int64_t length = from->length;
    for (int64_t t = 0; t < length; t += STRANDS) {
        const char *items = from->data + line * from->pitch + bytes_of(type, t);
        char last[STRANDS] = {0};
        if (length - t < STRANDS)
            items = memcpy(last, items, (size_t)bytes_of(type, length - t + (type == LW_INT4)));
        const int64_t group = line * from->scales_pitch + t / LW_LEAST_GROUP;
        const vf scale = splat(from->scales[group]),
                 offset = splat(from->offsets ? from->offsets[group] : 0);
        IN_REGISTERS
        for (int part = 0; part < PARTS; part++) {
            const vf whole = load_part(type, items, part, splat(1));
            store(to + t + (ptrdiff_t)part * LANES,
                  LW_DEQUANTISED(type == LW_INT4 ? from_nibbles(whole) : whole, offset, scale));
        }
    }
    for (int64_t t = length; t % STRANDS; t++)
        to[t] = 0;
}
#endif

static void widen(char *to, int64_t pitch, const lw_slab *from)
{
    for (int64_t line = 0; line < from->count; line++, to += pitch) {
#if LANE_BITS == 32
        if (from->type == LW_I8)
            widen_weights(LW_I8, (real *)to, from, line);
        else if (from->type == LW_INT4)
            widen_weights(LW_INT4, (real *)to, from, line);
        else
#endif
            FOR_FLOATS(from->type, widen_floats, (real *)to, from->data + line * from->pitch,
                       from->length);
    }
}

/* Dots: each lane is a strand. */

enum { MOST_ROWS = 4, MOST_COLUMNS = 8 };

/* How many columns are taken with so many rows, for the sums to fill half the registers. */
INLINE int columns_beside(int rows)
{
    const int columns = REGISTERS / 2 / PARTS / rows;
    return columns < 1 ? 1 : columns > MOST_COLUMNS ? MOST_COLUMNS : columns;
}

typedef struct {
    const char *x;
    int64_t x_pitch;
    const char *columns[MOST_COLUMNS];
    const float *scales[MOST_COLUMNS];
    vf sums[MOST_ROWS][MOST_COLUMNS][PARTS];
} dotting;

/* Takes a term into every strand. The columns end at `length`, which is 0 if that is further on. */
INLINE void take_terms(lw_dtype type, int rows, dotting *d, int64_t t, int64_t group,
                       int64_t length)
{
    IN_REGISTERS
    for (int part = 0; part < PARTS; part++) {
        const int64_t first = t + (int64_t)part * LANES;
        vf x[MOST_ROWS];
        IN_REGISTERS
        for (int r = 0; r < rows; r++) {
            x[r] = load(d->x + r * d->x_pitch + bytes_of(LANE_TYPE, first));
            x[r] = type == LW_INT4 ? as_nibbles(x[r]) : x[r];
        }
        IN_REGISTERS
        for (int c = 0; c < columns_beside(rows); c++) {
            const vf scale = splat(is_quantised(type) ? (real)d->scales[c][group] : 1);
            const vf weights =
                length ? load_within(type, d->columns[c], first, length)
                       : load_part(type, d->columns[c] + bytes_of(type, t), part, scale);
            IN_REGISTERS
            for (int r = 0; r < rows; r++)
                d->sums[r][c][part] = mad(x[r], weights, d->sums[r][c][part]);
        }
    }
}

/* Sets a vector of partly joined strands for each row, and for each of the columns from `first` on that
 * are taken beside them. Columns beyond the last repeat it. */
INLINE void dot_columns(lw_dtype type, int rows, vf joined[][LW_DOT_COLUMNS], const lw_slab *x,
                        const lw_slab *w, int first, const char *ahead)
{
    const int columns = columns_beside(rows);
    const int64_t step = is_quantised(type) ? LW_LEAST_GROUP : STRANDS, length = w->length;
    dotting d;
    d.x = x->data;
    d.x_pitch = x->pitch;
    IN_REGISTERS
    for (int c = 0; c < columns; c++) {
        const int64_t column = lw_at_most(first + c, w->count - 1);
        d.columns[c] = w->data + column * w->pitch;
        d.scales[c] = is_quantised(type) ? w->scales + column * w->scales_pitch : NULL;
        IN_REGISTERS
        for (int i = 0; i < rows * PARTS; i++)
            d.sums[i / PARTS][c][i % PARTS] = splat(0);
    }
    size_t asked = (size_t)(first * bytes_of(type, length));
    int64_t t = 0;
    for (int64_t group = 0; t + step <= length; t += step, group++) {
        UNROLLED
        for (int64_t at = 0; at < bytes_of(type, columns * step); at += LINE)
            read_ahead_by(ahead, asked + (size_t)at);
        asked += (size_t)bytes_of(type, columns * step);
        IN_REGISTERS
        for (int64_t more = 0; more < step; more += STRANDS)
            take_terms(type, rows, &d, t + more, group, 0);
    }
    if (!is_quantised(type) && t < length)
        take_terms(type, rows, &d, t, 0, length);
    IN_REGISTERS
    for (int i = 0; i < rows * columns; i++) {
        const vf sums = add_halves(d.sums[i / columns][i % columns], PARTS);
        joined[i / columns][first + i % columns] = type == LW_INT4 ? from_nibbles(sums) : sums;
    }
}

/* Lane i of the result is the sum of the lanes of vector i, by halves. */
INLINE vf add_across_lanes(const vf *vectors)
{
    vf x[LANES];
    memcpy(x, vectors, sizeof x);
#if LANES_ARE_VECTORS
    IN_REGISTERS
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
        IN_REGISTERS
        for (int i = 0; i < LANES >> round; i++) {
            vf low, high;
            interleave(x[i], x[i + (LANES >> round)], &low, &high);
            x[i] = low + high;
        }
    }
#endif
    return x[0];
}

/* Returns how many of the rows it took. */
INLINE int dot_rows(lw_dtype type, vf joined[][LW_DOT_COLUMNS], const lw_slab *x, const lw_slab *w,
                    const char *ahead)
{
    const int rows = !LANES_ARE_VECTORS || x->count < 2 ? 1 : x->count < MOST_ROWS ? 2 : MOST_ROWS;
    for (int first = 0; first < w->count; first += columns_beside(rows)) {
        if (rows == 1)
            dot_columns(type, 1, joined, x, w, first, ahead);
        else if (rows == 2)
            dot_columns(type, 2, joined, x, w, first, ahead);
        else
            dot_columns(type, MOST_ROWS, joined, x, w, first, ahead);
    }
    return rows;
}

static void dots(lw_totals totals, const lw_slab *rows, const lw_slab *columns, const char *ahead)
{
    vf joined[MOST_ROWS][LW_DOT_COLUMNS];
    if (columns->count < LW_DOT_COLUMNS)
        memset(joined, 0, (size_t)lw_at_most(rows->count, MOST_ROWS) * sizeof *joined);
    for (lw_slab x = *rows; x.count;) {
        int taken = 0;
#if LANE_BITS == 32
        if (columns->type == LW_I8)
            taken = dot_rows(LW_I8, joined, &x, columns, ahead);
        else if (columns->type == LW_INT4)
            taken = dot_rows(LW_INT4, joined, &x, columns, ahead);
        else
#endif
            FOR_FLOATS(columns->type, taken = dot_rows, joined, &x, columns, ahead);
        for (int r = 0; r < taken; r++)
            for (int c = 0; c < columns->count; c += LANES)
                add_to_totals(totals, rows->count - x.count + r, c, columns->count,
                              add_across_lanes(&joined[r][c]));
        x.data += taken * x.pitch;
        x.count -= taken;
    }
}

/* Sweeps: each lane is a column, and the strands come one after another. */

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

static void sweep(lw_totals totals, const lw_slab *rows, const lw_slab *terms, char *room)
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

const lw_multiplier IN_THIS_UNIT(lw_multiplier) = {.type = LANE_TYPE,
                                                   .tile_height = TILE_HEIGHT,
                                                   .tile_width = TILE_WIDTH,
                                                   .widen = widen,
                                                   .dots = dots,
                                                   .sweep = sweep,
                                                   .pack_along = IN_THIS_UNIT(lw_pack_along),
                                                   .pack_across = IN_THIS_UNIT(lw_pack_across),
                                                   .tiles = IN_THIS_UNIT(lw_tiles)};
