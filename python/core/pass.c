/* A pass: the steps that some values need, as one program. Programs are kept by the structure of the
 * steps, in which constants and arrays count only by their kinds. */
#include "fuse.h"

enum { KEPT_BITS = 10, PLACE_BITS = 12, NO_PLACE = 1 << (PLACE_BITS - 1) };

/* An input's place is ~i, and a step's is i. */
typedef struct {
    unsigned visit;
    int input_count, step_count, output_count;
    value *const *outputs;
    value *inputs[ROOM_FOR_VALUES + MOST_RESULTS], *steps[ROOM_FOR_VALUES];
    int key_length;
    uint64_t key[4 + 2 * ROOM_FOR_VALUES + 2 * MOST_RESULTS];
} pass;

typedef struct {
    program *program;
    PyObject *description; /* which holds the objects whose addresses are in the key */
    int key_length;
    uint64_t key[];
} kept_program;

static kept_program *kept[1 << KEPT_BITS];

// NOLINTNEXTLINE(misc-no-recursion): a graph has fewer than ROOM_FOR_VALUES steps
static void gather(pass *p, value *v)
{
    if (v->visit == p->visit)
        return;
    v->visit = p->visit;
    v->references++;
    if (v->role != STEP) {
        v->place = ~p->input_count;
        p->inputs[p->input_count++] = v;
        return;
    }
    for (int a = 0; a < v->program->input_count; a++)
        gather(p, v->arguments[a]);
    v->computations++;
    v->place = p->step_count;
    p->steps[p->step_count++] = v;
}

/* Whether nothing but this pass needs v. */
static bool ends_here(const pass *p, const value *v)
{
    int uses = 0;
    for (int i = 0; i < p->step_count; i++)
        for (int a = 0; a < MOST_ARGUMENTS; a++)
            uses += p->steps[i]->arguments[a] == v;
    return uses == v->uses && v->references == uses + 1;
}

static bool works_along_axes(const pass *p)
{
    for (int i = 0; i < p->step_count; i++)
        if (!p->steps[i]->program->is_elementwise)
            return true;
    return false;
}

/* A NumPy array that the one result can overwrite, as NumPy's own operators do with a temporary. Fresh
 * memory costs page faults. The pass must be short, since it cannot then be interrupted. */
static PyObject *spent_array(const pass *p)
{
    enum { MOST_STEPS = 32 };
    const value *result = p->outputs[0], *spent = NULL;
    if (p->output_count > 1 || result->library != numpy_library || works_along_axes(p) ||
        p->step_count > MOST_STEPS)
        return NULL;
    int64_t cost = 1;
    for (int i = 0; i < p->step_count; i++)
        cost += p->steps[i]->program->cost;
    for (int i = 0; i < p->input_count; i++) {
        const value *v = p->inputs[i];
        if (v->role == CONSTANT || (v->role == COPIED && v->shape.rank < 2))
            continue;
        PyArrayObject *array = (PyArrayObject *)v->object;
        if (v->role == COPIED || !PyArray_IS_C_CONTIGUOUS(array)) /* the result might not be */
            return NULL;
        if (v->bytes_kept && Py_REFCNT(array) == 1 && PyArray_CheckExact(array) &&
            PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA | NPY_ARRAY_WRITEABLE) &&
            v->type == result->type &&
            has_shape(&v->shape, result->shape.rank, result->shape.dims) && ends_here(p, v))
            spent = v;
    }
    for (int i = 0; spent && i < p->step_count; i++)
        if (p->steps[i] != result && !ends_here(p, p->steps[i]))
            return NULL;
    return spent && result->shape.count <= MOST_UNINTERRUPTED / cost ? spent->object : NULL;
}

static bool stops_gradient(const value *step)
{
    bool reached = false;
    for (int a = 0; a < step->program->input_count; a++)
        reached |= step->arguments[a]->requires_grad;
    return reached && !step->requires_grad;
}

