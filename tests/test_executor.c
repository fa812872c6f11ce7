/* An executor's life, and what it allocates. This test is linked with the library's objects, and
 * with the allocator wrapped. */
#include <pthread.h>

#include "l0/executor.h"
#include "support/faults.h"
#include "support/testing.h"

static aclOpExecutor *prepared(const view *x, const view *y)
{
    uint64_t size = 1;
    aclOpExecutor *e = NULL;
    assert_ok(aclnnSinGetWorkspaceSize(x->tensor, y->tensor, &size, &e));
    assert_int_equal(size, 0);
    return e;
}

TEST(phase_two_runs_once_and_needs_no_handles)
{
    view x = VIEW_OF(T_F32, 1), y = dense_view(T_F32, x.shape);
    aclOpExecutor *e = prepared(&x, &y);
    assert_true(is_untouched(&y));
    aclDestroyTensor(x.tensor);
    x.tensor = NULL;
    assert_ok(aclnnAcosh(NULL, 0, e, NULL)); /* the name need not match */
    assert_holds(y, 0.841470957);
    assert_refused(aclnnSin(NULL, 0, e, NULL), ACLNN_ERR_PARAM_INVALID, "has been run");

    assert_refused(aclnnSin(NULL, 8, prepared(&y, &y), NULL), ACLNN_ERR_PARAM_NULLPTR,
                   "workspace is NULL");
    assert_refused(aclnnSin(NULL, 0, prepared(&y, &y), &(int64_t[8]){0}), ACLNN_ERR_RUNTIME_ERROR,
                   "not a live stream");
    assert_ok(aclDestroyAclOpExecutor(prepared(&y, &y)));
    assert_refused(aclDestroyAclOpExecutor(NULL), ACLNN_ERR_INNER_NULLPTR, "executor is NULL");
    assert_refused(aclSetAclOpExecutorRepeatable(NULL), ACLNN_ERR_INNER_NULLPTR,
                   "executor is NULL");
    assert_holds(y, 0.841470957);
    DROP(&x, &y);
}

TEST(a_spent_executor_does_not_stand_for_a_later_one)
{
    view x = VIEW_OF(T_F32, 1), y = dense_view(T_F32, x.shape);
    aclOpExecutor *others[200];
    /* With more and more in use, it comes from each of the library's stores in turn. */
    for (size_t held = 0; held < COUNT(others); held++) {
        aclOpExecutor *spent = prepared(&x, &x);
        assert_ok(aclDestroyAclOpExecutor(spent));
        for (int later = 1; later < 128; later++) {
            aclOpExecutor *next = prepared(&x, &y);
            assert_refused(aclnnSin(NULL, 0, spent, NULL), ACLNN_ERR_PARAM_INVALID, "has been run");
            assert_true(aclSetAclOpExecutorRepeatable(spent) && aclDestroyAclOpExecutor(spent) &&
                        aclSetTensorAddr(spent, 0, x.tensor, NULL));
            assert_ok(aclDestroyAclOpExecutor(next));
        }
        others[held] = prepared(&x, &y);
    }
    assert_true(is_untouched(&y));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_ok(aclnnSin(NULL, 0, others[i], NULL));
    assert_holds(y, 0.841470957);
    DROP(&x, &y);
}

TEST(a_finished_chain_does_not_reach_into_the_next)
{
    view x = VIEW_OF(T_F32, 3), y = dense_view(T_F32, x.shape), z = dense_view(T_F32, x.shape);
    aclOpExecutor *finished = lwBegin();
    const lwValue stale = lwContiguous(finished, x.tensor);
    lwViewCopy(stale, x.tensor);
    assert_ok(run_chain(finished));

    aclOpExecutor *next = lwBegin();
    lwViewCopy(lwNeg(lwContiguous(next, x.tensor)), y.tensor);
    lwViewCopy(stale, z.tensor);
    assert_int_equal(lwDataType(stale), ACL_DT_UNDEFINED);
    assert_refused(run_chain(finished), ACLNN_ERR_PARAM_INVALID, "already been finished");
    assert_ok(run_chain(next));
    assert_holds(y, -3);
    assert_true(is_untouched(&z));

    next = lwBegin();
    assert_refused((lwAdd(lwContiguous(next, x.tensor), stale), run_chain(next)),
                   ACLNN_ERR_PARAM_INVALID, "not a value of this chain");
    DROP(&x, &y, &z);
}

TEST(empty_tensors_need_no_data)
{
    view x = dense_view(T_I8, SHAPE(3, 0)), y = dense_view(T_F32, x.shape);
    assert_ok(aclSetRawTensorAddr(x.tensor, NULL) || aclSetRawTensorAddr(y.tensor, NULL));
    assert_ok(aclnnSin(NULL, 0, prepared(&x, &y), NULL));
    assert_refused(CALL(Sin, T(y), T(x)), ACLNN_ERR_PARAM_INVALID, "out has dtype INT8");
    DROP(&x, &y);
}

