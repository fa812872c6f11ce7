/* Values: the constants, arrays and steps of what is pending.
 *
 * A step must see an array as it was when the step was recorded. A small NumPy array is copied. Any
 * other is borrowed, and it is the recorder's job to borrow only what the function changes through
 * stand-ins. A sample of it is checked as well, since the function may have it under another name. */
#include "fuse.h"

unsigned new_visit(void)
{
    static unsigned last;
    last += last == UINT_MAX ? 2 : 1; /* a new value has 0 */
    return last;
}

bool has_shape(const lw_shape *shape, int rank, const int64_t *dims)
{
    bool same = shape->rank == rank;
    for (int axis = 0; same && axis < rank; axis++)
        same = shape->dims[axis] == dims[axis];
    return same;
}

/* The last few that were freed, linked by their first arguments. */
enum { MOST_SPARES = 64 };
static value *spares;
static int spare_count;

static inline value *new_value(session *s)
{
    value *v = spares;
    if (v) {
        spares = v->arguments[0];
        spare_count--;
    } else if (!(v = PyMem_Malloc(sizeof *v))) {
        return (value *)PyErr_NoMemory();
    }
    v->role = CONSTANT;
    v->references = 1;
    v->uses = 0;
    v->session = (session *)Py_NewRef(s);
    v->gpu = LW_ON_HOST;
    v->requires_grad = v->is_inference = v->viewed_before = false;
    v->computations = 0;
    v->order = 0;
    v->visit = 0;
    v->object = NULL;
    v->bytes_kept = 0;
    v->copy = NULL;
    v->program = NULL;
    memset(v->arguments, 0, sizeof v->arguments);
    v->owner = NULL;
    set_shape(&v->shape, 0, NULL);
    return v;
}

static void free_value(value *v)
{
    if (spare_count == MOST_SPARES) {
        PyMem_Free(v);
        return;
    }
    v->arguments[0] = spares;
    spares = v;
    spare_count++;
}

static bool is_array(const value *v) { return v->role == COPIED || v->role == BORROWED; }

/* A step counts for as long as it lives; any other value, while it is used. */
static void count(const value *v, int change)
{
    v->session->values += change;
    v->session->arrays += is_array(v) ? change : 0;
}

void start_using(value *v)
{
    v->references++;
    if (v->uses++ == 0 && v->role != STEP)
        count(v, 1);
}

// NOLINTBEGIN(misc-no-recursion): a graph has fewer than ROOM_FOR_VALUES steps
void stop_using(value *v)
{
    if (--v->uses == 0 && v->role != STEP)
        count(v, -1);
    release(v);
}

static void drop_arguments(value *v)
{
    for (int a = 0; a < MOST_ARGUMENTS && v->arguments[a]; a++) {
        value *argument = v->arguments[a];
        v->arguments[a] = NULL;
        stop_using(argument);
    }
}

void release(value *v)
{
    if (!v || --v->references)
        return;
    if (v->role == STEP) {
        count(v, -1);
        drop_arguments(v);
    }
    v->session->bytes_kept -= v->bytes_kept;
    if (v->copy)
        PyMem_Free(v->copy);
    Py_XDECREF(v->object);
    Py_XDECREF(v->program);
    Py_DECREF(v->session);
    free_value(v);
}
// NOLINTEND(misc-no-recursion)

void count_as_kept(value *v)
{
    if (v->role != BORROWED || !v->uses || v->bytes_kept)
        return;
    v->bytes_kept = (int64_t)(v->span.high - v->span.low);
    v->session->bytes_kept += v->bytes_kept;
}

value *new_constant(session *s, const operand *o)
{
    value *v = new_value(s);
    if (v) {
        v->kind = o->kind;
        v->type = o->type;
        v->object = Py_NewRef(o->object);
    }
    return v;
}

