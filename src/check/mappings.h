/* Virtual memory. */
#ifndef LW_CHECK_MAPPINGS_H
#define LW_CHECK_MAPPINGS_H

#include "check/blocks.h"

extern const lw_paging LW_CHECKED_PAGING;

/* An access to a reservation is one to each physical block that it crosses. This gives the part that
 * has the byte at `place`, and moves `place` past it. False if that byte is not mapped. The part's
 * extent counts from the physical block's start, and may reach beyond its ends. */
bool lw_next_mapped_part(const lw_access *whole, int64_t *place, lw_access *part);

#endif
