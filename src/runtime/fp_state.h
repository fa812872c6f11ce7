/* Keeps the caller's rounding mode, flush-to-zero bits, traps and exception flags apart from ours.
 * Arithmetic between the two calls must go through memory, or the compiler may move it outside. */
#ifndef LW_RUNTIME_FP_STATE_H
#define LW_RUNTIME_FP_STATE_H

#include <stdint.h>

#if defined(__x86_64__)

/* fegetenv() would also save the x87 unit, at ten times the cost of a small call. */
typedef uint32_t lw_fp_state;

static inline lw_fp_state lw_read_fp(void)
{
    lw_fp_state state;
    __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
}

static inline void lw_restore_fp(lw_fp_state state)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(state) : "memory");
}

static inline lw_fp_state lw_enter_default_fp(void)
{
    const lw_fp_state flags = 0x3f, nearest_untrapped = 0x1f80;
    lw_fp_state caller = lw_read_fp();
    if ((caller & ~flags) != nearest_untrapped)
        lw_restore_fp(nearest_untrapped | (caller & flags));
    return caller;
}

#else

#include <fenv.h>

typedef fenv_t lw_fp_state;

static inline lw_fp_state lw_enter_default_fp(void)
{
    lw_fp_state caller;
    fegetenv(&caller);
    fesetenv(FE_DFL_ENV);
    return caller;
}

static inline void lw_restore_fp(lw_fp_state state) { fesetenv(&state); }

#endif

#endif
