/* Tensors of more than 2^32 elements in real memory, 8.6 GB of it, through each way of running a plan.
 * Every element is checked. */
#include <stdio.h>
#include <stdlib.h>

#include "support/entries.h"
#include "support/numbers.h"

static const int64_t ROWS = 65537, COLUMNS = 65539;
static uint8_t *x, *y;

static uint8_t pattern(int64_t i) { return (uint8_t)(i ^ i >> 11 ^ (i >> 32) * 77); }

static aclTensor *view(void *data, int64_t row_stride, int64_t column_stride, int64_t offset)
{
    return aclCreateTensor((int64_t[]){ROWS, COLUMNS}, 2, ACL_UINT8,
                           (int64_t[]){row_stride, column_stride}, offset, ACL_FORMAT_ND,
                           (int64_t[]){ROWS * COLUMNS}, 1, data);
}

static bool inverts(const char *what, int64_t row_stride, int64_t column_stride, int64_t offset)
{
    aclTensor *from = view(x, row_stride, column_stride, offset), *to = view(y, COLUMNS, 1, 0);
    int64_t wrong =
        call_entry(entry_named("BitwiseNot"), (argument[]){{from}, {to}}, NULL) ? -1 : 0;
    for (int64_t row = 0; row < ROWS && wrong >= 0; row++)
        for (int64_t column = 0; column < COLUMNS; column++)
            wrong += (y[row * COLUMNS + column] ^
                      pattern(offset + row * row_stride + column * column_stride)) != 0xff;
    printf("%s, %lld elements: %s\n", what, (long long)ROWS * COLUMNS,
           wrong < 0 ? aclGetRecentErrMsg()
           : wrong   ? "wrong"
                     : "right");
    aclDestroyTensor(from);
    aclDestroyTensor(to);
    return !wrong;
}

int main(void)
{
    const int64_t count = ROWS * COLUMNS;
    setenv("ASCEND_RT_VISIBLE_DEVICES", "0", 1);
    if (aclrtSetDevice(0) || aclrtMalloc((void **)&x, (size_t)count, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMalloc((void **)&y, (size_t)count, ACL_MEM_MALLOC_HUGE_FIRST))
        return fprintf(stderr, "%s\n", aclGetRecentErrMsg()), 1;
    for (int64_t i = 0; i < count; i++)
        x[i] = pattern(i);
    return !(inverts("dense", COLUMNS, 1, 0) && inverts("backwards", -COLUMNS, -1, count - 1) &&
             inverts("transposed", 1, ROWS, 0) && inverts("broadcast", 0, 1, count - COLUMNS));
}
