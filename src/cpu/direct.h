/* One operation on plain arrays, with no graph or executor. Nothing here can fail.
 * The operation must have a kernel for the dtype, which all its arguments have. Until the settings
 * have been read (lw_need_settings), it runs on one thread and without vectors. */
#ifndef LW_CPU_DIRECT_H
#define LW_CPU_DIRECT_H

#include "cpu/kernels.h"
#include "runtime/fp_state.h"

/* A map of one step, with the memory that its plan points to. */
typedef struct {
    lw_plan plan;
    lw_step step;
    lw_operand operands[LW_MAX_ARITY + 1];
} lw_direct_plan;

/* The operands are contiguous. */
void lw_plan_direct(lw_direct_plan *p, lw_op op, lw_dtype type, size_t count, void *out,
                    const void *const *in);

void lw_run_long_direct(lw_op op, lw_dtype type, size_t count, void *out, const void *const *in);

/* On `count` contiguous elements, at any alignment. `in` has LW_MAX_ARITY places, of which the first
 * hold the arguments. `out` is one of those, or apart from all. Inlined with a constant operation
 * and dtype, a short call goes straight to its kernel. */
static inline void lw_run_direct(lw_op op, lw_dtype type, size_t count, void *out,
                                 const void *const *in)
{
    enum { LONGEST_SHORT = 1024 }; /* elements */
    if (count > LONGEST_SHORT) {
        lw_run_long_direct(op, type, count, out, in);
    } else if (count) {
        const lw_kernel kernel =
            lw_kernel_for(lw_chosen_kernels(), &(lw_step){.op = op, .type = type});
        const lw_fp_state caller = lw_enter_default_fp();
        kernel(out, in, count, LW_NEAR);
        lw_restore_fp(caller);
    }
}

#endif
