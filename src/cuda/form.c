/* How a plan is spread over a grid. */
#include "cuda/form.h"

#include <stdlib.h>
#include <string.h>

enum {
    ACCESS_BYTES = 16,
    BYTES_IN_FLIGHT = 32, /* for each thread: what keeps memory busy at half of full occupancy */
    MOST_ELEMENTS = 16,   /* for each thread */
    MOST_UNROLLED_COST = 320,
    MOST_INLINED_COST = 640,
    SHARED_BYTES = 40 << 10,
    LEAST_TURNED = 12 /* along both axes; a smaller tile would leave most threads idle */
};

static int64_t ceiling_of(int64_t a, int64_t b) { return (a + b - 1) / b; }

static bool is_aligned(const lw_plan *plan, const lw_operand *o, int from_axis, int size)
{
    uint64_t bits = (uintptr_t)o->data;
    for (int axis = from_axis; axis < plan->rank; axis++)
        bits |= (uint64_t)o->strides[axis];
    return !(bits & ((uint64_t)size - 1));
}

static bool is_turned(const lw_plan *plan, int operand)
{
    const lw_operand *o = &plan->operands[operand];
    return operand < plan->input_count && plan->rank > 1 && o->strides[1] &&
           llabs(o->strides[1]) < llabs(o->strides[0]);
}

lw_cuda_access lw_access_to(const lw_plan *plan, const lw_form *form, int operand)
{
    const lw_operand *o = &plan->operands[operand];
    const int size = lw_size_of(o->type);
    if (o->constant)
        return LW_AS_CONSTANT;
    if (form->counting && operand < plan->input_count)
        return LW_AS_COUNTED;
    if (!is_aligned(plan, o, 0, size))
        return LW_AS_LOOSE;
    if (form->tile && is_turned(plan, operand))
        return LW_AS_TURNED;
    if (o->strides[0] == size && is_aligned(plan, o, 1, size * form->width))
        return LW_AS_RUN;
    return o->strides[0] || operand >= plan->input_count ? LW_AS_STRIDED : LW_AS_SAME;
}

static bool needs_wide_indices(const lw_plan *plan)
{
    const int64_t limit = (int64_t)1 << 30;
    bool wide = plan->count > limit;
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        int64_t span = 0;
        for (int axis = 0; axis < plan->rank; axis++)
            span += llabs(o->strides[axis]) * (plan->dims[axis] - 1);
        wide |= span > INT32_MAX - 4096;
    }
    return wide;
}

static int tile_for(const lw_plan *plan)
{
    int turned_bytes = 0;
    for (int i = 0; i < plan->input_count; i++)
        turned_bytes += is_turned(plan, i) ? (lw_size_of(plan->operands[i].type) + 1) / 2 * 2 : 0;
    if (!turned_bytes || plan->dims[0] < LEAST_TURNED || plan->dims[1] < LEAST_TURNED)
        return 0;
    const bool large = plan->dims[0] > 32 && plan->dims[1] > 32;
    return large && turned_bytes <= 4 ? 64 : turned_bytes <= SHARED_BYTES / (32 * 36) ? 32 : 0;
}

lw_form lw_form_of(const lw_plan *plan)
{
    int cost = 0, widest = 1, read = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        cost += lw_cost_of_step(s);
    for (int i = 0; i < lw_operands_in(plan); i++) {
        const int size = plan->operands[i].strides[0] ? lw_size_of(plan->operands[i].type) : 0;
        widest = size > widest ? size : widest;
        read += i < plan->input_count ? size : 0;
    }
    cost += lw_operands_in(plan);
    lw_form form = {.rank = plan->rank,
                    .chunks = 1,
                    .tile = tile_for(plan),
                    .wide = needs_wide_indices(plan),
                    .outlined = cost > MOST_INLINED_COST};

    /* Only the last chunk of a single axis may be a short one. */
    for (form.width = form.tile ? 1 : ACCESS_BYTES / widest; form.width > 1; form.width /= 2)
        if (form.width * cost <= MOST_UNROLLED_COST &&
            (plan->rank == 1 || plan->dims[0] % form.width == 0) &&
            lw_access_to(plan, &form, plan->input_count) == LW_AS_RUN)
            break;
    for (int elements = 2 * form.width;
         form.chunks < 4 && elements <= MOST_ELEMENTS && elements * cost <= MOST_UNROLLED_COST &&
         (form.tile || elements * read <= BYTES_IN_FLIGHT);
         elements *= 2)
        form.chunks *= 2;
    return form;
}

/* n / count is (mulhi(n, magic) + n) >> shift, for n below half the index's range. */
static uint64_t *pack_axis(uint64_t *words, int64_t count, int bits)
{
    const int shift = count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
    const __uint128_t excess = ((uint64_t)1 << shift) - (uint64_t)count;
    *words++ = (uint64_t)count;
    *words++ = (uint64_t)((excess << bits) / (uint64_t)count) + 1;
    *words++ = (uint64_t)shift;
    return words;
}

int64_t lw_pack_arguments(const lw_plan *plan, const lw_form *form, uint64_t *words)
{
    uint64_t *at = words + 3;
    int64_t pieces = 1; /* whole chunks, or tiles */
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t dim = plan->dims[axis];
        const int64_t count = form->tile && axis < 2 ? ceiling_of(dim, form->tile)
                              : axis                 ? dim
                                                     : dim >> __builtin_ctz((unsigned)form->width);
        pieces *= count;
        at = pack_axis(at, axis + 1 < plan->rank ? count : 1, form->wide ? 64 : 32);
    }
    words[0] = (uint64_t)pieces;
    words[1] = (uint64_t)plan->dims[0];
    words[2] = (uint64_t)(plan->rank > 1 ? plan->dims[1] : 1);
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        at[0] = (uintptr_t)o->data;
        at[1] = 0;
        if (o->constant)
            memcpy(at, o->data, (size_t)lw_size_of(o->type));
        at += 2;
        for (int axis = 0; axis < plan->rank; axis++)
            *at++ = (uint64_t)o->strides[axis];
    }
    return form->tile ? pieces
                      : ceiling_of(pieces ? pieces : 1, (int64_t)LW_BLOCK_THREADS * form->chunks);
}
