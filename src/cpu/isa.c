/* The choice of instruction set. */
#include "cpu/constants.h"
#include "cpu/kernels.h"
#include "cpu/tables.h"
#include "lanewise/lanewise.h"
#include "runtime/error.h"

bool lw_has_slow_divider;
int lw_cost_of_lookup = LW_SLOW_LOOKUP;
static const lw_kernels *widest_up_to[LW_ISAS];

const lw_kernels *lw_chosen_kernels(void)
{
    return widest_up_to[atomic_load_explicit(&lw_settings.isa_cap, memory_order_relaxed)];
}

const char *lwGetIsa(void)
{
    return lw_need_settings(__func__) ? NULL : LW_ISA_NAMES[lw_chosen_kernels()->isa];
}

static void offer(const lw_kernels *kernels)
{
    for (lw_isa cap = kernels->isa; cap < LW_ISAS; cap++)
        widest_up_to[cap] = kernels;
}

__attribute__((constructor)) static void find_instruction_sets(void)
{
    offer(&lw_kernels_scalar);
#if defined(__x86_64__) && !defined(ONLY_SCALAR)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) { /* all such have F16C */
        offer(&lw_kernels_avx2);
        lw_cost_of_lookup = __builtin_cpu_is("intel") ? LW_QUICK_LOOKUP : LW_SLOW_LOOKUP;
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
            offer(&lw_kernels_avx512);
            lw_has_slow_divider = __builtin_cpu_is("intel");
            lw_map_constants();
        }
    }
#elif defined(__aarch64__) && !defined(ONLY_SCALAR)
    offer(&lw_kernels_neon);
#endif
}
