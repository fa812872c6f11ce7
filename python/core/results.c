/* New arrays for results, with their axes in the order that the inputs' own library would choose. */
#include "core.h"

#include "runtime/spares.h"

/* Along an axis of the result, counted from the last; 0 where the input is broadcast. NumPy, unlike
 * PyTorch, ignores any axis of length 1. */
static int64_t stride_along(const slot *input, const lw_shape *shape, int back, style s)
{
    const int axis = (int)input->tensor.rank - 1 - back;
    if (axis < 0 || input->dims[axis] != shape->dims[shape->rank - 1 - back] ||
        (s == AS_NUMPY && input->dims[axis] == 1))
        return 0;
    return llabs(input->strides[axis]);
}

/* Positive if axis `outer` should go inside axis `inner`, negative if not, 0 if no input has a view.
 * For PyTorch the first input with a view decides. For NumPy, all must agree on a change. */
static int vote(const program *p, const layout *l, const char *sources, const lw_shape *shape,
                int inner, int outer)
{
    int verdict = 0;
    for (int i = 0; i < p->input_count; i++) {
        if (!sources[i] || l->slots[i].constant)
            continue;
        const int64_t a = stride_along(&l->slots[i], shape, inner, p->style),
                      b = stride_along(&l->slots[i], shape, outer, p->style);
        if (!a || !b)
            continue;
        if (p->style == AS_NUMPY && a <= b)
            return -1;
        if (p->style == AS_TORCH &&
            (a != b || shape->dims[shape->rank - 1 - inner] > shape->dims[shape->rank - 1 - outer]))
            return a < b ? -1 : 1;
        verdict = p->style == AS_NUMPY;
    }
    return verdict;
}

static void sort_axes(const program *p, const layout *l, const char *sources, const lw_shape *shape,
                      int *order)
{
    for (int i = 1; i < shape->rank; i++) {
        const int moving = order[i];
        for (int at = i, j = i - 1, verdict;
             j >= 0 && (verdict = vote(p, l, sources, shape, order[j], moving)) >= 0; j--) {
            if (!verdict)
                continue;
            if (p->style == AS_NUMPY)
                memmove(order + j + 1, order + j, (size_t)(at - j) * sizeof *order);
            else
                order[at] = order[j];
            order[at = j] = moving;
        }
    }
}

/* The order is from the inmost axis outwards, each counted from the last. */
static void set_strides(const program *p, layout *l, int output, const lw_shape *shape,
                        const int *order, lw_axes dropped)
{
    slot *s = &l->slots[output];
    uint64_t stride =
        (uint64_t)lw_size_of(p->terminals[output].type); /* if it wraps, L0 refuses the count */
    s->row_major = true;
    for (int i = 0; i < shape->rank; i++) {
        const int axis = shape->rank - 1 - order[i];
        s->dims[axis] = shape->dims[axis];
        s->strides[axis] = (int64_t)stride;
        s->row_major &= order[i] == i;
        stride *= (uint64_t)(shape->dims[axis] ? shape->dims[axis] : 1);
    }
    int rank = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        s->dims[rank] = s->dims[axis];
        s->strides[rank] = s->strides[axis];
        rank += !(dropped >> axis & 1);
    }
    lw_view_memory(&s->tensor, p->terminals[output].type, rank, s->dims, s->strides, NULL);
}

void lay_out_result(const program *p, layout *l, int output, const lw_shape *shape, lw_axes dropped)
{
    const char *sources = p->terminals[output].sources;
    int order[LW_MAX_RANK];
    bool alike = true; /* all the inputs that have axes are row-major and of this shape */
    for (int i = 0; i < shape->rank; i++)
        order[i] = i;
    for (int i = 0; i < p->input_count; i++) {
        const aclTensor *t = &l->slots[i].tensor;
        alike &= !sources[i] || l->slots[i].constant || (t->dense && t->count == shape->count);
    }
    if (!alike && shape->count && p->style != AS_ROW_MAJOR)
        sort_axes(p, l, sources, shape, order);
    set_strides(p, l, output, shape, order, dropped);
}

void lay_out_in_order(const program *p, layout *l, int output, const lw_shape *shape,
                      const instruction *step)
{
    const int last = shape->rank - 1;
    int order[LW_MAX_RANK];
    for (int i = 0; i <= last; i++)
        order[i] = last - (int)axis_at(step, last - i);
    set_strides(p, l, output, shape, order, 0);
}

typedef struct {
    dl_managed managed;
    int64_t axes[]; /* the dims and the strides; the data follows */
} tensor_block;

/* On any thread, with or without the GIL. */
static void free_tensor(dl_managed *tensor) { lw_free_block(tensor); }

/* torch.empty alone takes as long as PyTorch's whole operator does on a small tensor, and for a large
 * one it does not ask for huge pages. */
