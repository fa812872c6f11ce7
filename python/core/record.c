/* Records a call on stand-ins as a step. */
#include "fuse.h"

enum {
    LEAST_BYTES_KEPT = 16 << 20
}; /* in arrays that only pending steps need; or twice the result */

static PyObject *errstate; /* the context variable that NumPy keeps it in */

int numpy_raises(void)
{
    static PyObject *last_state;
    static int answer;
    PyObject *library = (PyObject *)numpy_library, *state = NULL;
    if (!errstate && !(errstate = PyObject_CallMethodNoArgs(library, NAME("errstate_variable"))))
        return -1;
    if (PyContextVar_Get(errstate, Py_None, &state) || !state)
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
    const stand_in *x = o->stand_in;
    if (x)
        return x->library == l;
    return o->constant ||
           (l->is_quick && (o->kind / SORT_STRIDE == ARRAY) == (l->style == AS_NUMPY) &&
            o->rank <= LW_MAX_RANK);
}

/* `outside` says whether the function can change the array without our knowing. */
static value *argument_for(session *s, library *l, const operand *o, bool *outside)
{
    *outside = false;
    if (o->constant)
        return new_constant(s, o);
    stand_in *x = o->stand_in;
    value *v = NULL;
    if (x && x->session == s)
        v = value_of(x);
    else if (!x || store(x))
        v = new_array_value(s, l, x ? x->real : o->object);
    *outside = v && v->role == BORROWED && (!x || x->session != s || is_exposed(s, v->span));
    return v;
}

