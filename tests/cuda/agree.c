/* The GPU gives the CPU's bits: for every operation and dtype, on awkward layouts, on random
 * graphs, and along rows. Each case records one chain twice, over two copies of the same memory, and then compares
 * all of that memory, so a stray write shows too.
 *
 *     agree [operations] [layouts] [draws] [gathers] [products] [graphs] [rows] [thorough] [K/N]
 *
 * With K/N it runs part K of N, counted from 1.
 * It runs on device 1, whether that is a GPU or the emulator. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "aclnnop/aclnn_ops_math.h"
#include "support/along.h"
#include "support/operations.h"
#include "support/views.h"

enum { MOST_VIEWS = 400, CPU = 0, GPU = 1, MOST_NODES = 24 };

static aclrtStream streams[2];
static int cases, failures;
static int part = 1, parts = 1;
static bool thorough;

#define MUST(call)                                                    \
    do {                                                              \
        if (call) {                                                   \
            fprintf(stderr, "%s: %s\n", #call, aclGetRecentErrMsg()); \
            exit(1);                                                  \
        }                                                             \
    } while (0)

/* Views on the host, each with a twin on the GPU. */
typedef struct {
    view views[MOST_VIEWS];
    aclTensor *twins[MOST_VIEWS];
    char *memory[MOST_VIEWS];
    aclOpExecutor *chains[2];
    int count;
} trial;

typedef struct {
    lwValue on[2];
} value;

static size_t bytes_of(const view *v)
{
    return (size_t)(v->data - v->memory + v->stored * FORMATS[v->type].size);
}

static trial *begin(void)
{
    trial *t = allocate(sizeof *t);
    t->chains[CPU] = lwBegin();
    t->chains[GPU] = lwBegin();
    return t;
}

/* A view with no memory of its own lies in that of the first. */
static int add(trial *t, view v)
{
    const int i = t->count++, owner = v.memory ? i : 0;
    t->views[i] = v;
    if (v.memory) {
        MUST(aclrtMalloc((void **)&t->memory[i], bytes_of(&v) + 1, ACL_MEM_MALLOC_HUGE_FIRST));
        MUST(aclrtMemcpy(t->memory[i], bytes_of(&v), v.memory, bytes_of(&v),
                         ACL_MEMCPY_HOST_TO_DEVICE));
    }
    t->twins[i] = aclCreateTensor(v.shape.dims, (uint64_t)v.shape.rank, FORMATS[v.type].acl,
                                  v.strides, v.offset, ACL_FORMAT_ND, &v.stored, 1,
                                  t->memory[owner] + (v.data - t->views[owner].memory));
    return i;
}

static value input(trial *t, view v)
{
    const int i = add(t, v);
    return (value){
        {lwContiguous(t->chains[CPU], v.tensor), lwContiguous(t->chains[GPU], t->twins[i])}};
}

static value random_input(trial *t, generator *g, view v)
{
    fill_view(g, &v);
    return input(t, v);
}

static value constant(trial *t, double x)
{
    return (value){{lwFloat(t->chains[CPU], x), lwFloat(t->chains[GPU], x)}};
}

static value cast(value x, int type)
{
    return (value){{lwCast(x.on[CPU], FORMATS[type].acl), lwCast(x.on[GPU], FORMATS[type].acl)}};
}

static value apply(lwValue (*operation)(const lwValue *), const value *x)
{
    value y;
    for (int side = CPU; side <= GPU; side++)
        y.on[side] =
            operation((lwValue[]){x[0].on[side], x[1].on[side], x[2].on[side], x[3].on[side]});
    return y;
}
#define DO(Name, ...) apply(apply_##Name, (value[4]){__VA_ARGS__})

static void output(trial *t, value y, view v)
{
    const int i = add(t, v);
    lwViewCopy(y.on[CPU], v.tensor);
    lwViewCopy(y.on[GPU], t->twins[i]);
}

