/* The recipes that sum squares: variances, norms and normalisations.
 *
 * The folds take f32 in f64, where no square leaves the range and the mean is as good as exact. Rows of
 * f64 are first scaled by a power of two, and the error of their mean is measured and taken off. */
#include <math.h>

#include "l0/rows.h"

/* For each row, in f64, but for the elements. The deviations are elements*scale - centre - error. */
typedef struct {
    int elements;
    int scale, error; /* LW_NONE for f32 */
    int centre;
    int squares; /* the sum of the deviations', over both parts of a complex x */
} moments;

/* Brings each row's largest magnitude, or the root of eps if that is larger, near to 1. */
static int scale_of(const lw_rows_call *call, int parts, double eps)
{
    int peak = lw_reduce(call, LW_FOLD_Peak, lw_part(call, 0));
    if (parts > 1)
        peak = STEP(Maximum, LW_F64, peak, lw_reduce(call, LW_FOLD_Peak, lw_part(call, 1)));
    if (eps > 0)
        peak = STEP(Maximum, LW_F64, peak, STEP(Sqrt, LW_F64, NUMBER(eps)));
    return STEP(UnitScale, LW_F64, peak);
}

static moments moments_of_part(const lw_rows_call *call, int part, int scale, bool centred)
{
    moments m = {lw_part(call, part), scale, LW_NONE, NUMBER(0), LW_NONE};
    if (scale == LW_NONE) {
        m.centre = centred ? lw_reduce(call, LW_FOLD_Mean, m.elements) : m.centre;
        m.squares = lw_reduce_deviations(call, LW_FOLD_Squares, m.elements, NUMBER(1), m.centre);
        return m;
    }
    if (centred)
        m.centre = lw_reduce_deviations(call, LW_FOLD_Offset, m.elements, scale, m.centre);
    m.squares = lw_reduce_deviations(call, LW_FOLD_Squares, m.elements, scale, m.centre);
    if (!centred)
        return m;
    /* The mean of the deviations is the rounding error of the centre. It matters, and stands out from the
     * errors of the subtractions, only where the centre outweighs them. No element is nearer to the true
     * mean than the rounded one is, so correcting the squares takes off at most half. */
    const int offset = lw_reduce_deviations(call, LW_FOLD_Offset, m.elements, scale, m.centre);
    const int length = NUMBER((double)call->length);
    const int weight = STEP(Mul, LW_F64, STEP(Square, LW_F64, m.centre), length);
    m.error = STEP(Where, LW_F64, STEP(Lt, LW_F64, m.squares, weight), offset, NUMBER(0));
    const int total = STEP(Mul, LW_F64, m.error, STEP(Neg, LW_F64, length));
    m.squares = STEP(MulAdd, LW_F64, total, m.error, m.squares);
    return m;
}

static moments moments_of(const lw_rows_call *call, bool centred, double eps)
{
    const int parts = lw_is(call->given, LW_COMPLEXES) ? 2 : 1;
    const int scale = call->real == LW_F64 ? scale_of(call, parts, eps) : LW_NONE;
    moments m = moments_of_part(call, 0, scale, centred);
    if (parts > 1)
        m.squares = STEP(Add, LW_F64, m.squares, moments_of_part(call, 1, scale, centred).squares);
    return m;
}

static int unscaled(const lw_rows_call *call, int value, int scale)
{
    return scale == LW_NONE ? value : STEP(Mul, LW_F64, value, STEP(Reciprocal, LW_F64, scale));
}

int lw_variance(const lw_rows_call *call, bool root)
{
    const moments m = moments_of(call, true, 0);
    const int freedom =
        STEP(Maximum, LW_F64,
             STEP(Sub, LW_F64, NUMBER((double)call->length), NUMBER(call->parameter)), NUMBER(0));
    const int variance = STEP(Div, LW_F64, m.squares, freedom);
    return unscaled(call, root ? STEP(Sqrt, LW_F64, variance) : unscaled(call, variance, m.scale),
                    m.scale);
}

/* The terms are relative to the one that counts most. The exponent 1/p is taken in two parts, since
 * its rounding would be magnified by the logarithm of the sum. */
