/* The CPU's solos. Each leaves a message if it fails. The floating-point state is the default one. */
#ifndef LW_CPU_SOLOS_H
#define LW_CPU_SOLOS_H

#include "cpu/kernels.h"
#include "plan/solos.h"
#include "runtime/backend.h"

typedef aclError lw_solo_runner(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels);

#define LW_SOLO_KIND(Name, name) lw_solo_runner lw_run_##name;
#include "plan/solos.def"

#endif
