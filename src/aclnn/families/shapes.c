/* Entries that copy a view of a tensor, or joins of views. */
#include <inttypes.h>
#include <limits.h>

#include "aclnn/recipe.h"
#include "l0/joins.h"

static int permuted_by(const lw_call *call, int x, int parameter)
{
    if (call->e->status)
        return LW_NONE;
    int rank = lw_shape_of(call->e, x)->rank, axes[LW_MAX_RANK] = {0};
    const int64_t *listed = lw_values_at(call, parameter, rank, rank, &rank);
    lw_axes_of(call->e, x, listed, (uint64_t)rank, lw_name_at(call, parameter));
    for (int i = 0; i < rank; i++)
        axes[i] = lw_axis_of(call->e, x, listed[i], lw_name_at(call, parameter));
    return lw_permute(call->e, x, axes);
}

static int permute(lw_call *call) { return permuted_by(call, VALUE(0), 1); }

static int permute_and_reshape(lw_call *call)
{
    int rank = 0;
    const int64_t *dims = lw_values_at(call, 2, 0, LW_USUAL_MAX_RANK, &rank);
    if (INTEGER(3))
        return lw_reshape(call->e, permuted_by(call, VALUE(0), 1), rank, dims);
    return permuted_by(call, lw_reshape(call->e, VALUE(0), rank, dims), 1);
}

static int shuffle_channels(lw_call *call)
{
    if (!lw_has_rank(call, 0, 3, 7))
        return LW_NONE;
    const aclTensor *x = TENSOR(0);
    const int64_t groups = INTEGER(1);
    if (groups < 1 || x->dims[1] % groups)
        return REFUSE("groups is %" PRId64 "; accepted: a divisor of %" PRId64
                      ", the channels of self",
                      groups, x->dims[1]);
    int64_t dims[LW_MAX_RANK] = {x->dims[0], groups, x->dims[1] / groups};
    memcpy(dims + 3, x->dims + 2, (x->rank - 2) * sizeof *dims);
    const int grouped = lw_reshape(call->e, VALUE(0), (int)x->rank + 1, dims);
    const int shuffled = lw_permute(call->e, grouped, (int[]){0, 2, 1, 3, 4, 5, 6, 7});
    return lw_reshape(call->e, shuffled, (int)x->rank, x->dims);
}

static int flatten(lw_call *call)
{
    const int axis = axis_at(call, 1);
    if (axis == LW_NONE)
        return LW_NONE;
    const lw_shape *shape = lw_shape_of(call->e, VALUE(0));
    const lw_axes rows = (1U << axis) - 1;
    return lw_reshape(call->e, VALUE(0), 2,
                      (int64_t[]){lw_length_along(shape, rows), lw_length_along(shape, ~rows)});
}

static int expand(lw_call *call)
{
    int rank = 0;
    const int64_t *dims = lw_values_at(call, 1, (int)TENSOR(0)->rank, LW_USUAL_MAX_RANK, &rank);
    return lw_expand(call->e, VALUE(0), rank, dims);
}

/* Gives each of `rank` axes, of which self has the last, another of counts[i] beside it, and merges the two.
 * That is the outer one for a tiling. */
static int repeated(const lw_call *call, int rank, const int64_t *counts, bool tiles)
{
    const int missing = rank - (int)TENSOR(0)->rank;
    int64_t own[LW_MAX_RANK], spread[LW_MAX_RANK], merged[LW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        const int64_t length = axis < missing ? 1 : TENSOR(0)->dims[axis - missing];
        const int old = 2 * axis + tiles, added = 2 * axis + !tiles;
        own[old] = spread[old] = length;
        own[added] = 1;
        spread[added] = counts[axis];
        if (counts[axis] < 0 || __builtin_mul_overflow(length, counts[axis], &merged[axis]))
            return REFUSE("repeats has %" PRId64 " for an axis of length %" PRId64
                          "; accepted: 0 or more, with a product below 2^63",
                          counts[axis], length);
    }
    const int x = lw_reshape(call->e, VALUE(0), 2 * rank, own);
    return lw_reshape(call->e, lw_expand(call->e, x, 2 * rank, spread), rank, merged);
}

