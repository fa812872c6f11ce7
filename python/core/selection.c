/* A selection is what x[mask] gives while its elements are not needed, as _selections.py explains. Its
 * length is unknown, so it has no value, and it is no stand-in. But it has the layout of one, with its plan
 * in `take`, and it is *settled* by becoming one. */
#include "fuse.h"

static PyTypeObject *selection_type;
int unsettled_count;

static stand_in *selection_of(PyObject *object)
{
    return Py_TYPE(object) == selection_type ? (stand_in *)object : NULL;
}

static void leave_session(stand_in *x)
{
    leave_ring(x);
    unsettled_count--;
}

static void deallocate(PyObject *self)
{
    stand_in *x = (stand_in *)self;
    PyTypeObject *type = Py_TYPE(self);
    leave_session(x);
    if (*weak_references_of(self))
        PyObject_ClearWeakRefs(self);
    Py_DECREF(x->take);
    Py_DECREF(x->session);
    PyObject_Free(x);
    Py_DECREF(type);
}

/* A stand-in that nothing else refers to, for what the plan gathers. */
static stand_in *gathered(const stand_in *x)
{
    PyObject *plan = Py_NewRef(x->take);
    session *s = (session *)Py_NewRef(x->session);
    PyObject *face = PyObject_CallMethodNoArgs(plan, NAME("gather"));
    stand_in *found = face ? stand_in_of(face) : NULL;
    if (found && Py_REFCNT(face) > 1)
        Py_SETREF(face, store(found) ? Py_NewRef(found->real) : NULL);
    if (face && !stand_in_of(face))
        face = stored_stand_in(s, numpy_library, face, false);
    Py_DECREF(s);
    Py_DECREF(plan);
    return (stand_in *)face;
}

/* Nobody can find all the places that refer to the selection, so it takes over the donor's fields. */
static void take_place_of(stand_in *x, stand_in *donor)
{
    PyObject *plan = x->take, *old_session = (PyObject *)x->session;
    leave_session(x);
    memcpy(&x->in_session, &donor->in_session, sizeof *x - offsetof(stand_in, in_session));
    x->in_session.before->after = x->in_session.after->before = &x->in_session;
    if (x->value && x->value->owner == donor)
        x->value->owner = x;
    Py_DECREF(selection_type);
    Py_SET_TYPE(x, Py_TYPE(donor));
    PyObject_Free(donor);
    Py_DECREF(plan);
    Py_DECREF(old_session);
}

static bool settle_one(stand_in *x)
{
    Py_INCREF(x);
    stand_in *donor = gathered(x);
    if (donor && selection_of(&x->ob_base))
        take_place_of(x, donor);
    else
        Py_XDECREF(donor); /* another thread was quicker */
    Py_DECREF(x);
    return donor;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_NESTED
bool settle_within(PyObject *object, int depth)
{
    if (selection_of(object))
        return settle_one(selection_of(object));
    if (depth == MOST_NESTED ||
        !(PyTuple_Check(object) || PyList_Check(object) || PyDict_Check(object)))
        return true;
    PyObject *items = PyDict_Check(object) ? PyDict_Values(object) : PySequence_List(object);
    bool done = items;
    for (Py_ssize_t i = 0; done && i < PyList_GET_SIZE(items); i++)
        done = settle_within(PyList_GET_ITEM(items, i), depth + 1);
    Py_XDECREF(items);
    return done;
}

bool settle_arguments(PyObject *const *arguments, Py_ssize_t count, PyObject *names)
{
    bool done = true;
    for (Py_ssize_t i = 0; done && i < count + (names ? PyTuple_GET_SIZE(names) : 0); i++)
        done = settle_within(arguments[i], 1);
    return done;
}

bool settle_all(session *s)
{
    bool done = true;
    while (done && s->selections.after != &s->selections)
        done = settle_one(stand_in_at(s->selections.after));
    return done;
}

/* Each may cost a copy of a whole array, however few elements it has. So the oldest gives way. */
static bool keep_few(session *s)
{
    enum { MOST_SELECTIONS = 8 };
    int count = 0;
    EACH_STAND_IN(x, &s->selections)
    count++;
    return count <= MOST_SELECTIONS || settle_one(stand_in_at(s->selections.after));
}

/* settle(object), and the selections in it. */
PyObject *settle(PyObject *module, PyObject *object)
{
    (void)module;
    return settle_within(object, 0) ? Py_NewRef(Py_None) : NULL;
}

/* new_selection(plan, beside): in the session of that stand-in. NotImplemented if its call is over. */
PyObject *new_selection(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *plan = NULL, *beside = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &plan, &beside))
        return NULL;
    const stand_in *other = stand_in_of(beside);
    if (!selection_type || !other || !is_open(other->session))
        Py_RETURN_NOTIMPLEMENTED;
    stand_in *x = PyObject_New(stand_in, selection_type);
    if (x) {
        clear_room(x);
        x->take = Py_NewRef(plan);
        x->session = (session *)Py_NewRef(other->session);
        join_ring(x, &x->session->selections);
        unsettled_count++;
    }
    if (x && !keep_few(x->session))
        Py_CLEAR(x);
    return (PyObject *)x;
}

