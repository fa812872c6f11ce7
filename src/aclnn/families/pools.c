/* Entries that work on patches. Those of an image are along its last two axes. */
#include <inttypes.h>
#include <math.h>

#include "aclnn/recipe.h"
#include "l0/pads.h"

typedef struct {
    lw_patch patches[2];
    lw_margins margins[2];
    bool rounds_up; /* a last patch may reach beyond the margin */
} sliding;

/* From `fewest` to `most` values, each `least` or more. They repeat to fill four places, which are left
 * alone if there are none. */
static void read_values(const lw_call *call, int parameter, int fewest, int most, int64_t least,
                        int64_t *values)
{
    int count = 0;
    const int64_t *given = lw_values_at(call, parameter, fewest, most, &count);
    if (count == 3)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has 3 values; accepted: 0, 1, 2 or 4",
                  lw_name_at(call, parameter));
    for (int i = 0; count && i < 4; i++) {
        values[i] = given[i % count];
        if (values[i] < least || values[i] > INT32_MAX)
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s is %s; accepted: %" PRId64 " to %d",
                      lw_name_at(call, parameter), lw_array_text_at(call, parameter).text, least,
                      INT32_MAX);
    }
}

static sliding sliding_of(const int64_t *sizes, const int64_t *steps, const int64_t *pads)
{
    return (sliding){.patches = {{sizes[0], steps[0], 1}, {sizes[1], steps[1], 1}},
                     .margins = {{pads[0], pads[2]}, {pads[1], pads[3]}}};
}

static bool is_image(const lw_call *call)
{
    return lw_has_rank(call, 0, 3, 4) && lw_has_lengths(call, 0, (int)TENSOR(0)->rank - 3);
}

static int64_t side_of(const lw_call *call, int i)
{
    return TENSOR(0)->dims[TENSOR(0)->rank - 2 + i];
}

/* The margin after axis i of the image that ends with the last patch. As in PyTorch, one that is there by
 * rounding up must start before the margin. The kernel's size is the second parameter. */
static int64_t margin_after(const lw_call *call, const sliding *s, int i)
{
    const lw_patch *p = &s->patches[i];
    const int64_t filled = s->margins[i].before + side_of(call, i);
    const int64_t reach = (p->size - 1) * p->dilation + 1;
    const int64_t slack = filled + s->margins[i].after - reach + (s->rounds_up ? p->step - 1 : 0);
    if (slack < 0)
        return REFUSE(
            "%s is %s; accepted for a self of shape %s: a patch that fits it once it is padded",
            lw_name_at(call, 1), lw_array_text_at(call, 1).text, lw_shape_text_at(call, 0).text);
    int64_t last = slack / p->step * p->step;
    if (s->rounds_up && last >= filled)
        last -= p->step;
    return last + reach - filled;
}

/* The axes are those of the image, and then two along a patch. */
static int patches_of(const lw_call *call, int x, const sliding *s, int filler)
{
    const int first = (int)TENSOR(0)->rank - 2;
    for (int i = 1; i >= 0; i--) {
        const int64_t after = margin_after(call, s, i);
        x = lw_pad(call->e, x, first + i, (lw_margins){s->margins[i].before, after > 0 ? after : 0},
                   filler);
        /* With a margin before them, all the patches may lie within that. */
        if (after < 0 && !call->e->status)
            x = lw_cut(call->e, x, first + i, 0, s->margins[i].before + side_of(call, i) + after);
    }
    return lw_is_padded_within_reason(call, x) ? lw_unfold(call->e, x, first, 2, s->patches)
                                               : LW_NONE;
}

static int fold_patches(lw_call *call, lw_along_op op, const sliding *s, int filler, lw_dtype type)
{
    call->axes = 3U << TENSOR(0)->rank;
    return lw_along_axes(call, op, patches_of(call, VALUE(0), s, filler), 0, type);
}

static int patches_as_columns(lw_call *call)
{
    int64_t sizes[4] = {0}, dilations[4] = {0}, pads[4] = {0}, steps[4] = {0};
    read_values(call, 1, 2, 2, 1, sizes);
    read_values(call, 2, 2, 2, 1, dilations);
    read_values(call, 3, 2, 2, 0, pads);
    read_values(call, 4, 2, 2, 1, steps);
    if (!is_image(call))
        return LW_NONE;
    sliding s = sliding_of(sizes, steps, pads);
    s.patches[0].dilation = dilations[0];
    s.patches[1].dilation = dilations[1];
    const bool has_batch = TENSOR(0)->rank == 4;
    const int patches =
        patches_of(call, lw_cast(call->e, VALUE(0), call->type), &s, whole(call, 0));
    const int columns = lw_permute(call->e, patches,
                                   has_batch ? (int[]){0, 1, 4, 5, 2, 3} : (int[]){0, 3, 4, 1, 2});
    if (columns == LW_NONE)
        return LW_NONE;
    const lw_shape *shape = lw_shape_of(call->e, columns);
    const int64_t dims[] = {shape->dims[0], lw_length_along(shape, 7U << has_batch),
                            lw_length_along(shape, 3U << (3 + has_batch))};
    return lw_reshape(call->e, columns, 2 + has_batch, dims + !has_batch);
}

