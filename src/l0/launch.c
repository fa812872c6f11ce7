/* Phase two: bind addresses, deal with overlap, and hand the plans to a device. */
#include <inttypes.h>
#include <string.h>

#include "l0/reports.h"
#include "runtime/checker.h"
#include "runtime/detour.h"
#include "runtime/host.h"
#include "runtime/log.h"

static inline aclnnStatus bind_ports(const char *where, aclOpExecutor *e)
{
    const bool moves = lw_any_moved_since(e->era);
    for (lw_port *port = e->ports.at, *end = port + e->ports.count; port < end; port++) {
        port->endangered = false;
        if (!port->handle)
            port->data = port->constant; /* a temporary gets its own later */
        else if (e->repeatable)
            port->data = port->handle->data;
        else if (moves)
            lw_follow_move(port->handle, e->era, &port->data);
        if (!port->data && port->plan != LW_NONE)
            return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, where, "the data address of %s is NULL",
                           port->name);
    }
    return ACLNN_SUCCESS;
}

static inline bool ranges_meet(const lw_port *a, const lw_port *b)
{
    return (uintptr_t)a->data + (uintptr_t)a->low < (uintptr_t)b->data + (uintptr_t)b->high &&
           (uintptr_t)b->data + (uintptr_t)b->low < (uintptr_t)a->data + (uintptr_t)a->high;
}

typedef enum { APART, IDENTICAL, TANGLED } relation;

__attribute__((noinline)) static relation relate(const aclOpExecutor *e, const lw_port *a,
                                                 const lw_port *b)
{
    bool aligned = a->data + a->first == b->data + b->first &&
                   lw_size_of(a->type) == lw_size_of(b->type) && a->shape == b->shape &&
                   !a->has_windows && !b->has_windows;
    if (a->dense && b->dense)
        return aligned ? IDENTICAL : TANGLED;
    int64_t a_strides[LW_MAX_RANK], b_strides[LW_MAX_RANK];
    lw_region first = lw_region_of(e, a, a_strides), second = lw_region_of(e, b, b_strides);
    if (aligned && !memcmp(a_strides, b_strides, (size_t)first.rank * sizeof *a_strides))
        return IDENTICAL;
    return lw_overlap(first, second) ? TANGLED : APART;
}

static inline bool is_written(const lw_port *port)
{
    return port->kind == LW_OUTPUT && port->plan != LW_NONE;
}

/* For a port that is written, and any other. */
static inline aclnnStatus judge_pair(const char *where, aclOpExecutor *e, const lw_port *out,
                                     lw_port *other, bool *dangers)
{
    if (other == out || !other->handle || other->plan < out->plan || !ranges_meet(out, other))
        return ACLNN_SUCCESS;
    const relation r = relate(e, out, other);
    if (r != APART && other->kind == LW_OUTPUT)
        return LW_FAIL(
            ACLNN_ERR_PARAM_INVALID, where, "the outputs of shapes %s and %s share memory",
            lw_text_of_shape(e, out->shape).text, lw_text_of_shape(e, other->shape).text);
    if (r == IDENTICAL && other->plan == out->plan && e->plans.at[out->plan].kind != LW_SOLO)
        e->plans.at[out->plan].in_place = true;
    else if (r != APART)
        *dangers = other->endangered = true;
    return ACLNN_SUCCESS;
}

static int by_address(const void *a, const void *b)
{
    const lw_port *first = *(lw_port *const *)a, *second = *(lw_port *const *)b;
    const uintptr_t x = (uintptr_t)first->data + (uintptr_t)first->low,
                    y = (uintptr_t)second->data + (uintptr_t)second->low;
    return (x > y) - (x < y);
}

