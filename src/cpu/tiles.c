/* Runs a plan, tile by tile. */
#include <string.h>

#include "cpu/indexer.h"
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/tiling.h"

typedef struct {
    int64_t corner[LW_MAX_RANK], extents[LW_MAX_RANK], count;
} box;

/* One thread's view of an operand. */
typedef struct {
    char *buffer;    /* NULL if it is not staged */
    char *origin;    /* the tile's corner in the caller's memory */
    bool loaded;     /* the buffer holds the box at origin */
    int64_t uniform; /* the value of a counted input that is not staged */
} window;

/* What one thread works with. */
typedef struct {
    window *windows;
    char **data; /* where the routine finds each operand's part of the tile */
    char *scratch;
    box box;
} worker;

static size_t buffer_size(const lw_tiling *t, int operand)
{
    if (!lw_is_staged(t, operand))
        return 0;
    return lw_whole_lines((size_t)(t->capacity * lw_size_of(t->plan->operands[operand].type)));
}

static bool prepare_worker(const lw_tiling *t, worker *w)
{
    const int count = lw_operands_in(t->plan);
    const size_t tables = lw_whole_lines((size_t)count * (sizeof(window) + sizeof(char *)));
    size_t size = tables + lw_routine_scratch(t->routine);
    for (int i = 0; i < count; i++)
        size += buffer_size(t, i);
    char *next = lw_scratch(size);
    if (!next)
        return false;
    w->windows = (window *)next;
    w->data = (char **)(w->windows + count);
    next += tables;
    for (int i = 0; i < count; i++) {
        const size_t own = buffer_size(t, i);
        w->windows[i] = (window){.buffer = own ? next : NULL};
        next += own;
    }
    if (t->only_moves)
        w->windows[1].buffer = w->windows[0].buffer;
    w->scratch = next;
    for (int axis = 0; axis < t->plan->rank; axis++)
        w->box.extents[axis] = 0;
    return true;
}

/* A move takes two axes of the box: along its rows, and from row to row. Those are the first two,
 * unless they hold so few elements that a call is better spent on the longest. */
static int axis_to_move_along(const lw_tiling *t, const box *b, const lw_operand *o)
{
    enum { FEW = 48 };
    if (t->box_rank <= 2)
        return 0;
    const int64_t plane = b->extents[0] * b->extents[1], size = lw_size_of(o->type);
    const bool is_dense = o->strides[0] == size && o->strides[1] == size * b->extents[0];
    if (plane > FEW || (is_dense && plane * size >= LINE))
        return 0;
    int longest = 2;
    for (int axis = 3; axis < t->box_rank; axis++)
        longest = b->extents[axis] > b->extents[longest] ? axis : longest;
    return b->extents[longest] > plane ? longest : 0;
}

static void move_plane(const lw_tiling *t, const lw_operand *o, const lw_area *far,
                       const lw_area *near, int64_t width, int64_t height, bool inwards)
{
    const int size = lw_size_of(o->type);
    if (far->pitch == far->stride * width && near->pitch == near->stride * width) {
        width *= height;
        height = 1;
    }
    const bool streams = t->mode == LW_STREAMING && far->stride == size && near->stride == size &&
                         width * size >= (int64_t)2 * LINE;
    if (inwards)
        lw_load(t->kernels, o, near, far, width, height);
    else if (!streams)
        t->kernels->move(far, near, width, height, size);
    else
        for (int64_t row = 0; row < height; row++)
            t->kernels->stream(far->data + row * far->pitch, near->data + row * near->pitch,
                               (size_t)(width * size));
}

