/* Values against MPFR and MPC, to the promised bounds. verify.c is the long form. */
#include <ctype.h>

#include "support/oracle.h"
#include "support/testing.h"

/* Where the C library lacks a function, our f64 form says which 16-bit results need no oracle. */
static bool is_plainly_rounded(const function *f, int type, const number *x, number y)
{
    double wide[MOST_ARGUMENTS], truth = 0;
    for (int a = 0; a < f->arity; a++)
        wide[a] = (double)x[a].re;
    evaluate(f, T_F64, (const void *[]){wide, wide + 1, wide + 2, wide + 3}, &truth, 1);
    return FORMATS[type].size == 2 && fabsl(y.re - truth) < 0.49 * ulp_at(type, truth) &&
           !signbit(truth) == !signbit(y.re);
}

static void check_all(const function *f, int type, const view *x, bool screened)
{
    size_t count = (size_t)x->count;
    const void *inputs[MOST_ARGUMENTS];
    for (int a = 0; a < MOST_ARGUMENTS; a++)
        inputs[a] = x[a % f->arity].data;
    view y = dense_view(type, x->shape), other = dense_view(type, x->shape);
    for (int isa = 0; isa < isa_count(); isa++) {
        use_isa(isa);
        evaluate(f, type, inputs, isa ? other.data : y.data, count);
        if (isa)
            assert_same(&other, &y, "%s on %s", f->name, isa_name(isa));
    }
    for (size_t i = 0; i < count; i++) {
        number at[MOST_ARGUMENTS], got = get(type, y.data, i);
        for (int a = 0; a < MOST_ARGUMENTS; a++)
            at[a] = get(type, inputs[a], i);
        /* MPC takes seconds over a huge number, or one whose parts differ hugely. */
        bool sampled =
            i % 64 == 0 &&
            (type < T_C64 || (fabsl(logl(fabsl(at->re))) < 6 && fabsl(logl(fabsl(at->im))) < 6));
        if (screened && !sampled &&
            (f->rough_real || type >= T_C64
                 ? rough_error_of(f, type, at, got) < 0.98 * bound_for(f, type)
                 : is_plainly_rounded(f, type, at, got)))
            continue;
        double error = error_of(f, type, at, got);
        if (!(error <= bound_for(f, type)))
            fail_msg("%s %s of %La%+Lai, %La%+Lai, %La, %La is %La%+Lai: %g ULP", f->name,
                     FORMATS[type].name, at[0].re, at[0].im, at[1].re, at[1].im, at[2].re, at[3].re,
                     got.re, got.im, error);
    }
    DROP(&y, &other);
}

static view every_value_of(int type)
{
    view x = dense_view(type, SHAPE(65536));
    for (int bits = 0; bits < 65536; bits++)
        ((uint16_t *)x.data)[bits] = (uint16_t)bits;
    return x;
}

TEST(every_16_bit_input_rounds_correctly)
{
    for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
        for (int type = T_F16; f->arity == 1 && type <= T_BF16; type++) {
            view x = every_value_of(type);
            check_all(f, type, &x, true);
            drop(&x);
        }
    }
}

TEST(hard_places_stay_within_the_bounds)
{
    generator g = {1};
    for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
        for (int type = T_F16; type < TYPES && takes(f, type); type++) {
            shape s = SHAPE(FORMATS[type].kind == KIND_COMPLEX || !f->rough_real ? 1501 : 15001);
            view x[] = {dense_view(type, s), dense_view(type, s), dense_view(type, s),
                        dense_view(type, s)};
            fill_aimed(&g, f, type, (void *[]){x[0].data, x[1].data, x[2].data, x[3].data},
                       (size_t)x[0].count);
            check_all(f, type, x, true);
            DROP(&x[0], &x[1], &x[2], &x[3]);
        }
    }
}

static const struct {
    const char *function, *type;
    double error, x[MOST_ARGUMENTS][2];
} WORST_CASES[] = {
#include "worst_cases.def"
};

