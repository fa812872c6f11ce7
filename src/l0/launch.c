/* Phase two: bind addresses, deal with overlap, and hand the plans to a device. */
#include <inttypes.h>
#include <string.h>

#include "l0/executor.h"
#include "runtime/device.h"
#include "runtime/overlap.h"

static inline aclnnStatus bind_ports(const char *where, aclOpExecutor *e)
{
    for (lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++) {
        port->endangered = false;
        if (!port->handle)
            port->data = port->kind == LW_CONSTANT ? port->constant : e->temporaries;
        else if (e->repeatable)
            port->data = port->handle->data;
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

static lw_region region_of(const aclOpExecutor *e, const lw_port *port, int64_t *strides)
{
    const lw_shape *shape = &e->shapes.at[port->shape];
    lw_strides_of(e, port, strides);
    return (lw_region){port->data + port->first, shape->rank, lw_size_of(port->type), shape->dims,
                       strides};
}

typedef enum { APART, IDENTICAL, TANGLED } relation;

static relation relate(const aclOpExecutor *e, const lw_port *a, const lw_port *b)
{
    bool aligned = a->data + a->first == b->data + b->first &&
                   lw_size_of(a->type) == lw_size_of(b->type) && a->shape == b->shape;
    if (a->dense && b->dense)
        return aligned ? IDENTICAL : TANGLED;
    int64_t a_strides[LW_MAX_RANK], b_strides[LW_MAX_RANK];
    lw_region first = region_of(e, a, a_strides), second = region_of(e, b, b_strides);
    if (aligned && !memcmp(a_strides, b_strides, (size_t)first.rank * sizeof *a_strides))
        return IDENTICAL;
    return lw_overlap(first, second) ? TANGLED : APART;
}

/* Marks the inputs that would be overwritten before they are read. */
static inline aclnnStatus judge_overlap(const char *where, aclOpExecutor *e, bool *dangers)
{
    for (int i = 0; i < e->plans.count; i++)
        e->plans.at[i].in_place = false;
    for (const lw_port *out = e->ports.at; out < e->ports.at + e->ports.count; out++) {
        if (out->kind != LW_OUTPUT || out->plan == LW_NONE)
            continue;
        for (lw_port *other = e->ports.at; other < e->ports.at + e->ports.count; other++) {
            if (other == out || !other->handle || other->plan < out->plan ||
                !ranges_meet(out, other))
                continue;
            relation r = relate(e, out, other);
            if (r != APART && other->kind == LW_OUTPUT)
                return LW_FAIL(
                    ACLNN_ERR_PARAM_INVALID, where, "the outputs of shapes %s and %s share memory",
                    lw_text_of_shape(e, out->shape).text, lw_text_of_shape(e, other->shape).text);
            if (r == IDENTICAL && other->plan == out->plan)
                e->plans.at[out->plan].in_place = true;
            else if (r != APART)
                *dangers = other->endangered = true;
        }
    }
    return ACLNN_SUCCESS;
}

/* Copies an input to memory of its own, and points the operand there. */
static void *set_aside(const lw_device *device, const lw_plan *plan, lw_operand *input)
{
    lw_operand pair[2] = {*input, *input};
    lw_step step = {LW_OP_Cast, input->type, input->type, 1, {0}};
    lw_plan copy = {.rank = plan->rank,
                    .input_count = 1,
                    .output_count = 1,
                    .step_count = 1,
                    .count = 1,
                    .operands = pair,
                    .steps = &step};
    for (int axis = 0; axis < plan->rank; axis++) {
        pair[1].strides[axis] = copy.count * lw_size_of(input->type);
        copy.dims[axis] = input->strides[axis] ? plan->dims[axis] : 1;
        copy.count *= copy.dims[axis];
        input->strides[axis] = input->strides[axis] ? pair[1].strides[axis] : 0;
    }
    input->data = pair[1].data =
        device->allocate((size_t)(copy.count * lw_size_of(input->type)), true);
    if (input->data && !device->run(&copy)) {
        device->release(input->data);
        input->data = NULL;
    }
    return input->data;
}

static inline bool run_plans(const aclOpExecutor *e, const lw_device *device)
{
    for (int i = 0; i < e->plans.count; i++)
        if (!device->run(&e->plans.at[i]))
            return false;
    return true;
}

/* Gives the result that reading all inputs first would, and leaves the plans as they were. */
__attribute__((cold)) static bool run_plans_on_copies(aclOpExecutor *e, const lw_device *device)
{
    size_t size = (size_t)e->operands.count * sizeof(lw_operand);
    lw_operand *originals = malloc(size);
    if (!originals)
        return false;
    memcpy(originals, e->operands.at, size);
    bool done = true;
    for (const lw_plan *plan = e->plans.at; plan < e->plans.at + e->plans.count; plan++)
        for (lw_operand *o = plan->operands; done && o < plan->operands + plan->input_count; o++)
            done = !e->ports.at[o->port].endangered || set_aside(device, plan, o);
    done = done && run_plans(e, device);
    for (int i = 0; i < e->operands.count; i++)
        if (e->operands.at[i].data && e->operands.at[i].data != originals[i].data)
            device->release(e->operands.at[i].data);
    memcpy(e->operands.at, originals, size);
    free(originals);
    return done;
}

__attribute__((noinline)) static aclnnStatus bind(const char *where, aclOpExecutor *e,
                                                  bool *dangers)
{
    LW_TRY(bind_ports(where, e));
    LW_TRY(judge_overlap(where, e, dangers));
    for (lw_operand *o = e->operands.at; o < e->operands.at + e->operands.count; o++)
        o->data = e->ports.at[o->port].data + o->offset;
    return ACLNN_SUCCESS;
}

static inline aclnnStatus run(const char *where, aclOpExecutor *e, aclrtStream stream)
{
    const lw_device *device = NULL;
    if (lw_device_of_stream(where, stream, &device))
        return ACLNN_ERR_RUNTIME_ERROR;
    bool dangers = false;
    if (!e->apart)
        LW_TRY(bind(where, e, &dangers));
    if (!(dangers ? run_plans_on_copies(e, device) : run_plans(e, device)))
        return LW_FAIL(ACLNN_ERR_RUNTIME_ERROR, where, "out of memory for %s",
                       dangers ? "a copy of the input that the output overlaps" : "scratch space");
    return ACLNN_SUCCESS;
}

aclnnStatus lw_launch(const char *where, const void *workspace, uint64_t workspace_size,
                      aclOpExecutor *e, aclrtStream stream)
{
    if (!e)
        return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, where, "executor is NULL");
    if (e->state != LW_READY)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "executor is unfinished, or has been run or destroyed; "
                       "aclSetAclOpExecutorRepeatable lets one run again");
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
