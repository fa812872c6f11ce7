/* A few calls, for python/tests/test_reports.py to read the log, trace and dump of. It fails if a
 * result is wrong. Every tensor starts as 0, 1, 2, ... */
#include <stdio.h>

#include "support/entries.h"
#include "support/numbers.h"

enum { CELLS = 1 << 20 };
static char host[CELLS * 4];

static aclTensor *tensor(int type, const int64_t *dims, uint64_t rank, const int64_t *strides,
                         aclFormat format)
{
    void *memory = NULL;
    for (size_t i = 0; i < 64; i++)
        put(type, host, i, (number){(long double)i, -(long double)i});
    if (aclrtMalloc(&memory, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemcpy(memory, sizeof host, host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE))
        return NULL;
    return aclCreateTensor(dims, rank, FORMATS[type].acl, strides, 0, format, (int64_t[]){CELLS}, 1,
                           memory);
}

#define MATRIX(type, ...) \
    tensor(type, (int64_t[]){2, 3}, 2, (int64_t[]){__VA_ARGS__}, ACL_FORMAT_ND)
#define CALL(Name, ...) call_entry(entry_named(#Name), (argument[]){__VA_ARGS__}, NULL)

int main(void)
{
    int failed = aclInit(NULL) || aclrtSetDevice(0);
    aclTensor *sum = MATRIX(T_F32, 3, 1),
              *large = tensor(T_F32, (int64_t[]){CELLS}, 1, NULL, ACL_FORMAT_NCHW);
    aclTensor *empty = tensor(T_F32, (int64_t[]){0, 2}, 2, NULL, ACL_FORMAT_ND);
    failed = failed || CALL(Sin, {MATRIX(T_I8, 1, 2)}, {MATRIX(T_BF16, 4, 1)}) ||
             CALL(Add, {sum}, {MATRIX(T_F16, 0, 1)}, {aclCreateScalar(&(double){2.5}, ACL_DOUBLE)},
                  {sum}) ||
             CALL(InplaceNeg, {large}) || CALL(InplaceSin, {empty}) ||
             !CALL(AtanGrad, {sum}, {large}, {sum});
    for (int type = 0; type < TYPES; type++)
        failed = failed || CALL(InplaceCopy, {MATRIX(type, 3, 1)}, {MATRIX(type, 1, 2)});
    void *address = NULL;
    float last = 0;
    failed = failed || aclrtSynchronizeDevice() || aclGetRawTensorAddr(sum, &address) ||
             aclrtMemcpy(&last, 4, (float *)address + 5, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    if (failed || last != 10)
        return fprintf(stderr, "wrong: %s\n", aclGetRecentErrMsg()), 1;
    return 0;
}
