#include "l0/scatters.h"

#include "l0/solos.h"

static int flattened(aclOpExecutor *e, int node)
{
    return e->status ? LW_NONE : lw_reshape(e, node, 1, &(int64_t){lw_shape_of(e, node)->count});
}

/* The joint shape is the target's, with the items' axis after that of the places. */
static int record(aclOpExecutor *e, int target, int axis, int index, int source, bool adds,
                  bool skips)
{
    if (e->status || !lw_shape_of(e, index)->count)
        return e->status ? LW_NONE : target;
    const lw_shape whole = *lw_shape_of(e, target);
    if (!whole.dims[axis])
        return LW_REFUSE(e, "every index is out of range, since axis %d of shape %s is empty", axis,
                         lw_text_of_shape(e, e->nodes.at[target].shape).text);
    if (!whole.count)
        return target;
    const int rank = whole.rank + 1, item = axis + 1;
    const lw_shape listed = *lw_shape_of(e, index);
    const bool by_slices = listed.rank <= 1;
    int64_t dims[LW_MAX_RANK + 1];
    for (int i = 0; i < rank; i++)
        dims[i] = whole.dims[i - (i >= item)];
    dims[item] = by_slices ? listed.count : listed.dims[axis];
    const int start = lw_add_axes(e, target, 1U << item);
    index = by_slices ? lw_add_axes(e, flattened(e, index), ((1U << rank) - 1) ^ 1U << item)
                      : lw_add_axes(e, index, 1U << axis);
    if (!e->status && lw_shape_of(e, source)->rank)
        source = lw_add_axes(e, source, 1U << axis);
    if (e->status)
        return LW_NONE;
    const lw_solo_call call = {
        .kind = LW_SOLO_Scatter,
        .shape = lw_shape_number(e, dims, rank),
        .own_rank = 2,
        .own_axes = {axis, item},
        .arity = 3,
        .arguments = {start, index, source},
        .result_count = 1,
        .results = {{e->nodes.at[target].type, 1U << item}},
        .updates = true,
        .settings = {[LW_SCATTER_ADDS] = {adds}, [LW_SCATTER_SKIPS] = {skips}}};
    int result = LW_NONE;
    lw_record_solo(e, &call, &result);
    return lw_drop_axes(e, result, 1U << item);
}

int lw_scatter(aclOpExecutor *e, int target, int axis, int index, int source)
{
    return record(e, target, axis, index, source, false, false);
}

int lw_tally(aclOpExecutor *e, int64_t bins, int index, int weights, bool skips)
{
    if (e->status)
        return LW_NONE;
    const int zeros = lw_zeros(e, e->nodes.at[weights].type, 1, &bins);
    return record(e, zeros, 0, flattened(e, index), weights, true, skips);
}

void lw_write_selected(aclOpExecutor *e, int x, int mask, const aclTensor *out, const char *name)
{
    x = flattened(e, lw_cast(e, x, out->type));
    mask = flattened(e, mask);
    int results[] = {x, LW_NONE};
    if (!e->status && out->count)
        lw_record_solo(e,
                       &(lw_solo_call){.kind = LW_SOLO_Compress,
                                       .shape = e->nodes.at[x].shape,
                                       .own_rank = 1,
                                       .arity = 2,
                                       .arguments = {mask, x},
                                       .result_count = 2,
                                       .results = {{out->type, 0}, {LW_I64, 1}}},
                       results);
    lw_write(e, results[0], out, name, false);
    lw_report_length(e, results[1], out);
}
