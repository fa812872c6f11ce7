/* The Snake activation and its gradients, as ACLNN operators. a broadcasts against x. */
#ifndef SNAKE_H
#define SNAKE_H

#include "aclnn/aclnn_base.h"

/* y = x + sin(a x)^2 / a */
aclnnStatus aclnnSnakeGetWorkspaceSize(const aclTensor *x, const aclTensor *a, aclTensor *y,
                                       uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnSnake(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                       aclrtStream stream);

/* da has the shape of x: sum it over the axes along which a was broadcast. */
aclnnStatus aclnnSnakeGradGetWorkspaceSize(const aclTensor *x, const aclTensor *a,
                                           const aclTensor *dy, aclTensor *dx, aclTensor *da,
                                           uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnSnakeGrad(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                           aclrtStream stream);

#endif
