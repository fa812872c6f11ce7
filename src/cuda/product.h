/* The solo Product on a GPU. */
#ifndef LW_CUDA_PRODUCT_H
#define LW_CUDA_PRODUCT_H

#include "plan/text.h"
#include "runtime/backend.h"

#include "cuda/product_arguments.h"

/* False for any other plan, and for a product that must go through the host: one with an operand that is
 * a scalar or is not aligned, or with more tiles than a grid has. */
bool lw_has_product_kernel(const lw_plan *plan);

typedef struct {
    lw_text source;
    int64_t blocks;
    lw_product_arguments arguments;
} lw_product_launch;

void lw_plan_product_launch(const lw_plan *given, lw_product_launch *launch);

aclError lw_launch_product(const lw_queue *q, const lw_plan *plan);

#endif
