#include "plan/text.h"

#include <stdarg.h>
#include <stdio.h>

lw_text lw_format(const char *format, ...)
{
    lw_text out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

const char *lw_dtype_name(lw_dtype type)
{
    static const char *const NAMES[LW_DTYPES + 1] = {
#define LW_DTYPE(NAME, ACL, ...) #ACL,
#include "plan/dtypes.def"
        "DT_UNDEFINED"};
    return NAMES[type];
}

lw_text lw_dtypes_text(lw_dtypes set)
{
    lw_text out = {""};
    size_t length = 0;
    for (lw_dtype type = 0; type < LW_DTYPES; type++)
        if (lw_is(type, set))
            length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%s",
                                       length ? ", " : "", lw_dtype_name(type));
    return out;
}
