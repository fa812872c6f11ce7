/* The instructions that take views. Their lengths and bounds are further arguments, each a constant or
 * an input that is an int, so that one program serves arrays of any size. */
#include "core.h"

#include "l0/views.h"

int64_t number_at(const aclOpExecutor *e, int node)
{
    int64_t number = 0;
    memcpy(&number, e->ports.at[e->nodes.at[node].port].constant, sizeof number);
    return number;
}

/* One length may be -1, for whatever is left. */
static int reshape(aclOpExecutor *e, int x, int rank, int64_t *dims)
{
    int64_t left = lw_shape_of(e, x)->count;
    for (int axis = 0; axis < rank; axis++)
        left /= dims[axis] > 0 ? dims[axis] : 1;
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = dims[axis] == -1 ? left : dims[axis];
    return lw_reshape(e, x, rank, dims);
}

/* A length of -1 keeps that of x. */
static int expand(aclOpExecutor *e, int x, int rank, int64_t *dims)
{
    const lw_shape *shape = lw_shape_of(e, x);
    for (int back = 1; back <= rank && back <= shape->rank; back++)
        if (dims[rank - back] == -1)
            dims[rank - back] = shape->dims[shape->rank - back];
    return lw_expand(e, x, rank, dims);
}

/* The bounds are the start, the stop and the step of a slice of Python's. */
static int slice(aclOpExecutor *e, int x, int64_t axis, const int64_t *bounds)
{
    const lw_shape *shape = lw_shape_of(e, x);
    Py_ssize_t start = bounds[0], stop = bounds[1];
    if (axis < 0 || axis >= shape->rank || bounds[2] < 1)
        return LW_REFUSE(e, "the slice does not fit the shape");
    const Py_ssize_t count = PySlice_AdjustIndices(shape->dims[axis], &start, &stop, bounds[2]);
    return lw_slice(e, x, (int)axis, start, count, bounds[2]);
}

static int unsqueeze(aclOpExecutor *e, int x, const instruction *step)
{
    lw_shape shape = *lw_shape_of(e, x);
    return shape_after(step, &shape) ? lw_reshape(e, x, shape.rank, shape.dims)
                                     : LW_REFUSE(e, "the new axis does not fit the shape");
}

/* False unless the step names each axis once. */
static bool read_order(const instruction *step, int rank, int *order)
{
    lw_axes seen = 0;
    for (int i = 0; step->axis_count == rank && i < rank; i++) {
        const long long axis = axis_at(step, i);
        if (axis < 0 || axis >= rank)
            return false;
        order[i] = (int)axis;
        seen |= 1U << axis;
    }
    return seen == (1U << rank) - 1;
}

int record_shaping(aclOpExecutor *e, const instruction *step, const int *arguments)
{
    const int x = arguments[0], count = step->arity - 1;
    const int64_t axis = step->axis_count ? axis_at(step, 0) : -1;
    int64_t numbers[LW_MAX_RANK] = {0};
    int order[LW_MAX_RANK];
    for (int i = 0; i < count; i++) {
        const lw_node *node = &e->nodes.at[arguments[i + 1]];
        if (!node->weak || node->type != LW_I64)
            return LW_REFUSE(e, "a length or a bound of a view is not an int");
        numbers[i] = number_at(e, arguments[i + 1]);
    }
    switch (step->op) {
    case DO_RESHAPE: return reshape(e, x, count, numbers);
    case DO_EXPAND: return expand(e, x, count, numbers);
    case DO_SLICE: return slice(e, x, axis, numbers);
    case DO_UNSQUEEZE: return unsqueeze(e, x, step);
    default: break;
    }
    if (!read_order(step, lw_shape_of(e, x)->rank, order))
        return LW_REFUSE(e, "the order does not name each axis once");
    return step->op == DO_PERMUTE ? lw_permute(e, x, order) : x;
}
