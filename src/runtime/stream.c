/* Streams and events. On the host, work is done by the call that submits it, which is one legal
 * order, so there is never anything to wait for. */
#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/fp_state.h"
#include "runtime/host.h"

/* A stream or an event in the current context. */
static aclError create_handle(const char *where, lw_handle_kind kind, bool timed, void **created)
{
    if (!created)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is NULL",
                       kind == LW_STREAM ? "stream" : "event");
    lw_handle *context = NULL;
    LW_TRY(lw_current_context(where, &context));
    return lw_new_handle(where, kind, context, timed, created);
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    return create_handle(__func__, LW_STREAM, false, stream);
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag)
{
    (void)priority, (void)flag; /* hints */
    return create_handle(__func__, LW_STREAM, false, stream);
}

static aclError destroy_stream(const char *where, aclrtStream stream)
{
    LW_TRY(lw_check_handle(where, LW_STREAM, stream));
    const lw_handle *owner = ((lw_handle *)stream)->context;
    if (owner->kind == LW_CONTEXT) { /* once its context is gone, anyone may destroy it */
        lw_handle *context = NULL;
        LW_TRY(lw_current_context(where, &context));
        if (context != owner)
            return LW_FAIL(ACL_ERROR_RT_STREAM_CONTEXT, where,
                           "stream belongs to context %p, but %p is current", (const void *)owner,
                           (void *)context);
    }
    return lw_destroy_handle(where, LW_STREAM, stream);
}

aclError aclrtDestroyStream(aclrtStream stream) { return destroy_stream(__func__, stream); }

aclError aclrtDestroyStreamForce(aclrtStream stream) { return destroy_stream(__func__, stream); }

static aclError await_stream(const char *where, aclrtStream stream, int32_t timeout, bool *done)
{
    lw_handle *found = NULL;
    LW_TRY(lw_find_stream(where, stream, &found));
    return lw_await(where, found, LW_STREAM, timeout, done);
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    return await_stream(__func__, stream, -1, NULL);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)
{
    return await_stream(__func__, stream, timeout, NULL);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status)
{
    LW_ACL_NEED(status);
    bool done = false;
    LW_TRY(await_stream(__func__, stream, 0, &done));
    *status = done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

static aclError create_event(const char *where, aclrtEvent *event, uint32_t flags,
                             lw_event_origin origin)
{
    LW_TRY(create_handle(where, LW_EVENT, flags & ACL_EVENT_TIME_LINE, event));
    lw_handle *created = *event;
    created->awaitable = flags & ACL_EVENT_SYNC;
    created->origin = origin;
    return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    return create_event(__func__, event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE, LW_PLAIN_EVENT);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    return create_event(__func__, event, flag, LW_FLAGGED_EVENT);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag)
{
    return create_event(__func__, event, flag, LW_EXTENDED_EVENT);
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    return lw_destroy_handle(__func__, LW_EVENT, event);
}

static aclError stamp_event(const char *where, lw_handle *event, aclrtStream stream, int64_t time)
{
    lw_handle *on = NULL;
    LW_TRY(lw_check_handle(where, LW_EVENT, event));
    LW_TRY(lw_find_stream(where, stream, &on));
    if (on->device != event->device)
        return LW_FAIL(ACL_ERROR_RT_STREAM_CONTEXT, where,
                       "event belongs to device %d, and stream to device %d", event->device_id,
                       on->device_id);
    lw_queue q = lw_queue_of(where, on);
    if (time && q.device->async)
        LW_TRY(q.device->async->record(&q, event->native));
    if (lw_checking())
        LW_TRY(lw_checker->recorded(where, event, time ? on : NULL));
    event->recorded_at = time;
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    return stamp_event(__func__, event, stream, lw_nanoseconds());
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    LW_TRY(lw_check_handle(__func__, LW_EVENT, event));
    if (lw_checking() && ((lw_handle *)event)->origin == LW_PLAIN_EVENT)
        return LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, __func__,
                         "%s is from aclrtCreateEvent, and so cannot be reset; create it with "
                         "aclrtCreateEventWithFlag, or just record it again",
                         lw_handle_text(event, LW_EVENT).text);
    return stamp_event(__func__, event, stream, 0);
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    LW_TRY(lw_check_handle(__func__, LW_EVENT, event));
    return ((lw_handle *)event)->recorded_at ? lw_await(__func__, event, LW_EVENT, -1, NULL) : 0;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    lw_handle *on = NULL, *awaited = event;
    LW_TRY(lw_check_handle(__func__, LW_EVENT, event));
    LW_TRY(lw_find_stream(__func__, stream, &on));
    if (lw_checking() && !awaited->awaitable)
        return LW_MISUSE(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                         "%s was created without ACL_EVENT_SYNC, so no stream can wait for it; add "
                         "that flag",
                         lw_handle_text(awaited, LW_EVENT).text);
    if (!awaited->recorded_at)
        return ACL_SUCCESS;
    const lw_async *async = awaited->device->async;
    if (async && !on->device->async) /* the host's stream is the host itself */
        return lw_await(__func__, awaited, LW_EVENT, -1, NULL);
    lw_queue q = lw_queue_of(__func__, on);
    if (async)
        LW_TRY(async->follow(&q, awaited->native));
    return lw_checking() ? lw_checker->followed(__func__, on, awaited) : ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status)
{
    LW_ACL_NEED(status);
    LW_TRY(lw_check_handle(__func__, LW_EVENT, event));
    lw_handle *queried = event;
    bool done = queried->origin == LW_EXTENDED_EVENT; /* if it was never recorded */
    if (queried->recorded_at)
        LW_TRY(lw_await(__func__, queried, LW_EVENT, 0, &done));
    *status = done ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

static aclError time_of(const char *where, const char *name, const lw_handle *event, int64_t *time)
{
    LW_TRY(lw_check_handle(where, LW_EVENT, event));
    *time = event->recorded_at;
    if (!*time)
        return LW_FAIL(ACL_ERROR_RT_INTERNAL_ERROR, where, "%s has not been recorded", name);
    if (!event->timed)
        return LW_FAIL(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, where,
                       "%s was created without ACL_EVENT_TIME_LINE", name);
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    LW_ACL_NEED(ms);
    LW_ACL_NEED(endEvent);
    int64_t start = 0, end = 0;
    LW_TRY(time_of(__func__, "startEvent", startEvent, &start));
    LW_TRY(time_of(__func__, "endEvent", endEvent, &end));
    const lw_handle *first = startEvent, *last = endEvent;
    lw_queue q = lw_queue_of(__func__, first);
    if (first->device != last->device)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, __func__,
                       "the events belong to devices %d and %d", first->device_id, last->device_id);
    if (q.device->async)
        return q.device->async->elapsed(&q, first->native, last->native, ms);
    lw_fp_state caller = lw_enter_default_fp();
    *(volatile float *)ms = (float)(*(volatile int64_t *)&end - start) / 1e6F;
    lw_restore_fp(caller);
    return ACL_SUCCESS;
}
