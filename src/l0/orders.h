/* Sorting, and searching what is sorted. Like all that records, these give LW_NONE once anything has
 * failed. */
#ifndef LW_L0_ORDERS_H
#define LW_L0_ORDERS_H

#include "l0/views.h"

typedef struct {
    int values, indices; /* the second is i64 */
} lw_sorted;

/* Equal elements keep their order, in both directions. Every NaN is largest, and the zeros are equal. */
lw_sorted lw_sort(aclOpExecutor *e, int x, int axis, bool descending);
/* The first k of the same. */
lw_sorted lw_top_k(aclOpExecutor *e, int x, int axis, int64_t k, bool descending);

/* For each value, the first place along the sequence's last axis whose element is >= it (> if `right`),
 * else that axis's length. The sequence has one axis, or the values' shape but for the last. The sorter
 * is LW_NONE, or lists the sequence's places in ascending order. `type` is i32 or i64. */
int lw_search(aclOpExecutor *e, int sequence, int values, int sorter, bool right, lw_dtype type);

#endif
