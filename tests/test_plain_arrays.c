/* lanewise/math.h, from the shared library, as a user has it. */
#include <dlfcn.h>
#include <fenv.h>

#include "lanewise/math.h"
#include "support/plain_call.h"

/* First, so that nothing has set the library up. */
TEST(the_first_call_needs_no_setup_and_is_a_good_guest)
{
    const double x[] = {2, 0, -1, 0x1p-1074}, y[] = {0.5, -1, 0.5, 1};
    double got[COUNT(x)];
    fenv_t before;
    fegetenv(&before);
    fesetround(FE_DOWNWARD);
    feclearexcept(FE_ALL_EXCEPT);
    lwPowF64(COUNT(x), x, y, got);
    const int flags = fetestexcept(FE_ALL_EXCEPT), rounding = fegetround();
    fesetenv(&before);
    assert_int_equal(flags, 0);
    assert_int_equal(rounding, FE_DOWNWARD);
    assert_true(got[0] == M_SQRT2 && got[1] == INFINITY && isnan(got[2]) && got[3] == x[3]);
}

static void call(void *function, int arity, const view *x, void *out)
{
    typedef const void *in;
    const size_t n = (size_t)x->count;
    in a = x[0].data, b = x[1].data, c = x[2].data, d = x[3].data;
    switch (arity) {
    case 1: ((void (*)(size_t, in, void *))function)(n, a, out); break;
    case 2: ((void (*)(size_t, in, in, void *))function)(n, a, b, out); break;
    case 3: ((void (*)(size_t, in, in, in, void *))function)(n, a, b, c, out); break;
    default: ((void (*)(size_t, in, in, in, in, void *))function)(n, a, b, c, d, out); break;
    }
}

static void compare_with_l0(generator *g, const struct operation *op, int type, void *function,
                            int64_t count)
{
    plain_call c = draw_plain_call(g, op, type, count);
    call(function, op->arity, c.x, c.got.data);
    assert_same(&c.got, &c.expected, "%s of %lld", op->name, (long long)count);
    if (c.expected.type == type) {
        view *overwritten = &c.x[random_below(g, op->arity)];
        call(function, op->arity, c.x, overwritten->data);
        assert_same(overwritten, &c.expected, "%s of %lld in place", op->name, (long long)count);
    }
    drop_plain_call(&c);
}

static bool is_real_function(const char *name)
{
    const char *others[] = {"Logical", "Bitwise", "Shift", "Gcd", "Where", "Complex", "Polar"};
    for (size_t i = 0; i < COUNT(others); i++)
        if (strstr(name, others[i]))
            return false;
    return true;
}

TEST(every_real_function_has_the_bits_of_l0)
{
    generator g = {1};
    for (const struct operation *op = OPERATIONS; op < OPERATIONS + COUNT(OPERATIONS); op++) {
        for (int type = T_F32; type <= T_F64; type++) {
            char name[64];
            snprintf(name, sizeof name, "lw%sF%d", op->name, 8 * FORMATS[type].size);
            void *function = dlsym(RTLD_DEFAULT, name);
            if (!function != !is_real_function(op->name))
                fail_msg("%s is %s", name, function ? "exported" : "missing");
            if (!function)
                continue;
            use_any_isa(&g);
            compare_with_l0(&g, op, type, function, 1 + random_below(&g, 40));
            compare_with_l0(&g, op, type, function, 900 + random_below(&g, 400));
        }
    }
}

TEST(no_elements_need_no_arrays)
{
    float y = 7;
    lwSinF32(0, NULL, NULL);
    lwSinF32(0, &y, &y);
    assert_true(y == 7);
}

MAIN_ACROSS_ISAS(RUN(the_first_call_needs_no_setup_and_is_a_good_guest),
                 RUN(every_real_function_has_the_bits_of_l0), RUN(no_elements_need_no_arrays))
