/* What the runtime knows of the memory that it has handed out. */
#ifndef LW_RUNTIME_MEMORY_H
#define LW_RUNTIME_MEMORY_H

#include "acl/acl_rt.h"
#include "runtime/backend.h"

/* A block of memory, or a reservation of addresses. In check mode only reservations are listed. */
typedef struct {
    char *address;
    size_t size;
    const lw_device *device;
    lw_memory kind;
} lw_allocation;

bool lw_list_allocation(lw_allocation *allocation); /* false if there is no memory */
/* For these two the caller holds the lock. */
void lw_unlist_allocation(const lw_allocation *allocation);
lw_allocation *lw_allocation_at(const void *address); /* NULL if it is in none */

aclError lw_check_size(const char *where, size_t size);
aclError lw_check_memory_attribute(const char *where, const char *name, aclrtMemAttr attribute);

/* Whether the address is in an allocation, and the bytes from address + low up to address + high are not
 * all in it, or not all mapped. Never so in check mode, which keeps its own blocks. */
bool lw_leaves_allocation(const char *address, int64_t low, int64_t high);

#endif
