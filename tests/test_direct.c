/* An operation on plain arrays has the bits that L0 gives. Linked with the library's objects. */
#include <fenv.h>

#include "cpu/direct.h"
#include "support/plain_call.h"

/* Rounds upwards meanwhile, and has one flag raised, to show that neither matters or changes. */
static void run_as_guest(lw_op op, int type, int64_t count, void *out, const void *const *in)
{
    fenv_t before;
    fegetenv(&before);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    lw_run_direct(op, (lw_dtype)type, (size_t)count, out, in);
    const int flags = fetestexcept(FE_ALL_EXCEPT), rounding = fegetround();
    fesetenv(&before);
    assert_int_equal(flags, FE_DIVBYZERO);
    assert_int_equal(rounding, FE_UPWARD);
}

static void compare_with_l0(generator *g, lw_op op, int type, int64_t count)
{
    const struct operation *operation = &OPERATIONS[op - (LW_OP_CastToOdd + 1)];
    assert_string_equal(operation->name, LW_OP_INFO[op].name);
    plain_call c = draw_plain_call(g, operation, type, count);
    const void *in[] = {c.x[0].data, c.x[1].data, c.x[2].data, c.x[3].data};
    run_as_guest(op, type, count, c.got.data, in);
    assert_same(&c.got, &c.expected, "%s of %lld", operation->name, (long long)count);
    if (c.expected.type == type) {
        run_as_guest(op, type, count, c.x[0].data, in);
        assert_same(&c.x[0], &c.expected, "%s of %lld in place", operation->name, (long long)count);
    }
    drop_plain_call(&c);
}

TEST(short_calls_match_l0)
{
    generator g = {1};
    for (lw_op op = 0; op < LW_OPS; op++) {
        for (int type = T_F16; op != LW_OP_Where && type < TYPES; type++) {
            use_any_isa(&g);
            if (lw_is((lw_dtype)type, LW_OP_INFO[op].kernels))
                compare_with_l0(&g, op, type, 1 + random_below(&g, 200));
        }
    }
}

TEST(long_calls_match_l0)
{
    generator g = {2};
    use_widest_isa();
    assert_ok(lwSetThreads(3));
    const int64_t COUNTS[] = {1024, 1025, 5000, 100001};
    for (size_t i = 0; i < COUNT(COUNTS); i++) {
        compare_with_l0(&g, LW_OP_Sin, T_F32, COUNTS[i]);
        compare_with_l0(&g, LW_OP_Pow, T_F64, COUNTS[i]);
        compare_with_l0(&g, LW_OP_Abs, T_C64, COUNTS[i]);
    }
}

TEST(no_elements_touch_no_memory)
{
    run_as_guest(LW_OP_Sin, T_F32, 0, NULL, (const void *[LW_MAX_ARITY]){NULL});
}

MAIN_ACROSS_ISAS(RUN(short_calls_match_l0), RUN(long_calls_match_l0),
                 RUN(no_elements_touch_no_memory))
