/* The log that CANN's variables ask for. */
#ifndef LW_RUNTIME_LOG_H
#define LW_RUNTIME_LOG_H

#include "runtime/settings.h"

static inline bool lw_logs(lw_level level) { return (int)level >= lw_settings.log_level; }

void lw_log(lw_level level, const char *format, ...) __attribute__((cold, format(printf, 2, 3)));

/* A line on stderr that starts with "lanewise: ". */
void lw_complain(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

#endif
