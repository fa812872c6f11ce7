/* New addresses for tensors. As in CANN, one given between an executor's phases takes effect. Unlike
 * there a handle may be destroyed once phase one is over, so phase two cannot simply read it. It
 * looks among the living tensors that have ever moved, and only if any has moved since phase one. */
#ifndef LW_RUNTIME_MOVES_H
#define LW_RUNTIME_MOVES_H

#include "runtime/tensor.h"

/* How many tensors had been created at some time, and how many moves made. */
typedef struct {
    uint64_t tensors, moves;
} lw_era;

extern _Atomic uint64_t lw_tensors_so_far, lw_moves_so_far;

static inline lw_era lw_current_era(void) { return (lw_era){lw_tensors_so_far, lw_moves_so_far}; }

static inline bool lw_any_moved_since(lw_era era) { return lw_moves_so_far != era.moves; }

/* Changes nothing if it fails. */
aclnnStatus lw_move_tensor(const char *where, aclTensor *t, void *address);

/* Sets *address if the tensor that had this handle in that era is alive, and has moved since. */
void lw_follow_move(const aclTensor *handle, lw_era era, char **address);

/* Before a tensor that has moved is freed. */
void lw_forget_moves(const aclTensor *t);

#endif
