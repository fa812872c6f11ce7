/* LANEWISE_CHECK against a model, on random programs of three streams. The model keeps, for each piece
 * of work, the set of all work that comes before it. A call must fail exactly when the model says so. */
#include "support/apart.h"

enum { CELLS = 48, STREAMS = 3, EVENTS = 2, MOST_WORK = 64, HOST = STREAMS };
typedef uint64_t set;

static struct model {
    set reads[MOST_WORK], writes[MOST_WORK]; /* of cells */
    set before[STREAMS + 1], captured[EVENTS], written;
    int count;
} m;

static bool admits(int stream, set reads, set writes)
{
    const set before = m.before[stream] | m.before[HOST];
    for (int i = 0; i < m.count; i++)
        if (!(before >> i & 1) && (m.writes[i] & (reads | writes) || m.reads[i] & writes))
            return false;
    if (reads & ~m.written)
        return false;
    m.reads[m.count] = reads;
    m.writes[m.count] = writes;
    m.written |= writes;
    m.before[stream] |= (set)1 << m.count++;
    return true;
}

static aclTensor *random_cells(generator *g, void *memory, const int64_t *dims, set *cells)
{
    const int64_t inner = 1 + random_below(g, 3), outer = inner * dims[1] + random_below(g, 4);
    const int64_t span = outer * (dims[0] - 1) + inner * (dims[1] - 1),
                  start = random_below(g, CELLS - span);
    const int64_t sign = random_below(g, 4) ? 1 : -1;
    *cells = 0;
    for (int64_t i = 0; i < dims[0] * dims[1]; i++)
        *cells |= (set)1 << (start + i / dims[1] * outer + i % dims[1] * inner);
    return aclCreateTensor(dims, 2, ACL_INT16, (int64_t[]){sign * outer, sign * inner},
                           sign > 0 ? start : start + span, ACL_FORMAT_ND, (int64_t[]){CELLS}, 1,
                           memory);
}

static int verdicts[2];

static void try_program(uint64_t seed)
{
    generator g = {seed << 32};
    aclrtStream streams[STREAMS] = {NULL};
    aclrtEvent events[EVENTS] = {NULL};
    int16_t *memory = NULL;
    m = (struct model){.count = 0};
    assert_ok(aclrtCreateStream(&streams[1]) || aclrtCreateStream(&streams[2]) ||
              aclrtCreateEvent(&events[0]) || aclrtCreateEvent(&events[1]));
    assert_ok(aclrtMalloc((void **)&memory, CELLS * sizeof *memory, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int turn = 0; turn < 150 && m.count < MOST_WORK; turn++) {
        const int s = (int)random_below(&g, STREAMS), e = (int)random_below(&g, EVENTS),
                  call = (int)random_below(&g, seed % 2 ? 40 : 14);
        if (call == 0) {
            assert_ok(aclrtSynchronizeStream(streams[s]));
            m.before[HOST] |= m.before[s];
        } else if (call == 1) {
            assert_ok(aclrtSynchronizeEvent(events[e]));
            m.before[HOST] |= m.captured[e];
        } else if (call < 4) {
            assert_ok(aclrtRecordEvent(events[e], streams[s]));
            m.captured[e] = m.before[s];
        } else if (call < 6) {
            assert_ok(aclrtStreamWaitEvent(streams[s], events[e]));
            m.before[s] |= m.captured[e];
        } else if (call < 9) {
            const int64_t start = random_below(&g, CELLS),
                          count = 1 + random_below(&g, turn < 9 ? CELLS - start : 1);
            const size_t size = (size_t)count * sizeof *memory;
            const bool passed =
                !(call < 8 ? aclrtMemset(memory + start, size, 0, size)
                           : aclrtMemsetAsync(memory + start, size, 0, size, streams[s]));
            assert_int_equal(passed,
                             admits(call < 8 ? HOST : s, 0, (((set)1 << count) - 1) << start));
        } else {
            const int64_t dims[] = {1 + random_below(&g, 2), 1 + random_below(&g, 3)};
            set reads = 0, writes = 0;
            aclTensor *x = random_cells(&g, memory, dims, &reads),
                      *y = random_cells(&g, memory, dims, &writes);
            const bool passed =
                !call_entry(entry_named("BitwiseNot"), (argument[]){{x}, {y}}, streams[s]);
            if (passed != admits(s, reads, writes))
                fail_msg("seed %d, turn %d: %s", (int)seed, turn,
                         passed ? "no finding" : aclGetRecentErrMsg());
            verdicts[passed]++;
            assert_ok(aclDestroyTensor(x) || aclDestroyTensor(y));
        }
    }
    assert_ok(aclrtSynchronizeDevice() || aclrtFree(memory) || aclrtDestroyEvent(events[0]) ||
              aclrtDestroyEvent(events[1]));
    assert_ok(aclrtDestroyStream(streams[1]) || aclrtDestroyStream(streams[2]));
}

TEST(findings_are_those_of_the_model)
{
    FILE *errors = stderr;
    stderr = fopen("/dev/null", "w");
    setenv("LANEWISE_CHECK", "1", 1);
    assert_ok(aclrtSetDevice(0));
    for (uint64_t seed = 0; seed < 2000; seed++)
        try_program(seed);
    fclose(stderr);
    stderr = errors;
    assert_true(verdicts[0] > 10000 && verdicts[1] > 10000);
}

/* Thousands of pending fills of every size. The model is which stream each byte belongs to. */
TEST(a_race_is_found_among_many_pending_uses)
{
    enum { BYTES = 1 << 19 };
    static char owners[BYTES];
    FILE *errors = stderr;
    stderr = fopen("/dev/null", "w");
    generator g = {1};
    aclrtStream streams[2] = {NULL};
    char *memory = NULL;
    int counts[2] = {0, 0};
    assert_ok(aclrtCreateStream(&streams[1]) ||
              aclrtMalloc((void **)&memory, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int turn = 0; turn < 60000; turn++) {
        if (turn % 15000 == 0) {
            assert_ok(aclrtSynchronizeDevice());
            memset(owners, -1, BYTES);
        }
        const int s = (int)random_below(&g, 2);
        const size_t size = 1 + (size_t)random_below(&g, 1 << random_below(&g, turn % 50 ? 9 : 17));
        const int64_t start = random_below(&g, BYTES - (int64_t)size + 1);
        const bool races = memchr(owners + start, !s, size);
        assert_int_equal(aclrtMemsetAsync(memory + start, size, 0, size, streams[s]) != 0, races);
        if (!races)
            memset(owners + start, s, size);
        counts[races]++;
    }
    assert_ok(aclrtSynchronizeDevice() || aclrtFree(memory) || aclrtDestroyStream(streams[1]));
    fclose(stderr);
    stderr = errors;
    assert_true(counts[0] > 10000 && counts[1] > 10000);
}

MAIN(RUN(findings_are_those_of_the_model), RUN(a_race_is_found_among_many_pending_uses))
