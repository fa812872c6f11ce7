#include "check/accesses.h"

#include <inttypes.h>

#include "check/blocks.h"
#include "check/findings.h"
#include "check/handles.h"
#include "check/lock.h"
#include "check/mappings.h"
#include "check/order.h"
#include "check/picks.h"
#include "check/pinned.h"
#include "check/shadow.h"
#include "l0/executor.h"

static const char *verb_of(const lw_access *a) { return a->writes ? "writes" : "reads"; }

static aclError vet_contents(const lw_access *a, const lw_timeline *timeline, bool copying)
{
    LW_TRY(lw_check_order(a, timeline, verb_of(a)));
    int64_t place = a->writes ? -1 : lw_find_unwritten(a, copying);
    if (place >= 0)
        return FINDING(a->where,
                       "%s reads uninitialised memory: nothing has written byte %" PRId64
                       " of %s; fill it first, with aclrtMemcpy, aclrtMemset or an operator",
                       a->name, place, lw_block_text(a->block).text);
    return ACL_SUCCESS;
}

static aclError vet(const lw_access *a, const lw_timeline *timeline, bool copying)
{
    const lw_block *b = a->block;
    const char *verb = verb_of(a);
    const char *extent_source = copying ? "count" : "view given to aclCreateTensor";
    if (b->freed)
        return FINDING(a->where, "%s %s %s, which has been freed; call %s after its last use",
                       a->name, verb, lw_block_text(b).text, lw_freer_of(b));
    if (a->extent.low < 0 || a->extent.high > b->size)
        return FINDING(a->where,
                       "%s %s bytes %" PRId64 " to %" PRId64
                       " of %s, and so goes outside it; correct the %s, or the size given to %s",
                       a->name, verb, a->extent.low, a->extent.high - 1, lw_block_text(b).text,
                       extent_source, lw_maker_of(b));
    if (b->kind != LW_RESERVED)
        return vet_contents(a, timeline, copying);
    lw_access part;
    for (int64_t place = a->extent.low; place < a->extent.high;) {
        if (!lw_next_mapped_part(a, &place, &part))
            return FINDING(a->where,
                           "%s %s bytes %" PRId64 " to %" PRId64 " of %s, but byte %" PRId64
                           " is not mapped; correct the %s, or call aclrtMapMem",
                           a->name, verb, a->extent.low, a->extent.high - 1, lw_block_text(b).text,
                           place, extent_source);
        LW_TRY(vet_contents(&part, timeline, copying));
    }
    return ACL_SUCCESS;
}

static aclError note_contents(const lw_access *a, lw_timeline *timeline, uint64_t tick)
{
    LW_TRY(lw_note_use(a, timeline, tick));
    if (a->writes)
        lw_mark_written(a);
    return ACL_SUCCESS;
}

static aclError note(const lw_access *a, lw_timeline *timeline, uint64_t tick)
{
    if (a->block->kind != LW_RESERVED)
        return note_contents(a, timeline, tick);
    lw_access part;
    int64_t place = a->extent.low;
    while (place < a->extent.high && lw_next_mapped_part(a, &place, &part))
        LW_TRY(note_contents(&part, timeline, tick));
    return ACL_SUCCESS;
}

static bool is_on_device(const lw_block *b) { return b && b->kind != LW_PINNED; }

static inline bool access_of(const char *where, const aclOpExecutor *e, const lw_port *port,
                             lw_access *a)
{
    lw_begin_access(a, where, port->name, lw_block_near(port->data), port->kind == LW_OUTPUT);
    if (!a->block)
        a->block = lw_block_near(port->data + port->low);
    if (!is_on_device(a->block))
        return false;
    int64_t strides[LW_MAX_RANK];
    if (port->dense)
        lw_set_run(&a->extent, port->data + port->low - a->block->address, port->high - port->low);
    else
        lw_set_extent(&a->extent, lw_region_of(e, port, strides), a->block->address);
    return true;
}

static bool is_picked_from(const aclOpExecutor *e, const lw_port *port)
{
    return port->handle == e->picks.tensor && e->shapes.at[port->shape].dims[e->picks.axis] > 1;
}

/* Vets each run of picked slices, or with a tick notes it. */
static aclError visit_picks(const aclOpExecutor *e, const lw_port *port, lw_access a,
                            const lw_picks *picks, lw_timeline *timeline, const uint64_t *tick)
{
    if (!picks->count)
        return ACL_SUCCESS;
    const int axis = e->picks.axis;
    lw_shape shape = e->shapes.at[port->shape];
    int64_t strides[LW_MAX_RANK];
    lw_region run = lw_region_of(e, port, strides);
    run.dims = shape.dims;
    for (const int64_t *first = picks->places, *end = first + picks->count, *next; first < end;
         first = next) {
        for (next = first + 1; next < end && *next == next[-1] + 1;)
            next++;
        shape.dims[axis] = next - first;
        run.first = port->data + port->first + *first * strides[axis];
        lw_set_extent(&a.extent, run, a.block->address);
        LW_TRY(tick ? note(&a, timeline, *tick) : vet(&a, timeline, false));
    }
    return ACL_SUCCESS;
}

