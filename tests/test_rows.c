/* The values of reductions, scans and normalisations, against MPFR; and their refusals. */
#include "support/along.h"
#include "support/operations.h"
#include "support/testing.h"

#include <mpfr.h>

enum { EXACT_BITS = 4400, AMPLE_BITS = 200, LONGEST = 9000 };

static view result_of(int op, const view *x, double parameter)
{
    const lwValue y =
        ALONGS[op].apply(lwContiguous(lwBegin(), x->tensor), lwAllAxes(), false, parameter);
    view out = dense_view(type_of(y) == TYPES ? T_F32 : type_of(y),
                          ALONGS[op].reduces ? NO_AXES : x->shape);
    lwViewCopy(y, out.tensor);
    assert_ok(run_chain(y.executor));
    return out;
}

/* A row, and the true results for it. */
static mpfr_t xs[LONGEST], truths[LONGEST], sum, mean, term, factor;

static int start_mpfr(void **state)
{
    (void)state;
    for (int i = 0; i < LONGEST; i++) {
        mpfr_init2(xs[i], 64);
        mpfr_init2(truths[i], AMPLE_BITS);
    }
    mpfr_inits2(EXACT_BITS, sum, mean, NULL);
    mpfr_inits2(AMPLE_BITS, term, factor, NULL);
    return 0;
}

static void accumulate(int op, int n)
{
    const bool multiplies = op == ALONG_Prod || op == ALONG_CumProd;
    mpfr_set_si(sum, multiplies, MPFR_RNDN);
    for (int i = 0; i < n; i++) {
        (multiplies ? mpfr_mul : mpfr_add)(sum, sum, xs[i], MPFR_RNDN);
        mpfr_set(truths[ALONGS[op].reduces ? 0 : i], sum, MPFR_RNDN);
    }
    if (op == ALONG_Mean)
        mpfr_div_si(truths[0], sum, n, MPFR_RNDN);
}

static void sum_squares(int op, int n, double parameter)
{
    accumulate(ALONG_Sum, n);
    mpfr_div_si(mean, sum, n, MPFR_RNDN);
    if (op == ALONG_InverseRms || op == ALONG_RmsNormalize)
        mpfr_set_zero(mean, 1);
    mpfr_set_zero(factor, 1);
    for (int i = 0; i < n; i++) {
        mpfr_sub(term, xs[i], mean, MPFR_RNDN);
        mpfr_fma(factor, term, term, factor, MPFR_RNDN);
    }
    if (op == ALONG_Var || op == ALONG_Std) {
        mpfr_div_d(truths[0], factor, n - parameter, MPFR_RNDN);
        mpfr_rootn_ui(truths[0], truths[0], op == ALONG_Var ? 1 : 2, MPFR_RNDN);
        return;
    }
    mpfr_div_si(factor, factor, n, MPFR_RNDN);
    mpfr_add_d(factor, factor, parameter, MPFR_RNDN);
    mpfr_rec_sqrt(factor, factor, MPFR_RNDN);
    mpfr_set(truths[0], factor, MPFR_RNDN);
    for (int i = 0; i < n && !ALONGS[op].reduces; i++) {
        mpfr_sub(term, xs[i], mean, MPFR_RNDN);
        mpfr_mul(truths[i], term, factor, MPFR_RNDN);
    }
}

