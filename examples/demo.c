/* An ordinary ACLNN program: five operators, their first results, and their speed. */
#include <stdio.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_acosh.h"
#include "aclnnop/aclnn_asin_with_agent.h"
#include "aclnnop/aclnn_atan_grad.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/aclnn_sinh.h"

enum { COUNT = 1 << 16, REPEATS = 2000 };

static void check(int status)
{
    if (status != ACL_SUCCESS) {
        fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
        exit(1);
    }
}

/* start, start + 0.25, start + 0.5, start + 0.75, over and over, in device memory. */
static aclTensor *create_tensor(float start, void **memory)
{
    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = start + (float)(i % 4) / 4;
    check(aclrtMalloc(memory, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemcpy(*memory, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE));
    int64_t shape = COUNT;
    return aclCreateTensor(&shape, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &shape, 1, *memory);
}

/* Phase one checks and plans; phase two runs. Lanewise never asks for a workspace. */
#define SHOW(label, Name, ...)                                                                 \
    do {                                                                                       \
        for (int i = -1; i < REPEATS; i++) {                                                   \
            if (i == 0) /* the first call on a GPU compiles a kernel */                        \
                check(aclrtRecordEvent(start, stream));                                        \
            uint64_t workspace_size = 0;                                                       \
            aclOpExecutor *executor = NULL;                                                    \
            check(Name##GetWorkspaceSize(__VA_ARGS__, out, &workspace_size, &executor));       \
            check(Name(NULL, workspace_size, executor, stream));                               \
        }                                                                                      \
        float ms = 0, y[4];                                                                    \
        check(aclrtRecordEvent(end, stream));                                                  \
        check(aclrtSynchronizeStream(stream));                                                 \
        check(aclrtEventElapsedTime(&ms, start, end));                                         \
        check(aclrtMemcpy(y, sizeof y, memory[2], sizeof y, ACL_MEMCPY_DEVICE_TO_HOST));       \
        printf("%-16s%12.8f%12.8f%12.8f%12.8f%9.3f ns per element\n", label, y[0], y[1], y[2], \
               y[3], 1e6 * ms / REPEATS / COUNT);                                              \
    } while (0)

int main(void)
{
    aclrtStream stream = NULL;
    aclrtEvent start = NULL, end = NULL;
    check(aclInit(NULL));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));
    check(aclrtCreateEvent(&start));
    check(aclrtCreateEvent(&end));
    void *memory[3];
    aclTensor *x = create_tensor(0, &memory[0]), *w = create_tensor(1, &memory[1]),
              *out = create_tensor(0, &memory[2]);

    printf("%s, %d f32 elements: x = 0, 0.25, 0.5, 0.75, ... and w = x + 1\n", aclrtGetSocName(),
           COUNT);
    SHOW("sin(x)", aclnnSin, x);
    SHOW("sinh(x)", aclnnSinh, x);
    SHOW("asin(x)", aclnnAsinWithAgent, x);
    SHOW("acosh(w)", aclnnAcosh, w);
    SHOW("w / (1 + x*x)", aclnnAtanGrad, x, w);

    aclTensor *tensors[3] = {x, w, out};
    for (int i = 0; i < 3; i++) {
        check(aclDestroyTensor(tensors[i]));
        check(aclrtFree(memory[i]));
    }
    check(aclrtDestroyEvent(start));
    check(aclrtDestroyEvent(end));
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
    return 0;
}
