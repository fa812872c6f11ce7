/* Records a call on stand-ins as a step. */
#include "fuse.h"

enum {
    LEAST_BYTES_KEPT = 16 << 20, /* in arrays that only pending steps need; or twice the result */
    WORTH_A_COPY = 4             /* an outside array this many times smaller than the result */
};

static PyObject *errstate; /* the context variable that NumPy keeps it in */

int numpy_raises(void)
{
    static PyObject *last_state;
    static int answer;
    PyObject *library = (PyObject *)numpy_library, *state = NULL;
    if (!errstate && !(errstate = PyObject_CallMethodNoArgs(library, NAME("errstate_variable"))))
        return -1;
    if (PyContextVar_Get(errstate, Py_None, &state))
        return -1;
    if (state != last_state) {
        PyObject *raises = PyObject_CallMethodNoArgs(library, NAME("raises_on_errors"));
        Py_XDECREF(raises);
        if (!raises) {
            Py_DECREF(state);
            return -1;
        }
        answer = raises == Py_True;
        Py_XSETREF(last_state, Py_NewRef(state));
    }
    Py_DECREF(state);
    return answer;
}

static bool is_of_library(const operand *o, const library *l)
{
    const stand_in *x = stand_in_of(o->object);
    if (x)
        return x->library == l;
    return o->constant ||
           (l->is_quick && (o->kind / SORT_STEP == ARRAY) == (l->style == AS_NUMPY) &&
            o->rank <= LW_MAX_RANK);
}

/* `outside` says whether the function can change the array without our knowing. */
static value *argument_for(session *s, library *l, const operand *o, bool *outside)
{
    *outside = false;
    if (o->constant)
        return new_constant(s, o);
    stand_in *x = stand_in_of(o->object);
    value *v = NULL;
    if (x && x->session == s)
        v = value_of(x);
    else if (!x || store(x))
        v = new_array_value(s, l, x ? x->real : o->object);
    *outside = v && v->role == BORROWED && (!x || x->session != s || is_exposed(s, v->span));
    return v;
}

