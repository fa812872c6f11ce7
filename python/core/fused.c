/* Fused: calls a function on stand-ins, and sees that none is left when it returns. */
#include "fuse.h"

typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    PyObject *body, *name;
    char body_takes_out;
} fused;

enum { FEW = 16, MOST_COMPARED = 32, DEEPEST = 3 };

static bool is_number(PyObject *object)
{
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || object == Py_None;
}

/* What the function gets for argument i. An array that comes twice gets one stand-in. */
static PyObject *face_for(session *s, PyObject *const *arguments, PyObject *const *faces,
                          Py_ssize_t i)
{
    PyObject *given = arguments[i];
    bool failed = false;
    library *l = is_number(given) ? NULL : library_of(s->fused, given, &failed);
    if (l && l->style == AS_TORCH && !s->saving_hooks) {
        s->grad_enabled = torch_affirms(torch.is_grad_enabled, NULL);
        l = is_in_custom_function() ? NULL : l;
        if (l && !(s->saving_hooks = PyObject_CallNoArgs(torch.saving_hooks)))
            return NULL;
    }
    if (!l)
        return failed ? NULL : Py_NewRef(given);
    for (Py_ssize_t earlier = 0; earlier < i && earlier < MOST_COMPARED; earlier++)
        if (arguments[earlier] == given)
            return Py_NewRef(faces[earlier]);
    return stored_stand_in(s, l, Py_NewRef(given), false);
}

static PyObject *call_on_stand_ins(session *s, PyObject *const *arguments, Py_ssize_t count,
                                   PyObject *names)
{
    const Py_ssize_t all = count + (names ? PyTuple_GET_SIZE(names) : 0);
    PyObject *few[FEW], **faces = all <= FEW ? few : PyMem_Malloc((size_t)all * sizeof(PyObject *));
    if (!faces)
        return PyErr_NoMemory();
    Py_ssize_t made = 0;
    for (; made < all && (faces[made] = face_for(s, arguments, faces, made)); made++)
        if (!is_plain_argument(faces[made]))
            s->sealing = UNSEALED;
    PyObject *body = Py_NewRef(((fused *)s->fused)->body); /* which the first call replaces */
    running = s;
    PyObject *result = made == all ? PyObject_Vectorcall(body, faces, (size_t)count, names) : NULL;
    running = NULL; /* not the one before, which under greenlets may have ended */
    Py_DECREF(body);
    while (made)
        Py_DECREF(faces[--made]);
    if (faces != few)
        PyMem_Free(faces);
    return result;
}

/* Puts the real arrays in their stand-ins' places, in the commonest containers. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST
static void unwrap(const session *s, PyObject **place, int depth)
{
    PyObject *object = *place, *key = NULL, *item = NULL;
    const stand_in *x = stand_in_of(object);
    if (x && x->session == s && x->real) {
        *place = Py_NewRef(x->real);
        Py_DECREF(object);
    } else if (depth == DEEPEST || Py_REFCNT(object) > 1) {
        return;
    } else if (PyTuple_Check(object) || PyList_Check(object)) {
        for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); i++)
            unwrap(s, &PySequence_Fast_ITEMS(object)[i], depth + 1);
    } else if (PyDict_CheckExact(object)) {
        for (Py_ssize_t at = 0; PyDict_Next(object, &at, &key, &item);)
            if ((x = stand_in_of(item)) && x->session == s && x->real &&
                PyDict_SetItem(object, key, x->real))
                PyErr_Clear(); /* it is left for dissolve() */
    }
}

static bool dissolve(stand_in *x)
{
    Py_INCREF(x);
    empty_stand_in(x);
    PyObject *shell = x->shell;
    bool done = true;
    x->shell = NULL;
    if (shell) {
        done = dissolve_shell(shell);
        Py_DECREF(shell);
    } else if (x->library == numpy_library) {
        become_real(x);
    }
    Py_DECREF(x);
    return done;
}

