#include "runtime/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime/files.h"

enum { LONGEST_LINE = 2048 };

/* Finishes a line after its first `start` characters, so that it can go out in one write. */
__attribute__((format(printf, 3, 0))) static size_t end_line(char *line, int start,
                                                             const char *format, va_list arguments)
{
    vsnprintf(line + start, (size_t)(LONGEST_LINE - start - 1), format, arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    return length;
}

void lw_complain(const char *format, ...)
{
    char line[LONGEST_LINE] = "lanewise: ";
    va_list arguments;
    va_start(arguments, format);
    size_t length = end_line(line, (int)strlen(line), format, arguments);
    va_end(arguments);
    fwrite(line, 1, length, stderr);
}

static void append_to_file(const char *line, size_t length)
{
    char path[LW_LONGEST_PATH + 64];
    snprintf(path, sizeof path, "%s/lanewise-%d.log", lw_settings.log_folder, (int)getpid());
    int file = lw_create_file(path, O_APPEND);
    if ((file < 0 || !lw_write_all(file, line, length)) &&
        atomic_exchange(&lw_settings.log_level, LW_SILENT) != LW_SILENT)
        lw_complain("the log %s cannot be written: %s; logging stops", path, strerror(errno));
    if (file >= 0)
        close(file);
}

void lw_log(lw_level level, const char *format, ...)
{
    static const char *const LEVELS[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    if (!lw_logs(level))
        return;
    char line[LONGEST_LINE];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int start = snprintf(line, sizeof line, "[%s] LANEWISE(%d,%d):%lld.%06ld ", LEVELS[level],
                         (int)getpid(), (int)gettid(), (long long)now.tv_sec, now.tv_nsec / 1000);
    va_list arguments;
    va_start(arguments, format);
    size_t length = end_line(line, start, format, arguments);
    va_end(arguments);
    if (lw_settings.log_folder[0]) {
        append_to_file(line, length);
    } else {
        fwrite(line, 1, length, stdout);
        fflush(stdout);
    }
}
