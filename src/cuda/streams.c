/* Streams and events. Every stream is a non-blocking one, the contexts' default streams too, since
 * ACL's never wait for each other unasked. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "cuda/gpu.h"
#include "runtime/host.h"

/* The driver cannot wait for a whole context with a time limit, so its streams are listed. */
typedef struct listed {
    struct listed *next;
    const lw_device *device;
    CUstream stream;
} listed;

static listed *streams;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static aclError create(const lw_queue *q, lw_handle_kind kind, bool timed, void **native)
{
    if (kind == LW_EVENT)
        return LW_IN_CONTEXT(
            q, LW_CU(q->where, cuEventCreate, native, timed ? 0 : CU_EVENT_DISABLE_TIMING));
    listed *entry = malloc(sizeof *entry);
    aclError status =
        entry ? LW_IN_CONTEXT(q, LW_CU(q->where, cuStreamCreate, native, CU_STREAM_NON_BLOCKING))
              : lw_lack_memory(q->where, sizeof *entry);
    if (!entry || status) {
        free(entry);
        return status;
    }
    pthread_mutex_lock(&mutex);
    *entry = (listed){streams, q->device, *native};
    streams = entry;
    pthread_mutex_unlock(&mutex);
    return ACL_SUCCESS;
}

static void destroy(const lw_queue *q, lw_handle_kind kind, void *native)
{
    if (kind == LW_STREAM) {
        pthread_mutex_lock(&mutex);
        listed **link = &streams;
        while ((*link)->stream != native)
            link = &(*link)->next;
        listed *entry = *link;
        *link = entry->next;
        pthread_mutex_unlock(&mutex);
        free(entry);
    }
    (void)LW_IN_CONTEXT(q, kind == LW_EVENT ? lw_cuda.cuEventDestroy_v2(native)
                                            : lw_cuda.cuStreamDestroy_v2(native));
}

static CUresult query(const lw_queue *q, lw_handle_kind kind, void *native)
{
    if (kind != LW_CONTEXT)
        return kind == LW_EVENT ? lw_cuda.cuEventQuery(native) : lw_cuda.cuStreamQuery(native);
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&mutex);
    for (const listed *s = streams; s && !result; s = s->next)
        result = s->device == q->device ? lw_cuda.cuStreamQuery(s->stream) : CUDA_SUCCESS;
    pthread_mutex_unlock(&mutex);
    return result;
}

static aclError await_here(const lw_queue *q, lw_handle_kind kind, void *native, int32_t timeout,
                           bool *done)
{
    *done = true;
    if (timeout < 0)
        return kind == LW_EVENT    ? LW_CU(q->where, cuEventSynchronize, native)
               : kind == LW_STREAM ? LW_CU(q->where, cuStreamSynchronize, native)
                                   : LW_CU(q->where, cuCtxSynchronize, );
    const int64_t start = lw_nanoseconds(), spin = 200000;
    CUresult result = CUDA_SUCCESS;
    while ((result = query(q, kind, native)) == CUDA_ERROR_NOT_READY) {
        int64_t waited = lw_nanoseconds() - start;
        if (waited >= (int64_t)timeout * 1000000) {
            *done = false;
            return ACL_SUCCESS;
        }
        if (waited > spin)
            nanosleep(&(struct timespec){0, spin / 4}, NULL);
    }
    return lw_cuda_status(q->where, kind == LW_EVENT ? "cuEventQuery" : "cuStreamQuery", result);
}

/* The kernel that met the index may be another stream's, and may still be writing its note. */
static aclError report_fault(const lw_queue *q)
{
    lw_fault *fault = lw_gpu_of(q)->fault;
    if (!fault || !fault->seen)
        return ACL_SUCCESS;
    LW_TRY(LW_IN_CONTEXT(q, LW_CU(q->where, cuCtxSynchronize, )));
    const lw_text text = lw_fault_text(fault);
    fault->seen = 0;
    return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, q->where, "in an earlier operator on this GPU, %s",
                   text.text);
}

static aclError await(const lw_queue *q, lw_handle_kind kind, void *native, int32_t timeout,
                      bool *done)
{
    LW_TRY(LW_IN_CONTEXT(q, await_here(q, kind, native, timeout, done)));
    return *done ? report_fault(q) : ACL_SUCCESS;
}

static aclError record(const lw_queue *q, void *event)
{
    return LW_IN_CONTEXT(q, LW_CU(q->where, cuEventRecord, event, q->stream));
}

static aclError follow(const lw_queue *q, void *event)
{
    return LW_IN_CONTEXT(q, LW_CU(q->where, cuStreamWaitEvent, q->stream, event, 0));
}

static aclError elapsed(const lw_queue *q, void *start, void *end, float *ms)
{
    return LW_IN_CONTEXT(q, LW_CU(q->where, cuEventElapsedTime, ms, start, end));
}

const lw_async LW_CUDA_ASYNC = {create, destroy, await, record, follow, elapsed};
