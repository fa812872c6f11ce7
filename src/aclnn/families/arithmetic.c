/* Arithmetic and rounding. */
#include <inttypes.h>
#include <math.h>

#include "aclnn/recipe.h"

/* a + alpha b, or a - alpha b. The third parameter is alpha. */
static int scaled_sum(const lw_call *call, int a, int b, bool subtract)
{
    lw_dtypes alphas = lw_is(call->type, LW_COMPLEXES) ? LW_ALL
                       : lw_is(call->type, LW_REALS)   ? LW_ALL & ~LW_COMPLEXES
                                                       : LW_ALL & ~LW_FLOATS;
    if (!lw_accepts(call, 2, alphas))
        return LW_NONE;
    lw_dtype type = at_least_f32(call->type);
    int alpha = lw_cast(call->e, VALUE(2), type);
    if (alpha == lw_cast(call->e, whole(call, 1), type))
        return subtract ? DO(Sub, a, b) : DO(Add, a, b);
    if (subtract && (type == LW_BOOL || lw_is(type, LW_COMPLEXES)))
        return DO(Sub, a, DO(Mul, alpha, b));
    return DO(MulAdd, subtract ? IN_TYPE(type, Neg, alpha) : alpha, b, a);
}

static int add_scaled(lw_call *call) { return scaled_sum(call, VALUE(0), VALUE(1), false); }

static int subtract_scaled(lw_call *call) { return scaled_sum(call, VALUE(0), VALUE(1), true); }

static int subtract_reversed(lw_call *call) { return scaled_sum(call, VALUE(1), VALUE(0), true); }

static int scale_and_add(lw_call *call) { return DO(MulAdd, VALUE(2), VALUE(0), VALUE(1)); }

/* A quotient of integers goes back into their dtype. */
static int divide_in_kind(lw_call *call)
{
    if (call->type == LW_BOOL)
        call->type = LW_F32;
    return lw_is(call->type, LW_FLOATS) ? DO(Div, VALUE(0), VALUE(1))
                                        : DO(DivTrunc, VALUE(0), VALUE(1));
}

static int divide_truncating(lw_call *call)
{
    const lw_dtypes beside_f32 = LW_SET(F16) | LW_SET(I32);
    const lw_dtype first = lw_dtype_at(call, 0);
    lw_dtypes partners = 1U << first;
    if (first == LW_F32)
        partners |= beside_f32;
    if (lw_is(first, beside_f32))
        partners |= LW_SET(F32);
    return lw_accepts(call, 1, partners) ? DO(DivTrunc, VALUE(0), VALUE(1)) : LW_NONE;
}

static int divide_by_mode(lw_call *call)
{
    int64_t mode = INTEGER(2);
    if (mode == 1 || mode == 2)
        return mode == 1 ? DO(DivTrunc, VALUE(0), VALUE(1)) : DO(DivFloor, VALUE(0), VALUE(1));
    if (mode != 0)
        return REFUSE(
            "mode is %" PRId64 "; accepted: 0 (true division), 1 (truncated), 2 (floored)", mode);
    if (lw_is(call->type, LW_FLOATS) || call->entry->rule == LW_RULE_SAME)
        return divide_in_kind(call);
    return lw_accepts(call, call->written, call->entry->out & LW_FLOATS)
               ? IN_TYPE(LW_F32, Div, VALUE(0), VALUE(1))
               : LW_NONE;
}

static int floor_divide(lw_call *call)
{
    if (call->type == LW_BOOL && lw_accepts(call, call->written, call->entry->out & LW_FLOATS))
        call->type = LW_F32;
    return DO(DivFloor, VALUE(0), VALUE(1));
}

enum { REMAINDER_TYPES = LW_REALS | LW_SET(I32) | LW_SET(I64) };

static int wide_remainder(lw_call *call)
{
    return lw_has_common_dtype(call, REMAINDER_TYPES) ? DO(Remainder, VALUE(0), VALUE(1)) : LW_NONE;
}

static int remainder_of_scalar(lw_call *call)
{
    if (lw_is(call->type, LW_ALL & ~LW_FLOATS & ~REMAINDER_TYPES))
        call->type = call->out_type;
    return wide_remainder(call);
}

/* Exact for any two f32s. After one step of Euclid's both are multiples of the smaller's ULP, so
 * dividing by a power of two no larger than that brings them into the range of i64. */
static int common_divisor_of_reals(const lw_call *call)
{
    const int a = DO(Abs, DO(Trunc, VALUE(0))), b = DO(Abs, DO(Trunc, VALUE(1)));
    const int larger = IN_TYPE(LW_F32, Maximum, a, b), smaller = IN_TYPE(LW_F32, Minimum, a, b);
    const int rest = IN_TYPE(LW_F32, Fmod, larger, smaller);
    int unit = real(call, 1);
    for (int bits = 40; bits <= 80; bits += 40) {
        const int huge = IN_TYPE(LW_F32, Ge, smaller, real(call, ldexp(0x1p23, bits)));
        unit = IN_TYPE(LW_F32, Where, huge, real(call, ldexp(1, bits)), unit);
    }
    const int units =
        IN_TYPE(LW_I64, Gcd, IN_TYPE(LW_F32, Div, smaller, unit), IN_TYPE(LW_F32, Div, rest, unit));
    const int divisor = DO(Where, smaller, IN_TYPE(LW_F32, Mul, units, unit), larger);
    return DO(Where, DO(IsFinite, larger), divisor, real(call, (double)NAN));
}

static int common_divisor(lw_call *call)
{
    if (lw_is(call->type, LW_REALS))
        return common_divisor_of_reals(call);
    const bool accepted = lw_has_common_dtype(call, call->entry->in & ~LW_SET(BOOL)) &&
                          lw_accepts(call, call->written, LW_INTEGERS);
    return accepted ? DO(Gcd, VALUE(0), VALUE(1)) : LW_NONE;
}

static int round_decimals(lw_call *call)
{
    return lw_round_to(call->e, VALUE(0), call->type, INTEGER(1));
}

static int masked_scale(lw_call *call)
{
    if (!lw_accepts(call, 1, LW_SET(F16) | LW_SET(F32) | LW_SET(I8) | LW_SET(U8)))
        return LW_NONE;
    call->type = LW_F32;
    return DO(Mul, DO(Mul, VALUE(0), VALUE(1)), VALUE(2));
}

#include "aclnn/expand.h"

#include "aclnn/families/arithmetic.def"
