/* Virtual memory on the CPU. */
#ifndef LW_CPU_PAGING_H
#define LW_CPU_PAGING_H

#include "runtime/backend.h"

extern const lw_paging LW_CPU_PAGING;

#endif
