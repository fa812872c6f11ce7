/* What attention promises beyond its accuracy, which python/tests/cases_attention.py tests. */
#include "support/attention.h"
#include "support/testing.h"

typedef struct {
    int64_t tokens, keys, groups, heads, length;
    view query, key, value, bias, out;
} problem;

static void set(const view *v, int64_t i, long double x)
{
    put(v->type, element_at(v, v->shape, i), 0, (number){x, 0});
}

static void copy_element(const view *to, int64_t i, const view *from, int64_t k)
{
    memcpy(element_at(to, to->shape, i), element_at(from, from->shape, k), 2);
}

static problem allocated(generator *g, int type, problem p)
{
    const shape queries = SHAPE(1, p.tokens, p.heads, p.length),
                keys = SHAPE(1, p.keys, p.groups, p.length);
    p.query = random_view(g, type, queries, false);
    p.key = random_view(g, type, keys, false);
    p.value = random_view(g, type, keys, false);
    p.bias = random_view(g, type, SHAPE(1, p.heads, p.tokens, p.keys), false);
    p.out = random_view(g, type, queries, false);
    return p;
}

static view solved(problem *p)
{
    assert_ok(attend(&p->query, &p->key, &p->value, &p->bias, 0.5, &p->out));
    return dense_copy(&p->out, p->out.shape);
}

static void drop_problem(problem *p) { DROP(&p->query, &p->key, &p->value, &p->bias, &p->out); }

/* Each token sees a window of the keys, with holes. */
static problem random_problem(generator *g, int type)
{
    problem p = {.tokens = 1 + random_below(g, 70),
                 .keys = 1 + random_below(g, 200),
                 .groups = 1 + random_below(g, 2),
                 .length = 1 + random_below(g, 100)};
    p.heads = p.groups * (1 + random_below(g, 4));
    p = allocated(g, type, p);
    fill_moderately(g, &p.query);
    fill_moderately(g, &p.key);
    fill_moderately(g, &p.value);
    for (int64_t row = 0; row < p.heads * p.tokens; row++) {
        const int64_t first = random_below(g, p.keys), end = first + random_below(g, 2 * p.keys);
        for (int64_t key = 0; key < p.keys; key++) {
            const bool hidden = key < first || key >= end || !random_below(g, 8);
            set(&p.bias, row * p.keys + key, hidden ? -INFINITY : random_unit(g));
        }
    }
    return p;
}

/* One head of one token, with more keys. Those that it does not see hold anything. */
static problem alone(generator *g, const problem *p, int64_t token, int64_t head)
{
    const int64_t length = p->length, group = head / (p->heads / p->groups);
    const problem one = allocated(g, p->query.type,
                                  (problem){.tokens = 1,
                                            .keys = p->keys + random_below(g, 150),
                                            .groups = 1,
                                            .heads = 1,
                                            .length = length});
    fill_view(g, &one.key);
    fill_view(g, &one.value);
    for (int64_t i = 0; i < length; i++)
        copy_element(&one.query, i, &p->query, (token * p->heads + head) * length + i);
    for (int64_t key = 0; key < one.keys; key++) {
        set(&one.bias, key, -INFINITY);
        if (key < p->keys)
            copy_element(&one.bias, key, &p->bias, (head * p->tokens + token) * p->keys + key);
        const bool hidden =
            isinf(get(one.bias.type, element_at(&one.bias, one.bias.shape, key), 0).re);
        for (int64_t i = 0; !hidden && i < length; i++) {
            const int64_t from = (key * p->groups + group) * length + i;
            copy_element(&one.key, key * length + i, &p->key, from);
            copy_element(&one.value, key * length + i, &p->value, from);
        }
    }
    return one;
}

TEST(a_row_depends_only_on_its_query_and_the_keys_that_it_sees)
{
    generator g = {1};
    for (int round = 0; round < 12; round++) {
        problem p = random_problem(&g, round % 2 ? T_F16 : T_BF16);
        use_widest_isa();
        lwSetThreads(1);
        view expected = solved(&p);
        use_isa(round / 2 % isa_count());
        lwSetThreads(2 + round % 3);
        view again = solved(&p);
        assert_same(&again, &expected, "on %s", lwGetIsa());
        for (int trial = 0; trial < 4; trial++) {
            const int64_t row = random_below(&g, p.tokens * p.heads);
            problem one = alone(&g, &p, row / p.heads, row % p.heads);
            use_any_isa(&g);
            view got = solved(&one);
            assert_memory_equal(got.data, expected.data + row * p.length * 2, (size_t)p.length * 2);
            drop_problem(&one);
            drop(&got);
        }
        drop_problem(&p);
        DROP(&expected, &again);
    }
}

/* One query of 1 and three keys, in blocks of their own among hidden ones. A score is half its key. */
static void assert_mean(const long double (*rows)[3], long double mean)
{
    enum { KEY, VALUE, BIAS, APART = 70, KEYS = 3 * APART };
    generator g = {2};
    problem p = allocated(
        &g, T_BF16, (problem){.tokens = 1, .keys = KEYS, .groups = 1, .heads = 1, .length = 1});
    set(&p.query, 0, 1);
    for (int64_t key = 0; key < p.keys; key++) {
        set(&p.key, key, key % APART ? NAN : rows[KEY][key / APART]);
        set(&p.value, key, key % APART ? INFINITY : rows[VALUE][key / APART]);
        set(&p.bias, key, key % APART ? -INFINITY : rows[BIAS][key / APART]);
    }
    for (int isa = 0; isa < isa_count(); isa++) {
        use_isa(isa);
        view got = solved(&p);
        assert_holds(got, mean);
        drop(&got);
    }
    drop_problem(&p);
}

#define ASSERT_MEAN(mean, ...) assert_mean((const long double[3][3]){__VA_ARGS__}, mean)

TEST(special_scores_and_values)
{
    const long double inf = INFINITY;
    ASSERT_MEAN(3, {0, 0, 0}, {1, 2, 6}, {0, 0, 0});
    ASSERT_MEAN(0, {1, 2, 3}, {-1, -2, -6}, {-inf, -inf, -inf});
    ASSERT_MEAN(0, {-inf, -inf, -inf}, {1, 2, 6}, {0, 0, 0});
    ASSERT_MEAN(4, {-inf, 0, 0}, {1, 2, 6}, {0, 0, 0});
    ASSERT_MEAN(4, {inf, 0, 0}, {NAN, 2, 6}, {-inf, 0, 0});
    ASSERT_MEAN(2, {-3e38, 3e38, 1e38}, {1, 2, 6}, {0, 0, 0});
    ASSERT_MEAN(3, {0, 0, 0}, {1, 2, 6}, {-3e38, -3e38, -3e38});
    ASSERT_MEAN(inf, {0, 0, 0}, {1, inf, 6}, {0, 0, 0});
    ASSERT_MEAN(NAN, {0, 0, 0}, {1, NAN, 6}, {0, 0, 0});
    ASSERT_MEAN(NAN, {NAN, 0, 0}, {1, 2, 6}, {0, 0, 0});
    ASSERT_MEAN(NAN, {0, inf, 0}, {1, 2, 6}, {0, 0, 0});
    ASSERT_MEAN(NAN, {0, 0, 0}, {1, 2, 6}, {-inf, -inf, NAN});
}

MAIN_ACROSS_ISAS(RUN(a_row_depends_only_on_its_query_and_the_keys_that_it_sees),
                 RUN(special_scores_and_values))
