/* Messages for aclGetRecentErrMsg. */
#ifndef LW_RUNTIME_ERROR_H
#define LW_RUNTIME_ERROR_H

#include <stdarg.h>

#include "acl/acl_base.h"
#include "aclnn/opdev/op_errno.h"

/* Leaves "where: text" on this thread. */
void lw_report(int status, const char *where, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));
void lw_vreport(int status, const char *where, const char *format, va_list arguments)
    __attribute__((cold, format(printf, 3, 0)));

/* The same for a mistake that an NPU need not refuse. Under LANEWISE_CHECK it also goes to stderr. */
void lw_report_misuse(int status, const char *where, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));

/* For a status that programs ignore. The text is there if asked for, but yields to any error's. */
void lw_remark(const char *where, const char *text) __attribute__((cold));

/* Each as an expression whose value is the status. */
#define LW_FAIL(status, ...) (lw_report(status, __VA_ARGS__), (status))
#define LW_MISUSE(status, ...) (lw_report_misuse(status, __VA_ARGS__), (status))

static inline aclError lw_lack_memory(const char *where, size_t size)
{
    return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, where, "out of memory for %zu bytes", size);
}

#define LW_TRY(call)                       \
    do {                                   \
        int failure_ = (call);             \
        if (__builtin_expect(failure_, 0)) \
            return failure_;               \
    } while (0)

#define LW_NEED_IN(where, status, pointer) \
    LW_TRY((pointer) ? 0 : LW_FAIL(status, where, "%s is NULL", #pointer))
#define LW_ACL_NEED(pointer) LW_NEED_IN(__func__, ACL_ERROR_INVALID_PARAM, pointer)
#define LW_ACLNN_NEED(pointer) LW_NEED_IN(__func__, ACLNN_ERR_PARAM_NULLPTR, pointer)

#endif