static uint64_t word_for(uint8_t kind, lw_dtype type) { return (uint64_t)kind << 8 | type; }

static void write_key(pass *p, const session *s, const operand *outs, int out_count)
{
    uint64_t *at = p->key;
    *at++ = (uintptr_t)s->name;
    *at++ = (uintptr_t)p->outputs[0]->library;
    *at++ = (uint64_t)p->input_count << 32 | (uint64_t)p->step_count;
    for (int i = 0; i < p->input_count; i++)
        *at++ = word_for(p->inputs[i]->kind, p->inputs[i]->type);
    for (int i = 0; i < p->step_count; i++) {
        const value *v = p->steps[i];
        uint64_t places = stops_gradient(v);
        for (int a = MOST_ARGUMENTS - 1; a >= 0; a--)
            places = places << PLACE_BITS |
                     (uint64_t)(v->arguments[a] ? v->arguments[a]->place + NO_PLACE : 0);
        *at++ = (uintptr_t)v->program;
        *at++ = places;
    }
    for (int i = 0; i < p->output_count; i++)
        *at++ = (outs && i < out_count ? word_for(outs[i].kind, outs[i].type) : 0) << PLACE_BITS |
                (uint64_t)(p->outputs[i]->place + NO_PLACE);
    p->key_length = (int)(at - p->key);
}

static int place_in(uint64_t word, int field)
{
    return (int)(word >> field * PLACE_BITS & ((1 << PLACE_BITS) - 1)) - NO_PLACE;
}

static bool append(PyObject *list, PyObject *item)
{
    const bool done = item && !PyList_Append(list, item);
    Py_XDECREF(item);
    return done;
}

/* The key, as the arguments of Fused._compose. */
static PyObject *describe(const pass *p, const session *s)
{
    PyObject *inputs = PyList_New(0), *steps = PyList_New(0), *outputs = PyList_New(0);
    const uint64_t *at = p->key + 3;
    bool going = inputs && steps && outputs;
    for (int i = 0; going && i < p->input_count; i++, at++)
        going = append(inputs, Py_BuildValue("ii", (int)(*at >> 8), (int)(*at & 0xff)));
    for (int i = 0; going && i < p->step_count; i++, at += 2)
        going =
            append(steps, Py_BuildValue("Oi(iiiii)", p->steps[i]->program,
                                        (int)(at[1] >> MOST_ARGUMENTS * PLACE_BITS),
                                        place_in(at[1], 0), place_in(at[1], 1), place_in(at[1], 2),
                                        place_in(at[1], 3), place_in(at[1], 4)));
    for (int i = 0; going && i < p->output_count; i++, at++)
        going =
            append(outputs, Py_BuildValue("iii", place_in(*at, 0), (int)(*at >> (PLACE_BITS + 8)),
                                          (int)(*at >> PLACE_BITS & 0xff)));
    PyObject *description =
        going ? PyTuple_Pack(5, s->name, p->outputs[0]->library, inputs, steps, outputs) : NULL;
    Py_XDECREF(inputs);
    Py_XDECREF(steps);
    Py_XDECREF(outputs);
    return description;
}

static void forget(kept_program *k)
{
    if (k) {
        Py_XDECREF(k->program);
        Py_XDECREF(k->description);
    }
    PyMem_Free(k);
}

static bool has_key(const kept_program *k, const pass *p)
{
    return k && k->key_length == p->key_length &&
           !memcmp(k->key, p->key, (size_t)p->key_length * sizeof *p->key);
}

