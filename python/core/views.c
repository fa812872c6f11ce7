/* Views of pending values. A view of a step is that step on the same view of its arguments, so it needs
 * no pass of its own. _operators.py takes the views of the arrays. */
#include "fuse.h"

enum {
    LEAST_ELEMENTS = 16384, /* fewer are quicker to compute */
    MOST_REPEATED_COST = 24 /* of the steps that several views each compute again */
};

// NOLINTBEGIN(misc-no-recursion): keys are shallow, and a graph has fewer than ROOM_FOR_VALUES steps
static bool is_plain_int(PyObject *x) { return x == Py_None || PyLong_CheckExact(x); }

bool is_basic_index(PyObject *key)
{
    if (PySlice_Check(key)) {
        const PySliceObject *slice = (PySliceObject *)key;
        return is_plain_int(slice->start) && is_plain_int(slice->stop) && is_plain_int(slice->step);
    }
    if (!PyTuple_CheckExact(key))
        return is_plain_int(key) || key == Py_Ellipsis;
    bool basic = !Py_EnterRecursiveCall("");
    if (!basic) {
        PyErr_Clear();
        return false;
    }
    for (Py_ssize_t i = 0; basic && i < PyTuple_GET_SIZE(key); i++)
        basic = is_basic_index(PyTuple_GET_ITEM(key, i));
    Py_LeaveRecursiveCall();
    return basic;
}

/* The values under a stand-in that have axes, each after its arguments. It holds them. */
typedef struct {
    int count, arrays;
    int64_t cost;
    bool is_elementwise;
    value *at[ROOM_FOR_VALUES];
} walk;

static void walk_from(walk *w, value *v, unsigned visit)
{
    if (v->visit == visit || !v->shape.rank)
        return;
    v->visit = visit;
    for (int a = 0; v->role == STEP && a < v->program->input_count; a++)
        walk_from(w, v->arguments[a], visit);
    w->cost += v->role == STEP ? v->program->cost : 0;
    w->is_elementwise &= v->role != STEP || v->program->is_elementwise;
    w->arrays += v->role != STEP;
    v->place = w->count;
    (w->at[w->count++] = v)->references++;
}
// NOLINTEND(misc-no-recursion)

static void end_walk(walk *w)
{
    while (w->count)
        release(w->at[--w->count]);
}

/* False if the stand-in is better computed. A gradient needs it to be, as store.c explains. */
static bool start_walk(walk *w, const stand_in *x)
{
    w->count = w->arrays = 0;
    w->cost = 0;
    w->is_elementwise = true;
    if (!x || !is_open(x->session) || x->real || x->home || x->value->role != STEP ||
        x->value->requires_grad || x->value->shape.count < LEAST_ELEMENTS)
        return false;
    walk_from(w, x->value, new_visit());
    return w->is_elementwise && x->session->values + w->count <= MOST_VALUES &&
           x->session->arrays + w->arrays <= MOST_ARRAYS &&
           (!x->value->viewed_before || w->cost <= MOST_REPEATED_COST);
}

static PyObject *array_of(const value *v)
{
    operand o;
    PyObject *keeper = NULL;
    const bool sound = look_at_value(v, &o, &keeper);
    Py_XDECREF(keeper);
    if (!sound || v->role == BORROWED)
        return sound ? Py_NewRef(v->object) : NULL;
    PyObject *dtype = PyObject_CallMethod((PyObject *)v->library, "dtype_at", "i", v->type);
    PyObject *lent = dtype ? PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)dtype, o.rank,
                                                  o.dims, o.strides, o.data, 0, NULL)
                           : NULL;
    PyObject *copy = lent ? PyArray_NewCopy((PyArrayObject *)lent, NPY_KEEPORDER) : NULL;
    Py_XDECREF(lent);
    return copy;
}

/* arrays_under(x): a list of those with axes that x is made from, or None. */
PyObject *arrays_under(PyObject *module, PyObject *x)
{
    (void)module;
    walk w;
    PyObject *arrays = start_walk(&w, stand_in_of(x)) ? PyList_New(0) : Py_NewRef(Py_None);
    for (int i = 0; arrays && arrays != Py_None && i < w.count; i++) {
        if (w.at[i]->role == STEP)
            continue;
        PyObject *array = array_of(w.at[i]);
        if (!array || PyList_Append(arrays, array))
            Py_CLEAR(arrays);
        Py_XDECREF(array);
    }
    end_walk(&w);
    return arrays;
}

/* follows_rows(x): whether x is pending and row-major, and comes from a step along axes. No view can
 * pass through that, but a change of the axes of length 1 can be a step of its own. */
PyObject *follows_rows(PyObject *module, PyObject *x)
{
    (void)module;
    const stand_in *s = stand_in_of(x);
    const value *v = s && !s->real ? s->value : NULL;
    return PyBool_FromLong(v && v->role == STEP && v->follows_rows && is_row_major(v));
}

