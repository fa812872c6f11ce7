/* How a map is cut up. If its rows are long and contiguous, the steps run straight on the caller's
 * memory. If not, it is cut into tiles: boxes of elements small enough to be gathered in the cache. */
#ifndef LW_CPU_TILING_H
#define LW_CPU_TILING_H

#include "cpu/routine.h"
#include "cpu/strided.h"

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    const lw_routine *routine; /* all the steps; set by the caller */
    lw_mode mode;              /* LW_STREAMING, LW_NEAR or neither */
    bool straight;             /* no tiles; of what follows, only box_rank and capacity are set */
    bool lone;                 /* straight, with one step and no routine */
    int box_rank;              /* extents from this axis on are 1 */
    int64_t capacity;          /* elements in a whole tile */
    int64_t extents[LW_MAX_RANK], tiles[LW_MAX_RANK], tile_count;
    bool overwrites; /* lw_overwrites_inputs() */
    bool skewed;     /* cuts along axis 0 fall on the first output's cache lines */
    bool only_moves; /* the one step is a copy, which needs no routine once the input is staged */
    bool bare_copy;  /* each tile moves straight from the one input to the one output */
    lw_strided_kernel bare_step; /* if not NULL, it runs the one step, and nothing is staged */
} lw_tiling;

void lw_choose_tiling(lw_tiling *t, const lw_plan *plan, const lw_kernels *kernels);

/* Whether the operand is an input with one value throughout any tile. */
bool lw_is_uniform(const lw_tiling *t, int operand);

/* Whether the operand passes through a buffer. If not, steps work on the caller's memory. */
bool lw_is_staged(const lw_tiling *t, int operand);

lw_role lw_role_of(const lw_tiling *t, int value);

/* Whether some step writes an output over an input that a later step reads. */
bool lw_overwrites_inputs(const lw_plan *plan);

/* Whether all the operands fit the second-level cache. */
bool lw_is_near(const lw_plan *plan);

/* Whether the outputs should bypass the caches: they would not fit, and are not there anyway. */
bool lw_should_stream(const lw_plan *plan);

/* The same for a job that touches so many bytes, and of which this plan is a part. */
bool lw_outgrows_cache(size_t bytes, const lw_plan *plan);

/* A rough time for the whole plan on one thread, on the low side. */
int64_t lw_estimate_nanoseconds(const lw_plan *plan, const lw_kernels *kernels);

/* tiles.c. False, with nothing written, if there is no memory for the tiles. */
bool lw_run_tiled(const lw_tiling *t);

#endif
