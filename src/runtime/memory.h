/* What the runtime knows of the memory that it has handed out. */
#ifndef LW_RUNTIME_MEMORY_H
#define LW_RUNTIME_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the address is in a block from aclrtMalloc or its kin, and the bytes from address + low up to
 * address + high are not all in it. Never so in check mode, which keeps its own blocks. */
bool lw_leaves_allocation(const char *address, int64_t low, int64_t high);

#endif
