/* Function: runs a program that it has been shown, if the call is like the one that it was shown with
 * and its arguments are plain. On stand-ins it records the program as a step. Any other call goes to its
 * subclass's _call. */
#include "fuse.h"

enum { MOST_HABITS = 32, NEAR_THE_FRONT = 4 };

/* Calls of one pattern. The arguments, less out, are counted with the keywords' after the others. */
typedef struct {
    program *program;       /* NULL for calls on stand-ins that cannot be recorded */
    const library *library; /* of the stand-ins; NULL if there are none */
    PyObject *keywords;     /* their names, less out */
    PyObject *fixed;        /* for each argument, the object that it must be, if that matters */
    int count, outs;
    unsigned options, pins; /* a bit for each that must be that object, or have its value */
    uint8_t kinds[MOST_QUICK_OPERANDS]; /* of the arguments and then the outs */
} habit;

typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    int out_place; /* if out may be given by position */
    /* An operator stands for a function of the arrays' library, which takes the calls that cannot be
     * recorded. For one that works in place, the first argument is the out as well. */
    PyObject *original;
    char in_place, takes_options;
    int most_positional; /* that the original only reads; a further one may be its out */
    int count;
    habit habits[MOST_HABITS]; /* those lately used near the front */
} function;

typedef struct {
    operand operands[MOST_QUICK_OPERANDS];
    PyObject *keywords[MOST_QUICK_OPERANDS];
    int count, keyword_count, outs;
    stand_in *stand_in; /* the first whose session is open, or else the first */
    bool has_unknown;
} call_in_hand;

static inline bool look(PyObject *object, operand *o, call_in_hand *c)
{
    stand_in *x = PyArray_CheckExact(object) ? NULL : stand_in_of(object);
    o->stand_in = x;
    if (!x)
        return look_quickly(object, o);
    o->kind = x->kind;
    o->object = object;
    o->constant = o->requires_grad = false;
    o->writable = true;
    c->stand_in = c->stand_in && is_open(c->stand_in->session) ? c->stand_in : x;
    return true;
}

/* False if the call cannot be a quick one. An argument that is not plain may yet be an option. */
static inline bool take_in(const function *f, PyObject *const *arguments, Py_ssize_t positional,
                           PyObject *keywords, call_in_hand *c)
{
    const Py_ssize_t all = positional + (keywords ? PyTuple_GET_SIZE(keywords) : 0);
    bool has_out = f->in_place && positional;
    Py_ssize_t out_at = 0;
    c->count = c->keyword_count = c->outs = 0;
    c->stand_in = NULL;
    c->has_unknown = false;
    if (all >= MOST_QUICK_OPERANDS)
        return false;
    for (Py_ssize_t i = 0; i < all; i++) {
        PyObject *name = i < positional ? NULL : PyTuple_GET_ITEM(keywords, i - positional);
        if (!has_out &&
            (name ? name == NAME("out") : i && i == f->out_place && i + 1 == positional)) {
            has_out = true;
            out_at = i;
            continue;
        }
        if (name)
            c->keywords[c->keyword_count++] = name;
        c->has_unknown |= !look(arguments[i], &c->operands[c->count++], c);
    }
    PyObject *out = has_out ? arguments[out_at] : Py_None;
    if (out == Py_None)
        return true;
    const bool in_tuple = PyTuple_CheckExact(out) && PyTuple_GET_SIZE(out) == 1;
    operand *o = &c->operands[c->count];
    c->outs = 1;
    return look(in_tuple ? PyTuple_GET_ITEM(out, 0) : out, o, c) && !o->constant && o->writable;
}

static inline const library *library_in(const call_in_hand *c)
{
    return c->stand_in ? c->stand_in->library : NULL;
}

/* An int of more than 64 bits. */
static bool is_rounded(const operand *o)
{
    return o->kind / SORT_STRIDE == WHOLE_NUMBER && o->type == LW_F64;
}

static bool is_same_int(PyObject *a, PyObject *b)
{
    return a == b || (PyLong_CheckExact(a) && PyLong_CheckExact(b) &&
                      PyObject_RichCompareBool(a, b, Py_EQ) == 1);
}

