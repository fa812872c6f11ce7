/* What an argument is, and where its data lies. */
#include "core.h"

const struct dtype_row DTYPE_ROWS[LW_DTYPES] = {
#define LW_DTYPE(NAME, ACL, bytes, kind, name, npy) {name, DL_##kind},
#include "plan/dtypes.def"
};

span span_of(const operand *o)
{
    const int size = lw_size_of(o->type);
    span s = {(uintptr_t)o->data, (uintptr_t)o->data + (uintptr_t)size};
    int64_t dense = size;
    for (int axis = o->rank - 1; axis >= 0; dense *= o->dims[axis--]) {
        if (!o->dims[axis])
            return (span){s.low, s.low};
        const int64_t stride = o->strides ? o->strides[axis] * o->unit : dense;
        *(stride < 0 ? &s.low : &s.high) += (uintptr_t)(stride * (o->dims[axis] - 1));
    }
    return s;
}

void set_shape(lw_shape *shape, int rank, const int64_t *dims)
{
    shape->rank = rank;
    shape->count = 1;
    for (int axis = 0; axis < rank; axis++) {
        shape->dims[axis] = dims[axis];
        if (__builtin_mul_overflow(shape->count, dims[axis], &shape->count))
            shape->count = INT64_MAX;
    }
}

static lw_dtype dtype_of(const PyArray_Descr *descr)
{
    if (!PyArray_ISNBO(descr->byteorder))
        return LW_NO_DTYPE;
    switch (descr->type_num) {
    case NPY_BOOL: return LW_BOOL;
    case NPY_UBYTE: return LW_U8;
    case NPY_BYTE: return LW_I8;
    case NPY_USHORT: return LW_U16;
    case NPY_SHORT: return LW_I16;
    case NPY_UINT: return LW_U32;
    case NPY_INT: return LW_I32;
    case NPY_ULONG:
    case NPY_ULONGLONG: return LW_U64;
    case NPY_LONG:
    case NPY_LONGLONG: return LW_I64;
    case NPY_HALF: return LW_F16;
    case NPY_FLOAT: return LW_F32;
    case NPY_DOUBLE: return LW_F64;
    case NPY_CFLOAT: return LW_C64;
    case NPY_CDOUBLE: return LW_C128;
    default: break;
    }
    const char *name = descr->typeobj->tp_name, *dot = strrchr(name, '.');
    return strcmp(dot ? dot + 1 : name, "bfloat16") ? LW_NO_DTYPE : LW_BF16;
}

static inline bool settle(operand *o, sort s, lw_dtype type, int rank)
{
    o->kind = (uint8_t)(s * SORT_STRIDE + (rank ? 0 : RANK_0) + type);
    o->type = type;
    o->rank = rank;
    o->constant = s > TENSOR;
    return type != LW_NO_DTYPE;
}

static inline bool look_at_array(PyArrayObject *array, operand *o)
{
    o->dims = PyArray_DIMS(array);
    o->strides = PyArray_STRIDES(array);
    o->unit = 1;
    o->data = PyArray_DATA(array);
    o->writable = PyArray_ISWRITEABLE(array);
    return settle(o, ARRAY, dtype_of(PyArray_DESCR(array)), PyArray_NDIM(array));
}

static bool look_at_tensor(const dl_tensor *t, operand *o)
{
    lw_dtype type = LW_DTYPES;
    while (type-- > 0 && (DTYPE_ROWS[type].code != t->code || 8 * lw_size_of(type) != t->bits))
        ;
    const bool on_gpu = t->device_type == DL_CUDA || t->device_type == DL_CUDA_MANAGED;
    o->dims = t->shape;
    o->strides = t->strides;
    o->unit = t->bits / 8;
    o->data = t->data ? (char *)t->data + t->byte_offset : NULL;
    o->writable = true;
    o->gpu = on_gpu ? t->device_id : LW_ON_HOST;
    return type < LW_DTYPES && t->lanes == 1 &&
           (on_gpu || t->device_type == DL_CPU || t->device_type == DL_CUDA_HOST) &&
           settle(o, TENSOR, type, t->ndim);
}

