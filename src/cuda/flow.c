#include "cuda/flow.h"

#include <stdlib.h>

static int larger(int a, int b) { return a > b ? a : b; }

/* `latest` has the number here of each of the plan's values, as it stands before this step. */
static lw_flow_value value_of(const lw_step *s, const lw_form *form, const lw_flow *flow,
                              const int *latest)
{
    lw_flow_value v = {.source_count = LW_OP_INFO[s->op].arity,
                       .per_row = form->crew && s->per_row};
    if (s->op == LW_OP_Reduce && !LW_FOLD_INFO[s->fold].deviates)
        v.source_count = 1;
    for (int a = 0; a < v.source_count; a++) {
        v.sources[a] = latest[s->arguments[a]];
        v.sweep = larger(v.sweep, flow->values[v.sources[a]].ready);
    }
    v.ready = v.sweep + (s->op == LW_OP_Reduce || (s->op == LW_OP_Scan && form->split));
    return v;
}

lw_flow *lw_flow_of(const lw_plan *plan, const lw_form *form)
{
    const int operands = lw_operands_in(plan), count = operands + plan->step_count;
    lw_flow *flow = calloc(1, sizeof *flow + (size_t)count * sizeof *flow->values);
    int *latest = calloc((size_t)operands + (size_t)plan->register_count, sizeof *latest);
    if (!flow || !latest) {
        free(flow);
        free(latest);
        return NULL;
    }
    flow->count = count;
    for (int i = 0; i < operands; i++) {
        const lw_operand *o = &plan->operands[i];
        flow->values[i].per_row = form->crew && (o->constant || o->per_row);
        latest[i] = i;
    }
    for (int i = operands; i < count; i++) {
        const lw_step *s = &plan->steps[i - operands];
        flow->values[i] = value_of(s, form, flow, latest);
        latest[s->target] = i;
        if (lw_is_fold(s))
            flow->sweeps = larger(flow->sweeps, flow->values[i].sweep + 1);
    }
    for (int i = plan->input_count; i < operands; i++) {
        lw_flow_value *output = &flow->values[i];
        output->sources[output->source_count++] = latest[i];
        if (!output->per_row)
            flow->sweeps = larger(flow->sweeps, flow->values[latest[i]].ready + 1);
    }
    free(latest);
    return flow;
}

static void mark_sources(lw_flow *flow, const lw_flow_value *v)
{
    for (int a = 0; a < v->source_count; a++)
        flow->values[v->sources[a]].needed = !flow->values[v->sources[a]].per_row;
}

void lw_mark_needed(const lw_plan *plan, lw_flow *flow, int sweep)
{
    const int operands = lw_operands_in(plan);
    for (int i = 0; i < flow->count; i++)
        flow->values[i].needed = false;
    for (lw_flow_value *v = flow->values + plan->input_count; v < flow->values + operands; v++) {
        v->needed = !v->per_row && sweep == flow->sweeps - 1;
        if (v->needed)
            mark_sources(flow, v);
    }
    for (const lw_flow_value *v = flow->values + flow->count - 1; v >= flow->values + operands; v--)
        if (v->needed || lw_is_gathered(v, sweep))
            mark_sources(flow, v);
}
