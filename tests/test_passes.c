/* Graphs take as few passes and as little memory as they can. Linked with the library's objects. */
#include "aclnnop/aclnn_pdist.h"
#include "cpu/stages.h"
#include "l0/views.h"
#include "support/along.h"
#include "support/operations.h"
#include "support/testing.h"

typedef struct {
    int plans, steps;
    int64_t temporary_bytes;
} cost;

static cost cost_of(lwValue result, shape s)
{
    view out = dense_view(type_of(result), s);
    aclOpExecutor *handle = result.executor;
    lwViewCopy(result, out.tensor);
    assert_ok(lwFinish(handle, &(uint64_t){0}, &handle));
    const cost found = {lw_executor_of(handle)->plans.count, lw_executor_of(handle)->steps.count,
                        lw_executor_of(handle)->temporary_bytes};
    assert_ok(aclDestroyAclOpExecutor(handle));
    drop(&out);
    return found;
}

static lwValue written_softmax(const view *input, int64_t axis)
{
    const lwValue x = lwContiguous(lwBegin(), input->tensor),
                  terms = lwExp(lwSub(x, lwMax(x, lwAxis(axis), true)));
    return lwDiv(terms, lwSum(terms, lwAxis(axis), true));
}

TEST(rows_that_fit_the_cache_are_read_once)
{
    view x = dense_view(T_F32, SHAPE(300, 400)), vocabulary = dense_view(T_F32, SHAPE(2, 50257)),
         weight = dense_view(T_F16, SHAPE(400));
    assert_int_equal(cost_of(written_softmax(&x, 1), x.shape).plans, 1);
    assert_int_equal(cost_of(written_softmax(&x, 0), x.shape).plans, 1);
    assert_int_equal(cost_of(written_softmax(&vocabulary, 1), vocabulary.shape).plans, 1);

    /* A layer norm whose axes are dropped and put back. Only the weight's conversion is apart. */
    lwValue a = lwContiguous(lwBegin(), x.tensor);
    const lwValue centred =
        lwSub(a, lwReshape(lwMean(a, lwAxis(1), false), (int64_t[]){300, 1}, 2));
    const lwValue factor =
        lwRsqrt(lwAdd(lwMean(lwSquare(centred), lwAxis(1), false), lwFloat(a.executor, 1e-5)));
    const lwValue normal = lwMul(centred, lwReshape(factor, (int64_t[]){300, 1}, 2));
    const cost norm = cost_of(lwMul(normal, lwContiguous(a.executor, weight.tensor)), x.shape);
    assert_int_equal(norm.plans, 2);
    assert_int_equal(norm.temporary_bytes, 400 * 4);

    a = lwContiguous(lwBegin(), x.tensor);
    const cost distance = cost_of(lwSqrt(lwSum(lwSquare(lwSin(a)), lwAxis(0), false)), SHAPE(400));
    assert_int_equal(distance.plans, 1);
    assert_int_equal(distance.temporary_bytes, 0);
    DROP(&x, &vocabulary, &weight);
}

TEST(longer_rows_keep_only_their_results)
{
    view x = dense_view(T_F32, SHAPE(3, 1000000));
    const cost softmax = cost_of(written_softmax(&x, 1), x.shape);
    assert_int_equal(softmax.plans, 3);
    assert_in_range(softmax.temporary_bytes, 1, 128);
    drop(&x);
}

static lwValue normalised(lwValue x, int round)
{
    return lwDiv(x, lwSum(x, lwAxis(round % 2), true));
}

static lwValue squashed(lwValue x, int round)
{
    (void)round;
    return lwTanh(lwSub(x, lwMean(x, lwAxis(1), true)));
}

static lwValue accumulated(lwValue x, int round) { return lwSin(lwCumSum(x, lwAxis(round % 2))); }

/* Each round needs a pass of its own: it changes the axis, or its rows are too long to revisit. */
TEST(iterations_take_linear_time_and_constant_memory)
{
    enum { ROUNDS = 60, MOST_STEPS_A_ROUND = 12 };
    const struct {
        lwValue (*next)(lwValue, int);
        shape shape;
    } cases[] = {{normalised, SHAPE(300, 400)},
                 {squashed, SHAPE(2, 100000)},
                 {accumulated, SHAPE(300, 400)}};
    generator g = {10};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const shape s = cases[i].shape;
        view x = dense_view(T_F32, s), fused = dense_view(T_F32, s);
        for (int64_t k = 0; k < x.count; k++)
            ((float *)x.data)[k] = (float)random_unit(&g);
        lwValue planned = lwContiguous(lwBegin(), x.tensor),
                whole = lwContiguous(lwBegin(), x.tensor);
        for (int round = 0; round < ROUNDS; round++) {
            planned = cases[i].next(planned, round);
            whole = cases[i].next(whole, round);
        }
        const cost found = cost_of(planned, s);
        assert_in_range(found.steps, ROUNDS, ROUNDS * MOST_STEPS_A_ROUND);
        assert_in_range(found.temporary_bytes, 1, 3 * x.count * 4);
        lwViewCopy(whole, fused.tensor);
        assert_ok(run_chain(whole.executor));
        for (int round = 0; round < ROUNDS; round++) {
            aclOpExecutor *e = lwBegin();
            lwViewCopy(cases[i].next(lwContiguous(e, x.tensor), round), x.tensor);
            assert_ok(run_chain(e));
        }
        assert_same(&fused, &x, "iteration %zu", i);
        DROP(&x, &fused);
    }
}