/* In `room`; NULL if they do not broadcast. */
static const lw_shape *broadcast(const lw_shape *shape, const lw_shape *other, lw_shape *room)
{
    const int rank = shape->rank > other->rank ? shape->rank : other->rank;
    int64_t dims[LW_MAX_RANK];
    for (int back = 1; back <= rank; back++) {
        const int64_t a = back <= shape->rank ? shape->dims[shape->rank - back] : 1,
                      b = back <= other->rank ? other->dims[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return NULL;
        dims[rank - back] = a == 1 ? b : a;
    }
    set_shape(room, rank, dims);
    return room;
}

/* The shape of the result, for a program that is not elementwise. */
static const lw_shape *follow_instructions(const program *p, value *const *arguments,
                                           lw_shape *room)
{
    enum { MOST_INSTRUCTIONS = 48 };
    lw_shape shapes[MOST_ARGUMENTS + MOST_INSTRUCTIONS];
    if (p->instruction_count > MOST_INSTRUCTIONS)
        return NULL;
    for (int a = 0; a < p->input_count; a++)
        shapes[a] = arguments[a]->shape;
    for (int i = 0; i < p->instruction_count; i++) {
        const instruction *step = &p->instructions[i];
        lw_shape *shape = &shapes[p->input_count + i];
        if (is_joint(step)) {
            *shape = shapes[step->arguments[0]];
            if (!shape_of_joint(step, shape, &shapes[step->arguments[step->arity - 1]]))
                return NULL;
            continue;
        }
        set_shape(shape, 0, NULL);
        for (int a = 0; a < step->arity; a++)
            if (!broadcast(shape, &shapes[step->arguments[a]], shape))
                return NULL;
        if (!is_elementwise(step) && !shape_after(step, shape))
            return NULL;
    }
    *room = shapes[p->terminals[p->input_count].value];
    return room;
}

/* NULL for what the array's library would refuse, or might. */
static inline const lw_shape *shape_of_step(const program *p, value *const *arguments,
                                            lw_shape *room)
{
    const lw_shape *shape = NULL;
    int gpu = LW_ON_HOST;
    bool on_host = false;
    for (int a = 0; a < p->input_count; a++) {
        const value *v = arguments[a];
        if (v->role == CONSTANT)
            continue;
        const bool on_another_gpu = v->gpu != LW_ON_HOST && gpu != LW_ON_HOST && v->gpu != gpu;
        if (v->kind != (uint8_t)PyBytes_AS_STRING(p->kinds)[a] || !p->terminals[a].value ||
            on_another_gpu)
            return NULL;
        if (!shape || !p->is_elementwise || has_shape(shape, v->shape.rank, v->shape.dims))
            shape = &v->shape;
        else if (!(shape = broadcast(shape, &v->shape, room)))
            return NULL;
        gpu = v->gpu == LW_ON_HOST ? gpu : v->gpu;
        on_host |= v->gpu == LW_ON_HOST && v->shape.rank;
    }
    if (shape && !p->is_elementwise)
        shape = follow_instructions(p, arguments, room);
    if (!shape || (on_host && gpu != LW_ON_HOST) || shape->count >= (int64_t)1 << 48)
        return NULL;
    return shape;
}

/* Its list has functions of 16-bit floats, and some that take several dtypes. */
static bool may_be_autocast(const program *p)
{
    bool has_half = false;
    for (int a = 0; p->style == AS_TORCH && a < p->input_count; a++)
        has_half |= lw_is(p->terminals[a].type, LW_HALVES);
    return has_half && torch_affirms(torch.is_autocast_enabled, NULL);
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
static bool check_stream(const session *s, const value *step, const char **ending)
{
    void *stream = NULL;
    if (step->gpu == LW_ON_HOST)
        return true;
    const bool known = s->on_gpu && s->gpu_library == step->library && s->gpu == step->gpu;
    if (known && !find_stream(step->library, s->on_gpu, &stream))
        return false;
    if (!known || stream != s->stream)
        *ending = "the call began on another GPU or stream";
    return true;
}

/* Computes the arguments that must be arrays, for the step's result to have the right order. */
static bool settle_order(value *step)
{
    for (int a = 0; a < step->program->input_count; a++) {
        if (!hides_order(step->arguments[a], step))
            continue;
        step->session->cause = "the next step's memory order depends on its result's";
        if (!store_value(step->arguments[a]))
            return false;
        note_order_of_step(step);
    }
    return true;
}

/* A stencil rolls one value several ways, and each would compute it again. */
static bool settle_roll(value *step)
{
    enum { MOST_REPEATED_COST = 2 };
    const program *p = step->program;
    if (p->is_elementwise || !p->instruction_count || p->instructions->op != DO_ROLL ||
        cost_of(step->arguments[0], new_visit()) <= MOST_REPEATED_COST)
        return true;
    step->session->cause = "its result is rolled";
    return store_value(step->arguments[0]);
}

/* NULL with no error set, if there can be no such step. If it must be computed at once, `ending` says
 * why. */
static value *step_for(session *s, program *p, const operand *inputs, const char **ending)
{
    value *arguments[MOST_ARGUMENTS] = {NULL}, *step = NULL;
    bool outside[MOST_ARGUMENTS], going = true, reached = false;
    for (int a = 0; going && a < p->input_count; a++)
        going = (arguments[a] = argument_for(s, p->library, &inputs[a], &outside[a]));
    lw_shape room;
    const lw_shape *shape = going ? shape_of_step(p, arguments, &room) : NULL;
    going = shape;
    for (int a = 0; going && a < p->input_count; a++) {
        if (outside[a] && arguments[a]->shape.count * WORTH_A_COPY <= shape->count)
            going = replace_by_copy(&arguments[a]);
        else if (outside[a])
            *ending = "it reads a large array that could change unseen; pass that as an argument";
        reached |= arguments[a]->requires_grad;
    }
    if (going && s->values < ROOM_FOR_VALUES - 2 * MOST_RESULTS &&
        (step = new_step(s, p, arguments, shape))) {
        step->requires_grad =
            reached && lw_is(step->type, LW_FLOATS) && torch_affirms(torch.is_grad_enabled, NULL);
        step->is_inference =
            p->style == AS_TORCH && torch_affirms(torch.is_inference_mode_enabled, NULL);
    }
    for (int a = 0; a < p->input_count; a++)
        release(arguments[a]);
    /* A checkpoint, which sets hooks, later runs the plain step and expects it to save the same. */
    if (step && ((step->requires_grad && !torch_saves_with(s->saving_hooks)) ||
                 !check_stream(s, step, ending) || !settle_order(step) || !settle_roll(step))) {
        release(step);
        return NULL;
    }
    if (step && must_end_its_pass(step))
        *ending = "it reduces an array that is not row-major, and the result keeps that order";
    return step;
}

/* What argmax or any reads is wider or narrower than what it gives. */
static int size_of_widest(const value *step)
{
    const int own = lw_size_of(step->type), read = lw_size_of(step->arguments[0]->type);
    return step->program->is_elementwise || own > read ? own : read;
}

static bool is_full(const session *s, const value *latest)
{
    return s->values > MOST_VALUES || s->arrays > MOST_ARRAYS ||
           (s->bytes_kept > LEAST_BYTES_KEPT &&
            s->bytes_kept / 2 > latest->extent * size_of_widest(latest));
}

/* For a stand-in that has just been given a step. */
static bool keep_within_limits(stand_in *x, const char *ending)
{
    if (!x->real && is_full(x->session, x->value)) {
        x->session->cause = "it has as many steps or arrays as a pass may have";
        return store_all(x->session);
    }
    x->session->cause = ending;
    return !ending || store(x);
}

static PyObject *new_result_of(value *step, const char *ending)
{
    const bool gives_scalar = step->library->style == AS_NUMPY && !step->shape.rank;
    const bool is_put_off = gives_scalar && !ending && may_put_off_scalar(step);
    if (gives_scalar && !is_put_off)
        ending = "its result has no axes, and so is one of NumPy's scalars";
    PyObject *face = pending_stand_in(step);
    if (face && ((is_put_off && !give_scalar_type(stand_in_of(face))) ||
                 !keep_within_limits(stand_in_of(face), ending)))
        Py_CLEAR(face);
    if (face && gives_scalar && !is_put_off)
        Py_SETREF(face, Py_NewRef(stand_in_of(face)->real));
    else if (face && ending && stand_in_of(face)->shell) /* an alias serves more callers */
        Py_SETREF(face, stored_stand_in(stand_in_of(face)->session, torch_library,
                                        Py_NewRef(stand_in_of(face)->real), true));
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
        stand_in *x = inputs[a].stand_in;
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
           (step->requires_grad || !old->requires_grad) &&
           step->is_inference == old->is_inference && keeps_order(old, step);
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
    /* PyTorch resizes an out. NumPy broadcasts to it, but not for a reduction. */
    if (step->library->style == AS_TORCH || !step->program->is_elementwise)
        return has_shape(&step->shape, out->rank, out->dims);
    set_shape(&shape, out->rank, out->dims);
    return broadcast(&shape, &step->shape, &shape) && has_shape(&shape, out->rank, out->dims);
}

static void take(stand_in *x, value *step)
{
    value *old = x->value;
    x->value = step;
    if (x->home) {
        start_using(step);
        stop_using(old);
        return;
    }
    old->owner = NULL;
    step->references++;
    step->owner = x;
    release(old);
}

/* The step belongs to no stand-in yet, so it is computed before any write changes what it reads. */
static bool store_target(stand_in *x, value *step)
{
    start_using(step);
    const bool done = (!x->home || store_value(step)) && store(x);
    stop_using(step);
    return done;
}

static PyObject *assign(value *step, const program *p, const operand *inputs, const operand *out,
                        const char *ending)
{
    session *s = step->session;
    stand_in *x = out->stand_in;
    reap_shells(s, false);
    if (x && can_take(x, step)) {
        take(x, step);
        return keep_within_limits(x, ending) ? Py_NewRef(out->object) : NULL;
    }
    s->cause = "an array in memory is written";
    if (x && !store_target(x, step))
        return NULL;
    operand target;
    if (!can_write(step, x ? x->real : out->object, &target))
        return Py_NewRef(Py_NotImplemented);
    if (x && !ending && step->role == STEP && put_off_write(x, &target, step))
        return keep_within_limits(x, NULL) ? Py_NewRef(out->object) : NULL;
    drop_temporaries(s, p, inputs, out);
    return write_values(s, &step, &target, 1) ? Py_NewRef(out->object) : NULL;
}

static bool may_record(const session *s, const program *p, const operand *inputs,
                       const operand *out)
{
    if (p->input_count > MOST_ARGUMENTS)
        return false;
    bool has_outside = false;
    for (int a = 0; a < p->input_count; a++) {
        if (!is_of_library(&inputs[a], p->library))
            return false;
        has_outside |= !inputs[a].constant && !inputs[a].stand_in;
    }
    const stand_in *target = out ? out->stand_in : NULL;
    if (out &&
        (!is_of_library(out, p->library) ||
         (target && (target->session != s || is_scalar(target))) || p->style == AS_ROW_MAJOR))
        return false;
    if (p->style != AS_TORCH)
        return true;
    /* No stand-in is made while a tracer is at work, so only an outside tensor can be one's. */
    return !torch_is_in_a_mode() && !(has_outside && torch_affirms(torch.is_tracing, NULL)) &&
           !is_in_custom_function() && !may_be_autocast(p);
}

PyObject *record(session *s, program *p, const operand *inputs, const operand *out)
{
    const char *ending = NULL;
    value *step = may_record(s, p, inputs, out) ? step_for(s, p, inputs, &ending) : NULL;
    if (!step)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    if (!out)
        return new_result_of(step, ending);
    PyObject *result = assign(step, p, inputs, out, ending);
    release(step);
    return result;
}