TEST(the_worst_known_inputs_have_the_documented_errors)
{
    for (size_t i = 0; i < COUNT(WORST_CASES); i++) {
        const function *f = function_named(WORST_CASES[i].function);
        int type = 0;
        while (strcmp(FORMATS[type].name, WORST_CASES[i].type) != 0)
            type++;
        char x[MOST_ARGUMENTS][16], y[16];
        number at[MOST_ARGUMENTS];
        for (int a = 0; a < MOST_ARGUMENTS; a++)
            put(type, x[a], 0, at[a] = (number){WORST_CASES[i].x[a][0], WORST_CASES[i].x[a][1]});
        evaluate(f, type, (const void *[]){x[0], x[1], x[2], x[3]}, y, 1);
        double error = error_of(f, type, at, get(type, y, 0));
        if (error > bound_for(f, type) || fabs(error - WORST_CASES[i].error) > 1e-4)
            fail_msg("%s %s errs by %g ULP, not %g; run make verify", f->name, FORMATS[type].name,
                     error, WORST_CASES[i].error);
    }
}

static const long double SPECIAL[] = {0, 0x1p-1074L, 0x1p-149L,  0x1p-24L,    0.5,      1,  2,
                                      4, 1e4,        0x1.fp127L, 0x1.fp1023L, INFINITY, NAN};
enum { SPECIALS = 2 * COUNT(SPECIAL) };

static long double special(size_t i)
{
    return i % 2 ? -SPECIAL[i % SPECIALS / 2] : SPECIAL[i % SPECIALS / 2];
}

TEST(real_special_values)
{
    generator g = {1};
    for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
        for (int type = T_F16; type <= T_F64; type++) {
            /* Every pair of the first two arguments, with several draws of any others. */
            const shape s = SHAPE((int64_t)SPECIALS * SPECIALS * (f->arity > 2 ? 12 : 1));
            view x[] = {dense_view(type, s), dense_view(type, s), dense_view(type, s),
                        dense_view(type, s)};
            for (size_t i = 0; i < (size_t)x[0].count; i++) {
                put(type, x[0].data, i, (number){special(i), 0});
                put(type, x[1].data, i, (number){special(i / SPECIALS), 0});
                for (int a = 2; a < MOST_ARGUMENTS; a++)
                    put(type, x[a].data, i,
                        (number){special((size_t)random_below(&g, SPECIALS)), 0});
            }
            check_all(f, type, x, false);
            DROP(&x[0], &x[1], &x[2], &x[3]);
        }
    }
}

/* Annex G leaves open the signs in a result whose angle is unknown, and that of a zero or infinity
 * beside a NaN.  */
static bool leaves_signs_open(const function *f, number z, number w)
{
    bool circular = !strcmp(f->name, "sin") || !strcmp(f->name, "cos") || !strcmp(f->name, "tan");
    bool periodic =
        circular || !strcmp(f->name, "exp") || (strchr(f->name, 'h') && f->name[0] != 'a');
    if (periodic)
        return !isfinite(circular ? z.re : z.im) ||
               (strstr(f->name, "cos") && isnan(circular ? z.im : z.re));
    return isnan(w.re) || isnan(w.im)
               ? isnan(isnan(w.re) ? z.im : z.re) || !strcmp(f->name, "acosh")
               : isnan(z.re) || isnan(z.im);
}

TEST(complex_special_values_follow_annex_g)
{
    for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
        for (int type = T_C64; f->arity == 1 && type <= T_C128 && takes(f, type); type++) {
            for (size_t i = 0; i < (size_t)SPECIALS * SPECIALS; i++) {
                char x[16], y[16];
                put(type, x, 0, (number){special(i), special(i / SPECIALS)});
                evaluate(f, type, (const void *[]){x}, y, 1);
                number z = get(type, x, 0), got = get(type, y, 0);
                /* The C library is the judge at infinity and NaN; MPC is slow far out, and predates C17. */
                double error = rough_error_of(f, type, &z, got);
                for (int signs = 1; signs < 4 && leaves_signs_open(f, z, got); signs++)
                    error = fmin(error, rough_error_of(f, type, &z,
                                                       (number){signs & 1 ? -got.re : got.re,
                                                                signs & 2 ? -got.im : got.im}));
                if (!(error <= bound_for(f, type)))
                    fail_msg("%s %s of %La%+Lai is %La%+Lai", f->name, FORMATS[type].name, z.re,
                             z.im, got.re, got.im);
            }
        }
    }
}

