/* LANEWISE_CHECK on right programs that make heavy or odd use of page-locked memory. */
#include "support/apart.h"

static aclrtStream streams[2];

static void start(void)
{
    setenv("LANEWISE_CHECK", "1", 1);
    assert_ok(aclrtSetDevice(0) || aclrtCreateStream(&streams[0]) ||
              aclrtCreateStream(&streams[1]));
}

static char *on_host(size_t size)
{
    static void *memory;
    assert_ok(aclrtMallocHost(&memory, size));
    return memset(memory, 0, size);
}

static char *on_device(size_t size, int byte)
{
    void *memory = NULL;
    assert_ok(aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST) ||
              aclrtMemset(memory, size, byte, size));
    return memory;
}

static void copy(void *to, const void *from, size_t size, int stream)
{
    assert_ok(aclrtMemcpyAsync(to, size, from, size, ACL_MEMCPY_DEFAULT, streams[stream]));
}

static int count_mappings(void)
{
    FILE *file = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int c = fgetc(file); c != EOF; c = fgetc(file))
        count += c == '\n';
    fclose(file);
    return count;
}

APART(a_result_on_a_shared_page_arrives_only_with_the_wait)
{
    start();
    float *host = (float *)on_host(64);
    copy(host + 1, on_device(8, 0x40), 8, 0);
    assert_true(host[0] == 0 && isnan(host[1]) && isnan(host[2]) && host[3] == 0);
    assert_ok(aclrtSynchronizeStream(streams[1]));
    assert_true(isnan(host[1]));
    assert_ok(aclrtSynchronizeStream(streams[0]));
    assert_memory_equal(host + 1, "@@@@@@@@", 8);
}

/* Against memcpy, with copies that overlap earlier ones and cover pages in every way. */
APART(random_copies_on_one_stream_give_what_memcpy_does)
{
    start();
    const int64_t size = 5 * sysconf(_SC_PAGESIZE) + 100;
    char *real[2] = {on_host((size_t)size), on_device((size_t)size, 0)};
    char *model[2] = {allocate((size_t)size), allocate((size_t)size)};
    generator g = {1};
    for (int round = 0; round < 1000; round++) {
        for (int i = 0; i < 1000; i++) {
            const int64_t at = random_below(&g, size);
            model[0][at] = real[0][at] = (char)random_bits(&g);
        }
        for (int64_t left = random_below(&g, round % 50 ? 12 : 3000); left > 0; left--) {
            const int64_t count = 1 + random_below(&g, size >> random_below(&g, 14)),
                          from = random_below(&g, 4) ? random_below(&g, size - count + 1) : 0,
                          to = size - count -
                               random_below(&g, random_below(&g, 4) ? size - count + 1 : 1);
            const int side = (int)random_below(&g, 2);
            copy(real[side] + to, real[!side] + from, (size_t)count, 0);
            memcpy(model[side] + to, model[!side] + from, (size_t)count);
        }
        assert_ok(aclrtSynchronizeStream(streams[0]));
        assert_true(!memcmp(real[0], model[0], (size_t)size));
    }
    free(model[0]);
    free(model[1]);
}

/* Linux allows 65,530 mappings, and the program needs some of its own. */
APART(forty_thousand_blocks_with_a_copy_pending_on_each)
{
    enum { BLOCKS = 40000 };
    static char *blocks[BLOCKS];
    start();
    const int at_first = count_mappings();
    const char *device = on_device(8, 'x');
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = on_host(8);
        copy(blocks[i], device, 8, 0);
    }
    assert_in_range(count_mappings(), 0, at_first + 34000);
    assert_ok(aclrtSynchronizeStream(streams[0]));
    for (int i = 0; i < BLOCKS; i++) {
        assert_memory_equal(blocks[i], "xxxxxxxx", 8);
        assert_ok(i % 1000 && aclrtFreeHost(blocks[i])); /* the rest keep every arena alive */
    }
    assert_in_range(count_mappings(), 0, at_first + 1000);
}

APART(eighty_thousand_copies_pending_on_two_streams)
{
    enum { COPIES = 80000, SIZE = 24, BYTES = COPIES * SIZE };
    start();
    char *source = on_host(BYTES), *device = on_device(BYTES, 0), *result = on_host(BYTES);
    generator g = {2};
    for (int i = 0; i < BYTES; i++)
        source[i] = (char)random_bits(&g);
    for (int64_t turn = 0; turn < COPIES; turn++) {
        const int64_t at = turn * 7919 % COPIES * SIZE;
        copy(device + at, source + at, SIZE, (int)turn % 2);
        copy(result + at, device + at, SIZE, (int)turn % 2);
    }
    /* Each is still held against the other stream. */
    assert_refused(aclrtMemsetAsync(device + SIZE - 1, 1, 0, 1, streams[1]),
                   ACL_ERROR_RT_PARAM_INVALID, "no event");
    assert_ok(aclrtSynchronizeDevice());
    assert_true(!memcmp(result, source, BYTES));
}

MAIN(RUN(a_result_on_a_shared_page_arrives_only_with_the_wait),
     RUN(random_copies_on_one_stream_give_what_memcpy_does),
     RUN(forty_thousand_blocks_with_a_copy_pending_on_each),
     RUN(eighty_thousand_copies_pending_on_two_streams))
