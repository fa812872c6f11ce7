/* Entries that write to places which depend on data. */
#include "l0/scatters.h"

#include <inttypes.h>

#include "aclnn/recipe.h"

/* On the first tensor, where rank 0 counts as 1. */
static int scatter(lw_call *call, int axis, int index, int source)
{
    aclOpExecutor *e = call->e;
    const aclTensor *self = TENSOR(0);
    if (!lw_has_shape_of(call, call->written, 0))
        return LW_NONE;
    const bool in_place = self == TENSOR(call->written);
    if (in_place && !e->status && !lw_shape_of(e, index)->count) { /* nothing is touched */
        lw_open_output(e, self, lw_name_at(call, call->written));
        return LW_NONE;
    }
    if (in_place && self->rank)
        lw_note_picks(e, self, axis, index);
    const int result = lw_scatter(e, lw_add_axes(e, VALUE(0), !self->rank), axis, index, source);
    return lw_drop_axes(e, result, !self->rank);
}

static int copy_slices(lw_call *call)
{
    const aclTensor *self = TENSOR(0), *index = TENSOR(2), *source = TENSOR(3);
    const int axis = axis_at(call, 1);
    if (axis == LW_NONE || !lw_has_rank(call, 2, 0, 1))
        return LW_NONE;
    int64_t dims[LW_MAX_RANK];
    memcpy(dims, self->dims, self->rank * sizeof *dims);
    dims[axis] = index->count;
    const bool is_single = self->rank <= 1 && !source->rank && index->count == 1;
    if (!is_single && !lw_has_shape(call, 3, self->rank ? (int)self->rank : 1, dims))
        return LW_NONE;
    return scatter(call, axis, VALUE(2), VALUE(3));
}

static int fill_slices(lw_call *call)
{
    const int axis = axis_at(call, 1);
    if (axis == LW_NONE)
        return LW_NONE;
    const int64_t length = TENSOR(0)->rank ? TENSOR(0)->dims[axis] : 1;
    uint64_t count = 0;
    const int64_t *given = lw_items_of(call->arguments[2].array, &count);
    int64_t *places = NULL;
    const int index = lw_add_literal(call->e, count, &places);
    for (uint64_t i = 0; places && i < count; i++) {
        if (given[i] < -length || given[i] >= length)
            return REFUSE("index[%" PRIu64 "] is %" PRId64 "; accepted: %" PRId64 " to %" PRId64, i,
                          given[i], -length, length - 1);
        places[i] = given[i] < 0 ? given[i] + length : given[i];
    }
    return scatter(call, axis, index, lw_cast(call->e, VALUE(3), call->type));
}

static int count_values(lw_call *call)
{
    const int64_t least = INTEGER(2);
    if (!lw_has_rank(call, 0, 1, 1) || !lw_has_rank(call, 3, 1, 1) ||
        (TENSOR(1) && !(lw_has_shape_of(call, 1, 0) && lw_has_format_of(call, 1, 0))))
        return LW_NONE;
    if (!lw_is_at_least(call, 2, 0))
        return LW_NONE;
    if (TENSOR(3)->count < least)
        lw_refuse(call->e, ACLNN_ERR_INNER_NULLPTR, "out has shape %s, but minlength is %" PRId64,
                  lw_shape_text_at(call, 3).text, least);
    const int weights = TENSOR(1) ? lw_cast(call->e, VALUE(1), LW_F64) : whole(call, 1);
    return lw_tally(call->e, TENSOR(3)->count, VALUE(0), weights, false);
}

