/* The rows of ops.def as data. */
#include "runtime/plan.h"

#define REAL_NO 0
#define REAL_ALL LW_REALS
#define REAL_HALF LW_REALS
#define REAL_ULP_1 LW_REALS
#define REAL_ULP_4 LW_REALS
#define REAL_ROOTS LW_REALS
#define REAL_FULL (LW_SET(F32) | LW_SET(F64))
#define REAL_IN_F64 REAL_FULL
#define COMPLEX_NO 0
#define COMPLEX_OWN LW_COMPLEXES
#define COMPLEX_IN_C128 LW_COMPLEXES
#define COMPLEX_PARTS LW_COMPLEXES
#define INTEGER_NO 0
#define INTEGER_BOOL LW_SET(BOOL)
#define INTEGER_ALL (LW_INTEGERS | LW_SET(BOOL))
#define INTEGER_DIVIDING INTEGER_ALL
#define INTEGER_LOOPED INTEGER_ALL

const lw_op_info LW_OP_INFO[LW_OPS] = {
    [LW_OP_Cast] = {"Cast", LW_BY_EXACT, 1, 1, 0},
    [LW_OP_CastToOdd] = {"CastToOdd", LW_BY_EXACT, 1, 2, 0},
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, ...) \
    [LW_OP_##Name] = {#Name, LW_BY_##rule, LW_LENGTH parameters, cost,         \
                      LW_BY_##rule == LW_BY_WHERE                              \
                          ? LW_ALL                                             \
                          : REAL_##real | COMPLEX_##complex | INTEGER_##integer},
#include "math/ops.def"
#undef LW_OP
};