TEST(all_pairs_are_never_stored)
{
    view x = dense_view(T_F32, SHAPE(5000, 1)), y = dense_view(T_F32, SHAPE(5000));
    aclOpExecutor *e = lwBegin();
    lwValue pairs = lwExp(lwSub(lwContiguous(e, x.tensor), lwContiguous(e, y.tensor)));
    for (int round = 0; round < 12; round++)
        pairs = normalised(pairs, round);
    assert_in_range(cost_of(lwSum(pairs, lwAxis(0), false), y.shape).temporary_bytes, 1, 1 << 20);
    DROP(&x, &y);
}

static size_t scratch_of(const lw_plan *plan)
{
    lw_job job;
    char *memory = aligned_alloc(LINE, lw_stages_size(plan));
    lw_choose_banding(&job.banding, plan, lw_chosen_kernels());
    lw_prepare_stages(&job, memory);
    free(memory);
    return job.scratch_size;
}

TEST(scratch_stays_under_a_mebibyte)
{
    generator g = {9};
    use_widest_isa();
    for (int trial = 0; trial < 4000; trial++) {
        const int64_t rows = 1 + random_below(&g, (int64_t)1 << random_below(&g, 14)),
                      length = 2 + random_below(&g, (int64_t)1 << random_below(&g, 20));
        const int64_t step = 1 + random_below(&g, 2),
                      *strides = trial % 2 ? (int64_t[]){step, rows * step}
                                           : (int64_t[]){length * step, step};
        const struct along *op = &ALONGS[random_below(&g, ALONG_COUNT)];
        const view nowhere = {.type = T_F16 + (int)random_below(&g, 4), .stored = (int64_t)1 << 40};
        view x = view_into(&nowhere, SHAPE(rows, length), strides, 0);
        aclOpExecutor *handle = lwBegin();
        const lwValue result = op->apply(lwContiguous(handle, x.tensor), lwAxis(1), true, 2);
        view y = view_into(&(view){.type = type_of(result), .stored = nowhere.stored},
                           SHAPE(rows, op->reduces ? 1 : length), strides, 0);
        lwViewCopy(result, y.tensor);
        assert_ok(lwFinish(handle, &(uint64_t){0}, &handle));
        const aclOpExecutor *e = lw_executor_of(handle);
        for (lw_plan *plan = e->plans.at; plan < e->plans.at + e->plans.count; plan++) {
            for (int i = 0; i < lw_operands_in(plan); i++)
                plan->operands[i].data = (char *)&g; /* never followed */
            if (plan->kind == LW_ROWS && scratch_of(plan) >= 1 << 20)
                fail_msg("%s of %lld rows of %lld takes %zu bytes", op->name, (long long)rows,
                         (long long)length, scratch_of(plan));
        }
        assert_ok(aclDestroyAclOpExecutor(handle));
        DROP(&x, &y);
    }
}

TEST(distances_within_a_matrix_store_only_their_square)
{
    enum { ROWS = 200 };
    for (int64_t length = 1; length <= 64; length *= 2) {
        view x = dense_view(T_F32, SHAPE(ROWS, length)),
             out = dense_view(T_F32, SHAPE(ROWS * (ROWS - 1) / 2));
        aclOpExecutor *e = NULL;
        assert_ok(aclnnPdistGetWorkspaceSize(x.tensor, 2, out.tensor, &(uint64_t){0}, &e));
        assert_in_range(lw_executor_of(e)->temporary_bytes, 1, sizeof(float[2][ROWS][ROWS]));
        assert_ok(aclDestroyAclOpExecutor(e));
        DROP(&x, &out);
    }
}

TEST(a_reshape_stores_the_result_rather_than_many_operands)
{
    view x = dense_view(T_F32, SHAPE(300, 1, 8)), y = dense_view(T_F32, SHAPE(200, 8));
    aclOpExecutor *e = lwBegin();
    const lwValue pairs = lwSub(lwContiguous(e, x.tensor), lwContiguous(e, y.tensor));
    const lwValue flat = lwReshape(lwSum(lwAbs(pairs), lwAxis(2), false), (int64_t[]){60000}, 1);
    assert_in_range(cost_of(lwSqrt(flat), SHAPE(60000)).temporary_bytes, 0, sizeof(float[61000]));
    DROP(&x, &y);
}

TEST(views_of_steps_cost_no_pass)
{
    view x = dense_view(T_F32, SHAPE(30, 40));
    const lwValue y = lwExp(lwContiguous(lwBegin(), x.tensor));
    const lwValue slope = lwSub(lwSlice(y, 1, 1, 39, 1), lwSlice(y, 1, 0, 39, 1));
    assert_int_equal(
        cost_of(lwReshape(lwPermute(slope, (lwAxes){2, {1, 0}}), (int64_t[]){3, 13, 30}, 3),
                SHAPE(3, 13, 30))
            .plans,
        1);
    drop(&x);
}

MAIN_ACROSS_ISAS(RUN(rows_that_fit_the_cache_are_read_once),
                 RUN(longer_rows_keep_only_their_results), RUN(scratch_stays_under_a_mebibyte),
                 RUN(views_of_steps_cost_no_pass),
                 RUN(iterations_take_linear_time_and_constant_memory),
                 RUN(all_pairs_are_never_stored),
                 RUN(a_reshape_stores_the_result_rather_than_many_operands),
                 RUN(distances_within_a_matrix_store_only_their_square))
