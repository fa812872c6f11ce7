/* What phase one refuses, what it says, and the exceptions to the dtype rules. */
#include "support/testing.h"

enum { INVALID = ACLNN_ERR_PARAM_INVALID };

static float cells[4096];

static view described(aclDataType type, shape s, const int64_t *strides, int64_t offset,
                      aclFormat layout, shape storage)
{
    return (view){.shape = s,
                  .tensor = aclCreateTensor(s.dims, (uint64_t)s.rank, type, strides, offset, layout,
                                            storage.dims, (uint64_t)storage.rank, cells)};
}

TEST(dtypes_of_the_first_five)
{
    for (int in = 0; in < TYPES; in++) {
        for (int out = 0; out < TYPES; out++) {
            view x = dense_view(in, SHAPE(2)), y = dense_view(out, SHAPE(2));
            bool floats = in != T_U16 && in != T_U32 && in != T_U64 && out >= T_F16;
            bool exact = in < T_F16 ? out == T_F32 : in == out && in != T_BF16 && in < T_C64;
            assert_int_equal(CALL(Sin, T(x), T(y)), floats ? 0 : INVALID);
            assert_int_equal(CALL(Sinh, T(x), T(y)), floats ? 0 : INVALID);
            assert_int_equal(CALL(Acosh, T(x), T(y)),
                             floats && (in < T_C64 || out >= T_C64) ? 0 : INVALID);
            assert_int_equal(CALL(AsinWithAgent, T(x), T(y)), floats && exact ? 0 : INVALID);
            assert_int_equal(CALL(AtanGrad, T(x), T(y), T(y)),
                             in == out && in >= T_F16 && in <= T_F32 ? 0 : INVALID);
            assert_int_equal(CALL(InplaceSin, T(y)), out >= T_F16 ? 0 : INVALID);
            DROP(&x, &y);
        }
    }
}

TEST(a_function_has_the_highest_precision_in_sight)
{
    const struct {
        int in, out;
        long double x, y;
    } cases[] = {{T_F16, T_F64, 1, 0.8414709848078965},
                 {T_I8, T_F64, 1, 0.8414709848078965},
                 {T_F32, T_C128, 1, 0.8414709848078965},
                 {T_C64, T_F64, 1, 0.8414709848078965},
                 {T_BF16, T_F32, 1, 0.841470957},
                 {T_F64, T_F32, 0x1p24 + 1, 0.105832567},
                 {T_I32, T_F64, 0x1p24 + 1, 0.10583256734754364}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        view x = dense_view(cases[c].in, NO_AXES), y = dense_view(cases[c].out, NO_AXES);
        put(x.type, x.data, 0, (number){cases[c].x, 0});
        assert_ok(CALL(Sin, T(x), T(y)));
        assert_true(fabsl(get(y.type, y.data, 0).re - cases[c].y) <=
                    1.5 * ulp_at(y.type, cases[c].y));
        DROP(&x, &y);
    }
}

TEST(bad_views_are_named_and_nothing_is_written)
{
    view y = dense_view(T_F32, SHAPE(2, 3));
    struct {
        view x;
        const char *words[2];
    } cases[] = {
        {described(ACL_UINT32, y.shape, NULL, 0, ACL_FORMAT_ND, NO_AXES),
         {"dtype UINT32", "FLOAT16, BF16"}},
        {described(ACL_INT4, y.shape, NULL, 0, ACL_FORMAT_ND, NO_AXES), {"dtype INT4", "accepted"}},
        {described(99, y.shape, NULL, 0, ACL_FORMAT_ND, NO_AXES), {"dtype 99", "accepted"}},
        {described(ACL_FLOAT, SHAPE(3, 2), NULL, 0, ACL_FORMAT_ND, NO_AXES), {"[3, 2]", "[2, 3]"}},
        {described(ACL_FLOAT, SHAPE(1, 2, 3), NULL, 0, ACL_FORMAT_ND, NO_AXES),
         {"[1, 2, 3]", "[2, 3]"}},
        {described(ACL_FLOAT, SHAPE(1, 1, 1, 1, 1, 1, 1, 2, 3), NULL, 0, ACL_FORMAT_ND, NO_AXES),
         {"rank 9", "0 to 8"}},
        {described(ACL_FLOAT, SHAPE(-2, -3), NULL, 0, ACL_FORMAT_ND, NO_AXES),
         {"[-2, -3]", "0 or more"}},
        {described(ACL_FLOAT, y.shape, (int64_t[]){4, 1}, 0, ACL_FORMAT_ND, SHAPE(6)),
         {"outside its storage", "[4, 1]"}},
        {described(ACL_FLOAT, y.shape, (int64_t[]){-3, 1}, 2, ACL_FORMAT_ND, SHAPE(6)),
         {"outside its storage", "offset 2"}},
        {described(ACL_FLOAT, y.shape, (int64_t[]){INT64_MIN, INT64_MAX}, 0, ACL_FORMAT_ND,
                   SHAPE(INT64_MAX)),
         {"overflows", "strides"}},
        {described(ACL_FLOAT, y.shape, NULL, INT64_MAX, ACL_FORMAT_ND, NO_AXES),
         {"overflows", "offset"}},
        {described(ACL_FLOAT, SHAPE(1LL << 32, 1LL << 32), NULL, 0, ACL_FORMAT_ND, NO_AXES),
         {"overflows", "4294967296"}},
    };
    for (size_t c = 0; c < COUNT(cases); c++) {
        assert_refused(CALL(Sin, T(cases[c].x), T(y)), INVALID, "aclnnSin", "self",
                       cases[c].words[0], cases[c].words[1]);
        assert_true(is_untouched(&y));
        drop(&cases[c].x);
    }
    drop(&y);
}

