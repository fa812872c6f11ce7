/* Reading the settings from the environment, and changing them through lanewise.h. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lanewise/lanewise.h"
#include "runtime/error.h"
#include "runtime/host.h"
#include "runtime/lock.h"
#include "runtime/settings.h"

#define REFUSE(where, ...) \
    ((where) ? LW_FAIL(ACL_ERROR_INVALID_PARAM, where, __VA_ARGS__) : ACL_ERROR_INVALID_PARAM)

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

static int lowered(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static const char *past_separators(const char *text) { return text + strspn(text, " \t\r\n-_"); }

/* Case, spaces, hyphens and underscores are free: "AVX-512" is avx512. A # in the name stands for
 * any digit or letter, and `spelt`, if given, gets the name with those filled in. */
static bool spells(const char *text, const char *name, char *spelt)
{
    for (size_t i = 0; name[i]; i++) {
        char letter = name[i];
        if (letter != '-' && letter != '_') {
            text = past_separators(text);
            if (letter == '#' && isalnum((unsigned char)*text))
                letter = (char)(*text >= 'a' ? *text - 'a' + 'A' : *text);
            if (letter == '#' || lowered(letter) != lowered(*text++))
                return false;
        }
        if (spelt)
            memcpy(spelt + i, (char[]){letter, '\0'}, 2);
    }
    return !*past_separators(text);
}

static aclError parse_isa(const char *where, const char *what, const char *text, int *isa)
{
    for (*isa = 0; *isa < LW_ISAS; ++*isa)
        if (spells(text, LW_ISA_NAMES[*isa], NULL))
            return ACL_SUCCESS;
    return REFUSE(where, "%s is \"%.100s\"; accepted: scalar, neon, avx2, avx512", what, text);
}

/* The first of OpenMP's list, which has a count for each level of nesting; 0 if there is none. A
 * bad value is for OpenMP to complain of. */
static long openmp_threads(void)
{
    const char *text = variable("OMP_NUM_THREADS");
    if (!text)
        return 0;
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    const bool whole = is_blank(end) || end[strspn(end, " \t")] == ',';
    return whole && count > 0 ? count : 0;
}

static int default_threads(void)
{
    long count = openmp_threads();
    if (!count)
        count = lw_usable_cpus("");
    return count < LW_MAX_THREADS ? (int)count : LW_MAX_THREADS;
}