bool look_at_real(library *l, PyObject *array, operand *o, PyObject **keeper)
{
    *keeper =
        l->is_quick ? NULL : PyObject_CallMethodOneArg((PyObject *)l, NAME("readable"), array);
    if ((!l->is_quick && !*keeper) || !look_closely(*keeper ? *keeper : array, o))
        return false;
    o->object = array;
    if (o->constant) { /* the real one of a scalar's stand-in */
        o->kind = (uint8_t)(ARRAY * SORT_STRIDE + RANK_0 + o->type);
        o->data = o->value;
        o->constant = false;
    }
    if (o->rank <= LW_MAX_RANK)
        return true;
    return PyErr_Format(PyExc_ValueError, "an array has rank %d; accepted: 0 to %d", o->rank,
                        LW_MAX_RANK);
}

bool span_of_real(library *l, PyObject *array, span *found)
{
    operand o;
    PyObject *keeper = NULL;
    const bool seen = look_at_real(l, array, &o, &keeper);
    if (seen)
        *found = span_of(&o);
    Py_XDECREF(keeper);
    return seen;
}

static uint64_t mixed(uint64_t hash, uint64_t word)
{
    return ((hash ^ word) + (hash >> 29)) * 0x9e3779b97f4a7c15U;
}

/* Of elements along the diagonal, from the first to the last. */
static uint64_t sample_of(const library *l, const operand *o, span memory)
{
    uint64_t hash = 0;
    if (l->style ==
        AS_TORCH) /* which counts changes, but for those in inference mode or outside it */
        torch_version(o->object, &hash);
    if (o->gpu != LW_ON_HOST || memory.low == memory.high || (o->rank && !o->strides))
        return hash;
    const size_t size = (size_t)lw_size_of(lw_part_of(o->type));
    for (int64_t probe = 0; probe < PROBES; probe++) {
        const char *element = o->data;
        for (int axis = 0; axis < o->rank; axis++)
            element += (o->dims[axis] - 1) * probe / (PROBES - 1) * o->strides[axis] * o->unit;
        uint32_t word = (unsigned char)element[size - 1];
        if (size >= sizeof word)
            memcpy(&word, element + size - sizeof word, sizeof word);
        hash = mixed(hash, word << 8 ^ word >> 24 ^ (unsigned char)*element);
    }
    return hash;
}

static const char *start_of(const operand *o, span memory)
{
    return o->data - ((uintptr_t)o->data - memory.low);
}

static bool hold(value *v, library *l, const operand *o)
{
    const span memory = span_of(o);
    const size_t size = memory.high - memory.low;
    if (l->style == AS_NUMPY && size <= MOST_COPIED_BYTES) {
        if (!(v->copy = PyMem_Malloc(size)))
            return PyErr_NoMemory();
        memcpy(v->copy, start_of(o, memory), size);
        v->first = v->copy + (o->data - start_of(o, memory));
        for (int axis = 0; axis < o->rank; axis++)
            v->strides[axis] = o->strides[axis];
    } else {
        v->sample = sample_of(l, o, memory);
        v->object = Py_NewRef(o->object);
    }
    v->requires_grad = l->style == AS_TORCH && torch_requires_grad(o->object);
    v->role = v->copy ? COPIED : BORROWED;
    v->library = l;
    v->span = memory;
    v->kind = o->kind;
    v->type = o->type;
    v->gpu = o->gpu;
    set_shape(&v->shape, o->rank, o->dims);
    note_order_of_array(v, o);
    return true;
}

/* Whether the array is now what the value says. */
static bool is_unchanged(const value *v, const operand *o)
{
    if (o->kind != v->kind || o->gpu != v->gpu || !has_shape(&v->shape, o->rank, o->dims))
        return false;
    const span memory = span_of(o);
    if (v->role == BORROWED)
        return sample_of(v->library, o, memory) == v->sample;
    for (int axis = 0; axis < o->rank; axis++)
        if (o->strides[axis] != v->strides[axis])
            return false;
    return !memcmp(v->copy, start_of(o, memory), memory.high - memory.low);
}