TEST(a_blocked_format_beside_a_plain_one_is_taken_as_it_lies)
{
    view x = described(ACL_FLOAT, SHAPE(2, 2), NULL, 0, ACL_FORMAT_FRACTAL_NZ, SHAPE(1, 1, 16, 16));
    view plain = dense_view(T_F32, x.shape),
         turned = view_into(&plain, x.shape, (int64_t[]){1, 2}, 0);
    memcpy(cells, (float[]){1, 2, 3, 4, 5}, 20);
    assert_ok(CALL(Neg, T(x), T(turned)));
    assert_holds(plain, -1, -3, -2, -4);
    assert_ok(CALL(Mul, T(plain), T(x), T(x)));
    assert_memory_equal(cells, ((float[]){-1, -6, -6, -16, 5}), 20);

    view row = dense_view(T_F32, SHAPE(2)),
         other = described(ACL_FLOAT, x.shape, NULL, 0, ACL_FORMAT_FRACTAL_Z, SHAPE(1, 1, 16, 16)),
         unpadded = described(ACL_FLOAT, x.shape, NULL, 0, ACL_FORMAT_FRACTAL_NZ, x.shape);
    assert_refused(CALL(Mul, T(x), T(row), T(plain)), INVALID, "other has format ND", "FRACTAL_NZ");
    assert_refused(CALL(Mul, T(plain), T(row), T(x)), INVALID, "out has format FRACTAL_NZ");
    assert_refused(CALL(Mul, T(plain), T(x), T(other)), INVALID, "out has format FRACTAL_Z ");
    assert_refused(CALL(Neg, T(x), T(unpadded)), INVALID, "storage");
    DROP(&x, &plain, &turned, &row, &other, &unpadded);
}

TEST(formats_are_checked_where_an_entry_says_so)
{
    view x = described(ACL_FLOAT, SHAPE(3, 5), NULL, 0, ACL_FORMAT_FRACTAL_NZ, SHAPE(1, 1, 16, 16));
    view plain = dense_view(T_F32, SHAPE(3, 5)),
         label = described(ACL_FLOAT, SHAPE(3, 5), NULL, 0, ACL_FORMAT_NC, NO_AXES),
         odd = described(ACL_FLOAT, SHAPE(3, 5), NULL, 0, 99, NO_AXES);
    assert_ok(CALL(Sin, T(label), T(plain)));
    assert_refused(CALL(AsinWithAgent, T(x), T(x)), INVALID, "x has the blocked format FRACTAL_NZ");
    assert_refused(CALL(Abs, T(label), T(plain)), INVALID, "out has format ND; accepted: NC,");
    assert_refused(CALL(Abs, T(plain), T(odd)), INVALID, "out has format 99 (unknown)");
    cells[2 * 16 + 4] = cells[256] = 1; /* the last element, in its padded block; and one beyond */
    assert_ok(CALL(InplaceSin, T(x)));
    assert_true(cells[2 * 16 + 4] == 0.841470957F && cells[256] == 1);
    DROP(&x, &plain, &label, &odd);
}

