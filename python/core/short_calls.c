/* The short way from a call of an accelerated ufunc to its loop.
 *
 * A vector kernel and its survey take longer on a few elements than libm does. NumPy's dispatch
 * takes several times as long as either, and has nothing to decide when small plain arrays or
 * scalars have one dtype and one shape. Those calls are answered here, through the ufunc's
 * vectorcall member. NumPy gets all others. */
#include "ufuncs.h"

#include <numpy/arrayscalars.h>

enum { MOST_ELEMENTS = 4096 }; /* for which the GIL is kept */

typedef struct {
    PyUFuncObject *ufunc;
    vectorcallfunc numpys_call;
    lw_op op;
    lw_dtypes types;
} short_cut;

/* That of the ufunc, or else a free one. It is a hash table, which NumPy's ufuncs cannot fill. */
static short_cut *short_cut_of(const PyUFuncObject *ufunc)
{
    static short_cut table[UINT8_MAX + 1];
    uint8_t place = (uint8_t)((uintptr_t)ufunc * 0x9e3779b97f4a7c15U >> 56);
    while (table[place].ufunc && table[place].ufunc != ufunc)
        place++;
    return &table[place];
}

/* NumPy's scalars are read and made here, since its calls for that take longer than a kernel. */
static PyTypeObject *scalar_type_of(lw_dtype type)
{
    switch (type) {
    case LW_F16: return &PyHalfArrType_Type;
    case LW_F32: return &PyFloatArrType_Type;
    case LW_F64: return &PyDoubleArrType_Type;
    case LW_C64: return &PyCFloatArrType_Type;
    case LW_C128: return &PyCDoubleArrType_Type;
    default: return NULL;
    }
}

/* Its place is the same in all five. */
static char *value_in(PyObject *scalar) { return (char *)&PyArrayScalar_VAL(scalar, Double); }

static bool look_at_numpys_scalar(PyObject *object, operand *o)
{
    for (lw_dtype type = LW_F16; type < LW_DTYPES; type++) {
        if (Py_IS_TYPE(object, scalar_type_of(type))) {
            o->kind = NUMPY_SCALAR * SORT_STRIDE + RANK_0 + type;
            o->type = type;
            o->rank = 0;
            o->constant = true;
            return true;
        }
    }
    return false;
}

/* What a loop is called with. */
typedef struct {
    operand operands[LW_MOST_FLAGGED];
    const operand *shape; /* an argument that has the result's */
    lw_dtype type;        /* of the arguments */
    char *data[LW_MOST_FLAGGED];
    npy_intp count, strides[LW_MOST_FLAGGED];
} loop_call;

static bool is_python_number(const operand *o)
{
    return o->kind / SORT_STRIDE == NUMBER || o->kind / SORT_STRIDE == WHOLE_NUMBER;
}

/* Whether it is a plain scalar, or a plain array whose elements lie along one line. */
static bool take_operand(loop_call *c, int i, PyObject *object)
{
    operand *o = &c->operands[i];
    c->strides[i] = 0;
    if (!PyArray_CheckExact(object)) {
        const bool is_numpys = look_at_numpys_scalar(object, o);
        c->data[i] = is_numpys ? value_in(object) : o->value;
        return is_numpys || (look_quickly(object, o) && is_python_number(o));
    }
    if (!look_quickly(object, o))
        return false;
    PyArrayObject *array = (PyArrayObject *)object;
    c->data[i] = o->data;
    if (o->rank)
        c->strides[i] = o->rank == 1 ? o->strides[0] : lw_size_of(o->type);
    return (o->rank <= 1 || PyArray_IS_C_CONTIGUOUS(array)) && PyArray_ISALIGNED(array) &&
           !PyDataType_METADATA(PyArray_DESCR(array));
}

/* A Python int or float takes the dtype beside it, as in x ** 3. False where NumPy might warn. */
static bool convert_number(operand *o, lw_dtype type)
{
    if (!is_python_number(o) || (o->type != LW_F64 && o->type != LW_I64) || type == LW_F16)
        return false;
    int64_t whole = 0;
    double wide = 0;
    memcpy(o->type == LW_I64 ? (void *)&whole : &wide, o->value, sizeof wide);
    wide = o->type == LW_I64 ? (double)whole : wide;
    memset(o->value, 0, sizeof o->value);
    if (lw_part_of(type) == LW_F64) {
        memcpy(o->value, &wide, sizeof wide);
        return true;
    }
    const float narrow = (float)wide;
    memcpy(o->value, &narrow, sizeof narrow);
    return wide == 0 || isnormal(narrow);
}

