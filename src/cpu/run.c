/* Runs a plan: straight on the caller's memory if it can, and otherwise in tiles. */
#include <stdlib.h>

#include "cpu/bands.h"
#include "cpu/cpu.h"
#include "cpu/lots.h"
#include "cpu/packing.h"
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "cpu/stepwise.h"
#include "cpu/takes.h"
#include "cpu/tiling.h"
#include "plan/indices.h"
#include "runtime/error.h"
#include "runtime/fp_state.h"

enum {
    PORTION = 1024, /* elements; the unit in which threads share a row */
    /* A plan is short, and takes less time than preparing a routine would, within these limits. */
    SHORT_WORK = 1 << 14, /* elements times the cost of the first step */
    SHORT_PASSES = 6000,  /* elements times steps, if there are several */
    SHORT_CALLS = 32,     /* rows times steps, if there are several rows */
    SHORT_VALUES = 20,
    SHORT_BYTES = 16 << 10,  /* on the stack, for its registers */
    ROUTINE_BYTES = 12 << 10 /* on the stack; a larger routine is allocated */
};

static int64_t portions_in_row(const lw_plan *plan)
{
    return lw_ceiling_of(plan->dims[0], PORTION);
}

static size_t scratch_for_steps(const lw_tiling *t)
{
    return t->lone ? 0 : lw_routine_scratch(t->routine);
}

/* The steps' own scratch, and then an address and a pitch for each operand. */
static char *straight_scratch(const lw_tiling *t)
{
    const size_t tables = (size_t)lw_operands_in(t->plan) * (sizeof(char *) + sizeof(int64_t));
    return lw_scratch(scratch_for_steps(t) + lw_whole_lines(tables));
}

static void find_element(const lw_plan *plan, int64_t row, int64_t column, char **data)
{
    for (int i = 0; i < lw_operands_in(plan); i++)
        data[i] = plan->operands[i].data + column * plan->operands[i].strides[0];
    for (int axis = 1; row; row /= plan->dims[axis++])
        for (int i = 0; i < lw_operands_in(plan); i++)
            data[i] += row % plan->dims[axis] * plan->operands[i].strides[axis];
}

/* Each call of the routine takes part of one row, or whole rows along axis 1. */
static void run_portions(const void *job, lw_seat *seat)
{
    const lw_tiling *t = job;
    const lw_plan *plan = t->plan;
    char *scratch = straight_scratch(t);
    if (!scratch)
        return;
    int64_t *pitches = (int64_t *)(scratch + scratch_for_steps(t));
    char **data = (char **)(pitches + lw_operands_in(plan));
    for (int i = 0; plan->rank > 1 && i < lw_operands_in(plan); i++)
        pitches[i] = plan->operands[i].strides[1];
    const int64_t per_row = portions_in_row(plan);
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);) {
        while (next < end) {
            const int64_t row = next / per_row, first = next % per_row;
            const int64_t taken = lw_at_most(end - next, per_row - first), column = first * PORTION;
            int64_t rows = 1;
            if (taken == per_row && plan->rank > 1)
                rows = lw_at_most((end - next) / per_row, plan->dims[1] - row % plan->dims[1]);
            find_element(plan, row, column, data);
            const size_t count = (size_t)lw_at_most(taken * PORTION, plan->dims[0] - column);
            if (t->lone)
                lw_run_stepwise(plan, t->kernels, data, count, rows, t->mode);
            else
                lw_run_routine(t->routine, data, pitches, count, rows, t->mode, scratch);
            next += taken * rows;
        }
    }
    if (t->mode == LW_STREAMING)
        t->kernels->end_streaming();
}

static bool run_straight(const lw_tiling *t)
{
    const lw_plan *plan = t->plan;
    if (!straight_scratch(t)) /* another thread may do without, but this one must finish the job */
        return false;
    lw_share(portions_in_row(plan) * (plan->count / plan->dims[0]),
             lw_estimate_nanoseconds(plan, t->kernels), run_portions, t);
    return true;
}

static int64_t rows_in(const lw_plan *plan) { return plan->rank > 1 ? plan->dims[1] : 1; }

static size_t short_room(const lw_plan *plan)
{
    return plan->register_count ? lw_register_pitch(plan) * (size_t)rows_in(plan) : 0;
}

static bool is_short(const lw_plan *plan)
{
    const int operands = lw_operands_in(plan);
    if (plan->count > SHORT_WORK || plan->rank > 2 ||
        operands + plan->register_count > SHORT_VALUES)
        return false;
    if ((plan->step_count > 1 && plan->count * plan->step_count > SHORT_PASSES) ||
        (plan->rank == 2 && plan->dims[1] * plan->step_count > SHORT_CALLS) ||
        plan->count * lw_cost_of_step(plan->steps) > SHORT_WORK)
        return false;
    for (const lw_operand *o = plan->operands; o < plan->operands + operands; o++)
        if (o->counted || (o->strides[0] && o->strides[0] != lw_size_of(o->type)))
            return false;
    return (size_t)plan->register_count * short_room(plan) <= SHORT_BYTES &&
           !lw_overwrites_inputs(plan);
}

/* Step by step, on this thread. */
static void run_here(const lw_plan *plan, const lw_kernels *kernels, char *registers)
{
    char *data[SHORT_VALUES];
    const int operands = lw_operands_in(plan);
    const size_t room = short_room(plan);
    for (int i = 0; i < operands; i++)
        data[i] = plan->operands[i].data;
    for (int i = 0; i < plan->register_count; i++)
        data[operands + i] = registers + (size_t)i * room;
    lw_run_stepwise(plan, kernels, data, (size_t)plan->dims[0], rows_in(plan), LW_NEAR);
}

