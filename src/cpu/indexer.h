/* One instruction set's loops for counted operands, and for rows that come from here and there. */
#ifndef LW_CPU_INDEXER_H
#define LW_CPU_INDEXER_H

#include "cpu/kernels.h"
#include "plan/indices.h"

/* Rows of a Gather that each have one index, and are contiguous in the source. */
typedef struct {
    const char *source, *indices;
    int64_t source_pitch, indices_pitch; /* from one row to the next */
    int64_t pitch, length;               /* the step's */
    size_t row_bytes;
    int64_t readable; /* rows whose indices may be looked at, to read ahead */
} lw_slices;

/* What one source gives to each row of an output: at least a line, from `place` on. */
typedef struct {
    const char *source;
    int64_t pitch, place, bytes;
} lw_stripe;

struct lw_indexer {
    /* Writes first + column * stride + line * pitch, as i64. */
    void (*count)(const lw_area *to, int64_t first, int64_t stride, int64_t pitch, int64_t width,
                  int64_t height);
    /* The mode is LW_NEAR, LW_STREAMING or 0. */
    void (*copy_slices)(char *to, int64_t to_pitch, const lw_slices *from, int64_t rows,
                        lw_mode mode);
    /* Writes the rows from `first` up to `end` in their order. To stream, stripes must be whole lines. */
    void (*join_stripes)(char *to, int64_t to_pitch, const lw_stripe *stripes, int count,
                         int64_t first, int64_t end, bool streams);
};

/* Brings lines of an input into a buffer. */
static inline void lw_load(const lw_kernels *k, const lw_operand *input, const lw_area *to,
                           const lw_area *from, int64_t width, int64_t height)
{
    if (input->counted)
        k->indexer->count(to, lw_counted_at(input, from->data), from->stride, from->pitch, width,
                          height);
    else
        k->move(to, from, width, height, lw_size_of(input->type));
}

#endif