TEST(shapes_broadcast_to_exactly_the_output)
{
    view column = dense_view(T_I32, SHAPE(2, 1)), row = VIEW_OF(T_I32, 1, 2, 3),
         pair = VIEW_OF(T_I32, 1, 2);
    view out = dense_view(T_I32, SHAPE(2, 3)), larger = dense_view(T_I32, SHAPE(1, 2, 3));
    memcpy(column.data, (int32_t[]){10, 20}, 8);
    assert_ok(CALL(Mul, T(column), T(row), T(out)));
    assert_holds(out, 10, 20, 30, 20, 40, 60);
    assert_refused(CALL(Mul, T(row), T(pair), T(out)), INVALID, "other has shape [2]", "[3]");
    assert_refused(CALL(Mul, T(column), T(row), T(larger)), INVALID, "out has shape [1, 2, 3]",
                   "[2, 3]");
    assert_refused(CALL(InplaceMul, T(row), T(column)), INVALID, "selfRef has shape [3]", "[2, 3]");
    assert_ok(CALL(InplaceCopy, T(larger), T(row)));
    assert_holds(larger, 1, 2, 3, 1, 2, 3);
    assert_refused(CALL(InplaceCopy, T(row), T(out)), INVALID, "selfRef", "[2, 3]");

    view one = VIEW_OF(T_F64, 7.9), cell = dense_view(T_I8, NO_AXES),
         deep = dense_view(T_F32, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 2));
    assert_ok(CALL(InplaceFillTensor, T(cell), T(one)) || CALL(InplaceZero, T(deep)));
    assert_holds(cell, 7);
    assert_holds(deep, 0, 0);
    assert_refused(CALL(InplaceFillTensor, T(row), T(row)), INVALID, "value has shape [3]");
    DROP(&column, &row, &pair, &out, &larger, &one, &cell, &deep);
}

TEST(attributes_and_scalars_are_checked)
{
    view ints = VIEW_OF(T_I32, -7, 7), floats = VIEW_OF(T_F32, -7, 7),
         truths = dense_view(T_BOOL, SHAPE(2));
    aclScalar *half = scalar_of(T_F64, (number){0.5, 0}), *two = scalar_of(T_I64, (number){2, 0});
    assert_refused(CALL(InplaceAdd, T(ints), T(ints), HANDLE(half)), INVALID,
                   "alpha has dtype DOUBLE");
    assert_refused(CALL(InplaceAdd, T(ints), T(floats), HANDLE(two)), INVALID,
                   "selfRef has dtype INT32");
    assert_refused(CALL(InplaceDivMods, T(ints), HANDLE(two), {.integer = 3}), INVALID,
                   "mode is 3");
    assert_refused(CALL(InplaceDivMods, T(ints), HANDLE(two), {.integer = 0}), INVALID,
                   "selfRef has dtype INT32");
    assert_refused(CALL(InplaceHardtanh, T(floats), HANDLE(two), HANDLE(half)), INVALID,
                   "clipValueMin");
    assert_refused(CALL(Clamp, T(ints), HANDLE(NULL), HANDLE(NULL), T(ints)),
                   ACLNN_ERR_PARAM_NULLPTR, "clipValueMin and clipValueMax");
    assert_refused(CALL(Cast, T(ints), {.integer = ACL_DOUBLE}, T(floats)), INVALID,
                   "dtype is DOUBLE", "FLOAT");
    assert_refused(CALL(SWhere, T(ints), T(ints), T(ints), T(ints)), INVALID,
                   "condition has dtype INT32");
    assert_refused(CALL(ApproximateEqual, T(floats), T(floats), {.number = NAN}, T(truths)),
                   INVALID, "tolerance");
    assert_holds(ints, -7, 7);

    assert_ok(CALL(Clamp, T(floats), HANDLE(NULL), HANDLE(half), T(floats)));
    assert_holds(floats, -7, 0.5);
    assert_ok(CALL(Clamp, T(ints), HANDLE(two), HANDLE(NULL), T(ints)));
    assert_holds(ints, 2, 7);
    aclDestroyScalar(half);
    aclDestroyScalar(two);
    DROP(&ints, &floats, &truths);
}