/* Copies a tile between an operand and its buffer, two axes at a time. */
static void exchange(const lw_tiling *t, const box *b, const lw_operand *o, const window *v,
                     bool inwards)
{
    const int size = lw_size_of(o->type), rank = t->box_rank;
    int64_t dense[LW_MAX_RANK + 1], index[LW_MAX_RANK];
    dense[0] = size;
    for (int axis = 0; axis < rank; axis++) {
        dense[axis + 1] = dense[axis] * b->extents[axis];
        index[axis] = 0;
    }
    const int along = axis_to_move_along(t, b, o), across = along ? 0 : 1;
    lw_area far = {v->origin, o->strides[along], rank > 1 ? o->strides[across] : 0};
    lw_area near = {v->buffer, dense[along], dense[across]};
    for (int axis = 0; axis < rank;) {
        move_plane(t, o, &far, &near, b->extents[along], rank > 1 ? b->extents[across] : 1,
                   inwards);
        /* Count on through the other axes, as an odometer does. */
        for (axis = 0; axis < rank; axis++) {
            if (axis == along || axis == across)
                continue;
            const bool wraps = index[axis] == b->extents[axis] - 1;
            const int64_t change = wraps ? -index[axis] : 1;
            index[axis] += change;
            far.data += change * o->strides[axis];
            near.data += change * dense[axis];
            if (!wraps)
                break;
        }
    }
}

/* Finds the tile's corner and extents, and says whether the extents changed. */
static bool locate(const lw_tiling *t, const int64_t *tile, box *b)
{
    int64_t *corner = b->corner;
    const lw_plan *plan = t->plan;
    const lw_operand *out = &plan->operands[plan->input_count];
    uintptr_t row = (uintptr_t)out->data;
    bool changed = false;
    b->count = 1;
    for (int axis = plan->rank; axis-- > 0;) {
        int64_t start = tile[axis] * t->extents[axis];
        if (axis == 0 && t->skewed)
            start -= (int64_t)(row % LINE) >> __builtin_ctzll((uint64_t)out->strides[0]);
        int64_t end = start + t->extents[axis] < plan->dims[axis] ? start + t->extents[axis]
                                                                  : plan->dims[axis];
        corner[axis] = start > 0 ? start : 0;
        row += (uintptr_t)(corner[axis] * out->strides[axis]);
        changed |= b->extents[axis] != end - corner[axis];
        b->extents[axis] = end - corner[axis];
        b->count *= b->extents[axis];
    }
    return changed;
}

/* Points each operand at the tile. A staged input is gathered unless its buffer already holds the
 * same elements, as that of a broadcast one often does. */
static void open_windows(const lw_tiling *t, worker *w)
{
    const lw_plan *plan = t->plan;
    for (int i = 0; i < lw_operands_in(plan); i++) {
        const lw_operand *o = &plan->operands[i];
        window *v = &w->windows[i];
        char *origin = o->data;
        for (int axis = 0; axis < plan->rank; axis++)
            origin += w->box.corner[axis] * o->strides[axis];
        const bool is_there = v->loaded && origin == v->origin;
        v->origin = origin;
        w->data[i] = v->buffer ? v->buffer : origin;
        if (o->counted && !v->buffer) {
            v->uniform = lw_counted_at(o, origin);
            w->data[i] = (char *)&v->uniform;
        }
        if (v->buffer && i < plan->input_count && !is_there && !t->bare_copy) {
            exchange(t, &w->box, o, v, true);
            v->loaded = true;
        }
    }
}

static lw_area row_in_window(const lw_tiling *t, const worker *w, int operand, int64_t row)
{
    const int64_t *strides = t->plan->operands[operand].strides;
    const int64_t pitch = t->box_rank > 1 ? strides[1] : 0;
    return (lw_area){w->windows[operand].origin + row * pitch, strides[0], pitch};
}

/* How many outputs, from this one on, are the channels of the same dense pixels; else 1. */
static int channels_from(const lw_tiling *t, int output)
{
    const lw_plan *plan = t->plan;
    const lw_operand *first = &plan->operands[output];
    const int64_t size = lw_size_of(first->type), channels = first->strides[0] / size;
    if (channels < 2 || channels > lw_operands_in(plan) - output)
        return 1;
    for (int axis = 2; axis < t->box_rank; axis++) /* all rows must lie at one pitch */
        if (first->strides[axis] != first->strides[axis - 1] * plan->dims[axis - 1])
            return 1;
    for (int c = 1; c < channels; c++)
        if (first[c].type != first->type || first[c].data != first->data + c * size ||
            memcmp(first[c].strides, first->strides, (size_t)plan->rank * sizeof(int64_t)) != 0)
            return 1;
    return (int)channels;
}

