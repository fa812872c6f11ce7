/* Which stream of random numbers the uniform, normal and integer entries use. */
#ifndef LANEWISE_ACLNN_SET_PYTORCH_RANDOM_H
#define LANEWISE_ACLNN_SET_PYTORCH_RANDOM_H

#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Sets the mode for the whole process: 0, as at the start, or 1, which imitates PyTorch on a GPU. An
 * executor keeps the mode that its phase one saw. */
ACLNN_API aclnnStatus aclnnSetPytorchRandom(int32_t pytorchRandom);

ACLNN_API int32_t aclnnGetPytorchRandom(void);

#ifdef __cplusplus
}
#endif

#endif
