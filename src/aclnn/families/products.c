/* Matrix products. */
#include "l0/products.h"

#include <inttypes.h>

#include "aclnn/recipe.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"

enum { MOST_AXES = 6, LAST_MATH_TYPE = 4 };

/* For the entries with the parameters of Mm, once their ranks are checked. */
static int multiply(lw_call *call)
{
    const int64_t math_type = call->arguments[3].integer;
    if (math_type < 0 || math_type > LAST_MATH_TYPE)
        return REFUSE("cubeMathType is %" PRId64 "; accepted: 0 to %d", math_type, LAST_MATH_TYPE);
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