/* After the indices' own access has been vetted. */
static aclError vet_picks(const char *where, const aclOpExecutor *e, lw_handle *stream,
                          lw_timeline *timeline, lw_picks *picks)
{
    const lw_port *indices = &e->ports.at[e->picks.port];
    const lw_queue q = lw_queue_of(where, stream);
    lw_access a;
    for (const lw_port *port = e->ports.at; port < e->ports.at + e->ports.count; port++) {
        if (!port->handle || port->plan == LW_NONE || indices->plan == LW_NONE ||
            !is_picked_from(e, port))
            continue;
        const char *real = NULL;
        if (indices->handle && access_of(where, e, indices, &a))
            real = a.block->real + (indices->data - a.block->address);
        if (!picks->places)
            LW_TRY(
                lw_read_picks(&q, e, real, e->shapes.at[port->shape].dims[e->picks.axis], picks));
        if (access_of(where, e, port, &a))
            LW_TRY(visit_picks(e, port, a, picks, timeline, NULL));
    }
    return ACL_SUCCESS;
}

enum { FEW_PORTS = 5 };

static aclError admit(const char *where, aclOpExecutor *e, lw_handle *stream, lw_picks *picks)
{
    lw_timeline *timeline = NULL;
    lw_access few[FEW_PORTS + 1]; /* the last serves all further ports in turn */
    unsigned vetted = 0;
    LW_TRY(lw_check_handles(where, e));
    LW_TRY(lw_timeline_of(where, stream, &timeline));
    for (int i = 0; i < e->ports.count; i++) {
        const lw_port *port = &e->ports.at[i];

        if (!port->handle || port->plan == LW_NONE)
            continue;
        lw_access *a = &few[i < FEW_PORTS ? i : FEW_PORTS];
        if (!access_of(where, e, port, a))
            return FINDING(where,
                           "%s has the address %p, a host pointer and not device memory; allocate "
                           "with aclrtMalloc, and fill that with aclrtMemcpy",
                           port->name, (void *)port->data);
        if (a->block->device != stream->device)
            return FINDING(where,
                           "%s is in %s, which belongs to another device than %s; bring it over "
                           "with aclrtMemcpy",
                           port->name, lw_block_text(a->block).text,
                           lw_timeline_text(timeline).text);
        if (!is_picked_from(e, port))
            LW_TRY(vet(a, timeline, false));
        vetted |= i < FEW_PORTS ? 1U << i : 0;
    }
    if (e->picks.tensor)
        LW_TRY(vet_picks(where, e, stream, timeline, picks));
    const uint64_t tick = lw_next_tick(timeline);
    for (int i = 0; i < e->ports.count; i++) {
        lw_port *port = &e->ports.at[i];
        lw_access *a = &few[i < FEW_PORTS ? i : FEW_PORTS];
        if (i < FEW_PORTS ? vetted >> i & 1
                          : port->handle && port->plan != LW_NONE && access_of(where, e, port, a)) {
            LW_TRY(is_picked_from(e, port) ? visit_picks(e, port, *a, picks, timeline, &tick)
                                           : note(a, timeline, tick));
            port->data = a->block->real + (port->data - a->block->address);
        }
    }
    return ACL_SUCCESS;
}

aclError lw_check_admit(const char *where, aclOpExecutor *e, lw_handle *stream)
{
    lw_picks picks = {NULL, 0};
    lw_check_lock();
    const aclError status = lw_check_unlock(admit(where, e, stream, &picks));
    free(picks.places);
    return status;
}

/* One side of a copy or a fill. Its block is NULL if it is ordinary host memory. */
static void set_side(lw_access *a, const char *where, const char *name, bool writes,
                     const char *start, size_t pitch, const lw_copy *c)
{
    lw_begin_access(a, where, name, start ? lw_block_near(start) : NULL, writes);
    /* A copy so large is refused for its last byte, whichever that is. */
    size_t span = 0;
    if (a->block &&
        (__builtin_mul_overflow(pitch, c->height - 1, &span) || (span | c->width) >> 60))
        lw_set_run(&a->extent, 0, INT64_MAX);
    else if (a->block)
        lw_set_extent(&a->extent,
                      (lw_region){start, 1, (int64_t)c->width, &(int64_t){(int64_t)c->height},
                                  &(int64_t){c->height > 1 ? (int64_t)pitch : 0}},
                      a->block->address);
}

static aclError perform(const lw_queue *q, const lw_copy *c, int byte)
{
    return c->src ? q->device->copy(q, c) : q->device->fill(q, c->dst, byte, c->width);
}

static bool is_pinned(const lw_access *a) { return a->block && a->block->kind == LW_PINNED; }

