/* The CPUs that this library's threads may run on. */
#ifndef LW_RUNTIME_AFFINITY_H
#define LW_RUNTIME_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

typedef struct {
    cpu_set_t sets[8]; /* 8192 CPUs, the most that Linux supports */
} lw_cpus;

/* The calling thread's affinity mask; but if OpenMP has bound the thread to one of its places, all
 * those places. False if the mask cannot be read. */
bool lw_allowed_cpus(lw_cpus *cpus);

#endif
