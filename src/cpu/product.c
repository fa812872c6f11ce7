/* The solo Product, one element at a time. */
#include <math.h>
#include <string.h>

#include "cpu/solos.h"

enum { ROW, DEPTH, COLUMN };
enum { STRANDS = 16, BLOCK = 1024 };

static double item_at(const lw_kernels *kernels, lw_dtype type, const char *at)
{
    union {
        float narrow;
        double wide;
    } item;
    if (lw_is(type, LW_HALVES))
        kernels->casts[type][LW_F32](&item, (const void *[LW_MAX_ARITY]){at}, 1, LW_NEAR);
    else
        memcpy(&item, at, (size_t)lw_size_of(type));
    return type == LW_F64 ? item.wide : (double)item.narrow;
}

static double add_product(bool in_f64, double a, double b, double sum)
{
    return in_f64 ? fma(a, b, sum) : (double)fmaf((float)a, (float)b, (float)sum);
}

static double dot(const lw_plan *plan, const lw_kernels *kernels, const char *row,
                  const char *column)
{
    const lw_operand *a = plan->operands, *b = a + 1;
    const bool in_f64 = a->type == LW_F64;
    double total = 0;
    for (int64_t first = 0; first < plan->dims[DEPTH]; first += BLOCK) {
        double sums[STRANDS] = {0};
        for (int64_t t = first; t < lw_at_most(first + BLOCK, plan->dims[DEPTH]); t++)
            sums[t % STRANDS] = add_product(
                in_f64, item_at(kernels, a->type, row + t * a->strides[DEPTH]),
                item_at(kernels, b->type, column + t * b->strides[DEPTH]), sums[t % STRANDS]);
        for (int half = STRANDS / 2; half; half /= 2)
            for (int s = 0; s < half; s++)
                sums[s] = add_product(in_f64, sums[s + half], 1, sums[s]);
        total = add_product(in_f64, sums[0], 1, total);
    }
    return total;
}

aclError lw_run_product(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    (void)q;
    const lw_operand *a = plan->operands, *b = a + 1, *out = a + 2;
    for (int64_t instance = 0; instance < lw_count_instances(plan); instance++) {
        for (int64_t i = 0; i < plan->dims[ROW]; i++) {
            for (int64_t j = 0; j < plan->dims[COLUMN]; j++) {
                const double wide =
                    dot(plan, kernels, lw_instance_of(plan, a, instance) + i * a->strides[ROW],
                        lw_instance_of(plan, b, instance) + j * b->strides[COLUMN]);
                const float narrow = (float)wide;
                const void *in[LW_MAX_ARITY] = {out->type == LW_F64 ? (const void *)&wide
                                                                    : &narrow};
                char *to = lw_instance_of(plan, out, instance) + i * out->strides[ROW] +
                           j * out->strides[COLUMN];
                if (lw_is(out->type, LW_HALVES))
                    kernels->casts[LW_F32][out->type](to, in, 1, LW_NEAR);
                else
                    memcpy(to, in[0], (size_t)lw_size_of(out->type));
            }
        }
    }
    return ACL_SUCCESS;
}
