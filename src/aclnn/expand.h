/* Makes both phases of each table row that follows. Its names are short, so it comes after the recipes. */
#ifndef LW_ACLNN_EXPAND_H
#define LW_ACLNN_EXPAND_H

#include "aclnn/entry.h"
#include "aclnn/parameters.h"
#include "aclnnop/aclnn_ops_math.h"

/* The table's names for sets of dtypes. */
enum {
    BOOL = LW_SET(BOOL),
    U8 = LW_SET(U8),
    I8 = LW_SET(I8),
    U16 = LW_SET(U16),
    I16 = LW_SET(I16),
    U32 = LW_SET(U32),
    I32 = LW_SET(I32),
    U64 = LW_SET(U64),
    I64 = LW_SET(I64),
    F16 = LW_SET(F16),
    F32 = LW_SET(F32),
    F64 = LW_SET(F64),
    C64 = LW_SET(C64),
    INT = LW_SIGNED | U8,
    UINT = LW_WIDE_UNSIGNED,
    HALF = LW_HALVES,
    REAL = LW_REALS,
    COMPLEX = LW_COMPLEXES,
    ALL = LW_ALL
};

/* A row's ways to say what it computes. */
#define OP(Name) .op = LW_OP_##Name
#define BY(function) .recipe = function
#define OP_BY(Name, function) OP(Name), BY(function)
#define ALONG(Name) ALONG_BY(Name, lw_along_recipe)
#define ALONG_BY(Name, function) .along = LW_##Name, BY(function)

#define DECLARE(parameter) DECLARE_ parameter
#define DECLARE_(type, name, role, member, dtypes) type name
#define DESCRIBE(parameter) DESCRIBE_ parameter
#define DESCRIBE_(type, name, role, member, dtypes) \
    {                                               \
#name, role, dtypes                         \
    }
#define FORWARD(parameter) FORWARD_ parameter
#define FORWARD_(type, name, role, member, dtypes)            \
    {                                                         \
        .member = (__typeof__((lw_argument){0}.member))(name) \
    }

#define LW_ENTRY(Name, header, list, doc, how, RULE, reads, writes, flags)                     \
    aclnnStatus aclnn##Name##GetWorkspaceSize(LW_EACH(DECLARE, list), uint64_t *workspaceSize, \
                                              aclOpExecutor **executor)                        \
    {                                                                                          \
        static const lw_parameter PARAMETERS[] = {LW_EACH(DESCRIBE, list)};                    \
        static const lw_entry ENTRY = {                                                        \
            __func__,    PARAMETERS,    LW_LENGTH list,  how, .rule = LW_RULE_##RULE,          \
            .in = reads, .out = writes, .options = flags};                                     \
        return lw_prepare(&ENTRY, (lw_argument[]){LW_EACH(FORWARD, list)}, workspaceSize,      \
                          executor);                                                           \
    }                                                                                          \
    aclnnStatus aclnn##Name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,  \
                            aclrtStream stream)                                                \
    {                                                                                          \
        return lw_launch(__func__, workspace, workspaceSize, executor, stream);                \
    }

#endif
