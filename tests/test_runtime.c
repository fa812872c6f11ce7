/* The ACL runtime: its status codes, and what its calls do. */
#include <pthread.h>
#include <unistd.h>

#include "support/testing.h"

TEST(initialisation_is_counted)
{
    assert_refused(aclInit("/no/such/file.json"), ACL_ERROR_INVALID_FILE, "aclInit",
                   "/no/such/file.json");
    assert_refused(aclInit("/"), ACL_ERROR_INVALID_FILE, "directory");
    assert_refused(aclInit("/no/%s%n"), ACL_ERROR_INVALID_FILE, "/no/%s%n");
    assert_ok(aclInit("/dev/null"));
    assert_refused(aclInit(NULL), ACL_ERROR_REPEAT_INITIALIZE, "already");
    uint64_t left = 0;
    assert_ok(aclFinalizeReference(&left));
    assert_int_equal(left, 1);
    assert_ok(aclnnInit(NULL) || aclnnInit(NULL) || aclnnFinalize() || aclFinalize());
    assert_refused(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE, "aclFinalize");
    assert_ok(aclInit(NULL) || aclFinalizeReference(NULL));

    int32_t version[3];
    aclrtRunMode mode = ACL_DEVICE;
    assert_ok(aclrtGetVersion(version, version + 1, version + 2) || aclrtGetRunMode(&mode));
    assert_true(version[0] == 1 && version[1] == 17 && version[2] == 0 && mode == ACL_HOST);
}

TEST(a_repeated_init_stays_out_of_an_errors_message)
{
    assert_ok(aclInit(NULL));
    aclGetRecentErrMsg();
    for (int i = 0; i < 2; i++) {
        assert_int_equal(aclInit(NULL), ACL_ERROR_REPEAT_INITIALIZE);
        assert_int_equal(aclrtGetRunMode(NULL), ACL_ERROR_INVALID_PARAM);
    }
    assert_string_equal(aclGetRecentErrMsg(),
                        "aclrtGetRunMode: runMode is NULL\naclrtGetRunMode: runMode is NULL");
    assert_ok(aclFinalize());
}

TEST(settings_are_read_as_people_type_them)
{
    setenv("LANEWISE_ISA", " Scalar\r", 1);
    setenv("LANEWISE_THREADS", " 3 ", 1);
    assert_ok(aclInit(NULL));
    assert_string_equal(lwGetIsa(), "scalar");
    assert_int_equal(lwGetThreads(), 3);
    assert_ok(lwSetIsa("AVX-512") || aclFinalize());

    const char *bad[] = {"0", "-1", "2.5", "two", "4x", "1025", "99999999999999999999"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        setenv("LANEWISE_THREADS", bad[i], 1);
        assert_refused(aclInit(NULL), ACL_ERROR_INVALID_PARAM, "LANEWISE_THREADS", bad[i],
                       "1 to 1024");
    }
    setenv("LANEWISE_THREADS", "", 1);
    setenv("LANEWISE_ISA", "avx", 1);
    assert_refused(aclnnInit(NULL), ACL_ERROR_INVALID_PARAM, "LANEWISE_ISA", "\"avx\"", "avx512");
    assert_refused(aclrtSetDevice(0), ACL_ERROR_INVALID_PARAM, "LANEWISE_ISA");
    assert_refused(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE, "no aclInit");
    unsetenv("LANEWISE_ISA");

    const struct {
        const char *list;
        uint32_t count;
    } visible[] = {{"1", 0}, {"0", 1}, {"0,1", 1}, {"1,0", 0}, {"x", 0}, {"0x", 1}, {"", 1}};
    for (size_t i = 0; i < COUNT(visible); i++) {
        setenv("ASCEND_RT_VISIBLE_DEVICES", visible[i].list, 1);
        uint32_t count = 9;
        assert_ok(aclInit(NULL) || aclrtGetDeviceCount(&count));
        assert_int_equal(count, visible[i].count);
        assert_int_equal(aclrtGetSocName() != NULL, count);
        if (!count)
            assert_refused(aclrtSetDevice(0), ACL_ERROR_RT_INVALID_DEVICEID,
                           "ASCEND_RT_VISIBLE_DEVICES");
        assert_ok(aclFinalize());
    }
}