static void sum_powers(int n, double order)
{
    mpfr_set_zero(sum, 1);
    mpfr_set_d(factor, order, MPFR_RNDN);
    for (int i = 0; i < n; i++) {
        mpfr_abs(term, xs[i], MPFR_RNDN);
        mpfr_pow(term, term, factor, MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
    mpfr_si_div(factor, 1, factor, MPFR_RNDN);
    mpfr_pow(truths[0], sum, factor, MPFR_RNDN);
}

static void sum_exponentials(int op, int n)
{
    int peak = 0;
    for (int i = 0; i < n; i++)
        peak = mpfr_greater_p(xs[i], xs[peak]) ? i : peak;
    mpfr_set_zero(factor, 1);
    for (int i = 0; i < n; i++) {
        mpfr_sub(truths[i], xs[i], xs[peak], MPFR_RNDN);
        mpfr_exp(term, truths[i], MPFR_RNDN);
        if (i != peak)
            mpfr_add(factor, factor, term, MPFR_RNDN);
    }
    mpfr_log1p(factor, factor, MPFR_RNDN);
    for (int i = 0; i < n; i++) {
        mpfr_sub(truths[i], truths[i], factor, MPFR_RNDN);
        if (op == ALONG_Softmax)
            mpfr_exp(truths[i], truths[i], MPFR_RNDN);
    }
    if (op == ALONG_LogSumExp)
        mpfr_add(truths[0], xs[peak], factor, MPFR_RNDN);
}

static void find_truths(int op, int n, double parameter)
{
    if (op == ALONG_LogSumExp || op == ALONG_Softmax || op == ALONG_LogSoftmax)
        sum_exponentials(op, n);
    else if (op == ALONG_VectorNorm)
        sum_powers(n, parameter);
    else if (op == ALONG_Sum || op == ALONG_Mean || op == ALONG_Prod || op == ALONG_CumSum ||
             op == ALONG_CumProd)
        accumulate(op, n);
    else
        sum_squares(op, n, parameter);
}

typedef enum {
    PLAIN,
    WIDE,
    OFFSET,
    NEARLY_LEVEL,
    CANCELLING,
    HUGE_SIZES,
    TINY_SIZES,
    FAR_BELOW,
    NEAR_ONE,
    DATA_SORTS
} data_sort;

static long double draw(generator *g, data_sort sort, const view *x, int i)
{
    const int top = FORMATS[x->type].max_exponent, digits = FORMATS[x->type].precision;
    const long double u = 2 * random_unit(g) - 1;
    switch (sort) {
    case PLAIN: return 4 * u;
    case WIDE: return u * two_to((int)random_below(g, top / 2) - top / 4);
    case OFFSET: return 1000 + u;
    case NEARLY_LEVEL: return 3 + (i == 1 || u > 0.99L ? two_to(2 - digits) : 0);
    case CANCELLING:
        return i % 3 == 2 ? -get(x->type, x->data, (size_t)i - 2).re
                          : u * two_to(i % 3 ? 0 : digits - 4);
    case HUGE_SIZES: return u * two_to(top - 1);
    case TINY_SIZES: return u * two_to(-top);
    case FAR_BELOW: return i == 1 ? 0 : -45 + 20 * u;
    default: return (1 + u / 64) * two_to(i % 2 ? top / 2 : -top / 2);
    }
}

typedef struct {
    int op;
    double parameter, bound; /* in ULP */
} promise;

/* What the error is measured against, beside the result itself. Sums are as if in twice the precision, so
 * may be off by a little of their terms. The logarithm of a sum, and a deviation, have true cancellation. */
static long double least_scale(const promise *p, const view *x)
{
    long double sizes = 0, peak = -INFINITY, largest = 0;
    for (int64_t i = 0; i < x->count; i++) {
        const long double value = get(x->type, x->data, (size_t)i).re;
        sizes += fabsl(value);
        peak = fmaxl(peak, value);
        largest = fmaxl(largest, fabsl(mpfr_get_ld(truths[i], MPFR_RNDN)));
    }
    const long double of_sum = sizes * (x->type == T_F64 ? 0x1p-40L : 0x1p-18L),
                      of_mean = of_sum / (long double)x->count;
    if (p->op == ALONG_Sum || p->op == ALONG_CumSum || p->op == ALONG_Mean)
        return p->op == ALONG_Mean ? of_mean : of_sum;
    if (p->op == ALONG_Standardize)
        return fminl(largest, fmaxl(fabsl(mpfr_get_ld(mean, MPFR_RNDN)), of_mean) *
                                  mpfr_get_ld(factor, MPFR_RNDN));
    return p->op == ALONG_LogSumExp && peak < 0 ? -peak : 0;
}

static void check_row(const promise *p, const view *x, data_sort sort)
{
    view y = result_of(p->op, x, p->parameter);
    find_truths(p->op, (int)x->count, p->parameter);
    const long double least = least_scale(p, x);
    double bound = FORMATS[x->type].size == 2 && p->bound > 1 ? 1 : p->bound;
    if (x->type == T_F64 &&
        (p->op == ALONG_Prod || p->op == ALONG_CumProd)) /* each factor rounds */
        bound = (double)x->count;
    for (int64_t i = 0; i < y.count; i++) {
        const long double got = get(y.type, y.data, (size_t)i).re,
                          truth = mpfr_get_ld(truths[i], MPFR_RNDN);
        if (got == rounded_to(y.type, truth) || (isnan(got) && isnan(truth)))
            continue;
        const long double error = fabsl(got - truth) / ulp_at(y.type, fmaxl(fabsl(truth), least));
        if (!(error <= bound))
            fail_msg("%s(%g) of %lld %s, data of sort %d: element %lld is %La, not %La: %.2Lf ULP",
                     ALONGS[p->op].name, p->parameter, (long long)x->count, FORMATS[x->type].name,
                     sort, (long long)i, got, truth, error);
    }
    drop(&y);
}

/* Partial sums of f64 have only the range of f64, and a product is 0 or infinite on most data. */
static bool is_telling(const promise *p, int type, data_sort sort)
{
    if (p->op == ALONG_Prod || p->op == ALONG_CumProd)
        return sort == NEAR_ONE || sort == PLAIN || sort == TINY_SIZES;
    return !(type == T_F64 && sort == HUGE_SIZES &&
             (p->op == ALONG_Sum || p->op == ALONG_CumSum || p->op == ALONG_Mean));
}

TEST(results_are_within_their_bounds)
{
    const promise promises[] = {{ALONG_Sum, 0, 0.51},
                                {ALONG_Mean, 0, 0.51},
                                {ALONG_CumSum, 0, 0.51},
                                {ALONG_Prod, 0, 0.51},
                                {ALONG_CumProd, 0, 0.51},
                                {ALONG_Var, 0, 4},
                                {ALONG_Var, 1, 4},
                                {ALONG_Std, 1, 4},
                                {ALONG_VectorNorm, 2, 4},
                                {ALONG_VectorNorm, 3, 4},
                                {ALONG_VectorNorm, -2, 4},
                                {ALONG_LogSumExp, 0, 4},
                                {ALONG_Softmax, 0, 4},
                                {ALONG_LogSoftmax, 0, 4},
                                {ALONG_InverseStd, 1e-5, 4},
                                {ALONG_InverseRms, 0, 4},
                                {ALONG_Standardize, 1e-5, 4},
                                {ALONG_Standardize, 0, 4},
                                {ALONG_RmsNormalize, 1e-6, 4},
                                {ALONG_RmsNormalize, 0, 4}};
    generator g = {11};
    for (int type = T_F16; type <= T_F64; type++) {
        for (data_sort sort = 0; sort < DATA_SORTS; sort++) {
            for (int trial = 0; trial < 120; trial++) {
                const int64_t longest = trial < 2 ? 600 : trial < 8 ? 70 : 6;
                view x = dense_view(type, SHAPE(trial == 0 && type >= T_F32 && sort % 2 == 0
                                                    ? LONGEST
                                                    : 2 + random_below(&g, longest)));
                for (int i = 0; i < x.count; i++) {
                    put(type, x.data, (size_t)i, (number){draw(&g, sort, &x, i), 0});
                    mpfr_set_ld(xs[i], get(type, x.data, (size_t)i).re, MPFR_RNDN);
                }
                use_any_isa(&g);
                for (size_t p = 0; p < COUNT(promises); p++)
                    if (is_telling(&promises[p], type, sort))
                        check_row(&promises[p], &x, sort);
                drop(&x);
            }
        }
    }
}

static uint64_t whole_at(const view *x, int64_t i)
{
    const long double value = get(x->type, x->data, (size_t)i).re;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static void check_totals(const view *x)
{
    view sums = result_of(ALONG_CumSum, x, 0), products = result_of(ALONG_CumProd, x, 0),
         total = result_of(ALONG_Sum, x, 0), product = result_of(ALONG_Prod, x, 0);
    uint64_t s = 0, p = 1;
    for (int64_t i = 0; i < x->count; i++) {
        s += whole_at(x, i);
        p *= whole_at(x, i);
        assert_true(whole_at(&sums, i) == s && whole_at(&products, i) == p);
    }
    assert_true(whole_at(&total, 0) == s && whole_at(&product, 0) == p);
    assert_int_equal(total.type, FORMATS[x->type].kind == KIND_UNSIGNED ? T_U64 : T_I64);
    DROP(&sums, &products, &total, &product);
}

static bool is_same_number(long double a, long double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* `sign` is 1 for the maximum, and -1 for the minimum, whose operations come next in the table. */
static void check_extremes(const view *x, int sign)
{
    const int next = sign < 0;
    view extreme = result_of(ALONG_Max + next, x, 0), place = result_of(ALONG_ArgMax + next, x, 0);
    view running = result_of(ALONG_CumMax + next, x, 0),
         places = result_of(ALONG_CumArgMax + next, x, 0);
    int64_t first = 0, last = 0;
    for (int64_t i = 0; i < x->count; i++) {
        const long double value = sign * get(x->type, x->data, (size_t)i).re,
                          best = sign * get(x->type, x->data, (size_t)first).re;
        first = !isnan(best) && (isnan(value) || value > best) ? i : first;
        last = isnan(value) || value >= best ? i : last;
        assert_true(is_same_number(get(x->type, running.data, (size_t)i).re,
                                   get(x->type, x->data, (size_t)last).re));
        assert_int_equal(whole_at(&places, i), last);
    }
    assert_true(
        is_same_number(get(x->type, extreme.data, 0).re, get(x->type, x->data, (size_t)first).re));
    assert_int_equal(whole_at(&place, 0), first);
    DROP(&extreme, &place, &running, &places);
}

TEST(exact_results_are_exact)
{
    generator g = {12};
    for (int trial = 0; trial < 1300; trial++) {
        const int type = trial % T_C64;
        view x = dense_view(type, SHAPE(1 + random_below(&g, trial % 7 ? 100 : LONGEST)));
        fill_view(&g, &x);
        bool any = false, all = true;
        for (size_t i = 0; i < (size_t)x.count; i++) {
            if (trial % 3 && isnan(get(type, x.data, i).re))
                put(type, x.data, i, (number){1, 0});
            if (trial % 5 == 0 && get(type, x.data, i).re == 0)
                put(type, x.data, i, (number){1, 0});
            any |= get(type, x.data, i).re != 0;
            all &= get(type, x.data, i).re != 0;
        }
        use_any_isa(&g);
        view some = result_of(ALONG_Any, &x, 0), every = result_of(ALONG_All, &x, 0);
        assert_true(some.data[0] == any && every.data[0] == all);
        check_extremes(&x, 1);
        check_extremes(&x, -1);
        if (type < T_F16)
            check_totals(&x);
        DROP(&x, &some, &every);
    }
}

#define assert_gives(Name, parameter, x, ...)                        \
    do {                                                             \
        view x_ = (x), y_ = result_of(ALONG_##Name, &x_, parameter); \
        assert_holds(y_, __VA_ARGS__);                               \
        DROP(&x_, &y_);                                              \
    } while (0)

static view filled(int type, shape s, long double value)
{
    view x = dense_view(type, s);
    for (int64_t i = 0; i < x.count; i++)
        put(type, x.data, (size_t)i, (number){value, 0});
    return x;
}

TEST(sums_keep_growing)
{
    view one = filled(T_F32, SHAPE(2), 1),
         rows = view_into(&one, SHAPE(20000000, 2), (int64_t[]){0, 1}, 0),
         means = dense_view(T_F32, SHAPE(2));
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwMean(lwContiguous(e, rows.tensor), lwAxis(0), false), means.tensor);
    assert_ok(run_chain(e));
    assert_holds(means, 1, 1);
    view ones = filled(T_F16, SHAPE(4096), 1), counts = result_of(ALONG_CumSum, &ones, 0);
    assert_true(get(T_F16, counts.data, 4095).re == 4096);
    assert_gives(Mean, 0, filled(T_F16, SHAPE(100000), 1), 1);
    DROP(&one, &rows, &means, &ones, &counts);
}

/* Three numbers between 1 and 4 have an exact sum in long double, and many of their means are ties. */
TEST(means_are_rounded_once)
{
    generator g = {13};
    for (int trial = 0; trial < 2000; trial++) {
        const double a = 1 + 3 * random_unit(&g), b = 1 + 3 * random_unit(&g),
                     c = 1 + 3 * random_unit(&g);
        assert_gives(Mean, 0, VIEW_OF(T_F64, a, b, c), (double)(((long double)a + b + c) / 3));
    }
}

TEST(squares_neither_cancel_nor_overflow)
{
    view x = dense_view(T_F32, SHAPE(16));
    for (size_t i = 0; i < 16; i++)
        put(T_F32, x.data, i, (number){10000 + i / 1024.0L, 0});
    assert_gives(Var, 0, x, 21.25 * 0x1p-20);
    assert_gives(VectorNorm, 2, VIEW_OF(T_F32, 0x3p100, 0x4p100), 0x5p100);
    assert_gives(VectorNorm, 2, VIEW_OF(T_F32, 0x3p-149, 0x4p-149), 0x5p-149);
    assert_gives(VectorNorm, 2, VIEW_OF(T_F64, 0x3p1020, 0x4p1020), 0x5p1020);
    assert_gives(VectorNorm, 2, VIEW_OF(T_F64, 0x3p-1074, 0x4p-1074), 0x5p-1074);
    assert_gives(Var, 0, VIEW_OF(T_F64, 1.7e308, 1.7e308, 1.7e308), 0);
    assert_gives(Standardize, 1e-5, VIEW_OF(T_F32, 3e38, 3e38), 0, 0);
    assert_gives(Standardize, 1e-5, VIEW_OF(T_F64, 1e308, 1e308), 0, 0);
    assert_gives(InverseStd, 0.25, VIEW_OF(T_F64, 1e308, 1e308), 2);
}

TEST(norms_have_every_order)
{
    assert_gives(VectorNorm, 0, VIEW_OF(T_F32, 3, 0, -4, NAN), 3);
    assert_gives(VectorNorm, 1, VIEW_OF(T_F32, 3, 0, -4), 7);
    assert_gives(VectorNorm, INFINITY, VIEW_OF(T_F32, 3, 0, -4), 4);
    assert_gives(VectorNorm, -INFINITY, VIEW_OF(T_F32, 3, 2, -4), 2);
    assert_gives(VectorNorm, -1, VIEW_OF(T_F32, 3, 0, -4), 0);
    assert_gives(VectorNorm, 3, VIEW_OF(T_F32, 0, 0), 0);
    assert_gives(VectorNorm, 3, VIEW_OF(T_F64, 1, INFINITY), INFINITY);
    assert_gives(VectorNorm, 2, VIEW_OF(T_F64, 1, INFINITY), INFINITY);
}

TEST(complex_rows_are_folded_as_numbers)
{
    for (int type = T_C64; type <= T_C128; type++) {
        view z = dense_view(type, SHAPE(40));
        for (size_t i = 0; i < 40; i++)
            put(type, z.data, i, i % 2 ? (number){1, 1} : (number){1, -2});
        /* (1 - 2i)(1 + i) is 3 - i, whose twentieth power follows by squaring. */
        const struct {
            int op;
            number last;
        } cases[] = {{ALONG_Sum, {40, -20}},
                     {ALONG_Mean, {1, -0.5}},
                     {ALONG_CumSum, {40, -20}},
                     {ALONG_Prod, {9884965888, -1512431616}},
                     {ALONG_CumProd, {9884965888, -1512431616}},
                     {ALONG_Var, {2.25, 0}},
                     {ALONG_VectorNorm, {40, 0}}};
        for (size_t i = 0; i < COUNT(cases); i++) {
            view y = result_of(cases[i].op, &z, 0);
            const number got = get(y.type, y.data, (size_t)y.count - 1);
            assert_true(got.re == rounded_to(type - 2, cases[i].last.re) &&
                        got.im == rounded_to(type - 2, cases[i].last.im));
            drop(&y);
        }
        drop(&z);
    }
}

TEST(the_first_of_equals_wins_on_any_threads)
{
    view x = filled(T_F32, SHAPE(1000000), 0);
    const size_t places[] = {5, 16, 50001, 999999};
    for (size_t i = 0; i < COUNT(places); i++)
        put(T_F32, x.data, places[i], (number){7, 0});
    for (int threads = 1; threads <= 4; threads++) {
        assert_ok(lwSetThreads(threads));
        assert_gives(ArgMax, 0, dense_copy(&x, x.shape), 5);
    }
    assert_gives(ArgMax, 0, filled(T_F32, SHAPE(9000), -INFINITY), 0);
    assert_gives(ArgMax, 0, VIEW_OF(T_F32, -0.0, 0.0), 0);
    assert_gives(Max, 0, VIEW_OF(T_F32, -0.0, 0.0, -0.0), 0.0);
    drop(&x);
}

TEST(infinities_give_their_limits)
{
    for (int type = T_F32; type <= T_F64; type++) {
        assert_gives(LogSumExp, 0, VIEW_OF(type, -INFINITY, -INFINITY), -INFINITY);
        assert_gives(LogSumExp, 0, VIEW_OF(type, INFINITY, INFINITY), INFINITY);
        assert_gives(LogSumExp, 0, VIEW_OF(type, INFINITY, NAN), NAN);
        assert_gives(Softmax, 0, VIEW_OF(type, 1, -INFINITY, 1), 0.5, 0, 0.5);
        assert_gives(LogSoftmax, 0, VIEW_OF(type, 1, -INFINITY), 0, -INFINITY);
        assert_gives(Sum, 0, VIEW_OF(type, 1, INFINITY, 1), INFINITY);
        assert_gives(Mean, 0, VIEW_OF(type, 1, -INFINITY, 1), -INFINITY);
        assert_gives(CumSum, 0, VIEW_OF(type, 1, INFINITY, -INFINITY), 1, INFINITY, NAN);
        assert_gives(Prod, 0, VIEW_OF(type, -1, 0, 5), -0.0);
        assert_gives(Prod, 0, VIEW_OF(type, INFINITY, 0), NAN);
    }
    assert_gives(LogSumExp, 0, VIEW_OF(T_F32, 1000, 1000), 1000.69318);
}

TEST(rows_of_nothing_give_the_identity)
{
    assert_gives(Sum, 0, dense_view(T_F32, SHAPE(0)), 0);
    assert_gives(Prod, 0, dense_view(T_I32, SHAPE(3, 0)), 1);
    assert_gives(Mean, 0, dense_view(T_F32, SHAPE(0)), NAN);
    assert_gives(Var, 0, dense_view(T_F64, SHAPE(0)), NAN);
    assert_gives(LogSumExp, 0, dense_view(T_F32, SHAPE(0)), -INFINITY);
    assert_gives(All, 0, dense_view(T_F32, SHAPE(0)), 1);
}

static aclnnStatus maximum_of(const view *x, lwAxes axes, const view *out)
{
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwMax(lwContiguous(e, x->tensor), axes, false), out->tensor);
    return run_chain(e);
}

static aclnnStatus status_of(lwValue x) { return run_chain(x.executor); }

TEST(bad_axes_and_views_are_named)
{
    view x = dense_view(T_F32, SHAPE(2, 3)), empty = dense_view(T_F32, SHAPE(2, 0)),
         z = dense_view(T_C64, SHAPE(2, 3)), out = dense_view(T_F32, SHAPE(2));
    const aclnnStatus invalid = ACLNN_ERR_PARAM_INVALID;
    assert_refused(maximum_of(&x, lwAxis(2), &out), invalid, "lwMax", "axis 2", "-2 to 1");
    assert_refused(maximum_of(&x, (lwAxes){2, {1, -1}}, &out), invalid, "axis 1 twice");
    assert_refused(maximum_of(&x, (lwAxes){17, {0}}, &out), invalid, "axes.count is 17");
    assert_refused(maximum_of(&x, lwAxis(0), &out), invalid, "[2]", "[3]");
    assert_refused(maximum_of(&empty, lwAxis(1), &out), invalid, "axis 1", "no max of nothing");
    assert_refused(maximum_of(&z, lwAxis(1), &out), invalid, "COMPLEX64");
    assert_true(is_untouched(&out));
#define X lwContiguous(lwBegin(), x.tensor)
    assert_refused(status_of(lwReshape(X, (int64_t[]){4}, 1)), invalid,
                   "[2, 3] cannot be reshaped to [4]");
    assert_refused(status_of(lwReshape(X, (int64_t[]){-2, -3}, 2)), invalid, "0 or more");
    assert_refused(status_of(lwReshape(X, NULL, 1)), ACLNN_ERR_PARAM_NULLPTR, "dims");
    assert_refused(status_of(lwExpand(X, (int64_t[]){4, 3}, 2)), invalid, "does not broadcast");
    assert_refused(status_of(lwPermute(X, (lwAxes){2, {0, 0}})), invalid, "permutation");
    assert_refused(status_of(lwSlice(X, 1, 1, 3, 1)), invalid, "does not fit axis 1");
    assert_refused(status_of(lwSlice(X, 1, 1, 2, INT64_MIN)), invalid, "does not fit axis 1");
    assert_refused(
        status_of(lwSum(lwExpand(X, (int64_t[]){INT64_MAX, 2, 3}, 3), lwAllAxes(), false)), invalid,
        "too many elements");
    DROP(&x, &empty, &z, &out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(results_are_within_their_bounds),
                                       RUN(exact_results_are_exact),
                                       RUN(sums_keep_growing),
                                       RUN(means_are_rounded_once),
                                       RUN(squares_neither_cancel_nor_overflow),
                                       RUN(norms_have_every_order),
                                       RUN(complex_rows_are_folded_as_numbers),
                                       RUN(the_first_of_equals_wins_on_any_threads),
                                       RUN(infinities_give_their_limits),
                                       RUN(rows_of_nothing_give_the_identity),
                                       RUN(bad_axes_and_views_are_named)};
    return cmocka_run_group_tests(tests, start_mpfr, NULL);
}
