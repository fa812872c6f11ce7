/* Which values are computed together, and when. */
#include "fuse.h"

// NOLINTBEGIN(misc-no-recursion): a graph has fewer than ROOM_FOR_VALUES steps

/* Autograd must see a view too as an input of what is made from it. */
static bool join_autograd(stand_in *x, PyObject *view)
{
    if (!x->value || !x->value->requires_grad)
        return true;
    return refuse_lost_gradient(x) && (!x->value->uses || turn_into_array(x->value, view));
}

/* Gives the pending views of stored arrays their real arrays. */
static bool store_views(session *s)
{
    while (s->views) {
        stand_in *due = NULL;
        EACH_STAND_IN(x, &s->pending)
        due = !due && x->parent && x->parent->real ? x : due;
        if (!due)
            break;
        Py_INCREF(due);
        PyObject *take = Py_NewRef(due->take), *whole = Py_NewRef(due->parent->real);
        PyObject *view = PyObject_CallOneArg(take, whole);
        if (view && !join_autograd(due, view))
            Py_CLEAR(view);
        if (view)
            give_real(due, view);
        Py_DECREF(whole);
        Py_DECREF(take);
        Py_DECREF(due);
        if (!view)
            return false;
    }
    return true;
}

static bool install(value *v, PyObject *array)
{
    if (v->owner && v->requires_grad && !refuse_lost_gradient(v->owner))
        return false;
    if (v->uses && !turn_into_array(v, array))
        return false;
    if (v->owner)
        give_real(v->owner, Py_NewRef(array));
    else
        count_as_kept(v);
    return true;
}

/* Each step joins the values if there is room and it can, and is otherwise stored first. Takes over the
 * references. */
static bool keep(value **steps, int left, value **values, int *count, int room)
{
    bool done = true;
    while (left) {
        value *v = steps[--left];
        if (v->role == STEP && *count < room && can_join(values[0], v))
            (values[(*count)++] = v)->references++;
        else
            done = done && store_value(v);
        release(v);
    }
    return done;
}

/* Sees that no step is computed over and over, and none along axes twice. With outs there is no room. */
static bool keep_lasting(value **values, int *count, int room)
{
    const session *s = values[0]->session;
    value *steps[ROOM_FOR_VALUES];
    if (s->has_computed &&
        !keep(steps, find_repeated(values, *count, !room, steps), values, count, room))
        return false;
    return !s->has_rows || keep(steps, find_lasting(values, *count, steps), values, count, room);
}

/* Takes over the references. There is room for MOST_RESULTS values. */
static bool store_together(session *s, value **values, int count)
{
    PyObject *results =
        keep_lasting(values, &count, MOST_RESULTS) ? run_pass(s, values, count, NULL, 0) : NULL;
    bool done = results;
    for (int i = 0; done && i < count; i++)
        done = install(values[i], PyTuple_GET_ITEM(results, i));
    Py_XDECREF(results);
    while (count)
        release(values[--count]);
    return done && store_views(s);
}

static bool store_alone(value *v)
{
    value *values[MOST_RESULTS] = {v};
    v->references++;
    return store_together(v->session, values, 1);
}

/* The earliest step on the way to v that has a gradient and a stand-in. */
static value *named_on_the_way(value *v, unsigned visit)
{
    for (int a = 0; v->role == STEP && a < v->program->input_count; a++) {
        value *argument = v->arguments[a];
        if (argument->role != STEP || !argument->requires_grad || argument->visit == visit)
            continue;
        argument->visit = visit;
        value *earlier = named_on_the_way(argument, visit);
        if (earlier || argument->owner)
            return earlier ? earlier : argument;
    }
    return NULL;
}

/* The function may yet ask for a gradient with respect to any tensor that it holds, or put a hook on
 * it. So autograd must see each such tensor as an input of what was made from it. */
static bool store_named_on_the_way(value *v)
{
    for (value *named; v->requires_grad && (named = named_on_the_way(v, new_visit()));)
        if (!store_alone(named))
            return false;
    return true;
}

static bool is_due(const value *v) { return v->role == STEP && (v->owner || v->uses); }

/* Results of one node of autograd's would share its saved tensors, which one backward pass frees. */
bool can_join(const value *a, const value *b)
{
    return a->library == b->library && a->gpu == b->gpu && a->is_inference == b->is_inference &&
           !a->requires_grad && !b->requires_grad && !must_lead_its_pass(b);
}

/* Takes over the references. */
static bool store_values(session *s, value **values, int count)
{
    bool done = true;
    for (int i = 0; done && i < count; i++)
        done = store_named_on_the_way(values[i]);
    for (int next = 0; done && next < count;) {
        value *group[MOST_RESULTS];
        int size = 0;
        for (; next < count && size < MOST_RESULTS && (!size || can_join(*group, values[next]));
             next++)
            if (is_due(values[next]))
                (group[size++] = values[next])->references++;
        done = !size || store_together(s, group, size);
    }
    while (count)
        release(values[--count]);
    return done;
}

