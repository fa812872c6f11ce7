/* Dropout, and its masks. A mask has a bit for each element, in row-major order and with a byte's lowest
 * first, which is 1 if the element is kept. */
#include <inttypes.h>

#include "aclnn/recipe.h"
#include "aclnn/seeds.h"

enum { MASK_UNIT = 16 /* bytes */ };

static int64_t mask_length(int64_t count)
{
    const int64_t bits = 8 * (int64_t)MASK_UNIT;
    return MASK_UNIT * (count / bits + (count % bits != 0));
}

static bool is_mask_for(const lw_call *call, int mask, int64_t count, bool may_be_longer)
{
    const int64_t length = mask_length(count), given = TENSOR(mask)->count;
    if (given == length || (may_be_longer && given > length))
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
              "%s has shape %s; accepted for %" PRId64 " elements: %" PRId64 " bytes%s",
              lw_name_at(call, mask), lw_shape_text_at(call, mask).text, count, length,
              may_be_longer ? " or more" : "");
    return false;
}

static bool equals(const lw_call *call, int parameter, double value)
{
    return holds(call, IN_TYPE(LW_F64, Eq, VALUE(parameter), real(call, value)));
}

static int one_minus(const lw_call *call, int parameter)
{
    return IN_TYPE(LW_F64, Sub, real(call, 1), VALUE(parameter));
}

/* One value, in the shape of a parameter. */
static int filled(const lw_call *call, int parameter, int64_t value)
{
    return lw_expand(call->e, whole(call, value), (int)TENSOR(parameter)->rank,
                     TENSOR(parameter)->dims);
}

/* Whether each element of a shape is kept. `p` and `seed` are the places of those parameters. */
static int draw_kept(const lw_call *call, int p, int seed, int rank, const int64_t *dims)
{
    const int unit =
        lw_draw_positive_unit(call, lw_counters_of(call, seed, LW_IN_ORDER, rank, dims));
    return IN_TYPE(LW_F32, Lt, unit, one_minus(call, p));
}

/* The same draws as a mask. Making them again takes less time than storing them would. */
static int draw_mask(const lw_call *call, int p, int seed, int mask)
{
    aclOpExecutor *e = call->e;
    const aclTensor *out = TENSOR(mask);
    if (equals(call, p, 0) || equals(call, p, 1))
        return filled(call, mask, equals(call, p, 0) ? UINT8_MAX : 0);
    const int kept = draw_kept(call, p, seed, 2, (int64_t[]){out->count, 8});
    const int weights = IN_TYPE(LW_U8, LeftShift, whole(call, 1), lw_index_along(e, 2, 1, 8));
    const int bits = IN_TYPE(LW_F32, Where, kept, weights, whole(call, 0));
    return lw_reshape(e, lw_along(e, LW_Sum, bits, 1U << 1, 0, LW_U8), (int)out->rank, out->dims);
}

/* Whether the mask, parameter 1, keeps each element of parameter 0. */
static int read_kept(const lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int index = lw_index(e, (int)TENSOR(0)->rank, TENSOR(0)->dims);
    const int bytes = lw_take(e, lw_reshape(e, VALUE(1), 1, &TENSOR(1)->count), 0,
                              IN_TYPE(LW_I64, RightShift, index, whole(call, 3)));
    const int place = IN_TYPE(LW_U8, BitwiseAnd, index, whole(call, 7));
    return IN_TYPE(LW_U8, BitwiseAnd, IN_TYPE(LW_U8, RightShift, bytes, place), whole(call, 1));
}

static int or_zero(const lw_call *call, int kept, int x)
{
    return DO(Where, kept, x, whole(call, 0));
}

static int dropout(lw_call *call)
{
    const aclTensor *input = TENSOR(0);
    if (!lw_is_probability(call, 1) || !lw_has_shape_of(call, 5, 0) ||
        !is_mask_for(call, 6, input->count, false))
        return LW_NONE;
    const bool copies = !INTEGER(2) || equals(call, 1, 0);
    if (copies || equals(call, 1, 1)) {
        lw_write(call->e, copies ? VALUE(0) : whole(call, 0), TENSOR(5), lw_name_at(call, 5), true);
        lw_skip_tensor(call->e, TENSOR(6), lw_name_at(call, 6));
        return LW_NONE;
    }
    RESULT(6) = draw_mask(call, 1, 3, 6);
    const int kept = draw_kept(call, 1, 3, (int)input->rank, input->dims);
    return or_zero(call, kept, DO(Div, VALUE(0), one_minus(call, 1)));
}

