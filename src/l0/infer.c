/* Dtypes: promotion, and which ones each operation has kernels for. */
#include "l0/executor.h"

#define HALF_NO 0
#define HALF_OWN LW_HALVES
#define HALF_WIDE LW_HALVES
#define COMPLEX_NO 0
#define COMPLEX_YES LW_COMPLEXES

static const struct {
    int arity;
    lw_dtypes kernels;
} OPS[LW_OPS] = {
#define LW_OP(Name, name, parameters, rule, half, complex, ...) \
    [LW_OP_##Name] = {LW_LENGTH parameters,                     \
                      LW_SET(F32) | LW_SET(F64) | HALF_##half | COMPLEX_##complex},
#include "math/ops.def"
#undef LW_OP
};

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

int lw_apply(aclOpExecutor *e, lw_op op, lw_dtype type, lw_dtype wanted, const int *arguments)
{
    int arity = OPS[op].arity, converted[LW_MAX_ARITY] = {0};
    for (int a = 0; a < arity; a++)
        converted[a] = lw_cast(e, arguments[a], type);
    bool rounds_once = type == LW_F32 && arity == 1 && lw_is(wanted, LW_HALVES);
    return lw_record(e, op, rounds_once ? wanted : type, arity, converted);
}

lw_dtypes lw_castable_from(lw_dtype type)
{
    return lw_is(type, LW_COMPLEXES) ? LW_COMPLEXES
           : lw_is(type, LW_REALS)   ? LW_FLOATS
           : type == LW_BOOL         ? LW_ALL
                                     : LW_FLOATS | LW_INTEGERS;
}

int lw_infer(aclOpExecutor *e, lw_op op, const int *arguments)
{
    lw_dtype type = e->nodes.at[arguments[0]].type;
    for (int a = 1; a < OPS[op].arity; a++)
        type = lw_promote(type, e->nodes.at[arguments[a]].type);
    type = lw_is(type, LW_FLOATS) ? type : LW_F32;
    return lw_apply(e, op, type, type, arguments);
}
