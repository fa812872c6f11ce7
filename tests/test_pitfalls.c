/* Faults that users of other math libraries have met, each through the ACLNN calls. */
#include <fenv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/operations.h"
#include "support/testing.h"

static view result_of(const char *name, view x, int type)
{
    view y = dense_view(type, x.shape);
    assert_ok(call_entry(entry_named(name), (argument[]){T(x), T(y)}, NULL));
    drop(&x);
    return y;
}

/* Where a value is not promised to be correctly rounded, its neighbour will do. */
static void assert_near(view y, size_t i, number expected, int ulps)
{
    number got = get(y.type, y.data, i);
    if (!(fabsl(got.re - expected.re) <= ulps * ulp_at(y.type, expected.re) &&
          fabsl(got.im - expected.im) <= ulps * ulp_at(y.type, expected.im)))
        fail_msg("%.20Lg%+.20Lgi is not %.20Lg%+.20Lgi", got.re, got.im, expected.re, expected.im);
}

TEST(known_values)
{
    const struct {
        const char *name;
        int type;
        long double x, y;
    } cases[] = {
        {"Sinh", T_F32, 89, 0x1.51c2ccp+127L},
        {"Sinh", T_F32, 89.5, INFINITY},
        {"Acosh", T_F64, 1e200, 461.2101657793691},
        {"Sin", T_F32, 1e9, 0.545843422},
        {"Sin", T_F32, 1e10, -0.487506032},
        {"Sin", T_F64, 1e22, -0.8522008497671888},
        {"Sin", T_F64, 0.7853981633974483, 0x1.6a09e667f3bccp-1L},
        {"Sin", T_F32, -0.0, -0.0},
        {"Sin", T_F64, -0.0, -0.0},
        {"Sinh", T_F16, -0.0, -0.0},
        {"AsinWithAgent", T_F32, -0.0, -0.0},
        {"Sin", T_F32, 0x1p-140, 0x1p-140},
        {"Sinh", T_BF16, 0x1p-130, 0x1p-130},
        {"Sin", T_F16, 300, -0.99951171875},
        {"Sinh", T_F16, 2.47265625, 5.88671875},
        {"Sin", T_F32, 1, 0.841470957},
        {"Sin", T_F32, 2, 0.909297407},
        {"Sin", T_F32, 3, 0.141120002},
        {"Sqrt", T_F32, 0x1p-140, 0x1p-70},
        {"Log1p", T_F32, 0x1p-140, 0x1p-140},
        {"Log", T_F32, 0x1p-140, -97.0406036},
        {"Exp", T_F32, 1, 2.71828175},
        {"Exp", T_F32, -100, 0x1.bp-145},
        {"Log2", T_F64, 0x1p-1074, -1074},
        {"Log10", T_F64, 1e22, 22},
        {"Exp2", T_F32, -149, 0x1p-149},
        {"Rsqrt", T_F64, 0x1p-1074, 0x1p537},
        {"Tanh", T_F32, 1e30, 1},
        {"Erf", T_F32, -INFINITY, -1},
        {"Erf", T_F64, 7, 1},
        {"Erfc", T_F32, 0, 1},
        {"Erfc", T_F64, 0, 1},
        {"Erfc", T_F64, -30, 2},
        {"Lgamma", T_F64, 2, 0},
        {"Ndtri", T_F32, 0.5, 0},
        {"Cos", T_F32, 0, 1},
        {"Acos", T_F64, -1, 3.141592653589793},
    };
    for (size_t c = 0; c < COUNT(cases); c++) {
        for (int64_t length = 15; length <= 1017;
             length += length == 17 ? 1000 : 1) { /* bodies and tails alike */
            view x = dense_view(cases[c].type, SHAPE(length)),
                 expected = dense_view(cases[c].type, SHAPE(length));
            for (size_t i = 0; i < (size_t)length; i++) {
                put(x.type, x.data, i, (number){cases[c].x, 0});
                put(x.type, expected.data, i, (number){cases[c].y, 0});
            }
            view y = result_of(cases[c].name, x, x.type);
            assert_same(&y, &expected, "%s of %Lg", cases[c].name, cases[c].x);
            DROP(&y, &expected);
        }
    }
}

