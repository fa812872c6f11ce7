#include "check/findings.h"

#include <inttypes.h>

#include "runtime/log.h"

void lw_report_more_leaks(const char *where, uint64_t count, const char *what)
{
    if (count > MOST_LEAKS_NAMED)
        lw_complain("%s: leak: %" PRIu64 " more %s are still alive", where,
                    count - MOST_LEAKS_NAMED, what);
}
