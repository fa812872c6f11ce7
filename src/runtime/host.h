/* What the operating system allows this process. `root` is put before every path that is read:
 * "" in the library, a made-up tree in tests. */
#ifndef LW_RUNTIME_HOST_H
#define LW_RUNTIME_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many CPUs are allowed, or the tightest cgroup quota (v1 or v2) if that is less. */
int lw_usable_cpus(const char *root);

/* In bytes, within the cgroup's limit. The page cache counts as available. */
void lw_host_memory(const char *root, size_t *available, size_t *total);

/* Bytes in the last level of cache. */
size_t lw_cache_size(const char *root);

/* Whether the page that holds this address has memory behind it yet. */
bool lw_is_resident(const void *address);

int64_t lw_nanoseconds(void);

#endif