static value along(int op, value x, lwAxes axes)
{
    const double parameter = op == ALONG_VectorNorm ? 2 : 0.25;
    value y;
    for (int side = CPU; side <= GPU; side++)
        y.on[side] = ALONGS[op].apply(x.on[side], axes, true, parameter);
    MUST(type_of(y.on[CPU]) == TYPES);
    return y;
}

static shape shape_along(int op, shape s, lwAxes axes)
{
    for (int i = 0; ALONGS[op].reduces && i < axes.count; i++)
        s.dims[axes.list[i]] = 1;
    return s;
}

static void output_along(trial *t, int op, value x, shape s, lwAxes axes)
{
    const value y = along(op, x, axes);
    output(t, y, dense_view(type_of(y.on[CPU]), shape_along(op, s, axes)));
}

static void compare(const trial *t, int i, const char *what)
{
    const view *v = &t->views[i];
    char *copy = allocate(bytes_of(v)), *data = copy + (v->data - v->memory);
    MUST(aclrtMemcpy(copy, bytes_of(v), t->memory[i], bytes_of(v), ACL_MEMCPY_DEVICE_TO_HOST));
    size_t at = first_difference(v->type, data, v->data, (size_t)v->stored);
    if (at < (size_t)v->stored) {
        number got = get(v->type, data, at), wanted = get(v->type, v->data, at);
        printf("%s: view %d, %s, cell %zu is %La%+Lai, not %La%+Lai\n", what, i,
               FORMATS[v->type].name, at, got.re, got.im, wanted.re, wanted.im);
        failures++;
    }
    free(copy);
}

/* Ends the trial. */
static void compare_all(trial *t, const char *what)
{
    MUST(aclrtSynchronizeStream(streams[GPU]));
    for (int i = 0; i < t->count; i++) {
        if (t->memory[i]) {
            compare(t, i, what);
            MUST(aclrtFree(t->memory[i]));
        }
        aclDestroyTensor(t->twins[i]);
    }
    for (int i = 0; i < t->count; i++)
        drop(&t->views[i]);
    free(t);
    cases++;
}

static void settle(trial *t, const char *what)
{
    MUST(lwRun(NULL, 0, t->chains[CPU], streams[CPU]) ||
         lwRun(NULL, 0, t->chains[GPU], streams[GPU]));
    compare_all(t, what);
}

static void finish(trial *t, const char *what)
{
    uint64_t size = 0;
    MUST(lwFinish(t->chains[CPU], &size, &t->chains[CPU]) ||
         lwFinish(t->chains[GPU], &size, &t->chains[GPU]));
    settle(t, what);
}

/* TYPES if the operation does not take the dtype, or takes it only by converting it first. */
static int native_result(const struct operation *op, int type)
{
    view v = dense_view(type, SHAPE(1));
    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, v.tensor);
    int result = type_of(op->apply((lwValue[]){x, x, x, x}));
    aclDestroyAclOpExecutor(e);
    aclGetRecentErrMsg();
    drop(&v);
    return result < TYPES && FORMATS[type].kind < KIND_REAL && FORMATS[result].kind >= KIND_REAL
               ? TYPES
               : result;
}

/* Specials and arbitrary bits, then ordinary values; for a 16-bit float, every one there is. */
static view values_for(generator *g, int type, bool first)
{
    const bool half = type == T_F16 || type == T_BF16;
    const size_t count = thorough ? 1000003 : half ? 65539 : 10007;
    view v = dense_view(type, SHAPE((int64_t)count));
    fill_randomly(g, type, v.data, count);
    for (size_t i = count / 2; FORMATS[type].kind >= KIND_REAL && i < count; i++)
        put(type, v.data, i, (number){random_unit(g) * 4 - 1, random_unit(g)});
    for (size_t i = 0; half && first && i < 65536; i++)
        memcpy(v.data + 2 * i, &(uint16_t){(uint16_t)i}, 2);
    return v;
}

