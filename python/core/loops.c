/* Inner loops for NumPy's own ufuncs, which lanewise.accelerate() puts in place of NumPy's. */
#include "core.h"

#include <fenv.h>
#include <numpy/ufuncobject.h>

#include "cpu/flagged.h"
#include "lanewise/lanewise.h"

/* The dtypes of the loops, by the library's names and NumPy's. */
#define EACH_DTYPE(X, ...)      \
    X(F16, HALF, __VA_ARGS__)   \
    X(F32, FLOAT, __VA_ARGS__)  \
    X(F64, DOUBLE, __VA_ARGS__) \
    X(C64, CFLOAT, __VA_ARGS__) \
    X(C128, CDOUBLE, __VA_ARGS__)

#define TYPE_NUMBER(type, NUMPY, ...) [LW_##type] = NPY_##NUMPY,
static const int TYPE_NUMBERS[LW_DTYPES] = {EACH_DTYPE(TYPE_NUMBER, )};

/* Which loops NumPy has called. Only the first call writes, so threads share the line in peace. */
static atomic_bool reached[LW_OPS][LW_DTYPES];

/* NumPy's own loops, and the data that they take, where it has rules of its own. */
static struct {
    PyUFuncGenericFunction loop;
    void *data;
} numpys[LW_OPS][LW_DTYPES];

static void run_and_raise(const lw_flagged *call)
{
    const int exceptions = lw_run_flagged(call);
    if (exceptions)
        feraiseexcept(exceptions);
}

static double part_of(lw_dtype type, const char *number, int part)
{
    return type == LW_C64 ? (double)((const float *)number)[part] : ((const double *)number)[part];
}

static bool has_numpys_rules(lw_op op, lw_dtype type)
{
    return lw_is(type, LW_COMPLEXES) && (op == LW_OP_Pow || op == LW_OP_Sign);
}

/* NumPy defines the sign of a complex infinity and the powers of a complex zero for itself. It also
 * multiplies out small whole powers, which makes 1j ** 3 exact. Programs rely on these. */
static bool follows_numpys_rules(const lw_flagged *call, int64_t i)
{
    const lw_dtype type = call->type;
    const char *z = call->data[0] + i * call->strides[0];
    if (call->op == LW_OP_Sign)
        return isinf(part_of(type, z, 0)) || isinf(part_of(type, z, 1));
    if (part_of(type, z, 0) == 0 && part_of(type, z, 1) == 0)
        return true;
    const char *w = call->data[1] + i * call->strides[1];
    const double exponent = part_of(type, w, 0);
    return part_of(type, w, 1) == 0 && isless(fabs(exponent), 100) && exponent == (int)exponent;
}

/* In stretches that are all NumPy's or all ours. */
__attribute__((noinline)) static void run_in_stretches(const lw_flagged *call)
{
    const bool can_look_ahead = !lw_is_recurrence(call);
    for (int64_t first = 0, end = 1; first < call->count; first = end++) {
        const bool is_numpys = follows_numpys_rules(call, first);
        while (can_look_ahead && end < call->count && follows_numpys_rules(call, end) == is_numpys)
            end++;
        char *data[LW_MOST_FLAGGED];
        for (int i = 0; i <= LW_OP_INFO[call->op].arity; i++)
            data[i] = call->data[i] + first * call->strides[i];
        const lw_flagged stretch = {call->op, call->type, end - first, data, call->strides};
        if (is_numpys)
            numpys[call->op][call->type].loop(data, &stretch.count, call->strides,
                                              numpys[call->op][call->type].data);
        else
            run_and_raise(&stretch);
    }
}

__attribute__((noinline)) static void run_loop(char **data, const npy_intp *count,
                                               const npy_intp *strides, lw_op op, lw_dtype type)
{
    if (!atomic_load_explicit(&reached[op][type], memory_order_relaxed))
        reached[op][type] = true;
    const lw_flagged call = {op, type, *count, data, strides};
    if (has_numpys_rules(op, type))
        run_in_stretches(&call);
    else
        run_and_raise(&call);
}

/* A replaced loop keeps its data, so each operation and dtype needs a function of its own. */
#define DEFINE_LOOP(type, NUMPY, Name)                                                     \
    static void Name##_##type(char **data, const npy_intp *count, const npy_intp *strides, \
                              void *numpys_data)                                           \
    {                                                                                      \
        (void)numpys_data;                                                                 \
        run_loop(data, count, strides, LW_OP_##Name, LW_##type);                           \
    }
#define LW_OP(Name, ...) EACH_DTYPE(DEFINE_LOOP, Name)
#include "math/ops.def"
#undef LW_OP

static const PyUFuncGenericFunction LOOPS[LW_OPS][LW_DTYPES] = {
#define LIST_LOOP(type, NUMPY, Name) [LW_OP_##Name][LW_##type] = Name##_##type,
#define LW_OP(Name, ...) EACH_DTYPE(LIST_LOOP, Name)
#include "math/ops.def"
#undef LW_OP
};

/* A loop of ours that stands in a ufunc. */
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
    r->original = place < 0 ? NULL : ufunc->functions[place];
    if (r->original && has_numpys_rules(op, dtype) && !numpys[op][dtype].loop) {
        numpys[op][dtype].loop = r->original;
        numpys[op][dtype].data = ufunc->data ? ufunc->data[place] : NULL;
    }
    join_pytorch_threads();
    reached[op][dtype] = false;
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
    return put(r, r->original) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *was_reached(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    const replacement *r = (replacement *)self;
    return PyBool_FromLong(reached[r->op][r->type]);
}

static PyMethodDef METHODS[] = {{"undo", undo, METH_NOARGS, NULL},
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