/* A tuple of axes may be made anew for each call. */
static bool is_same_option(PyObject *a, PyObject *b)
{
    if (a == b || !PyTuple_CheckExact(a) || !PyTuple_CheckExact(b))
        return a == b;
    bool same = PyTuple_GET_SIZE(a) == PyTuple_GET_SIZE(b);
    for (Py_ssize_t i = 0; same && i < PyTuple_GET_SIZE(a); i++)
        same = is_same_int(PyTuple_GET_ITEM(a, i), PyTuple_GET_ITEM(b, i));
    return same;
}

static bool has_fixed_arguments(const habit *h, const call_in_hand *c)
{
    for (int i = 0; i < c->keyword_count; i++)
        if (c->keywords[i] != PyTuple_GET_ITEM(h->keywords, i))
            return false;
    for (int i = 0; i < c->count; i++) {
        const operand *o = &c->operands[i];
        operand pinned;
        if (h->options >> i & 1 && !is_same_option(o->object, PyTuple_GET_ITEM(h->fixed, i)))
            return false;
        if (h->pins >> i & 1 && !(look_quickly(PyTuple_GET_ITEM(h->fixed, i), &pinned) &&
                                  !memcmp(pinned.value, o->value, sizeof o->value) &&
                                  (pinned.object == o->object || !is_rounded(o))))
            return false;
    }
    return true;
}

static inline bool is_of(const habit *h, const call_in_hand *c)
{
    bool same = h->count == c->count && h->outs == c->outs && h->library == library_in(c) &&
                PyTuple_GET_SIZE(h->keywords) == c->keyword_count;
    for (int i = 0; same && i < c->count + c->outs; i++)
        same = h->kinds[i] == c->operands[i].kind;
    return same && (!(c->keyword_count | h->options | h->pins) || has_fixed_arguments(h, c));
}

/* Where the call's habit is, or the number of habits. */
static inline int find(const function *f, const call_in_hand *c)
{
    int at = 0;
    while (at < f->count && !is_of(&f->habits[at], c))
        at++;
    return at;
}

static void bring_forward(function *f, int from, habit h)
{
    memmove(f->habits + 1, f->habits, (size_t)from * sizeof h);
    f->habits[0] = h;
}

/* Drops the options. False if the operands then are not the program's. */
static bool arrange(const program *p, unsigned options, call_in_hand *c)
{
    if (c->count - __builtin_popcount(options) != p->input_count ||
        p->input_count + c->outs != PyBytes_GET_SIZE(p->kinds))
        return false;
    for (int from = 0, to = 0; from < c->count + c->outs; from++)
        if (!(options >> from & 1))
            c->operands[to++] = c->operands[from];
    for (int i = 0; i < p->input_count + c->outs; i++)
        if (c->operands[i].kind != (uint8_t)PyBytes_AS_STRING(p->kinds)[i])
            return false;
    return true;
}

