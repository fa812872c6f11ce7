/* Reductions. */
#include <inttypes.h>
#include <math.h>

#include "aclnn/recipe.h"
#include "l0/indices.h"

enum { MOST_GROUPS = 2048, FEW_TEST_ELEMENTS = 10 };

/* The value, in the shape that a reduction of the first tensor has. */
static int in_place_of_reduction(const lw_call *call, double value)
{
    const aclTensor *x = TENSOR(call->first);
    int64_t dims[LW_MAX_RANK];
    int rank = 0;
    for (uint64_t axis = 0; axis < x->rank; axis++) {
        const bool reduced = call->axes >> axis & 1;
        if (!reduced || call->keeps_axes)
            dims[rank++] = reduced ? 1 : x->dims[axis];
    }
    return lw_expand(call->e, real(call, value), rank, dims);
}

/* CANN cannot fill a complex output, as it does a real one for an empty input. */
static bool can_fill(const lw_call *call)
{
    if (TENSOR(0)->count || !lw_is(call->out_type, LW_COMPLEXES))
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
              "out has dtype %s; accepted for an empty self: one that is not complex",
              lw_dtype_name(call->out_type));
    return false;
}

static int total(lw_call *call) { return can_fill(call) ? lw_along_recipe(call) : LW_NONE; }

static int sum_of_numbers(lw_call *call)
{
    if (!lw_accepts(call, call->written, call->entry->out & lw_castable_from(lw_dtype_at(call, 0))))
        return LW_NONE;
    if (lw_is(call->type, LW_REALS))
        VALUE(0) = DO(Where, DO(IsNan, VALUE(0)), whole(call, 0), VALUE(0));
    return lw_along_recipe(call);
}

static int log_of_sum(lw_call *call)
{
    if (call->no_op)
        return VALUE(0);
    if (!TENSOR(0)->count)
        return in_place_of_reduction(call, 0);
    return IN_TYPE(LW_F64, Log, lw_along_axes(call, LW_Sum, VALUE(0), 0, LW_F64));
}

/* Quotients and remainders are summed apart, since a sum of i64 could wrap where the mean fits. */
static int mean_of_i64(const lw_call *call, int x, int n)
{
    const int quotients = lw_along_axes(call, LW_Sum, DO(DivFloor, x, n), 0, LW_I64);
    const int remainders = lw_along_axes(call, LW_Sum, DO(Remainder, x, n), 0, LW_I64);
    const int floored = DO(Add, quotients, DO(DivFloor, remainders, n));
    const int rounds_up =
        DO(LogicalAnd, DO(Lt, floored, whole(call, 0)), DO(Remainder, remainders, n));
    return DO(Add, floored, rounds_up);
}

static int mean(lw_call *call)
{
    if (!can_fill(call))
        return LW_NONE;
    if (!TENSOR(0)->count)
        return in_place_of_reduction(call, (double)NAN);
    const int x = lw_cast(call->e, VALUE(0), call->type);
    if (lw_is(call->type, LW_FLOATS))
        return lw_along_axes(call, LW_Mean, x, 0, call->type);
    const int n = whole(call, lw_row_length(call));
    if (call->type == LW_I64)
        return mean_of_i64(call, x, n);
    return IN_TYPE(LW_I64, DivTrunc, lw_along_axes(call, LW_Sum, x, 0, LW_I64), n);
}

/* In f64, since ln(p) and self cancel where the two distributions are close. */
static int divergence(lw_call *call)
{
    enum { EACH, MEAN, SUM, BATCH_MEAN };
    const int64_t reduction = INTEGER(2);
    if (reduction < EACH || reduction > BATCH_MEAN)
        return REFUSE("reduction is %" PRId64
                      "; accepted: 0 (none), 1 (mean), 2 (sum), 3 (mean over the batch)",
                      reduction);
    call->type = LW_F64;
    const int q = VALUE(0), p = VALUE(1);
    const int terms =
        INTEGER(3) ? DO(Mul, DO(Sub, p, q), DO(Exp, p)) : DO(MulNoNan, DO(Sub, DO(Log, p), q), p);
    if (reduction == EACH || terms == LW_NONE) {
        call->shape_check = EXACT_SHAPE;
        return terms;
    }
    const lw_shape *shape = lw_shape_of(call->e, terms);
    const int64_t batch = shape->rank ? shape->dims[0] : 1;
    call->axes = lw_all_axes(call->e, terms);
    const int all = lw_along_axes(call, reduction == MEAN ? LW_Mean : LW_Sum, terms, 0, LW_F64);
    return reduction == BATCH_MEAN ? DO(Div, all, whole(call, batch)) : all;
}

/* Phase one cannot read the groups' bounds, so each group sums all the rows, with zeros in place of
 * the others'. The axes are group, row and column. */
