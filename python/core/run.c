/* A call of a program: record it at L0, unless the last plan still fits, and launch that. */
#include "core.h"

#include <time.h>

enum { LENGTHY = 1 << 14 /* elements times cost: enough to be worth giving up the GIL for */ };

static layout *new_layout(const program *p)
{
    const size_t slots = (size_t)(p->input_count + p->output_count) * sizeof(slot),
                 alignment = _Alignof(layout);
    const size_t size =
        sizeof(layout) + slots + (size_t)(p->input_count + p->instruction_count) * sizeof(int);
    layout *l = aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
    if (!l)
        return (layout *)PyErr_NoMemory();
    memset(l, 0, size);
    l->nodes = (int *)((char *)l->slots + slots);
    return l;
}

void free_layout(layout *l)
{
    if (l)
        lw_free_lists(&l->executor);
    free(l);
}

static inline bool is_given(const program *p, int i)
{
    return i < p->input_count ? p->terminals[i].value : !is_new(p, i);
}

/* A value on the host may go with arrays on a GPU, as it may in PyTorch. */
static bool find_gpu(const program *p, operand *operands, int *gpu)
{
    const int count = p->input_count + p->output_count;
    *gpu = LW_ON_HOST;
    for (int i = 0; i < count && *gpu == LW_ON_HOST; i++)
        *gpu = is_given(p, i) ? operands[i].gpu : LW_ON_HOST;
    for (int i = 0; i < count && *gpu != LW_ON_HOST; i++) {
        operand *o = &operands[i];
        if (!is_given(p, i) || is_measured(p, i) || o->constant || o->gpu == *gpu)
            continue;
        if (o->gpu != LW_ON_HOST || o->rank || i >= p->input_count) {
            PyErr_Format(PyExc_ValueError, "%s: %s is on %s, but another argument is on GPU %d",
                         p->name, p->terminals[i].name,
                         o->gpu == LW_ON_HOST ? "the CPU" : lw_format("GPU %d", o->gpu).text, *gpu);
            return false;
        }
        memcpy(memset(o->value, 0, sizeof o->value), o->data, (size_t)lw_size_of(o->type));
        o->constant = true;
    }
    return true;
}

static inline bool still_fits(const program *p, layout *l, const operand *operands)
{
    for (int i = 0; i < p->input_count + p->output_count; i++) {
        const operand *o = &operands[i];
        slot *s = &l->slots[i];
        if (!is_given(p, i))
            continue;
        if (o->constant != s->constant ||
            (o->constant ? memcmp(o->value, s->value, sizeof s->value) != 0
                         : o->rank != (int)s->tensor.rank || (o->rank && !o->strides)))
            return false;
        for (int axis = 0; axis < o->rank; axis++)
            if (o->dims[axis] != s->dims[axis] || o->strides[axis] * o->unit != s->strides[axis])
                return false;
        s->tensor.data = o->data;
    }
    return true;
}

static void fill_slot(aclOpExecutor *e, slot *s, const operand *o, const char *name)
{
    s->constant = o->constant;
    if (o->constant) {
        memcpy(s->value, o->value, sizeof s->value);
    } else if (o->rank > LW_MAX_RANK) {
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s has rank %d; accepted: 0 to %d", name, o->rank,
                  LW_MAX_RANK);
    } else {
        int64_t dense = lw_size_of(o->type);
        for (int axis = o->rank - 1; axis >= 0; dense *= o->dims[axis--]) {
            s->dims[axis] = o->dims[axis];
            s->strides[axis] = o->strides ? o->strides[axis] * o->unit : dense;
        }
        lw_view_memory(&s->tensor, o->type, o->rank, s->dims, s->strides, o->data);
    }
}

static int record_instruction(aclOpExecutor *e, const instruction *step, const int *nodes)
{
    if (step->op == DO_CONSTANT)
        return lw_constant(e, step->value, step->type);
    int arguments[MOST_ARITY] = {0};
    for (int a = 0; a < step->arity; a++)
        arguments[a] = nodes[step->arguments[a]];
    if (step->op == LW_OP_Cast)
        return lw_cast(e, arguments[0], step->type);
    if (step->op == DO_DETACH || step->op == DO_ROW_MAJOR)
        return arguments[0];
    if (is_shaping(step))
        return record_shaping(e, step, arguments);
    if (!is_elementwise(step))
        return (is_joint(step) ? record_joint : record_along)(e, step, arguments);
    if (step->op != DO_ROUND_DECIMALS)
        return lw_apply(e, step->op, step->type, step->wanted, arguments);
    int64_t decimals = 0;
    memcpy(&decimals, step->value, sizeof decimals);
    return lw_cast(e, lw_round_to(e, arguments[0], step->type, decimals), step->type);
}

