/* A routine: consecutive elementwise steps, prepared once to run together on contiguous values.
 * Cheap steps run in registers, and the others through their kernels, a strip of elements at a time.
 * Each element gets the bits that the steps would give one after another. */
#ifndef LW_CPU_ROUTINE_H
#define LW_CPU_ROUTINE_H

#include "cpu/kernels.h"

typedef struct lw_routine lw_routine;

/* What the caller knows of a value: any of these, ORed. */
typedef uint8_t lw_role;
enum {
    LW_UNIFORM = 1, /* one element stands for a whole row. No step may write it */
    LW_KEPT = 2,    /* what the steps leave in it is needed afterwards */
    LW_FAR = 4      /* it is read ahead unless the mode is LW_NEAR, and streamed if LW_STREAMING */
};

/* The bytes that a routine needs, at most. */
size_t lw_routine_size(int step_count, int value_count);

/* Builds a routine in `memory`, which is aligned as by malloc. There is a role for each value number.
 * It will usually run on up to `rows` rows of `longest` elements. A longer row will do, unless some kept
 * value is given in a narrower dtype than it ends in. The steps and roles are not needed afterwards. */
const lw_routine *lw_prepare_routine(void *memory, const lw_kernels *kernels, const lw_step *steps,
                                     int step_count, const lw_role *roles, int value_count,
                                     size_t longest, int64_t rows);

/* The bytes of scratch that each thread needs to run it, in whole lines. */
size_t lw_routine_scratch(const lw_routine *routine);

/* Runs the steps on `rows` rows of `count` elements, at any alignment. Both are at least 1.
 *
 * data     by value number, the first row. Only those of kept values, and of values that are read
 *          before they are written, are looked at: the routine holds the others itself. A kept value
 *          may lie exactly on another value that no later step reads.
 * pitches  by value number, the bytes from one row to the next. It may be NULL for one row.
 * mode     LW_NEAR, LW_STREAMING or 0. After streaming, call the kernels' end_streaming.
 * scratch  aligned to a line. Nothing in it lasts from one call to the next. */
void lw_run_routine(const lw_routine *routine, char *const *data, const int64_t *pitches,
                    size_t count, int64_t rows, lw_mode mode, char *scratch);

#endif
