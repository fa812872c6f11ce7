/* Virtual memory, with and without LANEWISE_CHECK. CMake also runs it on the emulated GPU. */
#include "support/apart.h"

enum { N = 16, BYTES = N * sizeof(float), REFUSED = ACL_ERROR_RT_PARAM_INVALID };

static aclrtPhysicalMemProp prop = {.memAttr = ACL_HBM_MEM_HUGE,
                                    .location = {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
static size_t unit;
static char *base;
static aclrtDrvMemHandle one, two; /* of so many units */
static aclrtStream stream;
static float host[N];

/* Reserves as llama.cpp does: far more than it uses, and no multiple of anything. */
static void set_up(void)
{
    assert_ok(aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream));
    assert_ok(
        aclrtMemGetAllocationGranularity(&prop, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED, &unit));
    assert_ok(aclrtMallocPhysical(&one, 1, &prop, 0) ||
              aclrtMallocPhysical(&two, 2 * unit, &prop, 0));
    assert_ok(aclrtReserveMemAddress((void **)&base, ((size_t)1 << 34) + 1, 0, NULL, 1));
    assert_int_equal((uintptr_t)base % unit, 0);
    assert_ok(aclrtMapMem(base, unit, 0, one, 0) || aclrtMapMem(base + unit, 2 * unit, 0, two, 0));
    for (int i = 0; i < N; i++)
        host[i] = (float)i;
}

static int upload(char *to)
{
    return aclrtMemcpy(to, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
}

static int download(const char *from, size_t size)
{
    return aclrtMemcpy(host, BYTES, from, size, ACL_MEMCPY_DEVICE_TO_HOST);
}

static int negate(char *data, int64_t count, int64_t stride)
{
    aclTensor *t = aclCreateTensor(&count, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND,
                                   (int64_t[]){count * stride}, 1, data);
    const int status = call_entry(entry_named("InplaceNeg"), (argument[]){{t}}, stream);
    assert_ok(aclDestroyTensor(t));
    return status;
}

static void span_and_move_mappings(void)
{
    set_up();
    char *seam = base + unit - BYTES / 2;
    assert_ok(upload(seam) || negate(seam, N, 1) || negate(seam, N / 2, 2));
    assert_ok(aclrtSynchronizeStream(stream) || download(seam, BYTES));
    for (int i = 0; i < N; i++)
        assert_true(host[i] == (float)(i % 2 ? -i : i));

    /* The contents go with the handle, which may show in two places. */
    assert_ok(aclrtUnmapMem(base + unit) || aclrtMapMem(base + 4 * unit, 2 * unit, 0, two, 0) ||
              aclrtMapMem(base + 8 * unit, 2 * unit, 0, two, 0));
    assert_ok(aclrtMemset(base + 8 * unit, 4, 0, 4) || aclrtFreePhysical(two));
    assert_ok(aclrtUnmapMem(base + 8 * unit) || download(base + 4 * unit, BYTES / 2));
    assert_true(host[0] == 0 && host[1] == -9 && host[2] == 10);

    assert_ok(aclrtResetDevice(0) || aclrtDestroyStream(stream)); /* llama.cpp's order */
    assert_ok(aclrtUnmapMem(base) || aclrtUnmapMem(base + 4 * unit) || aclrtFreePhysical(one) ||
              aclrtReleaseMemAddress(base) || aclFinalize());
}

static void misuse(void)
{
    set_up();
    void *p = NULL;
    assert_refused(aclrtMallocPhysical(&p, 0, &prop, 0), 100000, "size is 0");
    assert_refused(aclrtMallocPhysical(&p, unit, NULL, 0), 100000, "prop is NULL");
    assert_refused(aclrtMallocPhysical(&p, unit, &prop, 1), 100000, "flags is 1");
    assert_refused(aclrtMallocPhysical(&p, SIZE_MAX, &prop, 0), 207001, "out of memory");
    assert_refused(aclrtMallocPhysical(&p, (size_t)1 << 60, &prop, 0), 207001, "out of memory");
    assert_refused(aclrtMallocPhysical(&p, unit, &(aclrtPhysicalMemProp){0}, 0), 100000,
                   "location.type");
    prop.location.id = 99;
    assert_refused(aclrtMemGetAllocationGranularity(&prop, 0, &unit), 107001, "is 99");
    assert_refused(aclrtMemGetAllocationGranularity(&prop, 2, &unit), 100000, "option is 2");
    assert_refused(aclrtReserveMemAddress(&p, (size_t)1 << 60, 0, NULL, 0), 207001,
                   "out of memory");
    assert_refused(aclrtReserveMemAddress(&p, unit, 3, NULL, 0), 100000, "alignment is 3");
    assert_refused(aclrtReserveMemAddress(&p, unit, 0, base, 0), 100000, "expectPtr");

    char *last = base + ((size_t)1 << 34);
    assert_refused(aclrtMapMem(base + 2 * unit, unit, 0, one, 0), REFUSED, "mapped already");
    assert_refused(aclrtMapMem(last + 64, unit, 0, one, 0), REFUSED, "granularity");
    assert_refused(aclrtMapMem(last, 2 * unit, 0, two, 0), REFUSED, "reservation ends");
    assert_refused(aclrtMapMem(last, unit, 0, two, 0), REFUSED, "whole handle");
    assert_refused(aclrtMapMem(last, unit, unit, two, 0), 100000, "offset");
    assert_refused(aclrtMapMem(host, unit, 0, one, 0), REFUSED, "aclrtReserveMemAddress");
    assert_refused(aclrtMapMem(last, unit, 0, host, 0), 107017, "live handle");
    assert_refused(aclrtUnmapMem(base + 2 * unit), REFUSED, "start of a mapping");
    assert_refused(aclrtUnmapMem(last), REFUSED, "start of a mapping");
    assert_refused(aclrtReleaseMemAddress(base + unit), REFUSED, "start of its reservation");
    assert_refused(aclrtReleaseMemAddress(base), REFUSED, "aclrtUnmapMem first");
    assert_refused(aclrtFree(base), REFUSED, "start of");
    assert_ok(aclrtFreePhysical(one));
    assert_refused(aclrtFreePhysical(one), 107017, "live handle");
    assert_ok(aclrtUnmapMem(base) || aclrtUnmapMem(base + unit) || aclrtReleaseMemAddress(base));
    assert_refused(aclrtReleaseMemAddress(base), REFUSED, "live range");

    assert_refused(aclrtDeviceCanAccessPeer(&(int32_t){0}, 0, 0), 100000, "the device itself");
    assert_refused(aclrtDeviceEnablePeerAccess(99, 0), 107001, "is 99");
}

/* As static destructors do. */
static void release_after_the_end(void)
{
    set_up();
    assert_ok(aclrtResetDevice(0) || aclFinalize());
    assert_ok(aclrtUnmapMem(base) || aclrtUnmapMem(base + unit) || aclrtFreePhysical(one) ||
              aclrtFreePhysical(two) || aclrtReleaseMemAddress(base));
}

static outcome run_well(void (*program)(void), const char *check)
{
    setenv("LANEWISE_CHECK", check, 1);
    outcome o = run_apart(program);
    assert_exited_well(&o);
    return o;
}

TEST(tensors_and_copies_span_mappings)
{
    run_well(span_and_move_mappings, "0");
    assert_string_equal(run_well(span_and_move_mappings, "1").err, "");
}

TEST(mappings_outlive_aclFinalize)
{
    run_well(release_after_the_end, "0");
    run_well(release_after_the_end, "1");
}

TEST(misuse_is_refused)
{
    run_well(misuse, "0");
    run_well(misuse, "1");
}

/* Handle `one` shows at two addresses. */
static void negate_in_child(void)
{
    assert_ok(negate(base, N, 1) || aclrtSynchronizeStream(stream));
    assert_ok(download(base + 4 * unit, BYTES));
    assert_true(host[3] == -3);
}

static void fork_with_mappings(void)
{
    set_up();
    assert_ok(aclrtMapMem(base + 4 * unit, unit, 0, one, 0) || upload(base));
    const outcome o = run_apart(negate_in_child);
    assert_exited_well(&o);
    assert_ok(download(base, BYTES));
    assert_true(host[3] == 3);
}

TEST(a_forked_child_has_memory_of_its_own)
{
    if (getenv("ASCEND_RT_VISIBLE_DEVICES")) /* CUDA does not survive a fork */
        skip();
    run_well(fork_with_mappings, "0");
    run_well(fork_with_mappings, "1");
}

static void make_mistakes(void)
{
    set_up();
    char *seam = base + unit - BYTES / 2, *edge = base + 3 * unit - BYTES;
    assert_ok(aclrtMemset(seam, BYTES, 0, BYTES - 4) || upload(edge));
    assert_refused(negate(seam, N, 1), 361001, "byte 28 of physical allocation 2");
    assert_refused(negate(edge, N + 1, 1), 361001, "reservation 3", "is not mapped");
    assert_refused(upload(edge + 4), REFUSED, "is not mapped", "aclrtMapMem");
    assert_refused(upload(base - 4), REFUSED, "goes outside it", "aclrtReserveMemAddress");
    assert_ok(upload(seam) || negate(seam, N, 1));
    assert_refused(download(base + unit, 4), REFUSED, "aclrtSynchronizeStream");
    assert_refused(aclrtUnmapMem(base + unit), REFUSED, "unmaps physical allocation 2");
    assert_ok(aclrtSynchronizeStream(stream) || aclrtUnmapMem(base + unit));
    assert_refused(negate(seam, N, 1), 361001, "is not mapped");
    assert_ok(aclrtFreePhysical(two) || aclFinalize());
}

TEST(check_mode_names_mistakes)
{
    const outcome o = run_well(make_mistakes, "1");
    assert_non_null(strstr(o.err, "leak: physical allocation 1"));
    assert_null(strstr(o.err, "leak: physical allocation 2"));
    assert_non_null(strstr(o.err, "call aclrtReleaseMemAddress first"));
}

/* As llama.cpp does once it has freed a back end that made no stream. */
static void go_on_after_a_reset(void)
{
    size_t available = 0, total = 0;
    assert_ok(aclrtSetDevice(0) || aclrtResetDevice(0));
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    assert_ok(aclrtMalloc((void **)&base, BYTES, ACL_MEM_MALLOC_HUGE_FIRST) || upload(base));
    assert_ok(aclrtMemset(base, 4, 0x3f, 4) || download(base, BYTES) || aclrtSynchronizeDevice());
    assert_true(host[0] == 0x1.7e7e7ep-1F);
    assert_ok(aclrtResetDevice(0) || aclrtFree(base));
}

TEST(memory_calls_outlive_a_reset)
{
    run_well(go_on_after_a_reset, "0");
    setenv("LANEWISE_CHECK", "1", 1);
    assert_non_null(
        strstr(run_apart(go_on_after_a_reset).err,
               "lanewise: aclrtGetMemInfo: this thread has no context, since device 0"));
}

MAIN(RUN(tensors_and_copies_span_mappings), RUN(mappings_outlive_aclFinalize),
     RUN(a_forked_child_has_memory_of_its_own), RUN(misuse_is_refused),
     RUN(check_mode_names_mistakes), RUN(memory_calls_outlive_a_reset))
