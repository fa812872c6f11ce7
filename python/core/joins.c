/* The instructions that put arrays together, or gather from them. Their axes hold what core.h says of each. */
#include "core.h"

#include "l0/indices.h"
#include "l0/joins.h"

/* LW_NONE if the shape has no such axis. */
static int first_axis(const instruction *step, int rank)
{
    const int64_t axis = step->axis_count ? axis_at(step, 0) : rank;
    return axis < -rank || axis >= rank ? LW_NONE : (int)((axis + rank) % rank);
}

static bool lengthen(const instruction *step, lw_shape *shape, const lw_shape *second)
{
    const int along = first_axis(step, shape->rank);
    bool fits = along != LW_NONE && shape->rank == second->rank;
    for (int axis = 0; fits && axis < shape->rank; axis++)
        fits = axis == along || shape->dims[axis] == second->dims[axis];
    if (fits) {
        shape->dims[along] += second->dims[along];
        shape->count += second->count;
    }
    return fits;
}

static bool insert_indices(const instruction *step, lw_shape *shape, const lw_shape *indices)
{
    const int along = first_axis(step, shape->rank), rank = shape->rank - 1 + indices->rank;
    if (along == LW_NONE || rank > LW_MAX_RANK)
        return false;
    int64_t dims[LW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = axis < along                   ? shape->dims[axis]
                     : axis < along + indices->rank ? indices->dims[axis - along]
                                                    : shape->dims[axis + 1 - indices->rank];
    set_shape(shape, rank, dims);
    return true;
}

static bool follow_indices(const instruction *step, lw_shape *shape, const lw_shape *indices)
{
    const int along = first_axis(step, shape->rank);
    bool fits = along != LW_NONE && shape->rank == indices->rank;
    int64_t dims[LW_MAX_RANK];
    for (int axis = 0; fits && axis < shape->rank; axis++) {
        const int64_t own = axis == along ? 1 : shape->dims[axis];
        dims[axis] = own == 1 ? indices->dims[axis] : own;
        fits = indices->dims[axis] == dims[axis] || indices->dims[axis] == 1;
    }
    if (fits)
        set_shape(shape, shape->rank, dims);
    return fits;
}

bool shape_of_joint(const instruction *step, lw_shape *shape, const lw_shape *second)
{
    switch (step->op) {
    case DO_JOIN: return lengthen(step, shape, second);
    case DO_ROLL: return first_axis(step, shape->rank) != LW_NONE;
    case DO_TAKE: return insert_indices(step, shape, second);
    case DO_GATHER: return follow_indices(step, shape, second);
    default: return step->axis_count == 2 * shape->rank;
    }
}

static int replace(aclOpExecutor *e, const instruction *step, int whole, int part)
{
    const int rank = step->axis_count / 2;
    int64_t starts[LW_MAX_RANK], dims[LW_MAX_RANK], sliced_dims[LW_MAX_RANK];
    int sliced = 0;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t count = axis_at(step, 2 * axis + 1);
        starts[axis] = axis_at(step, 2 * axis);
        dims[axis] = count ? count : 1;
        sliced_dims[sliced] = count;
        sliced += count != 0;
    }
    part = lw_reshape(e, lw_expand(e, part, sliced, sliced_dims), rank, dims);
    return lw_replace(e, whole, part, starts);
}

static int gather(aclOpExecutor *e, const instruction *step, int x, int indices)
{
    const int axis = first_axis(step, lw_shape_of(e, x)->rank);
    indices = lw_check_indices(e, indices, lw_shape_of(e, x)->dims[axis], LW_FROM_THE_END);
    return (step->op == DO_TAKE ? lw_take : lw_gather)(e, x, axis, indices);
}

int record_joint(aclOpExecutor *e, const instruction *step, const int *arguments)
{
    const int x = arguments[0];
    lw_shape shape = *lw_shape_of(e, x);
    if (!shape_of_joint(step, &shape, lw_shape_of(e, arguments[step->arity - 1])))
        return LW_REFUSE(e, "the shapes do not fit the axes that are named");
    switch (step->op) {
    case DO_JOIN: return lw_join(e, x, arguments[1], first_axis(step, shape.rank));
    case DO_ROLL: return lw_roll(e, x, first_axis(step, shape.rank), number_at(e, arguments[1]));
    case DO_TAKE:
    case DO_GATHER: return gather(e, step, x, arguments[1]);
    default: return replace(e, step, x, arguments[1]);
    }
}
