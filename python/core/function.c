/* Function: runs a program that it has been shown, if the call is like the one that it was shown with
 * and its arguments are plain. Any other call goes to its subclass's _call. */
#include "core.h"

#include <structmember.h>

enum { MOST_HABITS = 32 };

/* Calls of one pattern. The arguments, less out, are counted with the keywords' after the others. */
typedef struct {
    program *program;
    PyObject *keywords; /* their names, less out */
    PyObject *fixed;    /* for each argument, the object that it must be, if that matters */
    int count, outs;
    unsigned options, pins; /* a bit for each that must be that object, or have its value */
    uint8_t kinds[MOST_QUICK_OPERANDS]; /* of the arguments and then the outs */
} habit;

typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    int out_place; /* if out may be given by position */
    int count;
    habit habits[MOST_HABITS]; /* the last used first */
} function;

typedef struct {
    operand operands[MOST_QUICK_OPERANDS];
    PyObject *keywords[MOST_QUICK_OPERANDS];
    int count, keyword_count, outs;
} call_in_hand;

static PyObject *out_name, *call_name;

/* False if the call cannot be a quick one. An argument that is not plain may yet be an option. */
static inline bool take_in(const function *f, PyObject *const *arguments, Py_ssize_t positional,
                           PyObject *keywords, call_in_hand *c)
{
    const Py_ssize_t all = positional + (keywords ? PyTuple_GET_SIZE(keywords) : 0);
    PyObject *const *out = NULL;
    c->count = c->keyword_count = c->outs = 0;
    if (all > MOST_QUICK_OPERANDS)
        return false;
    for (Py_ssize_t i = 0; i < all; i++) {
        PyObject *name = i < positional ? NULL : PyTuple_GET_ITEM(keywords, i - positional);
        if (!out && (name ? name == out_name : i && i == f->out_place && i + 1 == positional)) {
            out = &arguments[i];
            continue;
        }
        if (name)
            c->keywords[c->keyword_count++] = name;
        look_quickly(arguments[i], &c->operands[c->count++]);
    }
    if (!out || *out == Py_None)
        return true;
    const Py_ssize_t outs = PyTuple_CheckExact(*out) ? PyTuple_GET_SIZE(*out) : 1;
    if (!outs || c->count + outs > MOST_QUICK_OPERANDS)
        return false;
    out = PyTuple_CheckExact(*out) ? PySequence_Fast_ITEMS(*out) : out;
    for (operand *o = c->operands + c->count; c->outs < outs; o++)
        if (!look_quickly(out[c->outs++], o) || o->constant || !o->writable || o->needs_grad)
            return false;
    return true;
}

static bool has_fixed_arguments(const habit *h, const call_in_hand *c)
{
    for (int i = 0; i < c->keyword_count; i++)
        if (c->keywords[i] != PyTuple_GET_ITEM(h->keywords, i))
            return false;
    for (int i = 0; i < c->count; i++) {
        const operand *o = &c->operands[i];
        operand pinned;
        if (h->options >> i & 1 && o->object != PyTuple_GET_ITEM(h->fixed, i))
            return false;
        if (h->pins >> i & 1 && !(look_quickly(PyTuple_GET_ITEM(h->fixed, i), &pinned) &&
                                  !memcmp(pinned.value, o->value, sizeof o->value)))
            return false;
    }
    return true;
}

