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

/* For plans of rows. */
enum {
    MOST_ROW_CHUNKS = 8,
    MOST_ROW_BYTES = 64,      /* that a thread loads for one stretch */
    ENOUGH_THREADS = 1 << 17, /* half of what an H100 holds */
    LEAST_CREWS_ACROSS = 8,   /* in a block, so that its loads of f32 use whole 32-byte sectors */
    LONGEST_UNSPLIT = 2 * LW_BLOCK, /* a shorter row does not repay more launches */
    MOST_LEGS = 1024 /* of a row, where the order leaves a choice: one thread joins them all */
};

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
    return operand < plan->input_count && !o->counted && plan->rank > 1 && o->strides[1] &&
           llabs(o->strides[1]) < llabs(o->strides[0]);
}

lw_cuda_access lw_access_to(const lw_plan *plan, const lw_form *form, int operand)
{
    const lw_operand *o = &plan->operands[operand];
    const int size = lw_size_of(o->type);
    if (o->constant)
        return LW_AS_CONSTANT;
    if (o->counted)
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
        int64_t reach = 0;
        for (int axis = 0; axis < plan->rank; axis++)
            reach += llabs(o->strides[axis]) * (plan->dims[axis] - 1);
        wide |= reach > INT32_MAX - 4096;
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

static int cost_of(const lw_plan *plan)
{
    int cost = lw_operands_in(plan);
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        cost += lw_cost_of_step(s);
    return cost;
}

static lw_form form_of_map(const lw_plan *plan)
{
    const int cost = cost_of(plan);
    int widest = 1, read = 0;
    for (int i = 0; i < lw_operands_in(plan); i++) {
        const lw_operand *o = &plan->operands[i];
        const int size = o->strides[0] && !o->counted ? lw_size_of(o->type) : 0;
        widest = size > widest ? size : widest;
        read += i < plan->input_count ? size : 0;
    }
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

static int64_t rows_of(const lw_plan *plan) { return plan->count / plan->length; }

/* As many as registers and the size of the code allow. */
static int most_row_chunks(const lw_plan *plan)
{
    int bytes = 0;
    for (const lw_operand *o = plan->operands; o < plan->operands + plan->input_count; o++)
        bytes += o->constant || o->per_row || o->counted ? 0 : lw_size_of(o->type);
    int cost = lw_operands_in(plan);
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        bytes = lw_size_of(s->type) > bytes ? lw_size_of(s->type) : bytes;
        const bool unrolled = lw_is_fold(s) ? s->op == LW_OP_Reduce : !s->per_row;
        cost += unrolled ? lw_cost_of_step(s) : 0;
    }
    int chunks = MOST_ROW_CHUNKS;
    while (chunks > 1 && (chunks * bytes > MOST_ROW_BYTES || chunks * cost > MOST_INLINED_COST))
        chunks /= 2;
    return chunks;
}

static int64_t leg_length_of(const lw_plan *plan, const lw_form *form)
{
    if (!form->split)
        return plan->length;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        if (s->op == LW_OP_Reduce && lw_is_ordered(s))
            return LW_BLOCK;
    return LW_BLOCK * lw_ceiling_of(plan->length, (int64_t)LW_BLOCK * MOST_LEGS);
}

static int64_t legs_of(const lw_plan *plan, const lw_form *form)
{
    return lw_ceiling_of(plan->length, leg_length_of(plan, form));
}

/* The least crew has a thread for each strand, and a whole group in its stretch. A larger one passes an
 * ordered fold's elements through shared memory. That pays if the GPU would not be full, or if rows
 * are read again: the fewer are under way, the more of them the caches still hold. */
static void size_crew(const lw_plan *plan, lw_form *form)
{
    while (form->chunks > 1 && LW_STRANDS * form->chunks / 2 >= plan->length)
        form->chunks /= 2;
    const int most = form->across ? LW_BLOCK_THREADS / LEAST_CREWS_ACROSS : LW_BLOCK_THREADS;
    form->split = plan->length > LONGEST_UNSPLIT && rows_of(plan) < ENOUGH_THREADS / most;
    const int64_t crews = rows_of(plan) * legs_of(plan, form);
    const bool rereads = !form->split && !form->across && lw_revisits_rows(plan);
    /* A row keeps two stretches at least, so that little of the last one is wasted. */
    const int64_t useful = plan->length / 2 / form->chunks;
    form->crew = LW_STRANDS * form->chunks < LW_GROUP ? LW_GROUP / form->chunks : LW_STRANDS;
    while (form->crew < most && form->crew <= useful / 2 &&
           (rereads || crews < ENOUGH_THREADS / form->crew))
        form->crew *= 2;
}

static lw_form form_of_rows(const lw_plan *plan)
{
    lw_form form = {.rank = plan->rank,
                    .width = 1,
                    .chunks = most_row_chunks(plan),
                    .wide = needs_wide_indices(plan),
                    .outlined = cost_of(plan) > MOST_INLINED_COST,
                    .crew = 1,
                    .across = lw_rows_lie_across(plan),
                    .short_rows = plan->length <= LW_SHORT_ROW};
    if (!form.short_rows) {
        size_crew(plan, &form);
        return form;
    }
    while (form.crew * form.chunks < (int)plan->length)
        form.crew *= 2;
    form.chunks = (int)lw_ceiling_of(plan->length, form.crew);
    return form;
}

lw_form lw_form_of(const lw_plan *plan)
{
    return plan->kind == LW_ROWS ? form_of_rows(plan) : form_of_map(plan);
}

size_t lw_scratch_bytes(const lw_plan *plan, const lw_form *form)
{
    int64_t partials = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        if (s->op == LW_OP_Scan && lw_is_ordered(s))
            partials += lw_ceiling_of(plan->length, LW_GROUP);
        else if (lw_is_fold(s))
            partials += legs_of(plan, form);
    }
    return (size_t)(partials * rows_of(plan) * LW_PARTIAL_BYTES);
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

static void pack_operands(const lw_plan *plan, uint64_t *at)
{
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        at[0] = (uintptr_t)o->data - (o->counted ? o->origin : 0);
        at[1] = 0;
        if (o->constant)
            memcpy(at, o->data, (size_t)lw_size_of(o->type));
        at += 2;
        for (int axis = 0; axis < plan->rank; axis++)
            *at++ = (uint64_t)o->strides[axis];
    }
}

