/* Complex numbers, casts, copies and fills. */
#include <math.h>

#include "aclnn/recipe.h"

static int angle(lw_call *call)
{
    const int x = VALUE(0), zero = whole(call, 0);
    if (lw_is(call->type, LW_COMPLEXES))
        return IN_TYPE(call->out_type, Atan2, DO(Imag, x), x);
    call->type = call->out_type;
    const int turn = DO(Where, DO(Lt, x, zero), real(call, M_PI), zero);
    return DO(Where, DO(IsNan, x), x, turn);
}

/* Writing converts, so a cast, a copy and the real part need no operation. */
static int first_value(lw_call *call) { return VALUE(0); }

static int cast_listed_pair(lw_call *call)
{
    static const lw_dtypes TARGETS[LW_DTYPES] = {
        [LW_U8] = LW_SET(F16),
        [LW_I8] = LW_SET(F16),
        [LW_I16] = LW_SET(F16) | LW_SET(F32),
        [LW_I32] = LW_SET(F16) | LW_SET(F32) | LW_SET(I16) | LW_SET(I64),
        [LW_I64] = LW_SET(F32) | LW_SET(I32),
        [LW_F16] = LW_SET(F32) | LW_SET(I8) | LW_SET(U8) | LW_SET(I16) | LW_SET(I32),
        [LW_BF16] = LW_SET(F32) | LW_SET(I32),
        [LW_F32] = LW_HALVES | LW_SET(I16) | LW_SET(I32) | LW_SET(I64)};
    return lw_accepts(call, call->written, TARGETS[lw_dtype_at(call, 0)]) ? VALUE(0) : LW_NONE;
}

static int copy_source(lw_call *call) { return VALUE(1); }

static int fill_with(lw_call *call)
{
    if (lw_role_at(call, 1) & LW_SCALAR_HANDLE) {
        if (lw_promote(call->type, lw_dtype_at(call, 1)) == LW_NO_DTYPE)
            return REFUSE("value has dtype %s, which has no common dtype with %s",
                          lw_dtype_name(lw_dtype_at(call, 1)), lw_dtype_name(call->type));
        return VALUE(1);
    }
    const aclTensor *value = call->arguments[1].tensor;
    if (value->rank > 1 || value->count != 1)
        return REFUSE("value has shape %s; accepted: [] and [1]",
                      lw_shape_text(value->dims, value->rank).text);
    return lw_reshape(call->e, VALUE(1), 0, NULL);
}

static int zeros(lw_call *call) { return whole(call, 0); }

static int ones(lw_call *call) { return whole(call, 1); }

#include "aclnn/expand.h"

#include "aclnn/families/conversions.def"