static aclError perform_on_pinned(const lw_queue *q, const lw_copy *c, int byte,
                                  const lw_access *sides, const lw_timeline *timeline,
                                  uint64_t tick)
{
    const lw_access *first = &sides[is_pinned(&sides[0]) ? 0 : 1],
                    *last = &sides[is_pinned(&sides[1]) ? 1 : 0];
    for (const lw_access *a = first; a <= last; a++)
        LW_TRY(lw_make_way_in_pinned(a, timeline));
    for (const lw_access *a = first; a <= last; a++)
        lw_open_pinned(a);
    aclError status = perform(q, c, byte);
    if (!status && !q->at_once)
        status = lw_drain(q);
    for (const lw_access *a = first; a <= last && !status; a++)
        status = lw_watch_pinned(a, timeline, tick);
    for (const lw_access *a = first; a <= last; a++)
        lw_close_pinned(a);
    return status;
}

/* The lock is held throughout if pinned pages have to be opened, and let go for any other copy,
 * whose host side may fault. A fill is a copy with no source. */
static aclError transfer(lw_queue q, lw_handle *stream, lw_copy c, lw_access *sides, int byte)
{
    lw_timeline *timeline = NULL;
    LW_TRY(lw_timeline_of(q.where, stream, &timeline));
    for (int i = 0; i < 2; i++)
        if (sides[i].block)
            LW_TRY(vet(&sides[i], timeline, true));
    const uint64_t tick = lw_next_tick(timeline);
    for (int i = 0; i < 2; i++) {
        const lw_block *b = sides[i].block;
        if (b)
            LW_TRY(note(&sides[i], timeline, tick));
        if (is_on_device(b) && q.device == lw_host && b->device != lw_host)
            q = (lw_queue){q.where, b->device, NULL, true};
    }
    c.dst = sides[1].block ? sides[1].block->real + sides[1].extent.low : c.dst;
    c.src = sides[0].block ? sides[0].block->real + sides[0].extent.low : c.src;

    aclError status = ACL_SUCCESS;
    if (is_pinned(&sides[0]) || is_pinned(&sides[1])) {
        status = perform_on_pinned(&q, &c, byte, sides, timeline, tick);
    } else {
        lw_check_unlock(ACL_SUCCESS);
        status = perform(&q, &c, byte);
        lw_check_lock();
    }
    /* A copy from or to ordinary host memory returns only when the stream has done it. */
    if (status || !timeline || !c.src || (sides[0].block && sides[1].block))
        return status;
    lw_complete(timeline);
    return lw_retire_transfers(q.where);
}

aclError lw_check_copy(const lw_queue *q, lw_handle *stream, const lw_copy *c, aclrtMemcpyKind kind,
                       bool in_2d)
{
    lw_check_lock();
    lw_access sides[2];
    set_side(&sides[0], q->where, "src", false, c->src, c->src_pitch, c);
    set_side(&sides[1], q->where, "dst", true, c->dst, c->dst_pitch, c);
    const bool on_the_host = !is_on_device(sides[0].block) && !is_on_device(sides[1].block);
    if (in_2d && (on_the_host || kind == ACL_MEMCPY_HOST_TO_HOST))
        return lw_check_unlock(LW_MISUSE(
            ACL_ERROR_INVALID_PARAM, q->where,
            "%s, but a 2-D copy cannot go from host to host; copy each row with aclrtMemcpy",
            on_the_host ? "dst and src are host pointers" : "kind is ACL_MEMCPY_HOST_TO_HOST"));
    /* The addresses decide the direction, so a wrong kind matters only if neither is the device's. */
    if (kind != ACL_MEMCPY_HOST_TO_HOST && kind != ACL_MEMCPY_DEFAULT && on_the_host) {
        bool inwards = kind != ACL_MEMCPY_DEVICE_TO_HOST;
        return lw_check_unlock(
            FINDING(q->where,
                    "%s is %p, a host pointer and not device memory as kind says; allocate with "
                    "aclrtMalloc, or use ACL_MEMCPY_HOST_TO_HOST",
                    inwards ? "dst" : "src", inwards ? (const void *)c->dst : c->src));
    }
    return lw_check_unlock(transfer(*q, stream, *c, sides, 0));
}

aclError lw_check_fill(const lw_queue *q, lw_handle *stream, void *to, int byte, size_t size)
{
    lw_check_lock();
    lw_copy c = {to, size, NULL, size, size, 1};
    lw_access sides[2];
    sides[0].block = NULL;
    set_side(&sides[1], q->where, "devPtr", true, to, size, &c);
    if (!sides[1].block)
        return lw_check_unlock(
            FINDING(q->where,
                    "devPtr is %p, a host pointer and not device memory; allocate with aclrtMalloc "
                    "or aclrtMallocHost, or use memset",
                    to));
    return lw_check_unlock(transfer(*q, stream, c, sides, byte));
}