static int read_input(const program *p, layout *l, const operand *o, int i)
{
    aclOpExecutor *e = &l->executor;
    const terminal *t = &p->terminals[i];
    fill_slot(e, &l->slots[i], o, t->name);
    if (is_measured(p, i))
        return lw_zeros(e, t->type, o->rank, o->dims);
    return o->constant ? lw_read_value(e, o->value, o->type, t->name)
                       : lw_read(e, &l->slots[i].tensor, t->name);
}

/* The axes that a reduction leaves find their order while they still line up with its input's. */
static void lay_out_output(const program *p, layout *l, int output)
{
    const aclOpExecutor *e = &l->executor;
    const int value = p->terminals[output].value;
    const instruction *last =
        value < p->input_count ? NULL : &p->instructions[value - p->input_count];
    const bool drops = last && last->op == DO_DROP;
    const int node = l->nodes[drops ? last->arguments[0] : value];
    const lw_shape *shape = &e->shapes.at[e->nodes.at[node].shape];
    if (last && last->op == DO_LAY_OUT)
        lay_out_in_order(p, l, output, shape, last);
    else
        lay_out_result(p, l, output, shape, drops ? axes_in(last, shape) : 0);
}

static bool plan(const program *p, layout *l, const operand *operands)
{
    aclOpExecutor *e = &l->executor;
    lw_begin_in(e, p->name);
    for (int i = 0; i < p->input_count; i++)
        if (is_given(p, i))
            l->nodes[i] = read_input(p, l, &operands[i], i);
    for (int i = 0; i < p->instruction_count && !e->status; i++)
        l->nodes[p->input_count + i] = record_instruction(e, &p->instructions[i], l->nodes);
    /* The out of a reduction has just its shape. A pass may be an assignment, which broadcasts. */
    const bool may_spread = p->is_elementwise || p->returns_tuple;
    for (int i = p->input_count; i < p->input_count + p->output_count && !e->status; i++) {
        const int node = l->nodes[p->terminals[i].value];
        if (is_new(p, i))
            lay_out_output(p, l, i);
        else
            fill_slot(e, &l->slots[i], &operands[i], p->terminals[i].name);
        if (!e->status)
            lw_write(e, node, &l->slots[i].tensor, p->terminals[i].name, may_spread);
    }
    const aclnnStatus status = lw_finish(e, &(uint64_t){0}, &(aclOpExecutor *){NULL});
    if (status && !PyErr_Occurred())
        raise_from_library(status == ACLNN_ERR_PARAM_INVALID ? PyExc_ValueError
                                                             : PyExc_MemoryError);
    return !status;
}

/* The usual change, from dense arrays of one shape to those of another, needs no new plan. */
static bool refit(const program *p, layout *l, const operand *operands)
{
    if (!p->is_elementwise)
        return false;
    const operand *model = NULL;
    for (int i = 0; i < p->input_count + p->output_count; i++) {
        const operand *o = &operands[i];
        slot *s = &l->slots[i];
        if (!is_given(p, i))
            continue;
        if (o->constant != s->constant || o->rank > LW_MAX_RANK ||
            (o->constant && memcmp(o->value, s->value, sizeof s->value) != 0))
            return false;
        fill_slot(&l->executor, s, o, NULL);
        if (!o->constant && !s->tensor.plain)
            return false;
        model = o->constant ? model : o;
    }
    if (!model)
        return false;
    lw_shape shape;
    shape.count = l->slots[model - operands].tensor.count;
    for (shape.rank = 0; shape.rank < model->rank; shape.rank++)
        shape.dims[shape.rank] = model->dims[shape.rank];
    for (int i = p->input_count + p->out_count; i < p->input_count + p->output_count; i++)
        lay_out_result(p, l, i, &shape, 0);
    return lw_refit(&l->executor);
}

static bool is_lengthy(const program *p, const layout *l)
{
    const aclOpExecutor *e = &l->executor;
    int64_t count = 0;
    for (int i = 0; i < e->plans.count; i++)
        count = e->plans.at[i].count > count ? e->plans.at[i].count : count;
    if (l->gpu != LW_ON_HOST || e->watched)
        return true;
    return (count >= LENGTHY || count * p->cost >= LENGTHY) && !lw_is_brief_on_host(e);
}

/* A thread that has let go of the GIL. */
typedef struct {
    PyThreadState *state;
    int64_t last_question; /* in tenths of a second */
    bool interrupted;
} absence;

/* Taking the GIL can mean a wait of some milliseconds, so this does it seldom. */
static bool is_interrupted(void *context)
{
    absence *a = context;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t tenths = (int64_t)now.tv_sec * 10 + now.tv_nsec / 100000000;
    if (!a->interrupted && tenths != a->last_question) {
        a->last_question = tenths;
        PyEval_RestoreThread(a->state);
        a->interrupted = PyErr_CheckSignals() != 0;
        a->state = PyEval_SaveThread();
    }
    return a->interrupted;
}