static int threads_with(const char *ours, const char *openmp)
{
    setenv("LANEWISE_THREADS", ours, 1);
    setenv("OMP_NUM_THREADS", openmp, 1);
    assert_ok(aclInit(NULL));
    const int count = lwGetThreads();
    assert_ok(aclFinalize());
    return count;
}

TEST(openmps_limit_is_the_default)
{
    const char *const sevens[] = {"7", " 7 ", "7\r", "7,2", "7 , 2,1", "+7", "007"};
    for (size_t i = 0; i < COUNT(sevens); i++)
        assert_int_equal(threads_with("", sevens[i]), 7);
    assert_int_equal(threads_with("", "1"), 1);
    assert_int_equal(threads_with("", "99999999999999999999"), 1024);
    assert_int_equal(threads_with("3", "7"), 3);
    assert_ok(lwSetThreads(0));
    assert_int_equal(lwGetThreads(), 7);
    aclnnFinalize();

    const int usual = threads_with("", "");
    const char *const ignored[] = {"0", "-777", "777x", "777.5", "777 2", "many", ",777", " "};
    for (size_t i = 0; i < COUNT(ignored); i++)
        assert_int_equal(threads_with("", ignored[i]), usual);
    unsetenv("OMP_NUM_THREADS");
}

static void *device_status(void *status)
{
    int32_t id = 0;
    *(aclError *)status = aclrtGetDevice(&id);
    return NULL;
}

TEST(contexts_belong_to_the_thread)
{
    int32_t id = -1;
    aclrtStream stream = NULL, other = NULL;
    aclrtContext standard = NULL, own = NULL;
    assert_refused(aclrtGetDevice(&id), ACL_ERROR_RT_CONTEXT_NULL, "aclrtSetDevice");
    assert_refused(aclrtCreateStream(&stream), ACL_ERROR_RT_CONTEXT_NULL, "aclrtCreateStream");
    assert_refused(aclrtSetDevice(-1), ACL_ERROR_RT_INVALID_DEVICEID, "-1");
    assert_refused(aclrtSetDevice(1), ACL_ERROR_RT_INVALID_DEVICEID, "deviceId is 1");
    assert_ok(aclrtSetDevice(0) || aclrtSetDevice(0) || aclrtGetDevice(&id) ||
              aclrtGetCurrentContext(&standard));
    assert_int_equal(id, 0);

    pthread_t thread;
    aclError elsewhere = 0;
    assert_ok(pthread_create(&thread, NULL, device_status, &elsewhere) ||
              pthread_join(thread, NULL));
    assert_int_equal(elsewhere, ACL_ERROR_RT_CONTEXT_NULL);
    assert_null(aclGetRecentErrMsg()); /* that message was the other thread's */

    assert_refused(aclrtDestroyContext(standard), ACL_ERROR_RT_PARAM_INVALID, "default");
    assert_ok(aclrtCreateStream(&stream) || aclrtCreateContext(&own, 0) ||
              aclrtCreateStreamWithConfig(&other, 0, ACL_STREAM_FAST_SYNC));
    assert_refused(aclrtDestroyStream(stream), ACL_ERROR_RT_STREAM_CONTEXT, "belongs");
    assert_ok(aclrtSynchronizeStream(stream) || aclrtDestroyStreamForce(other) ||
              aclrtDestroyContext(own));
    assert_refused(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL, "no context");
    assert_refused(aclrtSetCurrentContext(own), ACL_ERROR_RT_INVALID_HANDLE, "context");

    assert_ok(aclrtSetCurrentContext(standard) || aclrtResetDevice(0) ||
              aclrtSynchronizeDeviceWithTimeout(-1) || aclrtResetDevice(0));
    assert_refused(aclrtGetDevice(&id), ACL_ERROR_RT_CONTEXT_NULL, "no context");
    assert_ok(aclrtDestroyStream(stream)); /* after the reset, as llama.cpp does */
    assert_refused(aclrtDestroyStream(stream), ACL_ERROR_RT_INVALID_HANDLE, "not a live stream");
    assert_refused(aclrtDestroyStream(NULL), ACL_ERROR_INVALID_PARAM, "stream is NULL");
    assert_ok(aclrtSetDevice(0) || aclrtSetDevice(0) || aclrtResetDeviceForce(0));
    assert_refused(aclrtGetDevice(&id), ACL_ERROR_RT_CONTEXT_NULL, "no context");
}