static int sum_of_patches(lw_call *call)
{
    int rank = 0;
    const int64_t *sizes = lw_values_at(call, 1, 1, LW_USUAL_MAX_RANK - 1, &rank);
    const int64_t dim = INTEGER(2), size = INTEGER(3), step = INTEGER(4);
    if (call->out_type != call->type)
        lw_refuse(call->e, ACLNN_ERR_INNER_NULLPTR, "gradIn has dtype %s; accepted: %s",
                  lw_dtype_name(call->out_type), lw_dtype_name(call->type));
    if (call->e->status || !lw_has_shape(call, 5, rank, sizes))
        return LW_NONE;
    if (!lw_is_within(call, 2, 0, rank - 1) || !lw_is_within(call, 3, 1, sizes[dim]))
        return LW_NONE;
    if (!lw_is_at_least(call, 4, 1))
        return LW_NONE;
    int64_t dims[LW_USUAL_MAX_RANK];
    memcpy(dims, sizes, (size_t)rank * sizeof *dims);
    dims[dim] = (sizes[dim] - size) / step + 1;
    dims[rank] = size;
    if (!lw_has_shape(call, 0, rank + 1, dims))
        return LW_NONE;
    if (!TENSOR(0)->count) /* its other lengths may be anything */
        return zeros_shaped(call, rank, sizes);
    return lw_sum_patches(call->e, VALUE(0), (int)dim, step, sizes[dim]);
}

/* How many elements of each patch count, along axis i of the image. */
static int counted_along(const lw_call *call, const sliding *s, int i, bool counts_margins)
{
    aclOpExecutor *e = call->e;
    const lw_margins own = s->margins[i], counted = counts_margins ? own : (lw_margins){0, 0};
    const int64_t length = counted.before + side_of(call, i) + counted.after;
    const lw_margins rest = {own.before - counted.before, margin_after(call, s, i) - counted.after};
    const int ones = lw_pad(e, lw_expand(e, real(call, 1), 1, &length), 0, rest, real(call, 0));
    const int counts =
        lw_along(e, LW_Sum, lw_unfold(e, ones, 0, 1, &s->patches[i]), 1U << 1, 0, LW_F64);
    return i ? lw_drop_axes(e, counts, 1U << 1) : counts;
}

static int average_pool(lw_call *call)
{
    int64_t sizes[4] = {0}, pads[4] = {0};
    read_values(call, 1, 1, 2, 1, sizes);
    int64_t steps[4] = {sizes[0], sizes[1]};
    read_values(call, 2, 0, 2, 1, steps);
    read_values(call, 3, 1, 2, 0, pads);
    if (!is_image(call))
        return LW_NONE;
    if (2 * pads[0] > sizes[0] || 2 * pads[1] > sizes[1])
        return REFUSE("paddings is %s; accepted: at most half of kernelSize",
                      lw_array_text_at(call, 3).text);
    if (!lw_is_within(call, 7, 0, 4)) /* cubeMathType, which changes nothing */
        return LW_NONE;
    sliding s = sliding_of(sizes, steps, pads);
    s.rounds_up = INTEGER(4);
    const bool counts_margins = INTEGER(5);
    bool counts_all = !INTEGER(6);
    for (int i = 0; i < 2; i++)
        counts_all &= (counts_margins || !pads[i]) && margin_after(call, &s, i) <= pads[i];
    if (counts_all)
        return fold_patches(call, LW_Mean, &s, whole(call, 0), call->type);
    const int divisor = INTEGER(6)
                            ? whole(call, INTEGER(6))
                            : IN_TYPE(LW_F64, Mul, counted_along(call, &s, 0, counts_margins),
                                      counted_along(call, &s, 1, counts_margins));
    return IN_TYPE(LW_F64, Div, fold_patches(call, LW_Sum, &s, whole(call, 0), LW_F64), divisor);
}

static int lowest_value(const lw_call *call)
{
    if (lw_is(call->type, LW_REALS))
        return real(call, -(double)INFINITY);
    return whole(call,
                 lw_is(call->type, LW_SIGNED) ? INT64_MIN >> (64 - 8 * lw_size_of(call->type)) : 0);
}

static int max_pool(lw_call *call)
{
    int64_t sizes[4] = {0}, steps[4] = {1, 1}, pads[4] = {0}, dilations[4] = {1, 1, 1, 1};
    read_values(call, 1, 1, 2, 1, sizes);
    read_values(call, 2, 0, 2, 1, steps);
    read_values(call, 4, 0, 4, 0, pads);
    read_values(call, 5, 0, 4, 1, dilations);
    if (!is_image(call) || !lw_is_within(call, 3, 0, 0))
        return LW_NONE;
    if ((dilations[0] | dilations[1] | dilations[2] | dilations[3]) != 1)
        return REFUSE("dilations is %s; accepted: 1", lw_array_text_at(call, 5).text);
    if (pads[0] + pads[2] > sizes[0] || pads[1] + pads[3] > sizes[1])
        return REFUSE("pads is %s; accepted: for each axis, two that add up to at most kernelShape",
                      lw_array_text_at(call, 4).text);
    sliding s = sliding_of(sizes, steps, pads);
    s.rounds_up = INTEGER(6);
    return fold_patches(call, LW_Max, &s, lowest_value(call), call->type);
}

#include "aclnn/expand.h"

#include "aclnn/families/pools.def"
