/* Indices in a plan.
 *
 * A *counted* operand has strides but no memory. An element's value is its own address less the operand's
 * origin, as an i64. So views, broadcasting and the merging of axes work on it as on any other. With strides
 * of elements it gives indices, and with a tensor's strides and an origin of 0 the addresses in that tensor.
 *
 * Two steps take four i64 each, of which all but the first two of Gather and the first of Check are constants:
 *
 * Gather(address, index, pitch, length)  the element at address + index * pitch, or zero unless
 *                                        0 <= index < length
 * Check(index, length, rule, fault)      the index, counted from the start. One that the rule does not accept
 *                                        stays as it is, and is noted in the lw_fault at that address
 */
#ifndef LW_PLAN_INDICES_H
#define LW_PLAN_INDICES_H

#include <stdatomic.h>

#include "plan/plan.h"
#include "plan/text.h"

/* What is accepted besides 0 to length - 1. kernel.cuh goes by these numbers. */
typedef enum {
    LW_NO_NEGATIVES,
    LW_FROM_THE_END, /* -1 is the last */
    LW_MINUS_ONE     /* which stays, so that a Gather gives zeros */
} lw_index_rule;

static inline int64_t lw_least_index(lw_index_rule rule, int64_t length)
{
    return rule == LW_FROM_THE_END ? -length : -(int64_t)(rule == LW_MINUS_ONE);
}

/* The first index out of range that any thread met. kernel.cuh has the same layout. */
typedef struct {
    _Atomic uint64_t seen;
    int64_t index, least, length;
} lw_fault;

/* For a back end, before it runs a plan that checks. The fault is in memory that the device can write. */
void lw_send_faults_to(const lw_plan *plan, lw_fault *fault);
lw_text lw_fault_text(const lw_fault *fault);

static inline int64_t lw_counted_at(const lw_operand *o, const char *address)
{
    return (int64_t)((uintptr_t)address - o->origin);
}

#endif