static int64_t pack_map(const lw_plan *plan, const lw_form *form, uint64_t *words)
{
    uint64_t *at = words + 3;
    int64_t pieces = 1; /* whole chunks, or tiles */
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t dim = plan->dims[axis];
        const int64_t count = form->tile && axis < 2 ? lw_ceiling_of(dim, form->tile)
                              : axis                 ? dim
                                                     : dim >> __builtin_ctz((unsigned)form->width);
        pieces *= count;
        at = pack_axis(at, axis + 1 < plan->rank ? count : 1, form->wide ? 64 : 32);
    }
    words[0] = (uint64_t)pieces;
    words[1] = (uint64_t)plan->dims[0];
    words[2] = (uint64_t)(plan->rank > 1 ? plan->dims[1] : 1);
    pack_operands(plan, at);
    return form->tile
               ? pieces
               : lw_ceiling_of(pieces ? pieces : 1, (int64_t)LW_BLOCK_THREADS * form->chunks);
}

static int64_t pack_rows(const lw_plan *plan, const lw_form *form, lw_turn turn, uint64_t *at)
{
    const int64_t rows = rows_of(plan), legs = legs_of(plan, form);
    *at++ = (uint64_t)rows;
    *at++ = (uint64_t)plan->length;
    *at++ = (uint64_t)leg_length_of(plan, form);
    *at++ = (uint64_t)legs;
    *at++ = (uint64_t)lw_ceiling_of(plan->length, LW_GROUP);
    *at++ = (uint64_t)turn.number;
    *at++ = (uintptr_t)turn.scratch;
    for (int axis = 0; axis < plan->rank; axis++)
        at = pack_axis(at, plan->dims[axis], form->wide ? 64 : 32);
    pack_operands(plan, at);
    return turn.number % 2 ? rows : lw_ceiling_of(rows * legs, LW_BLOCK_THREADS / form->crew);
}

int64_t lw_pack_arguments(const lw_plan *plan, const lw_form *form, lw_turn turn, uint64_t *words)
{
    return plan->kind == LW_ROWS ? pack_rows(plan, form, turn, words) : pack_map(plan, form, words);
}
