/* Whatever the layout, thread count and instruction set, the bits are those of the plain dense call. */
#include "support/testing.h"

static const struct {
    const char *name;
    int inputs;
    bool broadcasts;
} OPERATORS[] = {{"Sin", 1, false},           {"Sinh", 1, false},     {"Acosh", 1, false},
                 {"AsinWithAgent", 1, false}, {"AtanGrad", 2, false}, {"Mul", 2, true},
                 {"GtTensor", 2, true},       {"Abs", 1, false},      {"Complex", 2, true}};

static aclnnStatus call_on(size_t op, const view *x, const view *y)
{
    argument arguments[3] = {T(x[0]), T(x[OPERATORS[op].inputs - 1])};
    arguments[OPERATORS[op].inputs].tensor = y->tensor;
    return call_entry(entry_named(OPERATORS[op].name), arguments, NULL);
}

/* The reference: dense copies, one lane and one thread. Leaves random settings for the real call. */
static aclnnStatus plain_call(generator *g, size_t op, const view *x, const view *y, view *expected)
{
    view dense[2] = {dense_copy(&x[0], y->shape),
                     dense_copy(&x[OPERATORS[op].inputs - 1], y->shape)};
    *expected = dense_view(y->type, y->shape);
    use_isa(y->count < 100000 ? 0 : isa_count() - 1);
    assert_ok(lwSetThreads(1));
    aclnnStatus status = call_on(op, dense, expected);
    use_any_isa(g);
    assert_ok(lwSetThreads(1 + (int)random_below(g, 5)));
    DROP(&dense[0], &dense[1]);
    return status;
}

/* False if the operator does not take the dtypes that were drawn. */
static bool try_layout(generator *g, shape s, uint64_t seed)
{
    size_t op = (size_t)random_below(g, COUNT(OPERATORS));
    int in = (int)random_below(g, TYPES),
        out = random_below(g, 2) ? in : (int)random_below(g, TYPES);
    view probe[3] = {dense_view(in, SHAPE(0)), dense_view(in, SHAPE(0)), dense_view(out, SHAPE(0))};
    bool accepted = !call_on(op, probe, &probe[2]);
    DROP(&probe[0], &probe[1], &probe[2]);
    if (!accepted)
        return false;

    view x[2] = {random_view(g, in, s, true),
                 random_view(g, in, OPERATORS[op].broadcasts ? random_part_of(g, s) : s, true)};
    view y = random_view(g, out, s, false), expected;
    fill_view(g, &x[0]);
    fill_view(g, &x[1]);
    assert_ok(plain_call(g, op, x, &y, &expected));
    assert_ok(call_on(op, x, &y));
    assert_same(&y, &expected, "%s, seed %llu", OPERATORS[op].name, (unsigned long long)seed);
    assert_true(gaps_are_untouched(&y));
    DROP(&x[0], &x[1], &y, &expected);
    return true;
}

TEST(random_layouts)
{
    for (uint64_t seed = 0; seed < 6000; seed++) {
        generator g = {seed << 32};
        shape s = random_shape(&g, 8, seed % 20 ? 3000 : 200000);
        while (!try_layout(&g, s, seed))
            ;
    }
}

/* Past the cache, outputs are streamed. */
TEST(large_layouts)
{
    const shape shapes[] = {SHAPE(4500007), SHAPE(2049, 2111), SHAPE(1500001, 3),
                            SHAPE(3, 1201, 1301), SHAPE(40009, 111)};
    for (uint64_t seed = 0; seed < 2 * COUNT(shapes); seed++)
        for (generator g = {seed << 32}; !try_layout(&g, shapes[seed % COUNT(shapes)], seed);)
            ;
}

static view random_window(generator *g, const view *owner, shape s)
{
    int64_t strides[MOST_AXES], low = 0, high = 0;
    for (int axis = 0; axis < s.rank; axis++) {
        strides[axis] = random_below(g, 41) - 20;
        *(strides[axis] < 0 ? &low : &high) += strides[axis] * (s.dims[axis] - 1);
    }
    return view_into(owner, s, strides,
                     -low + random_below(g, 1 + (owner->stored - 1 - high + low) % 40));
}

static bool repeats_an_element(const view *v)
{
    char *seen = allocate((size_t)v->stored);
    bool repeats = false;
    for (int64_t i = 0; i < v->count; i++)
        repeats |= seen[(element_at(v, v->shape, i) - v->data) / FORMATS[v->type].size]++ != 0;
    free(seen);
    return repeats;
}

TEST(overlapping_views_read_first_or_are_refused)
{
    int refused = 0;
    for (uint64_t seed = 0; seed < 4000; seed++) {
        generator g = {seed << 32};
        shape s = {1 + (int)random_below(&g, 3),
                   {1 + random_below(&g, seed % 4 ? 6 : 150), 1 + random_below(&g, 5),
                    1 + random_below(&g, 4)}};
        view owner = dense_view(T_F16 + (int)random_below(&g, 3), SHAPE(3400)), expected;
        fill_view(&g, &owner);
        view y = random_window(&g, &owner, s);
        view x[2] = {random_window(&g, &owner, s), seed % 3
                                                       ? view_into(&owner, s, y.strides, y.offset)
                                                       : random_window(&g, &owner, s)};
        assert_ok(plain_call(&g, 4, x, &y, &expected));
        view whole = dense_copy(&owner, owner.shape);
        if (repeats_an_element(&y)) {
            assert_refused(call_on(4, x, &y), ACLNN_ERR_PARAM_INVALID, "dx", "overlaps itself");
            refused++;
        } else {
            assert_ok(call_on(4, x, &y));
            int size = FORMATS[y.type].size;
            for (int64_t i = 0; i < y.count; i++)
                memcpy(whole.data + (element_at(&y, s, i) - y.data), expected.data + i * size,
                       (size_t)size);
        }
        assert_same(&owner, &whole, "seed %llu", (unsigned long long)seed);
        DROP(&owner, &x[0], &x[1], &y, &expected, &whole);
    }
    assert_in_range(refused, 200, 2000);
}

TEST(in_place_forms_match)
{
    const char *names[] = {"InplaceSin", "InplaceSinh", "InplaceAcosh"};
    for (uint64_t seed = 0; seed < 600; seed++) {
        generator g = {seed << 32};
        view x = random_view(&g, T_F16 + (int)random_below(&g, 6), random_shape(&g, 8, 20000),
                             false),
             expected;
        /* Mostly ordinary values, so that the hurried and careful loops take turns. */
        for (size_t i = 0; i < (size_t)x.stored; i++)
            put(x.type, x.data, i,
                (number){random_below(&g, 300) ? 1 + random_unit(&g) : 1e30,
                         FORMATS[x.type].kind == KIND_COMPLEX});
        assert_ok(plain_call(&g, seed % 3, &x, &x, &expected));
        assert_ok(call_entry(entry_named(names[seed % 3]), (argument[]){T(x)}, NULL));
        assert_same(&x, &expected, "seed %llu", (unsigned long long)seed);
        DROP(&x, &expected);
    }
}

MAIN_ACROSS_ISAS(RUN(random_layouts), RUN(large_layouts),
                 RUN(overlapping_views_read_first_or_are_refused), RUN(in_place_forms_match))
