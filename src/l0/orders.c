#include "l0/orders.h"

#include <inttypes.h>
#include <string.h>

#include "l0/solos.h"

static const lw_sorted FAILED = {LW_NONE, LW_NONE};

static bool has_dtype(aclOpExecutor *e, int node, const char *name, lw_dtypes accepted)
{
    if (!e->status && !lw_is(e->nodes.at[node].type, accepted))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s has dtype %s; accepted: %s", name,
                  lw_dtype_name(e->nodes.at[node].type), lw_dtypes_text(accepted).text);
    return !e->status;
}

static bool has_order(aclOpExecutor *e, int node, const char *name)
{
    return has_dtype(e, node, name, LW_ALL & ~LW_COMPLEXES);
}

static int zeros(aclOpExecutor *e, const lw_shape *shape, lw_dtype type)
{
    const int zero = lw_cast(e, lw_constant(e, &(int64_t){0}, LW_I64), type);
    return lw_expand(e, zero, shape->rank, shape->dims);
}

static int64_t length_of_axis(const aclOpExecutor *e, int x, int axis)
{
    return lw_length_along(lw_shape_of(e, x), 1U << axis);
}

/* The joint shape of a node that has just been given an axis of length 1. */
static int with_length(aclOpExecutor *e, int node, int axis, int64_t length)
{
    if (e->status)
        return LW_NONE;
    lw_shape shape = *lw_shape_of(e, node);
    shape.dims[axis] = length;
    return lw_shape_number(e, shape.dims, shape.rank);
}

lw_sorted lw_top_k(aclOpExecutor *e, int x, int axis, int64_t k, bool descending)
{
    if (!has_order(e, x, "x"))
        return FAILED;
    const int64_t length = length_of_axis(e, x, axis);
    const int64_t least = lw_shape_of(e, x)->rank ? 0 : 1;
    if (k < least || k > length) {
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "k is %" PRId64 "; accepted: %" PRId64 " to %" PRId64 ", the length of axis %d",
                  k, least, length, axis);
        return FAILED;
    }
    lw_shape shape = *lw_shape_of(e, x);
    const lw_dtype type = e->nodes.at[x].type;
    const bool is_empty = !shape.count || !k;
    shape.dims[axis] = k;
    if (is_empty || length == 1)
        return (lw_sorted){is_empty ? zeros(e, &shape, type) : x, zeros(e, &shape, LW_I64)};

    lw_solo_call call = {.kind = LW_SOLO_Sort,
                         .shape = e->nodes.at[x].shape,
                         .own_rank = 1,
                         .own_axes = {axis},
                         .arity = 1,
                         .arguments = {x},
                         .result_count = 2,
                         .results = {{.type = type}, {.type = LW_I64}},
                         .settings = {{.whole = descending}}};
    const lw_axes lacks = k < length ? 1U << axis : 0;
    if (lacks) {
        call.own_axes[call.own_rank++] = axis + 1;
        call.arguments[0] = lw_add_axes(e, x, 1U << (axis + 1));
        call.shape = with_length(e, call.arguments[0], axis + 1, k);
        call.results[0].lacks = call.results[1].lacks = lacks;
    }
    int results[2];
    lw_record_solo(e, &call, results);
    return (lw_sorted){lw_drop_axes(e, results[0], lacks), lw_drop_axes(e, results[1], lacks)};
}

lw_sorted lw_sort(aclOpExecutor *e, int x, int axis, bool descending)
{
    return e->status ? FAILED : lw_top_k(e, x, axis, length_of_axis(e, x, axis), descending);
}

static bool can_search(aclOpExecutor *e, int sequence, int values, int sorter)
{
    if (!has_order(e, sequence, "sortedSequence") || !has_order(e, values, "values"))
        return false;
    const int number = e->nodes.at[sequence].shape;
    const lw_shape *shape = &e->shapes.at[number], *other = lw_shape_of(e, values);
    const bool rows_match = shape->rank > 1 && shape->rank == other->rank &&
                            !memcmp(shape->dims, other->dims, (shape->rank - 1U) * sizeof(int64_t));
    if (shape->rank != 1 && !rows_match)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "sortedSequence has shape %s; accepted: one axis, or the values' shape %s with "
                  "any length for the last",
                  lw_text_of_shape(e, number).text,
                  lw_text_of_shape(e, e->nodes.at[values].shape).text);
    if (sorter != LW_NONE && has_dtype(e, sorter, "sorter", LW_SET(I64)) &&
        e->nodes.at[sorter].shape != number)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "sorter has shape %s; accepted: %s, the shape of sortedSequence",
                  lw_text_of_shape(e, e->nodes.at[sorter].shape).text,
                  lw_text_of_shape(e, number).text);
    return !e->status;
}

int lw_search(aclOpExecutor *e, int sequence, int values, int sorter, bool right, lw_dtype type)
{
    if (!can_search(e, sequence, values, sorter))
        return LW_NONE;
    const lw_dtype own = e->nodes.at[sequence].type, other = e->nodes.at[values].type;
    const lw_dtype common =
        e->nodes.at[values].weak ? lw_promote_weakly(own, other) : lw_promote(own, other);
    if (common == LW_NO_DTYPE)
        return LW_REFUSE(e, "sortedSequence has dtype %s, which has no common dtype with %s",
                         lw_dtype_name(own), lw_dtype_name(other));
    const lw_shape shape = *lw_shape_of(e, values);
    const int place = lw_shape_of(e, sequence)->rank - 1, item = place + 1;
    const int64_t length = length_of_axis(e, sequence, place);
    if (type == LW_I32 && length > INT32_MAX)
        return LW_REFUSE(e, "sortedSequence has rows of %" PRId64 " elements; accepted for %s: %d",
                         length, lw_dtype_name(type), INT32_MAX);
    if (!length || !shape.count)
        return zeros(e, &shape, type);

    const int rows = place ? values : lw_reshape(e, values, 1, &shape.count);
    lw_solo_call call = {.kind = LW_SOLO_Search,
                         .own_rank = 2,
                         .own_axes = {place, item},
                         .arity = 2,
                         .result_count = 1,
                         .results = {{type, 1U << place}},
                         .settings = {{.whole = right}}};
    call.arguments[0] = lw_add_axes(e, lw_cast(e, sequence, common), 1U << item);
    call.arguments[1] = lw_add_axes(e, lw_cast(e, rows, common), 1U << place);
    if (sorter != LW_NONE)
        call.arguments[call.arity++] = lw_add_axes(e, sorter, 1U << item);
    call.shape = with_length(e, call.arguments[1], place, length);
    int places = LW_NONE;
    lw_record_solo(e, &call, &places);
    return lw_reshape(e, places, shape.rank, shape.dims);
}
