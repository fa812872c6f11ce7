/* Writing logs, traces and dumps. After a failure, errno has the cause. */
#ifndef LW_RUNTIME_FILES_H
#define LW_RUNTIME_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Opens an absolute path for writing, and makes it and its folders if need be. -1 if it cannot. */
int lw_create_file(const char *path, int flags);

/* The descriptor of this process that the path leads to, as /dev/stdout or /dev/fd/3 does; or -1. */
int lw_descriptor_behind(const char *path);

/* Raises no signal, even at the limit of a file's size or on a pipe that nobody reads. */
bool lw_write_all(int file, const void *bytes, size_t size);

#endif
