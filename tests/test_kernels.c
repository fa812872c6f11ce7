/* The short cuts of the CPU's kernels: lone steps, bites that overlap, multiplied roots, and tables. Linked with the
 * library's objects. */
#include "cpu/cpu.h"
#include "cpu/scratch.h"
#include "cpu/tables.h"
#include "support/operations.h"
#include "support/testing.h"

/* An element at a time, which takes no short cut. */
static view one_by_one(lw_op op, const view *a, const view *b, int result)
{
    const lw_step step = {.op = op, .type = (lw_dtype)a->type, .result = (lw_dtype)result};
    view y = dense_view(result, a->shape);
    for (int64_t i = 0; i < y.count; i++) {
        const void *in[LW_MAX_ARITY] = {element_at(a, a->shape, i), element_at(b, a->shape, i)};
        lw_cpu_evaluate(&step, element_at(&y, y.shape, i), in);
    }
    return y;
}

static void compare_broadcast(generator *g, lw_op op, int type, shape whole, shape part)
{
    view a = dense_view(type, whole), b = dense_view(type, part);
    fill_view(g, &a);
    fill_view(g, &b);
    const int result = (int)lw_result_of(LW_OP_INFO[op].rule, (lw_dtype)type);
    view expected = one_by_one(op, &a, &b, result), apart = dense_view(result, whole);
    const view *outs[] = {&apart, &a};
    for (int i = 0; i < (result == type ? 2 : 1); i++) {
        aclOpExecutor *chain = lwBegin();
        const lwValue values[] = {lwContiguous(chain, a.tensor), lwContiguous(chain, b.tensor)};
        lwViewCopy(OPERATIONS[op - (LW_OP_CastToOdd + 1)].apply(values), outs[i]->tensor);
        assert_ok(run_chain(chain));
        assert_same(outs[i], &expected, "%s on rows of %lld%s", LW_OP_INFO[op].name,
                    (long long)whole.dims[1], i ? ", in place" : "");
    }
    DROP(&a, &b, &expected, &apart);
}

TEST(a_lone_step_serves_each_broadcast)
{
    static const lw_op OPS[] = {LW_OP_Add, LW_OP_Mul, LW_OP_Lt, LW_OP_DivFloor};
    generator g = {1};
    for (size_t i = 0; i < 3 * COUNT(OPS); i++) {
        for (int type = T_U8; type < TYPES; type++) {
            const lw_op op = OPS[i / 3];
            const int64_t length = (random_below(&g, 4) ? 256 : 2048) + random_below(&g, 200);
            const int64_t rows = 17000 / length + 1;
            const shape parts[] = {SHAPE(length), SHAPE(rows, 1), SHAPE(1)};
            use_any_isa(&g);
            if (lw_is((lw_dtype)type, LW_OP_INFO[op].kernels))
                compare_broadcast(&g, op, type, SHAPE(rows, length), parts[i % 3]);
        }
    }
}

/* Every length around a few bites, at each distance of the output from a line, apart and in place. */
static void compare_bites(generator *g, const lw_step *step, lw_mode mode)
{
    enum { MOST = 460, ROOM = MOST * 16 + 2 * LINE };
    _Alignas(LINE) char a[ROOM], b[ROOM], out[ROOM], expected[ROOM];
    const lw_kernels *k = lw_chosen_kernels();
    const size_t size = (size_t)lw_size_of(step->type), result = (size_t)lw_size_of(step->result);
    const size_t count = 1 + (size_t)random_below(g, MOST);
    const size_t shift = (size_t)random_below(g, LINE) & (random_below(g, 2) ? ~0U : ~3U);
    const bool in_place = size == result && random_below(g, 3) == 0;
    for (size_t i = 0; i < ROOM; i++) {
        a[i] = (char)(random_below(g, 256) & 0xbf); /* finite, if it is a float */
        b[i] = (char)(random_below(g, 256) & 0xbf);
    }
    if (lw_is_one_value(mode, 1))
        k->spread(b, a, (int)size);
    memcpy(out, a, ROOM);
    memcpy(expected, a, ROOM);
    for (size_t i = 0; i < count; i++)
        lw_cpu_evaluate(step, expected + shift + i * result,
                        (const void *[LW_MAX_ARITY]){a + shift + i * size,
                                                     b + i * size * !lw_is_one_value(mode, 1)});
    lw_run_step(k, step, out + shift, (const void *[LW_MAX_ARITY]){(in_place ? out : a) + shift, b},
                count, mode);
    if (memcmp(out, expected, ROOM) != 0)
        fail_msg("%s of %zu elements of %zu bytes, %zu past a line, in mode %u",
                 LW_OP_INFO[step->op].name, count, size, shift, mode);
}

TEST(bites_cover_a_row_and_no_more)
{
    static const lw_op OPS[] = {LW_OP_Sub, LW_OP_Maximum, LW_OP_Lt, LW_OP_LeftShift,
                                LW_OP_DivFloor};
    generator g = {3};
    for (size_t i = 0; i < 80 * COUNT(OPS); i++) {
        const lw_op op = OPS[i % COUNT(OPS)];
        use_any_isa(&g);
        for (lw_dtype type = LW_U8; type < LW_DTYPES; type++) {
            const lw_step step = {
                .op = op, .type = type, .result = lw_result_of(LW_OP_INFO[op].rule, type)};
            if (lw_is(type, LW_OP_INFO[op].kernels) &&
                (op != LW_OP_DivFloor || !lw_is(type, LW_FLOATS)))
                compare_bites(&g, &step,
                              (random_below(&g, 4) ? LW_NEAR : 0) | (random_below(&g, 2) ? 2 : 0));
        }
    }
}

