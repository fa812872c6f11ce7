/* The public L0 calls that give indices, or read by them. */
#include "l0/chain.h"
#include "l0/indices.h"

lwValue lwIndex(aclOpExecutor *executor, const int64_t *dims, uint64_t rank)
{
    aclOpExecutor *e = enter(executor, __func__);
    return (lwValue){executor,
                     e && are_dims(e, dims, rank) ? lw_index(e, (int)rank, dims) : LW_NONE};
}

static lwValue read_by_indices(const char *where, int (*read)(aclOpExecutor *, int, int, int),
                               lwValue x, int64_t axis, lwValue indices)
{
    aclOpExecutor *e = enter(x.executor, where);
    if (!e || !is_own(e, x, 1) || !is_own(e, indices, 3))
        return (lwValue){x.executor, LW_NONE};
    if (!lw_shape_of(e, x.id)->rank)
        return (lwValue){x.executor, LW_REFUSE(e, "x has rank 0; accepted: 1 to %d", LW_MAX_RANK)};
    const int along = lw_axis_of(e, x.id, axis, "axis");
    if (along == LW_NONE)
        return (lwValue){x.executor, LW_NONE};
    const int places =
        lw_check_indices(e, indices.id, lw_shape_of(e, x.id)->dims[along], LW_FROM_THE_END);
    return (lwValue){x.executor, read(e, x.id, along, places)};
}

lwValue lwTake(lwValue x, int64_t axis, lwValue indices)
{
    return read_by_indices(__func__, lw_take, x, axis, indices);
}

lwValue lwGather(lwValue x, int64_t axis, lwValue indices)
{
    return read_by_indices(__func__, lw_gather, x, axis, indices);
}