/* A few operations share each kernel: not so many that it stops inlining them. */
static void check_operations(int type)
{
    generator g = {(uint64_t)type};
    const int group = FORMATS[type].kind == KIND_COMPLEX ? 6
                      : FORMATS[type].kind == KIND_REAL  ? 18
                                                         : 64;
    for (size_t next = 0; next < COUNT(OPERATIONS);) {
        trial *t = begin();
        value x[4];
        for (int a = 0; a < 4; a++)
            x[a] = input(t, values_for(&g, type, a == 0));
        char what[1024];
        sprintf(what, "of %s, views 4 on are", FORMATS[type].name);
        for (; next < COUNT(OPERATIONS) && t->count < 4 + group; next++) {
            const int result = native_result(&OPERATIONS[next], type);
            if (result < TYPES) {
                output(t, apply(OPERATIONS[next].apply, x), dense_view(result, t->views[0].shape));
                sprintf(strchr(what, '\0'), " %s", OPERATIONS[next].name);
            }
        }
        for (int target = 0; next == COUNT(OPERATIONS) && target < TYPES; target++)
            output(t, cast(x[0], target), dense_view(target, t->views[0].shape));
        finish(t, what);
    }
}

/* Only an entry point rounds a function of f32 straight to 16 bits. */
static void check_rounding_once(int half)
{
    generator g = {7};
    trial *t = allocate(sizeof *t);
    add(t, values_for(&g, T_F32, true));
    for (size_t i = 0; i < 600; i++) /* among them 300, whose sine is all but a tie in f16 */
        put(T_F32, t->views[0].data, i, (number){(long double)i, 0});
    MUST(aclrtMemcpy(t->memory[0], 2400, t->views[0].data, 2400, ACL_MEMCPY_HOST_TO_DEVICE));
    add(t, dense_view(half, t->views[0].shape));
    uint64_t size = 0;
    MUST(aclnnSinGetWorkspaceSize(t->views[0].tensor, t->views[1].tensor, &size, &t->chains[CPU]));
    MUST(aclnnSinGetWorkspaceSize(t->twins[0], t->twins[1], &size, &t->chains[GPU]));
    settle(t, "rounding once");
}

static void check_transposes(generator *g, int type)
{
    const int64_t shapes[][3] = {{1, 131, 77}, {1, 64, 128}, {1, 13, 45}, {3, 70, 33}, {1, 5, 300}};
    for (size_t i = 0; i < (thorough || type == T_F32 ? COUNT(shapes) : 2); i++) {
        const int64_t *d = shapes[i];
        trial *t = begin();
        view cells = dense_view(type, SHAPE(d[0] * d[1] * d[2]));
        random_input(t, g, cells);
        value turned = input(
            t, view_into(&cells, SHAPE(d[0], d[1], d[2]), (int64_t[]){d[1] * d[2], 1, d[1]}, 0));
        value plain = random_input(t, g, dense_view(type, SHAPE(d[0], d[1], d[2])));
        value choice = random_input(t, g, dense_view(T_BOOL, SHAPE(d[2])));
        output(t, DO(Where, choice, turned, plain), dense_view(type, SHAPE(d[0], d[1], d[2])));
        finish(t, "a transpose");
    }
}

