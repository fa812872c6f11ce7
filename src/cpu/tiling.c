#include "cpu/tiling.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/host.h"

enum {
    GRANULE = 64, /* elements; whole lines and whole blocks of vectors in any dtype */
    /* Elements in a row: the fewest that are worth a call, and enough to make its ends negligible. */
    SHORTEST_ROW = 128,
    LONG_ROW = 1024,
    LONG_LONE_ROW = 256,
    MANY_ROWS = 32,
    /* Bytes for all of a tile's operands. A transposed operand needs more than the first-level cache
     * to have long runs both ways, the more so if it comes from memory. */
    TILE_BYTES = 28 << 10,
    STREAMED_TILE_BYTES = 20 << 10,
    TURNED_TILE_BYTES = 64 << 10,
    STREAMED_TURNED_TILE_BYTES = 256 << 10,
    /* With many operands, a tile outgrows those rather than be too short for the kernels' loops. */
    SMALL_TILE = 512,
    MOST_TILE_BYTES = 256 << 10,
    SECOND_LEVEL_BYTES = 768 << 10 /* past which data comes at half the speed */
};

static bool is_contiguous(const lw_operand *o) { return o->strides[0] == lw_size_of(o->type); }

static bool has_counted_input(const lw_plan *plan)
{
    bool has = false;
    for (const lw_operand *o = plan->operands; o < plan->operands + plan->input_count; o++)
        has |= o->counted;
    return has;
}

int64_t lw_estimate_nanoseconds(const lw_plan *plan, const lw_kernels *kernels)
{
    enum { STRIDED_CYCLES = 32, CYCLES_PER_NANOSECOND = 4 };
    int64_t computing = 0, moving = 0; /* cycles for a block of 64 elements */
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const bool is_narrow = lw_size_of(s->type) < 4 && !lw_is(s->type, LW_HALVES);
        computing += (int64_t)lw_cost_of_step(s) * (is_narrow ? lw_size_of(s->type) : 4);
    }
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++)
        if (o->strides[0] && !o->counted)
            moving += is_contiguous(o) ? o->strides[0] : STRIDED_CYCLES; /* a cycle for each line */
    const int64_t blocks = lw_at_most(plan->count, (int64_t)1 << 40) / 64;
    if (blocks * moving > SECOND_LEVEL_BYTES / LINE)
        moving *= 2;
    return blocks * (computing * kernels->slowdown + moving) / CYCLES_PER_NANOSECOND;
}

/* The bytes of all operands, of which none counts for more than the limit. */
static size_t footprint(const lw_plan *plan, size_t limit)
{
    size_t bytes = 0;
    for (const lw_operand *o = plan->operands;
         o < plan->operands + plan->input_count + plan->output_count; o++) {
        size_t size = o->counted ? 0 : (size_t)lw_size_of(o->type);
        for (int axis = 0; axis < plan->rank; axis++)
            size *= o->strides[axis] ? (size_t)plan->dims[axis] : 1;
        bytes += size < limit ? size : limit;
    }
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        if (s->op == LW_OP_Gather)
            bytes += lw_fewer((size_t)plan->count, limit) * (size_t)lw_size_of(s->result);
    return bytes;
}

bool lw_is_near(const lw_plan *plan)
{
    return footprint(plan, SECOND_LEVEL_BYTES) < SECOND_LEVEL_BYTES;
}

static size_t last_level_bytes(void)
{
    static atomic_size_t size;
    if (!size)
        size = lw_cache_size("");
    return size;
}

bool lw_outgrows_cache(size_t bytes, const lw_plan *plan)
{
    const lw_operand *out = &plan->operands[plan->input_count];
    const int outermost = plan->rank - 1;
    /* A page that has never been touched is cleared on the first write, which leaves it in the cache. */
    return bytes > SECOND_LEVEL_BYTES && bytes >= last_level_bytes() &&
           lw_is_resident(out->data + out->strides[outermost] * (plan->dims[outermost] / 2));
}

bool lw_should_stream(const lw_plan *plan)
{
    const lw_operand *out = &plan->operands[plan->input_count];
    if (plan->count < 1 << 16 || plan->in_place || out->strides[0] != lw_size_of(out->type))
        return false;
    return lw_outgrows_cache(footprint(plan, last_level_bytes()), plan);
}

