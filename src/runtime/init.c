/* aclInit, aclFinalize and their relatives. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "acl/acl_rt.h"
#include "aclnn/aclnn_base.h"
#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/lock.h"

static uint64_t references;

static aclError check_config(const char *where, const char *path)
{
    if (!path || !*path)
        return ACL_SUCCESS;
    FILE *file = fopen(path, "re");
    int cause = !file || (fgetc(file) == EOF && ferror(file)) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        return LW_FAIL(ACL_ERROR_INVALID_FILE, where, "configPath \"%.500s\" cannot be read: %s",
                       path, strerror(cause));
    return ACL_SUCCESS;
}

aclError aclInit(const char *configPath)
{
    LW_TRY(check_config(__func__, configPath));
    LW_TRY(lw_need_settings(__func__));
    lw_lock();
    bool repeated = references++ > 0;
    lw_unlock();
    if (!repeated)
        return ACL_SUCCESS;
    lw_remark(__func__, "already initialised; the call is counted and otherwise harmless");
    return ACL_ERROR_REPEAT_INITIALIZE;
}

static void wind_up(const char *where)
{
    /* The next use reads the environment again. */
    if (atomic_fetch_or(&lw_settings.watch, LW_UNREAD) & LW_WATCH_CHECK)
        lw_checker->finalised(where);
}

static aclError finalize(const char *where, bool all, uint64_t *remaining)
{
    lw_lock();
    bool initialised = references > 0;
    references = all || !initialised ? 0 : references - 1;
    bool last = !references;
    if (remaining)
        *remaining = references;
    lw_unlock();
    if (last)
        wind_up(where);
    return initialised
               ? ACL_SUCCESS
               : LW_FAIL(ACL_ERROR_REPEAT_FINALIZE, where, "there is no aclInit left to undo");
}

aclError aclFinalize(void) { return finalize(__func__, true, NULL); }

aclError aclFinalizeReference(uint64_t *refCount) { return finalize(__func__, false, refCount); }

aclnnStatus aclnnInit(const char *configPath)
{
    LW_TRY(check_config(__func__, configPath));
    return lw_need_settings(__func__);
}

aclnnStatus aclnnFinalize(void)
{
    lw_lock();
    bool last = !references;
    lw_unlock();
    if (last)
        wind_up(__func__);
    return ACLNN_SUCCESS;
}

aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion)
{
    LW_ACL_NEED(majorVersion);
    LW_ACL_NEED(minorVersion);
    LW_ACL_NEED(patchVersion);
    *majorVersion = ACL_MAJOR_VERSION;
    *minorVersion = ACL_MINOR_VERSION;
    *patchVersion = ACL_PATCH_VERSION;
    return ACL_SUCCESS;
}

aclError aclrtGetRunMode(aclrtRunMode *runMode)
{
    LW_ACL_NEED(runMode);
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}
