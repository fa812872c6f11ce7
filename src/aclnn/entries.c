/* Both phases of every row of entries.def. */
#include "aclnn/entry.h"
#include "aclnn/parameters.h"
#include "aclnnop/aclnn_all.h"

/* The table's names for sets of dtypes. */
enum {
    BOOL = LW_SET(BOOL),
    F16 = LW_SET(F16),
    BF16 = LW_SET(BF16),
    F32 = LW_SET(F32),
    F64 = LW_SET(F64),
    INT = LW_SIGNED | LW_SET(U8),
    REAL = LW_REALS,
    COMPLEX = LW_COMPLEXES
};

#define DECLARE(parameter) DECLARE_ parameter
#define DECLARE_(type, name, role, member) type name
#define DESCRIBE(parameter) DESCRIBE_ parameter
#define DESCRIBE_(type, name, role, member) \
    {                                       \
#name, role                         \
    }
#define PASS(parameter) PASS_ parameter
#define PASS_(type, name, role, member) \
    {                                   \
        .member = name                  \
    }

#define LW_ENTRY(Name, header, list, op, rule, reads, writes, options, doc)                       \
    aclnnStatus aclnn##Name##GetWorkspaceSize(LW_EACH(DECLARE, list), uint64_t *workspaceSize,    \
                                              aclOpExecutor **executor)                           \
    {                                                                                             \
        static const lw_entry ENTRY = {                                                           \
            __func__, LW_OP_##op, LW_RULE_##rule, reads,                                          \
            writes,   options,    LW_LENGTH list, {LW_EACH(DESCRIBE, list)}};                     \
        return lw_prepare(&ENTRY, (lw_argument[]){LW_EACH(PASS, list)}, workspaceSize, executor); \
    }                                                                                             \
    aclnnStatus aclnn##Name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,     \
                            aclrtStream stream)                                                   \
    {                                                                                             \
        return lw_launch(__func__, workspace, workspaceSize, executor, stream);                   \
    }
#include "aclnn/entries.def"
