#include "runtime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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

static bool leads_to(const char *path, int descriptor)
{
    struct stat named, opened;
    return !stat(path, &named) && !fstat(descriptor, &opened) && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

int lw_descriptor_behind(const char *path)
{
    const char *numbered = strstr(path, "/fd/");
    if (numbered) {
        const int descriptor = (int)strtol(numbered + strlen("/fd/"), NULL, 10);
        if (leads_to(path, descriptor))
            return descriptor;
    }
    if (leads_to(path, STDOUT_FILENO))
        return STDOUT_FILENO;
    return leads_to(path, STDERR_FILENO) ? STDERR_FILENO : -1;
}

/* Writing past the limit would end the process with SIGXFSZ. */
static bool is_at_size_limit(int file)
{
    struct rlimit limit;
    struct stat status;
    return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur != RLIM_INFINITY &&
           !fstat(file, &status) && (rlim_t)status.st_size >= limit.rlim_cur;
}

static bool write_all(int file, const void *bytes, size_t size)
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

bool lw_write_all(int file, const void *bytes, size_t size)
{
    sigset_t broken_pipe, previous;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
    const bool written = write_all(file, bytes, size);
    const int cause = errno;
    if (!written && cause == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0, 0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = cause;
    return written;
}
