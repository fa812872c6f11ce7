/* The life of an executor, and the calls that act on one between its phases. */
#include "l0/executor.h"

#include <pthread.h>
#include <stdio.h>

/* Each thread keeps one spare. The shared ones serve programs that hold several executors at once,
 * or that prepare on one thread and launch on another. */
enum { SHARED_SPARES = 32, MOST_NODES_KEPT = 256 };
static _Atomic(aclOpExecutor *) shared_spares[SHARED_SPARES];
static pthread_key_t spare_key;
static bool have_spare_key;

static void destroy(void *executor)
{
    aclOpExecutor *e = executor;
    free(e->shapes.at);
    free(e->ports.at);
    free(e->nodes.at);
    free(e->plans.at);
    free(e->operands.at);
    free(e->steps.at);
    free(e->free_registers.at);
    free(e);
}

__attribute__((constructor)) static void create_spare_key(void)
{
    have_spare_key = !pthread_key_create(&spare_key, destroy);
}

aclnnStatus lw_begin(const char *where, aclOpExecutor **created)
{
    aclOpExecutor *e = have_spare_key ? pthread_getspecific(spare_key) : NULL;
    if (e)
        pthread_setspecific(spare_key, NULL);
    for (int i = 0; !e && i < SHARED_SPARES; i++)
        e = shared_spares[i] ? atomic_exchange(&shared_spares[i], NULL) : NULL;
    if (!e && !(e = calloc(1, sizeof *e)))
        return LW_FAIL(ACLNN_ERR_INNER_CREATE_EXECUTOR, where, "out of memory for the executor");
    e->state = LW_RECORDING;
    e->status = ACLNN_SUCCESS;
    e->where = where;
    e->repeatable = e->layout.seen = e->layout.blocked = false;
    e->call_number = e->tensor_count = e->output_count = 0;
    e->shapes.count = e->ports.count = e->nodes.count = e->plans.count = e->operands.count =
        e->steps.count = 0;
    *created = e;
    return ACLNN_SUCCESS;
}

static bool keep(aclOpExecutor *e)
{
    if (e->nodes.count + e->ports.count > MOST_NODES_KEPT)
        return false;
    if (have_spare_key && !pthread_getspecific(spare_key) && !pthread_setspecific(spare_key, e))
        return true;
    for (int i = 0; i < SHARED_SPARES; i++)
        if (!shared_spares[i] &&
            atomic_compare_exchange_strong(&shared_spares[i], &(aclOpExecutor *){NULL}, e))
            return true;
    return false;
}

void lw_release(aclOpExecutor *e)
{
    for (int i = 0; e->repeatable && i < e->ports.count; i++)
        aclDestroyTensor(e->ports.at[i].handle);
    if (e->temporaries)
        free(e->temporaries);
    e->temporaries = NULL;
    e->state = LW_RELEASED;
    if (!keep(e))
        destroy(e);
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
    void *items = realloc(list->items, (size_t)capacity * item_size);
    if (!items) {
        lw_refuse(e, ACLNN_ERR_INNER_CREATE_EXECUTOR, "out of memory for the executor");
        return false;
    }
    list->items = items;
    list->capacity = capacity;
    return true;
}

static aclnnStatus check_executor(const char *where, const aclOpExecutor *executor,
                                  bool may_be_recording)
{
    LW_NEED_IN(where, ACLNN_ERR_INNER_NULLPTR, executor);
    if (executor->state != LW_READY && !(may_be_recording && executor->state == LW_RECORDING))
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "executor is unfinished, or has been run or destroyed");
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor)
{
    LW_TRY(check_executor(__func__, executor, true));
    lw_release(executor);
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor)
{
    LW_TRY(check_executor(__func__, executor, false));
    for (int i = 0; !executor->repeatable && i < executor->ports.count; i++)
        if (executor->ports.at[i].handle)
            executor->ports.at[i].handle->references++;
    executor->repeatable = true;
    return ACLNN_SUCCESS;
}

static aclnnStatus set_address(const char *where, aclOpExecutor *executor, size_t index,
                               aclTensor *tensor, void *addr)
{
    LW_TRY(check_executor(where, executor, false));
    LW_NEED_IN(where, ACLNN_ERR_INNER_NULLPTR, tensor);
    if (index >= (size_t)executor->tensor_count)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "index is %zu, but the executor has %d tensors", index,
                       executor->tensor_count);
    bool found = false;
    for (lw_port *port = executor->ports.at; port < executor->ports.at + executor->ports.count;
         port++) {
        if (port->handle == tensor) {
            port->data = addr;
            found = true;
        }
    }
    if (!found)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "tensor is not one of the handles that phase one was given");
    tensor->data = addr;
    return ACLNN_SUCCESS;
}

static aclnnStatus set_member_address(const char *where, aclOpExecutor *executor, size_t index,
                                      size_t member, aclTensorList *tensors, void *addr)
{
    LW_TRY(check_executor(where, executor, false));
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
