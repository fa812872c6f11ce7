#include "check/lock.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pthread_t holder;

void lw_check_lock(void)
{
    pthread_mutex_lock(&mutex);
    atomic_store_explicit(&holder, pthread_self(), memory_order_relaxed);
}

aclError lw_check_unlock(aclError status)
{
    atomic_store_explicit(&holder, 0, memory_order_relaxed);
    pthread_mutex_unlock(&mutex);
    return status;
}

bool lw_check_is_locked_here(void) { return pthread_equal(holder, pthread_self()); }
