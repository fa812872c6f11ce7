/* Matrix products, in the order of docs/products.md. Like all that records, these return a node, or
 * LW_NONE once anything has failed. */
#ifndef LW_L0_PRODUCTS_H
#define LW_L0_PRODUCTS_H

#include "l0/views.h"

/* [..., m, k] times [..., k, n] gives [..., m, n], and the leading axes broadcast. A vector is one row of a
 * or one column of b, which the result lacks. The three dtypes are any real floats. The sums are in f32, or
 * in f64 if one of the three is, and are rounded once to `result`. k = 0 gives zeros. */
int lw_named_matmul(aclOpExecutor *e, int a, int b, lw_dtype result, const char *a_name,
                    const char *b_name);

static inline int lw_matmul(aclOpExecutor *e, int a, int b, lw_dtype result)
{
    return lw_named_matmul(e, a, b, result, "a", "b");
}

#endif
