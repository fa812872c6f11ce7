#include "cpu/mosaic.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/indexer.h"
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/tiling.h"

enum {
    MOST_PIECES = 64, /* at a time */
    COURSE_BYTES = 32 << 10,
    /* Memory idles while a streamed course is filled, so with few pieces it is smaller than this. */
    STREAMED_COURSE_BYTES = 12 << 10,
    STREAMED_BYTES_FOR_A_PIECE = 2304,
    BYTES_FOR_A_PIECE = 1024, /* a course grows with the pieces, so that each has enough to do */
    LONG_ROW_BYTES = 2048,    /* the ends of such a row cost little */
    BURST_BYTES = 512,        /* that are streamed out between requests to read ahead */
    PACE_BITS = 24
};

typedef struct {
    const lw_plan *plan;
    const lw_operand *from, *to;
    char *last; /* element of the output */
    int64_t
        pace; /* if it is read ahead, its source's bytes for each 2^PACE_BITS of the output; else 0 */
} piece;

/* Past the caches, long rows go as they are. Short ones are first put together in a buffer. */
typedef enum { CACHED, STREAMED_ROWS, STREAMED_COURSES } way_out;

typedef struct {
    const lw_kernels *kernels;
    int size, count; /* of an element, and of the pieces */
    piece pieces[MOST_PIECES];
    char *start, *end;           /* of the output, as far as they reach */
    int64_t bytes, in_long_rows; /* of all the pieces */
    bool revisits;               /* a range of the output, which is why courses matter */
    int64_t course;
    way_out way;
} mosaic;

/* The indices of a piece that are being copied. */
typedef struct {
    const mosaic *m;
    const piece *p;
    int64_t dims[LW_MAX_RANK];
    int along, across; /* the axes that one move takes; the second is 0 if there is only one */
} box;

/* Its axes must be in the output's order, so that a course cuts it cleanly. A transposition is left to tiles. */
static bool is_piece(const lw_plan *plan, const lw_step *s)
{
    if (s->op != LW_OP_Cast || s->type != s->result || s->type == LW_BOOL ||
        s->arguments[0] >= plan->input_count || s->target >= lw_operands_in(plan))
        return false;
    const lw_operand *from = &plan->operands[s->arguments[0]], *to = &plan->operands[s->target];
    bool suits = !from->counted && to->strides[0] > 0;
    for (int64_t axis = 1, reach = 0; suits && axis < plan->rank; axis++) {
        reach += to->strides[axis - 1] * (plan->dims[axis - 1] - 1);
        suits = to->strides[axis] > reach &&
                (!from->strides[axis] || llabs(from->strides[axis]) >= llabs(from->strides[0]));
    }
    return suits;
}

static bool is_made_of_pieces(const lw_plan *plan, int port)
{
    bool is = plan->kind == LW_MAP && !plan->in_place;
    for (const lw_step *s = plan->steps; is && s < plan->steps + plan->step_count; s++)
        is = is_piece(plan, s) && plan->operands[s->target].port == port;
    return is;
}

static bool has_dense_rows(const piece *p, int size)
{
    return p->from->strides[0] == size && p->to->strides[0] == size;
}

static void copy_plane(const box *b, char *to, char *from)
{
    const mosaic *m = b->m;
    const int64_t *out = b->p->to->strides, *in = b->p->from->strides;
    const int64_t width = b->dims[b->along], height = b->across ? b->dims[b->across] : 1,
                  bytes = width * m->size;
    if (bytes < LONG_ROW_BYTES || out[b->along] != m->size || in[b->along] != m->size) {
        m->kernels->move(&(lw_area){to, out[b->along], out[b->across]},
                         &(lw_area){from, in[b->along], in[b->across]}, width, height, m->size);
        return;
    }
    for (int64_t row = 0; row < height; row++, to += out[b->across], from += in[b->across]) {
        if (m->way == STREAMED_ROWS)
            m->kernels->stream(to, from, (size_t)bytes);
        else
            memcpy(to, from, (size_t)bytes);
    }
}

/* Counts through the axes up to this one, but for those of the plane. */
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
static void copy_planes(const box *b, int axis, char *to, char *from)
{
    while (axis >= 0 && (axis == b->along || axis == b->across))
        axis--;
    if (axis < 0)
        copy_plane(b, to, from);
    for (int64_t i = 0; axis >= 0 && i < b->dims[axis]; i++)
        copy_planes(b, axis - 1, to + i * b->p->to->strides[axis],
                    from + i * b->p->from->strides[axis]);
}

