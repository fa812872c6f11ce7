/* The one lock around the runtime's tables. No warm, unwatched call takes it, and it is safe across fork. */
#ifndef LW_RUNTIME_LOCK_H
#define LW_RUNTIME_LOCK_H

void lw_lock(void);
void lw_unlock(void);

#endif