static inline bool is_of(const habit *h, const call_in_hand *c)
{
    bool same = h->count == c->count && h->outs == c->outs &&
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

/* A guard is a function and the object that it gave when the program was traced. */
static bool is_current(const program *p)
{
    for (Py_ssize_t i = 0; i + 1 < PyTuple_GET_SIZE(p->guards); i += 2) {
        PyObject *now = PyObject_CallNoArgs(PyTuple_GET_ITEM(p->guards, i));
        Py_XDECREF(now);
        if (now != PyTuple_GET_ITEM(p->guards, i + 1)) {
            PyErr_Clear();
            return false;
        }
    }
    return true;
}

/* Drops the options, and puts the arrays that the function closes over before the outs. False if the
 * operands then are not the program's. */
static bool arrange(const program *p, unsigned options, call_in_hand *c)
{
    const int captured = (int)PyTuple_GET_SIZE(p->captured),
              given = c->count - __builtin_popcount(options);
    if (given + captured != p->input_count ||
        p->input_count + c->outs != PyBytes_GET_SIZE(p->kinds) ||
        p->input_count + p->output_count > MOST_QUICK_OPERANDS)
        return false;
    for (int from = 0, to = 0; from < c->count; from++)
        if (!(options >> from & 1))
            c->operands[to++] = c->operands[from];
    memmove(c->operands + p->input_count, c->operands + c->count,
            (size_t)c->outs * sizeof *c->operands);
    for (int i = 0; i < captured; i++)
        look_quickly(PyTuple_GET_ITEM(p->captured, i), &c->operands[given + i]);
    for (int i = 0; i < p->input_count + c->outs; i++)
        if (c->operands[i].kind != (uint8_t)PyBytes_AS_STRING(p->kinds)[i])
            return false;
    return true;
}

static PyObject *call_slowly(PyObject *self, PyObject *const *arguments, size_t count,
                             PyObject *keywords)
{
    PyObject *method = PyObject_GetAttr(self, call_name);
    PyObject *result = method ? call_uncompiled(method, arguments, count, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *differentiate(const program *p, const operand *operands)
{
    PyObject *inputs[MOST_QUICK_OPERANDS];
    for (int i = 0; i < p->input_count; i++)
        inputs[i] = operands[i].object;
    return call_uncompiled(p->differentiate, inputs, (size_t)p->input_count, NULL);
}

static PyObject *call(PyObject *self, PyObject *const *arguments, size_t count, PyObject *keywords)
{
    function *f = (function *)self;
    call_in_hand c;
    const int at =
        take_in(f, arguments, PyVectorcall_NARGS(count), keywords, &c) ? find(f, &c) : MOST_HABITS;
    if (at >= f->count)
        return call_slowly(self, arguments, count, keywords);
    if (at)
        bring_forward(f, at, f->habits[at]);
    const unsigned options = f->habits->options;
    program *p = (program *)Py_NewRef(f->habits->program); /* another thread may push it out */
    bool quick = is_current(p) &&
                 (!(options || PyTuple_GET_SIZE(p->captured)) || arrange(p, options, &c)),
         needs_grad = false;
    if (quick && p->style == AS_TORCH) {
        for (int i = 0; i < p->input_count; i++)
            needs_grad |=
                c.operands[i].needs_grad && p->terminals[i].value && p->differentiate != Py_None;
        quick = torch_is_eager() && !(needs_grad && c.outs);
    }
    PyObject *result =
        !quick       ? call_slowly(self, arguments, count, keywords)
        : needs_grad ? differentiate(p, c.operands)
        : p->style == AS_TORCH && !announce_writes(c.operands + p->input_count, c.outs)
            ? NULL
            : run_program(p, c.operands, NULL);
    Py_DECREF(p);
    return result;
}

static void forget(habit h)
{
    Py_XDECREF(h.program);
    Py_XDECREF(h.keywords);
    Py_XDECREF(h.fixed);
}

/* _remember(program, options, pins, *args, **kwargs), with the arguments of the call itself. */
static PyObject *remember(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                          PyObject *keywords)
{
    function *f = (function *)self;
    if (count < 3 || !Py_IS_TYPE(arguments[0], &PROGRAM))
        return PyErr_Format(PyExc_TypeError, "a Program and two masks are needed");
    habit h = {(program *)arguments[0],
               .options = (unsigned)PyLong_AsUnsignedLongMask(arguments[1]),
               .pins = (unsigned)PyLong_AsUnsignedLongMask(arguments[2])};
    call_in_hand c, arranged;
    if (PyErr_Occurred() || !take_in(f, arguments + 3, count - 3, keywords, &c) ||
        (arranged = c, !arrange(h.program, h.options, &arranged)))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    h.count = c.count;
    h.outs = c.outs;
    Py_INCREF(h.program);
    if (!(h.keywords = PyTuple_New(c.keyword_count)) || !(h.fixed = PyTuple_New(c.count))) {
        forget(h);
        return NULL;
    }
    for (int i = 0; i < c.keyword_count; i++)
        PyTuple_SET_ITEM(h.keywords, i, Py_NewRef(c.keywords[i]));
    for (int i = 0; i < c.count; i++)
        PyTuple_SET_ITEM(h.fixed, i,
                         Py_NewRef((h.options | h.pins) >> i & 1 ? c.operands[i].object : Py_None));
    for (int i = 0; i < c.count + c.outs; i++)
        h.kinds[i] = c.operands[i].kind;

    int at = find(f, &c);
    at = at < MOST_HABITS ? at : MOST_HABITS - 1;
    const habit replaced = at < f->count ? f->habits[at] : (habit){NULL};
    f->count += !replaced.program;
    bring_forward(f, at, h);
    forget(replaced);
    Py_RETURN_NONE;
}

static PyObject *new_function(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)arguments, (void)keywords;
    if (!call_name && !((out_name = PyUnicode_InternFromString("out")) &&
                        (call_name = PyUnicode_InternFromString("_call"))))
        return NULL;
    if (type->tp_call ==
        PyVectorcall_Call) /* before Python 3.12, a subclass does not inherit this */
        type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    function *f = (function *)type->tp_alloc(type, 0);
    if (f)
        f->call = call;
    return (PyObject *)f;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    function *f = (function *)self;
    for (int i = 0; i < f->count; i++) {
        Py_VISIT(f->habits[i].program);
        Py_VISIT(f->habits[i].fixed);
    }
    return 0;
}

static int clear(PyObject *self)
{
    for (function *f = (function *)self; f->count;)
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
    {"_remember", (PyCFunction)(void (*)(void))remember, METH_FASTCALL | METH_KEYWORDS, NULL},
    {NULL, NULL, 0, NULL}};
static PyMemberDef MEMBERS[] = {{"_out_place", T_INT, offsetof(function, out_place), 0, NULL},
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
