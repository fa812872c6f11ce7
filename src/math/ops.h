/* The operations by number, and the macros that read the tables. */
#ifndef LW_MATH_OPS_H
#define LW_MATH_OPS_H

#include <stdbool.h>

#include "math/macros.h"

typedef enum {
    LW_OP_Cast,      /* one of the direct conversions of cast.h; between equal dtypes, a copy */
    LW_OP_CastToOdd, /* a narrowing that leaves room for a second one */
#define LW_OP(Name, ...) LW_OP_##Name,
#include "math/ops.def"
#undef LW_OP
#define LW_DRAW(Name, ...) LW_OP_##Name,
#include "math/draws.def"
    LW_OP_Reduce, /* a fold of each row */
    LW_OP_Scan,   /* a fold of each row up to each element */
    LW_OP_Gather, /* these two are explained in plan/indices.h */
    LW_OP_Check,
    LW_OPS
} lw_op;

static inline bool lw_is_draw(lw_op op) { return op >= LW_OP_RandomBits && op < LW_OP_Reduce; }

typedef enum {
#define LW_FOLD(Name, ...) LW_FOLD_##Name,
#include "math/folds.def"
    LW_FOLDS
} lw_fold;

/* How the dtype to compute in follows from the arguments'. Except where said, they are promoted, a
 * scalar is rounded to the outcome, and the result has that dtype too. */
typedef enum {
    LW_BY_EXACT,
    LW_BY_ARITHMETIC, /* beside f16 and bf16, a scalar keeps the precision of f32 */
    LW_BY_FLOAT,      /* the same, and integers become f32 */
    LW_BY_COMPARE,    /* the result is bool */
    LW_BY_LOGICAL,    /* each argument is tested against zero */
    LW_BY_WHERE,      /* the first argument is */
    LW_BY_TO_REAL,    /* a complex argument gives the dtype of its parts */
    LW_BY_TO_COMPLEX  /* f64 gives c128, and the other real dtypes c64 */
} lw_op_rule;

enum { LW_MAX_ARITY = 4 };

/* The order of a fold, which folds.h explains. Changing one of these changes results. */
enum { LW_SHORT_ROW = 32, LW_BLOCK = 4096, LW_STRANDS = 16, LW_GROUP = 32 };

typedef struct {
    const char *name;
    lw_op_rule rule;
    int arity, cost;
    unsigned kernels; /* the set of dtypes that it can compute in */
} lw_op_info;
extern const lw_op_info LW_OP_INFO[LW_OPS];

typedef struct {
    const char *name;
    bool scans, integers, widens, rounds, deviates;
    int cost;
} lw_fold_info;
extern const lw_fold_info LW_FOLD_INFO[LW_FOLDS];

#endif