static bool have_one_shape(const operand *a, const operand *b)
{
    return a->rank == b->rank && (a == b || PyArray_CompareLists(a->dims, b->dims, a->rank));
}

static bool take_arguments(loop_call *c, PyObject *const *arguments, int count, lw_dtypes types)
{
    operand *first = c->operands, *last = first + count - 1;
    if (!take_operand(c, 0, arguments[0]))
        return false;
    /* Real calls of divide and absolute pass through here, and leave as early as they can. */
    if (!lw_is(first->type, types) && !is_python_number(first))
        return false;
    if (count > 1 && !take_operand(c, 1, arguments[1]))
        return false;
    const bool first_yields = is_python_number(first) && !is_python_number(last);
    operand *other = first_yields ? first : last;
    c->type = first_yields ? last->type : first->type;
    if (!lw_is(c->type, types) || (other->type != c->type && !convert_number(other, c->type)))
        return false;
    c->shape = first->rank ? first : last;
    if (last->rank && !have_one_shape(last, c->shape))
        return false;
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
    const int errors = run_for_errors(&(lw_flagged){op, c->type, c->count, c->data, c->strides});
    return !errors || !PyUFunc_GiveFloatingpointErrors(ufunc->name, errors);
}

static PyObject *run_into_new(const PyUFuncObject *ufunc, lw_op op, loop_call *c, lw_dtype type)
{
    const operand *shape = c->shape;
    PyObject *result = shape->rank ? PyArray_SimpleNew(shape->rank, shape->dims, TYPE_NUMBERS[type])
                                   : scalar_type_of(type)->tp_alloc(scalar_type_of(type), 0);
    if (!result)
        return NULL;
    c->data[ufunc->nin] = shape->rank ? PyArray_DATA((PyArrayObject *)result) : value_in(result);
    c->strides[ufunc->nin] = lw_size_of(type);
    if (!run(ufunc, op, c))
        Py_CLEAR(result);
    return result;
}

static PyObject *call_ufunc(PyObject *self, PyObject *const *arguments, size_t count_and_flag,
                            PyObject *keywords)
{
    const PyUFuncObject *ufunc = (PyUFuncObject *)self;
    const short_cut *s = short_cut_of(ufunc);
    const Py_ssize_t count = PyVectorcall_NARGS(count_and_flag);
    const bool has_out = keywords ? count == ufunc->nin && PyTuple_GET_SIZE(keywords) == 1 &&
                                        PyTuple_GET_ITEM(keywords, 0) == NAME("out")
                                  : count == ufunc->nin + 1;
    const bool is_plain = has_out || (!keywords && count == ufunc->nin);
    loop_call c;
    if (is_plain && take_arguments(&c, arguments, ufunc->nin, s->types)) {
        const lw_op op = s->op;
        const lw_dtype result = lw_result_of(LW_OP_INFO[op].rule, c.type);
        if (!has_out)
            return run_into_new(ufunc, op, &c, result);
        PyObject *out = arguments[ufunc->nin];
        if (take_out(&c, ufunc->nin, out, result)) {
            /* It is writable, but NumPy warns of writes to what np.broadcast_arrays gave. */
            if (PyArray_FailUnlessWriteable((PyArrayObject *)out, "output array"))
                return NULL;
            return run(ufunc, op, &c) ? Py_NewRef(out) : NULL;
        }
    }
    return s->numpys_call(self, arguments, count_and_flag, keywords);
}

void set_short_cut(PyUFuncObject *ufunc, lw_op op, lw_dtype type, bool is_open)
{
    short_cut *s = short_cut_of(ufunc);
    if (!s->ufunc) {
        s->ufunc = (PyUFuncObject *)Py_NewRef(ufunc);
        s->numpys_call = ufunc->vectorcall;
        s->op = op;
    }
    s->types = is_open ? s->types | 1U << type : s->types & ~(1U << type);
    ufunc->vectorcall = s->types ? call_ufunc : s->numpys_call;
}
