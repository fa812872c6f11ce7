/* The instructions that are not elementwise. A program serves arrays of any rank, so it has axes as
 * its caller numbered them, and finds them in each shape anew. */
#include "core.h"

#include "l0/draws.h"

static bool is_along(const instruction *step) { return step->op >= DO_ALONG; }

bool is_reduction(const instruction *step)
{
    return is_along(step) && LW_ALONG_INFO[step->op - DO_ALONG].reduces;
}

long long axis_at(const instruction *step, int i)
{
    return PyLong_AsLongLong(PyTuple_GET_ITEM(step->axes, i));
}

/* How many of the step's axes are sound. As in PyTorch, rank 0 has an axis to name. */
static int find_axes(const instruction *step, int rank, lw_axes *axes)
{
    const int limit = rank ? rank : 1;
    int found = 0;
    *axes = step->axes == Py_None ? ~0U : 0;
    for (; found < step->axis_count; found++) {
        const long long axis = axis_at(step, found);
        if (axis < -limit || axis >= limit || *axes >> (axis + limit) % limit & 1)
            break;
        *axes |= 1U << (axis + limit) % limit;
    }
    *axes &= (1U << rank) - 1;
    return found;
}

lw_axes axes_in(const instruction *step, const lw_shape *shape)
{
    lw_axes axes = 0;
    find_axes(step, shape->rank, &axes);
    return axes;
}

static void raise_for_axis(const char *where, const instruction *step, int i, int rank)
{
    const int limit = rank ? rank : 1;
    const long long axis = axis_at(step, i);
    if (axis >= -limit && axis < limit) {
        PyErr_Format(PyExc_ValueError, "%s: axis is %R, which names axis %lld twice", where,
                     step->axes, (axis + limit) % limit);
        return;
    }
    PyObject *module = PyImport_ImportModule("numpy.exceptions");
    PyObject *error =
        module ? PyObject_CallMethod(module, "AxisError", "Lis", axis, rank, where) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(module);
}

static int64_t length_of_row(const lw_shape *shape, lw_axes axes)
{
    uint64_t length = 1; /* if it wraps, another axis is empty, or L0 refuses the shape */
    for (int axis = 0; axis < shape->rank; axis++)
        length *= axes >> axis & 1 ? (uint64_t)shape->dims[axis] : 1;
    return (int64_t)length;
}

static bool place_units(const instruction *step, lw_shape *shape)
{
    int64_t dims[LW_MAX_RANK];
    int rank = step->axis_count;
    for (int axis = 0; axis < shape->rank; axis++)
        rank += shape->dims[axis] != 1;
    lw_axes units = 0;
    if (rank > LW_MAX_RANK || find_axes(step, rank, &units) < step->axis_count)
        return false;
    for (int axis = 0, from = 0; axis < rank; axis++) {
        while (from < shape->rank && shape->dims[from] == 1)
            from++;
        dims[axis] = units >> axis & 1 ? 1 : shape->dims[from++];
    }
    set_shape(shape, rank, dims);
    return true;
}

static bool add_unit(const instruction *step, lw_shape *shape)
{
    const long long axis = step->axis_count ? axis_at(step, 0) : -1;
    if (axis < 0 || axis > shape->rank || shape->rank == LW_MAX_RANK)
        return false;
    memmove(shape->dims + axis + 1, shape->dims + axis,
            (size_t)(shape->rank++ - axis) * sizeof *shape->dims);
    shape->dims[axis] = 1;
    return true;
}

bool shape_after(const instruction *step, lw_shape *shape)
{
    if (step->op == DO_UNSQUEEZE)
        return add_unit(step, shape);
    if (step->op == DO_PLACE_UNITS)
        return place_units(step, shape);
    if (step->op == DO_FLATTEN) {
        set_shape(shape, 1, &(int64_t){shape->count});
        return true;
    }
    lw_axes axes = 0;
    if (find_axes(step, shape->rank, &axes) < step->axis_count)
        return false;
    if (is_sort(step))
        return shape_of_sort(step, axes, shape);
    if (step->op != DO_DROP && !is_reduction(step))
        return true;
    if (step->op != DO_DROP && !length_of_row(shape, axes))
        return false; /* which may be an error, or a warning */
    int64_t dims[LW_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!(axes >> axis & 1))
            dims[rank++] = shape->dims[axis];
        else if (step->op != DO_DROP)
            dims[rank++] = 1;
    }
    set_shape(shape, rank, dims);
    return true;
}

static int record_on_axes(aclOpExecutor *e, const instruction *step, const int *arguments,
                          const lw_shape *shape)
{
    int x = arguments[0];
    lw_axes axes = 0;
    const int found = find_axes(step, shape->rank, &axes);
    if (found < step->axis_count) {
        raise_for_axis(e->where, step, found, shape->rank);
        return LW_REFUSE(e, "axis %lld is out of bounds, or repeated", axis_at(step, found));
    }
    if (step->op >= DO_TAKE_ALONG && step->op <= DO_ARGSORT)
        return record_order(e, step, arguments, axes);
    if (step->op == DO_DROP)
        return lw_drop_axes(e, x, axes);
    if (step->op == DO_COUNT)
        return lw_constant(e, &(double){(double)length_of_row(shape, axes)}, LW_F64);
    if (step->op == DO_FLIP) {
        for (int axis = 0; axis < shape->rank; axis++)
            if (axes >> axis & 1 && shape->dims[axis] > 1)
                x = lw_slice(e, x, axis, shape->dims[axis] - 1, shape->dims[axis], -1);
        return x;
    }
    double parameter = 0;
    memcpy(&parameter, step->value, sizeof parameter);
    return lw_along(e, step->op - DO_ALONG, x, axes, parameter, step->wanted);
}

static int record_draw(aclOpExecutor *e, const instruction *step, const int *arguments)
{
    enum { SEED, OFFSET, FIRST, SECOND, MODEL };
    const lw_shape shape = *lw_shape_of(e, arguments[MODEL]);
    const lw_counters counters =
        lw_counters_in_order(e, shape.rank, shape.dims, arguments[SEED], arguments[OFFSET]);
    return lw_sample(e, step->op == DO_UNIFORM ? LW_OP_Uniform : LW_OP_Normal, counters,
                     arguments[FIRST], arguments[SECOND], step->type);
}

int record_along(aclOpExecutor *e, const instruction *step, const int *arguments)
{
    const bool has_model = step->op >= DO_RESHAPE_AS && step->op <= DO_SUM_AS;
    const int x = arguments[0], number = e->nodes.at[arguments[has_model]].shape;
    lw_shape shape = e->shapes.at[number]; /* a copy, since recording may move the list */
    switch (step->op) {
    case DO_SUM_AS: return lw_sum_to(e, x, number, step->type);
    case DO_EXPAND_AS: return lw_expand(e, x, shape.rank, shape.dims);
    case DO_RESHAPE_AS: return lw_reshape(e, x, shape.rank, shape.dims);
    case DO_UNIFORM:
    case DO_NORMAL: return record_draw(e, step, arguments);
    case DO_PLACE_UNITS:
    case DO_FLATTEN:
        return shape_after(step, &shape) ? lw_reshape(e, x, shape.rank, shape.dims)
                                         : LW_REFUSE(e, "the new axes do not fit the shape");
    default: return record_on_axes(e, step, arguments, &shape);
    }
}
