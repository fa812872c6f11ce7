/* LANEWISE_TRACE, in Chrome's trace event format. In a file of its own, each event overwrites the
 * closing bracket and brings a new one, so the file is whole JSON however the program ends. A pipe,
 * a device or one of the program's own outputs is only appended to, in the format's array form,
 * which needs no closing. Numbers are printed as integers, which no locale changes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "l0/reports.h"
#include "runtime/files.h"
#include "runtime/lock.h"
#include "runtime/log.h"

static const char OPENING[] = "{\"traceEvents\":[", CLOSING[] = "\n]}\n";
enum { MOST_LISTED = 16 /* operands, and steps */, LONGEST_EVENT = MOST_LISTED * 640 + 1024 };

static struct {
    char asked[LW_LONGEST_PATH], path[LW_LONGEST_PATH + 16];
    pid_t owner;
    int file;
    bool streamed;
    off_t end; /* of the last event; 0 before the first */
} trace = {.file = -1};

/* A forked child takes a file with its own number added, and so does a process that finds the file
 * locked by another. */
static bool take_file(bool forked)
{
    if (forked || (flock(trace.file, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)) {
        close(trace.file);
        snprintf(trace.path, sizeof trace.path, "%s.%d", trace.asked, (int)trace.owner);
        trace.file = lw_create_file(trace.path, 0);
    }
    return trace.file >= 0 && !ftruncate(trace.file, 0);
}

static bool open_trace(void)
{
    const bool forked = trace.owner && trace.owner != getpid();
    if (trace.file >= 0)
        close(trace.file);
    trace.owner = getpid();
    trace.end = 0;
    memcpy(trace.asked, lw_settings.trace_file, sizeof trace.asked);
    snprintf(trace.path, sizeof trace.path, "%s", trace.asked);
    /* Opened anew, the program's output would have a second position, at its start. */
    const int shared = lw_descriptor_behind(trace.path);
    trace.file = shared >= 0 ? fcntl(shared, F_DUPFD_CLOEXEC, 0) : lw_create_file(trace.path, 0);
    struct stat status;
    if (trace.file < 0 || fstat(trace.file, &status))
        return false;
    trace.streamed = shared >= 0 || !S_ISREG(status.st_mode);
    return trace.streamed || take_file(forked);
}

static bool is_open(void)
{
    return trace.file >= 0 && (trace.streamed || trace.owner == getpid()) &&
           !strcmp(trace.asked, lw_settings.trace_file);
}

static bool add_to_stream(const char *event, char *text)
{
    const int length = sprintf(text, "%s%s,\n", trace.end ? "" : "[\n", event);
    trace.end += length;
    fflush(stdout); /* so that the event does not land inside one of the program's lines */
    return lw_write_all(trace.file, text, (size_t)length);
}

static bool write_at_end(const char *text)
{
    return lseek(trace.file, trace.end, SEEK_SET) >= 0 &&
           lw_write_all(trace.file, text, strlen(text));
}

/* After a failure, the file is as it was. */
static bool add_to_file(const char *event, char *text)
{
    const int length = sprintf(text, "%s\n%s%s", trace.end ? "," : OPENING, event, CLOSING);
    if (write_at_end(text)) {
        trace.end += length - (int)strlen(CLOSING);
        return true;
    }
    const int cause = errno;
    if (!ftruncate(trace.file, trace.end) && trace.end)
        write_at_end(CLOSING);
    errno = cause;
    return false;
}

static void append(const char *event)
{
    static char text[sizeof OPENING + LONGEST_EVENT + sizeof CLOSING];
    const bool ready = is_open() || open_trace();
    if (ready && (trace.streamed ? add_to_stream(event, text) : add_to_file(event, text)))
        return;
    lw_complain("the trace %s cannot be written: %s; tracing stops", trace.path, strerror(errno));
    lw_settings.watch &= ~(unsigned)LW_WATCH_TRACE;
}

static lw_text thousandths(int64_t value)
{
    return lw_format("%" PRId64 ".%03d", value / 1000, (int)(value % 1000));
}

static char *list_operands(char *at, const aclOpExecutor *e, bool outputs)
{
    at += sprintf(at, ",\"%s\":[", outputs ? "outputs" : "inputs");
    for (int i = 0, listed = 0; i < e->mentions.count && listed < MOST_LISTED / 2; i++) {
        const lw_mention *m = &e->mentions.at[i];
        const lw_port *port = &e->ports.at[m->port];
        if ((port->kind == LW_OUTPUT) == outputs)
            at += sprintf(at, "%s{\"name\":\"%s\",\"dtype\":\"%s\",\"shape\":%s}",
                          listed++ ? "," : "", lw_plain_name(m->name).text,
                          lw_dtype_name(port->type), lw_text_of_shape(e, m->shape).text);
    }
    return stpcpy(at, "]");
}

/* Each distinct element of each tensor, once. */
static int64_t bytes_moved(const aclOpExecutor *e)
{
    int64_t bytes = 0;
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++)
        if (port->handle && port->plan != LW_NONE)
            bytes += e->shapes.at[port->shape].count * lw_size_of(port->type);
    return bytes;
}

void lw_trace(const lw_queue *q, const aclOpExecutor *e, const lw_handle *stream, int64_t start,
              int64_t duration)
{
    char event[LONGEST_EVENT], *at = event;
    const int64_t bytes = bytes_moved(e);
    at += sprintf(at,
                  "{\"name\":\"%s\",\"cat\":\"operator\",\"ph\":\"X\",\"ts\":%s,\"dur\":%s,\"pid\":"
                  "%d,\"tid\":%d,"
                  "\"args\":{\"device\":\"%s\",\"stream\":\"%s\",\"bytes\":%" PRId64 ",\"GB/s\":%s",
                  lw_plain_name(q->where).text, thousandths(start).text, thousandths(duration).text,
                  (int)getpid(), (int)gettid(), lw_plain_name(q->device->name).text,
                  lw_handle_text(stream, LW_STREAM).text, bytes,
                  thousandths(bytes * 1000 / (duration > 0 ? duration : 1)).text);
    if (q->device->threads_used)
        at += sprintf(at, ",\"threads\":%d", q->device->threads_used());
    at = stpcpy(list_operands(list_operands(at, e, false), e, true), ",\"steps\":\"");
    for (int i = 0; i < e->steps.count && i <= MOST_LISTED; i++)
        at += sprintf(at, "%s%s", i ? " " : "",
                      i < MOST_LISTED ? LW_OP_INFO[e->steps.at[i].op].name : "...");
    stpcpy(at, "\"}}");
    lw_lock();
    if (lw_settings.watch & LW_WATCH_TRACE)
        append(event);
    lw_unlock();
}
