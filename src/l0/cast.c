/* Any conversion, as a chain of the direct ones in math/cast.h that rounds only once. */
#include "l0/executor.h"

/* The next stop on the way. */
static lw_dtype towards(lw_dtype from, lw_dtype to, lw_op *op)
{
    *op = LW_OP_Cast;
    if (lw_is(from, LW_HALVES))
        return LW_F32;
    if (lw_is(from, LW_COMPLEXES))
        return lw_is(to, LW_COMPLEXES | LW_SET(BOOL)) ? to : lw_part_of(from);
    if (lw_is(to, LW_COMPLEXES))
        return from == lw_part_of(to) ? to : lw_part_of(to);
    if (!lw_is(to, LW_HALVES) || from == LW_F32)
        return to;
    /* Any integer that f32 would round is past the largest f16. */
    if (lw_size_of(from) <= 2 || (to == LW_F16 && from != LW_F64))
        return LW_F32;
    if (lw_size_of(from) == 8)
        *op = LW_OP_CastToOdd;
    return from == LW_F64 ? LW_F32 : LW_F64;
}

bool lw_only_widens(const aclOpExecutor *e, const lw_node *node, lw_dtype type)
{
    return node->arity && node->op == LW_OP_Cast && node->view == LW_NONE &&
           node->solo == LW_NONE && lw_is(type, LW_REALS) && lw_is(node->type, LW_REALS) &&
           e->nodes.at[node->arguments[0]].type == type &&
           lw_size_of(node->type) > lw_size_of(type);
}

__attribute__((noinline)) static int convert(aclOpExecutor *e, int node, lw_dtype type)
{
    while (!e->status && e->nodes.at[node].type != type) {
        if (lw_only_widens(e, &e->nodes.at[node], type))
            return e->nodes.at[node].arguments[0];
        lw_op op = LW_OP_Cast;
        lw_dtype next = towards(e->nodes.at[node].type, type, &op);
        node = lw_record(e, op, next, 1, &node);
    }
    return e->status ? LW_NONE : node;
}

int lw_cast(aclOpExecutor *e, int node, lw_dtype type)
{
    return !e->status && e->nodes.at[node].type == type ? node : convert(e, node, type);
}
