/* Where LANEWISE_CHECK enters the runtime and the executor. src/check fills this in. */
#ifndef LW_RUNTIME_CHECKER_H
#define LW_RUNTIME_CHECKER_H

#include "runtime/device.h"
#include "runtime/settings.h"
#include "runtime/tensor.h"

typedef struct {
    /* These stand in for the runtime's own. A stream of NULL means at once. */
    aclError (*allocate)(const lw_queue *q, size_t size, lw_memory kind, void **address);
    aclError (*release)(const char *where, void *address, bool pinned);
    aclError (*copy)(const lw_queue *q, lw_handle *stream, const lw_copy *copy,
                     aclrtMemcpyKind kind, bool in_2d);
    aclError (*fill)(const lw_queue *q, lw_handle *stream, void *to, int byte, size_t size);
    aclError (*destroy_tensor)(const char *where, aclTensor *tensor);
    const lw_paging *paging; /* but for the granularity, which is the device's */

    aclOpExecutor *(*acquire_executor)(void); /* NULL if there is no memory */
    void (*release_executor)(aclOpExecutor *e);

    /* Turns the ports' addresses into those where the data really is. */
    aclError (*admit)(const char *where, aclOpExecutor *e, lw_handle *stream);

    /* These are told. */
    void (*tensor_created)(aclTensor *tensor);
    aclError (*recorded)(const char *where, lw_handle *event, lw_handle *stream); /* NULL resets */
    aclError (*followed)(const char *where, lw_handle *stream, lw_handle *event);
    aclError (*awaited)(const char *where, lw_handle *handle, lw_handle_kind kind);
    void (*finalised)(const char *where);
} lw_checks;

extern const lw_checks *lw_checker;

static inline bool lw_checking(void) { return lw_watching(LW_WATCH_CHECK); }

#endif
