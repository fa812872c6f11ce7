/* All that a language binding uses of the library: recording into an executor of its own, and running
 * that on memory and streams that belong to another library. */
#ifndef LW_L0_BINDING_H
#define LW_L0_BINDING_H

#include "cpu/pool.h"
#include "l0/executor.h"

enum { LW_ON_HOST = -1 }; /* in place of a GPU's number */

/* The dtype of an operation's result. LW_NO_DTYPE, and a message, if it does not take this one. */
lw_dtype lw_result_type(const char *where, lw_op op, lw_dtype type);

/* Runs a finished executor, which stays ready. The manners may be NULL. */
aclnnStatus lw_launch_on(aclOpExecutor *e, int gpu, void *stream, const lw_manners *manners);

int lw_count_gpus(const char **why_none);
const char *lw_gpu_name(const char *where,
                        int gpu); /* NULL, and a message, if it cannot be opened */
aclError lw_await_gpu(const char *where, int gpu, void *stream);

/* Whether a finished executor is over in a microsecond or two, on the calling thread alone. */
bool lw_is_brief_on_host(const aclOpExecutor *e);

#endif