/* The machine that runs this has one kind of divider, so the other is made up. */
TEST(the_kind_of_divider_changes_no_bits)
{
    static const lw_op OPS[] = {LW_OP_Sqrt,  LW_OP_Hypot, LW_OP_Asin,   LW_OP_Acos,
                                LW_OP_Asinh, LW_OP_Acosh, LW_OP_Erfinv, LW_OP_Ndtri};
    enum { LENGTH = 4096 };
    static double x[LENGTH + 1], results[2][LENGTH];
    const bool actual = lw_has_slow_divider;
    generator g = {4};
    use_widest_isa();
    for (size_t o = 0; o < COUNT(OPS); o++) {
        const lw_step step = {.op = OPS[o], .type = LW_F64, .result = LW_F64};
        for (size_t i = 0; i <= LENGTH; i++)
            x[i] = (OPS[o] == LW_OP_Acosh) +
                   (i % 500 ? (double)(1 + random_below(&g, 1 << 30)) * 0x1p-30 : 1);
        for (int slow = 0; slow < 2; slow++) {
            lw_has_slow_divider = slow;
            lw_run_step(lw_chosen_kernels(), &step, results[slow],
                        (const void *[LW_MAX_ARITY]){x, x + 1}, LENGTH, 0);
        }
        assert_memory_equal(results[0], results[1], sizeof results[0]);
    }
    lw_has_slow_divider = actual;
}

/* Some functions use a table on one kind of processor, and their hurried copies on the other. */
TEST(the_cost_of_a_lookup_changes_no_bits)
{
    enum { LENGTH = 1 << 16 };
    static uint16_t x[LENGTH], results[2][LENGTH];
    const int actual = lw_cost_of_lookup;
    for (size_t i = 0; i < LENGTH; i++)
        x[i] = (uint16_t)i;
    for (int isa = 1; isa < isa_count(); isa++) {
        use_isa(isa);
        for (int i = 0; i < 2 * LW_OPS; i++) {
            const lw_dtype type = i % 2 ? LW_F16 : LW_BF16;
            const lw_step step = {.op = i / 2, .type = type, .result = type};
            const lw_op_info *info = &LW_OP_INFO[step.op];
            if (info->arity != 1 || info->rule != LW_BY_FLOAT || !lw_is(type, info->kernels))
                continue;
            for (int quick = 0; quick < 2; quick++) {
                lw_cost_of_lookup = quick ? LW_QUICK_LOOKUP : LW_SLOW_LOOKUP;
                lw_run_step(lw_chosen_kernels(), &step, results[quick],
                            (const void *[LW_MAX_ARITY]){x}, LENGTH, 0);
            }
            assert_int_equal(
                first_difference(i % 2 ? T_F16 : T_BF16, results[0], results[1], LENGTH), LENGTH);
        }
    }
    lw_cost_of_lookup = actual;
}

static size_t computed;

static uint16_t scrambled(uint16_t key) { return (uint16_t)(key * 40503U + 1); }

/* Stops early, as the careful copy does. */
static size_t scramble(char *out, const void *const *in, size_t i, size_t count, lw_mode mode)
{
    for (const size_t end = lw_fewer(i + 100, count); i < end; i++, computed++)
        ((uint16_t *)out)[i] = scrambled(((const uint16_t *)in[0])[i & lw_index_mask(mode, 0)]);
    return i;
}

TEST(a_table_is_filled_once_it_would_have_paid)
{
    enum { VALUES = 1 << 16, LENGTH = 1003 };
    static lw_table table;
    generator g = {2};
    uint16_t keys[LENGTH], results[LENGTH + 1];
    for (size_t done = LENGTH; done < (size_t)3 * VALUES; done += LENGTH) {
        for (size_t i = 0; i < LENGTH; i++)
            results[i] = keys[i] = (uint16_t)random_below(&g, VALUES);
        results[LENGTH] = 7;
        lw_look_up(results, (const void *[]){done % 2 ? keys : results}, LENGTH, 0, &table,
                   scramble);
        for (size_t i = 0; i < LENGTH; i++)
            assert_int_equal(results[i], scrambled(keys[i]));
        assert_int_equal(results[LENGTH], 7);
        assert_int_equal(computed, done < VALUES ? done : VALUES / LENGTH * LENGTH + VALUES);
    }
    const uint16_t pattern[] = {5, 5};
    lw_look_up(results, (const void *[]){pattern}, LENGTH, 1, &table, scramble);
    for (size_t i = 0; i < LENGTH; i++)
        assert_int_equal(results[i], scrambled(5));
}

/* A mosaic asks for whole rows of any length. ASan stops an aligned_alloc of a part of a line. */
TEST(scratch_may_have_any_size)
{
    enum { SIZE = (1 << 20) + 12 };
    char *scratch = lw_scratch(SIZE);
    assert_non_null(scratch);
    assert_int_equal((uintptr_t)scratch % LINE, 0);
    scratch[SIZE - 1] = 7;
    assert_ptr_equal(lw_scratch(SIZE), scratch);
    assert_int_equal(scratch[SIZE - 1], 7);
}

MAIN_ACROSS_ISAS(RUN(a_lone_step_serves_each_broadcast), RUN(bites_cover_a_row_and_no_more),
                 RUN(the_kind_of_divider_changes_no_bits),
                 RUN(the_cost_of_a_lookup_changes_no_bits),
                 RUN(a_table_is_filled_once_it_would_have_paid), RUN(scratch_may_have_any_size))
