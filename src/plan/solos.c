#include "plan/solos.h"

#include <stddef.h>

const char *const LW_SOLO_NAMES[LW_SOLO_KINDS] = {
#define LW_SOLO_KIND(Name, name) #Name,
#include "plan/solos.def"
};

const lw_operand *lw_result_of_solo(const lw_plan *plan, int result)
{
    const unsigned wanted = plan->solo.results, earlier = wanted & ((1U << result) - 1);
    return wanted >> result & 1 ? &plan->operands[plan->input_count + __builtin_popcount(earlier)]
                                : NULL;
}

int64_t lw_count_instances(const lw_plan *plan)
{
    int64_t count = 1;
    for (int axis = plan->row_rank; axis < plan->rank; axis++)
        count *= plan->dims[axis];
    return count;
}

char *lw_instance_of(const lw_plan *plan, const lw_operand *operand, int64_t instance)
{
    char *data = operand->data;
    for (int axis = plan->row_rank; instance; instance /= plan->dims[axis++])
        data += instance % plan->dims[axis] * operand->strides[axis];
    return data;
}
