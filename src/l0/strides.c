/* The arithmetic of views. */
#include <inttypes.h>

#include "l0/views.h"

lw_view lw_row_major_view(const aclOpExecutor *e, int shape)
{
    const lw_shape *s = &e->shapes.at[shape];
    lw_view view = {.shape = shape};
    int64_t stride = s->count && s->count < INT64_MAX;
    for (int axis = s->rank - 1; axis >= 0; stride *= s->dims[axis--])
        view.strides[axis] = s->dims[axis] == 1 ? 0 : stride;
    return view;
}

bool lw_slice_view(aclOpExecutor *e, int shape, int axis, int64_t start, int64_t count,
                   int64_t step, lw_view *view)
{
    lw_shape sliced = e->shapes.at[shape];
    const int64_t length = axis < sliced.rank ? sliced.dims[axis] : 0;
    const __int128_t last = start + ((__int128_t)count - 1) * step;
    const bool is_inside = start >= 0 && start < length && last >= 0 && last < length;
    if (axis >= sliced.rank || count < 0 || !step || (count && !is_inside)) {
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "a slice of %" PRId64 " elements from %" PRId64 " in steps of %" PRId64
                  " does not fit axis %d of shape %s",
                  count, start, step, axis, lw_text_of_shape(e, shape).text);
        return false;
    }
    e->uses_axes = true;
    *view = lw_row_major_view(e, shape);
    view->offset = count ? start * view->strides[axis] : 0;
    view->strides[axis] *= count > 1 ? step : 0;
    sliced.dims[axis] = count;
    view->shape = lw_shape_number(e, sliced.dims, sliced.rank);
    return !e->status;
}

static bool fits(const lw_patch *p, int64_t length)
{
    return p->size > 0 && p->step > 0 && p->dilation > 0 &&
           (__int128_t)(p->size - 1) * p->dilation < length;
}

bool lw_unfolding_view(aclOpExecutor *e, int shape, int first, int count, const lw_patch *patches,
                       lw_view *view)
{
    lw_shape unfolded = e->shapes.at[shape];
    if (unfolded.rank < first + count || unfolded.rank + count > LW_MAX_RANK) {
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "shape %s has rank %d; accepted: %d to %d",
                  lw_text_of_shape(e, shape).text, unfolded.rank, first + count,
                  LW_MAX_RANK - count);
        return false;
    }
    *view = lw_row_major_view(e, shape);
    for (int axis = first; axis < first + count; axis++) {
        const lw_patch *p = &patches[axis - first];
        if (!fits(p, unfolded.dims[axis])) {
            lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                      "patches of size %" PRId64 ", step %" PRId64 " and dilation %" PRId64
                      " do not fit axis %d of shape %s",
                      p->size, p->step, p->dilation, axis, lw_text_of_shape(e, shape).text);
            return false;
        }
        const int64_t places =
            (unfolded.dims[axis] - 1 - (p->size - 1) * p->dilation) / p->step + 1;
        view->strides[unfolded.rank] = p->size > 1 ? view->strides[axis] * p->dilation : 0;
        view->strides[axis] *= places > 1 ? p->step : 0;
        unfolded.dims[axis] = places;
        unfolded.dims[unfolded.rank++] = p->size;
    }
    view->shape = lw_shape_number(e, unfolded.dims, unfolded.rank);
    return !e->status;
}

/* An axis of the source, with the least and the greatest index that the view reaches along it. */
typedef struct {
    int64_t length, stride, low, high;
} reach;

/* Innermost first, and merged wherever the strides allow. */
static int list_axes(const lw_shape *source, const int64_t *strides, reach *axes)
{
    int count = 0;
    for (int axis = source->rank - 1; axis >= 0; axis--) {
        if (source->dims[axis] == 1)
            continue;
        if (count && strides[axis] == axes[count - 1].stride * axes[count - 1].length)
            axes[count - 1].length *= source->dims[axis];
        else
            axes[count++] = (reach){source->dims[axis], strides[axis], 0, 0};
    }
    return count;
}

/* Splits a distance in row-major order into one along each axis, and widens their reach by so many
 * times that. Returns the distance in memory. */
static int64_t travel(reach *axes, int count, int64_t distance, int64_t times)
{
    int64_t in_memory = 0;
    for (reach *axis = axes; axis < axes + count; axis++) {
        const int64_t digit = distance % axis->length;
        distance /= axis->length;
        in_memory += digit * axis->stride;
        *(digit < 0 ? &axis->low : &axis->high) += digit * times;
    }
    return in_memory;
}

/* Strides express the view if no index of the source ever carries into the next. */
bool lw_lay_view_over(const aclOpExecutor *e, const lw_view *view, int shape, const int64_t *given,
                      lw_view *laid)
{
    reach axes[LW_MAX_RANK];
    const int count = list_axes(&e->shapes.at[shape], given, axes);
    const lw_shape *viewed = &e->shapes.at[view->shape];
    *laid = (lw_view){.shape = view->shape, .offset = travel(axes, count, view->offset, 1)};
    for (int i = 0; i < count; i++)
        axes[i].low = axes[i].high;
    for (int axis = 0; axis < viewed->rank; axis++)
        laid->strides[axis] = travel(axes, count, view->strides[axis], viewed->dims[axis] - 1);
    bool inside = true;
    for (int i = 0; i < count; i++)
        inside &= axes[i].low >= 0 && axes[i].high < axes[i].length;
    return inside;
}

bool lw_lay_view_over_port(const aclOpExecutor *e, const lw_view *view, int shape, int port,
                           lw_view *laid)
{
    const lw_port *p = &e->ports.at[port];
    int64_t strides[LW_MAX_RANK] = {0};
    lw_strides_of(e, p, strides + (e->shapes.at[shape].rank - e->shapes.at[p->shape].rank));
    return lw_lay_view_over(e, view, shape, strides, laid);
}