/* Sets the bounds to the data's if they are equal, and moves those apart if they are equal too. */
static void settle_range(lw_call *call, lw_dtype type, int *low, int *high)
{
    aclOpExecutor *e = call->e;
    const int first = lw_cast(e, lw_cast(e, VALUE(2), call->type), type),
              last = lw_cast(e, lw_cast(e, VALUE(3), call->type), type);
    const int gap = IN_TYPE(LW_F64, Abs, IN_TYPE(LW_F64, Sub, last, first));
    const bool equal = holds(call, IN_TYPE(type, Eq, first, last)) ||
                       holds(call, IN_TYPE(LW_F64, Lt, gap, real(call, 1e-6)));
    const bool are_finite =
        holds(call, IN_TYPE(type, IsFinite, first)) && holds(call, IN_TYPE(type, IsFinite, last));
    const bool has_nan = holds(call, IN_TYPE(LW_F64, IsNan, VALUE(2))) ||
                         holds(call, IN_TYPE(LW_F64, IsNan, VALUE(3)));
    if (has_nan || (!equal && (!are_finite || holds(call, IN_TYPE(type, Gt, first, last)))))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "min is %g and max %g; accepted: equal ones, or finite ones with min below max",
                  number_in(call, VALUE(2)), number_in(call, VALUE(3)));
    *low = first;
    *high = last;
    if (!equal || !TENSOR(0)->count)
        return;
    const lw_axes all = lw_all_axes(e, VALUE(0));
    const int least = lw_along(e, LW_Min, VALUE(0), all, 0, type),
              most = lw_along(e, LW_Max, VALUE(0), all, 0, type);
    const int widening = lw_cast(e, IN_TYPE(type, Eq, least, most), type);
    *low = IN_TYPE(type, Sub, least, widening);
    *high = IN_TYPE(type, Add, most, widening);
}

/* A bin is found with PyTorch's arithmetic, so that a value on an edge falls as it does there. */
static int histogram(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int64_t bins = INTEGER(1);
    const bool of_reals = lw_is(call->type, LW_REALS);
    const lw_dtype type = of_reals ? LW_F32 : LW_F64;
    if (!lw_is_at_least(call, 1, 1))
        return LW_NONE;
    if (!lw_has_shape(call, 4, 1, &bins) || (!of_reals && !lw_accepts(call, 4, LW_INTEGERS)))
        return LW_NONE;
    int low = LW_NONE, high = LW_NONE;
    settle_range(call, type, &low, &high);
    const int x = lw_cast(e, VALUE(0), type);
    const int scaled = IN_TYPE(type, Mul, IN_TYPE(type, Sub, x, low), whole(call, bins));
    const lw_dtype narrowest = bins <= INT8_MAX    ? LW_I8
                               : bins <= INT16_MAX ? LW_I16
                               : bins <= INT32_MAX ? LW_I32
                                                   : LW_I64;
    const int place = lw_cast(e, IN_TYPE(type, Div, scaled, IN_TYPE(type, Sub, high, low)), LW_I64);
    const int bin = IN_TYPE(LW_I64, Clamp, place, whole(call, 0), whole(call, bins - 1));
    const int within =
        IN_TYPE(LW_BOOL, LogicalAnd, IN_TYPE(type, Ge, x, low), IN_TYPE(type, Le, x, high));
    return lw_tally(e, bins, IN_TYPE(narrowest, Where, within, bin, whole(call, -1)),
                    whole(call, 1), true);
}

static int select_by_mask(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int joint = lw_broadcast(e, e->nodes.at[VALUE(0)].shape, e->nodes.at[VALUE(1)].shape);
    const lw_shape shape = e->shapes.at[joint];
    if (!lw_has_shape(call, 2, 1, &shape.count))
        return LW_NONE;
    if (!TENSOR(2)->dense)
        return REFUSE("out has the stride %" PRId64 "; accepted: 1", TENSOR(2)->strides[0]);
    lw_write_selected(e, lw_expand(e, VALUE(0), shape.rank, shape.dims),
                      lw_expand(e, VALUE(1), shape.rank, shape.dims), TENSOR(2),
                      lw_name_at(call, 2));
    return LW_NONE;
}

#include "aclnn/expand.h"

#include "aclnn/families/scatters.def"