TEST(a_repeatable_executor_follows_new_addresses)
{
    for (int64_t offset = 0, stride = 1; stride <= 2;
         offset++, stride++) { /* both ways of planning */
        view cells = VIEW_OF(T_F32, 1, 2, 3, 1, 2, 3), out = dense_view(T_F32, SHAPE(2));
        view x = view_into(&cells, SHAPE(2), &stride, offset),
             y = view_into(&out, SHAPE(2), (int64_t[]){1}, 0);
        assert_ok(aclSetRawTensorAddr(x.tensor, NULL));
        aclOpExecutor *e = prepared(&x, &y);
        assert_ok(aclSetAclOpExecutorRepeatable(e) || aclSetAclOpExecutorRepeatable(e));
        assert_refused(aclnnSin(NULL, 0, e, NULL), ACLNN_ERR_PARAM_NULLPTR, "address of self");
        assert_refused(aclSetTensorAddr(e, 2, x.tensor, cells.data), ACLNN_ERR_PARAM_INVALID,
                       "index is 2");
        assert_refused(aclSetTensorAddr(e, 0, cells.tensor, cells.data), ACLNN_ERR_PARAM_INVALID,
                       "not one of the handles");
        assert_ok(aclSetInputTensorAddr(e, 0, x.tensor, cells.data) || aclnnSin(NULL, 0, e, NULL));
        assert_holds(out, offset ? 0.909297407 : 0.841470957, offset ? 0.841470957 : 0.909297407);

        /* Now onto the input's last element, then apart again. */
        aclTensorList *list = aclCreateTensorList((const aclTensor *[]){y.tensor}, 1);
        assert_refused(AclSetDynamicTensorAddr(e, 1, 1, list, NULL), ACLNN_ERR_PARAM_INVALID,
                       "relativeIndex");
        assert_ok(
            aclSetDynamicOutputTensorAddr(e, 0, 0, list, cells.data + 4 * (offset + stride)) ||
            aclnnSin(NULL, 0, e, NULL));
        assert_memory_equal(cells.data + 4 * (offset + stride), out.data, 8);
        memcpy(cells.data, (float[]){3, 3, 3, 3}, 16);
        assert_ok(aclSetRawTensorAddr(y.tensor, out.data) || aclDestroyTensorList(list) ||
                  aclnnSin(NULL, 0, e, NULL));
        assert_holds(out, 0.141120002, 0.141120002);
        assert_ok(aclDestroyAclOpExecutor(e));
        DROP(&cells, &out, &x);
    }
}

/* By each of the three calls that do so. */
static aclnnStatus move(int how, aclOpExecutor *e, const view *v, void *address)
{
    if (how == 0)
        return aclSetRawTensorAddr(v->tensor, address);
    if (how == 1)
        return aclSetTensorAddr(e, 0, v->tensor, address);
    return aclInitTensor(v->tensor, NULL, 0, FORMATS[v->type].acl, NULL, 0, ACL_FORMAT_ND, NULL, 0,
                         address);
}

TEST(a_new_address_between_the_phases_takes_effect)
{
    const int types[] = {T_F32, T_I32}; /* both ways of planning */
    for (int round = 0; round < 6; round++) {
        const int how = round % 3, type = types[round / 3];
        view x = VIEW_OF(type, 1, 1), new_x = VIEW_OF(type, 2, 3, 0),
             y = dense_view(T_F32, x.shape), new_y = dense_view(T_F32, x.shape),
             z = dense_view(T_F32, x.shape);
        aclOpExecutor *first = prepared(&x, &y), *second = prepared(&x, &z);
        assert_ok(move(how, first, &x, new_x.data) || move(how, first, &y, new_y.data));
        assert_ok(aclnnSin(NULL, 0, first, NULL) || aclnnSin(NULL, 0, second, NULL));
        assert_true(is_untouched(&y));
        assert_holds(new_y, 0.909297407, 0.141120002);
        assert_holds(z, 0.909297407, 0.141120002);

        /* Onto the input's last element, which has to be read first. */
        first = prepared(&x, &y);
        assert_ok(move(how, first, &y, new_x.data + 4) || aclnnSin(NULL, 0, first, NULL));
        assert_memory_equal(new_x.data + 4, z.data, 8);

        first = prepared(&x, &y);
        assert_ok(aclSetRawTensorAddr(y.tensor, NULL));
        assert_refused(aclnnSin(NULL, 0, first, NULL), ACLNN_ERR_PARAM_NULLPTR, "address of out");
        first = prepared(&x, &y);
        assert_ok(move(how, first, &x, x.data) || move(how, first, &y, y.data) ||
                  aclnnSin(NULL, 0, first, NULL));
        assert_holds(y, 0.841470957, 0.841470957);
        DROP(&x, &new_x, &y, &new_y, &z);
    }
}

