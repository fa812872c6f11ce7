/* Replacement(ufunc, operation, dtype) puts one of our loops into a ufunc, until its undo(). */
#define IMPORTS_UFUNCS
#include "ufuncs.h"

#include "lanewise/lanewise.h"

typedef struct {
    PyObject ob_base;
    PyUFuncObject *ufunc;
    lw_op op;
    lw_dtype type;
    int signature[LW_MOST_FLAGGED];
    PyUFuncGenericFunction original;
} replacement;

/* The place of the signature among the ufunc's loops, or -1. */
static int place_of(const replacement *r)
{
    const int operands = r->ufunc->nargs;
    for (int place = 0; place < r->ufunc->ntypes; place++) {
        int i = 0;
        while (i < operands && r->ufunc->types[place * operands + i] == r->signature[i])
            i++;
        if (i == operands)
            return place;
    }
    return -1;
}

static bool put(const replacement *r, PyUFuncGenericFunction loop)
{
    if (!PyUFunc_ReplaceLoopBySignature(r->ufunc, loop, r->signature, NULL))
        return true;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_LookupError, "%s has no such loop", r->ufunc->name);
    return false;
}

static bool can_serve(const PyUFuncObject *ufunc, unsigned op, unsigned type)
{
    if (op >= LW_OPS || type >= LW_DTYPES || !LOOPS[op][type])
        return false;
    const lw_op_info *info = &LW_OP_INFO[op];
    return lw_is(type == LW_F16 ? LW_F32 : type, info->kernels) && info->arity < LW_MOST_FLAGGED &&
           ufunc->nin == info->arity && ufunc->nout == 1 && !ufunc->core_enabled &&
           lw_is(lw_result_of(info->rule, type), 1U << type | 1U << lw_part_of(type));
}

static PyObject *new_replacement(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyUFuncObject *ufunc = NULL;
    unsigned op = 0, dtype = 0;
    if (PyUFunc_ImportUFuncAPI() ||
        !PyArg_ParseTuple(arguments, "O!II", &PyUFunc_Type, &ufunc, &op, &dtype))
        return NULL;
    if (!lwGetIsa()) /* which reads the settings */
        return raise_from_library(PyExc_ValueError);
    if (!can_serve(ufunc, op, dtype))
        return PyErr_Format(PyExc_SystemError, "no such loop for %s", ufunc->name);
    replacement *r = (replacement *)type->tp_alloc(type, 0);
    if (!r)
        return NULL;
    r->ufunc = (PyUFuncObject *)Py_NewRef(ufunc);
    r->op = op;
    r->type = dtype;
    for (int a = 0; a < ufunc->nin; a++)
        r->signature[a] = TYPE_NUMBERS[dtype];
    r->signature[ufunc->nin] = TYPE_NUMBERS[lw_result_of(LW_OP_INFO[op].rule, dtype)];

    const int place = place_of(r);
    if (place >= 0) { /* or else NumPy refuses below */
        r->original = ufunc->functions[place];
        keep_numpys_loop(op, dtype, r->original, ufunc->data ? ufunc->data[place] : NULL);
    }
    join_pytorch_threads();
    loops_reached[op][dtype] = false;
    if (!put(r, LOOPS[op][dtype]))
        Py_CLEAR(r);
    return (PyObject *)r;
}

static void free_replacement(PyObject *self)
{
    Py_DECREF(((replacement *)self)->ufunc);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *undo(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const replacement *r = (replacement *)self;
    set_short_cut(r->ufunc, r->op, r->type, false);
    return put(r, r->original) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *was_reached(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const replacement *r = (replacement *)self;
    return PyBool_FromLong(loops_reached[r->op][r->type]);
}

static PyObject *take_short_calls(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const replacement *r = (replacement *)self;
    set_short_cut(r->ufunc, r->op, r->type, true);
    Py_RETURN_NONE;
}

static PyMethodDef METHODS[] = {{"take_short_calls", take_short_calls, METH_NOARGS, NULL},
                                {"undo", undo, METH_NOARGS, NULL},
                                {"was_reached", was_reached, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

PyTypeObject REPLACEMENT = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Replacement",
    .tp_basicsize = sizeof(replacement),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = new_replacement,
    .tp_dealloc = free_replacement,
    .tp_methods = METHODS,
};
