/* The slices of a tensor that a call's indices pick; see lw_note_picks. */
#ifndef LW_CHECK_PICKS_H
#define LW_CHECK_PICKS_H

#include "l0/executor.h"

/* In rising order, each once. The caller frees the list. */
typedef struct {
    int64_t *places;
    int64_t count;
} lw_picks;

/* `indices` is the real address of their tensor, or NULL for a literal. Waits for the queue. */
aclError lw_read_picks(const lw_queue *q, const aclOpExecutor *e, const char *indices,
                       int64_t length, lw_picks *picks);

#endif
