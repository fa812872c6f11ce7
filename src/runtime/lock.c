#include "runtime/lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lw_lock(void) { pthread_mutex_lock(&mutex); }

void lw_unlock(void) { pthread_mutex_unlock(&mutex); }

__attribute__((constructor)) static void hold_across_fork(void)
{
    pthread_atfork(lw_lock, lw_unlock, lw_unlock);
}
