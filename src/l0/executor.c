/* The life of an executor, and the calls that act on one between its phases. */
#include "l0/executor.h"

#include <pthread.h>
#include <stdio.h>

#include "runtime/checker.h"
#include "runtime/lock.h"

/* Executors that keep their lists from call to call; any thread may release one. The first thread to
 * reach one of `own` takes it for good, and then needs no atomic exchange for it. When that and all
 * of `shared` are in use, more come from the heap. Those are never freed, so that a stale handle
 * can still be refused. */
enum { KEPT_BITS = 6, KEPT = 1 << KEPT_BITS, MOST_NODES_KEPT = 256 };
static aclOpExecutor own[KEPT], shared[KEPT];
static _Atomic uint64_t owners[KEPT];
static aclOpExecutor *spares;

__attribute__((noinline)) static aclOpExecutor *acquire_from_heap(void)
{
    lw_lock();
    aclOpExecutor *e = spares;
    if (e)
        spares = e->next_spare;
    lw_unlock();
    if (e) {
        lw_set_state(e, LW_RECORDING);
        return e;
    }
    e = aligned_alloc(_Alignof(aclOpExecutor), sizeof *e);
    if (e)
        *e = (aclOpExecutor){.state = LW_RECORDING, .on_heap = true};
    return e;
}

__attribute__((noinline)) static void keep_as_spare(aclOpExecutor *e)
{
    lw_set_state(e, LW_RELEASED);
    lw_lock();
    e->next_spare = spares;
    spares = e;
    lw_unlock();
}

static aclOpExecutor *acquire(void)
{
    uint64_t self = (uint64_t)pthread_self();
    size_t home = (size_t)(self * 0x9e3779b97f4a7c15U >> (64 - KEPT_BITS));
    if (!owners[home])
        atomic_compare_exchange_strong(&owners[home], &(uint64_t){0}, self);
    if (owners[home] == self && own[home].state == LW_RELEASED) {
        lw_set_state(&own[home], LW_RECORDING);
        own[home].keeps_room = true;
        return &own[home];
    }
    for (size_t i = 0; i < KEPT; i++) {
        aclOpExecutor *e = &shared[(home + i) % KEPT];
        if (e->state == LW_RELEASED &&
            atomic_compare_exchange_strong(&e->state, &(lw_state){LW_RELEASED}, LW_RECORDING))
            return e;
    }
    return acquire_from_heap();
}

/* An empty list points somewhere, because C does not allow adding even 0 to NULL. */
void lw_free_lists(aclOpExecutor *e)
{
    static max_align_t nothing;
    lw_list *lists[] = {&e->shapes.list,         &e->ports.list,    &e->nodes.list,
                        &e->plans.list,          &e->operands.list, &e->steps.list,
                        &e->free_registers.list, &e->mentions.list, &e->views.list,
                        &e->passes.list,         &e->solos.list,    &e->literals.list};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        if (lists[i]->capacity)
            free(lists[i]->items);
        *lists[i] = (lw_list){&nothing, 0, 0};
    }
}

static inline void reset(aclOpExecutor *e, const char *where, unsigned watched)
{
    if (__builtin_expect(!e->ports.at, 0))
        lw_free_lists(e);
    e->status = ACLNN_SUCCESS;
    e->where = where;
    e->watched = watched;
    e->temporary_bytes = 0;
    e->repeatable = e->uses_axes = e->reads_addresses = e->apart = e->layout.seen =
        e->layout.blocked = false;
    e->call_number = e->tensor_count = e->output_count = e->last_moved = 0;
    e->last_constant = LW_NONE;
    e->shapes.count = e->ports.count = e->nodes.count = e->plans.count = e->operands.count =
        e->steps.count = e->mentions.count = e->views.count = e->solos.count = e->literals.count =
            0;
    e->picks.tensor = e->shortened.tensor = NULL;
}

static inline void next_generation(aclOpExecutor *e)
{
    e->generation = (e->generation + 1) % LW_GENERATIONS;
}

void lw_begin_taken(aclOpExecutor *e, const char *where, unsigned watched)
{
    next_generation(e);
    reset(e, where, watched);
}

aclnnStatus lw_begin(const char *where, aclOpExecutor **created)
{
    const unsigned watched = lw_watching(LW_WATCH_CHECK | LW_WATCH_SOC | LW_WATCH_REPORTS);
    aclOpExecutor *e = watched & LW_WATCH_CHECK ? lw_checker->acquire_executor() : acquire();
    if (!e)
        return LW_FAIL(ACLNN_ERR_INNER_CREATE_EXECUTOR, where, "out of memory for the executor");
    lw_begin_taken(e, where, watched);
    *created = e;
    return ACLNN_SUCCESS;
}

void lw_begin_in(aclOpExecutor *e, const char *where)
{
    reset(e, where, lw_watching(LW_WATCH_REPORTS));
    e->repeatable = true;
    lw_set_state(e, LW_RECORDING);
}

static inline bool is_large(const aclOpExecutor *e)
{
    enum { NODES_FOR_A_TENSOR = 6 };
    const int size = e->nodes.count + e->ports.count + e->literals.count;
    if (size <= MOST_NODES_KEPT)
        return false;
    return !e->keeps_room || e->tensor_count > LW_MOST_TENSORS_KEPT ||
           size > NODES_FOR_A_TENSOR * e->tensor_count;
}

bool lw_can_begin_again(const aclOpExecutor *e)
{
    return !is_large(e) && !e->shortened.tensor && !e->reads_addresses;
}

