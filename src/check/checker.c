/* LANEWISE_CHECK: holds a program to the rules of a real accelerator. This file joins it to the runtime.
 *
 * Work is still done as the device would do it, but counts as pending until the program has waited
 * for it (order.c). The addresses that a program gets for device memory lead nowhere, and are turned
 * into real ones on their way to the device (blocks.c). */
#include "runtime/checker.h"

#include <pthread.h>

#include "check/accesses.h"
#include "check/allocations.h"
#include "check/blocks.h"
#include "check/handles.h"
#include "check/lock.h"
#include "check/mappings.h"
#include "check/order.h"
#include "check/pinned.h"

static aclError awaited(const char *where, lw_handle *handle, lw_handle_kind kind)
{
    lw_check_lock();
    lw_note_wait(handle, kind);
    return lw_check_unlock(lw_retire_transfers(where));
}

static void finalised(const char *where)
{
    lw_check_lock();
    lw_report_handles(where);
    lw_report_blocks(where);
    lw_check_unlock(ACL_SUCCESS);
}

static void unlock_after_fork(void) { lw_check_unlock(ACL_SUCCESS); }

/* The runtime's lock is taken before the checker's. A fork takes them in the reverse of the order that
 * they are registered in, so this constructor comes first. */
__attribute__((constructor(101))) static void register_checker(void)
{
    static const lw_checks CHECKS = {.allocate = lw_check_allocate,
                                     .release = lw_check_release,
                                     .copy = lw_check_copy,
                                     .fill = lw_check_fill,
                                     .destroy_tensor = lw_check_destroy_tensor,
                                     .paging = &LW_CHECKED_PAGING,
                                     .acquire_executor = lw_check_acquire_executor,
                                     .release_executor = lw_check_release_executor,
                                     .admit = lw_check_admit,
                                     .tensor_created = lw_check_tensor_created,
                                     .recorded = lw_check_recorded,
                                     .followed = lw_check_followed,
                                     .awaited = awaited,
                                     .finalised = finalised};
    lw_checker = &CHECKS;
    pthread_atfork(lw_check_lock, unlock_after_fork, unlock_after_fork);
}
