/* LANEWISE_DUMP: each call's inputs and outputs, in version 1.0 of NumPy's .npy format. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "l0/reports.h"
#include "runtime/files.h"
#include "runtime/log.h"

enum { BUFFER = 1 << 16, PREAMBLE = 10 };

static const char *const DESCRIPTIONS[LW_DTYPES] = {
#define LW_DTYPE(NAME, ACL, bytes, kind, name, npy) npy,
#include "plan/dtypes.def"
};

static size_t write_header(char *buffer, lw_dtype type, const lw_shape *shape)
{
    char *at = buffer + PREAMBLE;
    at += sprintf(at, "{'descr': '%s', 'fortran_order': False, 'shape': (", DESCRIPTIONS[type]);
    for (int axis = 0; axis < shape->rank; axis++)
        at += sprintf(at, "%" PRId64 ", ", shape->dims[axis]);
    at = stpcpy(at, ")}");
    while ((at - buffer + 1) % 64)
        *at++ = ' ';
    *at++ = '\n';
    size_t length = (size_t)(at - buffer) - PREAMBLE;
    memcpy(
        buffer,
        (unsigned char[PREAMBLE]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, length & 0xff, length >> 8},
        PREAMBLE);
    return PREAMBLE + length;
}

static bool write_array(int file, char *buffer, lw_dtype type, const lw_shape *shape,
                        const char *element, const int64_t *strides)
{
    const size_t size = (size_t)lw_size_of(type), padding = type == LW_BF16 ? 2 : 0;
    size_t used = write_header(buffer, type, shape);
    int64_t index[LW_MAX_RANK] = {0};
    for (int64_t left = shape->count; left > 0; left--) {
        memset(buffer + used, 0, padding);
        memcpy(buffer + used + padding, element, size);
        if (type == LW_BOOL)
            buffer[used] = (char)(*element != 0);
        if ((used += padding + size) == BUFFER) {
            if (!lw_write_all(file, buffer, used))
                return false;
            used = 0;
        }
        int axis = shape->rank - 1;
        for (; axis >= 0 && ++index[axis] == shape->dims[axis]; index[axis--] = 0)
            element -= (shape->dims[axis] - 1) * strides[axis];
        element += axis >= 0 ? strides[axis] : 0;
    }
    return lw_write_all(file, buffer, used);
}

static bool dump_port(const lw_queue *q, const aclOpExecutor *e, const lw_mention *m, int file)
{
    const lw_port *port = &e->ports.at[m->port];
    const lw_shape *shape = &e->shapes.at[m->shape];
    int64_t strides[LW_MAX_RANK];
    lw_strides_of(e, port, strides);
    const size_t span = port->handle && q->device != lw_host ? (size_t)(port->high - port->low) : 0;
    char *buffer = malloc(BUFFER + span);
    if (!buffer)
        return false;
    const char *first = !shape->count ? NULL
                        : span        ? buffer + BUFFER + (port->first - port->low)
                                      : port->data + port->first;
    errno = EIO;
    bool done = !(span && (q->device->copy(q, &(lw_copy){buffer + BUFFER, span,
                                                         port->data + port->low, span, span, 1}) ||
                           lw_drain(q))) &&
                write_array(file, buffer, port->type, shape, first, strides);
    free(buffer);
    return done;
}

void lw_dump(const lw_queue *q, const aclOpExecutor *e, uint64_t call, bool outputs)
{
    for (int i = 0, place = 0; i < e->mentions.count && lw_watching(LW_WATCH_DUMP); i++) {
        const lw_mention *m = &e->mentions.at[i];
        const lw_port *port = &e->ports.at[m->port];
        if ((port->kind == LW_OUTPUT) != outputs)
            continue;
        place++;
        /* A tensor that is not read, as that of a fill is not, need not even be readable. */
        if (port->handle && port->plan == LW_NONE && e->shapes.at[m->shape].count)
            continue;
        char path[LW_LONGEST_PATH + 256];
        snprintf(path, sizeof path, "%s/%d_%06" PRIu64 "_%.64s_%s%d_%.64s%s.npy",
                 lw_settings.dump_folder, (int)getpid(), call, lw_plain_name(q->where).text,
                 outputs ? "output" : "input", place - 1, lw_plain_name(m->name).text,
                 port->type == LW_BF16 ? ".bf16" : "");
        int file = lw_create_file(path, O_TRUNC);
        int cause = file >= 0 && dump_port(q, e, m, file) ? 0 : errno;
        if (file >= 0 && close(file) && !cause)
            cause = errno;
        if (cause && file >= 0)
            unlink(path);
        if (cause && atomic_fetch_and(&lw_settings.watch, ~(unsigned)LW_WATCH_DUMP) & LW_WATCH_DUMP)
            lw_complain("the dump %s cannot be written: %s; dumping stops", path, strerror(cause));
    }
}