/* Two rows that lie 2^31 bytes apart. Only they are copied. */
static void check_far_apart(generator *g, bool folded)
{
    const int64_t pitch = ((int64_t)1 << 29) + 64, stored = pitch + 1000;
    trial *t = begin();
    view rows = dense_view(T_F32, SHAPE(2, 1000));
    fill_view(g, &rows);
    void *far = NULL;
    MUST(aclrtMalloc(&far, (size_t)stored * 4, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int64_t row = 0; row < 2; row++)
        MUST(aclrtMemcpy((char *)far + row * pitch * 4, 4000, rows.data + row * 4000, 4000,
                         ACL_MEMCPY_HOST_TO_DEVICE));
    aclTensor *twin = aclCreateTensor(rows.shape.dims, 2, ACL_FLOAT, (int64_t[]){pitch, 1}, 0,
                                      ACL_FORMAT_ND, &stored, 1, far);
    value x = {{lwContiguous(t->chains[CPU], rows.tensor), lwContiguous(t->chains[GPU], twin)}};
    if (folded)
        output_along(t, ALONG_CumArgMax, x, rows.shape, (lwAxes){2, {0, 1}});
    else
        output(t, DO(Neg, x), dense_view(T_F32, rows.shape));
    finish(t, "64-bit indices");
    MUST(aclDestroyTensor(twin) || aclrtFree(far));
    drop(&rows);
}

/* Large enough for the results to be looked up in a table. */
static void check_table(generator *g, int from, int to, bool turned)
{
    trial *t = begin();
    const shape s = SHAPE(4099, 4095);
    view cells = dense_view(from, s);
    for (size_t i = 0; i < bytes_of(&cells); i++)
        cells.memory[i] = (char)random_below(g, 256);
    value x = input(t, cells);
    if (turned)
        x = input(t, view_into(&cells, s, (int64_t[]){1, s.dims[0]}, 0));
    value y = DO(Tan, DO(Mul, cast(x, T_F32), constant(t, random_unit(g))));
    y = to == T_BOOL ? DO(Gt, y, constant(t, 0)) : cast(y, to);
    output(t, y, from == to ? view_into(&cells, s, cells.strides, 0) : dense_view(to, s));
    finish(t, "a table");
}

static void check_tables(void)
{
    generator g = {13};
    check_table(&g, T_F16, T_F16, false);
    check_table(&g, T_I8, T_F32, true);
    if (thorough) {
        check_table(&g, T_BF16, T_BF16, true);
        check_table(&g, T_I16, T_BOOL, false);
        check_table(&g, T_BOOL, T_C64, false);
    }
}

static void check_many_arguments(generator *g, bool folded)
{
    trial *t = begin();
    value sum = constant(t, 1);
    for (int i = 0; i < 330; i++)
        sum = DO(Add, sum, cast(random_input(t, g, dense_view(T_I8, SHAPE(300))), T_F32));
    output(t, folded ? along(ALONG_Standardize, sum, lwAxis(0)) : sum,
           dense_view(T_F32, SHAPE(300)));
    finish(t, "more arguments than a launch takes");
}

static void check_layouts(void)
{
    generator g = {11};
    const int types[] = {T_I8, T_F16, T_F32, T_F64, T_C128};
    for (size_t i = 0; i < COUNT(types); i++)
        check_transposes(&g, types[i]);
    check_far_apart(&g, false);

    for (int64_t count = 1; count < 5000; count += count < 20 ? 1 : count / 2) { /* tails */
        trial *t = begin();
        output(t,
               DO(Add, random_input(t, &g, dense_view(T_I16, SHAPE(count))),
                  cast(constant(t, 3), T_I16)),
               dense_view(T_I16, SHAPE(count)));
        finish(t, "a tail");
    }

    trial *t = begin();
    view cells = dense_view(T_F32, SHAPE(40001));
    random_input(t, &g, cells);
    value x = input(t, view_into(&cells, SHAPE(100, 400), (int64_t[]){400, 1}, 0));
    value row = DO(Exp, random_input(t, &g, dense_view(T_F32, SHAPE(400))));
    output(t, DO(Mul, x, row), view_into(&cells, SHAPE(100, 400), (int64_t[]){400, 1}, 1));
    finish(t, "an overlap, and a broadcast value in a temporary");
    check_many_arguments(&g, false);
}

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
            (number){type == T_I8 ? random_below(g, 256) : random_unit(g) - 0.5, 0});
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

static void check_products(void)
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

/* Solos that go through the host: with steps around them, outputs that have gaps, and a literal. */
static void check_detours(void)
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

static void check_draws(void)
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

static void check_gathers(void)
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

static bool takes(const struct operation *op, const int *types)
{
    aclOpExecutor *e = lwBegin();
    view v = dense_view(T_F32, SHAPE(1));
    lwValue x[4];
    for (int a = 0; a < 4; a++)
        x[a] = lwCast(lwContiguous(e, v.tensor), FORMATS[types[a]].acl);
    bool taken = type_of(op->apply(x)) < TYPES;
    aclDestroyAclOpExecutor(e);
    aclGetRecentErrMsg();
    drop(&v);
    return taken && !shows_sign_of_nan(op);
}