TEST(streams_and_events)
{
    aclrtStream stream = NULL;
    aclrtEvent start = NULL, end = NULL, untimed = NULL;
    aclrtStreamStatus progress = ACL_STREAM_STATUS_RESERVED;
    aclrtEventRecordedStatus recorded = 0;
    float ms = 0;
    assert_ok(aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
              aclrtStreamQuery(stream, &progress));
    assert_int_equal(progress, ACL_STREAM_STATUS_COMPLETE);
    assert_refused(aclrtSynchronizeStreamWithTimeout(stream, -2), ACL_ERROR_RT_PARAM_INVALID,
                   "timeout is -2");

    assert_ok(aclrtCreateEvent(&start) || aclrtCreateEventWithFlag(&end, ACL_EVENT_TIME_LINE) ||
              aclrtCreateEventExWithFlag(&untimed, ACL_EVENT_SYNC));
    assert_ok(aclrtSynchronizeEvent(start) || aclrtQueryEventStatus(untimed, &recorded));
    assert_int_equal(recorded, ACL_EVENT_RECORDED_STATUS_COMPLETE);
    assert_refused(aclrtEventElapsedTime(&ms, start, end), ACL_ERROR_RT_INTERNAL_ERROR,
                   "startEvent");
    assert_ok(aclrtRecordEvent(start, stream) || usleep(2000) || aclrtRecordEvent(end, NULL) ||
              aclrtRecordEvent(untimed, stream));
    assert_ok(aclrtStreamWaitEvent(NULL, start) || aclrtEventElapsedTime(&ms, start, end));
    assert_true(ms >= 2);
    assert_refused(aclrtEventElapsedTime(&ms, start, untimed), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                   "ACL_EVENT_TIME_LINE");
    assert_ok(aclrtResetEvent(start, stream) || aclrtQueryEventStatus(start, &recorded));
    assert_int_equal(recorded, ACL_EVENT_RECORDED_STATUS_NOT_READY);
    assert_refused(aclrtRecordEvent(stream, start), ACL_ERROR_RT_INVALID_HANDLE,
                   "not a live event");
    assert_ok(aclrtDestroyEvent(start) || aclrtDestroyEvent(end) || aclrtDestroyEvent(untimed) ||
              aclrtDestroyStream(stream));
    for (int i = 0; i < 300; i++) /* past the point where handles are reused */
        assert_ok(aclrtCreateEvent(&start) || aclrtRecordEvent(start, NULL) ||
                  aclrtDestroyEvent(start));
    assert_ok(aclrtResetDevice(0));
}