static bool is_infinite(number z) { return isinf(z.re) || isinf(z.im); }

/* C17 G.5.1: an infinity, whatever its other part, stays one. */
TEST(complex_products_and_quotients_keep_their_infinities)
{
    for (size_t i = 0; i < (size_t)SPECIALS * SPECIALS * SPECIALS * SPECIALS; i += 37) {
        int type = i % 2 ? T_C64 : T_C128;
        char x[2][16], product[16], quotient[16];
        put(type, x[0], 0, (number){special(i), special(i / SPECIALS)});
        put(type, x[1], 0,
            (number){special(i / SPECIALS / SPECIALS),
                     special(i / SPECIALS / SPECIALS / SPECIALS)});
        evaluate(function_named("mul"), type, (const void *[]){x[0], x[1]}, product, 1);
        evaluate(function_named("div"), type, (const void *[]){x[0], x[1]}, quotient, 1);
        number a = get(type, x[0], 0), b = get(type, x[1], 0), p = get(type, product, 0),
               q = get(type, quotient, 0);
        bool a_finite = isfinite(a.re + a.im), b_finite = isfinite(b.re + b.im);
        bool a_sizeable = is_infinite(a) || (a_finite && (a.re != 0 || a.im != 0));
        bool b_sizeable = is_infinite(b) || (b_finite && (b.re != 0 || b.im != 0));
        if (a_sizeable && b_sizeable && (is_infinite(a) || is_infinite(b)))
            assert_true(is_infinite(p));
        if ((is_infinite(a) && b_finite) || (a_sizeable && b.re == 0 && b.im == 0))
            assert_true(is_infinite(q));
        if (a_finite && is_infinite(b))
            assert_true(q.re == 0 && q.im == 0);
    }
}

/* A signalling NaN must not hide the huge lanes before it from the test for rare ones. */
TEST(a_result_does_not_depend_on_its_neighbours)
{
    const uint32_t neighbours[] = {0x7f800001, 0xffc00000, 0x7f800000, 0};
    for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
        for (size_t n = 0; n < COUNT(neighbours); n++) {
            view x = dense_view(T_F32, SHAPE(1000));
            for (size_t i = 0; i < 1000; i++)
                put(T_F32, x.data, i, (number){i % 256 == 0 ? 1e30 : 1.5, 0});
            for (size_t i = 16; i < 1000; i += 256)
                memcpy(x.data + 4 * i, &neighbours[n], 4);
            check_all(f, T_F32, (view[]){x, x, x, x}, true);
            drop(&x);
        }
    }
}

/* From another dtype into a 16-bit one, the result is still rounded only once. */
TEST(mixed_dtypes_round_correctly)
{
    const char *names[][2] = {{"Sin", "sin"}, {"Sinh", "sinh"}, {"Acosh", "acosh"}};
    const int pairs[][2] = {{T_F32, T_F16},  {T_F32, T_BF16}, {T_F16, T_BF16},
                            {T_BF16, T_F16}, {T_I16, T_F16},  {T_F64, T_F16}};
    for (size_t n = 0; n < COUNT(names); n++) {
        for (size_t p = 0; p < COUNT(pairs); p++) {
            const function *f = function_named(names[n][1]);
            view x = dense_view(pairs[p][0], SHAPE(32768)), y = dense_view(pairs[p][1], x.shape);
            for (uint16_t bits = 0; bits < 32768;
                 bits++) /* among them, all that f32 would round wrongly */
                put(x.type, x.data, bits,
                    x.type == T_I16 ? (number){bits, 0} : get(T_F16, &bits, 0));
            assert_ok(call_entry(entry_named(names[n][0]), (argument[]){T(x), T(y)}, NULL));
            for (size_t i = 0; i < 32768; i++) {
                number at = get(x.type, x.data, i), got = get(y.type, y.data, i);
                if (rough_error_of(f, y.type, &at, got) > 0.49 &&
                    error_of(f, y.type, &at, got) > 0.5)
                    fail_msg("%s of %s %La is %s %La", f->name, FORMATS[x.type].name, at.re,
                             FORMATS[y.type].name, got.re);
            }
            DROP(&x, &y);
        }
    }
}