/* The longest of the axes from 1 up to `rank` but for one, or 0 if there is none. */
static int longest_axis(const box *b, int rank, int but)
{
    int longest = 0;
    for (int axis = 1; axis < rank; axis++)
        if (axis != but && (!longest || b->dims[axis] > b->dims[longest]))
            longest = axis;
    return longest;
}

/* A move takes two axes, which should hold many elements. */
static void copy_box(box *b, int rank, char *to, char *from)
{
    b->along = 0;
    b->across = longest_axis(b, rank, 0);
    if (rank > 2 && !has_dense_rows(b->p, b->m->size)) {
        const int second = longest_axis(b, rank, b->across);
        b->along = b->dims[second] > b->dims[0] ? second : 0;
    }
    if (rank > 2)
        copy_planes(b, rank - 1, to, from);
    else
        copy_plane(b, to, from);
}

/* Of the box that the axes up to this one span from `from` on, copies the elements that belong in the course.
 * The first of the box belongs at `place` there, and the last `reach` bytes further on. */
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
static void copy_within(box *b, int axis, char *from, int64_t place, int64_t reach, char *course,
                        int64_t length)
{
    const int64_t dim = b->p->plan->dims[axis], stride = b->p->to->strides[axis],
                  pitch = b->p->from->strides[axis], inner = reach - (dim - 1) * stride;
    /* These indices lie wholly inside. The one before and the one after may do so in part. */
    const int64_t first = place < 0 ? lw_at_most(lw_ceiling_of(-place, stride), dim) : 0;
    const int64_t room = length - place - inner;
    const int64_t end = place + reach < length ? dim : room > 0 ? lw_ceiling_of(room, stride) : 0;
    if (first > 0 && place + (first - 1) * stride + inner >= 0)
        copy_within(b, axis - 1, from + (first - 1) * pitch, place + (first - 1) * stride, inner,
                    course, length);
    if (first < end) {
        b->dims[axis] = end - first;
        copy_box(b, axis + 1, course + place + first * stride, from + first * pitch);
        b->dims[axis] = dim;
    }
    if (first <= end && end < dim && place + end * stride < length)
        copy_within(b, axis - 1, from + end * pitch, place + end * stride, inner, course, length);
}

/* Writes what belongs from `start` on to the course, which may be there or in a buffer. */
static void fill_course(const mosaic *m, const char *start, char *course, int64_t length)
{
    for (const piece *p = m->pieces; p < m->pieces + m->count; p++) {
        const int64_t place = p->to->data - start;
        if (p->last < start || place >= length)
            continue;
        box b;
        b.m = m;
        b.p = p;
        for (int axis = 0; axis < p->plan->rank; axis++)
            b.dims[axis] = p->plan->dims[axis];
        copy_within(&b, p->plan->rank - 1, p->from->data, place, p->last - p->to->data, course,
                    length);
    }
}

/* Memory is at its fastest when it is read and written at once. So as `length` bytes leave the buffer, the
 * sources of the course that starts at `next` are asked for. */
static void stream_out(const mosaic *m, char *to, const char *buffer, int64_t length,
                       const char *next)
{
    int64_t done = 0, due = -(int64_t)((uintptr_t)to % LINE);
    for (const piece *p = m->pieces; p < m->pieces + m->count; p++) {
        const int64_t place = next - p->to->data, reach = p->last - p->to->data;
        if (!p->pace || place + m->course < 0 || place > reach)
            continue;
        const int64_t first = (int64_t)((__int128_t)lw_at_least(place, 0) * p->pace >> PACE_BITS),
                      last = (int64_t)((__int128_t)lw_at_most(place + m->course, reach) * p->pace >>
                                       PACE_BITS);
        for (int64_t at = first; at <= last; at += LINE) {
            __builtin_prefetch(p->from->data + at);
            due += LINE;
            if (due - done >= BURST_BYTES && due <= length) {
                m->kernels->stream(to + done, buffer + done, (size_t)(due - done));
                done = due;
            }
        }
    }
    m->kernels->stream(to + done, buffer + done, (size_t)(length - done));
}

