/* What indices.c gives table.c. */
#ifndef LW_CPU_KERNELS_INDICES_H
#define LW_CPU_KERNELS_INDICES_H

#include "cpu/indexer.h"
#include "cpu/kernels/unit.h"

extern const lw_kernel IN_THIS_ISA(lw_gathers)[LW_DTYPES];
void IN_THIS_ISA(lw_check_indices)(void *out, const void *const *in, size_t count, lw_mode mode);
extern const struct lw_indexer IN_THIS_ISA(lw_indexer);

#endif
