/* A function along strided arrays, as a C loop over libm would run it: one element after another as
 * far as anyone can tell, and with the floating-point exceptions of C17 Annexes F and G. It has
 * the bits of any other way to run the function, and cannot fail. */
#ifndef LW_CPU_FLAGGED_H
#define LW_CPU_FLAGGED_H

#include "cpu/kernels.h"

enum { LW_MOST_FLAGGED = 3 }; /* operands */

/* The operation has one or two arguments, and a kernel for their dtype or, if that is f16, for f32.
 * The arguments come first among the operands, and then the result. They may overlap in any way. */
typedef struct {
    lw_op op;
    lw_dtype type;
    int64_t count;
    char *const *data;
    const int64_t *strides; /* in bytes */
} lw_flagged;

/* Returns the exceptions, as FE_INVALID and the like. It raises none, and FE_INEXACT is never
 * among them. A signalling NaN counts as a quiet one. */
int lw_run_flagged(const lw_flagged *call);

/* Whether an argument may be an earlier element's result, as it is in a reduction or a scan. */
bool lw_is_recurrence(const lw_flagged *call);

#endif