static bool is_turned(const lw_plan *plan)
{
    for (int i = 0; plan->rank > 1 && i < plan->input_count + plan->output_count; i++) {
        const int64_t *strides = plan->operands[i].strides;
        if (!plan->operands[i].counted && strides[1] && llabs(strides[1]) < llabs(strides[0]))
            return true;
    }
    return false;
}

bool lw_overwrites_inputs(const lw_plan *plan)
{
    if (!plan->in_place || plan->output_count == 1)
        return false;
    const lw_step *const end = plan->steps + plan->step_count;
    for (const lw_step *writer = plan->steps; writer < end; writer++) {
        if (writer->target >= lw_operands_in(plan))
            continue;
        const char *written = plan->operands[writer->target].data;
        for (const lw_step *s = writer + 1; s < end; s++)
            for (const int *a = s->arguments; a < s->arguments + LW_MAX_ARITY; a++)
                if (*a < plan->input_count && plan->operands[*a].data == written)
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
    if (t->straight || t->bare_step || lw_is_uniform(t, operand))
        return false;
    if (o->counted || (operand >= plan->input_count && t->overwrites))
        return true;
    int64_t dense_stride = lw_size_of(o->type);
    for (int axis = 0; axis < t->box_rank; axis++) {
        const bool has_gaps = axis > 0 && t->extents[axis - 1] != plan->dims[axis - 1];
        if (o->strides[axis] != dense_stride || has_gaps)
            return true;
        dense_stride *= plan->dims[axis];
    }
    return false;
}

/* Whether another input has just read the same memory, as the foremost view of a stencil has. */
static bool trails_another(const lw_plan *plan, int input)
{
    const lw_operand *o = &plan->operands[input];
    for (const lw_operand *other = plan->operands; other < plan->operands + plan->input_count;
         other++) {
        const uintptr_t lead = (uintptr_t)other->data - (uintptr_t)o->data;
        if (lead > 0 && lead < SECOND_LEVEL_BYTES / 4 &&
            !memcmp(other->strides, o->strides, (size_t)plan->rank * sizeof *o->strides))
            return true;
    }
    return false;
}

lw_role lw_role_of(const lw_tiling *t, int value)
{
    const lw_plan *plan = t->plan;
    if (value >= lw_operands_in(plan))
        return 0;
    if (value >= plan->input_count)
        return t->mode == LW_STREAMING && !lw_is_staged(t, value) ? LW_KEPT | LW_FAR : LW_KEPT;
    if (lw_is_uniform(t, value))
        return LW_UNIFORM;
    const bool repeats = plan->rank > 1 && plan->operands[value].strides[1] == 0 &&
                         plan->dims[0] * plan->operands[value].strides[0] < SECOND_LEVEL_BYTES / 4;
    const bool is_near = t->mode == LW_NEAR || repeats || lw_is_staged(t, value);
    return is_near || trails_another(plan, value) ? 0 : LW_FAR;
}

/* Whether tiles would take many rows as one, and gather only what is broadcast. A repeated row is
 * gathered just once. A repeated column is gathered for each tile, which pays only if that lets the
 * output stream in whole lines. */
static bool rows_join_cheaply(const lw_tiling *t)
{
    const lw_plan *plan = t->plan;
    bool cheap = plan->dims[1] >= MANY_ROWS;
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        const bool joins = o->strides[1] == o->strides[0] * plan->dims[0];
        const bool is_column = o->strides[0] == 0;
        cheap &= joins || o->strides[1] == 0 || (is_column && t->mode == LW_STREAMING);
    }
    return cheap;
}

static bool is_lone(const lw_tiling *t)
{
    return t->plan->step_count == 1 && t->mode != LW_STREAMING;
}

static bool runs_straight(const lw_tiling *t)
{
    const lw_plan *plan = t->plan;
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++)
        if (o->strides[0] && !is_contiguous(o))
            return false;
    if (t->overwrites || has_counted_input(plan))
        return false;
    if (plan->rank == 1 || plan->dims[0] >= (is_lone(t) ? LONG_LONE_ROW : LONG_ROW))
        return true;
    return plan->dims[0] >= SHORTEST_ROW && !rows_join_cheaply(t);
}

/* All of an axis if it fits, and otherwise a part that is made of whole vectors if it can be. */
static int64_t extent_within(int64_t dim, int64_t most)
{
    if (dim <= most)
        return dim;
    if (most > GRANULE)
        return most / GRANULE * GRANULE;
    return most > 16 ? most / 16 * 16 : lw_at_least(most, 1);
}

