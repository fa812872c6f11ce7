/* An ACLNN program in the common part of C11 and C++11, as one written for the NPU would be. */
#include <dlfcn.h>
#include <stdio.h>

#include "../op_api/aclnn_asin_with_agent.h"
#include "acl/acl.h"
#include "aclnn_atan_grad.h"
#include "aclnnop/aclnn_sin.h"
#include "aclnnop/level2/aclnn_acosh.h"
#include "opdev/op_errno.h"

#define CHECK(condition) \
    if (!(condition))    \
    return printf("failed: %s\n", #condition), 1

int main(void)
{
    aclrtStream stream = NULL;
    void *memory = NULL;
    float values[2] = {1, 2};
    int64_t count = 2;
    CHECK(aclInit(NULL) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS &&
          aclrtCreateStream(&stream) == ACL_SUCCESS);
    CHECK(!aclrtMalloc(&memory, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(!aclrtMemcpy(memory, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE));
#ifdef __cplusplus
    aclTensor *x = aclCreateTensor(&count, 1, aclDataType::ACL_FLOAT, nullptr, 0,
                                   aclFormat::ACL_FORMAT_ND, &count, 1, memory);
#else
    aclTensor *x = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, memory);
#endif
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    CHECK(aclnnAtanGradGetWorkspaceSize(x, NULL, x, &size, &executor) == ACLNN_ERR_PARAM_NULLPTR);
    CHECK(aclnnInplaceSinGetWorkspaceSize(x, &size, &executor) == OK);
    CHECK(!aclnnInplaceSin(NULL, size, executor, stream) && !aclrtSynchronizeStream(stream));
    CHECK(!aclrtMemcpy(values, sizeof values, memory, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST));
    CHECK(values[0] == 0.841470957F && values[1] == 0.909297407F);

    /* Every library name must lead to the one runtime that is already running. */
    const char *names[] = {"libacl_rt.so", "libopapi.so", "libcust_opapi.so"};
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(names[i], RTLD_LAZY);
        CHECK(library && dlsym(library, "aclCreateTensor") ==
                             dlsym(dlopen(NULL, RTLD_LAZY), "aclCreateTensor"));
    }

    aclError (*release)(void *) = &aclrtFree;
    CHECK(!aclDestroyTensor(x) && !release(memory) && !aclrtDestroyStream(stream) &&
          !aclrtResetDevice(0) && !aclFinalize());
    return 0;
}
