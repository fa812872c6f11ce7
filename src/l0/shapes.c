/* An executor's shapes. None changes once it has a number. */
#include "l0/executor.h"

static int add_shape(aclOpExecutor *e, const int64_t *dims, int rank)
{
    if (!LW_RESERVE(e, shapes, 1))
        return LW_NONE;
    lw_shape *added = &e->shapes.at[e->shapes.count++];
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        added->dims[axis] = dims[axis];
        if (__builtin_mul_overflow(count, dims[axis], &count))
            count = INT64_MAX; /* no tensor can have this shape */
    }
    added->rank = rank;
    added->count = count;
    added->branches[0] = added->branches[1] = LW_NONE;
    /* The next shape's dims may lie in the list, so the room for that one is made now. */
    return LW_RESERVE(e, shapes, 1) ? e->shapes.count - 1 : LW_NONE;
}

int lw_find_later_shape(aclOpExecutor *e, const int64_t *dims, int rank)
{
    if (e->shapes.count <= LW_FIRST_SHAPES)
        return add_shape(e, dims, rank);
    uint64_t way = lw_hash(0, dims, rank);
    for (int at = LW_FIRST_SHAPES;; way <<= 1) {
        if (lw_is_shape(&e->shapes.at[at], dims, rank))
            return at;
        const int next = e->shapes.at[at].branches[way >> 63];
        if (next == LW_NONE) {
            const int added = add_shape(e, dims, rank);
            return e->shapes.at[at].branches[way >> 63] = added;
        }
        at = next;
    }
}

int lw_broadcast(aclOpExecutor *e, int shape, int other)
{
    if (shape == other)
        return shape;
    const lw_shape *a = &e->shapes.at[shape], *b = &e->shapes.at[other];
    if (a->rank == 0 || b->rank == 0)
        return a->rank ? shape : other;
    int rank = a->rank > b->rank ? a->rank : b->rank;
    int64_t dims[LW_MAX_RANK];
    for (int back = 1; back <= rank; back++) {
        int64_t left = back <= a->rank ? a->dims[a->rank - back] : 1,
                right = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (left != right && left != 1 && right != 1)
            return LW_NONE;
        dims[rank - back] = left == 1 ? right : left;
    }
    return lw_shape_number(e, dims, rank);
}

int lw_collapse(aclOpExecutor *e, int shape, lw_axes axes)
{
    const lw_shape *s = &e->shapes.at[shape];
    int64_t dims[LW_MAX_RANK];
    for (int axis = 0; axis < s->rank; axis++)
        dims[axis] = axes >> axis & 1 ? 1 : s->dims[axis];
    return lw_shape_number(e, dims, s->rank);
}

lw_axes lw_long_axes(const lw_shape *shape)
{
    lw_axes axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        axes |= (lw_axes)(shape->dims[axis] != 1) << axis;
    return axes;
}

int64_t lw_length_along(const lw_shape *shape, lw_axes axes)
{
    int64_t length = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes >> axis & 1 && __builtin_mul_overflow(length, shape->dims[axis], &length))
            length = INT64_MAX;
    return length;
}

lw_text lw_text_of_shape(const aclOpExecutor *e, int shape)
{
    return lw_shape_text(e->shapes.at[shape].dims, (uint64_t)e->shapes.at[shape].rank);
}
