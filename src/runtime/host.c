#include "runtime/host.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "runtime/affinity.h"

enum { TEXT_SIZE = 128 };

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* What follows `key` on the first line that starts with it; empty if there is no such line. */
static const char *read_after(const char *folder, const char *name, const char *key, char *line)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return "";
    bool found = false;
    while (!found && fgets(line, TEXT_SIZE, file))
        found = !strncmp(line, key, strlen(key));
    fclose(file);
    return found ? line + strlen(key) : "";
}

/* The number after a key; 0 for "max", or if there is no such line or file. */
static int64_t read_field(const char *folder, const char *name, const char *key)
{
    char line[TEXT_SIZE];
    return strtoll(read_after(folder, name, key, line), NULL, 10);
}

static int64_t read_number(const char *folder, const char *name)
{
    return read_field(folder, name, "");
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
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return least;
    char line[PATH_MAX + TEXT_SIZE], folder[sizeof line];
    while (fgets(line, sizeof line, groups)) { /* number:controllers:path */
        char *path = line;
        *strchrnul(line, '\n') = '\0';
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
    fclose(groups);
    return least;
}

static int64_t cpu_limit(const char *folder)
{
    char line[TEXT_SIZE], *end = NULL;
    const char *text = read_after(folder, "cpu.max", "", line);
    int64_t quota = strtoll(text, &end, 10);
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
    lw_cpus cpus;
    int64_t count = lw_allowed_cpus(&cpus) ? CPU_COUNT_S(sizeof cpus, cpus.sets) : 1;
    int64_t quota = tightest(root, "cpu", cpu_limit);
    return (int)(quota < count ? quota : count);
}

static int64_t memory_limit(const char *folder)
{
    return read_number(folder, "memory.max") + read_number(folder, "memory.limit_in_bytes");
}

/* The kernel gives these pages up on demand. In cgroup v1, only the totals cover the groups below. */
static int64_t page_cache(const char *folder)
{
    const int64_t totals = read_field(folder, "memory.stat", "total_active_file ") +
                           read_field(folder, "memory.stat", "total_inactive_file ");
    return totals ? totals
                  : read_field(folder, "memory.stat", "active_file ") +
                        read_field(folder, "memory.stat", "inactive_file ");
}

static int64_t memory_room(const char *folder)
{
    const int64_t limit = memory_limit(folder);
    if (limit <= 0)
        return 0;
    const int64_t charged =
        read_number(folder, "memory.current") + read_number(folder, "memory.usage_in_bytes");
    const int64_t cached = page_cache(folder), used = charged > cached ? charged - cached : 0;
    return used < limit ? limit - used : 1;
}

static size_t least(int64_t a, int64_t b) { return (size_t)(a < b ? a : b); }

void lw_host_memory(const char *root, size_t *available, size_t *total)
{
    const int64_t page = sysconf(_SC_PAGESIZE);
    int64_t unused = read_field(root, "proc/meminfo", "MemAvailable:") * 1024;
    if (!unused)
        unused = sysconf(_SC_AVPHYS_PAGES) * page;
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
