/* Tensors and executors are kept for a while after their end, so that a late use finds them marked. */
#include "check/handles.h"

#include <inttypes.h>

#include "check/blocks.h"
#include "check/findings.h"
#include "check/lock.h"
#include "l0/executor.h"
#include "runtime/log.h"

enum { TENSORS_KEPT = 4096, EXECUTORS_KEPT = 64 };

/* Rings, each through a tensor that is no more than its start. */
static aclTensor living = {.earlier = &living, .later = &living},
                 dead = {.earlier = &dead, .later = &dead};
static uint64_t destroyed_so_far;

static void unlink_tensor(aclTensor *t)
{
    if (t->later) {
        t->earlier->later = t->later;
        t->later->earlier = t->earlier;
    }
    t->earlier = t->later = NULL;
}

static void append_tensor(aclTensor *ring, aclTensor *t)
{
    t->earlier = ring->earlier;
    t->later = ring;
    ring->earlier = t->earlier->later = t;
}

void lw_check_tensor_created(aclTensor *t)
{
    lw_check_lock();
    append_tensor(&living, t);
    lw_check_unlock(ACL_SUCCESS);
}

aclError lw_check_destroy_tensor(const char *where, aclTensor *t)
{
    LW_TRY(lw_need_tensor(where, t, "tensor"));
    lw_check_lock();
    t->flaw = LW_DESTROYED;
    t->plain = 0;
    unlink_tensor(t);
    append_tensor(&dead, t);
    aclTensor *oldest = ++destroyed_so_far > TENSORS_KEPT ? dead.later : NULL;
    if (oldest)
        unlink_tensor(oldest);
    lw_check_unlock(ACL_SUCCESS);
    lw_drop_reference(oldest);
    return ACL_SUCCESS;
}

typedef struct kept_executor {
    aclOpExecutor executor;
    struct kept_executor *next, *next_spent;
    uint64_t destroyed_before; /* tensors, when it began */
    bool reported;
} kept_executor;

static kept_executor *executors, *oldest_spent, *newest_spent;
static int spent_count;

aclOpExecutor *lw_check_acquire_executor(void)
{
    lw_check_lock();
    kept_executor *k = NULL;
    if (spent_count > EXECUTORS_KEPT) {
        k = oldest_spent;
        oldest_spent = k->next_spent;
        spent_count--;
    } else if ((k = aligned_alloc(_Alignof(kept_executor), sizeof *k))) {
        *k = (kept_executor){.next = executors};
        executors = k;
    }
    if (k) {
        k->reported = false;
        k->destroyed_before = destroyed_so_far;
        lw_set_state(&k->executor, LW_RECORDING);
    }
    lw_check_unlock(ACL_SUCCESS);
    return k ? &k->executor : NULL;
}

aclError lw_check_handles(const char *where, const aclOpExecutor *e)
{
    const uint64_t since = destroyed_so_far - ((const kept_executor *)e)->destroyed_before;
    const bool all_kept = e->repeatable || since < TENSORS_KEPT;
    for (int i = 0; since && all_kept && i < e->ports.count; i++)
        if (e->ports.at[i].handle)
            LW_TRY(lw_need_tensor(where, e->ports.at[i].handle, e->ports.at[i].name));
    return ACL_SUCCESS;
}

void lw_check_release_executor(aclOpExecutor *e)
{
    kept_executor *k = (kept_executor *)e;
    lw_check_lock();
    lw_set_state(e, LW_RELEASED);
    *(spent_count++ ? &newest_spent->next_spent : &oldest_spent) = k;
    newest_spent = k;
    lw_check_unlock(ACL_SUCCESS);
}

/* Each leak is reported once, however often the program finalises. */
void lw_report_handles(const char *where)
{
    uint64_t count = 0;
    for (aclTensor *t; (t = living.later) != &living; unlink_tensor(t)) {
        const lw_block *b = lw_block_near(t->data);
        if (++count <= MOST_LEAKS_NAMED)
            lw_complain(
                "%s: leak: tensor %p (%s %s%s%s) is still alive; call aclDestroyTensor first",
                where, (void *)t, lw_acl_dtype_text(t->acl_type).text,
                lw_shape_text(t->dims, t->rank).text, b ? ", on " : "",
                b ? lw_block_text(b).text : "");
    }
    lw_report_more_leaks(where, count, "tensors");
    count = 0;
    for (kept_executor *k = executors; k; k->reported = true, k = k->next)
        if (k->executor.state != LW_RELEASED && !k->reported && ++count <= MOST_LEAKS_NAMED)
            lw_complain("%s: leak: executor %p, from %s, is still alive; run it, or call "
                        "aclDestroyAclOpExecutor first",
                        where, (void *)lw_handle_of(&k->executor), k->executor.where);
    lw_report_more_leaks(where, count, "executors");
}
