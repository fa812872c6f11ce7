/* Each allocation and each thread start of a whole program fails in turn, in each mode. The program
 * gets an error with a message, or the right result. Under AddressSanitizer, nothing may leak. */
#include <ftw.h>

#include "l0/binding.h"
#include "support/along.h"
#include "support/apart.h"
#include "support/faults.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_do_recoverable_leak_check() 0 // NOLINT(bugprone-reserved-identifier)
#endif

enum { ROWS = 1000, COLUMNS = 500, CELLS = ROWS * COLUMNS + 1, BYTES = CELLS * sizeof(float) };

static long turn;
static int64_t rows;
static struct {
    aclrtContext context;
    aclrtStream streams[2];
    aclrtEvent event;
    float *cells, *row, *pinned;
    aclTensor *tensors[3];
    aclTensorList *list;
    aclScalar *scalar;
    aclOpExecutor *repeated;
    int64_t *dims;
} own;

#define TRY(call)         \
    do {                  \
        if (call)         \
            return false; \
    } while (0)

static aclTensor *tensor_at(float *data, int64_t height, int64_t offset)
{
    return aclCreateTensor((int64_t[]){height, COLUMNS}, 2, ACL_FLOAT, NULL, offset, ACL_FORMAT_ND,
                           (int64_t[]){CELLS}, 1, data);
}

/* A temporary, scratch space, threads, a copy for an overlap, and two streams. */
static bool work(void)
{
    uint64_t size = 0;
    const size_t bytes = (size_t)(rows * COLUMNS + 1) * sizeof(float);
    TRY(aclInit(NULL) || aclrtCreateContext(&own.context, 0) || aclrtCreateEvent(&own.event));
    TRY(aclrtCreateStream(&own.streams[0]) || aclrtCreateStream(&own.streams[1]));
    TRY(aclrtMalloc((void **)&own.cells, bytes, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMallocHost((void **)&own.pinned, bytes));
    TRY(aclrtMalloc((void **)&own.row, COLUMNS * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST));
    TRY(!(own.tensors[0] = tensor_at(own.cells, rows, 0)) ||
        !(own.tensors[1] = tensor_at(own.cells, rows, 1)));
    TRY(!(own.tensors[2] = tensor_at(own.row, 1, 0)) ||
        !(own.scalar = aclCreateScalar(&(float){3}, ACL_FLOAT)));
    TRY(!(own.list = aclCreateTensorList(NULL, 0)) ||
        aclGetViewShape(own.tensors[0], &own.dims, &size));
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        own.pinned[i] = (float)(i % 5);
    TRY(aclrtMemcpyAsync(own.cells, bytes, own.pinned, bytes, ACL_MEMCPY_HOST_TO_DEVICE,
                         own.streams[0]));
    TRY(aclnnInplaceFillScalarGetWorkspaceSize(own.tensors[2], own.scalar, &size, &own.repeated));
    TRY(aclSetAclOpExecutorRepeatable(own.repeated) ||
        aclnnInplaceFillScalar(NULL, 0, own.repeated, own.streams[0]));

    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, own.tensors[0]), row = lwSquare(lwContiguous(e, own.tensors[2]));
    for (int i = 0; i < 200; i++)
        x = lwNeg(x);
    lwViewCopy(lwMul(x, row), own.tensors[1]);
    TRY(lwFinish(e, &size, &e) || lwRun(NULL, 0, e, own.streams[0]));
    TRY(aclrtRecordEvent(own.event, own.streams[0]) ||
        aclrtStreamWaitEvent(own.streams[1], own.event));
    TRY(aclrtMemcpyAsync(own.pinned, bytes, own.cells, bytes, ACL_MEMCPY_DEVICE_TO_HOST,
                         own.streams[1]) ||
        aclrtSynchronizeStream(own.streams[1]));
    for (size_t i = 1; i < bytes / sizeof(float); i++)
        assert_true(own.pinned[i] == (float)((i - 1) % 5 * 9));
    return true;
}

