/* The life of sessions and stand-ins. */
#include "fuse.h"

library *numpy_library, *torch_library;
static PyTypeObject *memmap;

static void free_session(PyObject *self)
{
    session *s = (session *)self;
    Py_DECREF(s->fused);
    Py_DECREF(s->name);
    Py_XDECREF(s->on_gpu);
    Py_XDECREF(s->saving_hooks);
    Py_XDECREF(s->journal);
    PyObject_Free(s);
}

PyTypeObject SESSION = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Session",
    .tp_basicsize = sizeof(session),
    .tp_dealloc = free_session,
};

session *new_session(PyObject *fused, PyObject *name)
{
    session *s = PyObject_New(session, &SESSION);
    if (!s)
        return NULL;
    s->closed = s->grad_enabled = s->has_rows = s->has_computed = false;
    s->values = s->arrays = s->views = s->shells = s->reapings = s->exposed_count = 0;
    s->bytes_kept = s->unwritten_count = 0;
    s->sealing = UNASKED;
    s->on_gpu = s->saving_hooks = NULL;
    s->journal = current_journal();
    s->cause = NULL;
    s->fused = Py_NewRef(fused);
    s->name = Py_NewRef(name);
    s->pending = (ring){&s->pending, &s->pending};
    s->stored = (ring){&s->stored, &s->stored};
    s->selections = (ring){&s->selections, &s->selections};
    return s;
}

/* Past the limit, the last span grows to hold the new one too. */
void expose(session *s, span memory)
{
    for (const span *known = s->exposed; known < s->exposed + s->exposed_count; known++)
        if (known->low <= memory.low && memory.high <= known->high)
            return;
    if (s->exposed_count < MOST_EXPOSED) {
        s->exposed[s->exposed_count++] = memory;
        return;
    }
    span *last = &s->exposed[MOST_EXPOSED - 1];
    last->low = memory.low < last->low ? memory.low : last->low;
    last->high = memory.high > last->high ? memory.high : last->high;
}

bool is_exposed(const session *s, span memory)
{
    for (int i = 0; i < s->exposed_count; i++)
        if (spans_meet(s->exposed[i], memory))
            return true;
    return false;
}

static void forget_parent(stand_in *x)
{
    if (x->parent) {
        x->session->views--;
        x->parent->views--;
        Py_CLEAR(x->parent);
        Py_CLEAR(x->take);
    }
}

void give_real(stand_in *x, PyObject *real)
{
    if (x->real || !x->value) { /* another thread was quicker */
        Py_DECREF(real);
        return;
    }
    x->real = real;
    x->made_here = true;
    leave_ring(x);
    join_ring(x, &x->session->stored);
    value *v = x->value;
    v->owner = NULL;
    if (v->role == STEP || x->parent) {
        x->value = NULL;
        release(v);
    }
    forget_parent(x);
}

void leave_home(stand_in *x, value *step)
{
    value *old = x->value;
    start_using(x->value = step);
    x->home = x->real;
    x->real = NULL;
    leave_ring(x);
    join_ring(x, &x->session->pending);
    release(old);
}

value *come_home(stand_in *x)
{
    value *v = x->value;
    x->value = NULL;
    x->real = x->home;
    x->home = NULL;
    leave_ring(x);
    join_ring(x, &x->session->stored);
    return v;
}

/* Takes it out of its session. It keeps its real array, if it has one, and its shell. */
void empty_stand_in(stand_in *x)
{
    session *s = x->session;
    if (!s)
        return;
    leave_ring(x);
    s->shells -= x->shell != NULL;
    value *v = x->value;
    x->value = NULL;
    if (v && v->owner == x)
        v->owner = NULL;
    if (v && x->made_here)
        count_as_kept(v);
    forget_parent(x);
    x->session = NULL;
    release(v);
    Py_DECREF(s);
}

static void deallocate(PyObject *self)
{
    stand_in *x = (stand_in *)self;
    PyTypeObject *type = Py_TYPE(self);
    empty_stand_in(x);
    if (*weak_references_of(self))
        PyObject_ClearWeakRefs(self);
    Py_XDECREF(x->real);
    PyObject_Free(x);
    Py_DECREF(type);
}