/* Alone, a channel would be scattered an element at a time. Their buffers are evenly spaced. */
static void deliver_channels(const lw_tiling *t, const worker *w, int output, int channels)
{
    const int size = lw_size_of(t->plan->operands[output].type);
    const window *v = &w->windows[output];
    const lw_area rows = row_in_window(t, w, output, 0);
    const int64_t width =
        rows.pitch == rows.stride * w->box.extents[0] ? w->box.count : w->box.extents[0];
    for (int64_t row = 0; row * width < w->box.count; row++) {
        const lw_area first = row_in_window(t, w, output, row);
        t->kernels->move(&(lw_area){first.data, first.stride, size},
                         &(lw_area){v->buffer + row * width * size, size, v[1].buffer - v->buffer},
                         width, channels, size);
    }
}

static void deliver_outputs(const lw_tiling *t, const worker *w)
{
    const lw_plan *plan = t->plan;
    for (int i = plan->input_count, channels = 1; i < lw_operands_in(plan); i += channels) {
        channels = channels_from(t, i);
        if (channels > 1)
            deliver_channels(t, w, i, channels);
        else if (w->windows[i].buffer)
            exchange(t, &w->box, &plan->operands[i], &w->windows[i], false);
    }
}

static void run_tile(const lw_tiling *t, worker *w, const int64_t *tile)
{
    const lw_plan *plan = t->plan;
    const box *b = &w->box;
    const bool reshaped = locate(t, tile, &w->box);
    for (int i = 0; reshaped && i < plan->input_count; i++)
        w->windows[i].loaded = false;
    if (b->count <= 0) /* a skewed row may need one tile fewer than the others */
        return;
    open_windows(t, w);
    const int64_t width = b->extents[0], height = t->box_rank > 1 ? b->extents[1] : 1;
    if (t->bare_copy) {
        const lw_area to = row_in_window(t, w, 1, 0), from = row_in_window(t, w, 0, 0);
        t->kernels->move(&to, &from, width, height, lw_size_of(plan->operands->type));
        return;
    }
    if (t->bare_step) {
        const lw_step *s = plan->steps;
        for (int64_t row = 0; row < height; row++)
            t->bare_step((lw_area[]){row_in_window(t, w, s->target, row),
                                     row_in_window(t, w, s->arguments[0], row),
                                     row_in_window(t, w, s->arguments[1], row)},
                         width);
        return;
    }
    if (!t->only_moves)
        lw_run_routine(t->routine, w->data, NULL, (size_t)b->count, 1, t->mode, w->scratch);
    deliver_outputs(t, w);
}

static void run_tiles(const void *job, lw_seat *seat)
{
    const lw_tiling *t = job;
    worker w;
    if (!prepare_worker(t, &w))
        return;
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);) {
        int64_t tile[LW_MAX_RANK] = {0}, rest = next;
        for (int axis = 0; axis < t->plan->rank; rest /= t->tiles[axis++])
            tile[axis] = rest % t->tiles[axis];
        for (; next < end; next++) {
            run_tile(t, &w, tile);
            for (int axis = 0; axis < t->plan->rank && ++tile[axis] == t->tiles[axis]; axis++)
                tile[axis] = 0;
        }
    }
    if (t->mode == LW_STREAMING)
        t->kernels->end_streaming();
}

bool lw_run_tiled(const lw_tiling *t)
{
    worker w;
    /* Another thread may do without, but this one must finish the job. */
    if (!prepare_worker(t, &w))
        return false;
    lw_share(t->tile_count, lw_estimate_nanoseconds(t->plan, t->kernels), run_tiles, t);
    return true;
}
