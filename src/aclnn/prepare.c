/* Phase one: check the arguments against the entry's row, and record the operation. */
#include <inttypes.h>

#include "aclnn/recipe.h"

enum { USUAL_MAX_RANK = 8 };

/* Whether the call is a bare operation on plain tensors that every rule and option accepts. If so,
 * lists them with the output last. */
static inline bool is_straight(const lw_entry *entry, const lw_argument *arguments,
                               const aclTensor **tensors, const char **names)
{
    const lw_op_info *info = &LW_OP_INFO[entry->op];
    int written = entry->roles[0] & LW_WRITTEN ? 0 : info->arity;
    if (entry->recipe || entry->options & SWAPPED || entry->count != info->arity + !!written ||
        !(entry->roles[written] & LW_WRITTEN))
        return false;
    const aclTensor *out = tensors[info->arity] = arguments[written].tensor;
    names[info->arity] = entry->names[written];
    lw_dtypes types = entry->in & info->kernels;
    for (int i = 0; i < info->arity; i++) {
        const aclTensor *t = tensors[i] = arguments[i].tensor;
        if (!(entry->roles[i] & LW_READ) || !t || !out || !lw_same_shape(t, out) ||
            t->format != out->format)
            return false;
        names[i] = entry->names[i];
        types &= t->plain;
    }
    return types && out->rank <= USUAL_MAX_RANK &&
           out->plain & entry->out & 1U << lw_result_of(info->rule, tensors[0]->type);
}

static aclnnStatus check_nulls(const lw_entry *entry, const lw_argument *arguments)
{
    int optional = 0, absent = 0;
    for (int i = 0; i < entry->count; i++) {
        bool null = entry->roles[i] & (LW_TENSOR | LW_SCALAR_HANDLE) && !arguments[i].tensor;
        if (null && !(entry->roles[i] & LW_OPTIONAL))
            return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, entry->name, "%s is NULL", entry->names[i]);
        optional += !!(entry->roles[i] & LW_OPTIONAL);
        absent += null;
        if (absent > 1 && absent == optional)
            return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, entry->name, "%s and %s are both NULL",
                           entry->names[i - 1], entry->names[i]);
    }
    return ACLNN_SUCCESS;
}

static void check_layout(const lw_call *call, int i, int first)
{
    const lw_entry *entry = call->entry;
    const aclTensor *t = call->arguments[i].tensor, *model = call->arguments[first].tensor;
    const char *name = entry->names[i];
    int max_rank = entry->options & ANY_RANK || (entry->options & ANY_DENSE_RANK && t->dense)
                       ? LW_MAX_RANK
                       : USUAL_MAX_RANK;
    if (t->rank > (uint64_t)max_rank)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has rank %" PRIu64 "; accepted: 0 to %d",
                  name, t->rank, max_rank);
    if (t->blocked && entry->options & NO_BLOCKED)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has the blocked format %s; accepted: ND and the other plain formats", name,
                  lw_acl_format_text(t->format).text);
    if (entry->options & ONE_FORMAT && t->format != model->format)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has format %s; accepted: %s, the format of %s", name,
                  lw_acl_format_text(t->format).text, lw_acl_format_text(model->format).text,
                  entry->names[first]);
    if (!(entry->options & (BROADCAST | SPREAD)) && !lw_same_shape(t, model))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has shape %s; accepted: %s, the shape of %s", name,
                  lw_shape_text(t->dims, t->rank).text,
                  lw_shape_text(model->dims, model->rank).text, entry->names[first]);
}