__attribute__((noinline)) static void run_short(const lw_plan *plan, const lw_kernels *kernels)
{
    _Alignas(LINE) char registers[SHORT_BYTES];
    run_here(plan, kernels, registers);
}

__attribute__((noinline)) static bool run_at_length(const lw_plan *plan, const lw_kernels *kernels)
{
    lw_tiling t;
    lw_choose_tiling(&t, plan, kernels);
    if (t.lone && plan->rank <= 2 && lw_cpu_is_brief(plan)) {
        run_here(plan, kernels, NULL);
        return true;
    }
    if (t.lone)
        return run_straight(&t);
    const int value_count = lw_operands_in(plan) + plan->register_count;
    const size_t size = lw_routine_size(plan->step_count, value_count);
    _Alignas(max_align_t) char nearby[ROUTINE_BYTES];
    const size_t with_roles = size + (size_t)value_count * sizeof(lw_role);
    char *allocated = with_roles > sizeof nearby ? malloc(with_roles) : NULL;
    if (with_roles > sizeof nearby && !allocated)
        return false;
    char *memory = allocated ? allocated : nearby;
    lw_role *roles = (lw_role *)(memory + size);
    for (int value = 0; value < value_count; value++)
        roles[value] = lw_role_of(&t, value);
    const int64_t rows = t.straight ? rows_in(plan) : 1;
    t.routine = lw_prepare_routine(memory, kernels, plan->steps, plan->step_count, roles,
                                   value_count, (size_t)t.capacity, rows);
    const bool done = t.straight ? run_straight(&t) : lw_run_tiled(&t);
    free(allocated);
    return done;
}

static bool run_plan(const lw_plan *plan, const lw_kernels *kernels)
{
    if (plan->kind == LW_ROWS)
        return lw_run_rows(plan, kernels);
    if (is_short(plan))
        run_short(plan, kernels);
    else if (lw_is_take(plan))
        lw_run_take(plan, kernels, false);
    else
        return run_at_length(plan, kernels);
    return true;
}

static bool run_packed(const lw_plan *plan, const lw_kernels *kernels)
{
    return lw_run_packed(plan, kernels, run_plan);
}

static aclError run_solo(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    static lw_solo_runner *const RUNNERS[LW_SOLO_KINDS] = {
#define LW_SOLO_KIND(Name, name) lw_run_##name,
#include "plan/solos.def"
    };
    lw_fp_state caller = lw_enter_default_fp();
    const aclError status = RUNNERS[plan->solo.kind](q, plan, kernels);
    lw_restore_fp(caller);
    return status;
}

aclError lw_cpu_run(const lw_queue *q, const lw_plan *plan)
{
    const lw_kernels *kernels = lw_chosen_kernels();
    if (plan->kind == LW_SOLO)
        return run_solo(q, plan, kernels);
    bool done = true;
    lw_fault fault = {0};
    if (plan->checks)
        lw_send_faults_to(plan, &fault);
    lw_fp_state caller = lw_enter_default_fp();
    if (plan->dense && plan->step_count == 1 && plan->count <= PORTION) {
        const void *in[LW_MAX_ARITY];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = plan->operands[plan->steps->arguments[a]].data;
        lw_run_step(kernels, plan->steps, plan->operands[plan->steps->target].data, in,
                    (size_t)plan->count, LW_NEAR);
    } else if (lw_goes_in_lots(plan)) {
        done = lw_run_in_lots(plan, kernels, run_packed);
    } else {
        done = run_packed(plan, kernels);
    }
    lw_restore_fp(caller);
    if (fault.seen)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, q->where, "%s", lw_fault_text(&fault).text);
    return done ? ACL_SUCCESS
                : LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                          "out of memory for scratch space");
}

bool lw_cpu_is_brief(const lw_plan *plan)
{
    return plan->kind == LW_MAP &&
           lw_estimate_nanoseconds(plan, lw_chosen_kernels()) < LW_LEAST_SHARED;
}

lw_text lw_cpu_describe(const lw_plan *plan)
{
    if (plan->kind == LW_SOLO)
        return lw_format("%s kernels, as the solo %s", LW_ISA_NAMES[lw_chosen_kernels()->isa],
                         LW_SOLO_NAMES[plan->solo.kind]);
    if (lw_goes_in_lots(plan))
        return lw_format("%s kernels, in lots", LW_ISA_NAMES[lw_chosen_kernels()->isa]);
    if (plan->kind == LW_ROWS)
        return lw_describe_rows(plan, lw_chosen_kernels());
    if (lw_is_take(plan))
        return lw_format("%s kernels, as a take", LW_ISA_NAMES[lw_chosen_kernels()->isa]);
    lw_tiling t;
    lw_choose_tiling(&t, plan, lw_chosen_kernels());
    const bool straight = t.straight || t.bare_step || is_short(plan);
    return lw_format("%s kernels, %s%s", LW_ISA_NAMES[t.kernels->isa],
                     straight ? "straight on the caller's memory"
                              : lw_format("in tiles of %lld elements", (long long)t.capacity).text,
                     t.mode == LW_STREAMING ? ", streaming" : "");
}

void lw_cpu_evaluate(const lw_step *step, void *out, const void *const *in)
{
    lw_fp_state caller = lw_enter_default_fp();
    lw_run_step(lw_chosen_kernels(), step, out, in, 1, 0);
    lw_restore_fp(caller);
}
