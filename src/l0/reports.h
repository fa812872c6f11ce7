/* Seeing what ran: the log, the trace and the dump. None of this is reached unless one is on. */
#ifndef LW_L0_REPORTS_H
#define LW_L0_REPORTS_H

#include "l0/executor.h"

/* reports.c. `tensor` is NULL for a scalar. */
void lw_mention_port(aclOpExecutor *e, const char *name, int port, int shape,
                     const aclTensor *tensor);
void lw_log_plans(const aclOpExecutor *e);

/* The name, as letters, digits, '.' and '_' alone, so that it is safe in a file's name or in JSON. */
lw_text lw_plain_name(const char *name);

/* trace.c. Times are in nanoseconds. */
void lw_trace(const lw_queue *q, const aclOpExecutor *e, const lw_handle *stream, int64_t start,
              int64_t duration);

/* dump.c */
void lw_dump(const lw_queue *q, const aclOpExecutor *e, uint64_t call, bool outputs);

#endif
