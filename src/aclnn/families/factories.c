/* Entries whose elements follow from their own indices. */
#include <inttypes.h>

#include "aclnn/recipe.h"
#include "l0/indices.h"

static int indices_of(const lw_call *call, int parameter)
{
    return lw_index(call->e, (int)TENSOR(parameter)->rank, TENSOR(parameter)->dims);
}

static int zeros_like(const lw_call *call, int parameter)
{
    return zeros_shaped(call, (int)TENSOR(parameter)->rank, TENSOR(parameter)->dims);
}

/* Sequences */

/* The output's shape says how many elements there are, so `end` is only checked. */
static int progression(lw_call *call)
{
    const bool of_reals = lw_is(call->type, LW_REALS);
    const lw_dtype tested = call->type == LW_F64 ? LW_F64 : of_reals ? LW_F32 : LW_I64;
    const int start = VALUE(0), end = VALUE(1), step = VALUE(2), zero = whole(call, 0);
    const bool rises = holds(call, IN_TYPE(tested, Gt, step, zero)) &&
                       holds(call, IN_TYPE(tested, Ge, end, start)),
               falls = holds(call, IN_TYPE(tested, Lt, step, zero)) &&
                       holds(call, IN_TYPE(tested, Le, end, start));
    if (!rises && !falls)
        return REFUSE(
            "step is %g; accepted: one that leads from start, %g, to end, %g, and is not 0 as %s",
            number_in(call, step), number_in(call, start), number_in(call, end),
            lw_dtype_name(tested));
    if (of_reals)
        return IN_TYPE(LW_F64, MulAdd, indices_of(call, 3), step, start);
    return DO(MulAdd, indices_of(call, 3), lw_cast(call->e, step, LW_I64),
              lw_cast(call->e, start, LW_I64));
}

static int closed_progression(lw_call *call)
{
    return lw_has_rank(call, 3, 1, LW_USUAL_MAX_RANK) ? progression(call) : LW_NONE;
}

/* In f64, with both ends exact. */
static int evenly_spaced(const lw_call *call, int start, int end, int64_t steps)
{
    const int index = lw_index(call->e, 1, &steps), gaps = whole(call, steps > 1 ? steps - 1 : 1);
    return IN_TYPE(LW_F64, Lerp, start, end, IN_TYPE(LW_F64, Div, index, gaps));
}

/* The same with no division, for ends of f32 or less, whose products with an index f64 holds. */
static int spaced_narrowly(const lw_call *call, int start, int end, int64_t steps)
{
    const int index = lw_index(call->e, 1, &steps), gaps = whole(call, steps - 1);
    const int of_start = IN_TYPE(LW_F64, Mul, IN_TYPE(LW_F64, Sub, gaps, index), start);
    return IN_TYPE(LW_F64, Mul, IN_TYPE(LW_F64, MulAdd, index, end, of_start),
                   IN_TYPE(LW_F64, Reciprocal, gaps));
}

/* PyTorch's arithmetic, so that a value next to an integer is truncated as it is there. */
static int spaced_integers(const lw_call *call, int start, int end, int64_t steps)
{
    const int index = lw_index(call->e, 1, &steps), gaps = whole(call, steps - 1);
    const int step = IN_TYPE(LW_F64, Div, IN_TYPE(LW_F64, Sub, end, start), gaps);
    const int forwards = IN_TYPE(LW_F64, MulAdd, index, step, start),
              backwards = IN_TYPE(LW_F64, MulAdd, IN_TYPE(LW_I64, Sub, index, gaps), step, end);
    return IN_TYPE(LW_F64, Where, IN_TYPE(LW_I64, Lt, index, whole(call, steps / 2)), forwards,
                   backwards);
}

static int linear_space(lw_call *call)
{
    const int64_t steps = INTEGER(2);
    if (!lw_is_at_least(call, 2, 0))
        return LW_NONE;
    if (TENSOR(3)->count != steps)
        return REFUSE("out has shape %s, but steps is %" PRId64, lw_shape_text_at(call, 3).text,
                      steps);
    if (!steps)
        return zeros_like(call, 3);
    const int start = lw_cast(call->e, VALUE(0), call->type),
              end = lw_cast(call->e, VALUE(1), call->type);
    if (steps == 1)
        return start;
    if (!lw_is(call->type, LW_REALS))
        return spaced_integers(call, start, end, steps);
    return (call->type == LW_F64 ? evenly_spaced : spaced_narrowly)(call, start, end, steps);
}

