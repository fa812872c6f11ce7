/* How a plan is cut into tiles: boxes of elements whose values all stay in the first-level cache.
 */
#ifndef LW_CPU_TILING_H
#define LW_CPU_TILING_H

#include "cpu/kernels.h"

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    int box_rank; /* extents from this axis on are 1 */
    int64_t extents[LW_MAX_RANK], tiles[LW_MAX_RANK], tile_count;
    int64_t capacity;  /* elements in a whole tile */
    int register_size; /* bytes for each element of a register */
    bool streaming;    /* outputs bypass the caches */
    bool near;         /* lw_is_near() */
    bool skewed;       /* cuts along axis 0 fall on the first output's cache lines */
    bool bare_copy;    /* each tile moves straight from the one input to the one output */
} lw_tiling;

/* Even a copy turns a bool into 0 or 1. */
static inline bool lw_only_moves(const lw_step *s)
{
    return s->op == LW_OP_Cast && s->type == s->result && s->type != LW_BOOL;
}

void lw_choose_tiling(lw_tiling *t, const lw_plan *plan, const lw_kernels *kernels);

/* Whether the operand is an input with one value throughout any tile. */
bool lw_is_uniform(const lw_tiling *t, int operand);

/* Whether the operand passes through a buffer. If not, steps work on the caller's memory. */
bool lw_is_staged(const lw_tiling *t, int operand);

/* Whether all the operands fit the second-level cache. */
bool lw_is_near(const lw_plan *plan);

/* Whether the outputs should bypass the caches: they would not fit, and are not there anyway. */
bool lw_should_stream(const lw_plan *plan);

/* A rough time for the whole plan on one thread, on the low side. */
int64_t lw_estimate_nanoseconds(const lw_plan *plan, const lw_kernels *kernels);

/* tiles.c. False, with nothing written, if there is no memory for the tiles. */
bool lw_run_tiled(const lw_plan *plan, const lw_kernels *kernels);

#endif