TEST(a_zero_picks_the_side_of_a_cut)
{
    view x = VIEW_OF(T_C64, -10000, 0.0, -10000, -0.0), y = dense_view(T_C64, x.shape);
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwAsin(lwContiguous(e, x.tensor)), y.tensor);
    assert_ok(run_chain(e));
    assert_holds(y, -1.57079637, 9.90348721, -1.57079637, -9.90348721);
    DROP(&x, &y);
}

/* A NaN that a step computes has one sign on x86, and the other on Arm and on a GPU. */
TEST(the_sign_of_a_nan_reaches_no_number)
{
    const long double others[] = {0, -0.0L, 1, -2, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT(OPERATIONS) * COUNT(others) * 4; i++) {
        const struct operation *op = &OPERATIONS[i / 4 / COUNT(others)];
        const int type = i & 1 ? T_C64 : T_C128;
        const long double other = others[i / 4 % COUNT(others)];
        view x[2], y[2];
        for (int sign = 0; sign < 2; sign++) {
            const long double nan = sign ? -NAN : NAN;
            x[sign] = dense_view(type, SHAPE(300));
            y[sign] = dense_view(T_C128, x[sign].shape);
            for (size_t k = 0; k < 300; k++)
                put(type, x[sign].data, k, i & 2 ? (number){nan, other} : (number){other, nan});
            aclOpExecutor *e = lwBegin();
            lwValue z = lwContiguous(e, x[sign].tensor);
            lwViewCopy(op->apply((lwValue[]){z, z, z, z}), y[sign].tensor);
            run_chain(e); /* one that takes no complex numbers leaves both results untouched */
        }
        assert_same(&y[0], &y[1], "%s", op->name);
        DROP(&x[0], &x[1], &y[0], &y[1]);
    }
}

TEST(conversions_round_once)
{
    const struct {
        int from, to;
        long double x, y;
    } cases[] = {
        {T_F64, T_F16, 63343.99805, 63328},
        {T_I64, T_F32, 0x1p60L + 0x1p36L + 1, 0x1p60L + 0x1p37L},
        {T_I64, T_BF16, -0x1p60L - 0x1p52L - 1, -0x1p60L - 0x1p53L},
        {T_U64, T_BF16, 0x1p63L + 0x1p55L + 1, 0x1p63L + 0x1p56L},
        {T_I32, T_BF16, 0x1p30L + 0x1p22L + 1, 0x1p30L + 0x1p23L},
        {T_F64, T_BF16, 1 + 0x1p-8L + 0x1p-50L, 1 + 0x1p-7L},
    };
    for (size_t c = 0; c < COUNT(cases); c++) {
        view x = VIEW_OF(cases[c].from, cases[c].x), y = dense_view(cases[c].to, x.shape);
        assert_ok(CALL(InplaceCopy, T(y), T(x)));
        assert_holds(y, cases[c].y);
        DROP(&x, &y);
    }
}

TEST(integers_stay_integers)
{
    view y = result_of("Abs", VIEW_OF(T_I32, -16777217), T_I32),
         z = result_of("Abs", VIEW_OF(T_I64, 1 - 0x1p63L), T_I64);
    assert_holds(y, 16777217);
    assert_holds(z, 0x1p63L - 1);
    DROP(&y, &z);
}

TEST(gradients_do_not_vanish)
{
    const long double cases[][4] = {{T_F32, 0x1p70L, 0x1p100L, 0x1p-40L},
                                    {T_BF16, 0x1p70L, 0x1p100L, 0x1p-40L},
                                    {T_F16, 300, 1000, 0.0111083984375L}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        view x = VIEW_OF((int)cases[c][0], cases[c][1]), dy = VIEW_OF(x.type, cases[c][2]),
             dx = dense_view(x.type, x.shape);
        assert_ok(CALL(AtanGrad, T(x), T(dy), T(dx)));
        assert_holds(dx, cases[c][3]);
        DROP(&x, &dy, &dx);
    }
}