/* Those that are still pending, after an interrupt, are computed if they are ever used. */
static bool close_session(session *s)
{
    reap_shells(s, true);
    s->closed = true;
    bool done = true;
    while (done && s->stored.after != &s->stored)
        done = dissolve(stand_in_at(s->stored.after));
    while (s->shells) {
        stand_in *with_shell = NULL;
        EACH_STAND_IN(x, &s->pending)
        with_shell = x->shell ? x : with_shell;
        EACH_STAND_IN(x, &s->stored)
        with_shell = x->shell ? x : with_shell;
        s->shells--;
        if (with_shell)
            Py_CLEAR(with_shell->shell);
    }
    return done;
}

/* The function may have left results outside itself before it failed. */
static void close_after_error(session *s)
{
    const bool is_ordinary = PyErr_ExceptionMatches(PyExc_Exception);
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    write_home(s);
    PyErr_Clear();
    if (is_ordinary) {
        PyErr_NormalizeException(&type, &error, &traceback);
        Py_XDECREF(PyObject_CallMethodOneArg(s->fused, NAME("_explain"), error));
        PyErr_Clear();
        if (settle_all(s))
            store_all(s);
        PyErr_Clear();
    }
    close_session(s);
    PyErr_Restore(type, error, traceback);
}

/* The values of results that can go straight into the outs, and how many; 0 if any cannot. */
static int values_for_outs(session *s, PyObject *result, PyObject *out, value **values,
                           operand *outs)
{
    const bool several = PyTuple_CheckExact(out);
    const Py_ssize_t count = several ? PyTuple_GET_SIZE(out) : 1;
    if (several != PyTuple_CheckExact(result) || (several && PyTuple_GET_SIZE(result) != count) ||
        count > MOST_RESULTS)
        return 0;
    int found = 0;
    for (; found < count; found++) {
        stand_in *x = stand_in_of(several ? PyTuple_GET_ITEM(result, found) : result);
        operand *o = &outs[found];
        if (!x || x->session != s ||
            !look_quickly(several ? PyTuple_GET_ITEM(out, found) : out, o) ||
            quick_library_of(o->object) != x->library ||
            (found && x->library != values[0]->library) || !o->writable || o->requires_grad ||
            (!x->real && x->value->requires_grad) ||
            (x->real && x->library == torch_library && torch_requires_grad(x->real)) ||
            !(values[found] = value_of(x)))
            break;
    }
    if (found == count)
        return found;
    PyErr_Clear();
    while (found)
        release(values[--found]);
    return 0;
}

/* Each takes over the result. */
static PyObject *deliver_slowly(PyObject *self, PyObject *result, PyObject *out)
{
    PyObject *delivered =
        result ? PyObject_CallMethodObjArgs(self, NAME("_deliver"), result, out, NULL) : NULL;
    Py_XDECREF(result);
    return delivered;
}

static PyObject *finish(session *s, PyObject *result, PyObject *out)
{
    value *values[MOST_RESULTS];
    operand outs[MOST_RESULTS];
    if (result && !settle_all(s))
        Py_CLEAR(result);
    s->cause = "the function returns";
    int count = result && out ? values_for_outs(s, result, out, values, outs) : 0;
    if (count) {
        Py_SETREF(result, NULL);
        result = write_values(s, values, outs, count) ? Py_NewRef(out) : NULL;
        out = NULL;
    }
    while (count)
        release(values[--count]);
    if (!result || !store_all(s)) {
        Py_XDECREF(result);
        close_after_error(s);
        return NULL;
    }
    unwrap(s, &result, 0);
    if (!close_session(s))
        Py_CLEAR(result);
    return out ? deliver_slowly(s->fused, result, out) : result;
}

/* Such as pandas' and Dask's. */
static bool is_container(PyObject *object)
{
    return !is_number(object) && !PyArray_Check(object) && !PyArray_IsScalar(object, Generic) &&
           _PyType_Lookup(Py_TYPE(object), NAME("__array_ufunc__")) && !stand_in_of(object) &&
           !_PyType_Lookup(Py_TYPE(object), NAME("__dlpack__"));
}

