/* Many threads, forks among them, and many calls: by default and in check mode. */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "support/apart.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = 1 };
#else
enum { SANITIZED = 0 };
#endif

static atomic_bool stopping;

/* A whole small program, with a value and a size of its own. */
static bool squares_rightly(float value, int64_t count)
{
    const size_t bytes = (size_t)count * sizeof(float);
    aclrtStream stream = NULL;
    aclrtEvent event = NULL;
    float *device = NULL, *host = NULL;
    if (aclrtSetDevice(0) || aclrtCreateStream(&stream) || aclrtCreateEvent(&event) ||
        aclrtMalloc((void **)&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMallocHost((void **)&host, bytes))
        return false;
    for (int64_t i = 0; i < count; i++)
        host[i] = value;
    aclTensor *x = aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, device);
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwSqrt(lwSquare(lwSquare(lwContiguous(e, x)))), x);
    bool right =
        !(lwFinish(e, &(uint64_t){0}, &e) ||
          aclrtMemcpyAsync(device, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE, stream) ||
          lwRun(NULL, 0, e, stream) ||
          aclrtMemcpyAsync(host, bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST, stream) ||
          aclrtRecordEvent(event, stream) || aclrtSynchronizeEvent(event));
    for (int64_t i = 0; right && i < count; i++)
        right = host[i] == value * value;
    return right &&
           !(aclDestroyTensor(x) || aclrtFree(device) || aclrtFreeHost(host) ||
             aclrtDestroyEvent(event) || aclrtDestroyStream(stream) || aclrtResetDevice(0));
}

static void *keep_calling(void *number)
{
    generator g = {*(uint64_t *)number};
    for (int turn = 0; turn < 20 || !stopping; turn++)
        if (!squares_rightly((float)*(uint64_t *)number,
                             1 + random_below(&g, turn % 8 ? 3000 : 400000)))
            return "wrong";
    return NULL;
}

static void run_sixteen_threads(void)
{
    pthread_t threads[16];
    uint64_t numbers[16];
    alarm(200);
    assert_ok(aclInit(NULL) || lwSetThreads(4));
    for (size_t i = 0; i < COUNT(threads); i++) {
        numbers[i] = i;
        assert_ok(pthread_create(&threads[i], NULL, keep_calling, &numbers[i]));
    }
    for (int round = 0; !SANITIZED && round < 20;
         round++) { /* the sanitizers' own locks do not survive a fork */
        pid_t child = fork();
        if (!child) {
            alarm(60);
            _exit(!squares_rightly(3, 1000000));
        }
        int status = -1;
        assert_true(waitpid(child, &status, 0) == child && status == 0);
    }
    stopping = true;
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *verdict = "wrong";
        assert_true(!pthread_join(threads[i], &verdict) && !verdict);
    }
    assert_ok(aclFinalize());
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Never synchronised, with new handles and views as it goes, and with a refusal now and then. */
static void make_ten_million_calls(void)
{
    const long calls = SANITIZED ? 100000 : 10000000;
    float *device = NULL, first = 0;
    size_t settled = 0;
    assert_ok(aclrtSetDevice(0) || aclrtMalloc((void **)&device, 4096, ACL_MEM_MALLOC_HUGE_FIRST) ||
              aclrtMemset(device, 4096, 0, 4096));
    const entry *add = entry_named("InplaceAdds");
    aclScalar *one = scalar_of(T_F32, (number){1, 0});
    for (long turn = 0; turn < calls / 10; turn++) {
        aclTensor *x = aclCreateTensor((int64_t[]){8}, 1, ACL_FLOAT, (int64_t[]){1 + turn % 2},
                                       turn % 50 * 16, ACL_FORMAT_ND, (int64_t[]){1024}, 1, device);
        for (int i = 0; i < 10; i++)
            assert_ok(call_entry(add, (argument[]){{x}, {one}, {one}}, NULL));
        assert_true(turn % 1000 || call_entry(add, (argument[]){{x}, {NULL}, {one}}, NULL));
        aclDestroyTensor(x);
        settled = turn == calls / 100 ? heap_in_use() : settled;
    }
    assert_true(SANITIZED || heap_in_use() <= settled + 4096);
    assert_ok(aclrtSynchronizeDevice() ||
              aclrtMemcpy(&first, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_true((long)first == calls / 50);
}

static void in_both_modes(void (*program)(void))
{
    for (int checking = 0; checking < 2; checking++) {
        setenv("LANEWISE_CHECK", checking ? "1" : "0", 1);
        outcome o = run_apart(program);
        assert_exited_well(&o);
        assert_string_equal(o.err, "");
    }
}

TEST(sixteen_threads_with_forks_among_them) { in_both_modes(run_sixteen_threads); }

TEST(memory_stays_flat) { in_both_modes(make_ten_million_calls); }

MAIN(RUN(sixteen_threads_with_forks_among_them), RUN(memory_stays_flat))