/* A key has four places where it may be kept. A new one goes first, and pushes the last out. */
static program *program_for(const pass *p, const session *s)
{
    enum { WAYS = 4 };
    uint64_t hash = 0;
    for (int i = 0; i < p->key_length; i++)
        hash = (hash << 7 | hash >> 57) + p->key[i];
    kept_program **set = &kept[(hash * 0x9e3779b97f4a7c15U >> (64 - KEPT_BITS)) / WAYS * WAYS];
    for (int way = 0; way < WAYS; way++)
        if (has_key(set[way], p))
            return (program *)Py_NewRef(set[way]->program);

    const size_t key_size = (size_t)p->key_length * sizeof *p->key;
    kept_program *k = PyMem_Calloc(1, sizeof *k + key_size);
    if (!k)
        return (program *)PyErr_NoMemory();
    k->key_length = p->key_length;
    memcpy(k->key, p->key, key_size);
    if ((k->description = describe(p, s)))
        k->program =
            (program *)PyObject_CallMethodOneArg(s->fused, NAME("_compose"), k->description);
    if (!k->program) {
        forget(k);
        return NULL;
    }
    program *made = (program *)Py_NewRef(k->program);
    kept_program *last = set[WAYS - 1];
    memmove(set + 1, set, (WAYS - 1) * sizeof(kept_program *));
    set[0] = k;
    forget(last);
    return made;
}

static PyObject *run_on(const pass *p, program *whole, operand *operands)
{
    bool requires_grad = false;
    for (int i = 0; i < p->output_count; i++)
        requires_grad |= p->outputs[i]->requires_grad;
    operand *outs = operands + p->input_count;
    const int out_count = whole->out_count;
    const value *first = p->outputs[0];
    const bool is_in_its_mode =
        whole->style != AS_TORCH || out_count ||
        first->is_inference == torch_affirms(torch.is_inference_mode_enabled, NULL);
    if (whole->library->is_quick && !requires_grad && is_in_its_mode) {
        if (whole->style == AS_TORCH && !announce_writes(whole->name, outs, out_count))
            return NULL;
        return run_program(whole, operands, NULL);
    }
    return PyObject_CallMethod(
        (PyObject *)whole->library, "run_pass", "ONNiiO", whole->draft,
        objects_of(operands, p->input_count), objects_of(outs, out_count), requires_grad,
        first->is_inference, first->session->saving_hooks ? first->session->saving_hooks : Py_None);
}

static PyObject *run(const pass *p, program *whole, const operand *outs)
{
    enum { FEW = 32 };
    operand few[FEW];
    PyObject *keepers[sizeof p->inputs / sizeof(value *)];
    const int count = p->input_count + p->output_count;
    operand *operands = count <= FEW ? few : malloc((size_t)count * sizeof *operands);
    if (!operands)
        return PyErr_NoMemory();
    int looked = 0;
    bool sound = true;
    for (; sound && looked < p->input_count; looked++)
        sound = look_at_value(p->inputs[looked], &operands[looked], &keepers[looked]);
    for (int i = 0; sound && i < whole->out_count; i++) /* afresh, since Python has run */
        sound = look_closely(outs[i].object, &operands[p->input_count + i]);
    PyObject *results = sound ? run_on(p, whole, operands) : NULL;
    while (looked)
        Py_XDECREF(keepers[--looked]);
    if (operands != few)
        free(operands);
    return results;
}

PyObject *run_pass(session *s, value *const *values, int count, const operand *outs, int out_count)
{
    pass p;
    p.visit = new_visit();
    p.input_count = p.step_count = 0;
    p.outputs = values;
    p.output_count = count;
    for (int i = 0; i < count; i++)
        gather(&p, values[i]);
    s->has_computed = true;
    operand reused;
    PyObject *spent = !outs && s->bytes_kept ? spent_array(&p) : NULL;
    if (spent && look_quickly(spent, &reused)) {
        outs = &reused;
        out_count = 1;
    }
    write_key(&p, s, outs, out_count);
    if (s->journal)
        journal_pass(s, p.inputs, p.input_count, p.steps, p.step_count, values, count);

    program *whole = program_for(&p, s);
    PyObject *results = whole ? run(&p, whole, outs) : NULL;
    Py_XDECREF(whole);
    for (int i = 0; i < p.step_count; i++)
        release(p.steps[i]);
    for (int i = 0; i < p.input_count; i++)
        release(p.inputs[i]);
    return results;
}
