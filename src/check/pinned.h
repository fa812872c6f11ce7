/* Page-locked host memory, while a stream has yet to copy it. */
#ifndef LW_CHECK_PINNED_H
#define LW_CHECK_PINNED_H

#include "check/order.h"

bool lw_new_pinning(lw_block *block);
void lw_drop_pinning(lw_block *block);
/* The parts of a copy: two before it is done, and two after. */
aclError lw_make_way_in_pinned(const lw_access *access, const lw_timeline *timeline);
void lw_open_pinned(const lw_access *access);
aclError lw_watch_pinned(const lw_access *access, const lw_timeline *timeline, uint64_t tick);
void lw_close_pinned(const lw_access *access);
aclError lw_retire_transfers(const char *where);
/* For a fault at this place: the finding, or an empty text if the access may now go on. */
lw_text lw_judge_pinned_fault(const lw_block *block, int64_t place);

#endif
