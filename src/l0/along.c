/* The recipes of along.def, but for those that sum squares. */
#include <math.h>

#include "l0/rows.h"

const lw_along_info LW_ALONG_INFO[LW_ALONGS] = {
#define SHAPE_REDUCED true
#define SHAPE_KEPT false
#define TAKES_ALL LW_ALL
#define TAKES_ORDERED (LW_ALL & ~LW_COMPLEXES)
#define LW_ALONG(Name, name, shape, rule, takes, ...) \
    {#name, SHAPE_##shape, LW_GIVES_##rule, TAKES_##takes},
#include "l0/along.def"
};

lw_dtype lw_along_dtype(lw_along_op op, lw_dtype type)
{
    const lw_dtype floated = lw_is(type, LW_FLOATS) ? type : LW_F32;
    switch (LW_ALONG_INFO[op].rule) {
    case LW_GIVES_SUMMED:
        if (lw_is(type, LW_FLOATS))
            return type;
        return lw_is(type, LW_SIGNED | LW_SET(BOOL)) ? LW_I64 : LW_U64;
    case LW_GIVES_FLOAT: return floated;
    case LW_GIVES_REAL: return lw_part_of(floated);
    case LW_GIVES_INDEX: return LW_I64;
    case LW_GIVES_TRUTH: return LW_BOOL;
    default: return type;
    }
}

typedef int (*folding)(const lw_rows_call *call, lw_fold fold, int x);

static int fold_parts(const lw_rows_call *call, folding along, lw_fold fold)
{
    const int re = along(call, fold, lw_part(call, 0));
    if (!lw_is(call->given, LW_COMPLEXES) || call->e->status)
        return re;
    return STEP(Complex, call->e->nodes.at[re].type, re, along(call, fold, lw_part(call, 1)));
}

/* A sum or a product. */
static int accumulate(const lw_rows_call *call, folding along, lw_fold fold)
{
    if (!lw_is(call->given, LW_FLOATS))
        return lw_cast(call->e, along(call, fold, call->x), lw_along_dtype(LW_Sum, call->given));
    if (fold == LW_FOLD_Prod && lw_is(call->given, LW_COMPLEXES))
        return along(call, fold, lw_cast(call->e, call->x, LW_C128));
    /* A scan of f32 gives f32, from which a 16-bit result would be rounded a second time. */
    lw_rows_call widened = *call;
    if (along == lw_scan && lw_is(call->wanted, LW_HALVES))
        widened.real = LW_F64;
    return fold_parts(&widened, along, fold);
}

static int without_halves(const lw_rows_call *call)
{
    return lw_is(call->given, LW_HALVES) ? lw_cast(call->e, call->x, LW_F32) : call->x;
}

/* No float holds every 64-bit integer, so those are compared with their extreme first. */
static int index_of_extreme(const lw_rows_call *call, bool largest)
{
    const bool is_integer = !lw_is(call->given, LW_REALS);
    if (is_integer && lw_size_of(call->given) == 8) {
        const int extreme = lw_reduce(call, largest ? LW_FOLD_Max : LW_FOLD_Min, call->x);
        return lw_reduce(call, LW_FOLD_ArgMax,
                         lw_cast(call->e, STEP(Eq, call->given, call->x, extreme), LW_F32));
    }
    const bool needs_f64 = call->given == LW_F64 || (is_integer && lw_size_of(call->given) == 4);
    return lw_reduce(call, largest ? LW_FOLD_ArgMax : LW_FOLD_ArgMin,
                     lw_cast(call->e, call->x, needs_f64 ? LW_F64 : LW_F32));
}

static int running_index(const lw_rows_call *call, lw_fold fold)
{
    const int x = without_halves(call);
    const lw_dtype type = lw_is(call->given, LW_HALVES) ? LW_F32 : call->given;
    const int is_extreme =
        STEP(LogicalOr, LW_BOOL, STEP(Eq, type, x, lw_scan(call, fold, x)), STEP(IsNan, type, x));
    const int place =
        lw_scan(call, LW_FOLD_Sum, lw_cast(call->e, lw_fill_rows(call, 1, true), LW_I64));
    const int latest =
        lw_scan(call, LW_FOLD_Max, STEP(Where, LW_I64, is_extreme, place, NUMBER(0)));
    return STEP(Sub, LW_I64, latest, NUMBER(1));
}

/* e^(x - peak) for the row's largest element, with no rounding in the difference. */
typedef struct {
    int x, peak, terms;
} exponentials;

static exponentials exponentials_of(const lw_rows_call *call)
{
    const int x = lw_part(call, 0), peak = lw_reduce(call, LW_FOLD_Max, x);
    return (exponentials){x, peak, STEP(ExpDiff, call->real, x, peak)};
}

/* The largest terms are 1. They are counted apart, since the logarithm may be nothing but the others. */
static int log_of_sum(const lw_rows_call *call, int terms)
{
    const int others = lw_reduce(call, LW_FOLD_Sum, STEP(Frac, call->real, terms));
    const int ones =
        STEP(Round, LW_F64, STEP(Sub, LW_F64, lw_reduce(call, LW_FOLD_Sum, terms), others));
    return STEP(Log1p, LW_F64, STEP(Add, LW_F64, STEP(Sub, LW_F64, ones, NUMBER(1)), others));
}

static int log_sum_exp(const lw_rows_call *call)
{
    const exponentials row = exponentials_of(call);
    const int sum = STEP(Add, LW_F64, row.peak, log_of_sum(call, row.terms));
    return STEP(Where, LW_F64, STEP(IsInf, call->real, row.peak), row.peak, sum);
}

static int log_softmax(const lw_rows_call *call)
{
    const exponentials row = exponentials_of(call);
    const int logarithm = lw_cast(call->e, log_of_sum(call, row.terms), call->real);
    return STEP(Sub, call->real, STEP(Sub, call->real, row.x, row.peak), logarithm);
}

/* In f32 the reciprocal of an f64 sum is as good as the sum rounded, and quicker to apply. */
static int softmax(const lw_rows_call *call)
{
    const int terms = exponentials_of(call).terms, sum = lw_reduce(call, LW_FOLD_Sum, terms);
    if (call->real == LW_F64)
        return STEP(Div, LW_F64, terms, sum);
    return STEP(Mul, LW_F32, terms, STEP(Reciprocal, LW_F64, sum));
}

static int follow_recipe(const lw_rows_call *call, lw_along_op op)
{
    switch (op) {
    case LW_Sum: return accumulate(call, lw_reduce, LW_FOLD_Sum);
    case LW_Mean: return fold_parts(call, lw_reduce, LW_FOLD_Mean);
    case LW_Prod: return accumulate(call, lw_reduce, LW_FOLD_Prod);
    case LW_Max: return lw_reduce(call, LW_FOLD_Max, without_halves(call));
    case LW_Min: return lw_reduce(call, LW_FOLD_Min, without_halves(call));
    case LW_ArgMax: return lw_cast(call->e, index_of_extreme(call, true), LW_I64);
    case LW_ArgMin: return lw_cast(call->e, index_of_extreme(call, false), LW_I64);
    case LW_Any: return lw_reduce(call, LW_FOLD_Max, lw_cast(call->e, call->x, LW_BOOL));
    case LW_All: return lw_reduce(call, LW_FOLD_Min, lw_cast(call->e, call->x, LW_BOOL));
    case LW_Var: return lw_variance(call, false);
    case LW_Std: return lw_variance(call, true);
    case LW_LogSumExp: return log_sum_exp(call);
    case LW_VectorNorm: return lw_vector_norm(call);
    case LW_InverseStd: return lw_normalise(call, true, true);
    case LW_InverseRms: return lw_normalise(call, false, true);
    case LW_CumSum: return accumulate(call, lw_scan, LW_FOLD_Sum);
    case LW_CumProd: return accumulate(call, lw_scan, LW_FOLD_Prod);
    case LW_CumMax: return lw_scan(call, LW_FOLD_Max, without_halves(call));
    case LW_CumMin: return lw_scan(call, LW_FOLD_Min, without_halves(call));
    case LW_CumArgMax: return running_index(call, LW_FOLD_Max);
    case LW_CumArgMin: return running_index(call, LW_FOLD_Min);
    case LW_Softmax: return softmax(call);
    case LW_LogSoftmax: return log_softmax(call);
    case LW_Standardize: return lw_normalise(call, true, false);
    default: return lw_normalise(call, false, false);
    }
}

static int refuse_empty_rows(const lw_rows_call *call, lw_along_op op)
{
    const lw_shape *shape = lw_shape_of(call->e, call->x);
    int axis = 0;
    while (!(call->axes >> axis & 1) || shape->dims[axis])
        axis++;
    const lw_node *x = &call->e->nodes.at[call->x];
    const bool is_named = !x->arity && call->e->ports.at[x->port].handle;
    return LW_REFUSE(
        call->e, "%s is empty: axis %d of shape %s has length 0, and there is no %s of nothing%s",
        is_named ? call->e->ports.at[x->port].name : "the input", axis,
        lw_text_of_shape(call->e, x->shape).text, LW_ALONG_INFO[op].name,
        op == LW_VectorNorm ? " for a negative order" : "");
}

static int fold_nothing(const lw_rows_call *call, lw_along_op op)
{
    if (!LW_ALONG_INFO[op].reduces)
        return call->x;
    switch (op) {
    case LW_Max:
    case LW_Min:
    case LW_ArgMax:
    case LW_ArgMin: return refuse_empty_rows(call, op);
    case LW_VectorNorm:
        return call->parameter < 0 ? refuse_empty_rows(call, op) : lw_fill_rows(call, 0, false);
    case LW_Sum:
    case LW_Any: return lw_fill_rows(call, 0, false);
    case LW_Prod:
    case LW_All: return lw_fill_rows(call, 1, false);
    case LW_LogSumExp: return lw_fill_rows(call, -(double)INFINITY, false);
    default: break;
    }
    const int nan = lw_fill_rows(call, (double)NAN, false);
    return op == LW_Mean && lw_is(call->given, LW_COMPLEXES) ? STEP(Complex, LW_F64, nan, nan)
                                                             : nan;
}

/* The rows that differ only in their last index are folded side by side. See unrolled.c. */
static int follow_for_each_index(lw_rows_call call, lw_along_op op, int axis)
{
    const int x = call.x;
    const int64_t length = lw_shape_of(call.e, x)->dims[axis];
    int joined = LW_NONE;
    for (int64_t i = 0; i < length; i++) {
        call.x = lw_cut(call.e, x, axis, i, 1);
        if (call.e->status)
            return LW_NONE;
        const int result = lw_cast(call.e, follow_recipe(&call, op), call.wanted);
        joined = i ? lw_join(call.e, joined, result, axis) : result;
    }
    return joined;
}

int lw_along(aclOpExecutor *e, lw_along_op op, int x, lw_axes axes, double parameter, lw_dtype type)
{
    if (e->status)
        return LW_NONE;
    const lw_dtype given = e->nodes.at[x].type,
                   wanted = type == LW_NO_DTYPE ? lw_along_dtype(op, given) : type;
    const lw_shape *shape = lw_shape_of(e, x);
    if (!lw_is(given, LW_ALONG_INFO[op].takes))
        return LW_REFUSE(e, "%s is of dtype %s; accepted: %s", LW_ALONG_INFO[op].name,
                         lw_dtype_name(given), lw_dtypes_text(LW_ALONG_INFO[op].takes).text);
    if (shape->count >= (int64_t)1 << 52) /* so that f64 holds every index */
        return LW_REFUSE(e, "shape %s has too many elements; accepted: fewer than 2^52",
                         lw_text_of_shape(e, e->nodes.at[x].shape).text);

    const bool fits_f32 = lw_is(given, LW_FLOATS) || lw_size_of(given) <= 2;
    const lw_dtype precision = lw_precision_for(lw_precision_for(given, LW_F32), wanted);
    lw_rows_call call = {.e = e,
                         .x = x,
                         .given = given,
                         .wanted = wanted,
                         .real = fits_f32 ? lw_part_of(precision) : LW_F64,
                         .axes = axes & lw_long_axes(shape),
                         .length = lw_length_along(shape, axes),
                         .parameter = parameter};
    e->uses_axes = true;
    if (!call.length)
        return lw_cast(e, fold_nothing(&call, op), wanted);
    if (!shape->count)
        return lw_cast(e, lw_fill_rows(&call, 0, !LW_ALONG_INFO[op].reduces), wanted);
    call.unrolls = lw_may_unroll(&call, op);
    const int across = call.unrolls ? LW_NONE : lw_axis_to_unroll(&call);
    return across == LW_NONE ? lw_cast(e, follow_recipe(&call, op), wanted)
                             : follow_for_each_index(call, op, across);
}

int lw_sum_to(aclOpExecutor *e, int x, int shape, lw_dtype type)
{
    if (e->status)
        return LW_NONE;
    const int given = e->nodes.at[x].shape;
    if (lw_broadcast(e, given, shape) != given)
        return LW_REFUSE(e, "shape %s does not broadcast to %s", lw_text_of_shape(e, shape).text,
                         lw_text_of_shape(e, given).text);
    const lw_shape target = e->shapes.at[shape];
    const lw_axes kept = lw_long_axes(&target) << (e->shapes.at[given].rank - target.rank);
    const int sum = lw_along(e, LW_Sum, x, lw_all_axes(e, x) & ~kept, 0, type);
    return lw_reshape(e, sum, target.rank, target.dims);
}
