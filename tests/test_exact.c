/* The functions of a float's fields, and the results of inexact functions that users know by heart. */
#include "support/operations.h"
#include "support/testing.h"

static const struct operation *operation_named(const char *name)
{
    const struct operation *op = OPERATIONS;
    while (strcmp(op->name, name) != 0)
        op++;
    return op;
}

static void check_on_each_isa(const char *name, const view *a, const view *b, view *expected)
{
    for (int isa = 0; isa < isa_count(); isa++) {
        use_isa(isa);
        aclOpExecutor *chain = lwBegin();
        const lwValue result = operation_named(name)->apply(
            (lwValue[]){lwContiguous(chain, a->tensor), lwContiguous(chain, b->tensor)});
        view got = dense_view(type_of(result), a->shape);
        assert_int_equal(got.type, expected->type);
        lwViewCopy(result, got.tensor);
        assert_ok(run_chain(chain));
        assert_same(&got, expected, "%s on %s", name, isa_name(isa));
        drop(&got);
    }
}

static const long double ENDS[] = {
    0,          -0.0L,       INFINITY,        -INFINITY,
    NAN,        0x1p-149L,   -0x1p-149L,      0x1p-126L,
    0x1p-1074L, -0x1p-1022L, 0x1.fffffep127L, 0x1.fffffffffffffp1023L};

/* Every 16-bit value, or as many wider ones, and then each pair of the ends. */
static void fill_pairs(generator *g, const view *a, const view *b)
{
    fill_view(g, a);
    fill_view(g, b);
    for (size_t i = 0; FORMATS[a->type].size == 2 && i < 65536; i++)
        ((uint16_t *)a->data)[i] = (uint16_t)i;
    for (size_t i = 0; i < COUNT(ENDS) * COUNT(ENDS); i++) {
        put(a->type, a->data, 65536 + i, (number){ENDS[i % COUNT(ENDS)], 0});
        put(b->type, b->data, 65536 + i, (number){ENDS[i / COUNT(ENDS)], 0});
    }
}

enum { PAIRS = 65536 + COUNT(ENDS) * COUNT(ENDS) };

static long double next_after(int type, long double x, long double goal)
{
    if (isnan(x) || isnan(goal) || x == goal)
        return isnan(x) ? x : goal;
    const long double size = fminl(fabsl(x), ldexpl(1, FORMATS[type].max_exponent));
    if (x == 0 || (x < goal) == (x > 0))
        return copysignl(size + ulp_at(type, size), goal);
    return copysignl(size - ulp_at(type, size * (1 - 0x1p-60L)), x);
}

static bool has_sign_bit(const view *v, size_t i)
{
    return v->data[(i + 1) * (size_t)FORMATS[v->type].size - 1] & 0x80;
}

TEST(copysign_and_nextafter_are_exact)
{
    generator g = {1};
    for (int type = T_F16; type <= T_F64; type++) {
        const shape s = SHAPE(PAIRS);
        view a = dense_view(type, s), b = dense_view(type, s);
        view signed_a = dense_view(type, s), next = dense_view(type, s);
        fill_pairs(&g, &a, &b);
        for (size_t i = 0; i < PAIRS; i++) {
            const long double x = get(type, a.data, i).re, y = get(type, b.data, i).re;
            put(type, signed_a.data, i, (number){copysignl(x, has_sign_bit(&b, i) ? -1 : 1), 0});
            put(type, next.data, i, (number){next_after(type, x, y), 0});
        }
        check_on_each_isa("Copysign", &a, &b, &signed_a);
        check_on_each_isa("Nextafter", &a, &b, &next);
        DROP(&a, &b, &signed_a, &next);
    }
}

/* An integer n keeps all its bits, even beside a bf16, which cannot hold 257. */
TEST(ldexp_rounds_once_for_any_exponent)
{
    generator g = {2};
    for (int type = T_F16; type <= T_F64; type++) {
        const int reach = 2 * FORMATS[type].max_exponent + FORMATS[type].precision + 9;
        const shape s = SHAPE(PAIRS);
        view x = dense_view(type, s), real_n = dense_view(type, s), n = dense_view(T_I32, s);
        view by_integer = dense_view(type, s), by_real = dense_view(type, s);
        fill_pairs(&g, &x, &real_n);
        fill_view(&g, &n);
        for (size_t i = 0; i < PAIRS; i++) {
            if (i % 16 || i < 4096) /* a long run has no rare lane */
                put(T_I32, n.data, i,
                    (number){i < 4096 ? (int64_t)i % 29
                                      : random_below(&g, 2 * (int64_t)reach) - reach,
                             0});
            const long double a = get(type, x.data, i).re, k = get(type, real_n.data, i).re;
            const int whole = (int)fminl(fmaxl(get(T_I32, n.data, i).re, -9999), 9999);
            put(type, by_integer.data, i, (number){ldexpl(a, whole), 0});
            put(type, by_real.data, i,
                (number){isnan(k) ? k : ldexpl(a, (int)fminl(fmaxl(k, -9999), 9999)), 0});
        }
        check_on_each_isa("Ldexp", &x, &n, &by_integer);
        check_on_each_isa("Ldexp", &x, &real_n, &by_real);
        DROP(&x, &real_n, &n, &by_integer, &by_real);
    }
}

typedef struct {
    long double a, b, result;
} known;

static known factorial(int n)
{
    long double product = 1;
    for (int i = 2; i <= n; i++)
        product *= i;
    return (known){n + 1, 0, product};
}

static known power_of_ten(int n) { return (known){n, 0, powl(10, n)}; }
static known cube(int n) { return (known){-powl(n, 3), 0, -(long double)n}; }
static known right_triangle(int n) { return (known){n * n - 9, 6 * n, n * n + 9}; }
static known diagonal(int n) { return (known){n / 2.0L + 0.25L, 0, n % 2 ? -1 : 1}; }
static known peak(int n) { return (known){n + 0.5L, 0, n % 2 ? -1 : 1}; }
static known whole_half_turns(int n) { return (known){n, 0, n % 2 ? -1 : 1}; }

TEST(a_result_that_the_dtype_holds_is_exact)
{
    const struct {
        const char *name;
        known (*nth)(int n);
        int counts[2]; /* in f32 and f64 */
    } cases[] = {{"Gamma", factorial, {14, 23}},       {"Exp10", power_of_ten, {11, 23}},
                 {"Cbrt", cube, {257, 20000}},         {"Hypot", right_triangle, {60, 8000}},
                 {"Tanpi", diagonal, {99, 99}},        {"Sinpi", peak, {99, 99}},
                 {"Cospi", whole_half_turns, {99, 99}}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        for (int type = T_F32; type <= T_F64; type++) {
            const shape s = SHAPE(cases[c].counts[type - T_F32]);
            view a = dense_view(type, s), b = dense_view(type, s), expected = dense_view(type, s);
            for (size_t n = 0; n < (size_t)a.count; n++) {
                const known k = cases[c].nth((int)n);
                put(type, a.data, n, (number){k.a, 0});
                put(type, b.data, n, (number){k.b, 0});
                put(type, expected.data, n, (number){k.result, 0});
            }
            check_on_each_isa(cases[c].name, &a, &b, &expected);
            DROP(&a, &b, &expected);
        }
    }
}

MAIN_ACROSS_ISAS(RUN(copysign_and_nextafter_are_exact), RUN(ldexp_rounds_once_for_any_exponent),
                 RUN(a_result_that_the_dtype_holds_is_exact))