static int norm_of_any_order(const lw_rows_call *call)
{
    const int order = NUMBER(call->parameter);
    const int sizes = STEP(Abs, lw_is(call->given, LW_COMPLEXES) ? LW_C128 : LW_F64, call->x);
    const int extreme = lw_reduce(call, call->parameter > 0 ? LW_FOLD_Max : LW_FOLD_Min, sizes);
    const int terms = STEP(Pow, LW_F64, STEP(Div, LW_F64, sizes, extreme), order);
    const int sum = lw_reduce(call, LW_FOLD_Sum, terms);

    const int high = STEP(Reciprocal, LW_F64, order);
    const int low =
        STEP(Div, LW_F64, STEP(MulAdd, LW_F64, STEP(Neg, LW_F64, high), order, NUMBER(1)), order);
    const int rough = STEP(Mul, LW_F64, STEP(Pow, LW_F64, sum, high), extreme);
    const int norm =
        STEP(MulAdd, LW_F64, rough, STEP(Mul, LW_F64, low, STEP(Log, LW_F64, sum)), rough);
    const int finite = STEP(Where, LW_F64, STEP(IsFinite, LW_F64, rough), norm, rough);
    const int decides = STEP(LogicalOr, LW_BOOL, STEP(Eq, LW_F64, extreme, NUMBER(0)),
                             STEP(IsInf, LW_F64, extreme));
    return STEP(Where, LW_F64, decides, extreme, finite);
}

int lw_vector_norm(const lw_rows_call *call)
{
    const double order = call->parameter;
    if (order == 2) {
        const moments m = moments_of(call, false, 0);
        return unscaled(call, STEP(Sqrt, LW_F64, m.squares), m.scale);
    }
    if (order == 0)
        return lw_reduce(call, LW_FOLD_Sum, lw_cast(call->e, call->x, LW_BOOL));
    if (order != 1 && !isinf(order))
        return norm_of_any_order(call);
    if (order > 1 && !lw_is(call->given, LW_COMPLEXES))
        return lw_reduce(call, LW_FOLD_Peak, lw_part(call, 0));
    const lw_dtype type = lw_is(call->given, LW_COMPLEXES) ? LW_C128 : call->real;
    const lw_fold extreme = order > 0 ? LW_FOLD_Max : LW_FOLD_Min;
    return lw_reduce(call, order == 1 ? LW_FOLD_Sum : extreme, STEP(Abs, type, call->x));
}

/* f32 cannot hold every factor, nor every deviation, nor the mean to enough places. So x is scaled by a
 * power of two as the mean's first part comes off, and the second part comes off with the factor. */
static int normalise_in_f32(const lw_rows_call *call, moments m, int variance, int factor,
                            bool centred)
{
    aclOpExecutor *e = call->e;
    const int size = centred ? STEP(MulAdd, LW_F64, STEP(Mul, LW_F64, m.centre, NUMBER(0x1p-200)),
                                    m.centre, variance)
                             : variance;
    const int scale = STEP(UnitScale, LW_F32, STEP(Sqrt, LW_F64, size));
    const int rest = STEP(Div, LW_F64, factor, scale), narrow_rest = lw_cast(e, rest, LW_F32);
    if (!centred)
        return STEP(Mul, LW_F32, STEP(Mul, LW_F32, m.elements, scale), narrow_rest);
    const int shift = STEP(Mul, LW_F64, STEP(Neg, LW_F64, m.centre), scale),
              first = lw_cast(e, shift, LW_F32);
    const int second = lw_cast(e, STEP(Mul, LW_F64, STEP(Sub, LW_F64, shift, first), rest), LW_F32);
    return STEP(MulAdd, LW_F32, STEP(MulAdd, LW_F32, m.elements, scale, first), narrow_rest,
                second);
}

int lw_normalise(const lw_rows_call *call, bool centred, bool only_factor)
{
    const moments m = moments_of(call, centred, call->parameter);
    const int eps = NUMBER(call->parameter),
              mean_square = STEP(Div, LW_F64, m.squares, NUMBER((double)call->length));
    if (m.scale == LW_NONE) {
        const int variance = STEP(Add, LW_F64, mean_square, eps),
                  factor = STEP(Rsqrt, LW_F64, variance);
        return only_factor ? factor : normalise_in_f32(call, m, variance, factor, centred);
    }
    /* Scaling eps can lose it, which matters only where all the deviations are 0. */
    const int variance =
        STEP(MulAdd, LW_F64, STEP(Mul, LW_F64, eps, m.scale), m.scale, mean_square);
    const int is_level = STEP(Lt, LW_F64, variance, NUMBER(0x1p-900)),
              scaled = STEP(Rsqrt, LW_F64, variance);
    const int factor = STEP(Where, LW_F64, is_level, STEP(Rsqrt, LW_F64, eps),
                            only_factor ? STEP(Mul, LW_F64, scaled, m.scale) : scaled);
    if (only_factor)
        return factor;
    if (!centred)
        return STEP(Mul, LW_F64, STEP(Mul, LW_F64, m.elements, m.scale), factor);
    const int first = STEP(Neg, LW_F64, m.centre),
              second = STEP(Mul, LW_F64, STEP(Neg, LW_F64, m.error), factor);
    return STEP(MulAdd, LW_F64, STEP(MulAdd, LW_F64, m.elements, m.scale, first), factor, second);
}
