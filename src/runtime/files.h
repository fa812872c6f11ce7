/* Writing logs, traces and dumps. After a failure, errno has the cause. */
#ifndef LW_RUNTIME_FILES_H
#define LW_RUNTIME_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Opens an absolute path for writing, and makes it and its folders if need be. -1 if it cannot. */
int lw_create_file(const char *path, int flags);

bool lw_write_all(int file, const void *bytes, size_t size);

#endif
