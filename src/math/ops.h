/* The operations by number, and the macros that read the tables. */
#ifndef LW_MATH_OPS_H
#define LW_MATH_OPS_H

#include "math/macros.h"

typedef enum {
    LW_OP_Cast,      /* one of the direct conversions of cast.h; between equal dtypes, a copy */
    LW_OP_CastToOdd, /* a narrowing that leaves room for a second one */
#define LW_OP(Name, ...) LW_OP_##Name,
#include "math/ops.def"
#undef LW_OP
    LW_OPS
} lw_op;

enum { LW_MAX_ARITY = 4 };

#endif