/* Every eighth tie between two neighbours of a 16-bit dtype. */
static view ties_of(int narrow, int type)
{
    view x = dense_view(type, SHAPE(8192));
    for (size_t i = 0; i < 8192; i++) {
        const long double below = get(narrow, &(uint16_t){(uint16_t)(8 * i + i % 7)}, 0).re;
        put(type, x.data, i, (number){isfinite(below) ? below + ulp_at(narrow, below) / 2 : 1, 0});
    }
    return x;
}

/* A tiny tie is hard for every function that is nearly the identity there. */
TEST(every_function_keeps_its_promise_into_another_16_bit_dtype)
{
    const int pairs[][2] = {{T_F16, T_BF16}, {T_BF16, T_F16}, {T_F32, T_F16},
                            {T_F32, T_BF16}, {T_F64, T_F16},  {T_F64, T_BF16}};
    int tried = 0;
    for (size_t p = 0; p < COUNT(pairs); p++) {
        const bool narrow = FORMATS[pairs[p][0]].size == 2;
        view x = narrow ? every_value_of(pairs[p][0]) : ties_of(pairs[p][1], pairs[p][0]),
             y = dense_view(pairs[p][1], x.shape);
        for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
            char name[32];
            snprintf(name, sizeof name, "%c%s", toupper(f->name[0]), f->name + 1);
            const entry *e = f->arity == 1 ? entry_named(name) : NULL;
            /* Logit has an eps between the two, which turns its clamp off if negative. */
            const argument plain[] = {T(x), T(y)}, with_eps[] = {T(x), {.number = -1}, T(y)};
            if (!e || call_entry(e, e->count == 3 ? with_eps : plain, NULL))
                continue; /* its entry point keeps to one dtype */
            tried++;
            for (size_t i = 0; i < (size_t)x.count; i++) {
                number at = get(x.type, x.data, i), got = get(y.type, y.data, i);
                if (rough_error_of(f, y.type, &at, got) > 0.49 &&
                    error_of(f, y.type, &at, got) > (narrow ? 0.5 : 0.5 + 0x1p-40))
                    fail_msg("%s of %s %La is %s %La", f->name, FORMATS[x.type].name, at.re,
                             FORMATS[y.type].name, got.re);
            }
        }
        DROP(&x, &y);
    }
    assert_true(tried > 120);
}

static long double value_at(const char *name, int type, long double argument)
{
    char x[8], y[8];
    put(type, x, 0, (number){argument, 0});
    evaluate(function_named(name), type, (const void *[]){x}, y, 1);
    return get(type, y, 0).re;
}

/* An error below 1 ULP would still let a power of two come out as the real below it. */
TEST(whole_powers_and_their_logarithms_are_exact)
{
    for (int type = T_F32; type <= T_F64; type++) {
        const int top = FORMATS[type].max_exponent, precision = FORMATS[type].precision;
        for (int k = 3 - top - precision; k < top; k++) {
            assert_true(value_at("exp2", type, k) == two_to(k));
            assert_true(value_at("log2", type, two_to(k)) == k);
            assert_true(k % 2 || value_at("rsqrt", type, two_to(k)) == two_to(-k / 2));
        }
        long double power = 1;
        for (int k = 0; rounded_to(type, power) == power; k++) {
            assert_true(value_at("log10", type, power) == k);
            power *= 10;
        }
        assert_true(value_at("exp", type, 0) == 1 && value_at("cosh", type, 0) == 1);
        assert_true(value_at("erfc", type, 0) == 1);
    }
}

/* An odd m of 54 bits is a tie between two f64s. If m^2 leaves a small remainder over a multiple of
 * 2^55, the root of the nearest f64 is within a hair of m. Such an m is found bit by bit. */
