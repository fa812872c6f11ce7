/* A stand-in for libcuda, written against the real cuda.h, with two GPUs.
 *
 * It is as unhelpful as the real one may be: work is put off until something waits for it, device
 * memory is closed to the host, and a call needs a current context. A broken rule ends the process. */
#include "fake_driver.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define REQUIRE(rule) \
    ((rule) ? (void)0 : (fprintf(stderr, "%s: not so: %s\n", __func__, #rule), abort()))

typedef struct work {
    struct work *next;
    enum { COPY, FILL, LAUNCH, FREE, MARK, FOLLOW } kind;
    CUDA_MEMCPY2D copy;
    void *module;
    unsigned blocks, threads, byte;
    CUstream other;
    uint64_t tick, other_tick;
    _Alignas(16) char arguments[4096];
} work;

// NOLINTBEGIN(bugprone-reserved-identifier): the header's names for them
struct CUstream_st {
    CUstream next;
    CUcontext context;
    work *first;
};
struct CUevent_st {
    CUstream stream;
    uint64_t tick;
    bool timed;
};
struct CUctx_st {
    unsigned peers; /* a bit for each that it may access */
};
struct CUmemPoolHandle_st {
    uint64_t bytes_kept;
};
// NOLINTEND(bugprone-reserved-identifier)

typedef struct block {
    struct block *next;
    char *start;
    size_t size;
    bool pinned;
} block;

enum { GPUS = 2, PAGE = 1 << 16, CANARY = 0x5c, MOST_NAMES = 96, GRANULE = 2 << 20 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st contexts[GPUS];
static struct CUmemPoolHandle_st pools[GPUS];
static _Thread_local CUcontext stack[8];
static _Thread_local int depth;
static struct CUstream_st per_thread, legacy = {.next = &per_thread};
static CUstream streams = &legacy;
static block *blocks;
static uint64_t ticks;
static int objects, pending, failing_turn = -1, failing_result;
static const char *failing_name;
static bool initialised, stalled;
static struct {
    const char *name;
    int count;
} calls[MOST_NAMES];

static int *counter_of(const char *name)
{
    int i = 0;
    while (calls[i].name && strcmp(calls[i].name, name) != 0)
        i++;
    calls[i].name = calls[i].name ? calls[i].name : strdup(name);
    return &calls[i].count;
}

void fake_fail(const char *name, int turn, int result)
{
    failing_name = name;
    failing_turn = turn;
    failing_result = result;
}
bool fake_failure_is_due(void) { return failing_turn >= 0; }
int fake_calls(const char *name) { return *counter_of(name); }
int fake_objects(void) { return objects; }
int fake_pending_work(void) { return pending; }
void fake_stall(bool on) { stalled = on; }

static CUresult enter(const char *name, bool needs_context, bool may_fail)
{
    pthread_mutex_lock(&mutex);
    ++*counter_of(name);
    REQUIRE(initialised || !strcmp(name, "cuInit"));
    REQUIRE(depth > 0 || !needs_context);
    bool counted = may_fail && failing_turn >= 0 && (!failing_name || !strcmp(failing_name, name));
    return counted && failing_turn-- == 0 ? (CUresult)failing_result : CUDA_SUCCESS;
}

/* Defines a call. Its body may set `result`. Calls that only release something never fail. */
#define CALL(name, parameters, needs_context, may_fail, ...)        \
    CUresult name parameters                                        \
    {                                                               \
        CUresult result = enter(__func__, needs_context, may_fail); \
        if (!result) {                                              \
            __VA_ARGS__;                                            \
        }                                                           \
        pthread_mutex_unlock(&mutex);                               \
        return result;                                              \
    }
#define ANYWHERE(name, parameters, ...) CALL(name, parameters, false, true, __VA_ARGS__)
#define IN_CONTEXT(name, parameters, ...) CALL(name, parameters, true, true, __VA_ARGS__)
#define RELEASE(name, parameters, ...) CALL(name, parameters, true, false, __VA_ARGS__)

static char *pointer(CUdeviceptr address)
{
    return (char *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
static size_t padded(size_t size) { return (size + PAGE - 1) / PAGE * PAGE; }

static block **block_at(const char *address)
{
    block **b = &blocks;
    while (*b && (address < (*b)->start || address >= (*b)->start + (*b)->size))
        b = &(*b)->next;
    return b;
}

static void open_memory(bool open)
{
    for (const block *b = blocks; b; b = b->next)
        REQUIRE(b->pinned ||
                !mprotect(b->start, padded(b->size), open ? PROT_READ | PROT_WRITE : PROT_NONE));
}

static CUresult allocate(size_t size, bool pinned, void *address)
{
    char *mapping = size >> 36 ? MAP_FAILED
                               : mmap(NULL, padded(size) + (size_t)2 * PAGE, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    block *b = malloc(sizeof *b);
    REQUIRE(b && size);
    *b = (block){blocks, mapping + PAGE, size, pinned};
    blocks = b;
    objects++;
    mprotect(b->start, padded(size), PROT_READ | PROT_WRITE);
    memset(b->start + size, CANARY, padded(size) - size);
    open_memory(false);
    memcpy(address, &b->start, sizeof b->start);
    return CUDA_SUCCESS;
}

static void release(const char *address, bool pinned)
{
    block **link = block_at(address), *b = *link;
    REQUIRE(b && b->start == address && b->pinned == pinned);
    mprotect(b->start, padded(b->size), PROT_READ);
    for (size_t i = b->size; i < padded(b->size); i++)
        REQUIRE(b->start[i] == CANARY);
    munmap(b->start - PAGE, padded(b->size) + (size_t)2 * PAGE);
    *link = b->next;
    free(b);
    objects--;
}

/* Physical memory is shared pages, which mremap() shows at a second address. */
static CUresult map_pages(size_t size, int flags, void *address)
{
    REQUIRE(size && size % GRANULE == 0);
    char *pages = mmap(NULL, size + GRANULE, PROT_NONE, flags | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pages += -(uintptr_t)pages % GRANULE;
    memcpy(address, &pages, sizeof pages);
    objects++;
    return CUDA_SUCCESS;
}

static bool is_here(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
           stack[depth - 1] == &contexts[location.id];
}

/* A mapping becomes a block, which work may touch, only once it has been given access. */
static void give_access(char *start, size_t size)
{
    block *b = malloc(sizeof *b);
    REQUIRE(b);
    *b = (block){blocks, start, size, false};
    blocks = b;
}

static void unmap(char *start, size_t size)
{
    block **link = block_at(start), *b = *link;
    REQUIRE(!pending && (!b || (b->start == start && b->size == size)));
    REQUIRE(mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start);
    if (b)
        *link = b->next;
    free(b);
}

static void perform(const work *w)
{
    const CUDA_MEMCPY2D *c = &w->copy;
    open_memory(true);
    for (size_t row = 0; w->kind == COPY && row < c->Height; row++)
        memcpy(pointer(c->dstDevice) + row * c->dstPitch, pointer(c->srcDevice) + row * c->srcPitch,
               c->WidthInBytes);
    if (w->kind == FILL)
        memset(pointer(c->dstDevice), (int)w->byte, c->WidthInBytes);
    if (w->kind == LAUNCH)
        ((void (*)(unsigned, unsigned, const void *))dlsym(w->module, "run_grid"))(
            w->blocks, w->threads, w->arguments);
    if (w->kind == FREE)
        release(pointer(c->dstDevice), false);
    open_memory(false);
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each stream that is waited for
static void drain(CUstream s, uint64_t last_tick)
{
    for (work *w; s && (w = s->first) && w->tick <= last_tick; free(w), pending--) {
        s->first = w->next;
        if (w->kind == FOLLOW)
            drain(w->other, w->other_tick);
        perform(w);
    }
}

static void drain_all(void)
{
    for (CUstream s = streams; s; s = s->next)
        drain(s, UINT64_MAX);
}

static CUstream stream_for(CUstream s)
{
    s = s == CU_STREAM_PER_THREAD ? &per_thread : !s || s == CU_STREAM_LEGACY ? &legacy : s;
    REQUIRE(!s->context || s->context == stack[depth - 1]);
    return s;
}

static work *submit(CUstream s, work description)
{
    work *w = malloc(sizeof *w), **link = &stream_for(s)->first;
    REQUIRE(w);
    while (*link)
        link = &(*link)->next;
    *(*link = w) = description;
    w->tick = ++ticks;
    pending++;
    return w;
}

/* Pending work is found not ready once, and then done. */
static CUresult poll(CUstream s, uint64_t last_tick)
{
    if (!s || !s->first || s->first->tick > last_tick)
        return CUDA_SUCCESS;
    if (!stalled)
        drain(s, last_tick);
    return CUDA_ERROR_NOT_READY;
}

static void launch(CUfunction f, unsigned grid, unsigned threads, CUstream s, void **arguments)
{
    const size_t size = *(const size_t *)dlsym(f, "argument_size");
    REQUIRE(size <= sizeof(((work *)NULL)->arguments) && grid > 0 && grid <= INT32_MAX &&
            threads <= 1024);
    memcpy(submit(s, (work){.kind = LAUNCH, .module = f, .blocks = grid, .threads = threads})
               ->arguments,
           *arguments, size);
}

static CUresult elapsed(float *ms, CUevent start, CUevent end)
{
    REQUIRE(start->timed && end->timed);
    for (int i = 0; i < 2; i++) {
        const struct CUevent_st *e = i ? end : start;
        if (e->stream->first && e->stream->first->tick <= e->tick)
            return CUDA_ERROR_NOT_READY;
    }
    *ms = (float)(end->tick - start->tick);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
            : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                                  : "CUDA_ERROR_OTHER";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "the stand-in's reason";
    return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
/* clang-format off */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ANYWHERE(cuInit, (unsigned flags), REQUIRE(!flags); initialised = true)
ANYWHERE(cuDriverGetVersion, (int *version), const char *given = getenv("FAKE_DRIVER_VERSION");
         *version = given ? (int)strtol(given, NULL, 10) : 13000)
ANYWHERE(cuDeviceGetCount, (int *count), *count = GPUS)
ANYWHERE(cuDeviceGet, (CUdevice *device, int index), REQUIRE(index >= 0 && index < GPUS); *device = index)
ANYWHERE(cuDeviceGetName, (char *name, int size, CUdevice device), snprintf(name, (size_t)size, "Emulated GPU %d", device))
ANYWHERE(cuDeviceGetAttribute, (int *value, CUdevice_attribute what, CUdevice device),
         *value = what == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 + device : 0)
ANYWHERE(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), *context = &contexts[device])
CALL(cuCtxPushCurrent, (CUcontext context), false, false, REQUIRE(context && depth < 8); stack[depth++] = context)
RELEASE(cuCtxPopCurrent, (CUcontext *context), *context = stack[--depth])
CALL(cuCtxGetCurrent, (CUcontext *context), false, false, *context = depth ? stack[depth - 1] : NULL)
ANYWHERE(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer), *can = device < peer) /* one way only */
IN_CONTEXT(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags), CUcontext own = stack[depth - 1]; REQUIRE(own < peer && !flags);
           result = own->peers ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_SUCCESS; own->peers |= 1U << (peer - contexts))
IN_CONTEXT(cuCtxSynchronize, (void), drain_all())

IN_CONTEXT(cuMemGetInfo, (size_t *available, size_t *total), *available = (size_t)1 << 35; *total = (size_t)1 << 36)
IN_CONTEXT(cuMemAlloc, (CUdeviceptr *address, size_t size), result = allocate(size, false, address))
IN_CONTEXT(cuMemPoolCreate, (CUmemoryPool *pool, const CUmemPoolProps *p),
           REQUIRE(p->allocType == CU_MEM_ALLOCATION_TYPE_PINNED && p->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
           *pool = &pools[p->location.id])
IN_CONTEXT(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute what, void *value),
           REQUIRE(what == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD); pool->bytes_kept = *(uint64_t *)value)
RELEASE(cuMemPoolDestroy, (CUmemoryPool pool), pool->bytes_kept = 0)
IN_CONTEXT(cuMemAllocFromPoolAsync, (CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream s), stream_for(s);
           REQUIRE(pool - pools == stack[depth - 1] - contexts && pool->bytes_kept); result = allocate(size, false, address))
IN_CONTEXT(cuMemHostAlloc, (void **address, size_t size, unsigned flags), REQUIRE(flags == CU_MEMHOSTALLOC_PORTABLE); result = allocate(size, true, address))
RELEASE(cuMemFree, (CUdeviceptr address), drain_all(); release(pointer(address), false))
RELEASE(cuMemFreeHost, (void *address), drain_all(); release(address, true))
RELEASE(cuMemFreeAsync, (CUdeviceptr address, CUstream s), submit(s, (work){.kind = FREE, .copy.dstDevice = address}))
IN_CONTEXT(cuMemGetAllocationGranularity, (size_t *bytes, const CUmemAllocationProp *p, CUmemAllocationGranularity_flags which),
           REQUIRE(is_here(p->location) && which <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED); *bytes = GRANULE)
IN_CONTEXT(cuMemCreate, (CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *p, unsigned long long flags),
           REQUIRE(p->type == CU_MEM_ALLOCATION_TYPE_PINNED && is_here(p->location) && !flags); result = map_pages(size, MAP_SHARED, handle))
RELEASE(cuMemRelease, (CUmemGenericAllocationHandle handle), REQUIRE(handle); objects--)
IN_CONTEXT(cuMemAddressReserve, (CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags),
           REQUIRE(alignment == GRANULE && !hint && !flags); result = map_pages(size, MAP_PRIVATE | MAP_NORESERVE, address))
RELEASE(cuMemAddressFree, (CUdeviceptr address, size_t size), REQUIRE(!munmap(pointer(address), size)); objects--)
IN_CONTEXT(cuMemMap, (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags),
           REQUIRE((address | size) % GRANULE == 0 && !offset && !flags && !*block_at(pointer(address)));
           REQUIRE(mremap(pointer(handle), 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, pointer(address)) != MAP_FAILED))
IN_CONTEXT(cuMemSetAccess, (CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count),
           REQUIRE(count == 1 && is_here(access->location) && access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE); give_access(pointer(address), size))
RELEASE(cuMemUnmap, (CUdeviceptr address, size_t size), unmap(pointer(address), size))
RELEASE(cuPointerGetAttributes, (unsigned count, CUpointer_attribute *what, void **answers, CUdeviceptr address),
        REQUIRE(count == 1 && *what == CU_POINTER_ATTRIBUTE_MEMORY_TYPE); const block *b = *block_at(pointer(address));
        *(unsigned *)*answers = !b ? 0 : b->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE)
IN_CONTEXT(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s),
           submit(s, (work){.kind = COPY, .copy = {.dstDevice = to, .srcDevice = from, .WidthInBytes = size, .Height = 1}}))
IN_CONTEXT(cuMemcpy2DAsync, (const CUDA_MEMCPY2D *c, CUstream s),
           REQUIRE(c->srcMemoryType == CU_MEMORYTYPE_UNIFIED && c->dstMemoryType == CU_MEMORYTYPE_UNIFIED);
           submit(s, (work){.kind = COPY, .copy = *c}))
IN_CONTEXT(cuMemsetD8Async, (CUdeviceptr to, unsigned char byte, size_t size, CUstream s), REQUIRE(*block_at(pointer(to)));
           submit(s, (work){.kind = FILL, .byte = byte, .copy = {.dstDevice = to, .WidthInBytes = size}}))

/* Streams stay listed, since an event may outlive its own. */
IN_CONTEXT(cuStreamCreate, (CUstream *s, unsigned flags), *s = calloc(1, sizeof **s); REQUIRE(*s && flags == CU_STREAM_NON_BLOCKING);
           **s = (struct CUstream_st){streams, stack[depth - 1], NULL}; streams = *s; objects++)
RELEASE(cuStreamDestroy, (CUstream s), drain(stream_for(s), UINT64_MAX); objects--)
IN_CONTEXT(cuStreamQuery, (CUstream s), result = poll(stream_for(s), UINT64_MAX))
IN_CONTEXT(cuStreamSynchronize, (CUstream s), drain(stream_for(s), UINT64_MAX))
IN_CONTEXT(cuStreamWaitEvent, (CUstream s, CUevent e, unsigned flags), REQUIRE(!flags);
           submit(s, (work){.kind = FOLLOW, .other = e->stream, .other_tick = e->tick}))
IN_CONTEXT(cuEventCreate, (CUevent *e, unsigned flags), *e = calloc(1, sizeof **e); REQUIRE(*e);
           (*e)->timed = !(flags & CU_EVENT_DISABLE_TIMING); objects++)
RELEASE(cuEventDestroy, (CUevent e), free(e); objects--)
IN_CONTEXT(cuEventRecord, (CUevent e, CUstream s), e->stream = stream_for(s); e->tick = submit(s, (work){.kind = MARK})->tick)
IN_CONTEXT(cuEventQuery, (CUevent e), result = poll(e->stream, e->tick))
IN_CONTEXT(cuEventSynchronize, (CUevent e), drain(e->stream, e->tick))
IN_CONTEXT(cuEventElapsedTime, (float *ms, CUevent start, CUevent end), result = elapsed(ms, start, end))

IN_CONTEXT(cuModuleLoadData, (CUmodule *module, const void *image), *module = dlopen(image, RTLD_NOW);
           if (!*module) fprintf(stderr, "%s\n", dlerror()); REQUIRE(*module))
RELEASE(cuModuleUnload, (CUmodule module), dlclose(module))
IN_CONTEXT(cuModuleGetFunction, (CUfunction *f, CUmodule module, const char *name), REQUIRE(dlsym(module, name)); *f = (CUfunction)module)
IN_CONTEXT(cuLaunchKernel, (CUfunction f, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned ty, unsigned tz,
                            unsigned shared, CUstream s, void **arguments, void **extra),
           REQUIRE(y * z * ty * tz == 1 && !shared && !extra); launch(f, x, threads, s, arguments))
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
/* clang-format on */
