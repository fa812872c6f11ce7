/* Matrix products, in the order of docs/products.md. Like all that records, these return a node, or
 * LW_NONE once anything has failed. */
#ifndef LW_L0_PRODUCTS_H
#define LW_L0_PRODUCTS_H

#include "l0/views.h"

/* [..., m, k] times [..., k, n] gives [..., m, n], and the leading axes broadcast. A vector is one row of a
 * or one column of b, which the result lacks. Real floats are summed in f32, or in f64 if one of the three
 * dtypes is, and rounded once to `result`. For a result of another kind, the factors are converted to its dtype.
 * k = 0 gives zeros. The names are for refusals. */
int lw_named_matmul(aclOpExecutor *e, int a, int b, lw_dtype result, const char *a_name,
                    const char *b_name);

static inline int lw_matmul(aclOpExecutor *e, int a, int b, lw_dtype result)
{
    return lw_named_matmul(e, a, b, result, "a", "b");
}

/* Weights [k, n] of int8 or int4. That of term t is (weight + offset) * scale, from row t / group of those. */
typedef struct {
    int node; /* what lw_read_by_strides gave */
    const aclTensor *tensor;
    int scales;    /* f16 or bf16, and broadcast to [groups, n] */
    int offsets;   /* like the scales, or LW_NONE */
    int64_t group; /* a multiple of LW_LEAST_GROUP, or 0 for one group */
} lw_weights;

/* x [m, k] times the weights, whose shapes the caller has checked. x and the result are f16, bf16 or f32. */
int lw_quantised_matmul(aclOpExecutor *e, int x, const lw_weights *weights, lw_dtype result);

#endif
