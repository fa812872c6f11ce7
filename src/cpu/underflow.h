/* A tiny result underflows only if it is inexact. Few functions have tiny results that are not. */
#ifndef LW_CPU_UNDERFLOW_H
#define LW_CPU_UNDERFLOW_H

#include "cpu/kernels.h"

/* Whether any result of a kernel underflows, given what its survey took and found. */
bool lw_underflows(lw_op op, lw_dtype type, lw_survey survey, lw_findings found, const char *out,
                   const void *const *in, size_t count, lw_mode mode);

#endif
