#include "check/extents.h"

#include <stdlib.h>
#include <string.h>

void lw_set_extent(lw_extent *x, lw_region region, const char *block_start)
{
    x->low = (int64_t)((uintptr_t)region.first - (uintptr_t)block_start);
    x->rank = 0;
    int64_t span = region.item_size;
    for (int axis = 0; axis < region.rank; axis++) {
        const int64_t dim = region.dims[axis], stride = llabs(region.strides[axis]);
        if (dim == 1 || stride == 0)
            continue;
        x->low -= region.strides[axis] < 0 ? stride * (dim - 1) : 0;
        span += stride * (dim - 1);
        int at = x->rank++;
        for (; at > 0 && x->axes[at - 1].stride > stride; at--)
            x->axes[at] = x->axes[at - 1];
        x->axes[at].dim = dim;
        x->axes[at].stride = stride;
    }
    x->high = x->low + span;

    int merged = 0;
    for (x->run = region.item_size; merged < x->rank && x->axes[merged].stride <= x->run; merged++)
        x->run += x->axes[merged].stride * (x->axes[merged].dim - 1);
    x->rank -= merged;
    memmove(x->axes, x->axes + merged, (size_t)x->rank * sizeof *x->axes);
}

void lw_copy_extent(lw_extent *to, const lw_extent *from)
{
    to->low = from->low;
    to->high = from->high;
    to->run = from->run;
    to->rank = from->rank;
    for (int axis = 0; axis < from->rank; axis++)
        to->axes[axis] = from->axes[axis];
}

int lw_compare_extents(const lw_extent *a, const lw_extent *b)
{
    if (a->low != b->low || a->high != b->high)
        return (a->low != b->low ? a->low < b->low : a->high < b->high) ? -1 : 1;
    if (a->rank != b->rank || !a->rank)
        return a->rank - b->rank;
    return memcmp(a->axes, b->axes, (size_t)a->rank * sizeof *a->axes);
}

static lw_region region_of(const lw_extent *x, int64_t *dims, int64_t *strides)
{
    for (int axis = 0; axis < x->rank; axis++) {
        dims[axis] = x->axes[axis].dim;
        strides[axis] = x->axes[axis].stride;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only the distance between two regions matters
    return (lw_region){(const char *)(uintptr_t)x->low, x->rank, x->run, dims, strides};
}

bool lw_extents_meet(const lw_extent *a, const lw_extent *b)
{
    if (a->high <= b->low || b->high <= a->low)
        return false;
    int64_t arrays[4][LW_MAX_RANK];
    return (!a->rank && !b->rank) ||
           lw_overlap(region_of(a, arrays[0], arrays[1]), region_of(b, arrays[2], arrays[3]));
}
