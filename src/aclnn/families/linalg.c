/* Products of vectors, traces, triangular systems and distances. */
#include <inttypes.h>
#include <math.h>

#include "aclnn/recipe.h"
#include "l0/indices.h"
#include "l0/solos.h"

/* A dtype in which the product of two elements is exact, if there is one. */
static lw_dtype for_exact_products(lw_dtype type)
{
    if (lw_is(type, LW_COMPLEXES))
        return LW_C128;
    return type == LW_F16 ? LW_F32 : lw_is(type, LW_REALS) ? LW_F64 : type;
}

static int dot(lw_call *call)
{
    if (!lw_has_rank(call, 0, 1, 1) || !lw_has_shape_of(call, 1, 0))
        return LW_NONE;
    const int terms = IN_TYPE(for_exact_products(call->type), Mul, VALUE(0), VALUE(1));
    return lw_along_axes(call, LW_Sum, terms, 0, call->type);
}

/* The first of two vectors, as a column. */
static int column_of(const lw_call *call, int first)
{
    lw_has_rank(call, first, 1, 1);
    lw_has_rank(call, first + 1, 1, 1);
    return lw_add_axes(call->e, VALUE(first), 1U << 1);
}

static int outer_product(lw_call *call) { return DO(Mul, column_of(call, 0), VALUE(1)); }

static bool accepts_factor(const lw_call *call, int parameter)
{
    const lw_dtypes also = call->type == LW_BOOL         ? LW_SET(BOOL)
                           : lw_is(call->type, LW_REALS) ? LW_REALS
                                                         : 0;
    return !call->arguments[parameter].scalar || lw_accepts(call, parameter, LW_INTEGERS | also);
}

static int add_outer_product(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int column = lw_cast(e, column_of(call, 1), call->type), beta = VALUE(3),
              alpha = VALUE(4);
    if (e->status || !accepts_factor(call, 3) || !accepts_factor(call, 4))
        return LW_NONE;
    const int64_t dims[] = {TENSOR(1)->count, TENSOR(2)->count};
    const int shape = lw_shape_number(e, dims, 2);
    if (!e->status && lw_broadcast(e, shape, e->nodes.at[VALUE(0)].shape) != shape)
        return REFUSE("%s has shape %s, which does not broadcast to %s", lw_name_at(call, 0),
                      lw_shape_text_at(call, 0).text, lw_shape_text(dims, 2).text);
    if (call->written && !(dims[0] && dims[1])) {
        lw_skip_tensor(e, TENSOR(call->written), lw_name_at(call, call->written));
        return LW_NONE;
    }

    const lw_dtype type = at_least_f32(call->type);
    const int self = lw_cast(e, VALUE(0), call->type), row = lw_cast(e, VALUE(2), call->type);
    const int scaled = alpha == LW_NONE ? column : IN_TYPE(type, Mul, alpha, column);
    if (beta != LW_NONE && holds(call, IN_TYPE(LW_F64, Eq, beta, whole(call, 0))))
        return lw_cast(e, IN_TYPE(type, Mul, scaled, row), call->type);
    const int start = beta == LW_NONE ? self : IN_TYPE(type, Mul, beta, self);
    return lw_cast(e, IN_TYPE(type, MulAdd, scaled, row, start), call->type);
}

/* The shape that two tensors broadcast to, without so many of their last axes. */
static bool find_joint_shape(const lw_call *call, int first, int second, int dropped,
                             lw_shape *joint)
{
    aclOpExecutor *e = call->e;
    const aclTensor *a = TENSOR(first), *b = TENSOR(second);
    const int own = lw_shape_number(e, a->dims, (int)a->rank - dropped),
              other = lw_shape_number(e, b->dims, (int)b->rank - dropped);
    const int shape = e->status ? LW_NONE : lw_broadcast(e, own, other);
    if (shape == LW_NONE)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "%s has shape %s, whose %s not broadcast with those of %s, which has shape %s",
                  lw_name_at(call, second), lw_shape_text_at(call, second).text,
                  dropped ? "leading axes do" : "axes do", lw_name_at(call, first),
                  lw_shape_text_at(call, first).text);
    else
        *joint = e->shapes.at[shape];
    return shape != LW_NONE;
}

