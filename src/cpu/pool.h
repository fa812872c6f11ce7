/* The thread pool. The caller works too, never waits for a worker that has not started, and runs
 * alone when the pool is busy or cannot grow. */
#ifndef LW_CPU_POOL_H
#define LW_CPU_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One thread's place in a job. */
typedef struct lw_seat lw_seat;

/* The next run of items for this thread; false when all have been taken. */
bool lw_claim(lw_seat *seat, int64_t *first, int64_t *end);

enum { LW_LEAST_SHARED = 2500 }; /* nanoseconds; a shorter job stays on its caller's thread */

/* Calls work on this thread and on as many others as a job of this many nanoseconds is worth. Each
 * call claims items until none is left; any but the caller's may return without claiming. */
void lw_share(int64_t items, int64_t nanoseconds, void (*work)(const void *job, lw_seat *seat),
              const void *job);

/* Another library's threads, which spin between that library's jobs. If a binding lends them, they do
 * the pool's work too, but for jobs so long that the spinning hardly counts. */
typedef struct {
    int (*size)(void);                       /* with the caller; 0 if this thread cannot use them */
    void (*run)(void (*member)(int number)); /* on each of them, and waits for all */
} lw_team;
extern const lw_team *_Atomic lw_lent_team;

/* What a binding asks of the jobs of one thread. */
typedef struct {
    int most_threads; /* 0 leaves it to the setting */
    /* If not NULL, a long job stops to ask this several times a second, and ends there if it is true. */
    bool (*is_called_off)(void *context);
    void *context;
} lw_manners;
const lw_manners *lw_swap_manners(const lw_manners *manners); /* returns those before */

/* The most threads that any job of this thread was offered to since the last call; at least 1. */
int lw_threads_used(void);

#endif