static bool broadcast(lw_shape *shape, const lw_shape *other)
{
    if (has_shape(shape, other->rank, other->dims) || !other->rank)
        return true;
    const int rank = shape->rank > other->rank ? shape->rank : other->rank;
    int64_t dims[LW_MAX_RANK];
    for (int back = 1; back <= rank; back++) {
        const int64_t a = back <= shape->rank ? shape->dims[shape->rank - back] : 1,
                      b = back <= other->rank ? other->dims[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        dims[rank - back] = a == 1 ? b : a;
    }
    set_shape(shape, rank, dims);
    return true;
}

/* False for what the array's library would refuse, or might. */
static bool find_shape(const program *p, value *const *arguments, lw_shape *shape)
{
    int gpu = LW_ON_HOST, arrays = 0;
    bool on_host = false;
    set_shape(shape, 0, NULL);
    for (int a = 0; a < p->input_count; a++) {
        const value *v = arguments[a];
        if (v->role == CONSTANT)
            continue;
        if (v->kind != (uint8_t)PyBytes_AS_STRING(p->kinds)[a] || !p->terminals[a].value ||
            !broadcast(shape, &v->shape) ||
            (v->gpu != LW_ON_HOST && gpu != LW_ON_HOST && v->gpu != gpu))
            return false;
        gpu = v->gpu == LW_ON_HOST ? gpu : v->gpu;
        on_host |= v->gpu == LW_ON_HOST && v->shape.rank;
        arrays++;
    }
    return arrays && !(on_host && gpu != LW_ON_HOST) && shape->count < (int64_t)1 << 48;
}

static bool replace_by_copy(value **v)
{
    library *l = (*v)->library;
    PyObject *copy = PyObject_CallMethodOneArg((PyObject *)l, NAME("copy"), (*v)->object);
    value *own = copy ? new_array_value((*v)->session, l, copy) : NULL;
    Py_XDECREF(copy);
    if (own) {
        release(*v);
        *v = own;
    }
    return own;
}

bool find_stream(library *l, PyObject *array, void **stream)
{
    dl_tensor t;
    if (l->is_quick)
        return !torch.exchange->borrow(array, &t) &&
               !torch.exchange->current_stream(DL_CUDA, t.device_id, stream);
    PyObject *number = PyObject_CallMethod((PyObject *)l, "stream", "((O))", array);
    *stream = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    return !PyErr_Occurred();
}

/* A step that is put off runs on whichever stream is current by then. That is in order only for the
 * steps of the stream that the call began on. */
static bool check_stream(const session *s, const value *step, bool *at_once)
{
    void *stream = NULL;
    if (step->gpu == LW_ON_HOST)
        return true;
    const bool known = s->on_gpu && s->gpu_library == step->library && s->gpu == step->gpu;
    if (known && !find_stream(step->library, s->on_gpu, &stream))
        return false;
    *at_once |= !known || stream != s->stream;
    return true;
}

/* NULL with no error set, if there can be no such step. */
static value *step_for(session *s, program *p, const operand *inputs, bool *at_once)
{
    value *arguments[MOST_ARGUMENTS] = {NULL}, *step = NULL;
    bool outside[MOST_ARGUMENTS], going = true, reached = false;
    lw_shape shape;
    for (int a = 0; going && a < p->input_count; a++)
        going = (arguments[a] = argument_for(s, p->library, &inputs[a], &outside[a]));
    going = going && find_shape(p, arguments, &shape);
    for (int a = 0; going && a < p->input_count; a++) {
        if (outside[a] && arguments[a]->shape.count * WORTH_A_COPY <= shape.count)
            going = replace_by_copy(&arguments[a]);
        else
            *at_once |= outside[a];
        reached |= arguments[a]->requires_grad;
    }
    if (going && s->values < ROOM_FOR_VALUES - 2 * MOST_RESULTS &&
        (step = new_step(s, p, arguments, &shape)))
        step->requires_grad =
            reached && lw_is(step->type, LW_FLOATS) && torch_affirms(torch.is_grad_enabled, NULL);
    for (int a = 0; a < p->input_count; a++)
        release(arguments[a]);
    if (step && !check_stream(s, step, at_once)) {
        release(step);
        return NULL;
    }
    return step;
}

static bool is_full(const session *s, const value *latest)
{
    return s->values > MOST_VALUES || s->arrays > MOST_ARRAYS ||
           (s->bytes_kept > LEAST_BYTES_KEPT &&
            s->bytes_kept / 2 > latest->shape.count * lw_size_of(latest->type));
}

/* For a stand-in that has just been given a step. */
static bool keep_within_limits(stand_in *x, bool at_once)
{
    if (!x->real && is_full(x->session, x->value))
        return store_all(x->session);
    return !at_once || store(x);
}

static PyObject *new_result_of(value *step, bool at_once)
{
    const bool is_scalar = step->library->style == AS_NUMPY && !step->shape.rank;
    PyObject *face = pending_stand_in(step);
    if (face && !keep_within_limits(stand_in_of(face), at_once || is_scalar))
        Py_CLEAR(face);
    if (face && is_scalar)
        Py_SETREF(face, Py_NewRef(stand_in_of(face)->real));
    return face;
}

static bool is_temporary(PyObject *face, const stand_in *x)
{
#if PY_VERSION_HEX >= 0x030e0000 /* where a variable's value may be on the stack uncounted */
    return !x->shell && PyUnstable_Object_IsUniqueReferencedTemporary(face);
#else
    return Py_REFCNT(face) == (x->shell ? 2 : 1);
#endif
}

/* The right side of `x += 2 * x` is still held while x is written, but needs no array of its own. */
static void drop_temporaries(const session *s, const program *p, const operand *inputs,
                             const operand *out)
{
    for (int a = 0; a < p->input_count; a++) {
        stand_in *x = stand_in_of(inputs[a].object);
        if (x && x->session == s && !x->real && !x->views && inputs[a].object != out->object &&
            is_temporary(inputs[a].object, x)) {
            empty_stand_in(x);
            Py_CLEAR(x->shell);
        }
    }
}

/* What has no memory yet just takes the new value. */
static bool can_take(const stand_in *x, const value *step)
{
    const value *old = x->value;
    return !x->real && !x->views && !x->parent && old->gpu == step->gpu &&
           has_shape(&old->shape, step->shape.rank, step->shape.dims) &&
           (step->requires_grad || !old->requires_grad);
}

/* If not, the array's library does it, or refuses to. */
static bool can_write(const value *step, PyObject *array, operand *out)
{
    lw_shape shape;
    if (quick_library_of(array) != step->library || step->requires_grad ||
        !look_closely(array, out) || !out->writable || out->type != step->type ||
        out->gpu != step->gpu)
        return false;
    if (step->library->style == AS_TORCH && torch_requires_grad(array) &&
        torch_affirms(torch.is_grad_enabled, NULL))
        return false;
    for (int axis = 0; axis < out->rank; axis++)
        if (out->dims[axis] > 1 && out->strides && !out->strides[axis])
            return false;
    set_shape(&shape, out->rank, out->dims);
    return broadcast(&shape, &step->shape) && has_shape(&shape, out->rank, out->dims);
}

static PyObject *assign(value *step, const program *p, const operand *inputs, const operand *out,
                        bool at_once)
{
    session *s = step->session;
    stand_in *x = stand_in_of(out->object);
    sweep_shells(s, false);
    if (x && can_take(x, step)) {
        value *old = x->value;
        old->owner = NULL;
        (x->value = step)->references++;
        step->owner = x;
        release(old);
        return keep_within_limits(x, at_once) ? Py_NewRef(out->object) : NULL;
    }
    if (x && !store(x))
        return NULL;
    operand target;
    if (!can_write(step, x ? x->real : out->object, &target))
        return Py_NewRef(Py_NotImplemented);
    drop_temporaries(s, p, inputs, out);
    return write_values(s, &step, &target, 1) ? Py_NewRef(out->object) : NULL;
}

static bool may_record(const session *s, const program *p, const operand *inputs,
                       const operand *out)
{
    if (p->input_count > MOST_ARGUMENTS)
        return false;
    for (int a = 0; a < p->input_count; a++)
        if (!is_of_library(&inputs[a], p->library))
            return false;
    const stand_in *target = out ? stand_in_of(out->object) : NULL;
    if (out && (!is_of_library(out, p->library) || (target && target->session != s) ||
                p->style == AS_ROW_MAJOR))
        return false;
    return p->style != AS_TORCH || (torch_is_eager() && !is_in_custom_function() &&
                                    !torch_affirms(torch.is_autocast_enabled, NULL));
}

PyObject *record(session *s, program *p, const operand *inputs, const operand *out)
{
    bool at_once = false;
    value *step = may_record(s, p, inputs, out) ? step_for(s, p, inputs, &at_once) : NULL;
    if (!step)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    if (!out)
        return new_result_of(step, at_once);
    PyObject *result = assign(step, p, inputs, out, at_once);
    release(step);
    return result;
}
