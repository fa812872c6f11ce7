#include "l0/products.h"

#include "l0/solos.h"

/* Sets the shape [..., m, k, n], or returns why there is none. */
static const char *find_joint_shape(aclOpExecutor *e, int a, int b, lw_shape *joint)
{
    const lw_shape left = *lw_shape_of(e, a), right = *lw_shape_of(e, b);
    if (!left.rank || !right.rank || left.rank == LW_MAX_RANK || right.rank == LW_MAX_RANK)
        return "ranks 1 to 15";
    const int left_batch = left.rank > 1 ? left.rank - 2 : 0,
              right_batch = right.rank > 1 ? right.rank - 2 : 0;
    if (left.dims[left.rank - 1] != right.dims[right_batch])
        return "as many columns in the first as rows in the second";
    const int first = lw_shape_number(e, left.dims, left_batch),
              second = lw_shape_number(e, right.dims, right_batch);
    const int batch = e->status ? LW_NONE : lw_broadcast(e, first, second);
    if (batch == LW_NONE)
        return "leading axes that broadcast";
    *joint = e->shapes.at[batch];
    joint->dims[joint->rank++] = left.rank > 1 ? left.dims[left_batch] : 1;
    joint->dims[joint->rank++] = right.dims[right_batch];
    joint->dims[joint->rank++] = right.rank > 1 ? right.dims[right_batch + 1] : 1;
    return NULL;
}

/* The call's one result, which is zeros if the joint shape has no elements. */
static int record_product(aclOpExecutor *e, const lw_solo_call *call)
{
    if (e->status)
        return LW_NONE;
    int product = LW_NONE;
    if (e->shapes.at[call->shape].count) {
        lw_record_solo(e, call, &product);
        return product;
    }
    const int shape = lw_collapse(e, call->shape, call->results[0].lacks);
    const int zero = lw_constant(e, &(double){0}, call->results[0].type);
    return e->status ? LW_NONE
                     : lw_expand(e, zero, e->shapes.at[shape].rank, e->shapes.at[shape].dims);
}

int lw_named_matmul(aclOpExecutor *e, int a, int b, lw_dtype result, const char *a_name,
                    const char *b_name)
{
    if (e->status)
        return LW_NONE;
    const lw_dtypes types = 1U << e->nodes.at[a].type | 1U << e->nodes.at[b].type | 1U << result;
    if (types & ~LW_REALS)
        return LW_REFUSE(e, "a product has dtype %s; accepted: %s",
                         lw_dtypes_text(types & ~LW_REALS).text, lw_dtypes_text(LW_REALS).text);
    lw_shape joint;
    const char *accepted = find_joint_shape(e, a, b, &joint);
    if (accepted)
        return LW_REFUSE(e, "%s has shape %s, and %s has shape %s; accepted: %s", a_name,
                         lw_text_of_shape(e, e->nodes.at[a].shape).text, b_name,
                         lw_text_of_shape(e, e->nodes.at[b].shape).text, accepted);

    const bool in_f64 = lw_is(LW_F64, types);
    const int a_rank = lw_shape_of(e, a)->rank, b_rank = lw_shape_of(e, b)->rank;
    const int row = joint.rank - 3, depth = row + 1, column = row + 2;
    a = lw_add_axes(e, in_f64 ? lw_cast(e, a, LW_F64) : a, 1U << a_rank);
    b = lw_add_axes(e, in_f64 ? lw_cast(e, b, LW_F64) : b, 1U << (b_rank > 1 ? b_rank - 2 : 1));
    const lw_solo_call call = {.kind = LW_SOLO_Product,
                               .shape = lw_shape_number(e, joint.dims, joint.rank),
                               .own_rank = 3,
                               .own_axes = {row, depth, column},
                               .arity = 2,
                               .arguments = {a, b},
                               .result_count = 1,
                               .results = {{in_f64 ? LW_F64 : result, 1U << depth}}};
    const lw_axes absent = (lw_axes)(a_rank == 1) << row | (lw_axes)(b_rank == 1) << column;
    return lw_drop_axes(e, lw_cast(e, record_product(e, &call), result), absent | 1U << depth);
}
