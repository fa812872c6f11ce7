/* What a back end provides for each of its devices. Its calls leave a message when they fail. */
#ifndef LW_RUNTIME_BACKEND_H
#define LW_RUNTIME_BACKEND_H

#include "plan/plan.h"
#include "runtime/acl_dtype.h"

typedef struct lw_device lw_device;

/* Where a call's work goes. */
typedef struct {
    const char *where; /* the call, for messages */
    const lw_device *device;
    void *stream;
    bool at_once; /* on no stream, and done when the call returns */
} lw_queue;

/* Scratch memory comes and goes in the stream's order, and is aligned to 64 bytes. The others are
 * aligned to 128. The last two come from an lw_paging. */
typedef enum {
    LW_SMALL_PAGES,
    LW_HUGE_PAGES,
    LW_PINNED,
    LW_SCRATCH,
    LW_PHYSICAL,
    LW_RESERVED
} lw_memory;

typedef struct {
    char *dst;
    size_t dst_pitch;
    const char *src;
    size_t src_pitch, width, height;
} lw_copy;

typedef enum { LW_DEAD, LW_CONTEXT = 0x4c574358, LW_STREAM, LW_EVENT } lw_handle_kind;

/* The streams and events of a device that works behind the host's back. */
typedef struct {
    aclError (*create)(const lw_queue *q, lw_handle_kind kind, bool timed, void **native);
    void (*destroy)(const lw_queue *q, lw_handle_kind kind, void *native);
    /* For up to this many milliseconds, or with -1 for as long as it takes. */
    aclError (*await)(const lw_queue *q, lw_handle_kind kind, void *native, int32_t timeout,
                      bool *done);
    aclError (*record)(const lw_queue *q, void *event);
    aclError (*follow)(const lw_queue *q, void *event);
    aclError (*elapsed)(const lw_queue *q, void *start, void *end, float *ms);
} lw_async;

/* Virtual memory. Sizes and addresses are multiples of the granularity, and a mapping shows a whole
 * piece of physical memory. */
typedef struct {
    aclError (*granularity)(const lw_queue *q, size_t *bytes);
    aclError (*create)(const lw_queue *q, size_t size, uint64_t *physical);
    void (*destroy)(const lw_queue *q, uint64_t physical, size_t size);
    aclError (*reserve)(const lw_queue *q, size_t size, size_t granularity, void **address);
    void (*unreserve)(const lw_queue *q, void *address, size_t size);
    aclError (*map)(const lw_queue *q, void *address, size_t size, uint64_t physical);
    aclError (*unmap)(const lw_queue *q, void *address, size_t size);
} lw_paging;

struct lw_device {
    const char *name;
    const lw_async *async; /* NULL if work is done by the call that submits it */
    aclError (*allocate)(const lw_queue *q, size_t size, lw_memory kind, void **memory);
    void (*release)(const lw_queue *q, void *memory, lw_memory kind);
    aclError (*memory_info)(const lw_queue *q, size_t *available, size_t *total);
    aclError (*copy)(const lw_queue *q, const lw_copy *copy); /* either side may be the host's */
    aclError (*fill)(const lw_queue *q, void *to, int byte, size_t size);
    aclError (*run)(const lw_queue *q, const lw_plan *plan); /* writes nothing if it fails */
    lw_text (*describe)(const lw_plan *plan);                /* how it would run the plan */
    int (*threads_used)(void); /* by this thread's last plan; NULL if that means nothing */
    const lw_paging *paging;
    /* If not NULL, may run several consecutive plans as one job, which cannot fail. Says how many it ran. */
    int (*run_together)(const lw_plan *plans, int count);
};

/* Waits for the queue's work, without the checker's learning of it. */
static inline aclError lw_drain(const lw_queue *q)
{
    const lw_async *async = q->device->async;
    return async ? async->await(q, LW_STREAM, q->stream, -1, &(bool){false}) : ACL_SUCCESS;
}

/* Devices 1 and up. None of these is called until a program asks about one of them. */
typedef struct {
    int (*count)(const char **why_none);
    aclError (*open)(const char *where, int index, const lw_device **device);
    /* Makes copies from the queue's GPU to another go directly, if the hardware can. */
    aclError (*connect)(const lw_queue *q, const lw_device *peer);
} lw_accelerators;

/* The back ends set these when the library is loaded. The host is device 0. */
extern const lw_device *lw_host;
extern const lw_accelerators *lw_gpus;

#endif