/* plan_of(selection, new_plan=None): its plan, after that has been replaced if a new one is given. None
 * for any other object. */
PyObject *plan_of(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    stand_in *x = count ? selection_of(arguments[0]) : NULL;
    if (x && count > 1)
        Py_SETREF(x->take, Py_NewRef(arguments[1]));
    return Py_NewRef(x ? x->take : Py_None);
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    return settle_within(self, 0) ? PyObject_GetBuffer(self, view, flags) : -1;
}

/* isinstance believes this. */
static PyObject *get_class(PyObject *self, void *unused)
{
    (void)self, (void)unused;
    return Py_NewRef(&PyArray_Type);
}

/* new_selection_type(), once NumPy has its stand-ins. The package adds an array's members to it. */
PyObject *new_selection_type(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    static PyMemberDef WEAK[] = {{"__weaklistoffset__", T_PYSSIZET, 0, READONLY, NULL},
                                 {NULL, 0, 0, 0, NULL}};
    static PyGetSetDef ATTRIBUTES[] = {{"__class__", get_class, NULL, NULL, NULL},
                                       {NULL, NULL, NULL, NULL, NULL}};
    if (selection_type || !numpy_library)
        return PyErr_Format(PyExc_SystemError, "the type of selections is made once");
    WEAK->offset = numpy_library->stand_in_type->tp_weaklistoffset;
    PyType_Slot slots[] = {{Py_tp_dealloc, deallocate},
                           {Py_tp_members, WEAK},
                           {Py_tp_getset, ATTRIBUTES},
                           {Py_bf_getbuffer, get_buffer},
                           {0, NULL}};
    selection_type = (PyTypeObject *)PyType_FromSpec(
        &(PyType_Spec){"lanewise.StandIn", sizeof(stand_in), 0,
                       Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots});
    return Py_XNewRef((PyObject *)selection_type);
}

static bool are_same_constants(const value *a, const value *b)
{
    operand first, second;
    const bool is_rounded = a->kind / SORT_STRIDE == WHOLE_NUMBER && a->type == LW_F64;
    if (a->object == b->object || is_rounded)
        return a->object == b->object;
    return look_quickly(a->object, &first) && look_quickly(b->object, &second) &&
           !memcmp(first.value, second.value, sizeof first.value);
}

/* `budget` counts the steps that may yet be compared. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the budget
static bool are_same_values(const value *a, const value *b, int *budget)
{
    if (a == b)
        return true;
    if (a->role != b->role || a->kind != b->kind || --*budget < 0)
        return false;
    if (a->role == CONSTANT)
        return are_same_constants(a, b);
    bool same = a->role == STEP && a->program == b->program;
    for (int i = 0; same && i < a->program->input_count; i++)
        same = are_same_values(a->arguments[i], b->arguments[i], budget);
    return same;
}

/* are_same_steps(a, b): whether both are pending, and the same steps on the same arrays and constants. */
PyObject *are_same_steps(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *faces[2] = {NULL};
    if (!PyArg_ParseTuple(arguments, "OO", &faces[0], &faces[1]))
        return NULL;
    const stand_in *a = stand_in_of(faces[0]), *b = stand_in_of(faces[1]);
    const bool are_pending = a && b && !a->real && !b->real && a->value && b->value;
    return PyBool_FromLong(are_pending && are_same_values(a->value, b->value, &(int){MOST_VALUES}));
}