TEST(f64_roots_next_to_a_tie_round_correctly)
{
    enum { ROOTS = 4096 };
    static double x[ROOTS], y[ROOTS];
    for (int i = 0; i < ROOTS; i++) {
        const uint64_t remainder = 8 * ((uint64_t)i - ROOTS / 2) + 1;
        uint64_t m = 1;
        for (int bit = 3; bit < 55; bit++)
            m += ((m * m - remainder) >> bit & 1) << (bit - 1);
        m = m >> 53 ? m : ((uint64_t)1 << 54) - m;
        x[i] = ldexp((double)((unsigned __int128)m * m), 2 * (i % 1000) - 1120);
    }
    for (int isa = 0; isa < isa_count(); isa++) {
        use_isa(isa);
        evaluate(function_named("sqrt"), T_F64, (const void *[]){x}, y, ROOTS);
        for (int i = 0; i < ROOTS; i++)
            assert_true(y[i] == sqrt(x[i]));
    }
}

/* Here the square root inside moves by its first few last places. */
TEST(f64_erfinv_keeps_its_bound_for_tiny_inputs)
{
    generator g = {1};
    view x = dense_view(T_F64, SHAPE(2000));
    put(T_F64, x.data, 0, (number){-0x1.0c178da45c983p-54, 0});
    for (size_t i = 1; i < (size_t)x.count; i++)
        put(T_F64, x.data, i, (number){ldexp(1 + random_unit(&g), -50 - (int)(i % 8)), 0});
    check_all(function_named("erfinv"), T_F64, &x, false);
    drop(&x);
}

TEST(exp_diff_is_exact_where_softmax_needs_it)
{
    const long double cases[][3] = {{0, 0, 1},         {-3.3, -3.3, 1}, {3e38, 3e38, 1},
                                    {-INFINITY, 2, 0}, {-1e9, 0.1, 0},  {-3.4e38, 3.4e38, 0},
                                    {-750, 0.1, 0},    {2, INFINITY, 0}};
    for (int type = T_F32; type <= T_F64; type++) {
        for (size_t i = 0; i < COUNT(cases); i++) {
            char x[8], m[8], y[8];
            put(type, x, 0, (number){cases[i][0], 0});
            put(type, m, 0, (number){cases[i][1], 0});
            evaluate(function_named("exp_diff"), type, (const void *[]){x, m}, y, 1);
            assert_true(get(type, y, 0).re == cases[i][2]);
        }
    }
}

/* Pairs whose exponentials add up to 1 far more nearly than f32's spacing would have it. */
TEST(f32_logaddexp_keeps_its_bound_where_the_terms_cancel)
{
    for (int base_2 = 0; base_2 < 2; base_2++) {
        const function *f = function_named(base_2 ? "logaddexp2" : "logaddexp");
        const double unit = base_2 ? M_LN2 : 1;
        view x[] = {dense_view(T_F32, SHAPE(100)), dense_view(T_F32, SHAPE(100))};
        generator g = {1};
        for (size_t found = 0; found < 100;) {
            const float a = (float)-ldexp(random_unit(&g), -(int)random_below(&g, 2) * 40);
            const double b = log(-expm1(a * unit)) / unit;
            put(T_F32, x[0].data, found, (number){a, 0});
            put(T_F32, x[1].data, found, (number){b, 0});
            found += fabs((float)b - b) < 0x1p-36;
        }
        check_all(f, T_F32, x, false);
        DROP(&x[0], &x[1]);
    }
}

/* Points as near as the dtype allows, and farther, to where e^x cos y = 1 and |1 + z| = 1. */
TEST(complex_expm1_and_log1p_keep_their_bounds_where_the_real_part_vanishes)
{
    generator g = {1};
    for (int type = T_C64; type <= T_C128; type++) {
        view for_expm1 = dense_view(type, SHAPE(2000)), for_log1p = dense_view(type, SHAPE(2000));
        for (size_t i = 0; i < 2000; i++) {
            const long double turns = i % 4 ? 0 : floorl(two_to((int)random_below(&g, 22)));
            const long double angle = M_PI_2 * random_unit(&g) * two_to(i % 3 ? 0 : -(int)i / 32);
            const long double y = rounded_to(type, 2 * M_PI * turns + angle);
            const long double off = 1 + two_to(-(int)random_below(&g, 70));
            const long double versine = 2 * powl(sinl(y / 2), 2);
            put(type, for_expm1.data, i, (number){-log1pl(-fminl(versine, 1)) * off, y});
            put(type, for_log1p.data, i, (number){-versine * off, sinl(y)});
        }
        check_all(function_named("expm1"), type, &for_expm1, true);
        check_all(function_named("log1p"), type, &for_log1p, true);
        DROP(&for_expm1, &for_log1p);
    }
}

