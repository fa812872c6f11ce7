/* Matrix products. */
#include "l0/products.h"

#include <inttypes.h>

#include "aclnn/recipe.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "math/product.h"

enum { MOST_AXES = 6 };

/* For the entries with the parameters of Mm, once their ranks are checked. */
static int multiply(lw_call *call)
{
    if (!lw_is_within(call, 3, 0, LW_LAST_MATH_TYPE))
        return LW_NONE;
    return lw_named_matmul(call->e, VALUE(0), VALUE(1), call->out_type, lw_name_at(call, 0),
                           lw_name_at(call, 1));
}

static int matrix_product(lw_call *call)
{
    return lw_has_rank(call, 0, 2, 2) && lw_has_rank(call, 1, 2, 2) ? multiply(call) : LW_NONE;
}

static int batch_product(lw_call *call)
{
    return lw_has_rank(call, 0, 3, 3) && lw_has_rank(call, 1, 3, 3) ? multiply(call) : LW_NONE;
}

static int general_product(lw_call *call)
{
    const bool fit = lw_has_rank(call, 0, 1, MOST_AXES) && lw_has_rank(call, 1, 1, MOST_AXES);
    return fit ? multiply(call) : LW_NONE;
}

static int vector_product(lw_call *call)
{
    return lw_has_rank(call, 0, 2, 2) && lw_has_rank(call, 1, 1, 1) ? multiply(call) : LW_NONE;
}

/* Whether the tensor is [length] or [1, length]. */
static bool is_row_of(const aclTensor *t, int64_t length)
{
    return (t->rank == 1 || (t->rank == 2 && t->dims[0] == 1)) && t->dims[t->rank - 1] == length;
}

static bool has_scales_for(const lw_call *call, int scale, int64_t k, int64_t n, int64_t group)
{
    if (group < 0 || group % LW_LEAST_GROUP || (k && group > k)) {
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "antiquantGroupSize is %" PRId64 "; accepted: 0, or a multiple of %d up to k, "
                  "which is %" PRId64,
                  group, LW_LEAST_GROUP, k);
        return false;
    }
    if (group)
        return lw_has_shape(call, scale, 2, (int64_t[]){(k + group - 1) / group, n});
    return is_row_of(TENSOR(scale), 1) || is_row_of(TENSOR(scale), n) ||
           lw_has_shape(call, scale, 2, (int64_t[]){1, n});
}

static int quantised_product(lw_call *call)
{
    enum { X, WEIGHT, SCALE, OFFSET, QUANT_SCALE, QUANT_OFFSET, BIAS, GROUP_SIZE };
    for (int i = QUANT_SCALE; i <= QUANT_OFFSET; i++)
        if (TENSOR(i))
            return REFUSE("%s is given; accepted: NULL, since an INT8 y is not implemented",
                          lw_name_at(call, i));
    if (!lw_has_rank(call, X, 2, 2) || !lw_has_rank(call, WEIGHT, 2, 2))
        return LW_NONE;
    const int64_t k = TENSOR(X)->dims[1], n = TENSOR(WEIGHT)->dims[1];
    const lw_weights weights = {VALUE(WEIGHT), TENSOR(WEIGHT), VALUE(SCALE), VALUE(OFFSET),
                                INTEGER(GROUP_SIZE)};
    if (!lw_has_shape(call, WEIGHT, 2, (int64_t[]){k, n}) ||
        !has_scales_for(call, SCALE, k, n, weights.group) ||
        (TENSOR(OFFSET) && !lw_has_shape_of(call, OFFSET, SCALE)))
        return LW_NONE;
    if (!TENSOR(BIAS))
        return lw_quantised_matmul(call->e, VALUE(X), &weights, call->out_type);
    if (!is_row_of(TENSOR(BIAS), n) && !lw_has_shape(call, BIAS, 1, &n))
        return LW_NONE;
    return IN_TYPE(LW_F32, Add, lw_quantised_matmul(call->e, VALUE(X), &weights, LW_F32),
                   VALUE(BIAS));
}

static int leave_weight(lw_call *call)
{
    if (lw_has_rank(call, 0, 2, MOST_AXES) && TENSOR(0)->format != ACL_FORMAT_ND)
        return REFUSE("mmWeightRef has format %s; accepted: ND",
                      lw_acl_format_text(TENSOR(0)->format).text);
    return LW_NONE;
}

static aclnnStatus size_weight(const char *where, const aclIntArray *tensorShape, aclDataType type,
                               uint64_t *weightTensorSize)
{
    LW_NEED_IN(where, ACLNN_ERR_PARAM_NULLPTR, tensorShape);
    LW_NEED_IN(where, ACLNN_ERR_PARAM_NULLPTR, weightTensorSize);
    const uint64_t block_height = 16,
                   block_width = type == ACL_FLOAT16 || type == ACL_BF16 ? 16 : 32;
    uint64_t rank = 0, count = 1;
    const int64_t *dims = lw_items_of(tensorShape, &rank);
    bool valid = rank >= 2;
    for (uint64_t axis = 0; valid && axis < rank; axis++) {
        const uint64_t unit = axis == rank - 1 ? block_width : axis == rank - 2 ? block_height : 1;
        const uint64_t padded = ((uint64_t)dims[axis] + unit - 1) / unit * unit;
        valid = dims[axis] > 0 && !__builtin_mul_overflow(count, padded, &count);
    }
    if (!valid)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "tensorShape is %s; accepted: two or more lengths above 0, whose product "
                       "fits 64 bits",
                       lw_shape_text(dims, rank).text);
    *weightTensorSize = count;
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize)
{
    return size_weight(__func__, tensorShape, dataType, weightTensorSize);
}

aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray *tensorShape,
                                           uint64_t *weightTensorSize)
{
    return size_weight(__func__, tensorShape, ACL_FLOAT16, weightTensorSize);
}

#include "aclnn/expand.h"

#include "aclnn/families/products.def"
