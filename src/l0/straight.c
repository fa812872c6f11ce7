/* The commonest call, one step on dense tensors of one shape, planned without recording a graph.
 * The executor comes out as the recorder and the planner would have left it, and in the
 * usual case with the work of phase two on its addresses already done. */
#include "l0/executor.h"

__attribute__((always_inline)) static inline aclnnStatus
prepare(const char *where, lw_op op, int arity, const aclTensor *const *tensors,
        const char *const *names, uint64_t *workspace_size, aclOpExecutor **executor)
{
    aclOpExecutor *e = NULL;
    LW_TRY(lw_begin(where, &e));
    if (!LW_RESERVE(e, shapes, 1) || !LW_RESERVE(e, ports, arity + 1) ||
        !LW_RESERVE(e, operands, arity + 1) || !LW_RESERVE(e, steps, 1) || !LW_RESERVE(e, plans, 1))
        return lw_finish(e, workspace_size, executor);

    const int64_t count = tensors[0]->count;
    const aclTensor *out = tensors[arity];
    bool apart = true, in_place = false;
    lw_port *ports = e->ports.at;
    lw_operand *operands = e->operands.at;
    for (int i = 0; i <= arity; i++) {
        const aclTensor *t = tensors[i];
        lw_set_port(&ports[i], i < arity ? LW_INPUT : LW_OUTPUT, t, names[i]);
        ports[i].shape = ports[i].plan = 0;
        ports[i].has_windows = false;
        operands[i].type = t->type;
        operands[i].constant = operands[i].reread = operands[i].counted = false;
        operands[i].port = i;
        operands[i].offset = t->low;
        operands[i].strides[0] = lw_size_of(t->type);
        operands[i].data = t->data ? t->data + t->low : NULL;
        in_place |= i < arity && t == out;
        apart &= t->data && (t == out ||
                             (uintptr_t)t->data + (uintptr_t)t->high <=
                                 (uintptr_t)out->data + (uintptr_t)out->low ||
                             (uintptr_t)out->data + (uintptr_t)out->high <=
                                 (uintptr_t)t->data + (uintptr_t)t->low);
    }
    lw_shape *shape = e->shapes.at;
    shape->rank = 1;
    shape->dims[0] = shape->count = count;
    *e->steps.at = (lw_step){.op = op,
                             .type = tensors[arity - 1]->type,
                             .result = out->type,
                             .target = arity,
                             .arguments = {0, arity > 1, arity > 2 ? 2 : 0, arity > 3 ? 3 : 0}};

    lw_plan *plan = e->plans.at;
    lw_make_plan(plan, LW_MAP, count, operands, arity, 1, e->steps.at, 1, 0);
    plan->dense = true;
    plan->in_place = in_place;
    e->apart = apart;

    e->shapes.count = e->steps.count = e->plans.count = 1;
    e->ports.count = e->operands.count = e->tensor_count = arity + 1;
    return lw_hand_over(e, workspace_size, executor);
}

/* The usual arities are constants, so that their loops unroll. */
aclnnStatus lw_prepare_straight(const char *where, lw_op op, const aclTensor *const *tensors,
                                const char *const *names, uint64_t *workspace_size,
                                aclOpExecutor **executor)
{
    const int arity = LW_OP_INFO[op].arity;
    if (arity == 1)
        return prepare(where, op, 1, tensors, names, workspace_size, executor);
    if (arity == 2)
        return prepare(where, op, 2, tensors, names, workspace_size, executor);
    return prepare(where, op, arity, tensors, names, workspace_size, executor);
}