static int cross_product(lw_call *call)
{
    aclOpExecutor *e = call->e;
    lw_shape joint;
    if (!find_joint_shape(call, 0, 1, 0, &joint))
        return LW_NONE;
    if (!joint.count)
        return zeros_shaped(call, joint.rank, joint.dims);
    const int64_t dim = INTEGER(2);
    lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK);
    const int axis = lw_axis_of(e, VALUE(0), dim, "dim") + joint.rank - (int)TENSOR(0)->rank;
    if (e->status || joint.dims[axis] != 3)
        return REFUSE("self and other broadcast to %s; accepted: length 3 along dim %" PRId64,
                      lw_shape_text(joint.dims, (uint64_t)joint.rank).text, dim);

    int parts[2][3];
    for (int i = 0; i < 2; i++)
        for (int k = 0; k < 3; k++)
            parts[i][k] = lw_cut(e, lw_expand(e, VALUE(i), joint.rank, joint.dims), axis, k, 1);
    const lw_dtype type = for_exact_products(call->type);
    int result = LW_NONE;
    for (int k = 0; k < 3; k++) {
        const int next = (k + 1) % 3, last = (k + 2) % 3;
        const int part = IN_TYPE(type, Sub, IN_TYPE(type, Mul, parts[0][next], parts[1][last]),
                                 IN_TYPE(type, Mul, parts[0][last], parts[1][next]));
        result = k ? lw_join(e, result, part, axis) : part;
    }
    return result;
}

static int trace(lw_call *call)
{
    const lw_dtype type = lw_is(call->type, LW_FLOATS) ? call->type : LW_I64;
    if (!lw_has_rank(call, 0, 2, 2) || !lw_accepts(call, 1, 1U << type))
        return LW_NONE;
    call->axes = 1U << 0;
    return lw_along_axes(call, LW_Sum, lw_diagonal(call->e, VALUE(0)), 0, type);
}

/* Counting from 1 for the last. */
static int64_t dim_from_end(const lw_call *call, int parameter, int place)
{
    return TENSOR(parameter)->dims[TENSOR(parameter)->rank - (uint64_t)place];
}

/* A set of one axis of the parameter with one more axis, counted in the same way. */
static lw_axes new_axis_from_end(const lw_call *call, int parameter, int place)
{
    return 1U << (TENSOR(parameter)->rank + 1 - (uint64_t)place);
}

/* Of two tensors that each hold matrices. */
static bool find_batch(const lw_call *call, int first, int second, lw_shape *batch)
{
    return lw_has_rank(call, first, 2, LW_USUAL_MAX_RANK) &&
           lw_has_rank(call, second, 2, LW_USUAL_MAX_RANK) &&
           find_joint_shape(call, first, second, 2, batch);
}

static lw_shape with_matrices(lw_shape batch, int64_t rows, int64_t columns)
{
    batch.dims[batch.rank++] = rows;
    batch.dims[batch.rank++] = columns;
    return batch;
}

