#include "l0/solos.h"

#include <string.h>

static bool are_alike(const lw_solo_call *a, const lw_solo_call *b)
{
    bool alike = a->kind == b->kind && a->shape == b->shape && a->own_rank == b->own_rank &&
                 a->result_count == b->result_count && a->updates == b->updates &&
                 !memcmp(a->own_axes, b->own_axes, sizeof a->own_axes);
    for (int s = 0; s < LW_SOLO_SETTINGS; s++)
        alike &= a->settings[s].whole == b->settings[s].whole; /* or the bits of a real */
    for (int r = 0; alike && r < a->result_count; r++)
        alike =
            a->results[r].type == b->results[r].type && a->results[r].lacks == b->results[r].lacks;
    return alike;
}

/* Calls that differ only in their arguments share a number, so that equal ones give the same nodes. */
static int number_of(aclOpExecutor *e, const lw_solo_call *call)
{
    int number = 0;
    while (number < e->solos.count && !are_alike(&e->solos.at[number], call))
        number++;
    if (e->status || !LW_RESERVE(e, solos, 1))
        return LW_NONE;
    if (number == e->solos.count)
        e->solos.at[e->solos.count++] = *call;
    return number;
}

static void check_shapes(aclOpExecutor *e, const lw_solo_call *call)
{
    if (!e->shapes.at[call->shape].count)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "%s cannot run over shape %s",
                  LW_SOLO_NAMES[call->kind], lw_text_of_shape(e, call->shape).text);
    for (int a = 0; a < call->arity && !e->status; a++) {
        const int shape = e->nodes.at[call->arguments[a]].shape;
        if (lw_broadcast(e, call->shape, shape) != call->shape)
            lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "shape %s does not broadcast to %s",
                      lw_text_of_shape(e, shape).text, lw_text_of_shape(e, call->shape).text);
    }
}

void lw_record_solo(aclOpExecutor *e, const lw_solo_call *call, int *results)
{
    if (!e->status)
        check_shapes(e, call);
    const int number = number_of(e, call);
    int arguments[LW_MAX_ARITY] = {0};
    for (int a = 0; a < call->arity && !e->status; a++) {
        const lw_node *given = &e->nodes.at[call->arguments[a]];
        const bool is_counted = lw_port_under(e, given) == LW_COUNTER;
        arguments[a] = is_counted ? lw_add_copy(e, call->arguments[a], given->shape, given->core)
                                  : call->arguments[a];
    }
    e->uses_axes = true;
    for (int r = 0; r < call->result_count; r++) {
        const int shape = e->status ? LW_NONE : lw_collapse(e, call->shape, call->results[r].lacks);
        lw_node *node = lw_start_node(e, LW_OP_Cast, call->results[r].type, shape, shape);
        if (node) {
            node->solo = number;
            node->result = (uint8_t)r;
        }
        results[r] = lw_add_node(e, node, call->arity, arguments);
    }
}
