/* The axes that a call runs along. */
#include <inttypes.h>
#include <string.h>

#include "aclnn/entry.h"

static bool is_set(const lw_call *call, unsigned role)
{
    const int flag = lw_find_role(call->entry, role);
    return flag != LW_NONE && call->arguments[flag].integer;
}

static int64_t axis_in(const aclScalar *scalar)
{
    union {
        int32_t narrow;
        int64_t wide;
    } axis;
    memcpy(&axis, scalar->value, sizeof axis);
    return scalar->type == LW_I32 ? axis.narrow : axis.wide;
}

static lw_axes named_axes(lw_call *call, int parameter)
{
    const lw_argument *a = &call->arguments[parameter];
    const unsigned role = lw_role_at(call, parameter);
    const int x = call->values[call->first];
    const char *name = lw_name_at(call, parameter);
    if (!(role & LW_ARRAY)) {
        const int64_t axis = role & LW_SCALAR_HANDLE ? axis_in(a->scalar) : a->integer;
        return lw_axes_of(call->e, x, &axis, 1, name);
    }
    uint64_t count = 0;
    const int64_t *axes = lw_items_of(a->array, &count);
    if (count && call->entry->options & EXACT_IF_LISTED)
        call->shape_check = EXACT_SHAPE;
    call->no_op = !count && is_set(call, LW_NO_OP);
    return count || call->no_op ? lw_axes_of(call->e, x, axes, count, name)
                                : lw_all_axes(call->e, x);
}

void lw_read_axes(lw_call *call)
{
    const lw_axes all = lw_all_axes(call->e, call->values[call->first]);
    const int parameter = lw_find_role(call->entry, LW_NAMES_AXES);
    call->axes = parameter == LW_NONE ? all : named_axes(call, parameter);
    call->keeps_axes = is_set(call, LW_KEEPS_AXES);
    /* An output whose shape is not checked gets the one result of all of an empty input. */
    if (call->shape_check != EXACT_SHAPE && !call->arguments[call->first].tensor->count &&
        call->arguments[call->written].tensor->count)
        call->axes = all;
}

int64_t lw_row_length(const lw_call *call)
{
    return lw_length_along(lw_shape_of(call->e, call->values[call->first]), call->axes);
}

int lw_along_axes(const lw_call *call, lw_along_op op, int x, double parameter, lw_dtype type)
{
    const int result = lw_along(call->e, op, x, call->axes, parameter, type);
    const bool drops = LW_ALONG_INFO[op].reduces && !call->keeps_axes;
    return drops ? lw_drop_axes(call->e, result, call->axes) : result;
}

int lw_indices(const lw_call *call, lw_along_op op, int output)
{
    const lw_dtype type = lw_dtype_at(call, output);
    const int64_t length = lw_row_length(call);
    if (type == LW_I32 && length - 1 > INT32_MAX)
        return LW_REFUSE(call->e, "%s has dtype %s; accepted for rows of %" PRId64 " elements: %s",
                         lw_name_at(call, output), lw_dtype_name(type), length,
                         lw_dtype_name(LW_I64));
    return lw_along_axes(call, op, call->values[call->first], 0, type);
}

int lw_along_recipe(lw_call *call)
{
    const lw_along_op op = call->entry->along;
    if (LW_ALONG_INFO[op].rule == LW_GIVES_INDEX)
        return lw_indices(call, op, call->written);
    const int x = lw_cast(call->e, call->values[call->first], call->type);
    return lw_along_axes(call, op, x, 0, call->out_type);
}
