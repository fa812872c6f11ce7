/* Streams and events. Work is done by the call that submits it, which is one legal order, so there
 * is never anything to wait for and only the arguments remain to be checked. */
#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/fp_state.h"
#include "runtime/host.h"

aclError lw_check_stream(const char *where, aclrtStream stream)
{
    lw_handle *context = NULL;
    return stream ? lw_check_handle(where, LW_STREAM, stream) : lw_current_context(where, &context);
}

aclError lw_check_timeout(const char *where, int32_t timeout)
{
    if (timeout < -1)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, where,
                       "timeout is %d; accepted: milliseconds, or -1 for none", timeout);
    return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    return lw_create_handle(__func__, LW_STREAM, stream);
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag)
{
    (void)priority, (void)flag; /* hints */
    return lw_create_handle(__func__, LW_STREAM, stream);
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

aclError aclrtSynchronizeStream(aclrtStream stream) { return lw_check_stream(__func__, stream); }

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)
{
    LW_TRY(lw_check_timeout(__func__, timeout));
    return lw_check_stream(__func__, stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status)
{
    LW_ACL_NEED(status);
    LW_TRY(lw_check_stream(__func__, stream));
    *status = ACL_STREAM_STATUS_COMPLETE;
    return ACL_SUCCESS;
}

static aclError create_event(const char *where, aclrtEvent *event, uint32_t flags, bool extended)
{
    LW_TRY(lw_create_handle(where, LW_EVENT, event));
    lw_handle *created = *event;
    created->timed = flags & ACL_EVENT_TIME_LINE;
    created->fresh_is_complete = extended;
    return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    return create_event(__func__, event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE, false);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    return create_event(__func__, event, flag, false);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag)
{
    return create_event(__func__, event, flag, true);
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    return lw_destroy_handle(__func__, LW_EVENT, event);
}

static aclError stamp_event(const char *where, aclrtEvent event, aclrtStream stream, int64_t time)
{
    LW_TRY(lw_check_handle(where, LW_EVENT, event));
    LW_TRY(lw_check_stream(where, stream));
    ((lw_handle *)event)->recorded_at = time;
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    return stamp_event(__func__, event, stream, lw_nanoseconds());
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    return stamp_event(__func__, event, stream, 0);
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    return lw_check_handle(__func__, LW_EVENT, event);
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    LW_TRY(lw_check_handle(__func__, LW_EVENT, event));
    return lw_check_stream(__func__, stream);
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status)
{
    LW_ACL_NEED(status);
    LW_TRY(lw_check_handle(__func__, LW_EVENT, event));
    const lw_handle *queried = event;
    *status = queried->recorded_at || queried->fresh_is_complete
                  ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                  : ACL_EVENT_RECORDED_STATUS_NOT_READY;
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
    lw_fp_state caller = lw_enter_default_fp();
    *(volatile float *)ms = (float)(*(volatile int64_t *)&end - start) / 1e6F;
    lw_restore_fp(caller);
    return ACL_SUCCESS;
}
