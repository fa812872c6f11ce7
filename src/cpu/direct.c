#include "cpu/direct.h"

#include "cpu/cpu.h"

void lw_plan_direct(lw_direct_plan *p, lw_op op, lw_dtype type, size_t count, void *out,
                    const void *const *in)
{
    const int arity = LW_OP_INFO[op].arity;
    p->step = (lw_step){
        .op = op, .type = type, .result = lw_result_of(LW_OP_INFO[op].rule, type), .target = arity};
    for (int a = 0; a < arity; a++)
        p->step.arguments[a] = a;
    lw_make_plan(&p->plan, LW_MAP, (int64_t)count, p->operands, arity, 1, &p->step, 1, 0);
    p->plan.dense = true;
    for (int i = 0; i <= arity; i++) {
        lw_operand *o = &p->operands[i];
        o->data = i < arity ? (char *)in[i] : out;
        o->type = i < arity ? type : p->step.result;
        o->constant = o->reread = o->per_row = o->counted = false;
        o->strides[0] = lw_size_of(o->type);
        p->plan.in_place |= i < arity && in[i] == out;
    }
}

void lw_run_long_direct(lw_op op, lw_dtype type, size_t count, void *out, const void *const *in)
{
    lw_direct_plan p;
    lw_plan_direct(&p, op, type, count, out, in);
    if (!lw_cpu_run(&(lw_queue){.where = LW_OP_INFO[op].name}, &p.plan))
        return;
    /* There was no memory for scratch space, and nothing is written yet. A kernel needs none. */
    const lw_fp_state caller = lw_enter_default_fp();
    lw_kernel_for(lw_chosen_kernels(), &p.step)(out, in, count, 0);
    lw_restore_fp(caller);
}
