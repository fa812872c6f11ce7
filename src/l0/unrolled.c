/* Vectors do badly along a very short axis. So it is *unrolled*: cut into its indices, each of which gets
 * steps of its own. A reduction along it then is elementwise, and runs in one pass with whatever comes next,
 * even another reduction. Its steps do what folds.h does, in the same order. */
#include "l0/rows.h"

enum {
    LONGEST_AXIS = 8,
    LONGEST_IN_F64 = 3, /* whose sums need Add3 */
    FEWEST_ROWS = 64,
    MUCH_SMALLER = 8
};

static bool has_only_folds_that_unroll(const lw_rows_call *call, lw_along_op op)
{
    switch (op) {
    case LW_Sum:
    case LW_Max:
    case LW_Min:
    case LW_Any:
    case LW_All:
    case LW_LogSumExp:
    case LW_Softmax:
    case LW_LogSoftmax: return true;
    case LW_VectorNorm: return call->parameter == 2;
    case LW_Mean: return call->real == LW_F32;
    default: return false;
    }
}

/* An index of the last axis has gaps between its elements. Those cost little only if the inputs are small,
 * as they are where all the pairs of two sets are formed. */
static bool pays_to_unroll(const lw_rows_call *call, int axis, int64_t longest)
{
    const lw_node *x = &call->e->nodes.at[call->x];
    const lw_shape *shape = lw_shape_of(call->e, call->x);
    const int64_t length = shape->dims[axis];
    const bool is_dense = lw_length_along(shape, ~1U << axis) >= FEWEST_ROWS;
    return length > 1 && length <= longest && shape->count >= FEWEST_ROWS * length &&
           !x->after_fold && x->depth <= LW_LONGEST_PUSHED_CHAIN / 2 &&
           (is_dense || x->largest_input <= shape->count / MUCH_SMALLER);
}

bool lw_may_unroll(const lw_rows_call *call, lw_along_op op)
{
    return __builtin_popcount(call->axes) == 1 && !lw_is(call->given, LW_COMPLEXES) &&
           has_only_folds_that_unroll(call, op) &&
           pays_to_unroll(call, __builtin_ctz(call->axes),
                          call->real == LW_F64 ? LONGEST_IN_F64 : LONGEST_AXIS);
}

int lw_axis_to_unroll(const lw_rows_call *call)
{
    const int last = lw_shape_of(call->e, call->x)->rank - 1;
    const bool may = call->axes && !(call->axes >> last);
    return may && pays_to_unroll(call, last, LONGEST_IN_F64) ? last : LW_NONE;
}

static int in_turn(const lw_rows_call *call, lw_op op, lw_dtype type, const int *terms)
{
    int result = terms[0];
    for (int i = 1; i < call->length; i++)
        result = lw_step_in(call->e, op, type, (int[LW_MAX_ARITY]){result, terms[i]});
    return result;
}

/* It starts from +0, which matters only if every term is -0. */
static int sum_of(const lw_rows_call *call, lw_dtype type, const int *terms)
{
    /* The rounding error of one addition cannot change its result. */
    if (type == LW_F32 || call->length == 2)
        return STEP(Add, LW_F64, in_turn(call, LW_OP_Add, LW_F64, terms), NUMBER(0));
    return STEP(Add3, LW_F64, terms[0], terms[1], terms[2]);
}

static int term_of(const lw_rows_call *call, lw_fold fold, int element, int scale)
{
    if (call->e->status)
        return LW_NONE;
    const lw_dtype type = call->e->nodes.at[element].type;
    if (fold == LW_FOLD_Peak)
        return STEP(Abs, type, element);
    if (fold != LW_FOLD_Squares)
        return element;
    return STEP(Square, LW_F64, type == LW_F64 ? STEP(Mul, LW_F64, element, scale) : element);
}

int lw_unroll(const lw_rows_call *call, lw_fold fold, int x, int scale)
{
    const lw_dtype type = call->e->nodes.at[x].type;
    int terms[LONGEST_AXIS] = {0};
    for (int i = 0; i < call->length; i++)
        terms[i] = term_of(call, fold, lw_cut(call->e, x, __builtin_ctz(call->axes), i, 1), scale);
    if (!LW_FOLD_INFO[fold].rounds)
        return in_turn(call, fold == LW_FOLD_Min ? LW_OP_Minimum : LW_OP_Maximum, type, terms);
    if (!lw_is(type, LW_FLOATS))
        return in_turn(call, LW_OP_Add, LW_I64, terms);
    if (fold == LW_FOLD_Sum && x == call->x && call->wanted == type && call->length == 3)
        return STEP(Add3, type, terms[0], terms[1], terms[2]);
    const int sum = sum_of(call, type, terms);
    return fold == LW_FOLD_Mean ? STEP(Div, LW_F64, sum, NUMBER((double)call->length)) : sum;
}
