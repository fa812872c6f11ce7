/* Function: calls a program that it has been shown, if the arguments are plain and of the same kinds.
 * Any other call goes to its subclass's _call. */
#include "core.h"

enum { MOST_PROGRAMS = 32 };

typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    int count;
    program *programs[MOST_PROGRAMS]; /* the last used first */
} function;

static PyObject *out_name, *call_name;

static void bring_forward(function *f, int from, program *p)
{
    for (; from > 0; from--)
        f->programs[from] = f->programs[from - 1];
    f->programs[0] = p;
}

static inline bool has_kinds(const program *p, const operand *operands, int from, int count)
{
    const uint8_t *kinds = (const uint8_t *)PyBytes_AS_STRING(p->kinds) + from;
    bool same = true;
    for (int i = 0; i < count; i++)
        same &= kinds[i] == operands[i].kind;
    return same;
}

static inline program *find(function *f, const operand *operands, int inputs, int outs)
{
    for (int i = 0; i < f->count; i++) {
        program *p = f->programs[i];
        if (p->input_count - PyTuple_GET_SIZE(p->captured) == inputs &&
            outs == (p->has_outs ? p->output_count : 0) && has_kinds(p, operands, 0, inputs) &&
            has_kinds(p, operands + inputs, p->input_count, outs)) {
            bring_forward(f, i, p);
            return p;
        }
    }
    return NULL;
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

/* The arrays that the function closes over go between the arguments and the outs. */
static bool add_captured(const program *p, operand *operands, int inputs, int outs)
{
    if (p->input_count + p->output_count > MOST_QUICK_OPERANDS)
        return false;
    if (p->input_count == inputs)
        return true;
    memmove(operands + p->input_count, operands + inputs, (size_t)outs * sizeof *operands);
    for (int i = inputs; i < p->input_count; i++)
        if (!look_quickly(PyTuple_GET_ITEM(p->captured, i - inputs), &operands[i]))
            return false;
    return has_kinds(p, operands + inputs, inputs, p->input_count - inputs);
}

/* Autograd must learn that a tensor has changed, in case it has saved it. */
static bool announce_writes(const program *p, const operand *operands)
{
    for (int i = p->input_count;
         p->style == AS_TORCH && p->has_outs && i < p->input_count + p->output_count; i++) {
        PyObject *answer = PyObject_CallOneArg(torch.increment_version, operands[i].object);
        if (!answer)
            return false;
        Py_DECREF(answer);
    }
    return true;
}

static PyObject *call_slowly(PyObject *self, PyObject *const *arguments, size_t count,
                             PyObject *keywords)
{
    PyObject *method = PyObject_GetAttr(self, call_name);
    PyObject *result = method ? PyObject_Vectorcall(method, arguments, count, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}



static PyObject *call(PyObject *self, PyObject *const *arguments, size_t count, PyObject *keywords)
{
    operand operands[MOST_QUICK_OPERANDS];
    const Py_ssize_t inputs = PyVectorcall_NARGS(count);
    Py_ssize_t out_count = 0;
    PyObject *const *outs = arguments + inputs;
    bool quick =
        !keywords || (PyTuple_GET_SIZE(keywords) == 1 && PyTuple_GET_ITEM(keywords, 0) == out_name);
    if (quick && keywords && *outs != Py_None) {
        out_count = PyTuple_CheckExact(*outs) ? PyTuple_GET_SIZE(*outs) : 1;
        outs = PyTuple_CheckExact(*outs) ? PySequence_Fast_ITEMS(*outs) : outs;
        quick = out_count > 0;
    }
    quick &= inputs + out_count <= MOST_QUICK_OPERANDS;
    for (Py_ssize_t i = 0; quick && i < inputs; i++)
        quick = look_quickly(arguments[i], &operands[i]);
    for (Py_ssize_t i = 0; quick && i < out_count; i++)
        quick = look_quickly(outs[i], &operands[inputs + i]) && !operands[inputs + i].constant &&
                operands[inputs + i].writable;

    program *p = quick ? find((function *)self, operands, (int)inputs, (int)out_count) : NULL;
    if (!p)
        return call_slowly(self, arguments, count, keywords);
    Py_INCREF(p); /* another thread may push it out */
    PyObject *result = !is_current(p) || !add_captured(p, operands, (int)inputs, (int)out_count)
                           ? call_slowly(self, arguments, count, keywords)
                       : announce_writes(p, operands) ? run_program(p, operands, NULL)
                                                      : NULL;
    Py_DECREF(p);
    return result;
}

static PyObject *remember(PyObject *self, PyObject *object)
{
    function *f = (function *)self;
    if (!Py_IS_TYPE(object, &PROGRAM))
        return PyErr_Format(PyExc_TypeError, "a Program is needed");
    program *p = (program *)object;
    int at = 0;
    while (at < f->count &&
           (f->programs[at]->input_count != p->input_count ||
            PyObject_RichCompareBool(f->programs[at]->kinds, p->kinds, Py_EQ) != 1))
        at++;
    at = at < MOST_PROGRAMS ? at : MOST_PROGRAMS - 1;
    program *replaced = at < f->count ? f->programs[at] : NULL;
    f->count += !replaced;
    bring_forward(f, at, (program *)Py_NewRef(object));
    Py_XDECREF(replaced);
    Py_RETURN_NONE;
}

static PyObject *new_function(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)arguments, (void)keywords;
    if (!call_name && !((out_name = PyUnicode_InternFromString("out")) && (call_name = PyUnicode_InternFromString("_call"))))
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
    for (int i = 0; i < f->count; i++)
        Py_VISIT(f->programs[i]);
    return 0;
}

static int clear(PyObject *self)
{
    for (function *f = (function *)self; f->count;) {
        program *last = f->programs[--f->count];
        Py_DECREF(last);
    }
    return 0;
}

static void deallocate(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    clear(self);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef METHODS[] = {{"_remember", remember, METH_O,
                                 "Use this program for calls like the one that it was traced for."},
                                {NULL, NULL, 0, NULL}};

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
};
