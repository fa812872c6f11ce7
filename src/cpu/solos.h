/* The CPU's solos. Each leaves a message if it fails. The floating-point state is the default one. */
#ifndef LW_CPU_SOLOS_H
#define LW_CPU_SOLOS_H

#include "cpu/kernels.h"
#include "cpu/scratch.h"
#include "plan/solos.h"
#include "runtime/backend.h"
#include "runtime/error.h"

typedef aclError lw_solo_runner(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels);

/* Before a job is shared. Another thread may do without scratch, but this one must finish the job. */
static inline aclError lw_secure_scratch(const lw_queue *q, size_t size)
{
    return lw_scratch(size) ? ACL_SUCCESS : lw_lack_memory(q->where, size);
}

#define LW_SOLO_KIND(Name, name) lw_solo_runner lw_run_##name;
#include "plan/solos.def"

#endif