/* The true value is above x/2, by less than MPFR's working precision shows. */
TEST(half_of_a_subnormal_bf16_is_no_tie_to_an_activation)
{
    const char *names[] = {"silu", "gelu", "gelu_tanh", "hardswish"};
    const uint16_t x[] = {0x0001, 0x0003, 0x00fd, 0x8001, 0x8003, 0x8002};
    const uint16_t expected[] = {0x0001, 0x0002, 0x007f, 0x8000, 0x8001, 0x8001};
    for (size_t i = 0; i < COUNT(names); i++) {
        uint16_t y[COUNT(x)];
        evaluate(function_named(names[i]), T_BF16, (const void *[]){x}, y, COUNT(x));
        assert_memory_equal(y, expected, sizeof y);
    }
}

/* Every 16-bit x from -1/2 to -2. Swish's beta brings its product as near the root as it can. */
TEST(a_16_bit_gradient_has_a_relative_error_next_to_its_root)
{
    const char *names[] = {"silu_grad", "gelu_grad", "gelu_tanh_grad", "mish_grad", "swish_grad"};
    for (int type = T_F16; type <= T_BF16; type++) {
        const size_t binade = (size_t)1 << (FORMATS[type].precision - 1);
        const shape s = SHAPE(2 * (int64_t)binade);
        view x = dense_view(type, s), beta = dense_view(type, s), dy = dense_view(type, s);
        for (size_t i = 0; i < 2 * binade; i++) {
            const long double a =
                -ldexpl(1 + (long double)(i % binade) / binade, (int)(i / binade) - 1);
            put(type, x.data, i, (number){a, 0});
            put(type, beta.data, i, (number){-1.2784645427610738L / a, 0});
            put(type, dy.data, i, (number){30000, 0});
        }
        for (size_t i = 0; i < COUNT(names); i++) {
            const function *f = function_named(names[i]);
            check_all(f, type, (view[]){x, f->arity == 3 ? beta : dy, dy}, false);
        }
        DROP(&x, &beta, &dy);
    }
}

TEST(activations_keep_their_tails)
{
    const struct {
        const char *name;
        float x, y;
    } cases[] = {{"gelu", -6, -5.91952576e-9F},      {"silu", -90, -7.37461119e-38F},
                 {"sigmoid", -100, 3.78350585e-44F}, {"sigmoid_input_grad", -100, 3.78350585e-44F},
                 {"gelu", INFINITY, INFINITY},       {"gelu", -INFINITY, -0.0F},
                 {"silu", INFINITY, INFINITY},       {"silu", -INFINITY, -0.0F}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const float dy = 1, expected = cases[i].y;
        float y = NAN;
        evaluate(function_named(cases[i].name), T_F32, (const void *[]){&cases[i].x, &dy}, &y, 1);
        assert_true(y == expected ||
                    (isnormal(expected) && fabsf(y - expected) <= 4 * ulp_at(T_F32, expected)));
        assert_true(!signbit(y) == !signbit(expected));
    }
}

static lwValue relu(const lwValue *x) { return lwRelu(x[0]); }

TEST(relu_is_exact_in_every_real_dtype)
{
    const function f = {.name = "relu", .arity = 1, .ours = relu};
    for (int type = 0; type < T_C64; type++) {
        view x = dense_view(type, SHAPE(1001)), y = dense_view(type, x.shape),
             expected = dense_view(type, x.shape);
        fill_randomly(&(generator){1}, type, x.data, 1001);
        for (size_t i = 0; FORMATS[type].kind == KIND_REAL && i < SPECIALS; i++)
            put(type, x.data, i, (number){special(i), 0});
        for (size_t i = 0; i < 1001; i++) {
            const number a = get(type, x.data, i);
            put(type, expected.data, i, a.re <= 0 ? (number){0, 0} : a);
        }
        for (int isa = 0; isa < isa_count(); isa++) {
            use_isa(isa);
            evaluate(&f, type, (const void *[]){x.data}, y.data, 1001);
            assert_same(&y, &expected, "relu on %s", isa_name(isa));
        }
        DROP(&x, &y, &expected);
    }
}

