/* Runs Snake on two channels, and checks it against the C library and finite differences. */
#include <math.h>
#include <stdio.h>

#include "acl/acl.h"
#include "snake.h"

static double snake(double x, double a) { return x + sin(a * x) * sin(a * x) / a; }

static void check(int status)
{
    if (status != ACL_SUCCESS) {
        fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
        exit(1);
    }
}

int main(void)
{
    double x[6] = {-2, 0.25, 3, -2, 0.25, 3}, a[6] = {0.5, 3}, dy[6] = {1, 1, 1, 2, 2, 2}, y[6],
           dx[6], da[6];
    double *host[] = {x, a, dy, y, dx, da};
    void *memory[6];
    aclTensor *t[6];
    check(aclInit(NULL));
    check(aclrtSetDevice(0));
    for (int i = 0; i < 6; i++) {
        check(aclrtMalloc(&memory[i], sizeof x, ACL_MEM_MALLOC_HUGE_FIRST));
        if (i < 3)
            check(aclrtMemcpy(memory[i], sizeof x, host[i], sizeof x, ACL_MEMCPY_HOST_TO_DEVICE));
        t[i] = aclCreateTensor((int64_t[]){2, host[i] == a ? 1 : 3}, 2, ACL_DOUBLE, NULL, 0,
                               ACL_FORMAT_ND, NULL, 0, memory[i]);
    }
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    check(aclnnSnakeGetWorkspaceSize(t[0], t[1], t[3], &size, &executor));
    check(aclnnSnake(NULL, size, executor, NULL));
    check(aclnnSnakeGradGetWorkspaceSize(t[0], t[1], t[2], t[4], t[5], &size, &executor));
    check(aclnnSnakeGrad(NULL, size, executor, NULL));
    check(aclrtSynchronizeStream(NULL));
    for (int i = 3; i < 6; i++)
        check(aclrtMemcpy(host[i], sizeof x, memory[i], sizeof x, ACL_MEMCPY_DEVICE_TO_HOST));

    int wrong = 0;
    for (int i = 0; i < 6; i++) {
        const double h = 1e-6, k = a[i / 3];
        printf("x %5.2f  a %.1f  y %9.6f  dx %9.6f  da %9.6f\n", x[i], k, y[i], dx[i], da[i]);
        wrong +=
            !(fabs(y[i] - snake(x[i], k)) < 1e-14 &&
              fabs(dx[i] - dy[i] * (snake(x[i] + h, k) - snake(x[i] - h, k)) / (2 * h)) < 1e-7 &&
              fabs(da[i] - dy[i] * (snake(x[i], k + h) - snake(x[i], k - h)) / (2 * h)) < 1e-7);
        check(aclDestroyTensor(t[i]));
        check(aclrtFree(memory[i]));
    }
    return wrong || aclrtResetDevice(0) || aclFinalize();
}