static PyObject *new_tensor(aclTensor *t)
{
    const size_t line = 64, used = sizeof(tensor_block) + 2 * t->rank * sizeof(int64_t);
    const size_t header = (used + line - 1) / line * line;
    tensor_block *block = lw_new_block(header + (size_t)(t->high - t->low));
    if (!block)
        return PyErr_NoMemory();
    dl_managed *managed = &block->managed;
    int64_t *dims = block->axes, *strides = dims + t->rank;
    for (uint64_t axis = 0; axis < t->rank; axis++) {
        dims[axis] = t->dims[axis];
        strides[axis] = t->strides[axis] >> __builtin_ctz((unsigned)lw_size_of(t->type));
    }
    t->data = (char *)block + header;

    *managed = (dl_managed){
        1,           0, NULL,
        free_tensor, 0, {t->data, DL_CPU, 0, (int32_t)t->rank, 0, 0, 0, dims, strides, 0}};
    managed->tensor.code = DTYPE_ROWS[t->type].code;
    managed->tensor.bits = (uint8_t)(8 * lw_size_of(t->type));
    managed->tensor.lanes = 1;
    void *object = NULL;
    return torch.exchange->adopt(managed, &object) ? NULL : object;
}

PyObject *tuple_of(const int64_t *values, uint64_t count, int unit)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (uint64_t i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i] / unit);
        if (value)
            PyTuple_SET_ITEM(tuple, (Py_ssize_t)i, value);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* An input of which torch.empty_like, its quickest way to allocate, gives this result. */
static PyObject *model_for(const program *p, const layout *l, const operand *inputs,
                           const aclTensor *t)
{
    for (int i = 0; i < p->input_count; i++) {
        const aclTensor *input = &l->slots[i].tensor;
        if (p->terminals[i].value == USED && !l->slots[i].constant && input->type == t->type &&
            lw_same_shape(input, t) &&
            !memcmp(input->strides, t->strides, t->rank * sizeof *t->strides))
            return inputs[i].object;
    }
    return NULL;
}

/* The new array, and a view of it that look_closely takes. */
static PyObject *ask_for_pair(const program *p, const layout *l, const operand *inputs, int output,
                              const help *h)
{
    const aclTensor *t = &l->slots[output].tensor;
    PyObject *model = h ? NULL : model_for(p, l, inputs, t);
    if (model) {
        PyObject *tensor = PyObject_CallOneArg(torch.empty_like, model);
        PyObject *pair = tensor ? PyTuple_Pack(2, tensor, tensor) : NULL;
        Py_XDECREF(tensor);
        return pair;
    }
    PyObject *allocate =
        h ? Py_NewRef(h->allocate) : PyObject_GetAttr((PyObject *)p->library, NAME("allocate"));
    PyObject *pair = allocate
                         ? PyObject_CallFunction(allocate, "NNOi", tuple_of(t->dims, t->rank, 1),
                                                 tuple_of(t->strides, t->rank, lw_size_of(t->type)),
                                                 p->terminals[output].dtype, l->gpu)
                         : NULL;
    Py_XDECREF(allocate);
    return pair;
}

/* Takes over the pair. */
static PyObject *accept_result(const program *p, int gpu, aclTensor *t, PyObject *pair)
{
    PyObject *result = NULL, *view = NULL;
    operand o;
    if (!pair || !PyArg_UnpackTuple(pair, "allocate", 2, 2, &result, &view) ||
        !look_closely(view, &o)) {
        Py_XDECREF(pair);
        return NULL;
    }
    bool right = !o.constant && o.type == t->type && o.gpu == gpu && o.rank == (int)t->rank;
    for (int axis = 0; right && t->count && axis < o.rank; axis++)
        right = o.dims[axis] == t->dims[axis] &&
                (o.dims[axis] == 1 ||
                 (o.strides ? o.strides[axis] * o.unit == t->strides[axis] : t->dense));
    if (right)
        t->data = o.data;
    else
        PyErr_Format(PyExc_TypeError,
                     "%s: the array's library did not make the result that was asked of it",
                     p->name);
    result = right ? Py_NewRef(result) : NULL;
    Py_DECREF(pair);
    return result;
}

static PyObject *new_array(const slot *s, PyObject *dtype)
{
    return PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(dtype),
                                (int)s->tensor.rank, s->dims, s->row_major ? NULL : s->strides,
                                NULL, 0, NULL);
}

static PyObject *new_array_in_block(const slot *s, PyObject *dtype)
{
    PyObject *usual = allocate_in_blocks();
    PyObject *array = usual ? new_array(s, dtype) : NULL;
    if (usual && !restore_allocator(usual))
        Py_CLEAR(array);
    return array;
}

PyObject *new_result(const program *p, layout *l, const operand *inputs, int output, const help *h)
{
    slot *s = &l->slots[output];
    PyObject *dtype = p->terminals[output].dtype;
    if (p->style == AS_TORCH && l->gpu == LW_ON_HOST && torch.exchange)
        return new_tensor(&s->tensor);
    if (p->style != AS_NUMPY)
        return accept_result(p, l->gpu, &s->tensor, ask_for_pair(p, l, inputs, output, h));
    const bool is_large = s->tensor.high - s->tensor.low >= LW_LEAST_SPARE;
    PyObject *array = is_large ? new_array_in_block(s, dtype) : new_array(s, dtype);
    if (array)
        s->tensor.data = PyArray_DATA((PyArrayObject *)array);
    return array;
}
