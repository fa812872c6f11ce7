/* What the calls of the public L0 interface check first. */
#ifndef LW_L0_CHAIN_H
#define LW_L0_CHAIN_H

#include <inttypes.h>

#include "l0/executor.h"
#include "lanewise/l0.h"

/* The chain, or NULL if it is over or has failed. */
static inline aclOpExecutor *sound_chain(const aclOpExecutor *handle)
{
    aclOpExecutor *e = lw_executor_of(handle);
    return e && e->state == LW_RECORDING && !e->status ? e : NULL;
}

/* The chain, or NULL if the call should not go on. */
static inline aclOpExecutor *enter(const aclOpExecutor *handle, const char *where)
{
    aclOpExecutor *e = sound_chain(handle);
    if (!e)
        return NULL;
    e->where = where;
    if (++e->call_number <= LW_MAX_STEPS)
        return e;
    lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "the chain is too long; accepted: %d steps",
              LW_MAX_STEPS);
    return NULL;
}

static inline bool is_given(aclOpExecutor *e, const void *pointer, const char *name)
{
    if (!pointer)
        lw_refuse(e, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", name);
    return pointer;
}

static inline bool is_own(aclOpExecutor *e, lwValue x, int position)
{
    if (x.executor != lw_handle_of(e) || x.id < 0 || x.id >= e->nodes.count)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "argument %d is not a value of this chain", position);
    return !e->status;
}

static inline bool are_dims(aclOpExecutor *e, const int64_t *dims, uint64_t rank)
{
    if ((!rank || is_given(e, dims, "dims")) && rank > LW_MAX_RANK)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "rank is %" PRIu64 "; accepted: 0 to %d", rank,
                  LW_MAX_RANK);
    return !e->status;
}

#endif
