/* The life of contexts, streams and events. */
#include <stdlib.h>

#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/lock.h"

/* A queue, so that a destroyed handle stays recognisable for a while. */
enum { QUARANTINE = 64 };
static lw_handle *oldest_dead, *newest_dead;
static int dead_count;

static const char *name_of(lw_handle_kind kind)
{
    return kind == LW_CONTEXT ? "context" : kind == LW_STREAM ? "stream" : "event";
}

aclError lw_new_handle(const char *where, lw_handle_kind kind, const lw_handle *home,
                       void **created)
{
    lw_handle *handle = NULL;
    lw_lock();
    if (dead_count > QUARANTINE) {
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
    handle->device_id = home->device_id;
    handle->device = home->device;
    handle->context = kind == LW_CONTEXT ? NULL : (lw_handle *)home;
    handle->recorded_at = 0;
    handle->kind = (int)kind;
    *created = handle;
    return ACL_SUCCESS;
}

aclError lw_create_handle(const char *where, lw_handle_kind kind, void **created)
{
    if (!created)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is NULL", name_of(kind));
    lw_handle *context = NULL;
    LW_TRY(lw_current_context(where, &context));
    return lw_new_handle(where, kind, context, created);
}

aclError lw_check_handle(const char *where, lw_handle_kind kind, const void *handle)
{
    if (!handle)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where, "%s is NULL", name_of(kind));
    if (((const lw_handle *)handle)->kind != (int)kind)
        return LW_FAIL(ACL_ERROR_RT_INVALID_HANDLE, where, "%p is not a live %s", handle,
                       name_of(kind));
    return ACL_SUCCESS;
}

aclError lw_destroy_handle(const char *where, lw_handle_kind kind, void *handle)
{
    lw_lock();
    aclError status = lw_check_handle(where, kind, handle);
    if (!status) {
        lw_handle *dead = handle;
        dead->kind = LW_DEAD;
        dead->next_dead = NULL;
        *(dead_count++ ? &newest_dead->next_dead : &oldest_dead) = dead;
        newest_dead = dead;
    }
    lw_unlock();
    return status;
}
