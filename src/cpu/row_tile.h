/* A tile of a plan of rows, as the thread that works on it sees it. */
#ifndef LW_CPU_ROW_TILE_H
#define LW_CPU_ROW_TILE_H

#include <string.h>

#include "cpu/stages.h"

typedef struct {
    const lw_job *job;
    const lw_banding *banding;
    char *scratch;
    char **data;      /* by value number; then room for another such table */
    int64_t *pitches; /* from line to line, likewise */
    int64_t band;
    lw_range rows, along;
    int64_t width, height;
    bool dense; /* each value's lines lie end to end */
} lw_tile;

static inline int64_t lw_blocks_in(const lw_plan *plan)
{
    return (plan->length + LW_BLOCK - 1) / LW_BLOCK;
}

/* Repeats a narrow line, so that it serves for LW_STRANDS of them end to end. */
static inline void lw_repeat_line(char *line, int64_t size)
{
    for (int64_t done = size; done < LW_STRANDS * size; done *= 2)
        memcpy(line + done, line, (size_t)done);
}

/* partials.c. The stage is a fold's. A Reduce takes each tile of its rows, then joins their legs if they have
 * any, in the order of the blocks, and then finishes them. */
void lw_scan_tile(const lw_tile *t, const lw_stage *stage);
void lw_reduce_tile(const lw_tile *t, const lw_stage *stage);
void lw_join_legs(const lw_tile *t, const lw_stage *stage);
void lw_finish_rows(const lw_tile *t, const lw_stage *stage);

#endif
