/* Runs Snake on two channels, and checks it against the C library and finite differences. */
#include <math.h>
#include <stdio.h>

#include "acl/acl.h"
#include "snake.h"

static double snake(double x, double a) { return x + sin(a * x) * sin(a * x) / a; }

static aclTensor *tensor(double *data, int64_t columns)
{
    return aclCreateTensor((int64_t[]){2, columns}, 2, ACL_DOUBLE, NULL, 0, ACL_FORMAT_ND, NULL, 0,
                           data);
}

int main(void)
{
    double x[6] = {-2, 0.25, 3, -2, 0.25, 3}, a[2] = {0.5, 3}, dy[6] = {1, 1, 1, 2, 2, 2}, y[6],
           dx[6], da[6];
    aclTensor *t[] = {tensor(x, 3), tensor(a, 1),  tensor(dy, 3),
                      tensor(y, 3), tensor(dx, 3), tensor(da, 3)};
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    if (aclInit(NULL) || aclrtSetDevice(0) ||
        aclnnSnakeGetWorkspaceSize(t[0], t[1], t[3], &size, &executor) ||
        aclnnSnake(NULL, size, executor, NULL) ||
        aclnnSnakeGradGetWorkspaceSize(t[0], t[1], t[2], t[4], t[5], &size, &executor) ||
        aclnnSnakeGrad(NULL, size, executor, NULL) || aclrtSynchronizeStream(NULL))
        return fprintf(stderr, "%s\n", aclGetRecentErrMsg()), 1;

    int wrong = 0;
    for (int i = 0; i < 6; i++) {
        const double h = 1e-6, k = a[i / 3];
        printf("x %5.2f  a %.1f  y %9.6f  dx %9.6f  da %9.6f\n", x[i], k, y[i], dx[i], da[i]);
        wrong +=
            !(fabs(y[i] - snake(x[i], k)) < 1e-14 &&
              fabs(dx[i] - dy[i] * (snake(x[i] + h, k) - snake(x[i] - h, k)) / (2 * h)) < 1e-7 &&
              fabs(da[i] - dy[i] * (snake(x[i], k + h) - snake(x[i], k - h)) / (2 * h)) < 1e-7);
        aclDestroyTensor(t[i]);
    }
    return wrong || aclrtResetDevice(0) || aclFinalize();
}
