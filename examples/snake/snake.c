#include "snake.h"

#include "lanewise/l0.h"

aclnnStatus aclnnSnakeGetWorkspaceSize(const aclTensor *x, const aclTensor *a, aclTensor *y,
                                       uint64_t *workspaceSize, aclOpExecutor **executor)
{
    aclOpExecutor *e = lwBegin();
    lwValue X = lwContiguous(e, x), A = lwContiguous(e, a);
    lwViewCopy(lwAdd(X, lwDiv(lwSquare(lwSin(lwMul(A, X))), A)), y);
    return lwFinish(e, workspaceSize, executor);
}

aclnnStatus aclnnSnake(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                       aclrtStream stream)
{
    return lwRun(workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnSnakeGradGetWorkspaceSize(const aclTensor *x, const aclTensor *a,
                                           const aclTensor *dy, aclTensor *dx, aclTensor *da,
                                           uint64_t *workspaceSize, aclOpExecutor **executor)
{
    aclOpExecutor *e = lwBegin();
    lwValue X = lwContiguous(e, x), A = lwContiguous(e, a), DY = lwContiguous(e, dy);
    lwValue ax = lwMul(A, X), wave = lwSin(lwAdd(ax, ax));
    lwViewCopy(lwMulAdd(DY, wave, DY), dx);
    lwViewCopy(lwMul(DY, lwDiv(lwSub(lwMul(X, wave), lwDiv(lwSquare(lwSin(ax)), A)), A)), da);
    return lwFinish(e, workspaceSize, executor);
}

aclnnStatus aclnnSnakeGrad(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                           aclrtStream stream)
{
    return lwRun(workspace, workspaceSize, executor, stream);
}
