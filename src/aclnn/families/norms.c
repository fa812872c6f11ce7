/* Softmax, vector norms and normalisations. All that take f16 and bf16 compute in f32. */
#include <inttypes.h>

#include "aclnn/recipe.h"
#include "runtime/log.h"
#include "runtime/memory.h"

#define F32_DO(Name, ...) IN_TYPE(LW_F32, Name, __VA_ARGS__)

/* Over the call's axes, which stay. */
static int of_rows(const lw_call *call, lw_along_op op, int x, double parameter, lw_dtype type)
{
    return lw_along(call->e, op, x, call->axes, parameter, type);
}

/* c - a*b, fused. */
static int less_product(const lw_call *call, int c, int a, int b)
{
    return F32_DO(MulAdd, a, F32_DO(Neg, b), c);
}

static int softmax_gradient(lw_call *call)
{
    const int dy = VALUE(0), y = VALUE(1);
    if (!lw_has_shape_of(call, 1, 0))
        return LW_NONE;
    return F32_DO(Mul, y, F32_DO(Sub, dy, of_rows(call, LW_Sum, F32_DO(Mul, dy, y), 0, LW_F32)));
}

static int log_softmax_gradient(lw_call *call)
{
    const int dy = VALUE(0), y = VALUE(1);
    if (!lw_has_shape_of(call, 1, 0))
        return LW_NONE;
    return less_product(call, dy, F32_DO(Exp, y), of_rows(call, LW_Sum, dy, 0, LW_F32));
}

static int vector_norm(lw_call *call)
{
    return lw_along_axes(call, LW_VectorNorm, VALUE(0), number_in(call, VALUE(1)), call->out_type);
}

/* Runs the call along the first tensor's last axes, which must have the shape that the parameter
 * gives. */
static bool normalise_over(lw_call *call, int parameter, uint64_t count, const int64_t *dims)
{
    const aclTensor *x = TENSOR(0);
    if (count == 0 || count > x->rank ||
        memcmp(dims, x->dims + (x->rank - count), count * sizeof *dims) != 0) {
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s %s %s; accepted: the last one or more dimensions of %s, which has shape %s",
                  lw_name_at(call, parameter),
                  lw_role_at(call, parameter) & LW_ARRAY ? "is" : "has shape",
                  lw_shape_text(dims, count).text, lw_name_at(call, 0),
                  lw_shape_text_at(call, 0).text);
        return false;
    }
    call->axes = ((1U << count) - 1) << (x->rank - count);
    return true;
}

static bool accepts_weight(const lw_call *call, int parameter)
{
    return lw_accepts(call, parameter, 1U << call->type | LW_SET(F32));
}

/* Checks a layer norm's normalizedShape, its weight, and the bias that follows that. */
static bool accepts_layer(lw_call *call, int shape, int weight)
{
    uint64_t count = 0;
    const int64_t *dims = lw_items_of(call->arguments[shape].array, &count);
    if (!normalise_over(call, shape, count, dims))
        return false;
    for (int i = weight; i <= weight + 1; i++)
        if (TENSOR(i) && !(accepts_weight(call, i) && lw_has_shape(call, i, (int)count, dims)))
            return false;
    return !TENSOR(weight) || !TENSOR(weight + 1) ||
           lw_accepts(call, weight + 1, 1U << lw_dtype_at(call, weight));
}

static bool accepts_gamma(lw_call *call, int gamma)
{
    return accepts_weight(call, gamma) &&
           normalise_over(call, gamma, TENSOR(gamma)->rank, TENSOR(gamma)->dims);
}

/* The shape of the first tensor with 1 on the call's axes. False, with a refusal, unless the parameter
 * has as many elements: one for each row, in any shape. */
static bool has_one_for_each_row(const lw_call *call, int parameter, int64_t *dims)
{
    const aclTensor *x = TENSOR(0);
    for (uint64_t axis = 0; axis < x->rank; axis++)
        dims[axis] = call->axes >> axis & 1 ? 1 : x->dims[axis];
    if (TENSOR(parameter)->count == lw_length_along(lw_shape_of(call->e, VALUE(0)), ~call->axes))
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
              "%s has shape %s; accepted: %s, or any other with as many elements",
              lw_name_at(call, parameter), lw_shape_text_at(call, parameter).text,
              lw_shape_text(dims, x->rank).text);
    return false;
}

/* A mean or rstd from the forward pass, shaped to broadcast with its rows. */
static int saved_statistic(const lw_call *call, int parameter)
{
    int64_t dims[LW_MAX_RANK];
    if (!has_one_for_each_row(call, parameter, dims))
        return LW_NONE;
    return lw_reshape(call->e, VALUE(parameter), (int)TENSOR(0)->rank, dims);
}

