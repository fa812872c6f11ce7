/* The cases of elementwise operations, layouts and random graphs. */
#include <string.h>

#include "agree.h"

enum { MOST_NODES = 24 };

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

void check_operations(int type)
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

void check_rounding_once(int half)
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

void check_far_apart(generator *g, bool folded)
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

void check_tables(void)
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

void check_many_arguments(generator *g, bool folded)
{
    trial *t = begin();
    value sum = constant(t, 1);
    for (int i = 0; i < 330; i++)
        sum = DO(Add, sum, cast(random_input(t, g, dense_view(T_I8, SHAPE(300))), T_F32));
    output(t, folded ? along(ALONG_Standardize, sum, lwAxis(0)) : sum,
           dense_view(T_F32, SHAPE(300)));
    finish(t, "more arguments than a launch takes");
}

void check_layouts(void)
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

void check_graph(uint64_t seed)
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