/* Stopping such a run half way would lose data. */
static bool overwrites_an_input(const program *p, const operand *operands)
{
    for (int out = p->input_count; out < p->input_count + p->out_count; out++)
        for (int i = 0; i < p->input_count; i++)
            if (is_given(p, i) && !operands[i].constant &&
                spans_meet(span_of(&operands[i]), span_of(&operands[out])))
                return true;
    return false;
}

static int pytorchs_thread_limit(void)
{
    PyObject *answer = PyObject_CallNoArgs(torch.get_num_threads);
    const long limit = answer ? PyLong_AsLong(answer) : -1;
    Py_XDECREF(answer);
    return (int)limit;
}

static bool checks_indices(const aclOpExecutor *e)
{
    bool checks = false;
    for (int i = 0; i < e->plans.count; i++)
        checks |= e->plans.at[i].checks;
    return checks;
}

/* Indices are checked when they are given, so only a change that we did not see puts one out of range. */
static bool check_launch(const layout *l, aclnnStatus status)
{
    if (!status)
        return true;
    if (status != ACLNN_ERR_RUNTIME_ERROR)
        return raise_from_library(PyExc_ValueError);
    const bool is_short_of_memory = l->gpu == LW_ON_HOST && !checks_indices(&l->executor);
    return raise_from_library(is_short_of_memory ? PyExc_MemoryError : PyExc_RuntimeError);
}

static bool launch(const program *p, layout *l, const operand *operands, const help *h)
{
    if (!is_lengthy(p, l))
        return check_launch(l, lw_launch_on(&l->executor, LW_ON_HOST, NULL, NULL));
    absence away = {NULL, 0, false};
    lw_manners manners = {0, NULL, &away};
    void *stream = h ? h->stream : NULL;
    if (l->gpu == LW_ON_HOST) {
        join_pytorch_threads();
        manners.is_called_off = overwrites_an_input(p, operands) ? NULL : is_interrupted;
        manners.most_threads = p->style == AS_TORCH ? pytorchs_thread_limit() : 0;
        if (manners.most_threads < 0)
            return false;
    } else if (!h && torch.exchange->current_stream(DL_CUDA, l->gpu, &stream)) {
        return false;
    }
    away.state = PyEval_SaveThread();
    const aclnnStatus status = lw_launch_on(&l->executor, l->gpu, stream, &manners);
    PyEval_RestoreThread(away.state);
    return !away.interrupted && check_launch(l, status);
}

static PyObject *result_at(const program *p, layout *l, const operand *operands, int i,
                           const help *h)
{
    return is_new(p, i) ? new_result(p, l, operands, i, h) : Py_NewRef(operands[i].object);
}

/* As in NumPy, a new result with no axes is a scalar. */
static PyObject *finished(const program *p, const layout *l, int i, PyObject *result)
{
    return p->style == AS_NUMPY && is_new(p, i) && !l->slots[i].tensor.rank
               ? PyArray_Return((PyArrayObject *)result)
               : result;
}

static PyObject *produce(const program *p, layout *l, const operand *operands, const help *h)
{
    if (!p->returns_tuple) {
        PyObject *result = result_at(p, l, operands, p->input_count, h);
        if (result && launch(p, l, operands, h))
            return finished(p, l, p->input_count, result);
        Py_XDECREF(result);
        return NULL;
    }
    PyObject *results = PyTuple_New(p->output_count);
    bool going = results;
    for (int i = 0; going && i < p->output_count; i++) {
        PyTuple_SET_ITEM(results, i, result_at(p, l, operands, p->input_count + i, h));
        going = PyTuple_GET_ITEM(results, i);
    }
    going = going && launch(p, l, operands, h);
    for (int i = 0; going && i < p->output_count; i++) {
        PyTuple_SET_ITEM(results, i,
                         finished(p, l, p->input_count + i, PyTuple_GET_ITEM(results, i)));
        going = PyTuple_GET_ITEM(results, i);
    }
    if (!going)
        Py_CLEAR(results);
    return results;
}

PyObject *run_program(program *p, operand *operands, const help *h)
{
    int gpu = LW_ON_HOST;
    if (lw_need_settings(p->name))
        return raise_from_library(PyExc_ValueError);
    if (p->style != AS_NUMPY && !find_gpu(p, operands, &gpu))
        return NULL;
    /* Another thread that calls meanwhile finds none, and makes its own. */
    layout *l = p->idle ? p->idle : new_layout(p);
    if (!l)
        return NULL;
    p->idle = NULL;
    if (!l->ready || l->gpu != gpu || !(still_fits(p, l, operands) || refit(p, l, operands))) {
        l->gpu = gpu;
        l->ready = plan(p, l, operands);
    }
    PyObject *result = l->ready ? produce(p, l, operands, h) : NULL;
    if (p->idle)
        free_layout(p->idle);
    p->idle = l;
    return result;
}
