/* The current context, and the stream that a call runs on. */
#ifndef LW_RUNTIME_DEVICE_H
#define LW_RUNTIME_DEVICE_H

#include "runtime/handle.h"

aclError lw_current_context(const char *where, lw_handle **context);
lw_handle *lw_context_if_any(void);

/* What a stream argument stands for, where NULL is the current context's. */
aclError lw_find_stream(const char *where, aclrtStream stream, lw_handle **found);
/* The same for an operator which, unlike the runtime's calls, needs no context: it takes device 0. */
aclError lw_find_operator_stream(const char *where, aclrtStream stream, lw_handle **found);

#endif
