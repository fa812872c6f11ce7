/* Whether strided views share a byte. Both answers are exact, except that a search which would take
 * more than some million tries ends with "yes". Views that slicing and transposing make take tens.
 */
#ifndef LW_RUNTIME_OVERLAP_H
#define LW_RUNTIME_OVERLAP_H

#include <stdbool.h>
#include <stdint.h>

/* Not empty. Strides are in bytes, and the whole view spans less than 2^60 of them. */
typedef struct {
    const char *first;
    int rank;
    int64_t item_size;
    const int64_t *dims, *strides;
} lw_region;

bool lw_overlaps_itself(lw_region a);
bool lw_overlap(lw_region a, lw_region b);

#endif