void lw_begin_again(aclOpExecutor *e)
{
    next_generation(e);
    e->repeatable = e->apart = false;
}

__attribute__((noinline)) static void release_holdings(aclOpExecutor *e)
{
    for (int i = 0; e->repeatable && i < e->ports.count; i++)
        lw_drop_reference(e->ports.at[i].handle);
    lw_drop_reference(e->shortened.tensor);
    if (e->on_heap || is_large(e))
        lw_free_lists(e);
}

void lw_release(aclOpExecutor *e)
{
    if (e->repeatable || e->on_heap || e->shortened.tensor || is_large(e))
        release_holdings(e);
    if (e->on_heap)
        keep_as_spare(e);
    else if (e->watched & LW_WATCH_CHECK)
        lw_checker->release_executor(e);
    else
        lw_set_state(e, LW_RELEASED);
}

aclnnStatus lw_refuse_spent(const char *where, const aclOpExecutor *e)
{
    bool known = e && e->state == LW_RELEASED && e->watched & LW_WATCH_CHECK;
    return LW_MISUSE(
        ACLNN_ERR_PARAM_INVALID, where,
        "executor%s%s is unfinished, or has been run or destroyed; phase two frees it, "
        "unless aclSetAclOpExecutorRepeatable is called first",
        known ? " from " : "", known ? e->where : "");
}

void lw_refuse(aclOpExecutor *e, aclnnStatus status, const char *format, ...)
{
    if (e->status)
        return;
    e->status = status;
    char where[128];
    snprintf(where, sizeof where, "%s (step %d)", e->where, e->call_number);
    va_list arguments;
    va_start(arguments, format);
    lw_vreport(status, e->call_number ? where : e->where, format, arguments);
    va_end(arguments);
}

bool lw_grow(aclOpExecutor *e, lw_list *list, int more, size_t item_size)
{
    int capacity = 2 * (list->count + more) + 2;
    void *items = realloc(list->capacity ? list->items : NULL, (size_t)capacity * item_size);
    if (!items) {
        lw_refuse(e, ACLNN_ERR_INNER_CREATE_EXECUTOR, "out of memory for the executor");
        return false;
    }
    list->items = items;
    list->capacity = capacity;
    return true;
}

static aclnnStatus find_executor(const char *where, const aclOpExecutor *executor,
                                 bool may_be_recording, aclOpExecutor **found)
{
    LW_NEED_IN(where, ACLNN_ERR_INNER_NULLPTR, executor);
    aclOpExecutor *e = lw_executor_of(executor);
    if (!e || (e->state != LW_READY && !(may_be_recording && e->state == LW_RECORDING)))
        return lw_refuse_spent(where, e);
    *found = e;
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor)
{
    aclOpExecutor *e = NULL;
    LW_TRY(find_executor(__func__, executor, true, &e));
    lw_release(e);
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor)
{
    aclOpExecutor *e = NULL;
    LW_TRY(find_executor(__func__, executor, false, &e));
    for (int i = 0; !e->repeatable && i < e->ports.count; i++)
        if (e->ports.at[i].handle)
            e->ports.at[i].handle->references++;
    e->repeatable = true;
    e->apart = false;
    return ACLNN_SUCCESS;
}

static aclnnStatus set_address(const char *where, aclOpExecutor *executor, size_t index,
                               aclTensor *tensor, void *addr)
{
    aclOpExecutor *e = NULL;
    LW_TRY(find_executor(where, executor, false, &e));
    LW_NEED_IN(where, ACLNN_ERR_INNER_NULLPTR, tensor);
    LW_TRY(lw_need_tensor(where, tensor, "tensor"));
    if (index >= (size_t)e->tensor_count)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "index is %zu, but the executor has %d tensors", index, e->tensor_count);
    bool found = false;
    for (int i = 0; i < e->ports.count && !found; i++) { /* tensors are mostly moved in order */
        e->last_moved = (e->last_moved + 1) % e->ports.count;
        found = e->ports.at[e->last_moved].handle == tensor;
    }
    if (!found)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "tensor is not one of the handles that phase one was given");
    return lw_move_tensor(where, tensor, addr);
}

static aclnnStatus set_member_address(const char *where, aclOpExecutor *executor, size_t index,
                                      size_t member, aclTensorList *tensors, void *addr)
{
    LW_TRY(find_executor(where, executor, false, &(aclOpExecutor *){NULL}));
    LW_NEED_IN(where, ACLNN_ERR_INNER_NULLPTR, tensors);
    aclTensor *tensor = lw_list_member(tensors, member);
    if (!tensor)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "relativeIndex is %zu, but the list has no such member", member);
    return set_address(where, executor, index, tensor, addr);
}

#define SETTERS(prefix, Kind)                                                                      \
    aclnnStatus prefix##Set##Kind##TensorAddr(aclOpExecutor *executor, size_t index,               \
                                              aclTensor *tensor, void *addr)                       \
    {                                                                                              \
        return set_address(__func__, executor, index, tensor, addr);                               \
    }                                                                                              \
    aclnnStatus prefix##SetDynamic##Kind##TensorAddr(aclOpExecutor *executor, size_t irIndex,      \
                                                     size_t relativeIndex, aclTensorList *tensors, \
                                                     void *addr)                                   \
    {                                                                                              \
        return set_member_address(__func__, executor, irIndex, relativeIndex, tensors, addr);      \
    }

SETTERS(acl, )
SETTERS(acl, Input)
SETTERS(acl, Output)
SETTERS(Acl, )
SETTERS(Acl, Input)
SETTERS(Acl, Output)
