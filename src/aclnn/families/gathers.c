/* Entries that read from places which depend on data. */
#include "aclnn/recipe.h"
#include "l0/indices.h"

static int with_an_axis(const lw_call *call, int parameter)
{
    return lw_add_axes(call->e, VALUE(parameter), !TENSOR(parameter)->rank);
}

static int gather_elements(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int axis = axis_at(call, 1), index = with_an_axis(call, 2);
    int source = with_an_axis(call, 0);
    if (e->status)
        return LW_NONE;
    const lw_shape whole = *lw_shape_of(e, source), part = *lw_shape_of(e, index);
    bool fits = part.rank == whole.rank;
    for (int i = 0; fits && i < whole.rank; i++)
        fits = i == axis || part.dims[i] <= whole.dims[i];
    if (!fits)
        return REFUSE("index has shape %s; accepted: the rank of self, whose shape is %s, and no "
                      "longer axis but axis %d",
                      lw_shape_text_at(call, 2).text, lw_shape_text_at(call, 0).text, axis);
    for (int i = 0; i < whole.rank; i++)
        source = i == axis ? source : lw_cut(e, source, i, 0, part.dims[i]);
    const int places = lw_check_indices(e, index, whole.dims[axis], LW_FROM_THE_END);
    return lw_drop_axes(e, lw_gather(e, source, axis, places), !TENSOR(2)->rank);
}

/* Of the first tensor. Where a rank of 0 leaves it open, the output says whether the axis stays. */
static int take_slices(lw_call *call, int axis, int parameter, lw_index_rule rule)
{
    aclOpExecutor *e = call->e;
    const aclTensor *self = TENSOR(0), *index = TENSOR(parameter), *out = TENSOR(call->written);
    const int source = with_an_axis(call, 0);
    if (e->status)
        return LW_NONE;
    const lw_shape shape = *lw_shape_of(e, source);
    int places = VALUE(parameter);
    if (self->rank && self != out)
        lw_note_picks(e, self, axis, places);
    if (!index->rank || (!self->rank && index->rank == 1 && index->count == 1))
        places = lw_reshape(e, places, (int)out->rank >= shape.rank, &index->count);
    return lw_take(e, source, axis, lw_check_indices(e, places, shape.dims[axis], rule));
}

static int take(lw_call *call) { return take_slices(call, axis_at(call, 1), 2, LW_NO_NEGATIVES); }

static int select_slices(lw_call *call)
{
    return lw_has_rank(call, 2, 0, 1) ? take_slices(call, axis_at(call, 1), 2, LW_MINUS_ONE)
                                      : LW_NONE;
}

static int embed(lw_call *call)
{
    return lw_has_rank(call, 0, 2, 2) ? take_slices(call, 0, 1, LW_NO_NEGATIVES) : LW_NONE;
}

/* For each index along one of two axes, the nearest of the source's. The ratio is rounded as in PyTorch. */
static int nearest_indices(const lw_call *call, int axis, int64_t given, int64_t wanted)
{
    const lw_dtype type = given <= 1 << 24 && wanted <= 1 << 24 ? LW_F32 : LW_F64;
    const int ratio = IN_TYPE(type, Div, whole(call, given), whole(call, wanted));
    const int scaled = IN_TYPE(type, Mul, lw_index_along(call->e, 2, axis, wanted), ratio);
    return IN_TYPE(LW_I64, Minimum, scaled, whole(call, given - 1));
}

static int upsample(lw_call *call)
{
    const aclTensor *self = TENSOR(0);
    uint64_t count = 0;
    const int64_t *size = lw_items_of(call->arguments[1].array, &count);
    if (!lw_has_rank(call, 0, 4, 4))
        return LW_NONE;
    if (self->format != ACL_FORMAT_NCHW && self->format != ACL_FORMAT_NHWC &&
        self->format != ACL_FORMAT_ND)
        return REFUSE("self has format %s; accepted: NCHW, NHWC, and ND for NCHW",
                      lw_acl_format_text(self->format).text);
    if (!self->count)
        return REFUSE("self has shape %s; accepted: one that is not empty",
                      lw_shape_text_at(call, 0).text);
    if (count != 2 || size[0] < 1 || size[1] < 1)
        return REFUSE("outputSize is %s; accepted: two lengths of 1 or more",
                      lw_shape_text(size, count).text);

    const int axis = self->format == ACL_FORMAT_NHWC ? 1 : 2;
    const int64_t height = self->dims[axis], width = self->dims[axis + 1];
    int64_t flat[] = {self->dims[0], self->dims[1], self->dims[3]};
    flat[axis] = height * width;
    const int row = nearest_indices(call, 0, height, size[0]),
              column = nearest_indices(call, 1, width, size[1]);
    const int pixel = IN_TYPE(LW_I64, Add, IN_TYPE(LW_I64, Mul, row, whole(call, width)), column);
    return lw_take(call->e, lw_reshape(call->e, VALUE(0), 3, flat), axis, pixel);
}

#include "aclnn/expand.h"

#include "aclnn/families/gathers.def"