/* By a product, so that an infinity or a NaN that is dropped gives NaN. */
static int times_kept(const lw_call *call, int kept, int scale)
{
    const int factor = IN_TYPE(LW_F32, Where, kept, scale, whole(call, 0));
    return lw_cast(call->e, IN_TYPE(LW_F32, Mul, VALUE(0), factor), call->type);
}

static int dropout_by_product(lw_call *call)
{
    const aclTensor *input = TENSOR(0);
    if (TENSOR(1))
        return REFUSE("optionalNoiseShape is a tensor; accepted: NULL");
    if (!lw_is_probability(call, 2) || !lw_has_shape_of(call, 5, 0) ||
        !is_mask_for(call, 6, input->count, false))
        return LW_NONE;
    RESULT(6) = draw_mask(call, 2, 3, 6);
    if (equals(call, 2, 0) || equals(call, 2, 1))
        return equals(call, 2, 0) ? VALUE(0) : filled(call, 5, 0);
    return times_kept(call, draw_kept(call, 2, 3, (int)input->rank, input->dims),
                      IN_TYPE(LW_F64, Reciprocal, one_minus(call, 2)));
}

static int generate_mask(lw_call *call)
{
    uint64_t rank = 0;
    const int64_t *dims = lw_items_of(call->arguments[0].array, &rank);
    int64_t count = 1;
    for (uint64_t axis = 0; axis < rank; axis++)
        if (dims[axis] < 0 || __builtin_mul_overflow(count, dims[axis], &count))
            return REFUSE("shape is %s; accepted: lengths of 0 or more, whose product fits 63 bits",
                          lw_shape_text(dims, rank).text);
    const bool sound = lw_is_probability(call, 1) && is_mask_for(call, call->written, count, false);
    return sound ? draw_mask(call, 1, 2, call->written) : LW_NONE;
}

/* As on the 950, the dtype of the probability changes nothing. */
static int generate_mask_for_dtype(lw_call *call)
{
    const int parameter = call->written - 1;
    const aclDataType named = (aclDataType)INTEGER(parameter);
    const lw_dtypes accepted = LW_HALVES | LW_SET(F32);
    if (!lw_is(lw_dtype_from_acl(named), accepted))
        return REFUSE("%s is %s; accepted: %s", lw_name_at(call, parameter),
                      lw_acl_dtype_text(named).text, lw_dtypes_text(accepted).text);
    return generate_mask(call);
}

static bool takes_mask(const lw_call *call, bool may_be_longer)
{
    return lw_has_shape_of(call, 3, 0) && is_mask_for(call, 1, TENSOR(0)->count, may_be_longer);
}

static int apply_mask(lw_call *call)
{
    if (!TENSOR(0)->count || !TENSOR(1)->count) {
        lw_skip_tensor(call->e, TENSOR(3), lw_name_at(call, 3));
        return LW_NONE;
    }
    if (!lw_is_probability(call, 2) || !takes_mask(call, true))
        return LW_NONE;
    if (equals(call, 2, 0) || equals(call, 2, 1))
        return equals(call, 2, 0) ? VALUE(0) : filled(call, 3, 0);
    const int share = lw_cast(call->e, one_minus(call, 2), call->type);
    return or_zero(call, read_kept(call), DO(Div, VALUE(0), share));
}

static int backward(lw_call *call)
{
    if (!equals(call, 2, 0) && !holds(call, IN_TYPE(LW_F64, Ge, VALUE(2), real(call, 1))))
        return REFUSE("scale is %g; accepted: 0, or 1 or more", number_in(call, VALUE(2)));
    if (!takes_mask(call, false))
        return LW_NONE;
    if (equals(call, 2, 0) || equals(call, 2, 1))
        return equals(call, 2, 1) ? VALUE(0) : filled(call, 3, 0);
    return or_zero(call, read_kept(call), DO(Mul, VALUE(0), VALUE(2)));
}

static int backward_by_product(lw_call *call)
{
    return takes_mask(call, false) ? times_kept(call, read_kept(call), VALUE(2)) : LW_NONE;
}

#include "aclnn/expand.h"

#include "aclnn/families/dropout.def"
