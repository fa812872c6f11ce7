/* The solo Sort. */
#include <inttypes.h>
#include <stdlib.h>

#include "cpu/keys.h"
#include "cpu/solos.h"
#include "runtime/error.h"

typedef struct {
    uint64_t key;
    int64_t index;
} pair;

static int compare(const void *first, const void *second)
{
    const pair *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

aclError lw_run_sort(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    (void)kernels;
    const lw_operand *x = plan->operands, *values = lw_result_of_solo(plan, 0),
                     *indices = lw_result_of_solo(plan, 1);
    const lw_order order = lw_order_of(x->type, plan->solo.settings[0].whole);
    const int ranks = plan->row_rank - 1;
    pair *pairs = calloc((size_t)plan->dims[0], sizeof *pairs);
    if (!pairs)
        return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                       "there is no memory to sort rows of %" PRId64 " elements", plan->dims[0]);
    for (int64_t instance = 0; instance < lw_count_instances(plan); instance++) {
        const char *row = lw_instance_of(plan, x, instance);
        for (int64_t i = 0; i < plan->dims[0]; i++)
            pairs[i] = (pair){lw_key_at(order, row + i * x->strides[0], order.size), i};
        qsort(pairs, (size_t)plan->dims[0], sizeof *pairs, compare);
        for (int64_t i = 0; values && i < plan->dims[ranks]; i++)
            memcpy(lw_instance_of(plan, values, instance) + i * values->strides[ranks],
                   row + pairs[i].index * x->strides[0], (size_t)order.size);
        for (int64_t i = 0; indices && i < plan->dims[ranks]; i++)
            memcpy(lw_instance_of(plan, indices, instance) + i * indices->strides[ranks],
                   &pairs[i].index, sizeof(int64_t));
    }
    free(pairs);
    return ACL_SUCCESS;
}
