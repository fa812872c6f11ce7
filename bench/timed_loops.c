/* The loops that the benchmark times, so that no Python runs inside them. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "acl/acl.h"
#include "lanewise/l0.h"
#include "support/entries.h"

/* Both phases and the synchronise. */
int repeat_entry(const entry *e, const argument *arguments, aclrtStream stream, int64_t times)
{
    int status = 0;
    for (int64_t i = 0; i < times && !status; i++)
        status = call_entry(e, arguments, stream) | aclrtSynchronizeStream(stream);
    return status;
}

/* The same for one operation through L0. It has one input if x2 is NULL, and else two. */
int repeat_l0(void (*operation)(void), const aclTensor *x, const aclTensor *x2, const aclTensor *y,
              aclrtStream stream, int64_t times)
{
    int status = 0;
    for (int64_t i = 0; i < times && !status; i++) {
        uint64_t size = 0;
        aclOpExecutor *e = lwBegin();
        lwValue a = lwContiguous(e, x);
        lwViewCopy(x2 ? ((lwValue(*)(lwValue, lwValue))operation)(a, lwContiguous(e, x2))
                      : ((lwValue(*)(lwValue))operation)(a),
                   y);
        status = lwFinish(e, &size, &e) || lwRun(NULL, size, e, stream) ||
                 aclrtSynchronizeStream(stream);
    }
    return status;
}

/* A function of lanewise/math.h, in either dtype. */
void repeat_plain(void (*function)(void), size_t count, const void *x, const void *x2, void *y,
                  int64_t times)
{
    for (int64_t i = 0; !x2 && i < times; i++)
        ((void (*)(size_t, const void *, void *))function)(count, x, y);
    for (int64_t i = 0; x2 && i < times; i++)
        ((void (*)(size_t, const void *, const void *, void *))function)(count, x, x2, y);
}

/* The loop that lwSinF32 stands for. */
void repeat_sinf(size_t count, const volatile float *x, float *y, int64_t times)
{
    for (int64_t round = 0; round < times; round++) {
        for (size_t i = 0; i < count; i++)
            y[i] = sinf(x[i]);
    }
}

#if defined(__x86_64__)
#include <immintrin.h>

/* A peer's function of one vector or two, over the whole vectors of an array. */
#define REPEAT_VECTOR(name, isa, vector)                                                          \
    __attribute__((target(isa))) void name(void (*f)(void), const vector##_u *x,                  \
                                           const vector##_u *x2, vector##_u *y, int64_t size,     \
                                           int64_t times)                                         \
    {                                                                                             \
        for (int64_t round = 0, count = size / (int64_t)sizeof(vector); round < times; round++) { \
            for (int64_t i = 0; !x2 && i < count; i++)                                            \
                y[i] = ((vector(*)(vector))f)(x[i]);                                              \
            for (int64_t i = 0; x2 && i < count; i++)                                             \
                y[i] = ((vector(*)(vector, vector))f)(x[i], x2[i]);                               \
        }                                                                                         \
    }
REPEAT_VECTOR(repeat_avx512, "avx512f", __m512)
REPEAT_VECTOR(repeat_avx2, "avx2", __m256)

#define STREAM_LINES(name, isa, vector, stream)                                             \
    __attribute__((target(isa))) static void name(char *to, const char *from, int64_t size) \
    {                                                                                       \
        for (int64_t i = 0; i < size; i += sizeof(vector))                                  \
            stream((float *)(to + i), *(const vector *)(from + i));                         \
        _mm_sfence();                                                                       \
    }
STREAM_LINES(stream_avx512, "avx512f", __m512, _mm512_stream_ps)
STREAM_LINES(stream_sse, "sse2", __m128, _mm_stream_ps)
#endif

typedef struct {
    char *to;
    const char *from;
    int64_t size, times;
} copy_job;

/* Several streams at once, each read ahead, which is the fastest way that we know to read. */
#if defined(__x86_64__)
__attribute__((target_clones("avx2", "default")))
#endif
static uint64_t
read_lines(const char *from, int64_t size)
{
    /* A vector wider than the registers would be kept in memory. */
    typedef uint64_t half __attribute__((vector_size(32), aligned(1)));
    typedef half line[2];
    enum { STREAMS = 2, AHEAD = 48 };
    const int64_t count = size / 64 / STREAMS;
    half seen = {0};
    for (const line *at = (const line *)from; at < (const line *)from + count; at++) {
        for (int64_t stream = 0; stream < STREAMS; stream++) {
            __builtin_prefetch(at + stream * count + AHEAD);
            seen |= at[stream * count][0] | at[stream * count][1];
        }
    }
    return seen[0] | seen[1] | seen[2] | seen[3];
}

static void *read_part(void *argument)
{
    const copy_job *job = argument;
    volatile uint64_t seen = 0;
    for (int64_t round = 0; round < job->times; round++)
        seen |= read_lines(job->from, job->size);
    (void)seen;
    return NULL;
}

static void *copy_part(void *argument)
{
    const copy_job *job = argument;
    for (int64_t round = 0; round < job->times; round++) {
#if defined(__x86_64__)
        (__builtin_cpu_supports("avx512f") ? stream_avx512 : stream_sse)(job->to, job->from,
                                                                         job->size);
#else
        memcpy(job->to, job->from, (size_t)job->size);
#endif
    }
    return NULL;
}

/* A copy with streaming stores between aligned arrays: the speed of memory. With no `to`, it only reads. */
int repeat_copy(char *to, const char *from, int64_t size, int threads,
                int64_t times) // NOLINT(readability-non-const-parameter)
{
    pthread_t ids[1024];
    copy_job jobs[1024];
    int64_t part = size / threads / 64 * 64;
    void *(*work)(void *) = to ? copy_part : read_part;
    int started = 1;
    for (int i = 1; i < threads; i++)
        jobs[i] = (copy_job){to ? to + i * part : NULL, from + i * part, part, times};
    while (started < threads && !pthread_create(&ids[started], NULL, work, &jobs[started]))
        started++;
    work(&(copy_job){to, from, part, times});
    for (int i = 1; i < started; i++)
        pthread_join(ids[i], NULL);
    return started < threads;
}
