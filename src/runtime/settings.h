/* Settings from the environment and from lanewise.h. */
#ifndef LW_RUNTIME_SETTINGS_H
#define LW_RUNTIME_SETTINGS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "acl/acl_base.h"

typedef enum { LW_SCALAR, LW_NEON, LW_AVX2, LW_AVX512, LW_ISAS } lw_isa; /* by width */
extern const char *const LW_ISA_NAMES[LW_ISAS];

typedef enum { LW_DEBUG, LW_INFO, LW_WARNING, LW_ERROR, LW_SILENT } lw_level;
typedef enum { LW_910 = 1, LW_910B = 2, LW_950 = 4 } lw_chip;

enum { LW_MAX_THREADS = 1024, LW_MAX_DEVICES = 64, LW_LONGEST_PATH = 3072 };

/* What takes a call off the main path. */
enum {
    LW_UNREAD = 1 << 0, /* the environment is yet to be read, or is bad */
    LW_WATCH_CHECK = 1 << 1,
    LW_WATCH_SOC = 1 << 2,
    LW_WATCH_LOG = 1 << 3, /* warnings or more */
    LW_WATCH_TRACE = 1 << 4,
    LW_WATCH_DUMP = 1 << 5,
    LW_GLANCED =
        1 << 6, /* read for the modes, by a call that cannot fail; initialisation reads again */
    LW_WATCH_REPORTS = LW_WATCH_LOG | LW_WATCH_TRACE | LW_WATCH_DUMP
};

extern struct lw_settings {
    atomic_uint watch;
    atomic_int threads;
    atomic_int isa_cap;
    atomic_int log_level;
    _Atomic uint64_t visible_devices; /* a bit for each */
    lw_chip chip;
    char soc_name[24];
    /* Absolute, or empty. The log goes to stdout if it has no folder. */
    char log_folder[LW_LONGEST_PATH], trace_file[LW_LONGEST_PATH], dump_folder[LW_LONGEST_PATH];
} lw_settings;

/* environment.c. Reads the environment, if that is still to do; with no `where`, only glances at it.
 * A bad value changes nothing. */
aclError lw_load_settings(const char *where);

static inline aclError lw_need_settings(const char *where)
{
    unsigned watch = atomic_load_explicit(&lw_settings.watch, memory_order_acquire);
    return __builtin_expect(watch & LW_UNREAD, 0) ? lw_load_settings(where) : 0;
}

/* Which of these modes are on. */
static inline unsigned lw_watching(unsigned modes)
{
    if (__builtin_expect(!atomic_load_explicit(&lw_settings.watch, memory_order_acquire), 1))
        return 0;
    if ((lw_settings.watch & (LW_UNREAD | LW_GLANCED)) == LW_UNREAD)
        lw_load_settings(NULL);
    return lw_settings.watch & modes;
}

#endif
