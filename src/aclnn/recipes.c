#include "aclnn/recipes.h"

#include <inttypes.h>
#include <math.h>

/* An operation in the given dtype, and one in T. */
#define IN_TYPE(type, Name, ...) lw_apply(call->e, LW_OP_##Name, type, type, (int[]){__VA_ARGS__})
#define DO(Name, ...) IN_TYPE(call->type, Name, __VA_ARGS__)
#define VALUE(parameter) call->values[parameter]
#define REFUSE(...) LW_REFUSE(call->e, __VA_ARGS__)

static int whole(const lw_call *call, int64_t value)
{
    return lw_constant(call->e, &value, LW_I64);
}

static int real(const lw_call *call, double value) { return lw_constant(call->e, &value, LW_F64); }

/* The answer to a comparison of scalars, which has been folded to a constant. */
static bool holds(const lw_call *call, int truth)
{
    return truth != LW_NONE && call->e->ports.at[call->e->nodes.at[truth].port].constant[0];
}

int lw_without_axes(const lw_call *call, int node)
{
    const int constant = whole(call, 0);
    if (call->e->status)
        return LW_NONE;
    lw_node *nodes = call->e->nodes.at;
    nodes[node].shape = nodes[node].core = nodes[constant].shape;
    return node;
}

static lw_dtype at_least_f32(lw_dtype type) { return lw_is(type, LW_HALVES) ? LW_F32 : type; }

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

int lw_add_scaled(lw_call *call) { return scaled_sum(call, VALUE(0), VALUE(1), false); }

int lw_subtract_scaled(lw_call *call) { return scaled_sum(call, VALUE(0), VALUE(1), true); }

int lw_subtract_reversed(lw_call *call) { return scaled_sum(call, VALUE(1), VALUE(0), true); }

int lw_scale_and_add(lw_call *call) { return DO(MulAdd, VALUE(2), VALUE(0), VALUE(1)); }

/* A quotient of integers goes back into their dtype. */
int lw_divide_in_kind(lw_call *call)
{
    if (call->type == LW_BOOL)
        call->type = LW_F32;
    return lw_is(call->type, LW_FLOATS) ? DO(Div, VALUE(0), VALUE(1))
                                        : DO(DivTrunc, VALUE(0), VALUE(1));
}

int lw_divide_truncating(lw_call *call)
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

int lw_divide_by_mode(lw_call *call)
{
    int64_t mode = call->arguments[2].integer;
    if (mode == 1 || mode == 2)
        return mode == 1 ? DO(DivTrunc, VALUE(0), VALUE(1)) : DO(DivFloor, VALUE(0), VALUE(1));
    if (mode != 0)
        return REFUSE(
            "mode is %" PRId64 "; accepted: 0 (true division), 1 (truncated), 2 (floored)", mode);
    if (lw_is(call->type, LW_FLOATS) || call->entry->rule == LW_RULE_SAME)
        return lw_divide_in_kind(call);
    return lw_accepts(call, call->written, call->entry->out & LW_FLOATS)
               ? IN_TYPE(LW_F32, Div, VALUE(0), VALUE(1))
               : LW_NONE;
}

int lw_floor_divide(lw_call *call)
{
    if (call->type == LW_BOOL && lw_accepts(call, call->written, call->entry->out & LW_FLOATS))
        call->type = LW_F32;
    return DO(DivFloor, VALUE(0), VALUE(1));
}

enum { REMAINDER_TYPES = LW_REALS | LW_SET(I32) | LW_SET(I64) };

int lw_wide_remainder(lw_call *call)
{
    return lw_has_common_dtype(call, REMAINDER_TYPES) ? DO(Remainder, VALUE(0), VALUE(1)) : LW_NONE;
}

