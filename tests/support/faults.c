#include "support/faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

atomic_long allocations, bytes_allocated, failing_allocation = -1;

static bool fails(size_t size)
{
    bytes_allocated += (long)size;
    if (allocations++ != failing_allocation)
        return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
#define WRAP(type, name, parameters, arguments, size, failure) \
    type __real_##name parameters;                             \
    type __wrap_##name parameters { return fails(size) ? (failure) : __real_##name arguments; }
WRAP(void *, malloc, (size_t size), (size), size, NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), (count * size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), size, NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), size, NULL)
WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size), (memory, alignment, size),
     size, ENOMEM)
WRAP(void *, mmap, (void *at, size_t size, int how, int flags, int file, off_t offset),
     (at, size, how, flags, file, offset), 0, MAP_FAILED)
WRAP(void *, tsearch, (const void *key, void **root, int (*order)(const void *, const void *)),
     (key, root, order), 0, NULL)
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size), 0, NULL)
WRAP(int, pthread_create,
     (pthread_t * id, const pthread_attr_t *how, void *(*run)(void *), void *argument),
     (id, how, run, argument), 0, EAGAIN)
WRAP(int, pthread_setspecific, (pthread_key_t key, const void *value), (key, value), 0, ENOMEM)
// NOLINTEND(bugprone-reserved-identifier)