static PyObject *call_method(PyObject *self, PyObject *name, PyObject *const *arguments,
                             size_t count, PyObject *keywords)
{
    PyObject *method = PyObject_GetAttr(self, name);
    PyObject *result = method ? call_eagerly(method, arguments, count, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *call_slowly(PyObject *self, PyObject *const *arguments, size_t count,
                             PyObject *keywords)
{
    return call_method(self, NAME("_call"), arguments, count, keywords);
}

static PyObject *differentiate(const program *p, const operand *operands)
{
    PyObject *inputs[MOST_QUICK_OPERANDS];
    for (int i = 0; i < p->input_count; i++)
        inputs[i] = operands[i].object;
    return call_eagerly(p->differentiate, inputs, (size_t)p->input_count, NULL);
}

static PyObject *call_on_real_arrays(PyObject *self, PyObject *const *arguments, size_t count,
                                     PyObject *keywords)
{
    const function *f = (function *)self;
    const Py_ssize_t positional = PyVectorcall_NARGS(count);
    const bool may_write =
        f->in_place || positional > (f->original ? f->most_positional : f->out_place);
    return fall_back_vector(f->original ? f->original : self, may_write ? MAY_WRITE : ONLY_READS,
                            arguments, positional, keywords);
}

/* The program may be NULL. If NumPy is to raise on floating-point errors, its own function runs too. */
static PyObject *call_on_stand_ins(PyObject *self, program *p, const call_in_hand *c,
                                   PyObject *const *arguments, size_t count, PyObject *keywords)
{
    const function *f = (function *)self;
    const int raises = p && f->original && p->style == AS_NUMPY ? numpy_raises() : 0;
    if (raises < 0)
        return NULL;
    if (raises) {
        PyObject *result = call_on_real_arrays(self, arguments, count, keywords);
        if (!result || c->outs)
            return result;
        Py_DECREF(result);
    }
    session *s = c->stand_in->session;
    if (p && is_open(s)) {
        Py_INCREF(s);
        PyObject *result = record(s, p, c->operands, c->outs ? &c->operands[p->input_count] : NULL);
        Py_DECREF(s);
        if (result != Py_NotImplemented)
            return result;
        Py_DECREF(result);
    }
    return call_on_real_arrays(self, arguments, count, keywords);
}

/* NULL, with no error set, if Python must look into it. */
static inline PyObject *run_on_tensors(program *p, call_in_hand *c)
{
    bool requires_grad = c->outs && c->operands[p->input_count].requires_grad;
    for (int i = 0; i < p->input_count; i++)
        requires_grad |=
            c->operands[i].requires_grad && p->terminals[i].value && p->differentiate != Py_None;
    requires_grad = requires_grad && torch_affirms(torch.is_grad_enabled, NULL);
    if (!torch_is_eager() ||
        (requires_grad && (c->outs || torch_affirms(torch.is_transforming, NULL))))
        return NULL;
    if (requires_grad)
        return differentiate(p, c->operands);
    return announce_writes(p->name, c->operands + p->input_count, c->outs)
               ? run_program(p, c->operands, NULL)
               : NULL;
}

static bool has_tensor(const call_in_hand *c)
{
    bool found = false;
    for (int i = 0; i < c->count; i++)
        found |= is_tensor(c->operands[i].object);
    return found;
}

/* Or a tuple, as a positional argument beside a stand-in of NumPy's. */
static bool has_list(const call_in_hand *c)
{
    bool found = false;
    for (int i = 0; i < c->count - c->keyword_count; i++)
        found |=
            PyList_CheckExact(c->operands[i].object) || PyTuple_CheckExact(c->operands[i].object);
    return found && c->stand_in && c->stand_in->library == numpy_library && !is_scalar(c->stand_in);
}

static PyObject *call(PyObject *self, PyObject *const *arguments, size_t count, PyObject *keywords)
{
    function *f = (function *)self;
    if (unsettled_count && !settle_arguments(arguments, PyVectorcall_NARGS(count), keywords))
        return NULL;
    call_in_hand c;
    const bool taken = take_in(f, arguments, PyVectorcall_NARGS(count), keywords, &c);
    if (f->original && !c.stand_in && has_tensor(&c))
        return call_method(self, NAME("_call_on_tensors"), arguments, count, keywords);
    if (f->original && c.has_unknown && !f->takes_options && has_list(&c))
        return call_method(self, NAME("_call_on_lists"), arguments, count, keywords);
    if (f->original && (!taken || !c.stand_in || (c.has_unknown && !f->takes_options)))
        return call_on_real_arrays(self, arguments, count, keywords);
    const int at = taken ? find(f, &c) : f->count;
    if (at == f->count)
        return call_slowly(self, arguments, count, keywords);
    if (!f->habits[at].program && is_open(c.stand_in->session) && c.stand_in->session->journal)
        return call_slowly(self, arguments, count, keywords); /* which says why it is no step */
    const unsigned options = f->habits[at].options;
    program *p = (program *)Py_XNewRef(f->habits[at].program); /* another thread may push it out */
    if (at >= NEAR_THE_FRONT)
        bring_forward(f, at, f->habits[at]);
    const bool fits = !p || (is_current(p) && (!options || arrange(p, options, &c)));
    PyObject *result = NULL;
    if (fits && c.stand_in)
        result = call_on_stand_ins(self, p, &c, arguments, count, keywords);
    else if (fits)
        result = p->style == AS_TORCH ? run_on_tensors(p, &c) : run_program(p, c.operands, NULL);
    Py_XDECREF(p);
    return result || PyErr_Occurred() ? result : call_slowly(self, arguments, count, keywords);
}

static void forget(habit h)
{
    Py_XDECREF(h.program);
    Py_XDECREF(h.keywords);
    Py_XDECREF(h.fixed);
}

static bool remember(function *f, habit h, const call_in_hand *c)
{
    h.library = library_in(c);
    h.count = c->count;
    h.outs = c->outs;
    Py_XINCREF(h.program);
    if (!(h.keywords = PyTuple_New(c->keyword_count)) || !(h.fixed = PyTuple_New(c->count))) {
        forget(h);
        return false;
    }
    for (int i = 0; i < c->keyword_count; i++)
        PyTuple_SET_ITEM(h.keywords, i, Py_NewRef(c->keywords[i]));
    for (int i = 0; i < c->count; i++)
        PyTuple_SET_ITEM(
            h.fixed, i, Py_NewRef((h.options | h.pins) >> i & 1 ? c->operands[i].object : Py_None));
    for (int i = 0; i < c->count + c->outs; i++)
        h.kinds[i] = c->operands[i].kind;

    int at = find(f, c);
    at = at < MOST_HABITS ? at : MOST_HABITS - 1;
    const habit replaced = at < f->count ? f->habits[at] : (habit){NULL};
    f->count += !replaced.keywords;
    bring_forward(f, at, h);
    forget(replaced);
    return true;
}

/* _learn(program or None, options, pins, *args, **kwargs), with the arguments of the call itself. If
 * they hold a stand-in this makes the call too, and otherwise gives None. */
static PyObject *learn(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                       PyObject *keywords)
{
    function *f = (function *)self;
    if (count < 3 || !(arguments[0] == Py_None || Py_IS_TYPE(arguments[0], &PROGRAM)))
        return PyErr_Format(PyExc_TypeError, "a Program and two masks are needed");
    program *p = arguments[0] == Py_None ? NULL : (program *)arguments[0];
    const habit h = {p, .options = (unsigned)PyLong_AsUnsignedLongMask(arguments[1]),
                     .pins = (unsigned)PyLong_AsUnsignedLongMask(arguments[2])};
    arguments += 3;
    count -= 3;
    call_in_hand c, arranged;
    const bool taken = take_in(f, arguments, count, keywords, &c);
    arranged = c;
    const bool fits =
        taken && (p ? arrange(p, h.options, &arranged) : c.stand_in && !c.has_unknown);
    if (PyErr_Occurred() || (fits && !remember(f, h, &c)))
        return NULL;
    if (!arranged.stand_in)
        return p ? Py_NewRef(Py_None)
                 : call_on_real_arrays(self, arguments, (size_t)count, keywords);
    return call_on_stand_ins(self, fits ? p : NULL, &arranged, arguments, (size_t)count, keywords);
}

static PyObject *new_function(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)arguments, (void)keywords;
    inherit_vectorcall(type);
    if (type->tp_descr_get == bind_method) /* nor this, which saves binding it for each call */
        type->tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
    function *f = (function *)type->tp_alloc(type, 0);
    if (f)
        f->call = call;
    return (PyObject *)f;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    function *f = (function *)self;
    Py_VISIT(f->original);
    for (int i = 0; i < f->count; i++) {
        Py_VISIT(f->habits[i].program);
        Py_VISIT(f->habits[i].fixed);
    }
    return 0;
}

static int clear(PyObject *self)
{
    function *f = (function *)self;
    Py_CLEAR(f->original);
    while (f->count)
        forget(f->habits[--f->count]);
    return 0;
}

static void deallocate(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    clear(self);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef METHODS[] = {
    {"_learn", (PyCFunction)(void (*)(void))learn, METH_FASTCALL | METH_KEYWORDS, NULL},
    {NULL, NULL, 0, NULL}};
static PyMemberDef MEMBERS[] = {
    {"_out_place", T_INT, offsetof(function, out_place), 0, NULL},
    {"_most_positional", T_INT, offsetof(function, most_positional), 0, NULL},
    {"_original", T_OBJECT, offsetof(function, original), 0, NULL},
    {"_in_place", T_BOOL, offsetof(function, in_place), 0, NULL},
    {"_takes_options", T_BOOL, offsetof(function, takes_options), 0, NULL},
    {NULL, 0, 0, 0, NULL}};

PyTypeObject FUNCTION = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Function",
    .tp_basicsize = sizeof(function),
    .tp_flags =
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(function, call),
    .tp_call = PyVectorcall_Call,
    .tp_new = new_function,
    .tp_traverse = traverse,
    .tp_clear = clear,
    .tp_dealloc = deallocate,
    .tp_methods = METHODS,
    .tp_members = MEMBERS,
};

/* A Function that is a method, too. */
PyTypeObject OPERATOR = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Operator",
    .tp_base = &FUNCTION,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_descr_get = bind_method,
};
