/* A row of entries.def as data, and a call of one. */
#ifndef LW_ACLNN_ENTRY_H
#define LW_ACLNN_ENTRY_H

#include "l0/executor.h"

enum { LW_MAX_PARAMETERS = 6 };

/* What T, the dtype of the computation, is, and what the output may be: see docs/operators.md. */
typedef enum {
    LW_RULE_FLOAT,
    LW_RULE_FLOAT_CAST,
    LW_RULE_FLOAT_EXACT,
    LW_RULE_FLOAT_ANY,
    LW_RULE_SAME,
    LW_RULE_PROMOTE,
    LW_RULE_PROMOTE_FLOAT,
    LW_RULE_COMPARE,
    LW_RULE_PREDICATE,
    LW_RULE_LOGICAL,
    LW_RULE_TO_REAL,
    LW_RULE_TO_COMPLEX,
    LW_RULE_CONVERT
} lw_rule;

/* Roles. */
enum {
    LW_READ = 1 << 0,
    LW_WRITTEN = 1 << 1,
    LW_SCALAR_HANDLE = 1 << 2,
    LW_NUMBER = 1 << 3,
    LW_WHOLE = 1 << 4,
    LW_PROMOTED = 1 << 5,
    LW_UNLISTED = 1 << 6,
    LW_OPTIONAL = 1 << 7,
    LW_TENSOR = LW_READ | LW_WRITTEN
};

/* Options. cmake/generate.cmake has the wording of each for the reference. */
enum {
    BROADCAST = 1 << 0, /* the inputs broadcast to exactly the output's shape; else all are equal */
    SPREAD = 1 << 1,    /* the inputs broadcast to the output's shape or to part of it */
    NO_BLOCKED = 1 << 2,     /* the blocked formats are refused */
    ONE_FORMAT = 1 << 3,     /* all format labels are equal */
    ANY_RANK = 1 << 4,       /* up to 16 axes, not 8 */
    ANY_DENSE_RANK = 1 << 5, /* the same, for dense tensors */
    ANY_OUT = 1 << 6,        /* the output may be of a lower kind than T */
    T_LISTED = 1 << 7,       /* T is in the list of input dtypes */
    SCALAR_LISTED = 1 << 8,  /* so are the scalars */
    STRONG_SCALAR = 1 << 9,  /* scalars promote as tensors do */
    STRONG_FLOAT = 1 << 10,  /* a real scalar keeps its dtype beside an integer tensor */
    WEAK_RANK_0 = 1 << 11,   /* a tensor of rank 0 yields to a larger one as a scalar would */
    F32_SCALAR = 1 << 12,    /* T is f32 where it would be f16 or bf16 */
    SWAPPED = 1 << 13,       /* the two inputs come in the reverse of the operation's order */
    ELSE_F32 = 1 << 14,      /* the output is f32 where the rule's dtype is not listed */
    I64_IN_F64 = 1 << 15,    /* T is f64 for an i64 input */
    LONE_OUT = 1 << 16,      /* for the output, the shapes [] and [1] are alike */
    EXACT_OUT = 1 << 17      /* the output has dtype T */
};

typedef union {
    const aclTensor *tensor;
    const aclScalar *scalar;
    double number;
    int64_t integer;
} lw_argument;

typedef struct lw_call lw_call;

typedef struct {
    const char *name;
    lw_op op;
    int (*recipe)(lw_call *call); /* records the result; if NULL, that is op on the arguments */
    lw_rule rule;
    lw_dtypes in, out;
    unsigned options;
    int count;
    unsigned char roles[LW_MAX_PARAMETERS];
    const char *names[LW_MAX_PARAMETERS];
} lw_entry;

struct lw_call {
    const lw_entry *entry;
    const lw_argument *arguments;
    aclOpExecutor *e;
    int written;                   /* the output's place among the parameters */
    lw_dtype type, out_type;       /* T, and the output's */
    int values[LW_MAX_PARAMETERS]; /* a node for each parameter that is read, or LW_NONE */
};

/* Phase one of every entry point. */
aclnnStatus lw_prepare(const lw_entry *entry, const lw_argument *arguments, uint64_t *workspaceSize,
                       aclOpExecutor **executor);

/* Finds T, and checks the output's dtype against it. */
aclnnStatus lw_settle_dtypes(lw_call *call);

/* chips.c: the dtypes that the chip of LANEWISE_SOC refuses here, those that it takes beyond the
 * entry's lists, and all its other checks. */
lw_dtypes lw_chip_lacks(const lw_call *call, int parameter);
lw_dtypes lw_chip_adds(const lw_entry *entry);
void lw_check_chip(const lw_call *call);

/* Refuses the call, with a message, if the dtype of this parameter is not in the set. */
bool lw_accepts(const lw_call *call, int parameter, lw_dtypes set);
/* Refuses the call unless the dtype it computes in is in the set. */
bool lw_has_common_dtype(const lw_call *call, lw_dtypes set);

/* Of a handle that is not NULL. */
static inline lw_dtype lw_dtype_at(const lw_call *call, int parameter)
{
    const lw_argument *a = &call->arguments[parameter];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that lw_prepare checked
    return call->entry->roles[parameter] & LW_TENSOR ? a->tensor->type : a->scalar->type;
}

#endif