/* A line that two courses share waits in the buffer for the second, so that it too leaves whole. */
static void stream_courses(const mosaic *m, char *start, const char *end, char *buffer)
{
    for (int64_t waiting = 0; start < end;) {
        const int64_t length = lw_at_most(m->course, end - start),
                      skew = (int64_t)((uintptr_t)start % LINE);
        fill_course(m, start, buffer + skew, length);
        const int64_t held = waiting + length;
        const int64_t left = start + length < end ? (skew + length) % LINE : 0;
        stream_out(m, start - waiting, buffer + skew - waiting, held - left,
                   start + lw_at_least(length, STREAMED_COURSE_BYTES));
        memmove(buffer, buffer + skew + length - left, LINE);
        waiting = left;
        start += length;
    }
}

/* Reads those sources ahead that are gone through in the output's order, and no faster; each just once. */
static void set_paces(mosaic *m)
{
    const char *low = NULL, *high = NULL; /* of the last that is */
    for (piece *p = m->pieces; p < m->pieces + m->count; p++) {
        int64_t reach = 0;
        bool follows = p->last > p->to->data;
        for (int axis = 0; axis < p->plan->rank; axis++) {
            follows &= p->from->strides[axis] > reach;
            reach += p->from->strides[axis] * (p->plan->dims[axis] - 1);
        }
        const char *middle = p->from->data + reach / 2;
        follows &= reach / 2 <= p->last - p->to->data && !(middle >= low && middle <= high);
        p->pace =
            follows ? (int64_t)(((__int128_t)reach << PACE_BITS) / (p->last - p->to->data)) : 0;
        low = follows ? p->from->data : low;
        high = follows ? p->from->data + reach : high;
    }
}

static void fill_courses(const void *job, lw_seat *seat)
{
    const mosaic *m = job;
    char *buffer =
        m->way == STREAMED_COURSES ? lw_scratch((size_t)(m->course + 2 * (int64_t)LINE)) : NULL;
    for (int64_t first = 0, last = 0; lw_claim(seat, &first, &last);) {
        char *start = m->start + first * m->course;
        const char *end = m->start + lw_at_most(last * m->course, m->end - m->start);
        if (buffer)
            stream_courses(m, start, end, buffer);
        for (int64_t length = 0; !buffer && start < end; start += length) {
            length = m->revisits ? lw_at_most(m->course, end - start) : end - start;
            fill_course(m, start, start, length);
        }
    }
    if (m->way != CACHED)
        m->kernels->end_streaming();
}

static int64_t best_course_bytes(const mosaic *m)
{
    const int64_t count = m->count;
    const int64_t streamed = lw_at_most(STREAMED_COURSE_BYTES, count * STREAMED_BYTES_FOR_A_PIECE);
    return lw_at_least(m->way == STREAMED_COURSES ? streamed : COURSE_BYTES,
                       count * BYTES_FOR_A_PIECE);
}

/* About so many bytes, and if it can be, whole rows or images, so that no piece is cut but along one axis. */
static int64_t course_near(const mosaic *m, int64_t bytes)
{
    const int64_t longest = lw_at_least(bytes, STREAMED_COURSE_BYTES) / 4 * 5;
    int64_t period = m->size;
    for (const piece *p = m->pieces; p < m->pieces + m->count; p++)
        for (const int64_t *stride = p->to->strides; stride < p->to->strides + p->plan->rank;
             stride++)
            period = *stride > period && *stride <= longest ? *stride : period;
    return lw_at_least(bytes / period, 1) * period;
}

/* Pieces that share the same rows of the output. */
typedef struct {
    const mosaic *m;
    lw_stripe stripes[MOST_PIECES];
    int count;
    int64_t rows, pitch;
    bool streams;
} striped;

/* A piece of rank 3 makes a stripe for each index along its middle axis. */
static bool add_stripes(striped *s, const piece *p)
{
    const int outer = p->plan->rank - 1, size = s->m->size;
    const int64_t *dims = p->plan->dims, bytes = dims[0] * size, count = outer == 2 ? dims[1] : 1;
    if (outer < 1 || outer > 2 || !has_dense_rows(p, size) || bytes < LINE ||
        dims[outer] != s->rows || p->to->strides[outer] != s->pitch ||
        count > MOST_PIECES - s->count)
        return false;
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = p->to->data - s->m->start + i * p->to->strides[1];
        const bool is_lines = ((intptr_t)s->m->start | place | bytes | s->pitch) % LINE == 0;
        if (place + bytes > s->pitch || (s->streams && !is_lines))
            return false;
        s->stripes[s->count++] = (lw_stripe){p->from->data + i * p->from->strides[1],
                                             p->from->strides[outer], place, bytes};
    }
    return true;
}

