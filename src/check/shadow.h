/* Which bytes of device memory have been written. */
#ifndef LW_CHECK_SHADOW_H
#define LW_CHECK_SHADOW_H

#include "check/blocks.h"

bool lw_new_shadow(lw_block *block);
void lw_drop_shadow(lw_block *block);
void lw_mark_written(const lw_access *access);
/* The place of a byte that is read but was never written, or -1. */
int64_t lw_find_unwritten(const lw_access *access, bool copying);

#endif
