/* The pool as a guest in someone else's process, and calls from many threads. */
#include <dirent.h>
#include <ftw.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/host.h"
#include "support/testing.h"

/* How many of the pool's threads there are, or how many of them are not asleep. */
static int count_workers(bool only_running)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        char path[300], line[300] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = fopen(path, "r");
        count += file && fgets(line, sizeof line, file) &&
                 strstr(line, only_running ? "(lanewise) R" : "(lanewise)");
        if (file)
            fclose(file);
    }
    closedir(tasks);
    return count;
}

static bool sine_of_ones_is_right(int64_t count)
{
    view x = dense_view(T_F32, SHAPE(count));
    float *values = (float *)x.data;
    for (int64_t i = 0; i < count; i++)
        values[i] = 1;
    bool right = !CALL(InplaceSin, T(x));
    for (int64_t i = 0; i < count; i++)
        right &= values[i] == 0.841470957F;
    drop(&x);
    return right;
}

TEST(threads_start_on_demand_and_sleep_when_idle)
{
    assert_ok(lwSetThreads(4));
    for (int i = 0; i < 1000; i++)
        assert_true(sine_of_ones_is_right(1 + i));
    assert_int_equal(count_workers(false), 0);
    assert_true(sine_of_ones_is_right(10000000));
    for (int wait = 0; wait < 1000 && (count_workers(false) < 3 || count_workers(true)); wait++)
        usleep(10000);
    assert_int_equal(count_workers(false), 3);
    assert_int_equal(count_workers(true), 0);
}

static void *call_repeatedly(void *failed)
{
    aclrtStream stream = NULL;
    bool right = !aclrtSetDevice(0) && !aclrtCreateStream(&stream);
    for (int i = 0; i < 40; i++)
        right &= sine_of_ones_is_right(i % 2 ? 9 : 150000 + i) && !aclrtSynchronizeStream(stream);
    *(bool *)failed = !right || aclrtDestroyStream(stream) || aclrtResetDevice(0);
    return NULL;
}

TEST(callers_share_the_pool_and_a_forked_child_works)
{
    pthread_t threads[6];
    bool failed[6];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_ok(pthread_create(&threads[i], NULL, call_repeatedly, &failed[i]));
#ifndef __SANITIZE_THREAD__ /* which cannot follow a child that starts threads */
    for (int round = 0; round < 5; round++) {
#ifdef __SANITIZE_ADDRESS__ /* whose allocator does not hold its locks across fork */
        usleep(round ? 0 : 3000000);
#endif
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(aclrtSetDevice(0) || !sine_of_ones_is_right(10000000));
        }
        int status = -1;
        assert_true(sine_of_ones_is_right(1000000));
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
#endif
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_false(pthread_join(threads[i], NULL) || failed[i]);
}

static void *launch(void *executor) { return aclnnSin(NULL, 0, executor, NULL) ? executor : NULL; }

TEST(the_phases_may_run_on_different_threads)
{
    for (int round = 0; round < 200; round++) {
        view x = VIEW_OF(T_I16, 1, 2), y = dense_view(T_F32, x.shape);
        uint64_t size = 0;
        aclOpExecutor *e = NULL;
        pthread_t thread;
        void *failure = NULL;
        assert_ok(aclnnSinGetWorkspaceSize(x.tensor, y.tensor, &size, &e));
        assert_ok(pthread_create(&thread, NULL, launch, e) || !sine_of_ones_is_right(3) ||
                  pthread_join(thread, &failure) || failure);
        assert_holds(y, 0.841470957, 0.909297407);
        DROP(&x, &y);
    }
}

static void write_file(const char *root, const char *name, const char *text)
{
    char path[300];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && !fclose(file));
}

static int remove_entry(const char *path, const struct stat *info, int flag, struct FTW *place)
{
    return (void)info, (void)flag, (void)place, remove(path);
}

TEST(the_default_heeds_affinity_and_quota)
{
    char root[] = "/tmp/lanewise-XXXXXX";
    cpu_set_t all, one;
    assert_true(mkdtemp(root) && !sched_getaffinity(0, sizeof all, &all));
    int cpus = CPU_COUNT(&all), two = cpus < 2 ? cpus : 2;
    assert_int_equal(lw_usable_cpus(root), cpus);

    write_file(root, "proc/self/cgroup", "0::/outer/inner\n");
    write_file(root, "sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
    assert_int_equal(lw_usable_cpus(root), cpus);
    write_file(root, "sys/fs/cgroup/outer/inner/cpu.max", "200000 100000\n");
    assert_int_equal(lw_usable_cpus(root), two);
    write_file(root, "sys/fs/cgroup/outer/cpu.max", "50000 100000\n");
    assert_int_equal(lw_usable_cpus(root), 1);

    write_file(root, "proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n3:memory:/\n");
    write_file(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    write_file(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(lw_usable_cpus(root), cpus);
    write_file(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    assert_int_equal(lw_usable_cpus(root), 1);

    /* Kubernetes gives each controller a long path, and the one that matters may come last. */
    char groups[8192] = "";
    for (int number = 30; number > 0; number--)
        sprintf(strchr(groups, '\0'), "%d:%s:/kubepods/%0200d\n", number,
                number > 1 ? "other" : "cpu", number);
    write_file(root, "proc/self/cgroup", groups);
    assert_int_equal(lw_usable_cpus(root), 1);
    assert_ok(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));

    unsetenv("OMP_NUM_THREADS");
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_ok(sched_setaffinity(0, sizeof one, &one) || lwSetThreads(0));
    assert_int_equal(lwGetThreads(), 1);
}

static void assert_memory_info(const char *root, size_t available, size_t total)
{
    size_t got[2] = {0, 0};
    lw_host_memory(root, &got[0], &got[1]);
    assert_int_equal(got[0], available);
    assert_int_equal(got[1], total);
}

TEST(a_containers_page_cache_is_available)
{
    char root[] = "/tmp/lanewise-XXXXXX", statistics[8192] = "";
    assert_non_null(mkdtemp(root));
    write_file(root, "proc/self/cgroup", "3:memory:/\n");
    write_file(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    write_file(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "2000\n");
    assert_memory_info(root, 3000, 5000);
    write_file(root, "sys/fs/cgroup/memory/memory.stat",
               "inactive_file 1\nactive_file 2\ntotal_inactive_file 700\ntotal_active_file 50\n");
    assert_memory_info(root, 3750, 5000);

    /* "file" includes shared memory, which cannot be given up. */
    for (int i = 0; i < 200; i++)
        sprintf(strchr(statistics, '\0'), "file%s 8000\n", i ? "_and_more" : "");
    sprintf(strchr(statistics, '\0'), "inactive_file 6000\nactive_file 1000\n");
    write_file(root, "proc/self/cgroup", "0::/pod\n");
    write_file(root, "sys/fs/cgroup/pod/memory.max", "9000\n");
    write_file(root, "sys/fs/cgroup/pod/memory.current", "8900\n");
    write_file(root, "sys/fs/cgroup/pod/memory.stat", statistics);
    assert_memory_info(root, 7100, 9000);
    write_file(root, "proc/meminfo", "MemTotal: 99 kB\nMemFree: 1 kB\nMemAvailable:   4 kB\n");
    assert_memory_info(root, 4096, 9000);
    assert_ok(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

MAIN(RUN(threads_start_on_demand_and_sleep_when_idle),
     RUN(callers_share_the_pool_and_a_forked_child_works),
     RUN(the_phases_may_run_on_different_threads), RUN(the_default_heeds_affinity_and_quota),
     RUN(a_containers_page_cache_is_available))
