/* Random numbers. They are steps, and fuse with those around them. Like all that records, these return a
 * node, or LW_NONE once anything has failed. */
#ifndef LW_L0_DRAWS_H
#define LW_L0_DRAWS_H

#include "l0/indices.h"

/* Which of Philox's words each element gets: a draw's four arguments, which math/draws.def explains. */
typedef struct {
    int position, low, high, key;
} lw_counters;

/* The library's own stream: the elements take, in row-major order, the words of the counters (0, offset),
 * (1, offset) and so on. The seed and the offset are integers of any dtype. */
lw_counters lw_counters_in_order(aclOpExecutor *e, int rank, const int64_t *dims, int seed,
                                 int offset);

/* A row of draws.def. The dtype has 32 or 64 bits. */
int lw_draw(aclOpExecutor *e, lw_op op, lw_dtype type, lw_counters counters);

/* What is drawn for a result of this dtype. */
static inline lw_dtype lw_drawn_for(lw_dtype type) { return type == LW_F64 ? LW_F64 : LW_F32; }

/* For draws from 0 to 1, and bounds of the real dtype `type`: low + unit * (high - low), rounded to that. */
int lw_stretch(aclOpExecutor *e, int unit, int low, int high, lw_dtype type);
/* The same for draws below 1, and bounds of any real or integer dtype, which are rounded to `type` first.
 * What would round to `high` is the number before it instead. */
int lw_uniform_from(aclOpExecutor *e, int unit, int low, int high, lw_dtype type);
/* mean + deviation * standard, rounded to `type`. */
int lw_normal_from(aclOpExecutor *e, int standard, int mean, int deviation, lw_dtype type);

/* LW_OP_Uniform or LW_OP_Normal in the library's own stream, for a real dtype. */
int lw_sample(aclOpExecutor *e, lw_op op, lw_counters counters, int first, int second,
              lw_dtype type);

#endif
