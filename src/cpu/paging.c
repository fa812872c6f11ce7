/* Virtual memory on the CPU. Physical memory is a shared anonymous mapping, which mremap() can show
 * at a second address without a file descriptor. A forked child would share it too, so it gets a copy. */
#include "cpu/paging.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/error.h"

enum { CLOSED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

/* Where physical memory shows: at `pages` itself, or in a reservation. */
typedef struct showing {
    struct showing *next;
    void *address, *pages;
    size_t size;
    void *copy; /* of the pages, during a fork */
} showing;

static showing *showings; /* the newest first */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *pages_of(uint64_t physical)
{
    return (void *)(uintptr_t)physical; // NOLINT(performance-no-int-to-ptr)
}

static void *new_pages(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* An old size of 0 leaves the old mapping in place. */
static bool show(void *address, void *pages, size_t size)
{
    return mremap(pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) != MAP_FAILED;
}

static bool hide(void *address, size_t size)
{
    return mmap(address, size, PROT_NONE, CLOSED | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static bool remember(void *address, void *pages, size_t size)
{
    showing *s = malloc(sizeof *s);
    if (!s)
        return false;
    pthread_mutex_lock(&mutex);
    *s = (showing){showings, address, pages, size, NULL};
    showings = s;
    pthread_mutex_unlock(&mutex);
    return true;
}

static void forget(const void *address)
{
    pthread_mutex_lock(&mutex);
    showing **link = &showings;
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    showing *s = *link;
    if (s)
        *link = s->next;
    pthread_mutex_unlock(&mutex);
    free(s);
}

static void copy_for_child(void)
{
    pthread_mutex_lock(&mutex);
    for (showing *s = showings; s; s = s->next) {
        s->copy = s->address == s->pages ? new_pages(s->size) : MAP_FAILED;
        if (s->copy != MAP_FAILED)
            memcpy(s->copy, s->pages, s->size);
    }
}

static void drop_copies(void)
{
    for (const showing *s = showings; s; s = s->next)
        if (s->copy != MAP_FAILED)
            munmap(s->copy, s->size);
    pthread_mutex_unlock(&mutex);
}

/* Memory that could not be copied is closed to the child. */
static void adopt_copies(void)
{
    for (const showing *s = showings; s; s = s->next)
        if (s->address == s->pages && (s->copy == MAP_FAILED || !show(s->pages, s->copy, s->size)))
            hide(s->pages, s->size);
    for (const showing *s = showings; s; s = s->next)
        if (s->address != s->pages && !show(s->address, s->pages, s->size))
            hide(s->address, s->size);
    drop_copies();
}

/* The earliest handler takes its mutex last, as do callers who hold the library's other locks. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(copy_for_child, drop_copies, adopt_copies);
}

static aclError granularity(const lw_queue *q, size_t *bytes)
{
    (void)q;
    *bytes = (size_t)2 << 20; /* as on the chip */
    return ACL_SUCCESS;
}

static void destroy(const lw_queue *q, uint64_t physical, size_t size)
{
    (void)q;
    forget(pages_of(physical));
    munmap(pages_of(physical), size);
}

static aclError create(const lw_queue *q, size_t size, uint64_t *physical)
{
    void *pages = new_pages(size);
    *physical = (uintptr_t)pages;
    if (pages != MAP_FAILED && remember(pages, pages, size))
        return ACL_SUCCESS;
    if (pages != MAP_FAILED)
        munmap(pages, size);
    return lw_lack_memory(q->where, size);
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
    if (remember(address, pages_of(physical), size) && show(address, pages_of(physical), size))
        return ACL_SUCCESS;
    forget(address);
    return lw_lack_memory(q->where, size);
}

static aclError unmap(const lw_queue *q, void *address, size_t size)
{
    if (!hide(address, size))
        return lw_lack_memory(q->where, size);
    forget(address);
    return ACL_SUCCESS;
}

const lw_paging LW_CPU_PAGING = {granularity, create, destroy, reserve, unreserve, map, unmap};
