/* Recording a solo: a product, a sort, a scatter or another row of plan/solos.def.
 *
 * A solo has one *joint shape*, with an axis for each index of its formula. Every argument broadcasts to
 * that shape, and every result has it but for the axes that it lacks, where its length is 1. So for
 * [m, k] times [k, n] the joint shape is [m, k, n], the arguments are [m, k, 1] and [1, k, n], and the
 * result lacks axis 1. lw_add_axes and lw_drop_axes make such shapes, and cost no copy.
 *
 * An argument that is not in memory is first computed into a temporary. A result goes straight to its
 * output if nothing else reads it. */
#ifndef LW_L0_SOLOS_H
#define LW_L0_SOLOS_H

#include "l0/views.h"
#include "plan/solos.h"

/* Sets a node for each result, or LW_NONE once anything has failed. The joint shape must have elements.
 * Results that nothing needs are not computed. */
void lw_record_solo(aclOpExecutor *e, const lw_solo_call *call, int *results);

#endif