stand_in *stand_in_of(PyObject *object)
{
    if (Py_TYPE(object)->tp_dealloc == deallocate)
        return (stand_in *)object;
    if (Py_TYPE(object) != shell_type)
        return NULL;
    PyObject *members = PyObject_GenericGetDict(object, NULL);
    PyObject *found = members ? PyDict_GetItem(members, NAME("_stand_in")) : NULL;
    Py_XDECREF(members);
    return found && Py_TYPE(found)->tp_dealloc == deallocate ? (stand_in *)found : NULL;
}

static stand_in *new_stand_in(library *l)
{
    stand_in *x = PyObject_New(stand_in, l->stand_in_type);
    if (x) {
        clear_room(x);
        x->take = x->shell = x->home = NULL;
        x->parent = NULL;
        x->views = 0;
        x->shell_is_alias = false;
        x->library = l;
    }
    return x;
}

/* Takes over the references to the real array or the value. */
static PyObject *present(session *s, library *l, PyObject *real, value *v, const operand *o,
                         bool made_here)
{
    lw_shape shape;
    stand_in *x = NULL;
    const bool as_alias = real && (made_here || o->requires_grad);
    if (l->style == AS_TORCH) {
        reap_shells(s, false);
        set_shape(&shape, o->rank, o->dims);
        x = as_alias ? NULL : pooled_stand_in(o->kind, &shape, o->gpu, o->requires_grad);
    }
    if (!x && !(x = new_stand_in(l))) {
        Py_XDECREF(real);
        release(v);
        return NULL;
    }
    x->session = (session *)Py_NewRef(s);
    x->kind = o->kind;
    x->real = real;
    x->value = v;
    x->made_here = made_here;
    if (v)
        v->owner = x;
    join_ring(x, real ? &s->stored : &s->pending);
    if (l->style != AS_TORCH)
        return (PyObject *)x;
    x->shell_is_alias = as_alias;
    PyObject *shell =
        x->shell || give_shell(x, &shape, o->gpu, o->requires_grad) ? Py_NewRef(x->shell) : NULL;
    s->shells += shell != NULL;
    Py_DECREF(x);
    return shell;
}

static bool note_stream(session *s, library *l, const operand *o)
{
    if (o->gpu == LW_ON_HOST || s->on_gpu)
        return true;
    s->on_gpu = Py_NewRef(o->object);
    s->gpu_library = l;
    s->gpu = o->gpu;
    return find_stream(l, o->object, &s->stream);
}

PyObject *stored_stand_in(session *s, library *l, PyObject *real, bool made_here)
{
    operand o;
    PyObject *keeper = NULL, *face = NULL;
    if (look_at_real(l, real, &o, &keeper) && note_stream(s, l, &o)) {
        o.requires_grad = l->style == AS_TORCH && torch_requires_grad(real);
        face = present(s, l, real, NULL, &o, made_here);
    } else {
        Py_DECREF(real);
    }
    Py_XDECREF(keeper);
    return face;
}

PyObject *pending_stand_in(value *v)
{
    return present(v->session, v->library, NULL, v,
                   &(operand){.kind = v->kind,
                              .requires_grad = v->requires_grad,
                              .rank = v->shape.rank,
                              .gpu = v->gpu,
                              .dims = v->shape.dims},
                   false);
}

static bool ndarray_fits(void)
{
    return (size_t)PyArray_Type.tp_basicsize <= offsetof(stand_in, in_session) &&
           !PyType_IS_GC(&PyArray_Type) && PyArray_Type.tp_weaklistoffset > 0;
}

static void become_scalar(stand_in *x)
{
    PyObject *scalar = x->real;
    memcpy(&x->ob_base + 1, scalar + 1, (size_t)Py_TYPE(scalar)->tp_basicsize - sizeof(PyObject));
    Py_DECREF(Py_TYPE(x));
    Py_SET_TYPE(x, Py_TYPE(scalar));
    Py_DECREF(scalar);
}

