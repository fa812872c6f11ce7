/* Choices and clamps. */
#include "aclnn/recipe.h"

static int choose(lw_call *call)
{
    bool accepted = lw_accepts(call, 0, LW_SET(BOOL) | LW_SET(U8)) &&
                    (call->type != LW_BOOL || lw_accepts(call, call->written, LW_SET(BOOL)));
    return accepted ? DO(Where, VALUE(0), VALUE(1), VALUE(2)) : LW_NONE;
}

static int choose_by_last(lw_call *call)
{
    return lw_accepts(call, 2, LW_SET(I8)) ? DO(Where, VALUE(2), VALUE(0), VALUE(1)) : LW_NONE;
}

static int masked_fill(lw_call *call)
{
    const aclTensor *value = lw_role_at(call, 2) & LW_READ ? call->arguments[2].tensor : NULL;
    if (value && value->rank)
        return REFUSE("value has shape %s; accepted: []",
                      lw_shape_text(value->dims, value->rank).text);
    return lw_accepts(call, 1, LW_SET(BOOL)) ? DO(Where, VALUE(1), VALUE(2), VALUE(0)) : LW_NONE;
}

/* A scalar beyond the range of an integer T stands for that end of the range, and does not wrap. */
static int bound(const lw_call *call, int parameter)
{
    int bits = 8 * lw_size_of(call->type), value = VALUE(parameter);
    if (value == LW_NONE || !(lw_role_at(call, parameter) & LW_SCALAR_HANDLE) ||
        !lw_is(call->type, LW_INTEGERS))
        return value;
    int64_t high = (int64_t)(UINT64_MAX >> (64 - bits + lw_is(call->type, LW_SIGNED)));
    if (lw_dtype_at(call, parameter) == LW_U64)
        return IN_TYPE(LW_U64, Minimum, value, whole(call, high));
    return IN_TYPE(LW_I64, Clamp, value, whole(call, lw_is(call->type, LW_SIGNED) ? -high - 1 : 0),
                   whole(call, high));
}

static int clamp_above(lw_call *call) { return DO(Maximum, VALUE(0), bound(call, 1)); }

static int clamp_below(lw_call *call) { return DO(Minimum, VALUE(0), bound(call, 1)); }

static int clamp_between(lw_call *call)
{
    if (VALUE(1) == LW_NONE)
        return DO(Minimum, VALUE(0), bound(call, 2));
    return VALUE(2) == LW_NONE ? clamp_above(call)
                               : DO(Clamp, VALUE(0), bound(call, 1), bound(call, 2));
}

static int hardtanh(lw_call *call)
{
    bool integers =
        !lw_is(lw_dtype_at(call, 1), LW_REALS) && !lw_is(lw_dtype_at(call, 2), LW_REALS);
    if (holds(call, IN_TYPE(integers ? LW_I64 : LW_F64, Gt, VALUE(1), VALUE(2))))
        return REFUSE("clipValueMin is greater than clipValueMax");
    return clamp_between(call);
}

#include "aclnn/expand.h"

#include "aclnn/families/selection.def"
