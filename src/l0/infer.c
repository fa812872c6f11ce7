/* Dtypes: promotion, and the conversions that put an operation's arguments in the right one. */
#include "l0/executor.h"

lw_dtype lw_promote(lw_dtype a, lw_dtype b)
{
    lw_dtype low = a < b ? a : b, high = a < b ? b : a;
    if (low == high || high == LW_NO_DTYPE)
        return high;
    if (lw_is(a, LW_WIDE_UNSIGNED) && lw_is(b, LW_COMPLEXES))
        return a == LW_U64 ? LW_C128 : b;
    if (lw_is(a, LW_WIDE_UNSIGNED) || lw_is(b, LW_WIDE_UNSIGNED))
        return LW_NO_DTYPE;
    if (low == LW_U8 && high == LW_I8)
        return LW_I16;
    if (low == LW_F16 && high == LW_BF16)
        return LW_F32;
    return low == LW_F64 ? LW_C128 : high;
}

lw_dtypes lw_castable_from(lw_dtype type)
{
    return lw_is(type, LW_COMPLEXES) ? LW_COMPLEXES
           : lw_is(type, LW_REALS)   ? LW_FLOATS
           : type == LW_BOOL         ? LW_ALL
                                     : LW_FLOATS | LW_INTEGERS;
}

lw_dtype lw_promote_weakly(lw_dtype tensor, lw_dtype scalar)
{
    if (tensor == LW_NO_DTYPE || lw_is(tensor, lw_castable_from(scalar)))
        return tensor;
    if (lw_is(scalar, LW_COMPLEXES))
        return tensor == LW_F64 ? LW_C128 : LW_C64;
    if (lw_is(scalar, LW_REALS))
        return lw_is(tensor, LW_WIDE_UNSIGNED) ? LW_NO_DTYPE : LW_F32;
    return scalar;
}

bool lw_is_function(lw_op op)
{
    return LW_OP_INFO[op].rule == LW_BY_FLOAT && op != LW_OP_Div && op != LW_OP_Reciprocal &&
           op != LW_OP_Lerp;
}

lw_dtype lw_precision_for(lw_dtype in, lw_dtype out)
{
    if (in == out && lw_is(in, LW_FLOATS))
        return in;
    const bool wide = lw_part_of(in) == LW_F64 || lw_part_of(out) == LW_F64;
    if (lw_is(in, LW_COMPLEXES))
        return wide ? LW_C128 : LW_C64;
    return wide ? LW_F64 : LW_F32;
}

/* Whether some scalar would lose bits in a 16-bit float that it keeps in f32. */
static bool needs_f32(aclOpExecutor *e, lw_dtype half, int arity, const int *arguments)
{
    for (int a = 0; a < arity && !e->status; a++) {
        if (!e->nodes.at[arguments[a]].weak)
            continue;
        int wide = lw_cast(e, arguments[a], LW_F32);
        if (lw_cast(e, lw_cast(e, wide, half), LW_F32) != wide) /* equal constants are one node */
            return true;
    }
    return false;
}

int lw_apply(aclOpExecutor *e, lw_op op, lw_dtype type, lw_dtype wanted, const int *arguments)
{
    const lw_op_info *info = &LW_OP_INFO[op];
    lw_dtype result = lw_result_of(info->rule, type), working = type;
    if (info->rule == LW_BY_LOGICAL)
        working = result = LW_BOOL;
    bool keeps_scalars = info->rule == LW_BY_ARITHMETIC || info->rule == LW_BY_FLOAT;
    if (lw_is(working, LW_HALVES) &&
        (!lw_is(working, info->kernels) ||
         (keeps_scalars && needs_f32(e, working, info->arity, arguments))))
        working = LW_F32;
    if (!lw_is(working, info->kernels)) {
        lw_dtypes accepted = info->kernels | (lw_is(LW_F32, info->kernels) ? LW_HALVES : 0);
        return LW_REFUSE(e, "the arguments have the common dtype %s; accepted: %s",
                         lw_dtype_name(type), lw_dtypes_text(accepted).text);
    }

    int converted[LW_MAX_ARITY] = {0};
    for (int a = 0; a < info->arity && !e->status; a++) {
        bool tested = info->rule == LW_BY_LOGICAL || (info->rule == LW_BY_WHERE && a == 0);
        /* A bf16 could not hold every exponent that Ldexp needs. */
        bool unrounded = tested || e->nodes.at[arguments[a]].weak || (op == LW_OP_Ldexp && a == 1);
        int node = unrounded ? arguments[a] : lw_cast(e, arguments[a], type);
        converted[a] = lw_cast(e, node, tested ? LW_BOOL : working);
    }
    if (info->rule == LW_BY_FLOAT && info->arity == 1 && working == LW_F32 &&
        lw_is(wanted, LW_HALVES))
        return lw_record(e, op, wanted, 1, converted);
    return lw_cast(e, lw_record(e, op, lw_result_of(info->rule, working), info->arity, converted),
                   result);
}

int lw_infer(aclOpExecutor *e, lw_op op, const int *arguments)
{
    const lw_op_info *info = &LW_OP_INFO[op];
    /* The tensors first; then the scalars, which yield to them. */
    lw_dtype type = LW_BOOL;
    int tensors = 0, seen = 0;
    for (int weak = 0; weak < 2 && info->rule != LW_BY_LOGICAL; weak++) {
        for (int a = info->rule == LW_BY_WHERE; a < info->arity; a++) {
            const lw_node *node = &e->nodes.at[arguments[a]];
            if (node->weak != weak)
                continue;
            lw_dtype joint = !seen++           ? node->type
                             : weak && tensors ? lw_promote_weakly(type, node->type)
                                               : lw_promote(type, node->type);
            if (joint == LW_NO_DTYPE)
                return LW_REFUSE(
                    e, "argument %d has dtype %s, which has no common dtype with %s; use lwCast",
                    a + 1, lw_dtype_name(node->type), lw_dtype_name(type));
            type = joint;
            tensors += !weak;
        }
    }
    if (!lw_is(type, LW_FLOATS) && !lw_is(type, info->kernels) && lw_is(LW_F32, info->kernels))
        type = tensors ? LW_F32 : LW_F64;
    return lw_apply(e, op, type, type, arguments);
}
