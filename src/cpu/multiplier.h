/* The kernels of the matrix products, for one instruction set and for sums in f32 or in f64: *reals*.
 * But for `dots`, each takes one block of the depth at most, in the order of math/product.h. */
#ifndef LW_CPU_MULTIPLIER_H
#define LW_CPU_MULTIPLIER_H

#include "cpu/kernels.h"
#include "plan/products.h"

/* A *slab* is some lines that are each contiguous. The pitches are in bytes. */
typedef struct {
    const char *data;
    lw_dtype type;
    int64_t count, length, pitch;
    /* If they are quantised, each has a line of scales, and perhaps one of offsets, of f16 or bf16. */
    const char *scales, *offsets;
    int64_t scales_pitch, offsets_pitch;
    lw_dtype scale_type;
    int64_t group, skew; /* terms in a group, and those of the first that come before the slab */
} lw_slab;

/* Contiguous rows of reals, to which a block's sums are added. Fresh ones are taken as 0. */
typedef struct {
    char *data;
    int64_t pitch;
    bool fresh;
} lw_totals;

enum { LW_DOT_COLUMNS = 16 };

/* A *panel* holds a few lines as reals, strand after strand, with the lines' terms side by side. */
typedef struct {
    char *data;
    int64_t count, depth; /* of the lines in all panels */
    int width;            /* lines in one: a tile's height or its width */
} lw_panels;

typedef struct lw_multiplier {
    lw_dtype type;
    int tile_height, tile_width;

    /* Converts to reals, and pads each line with zeros to a multiple of LW_PRODUCT_STRANDS. */
    void (*widen)(char *to, int64_t pitch, const lw_slab *from);

    /* Puts widened lines into the order that `dots` needs beside int4 columns. */
    void (*order_as_nibbles)(char *reals, int64_t size);

    /* For few rows, which have been widened, and any number of blocks. Quantised columns have no offsets,
     * and a length that LW_LEAST_GROUP divides. */
    void (*dots)(lw_totals totals, const lw_slab *rows, const lw_slab *columns);
    /* The same where b is contiguous across k, so that it has a line for each term, of floats. `sums`
     * has room for lw_axpy_sums reals. */
    void (*axpy)(lw_totals totals, const lw_slab *rows, const lw_slab *terms, char *sums);

    /* For many rows. Both take floats: one panel's lines, or a line for each term. */
    void (*pack_along)(lw_panels to, const lw_slab *lines);
    void (*pack_across)(lw_panels to, const lw_slab *terms);
    void (*tiles)(lw_totals totals, lw_panels rows, lw_panels columns);
} lw_multiplier;

static inline int64_t lw_round_up(int64_t count, int64_t unit)
{
    return lw_ceiling_of(count, unit) * unit;
}

enum { LW_AXPY_COLUMNS = 32 }; /* that an axpy takes together, at most */

static inline int64_t lw_axpy_sums(int64_t rows, int64_t columns)
{
    return LW_PRODUCT_STRANDS * (rows * lw_round_up(columns, LW_AXPY_COLUMNS) + LW_AXPY_COLUMNS);
}

/* In reals. The margin keeps neighbouring panels out of one set of the cache. */
static inline int64_t lw_panel_size(int width, int64_t depth)
{
    return width * lw_round_up(depth, LW_PRODUCT_STRANDS) + LINE;
}

#endif
