/* What a stand-in answers by itself, and NumPy's ways to hand it a call. */
#include "fuse.h"

PyObject *numpy_handlers; /* _recipes.py's, which makes those that are missing */

/* NULL if it has a real array to ask, or on failure. */
static const value *pending_value(stand_in *x) { return x->value && !x->real ? x->value : NULL; }

static PyObject *ask_real(stand_in *x, PyObject *name)
{
    return store(x) ? PyObject_GetAttr(x->real, name) : NULL;
}

static PyObject *get_shape(PyObject *self, void *unused)
{
    (void)unused;
    const value *v = pending_value((stand_in *)self);
    return v ? tuple_of(v->shape.dims, (uint64_t)v->shape.rank, 1)
             : ask_real((stand_in *)self, NAME("shape"));
}

static PyObject *get_ndim(PyObject *self, void *unused)
{
    (void)unused;
    const value *v = pending_value((stand_in *)self);
    return v ? PyLong_FromLong(v->shape.rank) : ask_real((stand_in *)self, NAME("ndim"));
}

static PyObject *get_dtype(PyObject *self, void *unused)
{
    (void)unused;
    const value *v = pending_value((stand_in *)self);
    if (!v)
        return ask_real((stand_in *)self, NAME("dtype"));
    return PyObject_CallMethod((PyObject *)v->library, "dtype_at", "i", v->type);
}

/* isinstance believes this. A tensor's stand-in must not pass, as shells.c explains. */
static PyObject *get_class(PyObject *self, void *unused)
{
    (void)unused;
    const stand_in *x = (stand_in *)self;
    if (x->library->style == AS_TORCH)
        return Py_NewRef(Py_TYPE(self));
    if (is_scalar(x))
        return PyObject_GetAttr((PyObject *)Py_TYPE(self), NAME("_scalar_type"));
    return x->real ? Py_NewRef(Py_TYPE(x->real))
                   : PyObject_GetAttr((PyObject *)x->library, NAME("array_type"));
}

static PyObject *get_pending_gradient(PyObject *self, void *unused)
{
    (void)unused;
    const value *v = pending_value((stand_in *)self);
    return v ? PyBool_FromLong(v->requires_grad) : Py_NewRef(Py_None);
}

static PyObject *get_real(PyObject *self, void *unused)
{
    (void)unused;
    PyObject *real = ((stand_in *)self)->real;
    return Py_NewRef(real ? real : Py_None);
}

static PyObject *get_is_unshared(PyObject *self, void *unused)
{
    (void)unused;
    const PyObject *real = ((stand_in *)self)->real;
    return PyBool_FromLong(real && Py_REFCNT(real) == 1);
}

static Py_ssize_t length(PyObject *self)
{
    stand_in *x = (stand_in *)self;
    const value *v = pending_value(x);
    if (v && v->shape.rank)
        return v->shape.dims[0];
    return store(x) ? PyObject_Length(x->real) : -1;
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    stand_in *x = (stand_in *)self;
    if (is_open(x->session))
        x->session->cause = NULL;
    if (!expose_stand_in(x))
        return -1;
    if (is_open(x->session) && x->session->journal)
        journal_fallback(x->session, NAME("asarray"), GIVES_REAL_ARRAY, x->real);
    return PyObject_GetBuffer(x->real, view, flags);
}

/* Gives a reference. */
static PyObject *handler_for(PyObject *key)
{
    PyObject *known = PyDict_GetItem(numpy_handlers, key);
    return known ? Py_NewRef(known) : PyObject_GetItem(numpy_handlers, key);
}

static bool is_plain_call(PyObject *method, PyObject *names)
{
    if (PyUnicode_CompareWithASCIIString(method, "__call__"))
        return false;
    return !names || (PyTuple_GET_SIZE(names) == 1 && PyTuple_GET_ITEM(names, 0) == NAME("out"));
}

/* __array_ufunc__(ufunc, method, *inputs, **keywords) */
static PyObject *array_ufunc(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                             PyObject *names)
{
    (void)self;
    if (count < 2 || !PyUnicode_Check(arguments[1]))
        return PyErr_Format(PyExc_TypeError, "__array_ufunc__ takes a ufunc and a method's name");
    PyObject *ufunc = arguments[0], *method = arguments[1];
    PyObject *key =
        is_plain_call(method, names) ? Py_NewRef(ufunc) : PyTuple_Pack(2, ufunc, method);
    PyObject *handler = key ? handler_for(key) : NULL;
    PyObject *result =
        handler ? PyObject_Vectorcall(handler, arguments + 2, (size_t)count - 2, names) : NULL;
    Py_XDECREF(handler);
    Py_XDECREF(key);
    return result;
}

/* __array_function__(function, types, arguments, keywords) */
static PyObject *array_function(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 4 || !PyTuple_Check(arguments[2]) || !PyDict_Check(arguments[3]))
        return PyErr_Format(PyExc_TypeError,
                            "__array_function__ takes a function, types, a tuple and a dict");
    PyObject *function = arguments[0], *given = arguments[2];
    PyObject *keywords = PyDict_GET_SIZE(arguments[3]) ? arguments[3] : NULL;
    if (holds_stand_in(given) || (keywords && holds_stand_in(keywords))) {
        PyObject *handler = handler_for(function);
        PyObject *result = handler ? PyObject_Call(handler, given, keywords) : NULL;
        Py_XDECREF(handler);
        return result;
    }
    /* NumPy has found it somewhere else, and would again. An array runs NumPy's own code. */
    stand_in *x = (stand_in *)self;
    if (x->library != numpy_library)
        Py_RETURN_NOTIMPLEMENTED;
    if (!store(x))
        return NULL;
    return PyObject_CallMethod(x->real, "__array_function__", "O(O)OO", function, Py_TYPE(x->real),
                               given, arguments[3]);
}

PyType_Slot STAND_IN_PROTOCOLS[] = {
    {Py_tp_getset, (PyGetSetDef[]){{"shape", get_shape, NULL, NULL, NULL},
                                   {"__class__", get_class, NULL, NULL, NULL},
                                   {"ndim", get_ndim, NULL, NULL, NULL},
                                   {"dtype", get_dtype, NULL, NULL, NULL},
                                   {"_real", get_real, NULL, "None while it is pending.", NULL},
                                   {"_is_unshared", get_is_unshared, NULL,
                                    "Whether nothing else holds the real array.", NULL},
                                   {"_will_require_grad", get_pending_gradient, NULL,
                                    "None once it is stored.", NULL},
                                   {NULL, NULL, NULL, NULL, NULL}}},
    {Py_tp_methods,
     (PyMethodDef[]){
         {"__array_ufunc__", (PyCFunction)(void (*)(void))array_ufunc,
          METH_FASTCALL | METH_KEYWORDS, NULL},
         {"__array_function__", (PyCFunction)(void (*)(void))array_function, METH_FASTCALL, NULL},
         {NULL, NULL, 0, NULL}}},
    {Py_mp_length, length},
    {Py_bf_getbuffer, get_buffer}, /* the last, since only NumPy's have it */
    {0, NULL}};
