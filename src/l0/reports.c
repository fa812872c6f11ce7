/* The log of phase one. */
#include "l0/reports.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cpu/cpu.h"
#include "plan/solos.h"
#include "runtime/fp_state.h"
#include "runtime/log.h"

static lw_text value_text(const lw_port *constant)
{
    union {
        char bytes[16];
        int64_t whole;
        double parts[2];
    } value = {{0}};
    memcpy(value.bytes, constant->constant, sizeof value.bytes);
    lw_dtype type = constant->type;
    const lw_dtype widest = lw_is(type, LW_COMPLEXES) ? LW_C128
                            : lw_is(type, LW_REALS)   ? LW_F64
                                                      : LW_I64;
    while (type != widest) {
        lw_step step = {
            .op = LW_OP_Cast, .type = type, .result = lw_is(type, LW_HALVES) ? LW_F32 : widest};
        __typeof__(value) narrow = value;
        lw_cpu_evaluate(&step, &value, (const void *[LW_MAX_ARITY]){&narrow});
        type = step.result;
    }
    if (widest == LW_I64)
        return lw_format(constant->type == LW_U64 ? "%" PRIu64 : "%" PRId64, value.whole);
    lw_fp_state caller = lw_enter_default_fp();
    lw_text text = widest == LW_F64 ? lw_format("%.17g", value.parts[0])
                                    : lw_format("%.17g%+.17gi", value.parts[0], value.parts[1]);
    lw_restore_fp(caller);
    return text;
}

void lw_mention_port(aclOpExecutor *e, const char *name, int port, int shape, const aclTensor *t)
{
    if (LW_RESERVE(e, mentions, 1))
        e->mentions.at[e->mentions.count++] = (lw_mention){name, port, shape};
    const char *type = lw_dtype_name(e->ports.at[port].type);
    if (lw_logs(LW_INFO) && !t)
        lw_log(LW_INFO, "%s: %s is the %s %s", e->where, name, type,
               value_text(&e->ports.at[port]).text);
    if (lw_logs(LW_INFO) && t)
        lw_log(LW_INFO, "%s: %s is %s %s, %s %s, offset %" PRId64 ", format %s, at %p", e->where,
               name, type, lw_shape_text(t->dims, t->rank).text,
               t->storage_dims ? "strides" : "byte strides",
               lw_shape_text(t->strides, t->rank).text, t->offset,
               lw_acl_format_text(t->format).text, (void *)t->data);
    if (t && t->format != ACL_FORMAT_ND)
        lw_log(LW_WARNING, "%s: %s has format %s, not ND; the arithmetic takes no notice of it",
               e->where, name, lw_acl_format_text(t->format).text);
}

static void log_steps(const aclOpExecutor *e, const lw_plan *plan)
{
    for (int i = 0; i < plan->input_count + plan->output_count; i++) {
        const lw_operand *o = &plan->operands[i];
        const lw_port *port = &e->ports.at[o->port];
        if (port->kind == LW_FAULT)
            lw_log(LW_DEBUG, "%s:   v%d is where faults are noted", e->where, i);
        else if (o->constant)
            lw_log(LW_DEBUG, "%s:   v%d is the %s %s", e->where, i, lw_dtype_name(o->type),
                   value_text(port).text);
        else
            lw_log(LW_DEBUG, "%s:   v%d %s %s, with byte strides %s", e->where, i,
                   o->counted ? "counts through" : "is",
                   port->handle               ? port->name
                   : port->kind == LW_COUNTER ? "its indices"
                                              : "a temporary",
                   lw_shape_text(o->strides, (uint64_t)plan->rank).text);
    }
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        char arguments[64] = "";
        for (int a = 0; a < LW_OP_INFO[s->op].arity; a++)
            sprintf(strchr(arguments, '\0'), "%sv%d", a ? ", " : "", s->arguments[a]);
        lw_log(LW_INFO, "%s:   v%d = %s(%s), from %s to %s", e->where, s->target,
               LW_OP_INFO[s->op].name, arguments, lw_dtype_name(s->type), lw_dtype_name(s->result));
    }
}

void lw_log_plans(const aclOpExecutor *e)
{
    for (int i = 0; lw_logs(LW_INFO) && i < e->plans.count; i++) {
        const lw_plan *plan = &e->plans.at[i];
        lw_log(LW_INFO, "%s: plan %d covers %" PRId64 " elements, as axes %s from the inmost",
               e->where, i + 1, plan->count, lw_shape_text(plan->dims, (uint64_t)plan->rank).text);
        if (plan->kind == LW_SOLO)
            lw_log(LW_INFO, "%s:   it is the solo %s", e->where, LW_SOLO_NAMES[plan->solo.kind]);
        log_steps(e, plan);
    }
    lw_log(LW_INFO, "%s: phase one is done; executor %p, workspace 0", e->where,
           (void *)lw_handle_of(e));
}

lw_text lw_plain_name(const char *name)
{
    lw_text plain = lw_format("%.64s", name);
    for (char *c = plain.text; *c; c++)
        if (!((*c | 32) >= 'a' && (*c | 32) <= 'z') && !(*c >= '0' && *c <= '9') && *c != '.')
            *c = '_';
    return plain;
}
