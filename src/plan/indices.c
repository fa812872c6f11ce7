#include "plan/indices.h"

#include <inttypes.h>
#include <string.h>

void lw_send_faults_to(const lw_plan *plan, lw_fault *fault)
{
    const uint64_t address = (uintptr_t)fault;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        if (s->op == LW_OP_Check)
            memcpy(plan->operands[s->arguments[3]].data, &address, sizeof address);
}

lw_text lw_fault_text(const lw_fault *fault)
{
    if (fault->least >= fault->length)
        return lw_format("an index is %" PRId64 "; accepted: none, since the axis is empty",
                         fault->index);
    return lw_format("an index is %" PRId64 "; accepted: %" PRId64 " to %" PRId64, fault->index,
                     fault->least, fault->length - 1);
}
