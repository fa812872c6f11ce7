/* Each thread's scratch memory, which it keeps for its next job. */
#ifndef LW_CPU_SCRATCH_H
#define LW_CPU_SCRATCH_H

#include "cpu/kernels.h"

static inline size_t lw_whole_lines(size_t size) { return (size + LINE - 1) / LINE * LINE; }

/* Aligned to a line, and valid until this thread's next call. NULL if there is no memory. */
char *lw_scratch(size_t size);

#endif
