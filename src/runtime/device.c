/* Devices and contexts. */
#include "runtime/device.h"

#include "runtime/error.h"
#include "runtime/lock.h"
#include "runtime/settings.h"

static struct slot {
    const lw_device *device;
    lw_handle default_context; /* live while uses > 0 */
    uint64_t uses;
} slots[LW_MAX_DEVICES];
static uint64_t registered; /* a bit for each slot */

static _Thread_local lw_handle *current;

void lw_register_device(int number, const lw_device *device)
{
    slots[number].device = device;
    registered |= (uint64_t)1 << number;
}

const lw_device *lw_host_device(void) { return slots[0].device; }

static uint64_t visible(void) { return registered & lw_settings.visible_devices; }

static aclError find_slot(const char *where, int32_t id, struct slot **slot)
{
    LW_TRY(lw_need_settings(where));
    uint64_t rest = visible();
    for (int32_t skipped = 0; rest && skipped < id; skipped++)
        rest &= rest - 1;
    if (id < 0 || !rest)
        return LW_FAIL(ACL_ERROR_RT_INVALID_DEVICEID, where,
                       "deviceId is %d, but the number of devices is %d%s", id,
                       __builtin_popcountll(visible()),
                       visible() == registered ? ""
                                               : "; ASCEND_RT_VISIBLE_DEVICES hides the others");
    *slot = &slots[__builtin_ctzll(rest)];
    return ACL_SUCCESS;
}

static lw_handle *live_current(void)
{
    return current && current->kind == LW_CONTEXT ? current : NULL;
}

aclError lw_current_context(const char *where, lw_handle **context)
{
    *context = live_current();
    if (!*context)
        return LW_FAIL(
            ACL_ERROR_RT_CONTEXT_NULL, where,
            "this thread has no context; call aclrtSetDevice or aclrtSetCurrentContext first");
    return ACL_SUCCESS;
}

aclError lw_device_of_stream(const char *where, aclrtStream stream, const lw_device **device)
{
    LW_TRY(lw_need_settings(where));
    if (stream)
        LW_TRY(lw_check_handle(where, LW_STREAM, stream));
    const lw_handle *handle = stream ? stream : live_current();
    struct slot *first = NULL;
    if (!handle)
        LW_TRY(find_slot(where, 0, &first));
    *device = handle ? handle->device : first->device;
    return ACL_SUCCESS;
}

const char *aclrtGetSocName(void)
{
    struct slot *slot = NULL;
    return find_slot(__func__, 0, &slot) ? NULL : slot->device->name;
}

aclError aclrtGetDeviceCount(uint32_t *count)
{
    LW_ACL_NEED(count);
    LW_TRY(lw_need_settings(__func__));
    *count = (uint32_t)__builtin_popcountll(visible());
    return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t deviceId)
{
    struct slot *slot = NULL;
    LW_TRY(find_slot(__func__, deviceId, &slot));
    current = &slot->default_context;
    lw_lock();
    if (slot->uses++ == 0) {
        current->device_id = deviceId;
        current->device = slot->device;
        current->kind = LW_CONTEXT;
    }
    lw_unlock();
    return ACL_SUCCESS;
}

/* Streams and events outlive the reset, because programs destroy them afterwards. */
static aclError reset_device(const char *where, int32_t id, bool all)
{
    struct slot *slot = NULL;
    LW_TRY(find_slot(where, id, &slot));
    lw_lock();
    slot->uses = all || !slot->uses ? 0 : slot->uses - 1;
    if (!slot->uses)
        slot->default_context.kind = LW_DEAD;
    lw_unlock();
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId) { return reset_device(__func__, deviceId, false); }

aclError aclrtResetDeviceForce(int32_t deviceId) { return reset_device(__func__, deviceId, true); }

aclError aclrtGetDevice(int32_t *deviceId)
{
    LW_ACL_NEED(deviceId);
    lw_handle *context = NULL;
    LW_TRY(lw_current_context(__func__, &context));
    *deviceId = context->device_id;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice(void) { return lw_check_stream(__func__, NULL); }

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout)
{
    LW_TRY(lw_check_timeout(__func__, timeout));
    return lw_check_stream(__func__, NULL);
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId)
{
    LW_ACL_NEED(context);
    struct slot *slot = NULL;
    LW_TRY(find_slot(__func__, deviceId, &slot));
    lw_handle home = {.device_id = deviceId, .device = slot->device};
    LW_TRY(lw_new_handle(__func__, LW_CONTEXT, &home, context));
    current = *context;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context)
{
    for (int i = 0; i < LW_MAX_DEVICES; i++)
        if (context == &slots[i].default_context)
            return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, __func__,
                           "context is a device's default one, which aclrtResetDevice releases");
    LW_TRY(lw_destroy_handle(__func__, LW_CONTEXT, context));
    if (current == context)
        current = NULL;
    return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context)
{
    LW_TRY(lw_check_handle(__func__, LW_CONTEXT, context));
    current = context;
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *context)
{
    LW_ACL_NEED(context);
    lw_handle *found = NULL;
    LW_TRY(lw_current_context(__func__, &found));
    *context = found;
    return ACL_SUCCESS;
}