static int transposed(aclOpExecutor *e, int matrices, int rank)
{
    int axes[LW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return lw_permute(e, matrices, axes);
}

static int triangular_solve(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const bool upper = INTEGER(2), transposes = INTEGER(3), has_unit_diagonal = INTEGER(4);
    lw_shape batch;
    if (!find_batch(call, 0, 1, &batch))
        return LW_NONE;
    const int64_t order = dim_from_end(call, 0, 2), columns = dim_from_end(call, 0, 1);
    if (dim_from_end(call, 1, 2) != order || dim_from_end(call, 1, 1) != order)
        return REFUSE("A has shape %s; accepted: square matrices with the %" PRId64 " rows of self",
                      lw_shape_text_at(call, 1).text, order);
    if (has_unit_diagonal && call->type != LW_F32)
        return REFUSE("self has dtype %s; accepted with unitriangular: %s",
                      lw_dtype_name(call->type), lw_dtype_name(LW_F32));
    lw_shape joint = with_matrices(batch, order, order);
    if (TENSOR(6))
        RESULT(6) = lw_expand(e, VALUE(1), joint.rank, joint.dims);
    if (!batch.count || !order || !columns)
        return zeros_shaped(call, joint.rank, with_matrices(batch, order, columns).dims);

    const int a = transposes ? transposed(e, VALUE(1), (int)TENSOR(1)->rank) : VALUE(1);
    const int row = batch.rank;
    joint.dims[joint.rank++] = columns;
    const lw_solo_call solo = {
        .kind = LW_SOLO_Substitute,
        .shape = lw_shape_number(e, joint.dims, joint.rank),
        .own_rank = 3,
        .own_axes = {row, row + 1, row + 2},
        .arity = 2,
        .arguments = {lw_add_axes(e, a, new_axis_from_end(call, 1, 1)),
                      lw_add_axes(e, VALUE(0), new_axis_from_end(call, 0, 2))},
        .result_count = 1,
        .results = {{call->type, 1U << (row + 1)}},
        .settings = {{.whole = upper != transposes}, {.whole = has_unit_diagonal}}};
    int x = LW_NONE;
    lw_record_solo(e, &solo, &x);
    return lw_drop_axes(e, x, 1U << (row + 1));
}

/* Distances. The differences of all the pairs are a step of the fold's own pass, and are never stored. */

static bool is_order(const lw_call *call, int parameter, double p)
{
    return holds(call, IN_TYPE(LW_F64, Eq, VALUE(parameter), real(call, p)));
}

static bool accepts_order(const lw_call *call, int parameter)
{
    if (!holds(call, IN_TYPE(LW_F64, Ge, VALUE(parameter), whole(call, 0))))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s is %g; accepted: 0 or more",
                  lw_name_at(call, parameter), number_in(call, VALUE(parameter)));
    return !call->e->status;
}

/* [..., P, R, M], for the rows of two parameters. */
static int differences_of(const lw_call *call, int first, int second)
{
    if (!find_batch(call, first, second, &(lw_shape){0}))
        return LW_NONE;
    if (dim_from_end(call, second, 1) != dim_from_end(call, first, 1))
        return REFUSE("x2 has shape %s; accepted: rows as long as those of x1, which has shape %s",
                      lw_shape_text_at(call, second).text, lw_shape_text_at(call, first).text);
    return IN_TYPE(LW_F32, Sub,
                   lw_add_axes(call->e, VALUE(first), new_axis_from_end(call, first, 2)),
                   lw_add_axes(call->e, VALUE(second), new_axis_from_end(call, second, 3)));
}

static int norms_of_rows(lw_call *call, int differences, int order)
{
    if (call->e->status)
        return LW_NONE;
    call->axes = 1U << (lw_shape_of(call->e, differences)->rank - 1);
    return lw_along_axes(call, LW_VectorNorm, differences, number_in(call, VALUE(order)),
                         call->type);
}

static int distances(lw_call *call)
{
    if (accepts_order(call, 2) && is_order(call, 2, 2))
        lw_is_within(call, 3, 2, 2);
    return norms_of_rows(call, differences_of(call, 0, 1), 2);
}

/* The row-major places of the elements above the diagonal of a square. Counted from the end, element t of
 * those is in row r, the largest for which r (r + 1) / 2 is not above t. */
