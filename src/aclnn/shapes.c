/* The checks of shapes and formats. */
#include <inttypes.h>

#include "aclnn/entry.h"

lw_text lw_shape_text_at(const lw_call *call, int parameter)
{
    const aclTensor *t = call->arguments[parameter].tensor;
    return lw_shape_text(t->dims, t->rank);
}

static bool is_shaped(const aclTensor *t, int rank, const int64_t *dims)
{
    bool same = t->rank == (uint64_t)rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = t->dims[axis] == dims[axis];
    return same;
}

bool lw_has_shape(const lw_call *call, int parameter, int rank, const int64_t *dims)
{
    const aclTensor *t = call->arguments[parameter].tensor;
    if (is_shaped(t, rank, dims))
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has shape %s; accepted: %s",
              lw_name_at(call, parameter), lw_shape_text_at(call, parameter).text,
              lw_shape_text(dims, (uint64_t)rank).text);
    return false;
}

__attribute__((cold, noinline)) static void refuse_unlike(const lw_call *call, int parameter,
                                                          int model)
{
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has shape %s; accepted: %s, the shape of %s",
              lw_name_at(call, parameter), lw_shape_text_at(call, parameter).text,
              lw_shape_text_at(call, model).text, lw_name_at(call, model));
}

bool lw_has_shape_of(const lw_call *call, int parameter, int model)
{
    const bool same =
        lw_same_shape(call->arguments[parameter].tensor, call->arguments[model].tensor);
    if (!same)
        refuse_unlike(call, parameter, model);
    return same;
}

bool lw_has_rank(const lw_call *call, int parameter, int least, int most)
{
    const uint64_t rank = call->arguments[parameter].tensor->rank;
    if (rank >= (uint64_t)least && rank <= (uint64_t)most)
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has rank %" PRIu64 "; accepted: %d%s",
              lw_name_at(call, parameter), rank, least,
              most > least ? lw_format(" to %d", most).text : "");
    return false;
}

bool lw_is_within(const lw_call *call, int parameter, int64_t least, int64_t most)
{
    const int64_t given = call->arguments[parameter].integer;
    if (given >= least && given <= most)
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s is %" PRId64 "; accepted: %" PRId64 "%s",
              lw_name_at(call, parameter), given, least,
              most > least ? lw_format(" to %" PRId64, most).text : "");
    return false;
}

bool lw_is_at_least(const lw_call *call, int parameter, int64_t least)
{
    const int64_t given = call->arguments[parameter].integer;
    if (given < least)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s is %" PRId64 "; accepted: %" PRId64 " or more", lw_name_at(call, parameter),
                  given, least);
    return given >= least;
}

bool lw_has_lengths(const lw_call *call, int parameter, int first)
{
    const aclTensor *t = call->arguments[parameter].tensor;
    for (int axis = first; axis < (int)t->rank; axis++)
        if (!t->dims[axis] || t->dims[axis] >= (int64_t)1 << 59)
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                      "%s has shape %s; accepted from axis %d on: none that is empty, or 2^59 long",
                      lw_name_at(call, parameter), lw_shape_text_at(call, parameter).text, first);
    return !call->e->status;
}

bool lw_is_padded_within_reason(const lw_call *call, int padded)
{
    enum { ALWAYS_ACCEPTED = 1 << 22, MOST_RATIO = 1024 };
    if (padded == LW_NONE)
        return false;
    int64_t given = 0;
    for (int i = 0; i < call->entry->count; i++)
        if (lw_role_at(call, i) & LW_TENSOR && call->arguments[i].tensor)
            given += call->arguments[i].tensor->count;
    const int64_t count = lw_shape_of(call->e, padded)->count;
    if (count > ALWAYS_ACCEPTED && count / MOST_RATIO > given)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s would have %" PRId64 " elements once padded; accepted: %d, or %d times as "
                  "many as the call's tensors",
                  lw_name_at(call, call->first), count, ALWAYS_ACCEPTED, MOST_RATIO);
    return !call->e->status;
}

