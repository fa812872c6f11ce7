/* A plan that a device has no kernel for runs on the host, through copies. */
#ifndef LW_RUNTIME_DETOUR_H
#define LW_RUNTIME_DETOUR_H

#include "runtime/backend.h"

/* Waits for the queue. It changes no byte between an output's elements. */
aclError lw_run_on_host(const lw_queue *q, const lw_plan *plan);

/* Gives an operand of the plan dense strides, in which what is broadcast stays so. Returns its bytes. */
size_t lw_make_dense(const lw_plan *plan, lw_operand *operand);

/* Copies the elements of an operand of the plan to another layout on the same device. */
aclError lw_copy_operand(const lw_queue *q, const lw_plan *plan, const lw_operand *to,
                         const lw_operand *from);

#endif
