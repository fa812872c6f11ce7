/* Comparisons, logic and bits. */
#include <math.h>

#include "aclnn/recipe.h"

static int is_close(lw_call *call)
{
    int a = VALUE(0), b = VALUE(1), rtol = VALUE(2), atol = VALUE(3);
    if (lw_is(call->type, LW_REALS)) {
        int close = DO(IsClose, a, b, rtol, atol);
        return INTEGER(4) ? DO(LogicalOr, close, DO(LogicalAnd, DO(Ne, a, a), DO(Ne, b, b)))
                          : close;
    }
    /* The distance is taken in integers, so that large neighbours do not become equal. */
    lw_dtype natural = lw_size_of(call->type) == 8 ? LW_U64 : LW_U32;
    int distance = IN_TYPE(natural, Sub, DO(Maximum, a, b), DO(Minimum, a, b));
    int allowed = IN_TYPE(LW_F64, Add, IN_TYPE(LW_F64, Mul, IN_TYPE(LW_F64, Abs, b), rtol), atol);
    return DO(LogicalOr, DO(Eq, a, b), IN_TYPE(LW_F64, Le, distance, allowed));
}

static int approximately_equal(lw_call *call)
{
    call->type = LW_F32;
    if (!holds(call, DO(Ge, VALUE(2), whole(call, 0))) || !holds(call, DO(IsFinite, VALUE(2))))
        return REFUSE("tolerance is %g; accepted: a finite number, 0 or more",
                      call->arguments[2].number);
    return DO(Lt, DO(Abs, DO(Sub, VALUE(0), VALUE(1))), VALUE(2));
}

static int equals_infinity(const lw_call *call, double infinity)
{
    return lw_is(call->type, LW_REALS) ? DO(Eq, VALUE(0), real(call, infinity)) : whole(call, 0);
}

static int is_positive_infinity(lw_call *call) { return equals_infinity(call, (double)INFINITY); }

static int is_negative_infinity(lw_call *call) { return equals_infinity(call, -(double)INFINITY); }

static int logical_xor(lw_call *call)
{
    for (int i = 0; i < 2; i++)
        if (lw_is(lw_dtype_at(call, i), LW_COMPLEXES) && call->arguments[i].tensor->rank > 7)
            return REFUSE("%s is complex and has rank 8; accepted: 0 to 7", lw_name_at(call, i));
    return DO(LogicalXor, VALUE(0), VALUE(1));
}

#include "aclnn/expand.h"

#include "aclnn/families/logic.def"
