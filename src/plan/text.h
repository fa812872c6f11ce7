/* Text for messages, returned by value so that it can be a printf argument. */
#ifndef LW_PLAN_TEXT_H
#define LW_PLAN_TEXT_H

#include "plan/dtype.h"

typedef struct {
    char text[368];
} lw_text;

lw_text lw_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *lw_dtype_name(lw_dtype type);
lw_text lw_dtypes_text(lw_dtypes set);

#endif
