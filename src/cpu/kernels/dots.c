/* Products of few rows with a b that is contiguous along k. Each lane is a strand. */
#include "cpu/kernels/weights.h"

enum {
    MOST_ROWS = LANES_ARE_VECTORS ? 4 : 1,
    MOST_COLUMNS = 8,
    MOST_STREAMS = 4, /* columns of floats, which wait for memory: it serves fewer streams faster */
    BYTES_AHEAD = 2048, /* beyond the columns in use */
    CHUNK =
        LW_DOT_COLUMNS /* columns that all the rows take in turn, while the next are read ahead */
};

/* How many columns are taken with so many rows, for the sums to fill half the registers. */
INLINE int columns_beside(lw_dtype type, int rows)
{
    const int columns = REGISTERS / 2 / PARTS / rows,
              most = is_quantised(type) ? MOST_COLUMNS : MOST_STREAMS;
    return columns < 1 ? 1 : columns > most ? most : columns;
}

/* One block of some rows and a chunk of columns. */
typedef struct {
    const char *x;
    int64_t x_pitch, length;
    const char *columns[CHUNK];
    /* Where reading ahead goes on; and by how many bytes for each line of the columns, so that all the
     * rows' turns together read one chunk. */
    size_t ahead, pace;
    real scales[CHUNK][SLOTS];
    vf joined[MOST_ROWS][CHUNK]; /* the strands' sums, joined until they fit a vector */
} block;

typedef vf strand_sums[MOST_ROWS][MOST_COLUMNS][PARTS];

/* Takes a term into every strand, `at` bytes into the columns. `left` is 0, or how many terms there are. */
INLINE void take_terms(lw_dtype type, int rows, strand_sums sums, const char *x, int64_t x_pitch,
                       const char *const *columns, int64_t at, const real *scales, int64_t left)
{
    IN_REGISTERS
    for (int part = 0; part < PARTS; part++) {
        vf factors[MOST_ROWS];
        IN_REGISTERS
        for (int r = 0; r < rows; r++)
            factors[r] = load(x + r * x_pitch + part * sizeof(vf));
        IN_REGISTERS
        for (ptrdiff_t c = 0; c < columns_beside(type, rows); c++) {
            const vf scale = splat(is_quantised(type) ? scales[c * SLOTS] : 1);
            const vf weights = left
                                   ? load_within(type, columns[c] + at, (int64_t)part * LANES, left)
                                   : load_part(type, columns[c] + at, part, scale);
            IN_REGISTERS
            for (int r = 0; r < rows; r++)
                sums[r][c][part] = mad(factors[r], weights, sums[r][c][part]);
        }
    }
}

INLINE void dot_columns(lw_dtype type, int rows, block *b, int first)
{
    const int count = columns_beside(type, rows);
    const int64_t step = is_quantised(type) ? LW_LEAST_GROUP : STRANDS, x_pitch = b->x_pitch,
                  left = b->length % step, end = bytes_of(type, b->length - left);
    const char *columns[MOST_COLUMNS], *x = b->x;
    strand_sums sums;
    IN_REGISTERS
    for (int c = 0; c < count; c++) {
        columns[c] = b->columns[first + c];
        IN_REGISTERS
        for (int i = 0; i < rows * PARTS; i++)
            sums[i / PARTS][c][i % PARTS] = splat(0);
    }
    const real *scales = b->scales[first];
    const int64_t step_bytes = bytes_of(type, count * step);
    const size_t pace = (b->pace * (size_t)lw_at_most(step_bytes, LINE) + LINE - 1) / LINE;
    size_t ahead = b->ahead;
    for (int64_t at = 0; at < end; at += bytes_of(type, step), scales += is_quantised(type)) {
        __asm__(""
                : "+r"(at)); /* one index for all the columns, or compilers run out of registers */
        UNROLLED
        for (int64_t line = 0; line < step_bytes; line += LINE, ahead += pace)
            read_ahead_by(NULL, ahead);
        IN_REGISTERS
        for (int64_t t = 0; t < step; t += STRANDS, x += STRANDS * sizeof(real))
            take_terms(type, rows, sums, x, x_pitch, columns, at + bytes_of(type, t), scales, 0);
    }
    b->ahead = ahead;
    if (!is_quantised(type) && left)
        take_terms(type, rows, sums, x, x_pitch, columns, end, scales, left);
    IN_REGISTERS
    for (int i = 0; i < rows * count; i++) {
        const vf some = add_halves(sums[i / count][i % count], PARTS);
        b->joined[i / count][first + i % count] = type == LW_INT4 ? from_nibbles(some) : some;
    }
}

