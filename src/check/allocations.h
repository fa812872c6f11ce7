/* Allocating and freeing memory. */
#ifndef LW_CHECK_ALLOCATIONS_H
#define LW_CHECK_ALLOCATIONS_H

#include "check/blocks.h"

aclError lw_check_allocate(const lw_queue *q, size_t size, lw_memory kind, void **address);
aclError lw_check_release(const char *where, void *address, bool pinned);

/* Makes a block of memory that the device has given. If that fails, the memory goes back. */
aclError lw_adopt_block(const char *where, lw_block *draft, lw_block **block);
/* For these two the caller holds the lock. The first is a finding if any work may still use the block. */
aclError lw_check_idle(const char *where, const char *name, lw_block *block, const char *verb);
void lw_retire_block(const char *where, lw_block *block);

#endif