TEST(memory)
{
    void *device = NULL, *host = NULL;
    char back[8] = "";
    assert_refused(aclrtMemcpy(back, 8, "a", 1, ACL_MEMCPY_HOST_TO_HOST), ACL_ERROR_RT_CONTEXT_NULL,
                   "context");
    assert_ok(aclrtSetDevice(0));
    assert_refused(aclrtMalloc(&device, 0, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM,
                   "size is 0");
    assert_refused(aclrtMalloc(NULL, 8, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM,
                   "devPtr");
    assert_refused(aclrtMalloc(&device, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST),
                   ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory");
    assert_ok(aclrtMallocCached(&device, 3 << 20, 77) || aclrtFree(device) ||
              aclrtMallocAlign32(&device, 1, 0) || aclrtFree(device));
    assert_ok(aclrtMalloc(&device, 8, ACL_MEM_MALLOC_NORMAL_ONLY) || aclrtMallocHost(&host, 8));
    assert_int_equal(((uintptr_t)device | (uintptr_t)host) % 128, 0);

    assert_ok(aclrtMemset(device, 64, '-', 64) || aclrtMemsetAsync(host, 8, 0, 8, NULL) ||
              aclrtMemcpy(NULL, 0, NULL, 0, 99));
    assert_ok(aclrtMemcpy2dAsync(device, 4, "ab.cd", 3, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE, NULL));
    assert_ok(aclrtMemcpyAsync(host, 8, device, 7, ACL_MEMCPY_DEVICE_TO_HOST, NULL) ||
              aclrtMemcpy2d(back, 8, host, 8, 8, 1, ACL_MEMCPY_HOST_TO_HOST));
    assert_string_equal(back, "ab--cd-");
    assert_refused(aclrtMemcpy(back, 3, host, 4, ACL_MEMCPY_DEFAULT), ACL_ERROR_RT_PARAM_INVALID,
                   "4 bytes", "destMax");
    assert_refused(aclrtMemcpy(back, 8, NULL, 4, ACL_MEMCPY_DEFAULT), ACL_ERROR_INVALID_PARAM,
                   "src");
    assert_refused(aclrtMemcpy(back, 8, host, 4, ACL_MEMCPY_INNER_DEVICE_TO_DEVICE),
                   ACL_ERROR_INVALID_PARAM, "kind is 6");
    assert_refused(aclrtMemcpyAsync(back, 8, host, 4, ACL_MEMCPY_HOST_TO_HOST, NULL),
                   ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "HOST_TO_HOST");
    assert_refused(aclrtMemset(back, 3, 0, 4), ACL_ERROR_RT_PARAM_INVALID, "maxCount");
    assert_string_equal(back, "ab--cd-");

    size_t available = 0, total = 0;
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_in_range(available, 1, total);
    assert_refused(aclrtFree(host), ACL_ERROR_RT_PARAM_INVALID, "aclrtMalloc");
    assert_refused(aclrtFree(NULL), ACL_ERROR_INVALID_PARAM, "devPtr");
    assert_ok(aclrtFree(device) || aclrtFreeHost(host));
    assert_refused(aclrtFree(device), ACL_ERROR_RT_PARAM_INVALID, "live block");
    assert_ok(aclrtResetDevice(0));
}

static void assert_array(aclnnStatus (*getter)(const aclTensor *, int64_t **, uint64_t *),
                         const aclTensor *t, shape expected)
{
    int64_t *values = NULL;
    uint64_t count = 0;
    assert_ok(getter(t, &values, &count));
    assert_int_equal(count, expected.rank);
    assert_memory_equal(values, expected.dims, count * sizeof *values);
    free(values);
    assert_refused(getter(t, NULL, &count), ACLNN_ERR_PARAM_NULLPTR, "NULL");
}

TEST(tensors_keep_their_description)
{
    char data[2];
    assert_null(aclCreateTensor(NULL, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, data));
    aclTensor *t = aclCreateTensor((int64_t[]){2, 3, 4}, 3, ACL_INT4, NULL, 5, ACL_FORMAT_NCL,
                                   (int64_t[]){29}, 1, data);
    assert_array(aclGetViewStrides, t, SHAPE(12, 4, 1));
    assert_ok(aclInitTensor(t, NULL, 0, ACL_BF16, (int64_t[]){1, 2, 6}, 3, ACL_FORMAT_NHWC, NULL, 0,
                            NULL));
    assert_array(aclGetViewShape, t, SHAPE(2, 3, 4));
    assert_array(aclGetViewStrides, t, SHAPE(1, 2, 6));
    assert_array(aclGetStorageShape, t, SHAPE(29));
    int64_t offset = 0;
    aclFormat layout = 0;
    aclDataType type = 0;
    void *address = NULL;
    assert_ok(aclGetViewOffset(t, &offset) || aclGetFormat(t, &layout) ||
              aclGetDataType(t, &type) || aclGetRawTensorAddr(t, &address));
    assert_true(offset == 3 && layout == ACL_FORMAT_NHWC && type == ACL_BF16 && address == data);
    assert_ok(aclSetRawTensorAddr(t, data + 1) || aclGetRawTensorAddr(t, &address));
    assert_ptr_equal(address, data + 1);

    /* The lists own their members, so a leak or a double free would show under the sanitizers. */
    uint64_t sizes[5];
    aclTensorList *tensors = aclCreateTensorList((const aclTensor *[]){t, NULL}, 2);
    aclScalarList *scalars =
        aclCreateScalarList((const aclScalar *[]){aclCreateScalar(data, ACL_INT16)}, 1);
    aclIntArray *ints = aclCreateIntArray((int64_t[]){1, 2, 3}, 3);
    aclFloatArray *floats = aclCreateFloatArray(NULL, 4);
    aclBoolArray *bools = aclCreateBoolArray((bool[]){true}, 1);
    assert_ok(aclGetTensorListSize(tensors, sizes) || aclGetScalarListSize(scalars, sizes + 1) ||
              aclGetIntArraySize(ints, sizes + 2) || aclGetFloatArraySize(floats, sizes + 3) ||
              aclGetBoolArraySize(bools, sizes + 4));
    assert_memory_equal(sizes, ((uint64_t[]){2, 1, 3, 0, 1}), sizeof sizes);
    assert_ok(aclDestroyTensorList(tensors) || aclDestroyScalarList(scalars) ||
              aclDestroyIntArray(ints) || aclDestroyFloatArray(floats) ||
              aclDestroyBoolArray(bools));
    assert_ok(aclDestroyTensor(NULL) || aclDestroyTensorList(NULL) || aclDestroyScalar(NULL));
    assert_null(aclCreateScalar(data, ACL_STRING));
    assert_null(aclCreateScalar(NULL, ACL_FLOAT));
}

TEST(data_types)
{
    for (int type = 0; type < TYPES; type++)
        assert_int_equal(aclDataTypeSize(FORMATS[type].acl), FORMATS[type].size);
    assert_true(aclDataTypeSize(ACL_STRING) == 0 && aclDataTypeSize(ACL_INT4) == 1 &&
                aclDataTypeSize(ACL_COMPLEX32) == 4);
    for (uint32_t bits = 0; bits < 65536; bits++) {
        float x = aclFloat16ToFloat((aclFloat16)bits), exact = (float)get(T_F16, &bits, 0).re;
        assert_true(same_element(T_F32, &x, &exact));
        float tie = x + (float)ulp_at(T_F16, isfinite(x) ? x : 1) / 2;
        const float near[] = {x,        tie,     nextafterf(tie, 0), nextafterf(tie, tie * 2),
                              x * 1e9F, x / 1e9F};
        for (size_t i = 0; i < COUNT(near); i++) {
            aclFloat16 got = aclFloatToFloat16(near[i]), expected = 0;
            put(T_F16, &expected, 0, (number){near[i], 0});
            assert_true(same_element(T_F16, &got, &expected));
        }
    }
}

TEST(messages_gather_and_keep_the_newest)
{
    for (int id = 1; id <= 500; id++)
        aclrtSetDevice(id);
    const char *text = aclGetRecentErrMsg();
    assert_true(!strncmp(text, "aclrtSetDevice: ", 16) && strstr(text, "is 499,") &&
                strstr(text, "is 500,"));
    assert_null(aclGetRecentErrMsg());
}

MAIN(RUN(initialisation_is_counted), RUN(a_repeated_init_stays_out_of_an_errors_message),
     RUN(settings_are_read_as_people_type_them), RUN(openmps_limit_is_the_default),
     RUN(contexts_belong_to_the_thread), RUN(streams_and_events), RUN(memory),
     RUN(tensors_keep_their_description), RUN(data_types), RUN(messages_gather_and_keep_the_newest))