bool lw_has_format_of(const lw_call *call, int parameter, int model)
{
    const aclFormat format = call->arguments[parameter].tensor->format,
                    wanted = call->arguments[model].tensor->format;
    if (format == wanted)
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has format %s; accepted: %s, the format of %s",
              lw_name_at(call, parameter), lw_acl_format_text(format).text,
              lw_acl_format_text(wanted).text, lw_name_at(call, model));
    return false;
}

const int64_t *lw_values_at(const lw_call *call, int parameter, int least, int most, int *count)
{
    static const int64_t NOTHING[1];
    uint64_t length = 0;
    const int64_t *values = lw_items_of(call->arguments[parameter].array, &length);
    if (length < (uint64_t)least || length > (uint64_t)most)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has %" PRIu64 " values; accepted: %d%s",
                  lw_name_at(call, parameter), length, least,
                  most > least ? lw_format(" to %d", most).text : "");
    *count = call->e->status ? 0 : (int)length;
    return call->e->status ? NULL : length ? values : NOTHING;
}

lw_text lw_array_text_at(const lw_call *call, int parameter)
{
    uint64_t length = 0;
    const int64_t *values = lw_items_of(call->arguments[parameter].array, &length);
    return lw_shape_text(values, length);
}

__attribute__((noinline)) static void check_rank_and_format(const lw_call *call, int parameter)
{
    const unsigned options = call->entry->options;
    const aclTensor *t = call->arguments[parameter].tensor;
    const bool any_rank = options & ANY_RANK || (options & ANY_DENSE_RANK && t->dense);
    lw_has_rank(call, parameter, 0, any_rank ? LW_MAX_RANK : LW_USUAL_MAX_RANK);
    const bool excused = lw_role_at(call, parameter) & LW_BY_STRIDES && lw_is_only_labelled(t);
    if (t->blocked && !excused && options & (NO_BLOCKED | SHAPE_CHECKS))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has the blocked format %s; accepted: ND and the other plain formats",
                  lw_name_at(call, parameter), lw_acl_format_text(t->format).text);
    if (options & ONE_FORMAT)
        lw_has_format_of(call, parameter, call->first);
}

void lw_check_layout(const lw_call *call, int parameter)
{
    const unsigned options = call->entry->options;
    const aclTensor *t = call->arguments[parameter].tensor;
    if (t->rank > LW_USUAL_MAX_RANK || t->blocked || options & ONE_FORMAT)
        check_rank_and_format(call, parameter);
    if (!(options & (BROADCAST | SPREAD | SHAPE_CHECKS)) && parameter != call->first)
        lw_has_shape_of(call, parameter, call->first);
}

/* The result, in a shape that spreads to the output's if the call's shape check lets them differ. */
static int fitted(const lw_call *call, int output)
{
    aclOpExecutor *e = call->e;
    const aclTensor *out = call->arguments[output].tensor;
    const int node = call->values[output];
    const lw_shape *shape = lw_shape_of(e, node);
    if (is_shaped(out, shape->rank, shape->dims))
        return node;
    if (call->shape_check != EXACT_SHAPE) {
        const bool empty_input = lw_role_at(call, call->first) & LW_READ &&
                                 call->arguments[call->first].tensor->count == 0;
        if (shape->count == 1 && (out->count == 1 || empty_input))
            return lw_reshape(e, node, 0, NULL);
        if (empty_input && out->count == 0)
            return lw_constant(e, &(bool){false}, LW_BOOL);
    }
    lw_refuse(
        e, call->shape_check == LATE_SHAPE ? ACLNN_ERR_INNER_NULLPTR : ACLNN_ERR_PARAM_INVALID,
        "%s has shape %s, but the result has shape %s", lw_name_at(call, output),
        lw_shape_text_at(call, output).text, lw_text_of_shape(e, e->nodes.at[node].shape).text);
    return LW_NONE;
}

void lw_write_outputs(const lw_call *call)
{
    for (int i = 0; i < call->entry->count && !call->e->status; i++)
        if (lw_role_at(call, i) & LW_WRITTEN && call->arguments[i].tensor &&
            call->values[i] != LW_NONE)
            lw_write(call->e, fitted(call, i), call->arguments[i].tensor, lw_name_at(call, i),
                     true);
}