/* The ranges end where those of the integer dtypes do, so all ints of one kind fit the same ones. */
static bool look_at_int(PyObject *object, operand *o)
{
    int overflow = 0, range = 0;
    const int64_t whole = PyLong_AsLongLongAndOverflow(object, &overflow);
    lw_dtype type = LW_I64;
    memcpy(o->value, &whole, sizeof whole);
    if (!overflow) {
        const uint64_t size = (uint64_t)(whole < 0 ? ~whole : whole);
        range = (whole < 0 ? 8 : 0) + (size >= 1U << 7) + (size >= 1U << 8) + (size >= 1U << 15) +
                (size >= 1U << 16) + (size >= 1U << 31) + (size >> 32 != 0);
    } else {
        const uint64_t natural = PyLong_AsUnsignedLongLong(object);
        type = PyErr_Occurred() ? LW_F64 : LW_U64;
        PyErr_Clear();
        const double real = PyLong_AsDouble(object);
        memcpy(o->value, type == LW_U64 ? (const void *)&natural : &real, 8);
        range = type == LW_U64 ? 16 : overflow > 0 ? 17 : 18;
    }
    settle(o, WHOLE_NUMBER, type, 0);
    o->kind = (uint8_t)(WHOLE_NUMBER * SORT_STRIDE + range);
    return !overflow || !PyErr_Occurred();
}

static bool look_at_scalar(PyObject *object, operand *o)
{
    memset(o->value, 0, sizeof o->value);
    if (PyFloat_CheckExact(object)) {
        memcpy(o->value, &(double){PyFloat_AS_DOUBLE(object)}, sizeof(double));
        return settle(o, NUMBER, LW_F64, 0);
    }
    if (PyLong_CheckExact(object))
        return look_at_int(object, o);
    if (PyBool_Check(object)) {
        o->value[0] = (char)(object == Py_True);
        return settle(o, NUMBER, LW_BOOL, 0);
    }
    if (PyComplex_CheckExact(object)) {
        memcpy(o->value, (double[]){PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)},
               2 * sizeof(double));
        return settle(o, NUMBER, LW_C128, 0);
    }
    if (object == Py_None)
        return settle(o, ABSENT, LW_BOOL, 0);
    PyArray_Descr *descr = PyArray_IsScalar(object, Number) || PyArray_IsScalar(object, Bool)
                               ? PyArray_DescrFromScalar(object)
                               : NULL;
    const lw_dtype type = descr ? dtype_of(descr) : LW_NO_DTYPE;
    Py_XDECREF(descr);
    if (type == LW_NO_DTYPE || type == LW_BF16)
        return false;
    PyArray_ScalarAsCtype(object, o->value);
    return settle(o, NUMPY_SCALAR, type, 0);
}

/* The views that PyTorch negates or conjugates only as it reads them are Python's job. */
static bool look_at_plain_tensor(PyObject *object, operand *o)
{
    dl_tensor t;
    o->requires_grad = torch_requires_grad(object);
    return !torch_affirms(torch.is_neg, object) && torch_borrow(object, &t) && t.data &&
           look_at_tensor(&t, o) &&
           !(lw_is(o->type, LW_COMPLEXES) && torch_affirms(torch.is_conj, object));
}

static bool is_torch(PyObject *object)
{
    return torch.exchange && ((PyObject *)Py_TYPE(object) == torch.tensor ||
                              (PyObject *)Py_TYPE(object) == torch.parameter);
}

bool look_quickly(PyObject *object, operand *o)
{
    o->requires_grad = false;
    o->object = object;
    o->gpu = LW_ON_HOST;
    if (PyArray_CheckExact(object) ? look_at_array((PyArrayObject *)object, o)
        : is_torch(object)         ? look_at_plain_tensor(object, o)
                                   : look_at_scalar(object, o))
        return true;
    PyErr_Clear();
    o->kind = UNKNOWN;
    return false;
}

static bool look_at_capsule(PyObject *capsule, operand *o)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return look_at_tensor(PyCapsule_GetPointer(capsule, "dltensor"), o);
    const dl_managed *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!managed || managed->major != 1 || !look_at_tensor(&managed->tensor, o))
        return false;
    o->writable = !(managed->flags & (DL_READ_ONLY | DL_IS_COPIED));
    return true;
}

bool look_closely(PyObject *object, operand *o)
{
    dl_tensor t;
    o->requires_grad = false;
    o->object = object;
    o->gpu = LW_ON_HOST;
    if (PyArray_Check(object)          ? look_at_array((PyArrayObject *)object, o)
        : PyCapsule_CheckExact(object) ? look_at_capsule(object, o)
        : is_torch(object) ? !torch.exchange->borrow(object, &t) && look_at_tensor(&t, o)
                           : look_at_scalar(object, o))
        return true;
    if (!PyErr_Occurred())
        PyErr_SetString(PyExc_TypeError,
                        "accepted: bool, integers, float16, bfloat16, float32, float64, complex64 "
                        "and complex128, on the CPU or a CUDA device");
    return false;
}

PyObject *objects_of(const operand *operands, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(operands[i].object));
    return tuple;
}
