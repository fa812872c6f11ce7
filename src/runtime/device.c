/* Devices and contexts. */
#include "runtime/device.h"

#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/lock.h"

const lw_device *lw_host;
const lw_accelerators *lw_gpus;

static struct slot {
    lw_handle default_context; /* live while uses > 0; its stream lasts for good */
    atomic_bool opened;
    uint64_t uses;
} slots[LW_MAX_DEVICES];

static _Thread_local lw_handle *current;

static int visible_count(const char **why_no_gpus)
{
    uint64_t visible = lw_settings.visible_devices;
    int gpus = visible > 1 ? lw_gpus->count(why_no_gpus) : 0;
    return __builtin_popcountll(gpus < 63 ? visible & (((uint64_t)2 << gpus) - 1) : visible);
}

static aclError open_slot(const char *where, int number, lw_handle *context)
{
    const lw_device *device = lw_host;
    void *stream = NULL;
    if (number) {
        LW_TRY(lw_gpus->open(where, number - 1, &device));
        LW_TRY(device->async->create(&(lw_queue){where, device, NULL, false}, LW_STREAM, false,
                                     &stream));
    }
    context->device = device;
    context->native = stream;
    return ACL_SUCCESS;
}

static aclError find_slot(const char *where, int32_t id, struct slot **slot)
{
    LW_TRY(lw_need_settings(where));
    uint64_t rest = lw_settings.visible_devices;
    for (int32_t skipped = 0; rest && skipped < id; skipped++)
        rest &= rest - 1;
    const char *why = NULL;
    const int count = id == 0 && rest & 1 ? 1 : visible_count(&why); /* the CPU needs no counting */
    if (id < 0 || id >= count) {
        return LW_FAIL(ACL_ERROR_RT_INVALID_DEVICEID, where,
                       "deviceId is %d, but the number of devices is %d%s%s%s", id, count,
                       ~lw_settings.visible_devices ? "; ASCEND_RT_VISIBLE_DEVICES hides the others"
                                                    : "",
                       why ? "; there is no GPU, because " : "", why ? why : "");
    }
    *slot = &slots[__builtin_ctzll(rest)];
    if ((*slot)->opened)
        return ACL_SUCCESS;
    lw_lock();
    aclError status =
        (*slot)->opened ? 0 : open_slot(where, __builtin_ctzll(rest), &(*slot)->default_context);
    (*slot)->opened = !status;
    lw_unlock();
    return status;
}

lw_handle *lw_context_if_any(void)
{
    return current && current->kind == LW_CONTEXT ? current : NULL;
}

aclError lw_current_context(const char *where, lw_handle **context)
{
    *context = lw_context_if_any();
    if (!*context)
        return LW_FAIL(
            ACL_ERROR_RT_CONTEXT_NULL, where,
            "this thread has no context; call aclrtSetDevice or aclrtSetCurrentContext first");
    return ACL_SUCCESS;
}

static bool is_default_context(const void *context)
{
    for (int i = 0; i < LW_MAX_DEVICES; i++)
        if (context == &slots[i].default_context)
            return true;
    return false;
}

aclError lw_context_for_memory(const char *where, lw_handle **context)
{
    if (lw_context_if_any() || !is_default_context(current))
        return lw_current_context(where, context);
    if (lw_checking())
        return LW_MISUSE(ACL_ERROR_RT_CONTEXT_NULL, where,
                         "this thread has no context, since device %d was reset; call "
                         "aclrtSetDevice again first",
                         current->device_id);
    *context = current;
    return ACL_SUCCESS;
}

aclError lw_find_device(const char *where, int32_t id, const lw_device **device)
{
    struct slot *slot = NULL;
    LW_TRY(find_slot(where, id, &slot));
    *device = slot->default_context.device;
    return ACL_SUCCESS;
}

aclError lw_find_stream(const char *where, aclrtStream stream, lw_handle **found)
{
    *found = stream;
    return stream ? lw_check_handle(where, LW_STREAM, stream) : lw_current_context(where, found);
}

aclError lw_find_operator_stream(const char *where, aclrtStream stream, lw_handle **found)
{
    LW_TRY(lw_need_settings(where));
    if (stream || lw_context_if_any())
        return lw_find_stream(where, stream, found);
    struct slot *first = NULL;
    LW_TRY(find_slot(where, 0, &first));
    *found = &first->default_context;
    return ACL_SUCCESS;
}

const char *aclrtGetSocName(void)
{
    struct slot *slot = NULL;
    if (find_slot(__func__, 0, &slot))
        return NULL;
    return lw_watching(LW_WATCH_SOC) ? lw_settings.soc_name : slot->default_context.device->name;
}

aclError aclrtGetDeviceCount(uint32_t *count)
{
    LW_ACL_NEED(count);
    LW_TRY(lw_need_settings(__func__));
    *count = (uint32_t)visible_count(&(const char *){NULL});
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
        current->kind = LW_CONTEXT;
    }
    lw_unlock();
    return ACL_SUCCESS;
}

/* Streams, events and memory outlive the reset, because programs release them afterwards. */
static aclError reset_device(const char *where, int32_t id, bool all)
{
    struct slot *slot = NULL;
    LW_TRY(find_slot(where, id, &slot));
    lw_lock();
    slot->uses = all || !slot->uses ? 0 : slot->uses - 1;
    bool last = !slot->uses;
    if (last)
        slot->default_context.kind = LW_DEAD;
    lw_unlock();
    return last ? lw_await(where, &slot->default_context, LW_CONTEXT, -1, NULL) : ACL_SUCCESS;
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

static aclError await_device(const char *where, int32_t timeout)
{
    lw_handle *context = NULL;
    LW_TRY(lw_context_for_memory(where, &context));
    return lw_await(where, context, LW_CONTEXT, timeout, NULL);
}

aclError aclrtSynchronizeDevice(void) { return await_device(__func__, -1); }

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout)
{
    return await_device(__func__, timeout);
}

static aclError find_peer(const char *where, int32_t id, int32_t peer_id, const lw_device **peer)
{
    LW_TRY(lw_find_device(where, peer_id, peer));
    if (peer_id == id)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where,
                       "peerDeviceId is %d, the device itself; accepted: another one", peer_id);
    return ACL_SUCCESS;
}

/* A copy may go between any two devices. */
aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId)
{
    LW_ACL_NEED(canAccessPeer);
    const lw_device *device = NULL, *peer = NULL;
    LW_TRY(lw_find_device(__func__, deviceId, &device));
    LW_TRY(find_peer(__func__, deviceId, peerDeviceId, &peer));
    *canAccessPeer = 1;
    return ACL_SUCCESS;
}

aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags)
{
    if (flags)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__, "flags is %u; accepted: 0", flags);
    lw_handle *context = NULL;
    const lw_device *peer = NULL;
    LW_TRY(lw_context_for_memory(__func__, &context));
    LW_TRY(find_peer(__func__, context->device_id, peerDeviceId, &peer));
    const lw_queue q = lw_queue_of(__func__, context);
    return q.device == lw_host || peer == lw_host ? ACL_SUCCESS : lw_gpus->connect(&q, peer);
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId)
{
    LW_ACL_NEED(context);
    struct slot *slot = NULL;
    LW_TRY(find_slot(__func__, deviceId, &slot));
    lw_handle home = {.device_id = deviceId, .device = slot->default_context.device};
    LW_TRY(lw_new_handle(__func__, LW_CONTEXT, &home, false, context));
    current = *context;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context)
{
    if (is_default_context(context))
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