static int sum_of_groups(lw_call *call, bool by_sizes)
{
    aclOpExecutor *e = call->e;
    call->axes = 1U << 1;
    if (!TENSOR(1))
        return lw_has_rank(call, 0, 3, 3) ? lw_along_axes(call, LW_Sum, VALUE(0), 0, call->type)
                                          : LW_NONE;
    if (!lw_has_rank(call, 0, 2, 2) || !lw_has_rank(call, 1, 1, 1))
        return LW_NONE;
    const int64_t groups = TENSOR(1)->count, rows = TENSOR(0)->dims[0];
    if (groups > MOST_GROUPS)
        return REFUSE("groupIdxOptional has %" PRId64 " elements; accepted: at most %d", groups,
                      MOST_GROUPS);
    int ends = lw_reshape(e, VALUE(1), 3, (int64_t[]){groups, 1, 1});
    if (by_sizes)
        ends = lw_along(e, LW_CumSum, ends, 1U << 0, 0, LW_I64);
    const int passed = IN_TYPE(LW_I64, Le, ends, lw_index_along(e, 3, 1, rows));
    const int group_of_row = lw_along(e, LW_Sum, passed, 1U << 0, 0, LW_I32);
    const int belongs = IN_TYPE(LW_I32, Eq, group_of_row, lw_index_along(e, 3, 0, groups));
    return lw_along_axes(call, LW_Sum, DO(Where, belongs, VALUE(0), whole(call, 0)), 0, call->type);
}

static int grouped_by_ends(lw_call *call) { return sum_of_groups(call, false); }

static int grouped_by_type(lw_call *call)
{
    const int64_t type = INTEGER(2);
    if (type != 0 && type != 1)
        return REFUSE("groupIdxType is %" PRId64 "; accepted: 0 (ends), 1 (sizes)", type);
    return sum_of_groups(call, type);
}

static int extreme_and_index(lw_call *call)
{
    RESULT(4) = lw_indices(call, call->entry->along == LW_Max ? LW_ArgMax : LW_ArgMin, 4);
    return lw_along_recipe(call);
}

static int both_extremes(lw_call *call)
{
    RESULT(call->written + 1) = lw_along_axes(call, LW_Max, VALUE(0), 0, call->type);
    return lw_along_axes(call, LW_Min, VALUE(0), 0, call->type);
}

static int both_extremes_of_listed(lw_call *call)
{
    uint64_t listed = 0;
    lw_items_of(call->arguments[1].array, &listed);
    if (listed != 1 && !TENSOR(0)->count)
        return REFUSE(
            "self has shape %s; accepted unless dim lists one axis: one that is not empty",
            lw_shape_text_at(call, 0).text);
    if (!listed)
        call->axes = 0;
    return both_extremes(call);
}

static int all_equal(lw_call *call)
{
    const int equal = lw_same_shape(TENSOR(0), TENSOR(1))
                          ? lw_along_axes(call, LW_All, DO(Eq, VALUE(0), VALUE(1)), 0, LW_BOOL)
                          : whole(call, 0);
    return lw_expand(call->e, equal, 1, (int64_t[]){1});
}

static int is_among(lw_call *call)
{
    const lw_dtype own = lw_dtype_at(call, 1);
    const bool only_element_is_real = lw_is(call->type, LW_REALS) && !lw_is(own, LW_REALS);
    if (TENSOR(1)->count < FEW_TEST_ELEMENTS && !only_element_is_real)
        call->type = own;
    const int found = lw_along_axes(call, LW_Any, DO(Eq, VALUE(1), VALUE(0)), 0, LW_BOOL);
    return INTEGER(3) ? DO(LogicalNot, found) : found;
}

/* A variance or a standard deviation. The third parameter is the correction. */
static int spread(lw_call *call)
{
    const int64_t n = lw_row_length(call), correction = INTEGER(2);
    if (n == 0 || n <= correction)
        return in_place_of_reduction(call, n <= 1 ? (double)NAN : (double)INFINITY);
    return lw_along_axes(call, call->entry->along, VALUE(0),
                         number_in(call, whole(call, correction)), call->out_type);
}

static int spread_and_mean(lw_call *call)
{
    RESULT(5) = lw_along_axes(call, LW_Mean, VALUE(0), 0, lw_dtype_at(call, 5));
    return spread(call);
}

static int channel_statistics(lw_call *call)
{
    if (!lw_has_rank(call, 0, 2, LW_USUAL_MAX_RANK))
        return LW_NONE;
    if (!TENSOR(0)->dims[1])
        return REFUSE("input has shape %s; accepted: at least one channel, along axis 1",
                      lw_shape_text_at(call, 0).text);
    call->axes &= ~(1U << 1);
    RESULT(3) = lw_along_axes(call, LW_InverseStd, VALUE(0), call->arguments[1].number, LW_F32);
    return TENSOR(0)->count ? lw_along_axes(call, LW_Mean, VALUE(0), 0, LW_F32)
                            : in_place_of_reduction(call, 0);
}

static int global_pool(lw_call *call)
{
    const aclFormat format = TENSOR(0)->format;
    const int rank = (int)TENSOR(0)->rank;
    if (format != ACL_FORMAT_ND && format != ACL_FORMAT_NCHW && format != ACL_FORMAT_NCDHW)
        return REFUSE("self has format %s; accepted: ND, NCHW, NCDHW",
                      lw_acl_format_text(format).text);
    if (!lw_has_rank(call, 0, 4, LW_USUAL_MAX_RANK) || !lw_has_rank(call, 1, rank, rank))
        return LW_NONE;
    call->axes = lw_all_axes(call->e, VALUE(0)) >> 2 << 2;
    call->keeps_axes = true;
    return lw_along_recipe(call);
}

#include "aclnn/expand.h"

#include "aclnn/families/reductions.def"
