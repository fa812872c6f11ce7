#include "cpu/tiling.h"

#include <stdlib.h>

#include "runtime/host.h"

enum {
    GRANULE = 64, /* elements; whole lines and whole blocks of vectors in any dtype */
    /* Bytes for all of a tile's values. A transposed operand needs more than the first-level cache
     * to have long runs both ways, the more so if it comes from memory. */
    TILE_BYTES = 28 << 10,
    STREAMED_TILE_BYTES = 20 << 10,
    TURNED_TILE_BYTES = 64 << 10,
    STREAMED_TURNED_TILE_BYTES = 256 << 10,
    SECOND_LEVEL_BYTES = 768 << 10 /* past which data comes at half the speed */
};

static int64_t ceiling_of(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t lw_estimate_nanoseconds(const lw_plan *plan, const lw_kernels *kernels)
{
    int64_t byte_cycles = 0; /* cycles for 64 elements */
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const bool is_narrow = lw_size_of(s->type) < 4 && !lw_is(s->type, LW_HALVES);
        byte_cycles += (int64_t)lw_cost_of_step(s) * (is_narrow ? lw_size_of(s->type) : 4);
    }
    byte_cycles *= kernels->slowdown;
    int64_t moved = 0;
    for (int i = 0; i < plan->input_count + plan->output_count; i++) {
        const lw_operand *o = &plan->operands[i];
        moved += o->strides[0] == 0 ? 0 : o->strides[0] == lw_size_of(o->type) ? o->strides[0] : 32;
    }
    int64_t blocks = plan->count < (int64_t)1 << 40 ? plan->count / 64 : (int64_t)1 << 34;
    return blocks * (byte_cycles + moved * (blocks * moved > SECOND_LEVEL_BYTES / 64 ? 2 : 1)) / 4;
}

/* The bytes of all operands, of which none counts for more than the limit. */
static size_t footprint(const lw_plan *plan, size_t limit)
{
    size_t bytes = 0;
    for (const lw_operand *o = plan->operands;
         o < plan->operands + plan->input_count + plan->output_count; o++) {
        size_t size = (size_t)lw_size_of(o->type);
        for (int axis = 0; axis < plan->rank; axis++)
            size *= o->strides[axis] ? (size_t)plan->dims[axis] : 1;
        bytes += size < limit ? size : limit;
    }
    return bytes;
}

bool lw_is_near(const lw_plan *plan)
{
    return footprint(plan, SECOND_LEVEL_BYTES) < SECOND_LEVEL_BYTES;
}

bool lw_should_stream(const lw_plan *plan)
{
    static atomic_size_t cache_size;
    const lw_operand *out = &plan->operands[plan->input_count];
    if (plan->count < 1 << 16 || plan->in_place || out->strides[0] != lw_size_of(out->type))
        return false;
    if (!cache_size)
        cache_size = lw_cache_size("");
    /* A page that has never been touched is cleared on the first write, which leaves it in the cache. */
    return footprint(plan, cache_size) >= cache_size &&
           lw_is_resident(out->data +
                          out->strides[plan->rank - 1] * (plan->dims[plan->rank - 1] / 2));
}

static bool is_turned(const lw_plan *plan)
{
    for (int i = 0; plan->rank > 1 && i < plan->input_count + plan->output_count; i++) {
        const int64_t *strides = plan->operands[i].strides;
        if (strides[1] && llabs(strides[1]) < llabs(strides[0]))
            return true;
    }
    return false;
}

bool lw_is_uniform(const lw_tiling *t, int operand)
{
    bool uniform = operand < t->plan->input_count;
    for (int axis = 0; uniform && axis < t->box_rank; axis++)
        uniform = t->plan->operands[operand].strides[axis] == 0;
    return uniform;
}

bool lw_is_staged(const lw_tiling *t, int operand)
{
    const lw_plan *plan = t->plan;
    const lw_operand *o = &plan->operands[operand];
    if (operand >= plan->input_count &&
        ((t->streaming && o->reread) || (plan->in_place && plan->output_count > 1)))
        return true;
    int64_t expected = lw_size_of(o->type);
    for (int axis = 0; axis < t->box_rank; expected *= plan->dims[axis++])
        if (o->strides[axis] != expected || (axis && t->extents[axis - 1] != plan->dims[axis - 1]))
            return true;
    return false;
}

/* Fills a box of about `room` elements, from axis 0 outwards, at most `widest` along axis 0. */
static void cut(lw_tiling *t, int64_t room, int64_t widest)
{
    const lw_plan *plan = t->plan;
    const lw_operand *out = &plan->operands[plan->input_count];
    t->capacity = t->tile_count = t->box_rank = 1;
    t->skewed = plan->dims[0] > widest && out->strides[0] == lw_size_of(out->type);
    for (int axis = 0; axis < plan->rank; axis++) {
        int64_t dim = plan->dims[axis], fits = axis ? room / t->capacity : widest;
        int64_t extent = dim <= fits      ? dim
                         : fits > GRANULE ? fits / GRANULE * GRANULE
                         : fits > 16      ? fits / 16 * 16
                                          : fits;
        t->extents[axis] = extent = extent > 1 ? extent : 1;
        t->tiles[axis] =
            ceiling_of(dim + (!axis && t->skewed ? LINE / out->strides[0] - 1 : 0), extent);
        t->tile_count *= t->tiles[axis];
        t->capacity *= extent;
        if (extent > 1)
            t->box_rank = axis + 1;
        if (axis && extent < dim)
            room = 0;
    }
}

void lw_choose_tiling(lw_tiling *t, const lw_plan *plan, const lw_kernels *kernels)
{
    t->plan = plan;
    t->kernels = kernels;
    t->streaming = lw_should_stream(plan);
    t->near = lw_is_near(plan);
    t->register_size = 1;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        if (s->target >= plan->input_count + plan->output_count &&
            lw_size_of(s->result) > t->register_size)
            t->register_size = lw_size_of(s->result);

    int64_t bytes = (int64_t)plan->register_count * t->register_size;
    int widest_item = 1;
    for (int i = 0; i < plan->input_count + plan->output_count; i++) {
        int size =
            plan->operands[i].strides[0] || plan->rank > 1 ? lw_size_of(plan->operands[i].type) : 0;
        widest_item = size > widest_item ? size : widest_item;
        bytes += size;
    }
    bool turned = is_turned(plan);
    int64_t room = (!turned        ? (t->streaming ? STREAMED_TILE_BYTES : TILE_BYTES)
                    : t->streaming ? STREAMED_TURNED_TILE_BYTES
                                   : TURNED_TILE_BYTES) /
                   bytes;
    /* Then what a kernel reads ahead is the next tile, which arrives during the other steps. */
    if (t->streaming && !turned && room > LW_AHEAD / widest_item)
        room = LW_AHEAD / widest_item;
    room = room > GRANULE ? room / GRANULE * GRANULE : GRANULE;
    int64_t widest = room;
    /* A transposed operand wants runs along axis 1 as long as the others' along axis 0. */
    while (turned && widest > GRANULE && room / widest < plan->dims[1] &&
           room / widest < widest / 2)
        widest = ceiling_of(widest / 2, GRANULE) * GRANULE;
    cut(t, room, widest);
    t->bare_copy = plan->step_count == 1 && lw_only_moves(plan->steps) && t->box_rank <= 2 &&
                   !t->streaming && !plan->in_place;
}