/* h * weight + bias, where either may be LW_NONE. */
static int affine(const lw_call *call, int h, int weight, int bias)
{
    if (weight != LW_NONE && bias != LW_NONE)
        return F32_DO(MulAdd, h, weight, bias);
    if (weight != LW_NONE)
        return F32_DO(Mul, h, weight);
    return bias != LW_NONE ? F32_DO(Add, h, bias) : h;
}

/* A statistic of x, if that output is wanted. */
static int statistic_for(const lw_call *call, int output, lw_along_op op, int x, double eps)
{
    return TENSOR(output) ? of_rows(call, op, x, eps, lw_dtype_at(call, output)) : LW_NONE;
}

static int layer_norm(lw_call *call)
{
    const double eps = call->arguments[4].number;
    if (!accepts_layer(call, 1, 2))
        return LW_NONE;
    RESULT(6) = statistic_for(call, 6, LW_Mean, VALUE(0), 0);
    RESULT(7) = statistic_for(call, 7, LW_InverseStd, VALUE(0), eps);
    return affine(call, of_rows(call, LW_Standardize, VALUE(0), eps, LW_F32), VALUE(2), VALUE(3));
}

/* The sum over all rows, if that output is wanted. */
static int sum_of_rows_for(const lw_call *call, int output, int x)
{
    if (!TENSOR(output))
        return LW_NONE;
    const lw_axes others = lw_all_axes(call->e, VALUE(0)) & ~call->axes;
    const int sum = lw_along(call->e, LW_Sum, x, others, 0, lw_dtype_at(call, output));
    return lw_drop_axes(call->e, sum, others);
}

/* g - h * mean(g * h), for the normalised input h and its gradient g. */
static int without_part_along(const lw_call *call, int g, int h)
{
    return less_product(call, g, h, of_rows(call, LW_Mean, F32_DO(Mul, g, h), 0, LW_F32));
}

static int layer_norm_gradient(lw_call *call)
{
    if (!lw_has_shape_of(call, 1, 0) || !accepts_layer(call, 2, 5))
        return LW_NONE;
    const int mean = saved_statistic(call, 3), rstd = saved_statistic(call, 4);
    const int dy = VALUE(0), h = F32_DO(Mul, F32_DO(Sub, VALUE(1), mean), rstd);
    const int g = affine(call, dy, VALUE(5), LW_NONE);
    RESULT(9) = sum_of_rows_for(call, 9, F32_DO(Mul, dy, h));
    RESULT(10) = sum_of_rows_for(call, 10, dy);
    const int mean_of_g = of_rows(call, LW_Mean, g, 0, LW_F32);
    return F32_DO(Mul, rstd, F32_DO(Sub, without_part_along(call, g, h), mean_of_g));
}

/* In both entries, epsilon comes before yOut and rstdOut after it. */
static int rms_norm_of(lw_call *call, int x, int gamma)
{
    const double eps = call->arguments[call->written - 1].number;
    const int rstd = call->written + 1;
    const aclTensor *out = TENSOR(rstd);
    if (out && has_one_for_each_row(call, rstd, (int64_t[LW_MAX_RANK]){0}))
        RESULT(rstd) = lw_reshape(call->e, of_rows(call, LW_InverseRms, x, eps, LW_F32),
                                  (int)out->rank, out->dims);
    return F32_DO(Mul, of_rows(call, LW_RmsNormalize, x, eps, LW_F32), gamma);
}

static int rms_norm(lw_call *call)
{
    return accepts_gamma(call, 1) ? rms_norm_of(call, VALUE(0), VALUE(1)) : LW_NONE;
}

static int rms_norm_gradient(lw_call *call)
{
    if (!lw_has_rank(call, 0, 2, LW_USUAL_MAX_RANK) || !lw_has_shape_of(call, 1, 0) ||
        !accepts_gamma(call, 3))
        return LW_NONE;
    const int dy = VALUE(0), rstd = saved_statistic(call, 2), h = F32_DO(Mul, VALUE(1), rstd);
    RESULT(5) = sum_of_rows_for(call, 5, F32_DO(Mul, dy, h));
    return F32_DO(Mul, rstd, without_part_along(call, F32_DO(Mul, dy, VALUE(3)), h));
}

/* llama.cpp describes AddRmsNorm's rstdOut, which it never reads, as dense but for a first stride that
 * is garbage. This recognises such a view where it cannot be written. */
static bool has_wild_first_stride(const aclTensor *t)
{
    if (t->rank != 4 || t->dims[0] < 2 || t->dims[3] != 1 || t->strides[2] != 1 ||
        t->strides[1] != t->dims[2])
        return false;
    if (t->flaw == LW_TOO_LARGE || t->flaw == LW_OVERLAPS_ITSELF)
        return true;
    return t->flaw == LW_SOUND && !t->dense && lw_leaves_allocation(t->data, t->low, t->high);
}

