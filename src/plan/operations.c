/* The rows of ops.def, draws.def and folds.def as data, and what follows from them for a step. */
#include "plan/plan.h"

#define REAL_NO 0
#define REAL_ALL LW_REALS
#define REAL_HALF LW_REALS
#define REAL_ULP_1 LW_REALS
#define REAL_ULP_4 LW_REALS
#define REAL_ROOTS LW_REALS
#define REAL_TAILS LW_REALS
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
    [LW_OP_Reduce] = {"Reduce", LW_BY_EXACT, 3, 1, 0},
    [LW_OP_Scan] = {"Scan", LW_BY_EXACT, 1, 4, 0},
    [LW_OP_Gather] = {"Gather", LW_BY_EXACT, 4, 8, 0},
    [LW_OP_Check] = {"Check", LW_BY_EXACT, 4, 1, 0},
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, ...) \
    [LW_OP_##Name] = {#Name, LW_BY_##rule, LW_LENGTH parameters, cost,         \
                      LW_BY_##rule == LW_BY_WHERE                              \
                          ? LW_ALL                                             \
                          : REAL_##real | COMPLEX_##complex | INTEGER_##integer},
#include "math/ops.def"
#undef LW_OP
#define LW_DRAW(Name, name, paired, cost) [LW_OP_##Name] = {#Name, LW_BY_EXACT, 4, cost, 0},
#include "math/draws.def"
};

const lw_fold_info LW_FOLD_INFO[LW_FOLDS] = {
#define YES true
#define NO false
#define LW_FOLD(Name, name, ...) {#Name, __VA_ARGS__},
#include "math/folds.def"
};

lw_dtype lw_result_of_fold(lw_op op, lw_fold fold, lw_dtype type)
{
    if (!LW_FOLD_INFO[fold].widens || type == LW_C128)
        return type;
    if (!lw_is(type, LW_REALS))
        return LW_I64;
    return op == LW_OP_Scan ? type : LW_F64;
}

int lw_cost_of_step(const lw_step *step)
{
    const int cost =
        LW_OP_INFO[step->op].cost * (lw_is_fold(step) ? LW_FOLD_INFO[step->fold].cost : 1);
    if (lw_is(step->type, LW_COMPLEXES) && cost > 2)
        return 8 * cost;
    return lw_size_of(step->type) > 4 ? 2 * cost : cost;
}
