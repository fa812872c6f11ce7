/* Runs a plan, tile by tile. */
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/tiling.h"

/* One thread's view of an operand or register. */
typedef struct {
    char *data;   /* where the steps find the current tile */
    char *buffer; /* NULL if that is the caller's memory */
    char *origin; /* the tile's corner in the caller's memory */
    bool uniform; /* the same throughout any one tile */
    bool loaded;  /* buffer holds the tile at origin, unless the box has changed since */
} value;

typedef struct {
    int64_t corner[LW_MAX_RANK], extents[LW_MAX_RANK], count;
} box;

static size_t buffer_size(const lw_tiling *t, int index)
{
    bool is_operand = index < lw_operands_in(t->plan);
    if (is_operand && !lw_is_staged(t, index))
        return 0;
    return lw_whole_lines(
        (size_t)(is_operand && lw_is_uniform(t, index) ? LW_PATTERN : t->capacity) *
        (size_t)(is_operand ? lw_size_of(t->plan->operands[index].type) : t->register_size));
}

static value *prepare_values(const lw_tiling *t)
{
    int count = lw_operands_in(t->plan) + t->plan->register_count;
    size_t used = lw_whole_lines((size_t)count * sizeof(value)), size = used;
    for (int i = 0; i < count; i++)
        size += buffer_size(t, i);
    char *scratch = lw_scratch(size);
    value *values = (value *)scratch;
    for (int i = 0; scratch && i < count; i++) {
        size_t own = buffer_size(t, i);
        char *buffer = own ? scratch + used : NULL;
        values[i] = (value){.data = buffer, .buffer = buffer, .uniform = lw_is_uniform(t, i)};
        used += own;
    }
    return values;
}

static lw_rows rows_of(const lw_tiling *t, const lw_operand *o, const value *v)
{
    return (lw_rows){v->origin, o->strides[0], t->box_rank > 1 ? o->strides[1] : 0};
}

/* Copies a tile between an operand and its buffer, two axes at a time. */
static void exchange(const lw_tiling *t, const box *b, const lw_operand *o, const value *v,
                     bool inwards)
{
    int size = lw_size_of(o->type);
    int64_t width = b->extents[0], height = t->box_rank > 1 ? b->extents[1] : 1, index[LW_MAX_RANK];
    lw_rows far = rows_of(t, o, v), near = {v->data, size, width * size};
    if (far.pitch == far.step * width) {
        width *= height;
        height = 1;
    }
    for (int axis = 2; axis < t->box_rank; axis++)
        index[axis] = 0;
    for (;; near.data += width * height * size) {
        if (inwards)
            t->kernels->move(near, far, width, height, size);
        else if (!t->streaming || far.step != size || width * size < (int64_t)2 * LINE)
            t->kernels->move(far, near, width, height, size);
        else
            for (int64_t row = 0; row < height; row++)
                t->kernels->stream(far.data + row * far.pitch, near.data + row * near.pitch,
                                   (size_t)(width * size));
        int axis = 2;
        for (; axis < t->box_rank && ++index[axis] == b->extents[axis]; index[axis++] = 0)
            far.data -= (b->extents[axis] - 1) * o->strides[axis];
        if (axis >= t->box_rank)
            return;
        far.data += o->strides[axis];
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

/* An input whose tile is where it was, as a broadcast one's often is, is not fetched again. */
static void fetch(const lw_tiling *t, const box *b, const lw_operand *o, value *v)
{
    if (v->uniform)
        t->kernels->spread(v->buffer, v->origin, lw_size_of(o->type));
    else
        exchange(t, b, o, v, true);
    v->loaded = true;
}

static void run_tile(const lw_tiling *t, value *values, const int64_t *tile, box *b)
{
    const lw_plan *plan = t->plan;

    bool reshaped = locate(t, tile, b);
    for (int i = 0; i < lw_operands_in(plan); i++) {
        value *v = &values[i];
        v->loaded &= v->uniform || !reshaped;
        if (b->count <= 0) /* a skewed row may need one tile fewer than the others */
            continue;
        char *origin = plan->operands[i].data;
        for (int axis = 0; axis < plan->rank; axis++)
            origin += b->corner[axis] * plan->operands[i].strides[axis];
        v->loaded &= origin == v->origin;
        v->origin = origin;
        if (!v->buffer)
            v->data = origin;
        else if (i < plan->input_count && !v->loaded && !t->bare_copy)
            fetch(t, b, &plan->operands[i], v);
    }
    if (b->count <= 0)
        return;
    if (t->bare_copy) {
        t->kernels->move(rows_of(t, &plan->operands[1], &values[1]),
                         rows_of(t, plan->operands, values), b->extents[0],
                         t->box_rank > 1 ? b->extents[1] : 1, lw_size_of(plan->operands->type));
        return;
    }
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const void *in[LW_MAX_ARITY];
        value *target = &values[s->target], *first = &values[s->arguments[0]];
        lw_mode mode = t->streaming && !target->buffer ? LW_STREAMING : 0;
        bool buffered = true;
        for (int a = 0; a < LW_MAX_ARITY; a++) {
            in[a] = values[s->arguments[a]].data;
            mode |= (lw_mode)values[s->arguments[a]].uniform << a;
            buffered &= values[s->arguments[a]].buffer != NULL;
        }
        mode |= buffered || t->near ? LW_NEAR : 0;
        /* A copy from one buffer to another can send on the first.  */
        if (lw_only_moves(s) && target->buffer && first->buffer && !first->uniform)
            target->data = first->data;
        else
            lw_run_step(t->kernels, s, target->data, in, (size_t)b->count, mode);
    }
    for (int i = plan->input_count; i < lw_operands_in(plan); i++)
        if (values[i].buffer)
            exchange(t, b, &plan->operands[i], &values[i], false);
}

static void run_tiles(const void *job, lw_seat *seat)
{
    const lw_tiling *t = job;
    value *values = prepare_values(t);
    box b = {.count = 0};
    for (int64_t next = 0, end = 0; values && lw_claim(seat, &next, &end);) {
        int64_t tile[LW_MAX_RANK] = {0}, rest = next;
        for (int axis = 0; axis < t->plan->rank; rest /= t->tiles[axis++])
            tile[axis] = rest % t->tiles[axis];
        for (; next < end; next++) {
            run_tile(t, values, tile, &b);
            for (int axis = 0; axis < t->plan->rank && ++tile[axis] == t->tiles[axis]; axis++)
                tile[axis] = 0;
        }
    }
    if (t->streaming)
        t->kernels->end_streaming();
}

bool lw_run_tiled(const lw_plan *plan, const lw_kernels *kernels)
{
    lw_tiling t;
    lw_choose_tiling(&t, plan, kernels);
    if (!prepare_values(&t)) /* a worker may do without, but the caller must be able to finish */
        return false;
    lw_share(t.tile_count, lw_estimate_nanoseconds(plan, kernels), run_tiles, &t);
    return true;
}
