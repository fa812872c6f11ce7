/* The current context, and the stream that a call runs on. */
#ifndef LW_RUNTIME_DEVICE_H
#define LW_RUNTIME_DEVICE_H

#include "runtime/handle.h"

aclError lw_current_context(const char *where, lw_handle **context);
lw_handle *lw_context_if_any(void);
/* The same for a call that allocates, measures or moves memory, or waits for the device. llama.cpp makes these after the last
 * aclrtResetDevice, so there the device that the thread last had serves, except in check mode. */
aclError lw_context_for_memory(const char *where, lw_handle **context);

aclError lw_find_device(const char *where, int32_t id, const lw_device **device);

/* What a stream argument stands for, where NULL is the current context's. */
aclError lw_find_stream(const char *where, aclrtStream stream, lw_handle **found);
/* The same for an operator which, unlike the runtime's calls, needs no context: it takes device 0. */
aclError lw_find_operator_stream(const char *where, aclrtStream stream, lw_handle **found);

#endif