static void starve(void)
{
    setenv("LANEWISE_THREADS", "4", 1);
    allocations = 0;
    failing_allocation = turn;
    const bool done = work();
    failing_allocation = -1;
    const char *message = aclGetRecentErrMsg();
    assert_true(done || (message && strstr(message, "out of memory")));
    puts(allocations <= turn ? "finished" : done ? "survived" : "refused");

    assert_ok(own.context && aclrtSynchronizeDevice());
    free(own.dims);
    assert_ok((own.repeated && aclDestroyAclOpExecutor(own.repeated)) ||
              aclDestroyScalar(own.scalar) || aclDestroyTensorList(own.list));
    for (int i = 0; i < 3; i++)
        assert_ok(aclDestroyTensor(own.tensors[i]) ||
                  (i < 2 && own.streams[i] && aclrtDestroyStream(own.streams[i])));
    assert_ok((own.cells && aclrtFree(own.cells)) || (own.row && aclrtFree(own.row)) ||
              (own.pinned && aclrtFreeHost(own.pinned)));
    assert_ok((own.event && aclrtDestroyEvent(own.event)) ||
              (own.context && aclrtDestroyContext(own.context)) || aclFinalize());
    memset(&own, 0, sizeof own);
    assert_false(__lsan_do_recoverable_leak_check());
}

static void try_every_turn(int least_refusals, int least_survivals)
{
    int refusals = 0, survivals = 0;
    outcome o;
    for (turn = 0; o = run_apart(starve), !strstr(o.out, "finished"); turn++) {
        assert_exited_well(&o);
        assert_null(strstr(o.err, "leak"));
        refusals += strstr(o.out, "refused") != NULL;
        survivals += strstr(o.out, "survived") != NULL;
    }
    assert_exited_well(&o);
    assert_true(refusals >= least_refusals && survivals >= least_survivals);
}

TEST(by_default)
{
    const bool emulated =
        getenv("ASCEND_RT_VISIBLE_DEVICES"); /* and so slow, and without threads */
    rows = emulated ? 4 : ROWS;
    try_every_turn(30, emulated ? 0 : 3);
}

static int erase(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return (void)status, (void)type, (void)walk, remove(path);
}

TEST(with_the_checker_and_every_report)
{
    char folder[] = "/tmp/lanewise-XXXXXX", trace[64];
    assert_non_null(mkdtemp(folder));
    snprintf(trace, sizeof trace, "%s/trace.json", folder);
    setenv("LANEWISE_CHECK", "1", 1);
    setenv("LANEWISE_TRACE", trace, 1);
    setenv("LANEWISE_DUMP", folder, 1);
    setenv("ASCEND_GLOBAL_LOG_LEVEL", "0", 1);
    setenv("ASCEND_PROCESS_LOG_PATH", folder, 1);
    rows = 4;
    try_every_turn(50, 1);
    assert_ok(nftw(folder, erase, 4, FTW_DEPTH));
}

/* Steps before it move the places at which the executor's lists grow. */
static aclnnStatus plan_rows(const view *x, const view *y, const struct along *op, int steps_before)
{
    aclOpExecutor e = {0};
    lw_begin_in(&e, "plan_rows");
    lwValue v = lwContiguous(&e, x->tensor);
    for (int i = 0; i < steps_before; i++)
        v = lwAdd(
            lwReshape(lwReshape(v, (int64_t[]){24, 1, 1}, 1 + (uint64_t)i % 3), x->shape.dims, 2),
            lwFloat(&e, i));
    v = lwMul(lwSlice(op->apply(v, lwAxis(1), true, 3), 0, 3, 4, -1), v);
    lwViewCopy(lwSqrt(lwSum(lwPermute(v, (lwAxes){2, {1, 0}}), lwAxis(1), false)), y->tensor);
    const aclnnStatus status = lw_finish(&e, &(uint64_t){0}, &(aclOpExecutor *){NULL});
    lw_free_lists(&e);
    return status;
}

TEST(while_folds_and_views_are_planned)
{
    view x = dense_view(T_F64, SHAPE(4, 6)), y = dense_view(T_F64, SHAPE(6));
    for (int trial = 0; trial < ALONG_COUNT * 8; trial++) {
        for (turn = 0;; turn++) {
            allocations = 0;
            failing_allocation = turn;
            const aclnnStatus status = plan_rows(&x, &y, &ALONGS[trial / 8], trial % 8);
            failing_allocation = -1;
            if (allocations <= turn) {
                assert_ok(status);
                break;
            }
            assert_int_equal(status, ACLNN_ERR_INNER_CREATE_EXECUTOR);
        }
        assert_true(turn > 10);
    }
    DROP(&x, &y);
}

MAIN(RUN(by_default), RUN(with_the_checker_and_every_report),
     RUN(while_folds_and_views_are_planned))