static int tile(lw_call *call)
{
    int rank = 0;
    const int64_t *counts = lw_values_at(call, 1, (int)TENSOR(0)->rank, LW_USUAL_MAX_RANK, &rank);
    const int tiled = counts ? repeated(call, rank, counts, true) : LW_NONE;
    if (tiled == LW_NONE || (lw_shape_of(call->e, tiled)->count && TENSOR(2)->count))
        return tiled;
    lw_skip_tensor(call->e, TENSOR(2), "out"); /* CANN checks no shape if either is empty */
    return LW_NONE;
}

static int repeat_slices(lw_call *call)
{
    if (!lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK))
        return LW_NONE;
    const int axis = axis_at(call, 2);
    int64_t counts[LW_USUAL_MAX_RANK];
    for (int i = 0; i < LW_USUAL_MAX_RANK; i++)
        counts[i] = i == axis ? INTEGER(1) : 1;
    const int result = repeated(call, (int)TENSOR(0)->rank, counts, false);
    if (result != LW_NONE && INTEGER(3) != lw_shape_of(call->e, result)->dims[axis])
        return REFUSE("outputSize is %" PRId64 "; accepted: %" PRId64, INTEGER(3),
                      lw_shape_of(call->e, result)->dims[axis]);
    return result;
}

static int roll(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const aclTensor *x = TENSOR(0);
    int count = 0;
    const int64_t *dims = lw_values_at(call, 2, 0, x->rank ? INT_MAX : 0, &count);
    const int64_t *shifts = lw_values_at(call, 1, count ? count : 1, count ? count : 1, &(int){0});
    if (!shifts || !x->count)
        return VALUE(0);
    if (!count)
        return lw_reshape(e, lw_roll(e, lw_reshape(e, VALUE(0), 1, &x->count), 0, *shifts),
                          (int)x->rank, x->dims);
    int64_t totals[LW_USUAL_MAX_RANK] = {0};
    for (int i = 0; i < count; i++) {
        const int axis = lw_axis_of(e, VALUE(0), dims[i], "dims");
        if (axis == LW_NONE)
            return LW_NONE;
        totals[axis] = (totals[axis] + shifts[i] % x->dims[axis]) % x->dims[axis];
    }
    int rolled = VALUE(0);
    for (int axis = (int)x->rank - 1; axis >= 0; axis--)
        rolled = lw_roll(e, rolled, axis, totals[axis]);
    return rolled;
}

/* Indices along one axis. */
typedef struct {
    int64_t start, count, step;
} range;

static int64_t bound_within(int64_t bound, int64_t length, int64_t step)
{
    const int64_t least = step < 0 ? -1 : 0, most = length + least;
    bound += bound < 0 ? length : 0;
    return bound < least ? least : bound > most ? most : bound;
}

/* start:end:step, as in Python. The step is not 0. */
static range python_range(int64_t length, int64_t start, int64_t end, int64_t step)
{
    start = bound_within(start, length, step);
    end = bound_within(end, length, step);
    if (step < 0)
        return (range){start, end < start ? (end - start + 1) / step + 1 : 0, step};
    return (range){start, end > start ? (end - start - 1) / step + 1 : 0, step};
}

static int sliced(const lw_call *call, int x, int axis, range r)
{
    return lw_slice(call->e, x, axis, r.start, r.count, r.step);
}

static bool is_positive(const lw_call *call, int parameter, int64_t step)
{
    if (step < 1)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s gives a step of %" PRId64 "; accepted: 1 or more",
                  lw_name_at(call, parameter), step);
    return step >= 1 && !call->e->status;
}

