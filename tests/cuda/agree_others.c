/* The cases of solos, draws and gathers. */
#include <string.h>

#include "agree.h"

static value draw(trial *t, bool is_normal, value seed, shape s, int type)
{
    value y;
    for (int side = CPU; side <= GPU; side++) {
        aclOpExecutor *e = t->chains[side];
        y.on[side] = (is_normal ? lwNormal : lwUniform)(lwFloat(e, 0.5), lwInt(e, 3), seed.on[side],
                                                        lwInt(e, -5), s.dims, (uint64_t)s.rank,
                                                        FORMATS[type].acl);
    }
    return y;
}

/* Aligned, which a product's kernel needs, and with no NaN to hide the order of a sum. */
static view factor(generator *g, int type, shape s, bool transposed)
{
    view v = dense_view(type, s);
    for (size_t i = 0; i < (size_t)v.count; i++)
        put(type, v.data, i,
            (number){type == T_I8 ? (double)random_below(g, 256) : random_unit(g) - 0.5, 0});
    if (transposed) {
        v.strides[s.rank - 2] = 1;
        v.strides[s.rank - 1] = s.dims[s.rank - 2];
        MUST(aclInitTensor(v.tensor, NULL, 0, FORMATS[type].acl, v.strides, 0, ACL_FORMAT_ND, NULL,
                           0, NULL));
    }
    return v;
}

/* An int4 weight lies in the first half of the int8 one's memory. */
static void check_quantised(generator *g, int64_t m, aclDataType bits, bool has_offsets)
{
    enum { K = 1100, N = 19, GROUP = 96 };
    const shape groups = SHAPE((K + GROUP - 1) / GROUP, N);
    trial *t = allocate(sizeof *t);
    const int weight = add(t, factor(g, T_I8, SHAPE(K, N), !has_offsets)),
              x = add(t, factor(g, T_F16, SHAPE(m, K), false)),
              scales = add(t, factor(g, T_F16, groups, true)),
              offsets = add(t, factor(g, T_F16, groups, false)),
              y = add(t, dense_view(T_F16, SHAPE(m, N)));
    for (int side = CPU; side <= GPU; side++) {
        aclTensor *own[5];
        for (int i = 0; i < t->count; i++)
            own[i] = side == CPU ? t->views[i].tensor : t->twins[i];
        MUST(aclInitTensor(own[weight], NULL, 0, bits, t->views[weight].strides, bits == ACL_INT4,
                           ACL_FORMAT_ND, NULL, 0, NULL));
        MUST(aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
            own[x], own[weight], own[scales], has_offsets ? own[offsets] : NULL, NULL, NULL, NULL,
            GROUP, own[y], &(uint64_t){0}, &t->chains[side]));
    }
    settle(t, "a quantised product");
}

void check_products(void)
{
    const struct {
        int a, b, out;
        int64_t m, k, n, batch_of_b;
    } products[] = {{T_F32, T_F16, T_F32, 1, 2100, 21, 2},
                    {T_BF16, T_BF16, T_BF16, 5, 70, 35, 1},
                    {T_F32, T_F32, T_F32, 37, 1030, 33, 2},
                    {T_F16, T_F32, T_F32, 40, 9, 3, 2},
                    {T_F64, T_F64, T_F64, 18, 100, 17, 2}};
    generator g = {21};
    for (size_t i = 0; i < COUNT(products); i++) {
        const int64_t m = products[i].m, k = products[i].k, n = products[i].n;
        trial *t = begin();
        const value a = input(t, factor(&g, products[i].a, SHAPE(2, m, k), i == 2)),
                    b = input(t, factor(&g, products[i].b, SHAPE(products[i].batch_of_b, k, n),
                                        i % 2 == 0));
        const value y = {{lwMatmul(a.on[CPU], b.on[CPU]), lwMatmul(a.on[GPU], b.on[GPU])}};
        output(t, y, dense_view(products[i].out, SHAPE(2, m, n)));
        finish(t, "a product");
    }
    check_quantised(&g, 1, ACL_INT4, false);
    check_quantised(&g, 3, ACL_INT8, true);
}

void check_detours(void)
{
    generator g = {23};
    const shape s = SHAPE(9, 70);
    trial *t = begin();
    const value x = DO(Abs, random_input(t, &g, random_view(&g, T_I32, s, true)));
    const lwSorted sorted[] = {lwSort(x.on[CPU], 0, true), lwSort(x.on[GPU], 0, true)};
    output(t, (value){{sorted[CPU].values, sorted[GPU].values}}, random_view(&g, T_I32, s, false));
    output(t, DO(Neg, {{sorted[CPU].indices, sorted[GPU].indices}}), dense_view(T_I64, s));
    finish(t, "a sort");

    t = allocate(sizeof *t);
    const int target = add(t, factor(&g, T_F32, s, true));
    aclIntArray *places = aclCreateIntArray((int64_t[]){7, -1, 2}, 3);
    aclScalar *filler = aclCreateScalar(&(float){5}, ACL_FLOAT);
    for (int side = CPU; side <= GPU; side++)
        MUST(aclnnInplaceIndexFillTensorGetWorkspaceSize(
            side == CPU ? t->views[target].tensor : t->twins[target], 0, places, filler,
            &(uint64_t){0}, &t->chains[side]));
    MUST(aclDestroyIntArray(places) || aclDestroyScalar(filler));
    settle(t, "a scatter");
}

