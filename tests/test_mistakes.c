/* LANEWISE_CHECK: for each mistake, a small wrong program that is caught, and its corrected twin. One
 * function is both; `wrong` says which. */
#include "support/apart.h"

enum { N = 8, BYTES = N * sizeof(float), PAGES = 3 << 16 };

static bool wrong;
static aclrtStream first, second;
static aclrtEvent event;
static float *x_data, *y_data, host[N];
static aclTensor *x, *y;

/* A call that may be the mistake. The program ends if it fails. */
#define STEP(call)                                                  \
    do {                                                            \
        if (call) {                                                 \
            printf("%s failed: %s\n", #call, aclGetRecentErrMsg()); \
            fflush(stdout);                                         \
            _exit(3);                                               \
        }                                                           \
    } while (0)

static aclTensor *view_at(void *data, int64_t count, int64_t stride, int64_t offset)
{
    return aclCreateTensor(&count, 1, ACL_FLOAT, &stride, offset, ACL_FORMAT_ND, (int64_t[]){1000},
                           1, data);
}

static float *pinned(size_t size)
{
    static void *memory;
    assert_ok(aclrtMallocHost(&memory, size));
    return memset(memory, 0, size);
}

static int sine(aclTensor *from, aclTensor *to, aclrtStream stream)
{
    return call_entry(entry_named("Sin"), (argument[]){{from}, {to}}, stream);
}

static int sine_of_view(aclTensor *from, aclTensor *to, aclrtStream stream)
{
    return sine(from, to, stream) || (from != x && aclDestroyTensor(from)) ||
           (to != y && aclDestroyTensor(to));
}

static int fetch_y(void)
{
    return aclrtMemcpy(host, BYTES, y_data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
}
static int unless_wrong_wait(aclrtStream stream)
{
    return wrong ? 0 : aclrtSynchronizeStream(stream);
}

static void result_read_early(void)
{
    STEP(sine(x, y, first) || unless_wrong_wait(first) || fetch_y());
    assert_true(host[N - 1] == 0.841470957F);
}

static void another_stream_waited_for(void)
{
    STEP(sine(x, y, first) || aclrtSynchronizeStream(wrong ? NULL : first) || fetch_y());
}

static void event_recorded_too_soon(void)
{
    STEP((wrong && aclrtRecordEvent(event, first)) || sine(x, y, first) ||
         (!wrong && aclrtRecordEvent(event, first)));
    STEP(aclrtSynchronizeEvent(event) || fetch_y());
}

static void input_overwritten_early(void)
{
    STEP(sine(x, y, first) || unless_wrong_wait(first) ||
         aclrtMemcpy(x_data, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
}

static void input_freed_early(void)
{
    STEP(sine(x, y, first) || unless_wrong_wait(first) || aclrtFree(x_data));
    x_data = NULL;
}

static void streams_without_an_event(void)
{
    STEP(sine(x, y, first) || aclrtRecordEvent(event, first) ||
         (!wrong && aclrtStreamWaitEvent(second, event)) || sine(y, x, second));
}

static void event_that_only_times(void)
{
    aclrtEvent flagged = NULL;
    STEP(aclrtCreateEventWithFlag(&flagged, ACL_EVENT_TIME_LINE | (wrong ? 0 : ACL_EVENT_SYNC)));
    STEP(sine(x, y, first) || aclrtRecordEvent(flagged, first) ||
         aclrtStreamWaitEvent(second, flagged) || sine(y, x, second) || aclrtDestroyEvent(flagged));
}

static void plain_event_reset(void)
{
    aclrtEvent flagged = NULL;
    STEP(aclrtCreateEventWithFlag(&flagged, ACL_EVENT_SYNC) ||
         aclrtResetEvent(wrong ? event : flagged, first) || aclrtDestroyEvent(flagged));
}

static void rows_from_host_to_host(void)
{
    STEP(aclrtMemcpy2d(wrong ? (float[N]){0} : y_data, 8, host, 8, 8, 2, ACL_MEMCPY_DEFAULT));
}

static void streams_on_interleaved_views(void)
{
    STEP(sine_of_view(view_at(x_data, 4, 1, 0), view_at(y_data, 4, 2, 0), first));
    STEP(sine_of_view(view_at(x_data, 4, 1, 0),
                      wrong ? view_at(y_data, 4, 1, 1) : view_at(y_data, 4, 2, 1), second));
}

static void pinned_result_read_early(void)
{
    volatile float *result = pinned(BYTES);
    STEP(sine(x, y, first) ||
         aclrtMemcpyAsync((void *)result, BYTES, y_data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, first) ||
         unless_wrong_wait(first));
    assert_true(result[1] == 0.841470957F);
    STEP(aclrtFreeHost((void *)result));
}

static void read_by_the_kernel(float *to)
{
    int ends[2];
    assert_true(!pipe(ends) && write(ends[1], host, BYTES) == BYTES &&
                read(ends[0], to, BYTES) == BYTES);
}

static void whole_page_of_a_result_read_early(void)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory = (char *)pinned(PAGES);
    STEP(aclrtMemsetAsync((void *)(memory + 1), 2 * page, 7, 2 * page, first));
    memory[0] = memory[wrong ? page : 2 * page + 1];
    STEP(aclrtSynchronizeStream(first));
    assert_true(memory[1] == 7 && memory[page] == 7 && memory[2 * page] == 7);
    STEP(aclrtFreeHost((void *)memory));
}

/* The right program has the kernel fill the other half of the page, as double buffering does. */
static void part_of_a_result_page_overwritten_early(void)
{
    float *memory = pinned(PAGES);
    STEP(aclrtMemcpyAsync(memory + N, BYTES, x_data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, first));
    read_by_the_kernel(memory + (wrong ? 1 : 0));
    STEP(aclrtSynchronizeStream(first));
    assert_true(memory[0] == 1 && memory[N] == 1 && memory[2 * N - 1] == 1);
    STEP(aclrtFreeHost(memory));
}

static void source_of_two_streams_overwritten_early(void)
{
    float *memory = pinned(PAGES);
    STEP(aclrtMemcpyAsync(x_data, BYTES, memory, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, first) ||
         aclrtMemcpyAsync(y_data, BYTES, memory, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, second));
    STEP(aclrtSynchronizeStream(second) || unless_wrong_wait(first));
    memory[1] = 2;
    STEP(aclrtSynchronizeStream(first) || aclrtFreeHost(memory));
}

static void pinned_memory_used_after_its_free(void)
{
    volatile float *memory = pinned(BYTES);
    STEP(aclrtFreeHost((void *)memory));
    host[0] = wrong ? memory[0] : 0;
}

static void pinned_source_overwritten_early(void)
{
    volatile float *source = pinned(BYTES);
    STEP(aclrtMemcpyAsync(y_data, BYTES, (void *)source, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, first));
    host[0] = source[0];
    STEP(unless_wrong_wait(first));
    source[0] = 2;
    STEP(aclrtFreeHost((void *)source));
}

static void part_of_a_pinned_page_overwritten_early(void)
{
    float *memory = pinned(PAGES);
    STEP(aclrtMemcpyAsync(y_data, BYTES, memory, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, first));
    read_by_the_kernel(memory + (wrong ? 0 : N));
    STEP(aclrtSynchronizeStream(first) || aclrtFreeHost(memory));
}

static void view_past_the_end(void) { STEP(sine_of_view(view_at(x_data, N, 1, wrong), y, first)); }

static void view_before_the_start(void)
{
    STEP(sine_of_view(x, view_at(y_data - 1, N, -1, wrong ? N - 1 : N), first));
}

static void copy_past_the_end(void)
{
    STEP(aclrtMemcpy(y_data + wrong, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
}

static void rows_past_the_end(void)
{
    STEP(aclrtMemcpy2d(y_data, wrong ? 28 : 24, host, 8, 8, 2, ACL_MEMCPY_HOST_TO_DEVICE));
}

static void fill_past_the_end(void) { STEP(aclrtMemset(y_data, 100, 0, BYTES + wrong)); }

static void host_pointer_in_a_tensor(void)
{
    STEP(sine_of_view(view_at(wrong ? host : x_data, N, 1, 0), y, first));
}

static void host_pointer_in_a_copy(void)
{
    STEP(
        aclrtMemcpy(wrong ? (float[N]){0} : y_data, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
}

static void device_memory_read_by_the_host(void)
{
    if (wrong)
        host[0] = *(volatile float *)(x_data + 2);
    STEP(aclrtMemcpy(host, 4, x_data + 2, 4, ACL_MEMCPY_DEVICE_TO_HOST));
}

static void device_memory_written_by_the_host(void)
{
    if (wrong)
        *(volatile float *)y_data = 0;
    STEP(aclrtMemset(y_data, 4, 0, 4));
}

static void input_never_written(void)
{
    STEP(aclrtMemset(y_data, BYTES, 0, BYTES - wrong) || sine(y, x, first));
}

static void gaps_never_written(void)
{
    STEP(sine_of_view(view_at(x_data, 4, 1, 0), view_at(y_data, 4, 2, 0), first));
    STEP(sine_of_view(view_at(y_data, 3, wrong ? 3 : 2, 0), view_at(x_data, 3, 1, 0), first) ||
         aclrtSynchronizeDevice() || fetch_y());
}

static void result_never_written(void)
{
    STEP((!wrong && sine(x, y, first)) || aclrtSynchronizeStream(first) || fetch_y());
}

static void memory_used_after_its_free(void)
{
    STEP((wrong && aclrtFree(x_data)) || sine(x, y, first));
}

static void tensor_used_after_its_end(void)
{
    STEP((wrong && aclDestroyTensor(x)) || sine(x, y, first));
}

static void tensor_destroyed_between_the_phases(void)
{
    aclOpExecutor *e = NULL;
    STEP(aclnnSinGetWorkspaceSize(x, y, &(uint64_t){0}, &e) || (wrong && aclDestroyTensor(y)) ||
         aclnnSin(NULL, 0, e, first));
}

static void tensor_destroyed_with_its_list(void)
{
    aclTensor *member = view_at(x_data, N, 1, 0);
    STEP(aclDestroyTensorList(aclCreateTensorList((const aclTensor *[]){member}, 1)) ||
         (wrong && aclDestroyTensor(member)));
}

static void stream_used_after_its_end(void)
{
    STEP((wrong && aclrtDestroyStream(first)) || sine(x, y, first));
}

static void event_used_after_its_end(void)
{
    STEP((wrong && aclrtDestroyEvent(event)) || aclrtRecordEvent(event, first));
}

/* Another executor has been made meanwhile, which must not stand in for it. */
static void executor_run_twice(void)
{
    aclOpExecutor *e = NULL, *other = NULL;
    STEP(aclnnSinGetWorkspaceSize(x, y, &(uint64_t){0}, &e) ||
         (!wrong && aclSetAclOpExecutorRepeatable(e)) || aclnnSin(NULL, 0, e, first));
    STEP(aclnnCosGetWorkspaceSize(x, y, &(uint64_t){0}, &other) || aclnnSin(NULL, 0, e, first));
    STEP(aclDestroyAclOpExecutor(e) || aclDestroyAclOpExecutor(other));
}

static void result_moved_between_the_phases(void)
{
    aclOpExecutor *e = NULL;
    aclTensor *out = view_at(x_data, N, 1, 0);
    STEP(aclnnSinGetWorkspaceSize(x, out, &(uint64_t){0}, &e) ||
         aclSetRawTensorAddr(out, y_data + wrong) || aclnnSin(NULL, 0, e, first));
    STEP(aclrtSynchronizeStream(first) || fetch_y() || aclDestroyTensor(out));
    assert_true(host[0] == 0.841470957F);
}

static void freed_twice(void) { STEP(wrong && (aclrtFree(x_data) || aclrtFree(x_data))); }

static void tensor_leaked(void) { x = wrong ? NULL : x; }

static void memory_leaked(void) { y_data = wrong ? NULL : y_data; }

static void executor_leaked(void)
{
    aclOpExecutor *e = NULL;
    STEP(aclnnSinGetWorkspaceSize(x, y, &(uint64_t){0}, &e) ||
         (!wrong && aclnnSin(NULL, 0, e, first)));
}

/* With ordinary host memory, an asynchronous copy waits. */
static void pageable_copy_on_another_stream(void)
{
    STEP(sine(x, y, first) ||
         aclrtMemcpyAsync(host, BYTES, y_data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST,
                          wrong ? second : first) ||
         fetch_y());
}

typedef enum { CALL_FAILS, PROCESS_ENDS, ONLY_REPORTED } effect;

#define CASE(program, effect, ...)                 \
    {                                              \
#program, program, effect, { __VA_ARGS__ } \
    }
static const struct mistake {
    const char *name;
    void (*program)(void);
    effect effect;
    const char *words[6];
} MISTAKES[] = {
    CASE(result_read_early, CALL_FAILS, "aclrtMemcpy: src", "allocation 2", "aclnnSin", "its out",
         "stream 1", "aclrtSynchronizeStream"),
    CASE(another_stream_waited_for, CALL_FAILS, "aclrtMemcpy: src", "stream 1"),
    CASE(event_recorded_too_soon, CALL_FAILS, "aclrtMemcpy: src", "stream 1"),
    CASE(input_overwritten_early, CALL_FAILS, "dst writes allocation 1", "aclnnSin", "its self",
         "aclrtSynchronizeStream"),
    CASE(input_freed_early, CALL_FAILS, "aclrtFree", "allocation 1", "aclnnSin", "stream 1",
         "aclrtSynchronizeStream"),
    CASE(streams_without_an_event, CALL_FAILS, "self reads allocation 2", "stream 1", "stream 2",
         "aclrtStreamWaitEvent"),
    CASE(event_that_only_times, CALL_FAILS, "aclrtStreamWaitEvent: event 2", "ACL_EVENT_SYNC"),
    CASE(plain_event_reset, CALL_FAILS, "aclrtResetEvent: event 1", "aclrtCreateEventWithFlag"),
    CASE(rows_from_host_to_host, CALL_FAILS, "aclrtMemcpy2d", "from host to host"),
    CASE(streams_on_interleaved_views, CALL_FAILS, "out writes allocation 2", "aclrtRecordEvent"),
    CASE(pageable_copy_on_another_stream, CALL_FAILS, "aclrtMemcpyAsync: src", "stream 2"),
    CASE(pinned_result_read_early, PROCESS_ENDS, "host allocation 3", "aclrtMemcpyAsync",
         "stream 1", "aclrtSynchronizeStream"),
    CASE(whole_page_of_a_result_read_early, PROCESS_ENDS, "touched host allocation 3",
         "aclrtMemsetAsync"),
    CASE(part_of_a_result_page_overwritten_early, CALL_FAILS, "overwrote host allocation 3",
         "writing"),
    CASE(source_of_two_streams_overwritten_early, CALL_FAILS, "overwrote host allocation 3",
         "stream 1"),
    CASE(pinned_memory_used_after_its_free, PROCESS_ENDS, "host allocation 3", "has been freed"),
    CASE(pinned_source_overwritten_early, PROCESS_ENDS, "overwrote host allocation 3"),
    CASE(part_of_a_pinned_page_overwritten_early, CALL_FAILS, "overwrote host allocation 3"),
    CASE(view_past_the_end, CALL_FAILS,
         "aclnnSin: self reads bytes 4 to 35 of allocation 1 (32 bytes", "aclCreateTensor"),
    CASE(view_before_the_start, CALL_FAILS, "out writes bytes -4 to 27 of allocation 2"),
    CASE(copy_past_the_end, CALL_FAILS, "aclrtMemcpy: dst writes bytes 4 to 35", "aclrtMalloc"),
    CASE(rows_past_the_end, CALL_FAILS, "aclrtMemcpy2d: dst writes bytes 0 to 35"),
    CASE(fill_past_the_end, CALL_FAILS, "aclrtMemset: devPtr writes bytes 0 to 32"),
    CASE(host_pointer_in_a_tensor, CALL_FAILS, "aclnnSin: self", "host pointer", "aclrtMalloc"),
    CASE(host_pointer_in_a_copy, CALL_FAILS, "aclrtMemcpy: dst", "host pointer"),
    CASE(device_memory_read_by_the_host, PROCESS_ENDS, "byte 8 of allocation 1", "aclrtMemcpy"),
    CASE(device_memory_written_by_the_host, PROCESS_ENDS, "byte 0 of allocation 2"),
    CASE(input_never_written, CALL_FAILS, "aclnnSin: self", "byte 31 of allocation 2",
         "aclrtMemset"),
    CASE(gaps_never_written, CALL_FAILS, "byte 12 of allocation 2"),
    CASE(result_never_written, CALL_FAILS, "aclrtMemcpy: src reads uninitialised"),
    CASE(memory_used_after_its_free, CALL_FAILS, "aclnnSin: self", "has been freed"),
    CASE(tensor_used_after_its_end, CALL_FAILS, "aclnnSinGetWorkspaceSize: self (FLOAT [8])",
         "aclDestroyTensor"),
    CASE(tensor_destroyed_between_the_phases, CALL_FAILS, "aclnnSin: out", "destroyed"),
    CASE(tensor_destroyed_with_its_list, CALL_FAILS, "aclDestroyTensor: tensor", "list"),
    CASE(stream_used_after_its_end, CALL_FAILS, "aclnnSin", "stream", "aclrtDestroyStream"),
    CASE(event_used_after_its_end, CALL_FAILS, "aclrtRecordEvent", "aclrtDestroyEvent"),
    CASE(executor_run_twice, CALL_FAILS, "aclnnSin: executor from aclnnSinGetWorkspaceSize",
         "aclSetAclOpExecutorRepeatable"),
    CASE(result_moved_between_the_phases, CALL_FAILS, "out writes bytes 4 to 35 of allocation 2"),
    CASE(freed_twice, CALL_FAILS, "aclrtFree", "allocation 1", "double free"),
    CASE(tensor_leaked, ONLY_REPORTED, "aclFinalize: leak: tensor", "FLOAT [8]",
         "aclDestroyTensor"),
    CASE(memory_leaked, ONLY_REPORTED, "leak: allocation 2", "aclrtFree"),
    CASE(executor_leaked, ONLY_REPORTED, "leak: executor", "aclnnSinGetWorkspaceSize",
         "aclDestroyAclOpExecutor"),
};
static const struct mistake *current;

/* x holds ones; nothing has written y. */
static void whole_program(void)
{
    assert_ok(aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&first) ||
              aclrtCreateStream(&second) || aclrtCreateEvent(&event));
    assert_ok(aclrtMalloc((void **)&x_data, BYTES, ACL_MEM_MALLOC_HUGE_FIRST) ||
              aclrtMalloc((void **)&y_data, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int i = 0; i < N; i++)
        host[i] = 1;
    assert_ok(aclrtMemcpy(x_data, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
    x = view_at(x_data, N, 1, 0);
    y = view_at(y_data, N, 1, 0);
    current->program();
    assert_ok(aclrtDestroyStream(first) || aclrtDestroyStream(second) || aclrtDestroyEvent(event) ||
              aclDestroyTensor(x) || aclDestroyTensor(y));
    assert_ok((x_data && aclrtFree(x_data)) || (y_data && aclrtFree(y_data)) ||
              aclrtResetDevice(0) || aclFinalize());
}

TEST(each_mistake_is_caught)
{
    setenv("LANEWISE_CHECK", " On ", 1);
    wrong = true;
    for (current = MISTAKES; current < MISTAKES + COUNT(MISTAKES); current++) {
        outcome o = run_apart(whole_program);
        bool caught = current->effect == CALL_FAILS
                          ? WIFEXITED(o.status) && WEXITSTATUS(o.status) == 3
                      : current->effect == PROCESS_ENDS
                          ? WIFSIGNALED(o.status) && WTERMSIG(o.status) == SIGSEGV
                          : o.status == 0;
        caught &= !strncmp(o.err, "lanewise: ", 10) && strchr(o.err, '\n')[1] == '\0';
        for (size_t i = 0; i < COUNT(current->words) && current->words[i]; i++)
            caught &= strstr(o.err, current->words[i]) &&
                      (current->effect != CALL_FAILS || strstr(o.out, current->words[i]));
        if (!caught)
            fail_msg("%s ended with status %#x: %s%s", current->name, o.status, o.out, o.err);
    }
}

TEST(each_twin_passes_in_both_modes)
{
    wrong = false;
    for (int checking = 0; checking < 2; checking++) {
        setenv("LANEWISE_CHECK", checking ? "1" : "0", 1);
        for (current = MISTAKES; current < MISTAKES + COUNT(MISTAKES); current++) {
            outcome o = run_apart(whole_program);
            if (o.status || o.err[0])
                fail_msg("%s ended with status %#x: %s%s", current->name, o.status, o.out, o.err);
        }
    }
}

static void own_handler(int number) { _exit(number); }

static void fault_elsewhere(void)
{
    signal(SIGSEGV, own_handler);
    assert_ok(aclrtSetDevice(0) || aclrtMalloc((void **)&x_data, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    *(volatile char *)"read-only" = 0;
}

TEST(other_faults_go_to_the_programs_own_handler)
{
    setenv("LANEWISE_CHECK", "1", 1);
    outcome o = run_apart(fault_elsewhere);
    assert_true(WIFEXITED(o.status) && WEXITSTATUS(o.status) == SIGSEGV && !o.err[0]);
}

APART(what_the_chip_refuses_has_the_chips_status)
{
    setenv("LANEWISE_CHECK", "1", 1);
    assert_ok(aclrtSetDevice(0) || aclrtCreateEventExWithFlag(&event, ACL_EVENT_TIME_LINE));
    assert_refused(aclrtStreamWaitEvent(NULL, event), 207000, "ACL_EVENT_SYNC");
    assert_ok(aclrtRecordEvent(event, NULL) || aclrtSynchronizeEvent(event)); /* to read its time */
    assert_refused(aclrtMemcpy2d(pinned(BYTES), 8, host, 8, 8, 1, ACL_MEMCPY_HOST_TO_HOST), 100000,
                   "host to host");
    assert_ok(aclrtMemcpy(pinned(BYTES), 8, host, 8, ACL_MEMCPY_HOST_TO_HOST));
}

APART(a_bad_value_fails_initialisation)
{
    setenv("LANEWISE_CHECK", "maybe", 1);
    assert_refused(aclInit(NULL), ACL_ERROR_INVALID_PARAM, "LANEWISE_CHECK", "maybe");
}

MAIN(RUN(each_mistake_is_caught), RUN(each_twin_passes_in_both_modes),
     RUN(other_faults_go_to_the_programs_own_handler),
     RUN(what_the_chip_refuses_has_the_chips_status), RUN(a_bad_value_fails_initialisation))