static aclError parse_threads(const char *where, const char *text, int *threads)
{
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (end == text || !is_blank(end) || count < 1 || count > LW_MAX_THREADS)
        return REFUSE(where,
                      "LANEWISE_THREADS is \"%.100s\"; accepted: a whole number from 1 to %d", text,
                      LW_MAX_THREADS);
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

/* 1 or 0, and -1 if it is neither. */
static int truth_of(const char *text)
{
    static const char *const WORDS[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    for (int i = 0; text && i < 8; i++)
        if (spells(text, WORDS[i], NULL))
            return i % 2;
    return text ? -1 : 0;
}

static aclError parse_soc(const char *where, const char *text, struct lw_settings *s)
{
    static const struct {
        const char *name;
        lw_chip chip;
    } SOCS[] = {
        {"Ascend910A", LW_910},       {"Ascend910B", LW_910},        {"Ascend910ProA", LW_910},
        {"Ascend910ProB", LW_910},    {"Ascend910PremiumA", LW_910}, {"Ascend910B1", LW_910B},
        {"Ascend910B2", LW_910B},     {"Ascend910B2C", LW_910B},     {"Ascend910B3", LW_910B},
        {"Ascend910B4", LW_910B},     {"Ascend910B4-1", LW_910B},    {"Ascend910_93##", LW_910B},
        {"Ascend950PR_95##", LW_950}, {"Ascend950DT_95##", LW_950}};
    for (size_t i = 0; i < sizeof SOCS / sizeof SOCS[0]; i++) {
        s->chip = SOCS[i].chip;
        if (spells(text, SOCS[i].name, s->soc_name))
            return ACL_SUCCESS;
    }
    return REFUSE(
        where,
        "LANEWISE_SOC is \"%.100s\"; accepted: Ascend910A, Ascend910B, Ascend910ProA, "
        "Ascend910ProB, Ascend910PremiumA, Ascend910B1 to Ascend910B4, Ascend910B2C, "
        "Ascend910B4-1, and names like Ascend910_9391, Ascend950PR_9599 and Ascend950DT_9591",
        text);
}

/* Leaves the path alone if the variable is not set. */
static aclError read_path(const char *where, const char *name, const char *below, char *path)
{
    const char *text = variable(name);
    if (!text)
        return ACL_SUCCESS;
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (isspace((unsigned char)text[length - 1]))
        length--;
    bool known = *text == '/' || getcwd(path, LW_LONGEST_PATH);
    size_t start = *text == '/' || !known ? 0 : strlen(path);
    if (!known || start + length + strlen(below) + 2 > LW_LONGEST_PATH)
        return REFUSE(where, "%s is \"%.100s\"; accepted: a path of at most %d bytes from the root",
                      name, text, LW_LONGEST_PATH - 2);
    sprintf(path + start, "%s%.*s%s", start ? "/" : "", (int)length, text, below);
    return ACL_SUCCESS;
}

/* A report's variable holds a path, or a word that turns the report off. */
static aclError read_report_path(const char *where, const char *name, char *path)
{
    return truth_of(variable(name)) == 0 ? ACL_SUCCESS : read_path(where, name, "", path);
}

/* As in CANN, a bad level is the default one. Unlike there, nothing is filed unless a level is set. */
static aclError read_log_settings(const char *where, struct lw_settings *s)
{
    const char *level = variable("ASCEND_GLOBAL_LOG_LEVEL"),
               *printing = variable("ASCEND_LOG_PRINT_TO_STDOUT");
    bool printed = truth_of(printing ? printing : variable("ASCEND_SLOG_PRINT_TO_STDOUT")) == 1;
    s->log_level = level || printed ? LW_ERROR : LW_SILENT;
    for (int i = LW_DEBUG; level && i <= LW_SILENT; i++)
        if (!strchr(level, '-') && spells(level, (char[]){(char)('0' + i), '\0'}, NULL))
            s->log_level = i;
    if (printed || s->log_level == LW_SILENT)
        return ACL_SUCCESS;
    LW_TRY(read_path(where, "HOME", "/ascend/log", s->log_folder));
    LW_TRY(read_path(where, "ASCEND_WORK_PATH", "/log", s->log_folder));
    return read_path(where, "ASCEND_PROCESS_LOG_PATH", "", s->log_folder);
}

static aclError read_environment(const char *where)
{
    static struct lw_settings s;
    static int checking = -1; /* for good, since the checker must know every allocation */
    int isa = LW_ISAS - 1, threads = 0;
    memset(&s, 0, sizeof s);
    const char *text = variable("LANEWISE_ISA");
    if (text)
        LW_TRY(parse_isa(where, "LANEWISE_ISA", text, &isa));
    text = variable("LANEWISE_THREADS");
    if (text)
        LW_TRY(parse_threads(where, text, &threads));
    text = variable("LANEWISE_SOC");
    if (text)
        LW_TRY(parse_soc(where, text, &s));
    text = variable("LANEWISE_CHECK");
    if (truth_of(text) < 0)
        return REFUSE(where, "LANEWISE_CHECK is \"%.100s\"; accepted: 1 or 0", text);
    LW_TRY(read_report_path(where, "LANEWISE_TRACE", s.trace_file));
    LW_TRY(read_report_path(where, "LANEWISE_DUMP", s.dump_folder));
    LW_TRY(read_log_settings(where, &s));

    checking = checking < 0 ? truth_of(text) : checking;
    text = variable("ASCEND_RT_VISIBLE_DEVICES");
    lw_settings.visible_devices = text ? parse_devices(text) : UINT64_MAX;
    lw_settings.threads = threads ? threads : default_threads();
    lw_settings.isa_cap = isa;
    const size_t texts = sizeof s - offsetof(struct lw_settings, chip);
    if (memcmp(&lw_settings.chip, &s.chip, texts) != 0) /* other threads may be reading them */
        memcpy(&lw_settings.chip, &s.chip, texts);
    lw_settings.log_level = s.log_level;
    lw_settings.watch =
        (where ? 0 : LW_UNREAD | LW_GLANCED) | (checking ? LW_WATCH_CHECK : 0) |
        (s.soc_name[0] ? LW_WATCH_SOC : 0) | (s.log_level <= LW_WARNING ? LW_WATCH_LOG : 0) |
        (s.trace_file[0] ? LW_WATCH_TRACE : 0) | (s.dump_folder[0] ? LW_WATCH_DUMP : 0);
    return ACL_SUCCESS;
}

aclError lw_load_settings(const char *where)
{
    lw_lock();
    aclError status = lw_settings.watch & LW_UNREAD ? read_environment(where) : ACL_SUCCESS;
    lw_unlock();
    return status;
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