static bool has_falling_strides(const operand *o)
{
    int64_t inner = 0;
    for (int axis = o->rank - 1; axis >= 0; axis--) {
        if (o->dims[axis] > 1 && llabs(o->strides[axis]) <= inner)
            return false;
        inner = o->dims[axis] > 1 ? llabs(o->strides[axis]) : inner;
    }
    return true;
}

/* lies_row_major(x): whether x is a plain NumPy array with axes, or a stand-in for one, whose axes are in
 * that order in memory. */
PyObject *lies_row_major(PyObject *module, PyObject *x)
{
    (void)module;
    const stand_in *s = stand_in_of(x);
    if (s && (s->library != numpy_library || !is_open(s->session)))
        Py_RETURN_FALSE;
    if (s && !s->real)
        return PyBool_FromLong(s->value->shape.rank && is_row_major(s->value));
    operand o;
    return PyBool_FromLong(look_quickly(s ? s->real : x, &o) && o.kind / SORT_STRIDE == ARRAY &&
                           o.rank && o.rank <= LW_MAX_RANK && has_falling_strides(&o));
}

/* is_contiguous(x): whether x is an array or a tensor that is dense and row-major, or a stand-in for one. It
 * computes nothing. */
PyObject *is_contiguous(PyObject *module, PyObject *x)
{
    (void)module;
    const stand_in *s = stand_in_of(x);
    if (s && !s->real)
        return PyBool_FromLong(s->value && is_row_major(s->value));
    operand o;
    bool is = look_quickly(s ? s->real : x, &o);
    int64_t dense = is ? lw_size_of(o.type) : 0;
    for (int axis = is && o.strides ? o.rank - 1 : -1; axis >= 0; dense *= o.dims[axis--])
        is &= o.dims[axis] == 1 || o.strides[axis] * o.unit == dense;
    return PyBool_FromLong(is);
}

/* can_be_replaced(x): whether x is pending and row-major, and can take a new value unnoticed. A loop over
 * its rows or elements soon ends that, since it is quicker on an array. */
PyObject *can_be_replaced(PyObject *module, PyObject *x)
{
    (void)module;
    enum { MOST_JOINTS = 8 };
    const stand_in *s = stand_in_of(x);
    const bool is_free =
        s && is_open(s->session) && !s->real && !s->views && !s->parent && !s->home;
    return PyBool_FromLong(is_free && s->value->role == STEP && s->value->joints < MOST_JOINTS &&
                           is_row_major(s->value));
}

/* replay(x, views): x's steps on these in place of its arrays, or NotImplemented. */
PyObject *replay(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *face = NULL, *views = NULL;
    if (!PyArg_ParseTuple(arguments, "OO!", &face, &PyTuple_Type, &views))
        return NULL;
    stand_in *x = stand_in_of(face);
    const int count = (int)PyTuple_GET_SIZE(views);
    if (!x || !is_open(x->session) || count > MOST_ARRAYS)
        Py_RETURN_NOTIMPLEMENTED;
    value *arrays[MOST_ARRAYS] = {NULL}, *made[ROOM_FOR_VALUES] = {NULL};
    bool going = count > 0;
    for (int i = 0; going && i < count; i++)
        going = (arrays[i] = new_array_value(x->session, x->library, PyTuple_GET_ITEM(views, i))) &&
                arrays[i]->shape.rank;

    walk w;
    going = start_walk(&w, going ? x : NULL) && w.arrays == count;
    value *const *next = arrays;
    for (int i = 0; going && i < w.count; i++) {
        const value *v = w.at[i];
        if (v->role != STEP) {
            made[i] = *next++; /* and the reference */
            continue;
        }
        value *given[MOST_ARGUMENTS];
        for (int a = 0; a < v->program->input_count; a++)
            given[a] = v->arguments[a]->shape.rank ? made[v->arguments[a]->place] : v->arguments[a];
        if ((going = (made[i] = new_step(x->session, v->program, given, &made[0]->shape))))
            made[i]->is_inference = v->is_inference;
        if (going && x->session->journal)
            journal_step(made[i], v);
    }
    value *view = going ? made[w.count - 1] : NULL;
    if (view) {
        view->references++;
        x->value->viewed_before = true;
    }
    for (int i = 0; i < w.count; i++)
        release(made[i]);
    while (next < arrays + count)
        release(*next++);
    end_walk(&w);
    if (view)
        return pending_stand_in(view);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
}

/* mark_view(view, parent, take): whether both are pending, and the first is now a view of the second.
 * One with a home has no pending views, since those rely on its getting an array once it is computed. */
PyObject *mark_view(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *faces[2] = {NULL}, *take = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO", &faces[0], &faces[1], &take))
        return NULL;
    stand_in *view = stand_in_of(faces[0]), *parent = stand_in_of(faces[1]);
    if (!view || !parent || !view->session || view->session != parent->session || view->real ||
        parent->real || parent->home)
        Py_RETURN_FALSE;
    view->value->owner = NULL;
    view->parent = (stand_in *)Py_NewRef(parent);
    view->take = Py_NewRef(take);
    parent->views++;
    view->session->views++;
    Py_RETURN_TRUE;
}
