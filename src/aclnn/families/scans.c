/* Running sums, products and extremes. */
#include "aclnn/recipe.h"

/* The direction and the shift are those of two slices, so it is still one pass. */
static int directed_sum(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const bool exclusive = INTEGER(2), reverse = INTEGER(3);
    const int64_t length = lw_row_length(call);
    if (!lw_has_shape_of(call, 4, 0))
        return LW_NONE;
    if (length <= 1)
        return exclusive ? zeros_shaped(call, (int)TENSOR(0)->rank, TENSOR(0)->dims) : VALUE(0);

    const int axis = __builtin_ctz(call->axes);
    const int64_t start = reverse ? length - 1 : 0, step = reverse ? -1 : 1,
                  count = length - exclusive;
    const int terms = lw_slice(e, VALUE(0), axis, start, count, step);
    const int sums = lw_along_axes(call, LW_CumSum, terms, 0, call->type);
    const int out = lw_open_output(e, TENSOR(4), lw_name_at(call, 4));
    lw_write_slice(e, sums, out, axis, start + exclusive * step, count, step);
    if (exclusive)
        lw_write_slice(e, whole(call, 0), out, axis, start, 1, 1);
    return LW_NONE;
}

static int running_maximum(lw_call *call)
{
    if (!lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK))
        return LW_NONE;
    RESULT(3) = lw_indices(call, LW_CumArgMax, 3);
    return lw_along_recipe(call);
}

static int running_minimum(lw_call *call)
{
    RESULT(3) = lw_indices(call, LW_CumArgMin, 3);
    return lw_along_recipe(call);
}

#include "aclnn/expand.h"

#include "aclnn/families/scans.def"