static void check_graph(uint64_t seed)
{
    generator g = {seed << 32};
    const shape s = random_shape(&g, 6, 20000);
    trial *t = begin();
    value nodes[MOST_NODES];
    int count = 0;
    for (int inputs = 1 + (int)random_below(&g, 3); count < inputs; count++) {
        int type = random_below(&g, 2) ? T_F32 : (int)random_below(&g, TYPES);
        nodes[count] = random_input(
            t, &g,
            random_view(&g, type, count && random_below(&g, 2) ? random_part_of(&g, s) : s,
                        count > 0));
    }
    /* Each step takes the last value first, so all have the full shape. */
    nodes[count++] = nodes[0];
    for (int steps = (int)random_below(&g, 6); steps > 0;) {
        const struct operation *op = &OPERATIONS[random_below(&g, COUNT(OPERATIONS))];
        value x[4];
        int types[4];
        for (int a = 0; a < 4; a++) {
            x[a] = nodes[a ? random_below(&g, count) : count - 1];
            types[a] = type_of(x[a].on[CPU]);
        }
        if (takes(op, types)) {
            if (op->arity > 1 && types[0] >= T_F16 && types[0] == types[1] && random_below(&g, 2))
                x[1] = constant(t, random_unit(&g));
            nodes[count++] = apply(op->apply, x);
            steps--;
        }
    }
    for (int i = 0; i < 1 + (int)(seed % 2); i++) {
        const value y = i ? nodes[0] : nodes[count - 1];
        const view *first = &t->views[0];
        const bool in_place = !i && type_of(y.on[CPU]) == first->type && seed % 3 == 0;
        output(t, y,
               in_place ? view_into(first, s, first->strides, first->offset)
                        : random_view(&g, type_of(y.on[CPU]), s, false));
    }
    char what[32];
    sprintf(what, "graph %d", (int)seed);
    finish(t, what);
}

/* Floats lie near 1 or -1, so that a product stays in range and every rounding shows in it. Integers
 * are odd, so that a product does not wrap to 0. */
static view factors(generator *g, view v)
{
    if (FORMATS[v.type].kind < KIND_REAL)
        fill_view(g, &v);
    for (int64_t i = 0; v.type != T_BOOL && i < v.count; i++) {
        char *element = element_at(&v, v.shape, i);
        const double x = (1 + (random_unit(g) - 0.5) / 16) * (random_below(g, 2) ? 1 : -1);
        if (FORMATS[v.type].kind < KIND_REAL)
            *element |= 1;
        else
            put(v.type, element, 0,
                (number){x, FORMATS[v.type].kind == KIND_COMPLEX ? random_unit(g) / 64 : 0});
    }
    return v;
}

/* A matrix in which the second half of each row cancels the first, over many magnitudes. So its sums
 * are nothing but the rounding errors of one order. */
static view cancelling(generator *g, int type, shape s, int axis)
{
    view v = dense_view(type, s);
    const int64_t length = s.dims[axis];
    for (int64_t row = 0; row < s.dims[!axis]; row++) {
        for (int64_t i = 0; i <= (length - 1) / 2; i++) {
            const int64_t start = row * v.strides[!axis], step = v.strides[axis];
            const double x = ldexp(random_unit(g) - 0.5, (int)random_below(g, 200) - 100);
            put(type, v.data, (size_t)(start + i * step), (number){x, 0});
            put(type, v.data, (size_t)(start + (length - 1 - i) * step), (number){-x, 0});
        }
    }
    return v;
}

/* Each is for one way to spread rows over threads. The last few are for thorough runs alone. */
static const struct matrix {
    const char *form;
    int64_t rows, length;
    bool across;
} MATRICES[] = {{"a thread for each row", 700, 5, false},
                {"short rows", 300, 29, false},
                {"short rows, across", 300, 32, true},
                {"a thread for each strand", 37, 401, false},
                {"a thread for each strand, across", 37, 33, true},
                {"large crews", 3, 8191, false},
                {"large crews, across", 11, 4097, true},
                {"split rows", 3, 20011, false},
                {"split rows, across", 5, 9001, true},
                {"many rows of several blocks", 8200, 4200, true},
                {"more blocks than one round joins", 1, 9000001, false},
                {"pairs", 3000001, 2, false}};
