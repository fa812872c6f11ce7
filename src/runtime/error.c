#include "runtime/error.h"

#include <stdio.h>
#include <string.h>

#include "acl/acl_rt.h"
#include "runtime/log.h"

enum { LONGEST_MESSAGE = 1024, KEPT_BYTES = 2 * LONGEST_MESSAGE };

/* No allocation, so that running out of memory can be reported. */
static _Thread_local char gathered[KEPT_BYTES], handed_out[KEPT_BYTES];
static _Thread_local bool only_a_remark; /* is gathered */

static const char *tag_of(int status)
{
    switch (status / 1000) {
    case 161: return "AclNN_Parameter_Error(EZ1001): ";
    case 361: return "AclNN_Runtime_Error(EZ9903): ";
    case 561: return "AclNN_Inner_Error(EZ9999): ";
    default: return "";
    }
}

void lw_vreport(int status, const char *where, const char *format, va_list arguments)
{
    char message[LONGEST_MESSAGE];
    int start = snprintf(message, sizeof message, "%s%.200s: ", tag_of(status), where);
    vsnprintf(message + start, sizeof message - (size_t)start, format, arguments);

    lw_log(LW_ERROR, "%s", message);

    if (only_a_remark)
        gathered[0] = '\0';
    only_a_remark = false;

    /* The oldest lines make room for the newest. */
    const char *kept = gathered;
    while (strlen(kept) + strlen(message) + 2 > sizeof gathered)
        kept = strchrnul(kept + 1, '\n');
    kept += *kept == '\n';
    size_t length = strlen(kept);
    memmove(gathered, kept, length + 1);
    if (length)
        gathered[length++] = '\n';
    memcpy(gathered + length, message, strlen(message) + 1);
}

void lw_report(int status, const char *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lw_vreport(status, where, format, arguments);
    va_end(arguments);
}

void lw_remark(const char *where, const char *text)
{
    lw_log(LW_WARNING, "%s: %s", where, text);
    if (gathered[0])
        return;
    snprintf(gathered, sizeof gathered, "%s: %s", where, text);
    only_a_remark = true;
}

void lw_report_misuse(int status, const char *where, const char *format, ...)
{
    char text[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (lw_settings.watch & LW_WATCH_CHECK)
        lw_complain("%s: %s", where, text);
    lw_report(status, where, "%s", text);
}

const char *aclGetRecentErrMsg(void)
{
    if (!gathered[0])
        return NULL;
    memcpy(handed_out, gathered, sizeof handed_out);
    gathered[0] = '\0';
    return handed_out;
}
