#include "cuda/product.h"

#include <stdlib.h>

#include "cuda/gpu.h"
#include "plan/products.h"

_Static_assert(LW_MOST_BATCH_AXES == LW_MAX_RANK - 3, "a product has three axes of its own");

/* The parameters of device/product.h. */
typedef struct {
    int rows, columns, down, step;
} tiling;

enum { CREWS = LW_BLOCK_THREADS / LW_PRODUCT_STRANDS, FEW_ROWS = 16 };

static tiling tiling_for(const lw_product *p)
{
    if (p->rows.count == 1)
        return (tiling){1, 1, 1, 256};
    if (p->rows.count <= FEW_ROWS)
        return (tiling){8, 2, 1, 128};
    return p->out.type == LW_F64 ? (tiling){4, 4, 4, 64} : (tiling){8, 8, 4, 64};
}

bool lw_has_product_kernel(const lw_plan *plan)
{
    if (plan->kind != LW_SOLO || plan->solo.kind != LW_SOLO_Product)
        return false;
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        uintptr_t places = (uintptr_t)o->data;
        for (int axis = 0; axis < plan->rank; axis++)
            places |= (uintptr_t)o->strides[axis];
        if (o->constant || places % (uintptr_t)lw_size_of(o->type))
            return false;
    }
    const int64_t results =
        lw_count_instances(plan) * plan->dims[LW_ROW_AXIS] * plan->dims[LW_COLUMN_AXIS];
    return results / CREWS + lw_count_instances(plan) < INT32_MAX;
}

static const char *name_of(const lw_matrix *m)
{
    return !m->data ? "NONE" : m->type == LW_INT4 ? "I4" : LW_GPU_TYPES[m->type];
}

static lw_text class_of(const lw_factor *f)
{
    const bool along = f->count == 1 || llabs(f->items.stride) <= llabs(f->items.pitch);
    return lw_format("factor<%s, %d, %s, %s>", name_of(&f->items), along, name_of(&f->scales),
                     name_of(&f->offsets));
}

static lw_text source_for(const lw_product *p, tiling t)
{
    return lw_format("#define THREADS %d\n"
                     "#include \"prelude.cuh\"\n#include \"casts.cuh\"\n#include \"product.cuh\"\n"
                     "KERNEL lanewise(const __grid_constant__ lw_product_arguments p)\n"
                     "{ product<%s, %s, %s, %s, %d, %d, %d, %d>::run(p); }\n",
                     LW_BLOCK_THREADS, p->out.type == LW_F64 ? "F64" : "F32",
                     class_of(&p->rows).text, class_of(&p->columns).text, name_of(&p->out), t.rows,
                     t.columns, t.down, t.step);
}

static lw_gpu_matrix on_gpu(lw_matrix m)
{
    return (lw_gpu_matrix){m.data, m.first, m.stride, m.pitch};
}

void lw_plan_product_launch(const lw_plan *given, lw_product_launch *launch)
{
    lw_operand operands[LW_MAX_ARITY + 1];
    const lw_plan plan = lw_fold_into_rows(given, operands);
    lw_product p = lw_product_of(&plan);
    const bool transposed = p.columns.count < p.rows.count && p.columns.count <= FEW_ROWS;
    const lw_factor weights = p.columns;
    if (transposed)
        lw_transpose_product(&p);
    const tiling t = tiling_for(&p);
    lw_product_arguments *a = &launch->arguments;
    *a = (lw_product_arguments){.rows = p.rows.count,
                                .depth = p.depth,
                                .columns = p.columns.count,
                                .row_tiles = lw_ceiling_of(p.rows.count, (int64_t)t.rows * t.down),
                                .column_tiles =
                                    lw_ceiling_of(p.columns.count, t.columns * CREWS / t.down),
                                .group = lw_ceiling_of(weights.group, LW_LEAST_GROUP),
                                .a = on_gpu(p.rows.items),
                                .b = on_gpu(p.columns.items),
                                .scales = on_gpu(weights.scales),
                                .offsets = on_gpu(weights.offsets),
                                .out = on_gpu(p.out),
                                .batch_rank = plan.rank - plan.row_rank};
    for (int i = 0; i < a->batch_rank; i++) {
        const int axis = plan.row_rank + i;
        a->batch[i].count = plan.dims[axis];
        a->batch[i].a = operands[transposed].strides[axis];
        a->batch[i].b = operands[!transposed].strides[axis];
        a->batch[i].out = operands[plan.input_count].strides[axis];
    }
    launch->source = source_for(&p, t);
    launch->blocks = a->row_tiles * a->column_tiles * lw_count_instances(&plan);
}

aclError lw_launch_product(const lw_queue *q, const lw_plan *plan)
{
    lw_product_launch launch;
    lw_plan_product_launch(plan, &launch);
    return LW_IN_CONTEXT(q, lw_launch_source(q, &launch.source, launch.blocks, &launch.arguments));
}