void check_draws(void)
{
    generator g = {9};
    const shape s = SHAPE(37, 203);
    trial *t = begin();
    const value seed = random_input(t, &g, dense_view(T_I64, NO_AXES));
    for (int type = T_BF16; type <= T_F64; type++)
        for (int is_normal = 0; is_normal < 2; is_normal++)
            output(t, draw(t, is_normal, seed, s, type), random_view(&g, type, s, false));
    for (int type = T_I32; type <= T_U64; type++) {
        value bits;
        for (int side = CPU; side <= GPU; side++)
            bits.on[side] =
                lwRandomBits(seed.on[side], seed.on[side], s.dims, 2, FORMATS[type].acl);
        output(t, bits, dense_view(type, s));
    }
    finish(t, "draws");

    t = begin();
    const value other = random_input(t, &g, dense_view(T_I64, NO_AXES));
    output_along(t, ALONG_Mean, draw(t, true, other, s, T_F32), s, lwAxis(1));
    finish(t, "a mean of draws");
}

static value index_over(trial *t, shape s)
{
    return (value){{lwIndex(t->chains[CPU], s.dims, (uint64_t)s.rank),
                    lwIndex(t->chains[GPU], s.dims, (uint64_t)s.rank)}};
}

static value read_by(lwValue (*read)(lwValue, int64_t, lwValue), value x, int axis, value indices)
{
    return (value){
        {read(x.on[CPU], axis, indices.on[CPU]), read(x.on[GPU], axis, indices.on[GPU])}};
}

/* From -length to length - 1. */
static value random_indices(trial *t, generator *g, view v, int64_t length)
{
    for (int64_t i = 0; i < v.count; i++)
        put(v.type, element_at(&v, v.shape, i), 0,
            (number){random_below(g, 2 * length) - length, 0});
    return input(t, v);
}

/* The error comes once, at the synchronisation. */
static void check_index_out_of_range(void)
{
    trial *t = begin();
    const value x = input(t, VIEW_OF(T_F32, 1, 2, 3));
    output(t, read_by(lwTake, x, 0, input(t, VIEW_OF(T_I64, 2, 0x1p32L + 1))),
           dense_view(T_F32, SHAPE(2)));
    for (int side = CPU; side <= GPU; side++) {
        MUST(lwFinish(t->chains[side], &(uint64_t){0}, &t->chains[side]));
        const bool failed =
            lwRun(NULL, 0, t->chains[side], streams[side]) || aclrtSynchronizeStream(streams[side]);
        if (!failed || !strstr(aclGetRecentErrMsg(), "an index is 4294967297; accepted: -3 to 2")) {
            printf("device %d does not name an index out of range\n", side);
            failures++;
        }
    }
    compare_all(t, "an index out of range");
}

void check_gathers(void)
{
    generator g = {10};
    const shape s = SHAPE(37, 204), turned = SHAPE(204, 37);
    const int types[] = {T_BOOL, T_F16, T_F32, T_F64, T_C128};
    trial *t = begin();
    const value rows = random_indices(t, &g, dense_view(T_I32, SHAPE(37)), 9),
                columns = random_indices(t, &g, random_view(&g, T_I64, s, false), 204);
    for (size_t i = 0; i < COUNT(types); i++) {
        const value table = random_input(t, &g, random_view(&g, types[i], SHAPE(9, 204), true));
        output(t, read_by(lwTake, table, 0, rows), dense_view(types[i], s));
        output(t, read_by(lwGather, random_input(t, &g, dense_view(types[i], s)), 1, columns),
               dense_view(types[i], s));
    }
    finish(t, "gathers");

    t = begin();
    const view cells = dense_view(T_F32, s);
    value x = random_input(t, &g, cells);
    const value scattered =
        DO(Remainder, DO(Square, index_over(t, turned)), cast(constant(t, 37), T_I64));
    output_along(t, ALONG_Sum,
                 read_by(lwTake, DO(Abs, x), 0, DO(BitwiseNot, index_over(t, SHAPE(37)))), s,
                 lwAxis(1));
    output_along(t, ALONG_CumMax, scattered, turned, lwAxis(0));
    output(t, read_by(lwGather, x, 0, random_indices(t, &g, dense_view(T_I8, s), 37)),
           view_into(&cells, s, cells.strides, 0));
    finish(t, "indices and gathers along rows, and a source that is overwritten");
    check_index_out_of_range();
}
