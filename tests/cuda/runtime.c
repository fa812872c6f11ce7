/* What test_driver.c assumes of the driver holds on a real one: copies, fills, streams, events and
 * virtual memory on device 1. Like agree.c, it needs no test library, and runs on the emulator too. */
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_neg.h"

enum { N = 1 << 18, BYTES = N * sizeof(float), TURNS = 21 };

#define EXPECT(fact)                                                            \
    do {                                                                        \
        if (!(fact)) {                                                          \
            const char *message = aclGetRecentErrMsg();                         \
            fprintf(stderr, "not so: %s\n%s\n", #fact, message ? message : ""); \
            exit(1);                                                            \
        }                                                                       \
    } while (0)

static float *device, *pinned, pageable[N];
static aclrtStream first, second;

static aclTensor *view_at(int64_t offset)
{
    return aclCreateTensor((int64_t[]){N - 1}, 1, ACL_FLOAT, NULL, offset, ACL_FORMAT_ND,
                           (int64_t[]){N}, 1, device);
}

/* Each turn moves the elements up by one. They overlap, so that takes scratch memory. */
static void negate_and_shift(aclrtStream stream)
{
    aclTensor *from = view_at(0), *to = view_at(1);
    for (int turn = 0; turn < TURNS; turn++) {
        uint64_t size = 0;
        aclOpExecutor *e = NULL;
        EXPECT(!aclnnNegGetWorkspaceSize(from, to, &size, &e) && !aclnnNeg(NULL, size, e, stream));
    }
    EXPECT(!aclDestroyTensor(from) && !aclDestroyTensor(to));
}

static void check_events(void)
{
    aclrtEvent start = NULL, end = NULL;
    float ms = 0;
    for (int i = 0; i < N; i++)
        pinned[i] = (float)i;
    EXPECT(!aclrtCreateEvent(&start) && !aclrtCreateEvent(&end));
    EXPECT(!aclrtMemcpyAsync(device, BYTES, pinned, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, first));
    EXPECT(!aclrtRecordEvent(start, first));
    negate_and_shift(first);
    EXPECT(!aclrtRecordEvent(end, first) && !aclrtStreamWaitEvent(second, end));
    EXPECT(!aclrtMemcpyAsync(pinned, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, second));
    EXPECT(!aclrtSynchronizeStreamWithTimeout(second, 60000));
    for (int i = TURNS; i < N; i++)
        EXPECT(pinned[i] == (float)(TURNS - i));
    EXPECT(!aclrtEventElapsedTime(&ms, start, end) && ms > 0);
    EXPECT(!aclrtDestroyEvent(start) && !aclrtDestroyEvent(end));
}

static void check_copies(void)
{
    negate_and_shift(first);
    EXPECT(!aclrtMemcpyAsync(pageable, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, first));
    EXPECT(pageable[N - 1] == N - 1 - 2 * TURNS); /* pageable memory needs no wait */
    EXPECT(!aclrtMemset(device, BYTES, 0, BYTES) && !aclrtMemset(pinned, BYTES, 0, BYTES));
    EXPECT(!aclrtMemcpy2d(device, 40, (float[]){1, 2, 3, 4}, 8, 8, 2, ACL_MEMCPY_HOST_TO_DEVICE));
    EXPECT(!aclrtMemcpy(pageable, BYTES, device, BYTES, ACL_MEMCPY_DEVICE_TO_HOST));
    EXPECT(pageable[1] == 2 && pageable[2] == 0 && pageable[11] == 4 && pinned[N - 1] == 0);
}

/* The other checks, on memory that is half in one mapping and half in the next. */
static void check_mappings(void)
{
    aclrtPhysicalMemProp prop = {.location = {1, ACL_MEM_LOCATION_TYPE_DEVICE}};
    size_t unit = 0;
    char *base = NULL;
    EXPECT(!aclrtMemGetAllocationGranularity(&prop, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM, &unit));
    EXPECT(unit >= BYTES && !aclrtReserveMemAddress((void **)&base, 2 * unit + 1, 0, NULL, 1));
    for (size_t i = 0; i < 2; i++) {
        aclrtDrvMemHandle handle = NULL;
        EXPECT(!aclrtMallocPhysical(&handle, unit, &prop, 0));
        EXPECT(!aclrtMapMem(base + i * unit, unit, 0, handle, 0) && !aclrtFreePhysical(handle));
    }
    device = (float *)(base + unit - BYTES / 2);
    check_events();
    check_copies();
    EXPECT(!aclrtUnmapMem(base) && !aclrtUnmapMem(base + unit) && !aclrtReleaseMemAddress(base));
}

int main(void)
{
    size_t available = 0, total = 0;
    void *too_much = NULL;
    EXPECT(!aclInit(NULL) && !aclrtSetDevice(1));
    EXPECT(!aclrtCreateStream(&first) && !aclrtCreateStream(&second));
    EXPECT(!aclrtGetMemInfo(ACL_HBM_MEM, &available, &total) && available <= total);
    EXPECT(aclrtMalloc(&too_much, 2 * total, ACL_MEM_MALLOC_HUGE_FIRST) ==
           ACL_ERROR_RT_MEMORY_ALLOCATION);
    EXPECT(!aclrtMalloc((void **)&device, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    EXPECT(!aclrtMallocHost((void **)&pinned, BYTES));
    check_events();
    check_copies();
    EXPECT(!aclrtSynchronizeDeviceWithTimeout(60000) && !aclrtFree(device));
    check_mappings();
    EXPECT(!aclrtFreeHost(pinned));
    EXPECT(!aclrtDestroyStream(first) && !aclrtDestroyStream(second));
    EXPECT(!aclrtResetDevice(1) && !aclFinalize());
    puts("The runtime is right.");
    return 0;
}
