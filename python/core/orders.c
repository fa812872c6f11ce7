/* The instructions that sort, and the two that carry a sort's gradients. Each has one axis. */
#include "core.h"

#include "l0/indices.h"
#include "l0/orders.h"
#include "l0/scatters.h"

typedef struct {
    bool descending;
    int64_t k;
} ranks;

static ranks ranks_of(const instruction *step, int64_t length)
{
    int64_t constant = 0;
    memcpy(&constant, step->value, sizeof constant);
    return (ranks){constant & 1, constant < 0 ? length : constant / 2};
}

bool shape_of_sort(const instruction *step, lw_axes axes, lw_shape *shape)
{
    if (!axes)
        return false;
    lw_shape before = *shape;
    int64_t *length = &before.dims[__builtin_ctz(axes)];
    const int64_t k = ranks_of(step, *length).k;
    if (k > *length)
        return false;
    *length = k;
    set_shape(shape, before.rank, before.dims);
    return true;
}

static int put_along(aclOpExecutor *e, int values, int indices, int model, int axis)
{
    const lw_shape shape = *lw_shape_of(e, model);
    const int zeros = lw_zeros(e, e->nodes.at[values].type, shape.rank, shape.dims);
    return lw_scatter(e, zeros, axis, indices, values);
}

int record_order(aclOpExecutor *e, const instruction *step, const int *arguments, lw_axes axes)
{
    if (!axes)
        return LW_REFUSE(e, "a sort needs an axis");
    const int x = arguments[0], axis = __builtin_ctz(axes);
    if (step->op == DO_TAKE_ALONG)
        return lw_gather(e, x, axis, arguments[1]);
    if (step->op == DO_PUT_ALONG)
        return put_along(e, x, arguments[1], arguments[2], axis);
    const ranks wanted = ranks_of(step, lw_shape_of(e, x)->dims[axis]);
    const lw_sorted sorted = lw_top_k(e, x, axis, wanted.k, wanted.descending);
    return step->op == DO_SORT ? sorted.values : sorted.indices;
}
