/* Sorting and searching. */
#include "l0/orders.h"

#include "aclnn/recipe.h"

static int axis_of(const lw_call *call) { return call->axes ? __builtin_ctz(call->axes) : 0; }

static int sort(lw_call *call)
{
    const lw_sorted sorted = lw_sort(call->e, VALUE(0), axis_of(call), INTEGER(3));
    RESULT(5) = sorted.indices;
    return sorted.values;
}

static int argsort(lw_call *call)
{
    return lw_sort(call->e, VALUE(0), axis_of(call), INTEGER(2)).indices;
}

static int top_k(lw_call *call)
{
    if (!lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK))
        return LW_NONE;
    const int64_t k = INTEGER(1);
    const bool largest = INTEGER(3);
    const lw_sorted sorted = lw_top_k(call->e, VALUE(0), axis_of(call), k, largest);
    RESULT(6) = sorted.indices;
    return sorted.values;
}

static int search(lw_call *call)
{
    const lw_dtype type = INTEGER(2) ? LW_I32 : LW_I64;
    if (!lw_accepts(call, 5, 1U << type))
        return LW_NONE;
    return lw_search(call->e, VALUE(0), VALUE(1), VALUE(4), INTEGER(3), type);
}

/* CANN makes out a tensor of one element, so only its first is written. */
static int search_for_scalar(lw_call *call)
{
    const aclTensor *out = TENSOR(5);
    if (!lw_has_rank(call, 0, 1, 1))
        return LW_NONE;
    if (!out->count)
        return REFUSE("out has shape %s; accepted: one that is not empty",
                      lw_shape_text_at(call, 5).text);
    VALUE(1) = lw_cast(call->e, VALUE(1), call->type);
    const int place = lw_reshape(call->e, search(call), 0, NULL);
    const lw_view first = {.shape = lw_shape_number(call->e, NULL, 0)};
    lw_write_view(call->e, place, lw_open_output(call->e, out, "out"), &first);
    return LW_NONE;
}

#include "aclnn/expand.h"

#include "aclnn/families/orders.def"
