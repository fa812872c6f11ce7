#include "runtime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int lw_create_file(const char *path, int flags)
{
    flags |= O_WRONLY | O_CREAT | O_CLOEXEC;
    int file = open(path, flags, 0666);
    if (file >= 0 || errno != ENOENT)
        return file;
    char folder[PATH_MAX];
    for (const char *end = path; (end = strchr(end + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
        if (mkdir(folder, 0777) && errno != EEXIST)
            return -1;
    }
    return open(path, flags, 0666);
}

/* Writing past the limit would end the process with SIGXFSZ. */
static bool is_at_size_limit(int file)
{
    struct rlimit limit;
    struct stat status;
    return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur != RLIM_INFINITY &&
           !fstat(file, &status) && (rlim_t)status.st_size >= limit.rlim_cur;
}

bool lw_write_all(int file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (is_at_size_limit(file)) {
            errno = EFBIG;
            return false;
        }
        ssize_t written = write(file, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}