static int logarithmic_space(lw_call *call)
{
    const int64_t steps = INTEGER(2);
    if (!lw_is_at_least(call, 2, 0))
        return LW_NONE;
    if (!steps && !TENSOR(4)->count)
        return zeros_like(call, 4);
    return IN_TYPE(LW_F64, Pow, VALUE(3), evenly_spaced(call, VALUE(0), VALUE(1), steps));
}

/* Along one axis of `rank`, the centres of so many pixels between -1 and 1; or with `aligned`, points from
 * -1 to 1. */
static int coordinates(const lw_call *call, int rank, int axis, int64_t length, bool aligned)
{
    const int index = lw_index_along(call->e, rank, axis, length);
    const int doubled = IN_TYPE(LW_F64, MulAdd, index, whole(call, 2), whole(call, 1 - length));
    return IN_TYPE(LW_F64, Div, doubled, whole(call, length - (aligned && length > 1)));
}

static int affine_grid(lw_call *call)
{
    aclOpExecutor *e = call->e;
    uint64_t count = 0;
    const int64_t *size = lw_items_of(call->arguments[1].array, &count);
    bool is_sound = count == 4 || count == 5;
    for (uint64_t i = 0; is_sound && i < count; i++)
        is_sound = size[i] > 0;
    if (!is_sound)
        return REFUSE("size is %s; accepted: 4 or 5 lengths of 1 or more",
                      lw_shape_text(size, count).text);
    const int rank = (int)count, spatial = rank - 2;
    if (!lw_has_shape(call, 0, 3, (int64_t[]){size[0], spatial, spatial + 1}))
        return LW_NONE;

    /* Column 0 of theta multiplies the coordinate of the last spatial axis. */
    int sum = LW_NONE;
    for (int column = spatial; column >= 0; column--) {
        const int entries = lw_drop_axes(e, lw_cut(e, VALUE(0), 2, column, 1), 1U << 2);
        int term = lw_add_axes(e, entries, ((1U << spatial) - 1) << 1);
        const int axis = spatial - column;
        if (axis)
            term = IN_TYPE(LW_F64, Mul, term,
                           coordinates(call, rank, axis, size[axis + 1], INTEGER(2)));
        sum = axis ? IN_TYPE(LW_F64, Add, sum, term) : term;
    }
    return sum;
}

/* Matrices */

/* A matrix that is not empty, whose diagonals each repeat one element of the vector, from the lowest. */
static int spread_over_diagonals(const lw_call *call, int vector, int64_t rows)
{
    enum { WORTH_STORING = 32 }; /* rows and columns */
    aclOpExecutor *e = call->e;
    if (e->status)
        return LW_NONE;
    const int64_t columns = lw_shape_of(e, vector)->count + 1 - rows;
    if (rows >= WORTH_STORING && columns >= WORTH_STORING)
        vector = lw_store(e, vector);
    return lw_slice(e, lw_unfold(e, vector, 0, 1, &(lw_patch){columns, 1, 1}), 0, rows - 1, rows,
                    -1);
}

/* For each diagonal of a matrix that is not empty, compares column - row with `diagonal`. */
static int compare_diagonals(const lw_call *call, lw_op comparison, int64_t rows, int64_t columns,
                             int64_t diagonal)
{
    diagonal = diagonal < -rows ? -rows : diagonal > columns ? columns : diagonal;
    const int each = lw_index(call->e, 1, &(int64_t){rows + columns - 1});
    return lw_apply(call->e, comparison, LW_I64, LW_I64,
                    (int[]){each, whole(call, rows - 1 + diagonal)});
}

/* The value where column - row compares so with `diagonal`, and else 0. */
static int keep_diagonals(const lw_call *call, int value, lw_op comparison, const int64_t *sides)
{
    const int kept = compare_diagonals(call, comparison, sides[0], sides[1], INTEGER(1));
    return DO(Where, spread_over_diagonals(call, kept, sides[0]), value, whole(call, 0));
}

