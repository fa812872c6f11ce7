/* A row of entries.def as data, and a call of one. */
#ifndef LW_ACLNN_ENTRY_H
#define LW_ACLNN_ENTRY_H

#include "l0/along.h"

enum { LW_MAX_PARAMETERS = 40, LW_USUAL_MAX_RANK = 8 };
enum { LW_LAST_MATH_TYPE = 4 }; /* of a cubeMathType, which has no effect */

/* What T, the dtype of the computation, is, and what the output may be: see docs/operators.md. */
typedef enum {
    LW_RULE_FLOAT,
    LW_RULE_FLOAT_CAST,
    LW_RULE_FLOAT_EXACT,
    LW_RULE_FLOAT_ANY,
    LW_RULE_SAME,
    LW_RULE_SAME_IN,
    LW_RULE_PROMOTE,
    LW_RULE_PROMOTE_FLOAT,
    LW_RULE_COMPARE,
    LW_RULE_PREDICATE,
    LW_RULE_LOGICAL,
    LW_RULE_TO_REAL,
    LW_RULE_TO_COMPLEX,
    LW_RULE_CONVERT,
    LW_RULE_NAMED
} lw_rule;

/* Roles, which parameters.h explains. */
enum {
    LW_READ = 1 << 0,
    LW_WRITTEN = 1 << 1,
    LW_SCALAR_HANDLE = 1 << 2,
    LW_NUMBER = 1 << 3,
    LW_WHOLE = 1 << 4,
    LW_PROMOTED = 1 << 5,
    LW_UNLISTED = 1 << 6,
    LW_OPTIONAL = 1 << 7,
    LW_SINGLE = 1 << 8,
    LW_UNUSED = 1 << 9,
    LW_STRING = 1 << 10,
    LW_ARRAY = 1 << 11,
    LW_OUTPUT_MASK = 1 << 12,
    LW_NAMES_AXES = 1 << 13,
    LW_KEEPS_AXES = 1 << 14,
    LW_NO_OP = 1 << 15,
    LW_NAMES_DTYPE = 1 << 16,
    LW_BY_STRIDES = 1 << 25,
    LW_MAY_BE_INT4 = 1 << 26,
    LW_TENSOR_LIST = 1 << 24,
    LW_TENSOR = LW_READ | LW_WRITTEN,
    LW_BY_VALUE = LW_NUMBER | LW_WHOLE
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
    EXACT_OUT = 1 << 17,     /* the output has dtype T */
    ONE_BOUND = 1 << 18,     /* the second and third parameters may not both be NULL */
    LATE_NULL = 1 << 28,     /* a null argument gives ACLNN_ERR_INNER_NULLPTR */
    DROPS_EMPTY = 1 << 29, /* members of shape [0] are left out; with none left, nothing is done */

    /* With one of these the tensors may differ in shape, and none is blocked. The recipe checks the
     * inputs' shapes, and each output must have that of its result. */
    EXACT_SHAPE = 1 << 19,
    LOOSE_SHAPE =
        1 << 20,          /* but shapes of one element are alike, and with an empty input all are */
    LATE_SHAPE = 1 << 21, /* the same, and a wrong one gives ACLNN_ERR_INNER_NULLPTR */
    EXACT_IF_LISTED = 1 << 22, /* but a list of axes that is not empty makes the check exact */
    SHAPE_CHECKS = EXACT_SHAPE | LOOSE_SHAPE | LATE_SHAPE
};

typedef union {
    const aclTensor *tensor;
    const aclTensorList *list;
    const aclScalar *scalar;
    const aclIntArray *array;
    const aclBoolArray *mask;
    const char *string;
    const void *pointer; /* any of those */
    double number;
    int64_t integer;
} lw_argument;

typedef struct {
    const char *name;
    unsigned role;
    lw_dtypes dtypes; /* if not 0, these stand for the entry's */
} lw_parameter;

/* Of a list: how many members it has, and the place of the second. See members.h. */
typedef struct {
    int count, second;
} lw_members;

typedef struct lw_call lw_call;

typedef struct {
    const char *name;
    const lw_parameter *parameters;
    int count;
    lw_op op; /* LW_OP_Cast if the row names none */
    lw_along_op along;
    lw_rule rule;
    int (*recipe)(lw_call *call); /* records the result; if NULL, that is op on the arguments */
    lw_dtypes in, out;
    unsigned options;
} lw_entry;

struct lw_call {
    const lw_entry *entry;
    const lw_argument *arguments;
    aclOpExecutor *e;
    const struct lw_key *key; /* to remember the plans under, or NULL; see memo.h */
    int first, written;       /* the places of the first tensor and of the first output */
    lw_dtype type, out_type;  /* T, and that output's */
    unsigned shape_check;     /* the entry's, unless the recipe changes it */
    lw_axes axes;             /* what the call runs along */
    bool keeps_axes, no_op;
    int *values; /* for each parameter, the node that it gives or receives, or LW_NONE */
    const lw_members *members; /* for each parameter of the row that is a list */
};

