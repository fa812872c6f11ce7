/* How the checker reports a mistake, and leaks. */
#ifndef LW_CHECK_FINDINGS_H
#define LW_CHECK_FINDINGS_H

#include "runtime/error.h"

#define FINDING(where, ...) LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where, __VA_ARGS__)

/* Leaks past this many of one kind are only counted. */
enum { MOST_LEAKS_NAMED = 20 };
void lw_report_more_leaks(const char *where, uint64_t count, const char *what);

#endif