static void join_rows(const void *job, lw_seat *seat)
{
    const striped *s = job;
    const lw_kernels *kernels = s->m->kernels;
    for (int64_t first = 0, end = 0; lw_claim(seat, &first, &end);)
        kernels->indexer->join_stripes(s->m->start, s->pitch, s->stripes, s->count, first, end,
                                       s->streams);
    if (s->streams)
        kernels->end_streaming();
}

/* Stripes need no courses: they are written in the output's own order. False if the pieces are not such. */
static bool fill_with_stripes(const mosaic *m, bool streams, int64_t nanoseconds)
{
    const int outer = m->pieces->plan->rank - 1;
    striped s;
    s.m = m;
    s.count = 0;
    s.rows = m->pieces->plan->dims[outer];
    s.pitch = m->pieces->to->strides[outer];
    s.streams = streams;
    bool suits = m->revisits && s.pitch <= COURSE_BYTES;
    for (const piece *p = m->pieces; suits && p < m->pieces + m->count; p++)
        suits = add_stripes(&s, p);
    if (suits)
        lw_share(s.rows, nanoseconds, join_rows, &s);
    return suits;
}

static void clear(mosaic *m)
{
    m->count = 0;
    m->start = m->end = NULL;
    m->bytes = m->in_long_rows = 0;
    m->revisits = false;
}

static void fill(mosaic *m, bool streams)
{
    if (m->bytes <= 0)
        return;
    const int64_t span = m->end - m->start, nanoseconds = m->bytes / (streams ? 32 : 64);
    m->way = CACHED;
    if (streams && m->in_long_rows > m->bytes / 8 * 7)
        m->way = STREAMED_ROWS;
    else if (streams && span == m->bytes) /* no gaps */
        m->way = STREAMED_COURSES;
    if (m->way == STREAMED_COURSES)
        set_paces(m);
    const int64_t bytes = best_course_bytes(m);
    if (m->bytes <= bytes && m->way == CACHED) {
        fill_course(m, m->start, m->start, span);
    } else if (!fill_with_stripes(m, streams, nanoseconds)) {
        m->course = course_near(m, bytes * (span / m->bytes)); /* gaps take no time */
        lw_share(lw_ceiling_of(span, m->course), nanoseconds, fill_courses, m);
    }
    clear(m);
}

static void add_piece(mosaic *m, const lw_plan *plan, const lw_step *s)
{
    piece *p = &m->pieces[m->count++];
    *p = (piece){plan, &plan->operands[s->arguments[0]], &plan->operands[s->target], NULL, 0};
    p->last = p->to->data;
    for (int axis = 0; axis < plan->rank; axis++)
        p->last += p->to->strides[axis] * (plan->dims[axis] - 1);
    if (m->count == 1)
        m->start = m->end = p->to->data;
    m->revisits |= plan->rank > 2 || (p->to->data < m->end && p->last >= m->start);
    m->start = p->to->data < m->start ? p->to->data : m->start;
    m->end = p->last + m->size > m->end ? p->last + m->size : m->end;
    m->bytes += plan->count * m->size;
    if (has_dense_rows(p, m->size) && plan->dims[0] * m->size >= LONG_ROW_BYTES)
        m->in_long_rows += plan->count * m->size;
}

/* One plan alone runs as well without, unless it copies rows. Tiles weave columns in whole vectors. */
static bool pays(const lw_plan *plans, int count)
{
    const lw_operand *out = &plans->operands[plans->input_count];
    const int size = lw_size_of(out->type);
    if (count > 1 || plans->output_count > 1)
        return count > 1 || out->strides[0] == size;
    return plans->rank > 1 && out->strides[0] == size && plans->operands->strides[0] == size;
}

int lw_run_mosaic(const lw_plan *plans, int count)
{
    const lw_operand *out = &plans->operands[plans->input_count];
    int taken = 0;
    int64_t elements = 0;
    for (; taken < count && is_made_of_pieces(&plans[taken], out->port); taken++)
        elements += plans[taken].count * plans[taken].step_count;
    if (!taken || !pays(plans, taken))
        return 0;
    mosaic m;
    m.kernels = lw_chosen_kernels();
    m.size = lw_size_of(out->type);
    clear(&m);
    const bool streams = lw_outgrows_cache((size_t)(2 * elements * m.size), &plans[taken / 2]);
    for (const lw_plan *plan = plans; plan < plans + taken; plan++) {
        for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
            if (m.count == MOST_PIECES)
                fill(&m, streams);
            add_piece(&m, plan, s);
        }
    }
    fill(&m, streams);
    return taken;
}
