/* Right ACLNN programs, for checking.py. Prints each one's microseconds a turn. */
#include <stdio.h>
#include <time.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_sin.h"

enum { MOST = 1 << 22, BYTES = sizeof(float) * 2 * MOST };
typedef enum { CALL, CALL_AND_WAIT, STRIDED, WHOLE, PINNED } program;

static aclrtStream stream;
static float host[MOST], *pinned;

static void check(int status)
{
    if (status) {
        fprintf(stderr, "%s\n", aclGetRecentErrMsg());
        exit(1);
    }
}

static aclTensor *create(int64_t count, int64_t stride, void **memory)
{
    check(aclrtMalloc(memory, (size_t)(count * stride) * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST));
    return aclCreateTensor(&count, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND,
                           &(int64_t){count * stride}, 1, *memory);
}

static void run(program kind, int64_t count, long turns)
{
    const size_t size = (size_t)count * sizeof(float);
    void *memory[2];
    aclTensor *x = create(count, 1, &memory[0]),
              *y = create(count, kind == STRIDED ? 2 : 1, &memory[1]);
    check(aclrtMemcpy(memory[0], size, host, size, ACL_MEMCPY_HOST_TO_DEVICE));
    for (long turn = 0; turn < turns; turn++) {
        uint64_t workspace = 0;
        aclOpExecutor *e = NULL;
        check(kind == PINNED &&
              aclrtMemcpyAsync(memory[0], size, pinned, size, ACL_MEMCPY_HOST_TO_DEVICE, stream));
        check(aclnnSinGetWorkspaceSize(x, y, &workspace, &e) || aclnnSin(NULL, 0, e, stream));
        check(kind == PINNED &&
              aclrtMemcpyAsync(pinned, size, memory[1], size, ACL_MEMCPY_DEVICE_TO_HOST, stream));
        check(kind != CALL && aclrtSynchronizeStream(stream));
    }
    check(aclrtSynchronizeStream(stream) ||
          aclrtMemcpy(host, size, memory[1], size, ACL_MEMCPY_DEVICE_TO_HOST));
    check(aclDestroyTensor(x) || aclDestroyTensor(y) || aclrtFree(memory[0]) ||
          aclrtFree(memory[1]));
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(void)
{
    static const char *const NAMES[] = {"sin", "sin and wait", "sin into every second element",
                                        "allocate, copy in, sin, wait, copy out, free",
                                        "pinned copy in, sin, pinned copy out, wait"};
    const int64_t counts[] = {8, 4096, MOST};
    check(aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
          aclrtMallocHost((void **)&pinned, BYTES));
    for (int i = 0; i < MOST; i++)
        host[i] = pinned[i] = 1;
    for (program kind = CALL; kind <= PINNED; kind++) {
        for (int i = 0; i < 3; i++) {
            const long turns = (kind >= WHOLE ? 40000000 : 200000000) / (counts[i] + 1000) + 10;
            const double start = microseconds();
            for (long turn = 0; turn < (kind == WHOLE ? turns : 1); turn++)
                run(kind, counts[i], kind == WHOLE ? 1 : turns);
            printf("%s\t%lld\t%g\n", NAMES[kind], (long long)counts[i],
                   (microseconds() - start) / (double)turns);
        }
    }
    check(aclrtFreeHost(pinned) || aclrtDestroyStream(stream) || aclrtResetDevice(0) ||
          aclFinalize());
    return 0;
}
