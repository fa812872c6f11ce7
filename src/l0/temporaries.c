/* Lays the temporaries out in one block. One lives from the first plan that writes it to the last that reads
 * it, and then leaves its place to another, so a long chain needs no more memory than a short one. */
#include "l0/executor.h"

int64_t lw_room_for(const aclOpExecutor *e, const lw_port *temporary)
{
    return (e->shapes.at[temporary->shape].count * lw_size_of(temporary->type) + 63) / 64 * 64;
}

/* A temporary's place is from `low` to `high`, which are equal unless it is the latest to lie there. */
static int64_t size_of_place(const aclOpExecutor *e, const lw_port *port)
{
    const bool is_window = port != &e->ports.at[port->base];
    return port->kind == LW_TEMPORARY && !is_window ? port->high - port->low : 0;
}

/* In the smallest free place that is large enough, or else in a new one. */
static void place(aclOpExecutor *e, lw_port *first, lw_port *newcomer, int plan)
{
    const int64_t room = lw_room_for(e, newcomer);
    lw_port *best = NULL;
    for (lw_port *port = first; port < e->ports.at + e->ports.count; port++)
        if (port->plan < plan && size_of_place(e, port) >= room &&
            (!best || size_of_place(e, port) < size_of_place(e, best)))
            best = port;
    if (best) {
        newcomer->low = best->low;
        newcomer->high = best->high;
        best->high = best->low;
    } else {
        newcomer->low = e->temporary_bytes;
        e->temporary_bytes += room;
        newcomer->high = e->temporary_bytes;
    }
}

void lw_place_temporaries(aclOpExecutor *e)
{
    e->temporary_bytes = lw_room_for_literals(e);
    lw_port *first = e->ports.at;
    while (first < e->ports.at + e->ports.count && first->kind != LW_TEMPORARY)
        first++;
    for (const lw_plan *plan = e->plans.at; plan < e->plans.at + e->plans.count; plan++) {
        for (int i = 0; i < lw_operands_in(plan); i++) {
            lw_port *port = &e->ports.at[plan->operands[i].port];
            if (port->kind != LW_TEMPORARY)
                continue;
            if (i >= plan->input_count && !size_of_place(e, port))
                place(e, first, port, (int)(plan - e->plans.at));
            plan->operands[i].offset += port->low;
        }
    }
}
