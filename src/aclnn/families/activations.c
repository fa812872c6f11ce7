/* Activations, their gradients, and the gated units. A gradient of several steps is taken in f64,
 * where their roundings do not add up to one of f32. */
#include <inttypes.h>
#include <math.h>

#include "aclnn/recipe.h"

static const double SELU_ALPHA = 1.6732632423543772848, SELU_SCALE = 1.0507009873554804934;

static bool is_negative(const lw_call *call, int parameter)
{
    return holds(call, IN_TYPE(LW_F64, Lt, VALUE(parameter), whole(call, 0)));
}

/* A function of one input in f32, rounded once to T where that is f16 or bf16. */
static int in_f32(const lw_call *call, lw_op op, int x)
{
    return lw_apply(call->e, op, LW_F32, call->type, &x);
}

static int floated_op(lw_call *call) { return in_f32(call, call->entry->op, VALUE(0)); }

static int leaky_relu_gradient(lw_call *call)
{
    if (INTEGER(3) && is_negative(call, 2))
        return REFUSE("negativeSlope is negative; accepted with selfIsResult: 0 or more");
    return DO(Where, DO(Gt, VALUE(1), whole(call, 0)), VALUE(0), DO(Mul, VALUE(0), VALUE(2)));
}

/* Compares in a dtype that holds the scalar, so that it neither wraps nor rounds to 16 bits. */
static int is_at_most(const lw_call *call, int tensor, int scalar)
{
    lw_dtype type = LW_I64;
    if (lw_is(lw_dtype_at(call, tensor), LW_REALS))
        type = LW_F32;
    else if (lw_is(lw_dtype_at(call, scalar), LW_REALS | LW_SET(U64)))
        type = LW_F64;
    return IN_TYPE(type, Le, VALUE(tensor), VALUE(scalar));
}

static int replace_below(lw_call *call)
{
    return DO(Where, is_at_most(call, 0, 1), VALUE(2), VALUE(0));
}

static int threshold_gradient(lw_call *call)
{
    return DO(Where, is_at_most(call, 1, 2), whole(call, 0), VALUE(0));
}

static int hardtanh_gradient(lw_call *call)
{
    const int flat = DO(LogicalOr, IN_TYPE(LW_F32, Le, VALUE(1), VALUE(2)),
                        IN_TYPE(LW_F32, Ge, VALUE(1), VALUE(3)));
    return DO(Where, flat, whole(call, 0), VALUE(0));
}

static int hardsigmoid_gradient(lw_call *call)
{
    const int sloping = DO(Lt, DO(Abs, VALUE(1)), whole(call, 3));
    return DO(Where, sloping, DO(Div, VALUE(0), whole(call, 6)), whole(call, 0));
}

/* `below` and `above` compare with the corners, and so say which piece those belong to. */
static int hardswish_gradient_by(lw_call *call, lw_op below, lw_op above)
{
    call->type = LW_F64;
    const int x = VALUE(1);
    const int low = lw_apply(call->e, below, LW_F32, LW_F32, (int[]){x, whole(call, -3)});
    const int high = lw_apply(call->e, above, LW_F32, LW_F32, (int[]){x, whole(call, 3)});
    const int middle = DO(Mul, DO(Add, x, real(call, 1.5)), real(call, 1.0 / 3));
    const int slope = DO(Where, low, whole(call, 0), DO(Where, high, whole(call, 1), middle));
    return DO(Mul, VALUE(0), slope);
}

static int hardswish_gradient(lw_call *call)
{
    return hardswish_gradient_by(call, LW_OP_Lt, LW_OP_Gt);
}

static int hardswish_gradient_v2(lw_call *call)
{
    return hardswish_gradient_by(call, LW_OP_Le, LW_OP_Ge);
}

static int sigmoid_gradient(lw_call *call)
{
    const int dy = VALUE(0), y = VALUE(1);
    if (!lw_is(call->type, LW_COMPLEXES))
        return DO(SigmoidGrad, y, dy);
    call->type = LW_C128;
    return DO(Mul, dy, DO(Conj, DO(Mul, y, DO(Sub, whole(call, 1), y))));
}

static bool clamps(const lw_call *call, int eps)
{
    return holds(call, IN_TYPE(LW_F64, Ge, eps, whole(call, 0)));
}

static int clamped_logit(lw_call *call)
{
    const int eps = VALUE(1);
    int x = VALUE(0);
    if (clamps(call, eps))
        x = IN_TYPE(LW_F32, Clamp, x, eps, IN_TYPE(LW_F32, Sub, whole(call, 1), eps));
    return in_f32(call, LW_OP_Logit, x);
}

static int logit_gradient(lw_call *call)
{
    call->type = LW_F32;
    const bool clamped = clamps(call, VALUE(2));
    const int x = VALUE(0), low = clamped ? VALUE(2) : whole(call, 0);
    const int outside = DO(LogicalOr, DO(Lt, x, low), DO(Gt, x, DO(Sub, whole(call, 1), low)));
    return DO(Where, outside, real(call, clamped ? 0 : (double)NAN), DO(LogitGrad, x, VALUE(1)));
}

static int swish(lw_call *call)
{
    return VALUE(1) == LW_NONE ? DO(Silu, VALUE(0)) : DO(Swish, VALUE(0), VALUE(1));
}

static int swish_gradient(lw_call *call)
{
    return VALUE(2) == LW_NONE ? DO(SiluGrad, VALUE(1), VALUE(0))
                               : DO(SwishGrad, VALUE(1), VALUE(2), VALUE(0));
}

