/* From an entry's seed and offset to Philox's counters, as the Ascend 950 lays them out. */
#ifndef LW_ACLNN_SEEDS_H
#define LW_ACLNN_SEEDS_H

#include "aclnn/entry.h"
#include "l0/draws.h"

/* docs/random.md has the formulas. */
typedef enum {
    LW_IN_ORDER,    /* mode 0: neighbouring elements share a counter */
    LW_BY_THREADS,  /* mode 1: each counter belongs to one thread of a GPU's grid */
    LW_AS_BERNOULLI /* in order, but counting in the high half */
} lw_counter_layout;

/* That of the mode which aclnnSetPytorchRandom has set. */
lw_counter_layout lw_layout_of_mode(void);
/* How often the mode has changed. Plans hold only while this stays the same. */
uint64_t lw_mode_changes(void);

/* For the elements of a shape. `seed` is the place of that parameter, or of seedTensor; the offsets follow. */
lw_counters lw_counters_of(const lw_call *call, int seed, lw_counter_layout layout, int rank,
                           const int64_t *dims);

/* An f32 in (0, 1] from each word w: w 2^-32 + 2^-33. */
int lw_draw_positive_unit(const lw_call *call, lw_counters counters);

/* Refuses the call unless this parameter, a number or a scalar, lies from 0 to 1. */
bool lw_is_probability(const lw_call *call, int parameter);

#endif
