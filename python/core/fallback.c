/* What cannot be recorded: computes what it needs, calls the function on real arrays, and gives the
 * arrays that it returns stand-ins. */
#include "fuse.h"

static bool is_real_array(PyObject *object)
{
    return PyArray_Check(object) ||
           (torch.tensor && PyObject_TypeCheck(object, (PyTypeObject *)torch.tensor));
}

/* Is given each array, with its stand-in or NULL. False ends the visit. */
typedef bool (*visitor)(PyObject *object, stand_in *x, void *context);

// NOLINTBEGIN(misc-no-recursion): no deeper than MOST_NESTED
static bool visit_arrays(PyObject *object, visitor visit, void *context, int depth)
{
    stand_in *x = stand_in_of(object);
    if (x || is_real_array(object))
        return visit(object, x, context);
    bool going = true;
    if (depth == MOST_NESTED)
        return true;
    if (PyTuple_Check(object) || PyList_Check(object)) {
        for (Py_ssize_t i = 0; going && i < PySequence_Fast_GET_SIZE(object); i++)
            going = visit_arrays(PySequence_Fast_GET_ITEM(object, i), visit, context, depth + 1);
    } else if (PyDict_Check(object)) {
        PyObject *item = NULL;
        for (Py_ssize_t at = 0; going && PyDict_Next(object, &at, NULL, &item);)
            going = visit_arrays(item, visit, context, depth + 1);
    }
    return going;
}

static bool is_no_stand_in(PyObject *object, stand_in *x, void *context)
{
    (void)object, (void)context;
    return !x;
}

bool holds_stand_in(PyObject *object) { return !visit_arrays(object, is_no_stand_in, NULL, 0); }

/* A copy of the containers, with the stored stand-ins' real arrays in their places. */
static PyObject *with_real_arrays(PyObject *object, int depth)
{
    const stand_in *x = stand_in_of(object);
    if (x)
        return Py_NewRef(x->real ? x->real : object);
    if (depth && visit_arrays(object, is_no_stand_in, NULL, depth))
        return Py_NewRef(object);
    if (PyDict_Check(object)) {
        PyObject *copy = PyDict_New(), *key = NULL, *item = NULL;
        for (Py_ssize_t at = 0; copy && PyDict_Next(object, &at, &key, &item);) {
            item = with_real_arrays(item, depth + 1);
            if (!item || PyDict_SetItem(copy, key, item))
                Py_CLEAR(copy);
            Py_XDECREF(item);
        }
        return copy;
    }
    const Py_ssize_t count = PySequence_Fast_GET_SIZE(object);
    PyObject *copy = PyList_Check(object) ? PyList_New(count) : PyTuple_New(count);
    for (Py_ssize_t i = 0; copy && i < count; i++) {
        PyObject *item = with_real_arrays(PySequence_Fast_GET_ITEM(object, i), depth + 1);
        PySequence_Fast_ITEMS(copy)[i] = item;
        if (!item)
            Py_CLEAR(copy);
    }
    return copy;
}
// NOLINTEND(misc-no-recursion)

typedef struct {
    PyObject *arguments, *keywords;
    int arrays;
    bool may_write, in_custom_function, is_opaque;
    bool gives_view;  /* or an argument itself */
    session *session; /* the first that is open, */
    library *library; /* and the library of that stand-in */
} call;

static bool visit_call(const call *c, visitor visit, void *context)
{
    return visit_arrays(c->arguments, visit, context, 0) &&
           (!c->keywords || visit_arrays(c->keywords, visit, context, 0));
}

static bool survey(PyObject *object, stand_in *x, void *context)
{
    (void)object;
    call *c = context;
    c->arrays++;
    if (x && !c->session && is_open(x->session)) {
        c->session = (session *)Py_NewRef(x->session);
        c->library = x->library;
    }
    return true;
}

