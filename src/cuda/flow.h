/* How values flow through a plan's steps, and which sweep (see form.h) can have each. */
#ifndef LW_CUDA_FLOW_H
#define LW_CUDA_FLOW_H

#include "cuda/form.h"

/* A plan reuses its registers. Here each value has a number of its own: first the operands, and then the
 * steps' results. */
typedef struct {
    int sources[LW_MAX_ARITY], source_count; /* an output has one: the step that writes it */
    int sweep, ready; /* the first sweep that has its sources, and the first that has the value */
    bool per_row;
    bool needed; /* by the sweep last given to lw_mark_needed */
} lw_flow_value;

typedef struct {
    int count, sweeps;
    lw_flow_value values[];
} lw_flow;

/* The caller frees it; NULL if there is no memory. */
lw_flow *lw_flow_of(const lw_plan *plan, const lw_form *form);

/* Whether it is a fold that takes its elements in this sweep, and has its result only afterwards. */
static inline bool lw_is_gathered(const lw_flow_value *v, int sweep)
{
    return v->sweep == sweep && v->ready > sweep;
}

/* Marks what a sweep has to load or compute for each element. Outputs are all written in the last,
 * since they may be inputs too. */
void lw_mark_needed(const lw_plan *plan, lw_flow *flow, int sweep);

#endif
