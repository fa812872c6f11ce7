/* The CPU back end, as far as the layers above call it directly. */
#ifndef LW_CPU_CPU_H
#define LW_CPU_CPU_H

#include "runtime/backend.h"

aclError lw_cpu_run(const lw_queue *q, const lw_plan *plan);

/* Whether it is a map that should take a microsecond or two, and so gets no other thread. */
bool lw_cpu_is_brief(const lw_plan *plan);

lw_text lw_cpu_describe(const lw_plan *plan);

/* One step on single values, which is how constants are folded. */
void lw_cpu_evaluate(const lw_step *step, void *out, const void *const *in);

#endif
