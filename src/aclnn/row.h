/* Makes both phases of each row that follows. Its names are short, so it comes after the recipes. */
#ifndef LW_ACLNN_ROW_H
#define LW_ACLNN_ROW_H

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

/* A row's two ways to say what it computes. */
#define OP(Name) LW_OP_##Name, NULL
#define BY(recipe) LW_OP_Cast, recipe

#define DECLARE(parameter) DECLARE_ parameter
#define DECLARE_(type, name, role, member) type name
#define ROLE(parameter) ROLE_ parameter
#define ROLE_(type, name, role, member) role
#define NAME(parameter) NAME_ parameter
#define NAME_(type, name, role, member) #name
#define TYPE_OF_tensor const aclTensor *
#define TYPE_OF_scalar const aclScalar *
#define TYPE_OF_number double
#define TYPE_OF_integer int64_t
#define PASS(parameter) PASS_ parameter
#define PASS_(type, name, role, member)    \
    {                                      \
        .member = (TYPE_OF_##member)(name) \
    }

#define LW_ENTRY(Name, header, list, doc, op, rule, reads, writes, options)                       \
    aclnnStatus aclnn##Name##GetWorkspaceSize(LW_EACH(DECLARE, list), uint64_t *workspaceSize,    \
                                              aclOpExecutor **executor)                           \
    {                                                                                             \
        static const lw_entry ENTRY = {__func__,                                                  \
                                       op,                                                        \
                                       LW_RULE_##rule,                                            \
                                       reads,                                                     \
                                       writes,                                                    \
                                       options,                                                   \
                                       LW_LENGTH list,                                            \
                                       {LW_EACH(ROLE, list)},                                     \
                                       {LW_EACH(NAME, list)}};                                    \
        return lw_prepare(&ENTRY, (lw_argument[]){LW_EACH(PASS, list)}, workspaceSize, executor); \
    }                                                                                             \
    aclnnStatus aclnn##Name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,     \
                            aclrtStream stream)                                                   \
    {                                                                                             \
        return lw_launch(__func__, workspace, workspaceSize, executor, stream);                   \
    }

#endif
