#include "runtime/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lanewise/lanewise.h"
#include "runtime/error.h"
#include "runtime/host.h"

const char *const LW_ISA_NAMES[LW_ISAS] = {"scalar", "neon", "avx2", "avx512"};

struct lw_settings lw_settings;

static bool is_blank(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return !*text;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && !is_blank(value) ? value : NULL;
}

/* Case, spaces, hyphens and underscores are free: "AVX-512" is avx512. */
static bool spells(const char *text, const char *name)
{
    for (; *text; text++) {
        int letter = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
        if (letter == *name)
            name++;
        else if (!strchr(" \t\r\n-_", letter))
            return false;
    }
    return !*name;
}

static aclError parse_isa(const char *where, const char *what, const char *text, int *isa)
{
    for (*isa = 0; *isa < LW_ISAS; ++*isa)
        if (spells(text, LW_ISA_NAMES[*isa]))
            return ACL_SUCCESS;
    return LW_FAIL(ACL_ERROR_INVALID_PARAM, where,
                   "%s is \"%.100s\"; accepted: scalar, neon, avx2, avx512", what, text);
}

static int default_threads(void)
{
    int count = lw_usable_cpus("");
    return count < LW_MAX_THREADS ? count : LW_MAX_THREADS;
}

static aclError parse_threads(const char *where, const char *text, int *threads)
{
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (end == text || !is_blank(end) || count < 1 || count > LW_MAX_THREADS)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, where,
                       "LANEWISE_THREADS is \"%.100s\"; accepted: a whole number from 1 to %d",
                       text, LW_MAX_THREADS);
    *threads = (int)count;
    return ACL_SUCCESS;
}

/* An ascending list. As in CANN, it ends at the first thing that does not belong. */
static uint64_t parse_devices(const char *text)
{
    uint64_t visible = 0;
    for (;;) {
        char *end = NULL;
        long id = strtol(text, &end, 10);
        if (end == text || id < 0 || id >= LW_MAX_DEVICES || visible >> id)
            return visible;
        visible |= (uint64_t)1 << id;
        if (*end != ',')
            return visible;
        text = end + 1;
    }
}

aclError lw_load_settings(const char *where)
{
    int isa = LW_ISAS - 1, threads = 0;
    const char *text = variable("LANEWISE_ISA");
    if (text)
        LW_TRY(parse_isa(where, "LANEWISE_ISA", text, &isa));
    text = variable("LANEWISE_THREADS");
    if (text)
        LW_TRY(parse_threads(where, text, &threads));
    text = variable("ASCEND_RT_VISIBLE_DEVICES");

    lw_settings.visible_devices = text ? parse_devices(text) : UINT64_MAX;
    lw_settings.threads = threads ? threads : default_threads();
    lw_settings.isa_cap = isa;
    lw_settings.loaded = true;
    return ACL_SUCCESS;
}

aclError lwSetThreads(int32_t count)
{
    LW_TRY(lw_need_settings(__func__));
    if (count < 0 || count > LW_MAX_THREADS)
        return LW_FAIL(ACL_ERROR_INVALID_PARAM, __func__,
                       "count is %d; accepted: 1 to %d, or 0 for the default", count,
                       LW_MAX_THREADS);
    lw_settings.threads = count ? count : default_threads();
    return ACL_SUCCESS;
}

int32_t lwGetThreads(void) { return lw_need_settings(__func__) ? 0 : lw_settings.threads; }

aclError lwSetIsa(const char *name)
{
    LW_ACL_NEED(name);
    LW_TRY(lw_need_settings(__func__));
    int isa = 0;
    LW_TRY(parse_isa(__func__, "name", name, &isa));
    lw_settings.isa_cap = isa;
    return ACL_SUCCESS;
}