static int add_rms_norm(lw_call *call)
{
    const aclTensor *gamma = TENSOR(2), *rstd = TENSOR(5);
    const bool may_omit_rstd =
        lw_is(call->type, LW_HALVES) && gamma->rank == 2 && gamma->dims[0] == 1;
    if (rstd ? !TENSOR(6) : !may_omit_rstd)
        lw_refuse(call->e, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", lw_name_at(call, rstd ? 6 : 5));
    /* Without rstdOut, a gamma [1, n] stands for [n]. */
    const int weight = rstd ? VALUE(2) : lw_drop_axes(call->e, VALUE(2), 1U << 0);
    if (call->e->status || !lw_has_shape_of(call, 1, 0) ||
        !normalise_over(call, 2, gamma->rank - !rstd, gamma->dims + !rstd))
        return LW_NONE;
    RESULT(6) = DO(Add, VALUE(0), VALUE(1));
    const int y = rms_norm_of(call, RESULT(6), weight);
    call->e->reads_addresses = rstd && !rstd->dense;
    if (!call->e->status && rstd && has_wild_first_stride(rstd)) {
        lw_log(LW_WARNING, "%s: rstdOut has a first stride of %" PRId64 ", and is not written",
               call->entry->name, rstd->strides[0]);
        RESULT(5) = LW_NONE;
    }
    return y;
}

static bool is_equal(const lw_call *call, int parameter, int64_t expected, const char *meaning)
{
    const int64_t given = INTEGER(parameter);
    if (given != expected)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s is %" PRId64 "; accepted: %" PRId64 ", %s of self",
                  lw_name_at(call, parameter), given, expected, meaning);
    return given == expected;
}

static bool accepts_groups(lw_call *call)
{
    if (!lw_has_rank(call, 0, 2, LW_USUAL_MAX_RANK) || !lw_has_format_of(call, 8, 0))
        return false;
    const int64_t batch = TENSOR(0)->dims[0], channels = TENSOR(0)->dims[1], groups = INTEGER(6);
    call->axes = call->axes >> 2 << 2;
    if (!is_equal(call, 3, batch, "the length of axis 0") ||
        !is_equal(call, 4, channels, "the length of axis 1") ||
        !is_equal(call, 5, lw_row_length(call), "the product of the later dimensions"))
        return false;
    if (groups <= 0 || channels % groups)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "group is %" PRId64 "; accepted: a positive divisor of C, %" PRId64, groups,
                  channels);
    if (!holds(call, IN_TYPE(LW_F64, Gt, VALUE(7), whole(call, 0))))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "eps is %g; accepted: more than 0",
                  call->arguments[7].number);
    for (int i = 1; i <= 2; i++)
        if (TENSOR(i))
            lw_has_shape(call, i, 1, &channels);
    for (int i = 9; i <= 10; i++)
        lw_has_shape(call, i, 2, (int64_t[]){batch, groups});
    return !call->e->status;
}

/* llama.cpp gives GroupNorm's two statistics, which it never reads, a byte for each element. So the
 * second starts inside the first, and both run past their memory. */
static bool starts_inside(const aclTensor *second, const aclTensor *first)
{
    if (!first->plain || !second->plain || !first->data || !second->data)
        return false;
    const uintptr_t start = (uintptr_t)second->data + (uintptr_t)second->low;
    return start > (uintptr_t)first->data + (uintptr_t)first->low &&
           start < (uintptr_t)first->data + (uintptr_t)first->high;
}

/* The channel axis is split in two, which any strides allow. */
static int group_norm(lw_call *call)
{
    aclOpExecutor *e = call->e;
    if (!accepts_groups(call))
        return LW_NONE;
    const aclTensor *self = TENSOR(0);
    const int rank = (int)self->rank;
    const int64_t groups = INTEGER(6);
    const double eps = call->arguments[7].number;
    int64_t split[LW_MAX_RANK] = {self->dims[0], groups, self->dims[1] / groups},
            per_channel[LW_MAX_RANK] = {groups, split[2]};
    for (int axis = 2; axis < rank; axis++) {
        split[axis + 1] = self->dims[axis];
        per_channel[axis] = 1;
    }
    const int x = lw_reshape(e, VALUE(0), rank + 1, split);
    call->axes = (call->axes << 1) | (1U << 2);
    for (int i = 1; i <= 2; i++)
        if (TENSOR(i))
            VALUE(i) = lw_reshape(e, VALUE(i), rank, per_channel);

    e->reads_addresses = true;
    if (starts_inside(TENSOR(10), TENSOR(9))) {
        lw_log(LW_WARNING, "%s: rstdOut starts inside meanOut, and neither is written",
               call->entry->name);
    } else {
        RESULT(9) = lw_along_axes(call, LW_Mean, x, 0, call->type);
        RESULT(10) = lw_along_axes(call, LW_InverseStd, x, eps, call->type);
    }
    const int y = affine(call, of_rows(call, LW_Standardize, x, eps, LW_F32), VALUE(1), VALUE(2));
    return lw_reshape(e, y, rank, self->dims);
}

#include "aclnn/expand.h"

#include "aclnn/families/norms.def"
