/* Random numbers at L0: Philox's known answers, and the same bits by every path. python/tests/test_random.py
 * has the streams and the distributions. */
#include "l0/draws.h"
#include "support/testing.h"

static int word(aclOpExecutor *e, uint64_t value) { return lw_constant(e, &value, LW_I64); }

/* These are the generator's published known answers, and what cuRAND's header gives. */
TEST(philox_gives_its_known_answers)
{
    static const struct {
        uint64_t low, high, key;
        uint32_t words[4];
    } ANSWERS[] = {
        {0, 0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {UINT64_MAX, UINT64_MAX, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {0x85a308d3243f6a88,
         0x0370734413198a2e,
         0x299f31d0a4093822,
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
    for (int isa = 0; isa < isa_count(); isa++) {
        use_isa(isa);
        for (size_t i = 0; i < COUNT(ANSWERS); i++) {
            view out = dense_view(T_U32, SHAPE(4));
            aclOpExecutor *chain = lwBegin(), *e = lw_executor_of(chain);
            const lw_counters counters = {lw_index(e, 1, out.shape.dims), word(e, ANSWERS[i].low),
                                          word(e, ANSWERS[i].high), word(e, ANSWERS[i].key)};
            lwViewCopy((lwValue){chain, lw_draw(e, LW_OP_RandomBits, LW_U32, counters)},
                       out.tensor);
            assert_ok(run_chain(chain));
            assert_memory_equal(out.data, ANSWERS[i].words, sizeof ANSWERS[i].words);
            drop(&out);
        }
    }
}

/* Any row of draws.def, in the library's stream. */
static lwValue draw(lw_op op, int type, shape s, lwValue seed)
{
    aclOpExecutor *e = lw_executor_of(seed.executor);
    const lw_counters counters = lw_counters_in_order(e, s.rank, s.dims, seed.id, word(e, 77));
    return (lwValue){seed.executor, lw_draw(e, op, (lw_dtype)type, counters)};
}

static void write_to(lwValue x, const view *out)
{
    lwViewCopy(x, out->tensor);
    assert_ok(run_chain(x.executor));
}

static void compare_paths(generator *g, lw_op op, int type, shape s)
{
    const int64_t seed = (int64_t)random_below(g, 1 << 30) << 20;
    view expected = dense_view(type, s), tangled = random_view(g, type, s, false);
    use_isa(0);
    assert_ok(lwSetThreads(1));
    write_to(draw(op, type, s, lwInt(lwBegin(), seed)), &expected);

    use_any_isa(g);
    assert_ok(lwSetThreads(1 + (int)random_below(g, 3)));
    write_to(draw(op, type, s, lwInt(lwBegin(), seed)), &tangled);
    assert_same(&tangled, &expected, "%s in another layout", LW_OP_INFO[op].name);

    /* A seed for each element, so that no two share a counter. */
    view seeds = dense_view(T_I64, s), each = dense_view(type, s);
    write_to(lwInt(lwBegin(), seed), &seeds);
    write_to(draw(op, type, s, lwContiguous(lwBegin(), seeds.tensor)), &each);
    assert_same(&each, &expected, "%s with a tensor of seeds", LW_OP_INFO[op].name);

    const int64_t count = count_of(s), skipped = count < 3 ? count : 1 + random_below(g, 3);
    view rest = dense_view(type, SHAPE(count - skipped));
    const lwValue flat = draw(op, type, SHAPE(count), lwInt(lwBegin(), seed));
    write_to(lwSlice(flat, 0, skipped, count - skipped, 1), &rest);
    assert_memory_equal(rest.data, expected.data + skipped * FORMATS[type].size,
                        (size_t)(rest.count * FORMATS[type].size));
    DROP(&expected, &tangled, &seeds, &each, &rest);
}

TEST(bits_do_not_depend_on_layout_threads_or_instruction_set)
{
    generator g = {1};
    for (int round = 0; round < 40; round++) {
        for (lw_op op = LW_OP_RandomBits; lw_is_draw(op); op++) {
            const bool wide = round % 2;
            const int type =
                op == LW_OP_RandomBits ? (wide ? T_U64 : T_U32) : (wide ? T_F64 : T_F32);
            compare_paths(&g, op, type, round < 2 ? SHAPE(3, 40001) : random_shape(&g, 4, 3000));
        }
    }
}

TEST(a_mean_of_draws_is_one_pass_with_no_temporary)
{
    const shape s = SHAPE(100000);
    view stored = dense_view(T_F32, s), fused = dense_view(T_F32, NO_AXES),
         apart = dense_view(T_F32, NO_AXES);
    write_to(draw(LW_OP_Normal, T_F32, s, lwInt(lwBegin(), 1)), &stored);
    write_to(lwMean(lwExp(lwContiguous(lwBegin(), stored.tensor)), lwAllAxes(), false), &apart);

    aclOpExecutor *chain = lwBegin();
    const lwValue z = lwNormal(lwInt(chain, 0), lwInt(chain, 1), lwInt(chain, 1), lwInt(chain, 77),
                               s.dims, 1, ACL_FLOAT);
    lwViewCopy(lwMean(lwExp(z), lwAllAxes(), false), fused.tensor);
    assert_ok(lwFinish(chain, &(uint64_t){0}, &chain));
    assert_int_equal(lw_executor_of(chain)->plans.count, 1);
    assert_int_equal(lw_executor_of(chain)->temporary_bytes, 0);
    assert_ok(lwRun(NULL, 0, chain, NULL));
    assert_same(&fused, &apart, "the fused mean");
    DROP(&stored, &fused, &apart);
}

TEST(uniform_bounds_may_be_in_any_order_and_far_apart)
{
    const double bounds[][2] = {{1, 1.001}, {2, -1}, {-3e38, 3e38}};
    view out = dense_view(T_F32, SHAPE(100000));
    for (size_t i = 0; i < COUNT(bounds); i++) {
        const long double low = (float)bounds[i][0], high = (float)bounds[i][1];
        aclOpExecutor *e = lwBegin();
        write_to(lwUniform(lwFloat(e, bounds[i][0]), lwFloat(e, bounds[i][1]), lwInt(e, 5),
                           lwInt(e, 0), out.shape.dims, 1, ACL_FLOAT),
                 &out);
        long double sum = 0;
        for (int64_t k = 0; k < out.count; k++) {
            const long double share = (get(T_F32, out.data, (size_t)k).re - low) / (high - low);
            assert_true(share >= 0 && share < 1);
            sum += share;
        }
        assert_true(fabsl(sum / out.count - 0.5) < 0.005);
    }
    drop(&out);
}

static aclnnStatus status_of(lwValue x)
{
    return lwFinish(x.executor, &(uint64_t){0}, &(aclOpExecutor *){NULL});
}

TEST(bad_arguments_are_named)
{
    const int64_t dims[] = {2, -1};
    view three = dense_view(T_F32, SHAPE(3));
    aclOpExecutor *e = lwBegin();
    assert_refused(status_of(lwRandomBits(lwInt(e, 0), lwInt(e, 0), dims, 1, ACL_INT16)),
                   ACLNN_ERR_PARAM_INVALID, "lwRandomBits", "dataType is INT16");
    e = lwBegin();
    assert_refused(status_of(lwRandomBits(lwFloat(e, 1), lwInt(e, 0), dims, 1, ACL_INT32)),
                   ACLNN_ERR_PARAM_INVALID, "argument 1 has dtype DOUBLE");
    e = lwBegin();
    assert_refused(status_of(lwRandomBits(lwInt(e, 0), lwInt(e, 0), dims, 2, ACL_INT32)),
                   ACLNN_ERR_PARAM_INVALID, "[2, -1]");
    e = lwBegin();
    assert_refused(status_of(lwRandomBits(lwInt(e, 0), lwInt(e, 0), NULL, 1, ACL_INT32)),
                   ACLNN_ERR_PARAM_NULLPTR, "dims is NULL");
    e = lwBegin();
    const lwValue zero = lwInt(e, 0), wide = lwContiguous(e, three.tensor);
    assert_refused(status_of(lwNormal(zero, wide, zero, zero, dims, 1, ACL_FLOAT)),
                   ACLNN_ERR_PARAM_INVALID, "lwNormal", "argument 2 has shape [3]");
    drop(&three);
}

MAIN_ACROSS_ISAS(RUN(philox_gives_its_known_answers),
                 RUN(bits_do_not_depend_on_layout_threads_or_instruction_set),
                 RUN(a_mean_of_draws_is_one_pass_with_no_temporary),
                 RUN(uniform_bounds_may_be_in_any_order_and_far_apart),
                 RUN(bad_arguments_are_named))