/* The allocator is likely to put the second tensor where the first was. */
TEST(a_destroyed_handles_successor_moves_alone)
{
    view one = VIEW_OF(T_F32, 1), two = VIEW_OF(T_F32, 2), y = dense_view(T_F32, one.shape);
    view first = view_into(&one, one.shape, one.strides, 0);
    assert_ok(aclSetRawTensorAddr(first.tensor, one.data));
    aclOpExecutor *e = prepared(&first, &y);
    drop(&first);
    view second = view_into(&one, one.shape, one.strides, 0);
    assert_ok(aclSetRawTensorAddr(second.tensor, two.data) || aclnnSin(NULL, 0, e, NULL));
    assert_holds(y, 0.841470957);

    failing_allocation = allocations;
    assert_refused(aclSetRawTensorAddr(y.tensor, two.data), ACLNN_ERR_INNER, "out of memory");
    failing_allocation = -1;
    assert_ok(CALL(Sin, T(second), T(y)));
    assert_holds(y, 0.909297407);
    DROP(&one, &two, &y, &second);
}

TEST(many_executors_at_once)
{
    view x = VIEW_OF(T_F64, 1);
    aclOpExecutor *e[1000];
    double expected = 1;
    for (size_t i = 0; i < COUNT(e); i++)
        e[i] = prepared(&x, &x);
    for (size_t i = 0; i < COUNT(e); i++) {
        assert_ok(aclnnSin(NULL, 0, e[i], NULL));
        expected = sin(expected);
    }
    assert_true(fabsl(get(T_F64, x.data, 0).re - expected) < 1e-13);
    drop(&x);
}

TEST(a_warm_call_allocates_nothing_and_a_cold_one_little)
{
    view x = dense_view(T_I8, SHAPE(2000, 2000)), y = dense_view(T_F16, x.shape),
         small = dense_view(T_F32, SHAPE(8));
    view turned = view_into(&x, x.shape, (int64_t[]){1, 2000}, 0);
    view evens = view_into(&y, SHAPE(2000000), (int64_t[]){2}, 0),
         odds = view_into(&y, SHAPE(2000000), (int64_t[]){2}, 1);
    assert_ok(lwSetThreads(1));
    for (int round = 0; round < 2; round++) {
        bytes_allocated = 0;
        assert_ok(CALL(InplaceSin, T(small)) || CALL(Sin, T(turned), T(y)) ||
                  CALL(Sinh, T(evens), T(odds)));
        assert_in_range(bytes_allocated, 0, round ? 0 : 1 << 20);
    }
    DROP(&x, &y, &small, &turned, &evens, &odds);
}

static int nodes_recorded_by(const view *x, const view *y, int64_t axis)
{
    aclOpExecutor *handle = NULL;
    assert_ok(aclnnCumsumGetWorkspaceSize(x->tensor, axis, ACL_FLOAT, y->tensor, &(uint64_t){0},
                                          &handle));
    aclOpExecutor *e = lw_executor_of(handle);
    const int count = e->nodes.count;
    e->nodes.count = 0; /* which phase two does not read, and only recording sets */
    assert_ok(aclnnCumsum(NULL, 0, handle, NULL));
    assert_refused(aclnnCumsum(NULL, 0, handle, NULL), ACLNN_ERR_PARAM_INVALID, "has been run");
    return count;
}

TEST(a_call_that_differs_only_in_addresses_is_recalled)
{
    view a = VIEW_OF(T_F32, 1, 2, 3, 4), b = VIEW_OF(T_F32, 5, 6, 7, 8),
         c = VIEW_OF(T_F32, 0, 0, 0, 0);
    const shape square = SHAPE(2, 2);
    const int64_t by_rows[] = {2, 1};
    view x = view_into(&a, square, by_rows, 0), y = view_into(&b, square, by_rows, 0),
         z = view_into(&c, square, by_rows, 0), over_y = view_into(&b, square, by_rows, 0),
         turned = view_into(&a, square, (int64_t[]){1, 2}, 0);
    assert_true(nodes_recorded_by(&x, &z, 1));
    assert_holds(c, 1, 3, 3, 7);
    assert_false(nodes_recorded_by(&y, &z, 1));
    assert_holds(c, 5, 11, 7, 15);
    assert_false(nodes_recorded_by(&y, &over_y, 1));
    assert_holds(b, 5, 11, 7, 15);
    assert_true(nodes_recorded_by(&x, &z, 0));
    assert_holds(c, 1, 2, 4, 6);
    assert_true(nodes_recorded_by(&turned, &z, 0));
    assert_holds(c, 1, 3, 3, 7);
    DROP(&a, &b, &c, &x, &y, &z, &over_y, &turned);
}

