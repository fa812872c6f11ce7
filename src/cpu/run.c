/* Runs a plan: straight on the caller's memory if it can, and otherwise in tiles. */
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "cpu/tiling.h"
#include "runtime/error.h"
#include "runtime/fp_state.h"

enum {
    STRETCH = 1024,     /* elements; the unit in which threads share a row */
    SHORTEST_ROW = 128, /* that is worth a kernel call of its own */
    SHORT_VALUES = 20,
    SHORT_BYTES = 8 * LW_PATTERN /* for each of them, on the stack */
};

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    lw_mode mode;
    int64_t stretches; /* in a row */
} straight_job;

/* One step needs no tiles if, along each row, each operand is contiguous or an input has one value. */
static bool runs_straight(const lw_plan *plan)
{
    bool straight = plan->step_count == 1 &&
                    (plan->rank == 1 || (plan->rank == 2 && plan->dims[0] >= SHORTEST_ROW));
    for (int i = 0; straight && i <= plan->input_count; i++)
        straight = plan->operands[i].strides[0] == lw_size_of(plan->operands[i].type) ||
                   plan->operands[i].strides[0] == 0;
    return straight;
}

static void run_stretches(const void *shared, lw_seat *seat)
{
    const straight_job *job = shared;
    const lw_plan *plan = job->plan;
    const lw_step *step = plan->steps;
    const int arity = LW_OP_INFO[step->op].arity;
    _Alignas(64) char patterns[LW_MAX_ARITY][LW_PATTERN * 16];
    const char *spread_from[LW_MAX_ARITY] = {NULL};
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);) {
        for (int64_t row = next / job->stretches, first = next % job->stretches; next < end;
             row++, first = 0) {
            int64_t last = first + end - next, column = first * STRETCH;
            const void *in[LW_MAX_ARITY];
            for (int a = 0; a < arity; a++) {
                const lw_operand *o = &plan->operands[step->arguments[a]];
                const char *data =
                    o->data + column * o->strides[0] + (row ? row * o->strides[1] : 0);
                if (!o->strides[0] && spread_from[a] != data)
                    job->kernels->spread(patterns[a], spread_from[a] = data, lw_size_of(o->type));
                in[a] = o->strides[0] ? data : patterns[a];
            }
            const lw_operand *out = &plan->operands[step->target];
            lw_run_step(job->kernels, step,
                        out->data + column * out->strides[0] + (row ? row * out->strides[1] : 0),
                        in,
                        (size_t)((last < job->stretches ? last * STRETCH : plan->dims[0]) - column),
                        job->mode);
            next += job->stretches - first;
        }
    }
    if (job->mode & LW_STREAMING)
        job->kernels->end_streaming();
}

/* Several steps on one row of a few elements take less time than choosing their tiles would. */
static bool is_short(const lw_plan *plan)
{
    const int operands = plan->input_count + plan->output_count;
    bool fits = plan->rank == 1 && plan->count <= SHORT_BYTES / 16 &&
                operands + plan->register_count <= SHORT_VALUES &&
                !(plan->in_place && plan->output_count > 1);
    for (const lw_operand *o = plan->operands; fits && o < plan->operands + operands; o++) {
        const int size = lw_size_of(o->type);
        fits = o->strides[0] == size || (!o->strides[0] && size * LW_PATTERN <= SHORT_BYTES);
    }
    return fits;
}

__attribute__((noinline)) static void run_short(const lw_plan *plan, const lw_kernels *kernels)
{
    _Alignas(64) char room[SHORT_VALUES][SHORT_BYTES];
    char *data[SHORT_VALUES];
    unsigned uniform = 0;
    const int operands = plan->input_count + plan->output_count;
    for (int i = 0; i < operands + plan->register_count; i++) {
        const lw_operand *o = i < operands ? &plan->operands[i] : NULL;
        data[i] = o && o->strides[0] ? o->data : room[i];
        if (o && !o->strides[0]) {
            kernels->spread(room[i], o->data, lw_size_of(o->type));
            uniform |= 1U << i;
        }
    }
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const void *in[LW_MAX_ARITY];
        lw_mode mode = LW_NEAR;
        for (int a = 0; a < LW_MAX_ARITY; a++) {
            in[a] = data[s->arguments[a]];
            mode |= (uniform >> s->arguments[a] & 1) << a;
        }
        lw_run_step(kernels, s, data[s->target], in, (size_t)plan->count, mode);
    }
}

__attribute__((noinline)) static bool run_at_length(const lw_plan *plan, const lw_kernels *kernels)
{
    if (!runs_straight(plan))
        return lw_run_tiled(plan, kernels);
    straight_job job = {plan, kernels,
                        lw_should_stream(plan) ? LW_STREAMING
                        : lw_is_near(plan)     ? LW_NEAR
                                               : 0,
                        (plan->dims[0] + STRETCH - 1) / STRETCH};
    for (int a = 0; a < LW_MAX_ARITY; a++)
        job.mode |= (lw_mode)(plan->operands[plan->steps->arguments[a]].strides[0] == 0) << a;
    lw_share(job.stretches * (plan->rank > 1 ? plan->dims[1] : 1),
             lw_estimate_nanoseconds(plan, kernels), run_stretches, &job);
    return true;
}

aclError lw_cpu_run(const lw_queue *q, const lw_plan *plan)
{
    const lw_kernels *kernels = lw_chosen_kernels();
    bool done = true;
    lw_fp_state caller = lw_enter_default_fp();
    if (plan->dense && plan->step_count == 1 && plan->count <= STRETCH) {
        const void *in[LW_MAX_ARITY];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = plan->operands[plan->steps->arguments[a]].data;
        lw_run_step(kernels, plan->steps, plan->operands[plan->steps->target].data, in,
                    (size_t)plan->count, LW_NEAR);
    } else if (is_short(plan)) {
        run_short(plan, kernels);
    } else {
        done = run_at_length(plan, kernels);
    }
    lw_restore_fp(caller);
    return done ? ACL_SUCCESS
                : LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                          "out of memory for scratch space");
}

lw_text lw_cpu_describe(const lw_plan *plan)
{
    lw_tiling t;
    lw_choose_tiling(&t, plan, lw_chosen_kernels());
    return lw_format("%s kernels, %s%s", LW_ISA_NAMES[t.kernels->isa],
                     runs_straight(plan)
                         ? "straight on the caller's memory"
                         : lw_format("in tiles of %lld elements", (long long)t.capacity).text,
                     t.streaming ? ", streaming" : "");
}

void lw_cpu_evaluate(const lw_step *step, void *out, const void *const *in)
{
    lw_fp_state caller = lw_enter_default_fp();
    lw_run_step(lw_chosen_kernels(), step, out, in, 1, 0);
    lw_restore_fp(caller);
}
