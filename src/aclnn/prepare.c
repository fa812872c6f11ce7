/* Phase one: check the arguments against the entry's row, and record the operation. */
#include <inttypes.h>
#include <string.h>

#include "aclnn/members.h"
#include "aclnn/memo.h"
#include "runtime/log.h"

/* Whether the call is a bare operation on plain tensors that every rule and option accepts. If so,
 * lists them with the output last. */
static inline bool is_straight(const lw_entry *entry, const lw_argument *arguments,
                               const aclTensor **tensors, const char **names)
{
    const lw_op_info *info = &LW_OP_INFO[entry->op];
    const lw_parameter *parameters = entry->parameters;
    int written = parameters[0].role & LW_WRITTEN ? 0 : info->arity;
    if (entry->op == LW_OP_Cast || entry->options & SWAPPED ||
        entry->count != info->arity + !!written || !(parameters[written].role & LW_WRITTEN))
        return false;
    const aclTensor *out = tensors[info->arity] = arguments[written].tensor;
    names[info->arity] = parameters[written].name;
    lw_dtypes types = entry->in & info->kernels;
    for (int i = 0; i < info->arity; i++) {
        const aclTensor *t = tensors[i] = arguments[i].tensor;
        if (!(parameters[i].role & LW_READ) || !t || !out || !lw_same_shape(t, out) ||
            t->format != out->format)
            return false;
        names[i] = parameters[i].name;
        types &= t->plain;
    }
    return types && out->rank <= LW_USUAL_MAX_RANK &&
           out->plain & entry->out & 1U << lw_result_of(info->rule, tensors[0]->type);
}

static aclnnStatus refuse_null(const lw_entry *entry, int parameter)
{
    return LW_FAIL(lw_null_status(entry), entry->name, "%s is NULL",
                   entry->parameters[parameter].name);
}

/* Copies the arguments, with NULL for each output that the mask does not ask for. */
static aclnnStatus apply_mask(const lw_entry *entry, const lw_argument *given,
                              lw_argument *arguments)
{
    const int mask = lw_find_role(entry, LW_OUTPUT_MASK);
    uint64_t length = 0, outputs = 0;
    const bool *wanted = lw_items_of(given[mask].mask, &length);
    memcpy(arguments, given, (size_t)entry->count * sizeof *given);
    for (int i = 0; i < entry->count; i++) {
        if (!(entry->parameters[i].role & LW_WRITTEN))
            continue;
        const bool listed = outputs < length;
        if (listed && !wanted[outputs])
            arguments[i].tensor = NULL;
        else if (listed && !arguments[i].tensor)
            return refuse_null(entry, i);
        outputs++;
    }
    if (length != outputs)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, entry->name,
                       "%s has %" PRIu64 " values; accepted: %" PRIu64 ", one for each output",
                       entry->parameters[mask].name, length, outputs);
    return ACLNN_SUCCESS;
}

/* Gathers the parameters' roles on the way. */
static aclnnStatus check_nulls(const lw_entry *entry, const lw_argument *arguments, unsigned *roles)
{
    for (int i = 0; i < entry->count; i++) {
        const unsigned role = entry->parameters[i].role;
        if (!(role & (LW_BY_VALUE | LW_OPTIONAL)) && !arguments[i].pointer)
            return refuse_null(entry, i);
        *roles |= role;
    }
    if (entry->options & ONE_BOUND && !arguments[1].pointer && !arguments[2].pointer)
        return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, entry->name, "%s and %s are both NULL",
                       entry->parameters[1].name, entry->parameters[2].name);
    return ACLNN_SUCCESS;
}

/* Shows the log, the trace and the dump an argument that is no part of the graph. */
__attribute__((cold)) static void report_attribute(const lw_call *call, int i)
{
    const lw_argument *a = &call->arguments[i];
    const char *name = lw_name_at(call, i);
    const unsigned role = lw_role_at(call, i);
    if (role & LW_WHOLE)
        lw_read_value(call->e, &a->integer, LW_I64, name);
    if (role & LW_STRING)
        lw_log(LW_INFO, "%s: %s is \"%.64s\"", call->entry->name, name, a->string);
    uint64_t length = 0;
    const int64_t *items = role & LW_ARRAY ? lw_items_of(a->array, &length) : NULL;
    for (uint64_t k = 0; k < length && k < LW_MAX_RANK; k++)
        lw_read_value(call->e, &items[k], LW_I64, name);
}