/* Many outputs are too many to try every pair. */
__attribute__((noinline)) static aclnnStatus judge_neighbours(const char *where, aclOpExecutor *e,
                                                              bool *dangers)
{
    const size_t size = (size_t)e->ports.count * sizeof(lw_port *);
    lw_port **sorted = malloc(size), **end = sorted;
    if (!sorted) {
        lw_lack_memory(where, size);
        return ACLNN_ERR_RUNTIME_ERROR;
    }
    for (lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (port->handle && port->plan != LW_NONE)
            *end++ = port;
    qsort(sorted, (size_t)(end - sorted), sizeof(lw_port *), by_address);
    aclnnStatus status = ACLNN_SUCCESS;
    for (lw_port **a = sorted; a < end; a++) {
        for (lw_port **b = a + 1; !status && b < end && ranges_meet(*a, *b); b++) {
            if (is_written(*a))
                status = judge_pair(where, e, *a, *b, dangers);
            if (!status && is_written(*b))
                status = judge_pair(where, e, *b, *a, dangers);
        }
    }
    free(sorted);
    return status;
}

/* Marks the inputs that would be overwritten before they are read. */
__attribute__((always_inline)) static inline aclnnStatus
judge_overlap(const char *where, aclOpExecutor *e, bool *dangers)
{
    enum { MANY_OUTPUTS = 32 };
    for (int i = 0; i < e->plans.count; i++)
        e->plans.at[i].in_place = false;
    if (e->output_count >= MANY_OUTPUTS)
        return judge_neighbours(where, e, dangers);
    lw_port *const ports = e->ports.at, *const end = ports + e->ports.count;
    for (const lw_port *out = ports; out < end; out++)
        for (lw_port *other = ports; is_written(out) && other < end; other++)
            LW_TRY(judge_pair(where, e, out, other, dangers));
    return ACLNN_SUCCESS;
}

/* Copies an input to memory of its own, and points the operand there. */
static aclError set_aside(const lw_queue *q, const lw_plan *plan, lw_operand *input)
{
    const lw_operand original = *input;
    void *memory = NULL;
    LW_TRY(q->device->allocate(q, lw_make_dense(plan, input), LW_SCRATCH, &memory));
    input->data = memory;
    return lw_copy_operand(q, plan, input, &original);
}

/* How far an operand's first element is from the lowest of its port. */
static int64_t place_in_port(const aclOpExecutor *e, const lw_operand *o)
{
    return o->offset - e->ports.at[o->port].low;
}

/* A Gather may read any element of its source, so all the bytes that the port spans are copied. */
static aclError set_source_aside(const lw_queue *q, const aclOpExecutor *e, lw_operand *addresses)
{
    const lw_port *port = &e->ports.at[addresses->port];
    const size_t size = (size_t)(port->high - port->low);
    void *memory = NULL;
    LW_TRY(q->device->allocate(q, size, LW_SCRATCH, &memory));
    addresses->data = (char *)memory + place_in_port(e, addresses);
    return q->device->copy(q, &(lw_copy){memory, size, port->data + port->low, size, size, 1});
}

static inline aclError run_plans(const lw_queue *q, const aclOpExecutor *e)
{
    for (const lw_plan *plan = e->plans.at, *end = plan + e->plans.count; plan < end;) {
        const bool may_copy = plan->step_count && plan->steps->op == LW_OP_Cast;
        const int ran = may_copy && q->device->run_together
                            ? q->device->run_together(plan, (int)(end - plan))
                            : 0;
        if (!ran)
            LW_TRY(q->device->run(q, plan));
        plan += ran ? ran : 1;
    }
    return ACL_SUCCESS;
}

/* Gives the result that reading all inputs first would, and leaves the plans as they were. */
__attribute__((cold)) static aclError run_plans_on_copies(const lw_queue *q, aclOpExecutor *e)
{
    size_t size = (size_t)e->operands.count * sizeof(lw_operand);
    lw_operand *originals = malloc(size);
    if (!originals)
        return lw_lack_memory(q->where, size);
    memcpy(originals, e->operands.at, size);
    aclError status = ACL_SUCCESS;
    for (const lw_plan *plan = e->plans.at; plan < e->plans.at + e->plans.count; plan++)
        for (lw_operand *o = plan->operands; !status && o < plan->operands + plan->input_count; o++)
            if (e->ports.at[o->port].endangered)
                status = o->counted ? set_source_aside(q, e, o) : set_aside(q, plan, o);
    status = status ? status : run_plans(q, e);
    for (int i = 0; i < e->operands.count; i++) {
        const lw_operand *o = &e->operands.at[i];
        if (o->data != originals[i].data)
            q->device->release(q, o->data - (o->counted ? place_in_port(e, o) : 0), LW_SCRATCH);
    }
    memcpy(e->operands.at, originals, size);
    free(originals);
    return status;
}

/* The rest of phase two, once the ports have their addresses. */
static aclnnStatus run_bound(const lw_queue *q, aclOpExecutor *e)
{
    bool dangers = false;
    void *temporaries = NULL;
    LW_TRY(judge_overlap(q->where, e, &dangers));
    if (e->temporary_bytes &&
        q->device->allocate(q, (size_t)e->temporary_bytes, LW_SCRATCH, &temporaries))
        return ACLNN_ERR_RUNTIME_ERROR;
    for (lw_operand *o = e->operands.at; o < e->operands.at + e->operands.count; o++) {
        const lw_port *port = &e->ports.at[o->port];
        o->data = (port->kind == LW_TEMPORARY ? (char *)temporaries : port->data) + o->offset;
        o->origin = port->kind == LW_COUNTER ? (uintptr_t)port->data : 0;
    }
    const size_t literal_bytes = (size_t)e->literals.count * sizeof *e->literals.at;
    aclError status = literal_bytes
                          ? q->device->copy(q, &(lw_copy){temporaries, literal_bytes,
                                                          (const char *)e->literals.at,
                                                          literal_bytes, literal_bytes, 1})
                          : ACL_SUCCESS;
    if (!status)
        status = dangers ? run_plans_on_copies(q, e) : run_plans(q, e);
    if (temporaries)
        q->device->release(q, temporaries, LW_SCRATCH);
    return status ? ACLNN_ERR_RUNTIME_ERROR : ACLNN_SUCCESS;
}

__attribute__((noinline)) static aclnnStatus run_and_report(const lw_queue *q, aclOpExecutor *e,
                                                            const lw_handle *stream)
{
    static _Atomic uint64_t calls;
    const uint64_t call = ++calls;
    const unsigned modes = lw_watching(e->watched);
    lw_log(LW_INFO, "%s: phase two of executor %p, call %" PRIu64 ", on %s of %s", q->where,
           (void *)lw_handle_of(e), call, lw_handle_text(stream, LW_STREAM).text, q->device->name);
    if (modes & LW_WATCH_DUMP)
        lw_dump(q, e, call, false);
    if (modes & LW_WATCH_TRACE && lw_drain(q))
        return ACLNN_ERR_RUNTIME_ERROR;
    if (q->device->threads_used)
        q->device->threads_used();

    const int64_t start = lw_nanoseconds();
    LW_TRY(run_bound(q, e));
    if (modes & LW_WATCH_TRACE) {
        if (lw_drain(q))
            return ACLNN_ERR_RUNTIME_ERROR;
        lw_trace(q, e, stream, start, lw_nanoseconds() - start);
    }
    for (int i = 0; lw_logs(LW_INFO) && i < e->plans.count; i++)
        lw_log(LW_INFO, "%s: plan %d ran with %s", q->where, i + 1,
               q->device->describe(&e->plans.at[i]).text);
    if (modes & LW_WATCH_DUMP)
        lw_dump(q, e, call, true);
    return ACLNN_SUCCESS;
}

/* Gives an output the length that the plans found. */
__attribute__((cold)) static aclnnStatus shorten(aclOpExecutor *e, aclrtStream stream)
{
    aclTensor *t = e->shortened.tensor;
    if (aclrtSynchronizeStream(stream))
        return ACLNN_ERR_RUNTIME_ERROR;
    int64_t length = 0;
    memcpy(&length, e->ports.at[e->shortened.port].constant, sizeof length);
    return aclInitTensor(t, &length, 1, t->acl_type, NULL, t->offset, t->format, &length, 1, NULL);
}

__attribute__((noinline)) static aclnnStatus bind_and_run(const lw_queue *q, aclOpExecutor *e,
                                                          lw_handle *stream, aclrtStream given)
{
    LW_TRY(bind_ports(q->where, e));
    if (e->watched & LW_WATCH_CHECK && lw_checker->admit(q->where, e, stream))
        return ACLNN_ERR_RUNTIME_ERROR;
    LW_TRY(e->watched & LW_WATCH_REPORTS ? run_and_report(q, e, stream) : run_bound(q, e));
    return e->shortened.tensor ? shorten(e, given) : ACLNN_SUCCESS;
}

static inline aclnnStatus run(const char *where, aclOpExecutor *e, aclrtStream stream)
{
    lw_handle *on = NULL;
    if (lw_find_operator_stream(where, stream, &on))
        return ACLNN_ERR_RUNTIME_ERROR;
    lw_queue q = lw_queue_of(where, on);
    if (!e->apart || e->watched || lw_any_moved_since(e->era))
        return bind_and_run(&q, e, on, stream);
    return run_plans(&q, e) ? ACLNN_ERR_RUNTIME_ERROR : ACLNN_SUCCESS;
}

aclnnStatus lw_launch(const char *where, const void *workspace, uint64_t workspace_size,
                      aclOpExecutor *handle, aclrtStream stream)
{
    if (!handle)
        return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, where, "executor is NULL");
    aclOpExecutor *e = lw_executor_of(handle);
    if (!e || e->state != LW_READY)
        return lw_refuse_spent(where, e);
    if (!workspace && workspace_size) {
        lw_release(e);
        return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, where,
                       "workspace is NULL, but workspaceSize is %" PRIu64, workspace_size);
    }
    aclnnStatus status = run(where, e, stream);
    if (!e->repeatable)
        lw_release(e);
    return status;
}