/* Phase one of every entry point. */
aclnnStatus lw_prepare(const lw_entry *entry, const lw_argument *arguments, uint64_t *workspaceSize,
                       aclOpExecutor **executor);

/* rules.c. Finds T, and checks the outputs' dtypes against it. */
aclnnStatus lw_settle_dtypes(lw_call *call);

/* chips.c: the dtypes that the chip of LANEWISE_SOC refuses here, those that it takes beyond the
 * entry's lists, what it allows T and an output to be (LW_ALL if it has no rule of its own), and its
 * checks of all but dtypes. */
lw_dtypes lw_chip_lacks(const lw_call *call, int parameter);
lw_dtypes lw_chip_adds(const lw_entry *entry);
lw_dtypes lw_chip_computes_in(const lw_entry *entry);
lw_dtypes lw_chip_writes(const lw_call *call, int output);
void lw_check_chip(const lw_call *call);

/* Refuses the call, with a message, if the dtype of this parameter is not in the set. */
bool lw_accepts(const lw_call *call, int parameter, lw_dtypes set);
/* Refuses the call unless the dtype it computes in is in the set. */
bool lw_has_common_dtype(const lw_call *call, lw_dtypes set);

/* shapes.c */
lw_text lw_shape_text_at(const lw_call *call, int parameter);
/* Each of these refuses the call, with a message, if it answers no. */
bool lw_has_shape(const lw_call *call, int parameter, int rank, const int64_t *dims);
bool lw_has_shape_of(const lw_call *call, int parameter, int model);
bool lw_has_rank(const lw_call *call, int parameter, int least, int most);
bool lw_is_within(const lw_call *call, int parameter, int64_t least, int64_t most); /* a WHOLE */
bool lw_is_at_least(const lw_call *call, int parameter, int64_t least);
/* From this axis on, no length is 0, nor so large that only an empty tensor could have it. */
bool lw_has_lengths(const lw_call *call, int parameter, int first);
/* For a padded input, which is stored: whether the node is in proportion to the call's tensors. */
bool lw_is_padded_within_reason(const lw_call *call, int padded);
bool lw_has_format_of(const lw_call *call, int parameter, int model);
/* The values of an array and their count, or NULL and a refusal. An absent array counts as empty. */
const int64_t *lw_values_at(const lw_call *call, int parameter, int least, int most, int *count);
lw_text lw_array_text_at(const lw_call *call, int parameter);
/* Checks a tensor's rank and format and, unless that is left to the recipe, its shape. */
void lw_check_layout(const lw_call *call, int parameter);
/* Writes each output, after the call's shape check. */
void lw_write_outputs(const lw_call *call);

/* axes.c. Sets what the call runs along, from its parameters. */
void lw_read_axes(lw_call *call);
/* The elements in each row of the first tensor, or INT64_MAX if they are more. */
int64_t lw_row_length(const lw_call *call);
/* lw_along over the call's axes. Reduced ones are dropped unless the call keeps them. */
int lw_along_axes(const lw_call *call, lw_along_op op, int x, double parameter, lw_dtype type);
/* The same on the first tensor, for an output of indices, whose dtype must hold them all. */
int lw_indices(const lw_call *call, lw_along_op op, int output);
/* The recipe of an ALONG row. */
int lw_along_recipe(lw_call *call);

static inline const char *lw_name_at(const lw_call *call, int parameter)
{
    return call->entry->parameters[parameter].name;
}

static inline unsigned lw_role_at(const lw_call *call, int parameter)
{
    return call->entry->parameters[parameter].role;
}

/* The place of a list's member, which serves as that of any parameter. Member 0 has the list's own. */
static inline int lw_member(const lw_call *call, int list, int k)
{
    return k ? call->members[list].second + k - 1 : list;
}

static inline aclnnStatus lw_null_status(const lw_entry *entry)
{
    return entry->options & LATE_NULL ? ACLNN_ERR_INNER_NULLPTR : ACLNN_ERR_PARAM_NULLPTR;
}

/* The first parameter that has one of the roles, or LW_NONE. */
static inline int lw_find_role(const lw_entry *entry, unsigned roles)
{
    for (int i = 0; i < entry->count; i++)
        if (entry->parameters[i].role & roles)
            return i;
    return LW_NONE;
}

/* Of a handle that is not NULL. */
static inline lw_dtype lw_dtype_at(const lw_call *call, int parameter)
{
    const lw_argument *a = &call->arguments[parameter];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that lw_prepare checked
    return lw_role_at(call, parameter) & LW_TENSOR ? a->tensor->type : a->scalar->type;
}

#endif
