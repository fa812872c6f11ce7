/* Recording folds. A row of one element needs none, so no back end meets one. */
#include "l0/rows.h"

int lw_step_in(aclOpExecutor *e, lw_op op, lw_dtype type, const int *arguments)
{
    return e->status ? LW_NONE : lw_apply(e, op, type, type, arguments);
}

int lw_part(const lw_rows_call *call, int part)
{
    return lw_cast(call->e, part ? STEP(Imag, call->given, call->x) : call->x, call->real);
}

int lw_fill_rows(const lw_rows_call *call, double value, bool whole)
{
    aclOpExecutor *e = call->e;
    const int number =
        e->status ? LW_NONE : lw_collapse(e, e->nodes.at[call->x].shape, whole ? 0 : call->axes);
    if (e->status)
        return LW_NONE;
    /* By way of one axis, so that a result of rank 0 is a tensor, and does not yield as a scalar does. */
    const lw_shape shape = e->shapes.at[number];
    return lw_reshape(e, lw_expand(e, NUMBER(value), 1, &shape.count), shape.rank, shape.dims);
}

static int add_fold(const lw_rows_call *call, lw_op op, lw_fold fold, int x, int scale, int centre)
{
    aclOpExecutor *e = call->e;
    if (call->unrolls)
        return lw_unroll(call, fold, x, scale);
    const int whole = e->nodes.at[x].shape;
    if (e->nodes.at[x].core != whole) /* it may have just one value for each row */
        x = lw_add_copy(e, x, whole, whole);
    const int shape = op == LW_OP_Scan ? whole : lw_collapse(e, whole, call->axes);
    if (e->status)
        return LW_NONE;
    lw_node *node =
        lw_start_node(e, op, lw_result_of_fold(op, fold, e->nodes.at[x].type), shape, shape);
    if (node) {
        node->fold = fold;
        node->along = call->axes;
    }
    const int arguments[] = {x, scale == LW_NONE ? x : scale, centre == LW_NONE ? x : centre};
    return lw_add_node(e, node, LW_OP_INFO[op].arity, arguments);
}

static int fold_rows(const lw_rows_call *call, lw_op op, lw_fold fold, int x)
{
    if (call->e->status)
        return LW_NONE;
    if (call->axes)
        return add_fold(call, op, fold, x, LW_NONE, LW_NONE);
    if (fold == LW_FOLD_ArgMax || fold == LW_FOLD_ArgMin)
        return lw_fill_rows(call, 0, true);
    if (fold == LW_FOLD_Peak)
        return STEP(Abs, call->e->nodes.at[x].type, x);
    return lw_cast(call->e, x, lw_result_of_fold(op, fold, call->e->nodes.at[x].type));
}

int lw_reduce(const lw_rows_call *call, lw_fold fold, int x)
{
    return fold_rows(call, LW_OP_Reduce, fold, x);
}

int lw_scan(const lw_rows_call *call, lw_fold fold, int x)
{
    return fold_rows(call, LW_OP_Scan, fold, x);
}

int lw_reduce_deviations(const lw_rows_call *call, lw_fold fold, int x, int scale, int centre)
{
    if (call->axes && !call->e->status)
        return add_fold(call, LW_OP_Reduce, fold, x, scale, centre);
    const int deviation = STEP(MulAdd, LW_F64, x, scale, STEP(Neg, LW_F64, centre));
    return fold == LW_FOLD_Squares ? STEP(Square, LW_F64, deviation) : deviation;
}
