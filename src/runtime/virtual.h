/* Virtual memory: reserved addresses, and physical memory that is mapped to them. */
#ifndef LW_RUNTIME_VIRTUAL_H
#define LW_RUNTIME_VIRTUAL_H

#include "runtime/memory.h"

/* Whether a reservation's bytes from `low` up to `high`, which lie in it, are all mapped. The caller
 * holds the lock. */
bool lw_is_mapped(const lw_allocation *reservation, size_t low, size_t high);

#endif