static bool prepare(PyObject *object, stand_in *x, void *context)
{
    (void)object;
    const call *c = context;
    if (!x)
        return true;
    /* Autograd has then joined the function's backward to a shell, which leads nowhere. */
    if (c->in_custom_function && is_open(x->session) && x->session->grad_enabled &&
        loses_gradient(x))
        return PyErr_Format(PyExc_RuntimeError,
                            "%U: a custom autograd.Function cannot take a tensor that this fused "
                            "function has computed; call it outside, or on x.clone()",
                            x->session->name);
    return (!c->may_write || !is_open(x->session) || store_all(x->session)) && store(x);
}

static bool follow_argument(PyObject *object, stand_in *x, void *context)
{
    (void)object, (void)context;
    return !x || follow_into_graph(x);
}

static bool expose_argument(PyObject *object, stand_in *x, void *context)
{
    (void)object, (void)context;
    return !x || expose_stand_in(x);
}

bool expose_stand_in(stand_in *x)
{
    span memory;
    if (!is_open(x->session))
        return store(x);
    if (!store_all(x->session) || !span_of_real(x->library, x->real, &memory))
        return false;
    expose(x->session, memory);
    return true;
}

/* Which argument a result is, or shares memory with. */
typedef struct {
    PyObject *result, *same;
    span memory;
    const stand_in *under;
    bool is_outside;
} origin;

static bool is_same(PyObject *object, stand_in *x, void *context)
{
    origin *o = context;
    o->same = (x ? x->real : object) == o->result ? object : NULL;
    return !o->same;
}

static bool find_origin(PyObject *object, stand_in *x, void *context)
{
    origin *o = context;
    library *l = x ? x->library : quick_library_of(object);
    span memory;
    if (l && !span_of_real(l, x ? x->real : object, &memory))
        return false;
    if (l && !spans_meet(memory, o->memory))
        return true;
    o->is_outside |= !x || !is_open(x->session);
    o->under = x ? x : o->under;
    return true;
}

static bool is_plain(PyObject *object)
{
    return object == Py_None || PyFloat_Check(object) || PyLong_Check(object) ||
           PyUnicode_Check(object) || PyBytes_Check(object) || PyComplex_Check(object) ||
           PyArray_IsScalar(object, Generic) || PyArray_DescrCheck(object) ||
           object == Py_NotImplemented;
}

/* Takes over the reference. An array gets a stand-in only if the function has no other way to it. */
static PyObject *present_one(call *c, PyObject *result)
{
    if (is_plain(result))
        return result;
    origin o = {.result = result};
    if (Py_REFCNT(result) > 1 && !visit_call(c, is_same, &o)) {
        Py_DECREF(result);
        c->gives_view = true;
        return Py_NewRef(o.same);
    }
    bool failed = false;
    library *l = c->library->is_quick ? quick_library_of(result)
                                      : library_of(c->session->fused, result, &failed);
    const bool is_new = PyArray_CheckExact(result) && Py_REFCNT(result) == 1 &&
                        PyArray_CHKFLAGS((PyArrayObject *)result, NPY_ARRAY_OWNDATA);
    if (l == c->library && !is_new)
        failed = !span_of_real(l, result, &o.memory) || !visit_call(c, find_origin, &o);
    if (failed) {
        Py_DECREF(result);
        return NULL;
    }
    c->gives_view |= o.under || o.is_outside;
    const bool may_record =
        c->library->style != AS_TORCH || (!c->in_custom_function && torch_is_eager());
    if (l == c->library && may_record && !o.is_outside && (o.under || Py_REFCNT(result) == 1))
        return stored_stand_in(c->session, l, result, !o.under || o.under->made_here);
    c->is_opaque |= !is_new && (l != c->library || o.under);
    return result;
}

