/* The public calls that join, roll, pad and unfold. */
#include "l0/chain.h"
#include "l0/pads.h"

/* The chain and the axis, or NULL if the call should not go on. */
static aclOpExecutor *enter_along(lwValue x, const char *where, int64_t given, int *axis)
{
    aclOpExecutor *e = enter(x.executor, where);
    if (!e || !is_own(e, x, 1))
        return NULL;
    if (!lw_shape_of(e, x.id)->rank)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "the value has rank 0; accepted: 1 or more");
    *axis = lw_axis_of(e, x.id, given, "axis");
    return e->status ? NULL : e;
}

lwValue lwConcat(aclOpExecutor *executor, const lwValue *values, uint64_t count, int64_t axis)
{
    aclOpExecutor *e = enter(executor, __func__);
    if (e && (!count || count > LW_MAX_STEPS))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "count is %" PRIu64 "; accepted: 1 to %d", count,
                  LW_MAX_STEPS);
    if (!e || e->status || !is_given(e, values, "values"))
        return (lwValue){executor, LW_NONE};
    lw_dtype type = LW_NO_DTYPE;
    for (int i = 0; i < (int)count && is_own(e, values[i], i + 1); i++) {
        const lw_node *node = &e->nodes.at[values[i].id];
        const lw_dtype joint = i ? lw_promote(type, node->type) : node->type;
        if (joint == LW_NO_DTYPE)
            lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                      "values[%d] has dtype %s, which has no common dtype with %s; use lwCast", i,
                      lw_dtype_name(node->type), lw_dtype_name(type));
        if (!e->shapes.at[node->shape].rank)
            lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "values[%d] has rank 0; accepted: 1 or more", i);
        type = joint;
    }
    lw_joiner joiner = {.axis = lw_axis_of(e, values[0].id, axis, "axis")};
    for (uint64_t i = 0; i < count && !e->status; i++)
        lw_append(e, &joiner, lw_cast(e, values[i].id, type));
    return (lwValue){executor, lw_joined(e, &joiner)};
}

lwValue lwRoll(lwValue x, int64_t axis, int64_t places)
{
    int along = 0;
    aclOpExecutor *e = enter_along(x, __func__, axis, &along);
    return (lwValue){x.executor, e ? lw_roll(e, x.id, along, places) : LW_NONE};
}

lwValue lwPad(lwValue x, int64_t axis, int64_t before, int64_t after, lwValue value)
{
    int along = 0;
    aclOpExecutor *e = enter_along(x, __func__, axis, &along);
    if (!e || !is_own(e, value, 5))
        return (lwValue){x.executor, LW_NONE};
    if (lw_shape_of(e, value.id)->rank)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "value has shape %s; accepted: []",
                  lw_text_of_shape(e, e->nodes.at[value.id].shape).text);
    return (lwValue){x.executor, lw_pad(e, x.id, along, (lw_margins){before, after}, value.id)};
}

lwValue lwUnfold(lwValue x, int64_t axis, int64_t size, int64_t step, int64_t dilation)
{
    int along = 0;
    aclOpExecutor *e = enter_along(x, __func__, axis, &along);
    const lw_patch patch = {size, step, dilation};
    return (lwValue){x.executor, e ? lw_unfold(e, x.id, along, 1, &patch) : LW_NONE};
}
