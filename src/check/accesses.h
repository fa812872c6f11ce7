/* The calls that read and write memory: operators, copies and fills. */
#ifndef LW_CHECK_ACCESSES_H
#define LW_CHECK_ACCESSES_H

#include "runtime/device.h"
#include "runtime/tensor.h"

aclError lw_check_copy(const lw_queue *q, lw_handle *stream, const lw_copy *copy,
                       aclrtMemcpyKind kind, bool in_2d);
aclError lw_check_fill(const lw_queue *q, lw_handle *stream, void *to, int byte, size_t size);
aclError lw_check_admit(const char *where, aclOpExecutor *e, lw_handle *stream);

#endif
