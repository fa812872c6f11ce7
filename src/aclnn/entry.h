/* A row of entries.def as data. */
#ifndef LW_ACLNN_ENTRY_H
#define LW_ACLNN_ENTRY_H

#include "l0/executor.h"

enum { LW_MAX_PARAMETERS = 6 };

typedef enum { LW_RULE_FLOAT, LW_RULE_FLOAT_CAST, LW_RULE_FLOAT_EXACT, LW_RULE_SAME } lw_rule;

/* Roles. */
enum { LW_READ = 1, LW_WRITTEN = 2 };

/* Options. */
enum { NO_BLOCKED = 1 /* the blocked formats are refused */ };

typedef struct {
    const char *name;
    lw_op op;
    lw_rule rule;
    lw_dtypes in, out;
    unsigned options;
    int count;
    struct {
        const char *name;
        unsigned role;
    } parameters[LW_MAX_PARAMETERS];
} lw_entry;

typedef union {
    const aclTensor *tensor;
} lw_argument;

/* Phase one of every entry point. */
aclnnStatus lw_prepare(const lw_entry *entry, const lw_argument *arguments, uint64_t *workspaceSize,
                       aclOpExecutor **executor);

#endif