/* The function may have put a stand-in anywhere: in an attribute, a list, a closure. Nobody can find
 * those places, so the object itself becomes an ndarray, by taking over the fields of a new one. Both
 * come from PyObject_Malloc and neither is known to the garbage collector. */
void become_real(stand_in *x)
{
    if (is_scalar(x)) {
        become_scalar(x);
        return;
    }
    if (!ndarray_fits())
        return;
    PyObject *donor = x->real;
    if (Py_REFCNT(donor) == 1 && PyArray_CheckExact(donor) && !*weak_references_of(donor)) {
        x->real = NULL;
    } else if (!(donor = PyArray_View((PyArrayObject *)donor, NULL, &PyArray_Type))) {
        PyErr_Clear(); /* it goes on passing everything to its real array */
        return;
    }
    Py_CLEAR(x->real);
    *weak_references_of(donor) = *weak_references_of(&x->ob_base);
    memcpy(&x->ob_base + 1, donor + 1, (size_t)PyArray_Type.tp_basicsize - sizeof(PyObject));
    PyArray_Type.tp_free(donor);
    Py_DECREF(Py_TYPE(x));
    Py_SET_TYPE(x, &PyArray_Type);
}

library *quick_library_of(PyObject *object)
{
    operand o;
    if (Py_IS_TYPE(object, memmap) ? !look_closely(object, &o) : !look_quickly(object, &o)) {
        PyErr_Clear();
        return NULL;
    }
    if (o.constant || o.rank > LW_MAX_RANK)
        return NULL;
    return o.kind / SORT_STRIDE == ARRAY ? numpy_library : torch_library;
}

/* NULL for what gets no stand-in. Libraries are never freed. */
library *library_of(PyObject *fused, PyObject *object, bool *failed)
{
    library *l = quick_library_of(object);
    if (l || !_PyType_Lookup(Py_TYPE(object), NAME("__dlpack__")) || PyArray_Check(object))
        return l;
    PyObject *found = PyObject_CallMethodOneArg(fused, NAME("_library_of"), object);
    *failed = !found;
    Py_XDECREF(found);
    return found && PyObject_TypeCheck(found, &LIBRARY) ? (library *)found : NULL;
}

/* new_stand_in_type(has_buffer). The package adds the rest of the array's members to it. */
PyObject *new_stand_in_type(PyObject *module, PyObject *arguments)
{
    (void)module;
    int for_numpy = 0;
    if (!PyArg_ParseTuple(arguments, "p", &for_numpy))
        return NULL;
    static PyMemberDef WEAK[] = {{"__weaklistoffset__", T_PYSSIZET, 0, READONLY, NULL},
                                 {NULL, 0, 0, 0, NULL}};
    WEAK->offset = ndarray_fits() ? PyArray_Type.tp_weaklistoffset : (Py_ssize_t)sizeof(PyObject);
    PyType_Slot slots[8] = {{Py_tp_dealloc, deallocate}, {Py_tp_members, WEAK}};
    for (int i = 0; STAND_IN_PROTOCOLS[i].slot; i++)
        if (for_numpy || STAND_IN_PROTOCOLS[i].slot != Py_bf_getbuffer)
            slots[2 + i] = STAND_IN_PROTOCOLS[i];
    return PyType_FromSpec(&(PyType_Spec){"lanewise.StandIn", sizeof(stand_in), 0,
                                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                          slots});
}

/* use_stand_ins(library, first, second): for NumPy its memmap and its handlers, and for PyTorch the type
 * of shells and a dict of the functions for them. All are kept for good. */
PyObject *use_stand_ins(PyObject *module, PyObject *arguments)
{
    (void)module;
    library *l = NULL;
    PyTypeObject *first = NULL;
    PyObject *second = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O!O", &LIBRARY, &l, &PyType_Type, &first, &second))
        return NULL;
    Py_INCREF(arguments);
    if (l->style == AS_NUMPY) {
        numpy_library = l;
        memmap = first;
        numpy_handlers = second;
    } else {
        torch_library = l;
        use_shells(first, second);
    }
    Py_RETURN_NONE;
}
