/* The one lock that protects all of the checker's state. */
#ifndef LW_CHECK_LOCK_H
#define LW_CHECK_LOCK_H

#include <stdbool.h>

#include "runtime/error.h"

void lw_check_lock(void);
aclError lw_check_unlock(aclError status); /* returns its argument */

bool lw_check_is_locked_here(void);

#endif
