/* Products of many rows. Both factors are packed into panels, and a tile of the result stays in registers
 * while one strand runs through it. */
#include "cpu/kernels/multiplying.h"

/* A strand's place in a panel is its number with the bits reversed, and the other way round. So each
 * joins the ones just before it, as the carries of a binary counter do. */
static const uint8_t PLACES[STRANDS] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
enum { LEVELS = 4 };

INLINE int64_t terms_in_strand(int64_t depth) { return lw_ceiling_of(depth, STRANDS); }

INLINE void transpose(vf *x)
{
#if LANES_ARE_VECTORS
    IN_REGISTERS
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vf mixed[LANES];
        IN_REGISTERS
        for (ptrdiff_t i = 0; i < LANES / 2; i++)
            interleave(x[i], x[i + LANES / 2], &mixed[2 * i], &mixed[2 * i + 1]);
        IN_REGISTERS
        for (int i = 0; i < LANES; i++)
            x[i] = mixed[i];
    }
#else
    (void)x;
#endif
}

/* A square is a vector from each of `span` lines, and then the same for their next terms until it is full.
 * Meanwhile this asks for the lines that follow. */
INLINE void load_square(lw_dtype type, vf *x, int span, const lw_slab *lines, int64_t line,
                        int64_t t)
{
    IN_REGISTERS
    for (int i = 0; i < LANES; i++) {
        const char *at = lines->data + (line + i % span) * lines->pitch +
                         bytes_of(type, t + (int64_t)(i / span) * STRANDS);
        x[i] = load_floats(type, at);
        read_ahead_by(at, (size_t)(span * lines->pitch));
    }
}

INLINE void pack_lines(real *panel, int width, lw_slab lines)
{
    const int span = width < LANES ? width : LANES, steps = LANES / span;
    const int64_t terms = terms_in_strand(lines.length),
                  used = width == TILE_HEIGHT ? width : lines.count;
    for (int64_t line = 0; line < used; line += span) {
        for (int64_t term = 0; term < terms; term += steps) {
            const bool is_inside =
                line + span <= lines.count && (term + steps) * STRANDS <= lines.length;
            for (int strand = 0; strand < STRANDS; strand += LANES) {
                const int64_t t = term * STRANDS + strand;
                vf x[LANES];
                if (is_inside) {
                    FOR_FLOATS(lines.type, load_square, x, span, &lines, line, t);
                } else {
                    IN_REGISTERS
                    for (int i = 0; i < LANES; i++)
                        x[i] = load_at_edge(&lines, line + i % span,
                                            t + (int64_t)(i / span) * STRANDS);
                }
                transpose(x);
                IN_REGISTERS
                for (int i = 0; i < LANES; i++) {
                    real *to = panel + (PLACES[strand + i] * terms + term) * width + line;
                    const vf turned = x[i];
                    if (term + steps <= terms)
                        store(to, turned);
                    else
                        copy_from_vector(to, &turned, (size_t)span * sizeof(real));
                }
            }
        }
    }
}

void IN_THIS_UNIT(lw_pack_along)(lw_panels to, const lw_slab *lines)
{
    _Static_assert(LANES <= 2 * TILE_HEIGHT, "a square has two terms of a line at most");
    if (to.width == TILE_HEIGHT)
        pack_lines((real *)to.data, TILE_HEIGHT, *lines);
    else
        pack_lines((real *)to.data, TILE_WIDTH, *lines);
}

/* One term of the panels from `line` up to `end`. Those beyond `length` are zeros. */
INLINE void pack_term(lw_dtype type, real *to, int width, int64_t panel_size, const char *from,
                      int64_t line, int64_t end, int64_t length)
{
    const int span = width < LANES ? width : LANES;
    for (; line < end; line += width, to += panel_size) {
        IN_REGISTERS
        for (int i = 0; i < width; i += span) {
            const vf x = load_within(type, from, line + i, length);
            memcpy(to + i, &x, (size_t)span * sizeof(real));
        }
    }
}

/* A few panels at a time, so that each is written from start to end. */
INLINE void pack_terms(lw_dtype type, real *panels, int width, lw_slab from)
{
    enum { LINES_AT_ONCE = 96, TERMS_AHEAD = 8 };
    const int64_t terms = terms_in_strand(from.count), size = lw_panel_size(width, from.count);
    for (int64_t line = 0; line < from.length; line += LINES_AT_ONCE) {
        const int64_t end = lw_at_most(line + LINES_AT_ONCE, from.length);
        real *to = panels + line / width * size;
        for (int place = 0; place < STRANDS; place++) {
            for (int64_t t = PLACES[place]; t < terms * STRANDS; t += STRANDS, to += width) {
                const char *term = from.data + (t < from.count ? t : 0) * from.pitch;
                const int64_t next = t + (int64_t)TERMS_AHEAD * STRANDS < from.count
                                         ? (int64_t)TERMS_AHEAD * STRANDS
                                         : PLACES[(place + 1) % STRANDS] - PLACES[place] +
                                               (TERMS_AHEAD - terms) * STRANDS;
                for (int64_t at = bytes_of(type, line); at < bytes_of(type, end); at += LINE)
                    read_ahead_by(term, (size_t)(next * from.pitch + at));
                pack_term(type, to, width, size, term, line, end, t < from.count ? from.length : 0);
            }
        }
    }
}

