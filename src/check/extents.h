/* The bytes of a block that an access covers. Places count from the block's start. */
#ifndef LW_CHECK_EXTENTS_H
#define LW_CHECK_EXTENTS_H

#include "plan/plan.h"
#include "runtime/overlap.h"

typedef struct {
    int64_t low, high;
    int64_t run; /* bytes in a row at each place */
    int rank;    /* 0 if that is all from low up to high */
    struct {
        int64_t dim, stride;
    } axes[LW_MAX_RANK]; /* by rising stride, and none backwards */
} lw_extent;

static inline void lw_set_run(lw_extent *x, int64_t low, int64_t size)
{
    x->low = low;
    x->high = low + size;
    x->run = size;
    x->rank = 0;
}

void lw_set_extent(lw_extent *x, lw_region region, const char *block_start);
void lw_copy_extent(lw_extent *to, const lw_extent *from);
int lw_compare_extents(const lw_extent *a, const lw_extent *b);
bool lw_extents_meet(const lw_extent *a, const lw_extent *b);

#endif