/* Every number here is a small multiple of a power of two, so the true results are exact. */
TEST(no_step_overflows_before_the_result)
{
    for (int type = T_BF16; type <= T_F64; type++) {
        const long double top = ldexpl(1, FORMATS[type].max_exponent - 1), least = 2 / top;
        const struct {
            lwValue (*apply)(const lwValue *x);
            long double x[4], y;
        } cases[] = {
            {apply_Lerp, {-top, top, 0}, -top},
            {apply_Lerp, {-top, top, 1}, top},
            {apply_Lerp, {top, -top, 0.25L}, top / 2},
            {apply_Lerp, {-top, top, 0.5L}, 0},
            {apply_Lerp, {-top, top, 2}, INFINITY},
            {apply_Addcmul, {least, top, 0, top}, least},
            {apply_Addcmul, {0, top, 0.125L, 4}, top / 2},
            {apply_Addcmul, {-top, top, least, top}, top},
            {apply_Addcmul, {-top, top, 1, 4}, INFINITY},
            {apply_Addcdiv, {1, top, top, 4}, 5},
            {apply_Addcdiv, {0, top, -top, top}, -top},
            {apply_Addcdiv, {-top, top, 0.5L, 1}, top},
            {apply_Addcdiv, {top, top, 0.5L, -2}, -INFINITY},
        };
        for (size_t c = 0; c < COUNT(cases); c++) {
            /* One rare element among many, so that the hurried loop has to notice it. */
            view x[4], y = dense_view(type, SHAPE(600));
            aclOpExecutor *e = lwBegin();
            lwValue values[4];
            for (int a = 0; a < 4; a++) {
                x[a] = dense_view(type, y.shape);
                for (size_t i = 0; i < 600; i++)
                    put(type, x[a].data, i, (number){i == 300 ? cases[c].x[a] : 1, 0});
                values[a] = lwContiguous(e, x[a].tensor);
            }
            lwViewCopy(cases[c].apply(values), y.tensor);
            assert_ok(run_chain(e));
            long double got = get(type, y.data, 300).re;
            if (got != cases[c].y)
                fail_msg("case %zu in %s gave %La", c, FORMATS[type].name, got);
            DROP(&x[0], &x[1], &x[2], &x[3], &y);
        }
    }
}

TEST(an_output_that_overlaps_itself_is_refused)
{
    view cell = VIEW_OF(T_F32, 1), thrice = view_into(&cell, SHAPE(3), (int64_t[]){0}, 0);
    assert_refused(CALL(InplaceSin, T(thrice)), ACLNN_ERR_PARAM_INVALID, "aclnnInplaceSin",
                   "selfRef", "overlaps itself");
    assert_holds(cell, 1);
    DROP(&cell, &thrice);
}

TEST(a_partial_overlap_reads_first)
{
    view cells = VIEW_OF(T_F32, 1, 2, 3);
    view x = view_into(&cells, SHAPE(2), (int64_t[]){1}, 0),
         y = view_into(&cells, SHAPE(2), (int64_t[]){1}, 1);
    assert_ok(CALL(Sin, T(x), T(y)));
    assert_holds(cells, 1, 0.841470957, 0.909297407);
    DROP(&cells, &x, &y);
}

TEST(negative_strides)
{
    view cells = VIEW_OF(T_F32, 1, 2, 3),
         y = result_of("Sin", view_into(&cells, SHAPE(3), (int64_t[]){-1}, 2), T_F32);
    assert_holds(y, 0.141120002, 0.909297407, 0.841470957);
    DROP(&cells, &y);
}

TEST(unaligned_data)
{
    _Alignas(64) char bytes[32];
    put(T_C128, bytes + 6, 0, (number){1, 2});
    view x = {.shape = NO_AXES,
              .tensor = aclCreateTensor(NULL, 0, ACL_COMPLEX128, NULL, 0, ACL_FORMAT_ND, NULL, 0,
                                        bytes + 6)};
    view y = result_of("Sinh", x, T_C128);
    assert_near(y, 0, (number){-0.48905625904129367359L, 1.40311925062204058802L}, 4);
    drop(&y);
}

TEST(any_nonzero_byte_is_true)
{
    view x = dense_view(T_BOOL, SHAPE(3));
    memcpy(x.data, (unsigned char[]){0, 1, 255}, 3);
    view y = result_of("Sin", x, T_F32);
    assert_holds(y, 0, 0.841470957, 0.841470957);
    drop(&y);
}

/* A small file mapped again and again stands in for 8 GiB of output. The last stretch is apart, so
 * only an index past 2^32 can reach it. */
