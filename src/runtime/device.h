/* Devices, and the contexts, streams and events on them. */
#ifndef LW_RUNTIME_DEVICE_H
#define LW_RUNTIME_DEVICE_H

#include <stdatomic.h>

#include "acl/acl_rt.h"
#include "runtime/plan.h"

/* What a back end provides for each of its devices. */
typedef struct {
    const char *name;
    void *(*allocate)(size_t size,
                      bool huge_pages); /* aligned to 64 bytes; NULL if there is none */
    void (*release)(void *memory);
    void (*memory_info)(size_t *available, size_t *total);
    void (*copy)(void *to, const void *from, size_t size);
    void (*fill)(void *to, int byte, size_t size);
    bool (*run)(const lw_plan *plan); /* false, with nothing written, if it lacks the memory */
} lw_device;

/* Called when the library is loaded. Number 0 is the CPU, which also serves host memory. */
void lw_register_device(int number, const lw_device *device);
const lw_device *lw_host_device(void);

typedef enum { LW_DEAD, LW_CONTEXT = 0x4c574358, LW_STREAM, LW_EVENT } lw_handle_kind;

/* Handles are recycled but never freed, so a stale one can be recognised and refused. */
typedef struct lw_handle {
    atomic_int kind;
    int32_t device_id;
    const lw_device *device;
    struct lw_handle *context; /* of a stream or event; NULL for a context */
    struct lw_handle *next_dead;
    bool timed, fresh_is_complete; /* of an event */
    _Atomic int64_t recorded_at;   /* of an event; 0 if it is not recorded */
} lw_handle;

/* A new handle on the device of the context `home`, and one in the current context. */
aclError lw_new_handle(const char *where, lw_handle_kind kind, const lw_handle *home,
                       void **created);
aclError lw_create_handle(const char *where, lw_handle_kind kind, void **created);
aclError lw_check_handle(const char *where, lw_handle_kind kind, const void *handle);
aclError lw_destroy_handle(const char *where, lw_handle_kind kind, void *handle);

aclError lw_current_context(const char *where, lw_handle **context);

/* Checks a stream argument, where NULL is the current context's. */
aclError lw_check_stream(const char *where, aclrtStream stream);
aclError lw_check_timeout(const char *where, int32_t timeout);

/* Where an operator runs. Unlike the runtime's calls, it needs no context: it takes device 0. */
aclError lw_device_of_stream(const char *where, aclrtStream stream, const lw_device **device);

#endif
