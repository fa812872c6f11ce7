/* Recording one chain for both devices, and comparing what they leave in memory. */
#include "agree.h"

size_t bytes_of(const view *v)
{
    return (size_t)(v->data - v->memory + v->stored * FORMATS[v->type].size);
}

trial *begin(void)
{
    trial *t = allocate(sizeof *t);
    t->chains[CPU] = lwBegin();
    t->chains[GPU] = lwBegin();
    return t;
}

int add(trial *t, view v)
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

value input(trial *t, view v)
{
    const int i = add(t, v);
    return (value){
        {lwContiguous(t->chains[CPU], v.tensor), lwContiguous(t->chains[GPU], t->twins[i])}};
}

value random_input(trial *t, generator *g, view v)
{
    fill_view(g, &v);
    return input(t, v);
}

value constant(trial *t, double x)
{
    return (value){{lwFloat(t->chains[CPU], x), lwFloat(t->chains[GPU], x)}};
}

value cast(value x, int type)
{
    return (value){{lwCast(x.on[CPU], FORMATS[type].acl), lwCast(x.on[GPU], FORMATS[type].acl)}};
}

value apply(lwValue (*operation)(const lwValue *), const value *x)
{
    value y;
    for (int side = CPU; side <= GPU; side++)
        y.on[side] =
            operation((lwValue[]){x[0].on[side], x[1].on[side], x[2].on[side], x[3].on[side]});
    return y;
}

void output(trial *t, value y, view v)
{
    const int i = add(t, v);
    lwViewCopy(y.on[CPU], v.tensor);
    lwViewCopy(y.on[GPU], t->twins[i]);
}

value along(int op, value x, lwAxes axes)
{
    const double parameter = op == ALONG_VectorNorm ? 2 : 0.25;
    value y;
    for (int side = CPU; side <= GPU; side++)
        y.on[side] = ALONGS[op].apply(x.on[side], axes, true, parameter);
    MUST(type_of(y.on[CPU]) == TYPES);
    return y;
}

shape shape_along(int op, shape s, lwAxes axes)
{
    for (int i = 0; ALONGS[op].reduces && i < axes.count; i++)
        s.dims[axes.list[i]] = 1;
    return s;
}

void output_along(trial *t, int op, value x, shape s, lwAxes axes)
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

void compare_all(trial *t, const char *what)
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

void settle(trial *t, const char *what)
{
    MUST(lwRun(NULL, 0, t->chains[CPU], streams[CPU]) ||
         lwRun(NULL, 0, t->chains[GPU], streams[GPU]));
    compare_all(t, what);
}

void finish(trial *t, const char *what)
{
    uint64_t size = 0;
    MUST(lwFinish(t->chains[CPU], &size, &t->chains[CPU]) ||
         lwFinish(t->chains[GPU], &size, &t->chains[GPU]));
    settle(t, what);
}