static int slice_one_axis(lw_call *call)
{
    lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK);
    const int axis = axis_at(call, 1);
    if (!is_positive(call, 4, INTEGER(4)))
        return LW_NONE;
    return sliced(call, VALUE(0), axis,
                  python_range(TENSOR(0)->dims[axis], INTEGER(2), INTEGER(3), INTEGER(4)));
}

/* A range for each axis of the first tensor, from the arrays at these places. The ends follow the starts. */
static bool read_ranges(const lw_call *call, int starts_at, int axes_at, int steps_at,
                        range *ranges)
{
    static const int64_t IN_ORDER[LW_USUAL_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    const aclTensor *x = TENSOR(0);
    int count = 0, step_count = 0;
    const int64_t *starts = lw_values_at(call, starts_at, 0, (int)x->rank, &count);
    const int64_t *ends = lw_values_at(call, starts_at + 1, count, count, &count);
    const int64_t *steps = lw_values_at(call, steps_at, 0, INT_MAX, &step_count);
    uint64_t listed = 0;
    lw_items_of(call->arguments[axes_at].array, &listed);
    const int64_t *axes = !listed && lw_role_at(call, axes_at) & LW_OPTIONAL
                              ? IN_ORDER
                              : lw_values_at(call, axes_at, count, count, &count);
    lw_axes_of(call->e, VALUE(0), axes, (uint64_t)count, lw_name_at(call, axes_at));
    for (uint64_t axis = 0; axis < x->rank; axis++)
        ranges[axis] = (range){0, x->dims[axis], 1};
    for (int i = 0; i < count && is_positive(call, steps_at, i < step_count ? steps[i] : 1); i++) {
        const int axis = lw_axis_of(call->e, VALUE(0), axes[i], "");
        ranges[axis] =
            python_range(x->dims[axis], starts[i], ends[i], i < step_count ? steps[i] : 1);
    }
    return !call->e->status;
}

static int slice_axes(lw_call *call)
{
    range ranges[LW_USUAL_MAX_RANK];
    if (!read_ranges(call, 1, 3, 4, ranges))
        return LW_NONE;
    int x = VALUE(0);
    for (int axis = 0; axis < (int)TENSOR(0)->rank; axis++)
        x = sliced(call, x, axis, ranges[axis]);
    return x;
}

/* Writes the slice alone. */
static int assign_slice(lw_call *call)
{
    range r[LW_USUAL_MAX_RANK] = {{0}};
    if (!lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK) || !read_ranges(call, 2, 5, 4, r))
        return LW_NONE;
    const int rank = (int)TENSOR(0)->rank;
    int64_t dims[LW_USUAL_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = r[axis].count;
    if (!lw_has_shape(call, 1, rank, dims))
        return LW_NONE;
    int port = lw_open_output(call->e, TENSOR(0), "varRef");
    for (int axis = 1; axis < rank; axis++)
        port = lw_slice_output(call->e, port, axis, r[axis].start, r[axis].count, r[axis].step);
    lw_write_slice(call->e, VALUE(1), port, 0, r[0].start, r[0].count, r[0].step);
    return LW_NONE;
}

/* The parameters of StridedSlice. */
enum { BEGIN = 1, END, STRIDES, BEGIN_MASK, END_MASK, ELLIPSIS_MASK, NEW_AXIS_MASK, SHRINK_MASK };
enum { MOST_ITEMS = 2 * LW_USUAL_MAX_RANK + 1 };

static bool has_bit(const lw_call *call, int mask, int item)
{
    return (uint64_t)INTEGER(mask) >> item & 1;
}

static range range_of_item(const lw_call *call, int item, int64_t length, int64_t begin,
                           int64_t end, int64_t step)
{
    const bool shrinks = has_bit(call, SHRINK_MASK, item);
    if (shrinks ? step < 1 : !step)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "strides[%d] is %" PRId64 "; accepted: %s",
                  item, step, shrinks ? "1 or more, for an axis that is shrunk" : "any but 0");
    if (shrinks && (begin < -length || begin >= length))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "begin[%d] is %" PRId64 ", which is outside an axis of length %" PRId64, item,
                  begin, length);
    if (shrinks || !step)
        return (range){begin < 0 ? begin + length : begin, 1, 1};
    if (has_bit(call, BEGIN_MASK, item))
        begin = step < 0 ? INT64_MAX : INT64_MIN;
    if (has_bit(call, END_MASK, item))
        end = step < 0 ? INT64_MIN : INT64_MAX;
    return python_range(length, begin, end, step);
}