static int identity(lw_call *call)
{
    const int64_t rows = INTEGER(0), columns = INTEGER(1);
    if (!lw_is_at_least(call, 0, 0) || !lw_is_at_least(call, 1, 0) ||
        !lw_has_shape(call, 2, 2, (int64_t[]){rows, columns}))
        return LW_NONE;
    if (!TENSOR(2)->count)
        return zeros_like(call, 2);
    const int is_main = compare_diagonals(call, LW_OP_Eq, rows, columns, 0);
    return spread_over_diagonals(call, lw_cast(call->e, is_main, call->type), rows);
}

static int triangle(lw_call *call, lw_op comparison)
{
    const aclTensor *self = TENSOR(0);
    if (!self->count)
        return VALUE(0);
    if (!lw_has_rank(call, 0, 2, LW_USUAL_MAX_RANK))
        return LW_NONE;
    return keep_diagonals(call, VALUE(0), comparison, self->dims + self->rank - 2);
}

static int lower_triangle(lw_call *call)
{
    return lw_has_rank(call, 0, 2, LW_USUAL_MAX_RANK) ? triangle(call, LW_OP_Le) : LW_NONE;
}

static int upper_triangle(lw_call *call) { return triangle(call, LW_OP_Ge); }

/* A square matrix with all of the first tensor on one diagonal. */
static int diagonal_matrix(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int64_t diagonal = INTEGER(1), count = TENSOR(0)->count;
    if (!count)
        return zeros_like(call, 2);
    if (diagonal < -INT32_MAX || diagonal > INT32_MAX)
        return REFUSE("diagonal is %" PRId64 "; accepted: %d to %d", diagonal, -INT32_MAX,
                      INT32_MAX);
    const int64_t side = count + llabs(diagonal);
    int by_column = lw_reshape(e, VALUE(0), 1, &count);
    if (diagonal) {
        const int place =
            IN_TYPE(LW_I64, Sub, lw_index(e, 1, &side), whole(call, diagonal > 0 ? diagonal : 0));
        by_column = lw_take(e, by_column, 0, place);
    }
    return keep_diagonals(call, by_column, LW_OP_Eq, (int64_t[]){side, side});
}

static int diagonal_or_matrix(lw_call *call)
{
    aclOpExecutor *e = call->e;
    if (!lw_has_rank(call, 0, 0, 2))
        return LW_NONE;
    if (TENSOR(0)->rank < 2 || !TENSOR(0)->count)
        return diagonal_matrix(call);
    const int64_t diagonal = INTEGER(1), rows = TENSOR(0)->dims[0], columns = TENSOR(0)->dims[1];
    if (diagonal == -rows || diagonal == columns) {
        lw_skip_tensor(e, TENSOR(2), lw_name_at(call, 2));
        return LW_NONE;
    }
    if (diagonal < -rows || diagonal > columns)
        return lw_index(e, 1, &(int64_t){0});
    const int64_t top = diagonal < 0 ? -diagonal : 0, left = top + diagonal;
    return lw_diagonal(e,
                       lw_cut(e, lw_cut(e, VALUE(0), 0, top, rows - top), 1, left, columns - left));
}

/* As in PyTorch, a negative integer may wrap into u8, and a real dtype holds the infinities and NaN. */
static bool overflows(const lw_call *call, int parameter)
{
    const lw_dtype type = call->type, given = lw_dtype_at(call, parameter);
    const int value = VALUE(parameter), converted = lw_cast(call->e, value, type);
    if (type == LW_BOOL || type == LW_BF16)
        return false;
    if (lw_is(type, LW_REALS))
        return holds(call, IN_TYPE(LW_F64, IsFinite, value)) &&
               !holds(call, DO(IsFinite, converted));
    if (type == LW_U8 && lw_is(given, LW_SIGNED))
        return !holds(call,
                      IN_TYPE(LW_F64, Le, IN_TYPE(LW_F64, Abs, value), whole(call, UINT8_MAX)));
    return !holds(call, IN_TYPE(LW_F64, Eq, IN_TYPE(LW_F64, Trunc, value), converted));
}

