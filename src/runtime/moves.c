#include "runtime/moves.h"

#include <search.h>

#include "runtime/error.h"
#include "runtime/lock.h"

_Atomic uint64_t lw_tensors_so_far, lw_moves_so_far;

static void *moved; /* a tsearch() tree of handles */

static int by_handle(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

__attribute__((cold, noinline)) static bool enlist(aclTensor *t)
{
    lw_lock();
    const bool listed = tsearch(t, &moved, by_handle);
    lw_unlock();
    return listed;
}

aclnnStatus lw_move_tensor(const char *where, aclTensor *t, void *address)
{
    if (!t->last_move && !enlist(t))
        return LW_FAIL(ACLNN_ERR_INNER, where, "out of memory");
    t->data = address;
    t->last_move = ++lw_moves_so_far;
    return ACLNN_SUCCESS;
}

void lw_follow_move(const aclTensor *handle, lw_era era, char **address)
{
    lw_lock();
    /* A younger tensor may have been allocated where a destroyed one was. */
    const bool alive = tfind(handle, &moved, by_handle) && handle->number <= era.tensors;
    if (alive && handle->last_move > era.moves)
        *address = handle->data;
    lw_unlock();
}

void lw_forget_moves(const aclTensor *t)
{
    lw_lock();
    tdelete(t, &moved, by_handle);
    lw_unlock();
}