TEST(a_tensor_of_rank_0_yields_in_comparisons)
{
    view x = VIEW_OF(T_F32, 0.1), tenth = dense_view(T_F64, NO_AXES), listed = VIEW_OF(T_F64, 0.1),
         out = dense_view(T_BOOL, SHAPE(1));
    put(T_F64, tenth.data, 0, (number){0.1, 0});
    assert_ok(CALL(EqTensor, T(tenth), T(x), T(out)));
    assert_holds(out, 1);
    assert_ok(CALL(EqTensor, T(listed), T(x), T(out)));
    assert_holds(out, 0);
    DROP(&x, &tenth, &listed, &out);
}

TEST(calls_that_one_of_canns_variants_takes)
{
    view shorts = VIEW_OF(T_I16, -32768, 0, 301), sevens = VIEW_OF(T_I16, 7, 7, -7),
         narrow = dense_view(T_I16, shorts.shape), wide = dense_view(T_I64, shorts.shape);
    assert_ok(CALL(Sign, T(shorts), T(narrow)));
    assert_holds(narrow, -1, 0, 1);
    assert_ok(CALL(FmodTensor, T(shorts), T(sevens), T(narrow)));
    assert_holds(narrow, -1, 0, 0);

    aclScalar *large =
        scalar_of(T_I64, (number){100003, 0}); /* which must not wrap to the tensor's */
    for (int i = 0; i < 3; i++) {
        view divisors = VIEW_OF(((int[]){T_I8, T_U8, T_I16})[i], 7, 100, 11);
        assert_ok(CALL(RemainderScalarTensor, HANDLE(large), T(divisors), T(wide)));
        assert_holds(wide, 1, 3, 2);
        drop(&divisors);
    }
    aclDestroyScalar(large);

    view squares = VIEW_OF(T_F32, 0.0625, 0.1, 4), truths = dense_view(T_BOOL, squares.shape),
         counts = VIEW_OF(T_I32, 1, 4, -1);
    assert_ok(CALL(Rsqrt, T(squares), T(narrow)) || CALL(Rsqrt, T(squares), T(truths)));
    assert_holds(narrow, 4, 3, 0);
    assert_holds(truths, 1, 1, 1);
    assert_ok(CALL(InplaceRsqrt, T(counts)));
    assert_holds(counts, 1, 0, 0);
    DROP(&shorts, &sevens, &narrow, &wide, &squares, &truths, &counts);
}

static bool is_listed(const char *pairs, int first, int second)
{
    char pair[16];
    snprintf(pair, sizeof pair, "%s:%s", FORMATS[first].name, FORMATS[second].name);
    return has_word(pairs, pair);
}

/* The output dtypes that the call takes, as bits. */
static unsigned outputs_taken(const char *name, int first, int second)
{
    const entry *e = entry_named(name);
    unsigned taken = 0;
    for (int out = 0; out < TYPES; out++) {
        view a = dense_view(first, SHAPE(1)), b = dense_view(second, a.shape),
             y = dense_view(out, a.shape);
        argument arguments[] = {T(a), T(b), T(y)};
        arguments[e->count - 1].tensor = y.tensor;
        taken |= (unsigned)!call_entry(e, arguments, NULL) << out;
        DROP(&a, &b, &y);
    }
    return taken;
}

TEST(entries_with_pairs_of_dtypes_of_their_own)
{
    const char *casts = "f16:f32 f16:i8 f16:u8 f16:i16 f16:i32 f32:f16 f32:bf16 f32:i16 f32:i32 "
                        "f32:i64 bf16:f32 bf16:i32 i8:f16 u8:f16 i16:f16 i16:f32 i32:f16 i32:f32 "
                        "i32:i16 i32:i64 i64:f32 i64:i32";
    for (int a = 0; a < TYPES; a++) {
        const unsigned targets = outputs_taken("CastV2", a, a);
        for (int b = 0; b < TYPES; b++) {
            assert_int_equal(targets >> b & 1, is_listed(casts, a, b));
            const bool mixes = is_listed("f32:f16 f16:f32 f32:i32 i32:f32", a, b);
            if (a != b)
                assert_int_equal(outputs_taken("TruncateDiv", a, b), mixes << T_F32);
        }
    }
    assert_int_equal(outputs_taken("TruncateDiv", T_I8, T_I8), 1 << T_I8);
    assert_int_equal(outputs_taken("Pow2", T_I8, T_U8), 1 << T_I16);
    assert_int_equal(outputs_taken("Pow2", T_F16, T_I32), 1 << T_F16);
    assert_int_equal(outputs_taken("RealDiv", T_BOOL, T_BOOL), 1 << T_F32);
    assert_int_equal(outputs_taken("RealDiv", T_I32, T_I32), 1 << T_I32);
    assert_int_equal(outputs_taken("AngleV2", T_I8, T_I8), 1 << T_F32);
    assert_int_equal(outputs_taken("AngleV2", T_BF16, T_BF16), 1 << T_BF16);
    assert_int_equal(outputs_taken("AngleV2", T_C64, T_C64), 1 << T_F32);
    assert_int_equal(outputs_taken("AsinhV2", T_F64, T_F64), 1 << T_F32);

    view x = VIEW_OF(T_F32, 1);
    assert_refused(CALL(CastV3, T(x), {.integer = 1LL << 32 | ACL_FLOAT}, T(x)), INVALID,
                   "dstType is 4294967296", "dtype of y");
    assert_refused(CALL(SelectV3, T(x), T(x), T(x), T(x)), INVALID, "b has dtype FLOAT", "INT8");
    drop(&x);
}

