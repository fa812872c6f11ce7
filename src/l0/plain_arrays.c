/* lanewise/math.h: each real operation of ops.def, on plain arrays of f32 and of f64. */
#include "cpu/direct.h"
#include "lanewise/math.h"

/* These calls cannot fail, so a bad environment leaves the settings as they were. */
__attribute__((noinline, cold)) static void glance_at_settings(void)
{
    const lw_fp_state caller = lw_enter_default_fp();
    lw_load_settings(NULL);
    lw_restore_fp(caller);
}

static inline __attribute__((always_inline)) void run(lw_op op, lw_dtype type, size_t count,
                                                      void *out, const void *const *in)
{
    const unsigned watch = atomic_load_explicit(&lw_settings.watch, memory_order_acquire);
    if ((watch & (LW_UNREAD | LW_GLANCED)) == LW_UNREAD)
        glance_at_settings();
    lw_run_direct(op, type, count, out, in);
}

#define ARRAY_OF_F32(name) const float *name
#define ARRAY_OF_F64(name) const double *name
#define DEFINE(Name, type, Out, parameters)                                            \
    void lw##Name##type(size_t count, LW_EACH(ARRAY_OF_##type, parameters), Out out[]) \
    {                                                                                  \
        run(LW_OP_##Name, LW_##type, count, out,                                       \
            (const void *[LW_MAX_ARITY]){LW_UNWRAP parameters});                       \
    }
#define GIVING_REALS(Name, parameters) \
    DEFINE(Name, F32, float, parameters) DEFINE(Name, F64, double, parameters)
#define GIVING_TRUTHS(Name, parameters) \
    DEFINE(Name, F32, bool, parameters) DEFINE(Name, F64, bool, parameters)
#define SKIP(...)

/* The same choice as in cmake/generate.cmake, which writes the header. */
#define WITH_REAL_NO ~, SKIP
#define WITH_RULE_TO_COMPLEX ~, SKIP
#define WITH_RULE_COMPARE ~, GIVING_TRUTHS
#define BY_RULE(rule, ...) LW_CHOOSE(WITH_RULE_##rule, GIVING_REALS)(__VA_ARGS__)
#define LW_OP(Name, name, parameters, rule, real, ...) \
    LW_CHOOSE(WITH_REAL_##real, BY_RULE)(rule, Name, parameters)
#include "math/ops.def"