/* Fills a box of about `room` elements, from axis 0 outwards, at most `widest` along axis 0. */
static void cut(lw_tiling *t, int64_t room, int64_t widest)
{
    const lw_plan *plan = t->plan;
    const lw_operand *out = &plan->operands[plan->input_count];
    t->capacity = t->tile_count = t->box_rank = 1;
    t->skewed = plan->dims[0] > widest && is_contiguous(out);
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t dim = plan->dims[axis];
        const int64_t extent = extent_within(dim, axis ? room / t->capacity : widest);
        /* A skewed row's first tile starts up to a line before the row does. */
        const int64_t skew = axis == 0 && t->skewed ? LINE / out->strides[0] - 1 : 0;
        t->extents[axis] = extent;
        t->tiles[axis] = lw_ceiling_of(dim + skew, extent);
        t->tile_count *= t->tiles[axis];
        t->capacity *= extent;
        if (extent > 1)
            t->box_rank = axis + 1;
        if (axis && extent < dim) /* the box takes no further axes */
            room = 0;
    }
}

/* The elements that a tile may have. */
static int64_t room_in_tile(const lw_tiling *t, bool turned)
{
    const lw_plan *plan = t->plan;
    int64_t bytes = 0; /* for each element */
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++)
        if (o->strides[0] || plan->rank > 1)
            bytes += lw_size_of(o->type);
    int64_t budget = turned ? TURNED_TILE_BYTES : TILE_BYTES;
    if (t->mode == LW_STREAMING)
        budget = turned ? STREAMED_TURNED_TILE_BYTES : STREAMED_TILE_BYTES;
    bytes = lw_at_least(bytes, 1);
    const int64_t room =
        lw_at_least(budget / bytes, lw_at_most(SMALL_TILE, MOST_TILE_BYTES / bytes));
    return lw_at_least(room / GRANULE, 1) * GRANULE;
}

/* Whether staging would move two elements for each result, one at a time, or scatter the results.
 * Vectors can gather from every second place, or backwards. */
static bool is_slow_to_stage(const lw_plan *plan)
{
    int slow_inputs = 0;
    for (const lw_operand *o = plan->operands; o < plan->operands + plan->input_count; o++)
        slow_inputs += llabs(o->strides[0]) > 2 * (int64_t)lw_size_of(o->type);
    return slow_inputs >= 2 || !is_contiguous(&plan->operands[plan->input_count]);
}

void lw_choose_tiling(lw_tiling *t, const lw_plan *plan, const lw_kernels *kernels)
{
    t->plan = plan;
    t->kernels = kernels;
    t->mode = lw_is_near(plan) ? LW_NEAR : 0;
    if (lw_should_stream(plan))
        t->mode = LW_STREAMING;
    t->overwrites = lw_overwrites_inputs(plan);
    t->bare_step = NULL;
    t->straight = runs_straight(t);
    t->lone = t->straight && is_lone(t);
    if (t->straight) {
        t->box_rank = 1;
        t->capacity = plan->dims[0];
        return;
    }

    const bool turned = is_turned(plan);
    const int64_t room = room_in_tile(t, turned);
    int64_t widest = room;
    /* A transposed operand is contiguous along axis 1, and the others along axis 0. So that all have
     * long runs, the tile narrows until it is about square, or takes in the whole of axis 1. */
    while (turned && widest > GRANULE && room / widest < lw_at_most(plan->dims[1], widest / 2))
        widest = lw_ceiling_of(widest / 2, GRANULE) * GRANULE;
    cut(t, room, widest);

    const bool counts = has_counted_input(plan);
    const bool has_long_rows = !turned && t->box_rank <= 2 && t->extents[0] >= GRANULE;
    if (plan->step_count == 1 && has_long_rows && !counts && is_slow_to_stage(plan))
        t->bare_step = lw_strided_kernel_for(plan->steps);

    /* A copy of bools is more than a move: it turns each into 0 or 1. */
    const lw_step *s = plan->steps;
    const bool copies =
        plan->step_count == 1 && s->op == LW_OP_Cast && s->type == s->result && s->type != LW_BOOL;
    t->only_moves = copies && lw_is_staged(t, 0) && lw_is_staged(t, 1);
    t->bare_copy =
        copies && !counts && t->box_rank <= 2 && t->mode != LW_STREAMING && !plan->in_place;
}
