#include "runtime/detour.h"

#include "runtime/error.h"

size_t lw_make_dense(const lw_plan *plan, lw_operand *operand)
{
    int64_t bytes = lw_size_of(operand->type);
    for (int axis = 0; axis < plan->rank; axis++) {
        if (operand->strides[axis]) {
            operand->strides[axis] = bytes;
            bytes *= plan->dims[axis];
        }
    }
    return (size_t)bytes;
}

aclError lw_copy_operand(const lw_queue *q, const lw_plan *plan, const lw_operand *to,
                         const lw_operand *from)
{
    lw_operand pair[2] = {*from, *to};
    int64_t dims[LW_MAX_RANK] = {1};
    int rank = 0;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (to->strides[axis]) {
            pair[0].strides[rank] = from->strides[axis];
            pair[1].strides[rank] = to->strides[axis];
            dims[rank++] = plan->dims[axis];
        }
    }
    if (!rank)
        pair[0].strides[0] = pair[1].strides[0] = lw_size_of(to->type);
    const lw_step step = lw_copying_step(to->type, 1, 0);
    lw_plan copy;
    lw_make_plan(&copy, LW_MAP, 1, pair, 1, 1, &step, 1, 0);
    for (int i = 0; i < 2; i++) {
        pair[i].offset = 0;
        pair[i].reread = pair[i].per_row = false;
    }
    lw_set_axes(&copy, rank ? rank : 1, 0, dims);
    for (int i = 0; i < 2; i++)
        pair[i].data += pair[i].offset;
    return q->device->run(q, &copy);
}

/* Between an operand and its dense twin on the host, by way of dense memory on the device. */
static aclError carry(const lw_queue *q, const lw_plan *plan, const lw_operand *operand,
                      char *on_host, bool to_host)
{
    lw_operand dense = *operand;
    const size_t size = lw_make_dense(plan, &dense);
    void *memory = NULL;
    LW_TRY(q->device->allocate(q, size, LW_SCRATCH, &memory));
    dense.data = memory;
    const lw_copy across = {
        to_host ? on_host : memory, size, to_host ? memory : on_host, size, size, 1};
    aclError status = to_host ? lw_copy_operand(q, plan, &dense, operand) : ACL_SUCCESS;
    status = status ? status : q->device->copy(q, &across);
    status = status ? status : lw_drain(q);
    if (!status && !to_host)
        status = lw_copy_operand(q, plan, operand, &dense);
    q->device->release(q, memory, LW_SCRATCH);
    return status;
}

aclError lw_run_on_host(const lw_queue *q, const lw_plan *plan)
{
    const lw_queue host = {q->where, lw_host, NULL, true};
    lw_operand twins[2 * LW_MAX_ARITY];
    void *memory[2 * LW_MAX_ARITY] = {NULL};
    lw_plan twin = *plan;
    twin.operands = twins;
    aclError status = ACL_SUCCESS;
    for (int i = 0; i < lw_operands_in(plan) && !status; i++) {
        twins[i] = plan->operands[i];
        if (twins[i].constant)
            continue;
        status = lw_host->allocate(&host, lw_make_dense(plan, &twins[i]), LW_SCRATCH, &memory[i]);
        twins[i].data = memory[i];
        /* Outputs come too, since a solo may leave some of their elements as they are. */
        status = status ? status : carry(q, plan, &plan->operands[i], memory[i], true);
    }
    status = status ? status : lw_host->run(&host, &twin);
    for (int i = 0; i < lw_operands_in(plan); i++) {
        if (!status && memory[i] && i >= plan->input_count)
            status = carry(q, plan, &plan->operands[i], memory[i], false);
        if (memory[i])
            lw_host->release(&host, memory[i], LW_SCRATCH);
    }
    return status;
}