/* Records each argument, and returns the shape that the input tensors broadcast to, if any. */
static int read_arguments(lw_call *call)
{
    aclOpExecutor *e = call->e;
    int shape = LW_NONE, first = LW_NONE;
    for (int i = 0; i < call->entry->count && !e->status; i++) {
        const lw_argument *a = &call->arguments[i];
        const char *name = call->entry->names[i];
        unsigned role = call->entry->roles[i];
        call->values[i] = LW_NONE;
        if (role & LW_NUMBER)
            call->values[i] = lw_read_value(e, &a->number, LW_F64, name);
        else if (role & LW_WHOLE && e->watched & LW_WATCH_REPORTS)
            lw_read_value(e, &a->integer, LW_I64, name);
        else if (role & LW_SCALAR_HANDLE && a->scalar)
            call->values[i] = lw_read_scalar(e, a->scalar, name);
        if (!(role & LW_TENSOR) || !a->tensor)
            continue;
        first = first == LW_NONE ? i : first;
        check_layout(call, i, first);
        if (!(role & LW_READ) || (call->values[i] = lw_read(e, a->tensor, name)) == LW_NONE)
            continue;
        int own = e->nodes.at[call->values[i]].shape,
            joint = shape == LW_NONE ? own : lw_broadcast(e, shape, own);
        if (joint == LW_NONE)
            return LW_REFUSE(e, "%s has shape %s, which does not broadcast with %s", name,
                             lw_text_of_shape(e, own).text, lw_text_of_shape(e, shape).text);
        shape = joint;
    }
    return shape;
}

static int record_result(lw_call *call)
{
    const lw_entry *entry = call->entry;
    if (entry->recipe)
        return entry->recipe(call);
    int inputs[LW_MAX_PARAMETERS], count = 0;
    for (int i = 0; i < entry->count; i++)
        if (call->values[i] != LW_NONE)
            inputs[count++ ^ !!(entry->options & SWAPPED)] = call->values[i];
    return lw_apply(call->e, entry->op, call->type, call->out_type, inputs);
}

/* Whether the inputs' joint shape and the output's are each [] or [1]. */
static bool are_lone(const lw_shape *inputs, const aclTensor *out)
{
    return inputs->rank <= 1 && inputs->count == 1 && out->rank <= 1 && out->count == 1;
}

__attribute__((noinline)) static aclnnStatus prepare_in_general(const lw_entry *entry,
                                                                const lw_argument *arguments,
                                                                uint64_t *workspaceSize,
                                                                aclOpExecutor **executor)
{
    LW_TRY(check_nulls(entry, arguments));
    lw_call call = {.entry = entry, .arguments = arguments};
    while (!(entry->roles[call.written] & LW_WRITTEN))
        call.written++;
    const aclTensor *out = arguments[call.written].tensor;
    call.out_type = out->type;
    LW_TRY(lw_begin(entry->name, &call.e));

    aclOpExecutor *e = call.e;
    int shape = lw_settle_dtypes(&call) ? LW_NONE : read_arguments(&call);
    int result = e->status ? LW_NONE : record_result(&call);
    const bool lone =
        entry->options & LONE_OUT && !e->status && are_lone(&e->shapes.at[shape], out);
    if (lone)
        result = lw_without_axes(&call, result);
    int written = lw_write(e, result, out, entry->names[call.written], true);
    if (!e->status && entry->options & BROADCAST && written != shape && !lone)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s has shape %s, but the inputs broadcast to %s",
                  entry->names[call.written], lw_text_of_shape(e, written).text,
                  lw_text_of_shape(e, shape).text);
    return lw_finish(e, workspaceSize, executor);
}

aclnnStatus lw_prepare(const lw_entry *entry, const lw_argument *arguments, uint64_t *workspaceSize,
                       aclOpExecutor **executor)
{
    LW_NEED_IN(entry->name, ACLNN_ERR_PARAM_NULLPTR, workspaceSize);
    LW_NEED_IN(entry->name, ACLNN_ERR_PARAM_NULLPTR, executor);
    const aclTensor *tensors[LW_MAX_ARITY + 1];
    const char *names[LW_MAX_ARITY + 1];
    if (!lw_watching(LW_WATCH_SOC | LW_WATCH_REPORTS) &&
        is_straight(entry, arguments, tensors, names))
        return lw_prepare_straight(entry->name, entry->op, tensors, names, workspaceSize, executor);
    return prepare_in_general(entry, arguments, workspaceSize, executor);
}
