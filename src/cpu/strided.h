/* Arithmetic on strided elements where they lie. Gathering or scattering an element takes as long as
 * adding it, so for one such step the vectors do not pay for the buffers. */
#ifndef LW_CPU_STRIDED_H
#define LW_CPU_STRIDED_H

#include "cpu/kernels.h"

/* Takes one row of each: the output, and the two inputs. */
typedef void (*lw_strided_kernel)(const lw_area areas[3], int64_t count);

/* NULL if the step has none. */
lw_strided_kernel lw_strided_kernel_for(const lw_step *step);

#endif