static int places_above_diagonal(const lw_call *call, int64_t order)
{
    const int64_t count = order * (order - 1) / 2;
    const int k = lw_index(call->e, 1, &count), one = whole(call, 1), half = real(call, 0.5);
    const int t = IN_TYPE(LW_I64, Sub, whole(call, count - 1), k);
    const int root = IN_TYPE(LW_F64, Sqrt, IN_TYPE(LW_F64, MulAdd, t, whole(call, 8), one));
    const int r = IN_TYPE(LW_F64, Floor, IN_TYPE(LW_F64, MulAdd, root, half, real(call, -0.5)));
    const int rows = IN_TYPE(LW_I64, Sub, whole(call, order - 1), r); /* up to the element's own */
    const int skipped = IN_TYPE(LW_I64, RightShift, IN_TYPE(LW_I64, MulAdd, rows, rows, rows), one);
    return IN_TYPE(LW_I64, Add, k, skipped);
}

static int distances_within(lw_call *call)
{
    enum { MOST_ROWS = 1 << 25 }; /* for which f64 finds each place exactly */
    if (!lw_has_rank(call, 0, 2, 2) || !accepts_order(call, 1))
        return LW_NONE;
    const int64_t rows = TENSOR(0)->dims[0];
    if (rows > MOST_ROWS)
        return REFUSE("self has shape %s; accepted: at most %d rows",
                      lw_shape_text_at(call, 0).text, MOST_ROWS);
    const int square = norms_of_rows(call, differences_of(call, 0, 0), 1);
    return lw_take(call->e, lw_reshape(call->e, square, 1, &(int64_t){rows * rows}), 0,
                   places_above_diagonal(call, rows));
}

/* The derivative of a distance by one of its differences, which is 0 where it has none. */
static int slope_of(const lw_call *call, int order, int difference, int distance)
{
    const int sign = IN_TYPE(LW_F32, Sign, difference), size = IN_TYPE(LW_F32, Abs, difference),
              zero = whole(call, 0);
    if (is_order(call, order, 1))
        return sign;
    if (is_order(call, order, -1) || is_order(call, order, (double)INFINITY))
        return IN_TYPE(LW_F32, Mul, sign, IN_TYPE(LW_F32, Eq, size, distance));
    if (is_order(call, order, 2))
        return IN_TYPE(LW_F32, Where, distance, IN_TYPE(LW_F32, Div, difference, distance), zero);
    const int power = IN_TYPE(LW_F64, Pow, IN_TYPE(LW_F64, Div, size, distance),
                              IN_TYPE(LW_F64, Sub, VALUE(order), whole(call, 1)));
    return IN_TYPE(LW_F32, Where, IN_TYPE(LW_BOOL, LogicalAnd, difference, distance),
                   IN_TYPE(LW_F32, Mul, sign, power), zero);
}

static int distances_gradient(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const aclTensor *x1 = TENSOR(1);
    const int rank = (int)x1->rank;
    if (!lw_has_rank(call, 1, 2, LW_USUAL_MAX_RANK - 1) || !lw_has_rank(call, 2, rank, rank) ||
        !(is_order(call, 4, -1) || accepts_order(call, 4)))
        return LW_NONE;
    const int differences = differences_of(call, 1, 2);
    if (e->status || !lw_has_shape(call, 0, rank, lw_shape_of(e, differences)->dims) ||
        !lw_has_shape_of(call, 3, 0))
        return LW_NONE;
    if (is_order(call, 4, 0))
        return zeros_shaped(call, rank, x1->dims);
    const int slopes = slope_of(call, 4, differences, lw_add_axes(e, VALUE(3), 1U << rank));
    const int terms = IN_TYPE(LW_F32, Mul, lw_add_axes(e, VALUE(0), 1U << rank), slopes);
    const int rows = lw_add_axes(e, VALUE(1), new_axis_from_end(call, 1, 2));
    if (e->status)
        return LW_NONE;
    return lw_reshape(e, lw_sum_to(e, terms, e->nodes.at[rows].shape, call->type), rank, x1->dims);
}

#include "aclnn/expand.h"

#include "aclnn/families/linalg.def"
