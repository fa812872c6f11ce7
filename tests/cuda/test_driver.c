/* ACL's runtime over the stand-in for the CUDA driver. Each test has a process of its own, since what
 * is loaded stays loaded. */
#include <cuda.h>
#include <dlfcn.h>
#include <sys/stat.h>

#include "fake_driver.h"
#include "lanewise/l0.h"
#include "support/apart.h"

enum { N = 1000, BYTES = N * sizeof(float) };

static aclrtStream stream;
static float *device, *pinned, host[N];
static aclTensor *tensor;

static int set_up(int id)
{
    int status = aclrtSetDevice(id);
    status = status ? status : aclrtCreateStream(&stream);
    status = status ? status : aclrtMalloc((void **)&device, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    status = status ? status : aclrtMallocHost((void **)&pinned, BYTES);
    for (int i = 0; i < N; i++)
        host[i] = 3;
    tensor = aclCreateTensor((int64_t[]){N}, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, (int64_t[]){N},
                             1, device);
    return status ? status : aclrtMemcpy(device, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
}

static int negate(aclrtStream on)
{
    return call_entry(entry_named("InplaceNeg"), (argument[]){{tensor}}, on);
}

static float first_on_device(void)
{
    assert_ok(aclrtMemcpy(host, BYTES, device, BYTES, ACL_MEMCPY_DEFAULT));
    assert_true(host[0] == host[N - 1]);
    return host[0];
}

APART(the_cpu_never_touches_cuda)
{
    assert_ok(aclInit(NULL) || set_up(0) || negate(stream) || aclrtSynchronizeDevice());
    assert_string_equal(aclrtGetSocName(), "LanewiseCPU");
    assert_true(first_on_device() == -3);
    assert_ok(aclrtResetDevice(0) || aclFinalize());
    assert_int_equal(fake_calls("cuInit"), 0);
}

APART(gpus_follow_the_cpu)
{
    uint32_t count = 0;
    size_t available = 0, total = 0;
    assert_ok(aclrtGetDeviceCount(&count) || aclrtSetDevice(2) ||
              aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_true(count == 3 && total == (size_t)1 << 36);
    assert_refused(aclrtSetDevice(3), ACL_ERROR_RT_INVALID_DEVICEID, "number of devices is 3");
    assert_ok(set_up(2) || negate(stream) || aclrtSynchronizeStream(stream)); /* newer than NVRTC */
    assert_true(first_on_device() == -3);
    CUcontext left = NULL;
    assert_ok(cuCtxGetCurrent(&left));
    assert_null(left);
}

APART(copies_go_between_any_two_devices)
{
    float *blocks[3];
    for (int id = 0; id < 3; id++) {
        assert_ok(set_up(id));
        blocks[id] = device;
    }
    for (int from = 0; from < 3; from++)
        for (int to = (from + 1) % 3; to != from; to = (to + 1) % 3) {
            int32_t can = 0;
            const int byte = 1 + 3 * from + to;
            assert_ok(aclrtDeviceCanAccessPeer(&can, from, to) || aclrtSetDevice(from) ||
                      aclrtDeviceEnablePeerAccess(to, 0) || aclrtDeviceEnablePeerAccess(to, 0));
            assert_ok(
                aclrtMemset(blocks[from], BYTES, byte, BYTES) ||
                aclrtMemcpy(blocks[to], BYTES, blocks[from], BYTES, ACL_MEMCPY_DEVICE_TO_DEVICE) ||
                aclrtMemcpy(host, BYTES, blocks[to], BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
            assert_true(can == 1 && ((char *)host)[BYTES - 1] == byte);
        }
    assert_int_equal(fake_calls("cuCtxEnablePeerAccess"), 2);
}

APART(a_variable_moves_a_program_to_the_gpu)
{
    setenv("ASCEND_RT_VISIBLE_DEVICES", "1", 1);
    uint32_t count = 0;
    assert_ok(aclInit(NULL) || aclrtGetDeviceCount(&count) || set_up(0) || negate(NULL) ||
              aclrtSynchronizeStream(NULL));
    assert_true(count == 1 && first_on_device() == -3 && fake_calls("cuLaunchKernel") == 1);
    assert_string_equal(aclrtGetSocName(), "Emulated GPU 0");
    assert_ok(negate(stream) || aclrtResetDevice(0));
    assert_int_equal(fake_pending_work(), 0);
    assert_ok(aclrtDestroyStream(stream) || aclrtFree(device) || aclrtFreeHost(pinned) ||
              aclFinalize());
    assert_int_equal(fake_objects(), 1); /* the default stream */
}

APART(only_what_acl_promises_to_wait_for_is_waited_for)
{
    aclrtStreamStatus status = ACL_STREAM_STATUS_RESERVED;
    assert_ok(set_up(1) || negate(stream) || aclrtSynchronizeStream(NULL));
    assert_true(first_on_device() == 3); /* neither the default stream nor a plain copy waits */
    pinned[0] = 0;
    assert_ok(aclrtMemcpyAsync(pinned, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_true(pinned[0] == 0);
    fake_stall(true);
    assert_ok(aclrtStreamQuery(stream, &status));
    assert_int_equal(status, ACL_STREAM_STATUS_NOT_READY);
    assert_refused(aclrtSynchronizeStreamWithTimeout(stream, 2), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
                   "2 ms");
    assert_refused(aclrtSynchronizeDeviceWithTimeout(0), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "0 ms");
    fake_stall(false);
    assert_ok(aclrtSynchronizeDeviceWithTimeout(60000));
    assert_true(pinned[0] == -3);

    assert_ok(negate(stream) ||
              aclrtMemcpyAsync(host, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_true(host[0] == 3); /* pageable memory is done at once */
    assert_ok(negate(stream) || aclrtDestroyStream(stream));
    assert_true(first_on_device() == -3);
    assert_ok(aclrtMemset(device, BYTES, 0, BYTES) || aclrtMemset(pinned, BYTES, 0, BYTES));
    assert_true(first_on_device() == 0 && pinned[N - 1] == 0);
    assert_ok(
        aclrtMemcpy2d(device, 40, (float[]){1, 2, 3, 4}, 8, 8, 2, ACL_MEMCPY_HOST_TO_DEVICE) ||
        aclrtMemcpy(host, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_true(host[1] == 2 && host[2] == 0 && host[11] == 4);
}

APART(events_order_streams_and_devices)
{
    aclrtStream second = NULL, on_cpu = NULL;
    aclrtEvent start = NULL, end = NULL;
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
    float ms = 0;
    assert_ok(aclrtSetDevice(0) || aclrtCreateStream(&on_cpu) || set_up(1) ||
              aclrtCreateStream(&second));
    assert_ok(aclrtCreateEvent(&start) || aclrtCreateEvent(&end) || aclrtSynchronizeEvent(end));
    assert_ok(aclrtRecordEvent(start, stream) || negate(stream) || aclrtRecordEvent(end, stream));
    fake_stall(true);
    assert_ok(aclrtQueryEventStatus(end, &status));
    assert_int_equal(status, ACL_EVENT_RECORDED_STATUS_NOT_READY);
    assert_ok(aclrtStreamWaitEvent(second, end) ||
              aclrtMemcpyAsync(pinned, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, second) ||
              aclrtSynchronizeStream(second) || aclrtEventElapsedTime(&ms, start, end));
    assert_true(pinned[0] == -3 && ms > 0);

    assert_refused(aclrtRecordEvent(end, on_cpu), ACL_ERROR_RT_STREAM_CONTEXT, "device 1",
                   "device 0");
    assert_ok(negate(stream) || aclrtRecordEvent(end, stream) ||
              aclrtStreamWaitEvent(on_cpu, end) || aclrtSetDevice(0));
    assert_true(first_on_device() == 3); /* from the CPU's context */
}

APART(kernels_are_kept_by_structure)
{
    assert_ok(set_up(1));
    for (int64_t count = 100; count <= N; count += 300) {
        aclTensor *part = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, N - count, ACL_FORMAT_ND,
                                          (int64_t[]){N}, 1, device);
        aclScalar *factor = scalar_of(T_F32, (number){(long double)count, 0});
        assert_ok(call_entry(entry_named("InplaceMuls"), (argument[]){{part}, {factor}}, stream) ||
                  aclDestroyTensor(part) || aclDestroyScalar(factor));
    }
    assert_ok(aclrtMemcpyAsync(host, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_true(host[0] == 3000 && host[N - 1] == 3.0F * 100 * 400 * 700 * 1000);
    assert_true(fake_calls("cuModuleLoadData") == 1 && fake_calls("cuLaunchKernel") == 4);
}

APART(a_driver_that_does_not_start_leaves_the_cpu)
{
    uint32_t count = 0;
    fake_fail("cuInit", 0, CUDA_ERROR_NO_DEVICE);
    assert_refused(aclrtSetDevice(1), ACL_ERROR_RT_INVALID_DEVICEID,
                   "cuInit gave CUDA_ERROR_OTHER (the stand-in's reason)");
    assert_ok(aclrtGetDeviceCount(&count) || set_up(0) || negate(stream));
    assert_int_equal(count, 1);
}

APART(a_missing_nvrtc_is_named)
{
    setenv("FAKE_DRIVER_VERSION", "11080", 1);
    assert_ok(set_up(1));
    assert_refused(negate(stream), ACLNN_ERR_RUNTIME_ERROR, "aclnnInplaceNeg",
                   "NVRTC cannot be loaded");
}

/* A toolkit whose NVRTC is the stand-in, under the name of an older one that is not on the path. */
APART(nvrtc_off_the_path_needs_its_builtins)
{
    if (dlopen("libnvrtc.so.12", RTLD_LAZY))
        return; /* a real one, which rightly wins */
    char home[] = "/tmp/lanewise-XXXXXX", folder[64], file[96];
    assert_non_null(mkdtemp(home));
    snprintf(folder, sizeof folder, "%s/lib64", home);
    snprintf(file, sizeof file, "%s/libnvrtc.so.12", folder);
    assert_ok(mkdir(folder, 0700) || symlink(FAKE_NVRTC, file));
    setenv("CUDA_HOME", home, 1);
    setenv("FAKE_DRIVER_VERSION", "12040", 1);
    assert_ok(set_up(1));
    assert_refused(negate(stream), ACLNN_ERR_RUNTIME_ERROR, home, "libnvrtc-builtins.so.13.0");
    assert_ok(unlink(file) || rmdir(folder) || rmdir(home));
}

APART(failures_give_their_cause)
{
    void *memory = NULL;
    assert_ok(set_up(1));
    assert_refused(aclrtMalloc(&memory, (size_t)1 << 40, ACL_MEM_MALLOC_HUGE_FIRST),
                   ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory");
    setenv("FAKE_NVRTC_FAILS", "1", 1);
    assert_refused(negate(stream), ACLNN_ERR_RUNTIME_ERROR, "NVRTC_ERROR_COMPILATION",
                   "the compiler's complaint");
    unsetenv("FAKE_NVRTC_FAILS");
    fake_fail("cuLaunchKernel", 0, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    assert_refused(negate(stream), ACLNN_ERR_RUNTIME_ERROR, "cuLaunchKernel gave");
    assert_ok(negate(stream));
    fake_fail("cuStreamSynchronize", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_refused(aclrtSynchronizeStream(stream), ACL_ERROR_RT_AICORE_EXCEPTION,
                   "CUDA_ERROR_ILLEGAL_ADDRESS", "LANEWISE_CHECK");
}

/* Into the first element, from a view of the others that is long enough to be split. */
static int sum_long_row(void)
{
    const int64_t stored = N, side = N / 2;
    aclTensor *row = aclCreateTensor((int64_t[]){side, side}, 2, ACL_FLOAT, (int64_t[]){1, 1}, 1,
                                     ACL_FORMAT_ND, &stored, 1, device);
    aclTensor *sum =
        aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &stored, 1, device);
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwSum(lwContiguous(e, row), lwAllAxes(), false), sum);
    assert_ok(lwFinish(e, &(uint64_t){0}, &e));
    const int status = lwRun(NULL, 0, e, stream);
    assert_ok(aclDestroyTensor(row) || aclDestroyTensor(sum));
    return status;
}

APART(split_rows_give_their_scratch_back)
{
    assert_ok(set_up(1) || sum_long_row() || aclrtSynchronizeStream(stream));
    assert_int_equal(fake_calls("cuLaunchKernel"), 2);
    assert_ok(aclrtMemcpy(host, BYTES, device, BYTES, ACL_MEMCPY_DEFAULT));
    assert_true(host[0] == 0.75F * N * N);
    const int objects = fake_objects();
    for (int launch = 0; launch < 2; launch++) {
        fake_fail("cuLaunchKernel", launch, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
        assert_refused(sum_long_row(), ACLNN_ERR_RUNTIME_ERROR, "cuLaunchKernel gave");
        assert_ok(aclrtSynchronizeStream(stream));
        assert_int_equal(fake_objects(), objects);
    }
}

static int failing_turn;

/* The overlap makes the operator take scratch memory. */
static int whole_program(void)
{
    aclrtEvent event = NULL;
    int status = set_up(1);
    aclTensor *ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = aclCreateTensor((int64_t[]){N - 1}, 1, ACL_FLOAT, NULL, i, ACL_FORMAT_ND,
                                  (int64_t[]){N}, 1, device);
    status = status ? status : aclrtCreateEvent(&event);
    status = status ? status
                    : call_entry(entry_named("Neg"), (argument[]){{ends[0]}, {ends[1]}}, stream);
    status = status ? status : aclrtRecordEvent(event, stream);
    status = status ? status : aclrtSynchronizeEvent(event);
    const char *message = aclGetRecentErrMsg();
    assert_true(!status ||
                (message && (strstr(message, "CUDA_ERROR_OTHER") || strstr(message, "no GPU"))));
    const bool failed = !fake_failure_is_due();
    fake_fail(NULL, -1, 0);
    assert_ok((event && aclrtDestroyEvent(event)) || (stream && aclrtDestroyStream(stream)) ||
              (device && aclrtFree(device)) || (pinned && aclrtFreeHost(pinned)));
    assert_in_range(fake_objects(), 0, 1);
    assert_true(status || !failed || fake_calls("cuDriverGetVersion"));
    return failed;
}

static void fail_one_call(void)
{
    fake_fail(NULL, failing_turn, CUDA_ERROR_UNKNOWN);
    puts(whole_program() ? "failed" : "finished");
}

TEST(any_driver_call_may_fail)
{
    outcome o;
    do {
        o = run_apart(fail_one_call);
        assert_exited_well(&o);
        failing_turn++;
    } while (!strstr(o.out, "finished"));
    assert_true(failing_turn > 20);
}

APART(the_checker_works_on_a_gpu)
{
    setenv("LANEWISE_CHECK", "1", 1);
    assert_ok(set_up(1) || negate(stream));
    assert_refused(aclrtMemcpy(host, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST),
                   ACL_ERROR_RT_PARAM_INVALID, "aclrtSynchronizeStream");
    assert_ok(aclrtMemcpyAsync(pinned, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream) ||
              aclrtSynchronizeStream(stream));
    assert_true(pinned[N - 1] == -3 && first_on_device() == -3);
    assert_ok(aclrtSetDevice(0));
    assert_refused(negate(NULL), ACLNN_ERR_RUNTIME_ERROR, "another device");
}

MAIN(RUN(the_cpu_never_touches_cuda), RUN(gpus_follow_the_cpu),
     RUN(copies_go_between_any_two_devices), RUN(a_variable_moves_a_program_to_the_gpu),
     RUN(only_what_acl_promises_to_wait_for_is_waited_for), RUN(events_order_streams_and_devices),
     RUN(kernels_are_kept_by_structure), RUN(a_driver_that_does_not_start_leaves_the_cpu),
     RUN(a_missing_nvrtc_is_named), RUN(nvrtc_off_the_path_needs_its_builtins),
     RUN(failures_give_their_cause), RUN(split_rows_give_their_scratch_back),
     RUN(any_driver_call_may_fail), RUN(the_checker_works_on_a_gpu))