enum { QUICK_MATRICES = 9 };

static void check_matrix(const struct matrix *m, int type)
{
    generator g = {(uint64_t)m->length};
    const int axis = !m->across;
    const shape s = m->across ? SHAPE(m->length, m->rows) : SHAPE(m->rows, m->length);
    const lwAxes axes = lwAxis(axis);

    trial *t = begin();
    value x = input(t, cancelling(&g, type, s, axis));
    output_along(t, ALONG_Sum, x, s, axes);
    output_along(t, ALONG_ArgMax, DO(Sign, x), s, axes);
    output_along(t, ALONG_CumSum, x, s, axes);
    output_along(t, ALONG_CumMin, x, s, axes);
    finish(t, m->form);

    /* Rows are read again and overwritten, as is a value for each row. */
    t = begin();
    const shape per_row = shape_along(ALONG_Sum, s, axes);
    view cells = dense_view(type, SHAPE(count_of(s) + m->rows));
    input(t, factors(&g, cells));
    const int64_t strides[] = {s.dims[1], 1}, row_strides[] = {1, 1};
    x = input(t, view_into(&cells, s, strides, 0));
    const value scale = input(t, view_into(&cells, per_row, row_strides, count_of(s)));
    const value weight =
        input(t, factors(&g, dense_view(type, m->across ? SHAPE(m->length, 1) : SHAPE(m->length))));
    x = DO(Mul, x, DO(Exp, scale));
    output(t, DO(Mul, along(ALONG_Softmax, x, axes), weight), view_into(&cells, s, strides, 0));
    output(t, DO(Add, along(ALONG_Max, x, axes), scale),
           view_into(&cells, per_row, row_strides, count_of(s)));
    finish(t, m->form);
}

/* Every fold that the dtype has, on ordinary values and then on special ones. */
static void check_folds(const struct matrix *m, int type)
{
    const int ops[] = {ALONG_Prod,   ALONG_CumProd, ALONG_Sum,    ALONG_CumSum,
                       ALONG_Max,    ALONG_Min,     ALONG_CumMax, ALONG_CumMin,
                       ALONG_ArgMin, ALONG_ArgMax,  ALONG_Var};
    const size_t count = FORMATS[type].kind == KIND_COMPLEX ? 4
                         : FORMATS[type].kind == KIND_REAL  ? COUNT(ops)
                                                            : 8;
    generator g = {(uint64_t)type};
    const shape s = m->across ? SHAPE(m->length, m->rows) : SHAPE(m->rows, m->length);
    for (int special = 0; special < 2; special++) {
        trial *t = begin();
        const view v = dense_view(type, s);
        const value x = special ? random_input(t, &g, v) : input(t, factors(&g, v));
        for (size_t i = 0; i < count; i++)
            output_along(t, ops[i], x, s, lwAxis(!m->across));
        finish(t, m->form);
    }
}

/* One row of few stored elements, so long that a leg is several blocks; or with 64-bit indices. */
static void check_long_row(int64_t repeats)
{
    generator g = {17};
    trial *t = begin();
    view cells = dense_view(T_I8, SHAPE(4099));
    random_input(t, &g, cells);
    const shape s = SHAPE(repeats, 4099);
    const value x = input(t, view_into(&cells, s, (int64_t[]){0, 1}, 0));
    const value y = DO(Add, x, random_input(t, &g, dense_view(T_I8, SHAPE(repeats, 1))));
    output_along(t, ALONG_Sum, y, s, (lwAxes){2, {0, 1}});
    if (repeats < 1 << 12)
        output_along(t, ALONG_CumSum, y, s, (lwAxes){2, {0, 1}});
    finish(t, "a long row");
}

