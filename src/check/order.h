/* What happens before what, among streams and the host. */
#ifndef LW_CHECK_ORDER_H
#define LW_CHECK_ORDER_H

#include "check/blocks.h"
#include "runtime/device.h"

/* A NULL timeline is the host's. */
typedef struct lw_timeline lw_timeline;

aclError lw_timeline_of(const char *where, lw_handle *handle, lw_timeline **timeline);
lw_text lw_timeline_text(const lw_timeline *timeline);
uint64_t lw_next_tick(lw_timeline *timeline);
bool lw_is_complete(const lw_timeline *timeline, uint64_t tick);
aclError lw_check_order(const lw_access *access, const lw_timeline *timeline, const char *verb);
aclError lw_note_use(const lw_access *access, lw_timeline *timeline, uint64_t tick);
void lw_forget_uses(lw_block *block);
void lw_complete(lw_timeline *timeline);
/* The host has waited for this stream, event or context. */
void lw_note_wait(lw_handle *handle, lw_handle_kind kind);

/* These two take the lock themselves. */
aclError lw_check_recorded(const char *where, lw_handle *event, lw_handle *stream);
aclError lw_check_followed(const char *where, lw_handle *stream, lw_handle *event);

#endif
