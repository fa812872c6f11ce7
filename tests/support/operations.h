/* Every L0 operation, with its arguments in an array. */
#ifndef TESTS_OPERATIONS_H
#define TESTS_OPERATIONS_H

#include "lanewise/l0.h"
#include "math/macros.h"
#include "support/numbers.h"

#define ARGUMENTS_1 x[0]
#define ARGUMENTS_2 ARGUMENTS_1, x[1]
#define ARGUMENTS_3 ARGUMENTS_2, x[2]
#define ARGUMENTS_4 ARGUMENTS_3, x[3]
#define LW_OP(Name, name, parameters, ...)                          \
    static lwValue apply_##Name(const lwValue *x)                   \
    {                                                               \
        return lw##Name(LW_JOIN(ARGUMENTS_, LW_LENGTH parameters)); \
    }
#include "math/ops.def"
#undef LW_OP

static const struct operation {
    const char *name;
    int arity;
    lwValue (*apply)(const lwValue *x);
} OPERATIONS[] = {
#define LW_OP(Name, name, parameters, ...) {#Name, LW_LENGTH parameters, apply_##Name},
#include "math/ops.def"
#undef LW_OP
};

/* A computed NaN's sign is not promised, and these would make a result of it. */
static inline bool shows_sign_of_nan(const struct operation *op)
{
    return op->apply == apply_Signbit || op->apply == apply_Copysign;
}

/* TYPES if the chain has failed. */
static inline int type_of(lwValue x)
{
    int type = 0;
    while (type < TYPES && FORMATS[type].acl != lwDataType(x))
        type++;
    return type;
}

#endif
