/* Allocating and freeing memory. */
#ifndef LW_CHECK_ALLOCATIONS_H
#define LW_CHECK_ALLOCATIONS_H

#include "runtime/backend.h"

aclError lw_check_allocate(const lw_queue *q, size_t size, lw_memory kind, void **address);
aclError lw_check_release(const char *where, void *address, bool pinned);

#endif
