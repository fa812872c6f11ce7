/* Settings from the environment and from lanewise.h. */
#ifndef LW_RUNTIME_SETTINGS_H
#define LW_RUNTIME_SETTINGS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "acl/acl_base.h"

typedef enum { LW_SCALAR, LW_NEON, LW_AVX2, LW_AVX512, LW_ISAS } lw_isa; /* by width */
extern const char *const LW_ISA_NAMES[LW_ISAS];

enum { LW_MAX_THREADS = 1024, LW_MAX_DEVICES = 64 };

extern struct lw_settings {
    atomic_bool loaded;
    atomic_int threads;
    atomic_int isa_cap;
    _Atomic uint64_t visible_devices; /* a bit for each */
} lw_settings;

/* Reads the environment again. A bad value changes nothing. */
aclError lw_load_settings(const char *where);

static inline aclError lw_need_settings(const char *where)
{
    return atomic_load_explicit(&lw_settings.loaded, memory_order_acquire)
               ? 0
               : lw_load_settings(where);
}

#endif
