/* The life of contexts, streams and events, and waiting for them. */
#include "runtime/handle.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/lock.h"

/* A queue, so that a destroyed handle stays recognisable for a while. */
enum { QUARANTINE = 64, CHECKED_QUARANTINE = 1 << 14 };
static lw_handle *oldest_dead, *newest_dead;
static int dead_count;
static uint64_t created_so_far[3];

static const char *name_of(lw_handle_kind kind)
{
    return kind == LW_CONTEXT ? "context" : kind == LW_STREAM ? "stream" : "event";
}

/* What the back end holds for a context is its default stream. */
static lw_handle_kind native_kind(lw_handle_kind kind)
{
    return kind == LW_EVENT ? LW_EVENT : LW_STREAM;
}

lw_text lw_handle_text(const lw_handle *handle, lw_handle_kind kind)
{
    if (handle->foreign)
        return lw_format("the caller's stream");
    if (kind != LW_STREAM || handle->context)
        return lw_format("%s %" PRIu64, name_of(kind), handle->number);
    return handle->number ? lw_format("the default stream of context %" PRIu64, handle->number)
                          : lw_format("the default stream of device %d", handle->device_id);
}

static void bury(lw_handle *dead)
{
    lw_lock();
    dead->next_dead = NULL;
    *(dead_count++ ? &newest_dead->next_dead : &oldest_dead) = dead;
    newest_dead = dead;
    lw_unlock();
}

aclError lw_new_handle(const char *where, lw_handle_kind kind, const lw_handle *home, bool timed,
                       void **created)
{
    lw_handle *handle = NULL;
    const int quarantine = lw_checking() ? CHECKED_QUARANTINE : QUARANTINE;
    lw_lock();
    uint64_t number = ++created_so_far[kind - LW_CONTEXT];
    if (dead_count > quarantine) {
        handle = oldest_dead;
        oldest_dead = handle->next_dead;
        dead_count--;
    }
    lw_unlock();
    if (!handle)
        handle = calloc(1, sizeof *handle);
    if (!handle)
        return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, where, "out of memory for a new %s",
                       name_of(kind));
    const lw_async *async = home->device->async;
    lw_queue q = lw_queue_of(where, home);
    aclError status = async ? async->create(&q, native_kind(kind), timed, &handle->native) : 0;
    if (status) {
        bury(handle);
        return status;
    }
    handle->device_id = home->device_id;
    handle->device = home->device;
    handle->context = kind == LW_CONTEXT ? NULL : (lw_handle *)home;
    handle->number = number;
    handle->timed = timed;
    handle->recorded_at = 0;
    handle->kind = (int)kind;
    *created = handle;
    return ACL_SUCCESS;
}

__attribute__((cold)) static aclError refuse(const char *where, lw_handle_kind kind,
                                             const lw_handle *handle)
{
    static const char *const DESTROYERS[] = {"Context", "Stream", "Event"};
    if (!handle)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is NULL", name_of(kind));
    return LW_MISUSE(ACL_ERROR_RT_INVALID_HANDLE, where,
                     "%p is not a live %s; if it was destroyed, call aclrtDestroy%s once, after "
                     "its last use",
                     (const void *)handle, name_of(kind), DESTROYERS[kind - LW_CONTEXT]);
}

aclError lw_check_handle(const char *where, lw_handle_kind kind, const void *handle)
{
    const lw_handle *h = handle;
    return h && h->kind == (int)kind ? ACL_SUCCESS : refuse(where, kind, h);
}

aclError lw_await(const char *where, lw_handle *handle, lw_handle_kind kind, int32_t timeout,
                  bool *done)
{
    if (timeout < -1)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where,
                       "timeout is %d; accepted: milliseconds, or -1 for none", timeout);
    bool finished = true;
    if (handle->device->async) {
        lw_queue q = lw_queue_of(where, handle);
        LW_TRY(q.device->async->await(&q, kind, handle->native, done ? 0 : timeout, &finished));
    }
    if (done)
        *done = finished;
    else if (!finished)
        return LW_FAIL(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, where, "the work took more than %d ms",
                       timeout);
    return finished && lw_checking() ? lw_checker->awaited(where, handle, kind) : ACL_SUCCESS;
}

/* A stream's work is waited for; an event's is not. */
aclError lw_destroy_handle(const char *where, lw_handle_kind kind, void *handle)
{
    lw_handle *dead = handle;
    if (!dead || !atomic_compare_exchange_strong(&dead->kind, &(int){(int)kind}, LW_DEAD))
        return refuse(where, kind, dead);
    aclError status = kind == LW_EVENT ? 0 : lw_await(where, dead, LW_STREAM, -1, NULL);
    lw_queue q = lw_queue_of(where, dead);
    if (dead->device->async)
        dead->device->async->destroy(&q, native_kind(kind), dead->native);
    bury(dead);
    return status;
}