TEST(the_gcd_of_reals_is_exact)
{
    view a = VIEW_OF(T_F32, 12.9, -0.5, 0x15p60, 0x15p70, 0xffffffp104, 0x3p100, 5, INFINITY),
         b = VIEW_OF(T_F32, -18.2, 0x1p100, 35, 0x23p64, 0xfffffcp104, 0.9, NAN, 0);
    assert_ok(CALL(Gcd, T(a), T(b), T(a)));
    assert_holds(a, 6, 0x1p100, 7, 0x7p64, 0x3p104, 0x3p100, NAN, NAN);
    DROP(&a, &b);
}

TEST(a_remainders_output_may_be_rank_0_or_1)
{
    view listed = VIEW_OF(T_I32, 7), lone = dense_view(T_I32, NO_AXES),
         deep = dense_view(T_I32, SHAPE(1, 1)), pair = VIEW_OF(T_I32, 1, 2),
         out = dense_view(T_F32, NO_AXES);
    put(T_I32, lone.data, 0, (number){4, 0});
    assert_ok(CALL(RemainderTensorTensor, T(listed), T(lone), T(out)));
    assert_holds(out, 3);
    assert_refused(CALL(RemainderTensorTensor, T(deep), T(lone), T(out)), INVALID, "[1, 1]");
    assert_refused(CALL(RemainderTensorTensor, T(lone), T(lone), T(deep)), INVALID, "[1, 1]");
    assert_refused(CALL(RemainderTensorTensor, T(lone), T(lone), T(pair)), INVALID, "[2]");
    assert_refused(CALL(Mul, T(listed), T(lone), T(out)), INVALID, "out has shape []");
    assert_ok(CALL(RemainderTensorTensor, T(lone), T(lone), T(listed)));
    assert_holds(listed, 0);
    DROP(&listed, &lone, &deep, &pair, &out);
}

TEST(decimals_past_the_exponent_range)
{
    const long double cases[][4] = {{T_F32, 1e30, 20, 1e30},
                                    {T_F32, 1.26e-40, 41, 1.3e-40},
                                    {T_F32, -1e30, -39, -0.0},
                                    {T_F64, 1e-320, 319, 0},
                                    {T_F64, 1.5, 1e9, 1.5},
                                    {T_F64, 1e308, -1e9, 0},
                                    {T_I64, 0x1p62L + 1, -1, 4611686018427387900.0L},
                                    {T_I32, 2e9, -10, 0}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        view x = VIEW_OF((int)cases[c][0], cases[c][1]);
        assert_ok(CALL(InplaceRoundDecimals, T(x), {.integer = (int64_t)cases[c][2]}));
        assert_holds(x, cases[c][3]);
        drop(&x);
    }
}

MAIN(RUN(dtypes_of_the_first_five), RUN(a_function_has_the_highest_precision_in_sight),
     RUN(bad_views_are_named_and_nothing_is_written),
     RUN(a_blocked_format_beside_a_plain_one_is_taken_as_it_lies),
     RUN(formats_are_checked_where_an_entry_says_so), RUN(shapes_broadcast_to_exactly_the_output),
     RUN(attributes_and_scalars_are_checked), RUN(a_tensor_of_rank_0_yields_in_comparisons),
     RUN(calls_that_one_of_canns_variants_takes), RUN(entries_with_pairs_of_dtypes_of_their_own),
     RUN(the_gcd_of_reals_is_exact), RUN(a_remainders_output_may_be_rank_0_or_1),
     RUN(decimals_past_the_exponent_range))
