#include "l0/products.h"

#include "l0/along.h"
#include "l0/solos.h"
#include "plan/products.h"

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
    return e->status ? LW_NONE
                     : lw_zeros(e, call->results[0].type, e->shapes.at[shape].rank,
                                e->shapes.at[shape].dims);
}

/* The kernels convert f16 and bf16 as they load them, so a cast of those to f32 is undone. */
static int as_factor(aclOpExecutor *e, int node, lw_dtype sums)
{
    if (e->status)
        return LW_NONE;
    const lw_node *n = &e->nodes.at[node];
    const lw_dtype source = n->arity ? e->nodes.at[n->arguments[0]].type : n->type;
    if (sums == LW_F32 && lw_is(source, LW_HALVES) && lw_only_widens(e, n, source))
        return n->arguments[0];
    return sums == LW_F32 && lw_is(n->type, LW_HALVES) ? node : lw_cast(e, node, sums);
}

/* The rest have their factors spread over the joint shape, whose last axis but one they sum over. */
static int real_product(aclOpExecutor *e, int a, int b, int joint, lw_dtype result)
{
    const int depth = e->shapes.at[joint].rank - 2;
    return record_product(e, &(lw_solo_call){.kind = LW_SOLO_Product,
                                             .shape = joint,
                                             .own_rank = 3,
                                             .own_axes = {depth - 1, depth, depth + 1},
                                             .arity = 2,
                                             .arguments = {a, b},
                                             .result_count = 1,
                                             .results = {{result, 1U << depth}}});
}

static int complex_product(aclOpExecutor *e, int a, int b, int joint, lw_dtype type)
{
    const lw_dtype part = lw_part_of(type);
    int parts[2][2], products[2][2];
    for (int i = 0; i < 2; i++) {
        parts[i][0] = lw_cast(e, i ? b : a, part);
        parts[i][1] = lw_apply(e, LW_OP_Imag, type, part, i ? &b : &a);
    }
    for (int i = 0; i < 4; i++)
        products[i / 2][i % 2] = real_product(e, parts[0][i / 2], parts[1][i % 2], joint, part);
    const int re = lw_apply(e, LW_OP_Sub, part, part, (int[]){products[0][0], products[1][1]}),
              im = lw_apply(e, LW_OP_Add, part, part, (int[]){products[0][1], products[1][0]});
    return lw_apply(e, LW_OP_Complex, part, type, (int[]){re, im});
}

/* Integers are exact in any order, so a reduction serves. */
static int integer_product(aclOpExecutor *e, int a, int b, int joint, lw_dtype type)
{
    const lw_axes depth = 1U << (e->shapes.at[joint].rank - 2);
    const bool is_bool = type == LW_BOOL;
    const int terms =
        lw_apply(e, is_bool ? LW_OP_LogicalAnd : LW_OP_Mul, type, type, (int[]){a, b});
    return lw_along(e, is_bool ? LW_Any : LW_Sum, terms, depth, 0, type);
}

int lw_named_matmul(aclOpExecutor *e, int a, int b, lw_dtype result, const char *a_name,
                    const char *b_name)
{
    if (e->status)
        return LW_NONE;
    lw_shape shape;
    const char *accepted = find_joint_shape(e, a, b, &shape);
    if (accepted)
        return LW_REFUSE(e, "%s has shape %s, and %s has shape %s; accepted: %s", a_name,
                         lw_text_of_shape(e, e->nodes.at[a].shape).text, b_name,
                         lw_text_of_shape(e, e->nodes.at[b].shape).text, accepted);
    const int joint = lw_shape_number(e, shape.dims, shape.rank), depth = shape.rank - 2;
    const int a_rank = lw_shape_of(e, a)->rank, b_rank = lw_shape_of(e, b)->rank;
    const lw_dtypes types = 1U << e->nodes.at[a].type | 1U << e->nodes.at[b].type | 1U << result;
    const lw_dtype sums = lw_is(LW_F64, types) ? LW_F64 : LW_F32;
    if (lw_is(result, LW_REALS)) {
        a = as_factor(e, a, sums);
        b = as_factor(e, b, sums);
    }
    a = lw_add_axes(e, a, 1U << a_rank);
    b = lw_add_axes(e, b, 1U << (b_rank > 1 ? b_rank - 2 : 1));
    if (e->status)
        return LW_NONE;
    int product = LW_NONE;
    if (lw_is(result, LW_REALS))
        product = lw_cast(e, real_product(e, a, b, joint, sums == LW_F64 ? sums : result), result);
    else if (lw_is(result, LW_COMPLEXES))
        product = complex_product(e, a, b, joint, result);
    else
        product = integer_product(e, a, b, joint, result);
    const lw_axes absent = (lw_axes)(a_rank == 1) << (depth - 1) | (lw_axes)(b_rank == 1)
                                                                       << (depth + 1);
    return lw_drop_axes(e, product, absent | 1U << depth);
}

int lw_quantised_matmul(aclOpExecutor *e, int x, const lw_weights *weights, lw_dtype result)
{
    enum { BYTE, ROW, DEPTH, GROUP, COLUMN, RANK };
    if (e->status)
        return LW_NONE;
    const aclTensor *t = weights->tensor;
    const bool is_int4 = t->acl_type == ACL_INT4;
    const int64_t k = t->dims[0], group = weights->group ? weights->group : k + LW_LEAST_GROUP;
    const int64_t dims[RANK] = {is_int4 ? lw_shape_of(e, weights->node)->count : 1,
                                lw_shape_of(e, x)->dims[0], k, (k + group - 1) / group, t->dims[1]};
    lw_solo_call call = {.kind = LW_SOLO_Product,
                         .shape = lw_shape_number(e, dims, RANK),
                         .own_rank = RANK,
                         .own_axes = {ROW, DEPTH, COLUMN, GROUP, BYTE},
                         .arity = weights->offsets == LW_NONE ? 3 : 4,
                         .arguments = {[2] = weights->scales, weights->offsets},
                         .result_count = 1,
                         .results = {{result, 1U << BYTE | 1U << DEPTH | 1U << GROUP}},
                         .settings = {[LW_GROUP_SIZE] = {group}}};
    call.arguments[0] = lw_reshape(e, x, 4, (int64_t[]){dims[ROW], k, 1, 1});
    if (is_int4) {
        call.arguments[1] = lw_reshape(e, weights->node, RANK, (int64_t[]){dims[BYTE], 1, 1, 1, 1});
        call.settings[LW_FIRST_NIBBLE].whole = t->first - (t->low & ~(int64_t)1);
        call.settings[LW_DEPTH_NIBBLES].whole = k > 1 ? t->strides[0] : 1;
        call.settings[LW_COLUMN_NIBBLES].whole = dims[COLUMN] > 1 ? t->strides[1] : 0;
    } else {
        call.arguments[1] = lw_reshape(e, weights->node, 3, (int64_t[]){k, 1, dims[COLUMN]});
    }
    return lw_drop_axes(e, record_product(e, &call), call.results[0].lacks);
}