/* The method that runs the function if no session of its own can, or NULL. */
static PyObject *other_way(PyObject *const *arguments, Py_ssize_t count)
{
    bool has_containers = false, has_tensors = false;
    for (Py_ssize_t i = 0; i < count; i++) {
        const stand_in *x = stand_in_of(arguments[i]);
        if (x && is_open(x->session))
            return NAME("_body");
        has_containers |= is_container(arguments[i]);
        has_tensors |= is_tensor(arguments[i]);
    }
    if (has_containers)
        return NAME("_call_on_containers");
    if (has_tensors && (!torch_is_eager() || torch_affirms(torch.is_transforming, NULL)))
        return NAME("_call_with_operators");
    return NULL;
}

static PyObject *run(PyObject *self, PyObject *const *arguments, Py_ssize_t count, PyObject *names,
                     PyObject *out)
{
    const fused *f = (fused *)self;
    PyObject *way = other_way(arguments, count + (names ? PyTuple_GET_SIZE(names) : 0));
    if (way) {
        PyObject *body = PyObject_GetAttr(self, way);
        PyObject *result = body ? PyObject_Vectorcall(body, arguments, (size_t)count, names) : NULL;
        Py_XDECREF(body);
        return out ? deliver_slowly(self, result, out) : result;
    }
    session *s = new_session(self, f->name);
    if (s && out)
        s->sealing = UNSEALED;
    PyObject *result = s ? finish(s, call_on_stand_ins(s, arguments, count, names), out) : NULL;
    Py_XDECREF(s);
    return result;
}

/* _run_into(out, *args, **kwargs), for _call_slowly, which has taken out from the other keywords. */
static PyObject *run_into(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                          PyObject *names)
{
    if (!count)
        return PyErr_Format(PyExc_TypeError, "an out is needed");
    return run(self, arguments + 1, count - 1, names,
               arguments[0] == Py_None ? NULL : arguments[0]);
}

static PyObject *call(PyObject *self, PyObject *const *arguments, size_t flags, PyObject *names)
{
    const fused *f = (fused *)self;
    if (!f->body || !f->name)
        return PyErr_Format(PyExc_TypeError, "the fused function has not been initialised");
    const Py_ssize_t count = PyVectorcall_NARGS(flags),
                     keywords = names ? PyTuple_GET_SIZE(names) : 0;
    Py_ssize_t place = 0;
    while (place < keywords &&
           PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, place), "out"))
        place++;
    const bool has_out = place < keywords && !f->body_takes_out;
    if ((!has_out || keywords == 1) && !is_between_graphs()) {
        PyObject *out = has_out ? arguments[count + place] : Py_None;
        return run(self, arguments, count, has_out ? NULL : names, out == Py_None ? NULL : out);
    }
    PyObject *method = PyObject_GetAttr(self, NAME("_call_slowly"));
    PyObject *result = method ? call_eagerly(method, arguments, (size_t)count, names) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *new_fused(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)arguments, (void)keywords;
    inherit_vectorcall(type);
    fused *f = (fused *)type->tp_alloc(type, 0);
    if (f)
        f->call = call;
    return (PyObject *)f;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((fused *)self)->body);
    return 0;
}

static int clear(PyObject *self)
{
    Py_CLEAR(((fused *)self)->body);
    Py_CLEAR(((fused *)self)->name);
    return 0;
}

static void deallocate(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    clear(self);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject FUSED = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Fused",
    .tp_basicsize = sizeof(fused),
    .tp_flags =
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(fused, call),
    .tp_call = PyVectorcall_Call,
    .tp_new = new_fused,
    .tp_traverse = traverse,
    .tp_clear = clear,
    .tp_dealloc = deallocate,
    .tp_methods = (PyMethodDef[]){{"_run_into", (PyCFunction)(void (*)(void))run_into,
                                   METH_FASTCALL | METH_KEYWORDS, NULL},
                                  {NULL, NULL, 0, NULL}},
    .tp_members =
        (PyMemberDef[]){{"_body", T_OBJECT_EX, offsetof(fused, body), 0, NULL},
                        {"_name", T_OBJECT_EX, offsetof(fused, name), 0, NULL},
                        {"_body_takes_out", T_BOOL, offsetof(fused, body_takes_out), 0, NULL},
                        {NULL, 0, 0, 0, NULL}},
};