static lwValue unit_scale(const lwValue *x) { return lwUnitScale(x[0]); }

TEST(unit_scale_is_a_normal_power_of_two)
{
    const function f = {.name = "unit_scale", .arity = 1, .ours = unit_scale};
    for (int type = T_F32; type <= T_F64; type++) {
        const int most = FORMATS[type].max_exponent - 2;
        view x = dense_view(type, SHAPE(15001)), y = dense_view(type, x.shape);
        fill_aimed(&(generator){1}, &f, type, (void *[]){x.data}, 15001);
        for (size_t i = 0; i < SPECIALS; i++)
            put(type, x.data, i, (number){special(i), 0});
        for (int isa = 0; isa < isa_count(); isa++) {
            use_isa(isa);
            evaluate(&f, type, (const void *[]){x.data}, y.data, 15001);
            for (size_t i = 0; i < 15001; i++) {
                const long double e = fmaxl(fminl(logbl(get(type, x.data, i).re), most), -most);
                assert_true(get(type, y.data, i).re == two_to(-(int)e));
            }
        }
        DROP(&x, &y);
    }
}

/* On every f16, and on f32s of every size and next to 1. */
TEST(functions_made_of_several_operations_round_once)
{
    const function recipes[] = {
        {.name = "ErfInv", .arity = 1, .true_real = function_named("erfinv")->true_real},
        {.name = "Softsign", .arity = 1, .true_real = function_named("softsign")->true_real}};
    for (const function *f = recipes; f < recipes + COUNT(recipes); f++) {
        view inputs[] = {every_value_of(T_F16), dense_view(T_F32, SHAPE(15001))};
        fill_aimed(&(generator){1}, f, T_F32, (void *[]){inputs[1].data}, 15001);
        for (view *x = inputs; x < inputs + COUNT(inputs); x++) {
            view y = dense_view(x->type, x->shape);
            assert_ok(call_entry(entry_named(f->name), (argument[]){T(*x), T(y)}, NULL));
            for (size_t i = 0; i < (size_t)x->count; i++) {
                number at = get(x->type, x->data, i), got = get(y.type, y.data, i);
                if (!(error_of(f, y.type, &at, got) <= (y.type == T_F16 ? 0.5 : 0.5001)))
                    fail_msg("%s of %s %La is %La", f->name, FORMATS[y.type].name, at.re, got.re);
            }
            DROP(x, &y);
        }
    }
}

MAIN_ACROSS_ISAS(RUN(every_16_bit_input_rounds_correctly), RUN(hard_places_stay_within_the_bounds),
                 RUN(the_worst_known_inputs_have_the_documented_errors), RUN(real_special_values),
                 RUN(complex_special_values_follow_annex_g),
                 RUN(complex_products_and_quotients_keep_their_infinities),
                 RUN(a_result_does_not_depend_on_its_neighbours), RUN(mixed_dtypes_round_correctly),
                 RUN(every_function_keeps_its_promise_into_another_16_bit_dtype),
                 RUN(whole_powers_and_their_logarithms_are_exact),
                 RUN(f64_roots_next_to_a_tie_round_correctly),
                 RUN(f64_erfinv_keeps_its_bound_for_tiny_inputs),
                 RUN(exp_diff_is_exact_where_softmax_needs_it),
                 RUN(f32_logaddexp_keeps_its_bound_where_the_terms_cancel),
                 RUN(complex_expm1_and_log1p_keep_their_bounds_where_the_real_part_vanishes),
                 RUN(half_of_a_subnormal_bf16_is_no_tie_to_an_activation),
                 RUN(a_16_bit_gradient_has_a_relative_error_next_to_its_root),
                 RUN(activations_keep_their_tails), RUN(relu_is_exact_in_every_real_dtype),
                 RUN(unit_scale_is_a_normal_power_of_two),
                 RUN(functions_made_of_several_operations_round_once))
