/* Elementary and special functions, and their gradients. */
#include <math.h>

#include "aclnn/recipe.h"

static int power(lw_call *call)
{
    if (!lw_has_common_dtype(call, LW_ALL & ~LW_SET(BOOL)))
        return LW_NONE;
    lw_dtype joint = lw_promote(lw_dtype_at(call, 0), lw_dtype_at(call, 1));
    if (joint == LW_NO_DTYPE)
        return REFUSE("%s has dtype %s, which has no common dtype with %s", lw_name_at(call, 1),
                      lw_dtype_name(lw_dtype_at(call, 1)), lw_dtype_name(lw_dtype_at(call, 0)));
    if (lw_role_at(call, 1) & LW_SCALAR_HANDLE && lw_is(call->type, LW_INTEGERS)) {
        bool fits =
            holds(call, IN_TYPE(LW_I64, Eq, lw_cast(call->e, VALUE(1), call->type), VALUE(1)));
        if (!fits || holds(call, DO(Lt, VALUE(1), whole(call, 0))))
            return REFUSE("exponent is negative or does not fit in %s, the dtype of the power",
                          lw_dtype_name(call->type));
    }
    return DO(Pow, VALUE(0), VALUE(1));
}

/* ndtri((1 + x) / 2) / sqrt(2) in f64, where the sum is exact unless x is tiny. There the first term
 * of the series, x sqrt(pi) / 2, is good to 56 bits. */
static int inverse_erf(lw_call *call)
{
    call->type = LW_F64;
    const int x = VALUE(0), half = real(call, 0.5);
    const int usual = DO(Mul, DO(Ndtri, DO(MulAdd, x, half, half)), real(call, M_SQRT1_2));
    const int tiny = DO(Lt, DO(Abs, x), real(call, 0x1p-28));
    return DO(Where, tiny, DO(Mul, x, real(call, 1 / M_2_SQRTPI)), usual);
}

/* In f32, the two roundings would add up to more than 1 ULP. */
static int softsign(lw_call *call)
{
    call->type = LW_F64;
    return DO(Div, VALUE(0), DO(Add, DO(Abs, VALUE(0)), whole(call, 1)));
}

#include "aclnn/expand.h"

#include "aclnn/families/functions.def"