/* Any operation along any axes of any layout, perhaps after a step and another such operation. */
static void check_random_rows(uint64_t seed)
{
    generator g = {(seed << 32) + 1};
    shape s = random_shape(&g, 5, 60000);
    while (count_of(s) < 100)
        s = random_shape(&g, 5, 60000);
    lwAxes axes = {0};
    while (!axes.count)
        for (int axis = 0; axis < s.rank; axis++)
            if (s.dims[axis] > 1 && random_below(&g, 2))
                axes.list[axes.count++] = axis;
    const int op = (int)(seed * 7 % ALONG_COUNT);
    int type = random_below(&g, 2) ? T_F32 : (int)random_below(&g, TYPES);
    if (FORMATS[type].kind == KIND_COMPLEX && op > ALONG_Prod)
        type = T_F64;

    trial *t = begin();
    value x = input(t, factors(&g, random_view(&g, type, s, true)));
    if (random_below(&g, 2))
        x = DO(Mul, x, input(t, factors(&g, random_view(&g, type, random_part_of(&g, s), true))));
    if (random_below(&g, 3) == 0)
        x = DO(Add, x, cast(along(random_below(&g, 2) ? ALONG_Mean : ALONG_CumSum, x, axes), type));
    const value y = along(op, x, axes);
    output(t, y, random_view(&g, type_of(y.on[CPU]), shape_along(op, s, axes), false));
    char what[64];
    sprintf(what, "%s, with seed %d", ALONGS[op].name, (int)seed);
    finish(t, what);
}

static bool is_asked(int argc, char **argv, const char *word)
{
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], word))
            return true;
    return false;
}

static bool is_my_turn(void)
{
    static int turn;
    return turn++ % parts == part - 1;
}

static void check_rows(void)
{
    for (size_t i = 0; i < (thorough ? COUNT(MATRICES) : QUICK_MATRICES); i++)
        for (int pass = 0; pass < 1 + thorough; pass++)
            if (is_my_turn())
                check_matrix(&MATRICES[i], (i + (size_t)pass) % 2 ? T_F32 : T_F64);
    for (int type = 0; type < TYPES; type++)
        for (int i = 0; i < (thorough ? 3 : 1); i++)
            if (is_my_turn())
                check_folds(&MATRICES[(type + 4 * i) % QUICK_MATRICES], type);
    if (is_my_turn()) {
        generator g = {19};
        check_far_apart(&g, true);
        check_many_arguments(&g, true);
        check_long_row(1025);
    }
    if (thorough && is_my_turn())
        check_long_row((1 << 20) + 1);
    for (uint64_t seed = 0; seed < (thorough ? 200 : 12); seed++)
        if (is_my_turn())
            check_random_rows(seed);
}

int main(int argc, char **argv)
{
    char *slash = strchr(argv[argc - 1], '/');
    if (argc > 1 && slash) {
        part = (int)strtol(argv[argc - 1], NULL, 10);
        parts = (int)strtol(slash + 1, NULL, 10);
    }
    thorough = is_asked(argc, argv, "thorough");
    MUST(aclInit(NULL));
    for (int side = CPU; side <= GPU; side++)
        MUST(aclrtSetDevice(side) || aclrtCreateStream(&streams[side]));
    for (int type = 0; is_asked(argc, argv, "operations") && type < TYPES; type++) {
        if (!is_my_turn())
            continue;
        check_operations(type);
        if (type == T_F16 || type == T_BF16)
            check_rounding_once(type);
    }
    if (is_asked(argc, argv, "layouts") && is_my_turn())
        check_layouts();
    if (is_asked(argc, argv, "layouts") && is_my_turn())
        check_tables();
    if (is_asked(argc, argv, "layouts") && is_my_turn())
        check_detours();
    if (is_asked(argc, argv, "draws") && is_my_turn())
        check_draws();
    if (is_asked(argc, argv, "products") && is_my_turn())
        check_products();
    if (is_asked(argc, argv, "gathers") && is_my_turn())
        check_gathers();
    for (uint64_t seed = 0; is_asked(argc, argv, "graphs") && seed < (thorough ? 400 : 40); seed++)
        if (is_my_turn())
            check_graph(seed);
    if (is_asked(argc, argv, "rows"))
        check_rows();
    printf("%d cases, %d disagreements\n", cases, failures);
    return failures || !cases;
}
