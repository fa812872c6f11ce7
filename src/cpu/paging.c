/* Virtual memory on the CPU. Physical memory is a shared anonymous mapping, which mremap() can show
 * at a second address without a file descriptor. */
#include "cpu/paging.h"

#include <sys/mman.h>

#include "runtime/error.h"

enum { CLOSED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static void *pages_of(uint64_t physical)
{
    return (void *)(uintptr_t)physical; // NOLINT(performance-no-int-to-ptr)
}

static aclError granularity(const lw_queue *q, size_t *bytes)
{
    (void)q;
    *bytes = (size_t)2 << 20; /* as on the chip */
    return ACL_SUCCESS;
}

static aclError create(const lw_queue *q, size_t size, uint64_t *physical)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *physical = (uintptr_t)pages;
    return pages == MAP_FAILED ? lw_lack_memory(q->where, size) : ACL_SUCCESS;
}

static void destroy(const lw_queue *q, uint64_t physical, size_t size)
{
    (void)q;
    munmap(pages_of(physical), size);
}

static aclError reserve(const lw_queue *q, size_t size, size_t alignment, void **address)
{
    char *wider = mmap(NULL, size + alignment, PROT_NONE, CLOSED, -1, 0);
    if (wider == MAP_FAILED)
        return lw_lack_memory(q->where, size);
    const size_t before = -(uintptr_t)wider % alignment;
    if (before)
        munmap(wider, before);
    munmap(wider + before + size, alignment - before);
    *address = wider + before;
    return ACL_SUCCESS;
}

static void unreserve(const lw_queue *q, void *address, size_t size)
{
    (void)q;
    munmap(address, size);
}

static aclError map(const lw_queue *q, void *address, size_t size, uint64_t physical)
{
    /* An old size of 0 leaves the old mapping in place. */
    if (mremap(pages_of(physical), 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED)
        return lw_lack_memory(q->where, size);
    return ACL_SUCCESS;
}

static aclError unmap(const lw_queue *q, void *address, size_t size)
{
    if (mmap(address, size, PROT_NONE, CLOSED | MAP_FIXED, -1, 0) == MAP_FAILED)
        return lw_lack_memory(q->where, size);
    return ACL_SUCCESS;
}

const lw_paging LW_CPU_PAGING = {granularity, create, destroy, reserve, unreserve, map, unmap};
