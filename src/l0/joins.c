#include "l0/joins.h"

static bool differ_only_along(const lw_shape *a, const lw_shape *b, int axis)
{
    bool alike = a->rank == b->rank && axis < a->rank;
    for (int i = 0; alike && i < a->rank; i++)
        alike = i == axis || a->dims[i] == b->dims[i];
    return alike;
}

int lw_join(aclOpExecutor *e, int first, int second, int axis)
{
    if (e->status)
        return LW_NONE;
    lw_shape joint = *lw_shape_of(e, first);
    const lw_shape *other = lw_shape_of(e, second);
    if (!differ_only_along(&joint, other, axis) ||
        __builtin_add_overflow(joint.dims[axis], other->dims[axis], &joint.dims[axis]))
        return LW_REFUSE(e, "shapes %s and %s cannot be joined along axis %d",
                         lw_text_of_shape(e, e->nodes.at[first].shape).text,
                         lw_text_of_shape(e, e->nodes.at[second].shape).text, axis);
    if (!other->dims[axis] || other->dims[axis] == joint.dims[axis])
        return other->dims[axis] ? second : first;
    e->uses_axes = true;
    const int shape = lw_shape_number(e, joint.dims, joint.rank);
    lw_node *node = lw_start_node(e, LW_OP_Cast, e->nodes.at[first].type, shape, shape);
    if (node)
        node->seam = axis;
    return lw_add_node(e, node, 2, (int[]){first, second});
}

void lw_append(aclOpExecutor *e, lw_joiner *joiner, int node)
{
    int bit = 0;
    for (; joiner->count >> bit & 1; bit++)
        node = lw_join(e, joiner->trees[bit], node, joiner->axis);
    joiner->trees[bit] = node;
    joiner->count++;
}

int lw_joined(aclOpExecutor *e, const lw_joiner *joiner)
{
    int rest = LW_NONE;
    for (int bit = 0; joiner->count >> bit; bit++)
        if (joiner->count >> bit & 1)
            rest = rest == LW_NONE ? joiner->trees[bit]
                                   : lw_join(e, joiner->trees[bit], rest, joiner->axis);
    return e->status ? LW_NONE : rest;
}

int lw_roll(aclOpExecutor *e, int node, int axis, int64_t places)
{
    if (e->status || !lw_shape_of(e, node)->count)
        return node;
    const int64_t length = lw_shape_of(e, node)->dims[axis], rest = places % length;
    const int64_t leaving = rest < 0 ? rest + length : rest;
    if (!leaving)
        return node;
    const int first = lw_slice(e, node, axis, length - leaving, leaving, 1);
    return lw_join(e, first, lw_slice(e, node, axis, 0, length - leaving, 1), axis);
}

int lw_replace(aclOpExecutor *e, int whole, int part, const int64_t *starts)
{
    if (e->status)
        return LW_NONE;
    const lw_shape outer = *lw_shape_of(e, whole), inner = *lw_shape_of(e, part);
    int around[LW_MAX_RANK + 1] = {whole}; /* each is cut to the part along one more axis */
    for (int axis = 0; axis < outer.rank; axis++)
        around[axis + 1] = lw_cut(e, around[axis], axis, starts[axis], inner.dims[axis]);
    for (int axis = outer.rank - 1; axis >= 0; axis--) {
        const int64_t end = starts[axis] + inner.dims[axis];
        part = lw_join(e, lw_cut(e, around[axis], axis, 0, starts[axis]), part, axis);
        part = lw_join(e, part, lw_cut(e, around[axis], axis, end, outer.dims[axis] - end), axis);
    }
    return part;
}