int lw_remainder_of_scalar(lw_call *call)
{
    if (lw_is(call->type, LW_ALL & ~LW_FLOATS & ~REMAINDER_TYPES))
        call->type = call->out_type;
    return lw_wide_remainder(call);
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

int lw_common_divisor(lw_call *call)
{
    if (lw_is(call->type, LW_REALS))
        return common_divisor_of_reals(call);
    const bool accepted = lw_has_common_dtype(call, call->entry->in & ~LW_SET(BOOL)) &&
                          lw_accepts(call, call->written, LW_INTEGERS);
    return accepted ? DO(Gcd, VALUE(0), VALUE(1)) : LW_NONE;
}

int lw_power(lw_call *call)
{
    if (!lw_has_common_dtype(call, LW_ALL & ~LW_SET(BOOL)))
        return LW_NONE;
    lw_dtype joint = lw_promote(lw_dtype_at(call, 0), lw_dtype_at(call, 1));
    if (joint == LW_NO_DTYPE)
        return REFUSE("%s has dtype %s, which has no common dtype with %s", call->entry->names[1],
                      lw_dtype_name(lw_dtype_at(call, 1)), lw_dtype_name(lw_dtype_at(call, 0)));
    if (call->entry->roles[1] & LW_SCALAR_HANDLE && lw_is(call->type, LW_INTEGERS)) {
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
int lw_inverse_erf(lw_call *call)
{
    call->type = LW_F64;
    const int x = VALUE(0), half = real(call, 0.5);
    const int usual = DO(Mul, DO(Ndtri, DO(MulAdd, x, half, half)), real(call, M_SQRT1_2));
    const int tiny = DO(Lt, DO(Abs, x), real(call, 0x1p-28));
    return DO(Where, tiny, DO(Mul, x, real(call, 1 / M_2_SQRTPI)), usual);
}

/* In f32, the two roundings would add up to more than 1 ULP. */
int lw_softsign(lw_call *call)
{
    call->type = LW_F64;
    return DO(Div, VALUE(0), DO(Add, DO(Abs, VALUE(0)), whole(call, 1)));
}

int lw_angle(lw_call *call)
{
    const int x = VALUE(0), zero = whole(call, 0);
    if (lw_is(call->type, LW_COMPLEXES))
        return IN_TYPE(call->out_type, Atan2, DO(Imag, x), x);
    call->type = call->out_type;
    const int angle = DO(Where, DO(Lt, x, zero), real(call, M_PI), zero);
    return DO(Where, DO(IsNan, x), x, angle);
}

int lw_round_decimals(lw_call *call)
{
    return lw_round_to(call->e, VALUE(0), call->type, call->arguments[1].integer);
}

int lw_masked_scale(lw_call *call)
{
    if (!lw_accepts(call, 1, LW_SET(F16) | LW_SET(F32) | LW_SET(I8) | LW_SET(U8)))
        return LW_NONE;
    call->type = LW_F32;
    return DO(Mul, DO(Mul, VALUE(0), VALUE(1)), VALUE(2));
}

int lw_is_close(lw_call *call)
{
    int a = VALUE(0), b = VALUE(1), rtol = VALUE(2), atol = VALUE(3);
    if (lw_is(call->type, LW_REALS)) {
        int close = DO(IsClose, a, b, rtol, atol);
        return call->arguments[4].integer
                   ? DO(LogicalOr, close, DO(LogicalAnd, DO(Ne, a, a), DO(Ne, b, b)))
                   : close;
    }
    /* The distance is taken in integers, so that large neighbours do not become equal. */
    lw_dtype natural = lw_size_of(call->type) == 8 ? LW_U64 : LW_U32;
    int distance = IN_TYPE(natural, Sub, DO(Maximum, a, b), DO(Minimum, a, b));
    int allowed = IN_TYPE(LW_F64, Add, IN_TYPE(LW_F64, Mul, IN_TYPE(LW_F64, Abs, b), rtol), atol);
    return DO(LogicalOr, DO(Eq, a, b), IN_TYPE(LW_F64, Le, distance, allowed));
}

int lw_approximately_equal(lw_call *call)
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

int lw_is_positive_infinity(lw_call *call) { return equals_infinity(call, (double)INFINITY); }

int lw_is_negative_infinity(lw_call *call) { return equals_infinity(call, -(double)INFINITY); }

int lw_logical_xor(lw_call *call)
{
    for (int i = 0; i < 2; i++)
        if (lw_is(lw_dtype_at(call, i), LW_COMPLEXES) && call->arguments[i].tensor->rank > 7)
            return REFUSE("%s is complex and has rank 8; accepted: 0 to 7", call->entry->names[i]);
    return DO(LogicalXor, VALUE(0), VALUE(1));
}

int lw_choose(lw_call *call)
{
    bool accepted = lw_accepts(call, 0, LW_SET(BOOL) | LW_SET(U8)) &&
                    (call->type != LW_BOOL || lw_accepts(call, call->written, LW_SET(BOOL)));
    return accepted ? DO(Where, VALUE(0), VALUE(1), VALUE(2)) : LW_NONE;
}

int lw_choose_by_last(lw_call *call)
{
    return lw_accepts(call, 2, LW_SET(I8)) ? DO(Where, VALUE(2), VALUE(0), VALUE(1)) : LW_NONE;
}

int lw_masked_fill(lw_call *call)
{
    const aclTensor *value = call->entry->roles[2] & LW_READ ? call->arguments[2].tensor : NULL;
    if (value && value->rank)
        return REFUSE("value has shape %s; accepted: []",
                      lw_shape_text(value->dims, value->rank).text);
    return lw_accepts(call, 1, LW_SET(BOOL)) ? DO(Where, VALUE(1), VALUE(2), VALUE(0)) : LW_NONE;
}

/* A scalar beyond the range of an integer T stands for that end of the range, and does not wrap. */
static int bound(const lw_call *call, int parameter)
{
    int bits = 8 * lw_size_of(call->type), value = VALUE(parameter);
    if (value == LW_NONE || !(call->entry->roles[parameter] & LW_SCALAR_HANDLE) ||
        !lw_is(call->type, LW_INTEGERS))
        return value;
    int64_t high = (int64_t)(UINT64_MAX >> (64 - bits + lw_is(call->type, LW_SIGNED)));
    if (lw_dtype_at(call, parameter) == LW_U64)
        return IN_TYPE(LW_U64, Minimum, value, whole(call, high));
    return IN_TYPE(LW_I64, Clamp, value, whole(call, lw_is(call->type, LW_SIGNED) ? -high - 1 : 0),
                   whole(call, high));
}

int lw_clamp_above(lw_call *call) { return DO(Maximum, VALUE(0), bound(call, 1)); }

int lw_clamp_below(lw_call *call) { return DO(Minimum, VALUE(0), bound(call, 1)); }

int lw_clamp_between(lw_call *call)
{
    if (VALUE(1) == LW_NONE)
        return DO(Minimum, VALUE(0), bound(call, 2));
    return VALUE(2) == LW_NONE ? lw_clamp_above(call)
                               : DO(Clamp, VALUE(0), bound(call, 1), bound(call, 2));
}

int lw_hardtanh(lw_call *call)
{
    bool integers =
        !lw_is(lw_dtype_at(call, 1), LW_REALS) && !lw_is(lw_dtype_at(call, 2), LW_REALS);
    if (holds(call, IN_TYPE(integers ? LW_I64 : LW_F64, Gt, VALUE(1), VALUE(2))))
        return REFUSE("clipValueMin is greater than clipValueMax");
    return lw_clamp_between(call);
}

/* Writing converts, so a cast, a copy and the real part need no operation. */
int lw_first_value(lw_call *call) { return VALUE(0); }

int lw_cast_to_named(lw_call *call)
{
    const int64_t named = call->arguments[1].integer;
    if (named == lw_dtype_to_acl(call->out_type))
        return VALUE(0);
    const lw_text given = named == (int32_t)named ? lw_acl_dtype_text((aclDataType)named)
                                                  : lw_format("%" PRId64, named);
    return REFUSE("%s is %s; accepted: %s, the dtype of %s", call->entry->names[1], given.text,
                  lw_dtype_name(call->out_type), call->entry->names[call->written]);
}

int lw_cast_listed_pair(lw_call *call)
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

int lw_copy_source(lw_call *call) { return VALUE(1); }

int lw_fill_with(lw_call *call)
{
    if (call->entry->roles[1] & LW_SCALAR_HANDLE) {
        if (lw_promote(call->type, lw_dtype_at(call, 1)) == LW_NO_DTYPE)
            return REFUSE("value has dtype %s, which has no common dtype with %s",
                          lw_dtype_name(lw_dtype_at(call, 1)), lw_dtype_name(call->type));
        return VALUE(1);
    }
    const aclTensor *value = call->arguments[1].tensor;
    if (value->rank > 1 || value->count != 1)
        return REFUSE("value has shape %s; accepted: [] and [1]",
                      lw_shape_text(value->dims, value->rank).text);
    return lw_without_axes(call, VALUE(1));
}

int lw_zeros(lw_call *call) { return whole(call, 0); }

int lw_ones(lw_call *call) { return whole(call, 1); }