/* The node of an argument that is not a tensor, if it has one. */
static int read_attribute(const lw_call *call, int i)
{
    const lw_argument *a = &call->arguments[i];
    const unsigned role = lw_role_at(call, i);
    if (role & LW_NUMBER)
        return lw_read_value(call->e, &a->number, LW_F64, lw_name_at(call, i));
    if (role & LW_SCALAR_HANDLE && a->scalar) {
        const int node = lw_read_scalar(call->e, a->scalar, lw_name_at(call, i));
        return role & LW_SINGLE ? lw_cast(call->e, node, LW_F32) : node;
    }
    if (call->e->watched & LW_WATCH_REPORTS)
        report_attribute(call, i);
    return LW_NONE;
}

/* Records each argument. Returns the shape that the input tensors broadcast to, if they must. */
static int read_arguments(const lw_call *call)
{
    aclOpExecutor *e = call->e;
    const bool must_broadcast = !call->shape_check || call->entry->options & BROADCAST;
    int shape = LW_NONE;
    for (int i = 0; i < call->entry->count && !e->status; i++) {
        const char *name = lw_name_at(call, i);
        const unsigned role = lw_role_at(call, i);
        call->values[i] = role & LW_TENSOR ? LW_NONE : read_attribute(call, i);
        if (!(role & LW_TENSOR) || !call->arguments[i].tensor)
            continue;
        lw_check_layout(call, i);
        if (role & LW_BY_STRIDES)
            call->values[i] = lw_read_by_strides(e, call->arguments[i].tensor, name);
        else if (role & LW_READ)
            call->values[i] = lw_read(e, call->arguments[i].tensor, name);
        if (call->values[i] == LW_NONE || !must_broadcast)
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

static int apply_op(const lw_call *call)
{
    const lw_entry *entry = call->entry;
    int inputs[LW_MAX_PARAMETERS], count = 0;
    for (int i = 0; i < entry->count; i++)
        if (call->values[i] != LW_NONE)
            inputs[count++ ^ !!(entry->options & SWAPPED)] = call->values[i];
    return lw_apply(call->e, entry->op, call->type, call->out_type, inputs);
}

static int record_result(lw_call *call)
{
    if (call->e->status)
        return LW_NONE;
    return call->entry->recipe ? call->entry->recipe(call) : apply_op(call);
}

/* Whether the inputs' joint shape and the output's are each [] or [1]. */
static bool are_lone(const lw_shape *inputs, const aclTensor *out)
{
    return inputs->rank <= 1 && inputs->count == 1 && out->rank <= 1 && out->count == 1;
}

/* `shape` is the inputs' joint one. */
static void record_elementwise(lw_call *call, int shape)
{
    aclOpExecutor *e = call->e;
    const unsigned options = call->entry->options;
    const aclTensor *out = call->arguments[call->written].tensor;
    const char *name = lw_name_at(call, call->written);
    int result = record_result(call);
    const bool lone = options & LONE_OUT && !e->status && are_lone(&e->shapes.at[shape], out);
    if (lone)
        result = lw_reshape(e, result, 0, NULL);
    const int written = lw_write(e, result, out, name, true);
    if (!e->status && options & BROADCAST && written != shape && !lone)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s has shape %s, but the inputs broadcast to %s",
                  name, lw_text_of_shape(e, written).text, lw_text_of_shape(e, shape).text);
}

static void record_shaped(lw_call *call)
{
    if (lw_role_at(call, call->first) & LW_READ)
        lw_read_axes(call);
    call->values[call->written] = record_result(call);
    lw_write_outputs(call);
}

static void skip_idle_tensors(const lw_call *call, const lw_argument *given)
{
    for (int i = 0; i < call->entry->count; i++) {
        const unsigned role = lw_role_at(call, i);
        if (role & LW_UNUSED || (role & LW_TENSOR && !call->arguments[i].tensor))
            lw_skip_tensor(call->e, given[i].tensor, lw_name_at(call, i));
    }
}

/* `given` are the arguments before any mask, and `roles` those of all the parameters together. */
static inline aclnnStatus record_call(lw_call *call, const lw_argument *given, unsigned roles,
                                      uint64_t *workspaceSize, aclOpExecutor **executor)
{
    const lw_entry *entry = call->entry;
    call->first = lw_find_role(entry, LW_TENSOR);
    call->written = lw_find_role(entry, LW_WRITTEN);
    call->shape_check = entry->options & SHAPE_CHECKS;
    const aclTensor *out = call->arguments[call->written].tensor;
    call->out_type = out ? out->type : LW_NO_DTYPE;
    LW_TRY(call->key ? lw_begin_to_remember(call->key, entry->name, &call->e)
                     : lw_begin(entry->name, &call->e));

    const int shape = lw_settle_dtypes(call) ? LW_NONE : read_arguments(call);
    if (!call->e->status && call->shape_check)
        record_shaped(call);
    else if (!call->e->status)
        record_elementwise(call, shape);
    if (roles & (LW_UNUSED | LW_OPTIONAL))
        skip_idle_tensors(call, given);
    LW_TRY(lw_finish(call->e, workspaceSize, executor));
    if (call->key)
        lw_remember(call->key, call->e);
    return ACLNN_SUCCESS;
}

static aclnnStatus record_nothing(const lw_call *call, uint64_t *workspaceSize,
                                  aclOpExecutor **executor)
{
    aclOpExecutor *e = NULL;
    LW_TRY(lw_begin(call->entry->name, &e));
    for (int i = 0; i < call->entry->count; i++)
        if (lw_role_at(call, i) & (LW_TENSOR | LW_UNUSED))
            lw_skip_tensor(e, call->arguments[i].tensor, lw_name_at(call, i));
    return lw_finish(e, workspaceSize, executor);
}

__attribute__((noinline)) static aclnnStatus
prepare_with_lists(const lw_entry *entry, const lw_argument *given, const lw_key *key,
                   uint64_t *workspaceSize, aclOpExecutor **executor)
{
    lw_unpacked u;
    LW_TRY(lw_unpack_lists(entry, given, &u));
    lw_call call = {.entry = &u.entry,
                    .arguments = u.arguments,
                    .key = key,
                    .values = u.values,
                    .members = u.members};
    const aclnnStatus status =
        u.idle ? record_nothing(&call, workspaceSize, executor)
               : record_call(&call, u.arguments, LW_UNUSED, workspaceSize, executor);
    free(u.heap);
    return status;
}

static aclnnStatus prepare_afresh(const lw_entry *entry, const lw_argument *given,
                                  const lw_key *key, uint64_t *workspaceSize,
                                  aclOpExecutor **executor)
{
    unsigned roles = 0;
    lw_argument masked[LW_MAX_PARAMETERS];
    LW_TRY(check_nulls(entry, given, &roles));
    if (roles & LW_TENSOR_LIST)
        return prepare_with_lists(entry, given, key, workspaceSize, executor);
    if (roles & LW_OUTPUT_MASK)
        LW_TRY(apply_mask(entry, given, masked));
    int values[LW_MAX_PARAMETERS];
    lw_call call = {.entry = entry,
                    .arguments = roles & LW_OUTPUT_MASK ? masked : given,
                    .key = key,
                    .values = values};
    return record_call(&call, given, roles, workspaceSize, executor);
}

__attribute__((noinline)) static aclnnStatus prepare_in_general(const lw_entry *entry,
                                                                const lw_argument *given,
                                                                uint64_t *workspaceSize,
                                                                aclOpExecutor **executor)
{
    if (lw_watching(LW_WATCH_CHECK | LW_WATCH_SOC | LW_WATCH_REPORTS))
        return prepare_afresh(entry, given, NULL, workspaceSize, executor);
    lw_key own_key;
    const lw_key *key = lw_make_key(entry, given, &own_key) ? &own_key : NULL;
    aclOpExecutor *recalled = key ? lw_recall(key) : NULL;
    const aclnnStatus status = recalled
                                   ? lw_hand_over(recalled, workspaceSize, executor)
                                   : prepare_afresh(entry, given, key, workspaceSize, executor);
    if (own_key.heap) /* seldom, so the usual call is spared one to free */
        free(own_key.heap);
    return status;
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