TEST(a_recalled_call_has_its_own_scalars_and_handles)
{
    view x = VIEW_OF(T_F32, 1, 2), y = VIEW_OF(T_F32, 10, 20), z = VIEW_OF(T_F32, 0, 0);
    for (int turn = 0; turn < 600; turn++) { /* more keys than there are memos, each twice over */
        const int factor = turn / 4;
        const view *other = turn % 2 ? &y : &x;
        const int scale = turn % 2 ? 10 : 1;
        aclScalar *alpha = scalar_of(T_F32, (number){factor, 0});
        assert_ok(call_entry(entry_named("Add"),
                             (argument[]){{x.tensor}, {other->tensor}, {alpha}, {z.tensor}}, NULL));
        assert_holds(z, 1 + factor * scale, 2 + 2 * factor * scale);
        aclDestroyScalar(alpha);
    }
    DROP(&x, &y, &z);
}

/* A broadcast step with a temporary, scratch space, threads, and a copy for an overlap. */
static void *run_demanding_chain(void *argument)
{
    const view *v = argument;
    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, v[0].tensor), row = lwSinh(lwContiguous(e, v[1].tensor));
    for (int i = 0; i < 150; i++) /* too many nodes for the executor to keep its lists */
        x = lwNeg(lwNeg(x));
    lwViewCopy(lwMul(lwSin(x), row), v[2].tensor);
    aclnnStatus status = run_chain(e);
    const char *message = aclGetRecentErrMsg();
    return !status ? "done" : message && strstr(message, "out of memory") ? "refused" : "wrong";
}

TEST(running_out_of_memory_is_an_error)
{
    view cells = dense_view(T_F32, SHAPE(500001)), original = dense_view(T_F32, cells.shape);
    view v[3] = {view_into(&cells, SHAPE(1000, 500), (int64_t[]){500, 1}, 0),
                 dense_view(T_F32, SHAPE(500)),
                 view_into(&cells, SHAPE(1000, 500), (int64_t[]){500, 1}, 1)};
    fill_view(&(generator){1}, &original);
    memset(v[1].data, 0x3f, 2000);
    memcpy(cells.data, original.data, (size_t)cells.count * 4);
    assert_string_equal(run_demanding_chain(v), "done");
    view expected = dense_copy(&cells, cells.shape);

    int refusals = 0;
    for (long turn = 1; allocations >= turn - 1 && turn < 1000; turn++) {
        memcpy(cells.data, original.data, (size_t)cells.count * 4);
        assert_ok(
            lwSetThreads(2 + (int)turn / 4)); /* so that some threads are always still to start */
        pthread_t thread;                     /* a new one has no scratch space yet */
        void *outcome = "wrong";
        allocations = 0;
        failing_allocation = turn;
        assert_ok(pthread_create(&thread, NULL, run_demanding_chain, v) ||
                  pthread_join(thread, &outcome));
        failing_allocation = -1;
        long made = allocations;
        assert_string_not_equal(outcome, "wrong");
        bool refused = !strcmp(outcome, "refused");
        assert_same(&cells, refused ? &original : &expected, "allocation %ld", turn);
        refusals += refused;
        allocations = made;
    }
    assert_true(refusals >= 10);
    DROP(&cells, &original, &v[0], &v[1], &v[2], &expected);

    for (long turn = 0; turn < 2; turn++) {
        void *memory = NULL;
        failing_allocation = allocations + turn;
        assert_null(aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
        failing_allocation = allocations + turn;
        assert_refused(aclrtMallocHost(&memory, 8), ACL_ERROR_RT_MEMORY_ALLOCATION,
                       "out of memory");
    }
}

MAIN(RUN(phase_two_runs_once_and_needs_no_handles),
     RUN(a_spent_executor_does_not_stand_for_a_later_one),
     RUN(a_finished_chain_does_not_reach_into_the_next), RUN(empty_tensors_need_no_data),
     RUN(a_repeatable_executor_follows_new_addresses),
     RUN(a_new_address_between_the_phases_takes_effect),
     RUN(a_destroyed_handles_successor_moves_alone), RUN(many_executors_at_once),
     RUN(a_warm_call_allocates_nothing_and_a_cold_one_little),
     RUN(a_call_that_differs_only_in_addresses_is_recalled),
     RUN(a_recalled_call_has_its_own_scalars_and_handles), RUN(running_out_of_memory_is_an_error))
