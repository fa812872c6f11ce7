/* What is put off only in a *sealed* call: one of a function that _sealed.py finds to be so, with no out, and
 * with no arguments but NumPy's arrays and plain values. Nothing else can then look at an array meanwhile.
 *
 * A write to an array in memory is put off: the stand-in becomes pending, and the array is its *home*.
 * So the updates of an optimiser's step share one pass. And a float that a reduction gives is put off, as a
 * stand-in for one of NumPy's scalars. So a likelihood and its gradient share one too. */
#include "fuse.h"

static bool is_plain_value(PyObject *x)
{
    return x == Py_None || PyFloat_CheckExact(x) || PyLong_CheckExact(x) || PyBool_Check(x) ||
           PyUnicode_CheckExact(x) || PyComplex_CheckExact(x) || PyArray_IsScalar(x, Number) ||
           _PyType_Lookup(Py_TYPE(x), NAME("_plain_type")) == (PyObject *)Py_TYPE(x);
}

bool is_plain_argument(PyObject *face)
{
    const stand_in *x = stand_in_of(face);
    if (!PyTuple_CheckExact(face))
        return x ? x->library == numpy_library : is_plain_value(face);
    bool plain = true;
    for (Py_ssize_t i = 0; plain && i < PyTuple_GET_SIZE(face); i++)
        plain = is_plain_value(PyTuple_GET_ITEM(face, i));
    return plain;
}

static bool is_sealed(session *s)
{
    if (s->sealing == UNASKED) {
        s->sealing = UNSEALED;
        PyObject *answer = PyObject_CallMethodNoArgs(s->fused, NAME("_is_sealed"));
        s->sealing = answer == Py_True ? SEALED : UNSEALED;
        Py_XDECREF(answer);
        PyErr_Clear();
    }
    return s->sealing == SEALED;
}

_Thread_local session *running;

/* sealed_function(): the fused function that is running, if its call is sealed; otherwise None. */
PyObject *sealed_function(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    session *s = running;
    return Py_NewRef(s && is_sealed(s) ? s->fused : Py_None);
}

/* stand_in_for_new(array), in the running session. What can have none is given back. So is any array in a
 * call on tensors, since torch.from_numpy would refuse a stand-in. */
PyObject *stand_in_for_new(PyObject *module, PyObject *array)
{
    (void)module;
    if (!running || running->saving_hooks || !PyArray_CheckExact(array) ||
        quick_library_of(array) != numpy_library)
        return Py_NewRef(array);
    return stored_stand_in(running, numpy_library, Py_NewRef(array), true);
}

/* Whether no other stand-in has any of its memory. With too many to ask, one may. */
static bool is_alone(const session *s, const stand_in *x, span memory)
{
    enum { MOST_ASKED = 32 };
    int asked = 0;
    EACH_STAND_IN(other, &s->stored)
    {
        operand o;
        if (other != x && (++asked > MOST_ASKED || !look_quickly(other->real, &o) ||
                           (!o.constant && spans_meet(span_of(&o), memory))))
            return false;
    }
    return true;
}

static bool is_like(const operand *array, const value *step)
{
    value model = {.role = BORROWED};
    note_order_of_array(&model, array);
    return has_shape(&step->shape, array->rank, array->dims) && array->rank &&
           step->order == model.order && step->arrays_give_order && !step->joints;
}

bool put_off_write(stand_in *x, const operand *array, value *step)
{
    session *s = x->session;
    if (s->sealing == UNSEALED || s->exposed_count || s->unwritten_count == MOST_UNWRITTEN ||
        !PyArray_CheckExact(x->real) || !is_like(array, step) || !is_alone(s, x, span_of(array)) ||
        !is_sealed(s))
        return false;
    s->unwritten[s->unwritten_count++] = (stand_in *)Py_NewRef(x);
    leave_home(x, step);
    return true;
}

bool write_home(session *s)
{
    const int count = s->unwritten_count;
    if (!count)
        return true;
    value *values[MOST_RESULTS];
    operand outs[MOST_UNWRITTEN];
    stand_in *written[MOST_UNWRITTEN];
    bool done = true;
    s->unwritten_count = 0;
    for (int i = 0; i < count; i++) {
        written[i] = s->unwritten[i];
        values[i] = come_home(written[i]);
        done = done && look_closely(written[i]->real, &outs[i]);
    }
    done = done && write_with_readers(s, values, outs, count);
    for (int i = 0; i < count; i++) {
        stop_using(values[i]);
        Py_DECREF(written[i]);
    }
    return done;
}

bool may_put_off_scalar(const value *step)
{
    return step->follows_rows && lw_is(step->type, LW_SET(F32) | LW_SET(F64)) &&
           is_sealed(step->session);
}

bool give_scalar_type(stand_in *x)
{
    static PyObject *types[LW_DTYPES];
    PyObject **type = &types[x->value->type];
    if (!*type)
        *type = PyObject_CallMethod(x->session->fused, "_scalar_type", "i", x->value->type);
    if (!*type)
        return false;
    Py_DECREF(Py_TYPE(x));
    Py_SET_TYPE(x, (PyTypeObject *)Py_NewRef(*type));
    return true;
}
