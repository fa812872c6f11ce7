/* The CPU as device 0. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu/cpu.h"
#include "cpu/mosaic.h"
#include "cpu/paging.h"
#include "cpu/pool.h"
#include "runtime/error.h"
#include "runtime/host.h"
#include "runtime/spares.h"

static aclError allocate(const lw_queue *q, size_t size, lw_memory kind, void **memory)
{
    if (kind == LW_SCRATCH) {
        *memory = lw_new_block(size);
        return *memory ? ACL_SUCCESS : lw_lack_memory(q->where, size);
    }
    const size_t huge_page = (size_t)2 << 20;
    bool huge_pages = kind != LW_SMALL_PAGES && size >= huge_page;
    if (posix_memalign(memory, huge_pages ? huge_page : 128, size))
        return lw_lack_memory(q->where, size);
    if (huge_pages)
        madvise(*memory, size, MADV_HUGEPAGE); /* only a wish */
    return ACL_SUCCESS;
}

static void release(const lw_queue *q, void *memory, lw_memory kind)
{
    (void)q;
    if (kind == LW_SCRATCH)
        lw_free_block(memory);
    else
        free(memory);
}

static aclError memory_info(const lw_queue *q, size_t *available, size_t *total)
{
    (void)q;
    lw_host_memory("", available, total);
    return ACL_SUCCESS;
}

static aclError copy(const lw_queue *q, const lw_copy *c)
{
    (void)q;
    for (size_t row = 0; row < c->height; row++)
        memmove(c->dst + row * c->dst_pitch, c->src + row * c->src_pitch, c->width);
    return ACL_SUCCESS;
}

static aclError fill(const lw_queue *q, void *to, int byte, size_t size)
{
    (void)q;
    memset(to, byte, size);
    return ACL_SUCCESS;
}

__attribute__((constructor)) static void register_cpu(void)
{
    static const lw_device CPU = {
        "LanewiseCPU", NULL,       allocate,        release,         memory_info,    copy,
        fill,          lw_cpu_run, lw_cpu_describe, lw_threads_used, &LW_CPU_PAGING, lw_run_mosaic};
    lw_host = &CPU;
}
