/* The short way from a call of an accelerated ufunc to its loop.
 *
 * A vector kernel and its survey take longer on a few elements than libm does. NumPy's dispatch
 * takes several times as long as either, and has nothing to decide when small plain arrays or
 * scalars have one dtype and one shape. Those calls are answered here, through the ufunc's
 * vectorcall member. NumPy gets all others. */
#include "ufuncs.h"

enum { MOST_ELEMENTS = 4096 }; /* for which the GIL is kept */

typedef struct {
    vectorcallfunc numpys_call;
    lw_op op;
    lw_dtypes types;
} short_cut;

static PyUFuncObject *ufuncs[LW_OPS]; /* in the order in which they first came */
static short_cut short_cuts[LW_OPS];

/* That of the ufunc, or else the first that is free. */
static int place_of(const PyUFuncObject *ufunc)
{
    int place = 0;
    while (place < LW_OPS && ufuncs[place] != ufunc && ufuncs[place])
        place++;
    return place;
}

/* What a loop is called with. */
typedef struct {
    operand operands[LW_MOST_FLAGGED];
    const operand *shape; /* an argument that has the result's */
    char *data[LW_MOST_FLAGGED];
    npy_intp count, strides[LW_MOST_FLAGGED];
} loop_call;

/* Whether it is a float scalar, or a plain array whose elements lie along one line. */
static bool take_operand(loop_call *c, int i, PyObject *object)
{
    operand *o = &c->operands[i];
    if (!look_quickly(object, o) || !lw_is(o->type, LW_FLOATS))
        return false;
    c->data[i] = o->constant ? o->value : o->data;
    c->strides[i] = o->rank == 0 ? 0 : o->rank == 1 ? o->strides[0] : lw_size_of(o->type);
    if (!PyArray_CheckExact(object))
        return o->kind / SORT_STRIDE == NUMBER ||
               (o->constant && PyArray_CheckAnyScalarExact(object));
    PyArrayObject *array = (PyArrayObject *)object;
    return (o->rank <= 1 || PyArray_IS_C_CONTIGUOUS(array)) && PyArray_ISALIGNED(array) &&
           !PyDataType_METADATA(PyArray_DESCR(array));
}

static bool have_one_shape(const operand *a, const operand *b)
{
    return a->rank == b->rank && (a == b || PyArray_CompareLists(a->dims, b->dims, a->rank));
}

static bool take_arguments(loop_call *c, PyObject *const *arguments, int count)
{
    c->shape = c->operands;
    for (int i = 0; i < count; i++) {
        const operand *o = &c->operands[i];
        if (!take_operand(c, i, arguments[i]) || o->type != c->operands[0].type)
            return false;
        c->shape = c->shape->rank ? c->shape : o;
        if (o->rank && !have_one_shape(o, c->shape))
            return false;
    }
    c->count = 1;
    for (int axis = 0; axis < c->shape->rank; axis++)
        c->count *= c->shape->dims[axis];
    return c->count >= 1 && c->count <= MOST_ELEMENTS;
}

/* It comes after the arguments, and is one of them or apart from all. */
static bool take_out(loop_call *c, int place, PyObject *object, lw_dtype type)
{
    const operand *out = &c->operands[place];
    if (!PyArray_CheckExact(object) || !take_operand(c, place, object) || out->type != type ||
        !have_one_shape(out, c->shape) || !PyArray_ISCARRAY((PyArrayObject *)object))
        return false;
    for (const operand *o = c->operands; o < out; o++)
        if (!o->constant && o->object != object && spans_meet(span_of(o), span_of(out)))
            return false;
    return true;
}

/* False if np.errstate turns one of the loop's flags into an exception. */
static bool run(const PyUFuncObject *ufunc, lw_op op, loop_call *c)
{
    const int errors =
        run_for_errors(&(lw_flagged){op, c->shape->type, c->count, c->data, c->strides});
    return !errors || !PyUFunc_GiveFloatingpointErrors(ufunc->name, errors);
}

static PyObject *run_into_new(const PyUFuncObject *ufunc, lw_op op, loop_call *c, lw_dtype type)
{
    PyArray_Descr *dtype = PyArray_DescrFromType(TYPE_NUMBERS[type]);
    PyObject *result = NULL;
    c->strides[ufunc->nin] = lw_size_of(type);
    if (!c->shape->rank) {
        c->data[ufunc->nin] = c->operands[ufunc->nin].value;
        result = run(ufunc, op, c) ? PyArray_Scalar(c->data[ufunc->nin], dtype, NULL) : NULL;
        Py_DECREF(dtype);
        return result;
    }
    result = PyArray_NewFromDescr(&PyArray_Type, dtype, c->shape->rank, c->shape->dims, NULL, NULL,
                                  0, NULL);
    if (!result)
        return NULL;
    c->data[ufunc->nin] = PyArray_DATA((PyArrayObject *)result);
    if (!run(ufunc, op, c))
        Py_CLEAR(result);
    return result;
}

static PyObject *call_ufunc(PyObject *self, PyObject *const *arguments, size_t count_and_flag,
                            PyObject *keywords)
{
    const PyUFuncObject *ufunc = (PyUFuncObject *)self;
    const short_cut *s = &short_cuts[place_of(ufunc)];
    const Py_ssize_t count = PyVectorcall_NARGS(count_and_flag);
    const bool has_out = keywords ? count == ufunc->nin && PyTuple_GET_SIZE(keywords) == 1 &&
                                        PyTuple_GET_ITEM(keywords, 0) == NAME("out")
                                  : count == ufunc->nin + 1;
    const bool is_plain = has_out || (!keywords && count == ufunc->nin);
    loop_call c;
    if (is_plain && take_arguments(&c, arguments, ufunc->nin) && lw_is(c.shape->type, s->types)) {
        const lw_op op = s->op;
        const lw_dtype result = lw_result_of(LW_OP_INFO[op].rule, c.shape->type);
        if (!has_out)
            return run_into_new(ufunc, op, &c, result);
        PyObject *out = arguments[ufunc->nin];
        if (take_out(&c, ufunc->nin, out, result)) {
            if (PyArray_FailUnlessWriteable((PyArrayObject *)out, "output array"))
                return NULL;
            return run(ufunc, op, &c) ? Py_NewRef(out) : NULL;
        }
    }
    return s->numpys_call(self, arguments, count_and_flag, keywords);
}

void set_short_cut(PyUFuncObject *ufunc, lw_op op, lw_dtype type, bool is_open)
{
    const int place = place_of(ufunc);
    if (place == LW_OPS)
        return;
    short_cut *s = &short_cuts[place];
    if (!ufuncs[place]) {
        ufuncs[place] = (PyUFuncObject *)Py_NewRef(ufunc);
        s->numpys_call = ufunc->vectorcall;
        s->op = op;
    }
    s->types = is_open ? s->types | 1U << type : s->types & ~(1U << type);
    ufunc->vectorcall = s->types ? call_ufunc : s->numpys_call;
}