INLINE void dot_block_as(lw_dtype type, int rows, block *b, int64_t count)
{
    for (int first = 0; first < count; first += columns_beside(type, rows)) {
        if (MOST_ROWS == 1 || rows == 1)
            dot_columns(type, 1, b, first);
        else if (rows == 2)
            dot_columns(type, 2, b, first);
        else
            dot_columns(type, MOST_ROWS, b, first);
    }
}

static __attribute__((noinline)) void dot_block(lw_dtype type, int rows, block *b, int64_t count)
{
    FOR_ITEMS(type, dot_block_as, rows, b, count);
}

/* Lane i of the result is the sum of the lanes of vector i, by halves. */
INLINE vf add_across_lanes(const vf *vectors)
{
    vf x[LANES];
    memcpy(x, vectors, sizeof x);
#if LANES_ARE_VECTORS
    IN_REGISTERS
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
        const int half = LANES >> round;
        IN_REGISTERS
        for (int i = 0; i < half; i++) {
            vf low, high;
            interleave(x[i], x[i + half], &low, &high);
            x[i] = low + high;
        }
    }
#endif
    return x[0];
}

/* Columns beyond the last repeat it. */
INLINE void find_columns(block *b, const lw_slab *w, int64_t first, int64_t term)
{
    const char *start = w->data + first * w->pitch + bytes_of(w->type, term);
    const int64_t last = w->count - 1 - first, pitch = w->pitch;
    for (int64_t c = 0; c < CHUNK; c++)
        b->columns[c] = start + lw_at_most(c, last) * pitch;
    if (LANE_BITS == 64 || !is_quantised(w->type))
        return;
    block_groups groups;
    find_groups(&groups, w, term, b->length);
    for (int64_t c = 0; c < CHUNK; c++) {
        const char *line = w->scales + (first + lw_at_most(c, last)) * w->scales_pitch;
        load_slots(w->scale_type, b->scales[c], line, &groups);
        read_ahead_by(line, (size_t)(2 * (CHUNK * w->scales_pitch + groups.first)));
    }
}

void IN_THIS_UNIT(lw_dots)(lw_totals totals, const lw_slab *rows, const lw_slab *columns)
{
    block b;
    b.x_pitch = rows->pitch;
    const bool fresh = totals.fresh;
    /* One or two rows of floats go through memory as nearly in order as they can. */
    const bool streams = rows->count <= 2 && !is_quantised(columns->type);
    const bool is_long = columns->length > LW_PRODUCT_BLOCK;
    const int64_t chunk = streams && is_long ? CHUNK / 2 : CHUNK,
                  lead =
                      (streams && !is_long ? MOST_STREAMS : chunk) * columns->pitch + BYTES_AHEAD;
    if (lw_at_most(columns->count, chunk) < CHUNK)
        memset(b.joined, 0, (size_t)lw_at_most(rows->count, MOST_ROWS) * sizeof *b.joined);
    for (int64_t first = 0; first < columns->count; first += chunk) {
        const int64_t count = lw_at_most(columns->count - first, chunk);
        b.ahead = (uintptr_t)columns->data + (uintptr_t)(first * columns->pitch + lead);
        for (int64_t term = 0; term < columns->length; term += LW_PRODUCT_BLOCK) {
            b.length = lw_at_most(columns->length - term, LW_PRODUCT_BLOCK);
            find_columns(&b, columns, first, term);
            totals.fresh = fresh && !term;
            for (int64_t row = 0; row < rows->count;) {
                const int64_t left = lw_at_most(rows->count - row, MOST_ROWS);
                const int taken = left == 3 ? 2 : (int)left;
                b.x = rows->data + row * rows->pitch + bytes_of(LANE_TYPE, term);
                b.pace = (size_t)lw_ceiling_of((int64_t)LINE * taken, rows->count);
                dot_block(columns->type, taken, &b, count);
                for (int r = 0; r < taken; r++, row++)
                    for (int64_t c = 0; c < count; c += LANES)
                        add_to_totals(totals, row, first + c, first + count,
                                      add_across_lanes(&b.joined[r][c]));
            }
        }
    }
}