/* Writes `blocks` diagonals of `length` elements, from element `first` on in row-major order. */
static void write_diagonals(const lw_call *call, int port, int64_t first, int64_t blocks,
                            int64_t length)
{
    aclOpExecutor *e = call->e;
    if (e->status || blocks < 1 || length < 1)
        return;
    const lw_view whole = lw_row_major_view(e, e->ports.at[port].shape);
    int64_t step = 0;
    for (int axis = 0; axis < (int)TENSOR(0)->rank; axis++)
        step += whole.strides[axis];
    const int64_t pitch = (length + 1) * length;
    const lw_view view = {lw_shape_number(e, (int64_t[]){blocks, length}, 2),
                          first,
                          {blocks > 1 ? pitch : 0, length > 1 ? step : 0}};
    lw_write_view(e, VALUE(1), port, &view);
}

static int fill_diagonal(lw_call *call)
{
    const aclTensor *self = TENSOR(0);
    if (!lw_has_rank(call, 0, 2, LW_USUAL_MAX_RANK))
        return LW_NONE;
    const int64_t rows = self->dims[0], columns = self->dims[1];
    for (uint64_t axis = 1; self->rank > 2 && axis < self->rank; axis++)
        if (self->dims[axis] != rows)
            return REFUSE("selfRef has shape %s; accepted above rank 2: axes of one length",
                          lw_shape_text_at(call, 0).text);
    if (overflows(call, 1))
        return REFUSE("fillValue is %g, which overflows %s", number_in(call, VALUE(1)),
                      lw_dtype_name(call->type));

    const int port = lw_open_output(call->e, self, lw_name_at(call, 0));
    if (!INTEGER(2) || !self->count) {
        write_diagonals(call, port, 0, 1, rows < columns ? rows : columns);
        return LW_NONE;
    }
    const int64_t blocks = (rows + 1) / (columns + 1), covered = blocks * (columns + 1);
    write_diagonals(call, port, 0, blocks, columns);
    write_diagonals(call, port, covered * columns, 1, rows - covered);
    return LW_NONE;
}

static int first_element(const lw_call *call, int parameter)
{
    if (!lw_accepts(call, parameter, 1U << call->type))
        return LW_NONE;
    if (!TENSOR(parameter)->count)
        return REFUSE("%s has shape %s; accepted: one that is not empty",
                      lw_name_at(call, parameter), lw_shape_text_at(call, parameter).text);
    int element = VALUE(parameter);
    for (int axis = 0; axis < (int)TENSOR(parameter)->rank; axis++)
        element = lw_cut(call->e, element, axis, 0, 1);
    return lw_reshape(call->e, element, 0, NULL);
}

/* Many long rows are copied from an identity matrix, which takes the memory of two. */
static int one_hot(lw_call *call)
{
    enum { WORTH_COPYING = 32 };
    aclOpExecutor *e = call->e;
    const int rank = (int)TENSOR(0)->rank;
    const int64_t classes = INTEGER(1), given = INTEGER(4), least = !TENSOR(0)->count;
    if (!lw_is_at_least(call, 1, least))
        return LW_NONE;
    const int64_t place = given == -1 ? rank : given;
    if (place < 0 || place > rank)
        return REFUSE("axis is %" PRId64 "; accepted: -1 to %d", given, rank);
    const int axis = (int)place;
    const int on = first_element(call, 2), off = first_element(call, 3);
    /* Any class that is out of range becomes numClasses. */
    const int own = IN_TYPE(LW_U64, Minimum, VALUE(0), whole(call, classes));
    if (axis == rank && classes >= WORTH_COPYING && TENSOR(0)->count >= WORTH_COPYING) {
        const int is_main = compare_diagonals(call, LW_OP_Eq, classes + 1, classes, 0);
        return lw_take(e, spread_over_diagonals(call, DO(Where, is_main, on, off), classes + 1), 0,
                       own);
    }
    const int is_on = IN_TYPE(LW_I32, Eq, lw_add_axes(e, own, 1U << axis),
                              lw_index_along(e, rank + 1, axis, classes));
    return DO(Where, is_on, on, off);
}

#include "aclnn/expand.h"

#include "aclnn/families/factories.def"
