#include "runtime/host.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { TEXT_SIZE = 2048 };

/* The start of a file; empty if it cannot be read. */
static const char *read_text(const char *folder, const char *name, char *text)
{
    size_t length = 0;
    FILE *file =
        snprintf(text, TEXT_SIZE, "%s/%s", folder, name) < TEXT_SIZE ? fopen(text, "re") : NULL;
    if (file) {
        length = fread(text, 1, TEXT_SIZE - 1, file);
        fclose(file);
    }
    text[length] = '\0';
    return text;
}

/* The number that a file starts with; 0 for "max" or no file. */
static int64_t read_number(const char *folder, const char *name)
{
    char text[TEXT_SIZE];
    return strtoll(read_text(folder, name, text), NULL, 10);
}

static bool lists(char *controllers, const char *wanted)
{
    for (char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* The least positive value of limit() over this process's cgroup and those above it. In a container
 * the lower folders may not exist, and the mount's top is the container's own group. */
static int64_t tightest(const char *root, const char *controller,
                        int64_t (*limit)(const char *folder))
{
    int64_t least = INT64_MAX;
    char text[TEXT_SIZE], folder[TEXT_SIZE], *rest = text;
    read_text(root, "proc/self/cgroup", text);
    for (char *path; (path = strsep(&rest, "\n"));) {
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool unified = path && !*controllers;
        if (!path || (!unified && !lists(controllers, controller)))
            continue;
        for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                     unified ? "" : controller, path);
            int64_t value = limit(folder);
            if (value > 0 && value < least)
                least = value;
        }
    }
    return least;
}

static int64_t cpu_limit(const char *folder)
{
    char text[TEXT_SIZE], *end = NULL;
    int64_t quota = strtoll(read_text(folder, "cpu.max", text), &end, 10);
    int64_t period = strtoll(end, NULL, 10);
    if (!text[0]) {
        quota = read_number(folder, "cpu.cfs_quota_us");
        period = read_number(folder, "cpu.cfs_period_us");
    }
    if (quota <= 0 || period <= 0)
        return 0;
    return quota < period ? 1 : quota / period;
}

int lw_usable_cpus(const char *root)
{
    cpu_set_t sets[8]; /* 8192 CPUs, the most that Linux supports */
    int64_t count = sched_getaffinity(0, sizeof sets, sets) ? 1 : CPU_COUNT_S(sizeof sets, sets);
    int64_t quota = tightest(root, "cpu", cpu_limit);
    return (int)(quota < count ? quota : count);
}

static int64_t memory_limit(const char *folder)
{
    return read_number(folder, "memory.max") + read_number(folder, "memory.limit_in_bytes");
}

static int64_t memory_room(const char *folder)
{
    int64_t limit = memory_limit(folder);
    int64_t used =
        read_number(folder, "memory.current") + read_number(folder, "memory.usage_in_bytes");
    return limit <= 0 ? 0 : used < limit ? limit - used : 1;
}

static size_t least(int64_t a, int64_t b) { return (size_t)(a < b ? a : b); }

void lw_host_memory(const char *root, size_t *available, size_t *total)
{
    int64_t page = sysconf(_SC_PAGESIZE), unused = sysconf(_SC_AVPHYS_PAGES) * page;
    char text[TEXT_SIZE];
    const char *line = strstr(read_text(root, "proc/meminfo", text), "MemAvailable:");
    if (line)
        unused = strtoll(strchr(line, ':') + 1, NULL, 10) * 1024;
    *total = least(sysconf(_SC_PHYS_PAGES) * page, tightest(root, "memory", memory_limit));
    *available = least(unused, tightest(root, "memory", memory_room));
}

size_t lw_cache_size(const char *root)
{
    /* sysconf() adds up the caches of a whole socket on some processors, and knows none on Arm. */
    int64_t largest = 0;
    for (int index = 0; index < 5; index++) {
        char name[64];
        snprintf(name, sizeof name, "sys/devices/system/cpu/cpu0/cache/index%d/size", index);
        int64_t size = read_number(root, name) * 1024;
        largest = size > largest ? size : largest;
    }
    return largest ? (size_t)largest : (size_t)16 << 20;
}

bool lw_is_resident(const void *address)
{
    unsigned char state = 1;
    mincore((char *)address - (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE), 1, &state);
    return state & 1;
}

int64_t lw_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
