/* The public L0 calls that give random numbers. */
#include "l0/chain.h"
#include "l0/draws.h"

/* Whether the argument has one of the dtypes, and broadcasts to the shape. */
static bool suits_draw(aclOpExecutor *e, lwValue x, int position, lw_dtypes accepted, int shape)
{
    if (!is_own(e, x, position))
        return false;
    const lw_node node = e->nodes.at[x.id];
    if (!lw_is(node.type, accepted))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "argument %d has dtype %s; accepted: %s", position,
                  lw_dtype_name(node.type), lw_dtypes_text(accepted).text);
    else if (lw_broadcast(e, shape, node.shape) != shape)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "argument %d has shape %s, which does not broadcast to %s", position,
                  lw_text_of_shape(e, node.shape).text, lw_text_of_shape(e, shape).text);
    return !e->status;
}

/* The arguments are the distribution's parameters, and then the seed and the offset. */
static int record_draw(aclOpExecutor *e, lw_op op, const lwValue *arguments, int parameters,
                       const int64_t *dims, uint64_t rank, aclDataType dataType)
{
    const lw_dtype type = lw_dtype_from_acl(dataType);
    const lw_dtypes words = LW_SET(U32) | LW_SET(I32) | LW_SET(U64) | LW_SET(I64);
    const lw_dtypes accepted = op == LW_OP_RandomBits ? words : LW_REALS;
    if (!lw_is(type, accepted))
        return LW_REFUSE(e, "dataType is %s; accepted: %s", lw_acl_dtype_text(dataType).text,
                         lw_dtypes_text(accepted).text);
    if (!are_dims(e, dims, rank))
        return LW_NONE;
    const int shape = lw_shape_from(e, (int)rank, dims);
    for (int a = 0; a < parameters + 2; a++)
        if (!suits_draw(e, arguments[a], a + 1, LW_INTEGERS | (a < parameters ? LW_REALS : 0),
                        shape))
            return LW_NONE;
    const lw_counters counters = lw_counters_in_order(e, (int)rank, dims, arguments[parameters].id,
                                                      arguments[parameters + 1].id);
    return parameters ? lw_sample(e, op, counters, arguments[0].id, arguments[1].id, type)
                      : lw_draw(e, op, type, counters);
}

static lwValue draw(const char *where, lw_op op, const lwValue *arguments, int parameters,
                    const int64_t *dims, uint64_t rank, aclDataType dataType)
{
    aclOpExecutor *e = enter(arguments->executor, where);
    return (lwValue){arguments->executor,
                     e ? record_draw(e, op, arguments, parameters, dims, rank, dataType) : LW_NONE};
}

lwValue lwRandomBits(lwValue seed, lwValue offset, const int64_t *dims, uint64_t rank,
                     aclDataType dataType)
{
    return draw(__func__, LW_OP_RandomBits, (lwValue[]){seed, offset}, 0, dims, rank, dataType);
}

lwValue lwUniform(lwValue low, lwValue high, lwValue seed, lwValue offset, const int64_t *dims,
                  uint64_t rank, aclDataType dataType)
{
    return draw(__func__, LW_OP_Uniform, (lwValue[]){low, high, seed, offset}, 2, dims, rank,
                dataType);
}

lwValue lwNormal(lwValue mean, lwValue std, lwValue seed, lwValue offset, const int64_t *dims,
                 uint64_t rank, aclDataType dataType)
{
    return draw(__func__, LW_OP_Normal, (lwValue[]){mean, std, seed, offset}, 2, dims, rank,
                dataType);
}
