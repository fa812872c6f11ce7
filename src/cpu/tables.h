/* Tables of a function of one f16 or bf16. There are only 65,536 of those, and to look a result up
 * takes less time than a costly function does. The bits are the function's own. */
#ifndef LW_CPU_TABLES_H
#define LW_CPU_TABLES_H

#include <stdatomic.h>

#include "cpu/kernels.h"

/* What a lookup costs here, in the units of ops.def. On Intel's processors it is quick beside arithmetic. */
enum { LW_QUICK_LOOKUP = 6, LW_SLOW_LOOKUP = 8 };
extern int lw_cost_of_lookup;

/* All zero at first. Any thread may use it, and its memory is kept until the process ends. */
typedef struct {
    const uint16_t *_Atomic results;
    atomic_size_t computed; /* elements, while there were no results */
} lw_table;

/* A kernel that computes until it has done as much work as filling the table takes, and then fills it. */
void lw_look_up(void *out, const void *const *in, size_t count, lw_mode mode, lw_table *table,
                lw_partial_kernel compute);

#endif