/* Takes over the reference. */
static PyObject *present_all(call *c, PyObject *result)
{
    const bool is_sequence = PyTuple_Check(result) || PyList_CheckExact(result);
    if (!is_sequence || Py_REFCNT(result) > 1)
        return present_one(c, result);
    PyObject **items = PySequence_Fast_ITEMS(result);
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(result); i++) {
        if (PyList_CheckExact(items[i])) /* of numbers, as tolist() gives */
            continue;
        PyObject *item = items[i];
        items[i] = Py_None;
        items[i] = present_one(c, item);
        if (!items[i]) {
            Py_DECREF(result);
            return NULL;
        }
    }
    return result;
}

/* For the journal. NULL if the call did no work on elements. */
static const char *reason_for(const call *c, int most_arrays, bool has_out)
{
    if (most_arrays == EXPOSES)
        return GIVES_REAL_ARRAY;
    const bool only_views = c->gives_view && !has_out && most_arrays != MAY_WRITE;
    return only_views ? NULL : "Lanewise has no step for this call";
}

PyObject *fall_back(PyObject *function, int most_arrays, PyObject *arguments, PyObject *keywords)
{
    if (unsettled_count &&
        (!settle_within(arguments, 0) || (keywords && !settle_within(keywords, 0))))
        return NULL;
    call c = {arguments, keywords, .is_opaque = most_arrays == EXPOSES};
    visit_call(&c, survey, &c);
    const bool has_out = keywords && PyDict_GetItem(keywords, NAME("out"));
    c.may_write =
        c.arrays > most_arrays || has_out || (keywords && PyDict_GetItem(keywords, NAME("copy")));
    if (c.session)
        c.session->cause = NULL;
    c.in_custom_function = c.session && c.library->style == AS_TORCH && is_in_custom_function();
    PyObject *real_arguments = NULL, *real_keywords = NULL, *result = NULL;
    if ((!c.session || write_home(c.session)) && visit_call(&c, prepare, &c) &&
        (real_arguments = with_real_arrays(arguments, 0)) &&
        (!keywords || (real_keywords = with_real_arrays(keywords, 0))))
        result = PyObject_Call(function, real_arguments, real_keywords);
    Py_XDECREF(real_arguments);
    Py_XDECREF(real_keywords);
    if (result && c.may_write && c.library == torch_library &&
        !visit_call(&c, follow_argument, NULL))
        Py_CLEAR(result);
    if (result && is_open(c.session))
        result = present_all(&c, result);
    /* What it returned may give the function a way to the arguments' memory. */
    if (result && c.is_opaque && !visit_call(&c, expose_argument, NULL))
        Py_CLEAR(result);
    if (result && c.session && c.session->journal)
        journal_fallback(c.session, function, reason_for(&c, most_arrays, has_out), result);
    Py_XDECREF(c.session);
    return result;
}

PyObject *fall_back_vector(PyObject *function, int most_arrays, PyObject *const *arguments,
                           Py_ssize_t count, PyObject *names)
{
    PyObject *tuple = PyTuple_New(count), *keywords = names ? PyDict_New() : NULL;
    bool sound = tuple && (keywords || !names);
    for (Py_ssize_t i = 0; sound && i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(arguments[i]));
    for (Py_ssize_t i = 0; sound && names && i < PyTuple_GET_SIZE(names); i++)
        sound = !PyDict_SetItem(keywords, PyTuple_GET_ITEM(names, i), arguments[count + i]);
    PyObject *result = sound ? fall_back(function, most_arrays, tuple, keywords) : NULL;
    Py_XDECREF(tuple);
    Py_XDECREF(keywords);
    return result;
}

/* Fallback(function, most_arrays, if_pending=None, assign=None, by_array=None): the function, as a callable
 * and a method of stand-ins. if_pending is tried first on a pending first argument, and may give
 * NotImplemented. For an index, by_array is tried instead if the key starts with an array. For __setitem__,
 * assign(value, out=view) writes a pending value straight into its place. */
typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    PyObject *function, *if_pending, *assign, *by_array;
    int most_arrays;
} fallback;

static bool is_pending(PyObject *object)
{
    const stand_in *x = stand_in_of(object);
    return x && !x->real && is_open(x->session);
}

