#include "l0/indices.h"

#include "l0/rows.h"

int lw_index(aclOpExecutor *e, int rank, const int64_t *dims)
{
    const int shape = lw_shape_from(e, rank, dims);
    if (!e->status && e->shapes.at[shape].count >> 60)
        return LW_REFUSE(e, "indices of shape %s are too many; accepted: fewer than 2^60",
                         lw_text_of_shape(e, shape).text);
    e->uses_axes = true;
    return lw_read_special(e, LW_COUNTER, shape);
}

int lw_index_along(aclOpExecutor *e, int rank, int axis, int64_t length)
{
    int64_t dims[LW_MAX_RANK];
    for (int i = 0; i < LW_MAX_RANK; i++)
        dims[i] = i == axis ? length : 1;
    return lw_index(e, rank, dims);
}

/* A u64 that i64 cannot hold stays out of range, and does not become negative. */
static int widened(aclOpExecutor *e, int indices)
{
    if (e->status)
        return LW_NONE;
    const lw_dtype type = e->nodes.at[indices].type;
    if (!lw_is(type, LW_INTEGERS))
        return LW_REFUSE(e, "the indices have dtype %s; accepted: %s", lw_dtype_name(type),
                         lw_dtypes_text(LW_INTEGERS).text);
    if (type == LW_U64)
        indices = lw_step_in(e, LW_OP_Minimum, LW_U64, (int[]){indices, lw_whole(e, INT64_MAX)});
    return lw_cast(e, indices, LW_I64);
}

int lw_check_indices(aclOpExecutor *e, int indices, int64_t length, lw_index_rule rule)
{
    indices = widened(e, indices);
    if (!e->status && e->nodes.at[indices].weak) /* so that the step is not evaluated at once */
        indices = lw_reshape(e, lw_expand(e, indices, 1, &(int64_t){1}), 0, NULL);
    const int bound = lw_whole(e, length), accepted = lw_whole(e, rule);
    const int fault = lw_read_special(e, LW_FAULT, lw_shape_number(e, NULL, 0));
    return lw_record(e, LW_OP_Check, LW_I64, 4, (int[]){indices, bound, accepted, fault});
}

/* The indices have `width` axes in place of the source's one. */
static int add_gather(aclOpExecutor *e, int source, int axis, int width, int indices)
{
    indices = widened(e, indices);
    if (e->status)
        return LW_NONE;
    const lw_dtype type = e->nodes.at[source].type;
    lw_shape shape = *lw_shape_of(e, source);
    const int64_t length = shape.dims[axis];
    if (!shape.count) { /* nothing is read, but there must be addresses */
        shape.dims[axis] = 1;
        source = lw_zeros(e, type, shape.rank, shape.dims);
    }
    int64_t pitch = 0;
    const int addresses = lw_locate(e, source, axis, width, &pitch);
    const int distance = lw_whole(e, pitch), bound = lw_whole(e, length);
    return lw_record_as_given(e, LW_OP_Gather, type, 4,
                              (int[]){addresses, indices, distance, bound});
}

int lw_gather(aclOpExecutor *e, int source, int axis, int indices)
{
    if (e->status)
        return LW_NONE;
    lw_shape firsts = *lw_shape_of(e, source);
    firsts.dims[axis] = 1;
    const int shape = lw_shape_number(e, firsts.dims, firsts.rank);
    if (!e->status && (lw_shape_of(e, indices)->rank != firsts.rank ||
                       lw_broadcast(e, shape, e->nodes.at[indices].shape) == LW_NONE))
        return LW_REFUSE(e,
                         "indices of shape %s do not suit shape %s; accepted: the same rank, and "
                         "lengths that broadcast but for axis %d",
                         lw_text_of_shape(e, e->nodes.at[indices].shape).text,
                         lw_text_of_shape(e, e->nodes.at[source].shape).text, axis);
    return add_gather(e, source, axis, 1, indices);
}

int lw_take(aclOpExecutor *e, int source, int axis, int indices)
{
    if (e->status)
        return LW_NONE;
    const int rank = lw_shape_of(e, source)->rank, width = lw_shape_of(e, indices)->rank;
    if (rank - 1 + width > LW_MAX_RANK)
        return LW_REFUSE(e, "the result would have rank %d; accepted: 0 to %d", rank - 1 + width,
                         LW_MAX_RANK);
    const lw_axes inner = ((1U << (rank - 1 - axis)) - 1) << width;
    return add_gather(e, source, axis, width, lw_add_axes(e, indices, inner));
}
