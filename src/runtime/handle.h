/* Contexts, streams and events. */
#ifndef LW_RUNTIME_HANDLE_H
#define LW_RUNTIME_HANDLE_H

#include <stdatomic.h>

#include "acl/acl_rt.h"
#include "runtime/backend.h"

/* Which of the three calls made an event. */
typedef enum { LW_PLAIN_EVENT, LW_FLAGGED_EVENT, LW_EXTENDED_EVENT } lw_event_origin;

/* Handles are recycled but never freed, so a stale one can be recognised and refused. A context
 * also stands for its default stream. */
typedef struct lw_handle {
    atomic_int kind;
    int32_t device_id;
    const lw_device *device;
    void *native;              /* the back end's stream or event */
    struct lw_handle *context; /* of a stream or event; NULL for a context */
    struct lw_handle *next_dead;
    uint64_t number;       /* for messages; each kind counts from 1 */
    bool foreign;          /* another library's stream */
    bool timed, awaitable; /* of an event: ACL_EVENT_TIME_LINE and ACL_EVENT_SYNC */
    lw_event_origin origin;
    _Atomic int64_t recorded_at;  /* of an event; 0 if it is not recorded */
    struct lw_timeline *timeline; /* the checker's */
} lw_handle;

static inline lw_queue lw_queue_of(const char *where, const lw_handle *stream)
{
    return (lw_queue){where, stream->device, stream->native, false};
}

/* "stream 2", "event 1" or "the default stream of device 0". */
lw_text lw_handle_text(const lw_handle *handle, lw_handle_kind kind);

/* A new handle on the device of the context `home`. */
aclError lw_new_handle(const char *where, lw_handle_kind kind, const lw_handle *home, bool timed,
                       void **created);
aclError lw_check_handle(const char *where, lw_handle_kind kind, const void *handle);
aclError lw_destroy_handle(const char *where, lw_handle_kind kind, void *handle);

/* Waits for a stream, an event or, given a context and LW_CONTEXT, its whole device. If done is not
 * NULL, only asks. */
aclError lw_await(const char *where, lw_handle *handle, lw_handle_kind kind, int32_t timeout,
                  bool *done);

#endif