void IN_THIS_UNIT(lw_pack_across)(lw_panels to, const lw_slab *terms)
{
    if (to.width == TILE_HEIGHT)
        FOR_FLOATS(terms->type, pack_terms, (real *)to.data, TILE_HEIGHT, *terms);
    else
        FOR_FLOATS(terms->type, pack_terms, (real *)to.data, TILE_WIDTH, *terms);
}

#define EACH_SUM(r, v, vectors)           \
    UNROLLED                              \
    for (int r = 0; r < TILE_HEIGHT; r++) \
        UNROLLED                          \
    for (int v = 0; v < (vectors); v++)

typedef vf tile[TILE_HEIGHT][TILE_VECTORS];

INLINE void run_strand(tile sums, int vectors, const real *a, const real *b, int64_t terms)
{
    EACH_SUM(r, v, vectors)
    sums[r][v] = splat(0);
    const real *end = a + terms * TILE_HEIGHT;
    do {
        vf columns[TILE_VECTORS];
        UNROLLED
        for (ptrdiff_t v = 0; v < vectors; v++)
            columns[v] = load(b + v * LANES);
        EACH_SUM(r, v, vectors)
        sums[r][v] = mad(splat(a[r]), columns[v], sums[r][v]);
        a += TILE_HEIGHT;
        b += TILE_WIDTH;
    } while (a < end);
}

/* Leaves the block's sums at level 0. With a depth under STRANDS, it skips pairs of empty strands. */
INLINE void run_tile(tile *levels, int vectors, const real *a, const real *b, int64_t depth)
{
    const int64_t terms = terms_in_strand(depth);
    int64_t gap = 1;
    while (depth * gap * 2 <= STRANDS)
        gap *= 2;
    for (int64_t place = 0, done = 0; place < STRANDS; place += gap, done++) {
        tile sums;
        run_strand(sums, vectors, a + place * terms * TILE_HEIGHT, b + place * terms * TILE_WIDTH,
                   terms);
        for (int64_t carries = done; carries & 1; carries >>= 1) {
            levels--;
            EACH_SUM(r, v, vectors)
            sums[r][v] += (*levels)[r][v];
        }
        EACH_SUM(r, v, vectors)
        (*levels)[r][v] = sums[r][v];
        levels++;
    }
}

static __attribute__((noinline)) void sum_tile(tile *levels, int64_t width, const real *a,
                                               const real *b, int64_t depth)
{
    if (width > (int64_t)2 * LANES)
        run_tile(levels, 3, a, b, depth);
    else if (width > LANES)
        run_tile(levels, 2, a, b, depth);
    else
        run_tile(levels, 1, a, b, depth);
}

void IN_THIS_UNIT(lw_tiles)(lw_totals totals, lw_panels rows, lw_panels columns)
{
    tile levels[LEVELS];
    const real *a = (const real *)rows.data;
    for (int64_t row = 0; row < rows.count; row += TILE_HEIGHT) {
        const int64_t height = lw_at_most(rows.count - row, TILE_HEIGHT);
        const real *b = (const real *)columns.data;
        for (int64_t column = 0; column < columns.count; column += TILE_WIDTH) {
            const int64_t width = lw_at_most(columns.count - column, TILE_WIDTH);
            for (int64_t r = row; r < row + height; r++)
                for (int64_t at = 0; at <= bytes_of(LANE_TYPE, TILE_WIDTH); at += LINE)
                    read_ahead_by(totals.data + r * totals.pitch,
                                  (size_t)(bytes_of(LANE_TYPE, column) + at));
            sum_tile(levels, width, a, b, rows.depth);
            for (int64_t r = 0; r < height; r++)
                for (int64_t v = 0; v * LANES < width; v++)
                    add_to_totals(totals, row + r, column + v * LANES, columns.count,
                                  levels[0][r][v]);
            b += lw_panel_size(TILE_WIDTH, rows.depth);
        }
        a += lw_panel_size(TILE_HEIGHT, rows.depth);
    }
}
