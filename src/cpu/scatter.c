/* The solo Scatter. */
#include <inttypes.h>
#include <string.h>

#include "cpu/solos.h"
#include "runtime/error.h"

enum { PLACE, ITEM };

aclError lw_run_scatter(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    (void)kernels;
    const lw_operand *index = &plan->operands[0], *source = index + 1, *target = index + 2;
    for (int64_t instance = 0; instance < lw_count_instances(plan); instance++) {
        const char *places = lw_instance_of(plan, index, instance),
                   *from = lw_instance_of(plan, source, instance);
        char *to = lw_instance_of(plan, target, instance);
        for (int64_t item = 0; item < plan->dims[ITEM]; item++) {
            int64_t place = 0;
            memcpy(&place, places + item * index->strides[ITEM], sizeof place);
            if (place < 0 || place >= plan->dims[PLACE])
                return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, q->where,
                               "an index is %" PRId64 "; accepted: 0 to %" PRId64, place,
                               plan->dims[PLACE] - 1);
            memcpy(to + place * target->strides[PLACE], from + item * source->strides[ITEM],
                   (size_t)lw_size_of(target->type));
        }
    }
    return ACL_SUCCESS;
}