static int index_by_items(lw_call *call)
{
    const aclTensor *self = TENSOR(0);
    int items = 0;
    const int64_t *begin = lw_values_at(call, BEGIN, 0, MOST_ITEMS, &items),
                  *end = lw_values_at(call, END, items, items, &items),
                  *strides = lw_values_at(call, STRIDES, items, items, &items);
    if (__builtin_popcountll((uint64_t)INTEGER(ELLIPSIS_MASK)) > 1)
        return REFUSE("ellipsisMask is %" PRId64 "; accepted: at most one bit",
                      INTEGER(ELLIPSIS_MASK));
    int spare = (int)self->rank; /* the axes that no item names */
    for (int i = 0; i < items; i++)
        spare -= !has_bit(call, ELLIPSIS_MASK, i) && !has_bit(call, NEW_AXIS_MASK, i);
    if (spare < 0)
        return REFUSE("begin has items for %d axes, but self has shape %s", (int)self->rank - spare,
                      lw_shape_text_at(call, 0).text);
    int64_t dims[LW_USUAL_MAX_RANK + MOST_ITEMS];
    int x = VALUE(0), axis = 0, rank = 0;
    for (int i = 0; i <= items; i++) {
        if (i == items || has_bit(call, ELLIPSIS_MASK, i)) {
            for (; spare; spare--)
                dims[rank++] = self->dims[axis++];
        } else if (has_bit(call, NEW_AXIS_MASK, i)) {
            dims[rank++] = 1;
        } else {
            const range r = range_of_item(call, i, self->dims[axis], begin[i], end[i], strides[i]);
            x = sliced(call, x, axis++, r);
            if (!has_bit(call, SHRINK_MASK, i))
                dims[rank++] = r.count;
        }
    }
    return lw_reshape(call->e, x, rank, dims);
}

static int is_the_scalar(lw_call *call)
{
    return INTEGER(3) ? DO(Ne, VALUE(0), VALUE(1)) : DO(Eq, VALUE(0), VALUE(1));
}

static int scale_and_shift(lw_call *call)
{
    const aclTensor *x = TENSOR(0), *scale = TENSOR(1);
    lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK);
    const int axis = axis_at(call, 3);
    if (axis == LW_NONE || (TENSOR(2) && !lw_has_shape_of(call, 2, 1)))
        return LW_NONE;
    const int rest = (int)x->rank - axis;
    const bool from_blob = INTEGER(5), is_single = scale->rank <= 1 && scale->count == 1;
    if (INTEGER(4) < -1 || (from_blob && INTEGER(4) > rest))
        return REFUSE("numAxes is %" PRId64 "; accepted: -1 to %d", INTEGER(4), rest);
    int count = is_single ? 0 : (int)scale->rank;
    if (from_blob)
        count = INTEGER(4) < 0 ? rest : (int)INTEGER(4);
    if ((count || !is_single) &&
        !lw_has_shape(call, 1, count < rest ? count : rest, x->dims + axis))
        return LW_NONE;
    const lw_axes trailing = ((1U << (rest - count)) - 1) << count;
    const int factor = count ? lw_add_axes(call->e, VALUE(1), trailing) : VALUE(1);
    if (!TENSOR(2))
        return DO(Mul, VALUE(0), factor);
    return DO(MulAdd, VALUE(0), factor,
              count ? lw_add_axes(call->e, VALUE(2), trailing) : VALUE(2));
}

#include "aclnn/expand.h"

#include "aclnn/families/shapes.def"