static int softplus_gradient(lw_call *call)
{
    call->type = at_least_f32(call->type); /* which an integer input needs */
    return DO(SoftplusGrad, VALUE(1), VALUE(2), VALUE(3), VALUE(0));
}

/* alpha * scale, the limit of -elu. f32 serves if it holds that exactly. */
static int negative_scale_of(lw_call *call, int alpha, int scale)
{
    const int product = IN_TYPE(LW_F64, Mul, alpha, scale);
    if (!holds(call, IN_TYPE(LW_F64, Eq, lw_cast(call->e, product, LW_F32), product)))
        call->type = LW_F64;
    return product;
}

static int elu(lw_call *call)
{
    const int negative_scale = negative_scale_of(call, VALUE(1), VALUE(2));
    return DO(Elu, VALUE(0), negative_scale, VALUE(2), VALUE(3));
}

/* From elu's output y. */
static int elu_gradient_at(lw_call *call, int y, int dy, int alpha, int scale, int input_scale)
{
    call->type = LW_F64;
    const int below = DO(Mul, DO(MulAdd, alpha, scale, y), input_scale);
    return DO(Mul, dy, DO(Where, DO(Gt, y, whole(call, 0)), scale, below));
}

static int elu_gradient(lw_call *call)
{
    const int dy = VALUE(0), alpha = VALUE(1), scale = VALUE(2), input_scale = VALUE(3),
              x = VALUE(5);
    const bool is_result = INTEGER(4);
    if (is_result && is_negative(call, 1))
        return REFUSE("alpha is negative; accepted with isResult: 0 or more");
    if (is_result)
        return elu_gradient_at(call, x, dy, alpha, scale, input_scale);
    const int negative_scale = negative_scale_of(call, alpha, scale);
    return DO(Where, DO(Gt, x, whole(call, 0)), DO(Mul, dy, scale),
              DO(EluGrad, x, negative_scale, input_scale, dy));
}

static int selu(lw_call *call)
{
    call->type = lw_is(call->type, LW_INTEGERS) ? LW_F64 : LW_F32;
    const int scale = real(call, SELU_SCALE);
    return DO(Elu, VALUE(0), IN_TYPE(LW_F64, Mul, real(call, SELU_ALPHA), scale), scale,
              whole(call, 1));
}

static int selu_gradient(lw_call *call)
{
    return elu_gradient_at(call, VALUE(1), VALUE(0), real(call, SELU_ALPHA), real(call, SELU_SCALE),
                           whole(call, 1));
}

/* In f32 the rounding of 1 / alpha would show. */
static int celu(lw_call *call)
{
    const int alpha = VALUE(1), one = whole(call, 1);
    if (holds(call, IN_TYPE(LW_F32, Eq, alpha, whole(call, 0))))
        return REFUSE("alpha is 0; accepted: any other number");
    if (!holds(call, IN_TYPE(LW_F32, Eq, alpha, one)))
        call->type = LW_F64;
    return DO(Elu, VALUE(0), alpha, one, IN_TYPE(LW_F64, Reciprocal, alpha));
}

/* The gelu that the parameter `approximate` chooses. */
static lw_op chosen_gelu(const lw_call *call, int parameter)
{
    const int64_t approximate = INTEGER(parameter);
    if (approximate != 0 && approximate != 1)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "approximate is %" PRId64 "; accepted: 0 (the erf form), 1 (the tanh form)",
                  approximate);
    return approximate ? LW_OP_GeluTanh : LW_OP_Gelu;
}

static int gelu_by_number(lw_call *call)
{
    return lw_apply(call->e, chosen_gelu(call, 1), call->type, call->type, &VALUE(0));
}

static int gelu_gradient_by_name(lw_call *call)
{
    const char *approximate = call->arguments[2].string;
    if (!strcmp(approximate, "none"))
        return DO(GeluGrad, VALUE(1), VALUE(0));
    if (!strcmp(approximate, "tanh"))
        return DO(GeluTanhGrad, VALUE(1), VALUE(0));
    return REFUSE("approximate is \"%.64s\"; accepted: \"none\", \"tanh\"", approximate);
}

/* The first (0) or second (1) half of the input, along the call's axis. */
static int half_of(const lw_call *call, int which)
{
    const int64_t length = lw_row_length(call);
    if (length % 2)
        return REFUSE("%s has shape %s; accepted: an even length along dim %" PRId64,
                      lw_name_at(call, 0), lw_shape_text_at(call, 0).text, INTEGER(1));
    return lw_slice(call->e, VALUE(0), __builtin_ctz(call->axes), which * length / 2, length / 2,
                    1);
}

static int swiglu(lw_call *call)
{
    call->type = LW_F32;
    const int gate = DO(Silu, half_of(call, 0));
    return DO(Mul, gate, half_of(call, 1));
}

static int gated_by_gelu(lw_call *call, int gating_half)
{
    call->type = LW_F32;
    const int gate = in_f32(call, chosen_gelu(call, 2), half_of(call, gating_half));
    RESULT(call->written + 1) = gate;
    return DO(Mul, gate, half_of(call, 1 - gating_half));
}

static int geglu(lw_call *call) { return gated_by_gelu(call, 1); }

static int geglu_either_side(lw_call *call) { return gated_by_gelu(call, !INTEGER(3)); }

#include "aclnn/expand.h"

#include "aclnn/families/activations.def"
