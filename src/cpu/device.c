/* The CPU as device 0, and the choice of instruction set. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu/cpu.h"
#include "cpu/kernels.h"
#include "lanewise/lanewise.h"
#include "runtime/device.h"
#include "runtime/host.h"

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

static void *allocate(size_t size, bool huge_pages)
{
    const size_t huge_page = (size_t)2 << 20;
    huge_pages = huge_pages && size >= huge_page;
    void *memory = NULL;
    if (posix_memalign(&memory, huge_pages ? huge_page : 64, size))
        return NULL;
    if (huge_pages)
        madvise(memory, size, MADV_HUGEPAGE); /* only a wish */
    return memory;
}

static void memory_info(size_t *available, size_t *total) { lw_host_memory("", available, total); }

static void copy(void *to, const void *from, size_t size) { memmove(to, from, size); }

static void fill(void *to, int byte, size_t size) { memset(to, byte, size); }

__attribute__((constructor)) static void register_cpu(void)
{
    offer(&lw_kernels_scalar);
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) { /* all such have F16C */
        offer(&lw_kernels_avx2);
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
            offer(&lw_kernels_avx512);
    }
#elif defined(__aarch64__)
    offer(&lw_kernels_neon);
#endif
    static const lw_device CPU = {"LanewiseCPU", allocate, free,      memory_info,
                                  copy,          fill,     lw_cpu_run};
    lw_register_device(0, &CPU);
}