/* `earlier` is a value that was made of this array, and serves again if it can. */
static value *value_of_array(session *s, library *l, PyObject *array, value *earlier)
{
    operand o;
    PyObject *keeper = NULL;
    value *v = NULL;
    if (look_at_real(l, array, &o, &keeper)) {
        if (earlier && is_unchanged(earlier, &o) &&
            (l->style != AS_TORCH || earlier->requires_grad == torch_requires_grad(array))) {
            (v = earlier)->references++;
        } else if ((v = new_value(s)) && !hold(v, l, &o)) {
            release(v);
            v = NULL;
        }
    }
    Py_XDECREF(keeper);
    return v;
}

value *new_array_value(session *s, library *l, PyObject *array)
{
    return value_of_array(s, l, array, NULL);
}

value *value_of(stand_in *x)
{
    value *earlier = x->value;
    if (earlier)
        earlier->references++; /* looking at an array may let another thread run */
    /* A borrowed array that pending steps read is checked when they are computed. */
    if (!x->real || (earlier && earlier->role == BORROWED && earlier->uses))
        return earlier;
    value *v = value_of_array(x->session, x->library, x->real, earlier);
    if (v && v != x->value) {
        value *replaced = x->value;
        (x->value = v)->references++;
        x->kind = v->kind;
        release(replaced);
    }
    release(earlier);
    return v;
}

value *new_step(session *s, program *p, value *const *arguments, const lw_shape *shape)
{
    value *v = new_value(s);
    if (!v)
        return NULL;
    v->role = STEP;
    v->program = (program *)Py_NewRef(p);
    v->library = p->library;
    v->type = p->terminals[p->input_count].type;
    v->kind = (uint8_t)((p->style == AS_NUMPY ? ARRAY : TENSOR) * SORT_STRIDE +
                        (shape->rank ? 0 : RANK_0) + v->type);
    v->shape.rank = shape->rank;
    v->shape.count = shape->count;
    for (int axis = 0; axis < shape->rank; axis++)
        v->shape.dims[axis] = shape->dims[axis];
    v->follows_rows = !p->is_elementwise;
    v->joints = 0;
    v->extent = shape->count;
    s->has_rows |= v->follows_rows;
    for (int a = 0; a < p->input_count; a++) {
        const bool is_step = arguments[a]->role == STEP;
        const int64_t extent = is_step ? arguments[a]->extent : arguments[a]->shape.count;
        v->follows_rows |= is_step && arguments[a]->follows_rows;
        v->joints = is_step && arguments[a]->joints > v->joints ? arguments[a]->joints : v->joints;
        v->extent = extent > v->extent ? extent : v->extent;
        start_using(v->arguments[a] = arguments[a]);
        v->gpu = arguments[a]->gpu > v->gpu ? arguments[a]->gpu : v->gpu;
    }
    v->joints += !p->is_elementwise && is_joint(&p->instructions[p->instruction_count - 1]);
    note_order_of_step(v);
    count(v, 1);
    s->cause = NULL;
    if (s->journal)
        journal_step(v, NULL);
    return v;
}

bool turn_into_array(value *step, PyObject *array)
{
    operand o;
    PyObject *keeper = NULL;
    bool done = look_at_real(step->library, array, &o, &keeper);
    if (done && step->role == STEP && (done = hold(step, step->library, &o))) {
        step->session->values -= !step->uses;
        step->session->arrays += step->uses != 0;
        drop_arguments(step);
    }
    Py_XDECREF(keeper);
    return done;
}

bool look_at_value(const value *v, operand *o, PyObject **keeper)
{
    *keeper = NULL;
    if (v->role == CONSTANT)
        return look_closely(v->object, o);
    if (v->role == COPIED) {
        *o = (operand){.kind = v->kind,
                       .type = v->type,
                       .rank = v->shape.rank,
                       .gpu = LW_ON_HOST,
                       .unit = 1,
                       .dims = v->shape.dims,
                       .strides = v->strides,
                       .data = v->first};
        return true;
    }
    if (!look_at_real(v->library, v->object, o, keeper))
        return false;
    return is_unchanged(v, o) ||
           PyErr_Format(PyExc_RuntimeError,
                        "%U: an argument was changed under another name while steps that read it "
                        "were pending; change it through the argument, or pass a copy",
                        v->session->name);
}