bool store_value(value *v)
{
    v->references++;
    return store_values(v->session, &v, 1);
}

/* The value that a pending stand-in waits for. */
static value *awaited(const stand_in *x)
{
    while (x->parent)
        x = x->parent;
    return x->real ? NULL : x->value;
}

bool store(stand_in *x)
{
    if (x->real)
        return true;
    if (!x->value)
        return PyErr_Format(
            PyExc_RuntimeError,
            "a result of a fused function's step was taken for a temporary, and its "
            "input has been overwritten; keep it in a variable");
    session *s = (session *)Py_NewRef(x->session);
    reap_shells(s, false);
    value *v = awaited(x);
    const bool done = (x->home ? write_home(s) : !v || store_value(v)) && store_views(s);
    Py_DECREF(s);
    return done;
}

/* Whether v needs a borrowed array in this memory; with `shifted`, one that does not lie just there. */
static bool reads(value *v, span memory, bool shifted, unsigned visit)
{
    if (v->role == BORROWED)
        return spans_meet(v->span, memory) &&
               !(shifted && v->span.low == memory.low && v->span.high == memory.high);
    if (v->role != STEP)
        return false;
    if (v->visit != visit) {
        v->visit = visit;
        v->place = false;
        for (int a = 0; !v->place && a < v->program->input_count; a++)
            v->place = reads(v->arguments[a], memory, shifted, visit);
    }
    return v->place;
}

/* Those pending that read this memory; with NULL, all of them. Some values may be spared. */
static bool store_readers(session *s, const span *memory, value *const *spared, int spared_count)
{
    reap_shells(s, false);
    value *values[ROOM_FOR_VALUES];
    int count = 0;
    const unsigned visit = new_visit();
    /* A view may read what its parent no longer does, if a step of the parent's has been stored. */
    EACH_STAND_IN(x, &s->pending)
    {
        value *v = awaited(x);
        if (v && (!memory || reads(x->value, *memory, false, visit)) &&
            !is_among(v, spared, spared_count) && !is_among(v, values, count))
            (values[count++] = v)->references++;
    }
    return store_values(s, values, count) && store_views(s);
}

bool store_all(session *s)
{
    return write_home(s) && (s->pending.after == &s->pending || store_readers(s, NULL, NULL, 0));
}

int64_t cost_of(value *v, unsigned visit)
{
    if (v->role != STEP || v->visit == visit)
        return 0;
    v->visit = visit;
    int64_t cost = v->program->cost;
    for (int a = 0; a < v->program->input_count; a++)
        cost += cost_of(v->arguments[a], visit);
    return cost;
}

/* Otherwise the library would copy each shifted input. And a pass that overwrites its input cannot be
 * interrupted, so that must not take long. */
static bool needs_temporary(value *v, span memory)
{
    if (v->role != STEP || !reads(v, memory, false, new_visit()))
        return false;
    return reads(v, memory, true, new_visit()) || v->joints ||
           (v->gpu == LW_ON_HOST &&
            v->shape.count > MOST_UNINTERRUPTED / (cost_of(v, new_visit()) + 1));
}

/* The values after those for the outs become new arrays. */
static bool write_and_store(session *s, value **values, int count, operand *outs, int out_count)
{
    for (int i = 0; i < count; i++)
        start_using(values[i]);
    /* PyTorch counts a change against all the views of a storage, whether they overlap or not. */
    const bool by_version = values[0]->library->style == AS_TORCH;
    bool done = true;
    for (int out = 0; done && out < out_count; out++) {
        const span memory = span_of(&outs[out]);
        done = store_readers(s, by_version ? NULL : &memory, values + out_count, count - out_count);
        for (int i = 0; done && i < count; i++)
            done = !needs_temporary(values[i], memory) || store_value(values[i]);
    }
    done = done && keep_lasting(values, &count, 0);
    PyObject *results = done ? run_pass(s, values, count, outs, out_count) : NULL;
    done = results;
    for (int i = out_count; done && i < count; i++)
        done = install(values[i], PyTuple_GET_ITEM(results, i));
    Py_XDECREF(results);
    while (count)
        stop_using(values[--count]);
    return done;
}

bool write_values(session *s, value **values, operand *outs, int count)
{
    return write_and_store(s, values, count, outs, count);
}

bool write_with_readers(session *s, value **values, operand *outs, int count)
{
    int all = count;
    for (int out = 0; out < count; out++) {
        const span memory = span_of(&outs[out]);
        const unsigned visit = new_visit();
        EACH_STAND_IN(x, &s->pending)
        if (all < MOST_RESULTS && !x->parent && !x->value->follows_rows &&
            has_shape(&x->value->shape, outs[out].rank, outs[out].dims) &&
            reads(x->value, memory, false, visit) && !is_among(x->value, values, all))
            values[all++] = x->value;
    }
    return write_and_store(s, values, all, outs, count) && store_views(s);
}

// NOLINTEND(misc-no-recursion)