TEST(more_than_2_to_the_32_elements)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip();
#endif
    const size_t piece = (size_t)4 << 20, pieces = 2048;
    int file = memfd_create("piece", 0);
    assert_int_equal(ftruncate(file, (off_t)piece), 0);
    char *out = mmap(NULL, (pieces + 1) * piece, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(out, MAP_FAILED);
    for (size_t i = 0; i < pieces; i++)
        assert_ptr_not_equal(mmap(out + i * piece, piece, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0),
                             MAP_FAILED);
    int64_t count = ((int64_t)1 << 32) + 1001;
    view one = VIEW_OF(T_F16, 1), ones = view_into(&one, SHAPE(count), (int64_t[]){0}, 0);
    aclTensor *y = aclCreateTensor(&count, 1, ACL_FLOAT16, NULL, 0, ACL_FORMAT_ND, &count, 1, out);
    assert_ok(CALL(Sin, T(ones), HANDLE(y)));
    assert_true(get(T_F16, out, (size_t)count - 1).re == 0.84130859375L);
    assert_ok(CALL(InplaceNeg, HANDLE(y)));
    assert_true(get(T_F16, out, (size_t)count - 1).re == -0.84130859375L &&
                get(T_F16, out, (size_t)count).re == 0);
    aclDestroyTensor(y);
    DROP(&one, &ones);
    munmap(out, (pieces + 1) * piece);
    close(file);
}

static void set_flush_to_zero(bool on)
{
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8040U) | (on ? 0x8040 : 0));
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"((control & ~(1U << 24)) | (uint64_t)on << 24));
#endif
}

static bool flushes(void)
{
    volatile double least = 0x1p-1022, quarter = least / 4;
    return quarter == 0;
}

TEST(the_floating_point_state_stays_the_callers)
{
    assert_false(flushes());
    generator g = {1};
    view x = dense_view(T_F64, SHAPE(400001)), expected = dense_view(T_F32, x.shape),
         y = dense_view(T_F32, x.shape);
    fill_view(&g, &x);
    aclScalar *third = scalar_of(T_F64, (number){1.0L / 3, 0});
    for (int round = 0; round < 4; round++) {
        view *out = round ? &y : &expected;
        int mode = (int[]){FE_TONEAREST, FE_UPWARD, FE_TOWARDZERO, FE_DOWNWARD}[round],
            raised = round == 2 ? FE_OVERFLOW : 0;
        fesetround(mode);
        set_flush_to_zero(round % 2);
        feclearexcept(FE_ALL_EXCEPT);
        feraiseexcept(raised);
        raised = fetestexcept(FE_ALL_EXCEPT);
        if (round == 3)
            feenableexcept(FE_ALL_EXCEPT);
        aclnnStatus status = CALL(Sinh, T(x), T(*out));
        status |= CALL(InplaceMuls, T(*out), HANDLE(third));
        status |= CALL(InplaceRoundDecimals, T(*out), {.integer = 41});
        int flags = fetestexcept(FE_ALL_EXCEPT);
        fedisableexcept(FE_ALL_EXCEPT);
        volatile float sum = 1, tiny = mode == FE_UPWARD ? 0x1p-40F : -0x1p-40F;
        sum += tiny;
        bool flushing = flushes();
        fesetenv(FE_DFL_ENV);
        set_flush_to_zero(false);
        assert_ok(status);
        assert_int_equal(flags, raised);
        assert_int_equal(sum != 1, mode != FE_TONEAREST);
        assert_int_equal(flushing, round % 2);
        assert_same(out, &expected, "round %d", round);
    }
    aclDestroyScalar(third);
    DROP(&x, &expected, &y);
}

MAIN(RUN(known_values), RUN(a_zero_picks_the_side_of_a_cut),
     RUN(the_sign_of_a_nan_reaches_no_number), RUN(conversions_round_once),
     RUN(integers_stay_integers), RUN(gradients_do_not_vanish),
     RUN(no_step_overflows_before_the_result), RUN(an_output_that_overlaps_itself_is_refused),
     RUN(a_partial_overlap_reads_first), RUN(negative_strides), RUN(unaligned_data),
     RUN(any_nonzero_byte_is_true), RUN(more_than_2_to_the_32_elements),
     RUN(the_floating_point_state_stays_the_callers))
