/* What the recipes of along.def are made of. */
#ifndef LW_L0_ROWS_H
#define LW_L0_ROWS_H

#include "l0/along.h"

/* A call of lw_along on rows that have elements. */
typedef struct {
    aclOpExecutor *e;
    int x;
    lw_dtype given, wanted; /* of x, and of the result */
    lw_dtype real;          /* f32 or f64: what the elements are computed in */
    lw_axes axes;           /* all longer than 1 */
    int64_t length;
    double parameter;
    bool unrolls;
} lw_rows_call;

/* rows.c. x has a dtype that the fold takes. The scale is 1 for f32. */
int lw_reduce(const lw_rows_call *call, lw_fold fold, int x);
int lw_reduce_deviations(const lw_rows_call *call, lw_fold fold, int x, int scale, int centre);
int lw_scan(const lw_rows_call *call, lw_fold fold, int x);
/* The value for each row, or with `whole` for each element, where all are the same. */
int lw_fill_rows(const lw_rows_call *call, double value, bool whole);

static inline int lw_number(aclOpExecutor *e, double value)
{
    return lw_constant(e, &value, LW_F64);
}

/* An operation, with its arguments converted to this dtype. It needs a variable `call`. */
#define STEP(Name, type, ...) \
    lw_step_in(call->e, LW_OP_##Name, type, (int[LW_MAX_ARITY]){__VA_ARGS__})
#define NUMBER(value) lw_number(call->e, value)
int lw_step_in(aclOpExecutor *e, lw_op op, lw_dtype type, const int *arguments);

/* The real part of x in call->real, or with part 1 the imaginary one. */
int lw_part(const lw_rows_call *call, int part);

/* unrolled.c. The scale is for LW_FOLD_Squares, whose centre must be 0. */
bool lw_may_unroll(const lw_rows_call *call, lw_along_op op);
int lw_unroll(const lw_rows_call *call, lw_fold fold, int x, int scale);

/* One that is not along the rows; LW_NONE if there is none. */
int lw_axis_to_unroll(const lw_rows_call *call);

/* moments.c. Each result has some float dtype, and is yet to be rounded to the one wanted. */
int lw_variance(const lw_rows_call *call, bool root);
int lw_vector_norm(const lw_rows_call *call);
/* x, less its mean if it is to be centred, over its root mean square; or just that factor. */
int lw_normalise(const lw_rows_call *call, bool centred, bool only_factor);

#endif