/* Whether x[key] is all of a NumPy array with axes. */
static bool takes_all(const stand_in *x, PyObject *key)
{
    const PySliceObject *slice = PySlice_Check(key) ? (PySliceObject *)key : NULL;
    const bool is_whole = key == Py_Ellipsis || (slice && slice->start == Py_None &&
                                                 slice->stop == Py_None && slice->step == Py_None);
    return is_whole && x && x->library == numpy_library && !(x->kind & RANK_0);
}

static PyObject *assign_straight(const fallback *f, PyObject *const *arguments)
{
    PyObject *view = takes_all(stand_in_of(arguments[0]), arguments[1])
                         ? Py_NewRef(arguments[0])
                         : PyObject_GetItem(arguments[0], arguments[1]);
    if (!view)
        return NULL;
    const bool is_view = stand_in_of(view) || is_real_array(view);
    static PyObject *out;
    out = out ? out : PyTuple_Pack(1, NAME("out"));
    PyObject *result =
        is_view && out ? PyObject_Vectorcall(f->assign, (PyObject *[]){arguments[2], view}, 1, out)
                       : Py_NewRef(Py_NotImplemented);
    Py_DECREF(view);
    if (result && is_view)
        Py_SETREF(result, Py_NewRef(Py_None));
    return result;
}

static bool starts_with_array(PyObject *key)
{
    PyObject *first =
        PyTuple_CheckExact(key) && PyTuple_GET_SIZE(key) ? PyTuple_GET_ITEM(key, 0) : key;
    return stand_in_of(first) || is_real_array(first);
}

static PyObject *call_fallback(PyObject *self, PyObject *const *arguments, size_t flags,
                               PyObject *names)
{
    const fallback *f = (fallback *)self;
    const Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *first_try = count && is_pending(arguments[0]) ? f->if_pending : NULL;
    if (f->by_array && count > 1 && starts_with_array(arguments[1]))
        first_try = f->by_array;
    PyObject *result = first_try ? PyObject_Vectorcall(first_try, arguments, (size_t)count, names)
                                 : Py_NewRef(Py_NotImplemented);
    if (result == Py_NotImplemented && f->assign && count == 3 && is_pending(arguments[2]) &&
        is_basic_index(arguments[1]) && !loses_gradient(stand_in_of(arguments[2])))
        Py_SETREF(result, assign_straight(f, arguments));
    if (result != Py_NotImplemented)
        return result;
    Py_DECREF(result);
    return fall_back_vector(f->function, f->most_arrays, arguments, count, names);
}

static PyObject *new_fallback(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *NAMES[] = {"", "", "if_pending", "assign", "by_array", NULL};
    fallback given = {.most_arrays = MAY_WRITE};
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|i$OOO", NAMES, &given.function,
                                     &given.most_arrays, &given.if_pending, &given.assign,
                                     &given.by_array))
        return NULL;
    fallback *f = PyObject_New(fallback, type);
    if (f) {
        f->call = call_fallback;
        f->most_arrays = given.most_arrays;
        f->function = Py_NewRef(given.function);
        f->if_pending = Py_XNewRef(given.if_pending);
        f->assign = Py_XNewRef(given.assign);
        f->by_array = Py_XNewRef(given.by_array);
    }
    return (PyObject *)f;
}

static void deallocate(PyObject *self)
{
    fallback *f = (fallback *)self;
    Py_DECREF(f->function);
    Py_XDECREF(f->if_pending);
    Py_XDECREF(f->assign);
    Py_XDECREF(f->by_array);
    PyObject_Free(f);
}

PyObject *bind_method(PyObject *self, PyObject *instance, PyObject *type)
{
    (void)type;
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyTypeObject FALLBACK = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Fallback",
    .tp_basicsize = sizeof(fallback),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_vectorcall_offset = offsetof(fallback, call),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = bind_method,
    .tp_new = new_fallback,
    .tp_dealloc = deallocate,
};
