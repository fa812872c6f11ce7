/* The lives of tensors and executors. */
#ifndef LW_CHECK_HANDLES_H
#define LW_CHECK_HANDLES_H

#include "runtime/tensor.h"

void lw_check_tensor_created(aclTensor *t);
aclError lw_check_destroy_tensor(const char *where, aclTensor *t);
aclOpExecutor *lw_check_acquire_executor(void);
void lw_check_release_executor(aclOpExecutor *e);

/* These two need the lock held. The first refuses an executor if one of its tensors has been destroyed
 * since it began. */
aclError lw_check_handles(const char *where, const aclOpExecutor *e);
void lw_report_handles(const char *where);

#endif
